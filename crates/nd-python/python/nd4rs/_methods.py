"""The methods of an array that only call a function. `_native.pyi` has their types."""

import inspect
import operator
import pickle
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import nd4rs

from . import _native, _numpy
from ._arguments import ArrayLike, Axes, Device, DTypeLike, check_device
from ._native import Array

_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_FUNCTIONS = """
    all any argmax argmin argsort clip conj copy cumprod cumsum diagonal dot max mean min nonzero
    prod ravel repeat round searchsorted squeeze std sum swapaxes take trace var
"""


def _unpickle(
    content: Any, dtype: _native.dtype, shape: tuple[int, ...], is_column_major: bool
) -> Array:
    data = nd4rs.asarray(memoryview(content).cast("B"))
    try:
        elements = _native.view_as(data if data.writable else +data, dtype)
    except ValueError:
        # The bytes lie at an address that does not suit the dtype.
        elements = _native.view_as(+data, dtype)
    return elements.reshape(shape[::-1]).T if is_column_major else elements.reshape(shape)


def _listed(lengths: tuple[Any, ...]) -> Any:
    """NumPy's methods take a list, or its items one by one."""
    return lengths[0] if len(lengths) == 1 else lengths


class _Methods:
    """They are all copied to `Array`."""

    # Of two chunks of different types, Dask and NumPy ask the one with the greater priority.
    __array_priority__ = 10.0
    __array__ = _numpy.to_numpy
    __array_ufunc__ = _numpy.array_ufunc
    __array_function__ = _numpy.array_function

    def __array_namespace__(self: Any, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _VERSIONS:
            raise ValueError(
                f"the array API standard's version {api_version!r} is none of {_VERSIONS}"
            )
        return nd4rs

    def __repr__(self: Any) -> str:
        if self.size == 0:
            return f"Array([], shape={self.shape}, dtype={self.dtype})"
        last = r"[j\]]|\.\.\." if self.dtype.kind == "c" else r"[\w.\]]"
        text = re.sub(rf"({last})(?=\s+[^\s\]])", r"\1,", str(self))
        indented = re.sub(r"\n(?=.)", "\n      ", text)
        return f"Array({indented}, dtype={self.dtype})"

    def __format__(self: Any, spec: str) -> str:
        return format(self.item() if spec else str(self), spec)

    def __int__(self: Any) -> int:
        return int(self.item())

    def __float__(self: Any) -> float:
        return float(self.item())

    def __complex__(self: Any) -> complex:
        return complex(self.item())

    def __index__(self: Any) -> int:
        if self.ndim != 0 or self.dtype.kind not in "iu":
            raise TypeError(
                f"an index is an integer with no axes, not {self.dtype} of shape {self.shape}"
            )
        return operator.index(self.item())

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(self.item()) if ndigits is None else nd4rs.round(self, ndigits)

    def __divmod__(self: Any, other: ArrayLike) -> tuple[Array, Array]:
        return self // other, self % other

    def __iter__(self: Any) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self: Any, value: ArrayLike) -> bool:
        return bool(nd4rs.any(nd4rs.equal(self, value)))

    def __sizeof__(self: Any) -> int:
        """Dask's workers spill to disk by this. A broadcast stores each element once."""
        stored = self[(*(slice(None if stride else 1) for stride in self.strides), ...)]
        return int(stored.nbytes)

    def __copy__(self: Any) -> Array:
        return nd4rs.copy(self)

    def __deepcopy__(self: Any, memo: object) -> Array:
        return nd4rs.copy(self)

    def __reduce_ex__(self: Any, protocol: Any) -> tuple[object, ...]:
        is_column_major = not _native.is_row_major(self) and _native.is_row_major(self.T)
        data = _bytes(self.T if is_column_major else self)
        # From protocol 5 on, the memory can travel beside the pickle, with no copy.
        content = pickle.PickleBuffer(data) if protocol >= 5 else bytes(memoryview(data))
        return _unpickle, (content, self.dtype, self.shape, is_column_major)

    @property
    def device(self: Any) -> Device:
        """The only device."""
        return "cpu"

    @property
    def itemsize(self: Any) -> int:
        """The bytes of one element."""
        return int(self.dtype.itemsize)

    @property
    def nbytes(self: Any) -> int:
        """The bytes of all the elements."""
        return int(self.size * self.itemsize)

    def to_device(self: Any, device: Device, /, *, stream: None = None) -> Any:
        """Return the array itself, since there is one device."""
        check_device(device)
        if stream is not None:
            raise ValueError("an array on the CPU takes no stream")
        return self

    def astype(self: Any, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """Return the elements as another dtype."""
        return nd4rs.astype(self, dtype, copy=copy)

    def reshape(self: Any, *shape: Any, copy: bool | None = None) -> Array:
        """Return the elements in another shape. It is a view if it can be."""
        return nd4rs.reshape(self, _listed(shape), copy=copy)

    def transpose(self: Any, *axes: Axes) -> Array:
        """Return the view with the axes in this order, or reversed."""
        return nd4rs.transpose(self, _listed(axes) if axes else None)

    def flatten(self: Any) -> Array:
        """Return a copy as a vector, in row-major order."""
        return nd4rs.reshape(self, self.size, copy=True)

    def fill(self: Any, value: complex) -> None:
        """Set every element."""
        self[...] = value

    def sort(self: Any, axis: int = -1) -> None:
        """Sort each lane in place."""
        self[...] = nd4rs.sort(self, axis)

    def tobytes(self: Any) -> bytes:
        """Return the bytes of the elements, in row-major order."""
        return bytes(memoryview(_bytes(self)))


def _bytes(x: Array) -> Array:
    return _native.view_as(x if _native.is_row_major(x) else nd4rs.copy(x), nd4rs.uint8)


def attach() -> None:
    methods = {name: getattr(nd4rs, name) for name in _FUNCTIONS.split()}
    for name, method in vars(_Methods).items():
        if inspect.isfunction(method) or isinstance(method, (property, float)):
            methods[name] = method
    for name, method in methods.items():
        setattr(Array, name, method)
