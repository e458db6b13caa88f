"""Cases of reductions, scans, sorts and statistics."""

from collections.abc import Callable
from typing import Any

import differences as ours
import numpy as np
from case import Case, Near, covers, require
from draw import Draw
from dtypes import (
    ALL,
    BITS,
    F64,
    FLOAT,
    INTEGER,
    NUMBER,
    ORDERED,
    Arr,
    eps,
    native,
    wide,
    wider,
    work_of,
)
from scipy import special
from scipy.spatial import distance


def over(draw: Draw, a: Arr, expect: Callable[[Arr], Any], *more: object) -> Case:
    """Makes a reduction. `expect` gets each result's elements along its last axis."""
    axes = None if draw.chance(0.25) else draw.axes(a.ndim)
    keep = axes is not None and draw.chance(0.3)
    return Case([a], [axes, keep, *more], lambda: expect(ours.grouped(a, axes, keep)))


def unit(a: Arr) -> float:
    """Returns the epsilon that sums of these elements are formed with."""
    return eps(work_of(ours.mean_dtype(a.dtype)))


def size(a: Arr) -> Arr:
    return np.asarray(np.nan_to_num(abs(wide(a)), posinf=0))


def factors(draw: Draw) -> Arr:
    """Returns values whose products stay in range."""
    a = draw.array("infinite")
    if a.dtype in BITS:
        return a
    near = wide(a) / abs(wide(a)) * np.exp(np.tanh(abs(wide(a)) - 1) / max(a.size, 1))
    return np.where(np.isfinite(near), near, wide(a)).astype(a.dtype)


@covers(ALL, "sum mean norm_l1 norm_l2 norm_max")
@covers(FLOAT, "nansum nanmean logsumexp")
def total(draw: Draw, name: str) -> Case:
    def expect(x: Arr) -> object:
        if name == "sum" and x.dtype in BITS:
            return x.sum(-1, ours.sum_dtype(x.dtype))
        if name.startswith("norm"):
            order = {"norm_l1": 1, "norm_l2": 2, "norm_max": np.inf}[name]
            padded = np.concatenate([wider(x), np.zeros((*x.shape[:-1], 1))], -1)
            value = np.linalg.norm(padded, order, -1)
            return Near(value, ours.norm_dtype(x.dtype), 1, 8 * unit(x) * value)
        if name == "logsumexp":
            slack = 8 * unit(x) * (1 + size(x).max(-1, initial=0))
            return Near(np.logaddexp.reduce(wider(x), -1), x.dtype, 1, slack)
        count = (~np.isnan(wide(x))).sum(-1) if "mean" in name else 1
        slack = 8 * unit(x) * size(x).sum(-1) / count
        return Near(getattr(np, name)(wider(x), -1), ours.mean_dtype(x.dtype), 1, slack)

    return over(draw, draw.array("any" if name in ("norm_l2", "norm_max") else "infinite"), expect)


@covers(ALL, "prod")
@covers(FLOAT, "nanprod")
def product(draw: Draw, name: str) -> Case:
    def expect(x: Arr) -> object:
        if x.dtype in BITS:
            return x.prod(-1, ours.sum_dtype(x.dtype))
        value = getattr(np, name)(wider(x), -1)
        return Near(value, x.dtype, 1, 2 * x.shape[-1] * unit(x) * abs(value))

    return over(draw, factors(draw), expect)


@covers(ALL, "var std")
@covers(FLOAT, "nanvar nanstd")
def spread(draw: Draw, name: str) -> Case:
    ddof = draw.choice([0, 1])

    def expect(x: Arr) -> Near:
        value = getattr(np, name)(wider(x), -1, ddof=ddof)
        drift = 8 * unit(x) * size(x).max(-1, initial=0)
        slack = 16 * unit(x) * value + (drift if "std" in name else drift**2)
        return Near(value, ours.norm_dtype(x.dtype), 1, slack)

    return over(draw, draw.array("infinite"), expect, ddof)


@covers(ALL, "any all count_nonzero")
@covers(ORDERED, "min max argmin argmax")
@covers(FLOAT, "nanmin nanmax nanargmin nanargmax")
def extreme(draw: Draw, name: str) -> Case:
    def expect(x: Arr) -> object:
        if name.startswith("nanarg"):
            return ours.nanarg(x, 1 if name.endswith("max") else -1)
        value = np.asarray(getattr(np, name)(native(x), axis=-1))
        return (
            ours.any_zero(value, x.dtype) if name.removeprefix("nan") in ("min", "max") else value
        )

    return over(draw, draw.array(), expect)


@covers(ORDERED, "median quantile")
@covers(FLOAT, "nanmedian nanquantile")
def quantile(draw: Draw, name: str) -> Case:
    share = 1.5 if draw.slips() else draw.choice([0, 1, 0.25, draw.random()])
    share, rule = (
        (0.5, "Linear") if "median" in name else (share, draw.choice(["Linear", "Weibull"]))
    )

    def expect(x: Arr) -> Near:
        value = ours.quantile(x, share, rule.lower(), skips_nan="nan" in name)
        slack = (4 + 2 * x.shape[-1]) * eps(F64) * size(x).max(-1)
        return Near(value, ours.norm_dtype(x.dtype), 1, slack)

    # NumPy's `nanquantile` loops over the results in Python.
    return over(draw, draw.array("nan", large="nan" not in name), expect, share, rule)


@covers(ALL, "cumsum cumprod")
def scan(draw: Draw, name: str) -> Case:
    a = draw.array("infinite") if name == "cumsum" else factors(draw)
    axis, function = draw.position(a.ndim), getattr(np, name)

    def expect() -> object:
        if a.dtype in BITS:
            return function(a, ours.axis_of(a, axis), ours.sum_dtype(a.dtype))
        value, steps = function(wider(a), ours.axis_of(a, axis)), np.ones(a.shape).cumsum(axis)
        return Near(value, a.dtype, 1, 2 * steps * unit(a) * function(size(a), axis))

    return Case([a], [axis], expect)


@covers(NUMBER, "diff")
def diff(draw: Draw, name: str) -> Case:
    a, n = draw.array(), draw.randint(0, 3)
    axis = draw.position(a.ndim)
    return Case([a], [n, axis], lambda: np.diff(a, n, ours.axis_of(a, axis)))


@covers(FLOAT, "softmax softmax_inplace log_softmax log_softmax_inplace")
def softmax(draw: Draw, name: str) -> Case:
    a = draw.array("nan")
    axis, function = draw.position(a.ndim), getattr(special, name.removesuffix("_inplace"))

    def expect() -> object:
        if ours.axis_of(a, axis) >= 0 and a.size == 0:
            return a
        value = function(wider(a), axis)
        room = unit(a) * (8 + 2 * size(a).max(axis, keepdims=True))
        return Near(value, a.dtype, 2, room * (1 if "log" in name else value))

    return Case([a], [axis], expect)


def in_order(a: Arr, axis: int) -> Arr:
    """With AVX-512, the default sort of NumPy 2.4 can leave `float16` out of order."""
    return np.sort(native(a), ours.axis_of(a, axis), kind="stable")


@covers(ORDERED, "sort sorted argsort top_k")
def sort(draw: Draw, name: str) -> Case:
    a = draw.array()
    axis = draw.position(a.ndim)
    if name == "argsort":
        return Case([a], [axis], lambda: ours.ranking(a, axis))
    if name != "top_k":
        return Case([a], [axis], lambda: ours.any_zero(in_order(a, axis), a.dtype))
    k = draw.randint(0, min(a.shape, default=0) + draw.slips())

    def expect() -> object:
        last_first = ours.ranking(np.flip(a, axis), axis)
        order = np.flip(a.shape[axis] - 1 - last_first, axis).take(
            ours.checked(np.arange(k), a.shape[axis]), axis
        )
        return [ours.any_zero(np.take_along_axis(a, order, axis), a.dtype), order]

    return Case([a], [k, axis], expect)


@covers(ORDERED, "unique unique_all")
def unique(draw: Draw, name: str) -> Case:
    a = draw.array()
    values, firsts, inverse, counts = np.unique(native(a), True, True, True)
    results = [ours.any_zero(values, a.dtype), firsts, inverse.reshape(a.shape), counts]
    return Case([a], [], lambda: results if name == "unique_all" else results[0])


@covers(ORDERED, "searchsorted isin")
def search(draw: Draw, name: str) -> Case:
    a, side = draw.array(), draw.choice(["Left", "Right"])
    known = in_order(draw.values((draw.length(200),)), 0)
    if name == "isin":
        return Case([a, known.astype(a.dtype)], [], lambda: np.isin(native(a), known))
    rule: Any = side.lower()
    return Case([known.astype(a.dtype), a], [side], lambda: np.searchsorted(known, native(a), rule))


@covers(ORDERED, "histogram")
def histogram(draw: Draw, name: str) -> Case:
    a, count = (
        draw.array(draw.choice(["whole", "finite"]) if draw.dtype in FLOAT else "whole"),
        draw.length(20),
    )
    edges = sorted(draw.uniform(-6, 6) for _ in range(draw.choice([0, 2, 5])))

    def expect() -> object:
        span = (edges[0], edges[1]) if len(edges) == 2 else None
        found = np.histogram_bin_edges(wide(a), edges if len(edges) > 2 else count, span)
        counts = np.histogram(wide(a), ours.bin_limits(found, a.dtype))[0]
        return [counts, ours.any_zero(found, F64)]

    return Case([a], [count, edges], expect)


@covers(INTEGER, "bincount")
def bincount(draw: Draw, name: str) -> Case:
    a, least = draw.values((draw.length(9000),), "whole"), draw.randint(0, 9)
    a = a if draw.slips() else abs(a)
    return Case([a], [least], lambda: np.bincount(a.astype(int), minlength=least))


@covers(ALL, "segment_sum segment_prod segment_mean")
@covers(ORDERED, "segment_min segment_max")
def segment(draw: Draw, name: str) -> Case:
    a = factors(draw) if name == "segment_prod" else draw.array("whole", least=1)
    axis, count, kind = draw.position(a.ndim), draw.length(6, 1), name.removeprefix("segment_")
    length = a.shape[axis] if -a.ndim <= axis < a.ndim else 1
    ids = draw.numbers.integers(0, count + draw.slips(), draw.spoil((length,)))

    def expect() -> object:
        require(ids.size == a.shape[axis] and (ids < count).all())
        x, dtype, more = a if a.dtype in BITS else wider(a), a.dtype, {}
        if kind in ("min", "max"):
            ends = (-np.inf, np.inf) if dtype in FLOAT else (False, True)
            ends = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype in INTEGER else ends
            more["initial"] = ends[kind == "min"]
        else:
            dtype = ours.mean_dtype(dtype) if kind == "mean" else ours.sum_dtype(dtype)
        parts = [getattr(np, kind)(x.compress(ids == i, axis), axis, **more) for i in range(count)]
        value = np.stack(parts, axis)
        return Near(value, dtype, 1, 2 * length * unit(a) * size(value) if kind == "prod" else 0)

    return Case([a, ids], [count, axis], expect)


@covers(ALL, "cov")
@covers(ORDERED, "corrcoef")
def covariance(draw: Draw, name: str) -> Case:
    shape, axis, ddof = (
        (draw.length(300, 2), draw.length(12, 1)),
        draw.position(2),
        draw.choice([0, 1]),
    )
    x = draw.values(shape, "whole" if name == "corrcoef" or draw.dtype in BITS else "finite")
    a, slack = x.T if axis % 2 else x, 4 * shape[0] * unit(x)

    def expect() -> Near:
        ours.axis_of(a, axis)
        if name == "corrcoef":
            return Near(np.atleast_2d(np.corrcoef(wide(x).T)), ours.norm_dtype(a.dtype), 1, slack)
        value = np.atleast_2d(np.cov(wide(x).T, ddof=ddof))
        return Near(value, ours.mean_dtype(a.dtype), 1, slack * size(x).max() ** 2)

    return Case([a], [ddof, axis] if name == "cov" else [axis], expect)


@covers(ORDERED, "cdist distance_axis")
def distances(draw: Draw, name: str) -> Case:
    names = {"SquaredEuclidean": "sqeuclidean", "Manhattan": "cityblock"}
    metric = draw.choice(["Euclidean", "Cosine", "Hamming", *names])
    rows, cols, kinds = (
        draw.length(40),
        draw.length(70, 1),
        "finite" if draw.dtype in FLOAT else "whole",
    )
    a = draw.values((rows, cols), kinds)
    b = draw.values((draw.length(40), cols + draw.slips()) if name == "cdist" else a.shape, kinds)

    def expect() -> Near:
        value = distance.cdist(wide(a), wide(b), names.get(metric, metric.lower()))
        value = value if name == "cdist" else value.diagonal()
        slack = (4 + cols) * unit(a) * (1 if metric == "Cosine" else value)
        return Near(value, ours.norm_dtype(a.dtype), 1, slack)

    return Case([a, b], [metric], expect)
