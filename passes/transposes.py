"""Rules for Transpose and its direct neighbours."""

from __future__ import annotations

from ..driver.rules import RuleSet
from .graph import Graph, Op, Value
from .shaping import permutation_of, reshaped

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("Transpose")
def drop_noop_transpose(op: Op, graph: Graph) -> Value | None:
    """transpose(x, [0, 1, ...]) -> x"""
    perm = permutation_of(op, graph)
    return op.operands[0] if list(perm) == sorted(perm) else None


@rewrite("Transpose")
def merge_transposes(op: Op, graph: Graph) -> Value | None:
    """transpose(transpose(x, p), q) -> transpose(x, p[q])"""
    inner = graph.producer(op.operands[0], "Transpose")
    if inner is None:
        return None
    p, q = permutation_of(inner, graph), permutation_of(op, graph)
    x, perm = inner.operands[0], [p[axis] for axis in q]
    return x if perm == sorted(perm) else graph.emit("Transpose", x, perm=perm)


@rewrite("Transpose")
def reshape_instead_of_transpose(op: Op, graph: Graph) -> Value | None:
    """transpose(x) -> reshape(x), where only axes of size 1 move"""
    x = op.operands[0]
    shape = graph.fact(x).dims
    if 1 not in shape:
        return None
    order = [axis for axis in permutation_of(op, graph) if shape[axis] != 1]
    return reshaped(graph, x, graph.fact(op.results[0]).dims) if order == sorted(order) else None
