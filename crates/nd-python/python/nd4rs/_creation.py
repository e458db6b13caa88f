"""Making arrays."""

import math
from typing import Any, Literal

from . import _native
from ._arguments import ArrayLike, Device, DTypeLike, Shape, check_device, to_shape
from ._dtypes import float64, int64, result_type, uint64
from ._native import Array

__all__ = [
    "arange",
    "array",
    "asarray",
    "astype",
    "copy",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "full",
    "full_like",
    "identity",
    "linspace",
    "logspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """Return an array of numbers, of nested lists, or over the memory of another library's array.

    It copies if `copy` is true, or if it is None and the memory cannot be shared.
    """
    if type(obj) is Array and dtype is None and device is None and not copy:
        return obj
    check_device(device)
    x, is_shared = (obj, True) if type(obj) is Array else _imported(obj, dtype, copy)
    keeps_dtype = dtype is None or x.dtype == _native.dtype(dtype)
    if copy is False and not (is_shared and keeps_dtype):
        raise ValueError("asarray: `copy=False`, but the memory cannot be shared")
    if not keeps_dtype:
        return _native.astype(x, dtype)
    return _native.copy(x, False) if copy and is_shared else x


def _imported(obj: ArrayLike, dtype: DTypeLike, copy: bool | None) -> tuple[Array, bool]:
    """Return an array, and whether it shares with `obj`, which is told of `copy=False`."""
    if copy is not False:
        return _native.asarray(obj, dtype, None)
    try:
        return _native.asarray(obj, dtype, False)
    except BufferError as error:
        raise ValueError(f"asarray: `copy=False`, but {error}") from error


def asarray_each(items: Any, dtype: DTypeLike) -> list[Array]:
    return [asarray(item, dtype) for item in items]


def array(obj: ArrayLike, /, dtype: DTypeLike = None, *, copy: bool | None = True) -> Array:
    """Like `asarray`, but it copies by default."""
    return asarray(obj, dtype, copy=copy)


def copy(x: ArrayLike, /, order: Literal["C", "F"] = "C") -> Array:
    """Return a copy, which is row-major unless `order` is "F"."""
    return _native.copy(x, order == "F")


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: Device | None = None
) -> Array:
    """Return the elements as another dtype. As they become integers, floats saturate."""
    check_device(device)
    return _native.astype(x, dtype) if copy else asarray(asarray(x), _native.dtype(dtype))


def from_dlpack(x: object, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """Return the array over the memory of an object that has `__dlpack__`."""
    check_device(device)
    shared = _native.from_dlpack(x, False if copy is False else None, device is not None)
    return _native.copy(shared, False) if copy else shared


def zeros(shape: Shape, dtype: DTypeLike = None, *, device: Device | None = None) -> Array:
    """Return an array of zeros, of `float64` by default."""
    check_device(device)
    return _native.zeros(to_shape(shape), float64 if dtype is None else dtype)


def empty(shape: Shape, dtype: DTypeLike = None, *, device: Device | None = None) -> Array:
    """Return an array to be filled. A large one takes memory only as it is written."""
    return zeros(shape, dtype, device=device)


def full(
    shape: Shape, fill_value: ArrayLike, dtype: DTypeLike = None, *, device: Device | None = None
) -> Array:
    """Return an array filled with a value, in that value's dtype by default."""
    value = asarray(fill_value, dtype, device=device)
    return _native.copy(_native.broadcast_to(value, to_shape(shape)), False)


def ones(shape: Shape, dtype: DTypeLike = None, *, device: Device | None = None) -> Array:
    """Return an array of ones, of `float64` by default."""
    return full(shape, 1.0, dtype, device=device)


def _like(x: ArrayLike, shape: Shape | None, dtype: DTypeLike) -> tuple[Shape, DTypeLike]:
    model = asarray(x)
    return model.shape if shape is None else shape, model.dtype if dtype is None else dtype


def zeros_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
    shape: Shape | None = None,
) -> Array:
    """Return zeros of the shape and the dtype of `x`."""
    return zeros(*_like(x, shape, dtype), device=device)


def empty_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
    shape: Shape | None = None,
) -> Array:
    """Return an array to be filled, of the shape and the dtype of `x`."""
    return empty(*_like(x, shape, dtype), device=device)


def ones_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
    shape: Shape | None = None,
) -> Array:
    """Return ones of the shape and the dtype of `x`."""
    return ones(*_like(x, shape, dtype), device=device)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
    shape: Shape | None = None,
) -> Array:
    """Return an array filled with a value, of the shape and the dtype of `x`."""
    shape, dtype = _like(x, shape, dtype)
    return full(shape, fill_value, dtype, device=device)


def _number(value: ArrayLike) -> Any:
    return value if type(value) in (int, float, complex) else asarray(value).item()


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
) -> Array:
    """Return `start`, `start + step` and so on, up to but not including `stop`."""
    check_device(device)
    first, end, stride = map(_number, (0, start, step) if stop is None else (start, stop, step))
    if stride == 0:
        raise ValueError("arange: the step is 0")
    if not all(isinstance(each, int) for each in (first, end, stride)):
        values = _native.integer_range(max(0, math.ceil((end - first) / stride)), float64)
        # Arrays, and not the numbers read from them, carry the gradient.
        values = values * asarray(step, float64)
        values += 0 if stop is None else asarray(start, float64)
        return asarray(values, dtype)
    count = max(0, -((first - end) // stride))
    dtype = _native.dtype(int64 if dtype is None else dtype)
    is_plain = (first, stride) == (0, 1)
    # Such a type holds each value, and the end.
    if is_plain and dtype.kind in "iuf" and dtype.itemsize >= 4 and count <= 2**24:
        return _native.integer_range(count, dtype)
    if dtype.kind not in "iu":
        steps = _native.integer_range(count, int64)
        return asarray(steps if is_plain else steps * float(stride) + float(first), dtype)
    # It fails unless both ends fit. What lies between may then wrap on its way.
    asarray([first, first + (count - 1) * stride] if count else [], dtype)
    values = _native.integer_range(count, int64)
    if not is_plain:
        values = asarray(values, uint64) * (stride % 2**64) + first % 2**64
    return asarray(values, dtype)


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike = None,
    device: Device | None = None,
) -> Array:
    """Return `num` evenly spaced values from `start` to `stop`, which `endpoint` includes."""
    check_device(device)
    ends = [end if type(end) in (int, float, complex) else asarray(end) for end in (start, stop)]
    common = result_type(*ends, 1.0)
    (count,) = to_shape(num)
    if endpoint and isinstance(start, int | float) and isinstance(stop, int | float):
        values = _native.linspace(start, stop, count)
    else:
        first, last = (asarray(end, result_type(common, float64)) for end in ends)
        values = _between(first, last, count, endpoint=endpoint)
    dtype = _native.dtype(common if dtype is None else dtype)
    return asarray(_native.unary("floor", values) if dtype.kind in "iu" else values, dtype)


def _between(first: Array, last: Array, count: int, *, endpoint: bool) -> Array:
    intervals = max(1, count - 1 if endpoint else count)
    # Where the distance overflows, half of it does not.
    scale = _native.ternary("where", _native.unary("isfinite", last - first), 1.0, 0.5)
    steps = _native.integer_range(count, int64).reshape(count, *[1] * scale.ndim)
    values = steps * ((last * scale - first * scale) / intervals)
    values += first * scale
    values *= 1 / scale
    values[:1] = first
    if endpoint and count > 1:
        values[-1] = last
    return values


def logspace(
    start: ArrayLike, stop: ArrayLike, /, num: int = 50, endpoint: bool = True, base: float = 10.0
) -> Array:
    """Return `base` to the power of each value of `linspace`."""
    return base ** linspace(start, stop, num, endpoint)


def identity(n: int, /, dtype: DTypeLike = None) -> Array:
    """Return the identity matrix."""
    return eye(n, dtype=dtype)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
) -> Array:
    """Return a matrix with ones on the diagonal `k`, and zeros elsewhere."""
    matrix = zeros((n_rows, n_rows if n_cols is None else n_cols), dtype, device=device)
    if abs(k) < max(matrix.shape):
        _native.diagonal(matrix, k)[...] = 1
    return matrix


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """Return the coordinates of each point of a grid. With "xy", the first two axes are swapped."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f'meshgrid: the indexing is "xy" or "ij", not {indexing!r}')
    vectors = [asarray(each) for each in arrays]
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].size for axis in axes]

    def spread(vector: Array, axis: int) -> Array:
        lengths = [vector.size if other == axis else 1 for other in range(len(shape))]
        return copy(_native.broadcast_to(_native.reshape(vector, lengths, None), shape))

    return tuple(map(spread, vectors, axes))


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """Return the matrices with zeros above the diagonal `k`."""
    return _native.tril(x, k)


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """Return the matrices with zeros below the diagonal `k`."""
    return _native.triu(x, k)
