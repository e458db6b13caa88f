"""Constants, shapes and indexing."""

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from tf_recorder import Array, Recorder

NUMBERS = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64"


def constants(dtype: str) -> list[tf.Tensor]:
    """One is stored as bytes, one as a repeated value, and one as values whose last repeats."""
    values = np.array([0, 100, 3]).astype(tf.as_dtype(dtype).as_numpy_dtype)
    return [
        tf.constant(values),
        tf.compat.v1.constant(values[1], dtype, [2, 2]),
        padded(values),
    ]


def padded(values: Array) -> tf.Tensor:
    stored = tf.make_tensor_proto(values[0], values.dtype, [5])
    rest = tf.make_tensor_proto(values[1], values.dtype)
    stored.MergeFrom(rest)
    attributes = {
        "value": tf.compat.v1.AttrValue(tensor=stored),
        "dtype": tf.compat.v1.AttrValue(type=stored.dtype),
    }
    graph = tf.compat.v1.get_default_graph()
    return graph.create_op("Const", [], [tf.as_dtype(stored.dtype)], attrs=attributes).outputs[0]


def create(r: Recorder) -> None:
    for dtype in ("bool", *NUMBERS.split()):
        r.graph(f"constants of {dtype}", partial(constants, dtype))
    r.op("Fill", r.floats(), dims=[2, 3])
    r.op("BroadcastTo", r.floats(2, 1), shape=[2, 2, 3])
    r.op("Range", start=7, limit=-2, delta=-3)
    r.op("Range", start=0.0, limit=0.3, delta=0.1)
    r.op("Range", start=2, limit=2, delta=1)
    r.op("LinSpace", start=-1.0, stop=2.0, num=5)
    for axis in (-1, 0, 1):
        r.op("OneHot", np.array([[2, -1], [0, 5]]), depth=3, on_value=5, off_value=-1, axis=axis)


def shapes(r: Recorder) -> None:
    x = r.floats(2, 1, 3)
    for kind in ("Shape", "Size", "Rank", "Squeeze"):
        r.op(kind, x)
    r.graph("ShapeN", lambda *x: tf.shape_n(x, "int64"), x, x[0])
    r.op("Reshape", x, shape=[-1, 2])
    r.op("ExpandDims", x, axis=-2)
    r.op("Squeeze", x[:1], axis=[1])
    r.op("Transpose", x, perm=[2, 0, 1])
    r.op("ReverseV2", x, axis=[0, -1])
    r.op("ReverseV2", x, axis=np.zeros(0, "int32"))
    r.op("Tile", x, multiples=[1, 2, 2])
    pads = [[1, 0], [0, 0], [2, 1]]
    r.op("Pad", x, paddings=pads)
    r.op("PadV2", x, r.floats(), paddings=pads)
    r.op("MirrorPad", x, paddings=pads, mode="REFLECT")
    r.op("MirrorPad", x, paddings=pads, mode="SYMMETRIC")
    r.graph("Concat", lambda *x: tf.raw_ops.Concat(concat_dim=1, values=x), x, -x)
    r.graph("ConcatV2", lambda *x: tf.concat(x, -1), x, x[..., :0], -x)
    r.graph("Pack", lambda *x: tf.stack(x, -2), x, -x)
    r.op("Unpack", x, num=3, axis=-1)
    r.op("Split", x, axis=2, num_split=3)
    r.op("SplitV", x, size_splits=[1, -1, 0], axis=-1, num_split=3)


def random_slice(r: Recorder) -> None:
    selectors: list[Any] = []
    for kind in r.integers(0, 4, 3):
        start, stop = (bound if bound < 5 else None for bound in r.integers(-5, 9, 2))
        step = int(r.rng.choice([-2, -1, 1, 2]))
        selectors.append(slice(start, stop, step) if kind else r.integers(-2, 1, 1)[0])
    first, last = sorted(r.integers(0, 3, 2))
    if r.rng.random() < 0.5:
        selectors[first:last] = [Ellipsis]
    if r.rng.random() < 0.5:
        selectors.insert(first, None)
    x = np.arange(24, dtype="float32").reshape(2, 3, 4)
    r.graph(f"slice {selectors}", lambda x: x[tuple(selectors)], x)


def indexing(r: Recorder) -> None:
    x = r.floats(2, 3, 4)
    r.op("Slice", x, begin=[1, 0, 1], size=[1, -1, 2])
    for _ in range(30):
        random_slice(r)
    positions = np.array([[2, 0], [1, 1]], "int32")
    r.op("Gather", x[0], positions)
    for axis, batch_dims in ((-1, 0), (1, 1), (2, 1), (2, -1)):
        r.op("GatherV2", x, positions, axis=axis, batch_dims=batch_dims)
    points = np.array([[1, 2], [0, 0], [1, 2]], "int32")
    r.op("GatherNd", x, points)
    r.op("ScatterNd", points, r.floats(3, 2), shape=[2, 3, 2])
    r.op("TensorScatterUpdate", x, points[:2], r.floats(2, 4))
    r.op("TensorScatterAdd", x, points, r.floats(3, 4))
    r.graph("Where", lambda: tf.where(x > 1))
    r.op("InvertPermutation", np.array([2, 0, 3, 1], "int32"))
    r.op("ReverseSequence", x, np.array([3, 0]), seq_dim=2)
    r.op("ReverseSequence", x, np.array([2, 1, 3, 2]), seq_dim=1, batch_dim=2)


def record(r: Recorder) -> None:
    for family in (create, shapes, indexing):
        family(r)
