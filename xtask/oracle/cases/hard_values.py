"""Hard cases of statistics and totals: 10^6 rows, large offsets, extreme sizes, constants and long
integers. NumPy gets some of these wrong, so they are judged in extended precision."""

import differences as ours
import numpy as np
from case import Case, Near, hard
from draw import Draw
from dtypes import COMPLEX, F32, F64, FLOAT, INEXACT, Arr, eps, limits, work_of

LONG = [np.dtype("i8"), np.dtype("u8")]
FULL = [F32, F64, *COMPLEX]


def extended(a: Arr) -> Arr:
    """Returns the values with 64 bits or more, and exponents that no square leaves."""
    a = a.astype(F32) if a.dtype.itemsize == 2 else a
    return np.asarray(a, np.clongdouble if a.dtype.kind == "c" else np.longdouble)


def unit(a: Arr) -> float:
    return eps(work_of(ours.mean_dtype(a.dtype)))


def many(draw: Draw) -> int:
    if draw.small:
        return draw.randint(2, 5)
    return 1_000_000 if draw.chance(0.08) else draw.choice([2, 3, 10, 1000, 30_000])


def column(draw: Draw, rows: int) -> Arr:
    """Returns one variable."""
    if draw.dtype in LONG:
        offset = draw.choice([2**53, 2**60 + 77, 2**63 - 10**6])
        values: Arr = draw.numbers.integers(0, draw.choice([1, 3, 10**6]), rows) + offset
        if draw.dtype.kind == "i" and draw.chance(0.4):
            values[::2] *= -1
        return values.astype(draw.dtype)
    epsilon, least, most = limits(draw.dtype)
    noise = draw.numbers.uniform(-1, 1, (2, rows))
    noise = noise[0] + 1j * noise[1] if draw.dtype in COMPLEX else noise[0]
    offset_, spread = draw.choice(
        [
            (0.1, 0),
            (draw.random(), 0),
            (1, 8 * epsilon),
            (2000, 2000 * epsilon**0.5),
            (0.6 * most, 0.3 * most),
            (0, most**0.6),
            (0, least / epsilon**2),
            (0.1, 0.1),
        ]
    )
    return np.asarray(offset_ + spread * noise).astype(draw.dtype)


def samples(draw: Draw) -> Arr:
    """Returns a matrix with a variable in each column."""
    rows = many(draw)
    return np.stack([column(draw, rows) for _ in range(draw.randint(1, 3))], 1)


def centred(a: Arr) -> Arr:
    """The first row is taken off exactly, so the mean's rounding does not matter."""
    x = extended(a) - extended(a[:1])
    return np.asarray(x - np.ascontiguousarray(x.T).mean(-1))


def total(x: Arr) -> Arr:
    """Adds up each column pairwise."""
    return np.asarray(np.ascontiguousarray(x.T).sum(-1))


@hard(INEXACT + LONG, "mean var std")
@hard(FLOAT, "nanmean nanvar nanstd")
def moments(draw: Draw, name: str) -> Case:
    a = samples(draw)
    if name.endswith("mean"):
        value = total(extended(a)) / len(a)
        slack = 4 * unit(a) * total(abs(extended(a))) / len(a)
        if a.dtype in LONG:
            value, slack = np.array([sum(x.tolist()) / len(a) for x in a.T]), np.zeros(())
        wanted = Near(value, ours.mean_dtype(a.dtype), 1, slack)
    else:
        value = total(abs(centred(a)) ** 2) / (len(a) - 1)
        value = np.sqrt(value) if name.endswith("std") else value
        wanted = Near(value, ours.norm_dtype(a.dtype), 1, 16 * unit(a) * value)
    if name.startswith("nan"):
        a = np.insert(a, draw.randint(0, len(a)), np.nan, 0)
    if a.shape[1] == 1:
        wanted.value, wanted.slack = wanted.value[0], np.max(wanted.slack)
    return Case([a], [None if a.shape[1] == 1 else [0], False, 1], lambda: wanted)


@hard([F32, F64, *LONG], "cov corrcoef")
def covariance(draw: Draw, name: str) -> Case:
    a = samples(draw)
    x = centred(a)
    sums = np.array([total(x * each[:, None]) for each in x.T])
    sizes = np.sqrt(np.outer(sums.diagonal(), sums.diagonal()))
    scale = sizes if name == "corrcoef" else len(a) - 1
    # A product adds some hundreds of terms in order.
    slack = np.nan_to_num(100 * unit(a) * sizes / scale)
    wanted = Near(sums / scale, ours.norm_dtype(a.dtype), 1, slack)
    return Case([a], [0] if name == "corrcoef" else [1, 0], lambda: wanted)


@hard(LONG, "median")
def median(draw: Draw, name: str) -> Case:
    a = column(draw, many(draw))
    middle = np.sort(a)[[(len(a) - 1) // 2, len(a) // 2]].tolist()
    return Case([a], [None, False], lambda: Near(sum(middle) / 2, F64, 1))


def steady(draw: Draw, shape: tuple[int, ...]) -> Arr:
    """Returns values of one sign, whose rounding errors do not cancel."""
    return np.asarray(0.1 + draw.choice([0, 0, 0.1]) * draw.numbers.random(shape)).astype(
        draw.dtype
    )


@hard([F32, COMPLEX[0]], "cumsum segment_sum segment_mean scatter")
def running(draw: Draw, name: str) -> Case:
    a = steady(draw, (many(draw), draw.randint(1, 3)))
    if name == "cumsum":
        return Case([a], [0], lambda: Near(extended(a).cumsum(0), a.dtype, 1))
    ids = np.arange(len(a)) % 2
    parts = [extended(a)[i::2] for i in range(2)]
    value = np.array([total(x) / (len(x) if name == "segment_mean" else 1) for x in parts])
    if name == "scatter":
        zeros = np.zeros(value.shape, a.dtype)
        return Case([zeros, ids, a], ["Add", 0], lambda: Near(value, a.dtype, 8))
    return Case([a, ids], [2, 0], lambda: Near(value, a.dtype, 1))


@hard(FULL, "matmul")
def long_product(draw: Draw, name: str) -> Case:
    k = many(draw)
    left, right = (draw.choice([(), (), (1,), (3,)]) for _ in range(2))
    a, b = steady(draw, (*left, k)), steady(draw, (k, *right))
    terms = extended(a).reshape(-1, 1, k) * extended(b).T.reshape(1, -1, k)
    value = np.ascontiguousarray(terms).sum(-1).reshape(left + right)
    return Case([a, b], [], lambda: Near(value, a.dtype, 100))


@hard([F32, F64, *LONG], "cdist")
def distances(draw: Draw, name: str) -> Case:
    depth = min(many(draw), 100_000)
    if draw.dtype in LONG:
        a, b = (abs(column(draw, 2 * depth)).reshape(2, 1, depth))[:]
    else:
        a, b = steady(draw, (2, depth)), np.zeros((1, depth), draw.dtype)
    value = abs(extended(a) - extended(b)).sum(-1, keepdims=True)
    return Case([a, b], ["Manhattan"], lambda: Near(value, ours.norm_dtype(a.dtype), 32))


@hard([F32, F64], "logsumexp log_softmax")
def small_terms(draw: Draw, name: str) -> Case:
    a = -draw.numbers.integers(10, 60, draw.randint(2, 300)).astype(draw.dtype)
    rest = np.log1p(np.exp(extended(a[1:])).sum())
    a[0] = 0
    if name == "logsumexp":
        return Case([a], [None, False], lambda: Near(rest, a.dtype, 8))
    return Case([a], [0], lambda: Near(extended(a) - rest, a.dtype, 8))


@hard([F32, F64], "prod")
def seesaw(draw: Draw, name: str) -> Case:
    size = limits(draw.dtype)[2] ** draw.uniform(0.1, 0.9)
    a = np.tile([size, 1 / size], draw.randint(1, 200)).astype(draw.dtype)
    return Case([a], [None, False], lambda: Near(extended(a).prod(), a.dtype, len(a)))


@hard([F32, F64], "powi")
def high_power(draw: Draw, name: str) -> Case:
    n = draw.choice([-1, 1]) * round(10 ** draw.uniform(0.5, 7))
    a = np.exp(draw.numbers.uniform(-80, 80, 50) / n).astype(draw.dtype)
    return Case([a], [n], lambda: Near(np.power(extended(a), np.longdouble(n)), a.dtype, 8))


@hard([F32, F64, *LONG], "histogram")
def crowded(draw: Draw, name: str) -> Case:
    a = column(draw, min(many(draw), 1000))
    edges = sorted(float(x) for x in draw.numbers.choice(a, 4))
    x, last = extended(a)[:, None], np.arange(3) == 2
    counts = ((x >= edges[:-1]) & ((x < edges[1:]) | last & (x == edges[-1]))).sum(0)
    return Case([a], [0, edges], lambda: [counts, np.array(edges)])
