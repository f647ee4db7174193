"""Runs xDSL's own `RewritePattern`s as rules, and writes facts back as types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from .rewriter import Rewriter
from .rules import ANY_KIND, Rule
from .semantics import defining_op


def retype(graph: Rewriter, values: Iterable[SSAValue]) -> None:
    """Gives values the types of their facts, unless an operation of an unknown dialect depends on them."""
    dialects = graph.dialects
    for value in values:
        op = defining_op(value)
        owner = op and dialects.owner(op)
        if owner and value in graph.table.facts and all(dialects.owner(use.operation) for use in value.uses):
            value._type = owner.type_of(graph.table.facts[value], value.type)


def pattern_rule(pattern: RewritePattern, *kinds: str, family: str = "canonicalization") -> Rule:
    """Without `kinds`, the pattern is tried on every operation."""

    def apply(op: Operation, graph: Rewriter) -> Sequence[SSAValue] | None:
        retype(graph, (*op.operands, *op.results))
        inserted: list[Operation] = []
        touched: list[Operation] = []
        read: list[SSAValue] = []
        rewriter = PatternRewriter(op)
        rewriter.operation_insertion_handler.append(inserted.append)
        rewriter.operation_modification_handler.append(touched.append)
        rewriter.operation_removal_handler.append(lambda gone: read.extend(graph.forget(gone)))
        block = op.parent
        pattern.match_and_rewrite(op, rewriter)
        if not rewriter.has_done_action:
            return None
        if not (inserted or touched or read):
            touched.append(op)
        # Inlining a block tells no listener, so look for operations that stand out of order.
        for place in dict.fromkeys([block, *(new.parent for new in inserted)]):
            graph.adopt_strays(place)
        for changed in touched:
            graph.table.forget_step(changed)
            graph.changed(changed)
            for use in (use for result in changed.results for use in result.uses):
                graph.changed(use.operation)
        for value in read:
            graph.lost_use(value)
        return op.results

    apply.__doc__ = type(pattern).__doc__
    return Rule(type(pattern).__name__, kinds or (ANY_KIND,), apply, family)
