"""Gives a while loop a trip count, for targets that must know the size of what it stacks."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ..batching.batcher import Refusal
from ..batching.trip_counts import Counters
from ..control.loop_view import LoopView
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION

RULES = RuleSet()


@RULES.rewrite("Loop", family=LEGALIZATION)
def count_trips_ahead(op: Op, graph: Graph) -> Sequence[Value] | None:
    """while i < n, where i counts the trips -> for so many trips"""
    loop, last = LoopView(op, graph), op.regions[0].block.last_op
    assert last is not None
    if graph.scalar(last.operands[0]) and (loop.condition is None or graph.scalar(loop.condition)):
        return None
    try:
        trips = Counters(loop).trips()
    except Refusal as refusal:
        return graph.decline(str(refusal))
    shapes = [graph.fact(value).static_shape for value in (last.operands[0], op.regions[0].block.args[1])]
    if shapes != [(), ()]:
        return graph.decline("its condition is not a scalar")
    limit = trips if isinstance(trips, Value) else graph.constant(trips)
    graph.set_operands(op, [limit, graph.constant(True), *op.operands[2:]])
    with graph.before(last):
        graph.set_operands(last, [graph.constant(True), *last.operands[1:]])
    return op.results
