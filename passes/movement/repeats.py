"""Rules for the ways in which exporters repeat elements and indices."""

from __future__ import annotations

import numpy as np

from ...driver.rules import RuleSet
from ...values import dim
from ...values.dtypes import I64
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, reshaped
from .concats import axis_of
from .cuts import MAX_INDICES, is_quick_to_gather

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("Reshape", "Flatten", after=("Expand", "Tile"))
def gather_repeats(op: Op, graph: Graph) -> Value | None:
    """reshape(expand(unsqueeze(x))) -> x[[0, 0, 1, 1, ...]], where one axis of constant size is repeated"""
    expand = graph.sole_producer(op.operands[0], "Expand", "Tile")
    if expand is None:
        return None
    inner = graph.producer(expand.operands[0], *RESHAPES)
    x = (inner or expand).operands[0]
    have, small, large, wanted = (
        graph.fact(value).dims for value in (x, expand.operands[0], op.operands[0], op.results[0])
    )
    grown, changed = (
        [axis for axis, (a, b) in enumerate(zip(*shapes)) if a != b]
        for shapes in ((small, large), (have, wanted))
    )
    if len(small) != len(large) or len(have) != len(wanted) or len(grown) != 1 or len(changed) != 1:
        return None
    axis, times, size = changed[0], large[grown[0]], have[changed[0]]
    if small[grown[0]] != 1 or not isinstance(times, int) or not isinstance(size, int):
        return None
    if not 0 < size * times <= MAX_INDICES or wanted[axis] != size * times:
        return None
    if not is_quick_to_gather(graph.fact(x), axis):
        return graph.decline("Gather is slow on so short rows")
    outer = dim.product(small[: grown[0]])
    if outer == dim.product(have[: axis + 1]):
        return graph.emit("Gather", x, np.arange(size, dtype=np.int64).repeat(times), axis=axis)
    if outer == dim.product(have[:axis]):
        return graph.emit("Gather", x, np.tile(np.arange(size, dtype=np.int64), times), axis=axis)
    return None


def _row_indices(op: Op, axis: int, graph: Graph) -> Value | None:
    """The indices before their Expand, if each stands for all that `op`'s data has at a place on `axis`."""
    expand = graph.producer(op.operands[1], "Expand")
    if expand is None:
        return None
    data, few, many = (graph.fact(v).dims for v in (op.operands[0], expand.operands[0], op.operands[1]))
    few = (1,) * (len(many) - len(few)) + few
    others = (at for at in range(len(data)) if at != axis)
    is_rows = few[axis] == many[axis] and all(few[at] == 1 and many[at] == data[at] for at in others)
    return expand.operands[0] if is_rows else None


@rewrite("GatherElements")
def gather_whole_rows(op: Op, graph: Graph) -> Value | None:
    """gather_elements(x, expand(i)) -> gather(x, i)"""
    axis = axis_of(op, graph)
    indices = _row_indices(op, axis, graph)
    if indices is None or not graph.single_use(op.operands[1]):
        return None
    flat = reshaped(graph, indices, (graph.fact(indices).size,))
    return flat and graph.emit("Gather", op.operands[0], flat, axis=axis)


@rewrite("ScatterElements")
def scatter_whole_rows(op: Op, graph: Graph) -> Value | None:
    """scatter_elements(x, expand(i), rows) -> scatter_nd(x, i, rows), on the first axis"""
    x, expanded, updates = op.operands
    indices = _row_indices(op, 0, graph) if axis_of(op, graph) == 0 else None
    if indices is None or graph.fact(indices).dtype is not I64 or not graph.single_use(expanded):
        return None
    if (
        graph.attr(op, "reduction") not in (None, "none")
        or graph.fact(updates).dims != graph.fact(expanded).dims
    ):
        return None
    column = reshaped(graph, indices, (graph.fact(indices).size, 1))
    return column and graph.emit("ScatterND", x, column, updates)
