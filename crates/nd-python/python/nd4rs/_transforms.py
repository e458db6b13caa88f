"""Gradients and compiled functions, of plain code on arrays."""

import functools
import inspect
from collections.abc import Callable
from enum import Enum
from types import EllipsisType, ModuleType, NoneType
from typing import Any, ParamSpec, TypeVar

from . import _native, _trees
from ._arguments import ArrayLike, integers
from ._compiling import COMPILING
from ._creation import asarray
from ._model import Model
from ._native import Array

__all__ = ["compile", "detach", "grad", "value_and_grad"]

P = ParamSpec("P")
R = TypeVar("R")

# For how many sets of arguments that are not arrays a compiled function keeps its plans.
_SETTINGS_KEPT = 64
# What holds no arrays, and never changes.
_LABELS = (NoneType, str, bytes, type, Enum, _native.dtype)


def _flattened(value: Any) -> tuple[list[Array], _trees.Tree]:
    arrays: list[Array] = []
    return arrays, _trees.flatten(value, arrays)


def value_and_grad(
    function: Callable[..., Any], argnums: int | tuple[int, ...] = 0, *, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Like `grad`, but the new function returns the result of `function` and then the gradient."""
    positions = integers(argnums)

    @functools.wraps(function)
    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        chosen = [args[position] for position in positions]
        arrays, tree = _flattened(
            [asarray(each) if type(each) is float else each for each in chosen]
        )
        if len({position % len(args) for position in positions}) < len(positions):
            raise ValueError(f"grad: {argnums} names an argument twice")
        for setting in _trees.settings(tree):
            if not (isinstance(setting, _LABELS) or inspect.isroutine(setting)):
                kind = type(setting).__name__
                raise TypeError(f"grad: a {kind} is not an array of floats, so has no gradient")

        def traced(recording: list[Array]) -> tuple[list[Array], _trees.Tree]:
            given = list(args)
            for position, value in zip(positions, _trees.fill(tree, iter(recording)), strict=True):
                given[position] = value
            result = function(*given, **kwargs)
            if has_aux and not (isinstance(result, tuple) and len(result) == 2):
                raise TypeError(
                    "grad: with `has_aux`, the function returns a pair of the loss and the rest"
                )
            loss = result[0] if has_aux else result
            if not isinstance(loss, Array):
                raise TypeError(
                    f"grad: the loss is an array of one element, not a {type(loss).__name__}; "
                    "`has_aux=True` lets more out"
                )
            return _flattened(result)

        results, result_tree, slopes = _native.value_and_grad(traced, arrays)
        gradients = _trees.fill(tree, iter(slopes))
        value = _trees.fill(result_tree, iter(results))
        return value, tuple(gradients) if isinstance(argnums, tuple) else gradients[0]

    return differentiated


def grad(
    function: Callable[..., Any], argnums: int | tuple[int, ...] = 0, *, has_aux: bool = False
) -> Callable[..., Any]:
    """Return the function that gives the gradient of `function` in its argument `argnums`.

    That is an array of floats, or tuples, lists, dicts or dataclasses of them, and the gradient has
    its structure. With `has_aux`, `function` returns its loss and something more, and the new
    function returns the gradient and that.
    """
    both = value_and_grad(function, argnums, has_aux=has_aux)

    @functools.wraps(function)
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return differentiated


def _check_value(setting: object) -> None:
    """Refuse what is equal only to itself, since it could change and still find its old plan."""
    is_fixed = isinstance(setting, (*_LABELS, EllipsisType, ModuleType, Model))
    if type(setting).__eq__ is object.__eq__ and not (is_fixed or inspect.isroutine(setting)):
        raise TypeError(
            f"compile: a {type(setting).__name__} has no value to tell its plans apart by; "
            "make it a dataclass, or pass its arrays"
        )


class _Plans:
    """The plans of one function, by its arguments that are not arrays. They are not pickled."""

    def __init__(self) -> None:
        self.of: Callable[[_trees.Tree], _native.Plans]
        self.of = functools.lru_cache(_SETTINGS_KEPT)(lambda _: _native.Plans())

    def __reduce__(self) -> tuple[object, ...]:
        return _Plans, ()


def compile(function: Callable[P, R]) -> Callable[P, R]:
    """Return `function` with its steps fused, which gives the same results to within rounding.

    It is traced once for each set of shapes, dtypes and arguments that are not arrays. So it must
    be pure: what it captures is constant, and it cannot read a value or use a shape that depends
    on one.
    """
    plans = _Plans()

    @functools.wraps(function)
    def compiled(*args: P.args, **kwargs: P.kwargs) -> R:
        arrays, tree = _flattened((args, kwargs))

        def traced(recording: list[Array]) -> tuple[list[Array], _trees.Tree]:
            given, named = _trees.fill(tree, iter(recording))
            token = COMPILING.set(object())
            try:
                return _flattened(function(*given, **named))
            finally:
                COMPILING.reset(token)

        for setting in _trees.settings(tree):
            _check_value(setting)
        try:
            known = plans.of(tree)
        except TypeError as error:
            raise TypeError(
                f"compile: an argument that is not an array must be hashable: {error}"
            ) from None
        results, result_tree = known.call(traced, arrays)
        result: R = _trees.fill(result_tree, iter(results))
        return result

    return compiled


def detach(x: ArrayLike, /) -> Array:
    """Return the same values, through which no gradient flows."""
    return _native.detach(x)
