"""Rules for Slice and Split."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from xdsl.ir import Operation

from ...driver.rules import RuleSet
from ...ops.slicing import OPEN_ENDS, resolve_window
from ...values import dim
from ...values.dim import MAX_SIZE, Dim
from ...values.fact import all_ints
from ..framework.graph import Graph, Op, Value
from .cuts import END, Bounds, bounds_of, cut_of, sliced, windows_of

RULES = RuleSet()
rewrite = RULES.rewrite

_CUTTERS = ("Slice", "Gather", "Split")
_MAX_ATTEMPTS = 32


def constant_bounds(op: Op, graph: Graph) -> dict[int, Bounds] | None:
    """Constant arguments that select what this Slice does, for the axes that it does not leave whole."""
    windows, shape = windows_of(op, graph), graph.fact(op.operands[0]).dims
    starts, ends = (given and given.items for given in (graph.argument(op, n) for n in ("starts", "ends")))
    axes = graph.ints(op, "axes", omitted=range(len(starts or ())))
    if windows is None or starts is None or ends is None or axes is None:
        return None
    given = {axis % len(shape): pair for axis, *pair in zip(axes, starts, ends)}
    found: dict[int, Bounds] = {}
    for window in windows:
        size = shape[window.axis]
        if isinstance(size, int) and (row := all_ints(window[1:])):
            found[window.axis] = bounds_of(range(*row))
            continue
        start, end = (_constant_index(index, size) for index in given[window.axis])
        if start is None or end is None or (window.step < 0 and end != given[window.axis][1]):
            return None
        found[window.axis] = start, end, window.step
    return found


def _constant_index(index: Dim, size: Dim) -> int | None:
    if isinstance(index, int):
        return index
    if dim.at_most(size, index):
        return END
    from_end = index - size
    return from_end if isinstance(from_end, int) and dim.at_most(0, index) else None


@rewrite("Slice")
def drop_noop_slice(op: Op, graph: Graph) -> Value | None:
    """x[:] -> x"""
    x = op.operands[0]
    return x if graph.fact(x).dims == graph.fact(op.results[0]).dims and windows_of(op, graph) == [] else None


@rewrite("Slice")
def make_slice_bounds_constant(op: Op, graph: Graph) -> Value | None:
    """x[n - 1 : n] -> x[-1:], where n is the size of the axis"""
    if all(graph.fact(bound).value is not None for bound in op.operands[1:3]):
        return None
    bounds = constant_bounds(op, graph)
    return None if bounds is None else sliced(graph, op.operands[0], bounds)


@rewrite("Slice")
def spell_out_backward_end(op: Op, graph: Graph) -> Value | None:
    """x[a : largest : -1] -> x[a::-1], as onnxruntime reads it, so that onnx infers the same shape"""
    steps = graph.ints(op, "steps")
    ends = graph.array(op.operands[2]) if steps and min(steps) < 0 else None
    if ends is None or not (is_open := np.isin(ends, OPEN_ENDS) & (np.array(steps) < 0)).any():
        return None
    return graph.rebuild(op, *op.operands, ends=np.where(is_open, -np.iinfo(ends.dtype).max, ends))[0]


@rewrite("Slice", after=("Slice",))
def merge_slices(op: Op, graph: Graph) -> Value | None:
    """x[a:b][c:d] -> x[a + c : min(b, a + d)], and likewise on different axes"""
    inner = graph.producer(op.operands[0], "Slice")
    if inner is None:
        return None
    merged, outer = constant_bounds(inner, graph), constant_bounds(op, graph)
    if merged is None or outer is None:
        return None
    x = inner.operands[0]
    for axis, bounds in outer.items():
        both = _composed(merged[axis], bounds, graph.fact(x).dims[axis]) if axis in merged else bounds
        if both is None:
            return graph.decline("a bound counts from the end of an axis of unknown size")
        merged[axis] = both
    return sliced(graph, x, merged)


def _composed(first: Bounds, second: Bounds, size: Dim) -> Bounds | None:
    if isinstance(size, int):
        indices = range(size)
        for bounds in (first, second):
            indices = indices[resolve_window(0, len(indices), *bounds).as_slice]
        return bounds_of(indices)
    (start, end, step), (offset, length, stride) = first, second
    if min(start, offset, length, step, stride) < 0 or (end < 0 and length < MAX_SIZE):
        return None
    if length < MAX_SIZE:
        end = min(end, start + length * step)
    return (
        (start + offset * step, end, step * stride) if max(start, offset, step, stride) < MAX_SIZE else None
    )


@rewrite("Split")
def drop_one_way_split(op: Op, graph: Graph) -> Value | None:
    """split(x) into one part -> x"""
    return op.operands[0] if len(op.results) == 1 else None


@rewrite("Slice", "Gather", late=True)
def split_instead_of_slices(op: Op, graph: Graph) -> Sequence[Value] | None:
    """x[:a], x[a:b], x[b:] -> split(x), where the parts make up most of the axis"""
    x = op.operands[0]
    if graph.single_use(x) or graph.fact(x).items is not None or graph.fact(x).value is not None:
        return None
    own = cut_of(op.results[0], graph)
    if own is None or own.run is None or graph.is_kept(op):
        return None
    if not graph.few_users(x, _MAX_ATTEMPTS) and not _tries_for_all(op, own.axis, graph):
        return None
    parts: dict[range, list[Value]] = {own.run: []}
    taken = [(own.run.start, own.run.stop)]
    members: list[Op] = []
    for user in graph.users(x):
        cutter = graph.reader(user, *_CUTTERS) if user.parent is op.parent else None
        found = cutter and _runs_of(cutter, x, own.axis, graph)
        if cutter and found and all(run in parts or _is_free(run, taken) for run in found):
            members.append(cutter)
            for run, result in zip(found, cutter.results):
                if run not in parts:
                    insort(taken, (run.start, run.stop))
                parts.setdefault(run, []).append(result)
    size = graph.fact(x).dims[own.axis]
    if len(members) < 2 or not isinstance(size, int) or 2 * sum(map(len, parts)) <= size:
        return None
    edges = sorted({0, size, *(edge for run in parts for edge in (run.start, run.stop))})
    runs = [range(*pair) for pair in pairwise(edges)]
    with graph.before(members[0]):
        pieces = graph.emit_all("Split", [x], {"split": list(map(len, runs)), "axis": own.axis}, len(runs))
    for run, piece in zip(runs, pieces):
        for old in parts.get(run, ()):
            graph.replace(old, piece)
    return op.results


def _tries_for_all(op: Op, axis: int, graph: Graph) -> bool:
    """An attempt looks at every reader, so where there are many, one cut of each axis makes it."""
    x = op.operands[0]

    def is_peer(user: Operation) -> bool:
        cutter = graph.reader(user, "Slice", "Gather")
        return bool(cutter and cutter.parent is op.parent and _runs_of(cutter, x, axis, graph))

    return graph.find_user(x, is_peer) is op


def _is_free(run: range, taken: Sequence[tuple[int, int]]) -> bool:
    """Whether `run` overlaps none of these spans, which are sorted and apart."""
    at = bisect(taken, (run.start, run.stop))
    return all(stop <= run.start or run.stop <= start for start, stop in taken[max(at - 1, 0) : at + 1])


def _runs_of(op: Op, x: Value, axis: int, graph: Graph) -> list[range] | None:
    """The indices of `x` that each result holds, if all are runs on this axis."""
    cut = cut_of(op.results[0], graph)
    if cut is None or cut.source is not x or cut.axis != axis or not cut.run:
        return None
    sizes = all_ints(graph.fact(part).dims[axis] for part in op.results[1:])
    if sizes is None or 0 in sizes:
        return None
    return [cut.run, *(range(*pair) for pair in pairwise(accumulate(sizes, initial=cut.run.stop)))]
