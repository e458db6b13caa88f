"""The element-wise functions. Their operands broadcast, and any may be a number."""

from typing import Any, overload

from . import _dtypes, _native
from ._arguments import ArrayLike
from ._creation import asarray, empty_like
from ._native import Array, binary, ternary, unary

__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "allclose",
    "angle",
    "array_equal",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_count",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "cbrt",
    "ceil",
    "clip",
    "conj",
    "copysign",
    "cos",
    "cosh",
    "degrees",
    "divide",
    "equal",
    "exp",
    "exp2",
    "expm1",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "greater",
    "greater_equal",
    "hypot",
    "imag",
    "isclose",
    "isfinite",
    "isinf",
    "isnan",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "nan_to_num",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "radians",
    "real",
    "reciprocal",
    "remainder",
    "rint",
    "round",
    "rsqrt",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "trunc",
    "where",
]


def abs(x: ArrayLike, /) -> Array:
    """Return the magnitude of each element."""
    return unary("abs", x)


def acos(x: ArrayLike, /) -> Array:
    """Return the inverse cosine of each element."""
    return unary("acos", x)


def acosh(x: ArrayLike, /) -> Array:
    """Return the inverse hyperbolic cosine of each element."""
    return unary("acosh", x)


def angle(x: ArrayLike, /) -> Array:
    """Return the angle of each element in the complex plane."""
    return unary("angle", x)


def asin(x: ArrayLike, /) -> Array:
    """Return the inverse sine of each element."""
    return unary("asin", x)


def asinh(x: ArrayLike, /) -> Array:
    """Return the inverse hyperbolic sine of each element."""
    return unary("asinh", x)


def atan(x: ArrayLike, /) -> Array:
    """Return the inverse tangent of each element."""
    return unary("atan", x)


def atanh(x: ArrayLike, /) -> Array:
    """Return the inverse hyperbolic tangent of each element."""
    return unary("atanh", x)


def bitwise_count(x: ArrayLike, /) -> Array:
    """Count the bits that are set in the magnitude of each element."""
    x = asarray(x)
    magnitudes = abs(x) if x.dtype.kind == "i" else x
    return asarray(_native.mapped(magnitudes, "bitwise_count", 0), _dtypes.uint8)


def bitwise_invert(x: ArrayLike, /) -> Array:
    """Return `~x`."""
    return unary("bitwise_invert", x)


def cbrt(x: ArrayLike, /) -> Array:
    """Return the cube root of each element."""
    return unary("cbrt", x)


def ceil(x: ArrayLike, /) -> Array:
    """Return each element rounded up."""
    return unary("ceil", x)


def conj(x: ArrayLike, /) -> Array:
    """Return the complex conjugate of each element."""
    return unary("conj", x)


def cos(x: ArrayLike, /) -> Array:
    """Return the cosine of each element."""
    return unary("cos", x)


def cosh(x: ArrayLike, /) -> Array:
    """Return the hyperbolic cosine of each element."""
    return unary("cosh", x)


def degrees(x: ArrayLike, /) -> Array:
    """Return each angle in degrees."""
    return unary("degrees", x)


def exp(x: ArrayLike, /) -> Array:
    """Return e to the power of each element."""
    return unary("exp", x)


def exp2(x: ArrayLike, /) -> Array:
    """Return 2 to the power of each element."""
    return unary("exp2", x)


def expm1(x: ArrayLike, /) -> Array:
    """Return `exp(x) - 1`, which is accurate near 0 too."""
    return unary("expm1", x)


def floor(x: ArrayLike, /) -> Array:
    """Return each element rounded down."""
    return unary("floor", x)


def isfinite(x: ArrayLike, /) -> Array:
    """Tell whether each element is neither infinite nor NaN."""
    return unary("isfinite", x)


def isinf(x: ArrayLike, /) -> Array:
    """Tell whether each element is infinite."""
    return unary("isinf", x)


def isnan(x: ArrayLike, /) -> Array:
    """Tell whether each element is NaN."""
    return unary("isnan", x)


def log(x: ArrayLike, /) -> Array:
    """Return the natural logarithm of each element."""
    return unary("log", x)


def log10(x: ArrayLike, /) -> Array:
    """Return the logarithm to base 10 of each element."""
    return unary("log10", x)


def log1p(x: ArrayLike, /) -> Array:
    """Return `log(1 + x)`, which is accurate near 0 too."""
    return unary("log1p", x)


def log2(x: ArrayLike, /) -> Array:
    """Return the logarithm to base 2 of each element."""
    return unary("log2", x)


def negative(x: ArrayLike, /) -> Array:
    """Return `-x`."""
    return unary("negative", x)


def radians(x: ArrayLike, /) -> Array:
    """Return each angle in radians."""
    return unary("radians", x)


def reciprocal(x: ArrayLike, /) -> Array:
    """Return `1 / x`."""
    return unary("reciprocal", x)


def rint(x: ArrayLike, /) -> Array:
    """Return each element rounded to the nearest whole number. Halves go to the even one."""
    return round(x)


def rsqrt(x: ArrayLike, /) -> Array:
    """Return `1 / sqrt(x)`."""
    return _native.mapped(x, "rsqrt", 0)


def sign(x: ArrayLike, /) -> Array:
    """Return -1, 0 or 1 for each element, or a complex one over its magnitude."""
    return unary("sign", x)


def signbit(x: ArrayLike, /) -> Array:
    """Tell whether each element has its sign bit set."""
    return unary("signbit", x)


def sin(x: ArrayLike, /) -> Array:
    """Return the sine of each element."""
    return unary("sin", x)


def sinh(x: ArrayLike, /) -> Array:
    """Return the hyperbolic sine of each element."""
    return unary("sinh", x)


def sqrt(x: ArrayLike, /) -> Array:
    """Return the square root of each element."""
    return unary("sqrt", x)


def square(x: ArrayLike, /) -> Array:
    """Return `x * x`."""
    return unary("square", x)


def tan(x: ArrayLike, /) -> Array:
    """Return the tangent of each element."""
    return unary("tan", x)


def tanh(x: ArrayLike, /) -> Array:
    """Return the hyperbolic tangent of each element."""
    return unary("tanh", x)


def trunc(x: ArrayLike, /) -> Array:
    """Return each element rounded towards zero."""
    return unary("trunc", x)


def add(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 + x2`."""
    return binary("add", x1, x2)


def atan2(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the angle of each point whose y is `x1` and whose x is `x2`."""
    return binary("atan2", x1, x2)


def bitwise_and(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 & x2`."""
    return binary("bitwise_and", x1, x2)


def bitwise_left_shift(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 << x2`."""
    return binary("bitwise_left_shift", x1, x2)


def bitwise_or(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 | x2`."""
    return binary("bitwise_or", x1, x2)


def bitwise_right_shift(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 >> x2`."""
    return binary("bitwise_right_shift", x1, x2)


def bitwise_xor(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 ^ x2`."""
    return binary("bitwise_xor", x1, x2)


def copysign(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the magnitude of `x1` with the sign of `x2`."""
    return binary("copysign", x1, x2)


def divide(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 / x2`. Integers give `float64`."""
    return binary("divide", x1, x2)


def equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 == x2`."""
    return binary("equal", x1, x2)


def floor_divide(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 // x2`. An integer divisor of zero is an error."""
    return binary("floor_divide", x1, x2)


def fmax(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the greater of each pair, passing over NaN."""
    return binary("fmax", x1, x2)


def fmin(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the lesser of each pair, passing over NaN."""
    return binary("fmin", x1, x2)


def fmod(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return each remainder with the sign of `x1`."""
    return binary("fmod", x1, x2)


def greater(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 > x2`."""
    return binary("greater", x1, x2)


def greater_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 >= x2`."""
    return binary("greater_equal", x1, x2)


def hypot(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `sqrt(x1**2 + x2**2)`, with no overflow in between."""
    return binary("hypot", x1, x2)


def less(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 < x2`."""
    return binary("less", x1, x2)


def less_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 <= x2`."""
    return binary("less_equal", x1, x2)


def logaddexp(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `log(exp(x1) + exp(x2))`, with no overflow in between."""
    return binary("logaddexp", x1, x2)


def maximum(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the greater of each pair, or NaN if either is."""
    return binary("maximum", x1, x2)


def minimum(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the lesser of each pair, or NaN if either is."""
    return binary("minimum", x1, x2)


def multiply(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 * x2`."""
    return binary("multiply", x1, x2)


def nextafter(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the next float after `x1` towards `x2`."""
    return binary("nextafter", x1, x2)


def not_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 != x2`."""
    return binary("not_equal", x1, x2)


def pow(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 ** x2`."""
    return binary("pow", x1, x2)


def remainder(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 % x2`, which has the sign of `x2`."""
    return binary("remainder", x1, x2)


def subtract(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 - x2`."""
    return binary("subtract", x1, x2)


def positive(x: ArrayLike, /) -> Array:
    """Return `+x`, which is a copy."""
    return +asarray(x)


def real(x: ArrayLike, /) -> Array:
    """Return the view of the real parts."""
    return asarray(x).real


def imag(x: ArrayLike, /) -> Array:
    """Return the view of the imaginary parts."""
    return asarray(x).imag


def round(x: ArrayLike, /, decimals: int = 0) -> Array:
    """Return each element rounded to so many decimals. Halves go to the even digit."""
    x = asarray(x)
    if x.dtype.kind == "c":
        rounded = empty_like(x)
        rounded.real[...] = round(x.real, decimals)
        rounded.imag[...] = round(x.imag, decimals)
        return rounded
    return unary("rint", x) if decimals == 0 else asarray(_native.round(x, decimals), x.dtype)


def clip(x: ArrayLike, /, min: ArrayLike = None, max: ArrayLike = None) -> Array:
    """Return each element kept within the bounds that are given."""
    x = asarray(x)
    if x.dtype.kind in "iu":
        # A number beyond the dtype's range bounds nothing.
        limits = _dtypes.iinfo(x.dtype)
        min = None if type(min) is int and min < limits.min else min
        max = None if type(max) is int and max > limits.max else max
    if min is None:
        return +x if max is None else minimum(x, max)
    return maximum(x, min) if max is None else ternary("clip", x, min, max)


def nan_to_num(x: ArrayLike, /, *, nan: float = 0.0) -> Array:
    """Return the elements with NaN replaced, and infinities as the largest finite values."""
    return binary("nan_to_num", asarray(x), nan)


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...
def where(condition: ArrayLike, x1: ArrayLike = ..., x2: ArrayLike = ..., /) -> Any:
    """Return `x1` where the condition holds and `x2` elsewhere, or without them its `nonzero`."""
    if x1 is ... and x2 is ...:
        return asarray(condition).nonzero()
    return ternary("where", condition, x1, x2)


def _truth(x: ArrayLike) -> Array:
    return x if type(x) is Array and x.dtype == _dtypes.bool else asarray(x, _dtypes.bool)


def logical_and(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Tell whether both of each pair are not zero."""
    return _truth(x1) & _truth(x2)


def logical_or(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Tell whether either of each pair is not zero."""
    return _truth(x1) | _truth(x2)


def logical_xor(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Tell whether just one of each pair is not zero."""
    return _truth(x1) ^ _truth(x2)


def logical_not(x: ArrayLike, /) -> Array:
    """Tell whether each element is zero."""
    return ~_truth(x)


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Tell whether each `abs(a - b)` is at most `atol + rtol * abs(b)`."""
    close = _native.isclose(a, b, rtol, atol)
    return close | (isnan(a) & isnan(b)) if equal_nan else close


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Tell whether `isclose` holds for every pair."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a: ArrayLike, b: ArrayLike) -> bool:
    """Tell whether two arrays have the same shape and equal elements."""
    return asarray(a).shape == asarray(b).shape and bool(equal(a, b).all())
