"""Rules for Transpose and its direct neighbours."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ...ops.reshape import reshaped_sizes
from ...values import dim
from ...values.dim import Dim
from ...values.fact import Fact
from ..framework.graph import Graph, Op, Value
from ..framework.patterns.operators import Transpose
from ..framework.patterns.rules import pattern_decorator
from ..framework.patterns.terms import Ints, Rewrite, Term
from ..framework.shaping import RESHAPES, permutation_of, reshaped
from .reshapes import reshaped_like

RULES = RuleSet()
rule = pattern_decorator(RULES)
rewrite = RULES.rewrite


@rewrite("Transpose")
def drop_noop_transpose(op: Op, graph: Graph) -> Value | None:
    """transpose(x, [0, 1, ...]) -> x"""
    perm = permutation_of(op, graph)
    return op.operands[0] if list(perm) == sorted(perm) else None


@rule()
def merge_transposes(x: Term, p: Ints, q: Ints) -> Rewrite:
    """transpose(transpose(x, p), q) -> transpose(x, p[q])"""
    yield Transpose(Transpose(x, perm=p), perm=q)
    perm = [p[axis] for axis in q]
    return x if perm == sorted(perm) else Transpose(x, perm=perm)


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


def _same_order(have: Sequence[Dim], shape: Sequence[Dim], perm: Sequence[int]) -> list[int] | None:
    """What orders the elements of a tensor of shape `have` as `perm` does once it is reshaped to `shape`."""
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


def _inverse(perm: Sequence[int]) -> list[int]:
    return sorted(range(len(perm)), key=perm.__getitem__)


def _transposed_first(reshape: Op, perm: Sequence[int], graph: Graph) -> list[int] | None:
    """The permutation that does before `reshape` what `perm` does after it."""
    shape = _nominal_shape(reshape, graph)
    return None if shape is None else _same_order(graph.fact(reshape.operands[0]).dims, shape, perm)


def _reshaped_first(x: Value, transpose: Op, reshape: Op, graph: Graph) -> tuple[Value, list[int]] | None:
    """For reshape(transpose(y)), where `x` has y's elements: `x` reshaped, and how to permute that."""
    have, shape = graph.fact(reshape.operands[0]).dims, graph.fact(reshape.results[0]).dims
    if not dim.product(have) == dim.product(shape) != 0:
        return None
    back = _same_order(shape, have, _inverse(permutation_of(transpose, graph)))
    if not back:
        return None
    if shape[0] == 1:  # a batch of 1 stays in front, where later tools expect it
        back = [0, *(axis for axis in back if axis)]
    first = reshaped(graph, x, [shape[axis] for axis in back], _permuted_target(reshape, back, graph))
    return first and (first, _inverse(back))


def _permuted_target(reshape: Op, perm: Sequence[int], graph: Graph) -> Fact | None:
    """Where its -1 goes, which proves the other sizes positive."""
    target = graph.fact(reshape.operands[1]) if reshape.kind == "Reshape" else None
    return target._replace(items=tuple(target.items[at] for at in perm)) if target and target.items else None


@rewrite(*RESHAPES, after=("Transpose",))
def merge_reshapes_around_transpose(op: Op, graph: Graph) -> Value | None:
    """reshape(transpose(reshape(x))) -> one Reshape and one Transpose, where regrouped axes move together"""
    transpose = graph.sole_producer(op.operands[0], "Transpose")
    inner = transpose and graph.sole_producer(transpose.operands[0], *RESHAPES)
    if transpose is None or inner is None or graph.fact(op.results[0]).items is not None:
        return None
    x = inner.operands[0]
    if found := _reshaped_first(x, transpose, op, graph):
        return graph.emit("Transpose", found[0], perm=found[1])
    perm = _transposed_first(inner, permutation_of(transpose, graph), graph)
    return reshaped_like(op, graph.emit("Transpose", x, perm=perm), graph) if perm else None


@rewrite("Transpose")
def merge_transposes_around_reshape(op: Op, graph: Graph) -> Value | None:
    """transpose(reshape(transpose(x))) -> a Reshape and a Transpose, where regrouped axes move together"""
    reshape = graph.sole_producer(op.operands[0], *RESHAPES)
    inner = reshape and graph.sole_producer(reshape.operands[0], "Transpose")
    if reshape is None or inner is None:
        return None
    x, first, last = inner.operands[0], permutation_of(inner, graph), permutation_of(op, graph)
    if found := _reshaped_first(x, inner, reshape, graph):
        return graph.emit("Transpose", found[0], perm=[found[1][axis] for axis in last])
    if perm := _transposed_first(reshape, last, graph):
        moved = graph.emit("Transpose", x, perm=[first[axis] for axis in perm])
        return reshaped(graph, moved, graph.fact(op.results[0]).dims, _permuted_target(reshape, last, graph))
    return None
