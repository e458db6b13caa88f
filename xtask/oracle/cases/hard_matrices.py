"""Hard cases of decompositions: badly scaled, graded, rank-deficient and structured matrices.

Each has an answer that is known exactly, or is judged by its residual in extended precision.
"""

from typing import Any

import numpy as np
from algebra import adjoint
from case import Case, Near, hard
from draw import Draw
from dtypes import COMPLEX, Arr, eps, limits, real_of, wide
from hard_values import FULL, extended, many
from scipy import linalg, optimize


def order(draw: Draw) -> int:
    return draw.randint(2, 8 if draw.small else draw.choice([8, 8, 40, 40, 110]))


def gaussian(draw: Draw, *shape: int) -> Arr:
    real, imaginary = draw.numbers.normal(size=(2, *shape))
    return np.asarray(real + 1j * imaginary if draw.dtype in COMPLEX else real)


def structured(draw: Draw, n: int) -> Arr:
    """Returns a Hermitian matrix with repeated or vanishing eigenvalues."""
    i, j = np.indices((n, n))
    cut, size = draw.randint(1, n - 1), draw.randint(2, 5)
    thin = np.round(3 * gaussian(draw, n, 2))
    choices = [
        np.ones((n, n)),
        (i < cut) != (j < cut),
        i // size == j // size,
        i % size != j % size,
        (i == 0) != (j == 0),
        abs(i - j) == 1,
        i + j == n - 1,
        1 / (i + j + 1),
        np.minimum(i, j),
        thin @ adjoint(thin),
    ]
    return wide(np.asarray(draw.choice(choices)))


def graded(draw: Draw, n: int) -> Arr:
    """Returns a Hermitian matrix whose elements fall through up to the whole range of the type."""
    least = limits(draw.dtype)[1]
    sizes = least ** (draw.uniform(0.1, 0.5) * np.linspace(0, 1, n))
    sizes = draw.choice([sizes, sizes[::-1], draw.numbers.permutation(sizes)])
    a = np.triu(np.tril(draw.choice([gaussian(draw, n, n), np.ones((n, n))])), -draw.choice([1, n]))
    return np.asarray((a + adjoint(a)) * sizes * sizes[:, None])


def hermitian(draw: Draw) -> Arr:
    a = draw.choice([structured, graded])(draw, order(draw))
    size = limits(draw.dtype)[2] ** draw.choice([0, 0, 0.8, -0.5])
    a = np.asarray(size * a).astype(draw.dtype)
    return np.asarray(np.tril(a, -1) + adjoint(np.tril(a, -1)) + np.diag(a.diagonal().real))


def within(value: object, a: Arr, size: float, dtype: np.dtype[Any] | None = None) -> Near:
    """Allows LAPACK's test ratio of 30."""
    dtype = np.asarray(value).dtype if dtype is None else dtype
    return Near(value, dtype, 0, 30 * max(a.shape) * eps(a.dtype) * size)


@hard(FULL, "eigh eigvalsh svd svdvals")
def symmetric(draw: Draw, name: str) -> Case:
    a = hermitian(draw)
    if name.startswith("svd") and draw.chance(0.5):
        a = np.triu(a)[:, : draw.randint(1, len(a))]
    values = np.linalg.svdvals(wide(a)) if name.startswith("svd") else np.linalg.eigvalsh(wide(a))
    size = abs(values).max()

    def digest(found: list[Arr]) -> list[Any]:
        if len(found) == 1:
            return found
        u, s, vt = found if name == "svd" else (found[1], found[0], adjoint(found[1]))
        u, vt = extended(u), extended(vt)
        return [s, wide(u * s @ vt), wide(adjoint(u) @ u), wide(vt @ adjoint(vt))]

    unit = np.eye(a.shape[1], dtype=wide(a).dtype)
    factors = [within(wide(a), a, size), within(unit, a, 1), within(unit, a, 1)]
    wanted = [within(values, a, size, real_of(a.dtype)), *factors]
    return Case([a], ["Lower"], lambda: wanted[: 1 if "vals" in name else 4], digest)


@hard(FULL, "eig eigvals")
def general(draw: Draw, name: str) -> Case:
    """The matrix is triangular or similar to a normal one, so its eigenvalues are well defined."""
    n, kind = order(draw), draw.choice(["hermitian", "scaled", "circulant", "triangular"])
    units = np.ones(n)
    if kind == "scaled":
        b = gaussian(draw, n, n)
        b = (b + adjoint(b)).astype(draw.dtype)
        units = 2.0 ** np.round(draw.numbers.uniform(0, 0.45 * np.log2(limits(draw.dtype)[2]), n))
    elif kind == "circulant":
        b = linalg.circulant(draw.numbers.random(n) < draw.choice([2 / n, 0.5])).astype(draw.dtype)
    elif kind == "triangular":
        shuffle = draw.numbers.permutation(n)
        b = np.round(np.tril(gaussian(draw, n, n)))[shuffle][:, shuffle].astype(draw.dtype)
    else:
        b = hermitian(draw)
        n, units = len(b), np.ones(len(b))
    a = (b * (units[:, None] / units)).astype(draw.dtype)
    known = {"circulant": np.fft.fft(wide(b[:, 0])), "triangular": b.diagonal()}
    values = known[kind] if kind in known else np.linalg.eigvalsh(wide(b))
    size, dtype = float(np.linalg.norm(wide(b), 2)), np.result_type(a.dtype, np.complex64)

    def digest(found: list[Arr]) -> list[Any]:
        gaps = abs(values[:, None] - wide(found[0]))
        matched = found[0][optimize.linear_sum_assignment(gaps)[1]]
        vectors = [extended(part) / units[:, None] for part in found[1:]]
        vectors = [v / np.linalg.norm(v, axis=0) for v in vectors]
        return [matched, *(wide(extended(b) @ v - v * found[0]) for v in vectors)]

    wanted = [within(values, a, size, dtype), within(np.zeros((n, n), complex), a, size)]
    return Case([a], [], lambda: wanted if name == "eig" else wanted[0], digest)


@hard(FULL, "matrix_rank pinv lstsq")
def deficient(draw: Draw, name: str) -> Case:
    """The matrix is `base @ mixing`, where both have full rank and no product is rounded."""
    rows = max(many(draw), 25)
    k = np.arange(rows)
    if draw.chance(0.3):
        base = np.stack([np.ones(rows), 2000 + k % 25], 1)
        mixing = np.eye(2)
    else:
        rank = draw.randint(1, 4)
        base = (k[:, None] % rank == np.arange(rank)) * draw.choice([1, 3, 7])
        extra = draw.numbers.integers(-2, 3, (rank, draw.randint(0, 2)))
        mixing = np.concatenate([np.eye(rank), extra, np.ones((rank, 1))], 1)
    a = (base @ mixing).astype(draw.dtype)
    if name == "matrix_rank":
        return Case([a if draw.chance(0.7) else a.T], [], lambda: np.int64(len(mixing)))
    truth = draw.numbers.integers(1, 9, len(mixing)) / 2
    shortest = np.linalg.pinv(mixing) @ truth
    b = (base @ truth).astype(draw.dtype)
    # The fit of a line to years has a condition of some thousands, once its columns are scaled.
    slack = (2 * eps(a.dtype) + 1e-8) * abs(shortest).max()
    if name == "pinv":

        def digest(found: list[Arr]) -> list[Any]:
            return [wide((extended(found[0]) * b).sum(-1))]

        rounding = 2 * eps(a.dtype) * (abs(np.linalg.pinv(wide(a))) * abs(b)).sum(-1)
        return Case([a], [], lambda: Near(shortest, wide(a).dtype, 0, slack + rounding), digest)
    if draw.chance(0.5):
        noise = eps(a.dtype) * draw.numbers.normal(size=(rows, 1))
        a, shortest = np.concatenate([a, noise.astype(a.dtype)], 1), np.append(shortest, 0)
    elif mixing.shape == (2, 2):
        # A column that matters may be in any units.
        units = 2.0 ** draw.numbers.integers(-50, 50, 2)
        a, shortest, slack = (a * units).astype(a.dtype), shortest / units, slack / units
    return Case([a, b], [], lambda: [Near(shortest, a.dtype, 0, slack), np.int64(len(mixing))])
