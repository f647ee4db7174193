"""Emits the reading of sizes: as constants where they are known, else as nodes of the model's opset."""

from __future__ import annotations

from collections.abc import Sequence

from ...values.fact import all_ints
from .graph import Graph, Value

Sizes = Value | Sequence[int]


def sizes_of(x: Value, graph: Graph, start: int = 0, end: int | None = None) -> Sizes:
    """shape(x)[start:end]"""
    shape = graph.fact(x).shape
    if shape is not None and (known := all_ints(shape[start:end])) is not None:
        return list(known)
    if graph.supports("Shape", 15) or (not start and end is None):
        return graph.emit("Shape", x, start=start or None, end=end)
    return graph.emit("Slice", graph.emit("Shape", x), [start], [2**63 - 1 if end is None else end])


def joined(parts: Sequence[Sizes], graph: Graph) -> Sizes:
    """One vector of sizes from several."""
    parts = [part for part in parts if isinstance(part, Value) or len(part)]
    if not any(isinstance(part, Value) for part in parts):
        return [size for part in parts if not isinstance(part, Value) for size in part]
    vectors = [part if isinstance(part, Value) else graph.constant(list(part)) for part in parts]
    return vectors[0] if len(vectors) == 1 else graph.emit("Concat", *vectors, axis=0)


def reshaped(x: Value, sizes: Sizes, graph: Graph) -> Value:
    """A size of 0 is taken as it is, where the opset can say so."""
    may_be_zero = isinstance(sizes, Value) or 0 in sizes
    return graph.emit(
        "Reshape", x, sizes, allowzero=1 if may_be_zero and graph.supports("Reshape", 14) else None
    )


def reshaped_like(x: Value, model: Value, graph: Graph) -> Value:
    return reshaped(x, sizes_of(model, graph), graph)
