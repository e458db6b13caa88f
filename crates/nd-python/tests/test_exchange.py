"""Memory goes to NumPy and comes back, by the buffer protocol, by DLPack and by pickle."""

import array
import ctypes
import hashlib
import io
import pickle
import subprocess
import sys

import ml_dtypes
import nd4rs as xp
import numpy as np
import pytest

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
SHARED = ["bool", *INTEGERS, "float16", "float32", "float64", "complex64", "complex128"]
ROUTES = {"buffer": (np.asarray, xp.asarray), "dlpack": (np.from_dlpack, xp.from_dlpack)}
LAYOUTS = {
    "row-major": lambda x: x,
    "column-major": lambda x: x.T,
    "strided": lambda x: x[::2, 1::2],
    "reversed": lambda x: x[::-1, ::-1],
    "rank 0": lambda x: x[1, 2, ...],
    "empty": lambda x: x[:0],
}

each_route = pytest.mark.parametrize(("there", "back"), ROUTES.values(), ids=ROUTES)


def sample(name):
    values = np.arange(12).reshape(3, 4) % 5
    return (values * (1 + 2j) if "complex" in name else values).astype(name)


def assert_same(ours, theirs):
    assert type(ours) is xp.Array
    assert (ours.dtype.name, ours.shape) == (theirs.dtype.name, theirs.shape)
    assert ours.tolist() == theirs.tolist()


def misaligned(values):
    moved = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    moved[...] = values
    return moved


@each_route
@pytest.mark.parametrize("name", SHARED)
def test_each_dtype_is_computed_on_in_numpy_and_comes_back(name, there, back):
    ours = xp.asarray(sample(name).tolist(), dtype=name)
    theirs = there(ours)
    assert theirs.dtype == np.dtype(name)
    theirs *= theirs
    assert_same(ours, sample(name) * sample(name))

    result = theirs + theirs
    returned = back(result)
    assert_same(returned, result)
    returned[0, 0] = 1
    assert result[0, 0] == 1


def test_bfloat16_goes_by_way_of_float32():
    ours = xp.asarray([1.5, -2.25, 2.0**100], dtype=xp.bfloat16)
    theirs = np.asarray(ours)
    assert theirs.dtype == np.float32
    assert xp.asarray(theirs * 2, dtype=xp.bfloat16).tolist() == [3, -4.5, 2.0**101]
    with pytest.raises(BufferError):
        memoryview(ours)
    with pytest.raises(ValueError):
        np.asarray(ours, copy=False)


def test_bfloat16_is_shared_with_those_who_have_it():
    theirs = np.array([1.5, 2.5], ml_dtypes.bfloat16)
    ours = xp.asarray(theirs)
    xp.from_dlpack(ours)[0] = 7
    assert ours.dtype == xp.bfloat16 and theirs.tolist() == [7, 2.5]


@pytest.mark.parametrize("fill", [lambda x: np.add(1, 1.0, out=x), lambda x: np.copyto(x, 2)])
def test_numpys_write_to_bfloat16_lands_or_is_refused(fill):
    ours = xp.zeros(2, dtype=xp.bfloat16)
    try:
        fill(ours)
    except (TypeError, ValueError):
        return
    assert ours.tolist() == [2, 2]


@each_route
@pytest.mark.parametrize("view", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_comes_in_with_no_copy(view, there, back):
    theirs, expected = sample("float32"), sample("float32")
    ours = back(view(theirs))
    assert_same(ours, view(expected))
    ours[...] = view(expected)[...] = -1
    assert theirs.tolist() == expected.tolist()


@pytest.mark.parametrize("there", [np.asarray, lambda x: np.from_dlpack(x, copy=False)])
@pytest.mark.parametrize("view", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_goes_out_with_no_copy(view, there):
    ours, expected = xp.array(sample("float32")), sample("float32")
    theirs = there(view(ours))
    assert_same(view(ours), theirs)
    theirs[...] = view(expected)[...] = -1
    assert_same(ours, expected)


def test_dlpack_gives_no_negative_stride_unasked():
    theirs = np.from_dlpack(xp.arange(3)[::-1])
    assert theirs.tolist() == [2, 1, 0] and theirs.strides == (8,)


@each_route
def test_read_only_stays_so(there, back):
    theirs = np.arange(3.0)
    theirs.flags.writeable = False
    ours = back(theirs)
    for target in (ours, ours[1:], ours.T, ours.reshape(3, 1)):
        with pytest.raises(ValueError, match="read-only"):
            target[...] = 1
        with pytest.raises(ValueError, match="read-only"):
            target += 1
    assert np.shares_memory(there(ours), theirs) and not there(ours).flags.writeable
    assert not there(xp.broadcast_to(xp.ones(2), (3, 2))).flags.writeable
    assert theirs.tolist() == [0, 1, 2]


def test_old_dlpack():
    class Old:
        def __init__(self, x):
            self.x = x

        def __dlpack__(self, stream=None):
            return self.x.__dlpack__()

    theirs = np.arange(3.0)
    ours = xp.from_dlpack(Old(theirs))
    assert np.shares_memory(np.asarray(ours), theirs)
    assert np.from_dlpack(Old(xp.arange(3))).tolist() == [0, 1, 2]
    with pytest.raises(BufferError):
        xp.broadcast_to(ours, (2, 3)).__dlpack__(copy=False)


def test_a_capsule_is_taken_once():
    capsule = np.ones(2).__dlpack__(max_version=(1, 0))

    class Again:
        def __dlpack__(self, **_):
            return capsule

    assert xp.from_dlpack(Again()).tolist() == [1, 1]
    with pytest.raises((ValueError, BufferError)):
        xp.from_dlpack(Again())


def test_dlpack_settings():
    ours, theirs = xp.ones(2), np.ones(2)
    np.from_dlpack(ours, copy=True)[0] = 5
    xp.from_dlpack(theirs, copy=True)[0] = 5
    assert ours.tolist() == theirs.tolist() == [1, 1]
    assert ours.__dlpack_device__() == (1, 0)
    with pytest.raises(BufferError):
        ours.__dlpack__(dl_device=(2, 0))


@pytest.mark.parametrize("name", ["int16", "uint64", "float16", "float32", "complex128"])
def test_memory_that_does_not_suit_is_copied(name):
    values = sample(name)
    packed = np.zeros(values.shape, [("field", name), ("pad", "u1")])["field"]
    packed[...] = values
    swapped = values.astype(values.dtype.newbyteorder())
    for theirs in (misaligned(values), packed, swapped, misaligned(swapped)):
        for view in LAYOUTS.values():
            assert_same(xp.asarray(view(theirs)), view(values))
        with pytest.raises(ValueError):
            xp.asarray(theirs, copy=False)


def test_asarray_tells_a_producer_not_to_copy():
    class Lazy:
        def __array__(self, dtype=None, copy=None):
            if copy is False:
                raise ValueError("it has no memory to share")
            return np.arange(3)

    class Remote:
        def __dlpack__(self, *, copy=None, **settings):
            if copy is False:
                raise BufferError("it has no memory to share")
            return np.arange(3).__dlpack__(**settings)

    for producer in (Lazy(), Remote()):
        assert xp.asarray(producer).tolist() == [0, 1, 2]
        with pytest.raises(ValueError, match="no memory to share"):
            xp.asarray(producer, copy=False)


def test_a_producer_that_cannot_be_told_not_to_copy_is_refused():
    class Old:
        def __array__(self, dtype=None):
            return np.arange(3)

    assert xp.asarray(Old()).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="might copy"):
        xp.asarray(Old(), copy=False)


def test_an_array_that_needs_no_copy_is_returned_itself():
    x = xp.arange(3)
    assert xp.astype(x, x.dtype, copy=False) is x
    assert xp.asarray(x, x.dtype, device="cpu") is x


def test_from_dlpack_asks_for_the_device_that_it_is_given():
    class Remote:
        def __dlpack__(self, *, dl_device=None, **settings):
            if dl_device != (1, 0):
                raise BufferError("it is elsewhere")
            return np.arange(3).__dlpack__(**settings)

    assert xp.from_dlpack(Remote(), device="cpu").tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="elsewhere"):
        xp.from_dlpack(Remote())


def test_from_dlpack_does_not_copy_when_told_not_to():
    theirs = misaligned(np.arange(3.0))
    assert xp.from_dlpack(theirs).tolist() == [0, 1, 2]
    with pytest.raises((BufferError, ValueError)):
        xp.from_dlpack(theirs, copy=False)


@pytest.mark.parametrize(
    "theirs",
    [
        np.array(["a"]),
        np.array([None]),
        np.zeros(1, "i4,f4"),
        np.zeros(1, "M8[s]"),
        np.datetime64("2020-01-01"),
        object(),
    ],
    ids=["text", "object", "record", "dates", "date", "no array"],
)
def test_what_is_not_numbers_is_refused(theirs):
    with pytest.raises(TypeError):
        xp.asarray(theirs)


def test_pythons_own_buffers():
    numbers = array.array("i", [1, 2, 3])
    xp.asarray(numbers)[1:] *= 2
    assert numbers.tolist() == [1, 4, 6]
    assert xp.asarray(((ctypes.c_double * 2) * 2)((1, 2), (3, 4))).tolist() == [[1, 2], [3, 4]]
    assert xp.asarray(ctypes.c_int16(7)).tolist() == 7

    ours, theirs = xp.array(sample("int32")), sample("int32")
    assert memoryview(ours.T).strides == theirs.T.strides
    assert hashlib.sha256(ours).digest() == hashlib.sha256(theirs).digest()
    with pytest.raises(BufferError):
        hashlib.sha256(ours.T)
    with pytest.raises(TypeError):
        io.BytesIO(b"ab").readinto(xp.asarray(b"cd"))


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("name", [*SHARED, "bfloat16"])
def test_pickles(name, protocol):
    for view in LAYOUTS.values():
        ours = view(xp.array(sample(name)))
        loaded = pickle.loads(pickle.dumps(ours, protocol))
        assert_same(loaded, view(sample(name)))
        loaded[...] = 0
        assert_same(ours, view(sample(name)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pickles_out_of_band(layout):
    expected = LAYOUTS[layout](sample("float64"))
    ours = LAYOUTS[layout](xp.array(sample("float64")))
    buffers = []
    content = pickle.dumps(ours, 5, buffer_callback=buffers.append)
    (buffer,) = buffers
    loaded = pickle.loads(content, buffers=buffers)
    assert_same(loaded, expected)
    if layout.endswith("major"):
        assert np.shares_memory(np.asarray(loaded), np.asarray(ours))

    # A network hands them over read-only, or at any address.
    for frame in (bytes(buffer), memoryview(bytearray(b"." + bytes(buffer)))[1:]):
        loaded = pickle.loads(content, buffers=[frame])
        assert_same(loaded, expected)
        assert loaded.writable


@pytest.mark.parametrize("name", SHARED)
def test_dtypes_equal_and_hash_like_numpys(name):
    ours, theirs = getattr(xp, name), np.dtype(name)
    assert ours == theirs and theirs == ours and hash(ours) == hash(theirs)
    assert [other for other in SHARED if ours == np.dtype(other)] == [name]
    for attribute in ("kind", "itemsize", "name", "type"):
        assert getattr(ours, attribute) == getattr(theirs, attribute)
    assert theirs.itemsize == 1 or ours != theirs.newbyteorder()
    assert pickle.loads(pickle.dumps(ours)) == ours


def test_bfloat16_hashes_like_the_dtype_that_it_equals():
    theirs = np.dtype(ml_dtypes.bfloat16)
    assert xp.bfloat16 == theirs and hash(xp.bfloat16) == hash(theirs)


def test_it_needs_no_numpy():
    script = """
import pickle, sys
sys.modules["numpy"] = None
import nd4rs as xp
x = pickle.loads(pickle.dumps(xp.from_dlpack(xp.arange(3.0))))
assert xp.compile(xp.grad(lambda x: x @ x))(x).tolist() == [0, 2, 4]
assert x.dtype in {xp.float64} and repr(x)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
