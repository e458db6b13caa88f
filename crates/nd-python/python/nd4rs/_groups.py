"""Histograms, and reductions of the rows that share an id."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from . import _native
from ._arguments import ArrayLike, to_count
from ._creation import asarray
from ._dtypes import float64
from ._manipulation import expand_dims, ravel
from ._native import Array
from ._statistics import diff

__all__ = [
    "histogram",
    "histogram2d",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_nanmean",
    "segment_prod",
    "segment_sum",
]

# The lower edge of the first bin, and the upper edge of the last.
_Range: TypeAlias = Sequence[float] | None


def _binning(bins: ArrayLike, span: _Range) -> Any:
    given = asarray(bins)
    if given.ndim:
        return asarray(given, float64).tolist()
    count = to_count(given)
    if span is None:
        return count
    low, high = map(float, span)
    return (count, low - 0.5, high + 0.5) if low == high else (count, low, high)


def histogram(
    x: ArrayLike,
    /,
    bins: ArrayLike = 10,
    range: _Range = None,
    density: bool = False,
    weights: ArrayLike = None,
) -> tuple[Array, Array]:
    """Return the count in each bin, and the edges. `bins` is a number of equal ones, or the edges.

    NaN is left out. The edges, and totals of weights, are `float64`.
    """
    if weights is None:
        counts, edges = _native.histogram(x, _binning(bins, range))
    else:
        counts, edges = _native.weighted_histogram(x, weights, _binning(bins, range))
    return counts / counts.sum() / diff(edges) if density else counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    /,
    bins: ArrayLike = 10,
    range: Sequence[_Range] | None = None,
    density: bool = False,
    weights: ArrayLike = None,
) -> tuple[Array, Array, Array]:
    """Like `histogram`, for points. `bins` is a pair, or serves both axes. Counts are `float64`."""
    is_pair = (isinstance(bins, Sequence) or asarray(bins).ndim > 0) and len(bins) == 2
    x_bins, y_bins = bins if is_pair else (bins, bins)
    x_range, y_range = (None, None) if range is None else range
    arrays = [ravel(each) for each in (x, y, weights) if each is not None]
    counts, x_edges, y_edges = _native.histogram2d(
        arrays, _binning(x_bins, x_range), _binning(y_bins, y_range)
    )
    if density:
        counts = counts / counts.sum() / expand_dims(diff(x_edges), 1) / diff(y_edges)
    return asarray(counts, float64), x_edges, y_edges


def _by_segments(name: str, x: ArrayLike, ids: ArrayLike, count: int) -> Array:
    return _native.segments(x, ids, name, to_count(count))


def segment_sum(x: ArrayLike, ids: ArrayLike, /, count: int) -> Array:
    """Return `count` rows, each the sum of the rows of `x` with that id, as by NumPy's `add.at`."""
    return _by_segments("sum", x, ids, count)


def segment_prod(x: ArrayLike, ids: ArrayLike, /, count: int) -> Array:
    """Like `segment_sum`, for products."""
    return _by_segments("prod", x, ids, count)


def segment_mean(x: ArrayLike, ids: ArrayLike, /, count: int) -> Array:
    """Like `segment_sum`, for means. That of no rows is NaN."""
    return _by_segments("mean", x, ids, count)


def segment_nanmean(x: ArrayLike, ids: ArrayLike, /, count: int) -> Array:
    """Like `segment_mean`, but it passes over NaN, as pandas' `groupby().mean()` does."""
    return _by_segments("nanmean", x, ids, count)


def segment_min(x: ArrayLike, ids: ArrayLike, /, count: int) -> Array:
    """Like `segment_sum`, for minima. That of no rows is the dtype's greatest value."""
    return _by_segments("min", x, ids, count)


def segment_max(x: ArrayLike, ids: ArrayLike, /, count: int) -> Array:
    """Like `segment_sum`, for maxima. That of no rows is the dtype's least value."""
    return _by_segments("max", x, ids, count)
