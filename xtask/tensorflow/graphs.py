"""Have TensorFlow build and run small graphs, and save them as the importer's fixture.

Usage: python xtask/tensorflow/graphs.py      (needs tensorflow-cpu; the fixture is from 2.22)
"""

from pathlib import Path

import tf_arrays
import tf_edges
import tf_images
import tf_maths
from tf_recorder import Recorder

FIXTURE = Path(__file__).parents[2] / "crates/nd-models/tests/tensorflow/fixtures/graphs.npz"


def main() -> None:
    recorder = Recorder(seed=0)
    for family in (tf_maths, tf_arrays, tf_images, tf_edges):
        family.record(recorder)
    recorder.save(FIXTURE)


if __name__ == "__main__":
    main()
