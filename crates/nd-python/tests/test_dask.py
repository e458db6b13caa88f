"""Dask's arrays with ours as their chunks, on two worker processes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import cloudpickle
import dask
import dask.array as da
import nd4rs as xp
import numpy as np
import pytest
import zarr
from dask.array import chunk_types
from dask.sizeof import sizeof
from distributed import Client, LocalCluster, futures_of
from nd4rs import _dask, _numpy

# The workers need not be able to import this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

CRATE = Path(__file__).parents[1]
FIXTURE = CRATE.parent / "nd-models/tests/dl4j/fixtures/ours/norm"
X = np.random.default_rng(3).normal(size=(24, 6))
GRID, TALL = (8, 3), (8, 6)


def spy_on_numpy(dask_worker):
    by_numpy = _numpy._by_numpy
    left_to_numpy = dask_worker.left_to_numpy = []

    def spy(function, args, kwargs):
        left_to_numpy.append(repr(function))
        return by_numpy(function, args, kwargs)

    _numpy._by_numpy = spy


def take_calls(dask_worker):
    calls = list(dask_worker.left_to_numpy)
    dask_worker.left_to_numpy.clear()
    return calls


@pytest.fixture(scope="module")
def client():
    # Dask sets variables for its workers in this process's environment.
    with mock.patch.dict(os.environ):
        os.environ.pop("OMP_NUM_THREADS", None)
        # With it, SciPy refuses the mix of our chunks and NumPy's that Dask's `solve` passes.
        os.environ.pop("SCIPY_ARRAY_API", None)
        with (
            LocalCluster(
                n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
            ) as cluster,
            Client(cluster) as client,
        ):
            client.run(spy_on_numpy)
            yield client


def chunked(array, chunks=GRID):
    return da.from_array(xp.array(array), chunks=chunks, asarray=False)


def computed(client, lazy, *, on_our_kernels=True):
    """Return the result as NumPy's, once it is sure that each chunk on the workers is ours."""
    client.run(take_calls)
    held = lazy.persist()
    assert set(client.gather(client.map(type, futures_of(held)))) == {xp.Array}
    result = held.compute()
    assert type(result) is xp.Array
    if on_our_kernels:
        assert list(client.run(take_calls).values()) == [[], []]
    return np.asarray(result)


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, np.asarray(theirs), 1e-10, 1e-10, strict=True)


# NumPy's functions pass a Dask array on to Dask's.
ON_OUR_KERNELS = {
    "sum": lambda x: x.sum(axis=0),
    "mean": lambda x: x.mean(),
    "std": lambda x: x.std(axis=0, ddof=1),
    "max": lambda x: x.max(axis=1, keepdims=True),
    "argmax": lambda x: x.argmax(axis=0),
    "any": lambda x: (x > 2).any(axis=0),
    "nanmean": lambda x: np.nanmean(np.where(x > -1, x, np.nan), axis=0),
    "nanmin": lambda x: np.nanmin(np.where(x > -1, x, np.nan), axis=0),
    "cumsum": lambda x: x.cumsum(axis=0),
    "elementwise": lambda x: (np.exp(x - x.mean(axis=0)) ** 2).clip(0.5, 4).astype(int),
    "gram": lambda x: x.T @ x,
    "with_numpy": lambda x: X.T @ x + X[0],
    "computed_mean": lambda x: x - dask.compute(x.mean(axis=0))[0],
    "matvec": lambda x: x @ x[0],
    "tensordot": lambda x: np.tensordot(x, x, (0, 0)),
    "einsum": lambda x: np.einsum("ij,ik->jk", x, x),
    "cov": lambda x: np.cov(x.T),
    "norm": lambda x: np.linalg.norm(x, axis=0),
    "slice": lambda x: x[3:20:2, ::-1],
    "take": lambda x: x[[20, 1, 9, 1]],
    "mask": lambda x: x[x[:, 0] > 0],
    "reshape": lambda x: x.reshape(6, 4, 6).transpose(2, 0, 1),
    "concatenate": lambda x: np.concatenate([x, np.stack([x[0], x[9]])]),
}


@pytest.mark.parametrize("name", ON_OUR_KERNELS)
def test_it_agrees_with_numpy(client, name):
    function = ON_OUR_KERNELS[name]
    assert_close(computed(client, function(chunked(X))), function(X))


def test_rechunk(client):
    assert_close(computed(client, chunked(X).rechunk((5, 4))), X)


def test_what_numpy_computes_is_ours_too(client):
    largest = computed(client, chunked(X).topk(2, axis=0), on_our_kernels=False)
    assert_close(largest, np.sort(X, axis=0)[:-3:-1])


@pytest.mark.parametrize(
    ("qr", "matrix", "chunks"),
    [(da.linalg.tsqr, X, TALL), (da.linalg.qr, X, (6, 6)), (da.linalg.qr, X.T, (6, 8))],
    ids=["tsqr", "recursive", "wide"],
)
def test_qr(client, qr, matrix, chunks):
    q, r = (computed(client, each) for each in qr(chunked(matrix, chunks)))
    assert_close(q @ r, matrix)
    assert_close(q.T @ q, np.eye(6))
    assert_close(abs(r), abs(np.linalg.qr(matrix).R))


@pytest.mark.parametrize(
    "svd",
    [
        da.linalg.svd,
        lambda x: da.linalg.tsqr(x, compute_svd=True),
        lambda x: da.linalg.svd_compressed(x, 6, seed=0),
    ],
    ids=["svd", "tsqr", "compressed"],
)
def test_svd(client, svd):
    u, s, vh = (computed(client, each) for each in svd(chunked(X, TALL)))
    assert_close(s, np.linalg.svdvals(X))
    assert_close(u * s @ vh, X)
    assert_close(u.T @ u, np.eye(6))


def test_solve_and_lstsq_give_numpys_chunks(client):
    square = X.T @ X
    solution = da.linalg.solve(chunked(square, 3), chunked(X[0], 3))
    assert type(solution.compute()) is np.ndarray
    assert_close(computed(client, solution.map_blocks(xp.asarray)), np.linalg.solve(square, X[0]))
    fit = da.linalg.lstsq(chunked(X, TALL), chunked(X[:, 0] ** 2, 8))[0]
    assert_close(computed(client, fit.map_blocks(xp.asarray)), np.linalg.lstsq(X, X[:, 0] ** 2)[0])


@pytest.mark.parametrize("dtype", ["float64", "int16"])
def test_zarr(client, tmp_path, dtype):
    data = (X * 100).astype(dtype)
    zarr.create_array(tmp_path / "in.zarr", data=data, chunks=GRID)
    x = da.from_zarr(tmp_path / "in.zarr").map_blocks(xp.asarray)
    assert_close(computed(client, x), data)
    (x.T * 2).to_zarr(tmp_path / "out.zarr")
    assert_close(zarr.open_array(tmp_path / "out.zarr")[...], data.T * 2)


def test_a_model_travels_to_the_workers(client, tmp_path):
    path = tmp_path / "model.zip"
    path.write_bytes((FIXTURE / "model.zip").read_bytes())
    (model,) = client.scatter([xp.load_model(path)], broadcast=True)
    path.unlink()
    x, expected = np.load(FIXTURE / "input0.npy"), np.load(FIXTURE / "output0.npy")
    outputs = chunked(x, (2, -1)).map_blocks(
        lambda chunk, model: model(chunk), model, meta=xp.empty((0, 0))
    )
    assert_close(computed(client, outputs), expected)


def test_workers_do_not_oversubscribe(client):
    # Each of a worker's threads runs a task, so an operation must not start more.
    assert list(client.run(xp.get_num_threads).values()) == [1, 1]


def test_workers_know_the_size_of_a_chunk(client):
    def sizes():
        x = xp.zeros((100, 50))
        views = x, x[:10].T, xp.broadcast_to(x[0], (1000, 50)), x[0, 0], x[:0]
        header = sizeof(xp.zeros(0))
        return [sizeof(each) - header for each in views]

    assert list(client.run(sizes).values()) == [[40_000, 4000, 400, 8, 0]] * 2


@pytest.mark.parametrize(
    "expression", ["lazy - ours", "ours @ lazy", "np.add(ours, lazy)", "np.stack([lazy, ours])"]
)
def test_ours_is_an_operand_from_the_first_call(expression, monkeypatch):
    handled = [kind for kind in chunk_types._HANDLED_CHUNK_TYPES if kind is not xp.Array]
    monkeypatch.setattr(chunk_types, "_HANDLED_CHUNK_TYPES", handled)
    monkeypatch.setattr(_dask, "_is_chunk_type", False)
    lazy = da.ones((6, 6), chunks=3)
    result = eval(expression, {"np": np, "lazy": lazy, "ours": xp.array(X[:6])})
    assert isinstance(result, da.Array)
    expected = eval(expression, {"np": np, "lazy": np.ones((6, 6)), "ours": X[:6]})
    assert_close(np.asarray(result.compute(scheduler="sync")), expected)


def test_the_example(client):
    rows, script = 500, CRATE / "examples/cluster.py"
    command = [sys.executable, script, f"--rows={rows}", f"--scheduler={client.scheduler.address}"]
    printed = subprocess.check_output(command, text=True, timeout=300)
    variances, counts = map(json.loads, re.findall(r"\[.*\]", printed))

    x = da.random.default_rng(0).standard_normal((rows, 4)).compute() * [1, 2, 3, 4]
    np.testing.assert_allclose(variances, np.linalg.eigvalsh(np.cov(x.T))[::-1], atol=0.006)
    model = xp.load_model(FIXTURE / "model.zip")
    classes = np.asarray(model(model.normalize("input", x))).argmax(axis=1)
    assert counts == np.bincount(classes).tolist()
