"""Running graphs in TensorFlow, and keeping them with their inputs and outputs.

The archive has `graphs`, all the serialised graphs end to end, and `ends`, where each of them ends.
`table` is text: a line with each graph's title, then `role|name|dtype|shape` for each of its
arrays. `values` has those arrays' elements, in that order.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

Array = NDArray[Any]
Function = Callable[..., Any]


def results_of(made: object) -> list[tf.Tensor]:
    return list(made) if isinstance(made, Sequence) else [made]


def placeholders(arrays: Sequence[Array]) -> list[tf.Tensor]:
    return [tf.compat.v1.placeholder(x.dtype, x.shape, f"x{k}") for k, x in enumerate(arrays)]


def evaluate(function: Function, arrays: Sequence[Array]) -> list[Array]:
    """Run the graph as it is written, without TensorFlow's optimiser."""
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
        inputs = placeholders(arrays)
        outputs = session.run(results_of(function(*inputs)), dict(zip(inputs, arrays, strict=True)))
    return [np.asarray(output) for output in outputs]


class Recorder:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.graphs: list[bytes] = []
        self.table: list[str] = []
        self.values: list[Array] = []

    def floats(self, *shape: int, dtype: str = "float32") -> Array:
        """Draw quarters between -2 and 2, which compress well."""
        return np.asarray(self.rng.integers(-8, 9, shape) / 4, dtype)

    def integers(self, low: int, high: int, count: int) -> list[int]:
        """Draw from `low` to `high`, both included."""
        return [int(number) for number in self.rng.integers(low, high + 1, count)]

    def graph(
        self, title: str, function: Function, *arrays: Array, peer: Function | None = None
    ) -> None:
        """Keep the graph of `function`. A `peer` is run in its place, if there is one."""
        with tf.Graph().as_default() as graph:
            inputs = placeholders(arrays)
            outputs = results_of(function(*inputs))
        self.graphs.append(graph.as_graph_def().SerializeToString(deterministic=True))
        self.table.append(title)
        for role, tensors, values in (
            ("input", inputs, arrays),
            ("output", outputs, evaluate(peer or function, arrays)),
        ):
            for tensor, value in zip(tensors, values, strict=True):
                shape = " ".join(map(str, value.shape))
                self.table.append(f"{role}|{tensor.name}|{value.dtype}|{shape}")
                self.values.append(value.astype("float64").ravel())

    def op(self, kind: str, *arrays: Array, **settings: object) -> None:
        """Keep one operation. The arrays are fed as the first operands that `settings` lack."""
        self.graph(kind, operation(kind, **settings), *arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            graphs=np.frombuffer(b"".join(self.graphs), "uint8"),
            ends=np.cumsum([len(graph) for graph in self.graphs], dtype="int64"),
            table=np.frombuffer("\n".join(self.table).encode(), "uint8"),
            values=np.concatenate(self.values),
        )


def operation(kind: str, **settings: object) -> Function:
    raw = getattr(tf.raw_ops, kind)
    free = [name for name in raw.__signature__.parameters if name not in settings]
    return lambda *inputs: raw(**dict(zip(free, inputs, strict=False)), **settings)
