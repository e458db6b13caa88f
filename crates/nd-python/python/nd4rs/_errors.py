"""The exceptions that are not Python's own."""

import functools
import sys


class _Twinned(Exception):
    """An error that NumPy has too. Once NumPy is imported, it is also raised as that one."""

    def __reduce__(self) -> tuple[object, ...]:
        return make, (type(self).__name__, str(self))


class AxisError(_Twinned, ValueError, IndexError):
    """An array has no such axis."""


class LinAlgError(_Twinned, ValueError):
    """A matrix is singular, not positive definite or not finite, or did not converge."""


AxisError.__module__ = "nd4rs"
LinAlgError.__module__ = "nd4rs.linalg"
_CLASSES = {
    "AxisError": (AxisError, "numpy.exceptions"),
    "LinAlgError": (LinAlgError, "numpy.linalg"),
}


@functools.cache
def _joined(ours: type[Exception], theirs: type[Exception]) -> type[Exception]:
    return type(ours.__name__, (ours, theirs), {"__module__": ours.__module__})


def make(name: str, message: str) -> Exception:
    """Return the exception of this name."""
    ours, module = _CLASSES[name]
    theirs = getattr(sys.modules.get(module), name, None)
    return ours(message) if theirs is None else _joined(ours, theirs)(message)
