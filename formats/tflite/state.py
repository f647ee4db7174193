"""The variables that LiteRT keeps between calls, as values that pass from operator to operator."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...values.errors import InvalidModelError, UnsupportedError
from ...values.tensor import Tensor
from .builder import Value
from .file import Operator, Slot, Subgraph
from .step import Held, Step, translates

__all__ = ["Variable", "assigned_resources", "initial_value", "tensor_variable", "variables_in"]

_MAX_ELEMENTS = 1 << 26


class Variable(NamedTuple):
    """A resource, or with `place`, the subgraph and index of a tensor that is marked `is_variable`."""

    name: str
    container: str = ""
    place: tuple[int, int] | None = None


def _resource(operator: Operator) -> Variable:
    return Variable(operator.options.get("SharedName") or "", operator.options.get("Container") or "")


def tensor_variable(graph: Subgraph, index: int) -> Variable:
    return Variable(graph.slots[index].name, place=(graph.index, index))


def variables_in(graphs: Iterable[Subgraph]) -> list[Variable]:
    found: dict[Variable, None] = {}
    for graph in graphs:
        for op in graph.operators:
            marked = (
                i for i in op.inputs if i != -1 and graph.slots[i].is_variable and i not in graph.inputs
            )
            found |= dict.fromkeys(tensor_variable(graph, index) for index in marked)
            found |= {_resource(op): None} if op.name == "VAR_HANDLE" else {}
    return list(found)


def assigned_resources(graphs: Sequence[Subgraph]) -> set[Variable]:
    """Those that the graphs may assign to."""
    found = set()
    for graph in graphs:
        handles = {i: _resource(op) for op in graph.operators if op.name == "VAR_HANDLE" for i in op.outputs}
        for index in (i for op in graph.operators if op.name == "ASSIGN_VARIABLE" for i in op.inputs[:1]):
            if index not in handles:
                return set(variables_in(graphs))
            found.add(handles[index])
    return found


def initial_value(slot: Slot) -> Tensor:
    """Of a tensor that is marked `is_variable`."""
    assert slot.dtype is not None
    shape = [1 if size is None else size for size in slot.shape]
    if not slot.dtype.is_float or slot.contents is not None:
        raise UnsupportedError(f"the variable tensor {slot.name!r} is quantised, or has contents")
    if np.prod(shape, dtype=float) > _MAX_ELEMENTS:
        raise UnsupportedError(f"the variable tensor {slot.name!r} is past the limit of 2^26 elements")
    return Tensor.splat(np.zeros((), slot.dtype.numpy), shape)


@translates("VAR_HANDLE")
def handle(step: Step) -> Held:
    """A handle is a constant, the variable's number, and so passes into subgraphs as any constant does."""
    step.accept("SharedName", "Container")
    handles = step.scope.translator.handles
    return Held(step.builder.constant(handles.setdefault(_resource(step.operator), len(handles))))


def _variable(step: Step) -> Variable:
    known, handles = step.builder.known(step.stored(0)), list(step.scope.translator.handles)
    if step.slot(0).type_name != "RESOURCE" or not known or not 0 <= known[0] < len(handles):
        raise UnsupportedError("its variable must come from one VAR_HANDLE")
    return handles[known[0]]


@translates("READ_VARIABLE")
def read(step: Step) -> Held:
    x = step.scope.translator.read(_variable(step), step.output())
    if step.builder.dtype(x) is not step.output().dtype:
        raise InvalidModelError(f"the variable holds {step.builder.dtype(x)}, not {step.output().dtype}")
    return Held(x, step.output().quantization)


@translates("ASSIGN_VARIABLE")
def assign(step: Step) -> list[Value]:
    translator, variable = step.scope.translator, _variable(step)
    translator.state[variable] = step.stored(1)
    translator.assigned_shapes.setdefault(variable, set()).add(step.slot(1).shape)
    return []


@translates("CALL_ONCE")
def initialize(step: Step) -> list[Value]:
    """The reader has run its subgraph already, for the defaults of the state."""
    step.accept("InitSubgraphIndex")
    if len(step.scope.translator.active) > 1:
        raise UnsupportedError("it must stand in a signature's own subgraph")
    return []
