"""Models that were made elsewhere."""

import pathlib
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

from . import _native
from ._arguments import ArrayLike
from ._files import Path
from ._native import Array

__all__ = ["Model", "load_model"]

KernelLayout: TypeAlias = Literal["beta", "milestone"] | None


class Input(NamedTuple):
    """What a model takes. None stands for any dtype, any shape or any length."""

    name: str
    dtype: _native.dtype | None
    shape: tuple[int | None, ...] | None


def _version(path: pathlib.Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


class Model:
    """A function on arrays, which `load_model` makes. It can be differentiated and compiled.

    It is pickled as the content of its file, so a Dask worker needs no copy of that.
    """

    def __init__(self, source: Path | bytes, kernel_layout: KernelLayout = None) -> None:
        self._kernel_layout = kernel_layout
        self._source: bytes | pathlib.Path
        if isinstance(source, bytes):
            self._source = source
            self._model = _native.Model("", source, kernel_layout)
        else:
            self._source = pathlib.Path(source).absolute()
            self._version = _version(self._source)
            self._model = _native.Model(source, None, kernel_layout)

    def __reduce__(self) -> tuple[object, ...]:
        if isinstance(self._source, bytes):
            return Model, (self._source, self._kernel_layout)
        content = self._source.read_bytes()
        if _version(self._source) != self._version:
            raise RuntimeError(
                f"cannot pickle the model: {self._source} has changed since it was loaded"
            )
        return Model, (content, self._kernel_layout)

    def __str__(self) -> str:
        return str(self._model)

    @property
    def inputs(self) -> list[Input]:
        """What it takes, in the file's order."""
        described = self._model.inputs()
        return [
            Input(name, dtype, None if shape is None else tuple(shape))
            for name, dtype, shape in described
        ]

    @property
    def outputs(self) -> list[str]:
        """The names of its outputs."""
        return self._model.outputs([each.name for each in self.inputs])

    @property
    def parameters(self) -> Mapping[str, Array]:
        """Its weights and running statistics. They are read-only: pass others to `run`.

        `dict` of them gives a copy to change or to pickle.
        """
        return MappingProxyType(self._model.parameters())

    @property
    def normalized(self) -> list[str]:
        """The inputs and outputs that have a normalizer. As in DL4J, none is applied unasked."""
        return self._model.normalized()

    def normalize(self, name: str, x: ArrayLike) -> Array:
        """Apply the normalizer of an input."""
        return self._model.normalize(name, x, False)

    def revert(self, name: str, x: ArrayLike) -> Array:
        """Bring an output back to the scale of its labels."""
        return self._model.normalize(name, x, True)

    def run(
        self,
        inputs: Mapping[str, ArrayLike],
        outputs: Sequence[str] | None = None,
        *,
        parameters: Mapping[str, ArrayLike] | None = None,
    ) -> dict[str, Array]:
        """Return its outputs, or any layers, by name. `parameters` stand in for its own."""
        if not isinstance(inputs, Mapping):
            raise TypeError("run: the inputs come by name in a dict; or call the model with them")
        if isinstance(outputs, str):
            outputs = [outputs]
        names = self._model.outputs(list(inputs)) if outputs is None else outputs
        results = self._model.apply(dict(parameters or {}), dict(inputs), names)
        return dict(zip(names, results, strict=True))

    def __call__(
        self, *inputs: ArrayLike, parameters: Mapping[str, ArrayLike] | None = None
    ) -> Array:
        """Return its only output, for inputs in the file's order."""
        names = [each.name for each in self.inputs]
        if len(inputs) > len(names):
            raise TypeError(f"the model has the inputs {names}, but got {len(inputs)}")
        outputs = self.run(dict(zip(names, inputs, strict=False)), parameters=parameters)
        if len(outputs) != 1:
            raise ValueError(f"the model has the outputs {list(outputs)}; `run` returns several")
        return outputs.popitem()[1]


def load_model(source: Path | bytes, *, kernel_layout: KernelLayout = None) -> Model:
    """Read a DL4J zip, a SameDiff graph, an ONNX model or a frozen TensorFlow graph.

    A zip with a 1D convolution may need `kernel_layout`: "beta" if DL4J 1.0.0-beta7 or earlier
    wrote it, and else "milestone".
    """
    return Model(source, kernel_layout)
