"""Emits the small computations that padded tensors need, in any opset from 11 on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...values.dtypes import BOOL, F32, I64, DType
from ..framework.graph import Graph, Value

OLDEST_OPSET = 11

Size = int | Value
"""A number, or an int64 scalar that holds it."""


def size_of(graph: Graph, value: Value, axis: int) -> Size:
    shape = graph.fact(value).shape
    size = shape[axis] if shape else None
    return size if isinstance(size, int) else graph.emit("Gather", graph.emit("Shape", value), np.int64(axis))


def vector(graph: Graph, sizes: Sequence[Size]) -> Value:
    if all(isinstance(size, int) for size in sizes):
        return graph.constant(list(sizes), I64)
    parts = [graph.constant([s]) if isinstance(s, int) else unsqueezed(graph, s, [0]) for s in sizes]
    return graph.emit("Concat", *parts, axis=0) if len(parts) > 1 else parts[0]


def unsqueezed(graph: Graph, value: Value, axes: Sequence[int]) -> Value:
    return graph.emit("Unsqueeze", value, axes=list(axes)) if axes else value


def squeezed(graph: Graph, value: Value, axes: Sequence[int]) -> Value:
    maker = graph.producer(value, "Unsqueeze")
    added = maker and graph.ints(maker, "axes")
    if maker and added and min(added) >= 0 and set(axes) <= set(added):
        left = [axis - sum(gone < axis for gone in axes) for axis in added if axis not in axes]
        return unsqueezed(graph, maker.operands[0], left)
    return graph.emit("Squeeze", value, axes=list(axes)) if axes else value


def moved(graph: Graph, value: Value, source: int, target: int) -> Value:
    """`value` with one axis at another place."""
    rank = graph.fact(value).rank
    order = [axis for axis in range(rank) if axis != source % rank]
    order.insert(target % rank, source % rank)
    return value if order == sorted(order) else graph.emit("Transpose", value, perm=order)


def converted(graph: Graph, value: Value, dtype: DType) -> Value:
    return value if graph.fact(value).dtype == dtype else graph.emit("Cast", value, to=dtype)


def iota(graph: Graph, size: Size) -> Value:
    if isinstance(size, int) and size <= 256:
        return graph.constant(np.arange(size, dtype=np.int64))
    return graph.emit("Range", np.int64(0), size, np.int64(1))


def least(graph: Graph, a: Value, b: Size) -> Value:
    if graph.supports("Min", 12):
        return graph.emit("Min", a, b)
    return graph.emit("Where", graph.emit("Less", a, b), a, b)


def greatest(graph: Graph, a: Value, b: Size) -> Value:
    if graph.supports("Max", 12):
        return graph.emit("Max", a, b)
    return graph.emit("Where", graph.emit("Greater", a, b), a, b)


def longest(graph: Graph, counts: Value) -> Value:
    """The greatest of a vector of counts, or 0 if it is empty."""
    return graph.emit("ReduceMax", graph.emit("Concat", counts, [0], axis=0), keepdims=0)


def true_count(graph: Graph, mask: Value, axis: int) -> Value:
    return graph.emit("ReduceSum", converted(graph, mask, I64), axes=[axis], keepdims=0)


def chosen(graph: Graph, mask: Value, value: Value, other: Any) -> Value:
    """Where, which onnxruntime lacks for bool."""
    if graph.fact(value).dtype != BOOL:
        return graph.emit("Where", mask, value, other)
    kept = graph.emit("And", mask, value)
    return graph.emit("Or", kept, graph.emit("And", graph.emit("Not", mask), other))


def padded(graph: Graph, value: Value, rank: int, axis: int, amount: Size, fill: Any = None) -> Value:
    """`value` with more elements at the end of one axis."""
    if isinstance(amount, int) and amount == 0:
        return value
    pads = [amount if position == rank + axis else 0 for position in range(2 * rank)]
    return graph.emit("Pad", value, vector(graph, pads), fill)


def sliced(graph: Graph, value: Value, axis: int, start: Size, end: Size) -> Value:
    return graph.emit("Slice", value, vector(graph, [start]), vector(graph, [end]), [axis])


def resized(graph: Graph, value: Value, axis: int, size: Size, fill: Any = None) -> Value:
    """`value` cut or padded at the end of one axis."""
    known = graph.fact(value)
    present = known.dims[axis]
    if isinstance(size, int) and isinstance(present, int):
        if size < present:
            return sliced(graph, value, axis, 0, size)
        return padded(graph, value, known.rank, axis, size - present, fill)
    return sliced(graph, padded(graph, value, known.rank, axis, size, fill), axis, 0, size)


def merged(graph: Graph, value: Value) -> Value:
    """`value` with its first two axes as one."""
    dims = graph.fact(value).dims
    if 1 in dims[:2]:
        return squeezed(graph, value, [1 if dims[1] == 1 else 0])
    rest = [size_of(graph, value, axis) for axis in range(2, len(dims))]
    if all(isinstance(size, int) and size for size in rest):
        return graph.emit("Reshape", value, [-1, *rest])
    rows = graph.emit("ReduceProd", sliced(graph, graph.emit("Shape", value), 0, 0, 2), keepdims=0)
    return graph.emit("Reshape", value, vector(graph, [rows, *rest]), allowzero=1)


def compaction(graph: Graph, mask: Value) -> tuple[Value, Value]:
    """For each row of a matrix, its places with the true ones first and in order, and their number."""
    size = vector(graph, [size_of(graph, mask, 1)])
    order = graph.emit_all("TopK", [converted(graph, mask, F32), size], {"axis": 1}, 2)[1]
    return order, true_count(graph, mask, 1)
