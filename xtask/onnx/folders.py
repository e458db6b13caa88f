"""Case folders, which `crates/nd-models/tests/onnx/agreement.rs` reads.

A folder has `model.onnx`, arrays as `.npy`, and `case.json`, which lists the runs.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Inputs = Mapping[str, Array]
Run = tuple[Inputs, Sequence[Array]]


@dataclass(frozen=True)
class Tolerance:
    """An element may be off by `atol + rtol * |element| + of_largest * max |output|`."""

    rtol: float = 0.0
    atol: float = 0.0
    of_largest: float = 0.0


def write(
    folder: Path,
    model: onnx.ModelProto,
    runs: Sequence[Run],
    tolerance: Tolerance,
    *,
    compiles: bool = False,
) -> None:
    """Writes a case. With no runs, the model must be refused."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())

    def save(name: str, array: Array) -> dict[str, str]:
        dtype = array.dtype.name
        np.save(folder / name, array.astype(np.float32) if dtype == "bfloat16" else array)
        return {"file": name, "dtype": dtype}

    listed = [
        {
            "inputs": {
                name: save(f"{run}-input{k}.npy", x) for k, (name, x) in enumerate(inputs.items())
            },
            "outputs": [save(f"{run}-output{k}.npy", y) for k, y in enumerate(outputs)],
        }
        for run, (inputs, outputs) in enumerate(runs)
    ]
    case = {**asdict(tolerance), "compiles": compiles, "runs": listed}
    (folder / "case.json").write_text(json.dumps(case))


def runtime_runs(model: onnx.ModelProto, all_inputs: Sequence[Inputs]) -> list[Run]:
    """Pairs inputs with ONNX Runtime's outputs. It runs the graph as it is written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    runtime = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return [(inputs, runtime.run(None, dict(inputs))) for inputs in all_inputs]


def assemble(
    nodes: Sequence[onnx.NodeProto],
    inputs: Sequence[onnx.ValueInfoProto],
    constants: Inputs,
    outputs: Sequence[str],
    opset: int,
) -> onnx.ModelProto:
    """Returns a model whose outputs have no declared types."""
    graph = helper.make_graph(
        nodes,
        "graph",
        inputs,
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


@dataclass(frozen=True)
class Single:
    """One node. Its first operand is the model's input, and the others are initializers."""

    operator: str
    opset: int
    operands: Sequence[Array | None]
    attributes: Mapping[str, Any]
    outputs: int = 1
    compiles: bool = True

    def write(self, folder: Path) -> None:
        """Writes it as a case, with ONNX Runtime's outputs."""
        names = ["" if x is None else f"x{k}" for k, x in enumerate(self.operands)]
        given = {name: x for name, x in zip(names, self.operands, strict=True) if x is not None}
        x = given.pop("x0")
        outputs = [f"y{k}" for k in range(self.outputs)]
        node = helper.make_node(self.operator, names, outputs, **self.attributes)
        kind = helper.np_dtype_to_tensor_dtype(x.dtype)
        declared = helper.make_tensor_value_info("x0", kind, x.shape)
        model = assemble([node], [declared], given, outputs, self.opset)
        runs = runtime_runs(model, [{"x0": x}])
        write(folder, model, runs, Tolerance(of_largest=1e-5), compiles=self.compiles)
