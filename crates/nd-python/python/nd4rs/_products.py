"""Products."""

from collections.abc import Sequence

from . import _native
from ._arguments import ArrayLike, DTypeLike, Shape, integers, to_count
from ._creation import asarray
from ._manipulation import diagonal, ravel
from ._native import Array
from ._statistics import sum

__all__ = [
    "dot",
    "einsum",
    "inner",
    "kron",
    "matmul",
    "matrix_transpose",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
]


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Return `x1 @ x2`."""
    return _native.matmul(x1, x2)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """Return the view with the last two axes swapped."""
    return asarray(x).mT


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: int | Sequence[Shape] = 2) -> Array:
    """Sum products over the last so many axes of `x1` and the first of `x2`, or over two lists."""
    if isinstance(axes, Sequence):
        left, right = axes
        return _native.tensordot(x1, x2, integers(left), integers(right))
    count = to_count(axes)
    return _native.tensordot(x1, x2, tuple(range(-count, 0)), tuple(range(count)))


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """Return the dot products along an axis, with `x1` conjugated."""
    return _native.vecdot(x1, x2, axis)


def dot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sum products over the last axis of `a` and the last but one of `b`, as NumPy does."""
    left, right = asarray(a), asarray(b)
    if left.ndim == 0 or right.ndim == 0:
        return left * right
    return left @ right if right.ndim <= 2 else tensordot(left, right, (-1, -2))


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sum products over the last axis of each."""
    left, right = asarray(a), asarray(b)
    return tensordot(left, right, (-1, -1)) if left.ndim and right.ndim else left * right


def outer(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Return the matrix of each element of `a` times each of `b`."""
    return ravel(a)[:, None] * ravel(b)


def kron(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Return the Kronecker product: a copy of `b` for each element of `a`, times that element."""
    return _native.kron(a, b)


def trace(
    x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None
) -> Array:
    """Return the sum along a diagonal."""
    return sum(diagonal(x, offset, axis1, axis2), -1, dtype)


def einsum(subscripts: str, /, *operands: ArrayLike, optimize: object = True) -> Array:
    """Evaluate a sum of products such as "ij,jk->ik". It always picks the order of the products."""
    return _native.einsum(list(operands), subscripts)
