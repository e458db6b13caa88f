"""Random shapes, values and arguments, some of which are wrong on purpose."""

from collections.abc import Sequence
from random import Random

import numpy as np
from dtypes import BOOL, COMPLEX, INEXACT, INTEGER, Arr, DType, limits

Shape = tuple[int, ...]

# These reach the vector, tiled, short-row and threaded paths, with ragged edges.
LARGE = [(4099,), (140_001,), (67, 131), (263, 259), (23_003, 3), (3, 23_003), (9, 2, 35, 3)]
LARGE += [(5, 130, 2, 53), (700, 100)]


class Draw(Random):
    """The source of one case."""

    def __init__(self, seed: str, dtype: DType, small: bool) -> None:
        super().__init__(seed)
        self.dtype, self.small = dtype, small
        self.numbers = np.random.default_rng(self.getrandbits(64))

    def chance(self, share: float) -> bool:
        return self.random() < share

    def slips(self) -> bool:
        """Tells whether to make a mistake."""
        return self.chance(0.04)

    def length(self, most: int, least: int = 0) -> int:
        if self.chance(0.15):
            return max(least, self.choice([0, 1, 1]))
        return self.randint(max(least, 1), max(least, min(most, 3) if self.small else most))

    def shape(self, least: int = 0, large: bool = True) -> Shape:
        """Returns a shape with at least `least` axes."""
        if large and not self.small and self.chance(0.08):
            return self.choice([shape for shape in LARGE if len(shape) >= least])
        rank = max(
            least, self.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 7][: 7 if self.small else 12])
        )
        return tuple(self.length([1, 150, 40, 9, 5, 4, 3, 2][rank]) for _ in range(rank))

    def spoil(self, shape: Shape) -> Shape:
        """Returns the shape, or now and then one that does not fit it."""
        if not self.slips():
            return shape
        return (*shape[:-1], shape[-1] + 2) if shape else (2,)

    def partner(self, shape: Shape) -> Shape:
        """Returns a shape that nearly always broadcasts to `shape`."""
        if self.chance(0.5):
            shape = tuple(self.choice([n, n, 1]) for n in shape[self.randint(0, len(shape)) :])
        return self.spoil(shape)

    def position(self, length: int) -> int:
        """Returns a position on an axis, or an axis of a rank."""
        if length == 0 or self.slips():
            return self.choice([length, -length - 1])
        return self.randrange(-length, length)

    def axes(self, rank: int, count: int | None = None) -> list[int]:
        axes = self.sample(range(rank), self.randint(0, rank) if count is None else count)
        axes = [axis - self.choice([0, rank]) for axis in axes]
        return [*axes, self.position(rank)] if self.slips() else axes

    def positions(self, length: int, shape: Shape) -> Arr:
        positions = np.array(self.numbers.integers(-length, max(length, 1), shape))
        if positions.size and self.slips():
            positions.flat[self.randrange(positions.size)] = self.choice([length, -length - 1])
        return positions

    def values(self, shape: Shape, kinds: str = "any", dtype: DType | None = None) -> Arr:
        """Returns values that are `whole` and small, `finite`, or also may be `nan`, `infinite`,
        or of `any` size. Some axes may be broadcast."""
        dtype = self.dtype if dtype is None else dtype
        own = tuple(min(n, self.choice([n, 1])) for n in shape) if self.chance(0.1) else shape
        if dtype == BOOL:
            values: Arr = self.numbers.random(own) < self.choice([0, 0.1, 0.5, 0.5, 1])
        elif dtype in INTEGER and kinds != "whole" and self.chance(0.4):
            info = np.iinfo(dtype)
            values = self.numbers.integers(info.min, info.max, own, dtype, endpoint=True)
            values = self.sprinkle(values, [info.min, info.max, 0, 1, max(info.min, -1)])
        elif dtype in COMPLEX:
            kinds = kinds if kinds == "whole" else "finite"
            values = self.reals(own, kinds, dtype) + 1j * self.reals(own, kinds, dtype)
        elif dtype in INEXACT:
            values = self.reals(own, kinds, dtype)
        else:
            values = self.numbers.integers(0 if dtype.kind == "u" else -5, 6, own)
        return np.broadcast_to(np.asarray(values).astype(dtype), shape)

    def reals(self, shape: Shape, kinds: str, dtype: DType) -> Arr:
        if kinds == "whole":
            return np.array(self.numbers.integers(-4, 5, shape), float)
        values = np.array(
            self.numbers.normal(self.choice([0, 0, 3]), self.choice([0.1, 1, 9]), shape)
        )
        if self.chance(0.25):
            values = np.round(2 * values) / 2
        _, least, most = limits(dtype)
        if kinds == "any" and self.chance(0.2):
            values = values * np.exp(self.numbers.uniform(np.log(least), np.log(most), shape))
        special = [0.0, -0.0, 1.0, -1.0, np.nan, np.inf, -np.inf, least, -least, most, -most]
        count = {"finite": 4, "nan": 5, "infinite": 7, "any": len(special)}[kinds]
        return self.sprinkle(values, special[:count])

    def sprinkle(self, values: Arr, special: Sequence[float]) -> Arr:
        values = np.asarray(values)
        share = self.choice([0, 0, 1 / max(values.size, 1), 0.3])
        chosen = self.numbers.choice(np.array(special, values.dtype), values.shape)
        return np.where(self.numbers.random(values.shape) < share, chosen, values)

    def array(self, kinds: str = "any", least: int = 0, large: bool = True) -> Arr:
        return self.values(self.shape(least, large), kinds)

    def pair(self, kinds: str = "any") -> tuple[Arr, Arr]:
        """Returns two arrays that nearly always broadcast together."""
        shape = self.shape()
        first = self.partner(shape) if self.chance(0.3) else shape
        return self.values(first, kinds), self.values(self.partner(shape), kinds)

    def selectors(self, shape: Shape, lists: bool) -> str:
        """Returns what would stand between NumPy's brackets."""

        def one(n: int) -> str:
            start, stop = (self.choice(["", self.randint(-n - 2, n + 2)]) for _ in range(2))
            step = 0 if self.chance(0.01) else self.choice(["", "", 2, 3, -1, -2])
            options = [":", f"{start}:{stop}:{step}", f"{start}:{stop}:{step}", self.position(n)]
            listed = [self.position(n) for _ in range(self.length(4))]
            return str(listed if lists and self.chance(0.4) else self.choice(options))

        items = [one(n) for n in self.spoil(shape)]
        first = self.randint(0, len(items))
        items[first : self.randint(first, len(items))] = ["..."] if self.chance(0.5) else []
        if self.chance(0.2):
            items.insert(self.randint(0, len(items)), "None")
        return ", ".join(items)
