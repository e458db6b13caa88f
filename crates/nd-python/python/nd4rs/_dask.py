"""What Dask asks of a chunk, beyond NumPy's protocols."""

import sys

from ._native import Array

_is_chunk_type = False


def register_chunk_type() -> bool:
    """Let Dask's arrays take ours as operands, if they are in use. Tell whether that is new."""
    global _is_chunk_type
    register = getattr(sys.modules.get("dask.array"), "register_chunk_type", None)
    if _is_chunk_type or register is None:
        return False
    register(Array)
    _is_chunk_type = True
    return True
