"""Node tests that expect something other than what their graphs compute.

Each is held to a peer's outputs instead, within its own tolerance, and is counted apart.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
import onnx
from folders import Array, Inputs, Run, Tolerance, runtime_runs
from onnx.reference import ReferenceEvaluator

Peer = Callable[[onnx.ModelProto, Inputs], Sequence[Array]]


def reference(model: onnx.ModelProto, inputs: Inputs) -> Sequence[Array]:
    return [np.asarray(y) for y in ReferenceEvaluator(model).run(None, dict(inputs))]


def reference_in_doubles(model: onnx.ModelProto, inputs: Inputs) -> Sequence[Array]:
    wide = {name: x.astype(np.float64) if x.dtype.kind == "f" else x for name, x in inputs.items()}
    return [y.astype(np.float32) for y in reference(model, wide)]


def runtime(model: onnx.ModelProto, inputs: Inputs) -> Sequence[Array]:
    return runtime_runs(model, [inputs])[0][1]


PEERS: dict[str, Peer] = {
    # They expect the whole operator's accuracy of steps in which `1 + tiny` rounds to 1.
    r"test_logsoftmax_small_log_probability_.*_expanded.*": reference,
    # They expect NumPy's own rounding errors where the answer is 0.
    r"test_dft_inverse(_opset19)?": reference_in_doubles,
    # It counts what hangs over the padding, which ONNX Runtime and PyTorch do not.
    r"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": runtime,
}


def corrected(
    name: str, model: onnx.ModelProto, runs: Sequence[Run], tolerance: Tolerance
) -> list[Run]:
    """Returns the peer's runs if a test is listed and the peer really fails it, and else none."""
    peer = next((peer for pattern, peer in PEERS.items() if re.fullmatch(pattern, name)), None)
    if peer is None:
        return []
    own: list[Run] = [(inputs, peer(model, inputs)) for inputs, _ in runs]
    agrees = all(
        np.allclose(found, expected, tolerance.rtol, tolerance.atol)
        for (_, all_found), (_, all_expected) in zip(own, runs, strict=True)
        for found, expected in zip(all_found, all_expected, strict=True)
    )
    return [] if agrees else own
