"""NumPy's functions give NumPy's results on our arrays, whoever computes them."""

import itertools
import re

import nd4rs as xp
import numpy as np
import pytest
from nd4rs import _numpy

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

rng = np.random.default_rng(1)
OPERANDS = {
    "v": rng.normal(size=4),
    "m": rng.normal(size=(3, 4)),
    "t": rng.normal(size=(2, 3, 4)),
    "z": rng.normal(size=(3, 4)) + 1j * rng.normal(size=(3, 4)),
    "i": np.array([[2, 0, 1, 2], [1, 1, 0, 2], [0, 2, 2, 1]]),
    "spd": np.cov(rng.normal(size=(4, 9))),
    "gaps": np.array([[1, np.nan, 3], [np.nan, np.nan, -2], [4, np.nan, np.inf]]),
    "single": np.array([0.1, 0.2, 0.7], np.float32),
    "small": np.array([100, -3, 120], np.int8),
}

# Calls for our kernels, with `f` for each of the names.
ROUTED = {
    "all any amax amin argmax argmin count_nonzero max mean median min prod std sum var": (
        "f(m); f(i > 0); f(small); f(single); f(gaps, 0); f(t, -1); f(t, axis=1, keepdims=True)"
    ),
    "nanmax nanmean nanmin nanprod nanstd nansum nanvar": (
        "f(gaps); f(gaps, 0); f(i); f(single); f(t, axis=(0, 2), keepdims=True, out=None)"
    ),
    "mean prod sum": "f(t, (0, 2)); f(t, ()); f(i, 0, 'f4'); f(z, where=True)",
    "prod sum": "f(small, dtype='i1')",
    "nanstd nanvar std var": (
        "f(m, ddof=1); f(m, 0, correction=1); f(m, dtype=None); f(m[:1], 0, ddof=1)"
    ),
    "cumprod cumsum": "f(m); f(m, 1); f(small); f(i > 0); f(i, axis=0, dtype=float)",
    "argsort sort": "f(v); f(m, 0); f(t, axis=1); f(i, stable=True); f(gaps[0])",
    "allclose isclose": (
        "f(m, m + 1e-7); f(m, v, 1, 1); f(gaps, gaps); f(gaps, gaps, equal_nan=True)"
    ),
    "array_equal": "f(m, m); f(m, v); f(gaps, gaps); f(i, i * 1.0)",
    "angle imag real": "f(z); f(m)",
    "around round": "f(m); f(m, 2); f(z, decimals=1); f(i * 25, -1); f(i / 2)",
    "astype": "f(m, 'f4'); f(m * 9, int); f(i, np.float64, copy=False)",
    "bincount": "f(i[0]); f(i[0], minlength=5)",
    "broadcast_arrays": "f(m, v); f(v, 2, subok=False)",
    "broadcast_to": "f(v, (2, 4)); f(v, shape=(2, 4))",
    "clip": "f(m, 0, 1); f(m, None, v); f(i, 0.5, 1.5); f(m, 1, 0); f(gaps, min=0, max=2)",
    "concatenate stack": "f([m, i]); f((m, m), 1); f([m, m], axis=-1)",
    "concatenate": "f([m, v], axis=None); f(t)",
    "hstack vstack": "f([v, v]); f((m, i)); f([v[0], 2])",
    "copy flip nonzero ravel squeeze transpose": "f(i); f(m.T); f(t[:1])",
    "copy ravel": "f(m.T, order='C')",
    "flip squeeze": "f(t[:1], 0); f(t[:1, :1], axis=(0, 1))",
    "transpose": "f(t, (1, 0, 2)); f(t, axes=[2, 0, 1])",
    "diag": "f(v); f(v, -1); f(m, k=1)",
    "tril triu": "f(m); f(t, 1); f(m, k=-1)",
    "diagonal trace": "f(m); f(t); f(m, 1); f(t, -1, 2, 1); f(t, offset=1, axis1=1, axis2=2)",
    "diff": "f(m); f(m, 2); f(m, 1, 0); f(i > 0); f(v, prepend=0); f(m, axis=0, append=m)",
    "dot": "f(v, v); f(m, v); f(m, spd); f(t, v); f(z, z.T); f(single, 2.5); f(i, i.T)",
    "einsum": "f('ij,kj->ik', m, m); f('ii', spd); f('...j,j', t, v, dtype=float, optimize=True)",
    "outer": "f(v, m); f(z, z)",
    "tensordot": "f(t, m); f(m, v, 1); f(m, v, 0); f(m, m, (0, 0)); f(t, m, axes=([2, 1], [1, 0]))",
    "empty_like": "f(m).shape; f(m, int, shape=(2,)).dtype.name",
    "ones_like zeros_like": "f(i); f(m, bool); f(m, shape=(2,), order='C'); f(m, dtype='f4')",
    "full_like": "f(m, 2); f(i, 2.5); f(m, v); f(i, fill_value=0.5, dtype=float, shape=3)",
    "expand_dims": "f(m, 1); f(m, axis=(0, -1))",
    "isin": "f(i, [0, 2]); f(i, 1); f(gaps, gaps); f(m, m[0], assume_unique=False, invert=True)",
    "moveaxis swapaxes": "f(t, 0, -1)",
    "moveaxis": "f(t, [0, 1], [2, 0])",
    "nan_to_num": "f(gaps); f(gaps, nan=2); f(i)",
    "repeat": "f(m, 2); f(m, 2, 0); f(m, i[0], axis=1)",
    "reshape": "f(m, -1); f(m.T, (2, 6)); f(m, shape=(4, 3), order='C')",
    "roll": "f(m, 1); f(m, -1, 0); f(m, shift=(1, 2), axis=(0, 1))",
    "searchsorted": "f(np.sort(v), m); f(np.sort(i[0]), 2, 'right'); f(v, m, sorter=np.argsort(v))",
    "split": "f(v, 2); f(m, [1, 3], 1); f(t, 2, axis=-1)",
    "take": "f(m, i); f(m, -1, 0); f(m, [2, 0], axis=1)",
    "take_along_axis": "f(m, i, 0); f(m, i, axis=1)",
    "tile": "f(m, 2); f(v, (2, 3))",
    "where": "f(m > 0, m, v); f(i, 1, 0.5); f(single > 0.5, single, 0)",
    "linalg.cholesky linalg.det linalg.eigvalsh linalg.inv linalg.slogdet linalg.svdvals": (
        "f(spd); f(np.stack([spd, 2 * spd])); f(i @ i.T)"
    ),
    "linalg.cholesky": "f(np.triu(spd), upper=True); f(np.tril(spd))",
    "linalg.eigh": "f(np.tril(spd)).eigenvalues; abs(f(spd).eigenvectors)",
    "linalg.qr": "abs(f(m.T).Q); abs(f(m.T, 'complete').R); abs(f(z, mode='reduced')[1])",
    "linalg.svd": "f(m).S; f(m).Vh.shape; abs(f(m, False).Vh); abs(f(z, full_matrices=False).U)",
    "linalg.solve": "f(spd, v); f(spd, m.T); f(spd, t.mT)",
    "linalg.norm": (
        "f(t); f(i); f(v, 1); f(m, 2); f(m, 'nuc'); f(z, np.inf, 0); f(t, 1, axis=(2, 0))"
    ),
    "linalg.matrix_norm linalg.vector_norm": "f(t); f(m, ord=1); f(z, ord=-np.inf, keepdims=True)",
    "fft.fft fft.hfft fft.ifft fft.ihfft fft.irfft fft.rfft": (
        "f(m); f(single); f(i, 6); f(m, 5, 0, 'ortho'); f(m, n=3, axis=0, norm='forward')"
    ),
    "fft.fft fft.hfft fft.ifft fft.irfft fft.irfftn": "f(z); f(z, norm=None)",
    "fft.fftn fft.ifftn fft.irfftn fft.rfftn": "f(t); f(t, (4, 3), (0, 2)); f(t, axes=(2, 1))",
    "fft.fftshift fft.ifftshift": "f(m); f(t, 1); f(t, axes=(0, 1))",
}
# Calls with a parameter that we lack, or that would mean something else to ours.
UNROUTED = """
    sum(a=m); sum(m, 0, None, None, True); sum(m, where=m > 0); max(m[:0], initial=0)
    std(m, 0, None, None, 1); var(m, 0, ddof=3); std(m, dtype='f4'); median(m[:0])
    mean(small, dtype='i1'); nanmean(gaps, 0, None, None, True)
    ravel(m.T, order='K'); ravel(m, 'F'); reshape(m, (4, 3), order='F'); take(v, 9, mode='wrap')
    clip(m, a_min=0, a_max=1); diff(v, 0, prepend=1); tril(v); angle(z, deg=True)
    isin(single, 0.1); searchsorted(single, 0.7, 'right'); searchsorted(single, 0.1, 'right')
    sort(m, 0, 'stable'); sort(gaps * 1j); array_equal(v, 'text')
    nan_to_num(gaps, posinf=9); concatenate([i, i], dtype=float); einsum(m, [0, 1], [1])
    einsum('i->', small, dtype=int); add(small, small, dtype=int); add.reduce(m); add.outer(v, v)
    floor_divide(i, 0); maximum(z, 0); equal(v, None); divmod(m, 2); unique(i, return_counts=True)
    round(i > 0); zeros_like(v, dtype=[('a', int)]); astype(i, str); astype(v, np.longdouble)
    linalg.qr(m, 'r'); linalg.svd(m, True, False)
    linalg.eigvalsh(np.triu(spd), 'U'); linalg.det(gaps); fft.fft2(m); fft.irfft(v.astype('f2'))
    pad(m, 1); atleast_2d(v, m); histogram(m, 3); arange(3, like=v)
"""
VALUES = {
    "bool": [False, True],
    "int8": [-7, 1, 2, 100],
    "uint8": [1, 2, 200],
    "int64": [-7, -1, 1, 5],
    "float16": [-2.5, 0, 0.5, 3],
    "float32": [-2.5, -0.0, 0.5, 1, np.inf],
    "float64": [-np.inf, -2.5, -1, 0, 0.5, 3, np.nan],
    "complex128": [1 + 2j, -0.5j, 2],
}


@pytest.fixture
def left_to_numpy(monkeypatch):
    """The functions that NumPy computed for us."""
    functions, by_numpy = [], _numpy._by_numpy

    def spy(function, args, kwargs):
        functions.append(function)
        return by_numpy(function, args, kwargs)

    monkeypatch.setattr(_numpy, "_by_numpy", spy)
    return functions


def assert_same(ours, theirs, call):
    if isinstance(theirs, (tuple, list)):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, call)
    elif not isinstance(theirs, (np.ndarray, np.generic)):
        assert ours == theirs, call
    elif theirs.dtype.kind not in "biufc" or theirs.dtype.char == "g":
        np.testing.assert_array_equal(ours, theirs, call, strict=True)
    else:
        assert type(ours) is xp.Array, call
        error = 50 * np.finfo(theirs.dtype).eps if theirs.dtype.kind in "fc" else 0
        np.testing.assert_allclose(
            np.asarray(ours), np.asarray(theirs), error, error, err_msg=call, strict=True
        )


def check(call, **names):
    ours = {name: xp.array(each) for name, each in OPERANDS.items()}
    names["np"] = np
    assert_same(eval(call, names | ours), eval(call, names | OPERANDS), call)


def test_each_routed_function_has_calls():
    routed = {
        f"{module}.{name}".removeprefix("numpy.")
        for module, table in _numpy._FUNCTIONS.items()
        for name in _numpy._ours(table, module)
    }
    assert routed == set(" ".join(ROUTED).split())


@pytest.mark.parametrize(
    ("name", "calls"),
    [pytest.param(name, ROUTED[names], id=name) for names in ROUTED for name in names.split()],
)
def test_common_calls_run_on_our_kernels(name, calls, left_to_numpy):
    for call in calls.split("; "):
        check(call, f=eval(f"np.{name}"))
        assert not left_to_numpy, call


@pytest.mark.parametrize("call", re.split(r"; |\n +", UNROUTED.strip()))
def test_numpy_computes_the_rest(call, left_to_numpy):
    check(f"np.{call}")
    assert left_to_numpy


@pytest.mark.parametrize("name", _numpy._ours(_numpy._UFUNCS, "numpy"))
def test_ufuncs(name, left_to_numpy):
    ufunc = getattr(np, name)
    arrays = [np.array(values, dtype) for dtype, values in VALUES.items()]
    if ufunc.nin == 1:
        cases = [(x,) for x in arrays]
    elif ufunc.signature:
        cases = [(x[:2], y[-2:]) for x, y in itertools.product(arrays, arrays)]
    else:
        cases = [(x[:, None], y) for x, y in itertools.product(arrays, [*arrays, 2, 1.5])]
    routed = ["int64"] if name == "floor_divide" else ["int64", "float32", "float64"]
    for case in cases:
        call = f"{name}{case}"
        try:
            expected = ufunc(*case)
        except (TypeError, ValueError):
            continue
        if name == "power" and expected.dtype.kind == "c" and not np.isfinite(expected).all():
            continue  # NumPy's special values are those of the platform's C library.
        left_to_numpy.clear()
        # Any second operand stays NumPy's.
        assert_same(ufunc(xp.asarray(case[0]), *case[1:]), expected, call)
        if all(np.asarray(each).dtype in routed for each in case):
            assert not left_to_numpy, call


def test_out_is_written_and_returned():
    x, out = xp.asarray([1.5, 2.25]), xp.zeros(2)
    assert np.add(x, 1, out=out) is out and out.tolist() == [2.5, 3.25]
    assert np.cumsum(x, out=out) is out and out.tolist() == [1.5, 3.75]
    fraction, whole = np.modf(x, out=(None, out))
    assert whole is out and out.tolist() == [1, 2]
    assert type(fraction) is xp.Array and fraction.tolist() == [0.5, 0.25]
    theirs = np.ones(2)
    theirs += x
    assert type(theirs) is np.ndarray and theirs.tolist() == [2.5, 3.25]


def test_a_write_to_bfloat16_is_not_lost():
    x = xp.ones(2, xp.bfloat16)
    assert np.add(x, x).dtype == xp.bfloat16
    with pytest.raises(ValueError, match="read-only"):
        np.add(x, x, out=x)
    with pytest.raises(ValueError, match="read-only"):
        np.copyto(x, 2)


def test_a_mask_is_kept():
    masked = np.ma.array([1.0, 2.0], mask=[False, True])
    assert np.add(xp.ones(2), masked).tolist() == [2, None]


def test_another_protocol_gets_the_call():
    class Other:
        def __array_ufunc__(self, *args, **kwargs):
            return "ufunc"

        def __array_function__(self, *args):
            return "function"

    assert np.add(xp.ones(2), Other()) == "ufunc"
    assert np.concatenate([xp.ones(2), Other()]) == "function"


def test_errors_are_numpys():
    x = xp.ones((2, 2))
    with pytest.raises(ValueError, match="broadcast"):
        np.add(x, xp.ones(3))
    with pytest.raises(np.exceptions.AxisError):
        np.sum(x, axis=2)
    with pytest.raises(np.linalg.LinAlgError):
        np.linalg.inv(x)
