"""Operations on two arrays as sets. Each result is a sorted vector."""

from ._arguments import ArrayLike
from ._creation import asarray
from ._dtypes import result_type
from ._manipulation import concat
from ._native import Array
from ._sorting import isin, sort, unique_values

__all__ = ["intersect1d", "setdiff1d", "setxor1d", "union1d"]


def union1d(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the distinct elements that are in either."""
    return unique_values(concat([x1, x2], axis=None))


def intersect1d(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the distinct elements that are in both."""
    distinct, others = unique_values(x1), asarray(x2)
    return asarray(distinct[isin(distinct, others)], result_type(distinct, others))


def setdiff1d(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the distinct elements of `x1` that are not in `x2`."""
    distinct = unique_values(x1)
    return distinct[isin(distinct, x2, invert=True)]


def setxor1d(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the distinct elements that are in just one."""
    return sort(concat([setdiff1d(x1, x2), setdiff1d(x2, x1)]))
