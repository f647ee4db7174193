"""Rules that use what is known of conditions and of the ranges of integers."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...ops.traits import Trait
from ...values.dtypes import BOOL, I32, I64
from ...values.tensor import Tensor
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import constant_expansion, keeps_shape

RULES = RuleSet()
rewrite = RULES.rewrite

_OPPOSITES = {"Less": "GreaterOrEqual", "Greater": "LessOrEqual"}
_OPPOSITES |= {b: a for a, b in _OPPOSITES.items()}


def _as_result(x: Value, op: Op, graph: Graph) -> Value | None:
    """`x`, broadcast as the result of `op` is."""
    if keeps_shape(op, x, graph):
        return x
    constant = constant_expansion(graph.fact(x).dims, graph.fact(op.results[0]).dims)
    return None if constant is None else graph.emit("Expand", x, constant)


@rewrite(Trait.ELEMENTWISE, on_floats=False)
def fold_pinned_result(op: Op, graph: Graph) -> Value | None:
    """An integer or bool result whose range is one value -> that value, such as x * 0 or size < 0"""
    result = graph.fact(op.results[0])
    if result.limits is None or result.limits[0] != result.limits[1] or result.dtype is None:
        return None
    only = result.limits[0]
    if (shape := result.static_shape) is not None:
        filled = Tensor.splat(Tensor.of(only, result.dtype).array, shape)
        return graph.constant(filled) if filled.nbytes <= graph.fold_limit else None
    for x in op.operands:
        if graph.fact(x).dtype is result.dtype and graph.scalar(x) == only and keeps_shape(op, x, graph):
            return x
    return None


@rewrite("Where")
def choose_known_side(op: Op, graph: Graph) -> Value | None:
    """where(true, a, b) -> a, where(false, a, b) -> b, and where(c, a, a) -> a"""
    condition, a, b = op.operands
    verdict = True if a is b else graph.scalar(condition)
    return None if verdict is None else _as_result(a if verdict else b, op, graph)


@rewrite("Where")
def swap_sides_of_negated_where(op: Op, graph: Graph) -> Value | None:
    """where(not c, a, b) -> where(c, b, a)"""
    condition, a, b = op.operands
    negation = graph.producer(condition, "Not")
    return negation and graph.emit("Where", negation.operands[0], b, a)


@rewrite("Where")
def cast_instead_of_where(op: Op, graph: Graph) -> Value | None:
    """where(c, 1, 0) -> cast(c), for integers and bools"""
    condition, a, b = op.operands
    dtype = graph.fact(a).dtype
    if dtype is None or dtype.kind not in "iub" or (graph.scalar(a), graph.scalar(b)) != (1, 0):
        return None
    return graph.emit("Cast", condition, to=dtype) if keeps_shape(op, condition, graph) else None


@rewrite("And", "Or", "Max", "Min")
def drop_operation_with_itself(op: Op, graph: Graph) -> Value | None:
    """x & x, x | x, max(x, x), min(x, x) -> x"""
    return op.operands[0] if len(set(op.operands)) == 1 else None


@rewrite("Not")
def invert_integer_comparison(op: Op, graph: Graph) -> Value | None:
    """not (a < b) -> a >= b, for integers, which have no NaN"""
    inner = graph.sole_producer(op.operands[0], *_OPPOSITES)
    if inner is None or graph.fact(inner.operands[0]).dtype not in (I32, I64):
        return None
    return graph.emit(_OPPOSITES[inner.kind], *inner.operands)


@rewrite("Equal")
def compare_the_condition_itself(op: Op, graph: Graph) -> Value | None:
    """cast(c) == 0 -> not c, and cast(c) == 1 -> c, for a bool c"""
    x, other = op.operands
    cast = graph.producer(x, "Cast")
    condition = cast.operands[0] if cast else x
    if graph.fact(condition).dtype is not BOOL or not keeps_shape(op, condition, graph):
        return None
    number = graph.scalar(other)
    return condition if number == 1 else graph.emit("Not", condition) if number == 0 else None
