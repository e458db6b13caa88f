"""The fifteen element types, and their families."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Arr = NDArray[Any]
DType = np.dtype[Any]

BOOL, BF16, F32, F64 = (np.dtype(t) for t in (bool, ml_dtypes.bfloat16, "f4", "f8"))
INTEGER: list[DType] = [np.dtype(kind + size) for kind in "iu" for size in "1248"]
FLOAT: list[DType] = [np.dtype("f2"), BF16, F32, F64]
COMPLEX: list[DType] = [np.dtype("c8"), np.dtype("c16")]
BITS = [BOOL, *INTEGER]
REAL = INTEGER + FLOAT
INEXACT = FLOAT + COMPLEX
ORDERED = BITS + FLOAT
NUMBER = INTEGER + INEXACT
ALL = BITS + INEXACT


def name_of(dtype: DType) -> str:
    """Returns the name of the Rust type."""
    if dtype in COMPLEX:
        return f"Complex{4 * dtype.itemsize}"
    return {BOOL: "bool", BF16: "bf16"}.get(dtype, f"{dtype.kind}{8 * dtype.itemsize}")


BY_NAME = {name_of(dtype): dtype for dtype in ALL}


def real_of(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype in COMPLEX else dtype


def work_of(dtype: DType) -> DType:
    """Returns the type that an inexact one is computed in."""
    return F32 if dtype.itemsize == 2 else dtype


def limits(dtype: DType) -> tuple[float, float, float]:
    """Returns an inexact type's epsilon, least positive value and greatest value."""
    info = ml_dtypes.finfo(dtype)
    return float(info.eps), float(info.smallest_subnormal), float(info.max)


def eps(dtype: DType) -> float:
    return limits(dtype)[0]


def wide(a: Arr) -> Arr:
    """Returns the values in 64-bit parts."""
    return np.asarray(a, np.complex128 if a.dtype.kind == "c" else np.float64)


def wider(a: Arr) -> Arr:
    """Returns the values in a type with more digits than theirs, where the machine has one."""
    if a.dtype.kind == "c":
        return np.asarray(a, np.clongdouble)
    return np.asarray(a, np.longdouble) if a.dtype.itemsize >= 8 else wide(a)


def native(a: Arr) -> Arr:
    """Returns the same values in a type that all of NumPy takes."""
    return a.astype(F32) if a.dtype == BF16 else a
