"""Seeded random draws, under the names of NumPy's `Generator`. The numbers differ from NumPy's."""

import itertools
import math
import operator
import secrets

from . import _native
from ._arguments import ArrayLike, DTypeLike, Shape, to_shape
from ._compiling import COMPILING
from ._creation import arange, asarray
from ._dtypes import float64, int64
from ._manipulation import broadcast_shapes, broadcast_to, moveaxis, reshape, take
from ._native import Array

__all__ = ["Generator", "default_rng"]


def _shape(size: Shape | None, *parameters: ArrayLike) -> tuple[int, ...]:
    if size is None:
        return broadcast_shapes(*(asarray(each).shape for each in parameters))
    return to_shape(size)


_REPEATS = (
    "a compiled function would repeat these draws at each call; "
    "draw outside it, and pass it the array"
)


class Generator:
    """A source of draws. One seed gives the same draws on any number of threads.

    A compiled function would repeat its draws, so it takes them as arguments.
    """

    def __init__(self, seed: int, draws: int = 0) -> None:
        if not 0 <= operator.index(seed) < 2**64:
            raise ValueError(f"a seed is from 0 to 2**64 - 1, not {seed}")
        self._seed = seed
        # Threads that share it each get a number of their own.
        self._numbers = itertools.count(draws)
        self._draws = draws
        self._made_in = COMPILING.get()

    def __reduce__(self) -> tuple[object, ...]:
        return Generator, (self._seed, self._draws)

    def _key(self) -> Array:
        if COMPILING.get() not in (None, self._made_in):
            raise RuntimeError(_REPEATS)
        number = next(self._numbers)
        self._draws = number + 1
        return _native.key(self._seed, number)

    def _draw(
        self, name: str, a: ArrayLike, b: ArrayLike, size: Shape | None, dtype: DTypeLike
    ) -> Array:
        return _native.continuous(self._key(), a, b, name, _shape(size, a, b), dtype)

    def random(self, size: Shape | None = None, dtype: DTypeLike = float64) -> Array:
        """Draw evenly from 0 up to 1."""
        return self._draw("uniform", 0.0, 1.0, size, dtype)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Shape | None = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Draw evenly from `low` up to `high`."""
        if _shape(None, low, high) == ():
            return self._draw("uniform", low, high, size, dtype)
        shape = _shape(size, low, high)
        start, end = (broadcast_to(asarray(each, dtype), shape) for each in (low, high))
        return start + (end - start) * self.random(shape, dtype)

    def standard_normal(self, size: Shape | None = None, dtype: DTypeLike = float64) -> Array:
        """Draw from the normal distribution of mean 0 and deviation 1."""
        return self._draw("normal", 0.0, 1.0, size, dtype)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Shape | None = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Draw from a normal distribution."""
        return self._draw("normal", loc, scale, size, dtype)

    def multivariate_normal(
        self, mean: ArrayLike, cov: ArrayLike, size: Shape | None = None
    ) -> Array:
        """Draw vectors from a normal distribution, along a last axis."""
        return self._draw("multivariate_normal", mean, cov, _shape(size), float64)

    def lognormal(
        self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Shape | None = None
    ) -> Array:
        """Draw e to the power of `normal` draws."""
        return self._draw("lognormal", mean, sigma, size, float64)

    def truncated_normal(
        self,
        low: float,
        high: float,
        loc: float = 0.0,
        scale: float = 1.0,
        size: Shape | None = None,
    ) -> Array:
        """Draw from the part of a normal distribution that lies from `low` to `high`."""
        return _native.truncated_normal(self._key(), loc, scale, low, high, _shape(size))

    def chisquare(self, df: float, size: Shape | None = None) -> Array:
        """Draw from the chi-squared distribution of so many degrees of freedom."""
        return self._draw("chisquare", df, 0.0, size, float64)

    def standard_t(self, df: float, size: Shape | None = None) -> Array:
        """Draw from Student's distribution of so many degrees of freedom."""
        return self._draw("standard_t", df, 0.0, size, float64)

    def dirichlet(self, alpha: ArrayLike, size: Shape | None = None) -> Array:
        """Draw shares that add up to 1, along a last axis."""
        return self._draw("dirichlet", alpha, 0.0, _shape(size), float64)

    def exponential(self, scale: float = 1.0, size: Shape | None = None) -> Array:
        """Draw from the exponential distribution of this mean."""
        return self.gamma(1.0, scale, size)

    def gamma(self, shape: float, scale: float = 1.0, size: Shape | None = None) -> Array:
        """Draw from a gamma distribution."""
        return self._draw("gamma", shape, scale, size, float64)

    def beta(self, a: float, b: float, size: Shape | None = None) -> Array:
        """Draw from a beta distribution."""
        return self._draw("beta", a, b, size, float64)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Shape | None = None,
        dtype: DTypeLike = int64,
        endpoint: bool = False,
    ) -> Array:
        """Draw integers evenly from `low` up to `high`, or from 0 up to `low`."""
        first, end = map(operator.index, (0, low) if high is None else (low, high))
        return _native.integers(
            self._key(), first, end if endpoint else end - 1, _shape(size), dtype
        )

    def binomial(self, n: int, p: float, size: Shape | None = None) -> Array:
        """Draw the number of successes in `n` trials."""
        return _native.binomial(self._key(), n, p, _shape(size))

    def poisson(self, lam: float = 1.0, size: Shape | None = None) -> Array:
        """Draw from the Poisson distribution of this mean."""
        return _native.poisson(self._key(), lam, _shape(size))

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """Return a copy that is shuffled along an axis, or the integers below `x`, shuffled."""
        x = asarray(x)
        if x.ndim == 0:
            return _native.permutation(self._key(), operator.index(x))
        return take(x, self.permutation(len(moveaxis(x, axis, 0))), axis)

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Shuffle an array along an axis, in place."""
        x[...] = self.permutation(x, axis)

    def choice(
        self, a: ArrayLike, size: Shape | None = None, replace: bool = True, p: ArrayLike = None
    ) -> Array:
        """Draw rows of an array, or integers below `a`: evenly, or in proportion to `p`."""
        population = asarray(a)
        population = population if population.ndim else arange(operator.index(population))
        shape = _shape(size)
        count = math.prod(shape)
        if p is not None and not replace:
            raise ValueError("choice: a draw in proportion to `p` needs `replace=True`")
        if p is not None:
            drawn = _native.weighted_choice(self._key(), population, asarray(p, float64), count)
        elif replace:
            drawn = take(population, self.integers(len(population), size=count), 0)
        else:
            drawn = _native.distinct_choice(self._key(), population, count)
        return reshape(drawn, shape + population.shape[1:])


def default_rng(seed: int | None = None) -> Generator:
    """Return a generator. Without a seed, it takes one from the system."""
    if seed is None and COMPILING.get() is not None:
        raise RuntimeError(_REPEATS)
    return Generator(secrets.randbits(64) if seed is None else seed)
