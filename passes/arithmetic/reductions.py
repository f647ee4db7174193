"""Rules for reductions and the reshaping around them."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ...ops.reductions import reduced_axes
from ...values.dim import Dim
from ..framework.elementwise import REDUCTIONS
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, reshaped

RULES = RuleSet()
rewrite = RULES.rewrite

WITH_KEEPDIMS = REDUCTIONS | {"ArgMax", "ArgMin"}
_ASSOCIATIVE = ("ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum")


def axes_reduced_by(op: Op, graph: Graph) -> tuple[int, ...] | None:
    """In order, and counted from the front."""
    rank = graph.fact(op.operands[0]).rank
    axes = graph.ints(op, "axes", omitted=()) if op.kind in REDUCTIONS else (graph.attr(op, "axis"),)
    return None if axes is None else reduced_axes(axes, rank, graph.attr(op, "noop_with_empty_axes") or 0)


def keepdims_for(op: Op, shape: Sequence[Dim], graph: Graph) -> int | None:
    """The `keepdims` with which the reduction gives `shape`."""
    axes, have = axes_reduced_by(op, graph), graph.fact(op.operands[0]).dims
    if axes is None:
        return None
    if list(shape) == [1 if axis in axes else size for axis, size in enumerate(have)]:
        return 1
    return 0 if list(shape) == [size for axis, size in enumerate(have) if axis not in axes] else None


@rewrite(*_ASSOCIATIVE, exact=False, guarded=False)
def drop_reduction_of_one(op: Op, graph: Graph) -> Value | None:
    """sum(x) over axes of size 1 -> squeeze(x), which leaves -0.0 as it is"""
    x, axes = op.operands[0], axes_reduced_by(op, graph)
    if axes is None or any(graph.fact(x).dims[axis] != 1 for axis in axes):
        return None
    return reshaped(graph, x, graph.fact(op.results[0]).dims) if graph.may_flip_zero(op) else None


@rewrite(*RESHAPES, after=WITH_KEEPDIMS)
def reshape_by_keepdims(op: Op, graph: Graph) -> Value | None:
    """unsqueeze(sum(x, keepdims=0)) -> sum(x, keepdims=1), and the reverse with Squeeze"""
    inner = graph.sole_producer(op.operands[0], *WITH_KEEPDIMS)
    keepdims = None if inner is None else keepdims_for(inner, graph.fact(op.results[0]).dims, graph)
    return (
        None
        if inner is None or keepdims is None
        else graph.rebuild(inner, *inner.operands, keepdims=keepdims)[0]
    )


@rewrite(*_ASSOCIATIVE, exact=False, after=_ASSOCIATIVE)
def merge_reductions(op: Op, graph: Graph) -> Value | None:
    """sum(sum(x, a), b) -> sum(x, a + b)"""
    inner = graph.sole_producer(op.operands[0], op.kind)
    if inner is None:
        return None
    x, first, second = (
        graph.fact(inner.operands[0]),
        axes_reduced_by(inner, graph),
        axes_reduced_by(op, graph),
    )
    keepdims = graph.attr(op, "keepdims")
    if not first or not second or graph.attr(inner, "keepdims") != keepdims:
        return None
    if x.dtype is None or (op.kind == "ReduceMean" and not x.dtype.is_float):
        return None
    left = [axis for axis in range(x.rank) if keepdims or axis not in first]
    return graph.rebuild(op, inner.operands[0], axes=sorted({*first, *(left[axis] for axis in second)}))[0]
