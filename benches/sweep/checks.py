"""How a result is compared with NumPy's. A row of the table names one of `CHECKS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .values import Array

# It takes the parts of a result and the inputs, and gives what the mathematics settles of them.
Settled: TypeAlias = Callable[[list[Array], dict[str, Any]], list[Array]]


@dataclass(frozen=True)
class Check:
    """Integers and flags must be equal. A float may be off by so many epsilons of its own size plus
    the mean size, which allows for cancellation. NumPy then works in double precision.
    """

    epsilons: float = 0
    # Whether the bound is multiplied by the root of the case's size, as a plain sum's error is.
    grows: bool = False
    # A difference that is allowed beside that, in integers too.
    slack: float = 0
    settled: Settled = lambda parts, _: parts
    # Whether only the distribution of the elements is compared.
    is_random: bool = False


def _gram(x: Array) -> Array:
    """The 1 that is added here and below sets the scale for elements that should be 0."""
    return np.asarray(x.mT.conj() @ x + 1)


def _svd(parts: list[Array], _: dict[str, Any]) -> list[Array]:
    u, s, vh = parts
    return [s, u * s[..., None, :] @ vh, _gram(u), _gram(vh)]


def _qr(parts: list[Array], _: dict[str, Any]) -> list[Array]:
    q, r = parts
    return [q @ r, _gram(q), np.tril(r, -1) + 1]


def _lu(parts: list[Array], _: dict[str, Any]) -> list[Array]:
    p, lower, upper = parts
    return [p @ lower @ upper, np.triu(lower) + 1, np.tril(upper, -1) + 1]


def _eigh(parts: list[Array], _: dict[str, Any]) -> list[Array]:
    w, v = parts
    return [w, v * w[..., None, :] @ v.mT.conj() + 1, _gram(v)]


def _eig(parts: list[Array], inputs: dict[str, Any]) -> list[Array]:
    """Eigenvalues come in any order and may be ill conditioned. Sums of their powers are not."""
    w, *vectors = parts
    settled = [np.stack([(w**power).sum(-1) for power in (1, 2, 3)])]
    for v in vectors:
        settled += [inputs["a"] @ v - v * w[..., None, :] + 1, np.linalg.norm(v, axis=-2)]
    return settled


def _partition(parts: list[Array], inputs: dict[str, Any]) -> list[Array]:
    axis, k = inputs["axis"], inputs["k"]
    return [np.sort(side, axis) for side in np.split(parts[0], [k, k + 1], axis)]


def _picked(parts: list[Array], inputs: dict[str, Any]) -> list[Array]:
    """Positions of equal elements may differ, so the elements are compared."""
    return [*parts[:-1], np.take_along_axis(inputs["a"], parts[-1], inputs["axis"])]


CHECKS = {
    "exact": Check(),
    # A few roundings of each element.
    "close": Check(16),
    # The special functions are series, and no library has them to the last place.
    "special": Check(1024),
    "summed": Check(8, grows=True),
    # A backward stable method, on a matrix that is well conditioned.
    "solved": Check(64, grows=True),
    # The logarithm may be near 0.
    "slogdet": Check(64, grows=True, settled=lambda parts, _: [parts[0] * np.exp(parts[1])]),
    "svd": Check(64, grows=True, settled=_svd),
    "qr": Check(64, grows=True, settled=_qr),
    "lu": Check(64, grows=True, settled=_lu),
    "eigh": Check(64, grows=True, settled=_eigh),
    "eig": Check(64, grows=True, settled=_eig),
    # An element within rounding of an edge may fall in either bin.
    "binned": Check(slack=8),
    # By way of f32, an f64 is rounded twice. This is a last place of an f16 below 8.
    "halved": Check(slack=2**-8),
    "partition": Check(settled=_partition),
    "argpartition": Check(settled=lambda parts, inputs: _partition(_picked(parts, inputs), inputs)),
    "picked": Check(settled=_picked),
    "shuffled": Check(settled=lambda parts, _: [np.sort(parts[0], axis=None)]),
    "random": Check(is_random=True),
}
