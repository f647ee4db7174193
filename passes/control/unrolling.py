"""Rules that remove a Loop or a Scan whose trips are known."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...driver.regions import captured_values
from ...driver.rules import RuleSet
from ...driver.semantics import ABSENT
from ...values import dim, fact
from ...values.dim import Dim
from ...values.dtypes import I64
from ...values.fact import Fact
from ...values.tensor import Tensor
from ..framework.analysis.region_facts import count_trips, truth
from ..framework.graph import Graph, Op, Value
from ..framework.options import CONSTANT_PROPAGATION
from .loop_view import LoopView
from .region_edits import is_seeded, node_count

RULES = RuleSet()
rewrite = RULES.rewrite

MAX_EVALUATED_STEPS = 20_000
"""The nodes that evaluating one constant loop may run."""

_MAX_EVALUATED_BYTES = 1 << 26
_MAX_UNROLLED_TRIPS = 16


def trips_of(loop: LoopView) -> Dim:
    graph = loop.graph
    if loop.goes_on is None:
        whole, axis = graph.fact(loop.scanned[0].whole), loop.scanned[0].axis
        return dim.fresh() if whole.shape is None else whole.shape[axis]
    limit, condition = (graph.fact(value) if value else ABSENT for value in (loop.limit, loop.condition))
    return count_trips(limit, condition, graph.fact(loop.goes_on))


@rewrite("Loop", "Scan")
def drop_loop_of_no_trips(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """A loop that never runs gives its initial values and empty scan outputs."""
    loop = LoopView(op, graph)
    if trips_of(loop) != 0:
        return None
    empties: list[Value | None] = []
    for slot in loop.collected:
        known = graph.fact(slot.result)
        if graph.is_used(slot.result) and (known.dtype is None or known.static_shape is None):
            return graph.decline("the shape of an empty scan output is not known")
        empties.append(
            graph.constant(np.zeros(known.static_shape or (), known.dtype.numpy))
            if graph.is_used(slot.result) and known.dtype
            else None
        )
    return [*(slot.initial for slot in loop.carried), *empties]


@rewrite("Loop", "Scan", family=CONSTANT_PROPAGATION)
def evaluate_constant_loop(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """Runs a loop that reads only constants, within a budget of steps."""
    loop = LoopView(op, graph)
    read = [graph.fact(value) for value in (*op.operands, *captured_values(op))]
    if not all(known is ABSENT or _is_constant(known) for known in read):
        return None
    trips, steps = trips_of(loop), len(list(loop.body.walk()))
    if dim.bounds(trips)[0] * steps > MAX_EVALUATED_STEPS:
        return graph.decline(f"its {trips} trips exceed the budget of steps")
    state = [graph.fact(slot.initial) for slot in loop.carried]
    rows: list[Sequence[Fact]] = []
    regions, spent = graph.speculate(), 0
    limit = graph.fact(loop.limit).item if loop.limit else trips if loop.scanned else None
    going = truth(graph.fact(loop.condition)) if loop.condition else True
    while going and (not isinstance(limit, int) or len(rows) < limit):
        if regions.steps + len(rows) > MAX_EVALUATED_STEPS or spent > _MAX_EVALUATED_BYTES:
            return graph.decline(f"it does not end within the budget: {len(rows)} trips")
        yielded = regions.run(loop.body, _arguments(loop, len(rows), state))
        if not all(map(_is_constant, yielded)):
            return graph.decline("its body does not fold")
        spent += sum(known.value.nbytes for known in yielded if known.value)
        if loop.goes_on is not None:
            going, yielded = truth(yielded[0]), yielded[1:]
        state = yielded[: len(state)]
        rows.append(yielded[len(state) :])
    if not rows:
        return None
    if loop.may_ignore_stop and len(rows) != limit:
        return graph.decline("it has no condition input, and only some runtimes let its body end it")
    for index, slot in enumerate(loop.collected):
        parts = [row[index].value for row in rows][:: -1 if slot.backwards else 1]
        if len({part and part.shape for part in parts}) > 1:
            return graph.decline("the rows of a scan output differ in shape")
        state = [
            *state,
            fact.constant(Tensor.of(np.stack([part.array for part in parts if part], slot.axis))),
        ]
    used = [known if graph.is_used(result) else None for known, result in zip(state, op.results)]
    tensors = [member.value for known in used if known for member in known.members or (known,)]
    if sum(t.nbytes for t in tensors if t) > graph.fold_limit + sum(f.value.nbytes for f in read if f.value):
        return graph.decline("its results exceed the folding budget")
    return [known and _materialized(known, graph) for known in used]


def _is_constant(known: Fact) -> bool:
    return known.value is not None or (known.members is not None and all(m.value for m in known.members))


def _materialized(known: Fact, graph: Graph) -> Value:
    if known.members is None:
        return graph.constant(known.value)
    if not known.members:
        return graph.emit("SequenceEmpty", dtype=known.dtype)
    return graph.emit("SequenceConstruct", *(member.value for member in known.members))


def _arguments(loop: LoopView, trip: int, state: Sequence[Fact]) -> list[Fact]:
    graph = loop.graph
    if loop.counter is not None and loop.going is not None:
        return [fact.from_items(I64, graph.fact(loop.counter).dims, [trip]), graph.fact(loop.going), *state]
    wholes = [graph.fact(slot.whole).value for slot in loop.scanned]
    rows = [
        np.take(whole.array, ~trip if slot.backwards else trip, slot.axis)
        for whole, slot in zip(wholes, loop.scanned)
        if whole
    ]
    return [*state, *(fact.constant(Tensor.of(row)) for row in rows)]


@rewrite("Loop", "Scan")
def unroll_short_loop(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """Inlines a loop of one trip, and one of a few if the copies take no more nodes than the loop."""
    loop = LoopView(op, graph)
    trips = trips_of(loop)
    if not isinstance(trips, int) or not 1 <= trips <= _MAX_UNROLLED_TRIPS:
        return None
    collected = [slot for slot in loop.collected if graph.is_used(slot.result)]
    if trips > 1:
        if is_seeded(loop.body):
            return graph.decline("copies of a seeded node would repeat its numbers")
        per_trip = _nodes_per_trip(loop, trips) + len(loop.scanned) + len(collected)
        if trips * per_trip + len(collected) > node_count(graph, loop.body) + 1:
            return graph.decline(f"{trips} copies of its body would be larger")
    if loop.going is not None and graph.fact(loop.going).value is None:
        return None
    for value in (loop.counter, *(slot.whole for slot in loop.scanned)):
        if value is not None and graph.fact(value).shape is None:
            return None
    state: Sequence[Value] = [slot.initial for slot in loop.carried]
    rows = []
    for trip in range(trips):
        if loop.counter is not None and loop.going is not None:
            header = [
                np.full(graph.fact(loop.counter).static_shape or (), trip, np.int64),
                graph.fact(loop.going).value,
            ]
            yielded = graph.inline(loop.body, [*map(graph.constant, header), *state], copy=True)[1:]
        else:
            slices = [
                graph.emit(
                    "Gather", s.whole, np.int64(trips - 1 - trip if s.backwards else trip), axis=s.axis
                )
                for s in loop.scanned
            ]
            yielded = graph.inline(loop.body, [*state, *slices], copy=True)
        state = yielded[: len(state)]
        rows.append(yielded[len(state) :])
    stacked: list[Value | None] = []
    for index, slot in enumerate(loop.collected):
        parts = [
            graph.emit("Unsqueeze", row[index], axes=[slot.axis])
            for row in rows
            if graph.is_used(slot.result)
        ]
        parts = parts[:: -1 if slot.backwards else 1]
        stacked.append(
            graph.emit("Concat", *parts, axis=slot.axis) if len(parts) > 1 else next(iter(parts), None)
        )
    return [*state, *stacked]


def _nodes_per_trip(loop: LoopView, trips: int) -> int:
    """The nodes of the body that would not fold once the counter and constant carried values are known."""
    graph = loop.graph
    assumed = {
        slot.argument: slot.yielded for slot in loop.carried if graph.fact(slot.initial).value is not None
    }
    left = 0
    for _ in range(trips):
        known: set[Value | None] = {loop.counter, *assumed}
        left = 0
        for op in loop.body.ops:
            meaning = graph.dialects.meaning(op)
            if not op.operands or (
                meaning.evaluate and all(v in known or graph.fact(v).value for v in op.operands)
            ):
                known.update(op.results)
            elif not meaning.is_terminator:
                left += 1 + sum(node_count(graph, block) for region in op.regions for block in region.blocks)
        kept = {argument: update for argument, update in assumed.items() if update in known}
        if len(kept) == len(assumed):
            break
        assumed = kept
    return left
