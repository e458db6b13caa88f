"""Cases of products and decompositions."""

from collections.abc import Callable
from typing import Any

import differences as ours
import numpy as np
from case import Case, Near, covers, require
from draw import Draw, Shape
from dtypes import COMPLEX, INEXACT, INTEGER, NUMBER, Arr, DType, eps, real_of, wide, work_of
from scipy import optimize

SUBSCRIPTS = ["ij,jk", "ij->ji", "ii", "ii->i", "i,i", "i,j", "bij,bjk->bik", "ij,ij->i", "ijk->j"]
SUBSCRIPTS += ["ij,jk,kl->li", "...i,...i->...", "i...->...", "iij,jk->ik", ",i->i", "ji,jk"]


def batch_of(draw: Draw) -> Shape:
    return tuple(draw.length(3) for _ in range(draw.choice([0, 0, 0, 1, 2])))


def side(draw: Draw, least: int = 0) -> int:
    return draw.length(draw.choice([5, 5, 5, 20, 20, 100]), least)


def bilinear(
    arrays: list[Arr], arguments: list[Any], function: Callable[..., Any], terms: int
) -> Case:
    """Makes a case whose results are each a sum of some products."""
    dtype = arrays[0].dtype

    def expect() -> object:
        if dtype in INTEGER:
            return np.asarray(function(*arrays)).astype(dtype)
        sizes = function(*(abs(wide(a)) for a in arrays))
        slack = (4 + terms) * eps(work_of(dtype)) * sizes
        return Near(function(*map(wide, arrays)), dtype, 1, slack)

    return Case(arrays, arguments, expect)


@covers(NUMBER, "matmul gemm")
def matmul(draw: Draw, name: str) -> Case:
    batch, m, k, n = batch_of(draw), side(draw), side(draw), side(draw)
    if not draw.small and draw.chance(0.15):
        batch, (m, k, n) = (), draw.sample([410, 70, 33, 1], 3)
    left = (k,) if draw.chance(0.1) else (*batch, m, k)
    right = (k,) if draw.chance(0.2) else (*draw.partner(batch), k + draw.slips(), n)
    if name == "matmul":
        return bilinear([draw.values(shape, "finite") for shape in (left, right)], [], np.matmul, k)

    def gemm(c: Arr, a: Arr, b: Arr, alpha: Arr, beta: Arr) -> object:
        require((a @ b).shape == c.shape)
        return alpha * (a @ b) + beta * c

    shapes = [draw.spoil((*batch, m, n)), (*batch, m, k), (k, n), (), ()]
    return bilinear([draw.values(shape, "finite") for shape in shapes], [], gemm, k)


@covers(NUMBER, "dot outer kron cross trace tensordot")
def product(draw: Draw, name: str) -> Case:
    left, right = (tuple(draw.length(5) for _ in range(draw.randint(0, 3))) for _ in range(2))
    if name == "dot":
        left = (draw.length(draw.choice([50, 100_000])),)
        return bilinear(
            [draw.values(shape, "finite") for shape in (left, draw.spoil(left))], [], np.dot, 20
        )
    if name == "trace":
        a = draw.array("whole", least=2)
        dtype = ours.sum_dtype(a.dtype)
        return Case([a], [], lambda: Near(ours.diagonal(wide(a), 0).sum(-1), dtype, 0.5))
    if name == "cross":
        a, b = (
            draw.values((*shape, 3 + draw.slips()), "whole") for shape in (left, draw.partner(left))
        )
        return Case([a, b], [], lambda: Near(np.cross(a, b), a.dtype))
    if name != "tensordot":
        function = np.kron if name == "kron" else ours.outer
        return bilinear([draw.values(shape, "finite") for shape in (left, right)], [], function, 1)
    axes = draw.sample(range(len(left)), draw.randint(0, len(left)))
    others = list(range(len(right), len(right) + len(axes)))
    arrays = [
        draw.values(shape, "finite")
        for shape in (left, draw.spoil((*right, *(left[i] for i in axes))))
    ]
    return bilinear(arrays, [axes, others], lambda a, b: np.tensordot(a, b, (axes, others)), 125)


@covers(NUMBER, "einsum")
def einsum(draw: Draw, name: str) -> Case:
    subscripts, batch = draw.choice(SUBSCRIPTS), batch_of(draw)
    lengths = {letter: (draw.length(9),) for letter in "bijkl"} | {".": batch}
    terms = subscripts.split("->")[0].replace("...", ".").split(",")
    shapes = [draw.spoil(tuple(n for letter in term for n in lengths[letter])) for term in terms]
    arrays = [draw.values(shape, "finite") for shape in shapes]
    return bilinear(arrays, [subscripts], lambda *arrays: np.einsum(subscripts, *arrays), 81)


@covers(NUMBER, "matrix_power")
def matrix_power(draw: Draw, name: str) -> Case:
    n, power = draw.length(6), draw.randint(0, 3)
    a = draw.values(draw.spoil((*batch_of(draw), n, n)), "whole")
    return bilinear([a], [power], lambda a: np.linalg.matrix_power(a, power), 18)


def adjoint(a: Arr) -> Arr:
    return np.asarray(a.conj().swapaxes(-1, -2))


def matrices(draw: Draw, batch: Shape, m: int, n: int, hermitian: bool = False) -> Arr:
    """Returns matrices whose singular values are from 1 to 2. Now and then one holds NaN."""

    def basis(rows: int) -> Arr:
        real, imaginary = draw.numbers.normal(size=(2, *batch, rows, min(m, n)))
        return np.linalg.qr(real + 1j * imaginary if draw.dtype in COMPLEX else real).Q

    u = basis(m)
    a = (
        u
        * draw.numbers.uniform(1, 2, (*batch, 1, min(m, n)))
        @ adjoint(u if hermitian else basis(n))
    )
    if a.size and draw.slips():
        a.flat[0] = np.nan
    return np.asarray((a + adjoint(a)) / 2 if hermitian else a).astype(draw.dtype)


def near(value: object, dtype: DType, a: Arr) -> Near:
    """Allows LAPACK's test ratio of 30, and for halves the rounding of the factors."""
    room = 30 * max(a.shape[-2:]) * eps(work_of(a.dtype)) + 4 * eps(a.dtype)
    return Near(value, dtype, 0, room * max(1, abs(np.asarray(value)).max(initial=0)))


@covers(INEXACT, "svd svd_full qr qr_full lu")
def factors(draw: Draw, name: str) -> Case:
    m, n = side(draw), side(draw)
    a, k = matrices(draw, batch_of(draw), m, n), min(m, n)
    inner = [m, n] if name.endswith("full") else [k, k]

    def digest(found: list[Arr]) -> list[Any]:
        parts = [wide(part) for part in found]
        if name == "lu":
            return [parts[0] @ np.tril(parts[1]) @ np.triu(parts[2])]
        if name.startswith("qr"):
            return [parts[0] @ np.triu(parts[1]), adjoint(parts[0]) @ parts[0]]
        u, s, vt = parts
        return [
            u[..., :k] * s[..., None, :] @ vt[..., :k, :],
            adjoint(u) @ u,
            vt @ adjoint(vt),
            found[1],
        ]

    def expect() -> object:
        x = ours.decomposable(a)
        units = [np.broadcast_to(np.eye(size), (*a.shape[:-2], size, size)) for size in inner]
        count = {"lu": 1, "qr": 2}.get(name[:2], 4)
        values = near(np.linalg.svdvals(x), real_of(a.dtype), a)
        return [*(near(value, x.dtype, a) for value in (x, *units)), values][:count]

    return Case([a], [], expect, digest)


@covers(INEXACT, "svdvals pinv matrix_rank cond matrix_norm")
def by_singular_values(draw: Draw, name: str) -> Case:
    a = matrices(draw, batch_of(draw), side(draw, 1), side(draw, 1))
    if name in ("pinv", "matrix_rank") and draw.chance(0.3):
        a[..., -1] = 0
    norms = {"Frobenius": "fro", "One": 1, "Infinity": np.inf, "Spectral": 2, "Nuclear": "nuc"}
    norm = draw.choice(list(norms))
    if name == "matrix_norm":
        a = np.nan_to_num(wide(a)).astype(a.dtype)

    def expect() -> object:
        more = {"ord": norms[norm]} if name == "matrix_norm" else {}
        value = getattr(np.linalg, name)(ours.decomposable(a), **more)
        dtype = a.dtype if name == "pinv" else real_of(a.dtype)
        return np.asarray(value, int) if name == "matrix_rank" else near(value, dtype, a)

    return Case([a], [norm] if name == "matrix_norm" else [], expect)


@covers(INEXACT, "inv det slogdet cholesky")
def of_square(draw: Draw, name: str) -> Case:
    n = draw.length(12) if name == "det" else side(draw)
    a = matrices(
        draw, batch_of(draw), n, n + (name != "cholesky" and draw.slips()), name == "cholesky"
    )
    if a.size and name != "slogdet" and draw.slips():
        a[..., -1, :] = 0

    def expect() -> object:
        value = getattr(np.linalg, name)(ours.decomposable(a))
        if name == "slogdet":
            return [near(value[0], a.dtype, a), near(value[1], real_of(a.dtype), a)]
        return near(value, a.dtype, a)

    return Case([a], [], expect)


@covers(INEXACT, "solve solve_triangular lstsq")
def solve(draw: Draw, name: str) -> Case:
    batch, m = () if name == "lstsq" else batch_of(draw), side(draw)
    a = matrices(draw, batch, m, side(draw) if name == "lstsq" else m)
    b = draw.values(
        (m,)
        if draw.chance(0.3)
        else (*draw.partner(batch)[: 2 * len(batch)], m + draw.slips(), draw.length(15, 1)),
        "finite",
    )
    half = draw.choice(["Lower", "Upper"])
    if name == "solve_triangular":
        a = (wide(a) + 3 * np.eye(m)).astype(a.dtype)

    def expect() -> object:
        x = ours.decomposable(a)
        if name == "lstsq":
            fit = np.linalg.lstsq(x, wide(b))
            return [near(fit[0], a.dtype, a), np.int64(fit[2])]
        if name == "solve_triangular":
            x = np.tril(x) if half == "Lower" else np.triu(x)
        return near(np.linalg.solve(x, wide(b)), a.dtype, a)

    return Case([a, b], [half] if name == "solve_triangular" else [], expect)


@covers(INEXACT, "eigh eigvalsh")
def hermitian(draw: Draw, name: str) -> Case:
    n, half = side(draw), draw.choice(["Lower", "Upper"])
    a = matrices(draw, batch_of(draw), n, n)
    read = np.tril(wide(a)) if half == "Lower" else adjoint(np.triu(wide(a)))
    whole = np.tril(read, -1) + adjoint(np.tril(read, -1)) + read.real * np.eye(n)

    def digest(found: list[Arr]) -> list[Any]:
        vectors = [wide(part) for part in found[1:]]
        return [found[0], *(v * wide(found[0])[..., None, :] @ adjoint(v) for v in vectors)]

    def expect() -> object:
        triangle: Any = half[0]
        values = near(np.linalg.eigvalsh(ours.decomposable(a), triangle), real_of(a.dtype), a)
        return [values, near(whole, whole.dtype, a)] if name == "eigh" else values

    return Case([a], [half], expect, digest)


@covers(INEXACT, "eig eigvals")
def general(draw: Draw, name: str) -> Case:
    n = draw.length(25)
    a = matrices(draw, (), n, n + draw.slips())
    dtype: DType = np.result_type(work_of(a.dtype), np.complex64)
    # The results are not halves, so they are held to the type that they are computed in.
    worked = a.astype(work_of(a.dtype))

    def digest(found: list[Arr]) -> list[Any]:
        values = found[0][
            optimize.linear_sum_assignment(abs(np.linalg.eigvals(wide(a))[:, None] - found[0]))[1]
        ]
        vectors = [wide(part) for part in found[1:]]
        return [
            values,
            *(x for v in vectors for x in (wide(a) @ v - v * found[0], np.linalg.norm(v, axis=0))),
        ]

    def expect() -> object:
        values = near(np.linalg.eigvals(ours.decomposable(a)), dtype, worked)
        checks = [
            near(np.zeros((n, n)), COMPLEX[1], worked),
            near(np.ones(n), real_of(COMPLEX[1]), worked),
        ]
        return [values, *checks] if name == "eig" else values

    return Case([a], [], expect, digest)
