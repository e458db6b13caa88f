"""Special functions under SciPy's names, and activations."""

from typing import Literal

from . import _native
from ._arguments import ArrayLike, Axes, to_count
from ._native import Array, binary, ternary, unary

__all__ = [
    "betainc",
    "digamma",
    "elu",
    "erf",
    "erfc",
    "erfinv",
    "expit",
    "gamma",
    "gammainc",
    "gammaincc",
    "gammaln",
    "gelu",
    "leaky_relu",
    "log_expit",
    "log_softmax",
    "logsumexp",
    "polygamma",
    "relu",
    "silu",
    "softmax",
    "softplus",
    "softsign",
]


def digamma(x: ArrayLike, /) -> Array:
    """Return the derivative of `gammaln` at each element."""
    return unary("digamma", x)


def elu(x: ArrayLike, /, alpha: float = 1.0) -> Array:
    """Return each element, or `alpha * expm1(x)` if it is negative."""
    return _native.mapped(x, "elu", alpha)


def erf(x: ArrayLike, /) -> Array:
    """Return the error function of each element."""
    return unary("erf", x)


def erfc(x: ArrayLike, /) -> Array:
    """Return `1 - erf(x)`, which is accurate in the tail too."""
    return unary("erfc", x)


def erfinv(x: ArrayLike, /) -> Array:
    """Return the inverse of the error function at each element."""
    return unary("erfinv", x)


def expit(x: ArrayLike, /) -> Array:
    """Return the sigmoid `1 / (1 + exp(-x))`."""
    return unary("expit", x)


def gamma(x: ArrayLike, /) -> Array:
    """Return the gamma function of each element."""
    return unary("gamma", x)


def gammaln(x: ArrayLike, /) -> Array:
    """Return the logarithm of the gamma function's magnitude."""
    return unary("gammaln", x)


def gelu(x: ArrayLike, /, approximate: Literal["none", "tanh"] = "none") -> Array:
    """Return each element times the normal distribution function at it, or an approximation."""
    if approximate not in ("none", "tanh"):
        raise ValueError(f'gelu: the approximation is "none" or "tanh", not {approximate!r}')
    return unary("gelu", x) if approximate == "none" else _native.mapped(x, "gelu_tanh", 0)


def leaky_relu(x: ArrayLike, /, negative_slope: float = 0.01) -> Array:
    """Return each element, times the slope if it is negative."""
    return _native.mapped(x, "leaky_relu", negative_slope)


def log_expit(x: ArrayLike, /) -> Array:
    """Return the logarithm of the sigmoid, which is accurate in both tails."""
    return unary("log_expit", x)


def polygamma(n: int, x: ArrayLike, /) -> Array:
    """Return the `n`-th derivative of `digamma` at each element."""
    return _native.polygamma(x, to_count(n))


def relu(x: ArrayLike, /) -> Array:
    """Return `maximum(x, 0)`."""
    return unary("relu", x)


def silu(x: ArrayLike, /) -> Array:
    """Return each element times its sigmoid."""
    return unary("silu", x)


def softplus(x: ArrayLike, /) -> Array:
    """Return `log(1 + exp(x))`, with no overflow in between."""
    return unary("softplus", x)


def softsign(x: ArrayLike, /) -> Array:
    """Return `x / (1 + abs(x))`."""
    return _native.mapped(x, "softsign", 0)


def gammainc(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the regularised lower incomplete gamma function of the shape `x1` at `x2`."""
    return binary("gammainc", x1, x2)


def gammaincc(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `1 - gammainc(x1, x2)`, which is accurate in the upper tail too."""
    return binary("gammaincc", x1, x2)


def betainc(a: ArrayLike, b: ArrayLike, x: ArrayLike, /) -> Array:
    """Return the regularised incomplete beta function."""
    return ternary("betainc", a, b, x)


def logsumexp(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return `log(sum(exp(x)))`, with no overflow in between."""
    return _native.reduce(x, "logsumexp", axis, keepdims)


def softmax(x: ArrayLike, /, axis: int) -> Array:
    """Return `exp(x)` over its sum along an axis."""
    return _native.along(x, "softmax", axis)


def log_softmax(x: ArrayLike, /, axis: int) -> Array:
    """Return the logarithm of `softmax`, which is accurate for small shares too."""
    return _native.along(x, "log_softmax", axis)
