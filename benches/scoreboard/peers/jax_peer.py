"""The operations in JAX, each under `jit`."""

import jax
import jax.numpy as jnp
from jax import Array
from jax_training import TRAINING
from runner import Operation, main


def norm_gelu(x: Array, gain: Array, bias: Array) -> Array:
    centred = x - x.mean(1, keepdims=True)
    variance = jnp.square(centred).mean(1, keepdims=True)
    return jax.nn.gelu(centred * jax.lax.rsqrt(variance + 1e-5) * gain + bias, approximate=False)


def adam(w: Array, g: Array, m: Array, v: Array) -> tuple[Array, ...]:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    return w - 0.001 * m / (jnp.sqrt(v) + 1e-8), m, v


def logistic_loss(x: Array, y: Array, w: Array) -> Array:
    logits = x @ w
    return (jax.nn.softplus(logits) - y * logits).mean()


def awaited(function: Operation) -> Operation:
    compiled = jax.jit(function)
    return lambda *inputs: jax.block_until_ready(compiled(*inputs))


OPERATIONS = {
    "formula": awaited(lambda a, b: a * b + jnp.exp(a)),
    "norm_gelu": awaited(norm_gelu),
    "adam": awaited(adam),
    "logistic": awaited(jax.value_and_grad(logistic_loss, 2)),
}

if __name__ == "__main__":
    main(OPERATIONS | TRAINING, jnp.asarray, jax.__version__)
