"""Adding, dropping and overwriting the positions of an axis."""

from ._arguments import ArrayLike, to_axis
from ._creation import arange, asarray, empty, ones
from ._dtypes import int64
from ._manipulation import along, broadcast_to, concat, expand_dims, moveaxis, ravel, take
from ._native import Array
from ._sorting import argsort, flatnonzero

__all__ = ["delete", "insert", "put_along_axis"]


def _positions(obj: ArrayLike, length: int) -> Array:
    if isinstance(obj, slice):
        return arange(*obj.indices(length))
    positions = asarray(obj)
    return positions if positions.size else asarray(positions, int64)


def _others(positions: Array, length: int) -> Array:
    is_other = ones(length, bool)
    is_other[positions] = False
    return flatnonzero(is_other)


def delete(x: ArrayLike, obj: ArrayLike, /, axis: int | None = None) -> Array:
    """Return a copy without some positions of an axis, or of the flattened array."""
    x, axis = (ravel(x), 0) if axis is None else (asarray(x), axis)
    length = x.shape[to_axis(axis, x.ndim)]
    if type(obj) is int and -length <= obj < length:
        cut = obj % length
        return concat([along(x, slice(cut), axis), along(x, slice(cut + 1, None), axis)], axis)
    return take(x, _others(_positions(obj, length), length), axis)


def insert(x: ArrayLike, obj: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> Array:
    """Return a copy with `values` before some positions of an axis, or of the flattened array."""
    x, axis = (ravel(x), 0) if axis is None else (asarray(x), axis)
    axis = to_axis(axis, x.ndim)
    length = x.shape[axis]
    positions = _positions(obj, length)
    if positions.dtype.kind not in "iu" or positions.ndim > 1:
        raise IndexError("insert: the positions are an integer, a slice or a vector of integers")
    if ((positions < -length) | (positions > length)).any():
        raise IndexError(f"insert: a position is out of range for an axis of length {length}")
    values = asarray(values, x.dtype)
    if positions.size == 1:
        values = expand_dims(values, range(x.ndim - values.ndim))
        values = values if positions.ndim else moveaxis(values, 0, axis)
        values = broadcast_to(values, _resized(x, values.shape[axis], axis))
        cut = positions.item()
        return concat([along(x, slice(cut), axis), values, along(x, slice(cut, None), axis)], axis)
    places = asarray(positions, int64) + (positions < 0) * length
    places[argsort(places)] += arange(places.size)
    result = empty(_resized(x, length + places.size, axis), x.dtype)
    earlier_axes = (slice(None),) * axis
    result[(*earlier_axes, places)] = values
    result[(*earlier_axes, _others(places, result.shape[axis]))] = x
    return result


def _resized(x: Array, length: int, axis: int) -> tuple[int, ...]:
    return (*x.shape[:axis], length, *x.shape[axis + 1 :])


def put_along_axis(x: Array, indices: ArrayLike, values: ArrayLike, /, axis: int) -> None:
    """Write `values` at these positions of each lane, in place."""
    indices, axis = asarray(indices), to_axis(axis, x.ndim)
    if indices.ndim != x.ndim:
        raise ValueError(f"put_along_axis: the shapes {x.shape} and {indices.shape} differ in rank")
    key = [
        indices if each == axis else expand_dims(arange(length), range(1, x.ndim - each))
        for each, length in enumerate(x.shape)
    ]
    x[tuple(key)] = values
