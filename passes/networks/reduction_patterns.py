"""Recognises Softmax, means and norms that an exporter spelt out."""

from __future__ import annotations

from functools import partial

from ...driver.rules import RuleSet
from ...values.dim import product
from ...values.dtypes import F32, F64
from ..arithmetic.reductions import axes_reduced_by
from ..framework.graph import Graph, Op, Value
from ..framework.options import RECOMPOSITION
from ..framework.patterns.operators import Exp, ReduceMax, ReduceSum, Softmax
from ..framework.patterns.rules import pattern_decorator
from ..framework.patterns.terms import Ints, Rewrite, Term, require
from .expressions import factors, same_shape, square_root_of

RULES = RuleSet()
rule = pattern_decorator(RULES, RECOMPOSITION)
recomposition = partial(RULES.rewrite, family=RECOMPOSITION, exact=False)


def _again(kind: str, x: Value, reduction: Op, graph: Graph) -> Value | None:
    axes = axes_reduced_by(reduction, graph)
    return graph.emit(kind, x, axes=axes, keepdims=graph.attr(reduction, "keepdims")) if axes else None


@rule(exact=False)
def recompose_softmax(x: Term, axes: Ints) -> Rewrite:
    """e / sum(e) with e = exp(x - max(x)) -> softmax(x). Without the max it overflows where Softmax does not."""
    e = Exp(x - ReduceMax(x, axes=axes))
    yield e / ReduceSum(e, axes=axes)
    require(len(axes) == 1, "Softmax takes one axis")
    return Softmax(x, axis=axes[0])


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
