"""Reductions, and running totals."""

import math

from . import _native
from ._arguments import ArrayLike, Axes, DTypeLike, to_axes, to_axis
from ._creation import asarray, full
from ._dtypes import float64, result_type
from ._elementwise import clip, conj, isnan, sqrt, where
from ._manipulation import (
    along,
    atleast_2d,
    broadcast_to,
    concat,
    diagonal,
    expand_dims,
    ravel,
    reshape,
    squeeze,
    stack,
)
from ._native import Array

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "average",
    "bincount",
    "corrcoef",
    "count_nonzero",
    "cov",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "max",
    "mean",
    "median",
    "min",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "percentile",
    "prod",
    "ptp",
    "quantile",
    "std",
    "sum",
    "var",
]


def _reduce(name: str, x: ArrayLike, axis: Axes, dtype: DTypeLike, keepdims: bool) -> Array:
    if dtype is None:
        return _native.reduce(x, name, axis, keepdims)
    return asarray(_native.reduce(asarray(x, dtype), name, axis, keepdims), dtype)


def _spread(
    x: ArrayLike, axis: Axes, correction: float, keepdims: bool, *, is_root: bool, skips_nan: bool
) -> Array:
    if correction >= 0 and correction % 1 == 0:
        kernel = _native.deviation if is_root else _native.variance
        return kernel(x, skips_nan, int(correction), axis, keepdims)
    x = asarray(x)
    axes = to_axes(axis, x.ndim)
    variance = _native.variance(x, skips_nan, 0, axes, keepdims)
    total = math.prod(x.shape[each] for each in axes)
    count = asarray(count_nonzero(~isnan(x), axes, keepdims=keepdims) if skips_nan else total)
    scale = where(count > correction, count / (count - correction), math.nan)
    variance = variance * asarray(scale, variance.dtype)
    return sqrt(variance) if is_root else variance


def sum(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> Array:
    """Return the sum over some axes, or all. Small integers are summed in 64 bits."""
    return _reduce("sum", x, axis, dtype, keepdims)


def prod(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> Array:
    """Return the product over some axes, or all."""
    return _reduce("prod", x, axis, dtype, keepdims)


def mean(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> Array:
    """Return the mean over some axes, or all."""
    return _reduce("mean", x, axis, dtype, keepdims)


def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    *,
    correction: float = 0.0,
    ddof: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """Return the variance. `correction`, or NumPy's `ddof`, is taken off the count."""
    return _spread(x, axis, correction or ddof, keepdims, is_root=False, skips_nan=False)


def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    *,
    correction: float = 0.0,
    ddof: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """Return the square root of `var`."""
    return _spread(x, axis, correction or ddof, keepdims, is_root=True, skips_nan=False)


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the least element over some axes, or all."""
    return _reduce("min", x, axis, None, keepdims)


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the greatest element over some axes, or all."""
    return _reduce("max", x, axis, None, keepdims)


def argmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the first position of the least element, on an axis or in the flattened array."""
    return _reduce("argmin", x, axis, None, keepdims)


def argmax(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the first position of the greatest element, on an axis or in the flattened array."""
    return _reduce("argmax", x, axis, None, keepdims)


def any(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Tell whether any element is not zero."""
    return _reduce("any", x, axis, None, keepdims)


def all(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Tell whether no element is zero."""
    return _reduce("all", x, axis, None, keepdims)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Count the elements that are not zero."""
    return _reduce("count_nonzero", x, axis, None, keepdims)


def median(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the median over some axes, or all."""
    return _reduce("median", x, axis, None, keepdims)


def nansum(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> Array:
    """Like `sum`, passing over NaN."""
    return _reduce("nansum", x, axis, dtype, keepdims)


def nanprod(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> Array:
    """Like `prod`, passing over NaN."""
    return _reduce("nanprod", x, axis, dtype, keepdims)


def nanmean(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> Array:
    """Like `mean`, passing over NaN."""
    return _reduce("nanmean", x, axis, dtype, keepdims)


def nanvar(
    x: ArrayLike,
    /,
    axis: Axes = None,
    *,
    correction: float = 0.0,
    ddof: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """Like `var`, passing over NaN."""
    return _spread(x, axis, correction or ddof, keepdims, is_root=False, skips_nan=True)


def nanstd(
    x: ArrayLike,
    /,
    axis: Axes = None,
    *,
    correction: float = 0.0,
    ddof: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """Like `std`, passing over NaN."""
    return _spread(x, axis, correction or ddof, keepdims, is_root=True, skips_nan=True)


def nanmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Like `min`, passing over NaN."""
    return _reduce("nanmin", x, axis, None, keepdims)


def nanmax(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Like `max`, passing over NaN."""
    return _reduce("nanmax", x, axis, None, keepdims)


def nanargmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Like `argmin`, passing over NaN."""
    return _reduce("nanargmin", x, axis, None, keepdims)


def nanargmax(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Like `argmax`, passing over NaN."""
    return _reduce("nanargmax", x, axis, None, keepdims)


def nanmedian(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Like `median`, passing over NaN."""
    return _reduce("nanmedian", x, axis, None, keepdims)


def _quantiles(x: ArrayLike, q: ArrayLike, axis: Axes, keepdims: bool, *, skips_nan: bool) -> Array:
    x, shares = asarray(x), asarray(q, float)
    axes = to_axes(axis, x.ndim)
    kernel = _native.nanquantiles if skips_nan else _native.quantiles
    result = kernel(x, ravel(shares).tolist(), axes)
    if keepdims:
        result = expand_dims(result, [each + 1 for each in axes])
    return reshape(result, shares.shape + result.shape[1:])


def quantile(x: ArrayLike, /, q: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the quantiles at the shares `q`, whose shape comes first. It interpolates linearly."""
    return _quantiles(x, q, axis, keepdims, skips_nan=False)


def nanquantile(
    x: ArrayLike, /, q: ArrayLike, axis: Axes = None, *, keepdims: bool = False
) -> Array:
    """Like `quantile`, passing over NaN."""
    return _quantiles(x, q, axis, keepdims, skips_nan=True)


def percentile(
    x: ArrayLike, /, q: ArrayLike, axis: Axes = None, *, keepdims: bool = False
) -> Array:
    """Like `quantile`, with `q` from 0 to 100."""
    return quantile(x, asarray(q) / 100, axis, keepdims=keepdims)


def nanpercentile(
    x: ArrayLike, /, q: ArrayLike, axis: Axes = None, *, keepdims: bool = False
) -> Array:
    """Like `percentile`, passing over NaN."""
    return nanquantile(x, asarray(q) / 100, axis, keepdims=keepdims)


def ptp(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the greatest element less the least, over some axes or all."""
    return max(x, axis, keepdims=keepdims) - min(x, axis, keepdims=keepdims)


def average(
    x: ArrayLike, /, axis: int | None = None, weights: ArrayLike = None, *, keepdims: bool = False
) -> Array:
    """Return the mean with a weight for each element, or for each position of the axis."""
    if weights is None:
        return mean(x, axis, keepdims=keepdims)
    x, weights = asarray(x), asarray(weights)
    weights = asarray(weights, result_type(x, weights, 1.0))
    if weights.shape != x.shape:
        if axis is None or weights.shape != (x.shape[to_axis(axis, x.ndim)],):
            raise ValueError(f"average: weights of shape {weights.shape} do not suit {x.shape}")
        weights = expand_dims(weights, range(1, x.ndim - to_axis(axis, x.ndim)))
    total = sum(broadcast_to(weights, x.shape), axis, keepdims=keepdims)
    return sum(x * weights, axis, keepdims=keepdims) / total


def cov(x: ArrayLike, /, y: ArrayLike = None, rowvar: bool = True, *, ddof: float = 1) -> Array:
    """Return the covariances of the rows of `x` and then `y`, or of their columns."""
    given = [asarray(each) for each in (x, y) if each is not None]
    parts = [atleast_2d(each if rowvar else each.T) for each in given]
    rows = parts[0] if y is None else concat(parts)
    if rows.ndim != 2:
        raise ValueError(f"cov: needs vectors or matrices, but the shape is {given[0].shape}")
    rows = asarray(rows, result_type(rows, float64))
    centred = rows - mean(rows, 1, keepdims=True)
    freedom = rows.shape[1] - ddof
    adjoint = conj(centred.T) if centred.dtype.kind == "c" else centred.T
    return squeeze(centred @ adjoint / (freedom if freedom > 0 else math.nan))


def corrcoef(x: ArrayLike, /, y: ArrayLike = None, rowvar: bool = True) -> Array:
    """Return Pearson's correlations of the variables that `cov` takes."""
    covariances = atleast_2d(cov(x, y, rowvar))
    deviations = sqrt(diagonal(covariances).real)
    scaled = squeeze(covariances / deviations[:, None] / deviations)
    return scaled if scaled.dtype.kind == "c" else clip(scaled, -1, 1)


def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0) -> Array:
    """Count how often each integer from 0 on occurs, or sum the `weights` of its occurrences."""
    if weights is None:
        return _native.bincount(x, minlength)
    x = asarray(x)
    # The least and the greatest are enough to check the integers, and to find the length.
    ends = stack([x.min(), x.max()]) if x.size else x
    length = len(_native.bincount(ends, minlength))
    return _native.segments(asarray(weights, float), x, "sum", length)


def _with_length(x: Array, length: int, axis: int) -> list[int]:
    shape = list(x.shape)
    shape[to_axis(axis, x.ndim)] = length
    return shape


def _accumulate(
    name: str, x: ArrayLike, axis: int | None, dtype: DTypeLike, initial: int | None
) -> Array:
    x = asarray(x, dtype)
    if axis is None:
        if x.ndim > 1:
            raise ValueError(f"an array of shape {x.shape} needs an `axis` to accumulate along")
        x, axis = ravel(x), 0
    totals = asarray(_native.along(x, name, axis), dtype)
    if initial is None:
        return totals
    return concat([full(_with_length(x, 1, axis), initial, totals.dtype), totals], axis)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    include_initial: bool = False,
) -> Array:
    """Return the running sums along an axis, after a 0 if `include_initial` is true."""
    return _accumulate("cumsum", x, axis, dtype, 0 if include_initial else None)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    include_initial: bool = False,
) -> Array:
    """Return the running products along an axis, after a 1 if `include_initial` is true."""
    return _accumulate("cumprod", x, axis, dtype, 1 if include_initial else None)


def cumsum(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """Return the running sums along an axis, or along the flattened array."""
    return cumulative_sum(ravel(x) if axis is None else x, axis=axis, dtype=dtype)


def cumprod(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """Return the running products along an axis, or along the flattened array."""
    return cumulative_prod(ravel(x) if axis is None else x, axis=axis, dtype=dtype)


def cummax(x: ArrayLike, /, axis: int = 0) -> Array:
    """Return the greatest element so far along an axis, as NumPy's `maximum.accumulate` does."""
    return _native.along(x, "cummax", axis)


def cummin(x: ArrayLike, /, axis: int = 0) -> Array:
    """Return the least element so far along an axis, as NumPy's `minimum.accumulate` does."""
    return _native.along(x, "cummin", axis)


def diff(
    x: ArrayLike, /, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> Array:
    """Return the `n`-th differences along an axis, with any values put on its ends."""
    if n < 0:
        raise ValueError(f"diff: the order {n} is negative")
    x = asarray(x)
    result: Array = x
    if prepend is not None or append is not None or n == 0:
        edge = _with_length(x, 1, axis)
        parts = [asarray(part) for part in (prepend, x, append) if part is not None]
        result = concat([part if part.ndim else broadcast_to(part, edge) for part in parts], axis)
    for _ in range(n):
        later = along(result, slice(1, None), axis)
        earlier = along(result, slice(None, -1), axis)
        result = later != earlier if result.dtype.kind == "b" else later - earlier
    return result
