"""What the Python peers share. `../src/main.rs` describes the arguments and the output."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from time import perf_counter
from timeit import Timer
from typing import Any

import numpy as np

Operation = Callable[..., Any]


def measure(operation: Operation, inputs: list[Any]) -> float:
    """Returns the median nanoseconds of a call, as `Trial::measure` does."""
    timer = Timer("operation(*inputs)", globals={"operation": operation, "inputs": inputs})
    start, count = perf_counter(), 1
    while perf_counter() - start < 0.05:
        count *= 2 if timer.timeit(count) < 0.001 else 1
    samples: list[float] = []
    start = perf_counter()
    while len(samples) < 3 or perf_counter() - start < 0.15:
        samples.append(timer.timeit(count))
    return median(samples) / count * 1e9


def main(operations: Mapping[str, Operation], convert: Operation, version: str) -> None:
    """Runs the cases that it reads. `convert` makes an input from a NumPy array."""
    library, task, folder = sys.argv[1:]
    print("version", version, flush=True)
    for case, name in (line.strip().split(":") for line in sys.stdin):
        if name not in operations:
            print(case, flush=True)
            continue
        source = Path(folder, "inputs")
        arrays = [convert(np.load(path)) for path in sorted(source.glob(f"{case}-*.npy"))]
        inputs = arrays or list(source.glob(f"{case}.*"))
        if task == "time":
            print(case, measure(operations[name], inputs), flush=True)
            continue
        results = operations[name](*inputs)
        for number, result in enumerate(results if isinstance(results, tuple) else [results]):
            np.save(Path(folder, library, f"{case}-{number}.npy"), np.asarray(result))
        print(case, flush=True)
