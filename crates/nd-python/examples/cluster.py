"""A PCA and a DL4J model over a large input, with Dask's workers computing on nd4rs.

python cluster.py                                        # on this machine
python cluster.py --scheduler tcp://host:8786 --rows 1000000000 --model model.zip
"""

import argparse
import math
from pathlib import Path

import dask.array as da
import nd4rs as xp
from distributed import Client

FIXTURE = Path(__file__).parent / "../../nd-models/tests/dl4j/fixtures/ours/norm/model.zip"
CHUNK_ELEMENTS = 2**21


def make_input(rows: int, columns: int) -> da.Array:
    """Return seeded rows, whose column `j` has the deviation `j + 1`. The workers draw them.

    For data of your own, that is `da.from_zarr(path).map_blocks(xp.asarray)`.
    """
    chunks = (max(1, CHUNK_ELEMENTS // columns), columns)
    rng = da.random.default_rng(0)
    noise = rng.standard_normal((rows, columns), chunks=chunks)
    scaled: da.Array = noise.map_blocks(xp.asarray) * (xp.arange(columns) + 1.0)
    return scaled


def pca(x: da.Array) -> tuple[xp.Array, xp.Array]:
    """Return the variances, largest first, and their directions as columns."""
    # With the mean computed first, no chunk has to wait in memory for it.
    centred = x - da.mean(x, axis=0).compute()
    covariance = (centred.T @ centred).compute() / (len(x) - 1)
    variances, directions = xp.linalg.eigh(covariance)
    return xp.flip(variances), xp.flip(directions, axis=1)


def predict(x: xp.Array, model: xp.Model, shape: tuple[int, ...]) -> xp.Array:
    """Return the class of each row of a chunk."""
    name, dtype, _ = model.inputs[0]
    features = xp.asarray(x.reshape(len(x), *shape), dtype)
    if name in model.normalized:
        features = model.normalize(name, features)
    return xp.argmax(model(features), axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description="A PCA and a DL4J model on a Dask cluster.")
    parser.add_argument("--scheduler", help="its address; by default a local cluster is started")
    parser.add_argument("--model", type=Path, default=FIXTURE, help="a DL4J classifier's zip")
    parser.add_argument("--rows", type=int, default=20_000_000)
    args = parser.parse_args()

    model = xp.load_model(args.model)
    lengths = (model.inputs[0].shape or ())[1:]
    if not lengths or None in lengths:
        parser.error(f"the model needs an input of a fixed shape, not {model.inputs[0].shape}")
    shape = tuple(filter(None, lengths))

    local = {} if args.scheduler else {"host": "127.0.0.1", "dashboard_address": None}
    with Client(args.scheduler, **local):
        x = make_input(args.rows, math.prod(shape))
        variances, _ = pca(x)
        print("largest variances:", xp.round(variances[:4], 2).tolist())

        # The model travels with the graph, so the workers need no copy of its file.
        classes = x.map_blocks(predict, model, shape, drop_axis=1, meta=xp.empty(0, xp.int64))
        print("rows in each class:", da.bincount(classes).compute().tolist())


if __name__ == "__main__":
    main()
