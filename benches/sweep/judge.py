"""Making the inputs of a case, and comparing results with NumPy's."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from . import layouts
from .cases import Case
from .checks import CHECKS
from .libraries import Library
from .table import DTYPES
from .values import Array

# Two samples of one distribution are further apart than this over the root of their size less than
# once in 10^10, by Kolmogorov and Smirnov.
SAMPLE_GAP = 5
SAMPLE_SIZE = 50_000


def _doubled(x: Array) -> Array:
    return x.astype(np.result_type(x, np.float64), copy=False) if x.dtype.kind in "fc" else x


def _distribution_fault(found: Array, wanted: Array) -> str:
    step = max(1, wanted.size // SAMPLE_SIZE)
    first, second = (np.sort(each.ravel()[::step]) for each in (found, wanted))
    gap = abs(first.searchsorted(second, "right") - second.searchsorted(second, "right")).max()
    if gap <= SAMPLE_GAP * math.sqrt(first.size):
        return ""
    return f"its distribution is off by {gap / first.size:.3f}"


def _element_fault(found: Array, wanted: Array, tolerance: float, slack: float) -> str:
    agrees = np.asarray(found == wanted)
    if agrees.all():
        return ""
    agrees |= np.isnan(found) & np.isnan(wanted)
    if wanted.dtype.kind in "fc" or slack:
        sizes = np.nan_to_num(abs(wanted), posinf=0)
        with np.errstate(invalid="ignore"):
            agrees |= abs(found - wanted) <= tolerance * (sizes + sizes.mean()) + slack
    if agrees.all():
        return ""
    place = tuple(map(int, np.unravel_index(agrees.argmin(), agrees.shape)))
    count = agrees.size - np.count_nonzero(agrees)
    return f"{count} of {agrees.size} differ: at {place} it has {found[place]}, not {wanted[place]}"


class Judge:
    """It holds NumPy's result for the present case."""

    def __init__(self) -> None:
        self.numpy = Library("numpy")

    def prepare(self, case: Case, folder: Path) -> None:
        """Write the inputs for the libraries, and work out the result."""
        self.case = case
        self.check = CHECKS[case.row.check]
        rng = np.random.default_rng([case.seed, case.number])
        self.inputs: dict[str, Any] = {**case.inputs, "dtype": self.numpy.names[case.dtype]}
        for name, operand in case.operands.items():
            elements = operand.values.draw(rng, operand.shape, np.dtype(DTYPES[operand.dtype][0]))
            np.save(folder / f"{name}.npy", layouts.base(elements, operand.layout))
            self.inputs[name] = _doubled(elements) if self.check.epsilons else elements
        self.numpy.scope = {**self.numpy.names, **self.inputs}
        self.wanted = self._settled(self.numpy.evaluate(case.row.spellings["numpy"][0]))

    def _settled(self, parts: list[Array]) -> list[Array]:
        doubled = list(map(_doubled, parts)) if self.check.epsilons else parts
        return [np.asarray(part) for part in self.check.settled(doubled, self.inputs)]

    def _tolerance(self) -> float:
        """It goes by the case's dtype, or by f64 for integers. Halves are computed as f32."""
        if not self.check.epsilons:
            return 0
        dtype = np.dtype(DTYPES[self.case.dtype][0])
        stored = float(np.finfo(dtype if dtype.kind in "fc" else np.float64).eps)
        computed = min(stored, float(np.finfo(np.float32).eps))
        growth = math.sqrt(self.case.size) if self.check.grows else 1
        return self.check.epsilons * growth * computed + 2 * stored

    def fault(self, parts: list[Array], leniency: float = 1) -> str:
        """Say how a result is wrong, or return nothing. `leniency` multiplies the tolerance."""
        settled = self._settled(parts)
        shapes = [[part.shape for part in each] for each in (settled, self.wanted)]
        if shapes[0] != shapes[1]:
            return f"its shapes are {shapes[0]}, not {shapes[1]}"
        for found, wanted in zip(settled, self.wanted, strict=True):
            if self.check.is_random:
                fault = _distribution_fault(found, wanted)
            else:
                fault = _element_fault(
                    found, wanted, self._tolerance() * leniency, self.check.slack
                )
            if fault:
                return fault
        return ""

    def saved_fault(self, folder: Path, count: int, leniency: float) -> str:
        paths = (folder / f"result-{number}.npy" for number in range(count))
        return self.fault([np.asarray(np.load(path, mmap_mode="r")) for path in paths], leniency)
