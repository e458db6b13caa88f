"""Cases of special functions, the edges of complex ones, and polynomials."""

from decimal import MIN_EMIN, Decimal, localcontext
from typing import Any

import differences as ours
import numpy as np
from case import Case, Near, covers, hard, require
from draw import Draw
from dtypes import (
    ALL,
    BITS,
    COMPLEX,
    F64,
    FLOAT,
    INEXACT,
    INTEGER,
    NUMBER,
    ORDERED,
    Arr,
    DType,
    eps,
    wide,
    wider,
)
from reducing import over, size, unit
from scipy import linalg, special

C128: DType = np.dtype("c16")
C99: dict[str, Any] = {"sqrt": np.sqrt, "exp": np.exp, "ln": np.log}
C99 |= {name: getattr(np, name) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]}
C99 |= {
    "a" + name: getattr(np, "arc" + name) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
}


@hard([C128], " ".join(C99))
def complex_edges(draw: Draw, name: str) -> Case:
    """NumPy hands these to the C library, which follows C99. Each part is judged by itself."""
    sizes = [0.0, 1e-200, 1e-9, 0.5, 1.0, 2.0, 1e200, 1.7e308, np.inf, np.nan]
    parts = np.array([sign * each for each in sizes for sign in (1, -1)])
    z = np.empty((parts.size, parts.size), C128)
    z.real, z.imag = parts[:, None], parts

    def split(results: list[Arr]) -> list[Arr]:
        pair = np.stack([results[0].real, results[0].imag])
        # Beside NaN or an infinity, C99 leaves some signs open.
        is_open = ~np.isfinite(z) & np.isnan(pair).any(0) | ~np.isfinite(z.imag) & (pair == 0).all(
            0
        )
        pair = np.where(
            is_open | np.isnan(pair) | np.isnan(z) | np.isinf(z.imag) & (pair == 0), abs(pair), pair
        )
        return [pair, np.signbit(pair)]

    def expect() -> object:
        pair, signs = split([C99[name](z)])
        return [Near(pair, F64, 6), signs]

    return Case([z], [], expect, split)


@covers(FLOAT, "nextafter")
def nextafter(draw: Draw, name: str) -> Case:
    a, b = draw.pair()
    return Case([a, b], [], lambda: np.asarray(np.where(a == b, b, np.nextafter(a, b))))


@covers(INTEGER, "pow_each")
def pow_each(draw: Draw, name: str) -> Case:
    a, b = draw.pair()

    def expect() -> Arr:
        truncated = np.where(abs(wide(a)) == 1, np.power(a, b % 2), 0)
        return np.where(b < 0, truncated, np.power(a, np.maximum(b, 0))).astype(a.dtype)

    return Case([a, b], [], expect)


@covers(ORDERED, "clamp_each")
def clamp_each(draw: Draw, name: str) -> Case:
    a, low = draw.pair()
    high = draw.values(draw.partner(a.shape))
    return Case(
        [a, low, high], [], lambda: ours.any_zero(np.minimum(np.maximum(a, low), high), a.dtype)
    )


@covers(FLOAT, "round_to")
def round_to(draw: Draw, name: str) -> Case:
    a, decimals = draw.array("infinite"), draw.randint(-2, 6)
    return Case([a], [decimals], lambda: Near(np.round(wide(a), decimals), a.dtype, 0.5))


@covers(FLOAT, "digamma erfinv")
def of_one(draw: Draw, name: str) -> Case:
    a = draw.array("nan" if name == "digamma" else "any")
    slack = 32 * eps(F64) * (name == "digamma")
    return Case([a], [], lambda: Near(getattr(special, name)(wide(a)), a.dtype, 8, slack))


@covers(FLOAT, "polygamma")
def polygamma(draw: Draw, name: str) -> Case:
    a, n = draw.array("nan", large=False), draw.randint(1, 4)

    def expect() -> Near:
        # Below 0, the terms of an even order cancel. The next order's sum is their size.
        terms = np.nan_to_num(abs(special.polygamma(n + 1, wide(a))), posinf=0) * (a < 0)
        return Near(special.polygamma(n, wide(a)), a.dtype, 16, 32 * eps(F64) * terms)

    return Case([a], [n], expect)


@covers(FLOAT, "gammainc gammaincc betainc")
def incomplete(draw: Draw, name: str) -> Case:
    shape = draw.shape(large=False)
    scale = draw.choice([1, 1, 30, 1000])
    a, b = (
        np.asarray(scale * draw.numbers.uniform(0.01, 4, shape)).astype(draw.dtype)
        for _ in range(2)
    )
    at = draw.sprinkle(draw.numbers.random(shape), [0, 1, -1, np.nan]).astype(draw.dtype)
    arrays = [a, b, at] if name == "betainc" else [a, draw.sprinkle(b, [0, -1, np.inf, np.nan])]

    def expect() -> Near:
        value = getattr(special, name)(*map(wide, arrays))
        # Both sides take the exponential of a sum of terms that grow with the shapes.
        return Near(value, a.dtype, 1, 256 * scale * eps(F64) * value + 1e-300)

    return Case(arrays, [], expect)


def binomial_tail(a: int, b: int, at: float) -> float:
    """Returns the incomplete beta function of whole shapes, as a sum of `a` terms to 400 digits."""
    with localcontext(prec=400, Emin=MIN_EMIN):
        x = Decimal(at)
        term, total = (1 - x) ** b, Decimal(0)
        for j in range(a):
            total += term
            term *= x * (b + j) / (j + 1)
        return float(1 - total)


@hard([F64], "betainc")
def large_shapes(draw: Draw, name: str) -> Case:
    """SciPy keeps only ten digits of some of these, so they are judged by their sums."""
    a, b = (np.round(10 ** draw.numbers.uniform(0, most, 6)) for most in (4, 10))
    mean = a / (a + b)
    at = (mean + np.sqrt(mean * (1 - mean) / (a + b)) * draw.numbers.normal(0, 2, 6)).clip(0, 0.999)
    value = np.array([binomial_tail(int(a[i]), int(b[i]), at[i]) for i in range(6)])
    return Case([a, b, at], [], lambda: Near(value, F64, 1e4))


@covers(ALL, "vector_norm")
def vector_norm(draw: Draw, name: str) -> Case:
    p = draw.choice([0, 1, 2, 3, 0.5, -1, -2.5, np.inf, -np.inf])

    def expect(x: Arr) -> Near:
        sizes = abs(wider(x))
        value = (
            np.linalg.norm(sizes, p, -1)
            if x.shape[-1]
            else np.full(x.shape[:-1], np.inf if p < 0 else 0)
        )
        return Near(value, ours.norm_dtype(x.dtype), 1, 16 * unit(x) * value)

    return over(draw, draw.array("infinite"), expect, str(p))


@covers(NUMBER, "vecdot")
def vecdot(draw: Draw, name: str) -> Case:
    shape = draw.shape(1)
    axis = draw.randint(-len(shape), -1)
    other = tuple(n if i == len(shape) + axis else draw.choice([n, 1]) for i, n in enumerate(shape))
    a, b = draw.values(shape, "whole"), draw.values(other, "whole")
    function: Any = np.vecdot
    if a.dtype in BITS:
        return Case([a, b], [axis], lambda: np.asarray(function(a, b, axis=axis)))
    return Case([a, b], [axis], lambda: Near(function(wide(a), wide(b), axis=axis), a.dtype, 1))


@covers(NUMBER, "polyval")
def polyval(draw: Draw, name: str) -> Case:
    p, x = draw.values((draw.length(5),), "finite"), draw.array("finite")
    if p.dtype in BITS:
        return Case([p, x], [], lambda: np.asarray(np.polyval(p, x)))
    slack = 16 * eps(F64) * np.polyval(size(p), size(x))
    return Case([p, x], [], lambda: Near(np.polyval(wider(p), wider(x)), p.dtype, 1, slack))


@covers(INEXACT, "polyfit")
def polyfit(draw: Draw, name: str) -> Case:
    degree, count = draw.randint(0, 4), draw.length(40)
    x = np.linspace(-2, 2, count).astype(draw.dtype)
    y = draw.values((count, *draw.choice([(), (2,)])), "finite")

    def expect() -> Near:
        require(count > degree)
        return Near(
            np.polyfit(wide(x), wide(y), degree), x.dtype, 1, 1e3 * eps(F64) * size(y).max()
        )

    return Case([x, y], [degree], expect)


@covers(INEXACT, "roots")
def roots(draw: Draw, name: str) -> Case:
    """The roots come in no order, so they are multiplied out again."""
    p = draw.values((draw.length(7),), "whole")
    found = np.roots(wide(p))
    dtype = p.dtype if p.dtype in COMPLEX else np.dtype("c16" if p.dtype == F64 else "c8")

    def product(zeros: Arr) -> Arr:
        return np.atleast_1d(np.poly(wide(zeros))).astype(dtype)

    slack = 64 * eps(dtype) * np.prod(1 + abs(found))
    return Case(
        [p],
        [],
        lambda: Near(product(found), dtype, 1, slack),
        lambda results: [product(results[0])],
    )


@covers(INEXACT, "expm")
def expm(draw: Draw, name: str) -> Case:
    n = draw.length(12)
    values = draw.values((*draw.choice([(), (2,)]), n, n + draw.slips()), "whole")
    scale = draw.choice([1e-3, 0.1, 1])
    a = (scale * wide(np.triu(values) if draw.chance(0.2) else values)).astype(draw.dtype)

    def expect() -> Near:
        require(a.shape[-1] == n)
        value = linalg.expm(wide(a)) if n else a
        return Near(
            value, a.dtype, 1, 64 * eps(F64) * (1 + size(a).sum()) * size(value).max(initial=0)
        )

    return Case([a], [], expect)
