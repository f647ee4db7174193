"""Rules for Transpose and its direct neighbours."""

from __future__ import annotations

from collections.abc import Sequence

from ..driver.rules import RuleSet
from ..ops.reshape import reshaped_sizes
from ..values import dim
from ..values.dim import Dim
from .graph import Graph, Op, Value
from .reshapes import reshaped_like
from .shaping import RESHAPES, permutation_of, reshaped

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


def _nominal_shape(reshape: Op, graph: Graph) -> tuple[Dim, ...] | None:
    """The shape that a reshaping operator gives wherever its operand is not empty."""
    have, shape = graph.fact(reshape.operands[0]).dims, graph.fact(reshape.results[0]).dims
    if dim.product(shape) != dim.product(have) and reshape.kind == "Reshape":
        target = graph.fact(reshape.operands[1]).items
        if (
            target is None
            or 0 in target
            or not all(e == -1 or e in have or dim.at_most(0, e) for e in target)
        ):
            return None
        shape = reshaped_sizes(have, target, allowzero=True)
    return shape if dim.product(shape) == dim.product(have) != 0 else None


def _permutation_before(reshape: Op, perm: Sequence[int], graph: Graph) -> list[int] | None:
    """What orders the elements of the operand of `reshape` as `perm` orders those of its result."""
    have, shape = graph.fact(reshape.operands[0]).dims, _nominal_shape(reshape, graph)
    if shape is None:
        return None
    # A group of axes begins wherever both shapes have as many elements before it.
    ours, theirs = ([dim.product(sizes[:axis]) for axis in range(len(sizes))] for sizes in (have, shape))
    groups, group = [], 1
    for before in ours:
        groups.append(group := before if before in theirs else group)
    moving = [axis for axis in range(len(shape)) if shape[axis] != 1]
    order = [axis for axis in perm if axis in moving]
    for at, axis in enumerate(order):
        if theirs[axis] not in ours and (at == 0 or order[at - 1] != moving[moving.index(axis) - 1]):
            return None
    places = {theirs[axis]: at for at, axis in enumerate(order)}
    return sorted(range(len(have)), key=lambda axis: places.get(groups[axis], len(order)))


@rewrite(*RESHAPES)
def merge_reshapes_around_transpose(op: Op, graph: Graph) -> Value | None:
    """reshape(transpose(reshape(x))) -> reshape(transpose(x)), where axes that were split move together"""
    transpose = graph.sole_producer(op.operands[0], "Transpose")
    inner = transpose and graph.sole_producer(transpose.operands[0], *RESHAPES)
    perm = transpose and inner and _permutation_before(inner, permutation_of(transpose, graph), graph)
    if inner is None or not perm or graph.fact(op.results[0]).items is not None:
        return None
    return reshaped_like(op, graph.emit("Transpose", inner.operands[0], perm=perm), graph)


@rewrite("Transpose")
def merge_transposes_around_reshape(op: Op, graph: Graph) -> Value | None:
    """transpose(reshape(transpose(x))) -> reshape(transpose(x)), where axes that were split move together"""
    reshape = graph.sole_producer(op.operands[0], *RESHAPES)
    inner = reshape and graph.sole_producer(reshape.operands[0], "Transpose")
    perm = reshape and inner and _permutation_before(reshape, permutation_of(op, graph), graph)
    if inner is None or not perm:
        return None
    first = permutation_of(inner, graph)
    moved = graph.emit("Transpose", inner.operands[0], perm=[first[axis] for axis in perm])
    return reshaped(graph, moved, graph.fact(op.results[0]).dims)
