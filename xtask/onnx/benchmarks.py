"""Writes the models of the scoreboard: `benchmarks.py FOLDER NAME.onnx...`."""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.numpy
from folders import Array, assemble
from models import download
from onnx import helper
from resnet import ResNet

# MobileNet v2's stages: the expansion, the channels, the blocks, and the stride of the first.
STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]


class RandomNetwork:
    """A network with random weights, in the nodes that PyTorch's exporter writes.

    Each step adds a node, and returns the name of its output. `width` is that of the last layer.
    """

    def __init__(self, *example: int) -> None:
        self.example = example
        self.width = example[0]
        self.rng = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, Array] = {}

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:  # noqa: ANN401
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Array | float) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants[name] = np.asarray(value, np.float32)
        return name

    def weight_and_bias(self, *shape: int) -> list[str]:
        self.width = shape[0]
        weight = self.rng.normal(0, math.sqrt(2 / math.prod(shape[1:])), shape)
        return [self.constant(weight), self.constant(self.rng.normal(0, 0.1, shape[0]))]

    def conv(
        self, x: str, filters: int, side: int, *, stride: int = 1, pad: int = 0, groups: int = 1
    ) -> str:
        parameters = self.weight_and_bias(filters, self.width // groups, side, side)
        window = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [pad] * 4}
        return self.node("Conv", x, *parameters, group=groups, **window)

    def dense(self, x: str, inputs: int, units: int) -> str:
        return self.node("Gemm", x, *self.weight_and_bias(units, inputs), transB=1)

    def relu6(self, x: str) -> str:
        return self.node("Clip", x, self.constant(0), self.constant(6))

    def ending_at(self, output: str) -> bytes:
        shape: list[str | int] = ["batch", *self.example]
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)
        return serialized(assemble(self.nodes, [x], self.constants, [output], 17))


def serialized(model: onnx.ModelProto) -> bytes:
    """Declares the shapes of the outputs, as an exporter does."""
    inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    del inferred.graph.value_info[:]
    return bytes(inferred.SerializeToString())


def resnet18() -> bytes:
    weights = safetensors.numpy.load(download("timm/resnet18.a1_in1k", "model.safetensors"))
    return serialized(ResNet(weights).model())


def mobilenet() -> bytes:
    """Its batch normalisations are folded into the convolutions. Those of the ResNet are not."""
    net = RandomNetwork(3, 224, 224)
    x = net.relu6(net.conv("x", 32, 3, stride=2, pad=1))
    for expansion, channels, blocks, first_stride in STAGES:
        for stride in [first_stride] + [1] * (blocks - 1):
            is_residual = stride == 1 and net.width == channels
            y = net.relu6(net.conv(x, net.width * expansion, 1)) if expansion > 1 else x
            y = net.relu6(net.conv(y, net.width, 3, stride=stride, pad=1, groups=net.width))
            y = net.conv(y, channels, 1)
            x = net.node("Add", x, y) if is_residual else y
    x = net.node("GlobalAveragePool", net.relu6(net.conv(x, 1280, 1)))
    return net.ending_at(net.dense(net.node("Flatten", x), 1280, 1000))


def lenet() -> bytes:
    """It has the sizes of DL4J's example."""
    net = RandomNetwork(1, 28, 28)
    x = "x"
    for filters in [20, 50]:
        x = net.node("Relu", net.conv(x, filters, 5))
        x = net.node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = net.node("Relu", net.dense(net.node("Flatten", x), 800, 500))
    return net.ending_at(net.node("Softmax", net.dense(x, 500, 10)))


def dense() -> bytes:
    net = RandomNetwork(64)
    x = net.node("Relu", net.dense("x", 64, 32))
    return net.ending_at(net.node("Softmax", net.dense(x, 32, 10)))


MODELS: dict[str, Callable[[], bytes]] = {
    "resnet18.onnx": resnet18,
    "mobilenet.onnx": mobilenet,
    "minilm.onnx": lambda: download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "lenet.onnx": lenet,
    "dense.onnx": dense,
}


def main(folder: Path, names: list[str]) -> None:
    for name in names:
        # A file that is there is taken to be whole.
        partial = folder / f"{name}.partial"
        partial.write_bytes(MODELS[name]())
        partial.replace(folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
