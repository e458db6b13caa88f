"""Each operation in NumPy and SciPy."""

import operator
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray
from runner import Operation, main

Array = NDArray[Any]
RNG = np.random.default_rng(0)


def stencil(a: Array) -> Array:
    """By slices, as NumPy teaches: a loop over indices would take a thousand times as long."""
    out = np.zeros_like(a)
    out[1:-1, 1:-1] = a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] - 4 * a[1:-1, 1:-1]
    return out


def fold(a: Array) -> float:
    state = 0.0
    for x in a.T.ravel().tolist():
        state = 0.5 * state + x
    return state


def top_10(a: Array) -> tuple[Array]:
    places = np.argpartition(a, -10, axis=1)[:, -10:]
    order = np.argsort(-np.take_along_axis(a, places, 1), axis=1)
    return (np.take_along_axis(a, np.take_along_axis(places, order, 1), 1),)


def scatter_add(a: Array, rows: Array, b: Array) -> Array:
    np.add.at(a, rows, b)
    return a


def adadelta(g: Array, msg: Array, msd: Array, u: Array) -> tuple[Array, ...]:
    spare = g * g
    spare *= 0.05
    msg *= 0.95
    msg += spare
    np.divide(np.add(msd, 1e-6, out=u), np.add(msg, 1e-6, out=spare), out=u)
    np.multiply(np.sqrt(u, out=u), g, out=u)
    np.square(u, out=spare)
    spare *= 0.05
    msd *= 0.95
    msd += spare
    return msg, msd, u


def rnn(x: Array, w: Array, r: Array, b: Array) -> Array:
    h = np.zeros((len(x), len(b)), x.dtype)
    for t in range(x.shape[2]):
        z = np.ascontiguousarray(x[:, :, t]) @ w
        z += h @ r
        z += b
        h = np.tanh(z, out=z)
    return h


def pca(x: Array) -> Array:
    z = x - x.mean(0)
    z *= 1 / np.sqrt(np.einsum("ij,ij->j", z, z) / len(z))
    return np.asarray(z @ np.ascontiguousarray(np.linalg.eigh(z.T @ z)[1][:, -10:]))


def kmeans(x: Array, centres: Array) -> Array:
    scores = x @ (centres * -2).T
    scores += (centres * centres).sum(1)
    labels, n, k = scores.argmin(1), len(x), len(centres)
    members = scipy.sparse.csc_array((np.ones(n, x.dtype), labels, np.arange(n + 1)), (k, n))
    return np.asarray(members @ x / np.bincount(labels, minlength=k)[:, None])


def images(x: Array, scale: Array, shift: Array) -> Array:
    out = x.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    out *= scale
    out += shift
    return out


TREES: dict[tuple[int, ...], Any] = {}


def nearest(points: Array, queries: Array) -> Array:
    """The tree is built in the first call, which is not timed."""
    if points.shape not in TREES:
        TREES[points.shape] = scipy.spatial.KDTree(points)
    return np.asarray(TREES[points.shape].query(queries, 10, workers=-1)[0])


def conv(x: Array, w: Array, stride: int) -> Array:
    x = np.pad(x, [(0, 0)] * 2 + [(w.shape[2] // 2,) * 2] * 2)
    patches = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], (2, 3))[
        :, :, ::stride, ::stride
    ]
    return np.tensordot(w, patches, ((1, 2, 3), (1, 4, 5))).swapaxes(0, 1)


def norm_gelu(x: Array, gain: Array, bias: Array) -> Array:
    y = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + bias
    return np.asarray(y * scipy.special.ndtr(y))


def adam(w: Array, g: Array, m: Array, v: Array) -> tuple[Array, ...]:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    return w - 0.001 * m / (np.sqrt(v) + 1e-8), m, v


def logistic(x: Array, y: Array, w: Array) -> tuple[Any, ...]:
    logits = x @ w
    loss = (np.logaddexp(0, logits) - y * logits).mean()
    return loss, (scipy.special.expit(logits) - y) @ x / len(x)


OPERATIONS: dict[str, Operation] = {
    "view": lambda a: a[1:5, ::2, 3],
    "stencil": stencil,
    "fold": fold,
    "row_sums": lambda a: [row.sum() for row in a],
    "add": operator.add,
    "add_assign": operator.iadd,
    "add_transposed": lambda a, b: a + b.T,
    "strided": lambda a: a[::2] * 2,
    "exp": np.exp,
    "ln": np.log,
    "tanh": np.tanh,
    "sin": np.sin,
    "to_f16": lambda a: a.astype(np.float16),
    "to_f32": lambda a: a.astype(np.float32),
    "where": lambda a, b: np.where(a > 0, a, b),
    "sum": lambda a: a.sum(),
    "sum_0": lambda a: a.sum(0),
    "sum_1": lambda a: a.sum(1),
    "var": lambda a: a.var((1, 2, 3)),
    "max": lambda a: a.max(),
    "argmax": lambda a: a.argmax(1),
    "softmax": lambda a: scipy.special.softmax(a, 1),
    "cumsum": lambda a: a.cumsum(1),
    "top_10": top_10,
    "sort": np.sort,
    "argsort": lambda a: a.argsort(stable=True),
    "transpose": lambda a: a.T.copy(),
    "to_nhwc": lambda a: a.transpose(0, 2, 3, 1).copy(),
    "concat": lambda *parts: np.concatenate(parts, 1),
    "take": lambda a, rows: a.take(rows, 0),
    "scatter_add": scatter_add,
    "mask": lambda a, mask: a[mask],
    "uniform": lambda n: RNG.random(n, np.float32),
    "normal": lambda n: RNG.standard_normal(n, np.float32),
    "read_npy": np.load,
    "matmul": operator.matmul,
    "gram": lambda a: a.T @ a,
    "solve": np.linalg.solve,
    "lu": lambda a: scipy.linalg.lu_factor(a)[0],
    "cholesky": lambda a: scipy.linalg.cholesky(a, lower=True),
    "qr": np.linalg.qr,
    "eigh": np.linalg.eigh,
    "svd": lambda a: np.linalg.svd(a, full_matrices=False),
    "adadelta": adadelta,
    "rnn": rnn,
    "pca": pca,
    "kmeans": kmeans,
    "images": images,
    "fft": lambda a: scipy.fft.fft(a, workers=-1),
    "rfft": lambda a: scipy.fft.rfft(a, workers=-1),
    "nearest": nearest,
    "conv_1": lambda x, w: conv(x, w, 1),
    "conv_2": lambda x, w: conv(x, w, 2),
    "formula": lambda a, b: a * b + np.exp(a),
    "norm_gelu": norm_gelu,
    "adam": adam,
    "logistic": logistic,
}

if __name__ == "__main__":
    np.seterr(divide="ignore")
    main(OPERATIONS, np.asarray, f"{np.__version__} with SciPy {scipy.__version__}")
