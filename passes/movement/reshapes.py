"""Rules for Reshape, Flatten, Squeeze and Unsqueeze, which keep elements in their order."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...ops.traits import Trait
from ...values import dim
from ..framework.elementwise import broadcasts
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, keeps_shape, reshaped

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite(*RESHAPES)
def drop_noop_reshape(op: Op, graph: Graph) -> Value | None:
    """reshape(x, shape(x)) -> x"""
    x = op.operands[0]
    return x if keeps_shape(op, x, graph) else None


@rewrite(*RESHAPES, after=RESHAPES)
def merge_reshapes(op: Op, graph: Graph) -> Value | None:
    """reshape(reshape(x)) -> reshape(x), for any two of Reshape, Flatten, Squeeze and Unsqueeze"""
    inner = graph.producer(op.operands[0], *RESHAPES)
    if inner is None:
        return None
    x = inner.operands[0]
    if {op.kind, inner.kind} == {"Squeeze", "Unsqueeze"}:
        axes = graph.ints(op, "axes")
        if axes and axes == graph.ints(inner, "axes"):
            return x
    return reshaped_like(op, x, graph) or graph.decline(
        "no one target gives its shape, for empty tensors too"
    )


def reshaped_like(op: Op, x: Value, graph: Graph) -> Value | None:
    """`x`, which has as many elements as the operand of `op`, in the shape of its result."""
    shape = graph.fact(op.results[0]).shape
    target = graph.operand(op, 1) if op.kind == "Reshape" else None
    if shape is not None and (merged := reshaped(graph, x, shape, target and graph.fact(target))):
        return merged
    if target is not None and (graph.attr(op, "allowzero") or _copies_alike(op, x, graph)):
        return graph.rebuild(op, x, target)[0]
    return None


def _copies_alike(reshape: Op, x: Value, graph: Graph) -> bool:
    """Whether each entry of the target that may be 0 copies from `x` what it copies now."""
    target = graph.fact(reshape.operands[1])
    if target.items is None:
        return target.value_range[0] > 0
    now, then = graph.fact(reshape.operands[0]).shape or (), graph.fact(x).shape or ()
    return all(
        dim.equal(entry, 0) is False or (axis < min(len(now), len(then)) and now[axis] == then[axis])
        for axis, entry in enumerate(target.items)
    )


@rewrite(Trait.ELEMENTWISE, late=True, after=("Unsqueeze", "Reshape"))
def leave_leading_axes_to_broadcasting(op: Op, graph: Graph) -> Value | None:
    """f(unsqueeze(x, 0), y) -> f(x, y), where y has all the axes"""
    for value in op.operands:
        inner = graph.producer(value, "Unsqueeze", "Reshape")
        if inner is None or not broadcasts(op, graph):
            continue
        x = inner.operands[0]
        short, long = graph.fact(x).dims, graph.fact(value).dims
        if long == (1,) * (len(long) - len(short)) + short and any(
            other is not value and graph.fact(other).rank >= len(long) for other in op.operands
        ):
            return graph.rebuild(op, *(x if other is value else other for other in op.operands))[0]
    return None
