"""Elementwise operations, reductions, products and losses."""

from itertools import product

import numpy as np
import tensorflow as tf
from tf_recorder import Recorder

UNARY = """Abs Neg Sign Ceil Floor Rint Round Square Reciprocal Inv Sqrt Rsqrt Exp Expm1 Log Log1p
Erf Erfc Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh IsNan IsInf IsFinite Relu Relu6
LeakyRelu Elu Selu Sigmoid Softplus Softsign Softmax LogSoftmax L2Loss Identity Snapshot
StopGradient ZerosLike OnesLike"""
ANY_NUMBER = """Add AddV2 Sub Mul Div TruncateDiv FloorDiv Mod TruncateMod FloorMod Maximum Minimum
SquaredDifference Equal NotEqual Less LessEqual Greater GreaterEqual"""


def elementwise(r: Recorder) -> None:
    x = np.array([[-2.5, -0.75, 0, 0.5], [1.5, 2.5, 0.3, 7]], "float32")
    for kind in UNARY.split():
        r.op(kind, x)
    for kind in ("IsNan", "IsInf", "IsFinite"):
        r.op(kind, np.array([np.nan, -np.inf, 1]))
    for kind in ("Lgamma", "Digamma"):
        r.op(kind, x[1])
    r.op("LeakyRelu", x, alpha=1.5)
    whole = np.array([[-7], [2], [9]], "int32")
    for kind in ANY_NUMBER.split():
        r.op(kind, x, np.array([-2, 0.1, 3, 0.5], "float32"))
        r.op(kind, whole, np.array([-3, 2], "int32"))
    for kind in ("RealDiv", "DivNoNan", "MulNoNan", "Xdivy", "Xlogy", "Pow", "Atan2"):
        r.op(kind, np.array([[0], [-2], [1.5], [np.inf]]), np.array([0, 2, -0.5]))
    for kind in ("BitwiseAnd", "BitwiseOr", "BitwiseXor", "Pow"):
        r.op(kind, whole, np.array([0, 3], "int32"))
    for kind in ("Invert", "Abs", "Sign", "Round", "Relu", "Relu6"):
        r.op(kind, whole)
    mask = np.array([True, False])
    r.op("LogicalNot", mask)
    r.op("LogicalAnd", mask, mask[:, None])
    r.op("LogicalOr", mask, mask[:, None])
    r.op("NotEqual", x[0], x[0, :3], incompatible_shape_error=False)
    r.op("Select", mask, r.floats(2, 2), r.floats(2, 2))
    r.op("SelectV2", mask, r.floats(2, 2), r.floats(2, 1))
    r.op("ClipByValue", x, clip_value_min=-1, clip_value_max=2)
    r.graph("AddN", lambda *parts: tf.add_n(parts), x, x * 2, x * x)
    for dtype in ("int32", "bool", "float16", "float64"):
        r.op("Cast", x, DstT=dtype)
    r.op("Cast", whole * 100, DstT="uint8")


def reductions(r: Recorder) -> None:
    x = r.floats(2, 3, 2)
    whole = (x * 4).astype("int32")
    for kind in ("Sum", "Prod", "Mean", "Max", "Min"):
        r.op(kind, x, axis=[0, -1], keep_dims=True)
        r.op(kind, whole, axis=1)
        r.op(kind, x[0], axis=np.zeros(0, "int32"))
        r.op(kind, x[:, :0], axis=1)
    r.op("Max", whole[:0], axis=0)
    r.op("All", x > -1, axis=1)
    r.op("Any", x > 1, axis=[1, 2])
    r.op("ArgMax", x, dimension=1)
    r.op("ArgMin", x, dimension=-1, output_type="int32")
    for kind, exclusive, reverse in product(("Cumsum", "Cumprod"), (False, True), (False, True)):
        r.op(kind, x, axis=1, exclusive=exclusive, reverse=reverse)
    r.op("UnsortedSegmentSum", x, np.array([[3, -1, 0], [0, 1, 3]]), num_segments=4)
    r.op("TopKV2", np.array([[1, 5, 3, 5], [2, 2, 0, 4]], "float32"), k=3)
    r.graph(
        "unsorted top k",
        lambda x: tf.math.top_k(x, 3, sorted=False),
        np.array([3, 9, 1, 7, 8], "float32"),
        peer=lambda x: tf.math.top_k(x, 3),
    )
    r.op("Unique", np.array([4, 1, 4, 9, 0, 1], "int32"))


def products(r: Recorder) -> None:
    for left, right in product((False, True), repeat=2):
        r.op("MatMul", r.floats(2, 2), r.floats(2, 2), transpose_a=left, transpose_b=right)
    r.op("BatchMatMul", r.floats(2, 3, 2), r.floats(2, 3, 1), adj_x=True)
    r.op("BatchMatMulV2", r.floats(2, 1, 2, 3), r.floats(2, 1, 3), adj_y=True)
    r.graph(
        "Einsum", lambda *x: tf.einsum("...ij,jk->...ki", *x), r.floats(2, 2, 3), r.floats(3, 2)
    )
    for below, above in ((-1, 0), (1, -1), (0, 1)):
        r.op("MatrixBandPart", r.floats(1, 3, 4), num_lower=below, num_upper=above)
    r.op("SoftmaxCrossEntropyWithLogits", r.floats(2, 3), abs(r.floats(2, 3)))
    r.op("SparseSoftmaxCrossEntropyWithLogits", r.floats(2, 3), np.array([2, 0]))


def checked(x: tf.Tensor) -> tf.Tensor:
    assertion = tf.raw_ops.Assert(condition=tf.reduce_all(x < 9), data=["too large", x])
    with tf.control_dependencies([assertion, tf.no_op()]):
        return tf.ensure_shape(tf.debugging.check_numerics(x, "x is wild"), [None])


def passing(r: Recorder) -> None:
    r.graph("checks", checked, r.floats(3))
    r.graph("IdentityN", lambda *x: tf.identity_n(x), r.floats(2), np.array([1, 2]))
    r.graph("default", lambda: 2 * tf.compat.v1.placeholder_with_default(1.5, [], "rate"))


def record(r: Recorder) -> None:
    for family in (elementwise, reductions, products, passing):
        family(r)
