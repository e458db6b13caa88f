"""NumPy's protocols, by which its functions compute on our arrays and return them.

NumPy is imported only when it calls. What we have under NumPy's name and meaning runs on our
kernels. NumPy computes the rest itself, on the same memory, and so has the last word on a call
that ours refuses.
"""

import functools
from collections.abc import Callable, Collection
from types import MethodType
from typing import Any, TypeAlias

import nd4rs

from ._arguments import DTypeLike
from ._creation import asarray
from ._dask import register_chunk_type
from ._dtypes import bfloat16, float32, result_type
from ._native import Array

# What NumPy passes or returns. Its types cannot be named without it.
Foreign: TypeAlias = Any

# An entry is a `name`, or `numpys:ours`. Our positional parameters must be NumPy's first ones.
_UFUNCS = """
    absolute:abs add arccos:acos arccosh:acosh arcsin:asin arcsinh:asinh arctan:atan arctan2:atan2
    arctanh:atanh bitwise_and bitwise_or bitwise_xor cbrt ceil conjugate:conj copysign cos cosh
    degrees divide equal exp exp2 expm1 floor floor_divide fmax fmin fmod greater greater_equal
    hypot invert:bitwise_invert isfinite isinf isnan left_shift:bitwise_left_shift less less_equal
    log log10 log1p log2 logaddexp logical_and logical_not logical_or logical_xor matmul maximum
    minimum multiply negative nextafter not_equal positive power:pow radians remainder
    right_shift:bitwise_right_shift sign signbit sin sinh sqrt square subtract tan tanh trunc vecdot
"""
_FUNCTIONS = {
    "numpy": """
        all allclose amax:max amin:min angle any argmax argmin argsort around:round array_equal
        astype bincount broadcast_arrays broadcast_to clip concatenate:concat copy count_nonzero
        cumprod cumsum diag diagonal diff dot einsum empty_like expand_dims flip full_like hstack
        imag isclose isin max mean median min moveaxis nan_to_num nanmax nanmean nanmin nanprod
        nanstd nansum nanvar nonzero ones_like outer prod ravel real repeat reshape roll round
        searchsorted sort split squeeze stack std sum swapaxes take take_along_axis tensordot tile
        trace transpose tril triu var vstack where zeros_like
    """,
    "numpy.linalg": """
        cholesky det eigh eigvalsh inv matrix_norm norm qr slogdet solve svd svdvals vector_norm
    """,
    "numpy.fft": "fft fftn fftshift hfft ifft ifftn ifftshift ihfft irfft irfftn rfft rfftn",
}
# Settings of NumPy's that change no value.
_IDLE = {
    "assume_unique": (False,),
    "casting": ("same_kind",),
    "dtype": (None,),
    "order": ("C", None),
    "out": (None,),
    "subok": (True, False),
    "where": (True,),
}
_NARROW = ("bool", "int8", "uint8", "float16")


@functools.cache
def _ours(names: str, module: str) -> dict[str, Callable[..., Any]]:
    """Return our function for each of NumPy's names in a table."""
    namespace = functools.reduce(getattr, module.split(".")[1:], nd4rs)
    pairs = (entry.partition(":") for entry in names.split())
    return {theirs: getattr(namespace, ours or theirs) for theirs, _, ours in pairs}


def to_numpy(x: Array, dtype: DTypeLike = None, copy: bool | None = None) -> Foreign:
    """Return NumPy's array over the same memory. NumPy has no `bfloat16`, which turns `float32`."""
    import numpy

    if x.dtype == bfloat16:
        x = asarray(x, float32, copy=False if copy is False else None)
    return numpy.array(memoryview(x), dtype, copy=copy)


def _mapped(value: Foreign, kinds: tuple[type, ...], convert: Callable[[Any], Any]) -> Foreign:
    if isinstance(value, kinds):
        return convert(value)
    if isinstance(value, dict):
        return {name: _mapped(each, kinds, convert) for name, each in value.items()}
    if isinstance(value, (tuple, list)):
        items = [_mapped(each, kinds, convert) for each in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return value


def _by_numpy(function: Callable[..., Any], args: Foreign, kwargs: dict[str, Any]) -> Foreign:
    import numpy

    def lend(x: Array) -> Foreign:
        lent = to_numpy(x)
        if x.dtype == bfloat16:
            # A write to the copy would be lost.
            lent.flags.writeable = False
        return lent

    def adopt(result: Foreign) -> Foreign:
        is_plain = type(result) is numpy.ndarray or isinstance(result, numpy.generic)
        # We have nothing for strings, dates, records, objects and long doubles.
        is_ours = is_plain and result.dtype.char in "?bBhHiIlLqQefdFD"
        return asarray(numpy.asarray(result)) if is_ours else result

    result = function(*_mapped(args, (Array,), lend), **_mapped(kwargs, (Array,), lend))
    result = _mapped(result, (numpy.ndarray, numpy.generic), adopt)
    outputs = kwargs.get("out")
    if not isinstance(outputs, tuple):
        return result if outputs is None else outputs
    if len(outputs) == 1:
        return outputs[0]
    return tuple(new if out is None else out for out, new in zip(outputs, result, strict=True))


def _is_idle(name: str, setting: str, value: object, args: Foreign) -> bool:
    if setting == "dtype" and value is not None and name in ("add", "einsum"):
        # Dask's products name the dtype that their operands meet in anyway.
        return result_type(*(each for each in args if not isinstance(each, str))) == value
    return isinstance(value, (str, bool, type(None))) and value in _IDLE.get(setting, ())


def _differs(name: str, args: Foreign, kwargs: dict[str, Any]) -> bool:
    """Tell whether ours would accept a call, but not give NumPy's result."""
    match name:
        case (
            "allclose" | "angle" | "arctan2" | "around" | "conjugate" | "copysign" | "hfft"
            | "hypot" | "irfft" | "irfftn" | "isclose" | "logaddexp" | "nextafter" | "round"
        ):  # fmt: skip
            # NumPy computes these in other dtypes.
            return any(str(getattr(each, "dtype", "")) in _NARROW for each in args)
        case "isin" | "searchsorted":
            # NumPy does not round a number to the array's dtype.
            return any(type(each) in (float, complex) for each in args)
        case "argsort" | "sort":
            # NumPy puts a number last if either part is NaN.
            return bool(args[0].dtype.kind == "c")
        case "diff":
            # NumPy then ignores `prepend` and `append`.
            return bool((args[1] if len(args) > 1 else kwargs.get("n")) == 0)
        case "floor_divide":
            # NumPy's `1 // -inf` is -1, and the standard's is -0.
            return result_type(*args).kind == "f"
        case "mean" | "nanmean":
            # NumPy's sum wraps in an integer `dtype`.
            wanted = args[2] if len(args) > 2 else kwargs.get("dtype")
            return wanted is not None and nd4rs.dtype(wanted).kind not in "fc"
        case "std" | "var":
            # With no degree of freedom left, NumPy divides by zero where we give NaN.
            return bool(kwargs.get("ddof", kwargs.get("correction", 0)) > 1)
    return False


def _dispatch(
    name: str,
    ours: Callable[..., Any] | None,
    theirs: Callable[..., Any],
    args: Foreign,
    kwargs: dict[str, Any],
) -> Foreign:
    if ours is None or not args:
        return _by_numpy(theirs, args, kwargs)
    try:
        if not _differs(name, args, kwargs):
            kept = {
                key: each for key, each in kwargs.items() if not _is_idle(name, key, each, args)
            }
            return ours(*args, **kept)
    except (ArithmeticError, TypeError, ValueError):
        # A parameter, a mode or a dtype that we lack. None of ours writes to an operand.
        return _by_numpy(theirs, args, kwargs)
    return _by_numpy(theirs, args, kwargs)


def _are_known(types: Collection[type], protocol: str) -> bool:
    """Tell whether none has a protocol of its own. One that has, as Dask's does, gets the call."""
    import numpy

    known = (None, getattr(Array, protocol), getattr(numpy.ndarray, protocol))
    return all(getattr(kind, protocol, None) in known for kind in types)


def _has_subclass(types: Collection[type]) -> bool:
    """Tell whether one is such as a masked array, whose elements are not all that it means."""
    import numpy

    return any(kind is not numpy.ndarray and issubclass(kind, numpy.ndarray) for kind in types)


def _array_ufunc(
    x: Array, ufunc: Foreign, method: str, *inputs: Foreign, **kwargs: Foreign
) -> Foreign:
    import numpy

    types = set(map(type, (*inputs, *kwargs.get("out", ()))))
    if not _are_known(types, "__array_ufunc__"):
        return NotImplemented
    name = ufunc.__name__
    is_plain = method == "__call__" and getattr(numpy, name, None) is ufunc
    ours = _ours(_UFUNCS, "numpy").get(name) if is_plain and not _has_subclass(types) else None
    return _dispatch(name, ours, getattr(ufunc, method), inputs, kwargs)


class _ArrayUfunc(property):
    """The method `__array_ufunc__`, whose look-up on an array makes our type known to Dask.

    Dask's operators look for it, and then refuse a type that is not registered. Dask has no entry
    point for that, and `dask.array` is too slow to import for those who may never use it.
    """

    def __get__(self, x: Foreign, owner: type | None = None, /) -> Foreign:
        if x is None:
            return _array_ufunc
        register_chunk_type()
        return MethodType(_array_ufunc, x)


array_ufunc = _ArrayUfunc()


def array_function(
    x: Array, function: Foreign, types: Foreign, args: Foreign, kwargs: dict[str, Any]
) -> Foreign:
    if not _are_known(types, "__array_function__"):
        # Dask may have declined already, for not knowing our type.
        return function(*args, **kwargs) if register_chunk_type() else NotImplemented
    module, name = function.__module__, function.__name__
    if name == "empty_like" and isinstance(kwargs.get("dtype"), list):
        # Given NumPy's records, Dask's `argmax` would go on with NumPy's chunks.
        raise TypeError("empty_like: an array of nd4rs cannot hold records")
    is_plain = module in _FUNCTIONS and not _has_subclass(types)
    ours = _ours(_FUNCTIONS[module], module).get(name) if is_plain else None
    return _dispatch(name, ours, function, args, kwargs)
