"""The inference cases in tract. Its Python package runs on one core."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tract
from numpy.typing import NDArray
from runner import Operation, Prepared, Ready, main, texts
from tract.state import State

Array = NDArray[Any]


def load(path: Path, inputs: Sequence[Array], shape: Sequence[int | str]) -> State:
    """Returns the model, optimised for inputs of this shape, in which a name is any length."""
    model = tract.onnx().load(path)
    for number, x in enumerate(inputs):
        dtype = f"{x.dtype.kind}{8 * x.itemsize}"
        model.set_input_fact(number, ",".join(map(str, [*shape, dtype])))
    model.set_output_fact(0, None)
    return model.into_model().into_runnable().spawn_state()


def infer(path: Path, *inputs: Array) -> Ready:
    model = load(path, inputs, inputs[0].shape)
    tensors = [tract.Tensor.from_numpy(x) for x in inputs]
    return Ready(lambda: model.run(tensors), lambda outputs: [y.to_numpy() for y in outputs])


def load_and_infer(path: Path, *arrays: Array) -> tuple[Array, ...]:
    model = load(path, arrays, [1, "sequence_length"])
    return tuple(model.run(text)[0].to_numpy() for text in texts(*arrays))


OPERATIONS: dict[str, Operation | Prepared] = {
    "infer": Prepared(infer),
    "load_and_infer": load_and_infer,
}

if __name__ == "__main__":
    main(OPERATIONS, np.asarray, tract.version())
