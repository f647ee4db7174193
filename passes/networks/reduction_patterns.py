"""Recognises Softmax, means and norms that an exporter spelt out."""

from __future__ import annotations

from functools import partial

from ...driver.rules import RuleSet
from ...values.dim import product
from ...values.dtypes import F32, F64
from ..arithmetic.reductions import axes_reduced_by
from ..framework.graph import Graph, Op, Value
from ..framework.options import RECOMPOSITION
from .expressions import factors, same_shape, square_root_of

RULES = RuleSet()
recomposition = partial(RULES.rewrite, family=RECOMPOSITION, exact=False)


def kept_reduction(value: Value, kind: str, graph: Graph) -> tuple[Value, tuple[int, ...]] | None:
    """The operand and axes of a reduction that keeps its rank."""
    op = graph.producer(value, kind)
    axes = axes_reduced_by(op, graph) if op and graph.attr(op, "keepdims") else None
    return (op.operands[0], axes) if op and axes else None


def _again(kind: str, x: Value, reduction: Op, graph: Graph) -> Value | None:
    axes = axes_reduced_by(reduction, graph)
    return graph.emit(kind, x, axes=axes, keepdims=graph.attr(reduction, "keepdims")) if axes else None


@recomposition("Div", after=("Exp",))
def recompose_softmax(op: Op, graph: Graph) -> Value | None:
    """e / sum(e) with e = exp(x - max(x)) -> softmax(x). Without the max it overflows where Softmax does not."""
    exponential = graph.producer(op.operands[0], "Exp")
    total = exponential and kept_reduction(op.operands[1], "ReduceSum", graph)
    centring = exponential and graph.producer(exponential.operands[0], "Sub")
    if not total or not centring or total[0] is not op.operands[0] or len(total[1]) != 1:
        return None
    x, axis = centring.operands[0], total[1][0]
    if kept_reduction(centring.operands[1], "ReduceMax", graph) != (x, (axis,)):
        return None
    if not graph.supports("Softmax", 13) and any(size != 1 for size in graph.fact(x).dims[axis + 1 :]):
        return graph.decline("before opset 13 Softmax also takes in the axes that follow")
    return graph.emit("Softmax", x, axis=axis)


@recomposition("Mul", "Div", after=("ReduceSum",))
def recompose_mean(op: Op, graph: Graph) -> Value | None:
    """sum(x) / n -> mean(x), where the sum is over n elements"""
    constant, parts = factors(op.results[0], graph)
    total = graph.sole_producer(parts[0], "ReduceSum") if len(parts) == 1 else None
    axes = total and axes_reduced_by(total, graph)
    if total is None or not axes or graph.fact(parts[0]).dtype not in (F32, F64):
        return None
    count = product(graph.fact(total.operands[0]).dims[axis] for axis in axes)
    if not isinstance(count, int) or abs(constant * count - 1) > (
        2e-7 if graph.fact(parts[0]).dtype is F32 else 1e-15
    ):
        return None
    return (
        _again("ReduceMean", total.operands[0], total, graph)
        if same_shape(parts[0], op.results[0], graph)
        else None
    )


@recomposition("ReduceSum", "Sqrt", late=True)
def recompose_norm(op: Op, graph: Graph) -> Value | None:
    """sum(x * x) -> sum_square(x); sqrt(sum_square(x)) -> l2(x); sum(abs(x)) -> l1(x)"""
    inner = graph.sole_producer(op.operands[0], "Abs", "Mul", "Pow", "ReduceSumSquare")
    if inner is None or graph.fact(op.results[0]).dtype is not F32:
        return None
    if op.kind == "Sqrt":
        return (
            _again("ReduceL2", inner.operands[0], inner, graph) if inner.kind == "ReduceSumSquare" else None
        )
    if inner.kind == "Abs":
        return _again("ReduceL1", inner.operands[0], op, graph)
    x = square_root_of(op.operands[0], graph)
    return x and _again("ReduceSumSquare", x, op, graph)
