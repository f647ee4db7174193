"""Runs xDSL's own `RewritePattern`s as rules, and writes facts back as types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from ..ir.internals import set_type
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
            set_type(value, owner.type_of(graph.table.facts[value], value.type))


class _Listener(PatternRewriter):
    """Tells the graph what a pattern does, as it does it or in `settle`."""

    def __init__(self, op: Operation, graph: Rewriter) -> None:
        super().__init__(op)
        self._op, self._block, self._graph = op, op.parent, graph
        self._inserted: dict[Operation, None] = {}
        self._touched: list[Operation] = []
        self._read: list[SSAValue] = []
        self._replacements: list[SSAValue] = []
        self._saw_regions = bool(op.regions)

    def handle_operation_insertion(self, op: Operation) -> None:
        self._inserted[op] = None
        self._saw_regions |= bool(op.regions)

    def handle_operation_modification(self, op: Operation) -> None:
        self._touched.append(op)

    def handle_operation_removal(self, op: Operation) -> None:
        self._read += self._graph.forget(op)
        self._saw_regions |= bool(op.regions)

    def replace_all_uses_with(
        self, from_value: SSAValue, to_value: SSAValue | None, safe_erase: bool = True
    ) -> None:
        if to_value is not None and to_value is not from_value and from_value.first_use is not None:
            self.has_done_action = True
            self._graph.replace(from_value, to_value)
            self._replacements.append(to_value)
        super().replace_all_uses_with(from_value, to_value, safe_erase)

    def inline_block(
        self, block: Block, insertion_point: InsertPoint, arg_values: Sequence[SSAValue] = ()
    ) -> None:
        self._saw_regions = True
        super().inline_block(block, insertion_point, arg_values)

    def settle(self) -> None:
        graph, positions = self._graph, self._graph.worklist.positions
        if not (self._inserted or self._touched or self._read):
            self._touched.append(self._op)
        inserted = {op: None for op in self._inserted if op.parent is not None}
        if self._saw_regions or not self._adopt(inserted):
            # Inlining a block tells no listener, so look for operations that stand out of order.
            for block in dict.fromkeys([self._block, *(op.parent for op in inserted)]):
                graph.adopt_strays(block)
        for op in self._touched:
            if op in positions:
                graph.table.forget_step(op)
                graph.changed(op)
                for use in (use for result in op.results for use in result.uses):
                    graph.changed(use.operation)
        for value in self._read:
            graph.lost_use(value)

    def _adopt(self, inserted: dict[Operation, None]) -> bool:
        """Adopts new operations without a walk of their block. False if it has others that are new."""
        positions = self._graph.worklist.positions
        for first in (op for op in inserted if op.prev_op not in inserted):
            run = [first]
            while (following := run[-1].next_op) is not None and following in inserted:
                run.append(following)
            if following not in positions or (first.prev_op is not None and first.prev_op not in positions):
                return False
            for op in run:
                self._graph.adopt(op, following)
        beside = (self._op.prev_op, self._op.next_op)
        read = (value for op in (*inserted, *self._touched) for value in op.operands)
        sources = map(defining_op, (*read, *self._replacements))
        return all(op is None or op is self._graph.root or op in positions for op in (*beside, *sources))


def pattern_rule(pattern: RewritePattern, *kinds: str, family: str = "canonicalization") -> Rule:
    """Without `kinds`, the pattern is tried on every operation."""

    def apply(op: Operation, graph: Rewriter) -> Sequence[SSAValue] | None:
        retype(graph, (*op.operands, *op.results))
        listener = _Listener(op, graph)
        pattern.match_and_rewrite(op, listener)
        if not listener.has_done_action:
            return None
        listener.settle()
        return op.results

    apply.__doc__ = type(pattern).__doc__
    return Rule(type(pattern).__name__, kinds or (ANY_KIND,), apply, family, unwatched=True)
