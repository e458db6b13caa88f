"""Writes cases of models from Hugging Face, with ONNX Runtime's outputs: `models.py FOLDER`."""

import sys
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import onnx
import safetensors.numpy
from folders import Inputs, Tolerance, runtime_runs, write
from resnet import ResNet

CLOSE = Tolerance(of_largest=1e-4)
PIPER = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def download(repository: str, path: str) -> bytes:
    with urlopen(f"https://huggingface.co/{repository}/resolve/main/{path}") as response:
        return bytes(response.read())


def tokens(rng: np.random.Generator, batch: int, length: int) -> Inputs:
    """Each text after the first is padded."""
    lengths = np.array([length, *rng.integers(1, length + 1, batch - 1)])
    return {
        "input_ids": rng.integers(1000, 30000, (batch, length)),
        "attention_mask": (np.arange(length) < lengths[:, None]).astype(np.int64),
        "token_type_ids": rng.integers(0, 2, (batch, length)),
    }


def phonemes(rng: np.random.Generator, length: int) -> Inputs:
    """The noise is turned off, since its draws are each runtime's own."""
    return {
        "input": rng.integers(1, 120, (1, length)),
        "input_lengths": np.array([length]),
        "scales": np.array([0, 1, 0], np.float32),
    }


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)

    model = onnx.load_from_string(download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    texts = [tokens(rng, *size) for size in [(1, 1), (1, 7), (3, 20), (8, 33), (2, 128)]]
    write(folder / "minilm", model, runtime_runs(model, texts), CLOSE, compiles=True)

    for name in ["resnet18", "resnet50"]:
        weights = safetensors.numpy.load(download(f"timm/{name}.a1_in1k", "model.safetensors"))
        model = ResNet(weights).model()
        shapes = [(1, 3, 224, 224), (2, 3, 97, 128)]
        images = [{"images": rng.standard_normal(shape, dtype=np.float32)} for shape in shapes]
        write(folder / name, model, runtime_runs(model, images), CLOSE, compiles=True)

    model = onnx.load_from_string(download("rhasspy/piper-voices", PIPER))
    speech = [phonemes(rng, length) for length in [9, 40]]
    write(folder / "piper", model, runtime_runs(model, speech), Tolerance(of_largest=1e-3))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
