"""The functions that expressions call where a library needs more than one line."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows

from .values import Array, Foreign

__all__ = ["at", "conv", "conv_transpose", "depthwise", "pool", "put", "resize", "whole", "windows"]


def put(target: Foreign, key: Foreign, values: Foreign) -> Foreign:
    target[key] = values
    return target


def whole(filtered: Array, window: int, axis: int) -> Array:
    """Return the part of one of SciPy's filters whose windows lie wholly inside."""
    start = window // 2
    count = filtered.shape[axis] - window + 1
    return filtered[(*[slice(None)] * axis, slice(start, start + count))]


def at(function: np.ufunc, a: Array, ids: Array, count: int, initial: float) -> Array:
    result = np.full((count, *a.shape[1:]), initial, a.dtype)
    function.at(result, ids, a)
    return result


def patches(a: Array, side: int, stride: int = 1) -> Array:
    padded = np.pad(a, [(0, 0)] * 2 + [(side // 2,) * 2] * 2)
    return windows(padded, (side, side), (2, 3))[:, :, ::stride, ::stride]


def conv(a: Array, weights: Array, stride: int = 1) -> Array:
    products = np.tensordot(weights, patches(a, weights.shape[2], stride), ((1, 2, 3), (1, 4, 5)))
    return products.swapaxes(0, 1)


def depthwise(a: Array, weights: Array) -> Array:
    return np.asarray(np.einsum("nchwij,cij->nchw", patches(a, weights.shape[2]), weights[:, 0]))


def conv_transpose(a: Array, weights: Array) -> Array:
    """Its stride is the side of the weights."""
    spread = np.tensordot(a, weights, (1, 0)).transpose(0, 3, 1, 4, 2, 5)
    return spread.reshape(*spread.shape[:2], a.shape[2] * weights.shape[2], -1)


def pool(function: np.ufunc, a: Array) -> Array:
    """Combine each block of 2 by 2."""
    rows = function(a[:, :, ::2], a[:, :, 1::2])
    return np.asarray(function(rows[..., ::2], rows[..., 1::2]))


def resize(a: Array, side: int) -> Array:
    """Resample the last two axes linearly."""
    for axis in (2, 3):
        length = a.shape[axis]
        places = np.clip((np.arange(side) + 0.5) * length / side - 0.5, 0, length - 1)
        before = np.minimum(places.astype(int), length - 2)
        shares = (places - before).astype(a.dtype).reshape(-1, *[1] * (3 - axis))
        a = a.take(before, axis) * (1 - shares) + a.take(before + 1, axis) * shares
    return a
