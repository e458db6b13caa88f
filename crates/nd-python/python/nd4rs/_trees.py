"""Arrays in nested tuples, lists, dicts and dataclasses."""

import dataclasses
from collections.abc import Hashable, Iterator
from types import MappingProxyType
from typing import Any, TypeAlias

from ._creation import asarray
from ._native import Array

# A structure without its arrays: None for an array, and else a tuple that starts with a type.
Tree: TypeAlias = tuple[Any, ...] | None


def flatten(value: Any, arrays: list[Array]) -> Tree:
    """Add the arrays of `value` to a list, and return the rest. Equal trees act alike."""
    kind = type(value)
    if kind is Array or (hasattr(value, "__array__") and not isinstance(value, type)):
        arrays.append(asarray(value))
        return None
    if kind is MappingProxyType:
        return flatten(dict(value), arrays)
    if isinstance(value, dict):
        return kind, tuple(value), tuple(flatten(each, arrays) for each in value.values())
    if isinstance(value, (tuple, list)):
        return kind, None, tuple(flatten(each, arrays) for each in value)
    if dataclasses.is_dataclass(kind):
        names = tuple(field.name for field in dataclasses.fields(kind))
        return kind, names, tuple(flatten(getattr(value, name), arrays) for name in names)
    # 0.0 equals -0.0, and NaN equals nothing.
    return (
        kind,
        _Setting(repr(value) if isinstance(value, (float, complex)) else value, value),
        None,
    )


@dataclasses.dataclass(frozen=True)
class _Setting:
    key: Hashable
    value: Any = dataclasses.field(compare=False)


def fill(tree: Tree, arrays: Iterator[Array]) -> Any:
    """Undo `flatten`, with the next of `arrays` in the place of each."""
    if tree is None:
        return next(arrays)
    kind, names, children = tree
    if children is None:
        return names.value
    items = [fill(child, arrays) for child in children]
    if names is None:
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    # A constructor may want other arguments than these, or compute with them.
    filled = kind.__new__(kind)
    for name, item in zip(names, items, strict=True):
        if isinstance(filled, dict):
            filled[name] = item
        else:
            object.__setattr__(filled, name, item)
    return filled


def settings(tree: Tree) -> Iterator[Any]:
    """List what is neither an array nor a container."""
    if tree is not None:
        _, names, children = tree
        if children is None:
            yield names.value
        for child in children or ():
            yield from settings(child)
