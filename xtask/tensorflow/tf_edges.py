"""Empty tensors, extreme values, and settings that come from floats."""

import numpy as np
import tensorflow as tf
from tf_recorder import Recorder, operation


def empties(r: Recorder) -> None:
    for old, new in (
        ([0, 3], [0, -1]),
        ([0, 3], [-1, 0]),
        ([0, 3], [-1, 2]),
        ([0, 6], [0, 2, -1]),
        ([0, 5], [0, 2, -1]),
    ):
        # Without a shape, the operand gets past TensorFlow's check at construction.
        r.graph("Reshape", lambda x, new=new: tf.reshape(unshaped(x), new), r.floats(*old))
    margins = [[0, 0], [0, 0]]
    for x in (r.floats(0, 2, 2, 1), r.floats(4, 0, 2, 1)):
        r.op("SpaceToBatchND", x, block_shape=[2, 2], paddings=margins)
        r.op("BatchToSpaceND", x, block_shape=[2, 2], crops=margins)
    r.op("SpaceToDepth", r.floats(1, 0, 2, 1), block_size=2)
    r.op("DepthToSpace", r.floats(1, 1, 1, 0), block_size=2)
    r.op("UnsortedSegmentSum", r.floats(2), np.array([-1, -1]), num_segments=0)


def unshaped(x: tf.Tensor) -> tf.Tensor:
    return tf.compat.v1.placeholder_with_default(x, None)


def extremes(r: Recorder) -> None:
    for dtype in ("int8", "uint8", "int16", "uint16", "uint32"):
        r.op("Cast", np.array([-1, 300, -300.7, 70000], "float32"), DstT=dtype)
    for kind in ("ArgMax", "ArgMin"):
        r.op(kind, np.array([[1, np.nan, 3], [np.nan, 2, 1], [np.nan] * 3]), dimension=1)
    r.op("Mean", np.array([2**63 + 2**12, 2**12], "uint64"), axis=0)
    r.op("ResizeBilinear", np.array([[[[np.inf], [1]]]], "float32"), size=[1, 2])
    r.op("UnsortedSegmentSum", np.array([np.nan, 1]), np.array([-1, 0]), num_segments=1)


def unusual(r: Recorder) -> None:
    r.op("SoftmaxCrossEntropyWithLogits", np.array([[1.0]]), np.array([[0.5, 0.5]]))
    r.op("Squeeze", r.floats(1, 2), axis=[0, -2])
    r.op("MirrorPad", r.floats(3), paddings=[[3, 3]], mode="SYMMETRIC")
    r.op("Select", np.array(True), r.floats(2), r.floats(2))
    r.graph(
        "Einsum",
        lambda *x: tf.raw_ops.Einsum(inputs=x, equation="...i,...i->..."),
        r.floats(1, 2),
        r.floats(3, 2),
    )
    norm = operation("FusedBatchNormV3", is_training=False)
    r.graph("scratch space", lambda *x: norm(*x)[5], r.floats(1, 1, 1, 2), *abs(r.floats(4, 2)))


def scaled(x: tf.Tensor) -> tf.Tensor:
    scales = tf.constant([0.5, 2.0], name="scales")
    shape = tf.cast(tf.cast(tf.shape(x), "float32") * scales, "int32")
    return tf.reshape(x * tf.constant([1.0, 2.0, 3.0], name="weights"), shape)


def settings(r: Recorder) -> None:
    x = r.floats(2, 3)
    r.graph("float shape", lambda x: tf.reshape(x, tf.cast(tf.constant([3.0, 2.0]), "int32")), x)
    r.graph("float scales", scaled, x)


def record(r: Recorder) -> None:
    for family in (empties, extremes, unusual, settings):
        family(r)
