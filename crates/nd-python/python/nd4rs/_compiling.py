"""Which call of a compiled function is being traced."""

from contextvars import ContextVar

# An object of that call's own, or None outside any.
COMPILING: ContextVar[object] = ContextVar("compiling", default=None)
