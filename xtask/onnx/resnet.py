"""A ResNet of timm's, from its weights."""

from typing import Any

import onnx
from folders import Inputs, assemble
from onnx import helper


class ResNet:
    """Each step adds a node, and returns the name of its output."""

    def __init__(self, weights: Inputs) -> None:
        self.weights = {name: x for name, x in weights.items() if x.ndim > 0}
        self.nodes: list[onnx.NodeProto] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:  # noqa: ANN401
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def normalized_conv(self, x: str, conv: str, norm: str, stride: int) -> str:
        side = self.weights[f"{conv}.weight"].shape[-1]
        y = self.node("Conv", x, f"{conv}.weight", strides=[stride] * 2, pads=[side // 2] * 4)
        parts = ["weight", "bias", "running_mean", "running_var"]
        return self.node("BatchNormalization", y, *(f"{norm}.{part}" for part in parts))

    def block(self, x: str, name: str, stride: int) -> str:
        depth = 3 if f"{name}.conv3.weight" in self.weights else 2
        y = x
        for k in range(1, depth + 1):
            y = self.node("Relu", y) if k > 1 else y
            own_stride = stride if k == depth - 1 else 1
            y = self.normalized_conv(y, f"{name}.conv{k}", f"{name}.bn{k}", own_stride)
        if f"{name}.downsample.0.weight" in self.weights:
            x = self.normalized_conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self.node("Relu", self.node("Add", x, y))

    def model(self) -> onnx.ModelProto:
        """Returns the model from normalized `images` to `logits`."""
        x = self.node("Relu", self.normalized_conv("images", "conv1", "bn1", 2))
        x = self.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in range(1, 5):
            k = 0
            while f"layer{stage}.{k}.conv1.weight" in self.weights:
                x = self.block(x, f"layer{stage}.{k}", 2 if stage > 1 and k == 0 else 1)
                k += 1
        x = self.node("Flatten", self.node("GlobalAveragePool", x))
        last = helper.make_node("Gemm", [x, "fc.weight", "fc.bias"], ["logits"], transB=1)
        shape: list[str | int] = ["batch", 3, "height", "width"]
        images = helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, shape)
        return assemble([*self.nodes, last], [images], self.weights, ["logits"], 17)
