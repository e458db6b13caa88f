"""Cases of convolution, pooling and pictures, against loops over each tap or pixel."""

import colorsys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import differences as ours
import numpy as np
from case import Case, Near, covers, require
from draw import Draw, Shape
from dtypes import ALL, BITS, F32, F64, FLOAT, INTEGER, ORDERED, REAL, Arr, DType, eps, native, wide
from reducing import size, unit
from scipy import ndimage


@dataclass
class Sliding:
    stride: list[int]
    dilation: list[int]
    # Before and after, or None for "same".
    padding: list[list[int]] | None
    extra: list[int] | None
    groups: int
    is_last: bool
    rounds_up: bool
    counts_padding: bool

    def outward(self, a: Arr) -> Arr:
        return np.moveaxis(a, 1, -1) if self.is_last else a

    def spans(self, window: Shape) -> Arr:
        return np.asarray((np.array(window) - 1) * self.dilation + 1)

    def margins(self, lengths: Shape, window: Shape) -> Arr:
        if self.padding is not None:
            return np.array(self.padding)
        counts = -(-np.array(lengths) // self.stride)
        total = np.maximum((counts - 1) * self.stride + self.spans(window) - lengths, 0)
        return np.array([total // 2, total - total // 2])

    def places(self, window: Shape, counts: Arr) -> Iterator[tuple[Shape, tuple[slice, ...]]]:
        """Lists each tap, with what it meets in the padded images."""
        for tap in np.ndindex(*window):
            starts = np.array(tap) * self.dilation
            ends = starts + (counts - 1) * self.stride + 1
            yield tap, (slice(None), slice(None), *map(slice, starts, ends, self.stride))

    def taps(self, x: Arr, window: Shape, fill: object, beyond: object) -> list[tuple[Shape, Arr]]:
        """Padding is `fill`, and what a last window reaches after it is `beyond`."""
        before, after = self.margins(x.shape[2:], window)
        slack = x.shape[2:] + before + after - self.spans(window)
        counts = slack // self.stride + 1
        if self.rounds_up:
            counts += (slack % self.stride > 0) & (counts * self.stride < x.shape[2:] + before)
        require((counts > 0).all())
        for margins, value in [
            (zip(before, after, strict=True), fill),
            (((0, s) for s in self.stride), beyond),
        ]:
            x = np.pad(x, [(0, 0), (0, 0), *margins], constant_values=np.array(value, x.dtype))
        return [(tap, x[place]) for tap, place in self.places(window, counts)]


def settings(draw: Draw, name: str) -> tuple[Sliding, Shape, Shape]:
    """Returns settings, a window, and the images' spatial lengths."""
    rank = draw.randint(1, 3)

    def each(least: int, most: int) -> list[int]:
        return [draw.randint(least, most) for _ in range(rank)]

    sliding = Sliding(
        stride=each(1, draw.choice([1, 2, 4])),
        dilation=each(1, draw.choice([1, 1, 3])),
        padding=draw.choice([None, [each(0, 3), each(0, 3)], [each(0, 1), each(0, 1)]]),
        extra=each(0, 1) if name == "conv_transpose" else None,
        groups=draw.choice([1, 1, 2, 3]) if "conv" in name else 1,
        is_last=draw.chance(0.5),
        rounds_up="pool" in name and draw.chance(0.4),
        counts_padding=name == "avg_pool" and draw.chance(0.5),
    )
    return (
        sliding,
        tuple(each(1, [9, 4, 3][rank - 1])),
        tuple(each(1, 4 if draw.small else [700, 30, 9][rank - 1])),
    )


@covers(FLOAT, "conv conv_transpose")
def conv(draw: Draw, name: str) -> Case:
    sliding, window, lengths = settings(draw, name)
    groups, inputs, outputs = (
        sliding.groups,
        draw.length(draw.choice([3, 50]), 1),
        draw.length(draw.choice([3, 70]), 1),
    )
    x = draw.values((draw.length(3), groups * inputs, *lengths), "whole")
    w = draw.values(
        (groups * outputs, inputs, *window)
        if name == "conv"
        else (groups * inputs, outputs, *window),
        "whole",
    )

    def product(images: Arr, tap: Shape) -> Arr:
        weights = wide(w).T[tap[::-1]].T.reshape(groups, -1, w.shape[1])
        grouped = images.reshape(len(x), groups, inputs, int(np.prod(images.shape[2:])))
        result = (weights if name == "conv" else weights.swapaxes(1, 2)) @ grouped
        return np.asarray(result.reshape(len(x), groups * outputs, *images.shape[2:]))

    def plain() -> Arr:
        return np.asarray(
            np.sum([product(part, tap) for tap, part in sliding.taps(wide(x), window, 0, 0)], 0)
        )

    def transposed() -> Arr:
        stride, extra = np.array(sliding.stride), np.array(sliding.extra)
        reach = (np.array(lengths) - 1) * stride + sliding.spans(window)
        if sliding.padding is None:
            before, counts = (
                np.maximum(sliding.spans(window) - stride, 0) // 2,
                lengths * stride + extra,
            )
        else:
            before, counts = sliding.padding[0], reach + extra - np.sum(sliding.padding, 0)
        require((counts > 0).all())
        whole = np.zeros((len(x), groups * outputs, *(reach + stride + extra)))
        for tap, place in sliding.places(window, np.array(lengths)):
            whole[place] += product(wide(x), tap)
        kept: Any = (..., *map(slice, before, before + counts))
        return np.asarray(whole[kept])

    compute = plain if name == "conv" else transposed
    return Case(
        [sliding.outward(x), w],
        [asdict(sliding)],
        lambda: Near(sliding.outward(compute()), x.dtype, 0.5),
    )


@covers(ORDERED, "max_pool")
@covers(FLOAT, "avg_pool")
@covers(ALL, "patches")
def pool(draw: Draw, name: str) -> Case:
    sliding, window, lengths = settings(draw, name)
    x = draw.values((draw.length(3), draw.length(5), *lengths), "infinite")

    def stacked(values: Arr, fill: object, beyond: object) -> Arr:
        return np.stack([part for _, part in sliding.taps(values, window, fill, beyond)])

    def expect() -> object:
        if name == "patches":
            return sliding.outward(np.concatenate(list(stacked(x, 0, 0)), 1))
        if name == "max_pool":
            lowest = (
                np.iinfo(x.dtype).min if x.dtype in INTEGER else 0 if x.dtype in BITS else -np.inf
            )
            return ours.any_zero(
                sliding.outward(stacked(native(x), lowest, lowest).max(0)), x.dtype
            )
        counts = stacked(np.ones(x.shape), sliding.counts_padding, 0).sum(0)
        value = sliding.outward(stacked(wide(x), 0, 0).sum(0) / counts)
        return Near(value, x.dtype, 1, 2 * unit(x) * size(x).max(initial=0))

    return Case([sliding.outward(x)], [asdict(sliding), window], expect)


@covers(ALL, "upsample")
def upsample(draw: Draw, name: str) -> Case:
    a = draw.array(large=False)
    axes = draw.axes(a.ndim)
    factors = [draw.length(3) for _ in axes]

    def expect() -> Arr:
        ours.axes_of(a, axes)
        value = a
        for factor, axis in zip(factors, axes, strict=True):
            value = value.repeat(factor, axis)
        return value

    return Case([a], [factors, axes], expect)


def resampling(kind: str, old: int, new: int) -> Arr:
    """Returns the matrix that takes `old` pixels to `new`."""
    if kind == "Nearest":
        return np.asarray(np.eye(old)[(2 * np.arange(new) + 1) * old // (2 * new)])
    if kind == "Area":
        return np.asarray(np.eye(old).repeat(new, 0).reshape(new, old, old).mean(1))
    if kind == "Linear":
        return np.asarray(
            ndimage.zoom(np.eye(old), (new / old, 1), order=1, mode="nearest", grid_mode=True)
        )
    x = abs(((np.arange(new) + 0.5) * old / new - 0.5)[:, None] - np.arange(old))
    keys = np.where(
        x < 1, 1.5 * x**3 - 2.5 * x**2 + 1, (-0.5 * x**3 + 2.5 * x**2 - 4 * x + 2) * (x < 2)
    )
    return np.asarray(keys / keys.sum(1, keepdims=True))


def picture(arrays: list[Arr], arguments: list[object], value: Arr, dtype: DType) -> Case:
    """An integer may be either neighbour of a value that is halfway between them."""
    slack = 64 * eps(F64 if dtype == F64 else F32) * (1 + size(arrays[0]).max(initial=0))
    if dtype in FLOAT:
        return Case(arrays, arguments, lambda: Near(value, dtype, 1, slack))
    value = value.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return Case(
        arrays,
        arguments,
        lambda: [Near(value, F64, 1, 0.5 + slack), np.True_],
        lambda results: [wide(results[0]), np.bool(results[0].dtype == dtype)],
    )


@covers(REAL, "resize")
def resize(draw: Draw, name: str) -> Case:
    a = draw.values(tuple(draw.length(20, 1) for _ in range(draw.randint(1, 3))), "whole")
    axes = draw.sample(range(a.ndim), draw.randint(1, a.ndim))
    lengths, kind = (
        [draw.length(30, 1) for _ in axes],
        draw.choice(["Nearest", "Linear", "Cubic", "Area"]),
    )
    value = wide(a)
    for axis, length in zip(axes, lengths, strict=True):
        value = np.moveaxis(
            np.tensordot(resampling(kind, a.shape[axis], length), value, (1, axis)), 0, axis
        )
    return picture([a], [lengths, kind, axes], value, a.dtype)


@covers(REAL, "crop_and_resize")
def crop_and_resize(draw: Draw, name: str) -> Case:
    a = draw.values(tuple(draw.length(most, 1) for most in (3, 12, 12, 3)), "whole")
    boxes = draw.sprinkle(draw.numbers.uniform(-0.2, 1.2, (draw.length(4), 4)), [0, 1])
    images, counts = [draw.randrange(len(a)) for _ in boxes], [draw.length(6, 1), draw.length(6, 1)]
    value = np.zeros((len(boxes), *counts, a.shape[3]))
    for number, box in enumerate(boxes):
        lines = [
            np.linspace(box[i], box[i + 2], n) if n > 1 else box[i::2].mean(keepdims=True)
            for i, n in enumerate(counts)
        ]
        grid = np.meshgrid(lines[0] * (a.shape[1] - 1), lines[1] * (a.shape[2] - 1), indexing="ij")
        for channel in range(a.shape[3]):
            value[number, ..., channel] = ndimage.map_coordinates(
                wide(a[images[number], ..., channel]), grid, order=1, cval=7
            )
    return picture([a, boxes, np.array(7).astype(a.dtype)], [images, counts], value, a.dtype)


LUMA = [0.299, 0.587, 0.114]
MATRICES = {
    "Yiq": [LUMA, [0.59590059, -0.27455667, -0.32134392], [0.21153661, -0.52273617, 0.31119955]],
    "Yuv": [LUMA, [-0.14714119, -0.28886916, 0.43601035], [0.61497538, -0.51496512, -0.10001026]],
}


@covers(FLOAT, "convert_colors")
def convert_colors(draw: Draw, name: str) -> Case:
    space, is_forward = draw.choice(["Gray", "Hsv", "Yiq", "Yuv"]), draw.chance(0.5)
    channels = 1 if space == "Gray" and not is_forward else 3
    a = draw.sprinkle(draw.numbers.random((draw.length(50, 1), channels)), [0, 0.5, 1]).astype(
        draw.dtype
    )
    if space == "Hsv":
        value = np.array(
            [
                (colorsys.rgb_to_hsv if is_forward else colorsys.hsv_to_rgb)(*color)
                for color in wide(a)
            ]
        )
    elif space == "Gray":
        value = wide(a) @ np.array([LUMA]).T if is_forward else wide(a).repeat(3, 1)
    else:
        value = (
            wide(a)
            @ (np.array(MATRICES[space]) if is_forward else np.linalg.inv(MATRICES[space])).T
        )
    axis, spaces = draw.choice([0, 1]), ["Rgb", space][:: 1 if is_forward else -1]
    return Case(
        [np.moveaxis(a, 1, axis)],
        [*spaces, axis],
        lambda: Near(np.moveaxis(value, 1, axis), a.dtype, 1, 64 * eps(F64)),
    )


@covers(FLOAT, "non_max_suppression")
def suppress(draw: Draw, name: str) -> Case:
    """The corners are whole, so that areas can be counted in cells."""
    boxes = draw.numbers.integers(0, 8, (draw.length(30), 4))
    scores, most, limit = (
        draw.values((len(boxes),), "nan"),
        draw.length(12),
        draw.choice([0, 0.25, 0.5, 1]),
    )
    cells = [
        {(y, x) for y in range(*sorted(box[::2])) for x in range(*sorted(box[1::2]))}
        for box in boxes
    ]
    kept: list[int] = []
    for i in np.argsort(-wide(scores), kind="stable"):
        is_apart = all(len(cells[i] & cells[j]) <= limit * len(cells[i] | cells[j]) for j in kept)
        if scores[i] > -1 and len(kept) < most and is_apart:
            kept.append(int(i))
    return Case(
        [boxes.astype(draw.dtype), scores, np.array(-1, draw.dtype)],
        [most, limit],
        lambda: np.array(kept, np.int64),
    )
