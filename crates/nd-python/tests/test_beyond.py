"""What NumPy's users type beyond the standard, against NumPy and SciPy."""

import pickle

import nd4rs as xp
import numpy as np
import pytest
import scipy.special

X = np.random.default_rng(0).normal(size=(4, 5))
GAPS = np.where(X > 1, np.nan, X)
COUNTS = np.array([3, 0, 3, 1])

EXPRESSIONS = """
    m.isin(n * 1j, [3j, 2]); m.isin(g, x[0]); m.isin(n.astype("uint8"), 300)
    m.bincount(n, weights=x[:, 0], minlength=6)
    x.sum(0); x.mean(axis=(0, 1), keepdims=True); x.std(0, ddof=1); x.max(1); x.argmin()
    x.cumsum(); x.reshape(2, -1); x.reshape((20,)); x.transpose(1, 0); x.T.flatten()
    x.swapaxes(0, 1); x.trace(); x.astype("float16").sum(); x.astype(int); x.round(2)
    x.clip(0, 1); x.dot(x.T); x.take([1, 3], 1); (x > 0) + (x > 1); (x > 0) @ (x.T > 0); n / 2
    n ** 2; 2 ** n; n // -2; n.astype("uint64") + n; x ** 2; n * 0.5; m.where(n, 1.0, x[:, 0])
    m.outer(x[0], n); m.einsum("ij,kj->ik", x, x); m.hstack([x, x]); m.vstack([n, n])
    m.diag(n, -1); m.diag(x, 1); m.split(x, [1, 3], 1)[1]; m.pad(x, (1, 2))
    m.pad(x, 2, "reflect"); m.bincount(n); m.unique(n); m.median(x, 0)
    m.quantile(x, [0.1, 0.7], 1); m.percentile(x, 30); m.nan_to_num(g); m.angle(x * 1j)
    m.nansum(g, 0); m.nanmean(g); m.nanstd(g, 1, ddof=1); m.nanmax(g); m.nanmedian(g, 1)
    m.fmax(g, 0); m.isclose(g, x); m.array([n, n * 0.5]); m.asarray([[1, 2.5], [True, 0]])
    m.diff(n, prepend=0); m.linalg.norm(x); m.linalg.norm(x, 2); m.linalg.norm(x, 1, axis=0)
    m.linalg.lstsq(x.T, x[0])[0]; m.sort(x * 1j + n[:, None], 0); m.roll(x, (1, 2), (0, 1))
    m.arange(5, 0, -2, dtype="uint8"); m.linspace(-5, 5, 4, dtype=int); m.linspace(0, 1, 4, False)
    m.linspace(x[0], 2, 3); m.linspace(x.astype("f4").min(), 2, 2); m.logspace(-2, 1, 5)
    m.identity(2, int); m.split(x.ravel(), m.asarray(2))[0]; m.array_split(x, 3, 1)[1]
    m.take(x, []); m.column_stack([n, x, n]); m.append(x, 1); m.append(x, x, 1); m.atleast_1d(2)
    m.atleast_2d(n); m.where(x > 0)[1]; m.argwhere(x > 0); m.argwhere(n[0]); m.flatnonzero(x > 0)
    m.sort(x, None); m.argsort(n, kind="stable"); m.unique(n, return_counts=True)[1]
    m.unique(n, True, True)[2]; m.ptp(x, 0); m.average(x, 0, n); m.average(x, weights=x * x)
    m.average(n, weights=n); m.average(x, -1, x[0], keepdims=True); m.cov(x); m.cov(n, ddof=0)
    m.cov(x + 1j * x**2, n[:, None], rowvar=False); m.corrcoef(n, x[:, 0])
    m.corrcoef(x, rowvar=False); m.inner(x, x)
    m.inner(2, x); m.cross(x[0, :3], x[:, 2:]); m.mod(n, -2); m.deg2rad(x)
    m.rad2deg(x); m.absolute(x); m.linalg.svd(x, compute_uv=False); m.fft.fft2(x); m.fft.ifft2(x)
    m.diag(n, u); m.linalg.norm(x[0], n[0])
"""


@pytest.mark.parametrize("expression", EXPRESSIONS.replace("\n", ";").strip("; ").split(";"))
def test_an_expression_gives_numpy_s_result(expression):
    def evaluate(m):
        arrays = {"x": m.array(X), "g": m.array(GAPS), "n": m.array(COUNTS)}
        return eval(expression.strip(), {"m": m, "u": np.uint8(1), **arrays})

    found, wanted = evaluate(xp), evaluate(np)
    assert type(found) is xp.Array and found.dtype == wanted.dtype and found.shape == wanted.shape
    tolerance = 1e-3 if wanted.dtype == np.float16 else 1e-12
    np.testing.assert_allclose(np.asarray(found), wanted, rtol=tolerance, atol=1e-14)


@pytest.mark.parametrize("name", sorted(set(xp.special.__all__) & set(scipy.special.__all__)))
def test_a_special_function_gives_scipy_s_result(name):
    shares = scipy.special.expit(X)
    count = {"gammainc": 2, "gammaincc": 2, "betainc": 3}.get(name, 1)
    settings = {"axis": 1} if "max" in name or "sum" in name else {}
    operands = [2, shares] if name == "polygamma" else [shares] * count
    found = getattr(xp.special, name)(*operands, **settings)
    np.testing.assert_allclose(found, getattr(scipy.special, name)(*operands, **settings))


@pytest.mark.parametrize(
    ("statement", "error", "text"),
    [
        ("x + x.T", ValueError, "broadcast"),
        ("x @ x", ValueError, "inner lengths"),
        ("x[9]", IndexError, "out of range"),
        ("x[0, 0, 0]", IndexError, "too many"),
        ("x[0.5]", IndexError, "float"),
        ("x.sum(2)", np.exceptions.AxisError, "axis 2"),
        ("xp.linalg.inv(x[:, :4] * 0)", np.linalg.LinAlgError, "singular"),
        ("bool(x)", ValueError, "ambiguous"),
        ("x & 1", TypeError, "bitwise_and"),
        ("n // 0", ZeroDivisionError, "floor_divide"),
        ("n ** -1", ValueError, "negative"),
        ("n.astype('uint8') + 300", OverflowError, "300 does not fit uint8"),
        ("n += 0.5", TypeError, "float64 into an array of int64"),
        ("xp.asarray([[1], [2, 3]])", ValueError, "ragged"),
        ("xp.asarray('text')", TypeError, "str"),
        ("xp.zeros(2, 'float128')", TypeError, "float128"),
        ("xp.zeros(-1)", ValueError, "negative"),
        ("xp.random.default_rng(0).uniform(x[0], 9, (2, 1))", ValueError, "broadcast"),
        ("xp.random.default_rng(0).integers(n[1].astype('uint8'))", ValueError, "integers"),
        ("xp.grad(lambda p: xp.linalg.norm(x[0], p))(3.0)", ValueError, "gradient"),
        ("xp.split(x, 3)", ValueError, "equal parts"),
        ("xp.average(x, 1, n)", ValueError, "weights"),
    ],
)
def test_an_error_is_of_the_class_that_numpy_s_users_catch(statement, error, text):
    with pytest.raises(error, match=text) as raised:
        exec(statement, {"xp": xp, "x": xp.array(X), "n": xp.array(COUNTS)})
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), error)


@pytest.mark.parametrize("key", [np.s_[:, 0], np.s_[1:], np.s_[0, ::-1], np.s_[:, :2]])
def test_ravel_gives_a_view_only_where_numpy_s_does(key):
    found = np.shares_memory(np.asarray(xp.asarray(X)[key].ravel()), X)
    assert found == np.shares_memory(X[key].ravel(), X)


@pytest.mark.parametrize(
    "expression",
    [
        "m.linspace(x[0, 0], x[1, 1], 4)",
        "m.linspace(x[0], 2, 3, endpoint=False)",
        "m.arange(x[0, 0], 3, x[1, 1])",
        "m.average(x, 1, x[0] ** 2)",
        "m.corrcoef(x)[0, 1:]",
        "x[:, 0].ravel()",
    ],
)
def test_a_gradient_is_the_slope_of_numpy_s_result(expression):
    def loss(x, m=xp):
        return m.sum(m.sin(eval(expression, {"m": m, "x": x})))

    step = 1e-6 * np.cos(X)
    wanted = (loss(X + step, np) - loss(X - step, np)) / 2
    assert np.vdot(np.asarray(xp.grad(loss)(xp.array(X))), step) == pytest.approx(wanted, rel=1e-5)
    if "arange" not in expression:
        assert float(xp.compile(loss)(xp.array(X))) == pytest.approx(loss(X, np))


def test_an_unsigned_count_does_not_wrap():
    one = np.uint8(1)
    np.testing.assert_allclose(xp.fft.fftfreq(one * 4), np.fft.fftfreq(4))
    np.testing.assert_allclose(xp.tensordot(X, X.T, one), np.tensordot(X, X.T, 1))


def test_printing():
    x = xp.asarray([[1.5, -2], [30, 4]], dtype=xp.float32)
    assert str(x) == str(np.asarray(x))
    assert repr(x) == "Array([[ 1.5, -2. ],\n       [30.,   4. ]], dtype=float32)"
    assert f"{x[0, 0]:.2f}" == "1.50" and repr(x[0, 0] > 0) == "Array(True, dtype=bool)"


def test_an_element_is_a_copy():
    x = xp.arange(2)
    x[0], x[1] = x[1], x[0]
    assert x.tolist() == [1, 0] and [int(each) for each in x] == [1, 0]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("random", ()),
        ("standard_normal", ()),
        ("uniform", (-1, 3)),
        ("normal", (2, 3)),
        ("exponential", (2,)),
        ("gamma", (2, 3)),
        ("beta", (2, 3)),
        ("lognormal", (1, 0.3)),
        ("chisquare", (4,)),
        ("standard_t", (12,)),
        ("dirichlet", ([1.0, 2.0, 3.0],)),
        ("integers", (2, 9)),
        ("binomial", (20, 0.3)),
        ("poisson", (4,)),
        ("choice", (7,)),
    ],
)
def test_draws_repeat_and_have_numpy_s_moments(name, arguments):
    def draw(module, seed):
        return np.asarray(getattr(module.random.default_rng(seed), name)(*arguments, size=40_000))

    found, wanted = draw(xp, 1), draw(np, 1)
    assert (found == draw(xp, 1)).all() and (found != draw(xp, 2)).any()
    assert found.dtype == wanted.dtype and abs(found.mean() - wanted.mean()) < 0.03 * wanted.std()
    assert found.std() == pytest.approx(wanted.std(), rel=0.04)


def test_a_generator_moves_on_and_is_pickled_where_it_stands():
    rng = xp.random.default_rng(1)
    first = rng.permutation(50)
    twin = pickle.loads(pickle.dumps(rng))
    second = rng.choice(50, 50, replace=False)
    assert sorted(first.tolist()) == sorted(second.tolist()) == list(range(50))
    assert first.tolist() != second.tolist() == twin.choice(50, 50, replace=False).tolist()
    assert set(rng.choice([5, 6, 7], 99, p=[0.5, 0, 0.5]).tolist()) == {5, 7}
