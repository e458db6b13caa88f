"""The inference cases in ONNX Runtime, with all its optimisations and every core."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from runner import Operation, Prepared, Ready, main, texts

Array = NDArray[Any]
# The names that the models give to the open lengths of each axis.
OPEN_LENGTHS = [["batch", "batch_size"], ["sequence_length"], ["height"], ["width"]]


def load(path: Path, shape: tuple[int, ...]) -> tuple[onnxruntime.InferenceSession, list[str]]:
    """Returns the model for inputs whose shape starts so, and the names of its inputs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["SCOREBOARD_THREADS"])
    for length, names in zip(shape, OPEN_LENGTHS, strict=False):
        for name in names:
            options.add_free_dimension_override_by_name(name, length)
    model = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return model, [x.name for x in model.get_inputs()]


def infer(path: Path, *inputs: Array) -> Ready:
    """With its inputs and outputs bound, a call does the least in Python."""
    model, names = load(path, inputs[0].shape)
    binding = model.io_binding()
    for name, x in zip(names, inputs, strict=True):
        binding.bind_cpu_input(name, x)
    for output in model.get_outputs():
        binding.bind_output(output.name)
    return Ready(lambda: model.run_with_iobinding(binding), lambda _: binding.copy_outputs_to_cpu())


def load_and_infer(path: Path, *arrays: Array) -> tuple[Array, ...]:
    model, names = load(path, (1,))
    return tuple(model.run(None, dict(zip(names, text, strict=True)))[0] for text in texts(*arrays))


OPERATIONS: dict[str, Operation | Prepared] = {
    "infer": Prepared(infer),
    "load_and_infer": load_and_infer,
}

if __name__ == "__main__":
    main(OPERATIONS, np.asarray, onnxruntime.__version__)
