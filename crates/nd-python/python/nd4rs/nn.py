"""Convolution, pooling and resizing, with the arguments of `torch.nn.functional`.

An input is `[batch, channels, ...]`, with 1 to 3 spatial axes. A setting has a value for
each of those, or one for all.
"""

from typing import Literal, NamedTuple

from . import _native
from ._arguments import ArrayLike, DTypeLike, Shape, to_count, to_shape
from ._creation import asarray
from ._manipulation import expand_dims
from ._native import Array

__all__ = ["avg_pool", "conv", "conv_transpose", "interpolate", "max_pool", "one_hot"]


class _Slide(NamedTuple):
    stride: tuple[int, ...]
    padding: tuple[int, ...]
    dilation: tuple[int, ...]
    groups: int


def _slide(stride: Shape, padding: Shape, dilation: Shape = 1, groups: int = 1) -> _Slide:
    return _Slide(to_shape(stride), to_shape(padding), to_shape(dilation), to_count(groups))


def _biased(images: Array, bias: ArrayLike) -> Array:
    return images if bias is None else images + expand_dims(bias, range(1, images.ndim - 1))


def conv(
    x: ArrayLike,
    weight: ArrayLike,
    /,
    bias: ArrayLike = None,
    stride: Shape = 1,
    padding: Shape = 0,
    dilation: Shape = 1,
    groups: int = 1,
) -> Array:
    """Return the convolution by `[out_channels, channels / groups, ...]`, which is not flipped."""
    return _biased(_native.conv(x, weight, _slide(stride, padding, dilation, groups)), bias)


def conv_transpose(
    x: ArrayLike,
    weight: ArrayLike,
    /,
    bias: ArrayLike = None,
    stride: Shape = 1,
    padding: Shape = 0,
    *,
    groups: int = 1,
    dilation: Shape = 1,
) -> Array:
    """Return the transpose of `conv`, by `[channels, out_channels / groups, ...]`."""
    slide = _slide(stride, padding, dilation, groups)
    return _biased(_native.conv_transpose(x, weight, slide), bias)


def max_pool(
    x: ArrayLike, /, kernel_size: Shape, stride: Shape | None = None, padding: Shape = 0
) -> Array:
    """Return the greatest element of each window. The stride is the window's size by default."""
    slide = _slide(kernel_size if stride is None else stride, padding)
    return _native.max_pool(x, to_shape(kernel_size), slide)


def avg_pool(
    x: ArrayLike, /, kernel_size: Shape, stride: Shape | None = None, padding: Shape = 0
) -> Array:
    """Like `max_pool`, for the mean. The padding counts as zeros."""
    slide = _slide(kernel_size if stride is None else stride, padding)
    return _native.avg_pool(x, to_shape(kernel_size), slide)


def interpolate(
    x: ArrayLike, /, size: Shape, *, mode: Literal["nearest-exact", "linear"] = "nearest-exact"
) -> Array:
    """Resample the spatial axes. A pixel's value lies at its centre, as without `align_corners`."""
    x, lengths = asarray(x), to_shape(size)
    axes = tuple(range(2, x.ndim))
    return _native.resize(x, lengths * len(axes) if len(lengths) == 1 else lengths, mode, axes)


def one_hot(classes: ArrayLike, /, num_classes: int, *, dtype: DTypeLike = int) -> Array:
    """Return 1 at each element's class on a new last axis, and 0 elsewhere."""
    return _native.one_hot(classes, to_count(num_classes), dtype)
