"""Histograms, series, distances, windows and their kin, against NumPy and SciPy."""

import itertools

import nd4rs as xp
import numpy as np
import pytest
import scipy
from numpy.lib.stride_tricks import sliding_window_view

X = np.random.default_rng(0).normal(size=(6, 5))
ARRAYS = {
    "x": X,
    "f": X.astype(np.float32),
    "v": X.ravel(),
    "g": np.where(X > 1, np.nan, X),
    "n": np.array([3, 0, 3, 1, -2, 1]),
    "ids": np.array([2, 0, 2, 1, 0, 2]),
    "t": np.array([0.0, 0.5, 2.0, 2.5, 4.0]),
    "images": np.random.default_rng(1).normal(size=(2, 4, 6, 7)),
    "w": np.random.default_rng(2).normal(size=(4, 4, 3, 3)),
}

# Each is the same for NumPy and for us.
SHARED = """
    m.histogram(x); m.histogram(x, 4, (-1, 1)); m.histogram(n, [-2, 0.5, 3]); m.histogram(n, t)
    m.histogram(x, 3, weights=x * x); m.histogram(v, 5, density=True); m.histogram(n, 2, (1, 1))
    m.histogram2d(v, v * v); m.histogram2d(v, -v, (2, 3), [(-1, 1), (0, 2)], True)
    m.histogram2d(v, v * v, t, weights=v); m.histogram2d(v, v, [3, t])
    m.digitize(x, t); m.digitize(n, [3, 1, 0], right=True); m.digitize(n, [0, 1, 3], True)
    m.convolve(v, t); m.convolve(t, v, "same"); m.convolve(n, n[:2], "valid"); m.convolve(t, 2)
    m.correlate(v, t); m.correlate(v, t * 1j, "full"); m.convolve(f[0], f[1])
    m.gradient(x); m.gradient(f, 0.5, axis=0); m.gradient(x, 2, t); m.gradient(n)
    m.gradient(f, t, axis=1); m.trapezoid(x); m.trapezoid(f, dx=0.5, axis=0); m.trapezoid(x, t)
    m.trapezoid(n); m.interp(x, t, t * t)
    m.interp(f, t, f[0], -9, 9); m.interp(2, n[3:1:-1], [1, 2])
    m.polyval(t, x); m.polyval(n, 2); m.polyfit(t, x[0], 2); m.polyfit(t, x.T, 1)
    m.sort(m.roots([1, -6, 11, -6]).real); m.kron(x, t); m.kron(n, n); m.kron(f, x)
    m.partition(x, 2)[:, 2]; m.partition(x, -1, None)[-1]; m.argpartition(x, 3, 0)[3]
    m.top_k(x, 2); m.top_k(x, 3, axis=0); m.top_k(x, 4, axis=None)
    m.lexsort((x[:, 0], n)); m.lexsort(m.stack([n, ids])); m.lexsort((n + 2**60, ids * 0.5))
    m.unique(x > 0, axis=1); m.unique(m.stack([ids, ids * 2], 1), True, True, True, 0)
    m.unique(n, return_counts=True); m.union1d(n, t); m.intersect1d(n, t); m.setdiff1d(n, ids)
    m.setxor1d(n, ids); m.nanargmax(g); m.nanargmin(g, 0); m.nanquantile(g, [0.2, 0.5], 1)
    m.nanpercentile(g, 30, keepdims=True); m.rint(x * 3); m.bitwise_count(n * 1000)
    m.bitwise_count(n.astype("uint8")); m.linalg.cond(x)
    m.delete(x, 1, 0); m.delete(x, [0, -1, 0], 1); m.delete(x, slice(None, None, 4))
    m.delete(n, n > 0); m.delete(n, []); m.insert(x, 1, t, 0); m.insert(x, -1, n, 1)
    m.insert(x, [2], x[:, :2], 1); m.insert(n, [6, 0, -1, 0], [7, 8, 9, 10]); m.insert(x, 3, 0)
    m.insert(x, slice(1, 4, 2), 9, 1); m.insert(n, [], 1); m.insert(n, 6, [1, 2])
"""

# Ours, and then how NumPy or SciPy says it.
PAIRS = [
    ("m.cummax(x, 1)", "m.maximum.accumulate(x, 1)"),
    ("m.cummin(n)", "m.minimum.accumulate(n)"),
    ("m.rsqrt(f * f)", "1 / m.sqrt(f * f)"),
    ("m.rankdata(n)", "scipy.stats.rankdata(n)"),
    ("m.rankdata(x > 0, 'dense', axis=0)", "scipy.stats.rankdata(x > 0, 'dense', axis=0) * 1.0"),
    *[
        (f"m.rolling_{name}({a}, 3, {axis})", f"windows({a}, 3, {axis}).{name}(-1)")
        for name in ("sum", "mean", "var", "std", "min", "max")
        for a, axis in (("x", 0), ("f", -1), ("n", 0))
    ],
    ("m.rolling_std(x, 4, ddof=1)", "windows(x, 4, -1).std(-1, ddof=1)"),
    *[
        (f"m.segment_{name}(x, ids, 3)", f"m.stack([x[ids == i].{name}(0) for i in range(3)])")
        for name in ("sum", "prod", "mean", "min", "max")
    ],
    *[
        pair
        for name in ("euclidean", "sqeuclidean", "cityblock", "cosine", "hamming")
        for pair in (
            (f"m.distance.cdist(x, x[:2], '{name}')", f"distance.cdist(x, x[:2], '{name}')"),
            (f"m.distance.{name}(x, t)", f"distance.cdist(x, t[None], '{name}')[:, 0]"),
        )
    ],
    ("m.distance.euclidean(x, x * 2, axis=0)", "m.linalg.norm(x, axis=0)"),
    ("m.linalg.lu(x)", "scipy.linalg.lu(x)"),
    ("m.linalg.expm(x[1:])", "scipy.linalg.expm(x[1:])"),
    ("m.linalg.solve_triangular(x[1:], t)", "scipy.linalg.solve_triangular(x[1:], t)"),
    ("m.linalg.solve_triangular(x[1:], x.T, lower=True)", "m.linalg.solve(m.tril(x[1:]), x.T)"),
    ("m.linalg.cho_solve((x[1:], True), t)", "scipy.linalg.cho_solve((x[1:], True), t)"),
    ("m.linalg.cho_solve((x[1:], False), x.T)", "scipy.linalg.cho_solve((x[1:], False), x.T)"),
    ("m.special.leaky_relu(x, 0.2)", "m.where(x > 0, x, 0.2 * x)"),
    ("m.special.elu(f, 2)", "m.where(f > 0, f, 2 * m.expm1(f))"),
    ("m.special.softsign(x)", "x / (1 + abs(x))"),
    (
        "m.special.gelu(x, 'tanh')",
        "x / 2 * (1 + m.tanh(m.sqrt(2 / m.pi) * (x + 0.044715 * x**3)))",
    ),
    ("m.nn.one_hot(ids, 4)", "m.eye(4, dtype=int)[ids]"),
    (
        "m.nn.conv(images, w, t[:4], (2, 1), 1)",
        "m.einsum('nchwij,ocij->nohw', patches(images)[:, :, ::2], w) + t[:4, None, None]",
    ),
    (
        "m.nn.conv(images, w[:, :1], padding=1, groups=4)",
        "m.einsum('nchwij,cij->nchw', patches(images), w[:, 0])",
    ),
    ("m.nn.conv(v[None, None], t[None, None, :2], dilation=3)[0, 0]", "v[3:] * t[1]"),
    (
        "m.nn.conv_transpose(images, w, padding=1)",
        "m.einsum('nchwij,coij->nohw', patches(images), w[..., ::-1, ::-1])",
    ),
    ("m.nn.max_pool(images, 2)", "images[..., :6].reshape(2, 4, 3, 2, 3, 2).max((3, 5))"),
    ("m.nn.avg_pool(images, 3, 1, 1)", "patches(images).mean((4, 5))"),
    ("m.nn.interpolate(images, (12, 14))", "images.repeat(2, 2).repeat(2, 3)"),
    (
        "m.nn.interpolate(images, 9, mode='linear')",
        "scipy.ndimage.zoom(images, (1, 1, 9 / 6, 9 / 7), order=1, mode='nearest', grid_mode=True)",
    ),
]


def patches(images):
    return sliding_window_view(np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))


def evaluate(expression, m):
    names = {name: m.array(array) for name, array in ARRAYS.items()}
    names |= {"m": m, "scipy": scipy, "distance": scipy.spatial.distance}
    result = eval(expression.strip(), {"windows": sliding_window_view, "patches": patches, **names})
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(each, each) for each in SHARED.replace("\n", ";").strip("; ").split(";")] + PAIRS,
)
def test_an_expression_gives_numpy_s_result(ours, theirs):
    for found, wanted in zip(evaluate(ours, xp), evaluate(theirs, np), strict=True):
        assert type(found) is xp.Array
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        tolerance = 1e-5 if wanted.dtype == np.float32 else 1e-11
        np.testing.assert_allclose(np.asarray(found), wanted, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("axis", [0, -1])
def test_put_along_axis_writes_in_place(axis):
    found, wanted = xp.array(X), X.copy()
    for m, x in ((xp, found), (np, wanted)):
        m.put_along_axis(x, m.argmax(x, axis, keepdims=True), 9, axis)
    assert found.tolist() == wanted.tolist()


def test_truncated_draws_have_scipy_s_distribution():
    draws = np.asarray(xp.random.default_rng(1).truncated_normal(0, 5, 1, 2, 5000))
    assert scipy.stats.kstest(draws, scipy.stats.truncnorm(-0.5, 2, 1, 2).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("expression", "error", "text"),
    [
        ("m.histogram(x, -1)", ValueError, "negative"),
        ("m.histogram(x, [2, 1, 3])", ValueError, "histogram"),
        ("m.digitize(x, [2, 1, 3])", ValueError, "neither"),
        ("m.convolve(v, t, 'half')", ValueError, "half"),
        ("m.gradient(x, 1, 2, 3)", TypeError, "3 spacings for 2 axes"),
        ("m.rolling_mean(x, 9)", ValueError, "rolling_mean"),
        ("m.partition(x, 5)", IndexError, "out of range"),
        ("m.lexsort((n, t))", ValueError, "one length"),
        ("m.distance.cdist(x, x, 'other')", ValueError, "other"),
        ("m.delete(n, 6)", IndexError, "out of range"),
        ("m.insert(n, 7, 0)", IndexError, "out of range"),
        ("m.put_along_axis(x, ids, 0, 0)", ValueError, "rank"),
        ("m.special.gelu(x, 'sigmoid')", ValueError, "sigmoid"),
    ],
)
def test_a_bad_argument_is_refused(expression, error, text):
    with pytest.raises(error, match=text):
        evaluate(expression, xp)


def test_three_operands_promote_in_any_order():
    for names in itertools.permutations(["int8", "uint8", "float16"]):
        joined = xp.concat([xp.asarray(np.ones(2, name)) for name in names])
        assert np.asarray(joined).dtype == np.result_type(*names)


def test_signed_and_unsigned_integers_are_searched_exactly():
    signed = [-(2**63), -1, 0, 2**53 + 1, 2**63 - 1]
    unsigned = [0, 2**53, 2**63 - 1, 2**63, 2**64 - 1]
    pairs = [(signed, xp.asarray(signed)), (unsigned, xp.asarray(unsigned, xp.uint64))]
    for (listed, table), (sought, keys) in itertools.permutations(pairs):
        assert xp.isin(keys, table).tolist() == [key in listed for key in sought]
        places = [sum(each < key for each in listed) for key in sought]
        assert xp.searchsorted(table, keys).tolist() == places


@pytest.mark.parametrize(
    "call",
    [lambda x: xp.fft.fft(x, -1), lambda x: xp.fft.rfftfreq(-4), lambda x: xp.tensordot(x, x, -1)],
)
def test_a_negative_count_is_refused(call):
    with pytest.raises(ValueError, match="negative"):
        call(xp.ones(4))
