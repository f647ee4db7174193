"""Turns a Loop or a Scan whose trips are independent into operations on the whole batch."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...dialects.onnx.types import fact_of
from ...values import dim
from ..control.failures import cannot_fail
from ..control.loop_view import LoopView
from ..control.region_edits import node_count
from ..framework.graph import Graph, Op, Value
from . import LOOP_IS_FASTER
from .collectors import collect
from .costs import padding_costs_more
from .paddings import OLDEST_OPSET, Size, converted, iota, moved, resized, unsqueezed
from .rules import Batched, Batcher, Refusal
from .trip_counts import Counters


def batched_loop(op: Op, graph: Graph, *, may_grow: bool, node_cost: int | None) -> Sequence[Value | None]:
    """Raises `Refusal`, before it has changed anything. With a `node_cost`, also if the loop is faster."""
    if not graph.supports("Range", OLDEST_OPSET):
        raise Refusal(f"it needs opset {OLDEST_OPSET}; --opset upgrades the model")
    if not graph.dialects.is_pure(op):
        raise Refusal("its body has an operator that is unknown or has side effects")
    loop = LoopView(op, graph)
    counters = Counters(loop)
    batcher = Batcher(graph, counters.trips())
    batcher.counter_offset, batcher.block = counters.offset, loop.body
    batcher.may_hoist = lambda inner: _may_hoist(inner, graph, batcher.batch)
    _enter(loop, counters, batcher)
    batcher.run(inner for inner in loop.body.ops if inner is not loop.body.last_op)
    found: dict[Value, Value] = {}
    for slot in (slot for slot in loop.carried if graph.is_used(slot.result)):
        if slot.argument in counters.offsets:
            found[slot.result] = _advanced(graph, slot.initial, batcher.batch)
        else:
            found |= collect(batcher, slot)
    for output in (output for output in loop.collected if graph.is_used(output.result)):
        rows = _stacked(batcher, output.yielded)
        found[output.result] = moved(
            graph, _reversed(graph, rows) if output.backwards else rows, 0, output.axis
        )
    nodes = batcher.sweep(found.values())
    if node_cost is not None and padding_costs_more(batcher, loop.body.ops, node_cost):
        raise Refusal(LOOP_IS_FASTER)
    if not may_grow:
        _check_worth(loop, batcher, nodes)
    if counters.is_rounded and not may_grow and _most_trips(batcher) >= 2**24:
        raise Refusal("it counts in float32, which is exact only below 2**24")
    for old, new in found.items():
        if old.owner is not op:
            graph.replace(old, new)
            graph.erase(old.owner)  # type: ignore
    return [found.get(result) for result in op.results]


def _may_hoist(op: Op, graph: Graph, trips: Size) -> bool:
    """After no trips, work that could fail would not have run."""
    count = trips if isinstance(trips, int) else graph.fact(trips).item
    return (count is not None and dim.bounds(count)[0] > 0) or cannot_fail(op, graph)


def _most_trips(batcher: Batcher) -> dim.Bound:
    trips = batcher.batch
    return trips if isinstance(trips, int) else batcher.graph.fact(trips).value_range[1]


def _enter(loop: LoopView, counters: Counters, batcher: Batcher) -> None:
    graph = loop.graph
    for slot in loop.carried:
        batcher.lifted[slot.argument] = Refusal(
            f"a trip reads carried value {slot.result.index}, so it depends on the trip before"
        )
    for argument, offset in counters.offsets.items():
        known, numbers = graph.fact(argument), iota(graph, batcher.batch)
        numbers = unsqueezed(graph, graph.emit("Add", numbers, offset), range(1, known.rank + 1))
        batcher.lifted[argument] = Batched(converted(graph, numbers, known.dtype) if known.dtype else numbers)
    if loop.going is not None:
        batcher.lifted[loop.going] = graph.constant(
            np.ones(graph.fact(loop.going).static_shape or (), np.bool_)
        )
    for scanned in loop.scanned:
        rows = moved(graph, scanned.whole, scanned.axis, 0)
        batcher.lifted[scanned.argument] = Batched(_reversed(graph, rows) if scanned.backwards else rows)
        batcher.reads_rows = True


def _stacked(batcher: Batcher, yielded: Value) -> Value:
    """The rows of a scan output have one shape. After no trips it is the declared one, as in onnxruntime."""
    graph, x, declared = batcher.graph, batcher.batched(yielded), fact_of(yielded.type).shape
    size = declared[x.axis] if x.axis is not None and x.axis < len(declared or ()) and declared else None
    if x.axis is None or x.count is None or not isinstance(size, int):
        return batcher.uniform(x)
    first = graph.emit("Gather", graph.emit("Concat", x.count, [size], axis=0), np.int64(0))
    return resized(graph, x.value, x.axis + 1, first)


def _check_worth(loop: LoopView, batcher: Batcher, nodes: int) -> None:
    graph, trips = loop.graph, batcher.batch
    if not batcher.reads_rows:
        raise Refusal("it does not run over the rows of a tensor")
    if nodes > node_count(graph, loop.body) + 1:
        raise Refusal(f"the batched form would have {nodes} nodes, which is more")
    surely_runs = isinstance(trips, int) or dim.bounds(graph.fact(trips).item or 0)[0] > 0
    if not surely_runs and any(graph.fact(output.yielded).static_shape is None for output in loop.collected):
        raise Refusal("after no trips, the shape of a scan output would be another")


def _advanced(graph: Graph, start: Value, trips: Size) -> Value:
    dtype = graph.fact(start).dtype
    return graph.emit(
        "Add", start, trips if isinstance(trips, int) or not dtype else converted(graph, trips, dtype)
    )


def _reversed(graph: Graph, rows: Value) -> Value:
    return graph.emit("Slice", rows, [-1], [np.iinfo(np.int64).min], [0], [-1])
