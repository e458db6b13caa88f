"""Cases of gradients, against JAX's in double precision. Each is taken eagerly and compiled.

The loss is `sum(sin(1 + 2.3 i) * hypot(y[i], 1))` over each result `y` of floats.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from case import GRAD, Case, Maker, Near, covers
from draw import Draw, Shape
from dtypes import F32, F64, Arr
from images import Sliding
from jax import lax, nn
from jax.scipy import linalg, special

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)

Function = Callable[..., Any]


def gradient(names: str | dict[str, Function]) -> Callable[[Maker], Maker]:
    listed = names.split() if isinstance(names, str) else names
    return covers([F64, F32], " ".join(GRAD + name for name in listed))


def differentiate(function: Function, arrays: Sequence[Arr], arguments: Sequence[Any] = ()) -> Case:
    floats = {i: a.astype(F64) for i, a in enumerate(arrays) if a.dtype.kind == "f"}

    def loss(floats: dict[int, Any]) -> object:
        results = jax.tree.leaves(function(*(floats.get(i, a) for i, a in enumerate(arrays))))
        results = [y.ravel() for y in results if y.dtype.kind == "f"]
        return sum(jnp.sin(1 + 2.3 * np.arange(y.size)) @ jnp.sqrt(y * y + 1) for y in results)

    def expect() -> list[Near]:
        found = {i: np.asarray(g) for i, g in jax.jit(jax.grad(loss))(floats).items()}
        tolerance = 1e-10 if arrays[0].dtype == F64 else 2e-4
        scale = max(1, *(abs(g).max() for g in found.values()))
        return 2 * [Near(g, arrays[i].dtype, 0, tolerance * scale) for i, g in found.items()]

    return Case(arrays, arguments, expect)


def lengths(draw: Draw, least: int = 1, most: int = 3) -> Shape:
    return tuple(draw.randint(1, 5) for _ in range(draw.randint(least, most)))


def uniform(draw: Draw, shape: Shape, low: float = -2, high: float = 2) -> Arr:
    return np.asarray(draw.numbers.uniform(low, high, shape)).astype(draw.dtype)


def shrunk(draw: Draw, shape: Shape) -> Shape:
    """Returns a shape that broadcasts to this one."""
    return tuple(draw.choice([n, n, 1]) for n in shape[draw.randint(0, len(shape)) :])


ANYWHERE: dict[str, Function] = {
    "neg": jnp.negative, "abs": jnp.abs, "square": jnp.square, "cbrt": jnp.cbrt, "exp": jnp.exp,
    "exp2": jnp.exp2, "exp_m1": jnp.expm1, "sin": jnp.sin, "cos": jnp.cos, "atan": jnp.arctan,
    "sinh": jnp.sinh, "cosh": jnp.cosh, "tanh": jnp.tanh, "asinh": jnp.arcsinh, "erf": special.erf,
    "erfc": special.erfc, "sigmoid": nn.sigmoid, "log_sigmoid": nn.log_sigmoid, "relu": nn.relu,
    "softplus": nn.softplus, "softsign": nn.soft_sign, "swish": nn.silu, "gelu_tanh": nn.gelu,
    "gelu": lambda x: nn.gelu(x, approximate=False), "floor": jnp.floor,
}  # fmt: skip
BELOW_ONE: dict[str, Function] = {
    "recip": jnp.reciprocal, "sqrt": jnp.sqrt, "rsqrt": lax.rsqrt, "ln": jnp.log,
    "ln_1p": jnp.log1p, "log2": jnp.log2, "log10": jnp.log10, "tan": jnp.tan, "asin": jnp.arcsin,
    "acos": jnp.arccos, "atanh": jnp.arctanh, "gamma": special.gamma,
    "ln_gamma": special.gammaln, "digamma": special.digamma, "erfinv": special.erfinv,
}  # fmt: skip
BINARY: dict[str, Function] = {
    "try_add": jnp.add, "try_sub": jnp.subtract, "try_mul": jnp.multiply, "try_div": jnp.divide,
    "try_rem": jnp.fmod, "floor_mod": jnp.mod, "hypot": jnp.hypot, "atan2": jnp.arctan2,
    "logaddexp": jnp.logaddexp, "powf": jnp.power, "maximum": jnp.maximum, "minimum": jnp.minimum,
}  # fmt: skip
REDUCTIONS: dict[str, Function] = {
    "sum": jnp.sum, "prod": jnp.prod, "mean": jnp.mean, "var": jnp.var, "min": jnp.min,
    "max": jnp.max, "median": jnp.median, "logsumexp": special.logsumexp,
    "norm_l2": jnp.linalg.vector_norm,
}  # fmt: skip
LANES: dict[str, Function] = {
    "cumsum": jnp.cumsum, "cumprod": jnp.cumprod, "softmax": nn.softmax,
    "log_softmax": nn.log_softmax, "sorted": jnp.sort, "cummax": lax.cummax,
}  # fmt: skip


@gradient(ANYWHERE | BELOW_ONE)
def unary(draw: Draw, name: str) -> Case:
    bounds = (-4, 4) if name in ANYWHERE else (0.05, 0.95)
    return differentiate((ANYWHERE | BELOW_ONE)[name], [uniform(draw, lengths(draw, 0), *bounds)])


@gradient(BINARY)
def binary(draw: Draw, name: str) -> Case:
    shape = lengths(draw)
    arrays = [uniform(draw, shrunk(draw, shape), 0.2, 3) for _ in range(2)]
    ties = name in ("maximum", "minimum")
    return differentiate(BINARY[name], [np.round(a) if ties else a for a in arrays])


@gradient(REDUCTIONS)
def reduction(draw: Draw, name: str) -> Case:
    a = uniform(draw, lengths(draw))
    a = np.round(a) if name in ("prod", "min", "max") else a
    axes = draw.sample(range(a.ndim), draw.randint(1, a.ndim))
    keep = draw.chance(0.5)
    return differentiate(
        lambda x: REDUCTIONS[name](x, axis=tuple(axes), keepdims=keep), [a], [axes, keep, 0]
    )


@gradient(LANES)
def lanes(draw: Draw, name: str) -> Case:
    a = uniform(draw, lengths(draw))
    a = np.round(a) if name in ("cumprod", "sorted") else a
    axis = draw.randrange(a.ndim)
    return differentiate(lambda x: LANES[name](x, axis=axis), [a + 0], [axis])


@gradient("take take_along_axis scatter pad concat permute")
def move(draw: Draw, name: str) -> Case:
    a = uniform(draw, lengths(draw, 2))
    rows = draw.numbers.integers(0, len(a), 6)
    b = uniform(draw, (6, *a.shape[1:]))
    along = draw.numbers.integers(0, len(a), b.shape)
    how = draw.choice(["Add", "Max", "Min"])
    mode = draw.choice(["Edge", "Reflect", "Symmetric", "Wrap"])
    margins = [(draw.randint(0, 3), draw.randint(0, 3)) for _ in a.shape]
    order = draw.sample(range(a.ndim), a.ndim)
    cases: dict[str, tuple[Function, list[Arr], list[Any]]] = {
        "take": (lambda x, i: x[i], [a, rows], [0]),
        "take_along_axis": (lambda x, i: jnp.take_along_axis(x, i, 0), [a, along], [0]),
        "scatter": (lambda x, i, v: getattr(x.at[i], how.lower())(v), [a, rows, b], [how, 0]),
        "pad": (lambda x: jnp.pad(x, margins, mode.lower()), [a], [margins, mode]),
        "concat": (lambda x, y: jnp.concatenate([x, y]), [a, b], [0]),
        "permute": (lambda x: x.transpose(order), [a], [order]),
    }
    return differentiate(*cases[name])


@gradient("matmul")
def matmul(draw: Draw, name: str) -> Case:
    m, k, n = lengths(draw, 3, 3)
    batch = lengths(draw, 0, 2)
    left = draw.choice([(k,), (m, k), (*batch, m, k), (*shrunk(draw, batch), m, k)])
    right = draw.choice([(k,), (k, n), (*batch, k, n), (*shrunk(draw, batch), k, n)])
    return differentiate(jnp.matmul, [uniform(draw, left), uniform(draw, right)])


@gradient("einsum")
def einsum(draw: Draw, name: str) -> Case:
    sizes = dict(zip("ijkl", lengths(draw, 4, 4), strict=True))
    terms = ["".join(draw.choices("ijkl", k=draw.randint(0, 3))) for _ in range(draw.randint(1, 3))]
    used = sorted(set("".join(terms)))
    text = ",".join(terms) + "->" + "".join(draw.sample(used, draw.randint(0, len(used))))
    arrays = [uniform(draw, tuple(sizes[label] for label in term)) for term in terms]
    return differentiate(lambda *x: jnp.einsum(text, *x), arrays, [text])


def graded(draw: Draw, batch: Shape, m: int, n: int, is_symmetric: bool = False) -> Arr:
    """Returns matrices whose singular values are 1, 2, 3 and so on, and so lie apart."""
    u, _, vt = np.linalg.svd(draw.numbers.normal(size=(*batch, m, n)), full_matrices=False)
    right = u.mT if is_symmetric else vt
    return np.asarray(u * np.arange(1, min(m, n) + 1) @ right, draw.dtype)


def mirrored(a: jax.Array) -> jax.Array:
    """Returns the symmetric matrix that the lower triangle stands for."""
    return jnp.tril(a) + jnp.tril(a, -1).mT


SQUARE: dict[str, Function] = {
    "inv": jnp.linalg.inv,
    "det": jnp.linalg.det,
    "slogdet": jnp.linalg.slogdet,
    "expm": linalg.expm,
    "cholesky": lambda a: jnp.linalg.cholesky(mirrored(a)),
    "eigh": lambda a: jnp.linalg.eigh(mirrored(a)),
}
OBLONG: dict[str, Function] = {
    "qr": jnp.linalg.qr,
    "lu": lambda a: linalg.lu(a) if a.ndim == 2 else jax.vmap(linalg.lu)(a),
    "svd": lambda a: jnp.linalg.svd(a, full_matrices=False),
    "pinv": jnp.linalg.pinv,
}


@gradient(SQUARE | OBLONG)
def decomposition(draw: Draw, name: str) -> Case:
    m, n = lengths(draw, 2, 2)
    n = m if name in SQUARE else min(m, n) if name == "qr" else n
    a = graded(draw, lengths(draw, 0, 1), m, n, name in ("cholesky", "eigh"))
    return differentiate((SQUARE | OBLONG)[name], [a], ["Lower"])


@gradient("solve")
def solve(draw: Draw, name: str) -> Case:
    n, count = lengths(draw, 2, 2)
    batch = lengths(draw, 0, 1)
    sides = uniform(draw, draw.choice([(n,), (n, count), (*batch, n, count)]))
    return differentiate(jnp.linalg.solve, [graded(draw, shrunk(draw, batch), n, n), sides])


@gradient("conv max_pool avg_pool")
def slide(draw: Draw, name: str) -> Case:
    window = tuple(draw.randint(1, 3) for _ in range(draw.randint(1, 3)))
    stride = [draw.randint(1, 3) for _ in window]
    dilation = [draw.randint(1, 2) if name == "conv" else 1 for _ in window]
    padding = [[draw.randrange(n) for n in window] for _ in range(2)]
    margins = list(zip(*padding, strict=True))
    groups = draw.randint(1, 2) if name == "conv" else 1
    sliding = Sliding(stride, dilation, padding, None, groups, False, False, name == "avg_pool")
    x = uniform(draw, (2, 2 * groups, *(draw.randint(5, 7) for _ in window)))
    if name == "conv":
        return differentiate(
            lambda x, w: lax.conv_general_dilated(
                x, w, stride, margins, rhs_dilation=dilation, feature_group_count=groups
            ),
            [x, uniform(draw, (3 * groups, 2, *window))],
            [asdict(sliding)],
        )

    def pool(x: jax.Array) -> object:
        settings = (1, 1, *window), (1, 1, *stride), [(0, 0), (0, 0), *margins]
        if name == "max_pool":
            return lax.reduce_window(x, -jnp.inf, lax.max, *settings)
        return lax.reduce_window(x, 0.0, lax.add, *settings) / np.prod(window)

    return differentiate(pool, [x], [asdict(sliding), window])


@gradient("resize")
def resize(draw: Draw, name: str) -> Case:
    a = uniform(draw, lengths(draw, 2, 2))
    size = [draw.randint(1, 9) for _ in a.shape]
    method = draw.choice(["Linear", "Cubic"])
    return differentiate(
        lambda x: jax.image.resize(x, size, method.lower(), antialias=False),
        [a],
        [size, method, [0, 1]],
    )
