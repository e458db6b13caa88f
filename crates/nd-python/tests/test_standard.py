"""Seeded calls of each function of the standard, against its reference, array-api-strict."""

import inspect
import operator
import zlib

import array_api_strict as strict
import nd4rs as xp
import numpy as np
import pytest

SIGNED = ["int8", "int16", "int32", "int64"]
INTEGERS = [*SIGNED, "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64"]
INEXACT = [*FLOATS, "complex64", "complex128"]
REAL = INTEGERS + FLOATS
NUMBERS = INTEGERS + INEXACT
ALL = ["bool", *NUMBERS]
TRIALS = 12


class Draws:
    """The arguments of one call, which depend only on the test's name and the trial."""

    def __init__(self, name, trial):
        self.rng = np.random.default_rng([zlib.crc32(name.encode()), trial])

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def shape(self, least=0, shortest=0):
        return tuple(self.rng.integers(shortest, 5, self.rng.integers(least, 4)).tolist())

    def array(self, dtypes, shape=None, low=-9, high=9):
        dtype = np.dtype(self.pick(*dtypes))
        shape = self.shape() if shape is None else shape
        values = self.rng.uniform(max(low, 0) if dtype.kind in "ub" else low, high, shape)
        if dtype.kind == "c":
            values = values + 1j * self.rng.uniform(low, high, shape)
        values = np.asarray(values > high / 2 if dtype.kind == "b" else values).astype(dtype)
        # Each library gets the same layout, which is one of three.
        return self.pick(values, np.asarray(values, order="F"), np.flip(values)[...])

    def pair(self, dtypes, **limits):
        first = self.array(dtypes)
        kin = [each for each in dtypes if np.dtype(each).kind == first.dtype.kind]
        shape = [self.pick(length, 1) for length in first.shape[self.pick(0, 0, 1) :]]
        second = self.array(kin, shape, **limits)
        return first, self.pick(second, second, second.flat[0].item() if second.size else second)

    def axis(self, x):
        return int(self.rng.integers(-x.ndim, x.ndim))

    def axes(self, x):
        some = tuple(self.rng.permutation(x.ndim)[: self.rng.integers(x.ndim + 1)].tolist())
        return self.pick(None, some, self.axis(x) if x.ndim else None)

    def matrices(self, square=False):
        rows, columns = self.rng.integers(1, 6, 2).tolist()
        return self.array(INEXACT, (*self.shape(0, 1)[:1], rows, rows if square else columns))

    def definite(self):
        x = self.matrices(square=True)
        return x @ x.conj().mT + 50 * np.eye(x.shape[-1], dtype=x.dtype)


def converted(value, namespace):
    if isinstance(value, np.ndarray):
        return namespace.asarray(value)
    if isinstance(value, np.dtype):
        return getattr(namespace, value.name)
    if isinstance(value, list):
        return [converted(each, namespace) for each in value]
    return value


def assert_same(found, wanted):
    if isinstance(wanted, (tuple, list)):
        assert getattr(found, "_fields", None) == getattr(wanted, "_fields", None)
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair)
        return
    assert type(found) is xp.Array
    found, wanted = np.asarray(found), np.from_dlpack(wanted)
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.kind in "fc":
        tolerance = 200 * np.finfo(wanted.dtype).eps
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance * min(scale, 1e3))
    else:
        np.testing.assert_array_equal(found, wanted)


def check(name, draw, function=None):
    for trial in range(TRIALS):
        args = draw(Draws(name, trial))
        args, kwargs = (args[:-1], args[-1]) if isinstance(args[-1], dict) else (args, {})
        results = []
        for namespace in (xp, strict):
            call = function or operator.attrgetter(name)(namespace)
            named = {key: converted(value, namespace) for key, value in kwargs.items()}
            with np.errstate(all="ignore"):
                results.append(call(*converted(list(args), namespace), **named))
        assert_same(*results)


def each(dtypes, names, draw):
    return {name: lambda d: draw(d, dtypes) for name in names.split()}


def unary(d, dtypes):
    return (d.array(dtypes),)


def binary(d, dtypes):
    return d.pair(dtypes)


def positive_right(d, dtypes):
    return d.pair(dtypes, low=1, high=7)


def reduction(d, dtypes):
    x = d.array(dtypes, d.shape(0, 1))
    return x, {"axis": d.axes(x), "keepdims": d.pick(True, False)}


def by_axis(d, dtypes):
    x = d.array(dtypes, d.shape(1, 1))
    return x, {"axis": d.axis(x)}


def with_options(draw, **options):
    def drawn(d, dtypes):
        x, settings = draw(d, dtypes)
        return x, settings | {name: d.pick(*values) for name, values in options.items()}

    return drawn


def long_axes(d, dtypes):
    x = d.array(dtypes, d.shape(1, 2))
    return x, {"axis": d.axis(x)}


def every_axis(d, dtypes):
    return d.array(dtypes, d.shape(1, 2)), {}


def of_array(dtypes, least, rest):
    def drawn(d):
        x = d.array(dtypes, d.shape(least, 1))
        return x, *rest(d, x)

    return drawn


def joined(d, dtypes):
    x = d.array(dtypes, d.shape(1))
    return [x, d.array([x.dtype], x.shape)], {"axis": d.axis(x)}


def product(d, dtypes):
    x = d.array(dtypes, d.shape(2))
    return x, d.array([x.dtype], (x.shape[-1], *d.shape()[:1]))


def lane_positions(d, x):
    axis = d.axis(x)
    return d.array(["int64"], x.shape, 0, x.shape[axis]), {"axis": axis}


NORMS = ("backward", "ortho", "forward")
CALLS = {
    **each(INEXACT, "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10", unary),
    **each(INEXACT, "log1p log2 reciprocal sin sinh sqrt tan tanh", unary),
    **each(NUMBERS, "abs conj isfinite isinf isnan negative positive real round sign", unary),
    **each(NUMBERS, "square", unary),
    **each(REAL, "ceil floor trunc", unary),
    **each(FLOATS, "signbit", unary),
    **each(INEXACT[2:], "imag", unary),
    **each(["bool", *INTEGERS], "bitwise_invert", unary),
    **each(["bool"], "logical_not", unary),
    **each(ALL, "zeros_like ones_like asarray from_dlpack", unary),
    **each(NUMBERS, "add subtract multiply", binary),
    **each(ALL, "equal not_equal", binary),
    **each(INTEGERS, "isin", binary),
    **each(REAL, "greater greater_equal less less_equal maximum minimum", binary),
    **each(FLOATS, "atan2 copysign hypot logaddexp nextafter", binary),
    **each(["bool", *INTEGERS], "bitwise_and bitwise_or bitwise_xor", binary),
    **each(["bool"], "logical_and logical_or logical_xor", binary),
    **each(INEXACT, "divide", positive_right),
    **each(REAL, "floor_divide remainder pow", positive_right),
    **each(INTEGERS, "bitwise_left_shift bitwise_right_shift", positive_right),
    **each(NUMBERS, "sum prod", reduction),
    **each(REAL, "min max", reduction),
    **each(INEXACT, "mean", reduction),
    **each(FLOATS, "std var", with_options(long_axes, correction=(0, 1, 0.5))),
    **each(ALL, "all any count_nonzero", reduction),
    **each(REAL, "argmin argmax", with_options(by_axis, keepdims=(True, False))),
    **each(REAL, "sort argsort", with_options(by_axis, descending=(True, False))),
    **each(
        NUMBERS, "cumulative_sum cumulative_prod", with_options(by_axis, include_initial=(0, 1))
    ),
    **each(NUMBERS, "diff", with_options(by_axis, n=(1, 2))),
    **each(ALL, "flip unstack expand_dims", by_axis),
    **each(ALL, "roll", with_options(by_axis, shift=(-7, 0, 2))),
    **each(ALL, "nonzero unique_all unique_counts unique_inverse", every_axis),
    **each(ALL, "concat stack", joined),
    **each(NUMBERS, "matmul", product),
    **each(
        INEXACT[2:],
        "fft.fft fft.ifft fft.irfft fft.hfft",
        with_options(long_axes, n=(None, 3, 6), norm=NORMS),
    ),
    **each(FLOATS, "fft.rfft fft.ihfft", with_options(long_axes, n=(None, 3, 6), norm=NORMS)),
    **each(INEXACT[2:], "fft.fftn fft.ifftn fft.irfftn", with_options(every_axis, norm=NORMS)),
    **each(FLOATS, "fft.rfftn fft.fftshift fft.ifftshift", every_axis),
    **each(
        INEXACT, "linalg.vector_norm", with_options(reduction, ord=(2, 1, 0, 3, np.inf, -np.inf))
    ),
    **each(None, "linalg.svdvals linalg.matrix_rank linalg.pinv", lambda d, _: (d.matrices(),)),
    **each(None, "matrix_transpose linalg.trace linalg.diagonal", lambda d, _: (d.matrices(),)),
    **each(None, "linalg.cholesky linalg.det linalg.inv", lambda d, _: (d.definite(),)),
    **each(None, "linalg.slogdet linalg.eigvalsh", lambda d, _: (d.definite(),)),
    **each(None, "tril triu", lambda d, _: (d.matrices(), {"k": d.pick(-1, 0, 2)})),
    **each(None, "zeros ones", lambda d, _: (d.shape(), {"dtype": np.dtype(d.pick(*ALL))})),
    **each(None, "fft.fftfreq fft.rfftfreq", lambda d, _: (d.pick(1, 6, 7), {"d": 0.25})),
    "linalg.matrix_norm": lambda d: (
        d.matrices(),
        {"ord": d.pick("fro", "nuc", 1, -1, 2, -2, np.inf)},
    ),
    "linalg.matrix_power": lambda d: (d.definite() / 100, d.pick(-2, 0, 3)),
    "linalg.solve": lambda d: (a := d.definite(), d.array([a.dtype], a.shape[-1:])),
    "linalg.cross": lambda d: (x := d.array(NUMBERS, (2, 3)), d.array([x.dtype], (3,))),
    "linalg.outer": lambda d: (x := d.array(NUMBERS, (2,)), d.array([x.dtype], (3,))),
    "arange": lambda d: (d.pick(-3, 0, 0.5), d.pick(7, -9, 2.25), d.pick(1, -2, 0.75)),
    "linspace": lambda d: (d.pick(-3, 0.5), 7, d.pick(0, 1, 6), {"endpoint": d.pick(True, False)}),
    "eye": lambda d: (d.pick(0, 3), d.pick(None, 4), {"k": d.pick(-1, 0, 5)}),
    "full": lambda d: (d.shape(), d.pick(True, 3, 2.5, 1j)),
    "meshgrid": lambda d: (
        x := d.array(REAL, (2,)),
        d.array([x.dtype], (3,)),
        x,
        {"indexing": d.pick("xy", "ij")},
    ),
    "astype": lambda d: (d.array(REAL, low=0), np.dtype(d.pick(*ALL))),
    "full_like": of_array(NUMBERS, 0, lambda d, x: (3,)),
    "clip": of_array(REAL, 0, lambda d, x: (d.pick(None, 2), d.pick(None, 5))),
    "where": lambda d: (d.array(["bool"], ()), *d.pair(ALL)),
    "vecdot": of_array(INEXACT, 1, lambda d, x: (d.array([x.dtype], x.shape[-1:]),)),
    "tensordot": of_array(NUMBERS, 2, lambda d, x: (d.array([x.dtype], (*x.shape[-2:], 2)),)),
    "reshape": of_array(ALL, 0, lambda d, x: (d.pick((-1,), x.shape[::-1]),)),
    "broadcast_to": of_array(ALL, 0, lambda d, x: ((2, *x.shape),)),
    "broadcast_arrays": of_array(ALL, 1, lambda d, x: (d.array(ALL, (2, *[1] * x.ndim)),)),
    "permute_dims": of_array(ALL, 0, lambda d, x: (tuple(d.rng.permutation(x.ndim).tolist()),)),
    "moveaxis": of_array(ALL, 1, lambda d, x: (d.axis(x), d.axis(x))),
    "squeeze": lambda d: (d.array(ALL, (1, 2, 1)), d.pick(0, -1, (0, 2))),
    "tile": of_array(ALL, 0, lambda d, x: (d.shape(),)),
    "repeat": of_array(
        ALL, 1, lambda d, x: (d.pick(2, d.array(["int64"], x.shape[:1], 0, 3)), {"axis": 0})
    ),
    "take": of_array(ALL, 1, lambda d, x: (d.array(SIGNED, (4,), -len(x), len(x)), {"axis": 0})),
    "take_along_axis": of_array(ALL, 1, lane_positions),
    "searchsorted": lambda d: (
        x := np.sort(d.array(REAL, (9,))),
        d.array([x.dtype]),
        {"side": d.pick("left", "right")},
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_function_agrees(name):
    check(name, CALLS[name])


@pytest.mark.parametrize(
    ("name", "dtypes"),
    [(name, NUMBERS) for name in ("add", "sub", "mul", "eq", "ne")]
    + [(name, REAL) for name in ("floordiv", "mod", "pow", "lt", "le", "gt", "ge")]
    + [(name, INTEGERS) for name in ("and_", "or_", "xor", "lshift", "rshift")]
    + [("truediv", INEXACT)],
)
def test_an_operator_agrees_on_either_side(name, dtypes):
    function = getattr(operator, name)
    check(name, lambda d: positive_right(d, dtypes), function)
    check(name, lambda d: (3, d.array(dtypes, low=1, high=4)), function)


def test_decompositions_multiply_back():
    for trial in range(TRIALS):
        d = Draws("decompositions", trial)
        a, definite, square = d.matrices(), d.definite(), d.matrices(square=True)
        u, s, vh = xp.linalg.svd(a, full_matrices=False)
        assert_same((u * s[..., None, :]) @ vh, strict.asarray(a))
        assert_same(operator.matmul(*xp.linalg.qr(a, mode="complete")), strict.asarray(a))
        values, vectors = xp.linalg.eigh(definite)
        assert_same((vectors * values[..., None, :]) @ vectors.mT.conj(), strict.asarray(definite))
        values, vectors = xp.linalg.eig(square)
        assert_same(square @ vectors, strict.asarray(np.asarray(vectors * values[..., None, :])))


def test_nothing_of_the_standard_is_missing():
    for ours, theirs in ((xp, strict), (xp.linalg, strict.linalg), (xp.fft, strict.fft)):
        names = [name for name in theirs.__all__ if inspect.isfunction(getattr(theirs, name))]
        assert [name for name in names if "strict" not in name and not hasattr(ours, name)] == []


def test_special_values_are_the_standard_s():
    x = xp.asarray([xp.inf, -xp.inf, 1.0, -1.0]) // xp.asarray([2.0, 2.0, -xp.inf, xp.inf])
    assert list(map(repr, x.tolist())) == ["inf", "-inf", "-0.0", "-0.0"]
    assert xp.round(xp.asarray([0.5, 1.5, 2.5])).tolist() == [0, 2, 2]
    assert xp.unique_counts(xp.asarray([xp.nan, -0.0, xp.nan, 0.0])).counts.tolist() == [2, 1, 1]
