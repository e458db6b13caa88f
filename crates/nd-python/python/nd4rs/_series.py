"""Sampled functions, moving windows and polynomials."""

from typing import Any, Literal, TypeAlias

from . import _native
from ._arguments import ArrayLike, Axes, to_axes, to_count
from ._creation import asarray
from ._dtypes import float64, result_type
from ._elementwise import where
from ._manipulation import atleast_1d
from ._native import Array

__all__ = [
    "convolve",
    "correlate",
    "gradient",
    "interp",
    "polyfit",
    "polyval",
    "rolling_max",
    "rolling_mean",
    "rolling_min",
    "rolling_std",
    "rolling_sum",
    "rolling_var",
    "roots",
    "trapezoid",
]

_Mode: TypeAlias = Literal["full", "same", "valid"]


def convolve(x1: ArrayLike, x2: ArrayLike, /, mode: _Mode = "full") -> Array:
    """Return the convolution of two vectors. Long ones go by FFT."""
    return _native.convolve(atleast_1d(x1), atleast_1d(x2), mode)


def correlate(x1: ArrayLike, x2: ArrayLike, /, mode: _Mode = "valid") -> Array:
    """Like `convolve`, with `x2` reversed and conjugated."""
    return _native.correlate(x1, x2, mode)


def _spacing(given: ArrayLike, samples: Array) -> Array:
    """Return it as an array. One of Python's numbers does not widen the floats of the samples."""
    return asarray(given, result_type(samples, 1.0) if type(given) in (int, float) else None)


def gradient(f: ArrayLike, /, *spacings: ArrayLike, axis: Axes = None) -> Any:
    """Return the derivative along an axis, or a tuple of them, by central differences.

    A spacing is a step, or a vector of coordinates. There is one for each axis, or one for all.
    """
    f = asarray(f)
    axes = to_axes(axis, f.ndim)
    if len(spacings) < 2:
        spacings = (spacings or (1.0,)) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: there are {len(spacings)} spacings for {len(axes)} axes")
    slopes = [
        asarray(_native.gradient(f, _spacing(spacing, f), each), result_type(f, 1.0))
        for spacing, each in zip(spacings, axes, strict=True)
    ]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def trapezoid(y: ArrayLike, /, x: ArrayLike = None, dx: float = 1.0, axis: int = -1) -> Array:
    """Return the integral by the trapezoidal rule, at the vector `x` or in steps of `dx`."""
    y = asarray(y)
    return _native.trapezoid(y, _spacing(dx if x is None else x, y), axis)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    /,
    left: float | None = None,
    right: float | None = None,
) -> Array:
    """Return the broken line through `(xp, fp)` at each of `x`, in `float64`. `xp` must ascend."""
    x, known = asarray(x), asarray(xp, float64)
    values = _native.interp(x, known, fp)
    if left is not None:
        values = where(x < known[0], left, values)
    return values if right is None else where(x > known[-1], right, values)


def polyval(p: ArrayLike, x: ArrayLike, /) -> Array:
    """Return the polynomial at each of `x`. Its coefficients start with the highest power's."""
    return _native.polyval(p, x)


def polyfit(x: ArrayLike, y: ArrayLike, /, deg: int) -> Array:
    """Return the coefficients that fit the points by least squares, for each column of `y`."""
    x = asarray(x)
    return _native.polyfit(asarray(x, result_type(x, float64)), y, to_count(deg))


def roots(p: ArrayLike, /) -> Array:
    """Return the roots of a polynomial, which are always complex."""
    return _native.roots(p)


def _rolling(name: str, x: ArrayLike, window: int, axis: int, ddof: int = 0) -> Array:
    return _native.rolling(x, name, to_count(window), to_count(ddof), axis)


def rolling_sum(x: ArrayLike, /, window: int, axis: int = -1) -> Array:
    """Return the sum of each window of `sliding_window_view`."""
    return _rolling("sum", x, window, axis)


def rolling_mean(x: ArrayLike, /, window: int, axis: int = -1) -> Array:
    """Return the mean of each window of `sliding_window_view`."""
    return _rolling("mean", x, window, axis)


def rolling_var(x: ArrayLike, /, window: int, axis: int = -1, *, ddof: int = 0) -> Array:
    """Return the variance of each window of `sliding_window_view`."""
    return _rolling("var", x, window, axis, ddof)


def rolling_std(x: ArrayLike, /, window: int, axis: int = -1, *, ddof: int = 0) -> Array:
    """Return the square root of `rolling_var`."""
    return _rolling("std", x, window, axis, ddof)


def rolling_min(x: ArrayLike, /, window: int, axis: int = -1) -> Array:
    """Return the least element of each window of `sliding_window_view`."""
    return _rolling("min", x, window, axis)


def rolling_max(x: ArrayLike, /, window: int, axis: int = -1) -> Array:
    """Return the greatest element of each window of `sliding_window_view`."""
    return _rolling("max", x, window, axis)
