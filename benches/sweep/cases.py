"""The cases of a seed. Each depends only on the seed, its number and the table."""

import bisect
import itertools
import math
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from . import values
from .operands import Draw, Inputs, Operand
from .table import DTYPES, FAMILIES, ROWS, Row

LEAST_SIZE = 10**4


@dataclass(frozen=True)
class Case:
    seed: int
    number: int
    row: Row
    dtype: str
    size: int
    inputs: Inputs

    @property
    def operands(self) -> dict[str, Operand]:
        return {name: each for name, each in self.inputs.items() if isinstance(each, Operand)}

    def describe(self) -> str:
        inputs = [f"{name}={each}" for name, each in self.inputs.items()]
        return ", ".join(inputs if self.operands else [self.dtype, *inputs])


def _case(seed: int, number: int, row: Row, draw: Draw) -> Case:
    names = {name: getattr(draw, name) for name in dir(draw) if name[0] != "_"}
    inputs = eval(f"dict({row.operands})", {**vars(values), **names})
    # A method may draw more than the row has a use for.
    expressions = " ".join(itertools.chain(*row.spellings.values()))
    used = set(re.findall(r"\w+", expressions))
    inputs = {name: each for name, each in inputs.items() if name in used}
    return Case(seed, number, row, draw.dtype, draw.size, inputs)


def _shares() -> list[float]:
    totals = {name: sum(row.weight for row in ROWS if row.family == name) for name in FAMILIES}
    return [FAMILIES[row.family] * row.weight / totals[row.family] for row in ROWS]


def drawn(seed: int, count: int) -> Iterator[Case]:
    """Yield the first cases of a seed.

    The row and the size step round their ranges by irrational amounts, from a random start. So any
    run has close to its share of each family and of each size, and means differ less between seeds.
    """
    ends = list(itertools.accumulate(_shares()))
    starts = random.Random(seed)
    row_start, size_start = starts.random(), starts.random()
    for number in range(count):
        row_place = (row_start + number * (math.sqrt(5) - 1) / 2) % 1
        size_place = (size_start + number * math.sqrt(2)) % 1
        row = ROWS[bisect.bisect_left(ends, row_place * ends[-1])]
        size = round(LEAST_SIZE * (row.most / LEAST_SIZE) ** size_place)
        rng = random.Random(f"{seed} {number}")
        (dtype,) = rng.choices(row.dtypes, [DTYPES[each][1] for each in row.dtypes])
        yield _case(seed, number, row, Draw(rng, dtype, size))


def smallest(seed: int) -> Iterator[Case]:
    """Yield a case of the least size for each dtype of each row."""
    pairs = ((row, dtype) for row in ROWS for dtype in row.dtypes)
    for number, (row, dtype) in enumerate(pairs):
        yield _case(seed, number, row, Draw(random.Random(f"{seed} {number}"), dtype, LEAST_SIZE))
