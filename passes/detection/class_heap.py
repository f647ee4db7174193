"""Spells LiteRT's choice of a box's best classes in standard ONNX. Its heap decides the order of equal scores."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..framework.graph import Graph, Value

MOST_STEPS = 1024
"""Of classes times rows. Each step takes about seven nodes."""


class _Entry(NamedTuple):
    key: Value
    label: Value


def heap_labels(graph: Graph, keys: Value, classes: int, rows: int) -> Value:
    """The best `rows` of the first `classes` columns of `keys` [batch, boxes, columns], for rows <= classes."""
    emit = graph.emit
    entries = [
        _Entry(emit("Gather", keys, [at], axis=2), graph.constant(np.int64(at))) for at in range(classes)
    ]
    heap = entries[:rows]
    for root in reversed(range(rows // 2)):
        _sink(graph, heap, rows, root, heap[root], None)
    for entry in entries[rows:]:
        _sink(graph, heap, rows, 0, entry, emit("Greater", entry.key, heap[0].key))
    for size in reversed(range(1, rows)):
        entry, heap[size] = heap[size], heap[0]
        _sink(graph, heap, size, 0, entry, None)
    return emit("Concat", *(entry.label for entry in heap), axis=2)


def _sink(graph: Graph, heap: list[_Entry], size: int, node: int, new: _Entry, active: Value | None) -> None:
    """Where `active`, puts `new` at `node` or below it, past each worse child that is no better than it."""
    emit, left, right = graph.emit, 2 * node + 1, 2 * node + 2

    def chosen(test: Value | None, a: _Entry, b: _Entry) -> _Entry:
        return a if test is None else _Entry(*(emit("Where", test, x, y) for x, y in zip(a, b)))

    def both(a: Value | None, b: Value) -> Value:
        return b if a is None else emit("And", a, b)

    if left >= size:
        heap[node] = chosen(active, new, heap[node])
        return
    goes_left = emit("Greater", heap[right].key, heap[left].key) if right < size else None
    child = heap[left] if goes_left is None else chosen(goes_left, heap[left], heap[right])
    sinks = emit("Not", emit("Greater", child.key, new.key))
    heap[node] = chosen(active, chosen(sinks, child, new), heap[node])
    moves = both(active, sinks)
    _sink(graph, heap, size, left, new, both(goes_left, moves))
    if goes_left is not None:
        _sink(graph, heap, size, right, new, both(emit("Not", goes_left), moves))
