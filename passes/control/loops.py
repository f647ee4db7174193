"""Rules that slim a Loop or a Scan: its carried values, its outputs and its invariant work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from xdsl.ir import Operation

from ...driver.regions import captured_values
from ...driver.rules import RuleSet
from ...ir.internals import is_result
from ...values.dim import bounds
from ..framework.graph import Graph, Op, Value
from .failures import cannot_fail
from .loop_view import Carried, LoopView
from .region_edits import is_inside, yielded_by
from .unrolling import trips_of

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("Loop", "Scan")
def forward_unchanged_carried(op: Op, graph: Graph) -> Sequence[Value] | None:
    """A carried value that every trip hands on, or sets to its initial value, is that value."""
    loop = LoopView(op, graph)
    # Assume that all stay, then strike out those that receive something else, as values may rotate.
    steady: dict[Value, Carried] = {slot.argument: slot for slot in loop.carried}
    receivers: dict[Value, list[Carried]] = {}
    for slot in loop.carried:
        if slot.yielded is not slot.initial:
            receivers.setdefault(slot.yielded, []).append(slot)
    moved = [
        slot
        for source, slots in receivers.items()
        for slot in slots
        if source not in steady or steady[source].initial is not slot.initial
    ]
    while moved:
        argument = moved.pop().argument
        steady.pop(argument, None)
        moved += receivers.pop(argument, ())
    used = [slot for slot in steady.values() if loop.is_used(slot)]
    for slot in used:
        graph.replace(slot.argument, slot.initial)
        graph.replace(slot.result, slot.initial)
    return op.results if used else None


@rewrite("Loop", "Scan")
def forward_invariant_result(op: Op, graph: Graph) -> Sequence[Value] | None:
    """A carried value that every trip sets to one outer value ends as that, if a trip is certain."""
    loop = LoopView(op, graph)
    slots = [slot for slot in loop.carried if graph.is_used(slot.result) and not is_inside(slot.yielded, op)]
    if not slots or bounds(trips_of(loop))[0] < 1:
        return None
    for slot in slots:
        graph.replace(slot.result, slot.yielded)
    return op.results


@rewrite("Loop", "Scan")
def merge_twin_carried(op: Op, graph: Graph) -> Sequence[Value] | None:
    """Two carried values with one initial value and one update are one, and so are two equal scan outputs."""
    loop, merged = LoopView(op, graph), False
    firsts = {}
    for slot in loop.carried:
        first = firsts.setdefault((slot.initial, slot.yielded), slot)
        if first is not slot and loop.is_used(slot):
            graph.replace(slot.argument, first.argument)
            graph.replace(slot.result, first.result)
            merged = True
    for output in loop.collected:
        first = firsts.setdefault((output.yielded, output.axis, output.backwards), output)
        if first is not output and graph.is_used(output.result):
            graph.replace(output.result, first.result)
            merged = True
    return op.results if merged else None


@rewrite("Loop", "Scan")
def drop_dead_slots(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """Drops the carried values and scan outputs that no result needs, even those that feed each other."""
    loop = LoopView(op, graph)
    collected = [slot for slot in loop.collected if graph.is_used(slot.result)]
    needed = [slot.yielded for slot in (*loop.carried, *collected) if graph.is_used(slot.result)]
    if not needed:
        return None
    # Before opset 11 a Loop must carry a value.
    required = loop.carried[:1] if op.kind == "Loop" and graph.version(op) < 11 else []
    for inner in loop.body.ops:
        if inner is not loop.body.last_op and not graph.dialects.is_pure(inner):
            needed += [*inner.operands, *captured_values(inner)]
    live = _live_values(loop, [*needed, *([loop.goes_on] if loop.goes_on else [])])
    if required and not any(graph.is_used(slot.result) or slot.argument in live for slot in loop.carried):
        live |= _live_values(loop, [required[0].argument])
    carried = [slot for slot in loop.carried if graph.is_used(slot.result) or slot.argument in live]
    # The first scanned input stays in any case: it sets the number of trips.
    scanned = [slot for slot in loop.scanned if slot.argument in live] or loop.scanned[:1]
    if (carried, collected, scanned) == (loop.carried, loop.collected, loop.scanned):
        return None
    return loop.keeping(carried, collected, scanned)


def _live_values(loop: LoopView, pending: list[Value]) -> set[Value]:
    updates: dict[Value, Value] = {slot.argument: slot.yielded for slot in loop.carried}
    live: set[Value] = set()
    while pending:
        value = pending.pop()
        if value in live:
            continue
        live.add(value)
        if value in updates:
            pending.append(updates[value])
        elif is_result(value) and value.op.parent is loop.body:
            pending += [*value.op.operands, *captured_values(value.op)]
    return live


@rewrite("Loop", "Scan")
def hoist_invariant_work(op: Op, graph: Graph) -> Sequence[Value] | None:
    """Computes before a loop what is the same on every trip, if a trip is certain or the work cannot fail."""
    loop = LoopView(op, graph)
    runs = bounds(trips_of(loop))[0] >= 1
    yielded, hoisted = _needed_in_the_body(loop, runs=runs), False
    for inner in list(loop.body.ops):
        if inner.parent is not loop.body or not _is_invariant(inner, op, graph):
            continue
        if not yielded.isdisjoint(inner.results):
            continue  # the body would need an Identity in its place
        if not runs and not cannot_fail(inner, graph):
            graph.decline(f"{graph.dialects.describe(inner)[0]} could fail, and the loop may not run")
            continue
        for operand in inner.operands:
            if is_result(operand) and operand.op.parent is loop.body:
                graph.move(operand.op)
        graph.move(inner)
        graph.infer(inner, strict=False, learn=False)
        hoisted = True
    return op.results if hoisted else None


def _needed_in_the_body(loop: LoopView, *, runs: bool) -> set[Value]:
    """The yielded values, less those that a loop which surely runs yields only for after its last trip."""
    counts = Counter(yielded_by(loop.body))
    counts.subtract(slot.yielded for slot in loop.carried if runs and not loop.graph.is_used(slot.argument))
    return set(+counts)


def _is_invariant(inner: Operation, loop: Op, graph: Graph) -> bool:
    if graph.dialects.meaning(inner).identity is None or not inner.operands or inner in graph.doomed:
        return False
    return all(
        not is_inside(value, loop) or graph.producer(value, "Constant", "NoValue") for value in inner.operands
    )
