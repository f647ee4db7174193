"""Rules for the integers that a Loop steps by a constant, and for the sequences that it appends to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...driver.rules import RuleSet
from ...values.dim import MAX_SIZE
from ...values.dtypes import I32, I64
from ..framework.analysis.region_facts import truth
from ..framework.elementwise import either_way
from ..framework.graph import Graph, Op, Value
from .loop_view import Carried, Collected, LoopView
from .region_edits import yielded_by
from .unrolling import trips_of

RULES = RuleSet()
rewrite = RULES.rewrite

# The sign and the slack with which `a op b` is `sign * (a - b) < slack`.
_COMPARISONS = {"Less": (1, 0), "LessOrEqual": (1, 1), "Greater": (-1, 0), "GreaterOrEqual": (-1, 1)}


class _Progression(NamedTuple):
    """A value that is `start + trip * step`, until it overflows."""

    start: int
    step: int

    def fits(self, trips: int) -> bool:
        return max(abs(self.start), abs(self.start + trips * self.step)) < MAX_SIZE


def _progressions(loop: LoopView) -> dict[Value, _Progression]:
    graph = loop.graph
    found: dict[Value, _Progression] = {} if loop.counter is None else {loop.counter: _Progression(0, 1)}
    for slot in loop.carried:
        start, update = graph.fact(slot.initial), graph.producer(slot.yielded, "Add", "Sub")
        if update is None or start.dtype not in (I32, I64) or not isinstance(start.item, int):
            continue
        for x, other in either_way(update):
            step = graph.fact(other).item
            if x is slot.argument and isinstance(step, int) and graph.fact(slot.yielded).shape == start.shape:
                step = step if update.kind == "Add" else -step
                found[x] = _Progression(start.item, step)
                found[slot.yielded] = _Progression(start.item + step, step)
    return found


def _trips_until_false(loop: LoopView) -> int | None:
    graph = loop.graph
    test = graph.producer(loop.goes_on, *_COMPARISONS)
    if test is None:
        return None
    known = _progressions(loop)
    a, b = (
        _Progression(item, 0) if isinstance(item := graph.fact(x).item, int) else known.get(x)
        for x in test.operands
    )
    if a is None or b is None:
        return None
    sign, slack = _COMPARISONS[test.kind]
    gap, closing = slack - sign * (a.start - b.start), sign * (a.step - b.step)
    trips = 1 if gap <= 0 else 1 - (-gap // closing) if closing > 0 else None
    return trips if trips is not None and a.fits(trips) and b.fits(trips) else None


@rewrite("Loop", late=True)
def count_trips_of_while_loop(op: Op, graph: Graph) -> Sequence[Value] | None:
    """A Loop that ends when a counter passes a constant -> one with that trip count"""
    loop = LoopView(op, graph)
    limit = I64.limits[1] if loop.limit is None else graph.fact(loop.limit).item
    starts = loop.condition is None or truth(graph.fact(loop.condition))
    trips = _trips_until_false(loop) if starts and isinstance(limit, int) else None
    if trips is None or not isinstance(limit, int) or loop.going is None or loop.body.last_op is None:
        return None
    if graph.fact(loop.going).value is None or (loop.may_ignore_stop and trips < limit):
        return None
    count = graph.constant(np.int64(min(trips, limit)))
    graph.set_operands(loop.body.last_op, [loop.going, *yielded_by(loop.body)[1:]])
    graph.set_operands(op, [count, *op.operands[1:]])
    return op.results


@rewrite("Loop", late=True)
def replace_own_counter(op: Op, graph: Graph) -> Sequence[Value] | None:
    """A carried value that counts from 0 by 1 is the Loop's counter, and after known trips it is a constant."""
    loop, changed = LoopView(op, graph), False
    known, trips = _progressions(loop), trips_of(loop)
    for slot in (slot for slot in loop.carried if slot.argument in known):
        steps, own = known[slot.argument], graph.fact(slot.initial)
        if graph.is_used(slot.result) and isinstance(trips, int) and steps.fits(trips):
            last = np.full(own.static_shape or (), steps.start + trips * steps.step)
            graph.replace(slot.result, graph.constant(last, own.dtype))
            changed = True
        counter = loop.counter
        if counter and steps == (0, 1) and own.dtype is I64 and own.shape == graph.fact(counter).shape:
            graph.replace(slot.argument, counter)
            changed = True
    return op.results if changed else None


def _appended(slot: Carried, graph: Graph) -> Value | None:
    """What each trip appends to a sequence that starts empty, and that the body does not read."""
    insert = graph.producer(slot.yielded, "SequenceInsert")
    if insert is None or insert.operands[0] is not slot.argument or graph.operand(insert, 2):
        return None
    is_private = graph.single_use(slot.argument) and graph.few_users(slot.yielded, 1)
    return insert.operands[1] if is_private and graph.producer(slot.initial, "SequenceEmpty") else None


@rewrite("Loop", late=True)
def stack_by_scan_output(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """A sequence that a Loop appends to, and that is then stacked on a new first axis -> a scan output"""
    loop = LoopView(op, graph)
    for slot in loop.carried:
        row = _appended(slot, graph)
        stack, *others = (row and graph.users(slot.result)) or [None]
        if row is None or others or not isinstance(stack, Op) or stack.kind != "ConcatFromSequence":
            continue
        # In a region it might not run, and then the rows need not have one shape.
        if stack.parent is not op.parent or not graph.attr(stack, "new_axis") or graph.attr(stack, "axis"):
            continue
        kept = [other for other in loop.carried if other is not slot]
        stacked = Collected(row, stack.results[0], 0, 0)
        news = loop.remade(kept, [*loop.collected, stacked])
        graph.replace(stacked.result, news[stacked.result])
        graph.erase(stack)
        return [news.get(result) for result in op.results]
    return None
