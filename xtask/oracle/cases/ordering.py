"""Cases of ranks, sets, groups, and edits of an axis."""

import differences as ours
import numpy as np
from case import Case, Near, covers, require
from draw import Draw
from dtypes import ALL, F64, FLOAT, ORDERED, Arr, eps, native, wide, wider
from reducing import in_order, size, unit
from scipy import stats


@covers(ORDERED, "cummax cummin")
def running(draw: Draw, name: str) -> Case:
    a = draw.array()
    axis, function = draw.position(a.ndim), np.maximum if name == "cummax" else np.minimum
    return Case(
        [a],
        [axis],
        lambda: ours.any_zero(function.accumulate(native(a), ours.axis_of(a, axis)), a.dtype),
    )


@covers(ORDERED, "sorted_descending argsort_descending")
def descending(draw: Draw, name: str) -> Case:
    a = draw.array()
    axis = draw.position(a.ndim)

    def expect() -> object:
        values = in_order(a, axis)
        if name == "sorted_descending":
            return ours.any_zero(np.flip(values, axis), a.dtype)
        numbers = np.unique(native(a), return_inverse=True)[1].reshape(a.shape)
        return np.argsort(-numbers, axis, kind="stable")

    return Case([a], [axis], expect)


@covers(ORDERED, "partition argpartition")
def partition(draw: Draw, name: str) -> Case:
    """Sorting each side of position `k` must sort the whole."""
    a = draw.array(least=1)
    axis = draw.randrange(a.ndim)
    k = draw.position(a.shape[axis])

    def digest(results: list[Arr]) -> list[Arr]:
        values = np.take_along_axis(a, results[0], axis) if name == "argpartition" else results[0]
        parts = np.split(values, [k % a.shape[axis], k % a.shape[axis] + 1], axis)
        return [np.concatenate([in_order(part, axis) for part in parts], axis).astype(a.dtype)]

    def expect() -> Near:
        require(-a.shape[axis] <= k < a.shape[axis])
        return ours.any_zero(in_order(a, axis), a.dtype)

    return Case([a], [k, axis], expect, digest)


@covers(ORDERED, "ranks")
def ranks(draw: Draw, name: str) -> Case:
    a, ties = draw.array(large=False), draw.choice(["Average", "Min", "Max", "Dense", "Ordinal"])
    axis = draw.position(a.ndim)

    def expect() -> Arr:
        if ours.axis_of(a, axis) >= 0 and a.size == 0:
            return wide(a)
        return wide(
            stats.rankdata(
                wide(a) if a.dtype in FLOAT else a, ties.lower(), axis=axis, nan_policy="omit"
            )
        )

    return Case([a], [ties, axis], expect)


@covers(ORDERED, "lexsort")
def lexsort(draw: Draw, name: str) -> Case:
    keys = draw.values((draw.length(4, 1), draw.length(300)), draw.choice(["whole", "any"]))
    return Case([keys], [], lambda: np.lexsort(native(keys)))


@covers(ORDERED, "union1d intersect1d setdiff1d setxor1d")
def sets(draw: Draw, name: str) -> Case:
    a, b = (draw.array(draw.choice(["whole", "any"])) for _ in range(2))
    # See `in_order` for why NumPy is not given `float16`.
    pair = [wide(each) if each.dtype in FLOAT else each for each in (a, b)]
    return Case([a, b], [], lambda: ours.any_zero(getattr(np, name)(*pair), a.dtype))


@covers(ORDERED, "unique_axis")
def unique_axis(draw: Draw, name: str) -> Case:
    a = draw.values(
        (draw.length(60), *(draw.length(2, 1) for _ in range(draw.randint(0, 2)))), "whole"
    )
    axis = draw.randrange(a.ndim)
    a = np.moveaxis(a, 0, axis)

    def expect() -> object:
        values, firsts, inverse, counts = np.unique(native(a), True, True, True, axis)
        return [ours.any_zero(values, a.dtype), firsts, inverse.ravel(), counts]

    return Case([a], [axis], expect)


@covers(ORDERED, "quantiles_axis")
@covers(FLOAT, "nanquantiles_axis")
def quantiles(draw: Draw, name: str) -> Case:
    a = draw.array("nan", large="nan" not in name)
    axes = draw.axes(a.ndim)
    shares = [
        draw.choice([0, 1, 0.5, draw.random(), draw.random()]) for _ in range(draw.length(6, 1))
    ]

    def expect() -> Near:
        x = ours.grouped(a, axes, False)
        value = np.array(
            [ours.quantile(x, share, "linear", skips_nan="nan" in name) for share in shares]
        )
        return Near(
            value, ours.norm_dtype(a.dtype), 1, (4 + 2 * x.shape[-1]) * eps(F64) * size(x).max(-1)
        )

    return Case([a], [shares, axes], expect)


@covers(ALL, "segment_var segment_std")
@covers(ORDERED, "segment_median")
@covers(FLOAT, "segment_nansum segment_nanmean segment_nanvar segment_nanstd")
@covers(FLOAT, "segment_nanmin segment_nanmax segment_nanmedian")
def group(draw: Draw, name: str) -> Case:
    a = draw.values(tuple(draw.length(12, 1) for _ in range(draw.randint(1, 3))), "whole")
    a = draw.sprinkle(a, [np.nan]) if a.dtype in FLOAT else a
    axis, count, ddof = draw.randrange(a.ndim), draw.length(6, 1), draw.choice([0, 1])
    ids = draw.numbers.integers(0, count + draw.slips(), (a.shape[axis],))
    kind = name.removeprefix("segment_")

    def of(members: Arr) -> object:
        if members.shape[axis] == 0:
            return np.full(members.sum(axis).shape, 0 if kind == "nansum" else np.nan)
        more = {"ddof": ddof} if kind.endswith(("var", "std")) else {}
        return getattr(np, kind)(members, axis, **more)

    def expect() -> Near:
        require((ids < count).all())
        value = np.stack(
            [np.asarray(of(wider(a).compress(ids == i, axis))) for i in range(count)], axis
        )
        return Near(value, ours.norm_dtype(a.dtype), 1, 16 * unit(a) * abs(value))

    return Case([a, ids], [count, axis, ddof], expect)


@covers(ORDERED, "histogram_weighted histogram2d histogram2d_weighted")
def histograms(draw: Draw, name: str) -> Case:
    shape = draw.shape()
    points = [draw.values(shape, "whole") for _ in range(1 + ("2d" in name))]
    weights = [draw.values(draw.spoil(shape), "whole", F64)] * ("weighted" in name)
    edges = [sorted(edge / 2 for edge in draw.sample(range(-8, 9), 4)) for _ in points]

    def expect() -> object:
        require(all(each.shape == shape for each in weights))
        sample = np.stack([wide(each).ravel() for each in points], 1)
        counts = np.histogramdd(sample, edges, weights=weights[0].ravel() if weights else None)[0]
        return ours.any_zero(counts, F64) if weights else counts.astype(np.int64)

    return Case(points + weights, edges, expect)


@covers(ALL, "array_split")
def array_split(draw: Draw, name: str) -> Case:
    a, count = draw.array(), draw.length(7)
    axis = draw.position(a.ndim)
    return Case([a], [count, axis], lambda: np.array_split(a, count, ours.axis_of(a, axis)))


@covers(ALL, "delete insert")
def edit(draw: Draw, name: str) -> Case:
    a = draw.array(least=1)
    axis = draw.randrange(a.ndim)
    positions = [draw.position(a.shape[axis]) for _ in range(draw.length(4))]
    if name == "delete":
        return Case([a], [positions, axis], lambda: np.delete(a, positions, axis))
    shape = (*a.shape[:axis], len(positions), *a.shape[axis + 1 :])
    values = draw.values(draw.partner(shape))

    def expect() -> Arr:
        require(all(abs(position) <= a.shape[axis] for position in positions))
        return np.insert(a, np.array(positions, int), np.broadcast_to(values, shape), axis)

    return Case([a, values], [positions, axis], expect)


@covers([F64], "triu_indices tril_indices")
def triangle(draw: Draw, name: str) -> Case:
    rows, columns, k = draw.length(9), draw.length(9), draw.randint(-10, 10)
    return Case([], [[rows, columns], k], lambda: np.stack(getattr(np, name)(rows, k, columns), 1))
