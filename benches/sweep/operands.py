"""Drawing the operands of a case. A row of the table calls the methods of `Draw`."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from .values import ANY, SORTED, Shape, Values, between, chance

T = TypeVar("T")
# The names of an expression: operands, and plain settings such as an axis.
Inputs: TypeAlias = dict[str, Any]

# These percentages are estimates, settled as the head of `operations.txt` says.
# Signals and columns are long, tables tall, grids square, points and pixels have a short last axis,
# and the arrays of learning come in batches.
FORMS = {"long": 25, "tall": 20, "batched": 20, "square": 15, "short": 12, "wide": 8}
# Most arrays are the fresh result of another operation.
LAYOUTS = {"C": 74, "transposed": 10, "sliced": 7, "stepped": 6, "reversed": 3}
# What stands to the right of a binary operator.
PARTNERS = {"same": 50, "number": 25, "row": 15, "column": 10}


@dataclass(frozen=True)
class Operand:
    """An array that is yet to be made. A layout other than C is a view of its last axes."""

    shape: Shape
    dtype: str
    values: Values
    layout: str

    def __str__(self) -> str:
        lengths = ",".join(map(str, self.shape))
        return f"{self.dtype} [{lengths}]" + ("" if self.layout == "C" else f" {self.layout}")


class Draw:
    """The choices of one case, whose largest array has about `size` elements."""

    def __init__(self, rng: random.Random, dtype: str, size: int) -> None:
        self.rng = rng
        self.dtype = dtype
        self.size = size

    def pick(self, *options: T) -> T:
        return self.rng.choice(options)

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def length(self, least: float, most: float) -> int:
        """Draw log-uniformly. A third are powers of two, which users favour and caches do not."""
        most = max(1, most)
        exponent = self.rng.uniform(math.log2(min(least, most)), math.log2(most))
        power = int(2 ** round(exponent))
        return power if self.rng.random() < 1 / 3 and least <= power <= most else round(2**exponent)

    def shape(self, least_rank: int = 1, size: int = 0) -> Shape:
        size = size or self.size
        side = math.isqrt(size)
        forms = {form: share for form, share in FORMS.items() if form != "long" or least_rank < 2}
        match self.weighted(forms):
            case "long":
                return (size,)
            case "square":
                return (self.length(side * 0.9, side * 1.1),) * 2
            case "short":
                last = self.pick(2, 3, 3, 4)
                return size // last, last
            case "batched":
                rows, columns = (self.length(4, size**0.4) for _ in range(2))
                return size // (rows * columns), rows, columns
            case form:
                few = self.length(8, side / 3)
                return (size // few, few) if form == "tall" else (few, size // few)

    def array(self, shape: Shape, values: Values = ANY, dtype: str = "") -> Operand:
        layout = self.weighted(LAYOUTS)
        layout = "C" if layout == "transposed" and len(shape) < 2 else layout
        return Operand(shape, dtype or self.dtype, values, layout)

    def positions(self, shape: Shape, limit: int) -> Operand:
        return Operand(shape, "i64", between(0, limit - 1), "C")

    def one(self, values: Values = ANY, least_rank: int = 1) -> Inputs:
        return {"a": self.array(self.shape(least_rank), values)}

    def vector(self, values: Values = ANY) -> Inputs:
        return {"a": self.array((self.size,), values)}

    def alike(self, *values: Values, shape: Shape = ()) -> Inputs:
        """Draw `a`, `b` and so on, of one shape."""
        shape = shape or self.shape()
        return {name: self.array(shape, each) for name, each in zip("abcd", values, strict=False)}

    def pair(
        self, left: Values = ANY, right: Values = ANY, number: float | None = None, dtype: str = ""
    ) -> Inputs:
        """Draw `a`, and a `b` that broadcasts to it. That may be the number, if there is one."""
        shape = self.shape()
        partner = self.weighted(PARTNERS)
        if partner == "number" and number is not None:
            return {"a": self.array(shape, left), "b": number}
        shapes = {"row": shape[-1:], "column": (*shape[:-1], 1)} if len(shape) > 1 else {}
        return {
            "a": self.array(shape, left),
            "b": self.array(shapes.get(partner, shape), right, dtype),
        }

    def along(self, values: Values = ANY, least_rank: int = 1, least: int = 1) -> Inputs:
        """Draw `a`, and an `axis` of length `n`, which is at least `least`. Half are the last."""
        shape = self.shape(least_rank)
        axes = [axis for axis, length in enumerate(shape) if length >= least]
        if not axes:
            return self.along(values, least_rank, least)
        axis = self.pick(axes[-1], self.pick(*axes[:-1] or axes))
        return {"a": self.array(shape, values), "axis": axis, "n": shape[axis]}

    def over(self, values: Values = ANY, several: bool = True) -> Inputs:
        """Draw `a`, and the `axis` of a reduction: one, all for a quarter, or two of a batch."""
        inputs = self.along(values)
        rank, share = len(inputs["a"].shape), self.rng.random()
        if share < 0.25 or rank == 1:
            return {"a": inputs["a"], "axis": None}
        if share < 0.5 and rank == 3 and several:
            return {"a": inputs["a"], "axis": self.pick((1, 2), (0, 1), (0, 2))}
        return {"a": inputs["a"], "axis": inputs["axis"]}

    def factors(self) -> Values:
        """Return values whose product is neither zero nor infinite."""
        return between(1 - self.size**-0.5, 1 + self.size**-0.5)

    def rolling(self, values: Values = ANY) -> Inputs:
        """Draw as `along`, with a `window`."""
        inputs = self.along(values, least=16)
        return {**inputs, "window": self.length(3, min(100, inputs["n"] // 2))}

    def masked(self, *values: Values) -> Inputs:
        """Draw as `alike`, with a `mask`."""
        inputs = self.alike(*values)
        share = self.pick(0.05, 0.5, 0.5, 0.95)
        return {**inputs, "mask": self.array(inputs["a"].shape, chance(share), "bool")}

    def rows(self) -> Inputs:
        """Draw `a`, an `index` of half of its rows with repeats, and a `mask` of its rows."""
        a = self.array(self.shape())
        index = self.positions((a.shape[0] // 2 + 1,), a.shape[0])
        return {"a": a, "index": index, "mask": self.array(a.shape[:1], ANY, "bool")}

    def taken(self, each_lane: bool = False) -> Inputs:
        """Draw as `along`, with an `index` into the axis: a vector, or one for each lane."""
        inputs = self.along()
        shape = inputs["a"].shape if each_lane else (inputs["n"],)
        return {**inputs, "index": self.positions(shape, inputs["n"])}

    def points(self) -> Inputs:
        """Draw a matrix `a`, and the coordinates `i` and `j` of some elements."""
        shape = self.shape(least_rank=2)[-2:]
        shape = (self.size // shape[1], shape[1])
        i, j = (self.positions((self.size // 4,), length) for length in shape)
        return {"a": self.array(shape), "i": i, "j": j}

    def segments(self, values: Values = ANY) -> Inputs:
        """Draw rows `a`, and their `ids` among `count` groups of 40 or more on average."""
        width = self.pick(1, self.length(2, 64))
        rows = self.size // width
        count = self.length(2, rows / 40)
        a = self.array((rows,) if width == 1 else (rows, width), values)
        return {"a": a, "ids": self.positions((rows,), count), "count": count}

    def labels(self) -> Values:
        """Return integers that repeat, from very often to seldom."""
        return between(0, self.length(10, self.size))

    def lookup(self, values: Values) -> Inputs:
        """Draw a sorted `table`, from short to as long as the queries `a`."""
        table = Operand((self.length(10, self.size),), self.dtype, SORTED, "C")
        return {"a": self.array((self.size,), values), "table": table}

    def picture(self, dtype: str = "") -> Inputs:
        height = math.isqrt(self.size // 4)
        return {"a": self.array((height, height * 4 // 3, 3), ANY, dtype)}

    def table(self, most_columns: int, values: Values = ANY) -> Inputs:
        """Draw a matrix `a` with at least four rows to a column."""
        columns = self.length(2, min(most_columns, math.isqrt(self.size) / 2))
        return {"a": self.array((self.size // columns, columns), values)}

    def matrices(self, values: Values = ANY, tall: bool = False, batched: bool = True) -> Inputs:
        """Draw one square `a`, or a batch of small ones, or perhaps a tall one."""
        form = self.weighted({"square": 3, "batched": batched, "tall": 2 * tall})
        if form == "tall":
            return self.table(200)
        side = math.isqrt(self.size) if form == "square" else self.length(2, 32)
        batch = () if form == "square" else (self.size // side**2,)
        return {"a": self.array((*batch, side, side), values)}

    def system(self, values: Values, tall: bool = False, batched: bool = True) -> Inputs:
        """Draw matrices `a`, and one or more right-hand sides `b`."""
        a = (self.table(200) if tall else self.matrices(values, batched=batched))["a"]
        sides = self.pick(1, self.length(1, a.shape[-1]))
        return {"a": a, "b": self.array((*a.shape[:-1], sides))}

    def product(self, form: str) -> Inputs:
        """Draw the factors `a` and `b` of a matrix product."""
        side = self.length(math.isqrt(self.size) * 0.9, math.isqrt(self.size) * 1.1)
        few = self.length(8, min(side / 2, 256))
        many = self.size // few
        depth = self.length(side / 4, side * 4)
        width = self.size // depth
        small = self.length(2, 64)
        batch = self.size // small**2
        some = self.length(2, 16)
        shapes: dict[str, tuple[Shape, Shape]] = {
            "square": ((side, side), (side, side)),
            "tall": ((many, few), (few, self.length(2, few))),
            "deep": ((few, many), (many, self.length(2, few))),
            "layer": ((self.length(8, min(depth, width, 256)), depth), (depth, width)),
            "row": ((1, depth), (depth, width)),
            "vector": self.pick(((width, depth), (depth,)), ((many, few), (few,))),
            "left vector": self.pick(((depth,), (depth, width)), ((many,), (many, few))),
            "batched": ((batch, small, small), (batch, small, small)),
            "shared": ((some, max(2, min(depth, width) // some), depth), (depth, width)),
            "points": ((self.size // 3, 3), (3, 3)),
        }
        return {name: self.array(shape) for name, shape in zip("ab", shapes[form], strict=True)}

    def clouds(self) -> Inputs:
        """Draw two sets of points, with `size` pairs between them."""
        side = math.isqrt(self.size)
        count, dimensions = self.pick(side, self.length(8, side)), self.length(2, 128)
        rows = min(self.size // count, 10**7 // dimensions)
        return {"a": self.array((rows, dimensions)), "b": self.array((count, dimensions))}

    def signal(self, rank: int = 1) -> Inputs:
        """Draw `a` for a transform of its last `rank` axes.

        Their lengths are powers of two, round numbers, or as they come.
        """

        def tidy(length: int) -> int:
            unit = int(10 ** (len(str(length)) - 1))
            power = 1 << (length.bit_length() - 1)
            return self.pick(power, power, length // unit * unit, length)

        whole = round(self.size ** (1 / rank))
        lengths = (tidy(self.pick(whole, self.length(min(64, whole), whole))),) * rank
        batch = self.size // math.prod(lengths)
        return {"a": self.array((batch, *lengths) if batch > 1 else lengths), "n": lengths[-1]}

    def images(self, kernel: int = 0, depthwise: bool = False) -> Inputs:
        """Draw a batch `a` of `[n, channels, side, side]`, and weights `b` if there is a kernel."""
        channels = self.pick(3, self.length(8, min(128, self.size / 64)))
        side = self.length(4, min(112, math.isqrt(self.size // channels) / 2)) * 2
        a = self.array((max(1, self.size // (channels * side**2)), channels, side, side))
        shape = (channels, 1 if depthwise else channels, kernel, kernel)
        weights = {"b": Operand(shape, self.dtype, ANY, "C")} if kernel else {}
        return {"a": a, "side": side, **weights}
