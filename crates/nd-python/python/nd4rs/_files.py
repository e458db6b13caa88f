"""Loading and saving, in each format of nd4rs."""

import os
import warnings
from collections.abc import Mapping
from typing import TypeAlias

from . import _native
from ._arguments import ArrayLike
from ._native import DECOMPRESSION_LIMIT, Array

__all__ = ["load", "load_all", "save", "save_all"]

Path: TypeAlias = str | os.PathLike[str]


def load(
    path: Path,
    entry: str | None = None,
    *,
    format: str | None = None,
    decompression_limit: int = DECOMPRESSION_LIMIT,
) -> Array:
    """Read a file's only array, or the one named `entry`. The format is told from the content.

    A file that unpacks to more than `decompression_limit` bytes is refused. A table that has text
    or needs settings is read by `read_csv`.
    """
    return _native.load(path, entry, format, decompression_limit)


def load_all(
    path: Path, *, format: str | None = None, decompression_limit: int = DECOMPRESSION_LIMIT
) -> dict[str, Array]:
    """Read every array of a file, by its name. It warns of what is left out, such as text."""
    arrays, notes = _native.load_all(path, format, decompression_limit)
    for note in notes:
        warnings.warn(f"{os.fspath(path)!r}: {note}", stacklevel=2)
    return dict(arrays)


def save(path: Path, x: ArrayLike, *, format: str | None = None) -> None:
    """Write an array in the format of the extension. A failure leaves an old file whole."""
    save_all(path, {"arr_0": x}, format=format)


def save_all(
    path: Path,
    arrays: Mapping[str, ArrayLike],
    *,
    format: str | None = None,
    compress: bool = False,
) -> None:
    """Write named arrays to one file, such as an `.npz`, which `compress` deflates."""
    if not isinstance(arrays, Mapping):
        raise TypeError(
            f"save_all: the arrays come by name in a dict, not a {type(arrays).__name__}"
        )
    _native.save_all(path, list(arrays.items()), format, compress)
