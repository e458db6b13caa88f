"""Views, and copies that put elements in other places."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Literal

from . import _native
from ._arguments import ArrayLike, Axes, Shape, integers, to_axes, to_axis, to_shape
from ._creation import asarray, zeros
from ._native import Array

__all__ = [
    "append",
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "column_stack",
    "concat",
    "diag",
    "diagonal",
    "expand_dims",
    "flip",
    "hstack",
    "moveaxis",
    "pad",
    "permute_dims",
    "ravel",
    "repeat",
    "reshape",
    "roll",
    "sliding_window_view",
    "split",
    "squeeze",
    "stack",
    "swapaxes",
    "take",
    "take_along_axis",
    "tile",
    "transpose",
    "unstack",
    "vstack",
]


def reshape(x: ArrayLike, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """Return the elements in another shape, as a view if it can be. One length may be -1."""
    return _native.reshape(x, integers(shape), copy)


def ravel(x: ArrayLike, /) -> Array:
    """Return the elements as a vector, in row-major order. It is a view if they lie so."""
    x = asarray(x)
    return _native.reshape(x, (x.size,), None if _native.is_row_major(x) else True)


def permute_dims(x: ArrayLike, /, axes: Sequence[int]) -> Array:
    """Return the view with the axes in this order."""
    return _native.permute_dims(x, integers(axes))


def transpose(x: ArrayLike, /, axes: Sequence[int] | None = None) -> Array:
    """Like `permute_dims`. By default the axes are reversed."""
    return asarray(x).T if axes is None else permute_dims(x, axes)


def swapaxes(x: ArrayLike, /, axis1: int, axis2: int) -> Array:
    """Return the view with two axes swapped."""
    x = asarray(x)
    order = list(range(x.ndim))
    first, second = to_axis(axis1, x.ndim), to_axis(axis2, x.ndim)
    order[first], order[second] = second, first
    return permute_dims(x, order)


def moveaxis(x: ArrayLike, source: Shape, destination: Shape, /) -> Array:
    """Return the view with some axes in other places."""
    x = asarray(x)
    sources, places = to_axes(source, x.ndim), to_axes(destination, x.ndim)
    if len(sources) != len(places):
        raise ValueError(f"moveaxis: {source} and {destination} differ in length")
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return permute_dims(x, order)


def expand_dims(x: ArrayLike, /, axis: Shape = 0) -> Array:
    """Return the view with axes of length 1 in these places of the result."""
    return _native.expand_dims(x, integers(axis))


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """Return the view without these axes of length 1, or without all such."""
    x = asarray(x)
    every = [number for number, length in enumerate(x.shape) if length == 1]
    return _native.squeeze(x, every if axis is None else integers(axis))


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """Return the view with these axes reversed, or all."""
    x = asarray(x)
    return _native.flip(x, to_axes(axis, x.ndim))


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    """Return the read-only view that repeats the elements to fill a shape."""
    return _native.broadcast_to(x, to_shape(shape))


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """Return the shape that these broadcast to."""
    result = []
    for lengths in itertools.zip_longest(*(to_shape(shape)[::-1] for shape in shapes), fillvalue=1):
        distinct = set(lengths) - {1}
        if len(distinct) > 1:
            raise ValueError(f"cannot broadcast the shapes {shapes} together")
        result.append(distinct.pop() if distinct else 1)
    return tuple(reversed(result))


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Return views of one shape. Those that had another are read-only."""
    given = [asarray(each) for each in arrays]
    shape = broadcast_shapes(*(each.shape for each in given))
    return tuple(each if each.shape == shape else broadcast_to(each, shape) for each in given)


def sliding_window_view(x: ArrayLike, /, window_shape: int, axis: int = -1) -> Array:
    """Return the read-only view of every window along an axis, with a window on a new last axis."""
    return _native.windows(x, window_shape, axis)


def diagonal(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Return the view of a diagonal of two axes, as the last axis."""
    return _native.diagonal(moveaxis(x, (axis1, axis2), (-2, -1)), offset)


def diag(x: ArrayLike, /, k: int = 0) -> Array:
    """Return the diagonal `k` of a matrix, or the matrix with a vector on that diagonal."""
    x, k = asarray(x), operator.index(k)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag: needs a vector or a matrix, but the shape is {x.shape}")
    return _native.diag(x, k)


def concat(arrays: Iterable[ArrayLike], /, axis: int | None = 0) -> Array:
    """Join arrays along an axis that they have. With None, they are flattened first."""
    if axis is None:
        return _native.concat([ravel(each) for each in arrays], 0)
    return _native.concat(list(arrays), axis)


def stack(arrays: Iterable[ArrayLike], /, axis: int = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    return _native.stack(list(arrays), axis)


def _at_least(x: ArrayLike, ndim: int) -> Array:
    x = asarray(x)
    return expand_dims(x, range(ndim - x.ndim))


def atleast_1d(x: ArrayLike, /) -> Array:
    """Return the view with one axis or more."""
    return _at_least(x, 1)


def atleast_2d(x: ArrayLike, /) -> Array:
    """Return the view with two axes or more. A vector becomes a row."""
    return _at_least(x, 2)


def vstack(arrays: Iterable[ArrayLike], /) -> Array:
    """Join arrays as rows."""
    return concat(_at_least(each, 2) for each in arrays)


def hstack(arrays: Iterable[ArrayLike], /) -> Array:
    """Join arrays as columns, or vectors end to end."""
    given = [_at_least(each, 1) for each in arrays]
    return concat(given, axis=int(any(each.ndim > 1 for each in given)))


def column_stack(arrays: Iterable[ArrayLike], /) -> Array:
    """Join vectors and matrices as columns."""
    return concat((_at_least(transpose(each), 2).T for each in arrays), axis=1)


def append(x: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> Array:
    """Return a copy with more values at the end of an axis, or of the flattened array."""
    return concat([x, values], axis)


def along(x: Array, key: object, axis: int) -> Array:
    """Return `x` with one axis indexed by `key`, as a view where that gives one."""
    keys = (slice(None),) * to_axis(axis, x.ndim) + (key,)
    # An integer that leaves no axis would give a copy.
    return x[keys if type(key) is slice else (*keys, ...)]


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Return the view at each position of an axis."""
    x = asarray(x)
    return tuple(along(x, position, axis) for position in range(x.shape[to_axis(axis, x.ndim)]))


def array_split(x: ArrayLike, indices_or_sections: ArrayLike, /, axis: int = 0) -> list[Array]:
    """Like `split`, but the first parts may be one longer than the rest."""
    x = asarray(x)
    length = x.shape[to_axis(axis, x.ndim)]
    cuts = integers(indices_or_sections)
    if asarray(indices_or_sections).ndim == 0:
        if cuts[0] < 1:
            raise ValueError(f"cannot split into {cuts[0]} parts")
        least, longer = divmod(length, cuts[0])
        cuts = tuple(part * least + min(part, longer) for part in range(1, cuts[0]))
    return [along(x, slice(*ends), axis) for ends in itertools.pairwise([0, *cuts, length])]


def split(x: ArrayLike, indices_or_sections: ArrayLike, /, axis: int = 0) -> list[Array]:
    """Return views of so many equal parts of an axis, or of the parts between these positions."""
    parts = array_split(x, indices_or_sections, axis)
    if asarray(indices_or_sections).ndim == 0 and parts[0].shape != parts[-1].shape:
        raise ValueError(
            f"split: axis {axis} of {asarray(x).shape} has no {len(parts)} equal parts"
        )
    return parts


def take(x: ArrayLike, indices: ArrayLike, /, axis: int | None = None) -> Array:
    """Return the elements at these positions of an axis, or of the flattened array."""
    x, axis = (reshape(x, -1), 0) if axis is None else (x, axis)
    positions = asarray(indices)
    return _native.take(x, positions if positions.size else zeros(positions.shape, int), axis)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int = -1) -> Array:
    """Return the elements at these positions of each lane, such as those that `argsort` gives."""
    return _native.take_along_axis(x, indices, axis)


def tile(x: ArrayLike, repetitions: Shape, /) -> Array:
    """Return the array repeated so often along each axis."""
    return _native.tile(x, to_shape(repetitions))


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Repeat each position of an axis, or each element, by one count or by a count for each."""
    x, axis = (ravel(x), 0) if axis is None else (x, axis)
    counts = asarray(repeats)
    if counts.size == 1:
        return _native.repeat(x, to_shape(counts.item())[0], axis)
    return _native.repeat_each(x, counts, axis)


def roll(x: ArrayLike, /, shift: Shape, axis: Axes = None) -> Array:
    """Shift the elements round along some axes, or along the flattened array."""
    x = asarray(x)
    if axis is None:
        return reshape(_native.roll(ravel(x), sum(integers(shift)), 0), x.shape)
    shifts, axes = integers(shift), integers(axis)
    if len(shifts) != len(axes):
        shifts, axes = (each.tolist() for each in broadcast_arrays(shifts, axes))
    rolled: Array = x if axes else +x
    for count, each in zip(shifts, axes, strict=True):
        rolled = _native.roll(rolled, count, each)
    return rolled


def pad(
    x: ArrayLike,
    /,
    pad_width: ArrayLike,
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: complex = 0,
) -> Array:
    """Add margins: one width, a pair for before and after, or a pair for each axis."""
    x = asarray(x)
    margins = [to_shape(pair) for pair in broadcast_to(pad_width, (x.ndim, 2)).tolist()]
    return _native.pad(x, asarray(constant_values, x.dtype), margins, mode)
