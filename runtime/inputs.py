"""Checks the arrays that a program is given against its model's inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.func import FuncOp

from ..dialects.onnx import functions
from ..dialects.onnx.attributes import decode
from ..dialects.onnx.types import fact_of
from ..values import dtypes
from ..values.errors import InputError, UnsupportedError
from ..values.fact import Fact
from ..values.tensor import Array, Tensor, native


class Input(NamedTuple):
    name: str
    declared: Fact
    size_names: dict[int, str]
    default: Tensor | None

    def describe(self) -> str:
        shape = self.declared.shape
        if shape is None:
            return repr(self.declared)
        sizes = [
            str(size) if isinstance(size, int) else self.size_names.get(axis, "?")
            for axis, size in enumerate(shape)
        ]
        return f"{self.declared.dtype}[{', '.join(sizes)}]"


def inputs_of(function: FuncOp) -> list[Input]:
    return [
        Input(
            name,
            fact_of(argument.type),
            {axis: label for axis, label in functions.dim_names(notes).items() if label not in ("", "?")},
            decode(notes[functions.DEFAULT]) if functions.DEFAULT in notes else None,
        )
        for name, argument, notes in zip(
            functions.input_names(function), function.args, functions.argument_notes(function)
        )
    ]


def checked(inputs: Sequence[Input], values: Sequence[Any]) -> list[Any]:
    return [_converted(spec, spec.declared, value) for spec, value in zip(inputs, values)]


def _converted(spec: Input, declared: Fact, value: Any) -> Any:
    if declared.kind == "optional":
        return (
            None if value is None or declared.element is None else _converted(spec, declared.element, value)
        )
    if declared.kind == "sequence":
        if not isinstance(value, list | tuple):
            raise InputError(f"input {spec.name!r} must be a list of arrays, not a {type(value).__name__}")
        element = declared.element or Fact()
        return [_converted(spec, element._replace(shape=None), member) for member in value]
    if declared.kind == "unknown":
        return native(value) if isinstance(value, np.ndarray | np.generic) else value
    array = _array(spec, declared, value)
    try:
        dtype = dtypes.from_numpy(array.dtype)
    except UnsupportedError:
        dtype = array.dtype
    shape = declared.shape
    fits = shape is None or (
        len(shape) == array.ndim and all(not isinstance(a, int) or a == b for a, b in zip(shape, array.shape))
    )
    if not fits or (declared.dtype is not None and dtype is not declared.dtype):
        raise InputError(
            f"input {spec.name!r} is {dtype}{list(array.shape)}, but the model takes {spec.describe()}"
        )
    return array


def _array(spec: Input, declared: Fact, value: Any) -> Array:
    """Python numbers and lists take the declared type, if that loses no more than precision."""
    if isinstance(value, np.ndarray | np.generic) or declared.dtype is None:
        return native(value)
    if value is None or isinstance(value, Mapping):
        notes = [] if value is None else ["note: to give inputs by name, call run(None, inputs)"]
        given = "None" if value is None else "a dictionary"
        raise InputError(f"input {spec.name!r} is {given}, but the model takes {spec.describe()}", *notes)
    try:
        array = native(value)
        if hasattr(value, "dtype") or (
            array.size
            and not np.can_cast(array.dtype, declared.dtype.numpy, "same_kind")
            and array.dtype.kind != "i"
        ):
            return array
        return np.array(value, declared.dtype.numpy)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"input {spec.name!r} cannot be read as {declared.dtype}: {error}") from None
