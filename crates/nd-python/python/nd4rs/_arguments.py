"""The types of arguments, and the checks that many functions share."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

from ._errors import make

# An array, a number, nested lists of those, or any object that shares its memory.
ArrayLike: TypeAlias = Any
# A dtype of ours or of NumPy's, a name, or `bool`, `int`, `float` or `complex`.
DTypeLike: TypeAlias = Any
Device: TypeAlias = Literal["cpu"]
Shape: TypeAlias = int | Sequence[int]
Axes: TypeAlias = int | Sequence[int] | None


def check_device(device: Device | None) -> None:
    if device is not None and device != "cpu":
        raise ValueError(f'the only device is "cpu", not {device!r}')


def integers(one_or_more: SupportsIndex | Iterable[SupportsIndex]) -> tuple[int, ...]:
    if type(one_or_more) is int:
        return (one_or_more,)
    if isinstance(one_or_more, Iterable) and getattr(one_or_more, "ndim", 1) != 0:
        return tuple(map(operator.index, one_or_more))
    return (operator.index(one_or_more),)  # type: ignore[arg-type]


def to_count(count: SupportsIndex) -> int:
    if operator.index(count) < 0:
        raise ValueError(f"the count {count} is negative")
    return operator.index(count)


def to_shape(shape: Shape) -> tuple[int, ...]:
    lengths = integers(shape)
    if min(lengths, default=0) < 0:
        raise ValueError(f"the shape {lengths} has a negative length")
    return lengths


def to_axis(axis: int, ndim: int) -> int:
    """Return the axis, counted from the front."""
    if not -ndim <= operator.index(axis) < ndim:
        raise make("AxisError", f"axis {axis} is out of range for an array of {ndim} axes")
    return operator.index(axis) % ndim


def to_axes(axes: Axes, ndim: int) -> tuple[int, ...]:
    """Return the axes, counted from the front. None stands for them all."""
    if axes is None:
        return tuple(range(ndim))
    resolved = tuple(to_axis(axis, ndim) for axis in integers(axes))
    if len(set(resolved)) < len(resolved):
        raise ValueError(f"{axes} names an axis twice")
    return resolved
