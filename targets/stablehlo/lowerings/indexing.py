"""Lowers gathers and scatters. An index beyond its axis, on which ONNX fails, is clamped or dropped by XLA."""

from __future__ import annotations

from ....values.dim import Dim
from ..arrays import element_indices, gather, iota, pick, scatter, unsqueeze
from ..builder import Refusal, Value, where
from ..table import Node, lowering

_REDUCTIONS = {"none": None, "add": "add", "mul": "multiply", "max": "maximum", "min": "minimum"}
_ON_BOOLEANS = {"add": "or", "multiply": "and"}


def _from_start(indices: Value, size: Dim) -> Value:
    return where(indices < 0, indices + size, indices)


def _columns(x: Value, indices: Value, first: int) -> dict[int, Value]:
    """The indices for each axis, from rows of coordinates that start at the axis `first`."""
    depth = indices.shape[-1]
    if not isinstance(depth, int):
        raise Refusal("the number of axes that it indexes is not constant")
    leading = {axis: iota(x.builder, indices.shape[:-1], axis) for axis in range(first)}
    return leading | {first + i: _from_start(pick(indices, -1, i), x.shape[first + i]) for i in range(depth)}


def _combination(node: Node, x: Value) -> str | None:
    if node.attr("reduction") not in _REDUCTIONS:
        raise Refusal(f"there is no lowering for the reduction {node.attr('reduction')!r}")
    name = _REDUCTIONS[node.attr("reduction")]
    return _ON_BOOLEANS.get(name, name) if name and x.dtype.kind == "b" else name


@lowering("Gather")
def gather_slices(node: Node, x: Value, indices: Value) -> Value:
    axis = node.attr("axis") % x.rank
    if indices.rank == 0 and indices.items and isinstance(index := indices.items[0], int):
        size = x.shape[axis]
        node.builder.require_at_most(index + 1 if index >= 0 else -index, size)
        return pick(x, axis, index if index >= 0 else size + index)
    return gather(x, {axis: _from_start(indices, x.shape[axis])})


@lowering("GatherElements")
def gather_elements(node: Node, x: Value, indices: Value) -> Value:
    axis = node.attr("axis") % x.rank
    return gather(x, element_indices(_from_start(indices, x.shape[axis]), axis))


@lowering("GatherND")
def gather_nd(node: Node, x: Value, indices: Value) -> Value:
    columns = _columns(x, indices, node.attr("batch_dims"))
    return gather(x, columns) if columns else node.builder.broadcast(x, node.shape)


@lowering("ScatterElements")
def scatter_elements(node: Node, x: Value, indices: Value, updates: Value) -> Value:
    axis = node.attr("axis") % x.rank
    places = element_indices(_from_start(indices, x.shape[axis]), axis)
    return scatter(x, places, updates, _combination(node, x))


@lowering("ScatterND")
def scatter_nd(node: Node, x: Value, indices: Value, updates: Value) -> Value:
    if columns := _columns(x, indices, 0):
        return scatter(x, columns, updates, _combination(node, x))
    whole = node.builder.broadcast(node.builder.constant(0, indices.dtype), indices.shape[:-1])
    return pick(scatter(unsqueeze(x, 0), {0: whole}, updates, _combination(node, x)), 0, 0)
