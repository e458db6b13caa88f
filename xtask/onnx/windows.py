"""Random settings of convolutions, pools and Resize."""

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import numpy as np
from folders import Array, Single

OPSET = 22


def noise(dice: Random, *shape: int) -> Array:
    return np.random.default_rng(dice.getrandbits(32)).standard_normal(shape, dtype=np.float32)


def window(dice: Random, *, pads_within: bool) -> tuple[dict[str, Any], list[int]]:
    """Returns the attributes of a window, and spatial lengths that hold it."""
    rank = dice.choice([1, 2, 2, 3])
    size = [dice.randint(1, 4) for _ in range(rank)]
    padding = dice.choice(["NOTSET"] * 3 + ["VALID", "SAME_UPPER", "SAME_LOWER"])
    # ONNX Runtime works out the padding without the dilation, and lets it be negative.
    is_same = padding.startswith("SAME")
    dilations = [1 if is_same else dice.randint(1, 2) for _ in size]
    attributes: dict[str, Any] = {
        "kernel_shape": size,
        "strides": [dice.randint(1, taps if is_same else 3) for taps in size],
        "dilations": dilations,
        "auto_pad": padding,
    }
    if padding == "NOTSET":
        attributes["pads"] = [dice.randint(0, taps - 1 if pads_within else 3) for taps in size * 2]
    spans = [(taps - 1) * step + 1 for taps, step in zip(size, dilations, strict=True)]
    return attributes, [span + dice.randint(0, 6) for span in spans]


def conv(dice: Random) -> Single:
    attributes, lengths = window(dice, pads_within=False)
    groups = dice.randint(1, 3)
    ins = dice.randint(1, 3)
    outs = dice.randint(1, 3)
    x = noise(dice, dice.randint(1, 2), groups * ins, *lengths)
    weights = noise(dice, groups * outs, ins, *attributes["kernel_shape"])
    bias = dice.choice([None, noise(dice, groups * outs)])
    return Single("Conv", OPSET, [x, weights, bias], attributes | {"group": groups})


def conv_transpose(dice: Random) -> Single:
    attributes, lengths = window(dice, pads_within=True)
    groups = dice.randint(1, 3)
    ins = dice.randint(1, 3)
    outs = dice.randint(1, 3)
    size = attributes["kernel_shape"]
    strides = attributes["strides"]
    if dice.random() < 0.5:
        attributes["output_padding"] = [dice.randrange(stride) for stride in strides]
    elif attributes["auto_pad"] != "VALID" and dice.random() < 0.5:
        attributes.pop("pads", None)
        each = zip(lengths, size, strides, attributes["dilations"], strict=True)
        reaches = [(n - 1) * stride + (taps - 1) * step + 1 for n, taps, stride, step in each]
        attributes["output_shape"] = [max(1, reach - dice.randint(0, 3)) for reach in reaches]
    x = noise(dice, dice.randint(1, 2), groups * ins, *lengths)
    weights = noise(dice, groups * ins, outs, *size)
    bias = dice.choice([None, noise(dice, groups * outs)])
    return Single("ConvTranspose", OPSET, [x, weights, bias], attributes | {"group": groups})


def pool(dice: Random, operator: str, outputs: int = 1, **own: int) -> Single:
    attributes, lengths = window(dice, pads_within=True)
    attributes["ceil_mode"] = dice.randint(0, 1)
    x = noise(dice, dice.randint(1, 2), dice.randint(1, 3), *lengths)
    return Single(operator, OPSET, [x], attributes | own, outputs)


def max_pool(dice: Random) -> Single:
    return pool(dice, "MaxPool", dice.randint(1, 2), storage_order=dice.randint(0, 1))


def average_pool(dice: Random) -> Single:
    return pool(dice, "AveragePool", count_include_pad=dice.randint(0, 1))


def lp_pool(dice: Random) -> Single:
    return pool(dice, "LpPool", p=dice.randint(1, 3))


def resize(dice: Random) -> Single:
    mode = dice.choice(["nearest", "linear", "cubic"])
    centred = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel"]
    transform = dice.choice([*centred, "asymmetric", "align_corners", "tf_crop_and_resize"])
    attributes: dict[str, Any] = {"mode": mode, "coordinate_transformation_mode": transform}
    if mode == "nearest":
        roundings = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
        attributes["nearest_mode"] = dice.choice(roundings)
    elif transform in centred:
        attributes["antialias"] = dice.randint(0, 1)
    if mode == "cubic":
        attributes["cubic_coeff_a"] = dice.choice([-0.5, -0.75])
        attributes["exclude_outside"] = dice.randint(0, 1)
    lengths = [dice.randint(3, 9), dice.randint(3, 9)]
    x = noise(dice, dice.randint(1, 2), dice.randint(1, 2), *lengths)
    region = None
    if transform == "tf_crop_and_resize":
        starts = [dice.uniform(-0.2, 0.4) for _ in lengths]
        ends = [dice.uniform(0.6, 1.2) for _ in lengths]
        region = np.array([0, 0, *starts, 1, 1, *ends], np.float32)
        attributes["extrapolation_value"] = 7.0
    # ONNX Runtime copies an axis that keeps its length, whatever the scale or the region.
    if region is None and dice.random() < 0.5:
        scales = [dice.choice([0.4, 0.5, 0.75, 1, 1.4, 2, 2.5, 3]) for _ in lengths]
        return Single("Resize", OPSET, [x, None, np.array([1, 1, *scales], np.float32)], attributes)
    sizes = [dice.choice([n for n in range(1, 15) if n != length]) for length in lengths]
    return Single("Resize", OPSET, [x, region, None, np.array([*x.shape[:2], *sizes])], attributes)


COUNTS: dict[Callable[[Random], Single], int] = {
    conv: 200,
    conv_transpose: 200,
    max_pool: 100,
    average_pool: 100,
    lp_pool: 100,
    resize: 300,
}


def cases() -> Iterator[tuple[str, Single]]:
    for draw, count in COUNTS.items():
        for number in range(count):
            name = f"{draw.__name__}_{number}"
            yield name, draw(Random(name))
