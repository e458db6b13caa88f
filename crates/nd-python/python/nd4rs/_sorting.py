"""Sorting, searching, and arrays as sets."""

import itertools
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _dtypes, _native
from ._arguments import ArrayLike
from ._creation import asarray, empty_like, ones
from ._manipulation import concat, flip, ravel, reshape, stack, take, take_along_axis
from ._native import Array
from ._statistics import cumulative_sum, diff

__all__ = [
    "argsort",
    "argwhere",
    "flatnonzero",
    "isin",
    "nonzero",
    "searchsorted",
    "sort",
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


def _compared(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """Return both in one dtype. A number takes the array's, as in `x1 == x2`, if that holds it."""
    given = [each if type(each) in (int, float, complex) else asarray(each) for each in (x1, x2)]
    dtype = _dtypes.result_type(*given)
    try:
        return asarray(given[0], dtype), asarray(given[1], dtype)
    except OverflowError:
        return _compared(asarray(x1), asarray(x2))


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
) -> Any:
    """Return `unique_values`, or a tuple of it and the parts of `unique_all` that are asked for."""
    wanted = (return_index, return_inverse, return_counts)
    if not any(wanted):
        return unique_values(x)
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
