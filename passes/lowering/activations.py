"""Spells out activations and Softmax, for targets that lack them."""

from __future__ import annotations

from functools import partial

from ...driver.rules import RuleSet
from ...ops.softmax import SHORT_ROW
from ...values.dim import at_most, product
from ...values.dtypes import F16
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION
from .precision import like, widened

RULES = RuleSet()
legalization = partial(RULES.rewrite, family=LEGALIZATION, exact=False, guarded=False)


def _expm1(x: Value, graph: Graph) -> Value:
    """exp(x) - 1 would lose the digits of a small x."""
    emit = graph.emit
    if graph.supports("Expm1"):
        return emit("Expm1", x)
    return emit("Mul", emit("Tanh", emit("Mul", x, 0.5)), emit("Add", emit("Exp", x), 1))


def _log1p(x: Value, graph: Graph) -> Value:
    return graph.emit("Log1p", x) if graph.supports("Log1p") else graph.emit("Log", graph.emit("Add", x, 1))


@legalization("LeakyRelu", "PRelu")
def expand_leaky_relu(op: Op, graph: Graph) -> Value:
    """leaky_relu(x), prelu(x, slope) -> where(x < 0, x * slope, x)"""
    x, emit = op.operands[0], graph.emit
    slope = op.operands[1] if op.kind == "PRelu" else graph.attr(op, "alpha")
    return emit("Where", emit("Less", x, 0), emit("Mul", x, slope), x)


@legalization("Elu", "Selu", "Celu")
def expand_exponential_unit(op: Op, graph: Graph) -> Value | None:
    """elu(x) -> where(x < 0, alpha * (exp(x) - 1), x), and likewise Selu and Celu"""
    x, alpha, emit = widened(op.operands[0], graph), graph.attr(op, "alpha"), graph.emit
    if op.kind == "Celu" and alpha == 0:
        return graph.decline("its alpha is 0")
    curve = emit("Mul", _expm1(emit("Div", x, alpha) if op.kind == "Celu" else x, graph), alpha)
    result = emit("Where", emit("Less", x, 0), curve, x)
    if op.kind == "Selu":
        result = emit("Mul", result, graph.attr(op, "gamma"))
    return like(result, op.operands[0], graph)


@legalization("HardSigmoid")
def expand_hard_sigmoid(op: Op, graph: Graph) -> Value:
    """hard_sigmoid(x) -> clip(alpha * x + beta, 0, 1)"""
    x, emit = op.operands[0], graph.emit
    line = emit("Add", emit("Mul", widened(x, graph), graph.attr(op, "alpha")), graph.attr(op, "beta"))
    return like(emit("Clip", line, 0.0, 1.0), x, graph)


@legalization("Softplus")
def expand_softplus(op: Op, graph: Graph) -> Value:
    """softplus(x) -> relu(x) + log(1 + exp(-abs(x)))"""
    x, emit = widened(op.operands[0], graph), graph.emit
    tail = _log1p(emit("Exp", emit("Neg", emit("Abs", x))), graph)
    return like(emit("Add", emit("Relu", x), tail), op.operands[0], graph)


@legalization("Softsign")
def expand_softsign(op: Op, graph: Graph) -> Value:
    """softsign(x) -> x / (1 + abs(x))"""
    x = op.operands[0]
    return graph.emit("Div", x, graph.emit("Add", graph.emit("Abs", x), 1))


@legalization("ThresholdedRelu")
def expand_thresholded_relu(op: Op, graph: Graph) -> Value:
    """thresholded_relu(x) -> where(x > alpha, x, 0)"""
    x = op.operands[0]
    return graph.emit("Where", graph.emit("Greater", widened(x, graph), graph.attr(op, "alpha")), x, 0)


@legalization("Shrink")
def expand_shrink(op: Op, graph: Graph) -> Value | None:
    """shrink(x) -> where(x < -lambd, x + bias, where(x > lambd, x - bias, 0))"""
    x, emit = widened(op.operands[0], graph), graph.emit
    dtype, limit, bias = graph.fact(x).dtype, graph.attr(op, "lambd"), graph.attr(op, "bias")
    if dtype is None or not dtype.is_float:
        return graph.decline("its input is not of a float type")
    above = emit("Where", emit("Greater", x, limit), emit("Sub", x, bias), 0)
    return like(emit("Where", emit("Less", x, -limit), emit("Add", x, bias), above), op.operands[0], graph)


@legalization("SwiGLU", "GeGLU")
def expand_gated_unit(op: Op, graph: Graph) -> Value:
    """swiglu(a, b) -> swish(a) * b; geglu(a, b) -> gelu(a) * b"""
    a, b = (widened(x, graph) for x in op.operands)
    gate = graph.emit("Swish" if op.kind == "SwiGLU" else "Gelu", a, **op.attrs)
    return like(graph.emit("Mul", gate, b), op.operands[0], graph)


@legalization("Softmax", "LogSoftmax")
def expand_softmax(op: Op, graph: Graph) -> Value:
    """softmax(x) -> exp(x - max(x)) / sum(exp(x - max(x))), and likewise LogSoftmax"""
    x, axis, emit = op.operands[0], graph.attr(op, "axis"), graph.emit
    known, rank = graph.fact(x), graph.fact(x).rank
    axes = [axis % rank] if graph.version(op) >= 13 else list(range(axis % rank, rank))
    is_short = at_most(product(known.dims[each] for each in axes), SHORT_ROW)
    if not (op.kind == "Softmax" and known.dtype is F16 and is_short):
        x = widened(x, graph)
    shifted = emit("Sub", x, emit("ReduceMax", x, axes=axes))
    powers = emit("Exp", shifted)
    if op.kind == "Softmax":
        return like(emit("Div", powers, emit("ReduceSum", powers, axes=axes)), op.operands[0], graph)
    # Leaving the peak's 1 out of the sum keeps a log-probability near 0 accurate.
    peaks = emit("Floor", powers)
    others = emit("ReduceSum", emit("Sub", powers, peaks), axes=axes)
    rest = emit("Add", others, emit("Sub", emit("ReduceSum", peaks, axes=axes), 1))
    return like(emit("Sub", shifted, _log1p(rest, graph)), op.operands[0], graph)
