"""Cases of Fourier transforms, windows, and the convolution of vectors."""

from typing import Any

import differences as ours
import numpy as np
from case import Case, Near, covers, hard, require
from draw import Draw
from dtypes import ALL, BITS, F32, F64, NUMBER, ORDERED, DType, eps, real_of, wide, wider, work_of
from reducing import size
from scipy import signal


@covers(ALL, "fft_with ifft_with irfft_with")
@covers(ORDERED, "rfft_with")
def transform(draw: Draw, name: str) -> Case:
    a = draw.array("finite", least=1)
    axes = draw.axes(a.ndim, draw.randint(1, min(a.ndim, 3)))
    lengths = [draw.length(40, 1) for _ in axes] if draw.chance(0.3) and a.size < 999 else []
    norm: Any = draw.choice(["Backward", "Ortho", "Forward"])
    real = F32 if real_of(work_of(ours.mean_dtype(a.dtype))) == F32 else F64
    dtype: DType = real if name == "irfft_with" else np.dtype(f"c{2 * real.itemsize}")

    def expect() -> Near:
        ours.axes_of(a, axes)
        function = getattr(np.fft, name.removesuffix("_with") + "n")
        value = function(wider(a), lengths or None, axes, norm.lower())
        if a.size == 0:
            # Here NumPy's `irfft` reads memory that it has not set.
            value = np.zeros_like(value)
        # The error of a transform is a share of its norm, and that of the input bounds the norm.
        count = np.prod(lengths or [2 * a.shape[axis] for axis in axes])
        is_divided = norm == ("Backward" if name.startswith("i") else "Forward")
        scale = 1 / np.sqrt(count) if is_divided else 1 if norm == "Ortho" else np.sqrt(count)
        return Near(value, dtype, 1, 16 * eps(real) * scale * np.linalg.norm(size(a)))

    return Case([a], [axes, lengths, norm], expect)


@covers(ALL, "fftshift ifftshift")
def shift(draw: Draw, name: str) -> Case:
    a = draw.array(least=1)
    axes = draw.axes(a.ndim, draw.randint(1, a.ndim))
    return Case([a], [axes], lambda: getattr(np.fft, name)(a, ours.axes_of(a, axes)))


@covers([F64], "fftfreq rfftfreq")
def frequencies(draw: Draw, name: str) -> Case:
    count, spacing = draw.length(50, 1), draw.uniform(0.01, 9)
    return Case([], [count, spacing], lambda: Near(getattr(np.fft, name)(count, spacing), F64, 2))


@covers([F64], "window")
def window(draw: Draw, name: str) -> Case:
    kind = draw.choice(["Hann", "Hamming", "Blackman", "Bartlett", "Kaiser"])
    count, beta = draw.length(60, 1), draw.uniform(0, 20)
    choice = ("kaiser", beta) if kind == "Kaiser" else kind.lower()
    values = [signal.get_window(choice, count, is_periodic) for is_periodic in (False, True)]
    return Case(
        [], [kind, count, beta], lambda: [Near(each, F64, 1, 32 * eps(F64)) for each in values]
    )


@covers(NUMBER, "convolve correlate")
def convolve(draw: Draw, name: str) -> Case:
    a, b = (draw.values((draw.length(draw.choice([9, 100, 1500])),), "infinite") for _ in range(2))
    mode, function = draw.choice(["Full", "Same", "Valid"]), getattr(np, name)

    def expect() -> object:
        if a.dtype in BITS:
            return function(a, b, mode.lower())
        slack = 16 * eps(F64) * np.linalg.norm(size(a)) * np.linalg.norm(size(b))
        return Near(function(wider(a), wider(b), mode.lower()), a.dtype, 1, slack)

    return Case([a, b], [mode], expect)


@hard([F32, F64], "convolve")
def faint_tails(draw: Draw, name: str) -> Case:
    """Each element must keep its digits, which a plain FFT would lose in the tails."""
    a, b = (
        np.exp(-(np.linspace(-9, 9, draw.randint(600, 3000)) ** 2)).astype(draw.dtype)
        for _ in range(2)
    )
    require(a.min() > 0)
    value = np.convolve(wide(a), wide(b))
    return Case([a, b], ["Full"], lambda: Near(value, a.dtype, 1, 1e-7 * value))
