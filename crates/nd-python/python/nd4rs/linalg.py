"""The standard's extension for linear algebra. Leading axes are a batch of matrices.

A matrix that holds NaN or an infinity raises `LinAlgError`.
"""

import math
from typing import Any, Literal, NamedTuple, overload

from . import _native, _products
from ._arguments import ArrayLike, Axes, DTypeLike, to_axes
from ._creation import asarray
from ._dtypes import finfo
from ._elementwise import conj, where
from ._errors import LinAlgError
from ._manipulation import expand_dims, moveaxis
from ._native import Array, decompose
from ._products import matmul, matrix_transpose, tensordot, vecdot
from ._statistics import count_nonzero, max, min, sum

__all__ = [
    "LinAlgError",
    "cho_solve",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "inv",
    "lstsq",
    "lu",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


class Eig(NamedTuple):
    """The eigenvalues, and the eigenvectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


class Qr(NamedTuple):
    """Orthonormal columns, and an upper triangle."""

    Q: Array
    R: Array


class Slogdet(NamedTuple):
    """The sign of the determinant, and the logarithm of its magnitude."""

    sign: Array
    logabsdet: Array


class Svd(NamedTuple):
    """The left vectors as columns, the values from the largest, and the right vectors as rows."""

    U: Array
    S: Array
    Vh: Array


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """Return the lower Cholesky factor, or the upper one. Only that triangle of `x` is read."""
    if upper:
        return conj(cholesky(conj(asarray(x).mT)).mT)
    return decompose(x, "cholesky")[0]


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """Return the cross products of the vectors of length 3 along an axis."""
    return moveaxis(_native.cross(moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)), -1, axis)


def det(x: ArrayLike, /) -> Array:
    """Return the determinant."""
    return decompose(x, "det")[0]


def slogdet(x: ArrayLike, /) -> Slogdet:
    """Return the determinant as a sign and a logarithm, which do not overflow."""
    return Slogdet(*decompose(x, "slogdet"))


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """Return the view of a diagonal of the last two axes."""
    return _native.diagonal(x, offset)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> Array:
    """Return the sum along a diagonal of the last two axes."""
    return _products.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the outer product of two vectors."""
    shapes = asarray(x1).shape, asarray(x2).shape
    if tuple(map(len, shapes)) != (1, 1):
        raise ValueError(f"outer: needs vectors, but the shapes are {shapes[0]} and {shapes[1]}")
    return _products.outer(x1, x2)


def eig(x: ArrayLike, /) -> Eig:
    """Return the eigenvalues and the right eigenvectors, which are always complex."""
    return Eig(*decompose(x, "eig"))


def eigvals(x: ArrayLike, /) -> Array:
    """Return the eigenvalues, which are always complex."""
    return decompose(x, "eigvals")[0]


def eigh(x: ArrayLike, /) -> Eig:
    """Return ascending eigenvalues and their vectors, from a Hermitian matrix's lower triangle."""
    return Eig(*decompose(x, "eigh"))


def eigvalsh(x: ArrayLike, /) -> Array:
    """Return only the eigenvalues of `eigh`."""
    return decompose(x, "eigvalsh")[0]


def inv(x: ArrayLike, /) -> Array:
    """Return the inverse."""
    return decompose(x, "inv")[0]


def solve(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return the `x` for which `x1 @ x` is `x2`."""
    return _native.solve(x1, x2)


def solve_triangular(a: ArrayLike, b: ArrayLike, /, *, lower: bool = False) -> Array:
    """Like `solve`, for the upper triangle of `a` or its lower one, as in SciPy."""
    return _native.solve_triangular(a, b, lower)


def cho_solve(c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, /) -> Array:
    """Like `solve`, given a Cholesky factor and whether it is the lower one, as in SciPy."""
    factor, is_lower = asarray(c_and_lower[0]), c_and_lower[1]
    adjoint = conj(factor.mT) if factor.dtype.kind == "c" else factor.mT
    lower, upper = (factor, adjoint) if is_lower else (adjoint, factor)
    sides = asarray(b)
    columns = sides[:, None] if sides.ndim == 1 else sides
    solution = solve_triangular(upper, solve_triangular(lower, columns, lower=True))
    return solution[..., 0] if sides.ndim == 1 else solution


def lu(x: ArrayLike, /) -> tuple[Array, Array, Array]:
    """Return the permutation, and the lower and upper triangles, whose product `x` is."""
    permutation, lower, upper = decompose(x, "lu")
    return permutation, lower, upper


def expm(x: ArrayLike, /) -> Array:
    """Return the matrix exponential."""
    return decompose(x, "expm")[0]


def cond(x: ArrayLike, /) -> Array:
    """Return the largest singular value over the least."""
    return decompose(x, "cond")[0]


def lstsq(
    a: ArrayLike, b: ArrayLike, /, rcond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """Return the least-squares solution, its squared residuals, the rank and singular values."""
    solution, residuals, rank = _native.lstsq(a, b, rcond)
    return solution, residuals.reshape(-1), rank, svdvals(a)


def qr(x: ArrayLike, /, mode: Literal["reduced", "complete"] = "reduced") -> Qr:
    """Return the QR decomposition, with a square Q if it is to be "complete"."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f'qr: the mode is "reduced" or "complete", not {mode!r}')
    return Qr(*decompose(x, "qr_full" if mode == "complete" else "qr"))


@overload
def svd(
    x: ArrayLike, /, full_matrices: bool = True, *, compute_uv: Literal[True] = True
) -> Svd: ...
@overload
def svd(x: ArrayLike, /, full_matrices: bool = True, *, compute_uv: Literal[False]) -> Array: ...
def svd(x: ArrayLike, /, full_matrices: bool = True, *, compute_uv: bool = True) -> Any:
    """Return the singular value decomposition, with square U and Vh by default, or `svdvals`."""
    if not compute_uv:
        return svdvals(x)
    return Svd(*decompose(x, "svd_full" if full_matrices else "svd"))


def svdvals(x: ArrayLike, /) -> Array:
    """Return the singular values, largest first."""
    return decompose(x, "svdvals")[0]


def _are_significant(values: Array, x: Array, rtol: ArrayLike) -> Array:
    if rtol is None:
        rtol = sorted(x.shape[-2:])[-1] * finfo(values.dtype).eps
    return values > values[..., :1] * asarray(rtol, values.dtype)[..., None]


def matrix_rank(x: ArrayLike, /, *, rtol: ArrayLike = None) -> Array:
    """Count the singular values above `rtol` times the largest: by default, `max(M, N) * eps`."""
    return count_nonzero(_are_significant(svdvals(x), asarray(x), rtol), -1)


def pinv(x: ArrayLike, /, *, rtol: ArrayLike = None) -> Array:
    """Return the pseudo-inverse, without the singular values that `matrix_rank` would not count."""
    u, values, vh = svd(x, full_matrices=False)
    kept = _are_significant(values, asarray(x), rtol)
    inverses = where(kept, 1 / where(kept, values, 1), 0)
    return conj(((u * inverses[..., None, :]) @ vh).mT)


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    """Return the matrix to an integer power, which may be negative."""
    return _native.matrix_power(x, n)


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """Return the norm of order `ord` over some axes, or all."""
    x = asarray(x)
    # Unlike `float`, `tolist` refuses to cut a gradient.
    order = ord.tolist() if isinstance(ord, Array) else ord
    return _native.vector_norm(x, order, axis, keepdims)


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Array:
    """Return a norm of each matrix: "fro", "nuc", or 1, 2 or infinity, of either sign."""
    if ord is None or ord == "fro":
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    if ord == "nuc":
        result = sum(svdvals(x), -1)
    elif ord in (2, -2):
        result = _extreme(svdvals(x), ord)
    elif ord in (1, -1, math.inf, -math.inf):
        result = _extreme(vector_norm(x, axis=-2 if ord in (1, -1) else -1, ord=1), ord)
    else:
        raise ValueError(f"matrix_norm: there is none of order {ord!r}")
    return expand_dims(result, (-2, -1)) if keepdims else result


def _extreme(sizes: Array, sign: float) -> Array:
    """Return the greatest size of each lane, or 0 for none. A negative sign asks for the least."""
    if sign < 0:
        return min(sizes, -1)
    return max(sizes, -1) if sizes.shape[-1] else sum(sizes, -1)


def norm(
    x: ArrayLike,
    /,
    ord: float | Literal["fro", "nuc"] | None = None,
    axis: Axes = None,
    keepdims: bool = False,
) -> Array:
    """Return `vector_norm` over one axis or `matrix_norm` over two, as NumPy's `norm` does."""
    x = asarray(x)
    axes = to_axes(axis, x.ndim)
    if ord is None or (len(axes) == 1 and not isinstance(ord, str)):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"norm: there is none of order {ord!r} over {len(axes)} axes")
    result = matrix_norm(moveaxis(x, axes, (-2, -1)), ord=ord)
    return expand_dims(result, axes) if keepdims else result
