"""Cases of moving windows, derivatives and integrals."""

import differences as ours
import numpy as np
from case import Case, Near, covers, hard, require
from draw import Draw
from dtypes import BITS, F64, FLOAT, ORDERED, Arr, eps, native, wide, wider
from numpy.lib.stride_tricks import sliding_window_view
from reducing import size


def rolled(a: Arr, name: str, window: int, axis: int, ddof: int) -> object:
    require(window > 0)
    x, kind = sliding_window_view(a, window, ours.axis_of(a, axis)), name.removeprefix("rolling_")
    if kind in ("min", "max"):
        return ours.any_zero(getattr(native(x), kind)(-1), a.dtype)
    if kind == "sum" and a.dtype in BITS:
        return x.sum(-1, ours.sum_dtype(a.dtype))
    room = (4 + window) * eps(F64)
    if kind in ("sum", "mean"):
        return Near(
            getattr(wider(x), kind)(-1),
            ours.norm_dtype(a.dtype),
            1,
            room * getattr(size(x), kind)(-1),
        )
    value = getattr(wider(x) - wider(x[..., :1]), kind)(-1, ddof=ddof)
    return Near(value, ours.norm_dtype(a.dtype), 1, room * value)


@covers(ORDERED, "rolling_sum rolling_mean rolling_var rolling_std rolling_min rolling_max")
def rolling(draw: Draw, name: str) -> Case:
    a = draw.array("infinite", least=1)
    axis = draw.randrange(a.ndim)
    arguments = (draw.length(min(a.shape[axis] + 1, 40)), axis, draw.choice([0, 1]))
    return Case([a], arguments, lambda: rolled(a, name, *arguments))


@hard([F64], "rolling_mean rolling_var")
def after_a_spike(draw: Draw, name: str) -> Case:
    a = draw.choice([0, 1e9, 1e15]) + draw.numbers.normal(size=2000)
    a[draw.randrange(a.size)] = draw.choice([1e100, np.nan, np.inf])
    arguments = (draw.randint(2, 200), 0, 1)
    return Case([a], arguments, lambda: rolled(a, name, *arguments))


@covers(FLOAT, "gradient trapezoid")
def calculus(draw: Draw, name: str) -> Case:
    a = draw.array("finite", least=1, large=False)
    axis = draw.randrange(a.ndim)
    places = np.cumsum(draw.numbers.integers(1, 3, min(a.shape[axis], 100) + draw.slips()))
    spacing = np.asarray(draw.choice([0.5, -3, places, places])).astype(a.dtype)

    def expect() -> Near:
        require(spacing.shape in [(), (a.shape[axis],)])
        slack = 64 * eps(F64) * size(a).max(initial=0)
        if name == "gradient":
            return Near(np.gradient(wider(a), wide(spacing), axis=axis), a.dtype, 1, slack)
        value = (
            np.trapezoid(wider(a), wide(spacing), axis=axis)
            if spacing.ndim
            else np.trapezoid(wider(a), dx=float(spacing), axis=axis)
        )
        return Near(value, a.dtype, 1, slack * a.shape[axis])

    return Case([a, spacing], [axis], expect)
