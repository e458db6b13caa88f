"""What the namespace can do, for libraries that ask."""

from typing import Any

from . import _dtypes, _native
from ._arguments import Device, check_device
from ._native import dtype

# The standard lists no halves.
_STANDARD = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
)


class __array_namespace_info__:
    """The standard's inspection of capabilities, devices and dtypes."""

    def capabilities(self) -> dict[str, Any]:
        """Return the optional features that there are."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _native.MAX_RANK,
        }

    def default_device(self) -> Device:
        """Return the only device."""
        return "cpu"

    def devices(self) -> tuple[Device, ...]:
        """Return the devices, of which there is one."""
        return ("cpu",)

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, dtype]:
        """Return the dtypes that Python's numbers and positions get."""
        check_device(device)
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.complex128,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, dtype]:
        """Return the standard's dtypes by their names, or those of a kind."""
        check_device(device)
        every = {name: dtype(name) for name in _STANDARD.split()}
        return {
            name: each
            for name, each in every.items()
            if kind is None or _dtypes.isdtype(each, kind)
        }
