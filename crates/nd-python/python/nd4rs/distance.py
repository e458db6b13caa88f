"""Distances, under the names of `scipy.spatial.distance`. Unlike there, `float32` stays so.

Those of two vectors take arrays too, which broadcast, and measure each lane of an axis.
"""

from typing import Literal

from . import _native
from ._arguments import ArrayLike
from ._native import Array

__all__ = ["cdist", "cityblock", "cosine", "euclidean", "hamming", "sqeuclidean"]


def cdist(
    xa: ArrayLike,
    xb: ArrayLike,
    /,
    metric: Literal["euclidean", "sqeuclidean", "cityblock", "cosine", "hamming"] = "euclidean",
) -> Array:
    """Return the distance from each row of one matrix to each row of the other."""
    return _native.cdist(xa, xb, metric)


def euclidean(u: ArrayLike, v: ArrayLike, /, *, axis: int = -1) -> Array:
    """Return `sqrt(sum((u - v) ** 2))`, with no overflow in between."""
    return _native.distance(u, v, "euclidean", axis)


def sqeuclidean(u: ArrayLike, v: ArrayLike, /, *, axis: int = -1) -> Array:
    """Return `sum((u - v) ** 2)`."""
    return _native.distance(u, v, "sqeuclidean", axis)


def cityblock(u: ArrayLike, v: ArrayLike, /, *, axis: int = -1) -> Array:
    """Return `sum(abs(u - v))`."""
    return _native.distance(u, v, "cityblock", axis)


def cosine(u: ArrayLike, v: ArrayLike, /, *, axis: int = -1) -> Array:
    """Return 1 less the cosine of the angle between them."""
    return _native.distance(u, v, "cosine", axis)


def hamming(u: ArrayLike, v: ArrayLike, /, *, axis: int = -1) -> Array:
    """Return the share of the elements that differ."""
    return _native.distance(u, v, "hamming", axis)
