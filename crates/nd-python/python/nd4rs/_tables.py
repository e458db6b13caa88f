"""Tables of text, with their names and their columns of labels."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from . import _native
from ._arguments import DTypeLike
from ._files import Path
from ._native import Array

__all__ = ["Labels", "Table", "read_csv"]


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text or dates. Row `i` has the text `values[codes[i]]`.

    The values are distinct, in the order that they first occur. The codes are the ids that
    `segment_mean` takes.
    """

    name: str | None
    position: int
    values: list[str]
    codes: Array


@dataclass(frozen=True, eq=False)
class Table:
    """The numbers of a table, the names of their columns if it has a header, and its labels."""

    array: Array
    names: list[str] | None
    labels: list[Labels]


def read_csv(
    path: Path,
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_lines: int = 0,
    comment: str | None = "#",
    columns: Sequence[int] | Sequence[str] | None = None,
    text_columns: Sequence[int] = (),
    missing: Sequence[str] = (),
    keep_empty: bool | None = None,
    dtype: DTypeLike = None,
) -> Table:
    """Read a table. What is not set is told from the content, and an ambiguity is an error.

    `columns` picks some by position or by name, `text_columns` are labels even if they hold
    numbers, and the texts in `missing` are NaN. `keep_empty` says whether rows of empty cells are
    NaN or are left out.
    """
    are_named = columns is not None and any(isinstance(each, str) for each in columns)
    reading: dict[str, object] = {
        "delimiter": delimiter,
        "decimal": decimal,
        "header": header,
        "skip_lines": skip_lines,
        "comment": comment,
        "columns": None if are_named else _listed("columns", columns),
        "named_columns": _listed("columns", columns) if are_named else None,
        "text_columns": _listed("text_columns", text_columns),
        "missing": _listed("missing", missing),
        "keep_empty": keep_empty,
        "dtype": None if dtype is None else _native.dtype(dtype),
    }
    array, names, labels, notes = _native.read_csv(path, reading)
    for note in notes:
        warnings.warn(f"{os.fspath(path)!r}: {note}", stacklevel=2)
    return Table(array, names, [Labels(*each) for each in labels])


def _listed(name: str, items: Sequence[object] | None) -> list[object] | None:
    if isinstance(items, str):
        raise TypeError(f"read_csv: `{name}` is a list, such as [{items!r}]")
    return None if items is None else list(items)
