"""Compares results with a reference's: `check.py FOLDER LIBRARY ID:REFERENCE:CHECK:TOLERANCE...`.

It prints `ID 1` for each case that agrees and `ID 0` for each that does not. The checks are:

- `close`: no element is further from the reference's than the tolerance times the largest of them;
- `size`: the same for their magnitudes, where the mathematics leaves signs open;
- `moments`: the first four moments are each within the tolerance of the reference's;
- `step`: the loss is close, and each parameter is off by no more than the tolerance times its
  change, on average. Adam moves an element either way whose gradient is only rounding noise.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from runner import numbered

LOSS_TOLERANCE = 1e-5


def agrees(found: NDArray[Any], wanted: NDArray[Any], check: str, tolerance: float) -> bool:
    found, wanted = found.squeeze(), wanted.squeeze()
    if found.shape != wanted.shape:
        return False
    if check == "moments":
        powers, gaps = [found, wanted], []
        for _ in range(4):
            gaps.append(abs(powers[0].mean(dtype=float) - powers[1].mean(dtype=float)))
            powers = [powers[0] * found, powers[1] * wanted]
        return bool(np.max(gaps) <= tolerance)
    if check == "size":
        found, wanted = abs(found), abs(wanted)
    if tolerance == 0:
        return np.array_equal(found, wanted)
    is_finite = np.isfinite(wanted)
    if not np.array_equal(found[~is_finite], wanted[~is_finite]):
        return False
    found, wanted = found[is_finite], wanted[is_finite]
    return bool(abs(found - wanted).max() <= tolerance * abs(wanted).max())


def step_agrees(
    found: list[NDArray[Any]], wanted: list[NDArray[Any]], weights: Path, tolerance: float
) -> bool:
    before = [weight for _, weight in sorted(np.load(weights).items())]
    return agrees(found[0], wanted[0], "close", LOSS_TOLERANCE) and all(
        abs(a.reshape(old.shape) - b).mean() <= tolerance * abs(b - old).mean()
        for a, b, old in zip(found[1:], wanted[1:], before, strict=True)
    )


def expected(folder: Path, reference: str, case: str) -> list[NDArray[Any]]:
    if results := numbered(folder / reference, case):
        return results
    # NumPy has no reader for an ND4J file, but the elements are its last bytes.
    data = (folder / "inputs" / f"{case}.bin").read_bytes()
    return [np.frombuffer(data, ">f4", offset=data.index(b"FLOAT") + 5)]


def main(folder: Path, library: str, cases: list[str]) -> None:
    for case, reference, check, tolerance in (case.split(":") for case in cases):
        if not (found := numbered(folder / library, case)):
            continue
        wanted = expected(folder, reference, case)
        if check == "step":
            weights = folder / "inputs" / f"{case}.npz"
            print(case, int(step_agrees(found, wanted, weights, float(tolerance))))
        else:
            pairs = zip(found, wanted, strict=True)
            print(case, int(all(agrees(a, b, check, float(tolerance)) for a, b in pairs)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
