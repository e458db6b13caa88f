"""Have NumPy and safetensors write the samples into one folder, and read nd4rs's from another.

Usage: exchange.py OWN_FOLDER ND4RS_FOLDER
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Array = NDArray[Any]

DTYPES: dict[str, Any] = {
    "bool": np.bool_,
    **{f"{kind}{8 * size}": f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": f"f{size}" for size in (2, 4, 8)},
    "bf16": ml_dtypes.bfloat16,
    "Complex32": np.complex64,
    "Complex64": np.complex128,
}


def six_values(dtype: np.dtype[Any]) -> Array:
    """Return the values that `tests/files/samples.rs` also has."""
    if dtype.kind == "b":
        return np.array([1, 0, 0, 1, 1, 1], dtype)
    if dtype.kind == "i":
        return np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, -1, 0, 1, 100], dtype)
    if dtype.kind == "u":
        return np.array([7, np.iinfo(dtype).max, 2, 0, 1, 100], dtype)
    if dtype.kind == "c":
        return np.array([complex(n, -n - 0.5) for n in range(6)], dtype)
    limits = ml_dtypes.finfo(dtype)
    return np.array(
        [-1.5, 0.1, float(limits.max), float(limits.smallest_subnormal), -0.0, 3], dtype
    )


def layouts(dtype: np.dtype[Any]) -> dict[str, Array]:
    values = six_values(dtype)
    matrix = values.reshape(2, 3)
    all_layouts = {
        "c": matrix,
        "f": np.asfortranarray(matrix),
        "view": np.repeat(matrix, 2, axis=1)[:, 1::2],
        "permuted": values.reshape(3, 1, 2).transpose(1, 2, 0).copy().transpose(2, 0, 1),
        "vector": values,
        "row": values.reshape(1, 6),
        "column": values.reshape(6, 1),
        "scalar": values[:1].reshape(()),
        "empty": np.zeros((0, 3), dtype),
    }
    if dtype.kind not in "biuc":
        all_layouts["special"] = np.array([np.nan, np.inf, -np.inf], dtype)
    return all_layouts


def same_bits(found: Array, expected: Array) -> bool:
    return (found.dtype, found.shape, found.tobytes()) == (
        expected.dtype,
        expected.shape,
        expected.tobytes(),
    )


def load_npz(path: Path) -> Array:
    with np.load(path) as archive:
        return np.asarray(archive["arr_0"])


def save_safetensors(path: Path, array: Array) -> None:
    safetensors.numpy.save_file({"arr_0": array.copy(order="C")}, path)


Form = tuple[Callable[[Path, Array], None], Callable[[Path], Array], str]

# Each extension's writer and reader, and the dtype that it lacks.
FORMS: dict[str, Form] = {
    "npy": (np.save, np.load, "bf16"),
    "npz": (np.savez, load_npz, "bf16"),
    "deflated.npz": (np.savez_compressed, load_npz, "bf16"),
    "safetensors": (
        save_safetensors,
        lambda path: safetensors.numpy.load_file(path)["arr_0"],
        "Complex64",
    ),
}


def main(own: Path, nd4rs: Path) -> int:
    verdicts: dict[str, bool] = {}
    for name, kind in DTYPES.items():
        for layout, array in layouts(np.dtype(kind)).items():
            for extension, (write, read, lacking) in FORMS.items():
                file = f"{name}_{layout}.{extension}"
                if name != lacking:
                    write(own / file, array)
                    verdicts[file] = same_bits(read(nd4rs / file), array)
            if layout == "c" and array.dtype.kind != "c":
                table = np.loadtxt(nd4rs / f"{name}_c.csv", delimiter=",")
                verdicts[f"{name}_c.csv"] = same_bits(table, array.astype(np.float64))
    failed = [file for file, passed in verdicts.items() if not passed]
    count = len(verdicts) - len(failed)
    print(f"NumPy and safetensors read {count}, and failed on {failed or 'none'}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
