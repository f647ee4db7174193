"""Rules for the integer arithmetic that computes sizes."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...values.dtypes import I64
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import constant_target
from .size_plans import Planner

RULES = RuleSet()
rewrite = RULES.rewrite

_MAX_PLANNED_ITEMS = 16
_ARITHMETIC = """Abs Add Cast Clip Concat ConstantOfShape Div Expand Flatten Gather Max Min Mod Mul Neg
Pad ReduceMax ReduceMin ReduceProd ReduceSum Reshape ScatterElements ScatterND Shape Size Slice Squeeze Sub
Tile Transpose Unsqueeze Where""".split()


@rewrite("Reshape")
def make_reshape_target_constant(op: Op, graph: Graph) -> Value | None:
    """reshape(x, computed target) -> reshape(x, constant), with 0 for a size that stays, -1 for the rest"""
    x, target = op.operands[0], graph.fact(op.operands[1])
    if target.value is not None:
        return None
    constant = constant_target(graph.fact(x), graph.fact(op.results[0]), target)
    if constant is None:
        return graph.decline("0 and one -1 cannot express its sizes, for empty tensors too")
    return graph.emit("Reshape", x, constant)


@rewrite("Dim")
def read_size_at_its_source(op: Op, graph: Graph) -> Value | None:
    """dim(transpose(x)) -> dim(x), and so for any size that an earlier tensor has"""
    (size,) = graph.fact(op.results[0]).items or (0,)
    for source, axis in () if isinstance(size, int) else graph.tensors_sized(size):
        return None if source is op.operands[0] else graph.emit("Dim", source, axis=axis)
    return None


@rewrite(*_ARITHMETIC, late=True, on_floats=False)
def rebuild_sizes(op: Op, graph: Graph) -> Value | None:
    """Computes a vector of sizes in the fewest nodes, reading each size from its cheapest source."""
    result = op.results[0]
    known = graph.fact(result)
    items = known.items
    if known.dtype is not I64 or known.value is not None or not items or known.rank > 1:
        return None
    if len(items) > _MAX_PLANNED_ITEMS:
        return None
    planner = Planner(graph, result)
    if not planner.is_arithmetic(op):
        return None
    plan = planner.vector(items) if known.rank else planner.item(items[0], 0)
    if plan is None:
        return None
    # Each rewrite removes nodes, or keeps their number and shortens a history, so this ends.
    saved = len(planner.dying(plan.values())) - len(plan.nodes())
    is_shorter = plan.history < planner.history and not planner.is_truncated
    return plan.emit(graph) if saved > 0 or (saved == 0 and is_shorter) else None
