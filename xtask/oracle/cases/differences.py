"""Where nd4rs departs from NumPy on purpose. Each is a row of the table in `docs/from-numpy.md`.

The other modules expect what NumPy or SciPy gives, apart from their calls to these.
"""

from typing import Any

import numpy as np
from case import Near, require
from dtypes import BF16, BITS, BOOL, F32, F64, INTEGER, Arr, DType, native, real_of, wide, wider
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple


def sum_dtype(dtype: DType) -> DType:
    return np.dtype("u8" if dtype.kind == "u" else "i8") if dtype in BITS else dtype


def mean_dtype(dtype: DType) -> DType:
    return F64 if dtype in BITS else dtype


def norm_dtype(dtype: DType) -> DType:
    return real_of(mean_dtype(dtype))


def axis_of(a: Arr, axis: int) -> int:
    """An array of rank 0 has no axis 0."""
    return normalize_axis_index(axis, a.ndim)


def axes_of(a: Arr, axes: list[int] | None) -> tuple[int, ...]:
    return tuple(sorted(normalize_axis_tuple(range(a.ndim) if axes is None else axes, a.ndim)))


def checked(positions: Arr, length: int) -> Arr:
    """A position is checked even if nothing would be read there."""
    require(np.all((positions >= -length) & (positions < length)))
    return positions


def fitted(values: Arr, shape: tuple[int, ...]) -> Arr:
    """Values to be written may not have more axes than their place, even of length 1."""
    return np.broadcast_to(values, shape)


def places(a: Arr, selectors: str) -> Arr:
    """Returns the flat positions that are selected. Each list acts on its own axis."""
    items = list(eval(f"np.s_[{selectors},]")) if selectors else []
    used = sum(item is not None and item is not ... for item in items)
    require(used <= a.ndim)
    found, axis = np.arange(a.size).reshape(a.shape), 0
    for item in items:
        if item is ...:
            axis += a.ndim - used
            continue
        if isinstance(item, list):
            item = checked(np.array(item, int), found.shape[axis])
        found = np.asarray(found[(slice(None),) * axis + (item,)])
        axis += not isinstance(item, int)
    return found


def cast(a: Arr, dtype: DType) -> object:
    """A float saturates as an integer, with NaN as 0. Any value is rounded once to a float."""
    if dtype == BOOL or (a.dtype in BITS and dtype in INTEGER):
        return a.astype(dtype)
    values = wider(a if dtype.kind == "c" else a.real)
    if dtype not in INTEGER:
        return Near(values, dtype, 0.5)
    info, whole = np.iinfo(dtype), np.trunc(np.nan_to_num(values))
    inside = np.where((whole > info.min) & (whole < float(info.max)), whole, 0).astype(dtype)
    ends = np.where(whole > 0, dtype.type(info.max), dtype.type(info.min))
    return np.where((whole > info.min) & (whole < float(info.max)), inside, ends)


def promoted(a: DType, b: DType) -> DType:
    """`u64` and a signed type have no common type. `bf16` promotes as `f16` does."""
    require(not ({a.kind, b.kind} == {"i", "u"} and np.dtype("u8") in (a, b)))
    if BF16 not in (a, b) or a == b:
        return np.result_type(a, b)
    other = b if a == BF16 else a
    return BF16 if other.itemsize == 1 else np.result_type(F32, other)


def less(a: Arr, b: Arr) -> object:
    """No integer is rounded to be compared."""
    return wider(a) < wider(b)


def bin_limits(edges: Arr, dtype: DType) -> Arr:
    """Floats meet the edges as rounded to their type, unless that takes a good part of a bin."""
    rounded = edges if dtype in BITS else wide(edges.astype(dtype))
    widths = np.diff(edges, prepend=-np.inf, append=np.inf)
    return np.where(abs(rounded - edges) < np.minimum(widths[:-1], widths[1:]) / 8, rounded, edges)


def divisor(a: Arr, b: Arr) -> Arr:
    """An integer divisor of zero is an error."""
    require(b.dtype not in BITS or np.broadcast_arrays(a, b)[1].all())
    return b


def quotient(a: Arr, b: Arr) -> Arr:
    """Integer division truncates."""
    return np.asarray((a - np.fmod(a, divisor(a, b))) // b)


def rounded(x: Arr) -> Arr:
    """`round` sends halves away from zero."""
    return np.where(abs(x - np.trunc(x)) == 0.5, np.trunc(x) + np.sign(x), np.rint(x))


def any_zero(value: object, dtype: DType) -> Near:
    """Either zero may win a comparison of the two, or come of adding them."""
    return Near(value, dtype)


def quantile(groups: Arr, share: float, method: str, skips_nan: bool) -> object:
    """The quantile of no elements is an error."""
    require(groups.shape[-1] > 0 and 0 <= share <= 1)
    function: Any = np.nanquantile if skips_nan else np.quantile
    if groups.size == 0:
        return np.zeros(groups.shape[:-1])
    return function(wide(groups), share, -1, method=method)


def nanarg(groups: Arr, sign: int) -> object:
    """`nanargmax` passes over NaN even beside negative infinity, and `nanargmin` likewise."""
    require(groups.shape[-1] > 0 and not np.isnan(groups).all(-1).any())
    best = np.fmax.reduce(sign * wide(groups), -1, keepdims=True)
    return np.argmax(sign * wide(groups) == best, -1)


def ranking(a: Arr, axis: int) -> Arr:
    """Sorts are stable."""
    return np.argsort(native(a), axis_of(a, axis), kind="stable")


def outer(a: Arr, b: Arr) -> object:
    """`outer` keeps its operands' shapes."""
    return np.multiply.outer(a, b)


def diagonal(a: Arr, k: int) -> Arr:
    """`diagonal`, `trace`, `triu` and `tril` take the last two axes."""
    return np.diagonal(a, k, -2, -1)


def decomposable(a: Arr) -> Arr:
    """A decomposition refuses NaN and the infinities."""
    require(a.ndim >= 2 and np.isfinite(a).all())
    return wide(a)


def grouped(a: Arr, axes: list[int] | None, keep: bool) -> Arr:
    """Any reduction takes several axes, and counts positions over them in row-major order. They
    are returned as one last axis."""
    reduced = axes_of(a, axes)
    kept = [axis for axis in range(a.ndim) if axis not in reduced]
    shape = [1 if axis in reduced else n for axis, n in enumerate(a.shape) if keep or axis in kept]
    count = int(np.prod([a.shape[axis] for axis in reduced]))
    return np.ascontiguousarray(a.transpose(*kept, *reduced)).reshape(*shape, count)


def misfit(name: str) -> object:
    """Arrays that do not broadcast are not `allclose`, which is no error."""
    require(name == "allclose")
    return np.False_


def covering(mask: Arr, a: Arr) -> Arr:
    """A mask must have the shape of the leading axes, even if it is empty."""
    require(mask.shape == a.shape[: mask.ndim])
    return mask


def log1p(z: Arr) -> Arr:
    """NumPy adds 1 to a complex number first, which loses a small one's digits."""
    if z.dtype.kind != "c":
        return np.asarray(np.log1p(z))
    small = np.log1p(2 * z.real + z.real**2 + z.imag**2) / 2 + 1j * np.arctan2(z.imag, 1 + z.real)
    return np.where(abs(z) < 0.1, small, np.log1p(z))
