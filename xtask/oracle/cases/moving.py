"""Cases that make, view, select and join."""

from collections.abc import Callable
from typing import Any

import differences as ours
import numpy as np
from case import Case, Near, agrees, covers, require
from draw import Draw
from dtypes import ALL, BOOL, COMPLEX, FLOAT, INEXACT, INTEGER, REAL, Arr, eps, wide, work_of
from numpy.lib.stride_tricks import sliding_window_view

Function = Callable[..., Any]


def offset(draw: Draw, a: Arr) -> list[Any]:
    return [draw.randint(-4, 4)]


def axes(draw: Draw, a: Arr) -> list[Any]:
    return [draw.axes(a.ndim)]


def two_axes(draw: Draw, a: Arr) -> list[Any]:
    return [draw.position(a.ndim), draw.position(a.ndim)]


def order(draw: Draw, a: Arr) -> list[Any]:
    return [draw.choice("CF")]


def along(first: Callable[[Draw, int], Any]) -> Function:
    """Draws an axis, and before it an argument that depends on its length."""

    def arguments(draw: Draw, a: Arr) -> list[Any]:
        axis = draw.position(a.ndim)
        return [first(draw, a.shape[axis] if -a.ndim <= axis < a.ndim else 1), axis]

    return arguments


def new_shape(draw: Draw, a: Arr) -> list[Any]:
    shape = [1, *draw.sample(a.shape, a.ndim)]
    cut = draw.randint(0, len(shape))
    shape = list(draw.spoil((int(np.prod(shape[:cut])), *shape[cut:])))
    if draw.chance(0.3):
        shape[draw.randrange(len(shape))] = -1
    return [shape, draw.choice("CF")]


def sections(draw: Draw, length: int) -> object:
    if draw.chance(0.5):
        return draw.choice([n for n in range(1, 7) if length % n == 0 or draw.slips()])
    return sorted(draw.randint(0, length) for _ in range(draw.randint(0, 3)))


def triangle(function: Function) -> Function:
    return lambda a, k: ours.diagonal(a, k).size >= 0 and function(a, k)


# For each method of one array: the least rank that it is usually given, its arguments, and NumPy's.
METHODS: dict[str, tuple[int, Function, Function]] = {
    "t": (0, lambda draw, a: [], np.transpose),
    "squeeze": (0, lambda draw, a: [], np.squeeze),
    "flatten": (0, lambda draw, a: [], np.ravel),
    "flatnonzero": (0, lambda draw, a: [], np.flatnonzero),
    "argwhere": (0, lambda draw, a: [], np.argwhere),
    "nonzero": (1, lambda draw, a: [], lambda a: list(np.argwhere(a).T)),
    "slice": (
        0,
        lambda draw, a: [draw.selectors(a.shape, False)],
        lambda a, s: eval(f"a[{s or '()'}]"),
    ),
    "select": (
        0,
        lambda draw, a: [draw.selectors(a.shape, True)],
        lambda a, s: a.ravel()[ours.places(a, s)],
    ),
    "flip": (0, axes, np.flip),
    "squeeze_axis": (
        0,
        lambda draw, a: [
            [i for i in draw.axes(a.ndim) if i >= a.ndim or a.shape[i:][:1] == (1,) or draw.slips()]
        ],
        lambda a, axes: np.squeeze(a, ours.axes_of(a, axes)),
    ),
    "expand_dims": (0, lambda draw, a: [draw.axes(a.ndim + 2, 2)], np.expand_dims),
    "permute": (0, lambda draw, a: [draw.axes(a.ndim, a.ndim)], np.transpose),
    "swap_axes": (1, two_axes, np.swapaxes),
    "move_axis": (1, two_axes, np.moveaxis),
    "index_axis": (1, along(Draw.position), lambda a, i, axis: np.moveaxis(a, axis, 0)[i]),
    "roll": (1, along(lambda draw, n: draw.randint(-2 * n, 2 * n)), np.roll),
    "windows": (1, along(lambda draw, n: draw.randint(1, min(n, 4) + 1)), sliding_window_view),
    "repeat": (
        1,
        along(lambda draw, n: draw.randint(0, 3)),
        lambda a, n, axis: np.repeat(a, n, ours.axis_of(a, axis)),
    ),
    "repeat_each": (
        1,
        along(lambda draw, n: [draw.randint(0, 3) for _ in range(n + 2 * draw.slips())]),
        lambda a, counts, axis: np.repeat(a, np.array(counts, int), ours.axis_of(a, axis)),
    ),
    "split": (1, along(sections), np.split),
    "unstack": (
        1,
        lambda draw, a: [draw.position(a.ndim)],
        lambda a, axis: list(np.moveaxis(a, axis, 0)),
    ),
    "diagonal": (2, offset, ours.diagonal),
    "triu": (2, offset, triangle(np.triu)),
    "tril": (2, offset, triangle(np.tril)),
    "tile": (0, lambda draw, a: [[draw.length(2) for _ in range(draw.randint(0, 3))]], np.tile),
    "broadcast_to": (
        0,
        lambda draw, a: [draw.spoil((2, *(n if n != 1 else 2 for n in a.shape)))],
        np.broadcast_to,
    ),
    "to_order": (0, order, lambda a, order: a),
    "ravel_with": (0, order, np.ravel),
    "reshape_with": (0, new_shape, lambda a, shape, order: a.reshape(shape, order=order)),
}


@covers(ALL, " ".join(METHODS))
def method(draw: Draw, name: str) -> Case:
    least, draw_arguments, function = METHODS[name]
    a = draw.array(least=0 if draw.slips() else least, large=name != "unstack")
    arguments = draw_arguments(draw, a)
    return Case([a], arguments, lambda: function(a, *arguments))


@covers(ALL, "diag")
def diag(draw: Draw, name: str) -> Case:
    a, k = (
        draw.values(tuple(draw.length(30) for _ in range(draw.choice([1, 1, 2, 2, 3])))),
        draw.randint(-3, 3),
    )
    return Case([a], [k], lambda: np.diag(a, k))


@covers(ALL, "zeros ones full eye")
def constant(draw: Draw, name: str) -> Case:
    value, size = draw.values(()), draw.length(40) if name == "eye" else draw.shape()
    more = [value] if name == "full" else []
    return Case(more, [size], lambda: getattr(np, name)(size, *more, dtype=draw.dtype))


@covers(REAL, "arange")
def arange(draw: Draw, name: str) -> Case:
    scale = 1 if draw.dtype in INTEGER else draw.choice([1, 4])
    start, stop, step = (wide(draw.values((), "whole")) * n / scale for n in (5, 20, 1))

    def expect() -> object:
        require(step != 0)
        return Near(np.arange(float(start), float(stop), float(step)), draw.dtype)

    return Case([np.asarray(x).astype(draw.dtype) for x in (start, stop, step)], [], expect)


@covers(FLOAT, "linspace")
def linspace(draw: Draw, name: str) -> Case:
    ends, count = [draw.values((), "finite") for _ in range(2)], draw.length(500)
    slack = 2 * eps(work_of(draw.dtype)) * max(abs(float(end)) for end in ends)
    value = np.linspace(float(ends[0]), float(ends[1]), count)
    return Case(ends, [count], lambda: Near(value, draw.dtype, 1, slack))


@covers(ALL, "one_hot")
def one_hot(draw: Draw, name: str) -> Case:
    depth = draw.length(5, 1)
    classes = np.asarray(draw.numbers.integers(0, depth + draw.slips(), draw.shape()))
    axis = draw.position(classes.ndim + 1)
    return Case(
        [classes],
        [depth, axis],
        lambda: np.moveaxis(np.eye(depth, dtype=draw.dtype)[classes], -1, axis),
    )


@covers(ALL, "meshgrid")
def meshgrid(draw: Draw, name: str) -> Case:
    vectors = [draw.values((draw.length(12),)) for _ in range(draw.randint(1, 4))]
    indexing: Any = draw.choice(["Ij", "Xy"])
    return Case(vectors, [indexing], lambda: list(np.meshgrid(*vectors, indexing=indexing.lower())))


@covers(ALL, "pad")
def pad(draw: Draw, name: str) -> Case:
    a, value = draw.array(least=1), draw.values(())
    widest = 7 if a.ndim < 4 else 1
    margins = [(draw.randint(0, widest), draw.randint(0, widest)) for _ in a.shape]
    mode: Any = draw.choice(["Constant", "Edge", "Reflect", "Symmetric", "Wrap"])

    def expect() -> object:
        places = np.pad(np.arange(1, a.size + 1).reshape(a.shape), margins, mode.lower())
        return np.concatenate([value[None], a.ravel()])[places]

    return Case([a, value], [margins, mode], expect)


@covers(ALL, "concat stack vstack hstack")
def join(draw: Draw, name: str) -> Case:
    shape = draw.shape()
    axis = draw.position(len(shape) + (name == "stack"))
    free = {
        "concat": axis,
        "vstack": 0 if len(shape) > 1 else 9,
        "hstack": int(len(shape) > 1),
    }.get(name, 9)

    def part() -> Arr:
        lengths = (
            draw.length(n + 1) if free in (i, i - len(shape)) else n for i, n in enumerate(shape)
        )
        return draw.values(draw.spoil(tuple(lengths)))

    parts = [part() for _ in range(draw.length(4))]
    more = [axis] if name in ("concat", "stack") else []
    return Case(parts, more, lambda: getattr(np, name)(parts, *more))


@covers(ALL, "where_")
def where(draw: Draw, name: str) -> Case:
    a, b = draw.pair()
    mask = draw.values(draw.partner(a.shape), dtype=BOOL)
    return Case([a, b, mask], [], lambda: np.where(mask, a, b))


def selection(draw: Draw, name: str, a: Arr) -> tuple[list[Arr], list[Any], Callable[[], Arr]]:
    """Returns the arrays and arguments that select from `a`, and the flat positions selected."""
    flat, axis = np.arange(a.size).reshape(a.shape), draw.position(a.ndim)
    length = a.shape[axis] if -a.ndim <= axis < a.ndim else 1
    few = tuple(draw.length(4) for _ in range(draw.randint(0, 2)))
    if name in ("assign", "fill"):
        return [], [], lambda: flat
    if name == "put":
        selectors = draw.selectors(a.shape, True)
        return [], [selectors], lambda: ours.places(a, selectors)
    if name.startswith("mask"):
        mask = draw.values(draw.spoil(a.shape[: draw.randint(0, a.ndim)]), dtype=BOOL)
        return [mask], [], lambda: flat[ours.covering(mask, a)]
    if name.endswith("_nd"):
        lengths = (*a.shape, 1)[: draw.randint(1, max(a.ndim + draw.slips(), 1))]
        columns = [draw.positions(n, few) for n in lengths]
        return [np.stack(columns, -1)], [], lambda: flat[tuple(map(ours.checked, columns, lengths))]
    if name.endswith("along_axis"):
        shape = tuple(
            draw.length(4) if axis in (i, i - a.ndim) else draw.choice([n, n, 1])
            for i, n in enumerate(a.shape)
        )
        lanes = draw.positions(length, draw.spoil(shape))
        return [lanes], [axis], lambda: np.take_along_axis(flat, ours.checked(lanes, length), axis)
    positions = draw.positions(length, draw.choice([few, (min(length, 500),)]))
    return (
        [positions],
        [axis],
        lambda: flat.take(ours.checked(positions, length), ours.axis_of(a, axis)),
    )


@covers(ALL, "take take_along_axis gather_nd mask_select")
def gather(draw: Draw, name: str) -> Case:
    a = draw.array(least=0 if draw.slips() else 1)
    arrays, arguments, places = selection(draw, name, a)
    return Case([a, *arrays], arguments, lambda: a.ravel()[places()])


@covers(ALL, "assign fill put mask_assign put_along_axis scatter scatter_nd")
def scatter(draw: Draw, name: str) -> Case:
    how = "Assign"
    hows: dict[str, np.ufunc] = {"Add": np.add, "Min": np.minimum, "Max": np.maximum}
    hows |= {} if draw.dtype == BOOL else {"Sub": np.subtract, "Mul": np.multiply}
    hows |= {"Div": np.divide} if draw.dtype in FLOAT else {}
    if name.startswith("scatter"):
        how = draw.choice([how, *hows])
    kinds = "any" if how == "Assign" else "whole"
    a = draw.array(
        kinds, least=0 if draw.slips() else 1, large=how != "Mul" or draw.dtype not in COMPLEX
    )
    arrays, arguments, places = selection(draw, name, a)
    try:
        shape = () if name == "fill" else draw.partner(np.shape(places()))
    except (ValueError, IndexError):
        shape = ()
    values = draw.values(shape, kinds)

    def expect() -> object:
        after, at = a.flatten(), np.asarray(places())
        if how == "Assign":
            after[at.ravel()] = ours.fitted(values, at.shape).ravel()
            return after.reshape(a.shape)
        require(a.dtype not in COMPLEX or how not in ("Min", "Max"))
        hows[how].at(after, at.ravel(), ours.fitted(values, at.shape).ravel())
        return Near(after.reshape(a.shape), a.dtype, 8 * (a.dtype in COMPLEX))

    def digest(found: list[Arr]) -> list[Any]:
        """Floats may be rounded once in place of each time. Those are put back to NumPy's."""
        stepwise = expect()
        if not isinstance(stepwise, Near) or a.dtype not in INEXACT:
            return found
        once, at = wide(a).flatten(), np.asarray(places())
        hows[how].at(once, at.ravel(), wide(ours.fitted(values, at.shape)).ravel())
        is_once = agrees(found[0], Near(once.reshape(a.shape), a.dtype, 0.5), exact=False)
        return [np.where(is_once, stepwise.value, found[0])]

    if "scatter" not in name:
        return Case([a, *arrays, values], arguments, expect)
    return Case([a, *arrays, values], [how, *arguments], expect, digest)
