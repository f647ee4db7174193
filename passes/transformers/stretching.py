"""Spells out the broadcasting that MatMul, Add and Mul did, for the operators that do not broadcast."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ...ops.checks import broadcast_shapes
from ...values import dim
from ...values.dim import Dim, Expr
from ..framework.graph import Graph, Value


class Axis(NamedTuple):
    """A place to read a size from."""

    value: Value
    number: int

    def size(self, graph: Graph) -> Dim:
        return graph.fact(self.value).dims[self.number]


def covers(size: Dim, other: Dim) -> bool:
    """Whether broadcasting `size` with `other` provably gives `size`."""
    return dim.broadcast(size, other) == size


def stretched(graph: Graph, x: Value, wanted: Iterable[tuple[int, Axis | int]]) -> Value:
    """`x`, broadcast on each of these axes with the size beside it. Where that changes nothing, no node is made."""
    sizes, rounds = list(graph.fact(x).dims), list[dict[int, Axis | int]]()
    for axis, source in ((axis, part) for axis, whole in wanted for part in _parts(whole, graph)):
        size = source if isinstance(source, int) else source.size(graph)
        if not covers(sizes[axis], size):
            (sizes[axis],) = broadcast_shapes((sizes[axis],), (size,))
            free = next((entries for entries in rounds if axis not in entries), None)
            if free is None:
                rounds.append(free := {})
            free[axis] = source
    for entries in rounds:
        parts = [_vector_of(graph, entries.get(axis, 1)) for axis in range(len(sizes))]
        x = graph.emit("Expand", x, graph.emit("Concat", *parts, axis=0))
    return x


def with_rank(graph: Graph, x: Value, rank: int) -> Value:
    missing = rank - graph.fact(x).rank
    return graph.emit("Unsqueeze", x, axes=list(range(missing))) if missing else x


def _parts(source: Axis | int, graph: Graph) -> list[Axis | int]:
    """Where this size first appears outside the heads, or else the sizes that were broadcast to give it.

    Read there, they let all layers share one Expand, and keep no node of the spelt-out block alive.
    """
    size = source if isinstance(source, int) else source.size(graph)
    if isinstance(size, int):
        return [size]
    first = next(graph.tensors_sized(size), None)
    if first is not None and graph.fact(first[0]).rank < 4:
        return [Axis(*first)]
    parts = [part for part in dim.broadcast_parts(size) if isinstance(part, Expr)]
    places = [next(graph.tensors_sized(part), None) for part in sorted(parts, key=_age)]
    found = [Axis(*place) for place in places if place]
    return [*found] if len(found) == len(places) else [source]


def _age(size: Expr) -> list[int]:
    return [atom.serial for atom in size.symbols]


def _vector_of(graph: Graph, source: Axis | int) -> Value:
    if isinstance(source, int):
        return graph.constant([source])
    value, index = source
    return graph.emit("Gather", graph.emit("Shape", value), [index], axis=0)
