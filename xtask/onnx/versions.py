"""Operators in the old opsets where they meant something else, and settings with no node test."""

from collections.abc import Iterator
from itertools import product
from random import Random
from typing import Any

import numpy as np
from folders import Array, Single
from windows import noise

REDUCTIONS = ["L1", "L2", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]


def floats(*values: float) -> Array:
    return np.array(values, np.float32)


def in_opset(opset: int) -> Iterator[Single]:
    dice = Random(opset)
    x = noise(dice, 2, 3, 4, 5)

    def single(operator: str, *operands: Array | None, **attributes: Any) -> Single:  # noqa: ANN401
        return Single(operator, opset, [x, *operands], attributes)

    for operator in ["Softmax", "LogSoftmax", "Hardmax"]:
        yield single(operator)
        yield single(operator, axis=2)
    for reduction in REDUCTIONS:
        yield single(f"Reduce{reduction}", axes=[1, 3], keepdims=0)
        yield single(f"Reduce{reduction}")
    yield single("Unsqueeze", axes=[0, 3])
    yield Single("Squeeze", opset, [noise(dice, 1, 3, 1)], {"axes": [2]})
    yield Single("Split", opset, [x], {"axis": 3, "split": [1, 4]}, 2)
    yield Single("Split", opset, [x], {"axis": 2}, 2)
    yield single("Dropout", **({"ratio": 0.3} if opset < 12 else {}))
    statistics = [noise(dice, 3), noise(dice, 3), noise(dice, 3), noise(dice, 3) ** 2]
    yield single("BatchNormalization", *statistics, epsilon=0.01)
    yield single("LRN", size=3, alpha=0.5)
    pads = [0, 0, 1, 2, 0, 0, 3, 1]
    scales = floats(1, 1, 2, 2.5)
    if opset < 10:
        yield single("Slice", starts=[1, -3], ends=[100, -1], axes=[1, 3])
        yield Single("TopK", opset, [x], {"k": 2, "axis": 2}, 2)
    else:
        yield single("Slice", *map(np.array, [[100, -2], [-100, 0], [1, 3], [-2, -1]]))
        yield Single("TopK", opset, [x, np.array([2])], {"axis": 2}, 2)
    if opset < 11:
        yield single("Clip", min=-0.5)
        yield single("Clip", min=-0.5, max=0.25)
        yield single("Pad", pads=pads, value=1.5)
        yield single("Pad", pads=pads, mode="reflect")
    else:
        yield single("Clip", None, np.array(0.25, np.float32))
        yield single("Pad", np.array([0, 0, -1, 2, 0, 0, 3, -2]), mode="edge")
    for mode in ["nearest", "linear"]:
        if opset < 9:
            yield single("Upsample", mode=mode, scales=scales.tolist())
        elif opset == 9:
            yield single("Upsample", scales, mode=mode)
        elif opset == 10:
            yield single("Resize", floats(1, 1, 0.6, 2.5), mode=mode)
        else:
            yield single("Resize", floats(), scales, mode=mode)
            yield single("Resize", floats(), floats(), np.array([2, 3, 3, 8]), mode=mode)
    if opset == 7:
        each = [noise(dice, 3, 4, 5) ** 2 for _ in range(4)]
        yield single("BatchNormalization", *each, spatial=0)
    if opset == 11:
        transform = "tf_half_pixel_for_nn"
        yield single("Resize", floats(), scales, coordinate_transformation_mode=transform)
    if opset >= 10:
        regions = floats(0.5, 1, 3, 2.5, 0, 0, 6, 5).reshape(2, 4)
        for mode, samples in [("avg", 0), ("avg", 2), ("max", 1)]:
            bins = {"output_height": 2, "output_width": 3, "sampling_ratio": samples}
            yield single("RoiAlign", regions, np.array([1, 0]), mode=mode, **bins)


def recurrent() -> Iterator[Single]:
    dice = Random(0)
    steps = 5
    batch = 3
    width = 2
    units = 4
    cells: list[tuple[str, int, dict[str, Any]]] = [
        ("RNN", 1, {}),
        ("GRU", 3, {}),
        ("GRU", 3, {"linear_before_reset": 1}),
        ("GRU", 3, {"clip": 0.5}),
        ("LSTM", 4, {}),
        ("LSTM", 4, {"input_forget": 1}),
        ("LSTM", 4, {"clip": 0.5}),
    ]
    directions = ["forward", "reverse", "bidirectional"]
    all_lengths = [None, np.array([5, 2, 4], np.int32)]
    for (operator, gates, own), direction, lengths in product(cells, directions, all_lengths):
        count = 2 if direction == "bidirectional" else 1
        operands = [
            noise(dice, steps, batch, width),
            noise(dice, count, gates * units, width),
            noise(dice, count, gates * units, units) / 2,
            noise(dice, count, 2 * gates * units),
            lengths,
            noise(dice, count, batch, units),
        ]
        if operator == "LSTM":
            operands += [noise(dice, count, batch, units), noise(dice, count, 3 * units)]
        attributes = own | {"hidden_size": units, "direction": direction}
        yield Single(operator, 14, operands, attributes, 3 if operator == "LSTM" else 2)


def sampling() -> Iterator[Single]:
    dice = Random(1)
    modes = ["nearest", "bilinear", "bicubic"]
    for mode, padding, aligns in product(modes, ["zeros", "border", "reflection"], [0, 1]):
        attributes = {"mode": mode, "padding_mode": padding, "align_corners": aligns}
        operands = [noise(dice, 2, 2, 4, 5), noise(dice, 2, 3, 6, 2)]
        yield Single("GridSample", 16, operands, attributes)


def ties() -> Iterator[Single]:
    """Places that lie on or between two pixels, but for rounding."""
    roundings = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    lengths = [(7, 4), (14, 3), (26, 22), (2, 41)]
    for rounding, transform, (old, new) in product(
        roundings, ["asymmetric", "half_pixel"], lengths
    ):
        attributes = {"nearest_mode": rounding, "coordinate_transformation_mode": transform}
        yield Single("Resize", 19, [floats(*range(old)), None, None, np.array([new])], attributes)


def cases() -> Iterator[tuple[str, Single]]:
    old = [single for opset in [7, 9, 10, 11, 12] for single in in_opset(opset)]
    for number, single in enumerate([*old, *recurrent(), *sampling(), *ties()]):
        yield f"{single.operator}_{single.opset}_{number}", single
