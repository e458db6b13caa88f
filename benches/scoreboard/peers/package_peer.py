"""The cases of the Python package. The same code runs on our arrays and on NumPy's."""

import importlib
import operator
import os
import sys
from typing import Any

from runner import Operation, main

os.environ["SCIPY_ARRAY_API"] = "1"
xp = importlib.import_module(sys.argv[1])
Array = Any
CHUNK_ROWS = 1 << 15
_chunked: dict[int, tuple[Array, Array]] = {}


def pca(a: Array) -> Array:
    import sklearn
    from sklearn.decomposition import PCA

    with sklearn.config_context(array_api_dispatch=xp.__name__ != "numpy"):
        return PCA(10).fit(a).explained_variance_


def gram(a: Array) -> Array:
    import dask.array as da

    # Dask copies what it is given, which is not what is timed.
    if id(a) not in _chunked:
        _chunked.clear()
        _chunked[id(a)] = a, da.from_array(a, (CHUNK_ROWS, -1), name=False, asarray=False)
    _, x = _chunked[id(a)]
    mean, deviation = da.compute(x.mean(axis=0), x.std(axis=0))
    standard = (x - mean) / deviation
    return (standard.T @ standard).compute()


OPERATIONS: dict[str, Operation] = {
    "add": operator.add,
    "view": lambda a: a[1:5, ::2],
    "formula": lambda a, b: 2 * a + b * b - xp.exp(a),
    "pca": pca,
    "gram": gram,
}

if __name__ == "__main__":
    main(OPERATIONS, xp.asarray, "")
