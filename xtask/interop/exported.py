"""Has ONNX check our exports, and ONNX Runtime run them: `exported.py FOLDER`."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

TOLERANCE = 1e-4


def check(path: Path) -> None:
    """Raises unless the model gives the outputs that are saved beside it."""
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    with np.load(path.with_suffix(".npz")) as arrays:
        inputs = {
            port.name: arrays[port.name].astype("i8" if "int64" in port.type else "f4")
            for port in session.get_inputs()
        }
        for number, found in enumerate(session.run(None, inputs)):
            wanted = arrays[f"output {number}"].astype("f4")
            np.testing.assert_allclose(found, wanted, TOLERANCE, TOLERANCE, strict=True)


def main(folder: str) -> int:
    paths = sorted(Path(folder).glob("*.onnx"))
    agreed = 0
    for path in paths:
        try:
            check(path)
            agreed += 1
        except Exception as error:
            print(f"{path.stem}: {' '.join(str(error).split())[:300]}")
    print(f"ONNX Runtime agrees on {agreed} of {len(paths)} exported networks")
    return int(not paths or agreed < len(paths))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
