"""`grad`, `value_and_grad`, `compile` and `detach`."""

import collections
import dataclasses
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import nd4rs as xp
import numpy as np
import pytest

Pair = collections.namedtuple("Pair", "first second")
each_transform = pytest.mark.parametrize("transform", [xp.grad, xp.compile])


@dataclasses.dataclass(frozen=True)
class Layer:
    weight: xp.Array
    name: str


class Holder:
    """It is no tree, and hashes by its identity."""

    def __init__(self, weight):
        self.weight = weight


def vector(*values):
    return xp.asarray(values, dtype=xp.float64)


def test_a_gradient_has_the_structure_and_the_dtypes_of_its_argument():
    def loss(tree):
        return xp.sum(tree["pair"].first * tree["pair"].second) + xp.sum(tree["all"][0].weight ** 2)

    layer = Layer(xp.asarray([3], dtype=xp.float32), "top")
    tree = {"pair": Pair(vector(1, 2), np.array([3.0, 4])), "all": [layer, vector(9), None]}
    for function in (xp.value_and_grad(loss), xp.compile(xp.value_and_grad(loss))):
        value, slopes = function(tree)
        assert value == 20
        assert [each.tolist() for each in slopes["pair"]] == [[3, 4], [1, 2]]
        top, unused, nothing = slopes["all"]
        assert (top.weight.tolist(), top.weight.dtype, top.name) == ([6], xp.float32, "top")
        assert unused.tolist() == [0] and nothing is None


def test_argnums_and_aux():
    def loss(x, y, *, scale):
        return x * y**2 * scale, {"sum": x + y, "note": "kept"}

    (dy, dx), aux = xp.grad(loss, (1, 0), has_aux=True)(2.0, 3.0, scale=2)
    assert (dy, dx, aux["sum"], aux["note"]) == (24, 18, 5, "kept")


def test_an_argument_named_twice_gets_its_gradient_twice_or_is_refused():
    try:
        slopes = xp.grad(lambda x: x * x, (0, 0))(3.0)
    except (TypeError, ValueError):
        return
    assert [each.item() for each in slopes] == [6, 6]


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (xp.sum, xp.arange(2)),
        (xp.sum, 3),
        (lambda x: x, vector(1, 2)),
        (lambda x: xp.sum(x * 1j), vector(1)),
        (lambda x: 1.0, vector(1)),
        (lambda holder: xp.sum(holder.weight**2), Holder(vector(3))),
    ],
    ids=["integers", "int", "vector loss", "complex loss", "float loss", "no tree"],
)
def test_what_has_no_gradient_is_refused(function, argument):
    with pytest.raises((TypeError, ValueError)):
        xp.grad(function)(argument)


def test_settings_are_in_the_key():
    traces = []

    @xp.compile
    def scaled(x, by):
        traces.append(by)
        return x * by

    for by in 2 * [1, True, 1.0, 2, 0.0, -0.0, float("nan")]:
        expected = np.array([1, 2]) * by
        got = scaled(xp.asarray([1, 2]), by=by)
        assert got.dtype == expected.dtype and str(got.tolist()) == str(expected.tolist())
    assert len(traces) == 7
    with pytest.raises(TypeError, match="hashable"):
        scaled(vector(1), {1})


def test_shapes_dtypes_and_names_are_in_the_key_and_strides_are_not():
    traces = []

    @xp.compile
    def difference(named):
        traces.append(None)
        return named["a"] - 2 * named["b"]

    a = np.arange(4.0).reshape(2, 2)
    for b in (a, a.T, a[::-1], np.broadcast_to(a[0], (2, 2)), a[0], a.astype("f4")):
        assert difference({"a": a, "b": b}).tolist() == (a - 2 * b).tolist()
    assert difference({"b": a, "a": a.T}).tolist() == (a.T - 2 * a).tolist()
    assert len(traces) == 4


def test_an_object_that_has_changed_gets_no_stale_plan():
    scaled, holder = xp.compile(lambda holder, x: holder.weight * x), Holder(vector(3))
    try:
        scaled(holder, vector(1))
    except TypeError:
        return
    holder.weight = vector(4)
    assert scaled(holder, vector(1)).tolist() == [4]


def test_nesting():
    def cube(x):
        return x**3

    assert xp.grad(xp.grad(cube))(2.0) == 12
    assert xp.grad(xp.compile(xp.grad(xp.compile(cube))))(2.0) == 12
    assert xp.compile(xp.compile(xp.grad(cube)))(xp.asarray(2.0)) == 12
    assert xp.grad(lambda x: x * xp.grad(lambda y: x + y)(1.0))(5.0) == 1


def test_a_compiled_function_that_captures_a_recording_array_keeps_no_plan():
    captured = []
    scaled = xp.compile(lambda y: y * captured[-1])

    def loss(x):
        captured.append(x)
        return xp.sum(scaled(vector(2)) * x)

    assert [xp.grad(loss)(x).item() for x in (1.0, 3.0)] == [4, 12]


def test_detach():
    def loss(x):
        return x * xp.detach(x)

    x = xp.asarray(3.0)
    for function in (xp.grad(loss), xp.compile(xp.grad(loss)), xp.grad(xp.compile(loss))):
        assert function(x) == 3
    assert xp.grad(xp.grad(loss))(x) == 0
    assert xp.grad(lambda x: xp.compile(lambda y: xp.detach(x * y) * x)(xp.asarray(1.0)))(x) == 3
    assert xp.grad(lambda x: x * np.asarray(xp.detach(x)))(x) == 3


def test_a_value_is_read_under_grad_only():
    def branching(x):
        return x * x if x > 0 else -x

    assert [xp.grad(branching)(x).item() for x in (3.0, -3.0)] == [6, -1]
    with pytest.raises(ValueError, match="compiling"):
        xp.compile(branching)(xp.asarray(3.0))


@each_transform
@pytest.mark.parametrize(
    "leave", [np.asarray, np.from_dlpack, memoryview, xp.Array.tolist, xp.Array.tobytes, np.sinc]
)
def test_no_gradient_is_cut_in_silence(transform, leave):
    with pytest.raises((BufferError, ValueError)):
        transform(lambda x: (leave(x), xp.sum(x))[1])(vector(1))


@each_transform
@pytest.mark.parametrize("outer", [lambda f: f, xp.grad, xp.compile])
@pytest.mark.parametrize("kind", [KeyError, TypeError, KeyboardInterrupt])
def test_an_exception_passes_through(transform, outer, kind):
    errors = [kind("mine")]

    def fails_once(x):
        if errors:
            raise errors.pop()
        return x * x

    function, error = outer(transform(fails_once)), errors[0]
    with pytest.raises(kind) as caught:
        function(xp.asarray(1.0))
    assert caught.value is error
    assert function(xp.asarray(0.0)).item() in (0, 2)


@pytest.mark.parametrize("make", [xp.array, np.array])
def test_a_plan_keeps_what_it_captured(make):
    weight, positions = make([[1.0, 2], [3, 4]]), make([1, 0])
    function = xp.compile(lambda x: ((x @ weight)[positions] + weight[0], weight))
    for _ in range(2):
        result, captured = function(vector(1, 1))
        assert result.tolist() == [7, 6] and captured.tolist() == [[1, 2], [3, 4]]
        weight[...] = positions[...] = 0


def test_a_write_after_use_does_not_change_the_gradient():
    x, factor = vector(1, 2), vector(3, 4)

    def loss(recording):
        result = xp.sum(recording**2 * factor)
        x[...] = factor[...] = 0
        return result

    assert xp.grad(loss)(x).tolist() == [6, 16]


@pytest.mark.parametrize("size", [2, 40_000])
def test_results_are_distinct_and_writable(size):
    def several(x):
        y = x + 1
        return x, x[::-1], y, y, y[:], xp.ones(size), xp.broadcast_to(y[0], (size,))

    x, compiled = xp.zeros(size), xp.compile(several)
    slopes = xp.grad(lambda pair: xp.sum(pair[0] + pair[1]))((x, x))
    _, aux = xp.grad(lambda x: (xp.sum(x), several(x)), has_aux=True)(x)
    results = [x, *compiled(x), *compiled(x), *slopes, *aux, xp.detach(x)]
    for number, result in enumerate(results):
        result[...] = number
    assert all(xp.all(result == number) for number, result in enumerate(results))
    assert xp.all(compiled(x)[5] == 1)


def test_a_write_under_a_trace_rebinds_an_array_with_no_alias():
    def loss(x):
        y = xp.zeros(3)
        same = y
        y[1:] = x
        y += y
        y[[0]] = x[1]
        y *= y
        return xp.sum(same)

    x = vector(1, 2)
    assert loss(x) == xp.compile(loss)(x) == 24
    for function in (xp.grad(loss), xp.compile(xp.grad(loss)), xp.grad(xp.compile(loss))):
        assert function(x).tolist() == [8, 20]


@each_transform
@pytest.mark.parametrize("target", ["argument", "viewed", "view", "foreign", "exported"])
def test_a_write_that_an_alias_would_miss_is_refused(transform, target):
    def loss(x):
        y, exported = x * 2, xp.zeros(2)
        targets = {"argument": x, "viewed": y, "view": y[:], "exported": exported}
        targets |= {"foreign": xp.asarray(np.zeros(2)), "export": memoryview(exported)}
        targets[target][0] = x[1]
        return xp.sum(y)

    x = vector(1, 2)
    with pytest.raises(ValueError, match="cannot write"):
        transform(loss)(x)
    assert x.tolist() == [1, 2]


@each_transform
@pytest.mark.parametrize(
    "use",
    ["x + 1", "x[0]", "-x.T", "-x.real", "-x.imag", "x.item()", "x.tolist()", "np.asarray(x)"],
)
def test_an_escaped_array_gives_an_error(transform, use):
    escaped = []
    transform(lambda x: (escaped.append(x * 1j), xp.sum(x))[1])(vector(1))
    with pytest.raises((ValueError, BufferError)):
        eval(use, {"x": escaped[0], "np": np})


def test_threads_share_a_compiled_function():
    function = xp.compile(xp.grad(lambda x: xp.sum(x * x)))

    def is_right(number):
        return bool(xp.all(function(xp.full(5000 + number % 3, float(number))) == 2 * number))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(24), timeout=60))


@each_transform
def test_an_argument_is_not_kept(transform):
    function, theirs = transform(lambda x: xp.sum(x * x)), np.ones(3)
    watch = weakref.ref(theirs)
    results = function(theirs), function(theirs)
    del theirs
    gc.collect()
    assert watch() is None and results[0].tolist() == results[1].tolist()


def test_a_compiled_function_does_not_freeze_draws_in_silence():
    rng = xp.random.default_rng(0)
    with pytest.raises(RuntimeError, match="repeat these draws"):
        xp.compile(lambda x: x * rng.random(3))(xp.ones(3))
    with pytest.raises(RuntimeError, match="repeat these draws"):
        xp.compile(lambda x: x * xp.random.default_rng().random(3))(xp.ones(3))
    seeded = xp.compile(lambda x: x * xp.random.default_rng(0).random(3))
    assert seeded(xp.ones(3)).tolist() == rng.random(3).tolist()
