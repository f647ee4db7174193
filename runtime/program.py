"""A model compiled to Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from operator import is_
from types import TracebackType
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ..dialects.onnx import functions
from ..dialects.onnx.diagnostics import blame
from ..passes.framework.extension import Extension, registry_with
from ..values import dtypes
from ..values.errors import InputError, UnsupportedError, XonnxError
from .inputs import checked, inputs_of
from .lowering import Lowering
from .tuning import begin_run

FILE_NAME = "<xonnx program>"


class Program:
    """Call it with the inputs in order, or `run` it as an onnxruntime session. Threads may share it.

    `source` is its Python text. `input_names` leaves out the inputs that have a default.
    """

    def __init__(self, module: ModuleOp, extensions: Iterable[Extension] = ()) -> None:
        main = functions.main_function(module)
        self._inputs = inputs_of(main)
        self.input_names = [spec.name for spec in self._inputs if spec.default is None]
        self.output_names = functions.output_names(main)
        self._lowering = Lowering(functions.functions_of(module), registry_with(extensions))
        entry = self._lowering.lower(main)
        self.source = "".join(f"{text}\n" for text, _ in self._lowering.lines)
        exec(compile(self.source, FILE_NAME, "exec"), self._lowering.namespace)
        self._main = self._lowering.namespace[entry]
        self._accepted: list[Any] | None = None

    def __call__(self, *inputs: Any) -> list[Any]:
        if len(inputs) == len(self._inputs):
            return self._execute(inputs)
        if len(inputs) != len(self.input_names):
            names = self.input_names
            raise InputError(
                f"the model takes {len(names)} inputs ({_listed(names)}), but {len(inputs)} were given"
            )
        return self.run(None, dict(zip(self.input_names, inputs)))

    def run(self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any]) -> list[Any]:
        """The outputs with these names, or all in the model's order."""
        if type(input_feed) is not dict and not isinstance(input_feed, Mapping):
            raise InputError(f"run takes a dictionary of arrays by name, not a {type(input_feed).__name__}")
        _check_names("input", input_feed, [spec.name for spec in self._inputs])
        _check_names("output", output_names or (), self.output_names)
        values = []
        for spec in self._inputs:
            if spec.name not in input_feed and spec.default is None and spec.declared.kind != "optional":
                raise InputError(f"input {spec.name!r} ({spec.describe()}) is missing")
            values.append(input_feed.get(spec.name, spec.default and spec.default.array))
        results = self._execute(values)
        return [results[self.output_names.index(name)] for name in output_names] if output_names else results

    def _execute(self, values: Sequence[Any]) -> list[Any]:
        # Checking takes as long as a small model, and the next call's arrays are mostly like the last's.
        signature = [(v.dtype, v.shape) if type(v) is np.ndarray else None for v in values]
        if signature != self._accepted:
            given, values = values, checked(self._inputs, values)
            if None not in signature and all(map(is_, given, values)):
                self._accepted = signature
        begin_run()
        try:
            with np.errstate(all="ignore"):
                results = self._main(*values)
        except (XonnxError, ValueError, IndexError, ArithmeticError) as error:
            raise self._explained(error) from error
        taken = _arrays_in(values)
        return [_owned(result, taken) for result in results]

    def _explained(self, error: Exception) -> XonnxError:
        """Names the node that failed and the shapes that it was given, which its frame still holds."""
        message = error.message if isinstance(error, XonnxError) else str(error)
        explained = (UnsupportedError if isinstance(error, UnsupportedError) else InputError)(message)
        frame = _innermost_frame(error.__traceback__, self._lowering.namespace)
        op = frame and self._lowering.lines[frame.tb_lineno - 1][1]
        if frame is None or op is None:
            return explained
        visible = {**self._lowering.namespace, **frame.tb_frame.f_locals}
        for index, operand in enumerate(op.operands):
            value = visible.get(self._lowering.names.get(operand, ""))
            if isinstance(value, np.ndarray | np.generic):
                explained.notes.append(f"input {index}: {dtypes.from_numpy(value.dtype)}{list(value.shape)}")
        return blame(op, explained)


def _innermost_frame(trace: TracebackType | None, namespace: dict[str, Any]) -> TracebackType | None:
    found = None
    while trace is not None:
        if trace.tb_frame.f_globals is namespace:
            found = trace
        trace = trace.tb_next
    return found


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def _check_names(role: str, given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"the model has no {role} {name!r}", f"note: its {role}s are {_listed(known)}")


def _arrays_in(values: Sequence[Any]) -> list[Any]:
    found = []
    for value in values:
        found += _arrays_in(value) if type(value) is list else [value] * isinstance(value, np.ndarray)
    return found


def _owned(result: Any, taken: list[Any]) -> Any:
    """A result shares no memory with a weight, an input or another result."""
    if type(result) is not np.ndarray:
        if isinstance(result, list):
            return [_owned(member, taken) for member in result]
        return np.array(result) if isinstance(result, np.ndarray | np.generic) else result
    if not result.flags.carray:  # contiguous and writeable
        return result.copy()
    for other in taken:
        if other is result or (
            (result.base is not None or other.base is not None) and np.may_share_memory(result, other)
        ):
            return result.copy()
    taken.append(result)
    return result
