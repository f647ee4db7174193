"""Rules for RNN, GRU and LSTM."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ..framework.graph import Graph, Op, Value

RULES = RuleSet()
rewrite = RULES.rewrite

_BIAS, _LENGTHS, _STATES = 3, 4, (5, 6, 7)  # the last is LSTM's peephole weights


@rewrite("RNN", "GRU", "LSTM", exact=False, guarded=False)
def drop_default_recurrent_inputs(op: Op, graph: Graph) -> Sequence[Value] | None:
    """lstm(x, w, r, zeros, full lengths, zeros, zeros) -> lstm(x, w, r)"""
    operands = [graph.operand(op, index) for index in range(len(op.operands))]
    defaults = [
        index for index in (_BIAS, *_STATES) if index < len(operands) and _is_zero(operands[index], graph)
    ]
    if len(operands) > _LENGTHS and (lengths := operands[_LENGTHS]) and graph.fact(op.operands[0]).shape:
        steps = graph.fact(op.operands[0]).dims[graph.attr(op, "layout") or 0]
        defaults += [_LENGTHS] * (isinstance(steps, int) and steps > 0 and graph.scalar(lengths) == steps)
    if not defaults or not graph.may_flip_zero(op):
        return None
    return graph.rebuild(op, *(None if index in defaults else value for index, value in enumerate(operands)))


def _is_zero(value: Value | None, graph: Graph) -> bool:
    """Exporters make the zeros of all layers at once, and cut a piece out for each."""
    while piece := graph.producer(
        value, "Slice", "Split", "Gather", "Reshape", "Unsqueeze", "Squeeze", "Tile"
    ):
        value = piece.operands[0]
    return graph.scalar(value) == 0
