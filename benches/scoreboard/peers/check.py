"""Compares a library's results with NumPy's: `check.py FOLDER LIBRARY ID:CHECK:TOLERANCE...`.

It prints `ID 1` for each case that agrees and `ID 0` for each that does not. The checks are:

- `close`: no element is further from NumPy's than the tolerance times the largest of them;
- `size`: the same for their magnitudes, where the mathematics leaves signs open;
- `moments`: the first four moments are each within the tolerance of NumPy's.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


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
    return bool(abs(found - wanted).max() <= tolerance * abs(wanted).max())


def expected(folder: Path, case: str) -> list[NDArray[Any]]:
    if results := sorted(folder.glob(f"numpy/{case}-*.npy")):
        return [np.load(path) for path in results]
    # NumPy has no reader for an ND4J file, but the elements are its last bytes.
    data = (folder / "inputs" / f"{case}.bin").read_bytes()
    return [np.frombuffer(data, ">f4", offset=data.index(b"FLOAT") + 5)]


def main(folder: Path, library: str, cases: list[str]) -> None:
    for case, check, tolerance in (case.split(":") for case in cases):
        if found := [np.load(path) for path in sorted(folder.glob(f"{library}/{case}-*.npy"))]:
            pairs = zip(found, expected(folder, case), strict=True)
            print(case, int(all(agrees(a, b, check, float(tolerance)) for a, b in pairs)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
