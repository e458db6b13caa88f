"""Sorting, searching, and arrays as sets."""

import itertools
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _dtypes, _native
from ._arguments import ArrayLike, to_count
from ._creation import asarray, empty_like, ones
from ._elementwise import maximum, minimum
from ._manipulation import concat, flip, ravel, reshape, stack, take, take_along_axis
from ._native import Array
from ._statistics import cumulative_sum, diff

__all__ = [
    "argpartition",
    "argsort",
    "argwhere",
    "digitize",
    "flatnonzero",
    "isin",
    "lexsort",
    "nonzero",
    "partition",
    "rankdata",
    "searchsorted",
    "sort",
    "top_k",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

# NumPy's algorithms. A stable order is right for each.
_Kind: TypeAlias = Literal["quicksort", "mergesort", "heapsort", "stable"] | None


class UniqueAll(NamedTuple):
    """The distinct values, where each first occurs, which each element is, and their counts."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    """The distinct values, and how often each occurs."""

    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    """The distinct values, and which of them each element is."""

    values: Array
    inverse_indices: Array


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    *,
    descending: bool = False,
    stable: bool = True,
    kind: _Kind = None,
) -> Array:
    """Return the positions that sort each lane. It is always stable, and NaN is greatest.

    Complex numbers go by their real parts, and then by the imaginary ones.
    """
    x, axis = (ravel(x), 0) if axis is None else (asarray(x), axis)
    if x.dtype.kind != "c":
        return _native.along(x, "argsort_descending" if descending else "argsort", axis)
    order = argsort(x.imag, axis, descending=descending)
    parts = take_along_axis(x.real, order, axis)
    return take_along_axis(order, argsort(parts, axis, descending=descending), axis)


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    *,
    descending: bool = False,
    stable: bool = True,
    kind: _Kind = None,
) -> Array:
    """Return a copy with each lane in the order of `argsort`."""
    x, axis = (ravel(x), 0) if axis is None else (asarray(x), axis)
    if x.dtype.kind == "c":
        return take_along_axis(x, argsort(x, axis, descending=descending), axis)
    ascending = _native.along(x, "sort", axis)
    return +flip(ascending, axis) if descending else ascending


def lexsort(keys: ArrayLike, /) -> Array:
    """Return the positions that sort by some vectors of one length. The last decides first."""
    # The keys are not stacked, since long integers could round to equal floats in a common dtype.
    vectors = [asarray(key) for key in keys]
    shapes = [key.shape for key in vectors]
    if len(set(shapes)) != 1 or len(shapes[0]) != 1:
        raise ValueError(f"lexsort: needs vectors of one length, but the shapes are {shapes}")
    order = argsort(vectors[0])
    for key in vectors[1:]:
        order = take(order, argsort(take(key, order)))
    return order


def partition(x: ArrayLike, /, kth: int, axis: int | None = -1) -> Array:
    """Return a copy with each lane's `kth` in its sorted place, and nothing greater before it."""
    x, axis = (ravel(x), 0) if axis is None else (x, axis)
    return _native.partition(x, kth, axis)


def argpartition(x: ArrayLike, /, kth: int, axis: int | None = -1) -> Array:
    """Return positions that put each lane in an order such as `partition` gives."""
    x, axis = (ravel(x), 0) if axis is None else (x, axis)
    return _native.argpartition(x, kth, axis)


def top_k(x: ArrayLike, k: int, /, *, axis: int | None = -1) -> tuple[Array, Array]:
    """Return the `k` greatest of each lane, descending, and their positions. NaN is greatest."""
    x, axis = (ravel(x), 0) if axis is None else (x, axis)
    values, positions = _native.top_k(x, to_count(k), axis)
    return values, positions


def rankdata(
    x: ArrayLike,
    /,
    method: Literal["average", "min", "max", "dense", "ordinal"] = "average",
    *,
    axis: int | None = None,
) -> Array:
    """Return each element's place in its sorted lane, from 1, as SciPy does. NaN is passed over."""
    x, axis = (ravel(x), 0) if axis is None else (x, axis)
    return _native.ranks(x, method, axis)


def searchsorted(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike = None,
) -> Array:
    """Return where in the sorted vector `x1` each of `x2` would go. `sorter` gives its order."""
    if side not in ("left", "right"):
        raise ValueError(f'searchsorted: the side is "left" or "right", not {side!r}')
    ordered = asarray(x1) if sorter is None else take(x1, sorter)
    return _native.searchsorted(*_compared(ordered, x2), side == "right")


def digitize(x: ArrayLike, /, bins: ArrayLike, right: bool = False) -> Array:
    """Return the bin of each element, among edges that ascend or descend."""
    edges = asarray(bins)
    side: Literal["left", "right"] = "left" if right else "right"
    if (edges[:-1] <= edges[1:]).all():
        return searchsorted(edges, asarray(x), side)
    if not (edges[:-1] >= edges[1:]).all():
        raise ValueError("digitize: the edges neither ascend nor descend")
    return len(edges) - searchsorted(flip(edges), asarray(x), side)


def _compared(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """Return both in one dtype. A number takes the array's, as in `x1 == x2`, if that holds it."""
    given = [each if type(each) in (int, float, complex) else asarray(each) for each in (x1, x2)]
    dtype = _dtypes.result_type(*given)
    if dtype.kind == "f" and all(type(each) is Array and each.dtype.kind in "iu" for each in given):
        return _in_shared_order(asarray(given[0])), _in_shared_order(asarray(given[1]))
    try:
        return asarray(given[0], dtype), asarray(given[1], dtype)
    except OverflowError:
        return _compared(asarray(x1), asarray(x2))


def _in_shared_order(x: Array) -> Array:
    """Return keys by which signed integers compare exactly with those of `uint64`."""
    within = minimum(x, 2**63) if x.dtype.kind == "u" else maximum(x, -1)
    return asarray(within, _dtypes.uint64) + 1


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """Return the coordinates of the elements that are not zero, with a vector for each axis."""
    x = asarray(x)
    if x.ndim == 0:
        raise ValueError("nonzero: an array with no axes has no coordinates")
    return tuple(_native.nonzero(x))


def flatnonzero(x: ArrayLike, /) -> Array:
    """Return the positions in the flattened array of the elements that are not zero."""
    return nonzero(ravel(x))[0]


def argwhere(x: ArrayLike, /) -> Array:
    """Return the coordinates of the elements that are not zero, with a row for each element."""
    return stack(nonzero(asarray(x)[None]), axis=1)[:, 1:]


def _firsts(ordered: Array) -> Array:
    """Tell whether each element of a sorted vector starts a run. Each NaN is a run of its own."""
    return concat([ones(min(ordered.size, 1), _dtypes.bool), ordered[1:] != ordered[:-1]])


def _run_lengths(firsts: Array) -> Array:
    return diff(nonzero(firsts)[0], append=firsts.size)


def unique_values(x: ArrayLike, /) -> Array:
    """Return the distinct elements, sorted. No NaN equals another."""
    ordered = sort(ravel(x))
    return ordered[_firsts(ordered)]


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """Return `unique_values`, and how often each occurs."""
    ordered = sort(ravel(x))
    firsts = _firsts(ordered)
    return UniqueCounts(ordered[firsts], _run_lengths(firsts))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """Return `unique_values`, with their first positions, the inverse and their counts."""
    x = asarray(x)
    order = argsort(ravel(x))
    ordered = take(x, order)
    firsts = _firsts(ordered)
    inverse = empty_like(order)
    inverse[order] = cumulative_sum(firsts, dtype=_dtypes.int64) - 1
    return UniqueAll(
        ordered[firsts], order[firsts], reshape(inverse, x.shape), _run_lengths(firsts)
    )


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """Return `unique_values`, and for each element its position among them."""
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique(
    x: ArrayLike,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
) -> Any:
    """Return `unique_values`, or a tuple of it and the parts of `unique_all` that are asked for.

    With an axis, they are those of the sub-arrays along it, such as the rows for 0.
    """
    wanted = (return_index, return_inverse, return_counts)
    if axis is not None:
        parts = _native.unique_along(x, axis)
        return tuple(itertools.compress(parts, (True, *wanted))) if any(wanted) else parts[0]
    if not (return_index or return_inverse):
        return tuple(unique_counts(x)) if return_counts else unique_values(x)
    return tuple(itertools.compress(unique_all(x), (True, *wanted)))


def isin(x1: ArrayLike, x2: ArrayLike, /, *, invert: bool = False) -> Array:
    """Tell whether each element of `x1` equals one of `x2`, or with `invert` whether none does."""
    elements, wanted = _compared(x1, x2)
    if elements.dtype.kind == "c":
        numbers = unique_inverse(concat([elements, wanted], axis=None)).inverse_indices
        elements, wanted = (
            reshape(numbers[: elements.size], elements.shape),
            numbers[elements.size :],
        )
    found = _native.isin(elements, wanted)
    return ~found if invert else found
