"""Running and timing an expression on one library."""

import functools
import importlib
import operator
from pathlib import Path
from statistics import median
from time import perf_counter
from timeit import Timer
from typing import Any

import numpy as np

from . import layouts, spellings
from .cases import Case
from .table import DTYPES, OURS
from .values import Array, Foreign

# A turn warms up and then times for so many seconds. A call that outlasts both is timed once.
WARM_UP = 0.01
TIMING = 0.02
BATCH = 0.0005


def _names(library: str) -> dict[str, Any]:
    """Return what an expression may use beside its inputs."""
    xp: Any = importlib.import_module(library)
    names = {"xp": xp, "iadd": operator.iadd, "imul": operator.imul}
    names |= {name: getattr(spellings, name) for name in spellings.__all__}
    names |= {short: getattr(xp, name) for short, (name, _) in DTYPES.items()}
    if library == "torch":
        copy = functools.partial(xp.clone, memory_format=xp.contiguous_format)
        names |= {"F": xp.nn.functional, "special": xp.special, "fft": xp.fft}
        return names | {"copy": copy, "cast": xp.Tensor.to}
    names |= {"rng": xp.random.default_rng(0)}
    if library == OURS:
        return names | {"special": xp.special, "fft": xp.fft, "copy": xp.copy, "cast": xp.astype}
    scipy: Any = importlib.import_module("scipy")
    names |= {"scipy": scipy, "special": scipy.special, "fft": scipy.fft}
    return names | {"copy": np.ndarray.copy, "cast": np.ndarray.astype}


def arrays(result: Foreign) -> list[Array]:
    """Return the parts of any library's result as NumPy's."""
    parts = result if isinstance(result, (tuple, list)) else [result]
    return [
        part.numpy(force=True) if hasattr(part, "numpy") else np.asarray(part) for part in parts
    ]


class Library:
    """A library, and the inputs of the present case in memory of its own."""

    def __init__(self, name: str) -> None:
        self.names = _names(name)
        self.scope: dict[str, Any] = {}

    def version(self) -> str:
        scipy = self.names.get("scipy")
        return str(self.names["xp"].__version__) + (
            f" with SciPy {scipy.__version__}" if scipy else ""
        )

    def load(self, case: Case, folder: Path) -> None:
        self.scope = {**self.names, **case.inputs, "dtype": self.names[case.dtype]}
        for name, operand in case.operands.items():
            shared = np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))
            self.scope[name] = layouts.view(
                self.names["xp"].asarray(shared, copy=True), operand.layout
            )

    def evaluate(self, expression: str) -> list[Array]:
        return arrays(eval(expression, self.scope))

    def save(self, expression: str, folder: Path) -> int:
        """Write the parts of the result for the judge, and return how many there are."""
        parts = self.evaluate(expression)
        for number, part in enumerate(parts):
            np.save(folder / f"result-{number}.npy", part)
        return len(parts)

    def time(self, expression: str) -> float:
        """Return the median nanoseconds of a call, whose result is allocated and dropped."""
        timer = Timer(expression, globals=self.scope)
        start = perf_counter()
        first = timer.timeit(1)
        if first > WARM_UP + TIMING:
            return first * 1e9
        count = 1
        while perf_counter() - start < WARM_UP:
            count *= 2 if timer.timeit(count) < BATCH else 1
        samples: list[float] = []
        start = perf_counter()
        while perf_counter() - start < TIMING:
            samples.append(timer.timeit(count))
        return median(samples) / count * 1e9
