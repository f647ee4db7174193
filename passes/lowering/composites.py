"""Spells out composite reductions, activations, losses and operators with any number of inputs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import F32, F64
from ...values.tensor import Tensor
from ..framework.graph import Graph, Op, Value
from ..framework.options import CANONICALIZATION, DECOMPOSITION, RECOMPOSITION
from .precision import like, widened

RULES = RuleSet()
decomposition = partial(RULES.rewrite, family=DECOMPOSITION, exact=False, guarded=False)


def _reduced(kind: str, x: Value, like: Op, graph: Graph, keepdims: int | None = None) -> Value:
    return graph.emit(
        kind,
        x,
        axes=graph.operand(like, 1) or graph.attr(like, "axes") or None,
        keepdims=graph.attr(like, "keepdims") if keepdims is None else keepdims,
        noop_with_empty_axes=graph.attr(like, "noop_with_empty_axes") or None,
    )


@decomposition("ReduceL1", "ReduceL2", "ReduceSumSquare", unless=RECOMPOSITION)
def decompose_norm(op: Op, graph: Graph) -> Value:
    """l1(x) -> sum(abs(x)); sum_square(x) -> sum(x * x); l2(x) -> sqrt(sum(x * x))"""
    x = widened(op.operands[0], graph) if op.kind == "ReduceL2" else op.operands[0]
    terms = graph.emit("Abs", x) if op.kind == "ReduceL1" else graph.emit("Mul", x, x)
    total = _reduced("ReduceSum", terms, op, graph)
    return like(graph.emit("Sqrt", total), op.operands[0], graph) if op.kind == "ReduceL2" else total


@decomposition("ReduceLogSum")
def decompose_log_sum(op: Op, graph: Graph) -> Value:
    """log_sum(x) -> log(sum(x))"""
    x = op.operands[0]
    return like(graph.emit("Log", _reduced("ReduceSum", widened(x, graph), op, graph)), x, graph)


@decomposition("ReduceLogSumExp")
def decompose_log_sum_exp(op: Op, graph: Graph) -> Value | None:
    """log_sum_exp(x) -> log(sum(exp(x - m))) + m, where m is the finite number nearest to max(x)"""
    x = widened(op.operands[0], graph)
    dtype = graph.fact(x).dtype
    if dtype is not F32 and not (dtype is F64 and graph.supports("Clip", 12)):
        return None
    largest = float(np.finfo(np.float32 if dtype is F32 else np.float64).max)
    peak = graph.emit("Clip", _reduced("ReduceMax", x, op, graph, keepdims=1), -largest, largest)
    total = _reduced("ReduceSum", graph.emit("Exp", graph.emit("Sub", x, peak)), op, graph)
    if not graph.attr(op, "keepdims"):
        peak = _reduced("ReduceMax", peak, op, graph)  # unlike Squeeze, it reads empty axes as `op` does
    return like(graph.emit("Add", graph.emit("Log", total), peak), op.operands[0], graph)


@decomposition("HardSwish", "Mish", "Swish", unless=RECOMPOSITION)
def decompose_gated_activation(op: Op, graph: Graph) -> Value:
    """hard_swish(x) -> x * hard_sigmoid(x), and likewise Mish and Swish"""
    x = op.operands[0]
    if op.kind == "HardSwish":
        gate = graph.emit("HardSigmoid", x, alpha=1 / 6, beta=0.5)
    elif op.kind == "Mish":
        gate = graph.emit("Tanh", graph.emit("Softplus", x))
    else:
        alpha = graph.attr(op, "alpha")
        gate = graph.emit("Sigmoid", x if alpha == 1 else graph.emit("Mul", x, alpha))
    return graph.emit("Mul", x, gate)


@decomposition("Gelu", unless=RECOMPOSITION)
def decompose_gelu(op: Op, graph: Graph) -> Value:
    """gelu(x) -> x / 2 * (1 + erf(x / sqrt(2))), or its approximation by tanh"""
    x, emit = op.operands[0], graph.emit
    if graph.attr(op, "approximate") == "tanh":
        cubic = emit(
            "Add", x, emit("Mul", emit("Pow", x, graph.constant(3.0, graph.fact(x).dtype)), 0.044715)
        )
        curve = emit("Tanh", emit("Mul", cubic, math.sqrt(2 / math.pi)))
    else:
        curve = emit("Erf", emit("Div", x, math.sqrt(2)))
    return emit("Mul", emit("Mul", x, 0.5), emit("Add", curve, 1.0))


@decomposition("Sum", "Mean", "Max", "Min")
def decompose_variadic(op: Op, graph: Graph) -> Value | None:
    """sum(a, b, c) -> (a + b) + c, and likewise Mean, Max and Min"""
    count, kind = len(op.operands), "Add" if op.kind in ("Sum", "Mean") else op.kind
    if kind == op.kind and count == 2:
        return None
    result = reduce(partial(graph.emit, kind), op.operands)
    return graph.emit("Div", result, count) if op.kind == "Mean" and count > 1 else result


@decomposition("Scaler")
def decompose_scaler(op: Op, graph: Graph) -> Value | None:
    """scaler(x) -> (cast(x) - offset) * scale"""
    x = op.operands[0]
    known = graph.fact(x)
    result = x if known.dtype is F32 else graph.emit("Cast", x, to=F32)
    for kind, name in (("Sub", "offset"), ("Mul", "scale")):
        values = graph.attr(op, name) or ()
        if len(values) > 1 and known.rank not in (1, 2):
            return graph.decline("its features are not on the last axis")
        if values:
            result = graph.emit(kind, result, values if len(values) > 1 else values[0])
    return result


@decomposition("CastLike", exact=True)
def decompose_cast_like(op: Op, graph: Graph) -> Value | None:
    """cast_like(x, y) -> cast(x, type(y))"""
    dtype = graph.fact(op.operands[1]).dtype
    return dtype and graph.emit("Cast", op.operands[0], to=dtype, **op.attrs)


@decomposition("ConstantOfShape", exact=True)
def decompose_constant_of_shape(op: Op, graph: Graph) -> Value:
    """constant_of_shape(shape, c) -> expand(c, shape)"""
    fill = graph.attr(op, "value")
    return graph.emit("Expand", Tensor.of(0.0, F32) if fill is None else fill.reshaped(()), op.operands[0])


@decomposition("SequenceConstruct", exact=True, unless=CANONICALIZATION)
def decompose_sequence_construct(op: Op, graph: Graph) -> Value | None:
    """[a, b] -> insert(insert([], a), b)"""
    dtype = graph.fact(op.operands[0]).dtype
    if dtype is None:
        return None
    return reduce(
        partial(graph.emit, "SequenceInsert"), op.operands, graph.emit("SequenceEmpty", dtype=dtype)
    )


@decomposition("SequenceAt", exact=True)
def slice_instead_of_sequence(op: Op, graph: Graph) -> Value | None:
    """at(split_to_sequence(x), i) -> x[start : end], for a constant i and known parts"""
    source = graph.producer(op.operands[0], "SplitToSequence")
    members, index = graph.fact(op.operands[0]).members, graph.fact(op.operands[1]).item
    if (
        source is None
        or not members
        or not isinstance(index, int)
        or not -len(members) <= index < len(members)
    ):
        return None
    x, axis = source.operands[0], graph.attr(source, "axis")
    if graph.operand(source, 1) is None and not graph.attr(source, "keepdims"):
        return graph.emit("Gather", x, index, axis=axis)
    sizes = [member.dims[axis] for member in members[: index % len(members) + 1]]
    start, end = sum(sizes[:-1]), sum(sizes)
    if not isinstance(start, int) or not isinstance(end, int):
        return None
    return graph.emit("Slice", x, [start], [end], [axis])


@decomposition("SoftmaxCrossEntropyLoss")
def decompose_cross_entropy(op: Op, graph: Graph) -> Sequence[Value]:
    """cross_entropy(x, labels) -> likelihood_loss(log_softmax(x), labels)"""
    x, *others = op.operands
    if not graph.supports("LogSoftmax", 13) and graph.fact(x).rank != 2:
        order = [0, graph.fact(x).rank - 1, *range(2, graph.fact(x).rank - 1), 1]
        swapped = graph.emit("LogSoftmax", graph.emit("Transpose", x, perm=order), axis=-1)
        logs = graph.emit("Transpose", swapped, perm=order)
    else:
        logs = graph.emit("LogSoftmax", x, axis=1)
    return [graph.emit("NegativeLogLikelihoodLoss", logs, *others, **op.attrs), logs]


@decomposition("NegativeLogLikelihoodLoss")
def decompose_likelihood_loss(op: Op, graph: Graph) -> Value | None:
    """likelihood_loss(x, labels, w) -> -x[labels] * w[labels], then summed or averaged"""
    (x, labels), weights, emit = op.operands[:2], graph.operand(op, 2), graph.emit
    dtype, ignored, reduction = (
        graph.fact(x).dtype,
        graph.attr(op, "ignore_index"),
        graph.attr(op, "reduction"),
    )
    if dtype is None:
        return None
    skipped = None if ignored is None else emit("Equal", labels, ignored)
    if skipped is not None:
        labels = emit("Where", skipped, 0, labels)
    picked = emit("GatherElements", x, emit("Unsqueeze", labels, axes=[1]), axis=1)
    losses = emit("Neg", emit("Squeeze", picked, axes=[1]))
    factors = weights and emit("Gather", weights, labels)
    if factors is not None:
        losses = emit("Mul", losses, factors)
    if skipped is not None:
        losses = emit("Where", skipped, 0, losses)
        factors = emit("Where", skipped, 0, factors or graph.constant(1, dtype))
    if reduction == "none":
        return losses
    if reduction == "mean" and factors is None:
        return emit("ReduceMean", losses, keepdims=0)
    total = emit("ReduceSum", losses, keepdims=0)
    return total if reduction == "sum" else emit("Div", total, emit("ReduceSum", factors, keepdims=0))
