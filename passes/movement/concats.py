"""Rules for Concat, and for what takes its result apart again."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import cast

from ...driver.rules import RuleSet
from ...ops.checks import replaced
from ...values import dim
from ...values.dim import Dim
from ...values.fact import all_ints
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, reshaped
from .cuts import (
    MAX_INDICES,
    Cut,
    bounds_of,
    cut_of,
    is_quick_to_gather,
    sliced,
    static_edges,
    taken,
    windows_of,
)

RULES = RuleSet()
rewrite = RULES.rewrite

_MAX_MERGED = 128


def axis_of(op: Op, graph: Graph) -> int:
    """The axis of a Concat, Split or Gather, counted from the front."""
    axis = graph.attr(op, "axis")
    axis = 1 if axis is None else axis  # the first Concat's default
    return axis if axis >= 0 else axis + graph.fact(op.operands[0]).rank


def joined(graph: Graph, parts: Sequence[Value], axis: int) -> Value:
    return parts[0] if len(parts) == 1 else graph.emit("Concat", *parts, axis=axis)


def _if_same_shape(new: Value, op: Op, graph: Graph) -> Value | None:
    """An empty operand of a Concat may have other sizes than the whole."""
    return new if graph.fact(new).dims == graph.fact(op.results[0]).dims else None


@rewrite("Concat")
def drop_concat_of_one(op: Op, graph: Graph) -> Value | None:
    """concat(x) -> x"""
    return op.operands[0] if len(op.operands) == 1 else None


@rewrite("Concat")
def drop_empty_concat_operands(op: Op, graph: Graph) -> Value | None:
    """concat(a, [], b) -> concat(a, b)"""
    axis = axis_of(op, graph)
    kept = [x for x in op.operands if (shape := graph.fact(x).shape) is None or shape[axis] != 0]
    return joined(graph, kept, axis) if 0 < len(kept) < len(op.operands) else None


@rewrite("Concat")
def merge_concats(op: Op, graph: Graph) -> Value | None:
    """concat(concat(a, b), c) -> concat(a, b, c)"""
    parts: list[Value] = []
    for x in op.operands:
        inner = graph.sole_producer(x, "Concat")
        # A long chain would be copied again at every link.
        if inner and (len(inner.operands) >= _MAX_MERGED or not graph.few_users(x, 1)):
            inner = None
        parts += inner.operands if inner and axis_of(inner, graph) == axis_of(op, graph) else (x,)
    return graph.rebuild(op, *parts)[0] if len(parts) > len(op.operands) else None


@rewrite("Concat")
def undo_split(op: Op, graph: Graph) -> Value | None:
    """concat(split(x)) -> x, also among other operands"""
    operands, start = tuple(op.operands), 0
    parts: list[Value] = []
    while start < len(operands):
        split = graph.producer(operands[start], "Split")
        is_first = split is not None and split.results[0] is operands[start]
        is_whole = split and is_first and operands[start : start + len(split.results)] == tuple(split.results)
        if split and is_whole and axis_of(op, graph) == axis_of(split, graph):
            parts.append(split.operands[0])
            start += len(split.results)
        else:
            parts.append(operands[start])
            start += 1
    return joined(graph, parts, axis_of(op, graph)) if tuple(parts) != operands else None


@rewrite("Concat")
def join_cuts(op: Op, graph: Graph) -> Value | None:
    """concat(x[a:b], x[b:c]) -> x[a:c], and one Gather for parts of x in another order"""
    if graph.fact(op.results[0]).items is not None:
        return None
    groups: list[tuple[list[Value], Cut | None]] = []
    axis = axis_of(op, graph)
    for x in op.operands:
        cut, last = cut_of(x, graph), groups[-1][1] if groups else None
        if cut is None or cut.axis != axis or len(cut.indices) > MAX_INDICES:
            groups.append(([x], None))
        elif last is not None and last.source is cut.source:
            groups[-1][0].append(x)
            cast("list[int]", last.indices).extend(cut.indices)
        else:
            groups.append(([x], cut._replace(indices=list(cut.indices))))
    parts: list[Value] = []
    for members, cut in groups:
        is_worth = cut is not None and len(members) > 1 and (len(groups) == 1 or _all_die(members, graph))
        if cut is not None and is_worth and (cut.run or is_quick_to_gather(graph.fact(cut.source), axis)):
            parts.append(taken(graph, cut))
        else:
            parts += members
    return joined(graph, parts, axis) if len(parts) < len(op.operands) else None


def _all_die(values: Sequence[Value], graph: Graph) -> bool:
    return all(graph.sole_producer(value, "Slice", "Gather") for value in values)


def _sizes(concat: Op, graph: Graph) -> list[Dim]:
    axis = axis_of(concat, graph)
    return [graph.fact(x).dims[axis] for x in concat.operands]


def _edges(concat: Op, graph: Graph) -> list[Dim]:
    return list(accumulate(_sizes(concat, graph), initial=0))


def _static_edges(concat: Op, graph: Graph) -> tuple[list[int], list[int]]:
    """The edges as far as they are constant: counted from the front, and from the back."""
    sizes = _sizes(concat, graph)
    return static_edges(sizes), static_edges(reversed(sizes))


@rewrite("Slice", after=("Concat",))
def slice_concat_operands(op: Op, graph: Graph) -> Value | None:
    """concat(a, b, c)[len(a):] -> concat(b, c), and a Slice of the one operand that a window lies in"""
    concat = graph.producer(op.operands[0], "Concat")
    windows = concat and windows_of(op, graph)
    if concat is None or not windows or len(windows) > 1:
        return None
    axis, start, end, step = windows[0]
    if axis != axis_of(concat, graph) or step != 1 or not dim.at_most(start, end):
        return None
    parts: list[Value] = []
    cost = 0
    edges = graph.derived(concat, _edges)
    # The edges ascend, so the operands that surely end before the window need no look.
    skipped = bisect_right(edges, False, 1, key=lambda edge: not dim.at_most(edge, start)) - 1
    for index in range(skipped, len(concat.operands)):
        x, low, high = concat.operands[index], edges[index], edges[index + 1]
        if dim.at_most(end, low):
            break
        if len(parts) > 1 and not graph.single_use(op.operands[0]):
            return None
        if dim.at_most(start, low) and dim.at_most(high, end):
            parts.append(x)
        elif not dim.at_most(high, start):
            within = all_ints((dim.maximum(start - low, 0), dim.minimum(end, high) - low))
            if within is None:
                return None
            cost += graph.fact(x).value is None and not graph.sole_producer(x, "Slice")
            parts.append(sliced(graph, x, {axis: bounds_of(range(*within))}))
    if not parts or (len(parts) > 1 and (cost or not graph.single_use(op.operands[0]))):
        return None
    return _if_same_shape(joined(graph, parts, axis), op, graph)


@rewrite("Gather", after=("Concat",))
def gather_concat_operand(op: Op, graph: Graph) -> Value | None:
    """concat(a, b)[i] -> b[i - len(a)], for constant indices that all lie in one operand"""
    concat, indices = graph.producer(op.operands[0], "Concat"), graph.fact(op.operands[1])
    if concat is None or indices.value is None or not indices.value.size:
        return None
    axis = axis_of(op, graph)
    if axis != axis_of(concat, graph) or graph.fact(op.operands[0]).items is not None:
        return None
    first, last = map(int, indices.value_range)
    from_back = first < 0  # such indices stay so
    edges = graph.derived(concat, _static_edges)[from_back]
    nearest, farthest = (~last, ~first) if from_back else (first, last)
    passed = bisect_right(edges, nearest) - 1
    if not 0 <= passed < len(concat.operands):
        return None
    x = concat.operands[~passed if from_back else passed]
    if not dim.less(farthest - edges[passed], graph.fact(x).dims[axis]):
        return None
    shift = -edges[passed] if from_back else edges[passed]
    return _if_same_shape(graph.rebuild(op, x, indices.value.array - shift)[0], op, graph)


@rewrite("Split")
def undo_concat(op: Op, graph: Graph) -> Sequence[Value] | None:
    """split(concat(a, b)) -> a, b"""
    concat = graph.producer(op.operands[0], "Concat")
    if concat is None or len(concat.operands) != len(op.results):
        return None
    if axis_of(concat, graph) != axis_of(op, graph):
        return None
    parts, wanted = ([graph.fact(x).dims for x in values] for values in (concat.operands, op.results))
    return list(concat.operands) if parts == wanted else None


@rewrite("Concat", late=True)
def reshape_after_concat(op: Op, graph: Graph) -> Value | None:
    """concat(reshape(a), reshape(b)) -> reshape(concat(a, b)), where the elements come in the same order"""
    result = graph.fact(op.results[0])
    inner = [reshape for x in op.operands if (reshape := graph.sole_producer(x, *RESHAPES))]
    if len(inner) < len(op.operands) or len(set(inner)) < 2 or result.items is not None:
        return None
    axis = axis_of(op, graph)
    if any(replaced(graph.fact(x).dims, axis) != replaced(result.dims, axis) for x in op.operands):
        return None
    sources, rows = [reshape.operands[0] for reshape in inner], dim.product(result.dims[:axis])
    shapes = [graph.fact(source).dims for source in sources]
    for at in reversed(range(min(map(len, shapes)))):
        if dim.product(shapes[0][:at]) == rows and len({replaced(shape, at) for shape in shapes}) == 1:
            return reshaped(graph, joined(graph, sources, at), result.dims)
    return None
