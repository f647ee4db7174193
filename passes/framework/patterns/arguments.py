"""Reads a node's inputs and attributes under the names of its operator's newest version, whatever the opset."""

from __future__ import annotations

from functools import cache
from typing import Any

from ....dialects.onnx.node import is_absent
from ....ir.internals import is_value
from ....ops import schemas
from ....ops.layout import permutation
from ....ops.registry import RENAMED_ATTRIBUTES
from ....values.tensor import Tensor
from ..elementwise import REDUCTIONS
from ..graph import Graph, Op, Value

# Before this version the operator works on all axes from `axis` on.
_ONE_AXIS_SINCE: dict[str, int] = dict.fromkeys(("Hardmax", "LogSoftmax", "Softmax"), 13)


@cache
def input_names(kind: str) -> tuple[str, ...]:
    """Those that come before a variadic one."""
    ports = (schemas.history(kind) or (None,))[-1]
    return tuple(
        port.name for port in (ports.inputs if ports else ()) if port.arity in ("single", "optional")
    )


def given(op: Op, graph: Graph) -> dict[str | int, Any]:
    """The inputs that are there, as values, and the attributes that differ from their default.

    An input without a name in the newest version, such as a variadic one, goes by its position.
    """
    schema, newest = graph.opsets.schema_of(op), input_names(op.kind)
    found: dict[str | int, Any] = {}
    for index, value in enumerate(op.operands):
        if not is_absent(value):
            own = schema.inputs[index].name if schema and index < len(schema.inputs) else None
            found[own if own and own in newest else newest[index] if index < len(newest) else index] = value
    for name, value in op.attrs.items() if op.properties else ():
        default = schema.attributes[name].default if schema and name in schema.attributes else None
        if value != (tuple(default) if isinstance(default, list) else default):
            found[RENAMED_ATTRIBUTES.get((op.kind, name), name)] = value
    if "noop_with_empty_axes" in found and graph.ints(op, "axes"):
        del found["noop_with_empty_axes"]
    return found


def constant_of(op: Op, name: str | int, argument: Value | Any | None, graph: Graph) -> Any:
    """An argument as a Python value, with its default if it is absent, and axes from 0. None if it is unknown."""
    value: Any
    if is_value(argument):
        known = graph.fact(argument)
        if (value := known.ints) is None:
            return graph.scalar(argument) if known.shape is not None and known.size == 1 else None
    elif argument is None:
        value = graph.attr(op, name) if isinstance(name, str) else None
    else:
        value = argument.array.item() if isinstance(argument, Tensor) and argument.size == 1 else argument
    if name == "perm":
        return tuple(permutation(value, graph.fact(op.operands[0]).rank)) if value is None else value
    if name == "axes" and op.kind in REDUCTIONS:
        rank = graph.fact(op.operands[0]).rank
        everything = () if graph.attr(op, "noop_with_empty_axes") else range(rank)
        return tuple(sorted({axis % rank for axis in value or everything}))
    if name in ("axis", "axes") and value is not None:
        from_front = [
            _from_front(op, axis, graph) for axis in (value if isinstance(value, tuple) else [value])
        ]
        return tuple(from_front) if isinstance(value, tuple) else from_front[0]
    return value


def _from_front(op: Op, axis: int, graph: Graph) -> int:
    counted = op.results[0] if op.kind in ("OneHot", "Unsqueeze") else op.operands[0]
    return axis if axis >= 0 else axis + graph.fact(counted).rank


def has_newest_meaning(op: Op, graph: Graph) -> bool:
    if op.kind not in _ONE_AXIS_SINCE or graph.version(op) >= _ONE_AXIS_SINCE[op.kind]:
        return True
    later = graph.fact(op.operands[0]).dims[_from_front(op, graph.attr(op, "axis"), graph) + 1 :]
    return all(size == 1 for size in later)
