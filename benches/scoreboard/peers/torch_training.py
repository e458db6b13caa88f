"""The training cases in PyTorch, run eagerly. `../src/training.rs` has the networks."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from runner import RATE, Prepared, Ready
from torch import Tensor
from torch.nn import functional

Weights = dict[str, Tensor]
Network = Callable[[Tensor], Tensor]
# PyTorch adds its epsilon after the correction for bias. With this one, its first step is ours.
EPSILON = 1e-8 / math.sqrt(1 - 0.999)
# Where our blocks of an LSTM's gates are among PyTorch's, and the other way round.
GATES_FROM_OURS = [3, 1, 0, 2]
GATES_TO_OURS = [2, 1, 3, 0]


def affine(w: Weights, layer: str, x: Tensor) -> Tensor:
    return functional.linear(x, w[f"{layer}.weight"], w[f"{layer}.bias"])


def dense(w: Weights) -> Network:
    return lambda x: affine(w, "logits", affine(w, "hidden", x).relu_())


def lenet(w: Weights) -> Network:
    def network(x: Tensor) -> Tensor:
        for layer in ["conv1", "conv2"]:
            x = functional.conv2d(x, w[f"{layer}.weight"], w[f"{layer}.bias"])
            x = functional.max_pool2d(x.relu_(), 2)
        return dense(w)(x.flatten(1))

    return network


def lstm(w: Weights) -> Network:
    layer = torch.nn.LSTM(128, 128, batch_first=True)
    layer.weight_ih_l0 = w["lstm.weight"]
    layer.weight_hh_l0 = w["lstm.recurrent"]
    layer.bias_ih_l0 = w["lstm.bias"]
    layer.bias_hh_l0.requires_grad_(False).zero_()
    return lambda x: affine(w, "logits", layer(x)[1][0][0])


def block(w: Weights) -> Network:
    def norm(layer: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], w[f"{layer}.gain"], w[f"{layer}.shift"])

    def heads(part: str, x: Tensor) -> Tensor:
        return functional.linear(x, w[f"attention.{part}"]).unflatten(2, (4, -1)).transpose(1, 2)

    def network(tokens: Tensor) -> Tensor:
        x = functional.embedding(tokens, w["embedding.weight"])
        y = norm("norm1", x)
        y = functional.scaled_dot_product_attention(
            heads("query", y), heads("key", y), heads("value", y)
        )
        x = x + functional.linear(y.transpose(1, 2).flatten(2), w["attention.output"])
        x = x + affine(w, "narrow", functional.gelu(affine(w, "wide", norm("norm2", x))))
        return affine(w, "logits", x.mean(1))

    return network


def rearranged(name: str, weight: Tensor, gates: list[int]) -> Tensor:
    """Turns our layout of a parameter into PyTorch's, or back."""
    if name.startswith("lstm."):
        axis = -1 if gates == GATES_FROM_OURS else 0
        blocks = weight.chunk(4, axis)
        weight = torch.cat([blocks[gate] for gate in gates], axis)
    if weight.ndim == 4:
        return weight.to(memory_format=torch.channels_last)
    return weight if name.startswith("embedding.") else weight.t().contiguous()


def set_up(build: Callable[[Weights], Network], path: Path, x: Tensor, labels: Tensor) -> Ready:
    weights = {
        name: torch.nn.Parameter(rearranged(name, torch.tensor(weight), GATES_FROM_OURS))
        for name, weight in sorted(np.load(path).items())
    }
    network = build(weights)
    adam = torch.optim.Adam(weights.values(), RATE, eps=EPSILON, fused=True)

    def step() -> Tensor:
        adam.zero_grad()
        loss = functional.cross_entropy(network(x), labels)
        loss.backward()
        adam.step()
        return loss.detach()

    def checked(loss: Tensor) -> list[Tensor]:
        return [loss, *(rearranged(name, w.detach(), GATES_TO_OURS) for name, w in weights.items())]

    return Ready(step, checked)


TRAINING = {
    f"train_{build.__name__}": Prepared(partial(set_up, build))
    for build in [dense, lenet, lstm, block]
}
