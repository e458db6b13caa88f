"""The training cases in JAX, under `jit`. `../src/training.rs` has the networks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from runner import RATE, Prepared, Ready

Weights = dict[str, Array]
Network = Callable[[Weights, Array], Array]
# The weights, the means of the gradients and of their squares, and the number of steps.
State = tuple[Weights, Weights, Weights, Array]


def affine(w: Weights, layer: str, x: Array) -> Array:
    return x @ w[f"{layer}.weight"] + w[f"{layer}.bias"]


def dense(w: Weights, x: Array) -> Array:
    return affine(w, "logits", jax.nn.relu(affine(w, "hidden", x)))


def lenet(w: Weights, x: Array) -> Array:
    """It has the channels last, as Flax does."""
    x = x.transpose(0, 2, 3, 1)
    for layer in ["conv1", "conv2"]:
        axes = ("NHWC", "OIHW", "NHWC")
        x = lax.conv_general_dilated(x, w[f"{layer}.weight"], (1, 1), "VALID", None, None, axes)
        x = jax.nn.relu(x + w[f"{layer}.bias"])
        batch, height, width, channels = x.shape
        x = x.reshape(batch, height // 2, 2, width // 2, 2, channels).max((2, 4))
    return dense(w, x.transpose(0, 3, 1, 2).reshape(len(x), -1))


def lstm(w: Weights, x: Array) -> Array:
    def advance(state: tuple[Array, Array], sums: Array) -> tuple[tuple[Array, Array], None]:
        hidden, cell = state
        candidate, forget, output, admit = jnp.split(sums + hidden @ w["lstm.recurrent"], 4, 1)
        cell = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(admit) * jnp.tanh(candidate)
        return (jax.nn.sigmoid(output) * jnp.tanh(cell), cell), None

    zeros = jnp.zeros((len(x), len(w["lstm.recurrent"])))
    (hidden, _), _ = lax.scan(advance, (zeros, zeros), affine(w, "lstm", x.swapaxes(0, 1)))
    return affine(w, "logits", hidden)


def block(w: Weights, tokens: Array) -> Array:
    def norm(layer: str, x: Array) -> Array:
        return jax.nn.standardize(x, epsilon=1e-5) * w[f"{layer}.gain"] + w[f"{layer}.shift"]

    def heads(part: str, x: Array) -> Array:
        return (x @ w[f"attention.{part}"]).reshape(*tokens.shape, 4, -1)

    x = w["embedding.weight"][tokens]
    y = norm("norm1", x)
    y = jax.nn.dot_product_attention(heads("query", y), heads("key", y), heads("value", y))
    x += y.reshape(x.shape) @ w["attention.output"]
    x += affine(w, "narrow", jax.nn.gelu(affine(w, "wide", norm("norm2", x)), approximate=False))
    return affine(w, "logits", x.mean(1))


@partial(jax.jit, static_argnums=0, donate_argnums=1)
def adam_step(network: Network, state: State, x: Array, labels: Array) -> tuple[Array, State]:
    def loss_of(w: Weights) -> Array:
        return -jnp.take_along_axis(jax.nn.log_softmax(network(w, x)), labels[:, None], 1).mean()

    w, m, v, steps = state
    loss, g = jax.value_and_grad(loss_of)(w)
    steps += 1
    rate = RATE * jnp.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
    m = {name: 0.9 * m[name] + 0.1 * g[name] for name in w}
    v = {name: 0.999 * v[name] + 0.001 * g[name] ** 2 for name in w}
    w = {name: w[name] - rate * m[name] / (jnp.sqrt(v[name]) + 1e-8) for name in w}
    return loss, (w, m, v, steps)


def set_up(network: Network, path: Path, x: Array, labels: Array) -> Ready:
    w = {name: jnp.array(weight) for name, weight in np.load(path).items()}
    state = w, jax.tree.map(jnp.zeros_like, w), jax.tree.map(jnp.zeros_like, w), jnp.zeros(())

    def step() -> Array:
        nonlocal state
        loss: Array
        loss, state = adam_step(network, state, x, labels)
        return loss.block_until_ready()

    return Ready(step, lambda loss: [loss, *(state[0][name] for name in sorted(w))])


TRAINING = {
    f"train_{network.__name__}": Prepared(partial(set_up, network))
    for network in [dense, lenet, lstm, block]
}
