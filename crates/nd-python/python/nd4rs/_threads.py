"""How many threads the process computes on."""

import operator
import os

from . import _native

__all__ = ["get_num_threads", "set_num_threads"]


def get_num_threads() -> int:
    """Return how many threads operations may use. Those that run at once share them."""
    return _native.threads()


def set_num_threads(count: int) -> None:
    """Set how many threads operations may use. In the child of a fork they use one."""
    if operator.index(count) < 1:
        raise ValueError(f"set_num_threads: needs at least 1, not {count}")
    _native.set_threads(1 if _is_forked else count)


def _default_count() -> int:
    """Dask and joblib tell their workers by `OMP_NUM_THREADS`, which may be a list."""
    wanted = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return (
        min(_native.cores(), int(wanted)) if wanted.isdecimal() and int(wanted) else _native.cores()
    )


def _after_fork() -> None:
    """The pool's threads are not in the child."""
    global _is_forked
    _is_forked = True
    _native.after_fork(True)
    set_num_threads(1)


_is_forked = False
set_num_threads(_default_count())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=lambda: _native.after_fork(False),
        after_in_child=_after_fork,
    )
