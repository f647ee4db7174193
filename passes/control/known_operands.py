"""Rules for operators whose result a constant operand decides, or which undo each other."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import BOOL
from ...values.tensor import Tensor
from ..arithmetic.casts import holds_exactly
from ..arithmetic.conditions import choose_known_side
from ..framework.graph import Graph, Op, Value
from ..framework.options import CANONICALIZATION, CONSTANT_PROPAGATION
from .branches import inline_decided_if

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("If", "Where", family=CONSTANT_PROPAGATION, unless=CANONICALIZATION)
def follow_constant_condition(op: Op, graph: Graph) -> Value | Sequence[Value] | None:
    """if(true, a, b), where(true, a, b) -> a, which canonicalization does too"""
    if graph.fact(op.operands[0]).value is None:
        return None
    return inline_decided_if(op, graph) if op.kind == "If" else choose_known_side(op, graph)


@rewrite("MatMul", "MatMulInteger", family=CONSTANT_PROPAGATION)
def fold_product_with_zeros(op: Op, graph: Graph) -> Value | None:
    """0 @ x -> 0, for integers, which have no infinity; with MatMulInteger, 0 is the zero point"""
    result = graph.fact(op.results[0])
    if result.dtype is None or not result.dtype.is_integer or result.static_shape is None:
        return None
    if not (_is_zero(op, 0, graph) or _is_zero(op, 1, graph)):
        return None
    zeros = Tensor.splat(np.zeros((), result.dtype.numpy), result.static_shape)
    return graph.constant(zeros) if zeros.nbytes <= graph.fold_limit else graph.decline("it is too large")


def _is_zero(op: Op, side: int, graph: Graph) -> bool:
    matrix, point = graph.array(op.operands[side]), graph.operand(op, side + 2)
    offsets = np.zeros((), int) if point is None else graph.array(point)
    if matrix is None or offsets is None:
        return False
    if side == 0 and offsets.ndim == 1 and matrix.ndim > 1:
        offsets = offsets[:, None]  # one for each row
    if matrix.size and offsets.size and matrix.flat[0] != offsets.flat[0]:
        return False  # spares reading a weight
    fits = offsets.ndim <= matrix.ndim and all(
        a in (1, b) for a, b in zip(offsets.shape[::-1], matrix.shape[::-1])
    )
    return fits and bool((matrix == offsets).all())


@rewrite("Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal")
def compare_before_casting(op: Op, graph: Graph) -> Value | None:
    """cast(a) < cast(b) -> a < b, for 32- and 64-bit inputs of one type that the Casts keep exactly"""
    first, second = (graph.producer(value, "Cast") for value in op.operands)
    if first is None or second is None:
        return None
    a, b, to = graph.fact(first.operands[0]), graph.fact(second.operands[0]), graph.fact(op.operands[0]).dtype
    # Runtimes compare few of the narrow and unsigned types.
    if (
        to is None
        or a.dtype is not b.dtype
        or a.dtype in (None, BOOL)
        or a.dtype.bits < 32
        or a.dtype.kind == "u"
    ):
        return None
    if not holds_exactly(to, a) or not holds_exactly(to, b):
        return graph.decline(f"the Cast to {to} may make different values equal")
    return graph.emit(op.kind, first.operands[0], second.operands[0])


@rewrite("DepthToSpace", "SpaceToDepth")
def cancel_block_shuffles(op: Op, graph: Graph) -> Value | None:
    """depth_to_space(space_to_depth(x)) -> x, and the reverse, with one block size and one mode"""
    inner = graph.producer(op.operands[0], "SpaceToDepth" if op.kind == "DepthToSpace" else "DepthToSpace")
    if inner is None or graph.attr(inner, "blocksize") != graph.attr(op, "blocksize"):
        return None
    if (graph.attr(inner, "mode") or "DCR") != (graph.attr(op, "mode") or "DCR"):
        return graph.decline("the two order the channels differently")
    return inner.operands[0]
