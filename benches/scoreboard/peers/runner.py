"""What the Python peers share. `../src/main.rs` describes the arguments and the output."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from timeit import Timer
from typing import Any

import numpy as np

Operation = Callable[..., Any]
# These are as in `../src/trial.rs` and `../src/training.rs`.
PAUSE_SECONDS = 0.25
PAUSED_CALLS = 5
RATE = 1e-4


@dataclass(frozen=True)
class Ready:
    """A call that takes nothing, and what makes the results to be checked of what it returns."""

    call: Callable[[], Any]
    checked: Operation = lambda results: results


@dataclass(frozen=True)
class Prepared:
    """An operation that is set up from its inputs, and called twice, before it is timed."""

    set_up: Callable[..., Ready]


def measure(operation: Operation, inputs: list[Any], is_paused: bool) -> float:
    """Returns the median nanoseconds of a call, as `Trial::measure` and `measure_paused` do."""
    timer = Timer("operation(*inputs)", globals={"operation": operation, "inputs": inputs})
    start, count = perf_counter(), 1
    while perf_counter() - start < 0.05:
        count *= 2 if timer.timeit(count) < 0.001 else 1
    samples: list[float] = []
    start = perf_counter()
    while len(samples) < 3 or perf_counter() - start < 0.15:
        samples.append(timer.timeit(count) / count)
    if is_paused:
        samples.clear()
        for _ in range(PAUSED_CALLS):
            sleep(PAUSE_SECONDS)
            samples.append(timer.timeit(1))
    return median(samples) * 1e9


def numbered(folder: Path, case: str) -> list[Any]:
    """Returns the arrays that were saved for a case, in their order."""
    count = len(list(folder.glob(f"{case}-*.npy")))
    return [np.load(folder / f"{case}-{number}.npy") for number in range(count)]


def texts(*arrays: Any) -> list[list[Any]]:  # noqa: ANN401
    """Cuts the rows of the arrays to lengths that rise in equal steps."""
    count, longest = arrays[0].shape
    step = longest // count
    return [[x[row : row + 1, : (row + 1) * step] for x in arrays] for row in range(count)]


def time(operation: Operation | Prepared, inputs: list[Any], is_paused: bool) -> float:
    if not isinstance(operation, Prepared):
        return measure(operation, inputs, is_paused)
    call = operation.set_up(*inputs).call
    call()
    call()
    return measure(call, [], is_paused)


def results_of(operation: Operation | Prepared, inputs: list[Any]) -> tuple[Any, ...]:
    if isinstance(operation, Prepared):
        ready = operation.set_up(*inputs)
        return tuple(ready.checked(ready.call()))
    results = operation(*inputs)
    return results if isinstance(results, tuple) else (results,)


def main(operations: Mapping[str, Operation | Prepared], convert: Operation, version: str) -> None:
    """Runs the cases that it reads. `convert` makes an input from a NumPy array."""
    library, task, folder = sys.argv[1:]
    print("version", version, flush=True)
    for case, name, *manner in (line.strip().split(":") for line in sys.stdin):
        if name not in operations:
            print(case, flush=True)
            continue
        source = Path(folder, "inputs")
        inputs = [*source.glob(f"{case}.*"), *map(convert, numbered(source, case))]
        if task == "time":
            print(case, time(operations[name], inputs, "paused" in manner), flush=True)
            continue
        for number, result in enumerate(results_of(operations[name], inputs)):
            np.save(Path(folder, library, f"{case}-{number}.npy"), np.asarray(result))
        print(case, flush=True)
