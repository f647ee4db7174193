"""Rolls up what a tracer unrolled: a threshold and a top-k for each class, whose results are joined."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....values import dim
from ....values.dtypes import F32
from ...batching.filters import filtered
from ...framework.graph import Graph, Op, Value

_FEWEST_CLASSES = 3


class _Best(NamedTuple):
    """The best `most` of the scores above `threshold` in one column of `scores`."""

    scores: Value
    threshold: float
    most: int
    column: int
    mask: Value
    top: Op


def _best(value: Value, graph: Graph) -> _Best | None:
    top = graph.producer(value, "TopK")
    found = top and value is top.results[0] and filtered(top.operands[0], graph)
    test = found and graph.producer(found[1], "Greater")
    if (
        not top
        or not found
        or not test
        or test.operands[0] is not found[0]
        or graph.attr(top, "largest") == 0
    ):
        return None
    read, threshold = graph.producer(found[0], "Gather"), graph.scalar(test.operands[1])
    if (
        read is None
        or threshold is None
        or graph.fact(read.operands[0]).rank != 2
        or graph.attr(read, "axis") not in (1, -1)
    ):
        return None
    column, passed, kept = (
        graph.scalar(read.operands[1]),
        *(graph.fact(x).dims[0] for x in (top.operands[0], value)),
    )
    most = dim.bounds(kept)[1]
    if column is None or column < 0 or not 0 < most < 1 << 20 or kept != dim.minimum(passed, int(most)):
        return None
    return (
        _Best(read.operands[0], threshold, int(most), column, found[1], top)
        if graph.fact(value).dtype == F32
        else None
    )


def roll_up(joined: Op, graph: Graph) -> Value | None:
    """The joined scores. The boxes and labels that are joined beside them are replaced too."""
    if len(joined.operands) < _FEWEST_CLASSES or _best(joined.operands[0], graph) is None:
        return None
    parts = [part for value in joined.operands if (part := _best(value, graph))]
    first, emit = parts[0], graph.emit
    if [part[:4] for part in parts] != [
        (*first[:3], first.column + at) for at in range(len(joined.operands))
    ]:
        return None
    tables = _joined_beside(parts, graph)
    start = min((joined, *tables), key=graph.worklist.positions.__getitem__)
    with graph.before(start):
        scores = emit("Slice", first.scores, [first.column], [first.column + len(parts)], [1])
        pairs = emit("Transpose", emit("NonZero", emit("Greater", scores, first.threshold)), perm=[1, 0])
        values = emit("GatherND", scores, pairs)
        count = emit("Shape", values)
        # TopK keeps the order of equal keys, so two of them sort by class, then score, then box.
        values, order = graph.emit_all("TopK", [values, count], {"axis": 0}, 2)
        pairs = emit("Gather", pairs, order, axis=0)
        classes, order = graph.emit_all(
            "TopK", [emit("Gather", pairs, np.int64(1), axis=1), count], {"axis": 0, "largest": 0}, 2
        )
        # A row is among the best of its class unless the row that many before it has its class too.
        earlier = emit(
            "Slice", emit("Concat", np.full(first.most, -1, np.int64), classes, axis=0), [0], count
        )
        kept = emit("Squeeze", emit("NonZero", emit("Less", earlier, classes)), axes=[0])
        kept = emit(
            "Slice", kept, [0], [first.most * len(parts)]
        )  # it cuts nothing, and tells inference the bound
        order, classes = emit("Gather", order, kept, axis=0), emit("Gather", classes, kept, axis=0)
        boxes = emit("Gather", emit("Gather", pairs, np.int64(0), axis=1), order, axis=0)
        for other, table in tables.items():
            indices = boxes if isinstance(table, Value) else classes
            with graph.before(other):
                graph.replace(other.results[0], emit("Gather", table, indices, axis=0))
    for other in tables:
        graph.erase(other)
    return emit("Gather", values, order, axis=0)


def _joined_beside(parts: list[_Best], graph: Graph) -> dict[Op, Value | np.ndarray]:
    """Each Concat that has, for the same rows, those of one tensor of all boxes or a number for each class."""
    found: dict[Op, Value | np.ndarray] = {}
    top = parts[0].top
    for user in (*graph.users(top.results[1]), *graph.users(top.operands[1])):
        for op in (graph.reader(later, "Concat") for later in graph.users(user.results[0])):
            if (
                op is None
                or op.parent is not top.parent
                or graph.attr(op, "axis") != 0
                or len(op.operands) != len(parts)
            ):
                continue
            sources = [_source(value, part, graph) for value, part in zip(op.operands, parts)]
            if isinstance(sources[0], Value) and all(source is sources[0] for source in sources):
                found[op] = sources[0]
            elif all(isinstance(source, np.generic) for source in sources):
                found[op] = np.array(sources)
    return found


def _source(value: Value, part: _Best, graph: Graph) -> Value | np.generic | None:
    known, number = graph.fact(value), graph.scalar(value)
    if number is not None and known.dtype and known.dims == graph.fact(part.top.results[0]).dims:
        return known.dtype.numpy.type(number)
    read = graph.producer(value, "Gather")
    if read is None or read.operands[1] is not part.top.results[1] or graph.attr(read, "axis") != 0:
        return None
    found = filtered(read.operands[0], graph)
    return found[0] if found and found[1] is part.mask else None
