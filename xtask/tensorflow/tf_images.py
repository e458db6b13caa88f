"""Convolutions, pools, normalisation and resizing, with the channels last and first."""

from itertools import product
from typing import Any

import numpy as np
import tensorflow as tf
from tf_recorder import Array, Recorder, evaluate, operation, results_of


def channels_first(items: list[int]) -> list[int]:
    return [items[0], items[-1], *items[1:-1]]


def both_formats(r: Recorder, kind: str, x: Array, *others: Array, **settings: object) -> None:
    """Few CPU kernels take the channels first, so that form's outputs come by transposing."""
    order = channels_first(list(range(x.ndim)))
    turned = dict(settings)
    for key, value in settings.items():
        if isinstance(value, list):
            is_padding = key == "explicit_paddings"
            turned[key] = [0, 0, 0, 0, *value[2:-2]] if is_padding else channels_first(value)
    turned["data_format"] = "NCHW" if x.ndim == 4 else "NCDHW"

    def last(*inputs: tf.Tensor) -> list[tf.Tensor]:
        return results_of(operation(kind, **settings)(*inputs))[:5]

    def first(*inputs: tf.Tensor) -> list[tf.Tensor]:
        return results_of(operation(kind, **turned)(*inputs))[:5]

    def peer(x: tf.Tensor, *rest: tf.Tensor) -> list[tf.Tensor]:
        y, *statistics = last(tf.transpose(x, np.argsort(order)), *rest)
        return [tf.transpose(y, order), *statistics]

    shown = {key: value for key, value in settings.items() if not isinstance(value, np.ndarray)}
    r.graph(f"{kind} {shown}", last, x, *others)
    r.graph(f"{kind} {shown}, channels first", first, x.transpose(order), *others, peer=peer)


def sliding(r: Recorder, rank: int, padding: str, size: list[int]) -> dict[str, Any]:
    settings = {"strides": [1, *r.integers(1, 3, rank), 1], "padding": padding}
    if padding == "EXPLICIT":
        margins = [margin for length in size for margin in r.integers(0, length - 1, 2)]
        settings["explicit_paddings"] = [0, 0, *margins, 0, 0]
    return settings


def convolutions(r: Recorder) -> None:
    for padding, trial in product(("SAME", "VALID", "EXPLICIT"), range(3)):
        size = r.integers(1, 3, 2)
        settings = sliding(r, 2, padding, size)
        x = r.floats(1, *r.integers(5, 6, 2), 2)
        weights = r.floats(*size, 2, 3)
        shape = evaluate(operation("Conv2D", **settings), [x, weights])[0].shape
        transposed = {**settings, "input_sizes": list(x.shape), "filter": weights}
        both_formats(r, "Conv2DBackpropInput", r.floats(*shape), **transposed)
        dilations = [1, *r.integers(1, 2, 2), 1]
        weights = r.floats(*size, 1 if trial == 0 else 2, 2)
        both_formats(r, "Conv2D", x, weights, dilations=dilations, **settings)
        settings["strides"] = [1, trial + 1, trial + 1, 1]
        both_formats(r, "DepthwiseConv2dNative", x, r.floats(*size, 2, 1 + trial % 2), **settings)
    spatial = {"input_sizes": [4, 3], "strides": [1, 2, 2, 1], "padding": "SAME"}
    r.op("Conv2DBackpropInput", r.floats(3, 3, 1, 2), r.floats(1, 2, 2, 2), **spatial)
    for padding in ("SAME", "VALID"):
        settings = sliding(r, 3, padding, [])
        x = r.floats(1, 3, 4, 3, 2)
        weights = r.floats(2, 3, 1, 2, 2)
        both_formats(r, "Conv3D", x, weights, **settings)
        shape = evaluate(operation("Conv3D", **settings), [x, weights])[0].shape
        transposed = {**settings, "input_sizes": list(x.shape), "filter": weights}
        both_formats(r, "Conv3DBackpropInputV2", r.floats(*shape), **transposed)


def pools(r: Recorder) -> None:
    for kind, padding in product(("MaxPool", "AvgPool"), ("SAME", "VALID")):
        for rank, suffix in ((2, ""), (2, ""), (2, ""), (3, "3D")):
            size = r.integers(1, 3, rank)
            x = r.floats(1, *r.integers(3, 7 - rank, rank), 2)
            both_formats(
                r, kind + suffix, x, ksize=[1, *size, 1], **sliding(r, rank, padding, size)
            )
    x = r.floats(2, 4, 3, 2) - 3
    both_formats(r, "MaxPool", x, ksize=[1, 3, 2, 1], **sliding(r, 2, "EXPLICIT", [3, 2]))
    both_formats(r, "MaxPoolV2", x, ksize=[1, 2, 3, 1], strides=[1, 2, 1, 1], padding="SAME")


def layers(r: Recorder) -> None:
    x = r.floats(2, 2, 1, 3)
    vectors = [r.floats(3), r.floats(3), r.floats(3), abs(r.floats(3))]
    both_formats(r, "BiasAdd", x, vectors[0])
    for version, is_training in product(("", "V2", "V3"), (False, True)):
        both_formats(r, f"FusedBatchNorm{version}", x, *vectors, is_training=is_training)
    both_formats(r, "FusedBatchNormV3", x, *vectors, exponential_avg_factor=0.25, epsilon=0.5)
    r.op("LRN", r.floats(1, 1, 2, 6))
    r.op("LRN", r.floats(1, 1, 2, 6), depth_radius=1, bias=2.0, alpha=0.5, beta=0.75)


def blocks(r: Recorder) -> None:
    both_formats(r, "SpaceToDepth", r.floats(1, 2, 4, 2), block_size=2)
    both_formats(r, "DepthToSpace", r.floats(1, 1, 2, 8), block_size=2)
    margins = [[1, 0], [0, 2]]
    r.op("SpaceToBatchND", r.floats(2, 3, 4, 1), block_shape=[2, 3], paddings=margins)
    r.op("BatchToSpaceND", r.floats(12, 2, 2, 1), block_shape=[2, 3], crops=margins)


def resizes(r: Recorder) -> None:
    for kind, flag, _ in product(
        ("ResizeNearestNeighbor", "ResizeBilinear", "ResizeBicubic"),
        ({}, {"align_corners": True}, {"half_pixel_centers": True}),
        range(4),
    ):
        r.op(kind, r.floats(1, *r.integers(1, 6, 2), 1), size=r.integers(1, 7, 2), **flag)
    for kind in ("ResizeNearestNeighbor", "ResizeBilinear"):
        r.op(kind, np.arange(16, dtype="uint8").reshape(2, 2, 2, 2), size=[3, 2])


def network(r: Recorder) -> None:
    """The outputs are a small classifier's loss, and its gradients in the constants."""
    shapes = {"filter": (3, 3, 2, 3), "depthwise": (2, 2, 3, 1), "scale": (3,), "dense": (12, 4)}
    values = {name: r.rng.normal(0, 0.5, shape).astype("float32") for name, shape in shapes.items()}

    def loss(x: tf.Tensor) -> list[tf.Tensor]:
        w = {name: tf.constant(value, name=name) for name, value in values.items()}
        x = tf.nn.relu6(tf.nn.conv2d(x, w["filter"], 2, "SAME"), name="hidden")
        x = tf.nn.depthwise_conv2d(x, w["depthwise"], [1, 1, 1, 1], "SAME")
        x = tf.compat.v1.nn.fused_batch_norm(x, w["scale"], w["scale"])[0]
        x = tf.compat.v1.image.resize_bilinear(x, [4, 4], half_pixel_centers=True)
        x = tf.reshape(tf.nn.max_pool2d(x, 2, 2, "VALID"), [tf.shape(x)[0], -1])
        losses, _ = tf.raw_ops.SparseSoftmaxCrossEntropyWithLogits(
            features=x @ w["dense"], labels=[3, 1]
        )
        return [tf.reduce_mean(losses, name="loss"), *w.values()]

    def gradients(x: tf.Tensor) -> list[tf.Tensor]:
        total, *weights = loss(x)
        return [total, *tf.gradients(total, weights)]

    x = r.floats(2, 5, 5, 2)
    r.graph("network", lambda x: loss(x)[0], x)
    r.graph("gradients", loss, x, peer=gradients)


def record(r: Recorder) -> None:
    for family in (convolutions, pools, layers, blocks, resizes, network):
        family(r)
