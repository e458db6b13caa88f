"""The elements of an operand."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# An array or a result of any of the libraries.
Foreign: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Values:
    """A distribution, and what is then done to its draws.

    Integers and flags are always even over the range, as far as their dtype reaches.
    """

    law: Literal["normal", "even", "logarithmic"]
    low: float
    high: float
    then: Literal["", "sorted", "gaps", "invertible", "definite", "triangular", "factor"] = ""

    def draw(self, rng: np.random.Generator, shape: Shape, dtype: np.dtype[Any]) -> Array:
        if dtype.kind == "b":
            return rng.random(shape, np.float32) < (self.high if self.law == "even" else 0.5)
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            low, high = max(int(self.low), limits.min), min(int(self.high), limits.max)
            x: Array = rng.integers(low, high, shape, dtype, endpoint=True)
        elif dtype.kind == "c":
            x = self._real(rng, shape) + 1j * self._real(rng, shape)
        else:
            x = self._real(rng, shape)
        return self._finished(rng, x).astype(dtype, copy=False)

    def _real(self, rng: np.random.Generator, shape: Shape) -> Array:
        if self.law == "normal":
            return rng.standard_normal(shape)
        if self.law == "even":
            return rng.uniform(self.low, self.high, shape)
        return np.exp(rng.uniform(np.log(self.low), np.log(self.high), shape))

    def _finished(self, rng: np.random.Generator, x: Array) -> Array:
        if not self.then:
            return x
        if self.then == "sorted":
            return np.sort(x)
        if self.then == "gaps":
            # One in twenty is NaN. They lie on one colour of a chessboard, and so fill no lane.
            places = sum(np.indices(x.shape, np.int32, sparse=True))
            return np.where((places % 2 == 1) & (rng.random(x.shape) < 0.1), np.nan, x)
        # Matrices near the identity are well conditioned, so that results can be compared.
        side = x.shape[-1]
        near: Array = np.eye(side) + x / np.sqrt(side) / (3 if x.dtype.kind == "c" else 2)
        if self.then == "invertible":
            # A solver must then exchange rows, as it must for most matrices.
            return near[..., rng.permutation(side), :]
        if self.then == "triangular":
            return np.tril(near)
        definite: Array = (near + near.mT.conj()) / 2
        return definite if self.then == "definite" else np.linalg.cholesky(definite)


def between(low: float, high: float) -> Values:
    """Even over a range, with both ends if they are integers."""
    return Values("even", low, high)


def chance(share: float) -> Values:
    """Flags, of which this share is set."""
    return Values("even", 0, share)


ANY = Values("normal", -1000, 1000)
# Their sums do not cancel, so an error can be judged against the result.
OFFSET = between(-1, 3)
UNIT = between(-0.999, 0.999)
SHARES = between(0.001, 0.999)
POSITIVE = between(1, 10)
# These two reach beyond the short paths of the logarithms, and of the circular functions.
MAGNITUDES = Values("logarithmic", 1e-3, 1e3)
ANGLES = between(-100, 100)
# Floats are as `ANY`, and wide integers seldom repeat.
KEYS = Values("normal", -1e9, 1e9)
SORTED = Values("normal", -1e9, 1e9, "sorted")
GAPS = Values("even", -1, 3, "gaps")
INVERTIBLE = Values("even", -1, 1, "invertible")
DEFINITE = Values("even", -1, 1, "definite")
TRIANGULAR = Values("even", -1, 1, "triangular")
FACTOR = Values("even", -1, 1, "factor")
