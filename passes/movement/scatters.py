"""Rules for a ScatterND that is an assignment to a slice, as in `x[:, 0] = y`."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...values.dim import Dim
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, reshaped
from .concats import axis_of, joined
from .cuts import bounds_of, sliced
from .gathers import counts_up
from .layouts import layout_made_by

RULES = RuleSet()
rewrite = RULES.rewrite


def _counted_axis(value: Value, size: Dim, graph: Graph) -> int | None:
    """The axis, from the back, along which `value` counts from 0 to `size` - 1. It varies along no other."""
    shape = graph.fact(value).dims
    longer = [axis for axis in range(-len(shape), 0) if shape[axis] != 1]
    if len(longer) == 1 and counts_up(value, size, graph):
        return longer[0]
    op = graph.producer(value, "Expand", *RESHAPES)
    axis = op and _counted_axis(op.operands[0], size, graph)
    if op is None or axis is None:
        return None
    if op.kind == "Expand":
        return axis if shape[axis] == size else None
    layout = layout_made_by(op, graph)
    place = None if layout is None else layout.place(axis)
    return None if place is None else place - len(shape)


def _assigned_place(op: Op, graph: Graph) -> tuple[int, int] | None:
    """The axis and the index of the one slice that a ScatterND writes, whole and in order."""
    concat, shape = graph.producer(op.operands[1], "Concat"), graph.fact(op.operands[0]).dims
    grid = graph.fact(op.operands[1]).dims
    if concat is None or axis_of(concat, graph) != len(grid) - 1 or len(concat.operands) != grid[-1]:
        return None
    places: list[tuple[int, int]] = []
    counted: list[int] = []
    for axis, coordinate in enumerate(concat.operands):
        index, size = graph.scalar(coordinate), shape[axis]
        if graph.fact(coordinate).dims != (*grid[:-1], 1):
            return None
        if index is not None and isinstance(size, int) and -size <= index < size:
            places += [(axis, index % size)] * (size > 1)
        elif (along := _counted_axis(coordinate, size, graph)) is not None:
            counted.append(along)
        else:
            return None
    in_order = counted == [axis for axis in range(-len(grid), -1) if grid[axis] != 1]
    return places[0] if in_order and len(places) == 1 else None


@rewrite("ScatterND")
def concat_instead_of_scatter(op: Op, graph: Graph) -> Value | None:
    """scatter_nd(x, the grid of x[:, i], y) -> concat(x[:, :i], y, x[:, i + 1 :])"""
    found = _assigned_place(op, graph) if graph.attr(op, "reduction") in (None, "none") else None
    if found is None:
        return None
    (x, _, updates), (axis, index) = op.operands, found
    shape = graph.fact(x).dims
    size, column = shape[axis], reshaped(graph, updates, (*shape[:axis], 1, *shape[axis + 1 :]))
    if column is None or not isinstance(size, int):
        return None
    before, after = (
        [sliced(graph, x, {axis: bounds_of(run)})] if run else []
        for run in (range(index), range(index + 1, size))
    )
    return joined(graph, [*before, column, *after], axis)
