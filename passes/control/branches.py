"""Rules for If."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import Block, Operation

from ...driver.rules import RuleSet
from ...ir.internals import is_result, ops_of
from ..framework.analysis.region_facts import truth
from ..framework.graph import Graph, Op, Value
from .region_edits import rebuilt, yielded_by

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("If")
def inline_decided_if(op: Op, graph: Graph) -> Sequence[Value] | None:
    """if(true, a, b) -> a, and if(false, a, b) -> b"""
    taken = truth(graph.fact(op.operands[0]))
    return None if taken is None else graph.inline(op.regions[0 if taken else 1].block, ())


@rewrite("If")
def swap_negated_if(op: Op, graph: Graph) -> Sequence[Value] | None:
    """if(not c, a, b) -> if(c, b, a)"""
    negation = graph.producer(op.operands[0], "Not")
    if negation is None:
        return None
    yes, no = (region.block for region in op.regions)
    return rebuilt(op, graph, negation.operands, [no, yes], op.results)


@rewrite("If")
def assume_condition_in_branches(op: Op, graph: Graph) -> Sequence[Value] | None:
    """The condition of an If is true in its first branch, and false in the other."""
    condition, changed = op.operands[0], False
    shape = graph.fact(condition).static_shape
    if shape is None or graph.fact(condition).value is not None or graph.single_use(condition):
        return None
    for region, verdict in zip(op.regions, (True, False)):
        for reader in [inner for inner in region.walk() if condition in inner.operands]:
            with graph.before(reader):
                known = graph.constant(np.full(shape, verdict))
            graph.set_operands(reader, [known if x is condition else x for x in reader.operands])
            changed = True
    return op.results if changed else None


@rewrite("If")
def forward_condition(op: Op, graph: Graph) -> Sequence[Value] | None:
    """if(c, true, false) -> c, and if(c, false, true) -> not c"""
    condition, changed = graph.fact(op.operands[0]), False
    for result, *pair in zip(op.results, *(yielded_by(region.block) for region in op.regions)):
        yes, no = map(graph.fact, pair)
        is_flag = yes.dtype is condition.dtype and yes.shape == no.shape == condition.shape
        if graph.is_used(result) and is_flag and {yes.item, no.item} == {0, 1}:
            graph.replace(result, op.operands[0] if yes.item == 1 else graph.emit("Not", op.operands[0]))
            changed = True
    return op.results if changed else None


@rewrite("If")
def drop_if_results(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """Drops the results of an If that are unused, repeated, or one outer value in both branches."""
    blocks = [region.block for region in op.regions]
    pairs = list(zip(*map(yielded_by, blocks)))
    needed = {
        pair: None
        for pair, result in zip(pairs, op.results)
        if graph.is_used(result) and pair[0] is not pair[1]
    }
    if len(needed) == len(pairs) or not (needed or graph.dialects.is_pure(op)):
        return None
    kept: dict[tuple[Value, ...], Value] = {}
    if needed:
        firsts = dict(zip(reversed(pairs), reversed(op.results)))
        olds = [firsts[pair] for pair in needed]
        for block, values in zip(blocks, zip(*needed)):
            assert block.last_op is not None
            graph.set_operands(block.last_op, values)
        kept = dict(zip(needed, rebuilt(op, graph, op.operands, blocks, olds)))
    return [pair[0] if pair[0] is pair[1] else kept.get(pair) for pair in pairs]


@rewrite("If", exact=False, guarded=False)
def select_instead_of_branching(op: Op, graph: Graph) -> Sequence[Value] | None:
    """if(c, a, b) -> where(c, a, b), for outer tensors of one shape, each of which would take an Identity"""
    blocks = [region.block for region in op.regions]
    if any(block.first_op is not block.last_op for block in blocks):
        return None
    pairs = list(zip(*map(yielded_by, blocks)))
    for a, b in ((graph.fact(yes), graph.fact(no)) for yes, no in pairs):
        if a.kind != "tensor" or a.dtype is None or a.dims != b.dims:
            return None
        if graph.fact(op.operands[0]).rank > a.rank:
            return None
    return [graph.emit("Where", op.operands[0], *pair) for pair in pairs] if graph.may_flip_zero(op) else None


@rewrite("If")
def hoist_common_work(op: Op, graph: Graph) -> Sequence[Value] | None:
    """Computes before an If what both of its branches compute. One of them would have, so nothing new can fail."""
    yes, no = (region.block for region in op.regions)
    if _first_steps(yes, graph).isdisjoint(_first_steps(no, graph)):
        return None
    candidates = {key: inner for inner in ops_of(yes) if (key := _work_done_by(inner, graph))}
    hoisted = False
    # A twin reads only what stands outside, or what was hoisted earlier in this same walk.
    for second in ops_of(no):
        if second.parent is no and (first := candidates.pop(_work_done_by(second, graph), None)):
            for operand in first.operands:
                if is_result(operand) and operand.op.parent is yes:
                    graph.move(operand.op)
            graph.move(first)
            for old, new in zip(second.results, first.results):
                graph.replace(old, new)
            graph.erase(second)
            hoisted = True
    return op.results if hoisted else None


def _first_steps(block: Block, graph: Graph) -> set[tuple[object, ...]]:
    """The work that needs no other from `block`. All that two branches have in common starts there."""
    steps, made = set(), set()
    for inner in ops_of(block):
        if inner.operands and made.isdisjoint(inner.operands):
            steps.add(_work_done_by(inner, graph))
        made.update(inner.results if inner.operands else ())
    return steps - {()}


def _work_done_by(op: Operation, graph: Graph) -> tuple[object, ...]:
    """Equal for two operations that compute the same. Empty for one that must stay where it is."""
    identity = graph.dialects.meaning(op).identity
    if identity is None or not op.operands or op in graph.doomed:
        return ()
    parts: list[object] = [identity]
    for operand in op.operands:
        source = graph.producer(operand, "Constant", "NoValue")
        contents = source and (source.kind == "NoValue" or graph.fact(operand).value)
        parts.append(contents or operand)
    return tuple(parts)
