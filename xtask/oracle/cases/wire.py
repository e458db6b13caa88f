"""Laying arrays out in memory, and exchanging messages with `runner`."""

import json
import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from draw import Draw
from dtypes import BY_NAME, Arr, name_of

# The results of a call, its error, or None if it panicked.
Answer = list[Arr] | str | None


@dataclass
class Laid:
    values: Arr
    memory: Arr
    start: int
    strides: list[int]

    def __str__(self) -> str:
        a = self.values
        elements = np.array2string(a.ravel(), 999, floatmode="unique", separator=", ", threshold=40)
        return f"{name_of(a.dtype)} {list(a.shape)} with strides {self.strides}: {elements}"


def lay(draw: Draw, values: Arr, writable: bool) -> Laid:
    """Puts values in row-major, column-major, permuted, stepped, reversed or padded memory. The
    axes that are broadcast stay so, unless the array is to be written."""
    family, axes = draw.choice(["C", "C", "F", "permuted", "mixed", "mixed"]), range(values.ndim)
    order = {"C": list(axes)[::-1], "F": list(axes)}.get(family) or draw.sample(axes, values.ndim)
    mixed = family == "mixed"
    strides, start, span = [0] * values.ndim, draw.choice([0, 0, 1, 3]), 1
    for axis in order:
        length = values.shape[axis]
        if writable or values.strides[axis] != 0:
            step = draw.choice([1, 1, -1, 2, -2]) if mixed else 1
            strides[axis] = step * span
            start += max(length - 1, 0) * max(-strides[axis], 0)
            span *= max(length, 1) * abs(step) + (draw.choice([0, 1]) if mixed else 0)
    memory, size = np.full(span + 3, 77).astype(values.dtype), values.itemsize
    view = np.ndarray(
        values.shape, values.dtype, memory.view("u1"), start * size, [s * size for s in strides]
    )
    view[...] = values
    return Laid(values, memory, start, strides)


def ask(call: dict[str, Any], arrays: list[Laid]) -> Answer:
    described = [
        {"dtype": name_of(a.memory.dtype), "len": a.memory.size, "shape": a.values.shape}
        | {"start": a.start, "strides": a.strides}
        for a in arrays
    ]
    sys.stdout.buffer.write(json.dumps(call | {"arrays": described}).encode() + b"\n")
    sys.stdout.buffer.writelines(a.memory.tobytes() for a in arrays)
    sys.stdout.buffer.flush()
    answer = json.loads(sys.stdin.buffer.readline())
    if "arrays" not in answer:
        error: str | None = answer.get("error")
        return error

    def read(name: str, shape: list[int]) -> Arr:
        data = sys.stdin.buffer.read(math.prod(shape) * BY_NAME[name].itemsize)
        return np.frombuffer(data, BY_NAME[name]).reshape(shape)

    return [read(name, shape) for name, shape in answer["arrays"]]
