"""How an operand lies in memory: a row-major base, and a view of it that each library takes."""

import numpy as np

from .values import Array, Foreign


def base(elements: Array, layout: str) -> Array:
    """Return the array whose `view` has these elements."""
    if layout == "transposed":
        return np.ascontiguousarray(elements.mT)
    if layout == "reversed":
        return np.ascontiguousarray(elements[..., ::-1])
    if layout == "stepped":
        return elements.repeat(2, -1)
    if layout == "sliced":
        return np.concatenate([elements[..., :1], elements, elements[..., :1]], -1)
    return np.ascontiguousarray(elements)


def view(base: Foreign, layout: str) -> Foreign:
    if layout == "transposed":
        return base.mT
    if layout == "reversed":
        # PyTorch has no such view. It gets a copy outside the timing, which is in its favour.
        return base.flip(-1) if hasattr(base, "flip") else base[..., ::-1]
    if layout == "stepped":
        return base[..., ::2]
    return base[..., 1:-1] if layout == "sliced" else base
