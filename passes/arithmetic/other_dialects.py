"""Folds the operations of other dialects with the folders that xDSL has for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import Operation
from xdsl.traits import ConstantLike

from ...driver.rules import RuleSet
from ...driver.semantics import FOLDABLE
from ..framework.graph import Graph, Value

if TYPE_CHECKING:
    from xdsl.folder import Folder

RULES = RuleSet()


@RULES.rewrite(FOLDABLE)
def fold_other_dialect(op: Operation, graph: Graph) -> Sequence[Value] | None:
    """An operation of a dialect without a Semantics -> what its own folder gives, such as arith.addi of constants"""
    if op.has_trait(ConstantLike):
        return None
    folder = _folder(graph)
    if folder.context.get_optional_op(op.name) is None:  # this loads its dialect
        return None
    found = folder.try_fold(op)
    if found is None or list(found[0]) == list(op.results):
        return None
    for constant in found[1]:
        graph.insert(constant)
    return found[0]


def _folder(graph: Graph) -> Folder:
    if __name__ not in graph.memos:
        from xdsl.context import Context
        from xdsl.dialects import get_all_dialects
        from xdsl.folder import Folder

        own = {
            dialect.name: dialect for extension in graph.options.extensions for dialect in extension.dialects
        }
        context = Context()
        for name, load in get_all_dialects().items():
            if name not in own:
                context.register_dialect(name, load)
        for dialect in own.values():
            context.load_dialect(dialect)
        graph.memos[__name__] = Folder(context)
    return graph.memos[__name__]
