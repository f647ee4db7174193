"""Batching rules for filters, whose results have sizes that depend on data, and for ranking what they leave."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...values import dim
from ...values.dtypes import BOOL, I64
from ..framework.graph import Graph, Op, Value
from .arithmetic import like
from .batcher import MAX_ROWS, Batched, Batcher, batches
from .gathers import taken
from .paddings import compaction, converted, greatest, least, size_of, unsqueezed, vector


def is_filtered_size(size: dim.Dim) -> bool:
    """Unlike the size of an input, that of a filter's result has a bound."""
    symbols = size.symbols if isinstance(size, dim.Expr) else ()
    return any(symbol.at_most is not None or symbol.hi < dim.MAX_SIZE for symbol in symbols)


def _true_places(batcher: Batcher, mask: Value) -> Batched:
    """The places in the flattened mask. All filters by one mask get the same count."""
    if ("places", mask) not in batcher.shared:
        graph, flags = batcher.graph, batcher.batched(mask)
        flat = batcher.filled(flags.holding(converted(graph, flags.value, BOOL), flags.axis), False)
        if batcher.fact(mask).rank > 1:
            flat = graph.emit("Flatten", flat, axis=1)
        order, count = compaction(graph, flat)
        batcher.shared["places", mask] = Batched(order, 0, count)
    return batcher.shared["places", mask]


@batches("NonZero")
def batch_non_zero(batcher: Batcher, op: Op) -> Batched | None:
    graph, rank = batcher.graph, batcher.fact(op.operands[0]).rank
    if not rank:
        return None
    places, flags = _true_places(batcher, op.operands[0]), batcher.batched(op.operands[0]).value
    rest, rows = unsqueezed(graph, places.value, [1]), []
    for axis in range(rank, 1, -1):
        size = size_of(graph, flags, axis)
        size = max(size, 1) if isinstance(size, int) else greatest(graph, size, 1)
        rest, row = graph.emit("Div", rest, size), graph.emit("Mod", rest, size)
        rows.insert(0, row)
    return places.holding(graph.emit("Concat", rest, *rows, axis=1) if rows else rest, 1)


@batches("Compress")
def batch_compress(batcher: Batcher, op: Op) -> Batched | None:
    data, dims = batcher.batched(op.operands[0]), batcher.fact(op.operands[0]).dims
    axis = batcher.graph.attr(op, "axis")
    if axis is None and len(dims) != 1:
        return None
    axis = (axis or 0) % len(dims)
    if data.axis not in (None, axis) or batcher.fact(op.operands[1]).dims != (dims[axis],):
        return None
    places = _true_places(batcher, op.operands[1])
    data = data if data.axis is None else like(batcher, data, places)
    return places.holding(taken(batcher, data.value, places.value, axis), axis)


def mask_of_places(value: Value, graph: Graph) -> Value | None:
    """The vector whose true places `value` lists."""
    flat = graph.producer(value, "Squeeze", "Reshape")
    found = flat and graph.producer(flat.operands[0], "NonZero")
    is_vector = found and graph.fact(found.operands[0]).rank == graph.fact(value).rank == 1
    return found.operands[0] if found and is_vector else None


def filtered(value: Value, graph: Graph) -> tuple[Value, Value] | None:
    """The source and the mask, if `value` is `source[mask]` along the first axis."""
    op = graph.producer(value, "Gather", "Compress")
    if op is None or graph.attr(op, "axis") != 0:
        return None
    mask = op.operands[1] if op.kind == "Compress" else mask_of_places(op.operands[1], graph)
    return None if mask is None else (op.operands[0], mask)


@batches("TopK", precise=True)
def rank_before_filtering(batcher: Batcher, op: Op) -> Sequence[Batched] | None:
    """The best of x[x > t] are the best of x, which spares moving all that pass to the front."""
    graph, found = batcher.graph, filtered(op.operands[0], batcher.graph)
    test = found and graph.producer(found[1], "Greater")
    if found is None or test is None or test.operands[0] is not found[0] or graph.attr(op, "largest") == 0:
        return None
    x, flags = map(batcher.batched, found)
    room, known = dim.bounds(batcher.fact(op.results[0]).dims[0])[1], batcher.fact(found[0])
    if (
        x.axis is not None
        or flags.axis is not None
        or room > MAX_ROWS
        or not (known.dtype and known.dtype.is_float)
    ):
        return None
    count, size = batcher.with_unit_axes(batcher.whole(op.operands[1]), [0], ()), size_of(graph, x.value, 1)
    keys = graph.emit("Where", flags.value, x.value, graph.constant(-np.inf, known.dtype))
    room = min(size, int(room)) if isinstance(size, int) else least(graph, size, int(room))
    values, places = graph.rebuild(op, keys, vector(graph, [room]), axis=1)
    batcher.shared["ranked", op.results[1]] = found[1], Batched(places, 0, count)
    earlier = graph.emit("CumSum", converted(graph, flags.value, I64), np.int64(1), exclusive=1)
    return [
        Batched(values, 0, count),
        Batched(graph.emit("GatherElements", earlier, places, axis=1), 0, count),
    ]


@batches("Gather", precise=True)
def gather_before_filtering(batcher: Batcher, op: Op) -> Batched | None:
    """data[mask][best] reads `data` at the places that `rank_before_filtering` found."""
    graph, ranked = batcher.graph, batcher.shared.get(("ranked", op.operands[1]))
    if ranked is None or graph.attr(op, "axis") != 0:
        return None
    mask, places = ranked
    if mask_of_places(op.operands[0], graph) is mask:
        return places
    found = filtered(op.operands[0], graph)
    if found is None or found[1] is not mask or batcher.fact(found[0]).dims[0] != batcher.fact(mask).dims[0]:
        return None
    return places.holding(taken(batcher, batcher.whole(found[0]), places.value, 0), 0)
