"""The dtypes, and the functions that ask about them."""

import builtins
import dataclasses

from . import _native
from ._arguments import ArrayLike, DTypeLike
from ._native import Array, dtype

__all__ = [
    "bfloat16",
    "bool",
    "can_cast",
    "complex64",
    "complex128",
    "dtype",
    "finfo",
    "float16",
    "float32",
    "float64",
    "iinfo",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "result_type",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

bool = dtype("bool")
int8 = dtype("int8")
int16 = dtype("int16")
int32 = dtype("int32")
int64 = dtype("int64")
uint8 = dtype("uint8")
uint16 = dtype("uint16")
uint32 = dtype("uint32")
uint64 = dtype("uint64")
float16 = dtype("float16")
bfloat16 = dtype("bfloat16")
float32 = dtype("float32")
float64 = dtype("float64")
complex64 = dtype("complex64")
complex128 = dtype("complex128")

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
# The bits of each float's fraction, and its greatest exponent.
_FORMATS = {float16: (10, 15), bfloat16: (7, 127), float32: (23, 127), float64: (52, 1023)}


def dtype_of(array_or_dtype: ArrayLike) -> dtype:
    if isinstance(array_or_dtype, Array):
        return array_or_dtype.dtype
    is_array = hasattr(array_or_dtype, "ndim") and hasattr(array_or_dtype, "dtype")
    return dtype(
        array_or_dtype.dtype
        if is_array and not isinstance(array_or_dtype, type)
        else array_or_dtype
    )


def real_dtype(of: dtype) -> dtype:
    return {complex64: float32, complex128: float64}.get(of, of)


@dataclasses.dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point type."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: _native.dtype

    @property
    def tiny(self) -> float:
        """NumPy's other name for `smallest_normal`."""
        return self.smallest_normal


@dataclasses.dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer type."""

    bits: int
    max: int
    min: int
    dtype: _native.dtype


def finfo(type: DTypeLike, /) -> FloatInfo:
    """Return the limits of a floating-point type, or of the parts of a complex one."""
    real = real_dtype(dtype_of(type))
    if real not in _FORMATS:
        raise ValueError(f"finfo: {real} is not a floating-point type")
    fraction, exponent = _FORMATS[real]
    eps = 2.0**-fraction
    largest = (2 - eps) * 2.0**exponent
    return FloatInfo(8 * real.itemsize, eps, largest, -largest, 2.0 ** (1 - exponent), real)


def iinfo(type: DTypeLike, /) -> IntegerInfo:
    """Return the limits of an integer type."""
    whole = dtype_of(type)
    if whole.kind not in "iu":
        raise ValueError(f"iinfo: {whole} is not an integer type")
    bits = 8 * whole.itemsize
    least = -(2 ** (bits - 1)) if whole.kind == "i" else 0
    return IntegerInfo(bits, least + 2**bits - 1, least, whole)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> builtins.bool:
    """Tell whether a dtype is another, or is of a kind such as "integral", or is any of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return _native.dtype(dtype) == _native.dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: the kind {kind!r} is none of {list(_KINDS)}")
    return _native.dtype(dtype).kind in _KINDS[kind]


def can_cast(from_: ArrayLike, to: DTypeLike, /) -> builtins.bool:
    """Tell whether promotion can turn one dtype into another."""
    return _native.promote_types(dtype_of(from_), to) == dtype(to)


def result_type(*arrays_and_dtypes: ArrayLike) -> dtype:
    """Return the dtype that these meet in. Python's numbers count only by their kind."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs an array or a dtype")
    kinds = {type(each) for each in arrays_and_dtypes} & {builtins.bool, int, float, complex}
    dtypes = [dtype_of(each) for each in arrays_and_dtypes if type(each) not in kinds]
    common = _native.promote_types(*dtypes)
    if complex in kinds:
        return _native.promote_types(common, complex64 if common.kind in "fc" else complex128)
    if float in kinds and common.kind not in "fc":
        return float64
    return int64 if int in kinds and common == bool else common
