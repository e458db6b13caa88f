"""Writes the onnx package's node tests, and cases from ONNX Runtime: `cases.py FOLDER`."""

import shutil
import sys
import warnings
from pathlib import Path

import disputes
import numpy as np
import onnx
import versions
import windows
from folders import Array, Run, Tolerance, write
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

PLAIN = set(range(TensorProto.FLOAT, TensorProto.BFLOAT16 + 1)) - {TensorProto.STRING}

# What these expect is a draw from NumPy's generator, which ONNX does not specify.
UNREPEATABLE = "test_bernoulli"


def as_array(value: object) -> Array:
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


def is_plain(graph: onnx.GraphProto) -> bool:
    return all(value.type.tensor_type.elem_type in PLAIN for value in [*graph.input, *graph.output])


def write_node_tests(folder: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        tests = collect_testcases(None)
    for test in tests:
        if test.model is None or test.data_sets is None or test.name.startswith(UNREPEATABLE):
            continue
        names = [value.name for value in test.model.graph.input]
        runs: list[Run] = [
            (dict(zip(names, map(as_array, inputs), strict=True)), list(map(as_array, outputs)))
            for inputs, outputs in (test.data_sets if is_plain(test.model.graph) else [])
        ]
        tolerance = Tolerance(test.rtol, test.atol)
        corrected = disputes.corrected(test.name, test.model, runs, tolerance)
        group = "disputed" if corrected else "node"
        write(folder / group / test.name, test.model, corrected or runs, tolerance)


def main(folder: Path) -> None:
    for group in ["node", "disputed", "random", "versions"]:
        shutil.rmtree(folder / group, ignore_errors=True)
    write_node_tests(folder)
    for name, single in windows.cases():
        single.write(folder / "random" / name)
    for name, single in versions.cases():
        single.write(folder / "versions" / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
