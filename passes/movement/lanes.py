"""Computes the narrow columns that a Concat joins side by side, where they go through the same operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeAlias

import numpy as np

from ...driver.rules import RuleSet
from ...values import dim
from ..framework.elementwise import broadcasts, is_unary
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import reshaped
from .concats import axis_of, joined
from .cuts import Cut, cut_of, taken

RULES = RuleSet()
rewrite = RULES.rewrite

Lanes: TypeAlias = tuple[Value, ...]

_MAX_WIDTH = 4  # wider tensors are left apart: a runtime may fuse their operators with what makes them
_MAX_PACKS = 64
_MAX_CONSTANT = 1 << 18


class _Unpackable(Exception):
    pass


class _Packer:
    """Plans, for lanes of size 1 on an axis, one value that holds them all. The axis counts from the back."""

    def __init__(self, graph: Graph, axis: int) -> None:
        self.graph, self.axis = graph, axis
        self.plans: dict[Lanes, Callable[[], Value]] = {}
        self.added = 0
        self.replaced: set[Op] = set()
        self.kept: set[Value] = set()
        self._made: dict[Lanes, Value] = {}

    def form(self, lane: Value) -> object:
        """Equal for lanes that one elementwise operator could make together."""
        graph = self.graph
        op = graph.producer(lane)
        if (
            op is None
            or op.parent is not graph.current.parent
            or not (is_unary(op, graph) or broadcasts(op, graph))
        ):
            return None
        if graph.fact(lane).rank < -self.axis:
            return None
        return (
            graph.dialects.meaning(op).identity,
            len(op.operands),
            is_unary(op, graph) and tuple(op.operands[1:]),
        )

    def plan(self, lanes: Lanes) -> None:
        if lanes not in self.plans:
            if len(self.plans) > _MAX_PACKS or len({self.graph.fact(lane).dtype for lane in lanes}) > 1:
                raise _Unpackable
            self.plans[lanes] = self._constants(lanes) or self._together(lanes) or self._joined(lanes)

    def emit(self, lanes: Lanes) -> Value:
        if len(lanes) == 1:
            return lanes[0]
        if lanes not in self._made:
            self._made[lanes] = self.plans[lanes]()
        return self._made[lanes]

    def _constants(self, lanes: Lanes) -> Callable[[], Value] | None:
        graph = self.graph
        arrays = [array for lane in lanes if (array := graph.array(lane)) is not None]
        if (
            len(arrays) < len(lanes)
            or len({array.shape for array in arrays}) > 1
            or arrays[0].size > _MAX_CONSTANT
        ):
            return None
        shape = (1,) * (-self.axis - arrays[0].ndim) + arrays[0].shape
        return lambda: graph.constant(np.concatenate([array.reshape(shape) for array in arrays], self.axis))

    def _together(self, lanes: Lanes) -> Callable[[], Value] | None:
        graph = self.graph
        ops = [op for lane in lanes if (op := graph.producer(lane))]
        if len(set(lanes)) < len(lanes) or self.form(lanes[0]) is None or len(set(map(self.form, lanes))) > 1:
            return None
        columns = list(zip(*(op.operands for op in ops)))
        varying = [column for column in columns if len(set(column)) > 1]
        if not varying or any(len({graph.fact(x).dims for x in column}) > 1 for column in varying):
            return None
        for column in varying:
            self.plan(column)
        self.kept.update(column[0] for column in columns if column not in varying)
        self.replaced.update(ops)
        self.added += 1
        return lambda: graph.rebuild(ops[0], *(self.emit(c) if c in varying else c[0] for c in columns))[0]

    def _joined(self, lanes: Lanes) -> Callable[[], Value]:
        graph, shape = self.graph, self.graph.fact(lanes[0]).dims
        cuts = [cut for lane in lanes if (cut := cut_of(lane, graph))]
        if len(cuts) == len(lanes) and {cut[:2] for cut in cuts} == {
            (cuts[0].source, len(shape) + self.axis)
        }:
            whole = Cut(cuts[0].source, cuts[0].axis, [cut.indices[0] for cut in cuts])
            if whole.run is not None:
                self.added += len(lanes) != graph.fact(whole.source).dims[whole.axis]
                self.replaced.update(op for lane in lanes if (op := graph.producer(lane)))
                self.kept.add(whole.source)
                return lambda: taken(graph, whole)
        self.kept.update(lanes)
        self.added += 1
        if len(shape) >= -self.axis:
            return lambda: joined(graph, lanes, len(shape) + self.axis)
        self.added += len(set(lanes))
        axes = list(range(-self.axis - len(shape)))
        return lambda: joined(graph, [graph.emit("Unsqueeze", lane, axes=axes) for lane in lanes], 0)

    def dying(self, root: Op) -> int:
        """How many of the replaced operators nothing else needs."""
        graph, dead = self.graph, {root}
        for op in sorted(self.replaced, key=graph.worklist.positions.__getitem__, reverse=True):
            if self.kept.isdisjoint(op.results) and all(
                u in dead for x in op.results for u in graph.users(x)
            ):
                dead.add(op)
        return len(dead) - 1


@rewrite("Concat", late=True)
def compute_columns_together(op: Op, graph: Graph) -> Value | None:
    """concat(f(x[:, :1]), f(x[:, 1:2])) -> f(x[:, :2]), for elementwise f, as in the decoding of boxes"""
    result, axis = graph.fact(op.results[0]), axis_of(op, graph)
    lane = (*result.dims[:axis], 1, *result.dims[axis + 1 :])
    if result.items is not None or not dim.at_most(dim.product(lane[axis:]), _MAX_WIDTH):
        return None
    if any(graph.fact(x).shape != lane for x in op.operands):
        return None
    packer = _Packer(graph, axis - result.rank)
    groups: Sequence[Lanes] = [
        part
        for form, run in ((form, tuple(run)) for form, run in groupby(op.operands, packer.form))
        for part in ([run] if form else [(x,) for x in run])
    ]
    if len(groups) == len(op.operands):
        return None
    try:
        for lanes in groups:
            if len(lanes) > 1:
                packer.plan(lanes)
            else:
                packer.kept.update(lanes)
    except _Unpackable:
        return None
    if packer.added - (len(groups) == 1) >= packer.dying(op):
        return None
    return joined(graph, [packer.emit(lanes) for lanes in groups], axis)


@rewrite("Concat")
def undo_strided_slices(op: Op, graph: Graph) -> Value | None:
    """stack(x[0::2], x[1::2]) on the next axis -> reshape(x)"""
    first, count = cut_of(op.operands[0], graph), len(op.operands)
    if first is None or first.axis >= (axis := axis_of(op, graph)):
        return None
    shape = graph.fact(first.source).dims
    size = len(first.indices) * count
    if shape[first.axis] != size or dim.product(shape[first.axis + 1 : axis + 1]) != 1:
        return None
    for start, x in enumerate(op.operands):
        cut = cut_of(x, graph)
        if cut is None or cut[:2] != first[:2] or list(cut.indices) != list(range(start, size, count)):
            return None
    return reshaped(graph, first.source, graph.fact(op.results[0]).dims)
