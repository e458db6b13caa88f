"""The standard's extension for Fourier transforms. A given length crops, or pads with zeros."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from . import _native
from ._arguments import ArrayLike, Axes, Device, DTypeLike, integers, to_axes, to_shape
from ._creation import arange, asarray
from ._elementwise import conj
from ._manipulation import roll
from ._native import Array

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
_OPPOSITE: dict[Norm, Norm] = {None: "forward", "backward": "forward", "forward": "backward"}


def _transform(name: str, x: ArrayLike, s: Sequence[int] | None, axes: Axes, norm: Norm) -> Array:
    x = asarray(x)
    axes = to_axes(range(-len(s), 0) if axes is None and s is not None else axes, x.ndim)
    own = [x.shape[axis] for axis in axes]
    if s is None:
        lengths = [*own[:-1], 2 * (own[-1] - 1)] if name == "irfft" and own else own
    elif len(s) == len(axes):
        lengths = [
            length if wanted == -1 else wanted
            for wanted, length in zip(integers(s), own, strict=True)
        ]
    else:
        raise ValueError(f"{name}: the lengths {s} do not match the axes {axes}")
    return _native.fourier(x, name, to_shape(lengths), axes, norm or "backward")


def fft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """Return the discrete Fourier transform along an axis."""
    return _transform("fft", x, None if n is None else to_shape(n), (axis,), norm)


def ifft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """Return the inverse of `fft`."""
    return _transform("ifft", x, None if n is None else to_shape(n), (axis,), norm)


def rfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """Return the half of the transform of real numbers that determines the rest."""
    return _transform("rfft", x, None if n is None else to_shape(n), (axis,), norm)


def irfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """Return the `n` real numbers whose `rfft` this is. By default their count is even."""
    return _transform("irfft", x, None if n is None else to_shape(n), (axis,), norm)


def fftn(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Array:
    """Return the discrete Fourier transform over some axes, or all."""
    return _transform("fft", x, s, axes, norm)


def ifftn(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Array:
    """Return the inverse of `fftn`."""
    return _transform("ifft", x, s, axes, norm)


def fft2(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] = (-2, -1),
    norm: Norm = "backward",
) -> Array:
    """Like `fftn`, over the last two axes by default."""
    return fftn(x, s, axes, norm)


def ifft2(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] = (-2, -1),
    norm: Norm = "backward",
) -> Array:
    """Return the inverse of `fft2`."""
    return ifftn(x, s, axes, norm)


def rfftn(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Array:
    """Like `fftn` for real numbers, with half of the last axis."""
    return _transform("rfft", x, s, axes, norm)


def irfftn(
    x: ArrayLike,
    /,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Array:
    """Return the inverse of `rfftn`."""
    return _transform("irfft", x, s, axes, norm)


def hfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """Return the real transform of a signal with Hermitian symmetry, given its first half."""
    return irfft(conj(x), n, axis, _OPPOSITE.get(norm, norm))


def ihfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """Return the inverse of `hfft`."""
    return conj(rfft(x, n, axis, _OPPOSITE.get(norm, norm)))


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike = None, device: Device | None = None
) -> Array:
    """Return the frequency of each term of `fft`, for `n` samples that are `d` apart."""
    (n,) = to_shape(n)
    return asarray(ifftshift(arange(-(n // 2), (n + 1) // 2)) / (n * d), dtype, device=device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike = None, device: Device | None = None
) -> Array:
    """Return the frequency of each term of `rfft`."""
    (n,) = to_shape(n)
    return asarray(arange(n // 2 + 1) / (n * d), dtype, device=device)


def _shift(x: ArrayLike, axes: Axes, sign: int) -> Array:
    x = asarray(x)
    axes = to_axes(axes, x.ndim)
    return roll(x, [sign * (x.shape[axis] // 2) for axis in axes], axes)


def fftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """Move the term of frequency 0 to the middle of some axes, or all."""
    return _shift(x, axes, 1)


def ifftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """Undo `fftshift`."""
    return _shift(x, axes, -1)
