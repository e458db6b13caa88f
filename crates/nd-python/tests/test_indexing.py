"""Reading, assigning and the in-place operators, against NumPy."""

import operator

import nd4rs as xp
import numpy as np
import pytest

DTYPES = ["bool", "int8", "uint8", "int32", "int64", "uint64", "float32", "float64", "complex128"]
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
IN_PLACE = [f"i{name}" for name in (*ARITHMETIC, "and", "or", "xor", "lshift", "rshift")]
KINDS = {
    "basic": ["integer", "slice", "slice", "new axis", "ellipsis"],
    "advanced": ["integer", "slice", "new axis", "ellipsis", "positions", "positions"],
    "mask": ["integer", "slice", "new axis", "ellipsis", "positions", "mask", "mask", "flag"],
}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_pair(rng):
    """Return equal arrays of ours and of NumPy's, which lie alike in memories of their own."""
    shape = rng.choice(5, rng.integers(5), p=[0.04, 0.16, 0.3, 0.3, 0.2])
    theirs = rng.integers(0, 100, shape).astype(pick(rng, DTYPES))
    steps = (*(slice(None, None, pick(rng, [1, 1, -1, 2])) for _ in shape), ...)
    order = rng.permutation(len(shape)).tolist()
    return xp.permute_dims(xp.array(theirs)[steps], order), theirs[steps].transpose(order)


def random_key(rng, shape, kinds):
    """Return a key, which now and then does not fit."""
    items, rest = [], list(shape)
    common = tuple(rng.integers(1, 4, rng.integers(1, 3)))
    for _ in range(rng.integers(len(shape) + 2)):
        kind = pick(rng, kinds)
        if kind == "new axis":
            items.append(None)
        elif kind == "flag":
            items.append(bool(rng.random() < 0.8))
        elif kind == "ellipsis":
            items.append(...)
            del rest[: rng.integers(len(rest) + 1)]
        elif kind == "mask" and rest:
            width = rng.integers(1, len(rest) + 1)
            items.append(rng.random(rest[:width]) < 0.5)
            del rest[:width]
        elif rest:
            reach = max(1, rest.pop(0)) + (rng.random() < 0.05)
            if kind == "integer":
                items.append(int(rng.integers(-reach, reach)))
            elif kind == "slice":
                bounds = [None, None, None, 2**70, -(2**70), *range(-reach - 1, reach + 2)]
                steps = [None, 1, 2, -1, -2, 2**70, -(2**70)]
                items.append(slice(pick(rng, bounds), pick(rng, bounds), pick(rng, steps)))
            else:
                lengths = pick(rng, [common, common[-1:], (1,), (*common[:-1], 1), (0,)])
                positions = rng.integers(-reach, reach, lengths)
                items.append(positions.astype(pick(rng, ["int8", "int32", "int64"])))
    return items[0] if len(items) == 1 and rng.random() < 0.5 else tuple(items)


def translated(rng, key):
    """Return the key with its arrays as ours, as NumPy's or as lists."""
    if isinstance(key, tuple):
        return tuple(translated(rng, item) for item in key)
    if isinstance(key, np.ndarray):
        return pick(rng, [xp.array, np.array, np.ndarray.tolist if key.size else xp.array])(key)
    return key


def outcome(function, *arguments):
    try:
        return function(*arguments), None
    except (IndexError, ValueError, TypeError, OverflowError) as error:
        kinds = (IndexError, ValueError, TypeError, OverflowError)
        return None, next(kind for kind in kinds if isinstance(error, kind))


def described(x):
    return x.dtype.name, x.shape, x.tolist()


@pytest.mark.parametrize("family", KINDS)
def test_reading(family):
    rng = np.random.default_rng(1)
    for _ in range(500):
        ours, theirs = random_pair(rng)
        key = random_key(rng, theirs.shape, KINDS[family])
        expected, error = outcome(operator.getitem, theirs, key)
        got, our_error = outcome(operator.getitem, ours, translated(rng, key))
        case = theirs.shape, key
        assert our_error == error, case
        if error is None:
            assert described(got) == described(expected), case
            is_view = np.shares_memory(np.asarray(got), np.asarray(ours))
            assert is_view == np.shares_memory(expected, theirs), case


@pytest.mark.parametrize("family", KINDS)
def test_assigning(family):
    rng = np.random.default_rng(2)
    for _ in range(500):
        ours, theirs = random_pair(rng)
        key = random_key(rng, theirs.shape, KINDS[family])
        part, _ = outcome(operator.getitem, theirs, key)
        shape = () if part is None else part.shape[rng.integers(part.ndim + 1) :]
        shape = [1 if rng.random() < 0.2 else length for length in shape]
        values = np.asarray(rng.integers(0, 100, shape), pick(rng, [theirs.dtype, "int16"]))
        _, error = outcome(operator.setitem, theirs, key, values)
        given = translated(rng, values)
        _, our_error = outcome(operator.setitem, ours, translated(rng, key), given)
        case = theirs.shape, key, values.shape
        assert our_error == error, case
        assert described(ours) == described(theirs), case


@pytest.mark.parametrize("family", KINDS)
def test_updating_a_part(family):
    rng = np.random.default_rng(3)
    for _ in range(200):
        ours, theirs = random_pair(rng)
        key = random_key(rng, theirs.shape, KINDS[family])
        if outcome(operator.getitem, theirs, key)[1] is None:
            theirs[key] += True
            ours[translated(rng, key)] += True
            assert described(ours) == described(theirs), (theirs.shape, key)


@pytest.mark.parametrize("name", IN_PLACE)
def test_in_place_operators(name):
    """Each gives NumPy's result, or fails as NumPy does and leaves the target as it was."""
    update, wrong = getattr(operator, name), []
    for dtype in DTYPES:
        arrays = [np.array([2, 1, 2]).astype(other) for other in DTYPES]
        for operand in [*arrays, True, 2, 2.0, np.ones((2, 3), dtype), np.ones(2, dtype)]:
            theirs = np.array([0, 3, 4]).astype(dtype)
            ours = xp.array(theirs)
            _, error = outcome(update, theirs, operand)
            result, our_error = outcome(update, ours, operand)
            fails_alike = (error is None) == (our_error is None)
            is_in_place = our_error is not None or result is ours
            if not (fails_alike and is_in_place and np.allclose(np.asarray(ours), theirs, 1e-6)):
                wrong.append((dtype, operand, error, our_error, ours.tobytes()))
    assert not wrong


def test_in_place_product():
    theirs = np.arange(4.0).reshape(2, 2)
    ours = xp.array(theirs)
    view = ours[0]
    ours @= ours
    assert view.tolist() == (theirs @ theirs)[0].tolist()
    with pytest.raises(ValueError):
        ours @= xp.ones((2, 3))


def test_a_position_that_was_computed_gives_a_view():
    """NumPy's `argmax` and iteration give scalars, which index as integers do."""
    results = []
    for module in (np, xp):
        x = module.zeros((3, 2))
        x[module.argmax(module.asarray([0, 9, 0]))][1] = 5
        for row in module.arange(3):
            x[row][0] = 7
        results.append(x.tolist())
    assert results[1] == results[0]


@pytest.mark.parametrize(
    "key",
    [3, -4, 2**63, [0, 3], 1.0, [1.0], "a", (0, 0), (..., ...), [True], slice(0, 1, 0), slice(1.0)],
    ids=repr,
)
def test_a_bad_key_writes_nothing(key):
    ours = xp.arange(3)
    expected = IndexError if key == 2**63 else outcome(operator.getitem, np.arange(3), key)[1]
    assert outcome(operator.getitem, ours, key)[1] == expected
    assert outcome(operator.setitem, ours, key, 9)[1] == expected
    assert ours.tolist() == [0, 1, 2]


@pytest.mark.parametrize("value", [300, -1, 1j, [1, 2], [1, 2, 300], [[1, 2, 3]] * 2], ids=repr)
def test_a_bad_value_writes_nothing(value):
    ours = xp.zeros(3, dtype=xp.uint8)
    for key in (slice(None), [0, 1, 2], [True] * 3):
        assert outcome(operator.setitem, np.zeros(3, np.uint8), key, value)[1] is not None
        assert outcome(operator.setitem, ours, key, value)[1] is not None
    assert ours.tolist() == [0, 0, 0]


def test_an_integer_beyond_64_bits_does_not_become_a_float():
    for module in (np, xp):
        with pytest.raises(OverflowError):
            module.arange(3) + 2**70
