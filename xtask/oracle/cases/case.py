"""What a case is, and the register of the functions that make them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from draw import Draw
from dtypes import INEXACT, Arr, DType, limits, name_of, real_of, wider


@dataclass
class Near:
    """A result of `dtype`, within `ulps` epsilons of the size of `value`, and `slack` more."""

    value: Any
    dtype: DType
    ulps: float = 0
    slack: Any = 0


@dataclass
class Case:
    arrays: Sequence[Arr]
    arguments: Sequence[Any]
    # Gives a result or a list of them, each exact unless `Near`. If it raises, the call must fail.
    expect: Callable[[], Any]
    # Turns results that are not unique, such as factors, into some that are.
    digest: Callable[[list[Arr]], list[Any]] = field(default=list)
    # Stands for `expect` where `Tensor` takes more than the typed call does.
    expect_of_tensor: Callable[[], Any] | None = None


HARD = "hard:"
GRAD = "grad:"
Maker = Callable[[Draw, str], Case]
MAKERS: dict[str, tuple[list[DType], Maker]] = {}


def covers(dtypes: list[DType], names: str) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        MAKERS.update((name, (dtypes, maker)) for name in names.split())
        return maker

    return register


def hard(dtypes: list[DType], names: str) -> Callable[[Maker], Maker]:
    """Registers a second family for each operation, as `hard:NAME`."""
    return covers(dtypes, " ".join(HARD + name for name in names.split()))


def writes(name: str) -> bool:
    """Tells whether the operation changes its first array."""
    starts, ends = ("fill", "gemm", "put", "scatter"), ("assign", "inplace")
    return name == "sort" or name.startswith(starts) or name.endswith(ends)


def require(condition: object) -> None:
    if not condition:
        raise ValueError("this call must fail")


def agrees(found: Arr, wanted: Near, exact: bool) -> Arr:
    """Tells whether each element does."""
    value = np.asarray(wanted.value)
    if wanted.dtype not in INEXACT:
        return np.asarray(found == value)
    (epsilon, least, most), found, value = limits(wanted.dtype), wider(found), wider(value)
    same = (
        (found == value)
        | (found == value.astype(wanted.dtype)) & np.isinf(value)
        | (np.isnan(found) & np.isnan(value))
    )
    if exact:
        signs = np.signbit(found.real) == np.signbit(value.real)
        return np.asarray(same & (signs | np.isnan(value)))
    if found.dtype.kind == "c":
        # Beside an infinite part that agrees, the other is judged by its own size.
        for infinite, other in ((np.real, np.imag), (np.imag, np.real)):
            matches = np.isinf(infinite(value)) & (infinite(found) == infinite(value))
            part = Near(other(value), real_of(wanted.dtype), wanted.ulps)
            same = same | (matches & agrees(other(found), part, exact))
    room = wanted.ulps * (epsilon * abs(value) + least) + wanted.slack
    if found.dtype.kind == "c":
        overflows = ~np.isfinite(found) & (abs(value) + room > most)
    else:
        overflows = np.isinf(found) & (np.sign(found) * value + room > most)
    return np.asarray(same | (np.isfinite(value) & (overflows | (abs(found - value) <= room))))


def difference(found: Arr, wanted: object) -> str | None:
    """Says how one result is wrong, if it is."""
    near = wanted if isinstance(wanted, Near) else Near(wanted, np.asarray(wanted).dtype)
    found, value = np.asarray(found), np.asarray(near.value)
    if (found.dtype, found.shape) != (near.dtype, value.shape):
        ours, theirs = name_of(found.dtype), name_of(near.dtype)
        return f"is {found.shape} of {ours}, not {value.shape} of {theirs}"
    wrong = np.argwhere(~agrees(found, near, exact=near is not wanted))
    if len(wrong) == 0:
        return None
    at = tuple(wrong[0].tolist())
    return f"has {found[at]} at {list(at)}, not {value[at]}; {len(wrong)} of {found.size} differ"
