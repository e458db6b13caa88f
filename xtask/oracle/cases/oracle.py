"""Draws cases, has nd4rs run them, and prints each mismatch: `oracle.py SEED COUNT [NAME...]`."""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from case import GRAD, HARD, MAKERS, Case, difference, writes
from draw import Draw
from dtypes import DType, name_of
from wire import Answer, ask, lay

FAMILIES = ["elementwise", "reducing", "moving", "algebra", "hard_values", "hard_matrices"]
FAMILIES += ["functions", "ordering", "series", "fourier", "images", "evaluating", "gradients"]
# JAX compiles each case, so a gradient gets one for so many of another operation's.
SLOW = 24
# How many small cases are tried in search of a short reproducer.
RETRIES = 200
# These choose among many kernels by size, layout and type, so they get several times the cases.
WEIGHTS = {"matmul": 10, "gemm": 3, "sorted": 3, "solve": 3, "eigh": 3, "svd": 3, "conv": 4}


@dataclass
class Trial:
    size: int
    is_refused: bool
    mismatch: str | None


def trial(family: str, dtype: DType, seed: str, small: bool = False) -> Trial:
    draw = Draw(seed, dtype, small)
    name = family.rpartition(":")[2]
    is_gradient = family.startswith(GRAD)
    case = MAKERS[family][1](draw, name)
    arrays = [lay(draw, a, writable=i == 0 and writes(name)) for i, a in enumerate(case.arrays)]
    setting = {"threads": draw.choice([1, 8, 8]), "level": draw.randrange(6)}
    call = {"name": name, "dtype": name_of(dtype), "arguments": list(case.arguments)}
    request = call | setting | {"is_gradient": is_gradient}
    typed, tensor = (ask(request | {"is_tensor": flag}, arrays) for flag in (False, True))
    wanted = outcome(case.expect)
    wanted_of_tensor = outcome(case.expect_of_tensor) if case.expect_of_tensor else wanted

    fault = judge(case, typed, wanted)
    is_judged = fault or are_identical(typed, tensor)
    if not is_judged and (fault := judge(case, tensor, wanted_of_tensor)):
        fault = f"through Tensor, {fault}"
    if fault:
        head = f"{family}::<{name_of(dtype)}> with arguments {call['arguments']} and {setting}"
        fault = "\n    ".join([head, *map(str, arrays), fault])
    return Trial(sum(a.size for a in case.arrays), isinstance(wanted, Exception), fault)


def outcome(expect: Callable[[], object]) -> object:
    try:
        return expect()
    except (ValueError, IndexError) as error:
        return error


def are_identical(first: Answer, second: Answer) -> bool:
    if not isinstance(first, list) or not isinstance(second, list):
        return False
    parts = [[(a.dtype, a.shape, a.tobytes()) for a in arrays] for arrays in (first, second)]
    return parts[0] == parts[1]


def judge(case: Case, found: Answer, wanted: object) -> str | None:
    """Says how an answer is wrong, if it is."""
    if found is None:
        return "it panicked"
    if isinstance(wanted, Exception):
        return None if isinstance(found, str) else f"it should have failed: {wanted}"
    if isinstance(found, str):
        return f"it failed: {found}"
    results = case.digest(found)
    expected = wanted if isinstance(wanted, list) else [wanted]
    if len(results) != len(expected):
        return f"it gave {len(results)} results, not {len(expected)}"
    faults = enumerate(map(difference, results, expected))
    return next((f"result {i} {text}" for i, text in faults if text), None)


def main(seed: int, least: int, names: list[str]) -> bool:
    for family in FAMILIES:
        import_module(family)
    if names in (["hard"], ["grad"]):
        names = [name for name in MAKERS if name.startswith(f"{names[0]}:")]
    if unknown := set(names) - set(MAKERS):
        sys.exit(f"there is no operation {min(unknown)!r}; they are {', '.join(sorted(MAKERS))}")
    rounds = -(-least // sum(":" not in name for name in MAKERS))
    tally = Counter[str]()
    for name in names or MAKERS:
        dtypes, before = MAKERS[name][0], tally.copy()
        share = SLOW if name.startswith(GRAD) else 2 if name.startswith(HARD) else 1
        count = -(-rounds // share) * WEIGHTS.get(name.removeprefix(GRAD), 1)
        for number in range(count):
            dtype, key = dtypes[number % len(dtypes)], f"{seed} {name} {number}"
            found = trial(name, dtype, key)
            tally["cases"] += 1
            tally["refused"] += found.is_refused
            tally["mismatches"] += found.mismatch is not None
            if found.mismatch and tally["mismatches"] <= before["mismatches"] + 2:
                retries = (
                    trial(name, dtype, f"{key} {i}", small=True) for i in range(RETRIES // share)
                )
                failures = [found, *(retry for retry in retries if retry.mismatch)]
                print(min(failures, key=lambda each: each.size).mismatch, file=sys.stderr)
        if count >= 30 and (tally - before)["refused"] > 0.75 * count:
            sys.exit(f"nearly all cases of {name} must fail, so they test little")
    summary = f"{tally['cases']} cases of {len(names or MAKERS)} operations"
    summary += f", of which {tally['refused']} must fail: {tally['mismatches']} mismatches"
    print(f"Seed {seed}: {summary}", file=sys.stderr)
    return tally["mismatches"] == 0


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.exit(0 if main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]) else 1)
