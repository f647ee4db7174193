"""Which operators work on each element alone, wherever it stands."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from ...ops.catalog import OPERATORS
from ...ops.traits import Trait
from .graph import Graph, Op, Value

REDUCTIONS = frozenset(
    """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
    ReduceSumSquare""".split()
)


def is_unary(op: Op, graph: Graph) -> bool:
    """Whether `op` is a function of each element of its first operand. Clip's further operands are scalars."""
    return (len(op.operands) == 1 or op.kind == "Clip") and graph.has(op, Trait.ELEMENTWISE)


def broadcasts(op: Op, graph: Graph) -> bool:
    """Whether `op` is elementwise on operands that broadcast as in NumPy. In the oldest opsets they do not."""
    kind = op.kind
    if not graph.has(op, Trait.ELEMENTWISE) or is_unary(op, graph):
        return False
    return "." in kind or graph.version(op) >= (8 if kind in ("Max", "Mean", "Min", "Sum") else 7)


def either_way(op: Op) -> Sequence[tuple[Value, Value]]:
    """The two operands of a binary operator, and if it is commutative the other order too."""
    if len(op.operands) != 2:
        return ()
    a, b = op.operands
    return ((a, b), (b, a)) if _is_commutative(op.kind) else ((a, b),)


@cache
def _is_commutative(kind: str) -> bool:
    return Trait.COMMUTATIVE in OPERATORS.traits_of(kind)
