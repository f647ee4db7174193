"""Spells out variants of MatMul and Conv, quantised ones too, for targets that lack them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...driver.rules import RuleSet
from ...values.dtypes import F32, I32, U8
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION
from ..framework.size_reads import joined, sizes_of
from .precision import cast, like, widened

RULES = RuleSet()
legalization = partial(RULES.rewrite, family=LEGALIZATION, exact=False, guarded=False)


def _transposed(x: Value, graph: Graph) -> Value:
    rank = graph.fact(x).rank
    return graph.emit("Transpose", x, perm=[*range(rank - 2), rank - 1, rank - 2]) if rank > 1 else x


@legalization("Gemm")
def expand_gemm(op: Op, graph: Graph) -> Value | None:
    """gemm(a, b, c) -> alpha * (a @ b) + beta * c"""
    a, b = (widened(x, graph) for x in op.operands[:2])
    alpha, beta, dtype = graph.attr(op, "alpha"), graph.attr(op, "beta"), graph.fact(a).dtype
    if dtype is None or (not dtype.is_float and {alpha, beta} - {0, 1}):
        return graph.decline("it scales integers")
    a, b = (_transposed(x, graph) if graph.attr(op, f"trans{side}") else x for x, side in zip((a, b), "AB"))
    result = graph.emit("MatMul", a, b)
    if alpha != 1:
        result = graph.emit("Mul", result, alpha)
    if (c := graph.operand(op, 2)) and beta != 0:
        c = widened(c, graph)
        result = graph.emit("Add", result, c if beta == 1 else graph.emit("Mul", c, beta))
    return like(result, op.operands[0], graph)


@legalization("GroupedMatMul")
def expand_grouped_matmul(op: Op, graph: Graph) -> Value:
    """grouped_matmul(x, w, groups, b) -> x @ w[groups] + b[groups]"""
    (x, weights, groups), emit = op.operands[:3], graph.emit
    chosen = widened(emit("Gather", weights, groups), graph)
    rows = emit("Unsqueeze", widened(x, graph), axes=[1, 2])
    product = emit("MatMul", rows, _transposed(chosen, graph) if graph.attr(op, "transB") else chosen)
    result = emit("Squeeze", product, axes=[2])
    if bias := graph.operand(op, 3):
        result = emit("Add", result, widened(emit("Gather", bias, groups), graph))
    return like(result, x, graph)


@legalization("CausalConvWithState")
def expand_causal_convolution(op: Op, graph: Graph) -> Sequence[Value] | None:
    """causal_conv(x, w, b, past) -> conv(concat(past, x), w, b), and the end of that concatenation"""
    (x, weights), bias, past, emit = op.operands[:2], graph.operand(op, 2), graph.operand(op, 3), graph.emit
    shape, dilation = graph.fact(weights).static_shape, graph.attr(op, "dilation") or 1
    if shape is None:
        return graph.decline("the shape of its weights is not constant")
    reach = (shape[2] - 1) * dilation
    whole = emit("Concat", past, x, axis=2) if past else emit("Pad", x, [0, 0, reach, 0, 0, 0])
    operands = (value and widened(value, graph) for value in (whole, weights, bias))
    result = emit("Conv", *operands, group=shape[0], dilations=[dilation])
    if graph.attr(op, "activation") != "none":
        result = emit("Mul", result, emit("Sigmoid", result))
    start = joined([sizes_of(x, graph, 2)], graph)
    return [like(result, x, graph), emit("Slice", whole, start, [2**63 - 1], [2])]


def _per_row(parameter: Value, graph: Graph) -> Value:
    known = graph.fact(parameter)
    if known.size == 1:
        return _scalar(parameter, graph)
    return graph.emit("Unsqueeze", parameter, axes=[1]) if known.rank == 1 else parameter


def _scalar(x: Value, graph: Graph) -> Value:
    return graph.emit("Reshape", x, []) if graph.fact(x).rank else x


@legalization("MatMulInteger", exact=True)
def expand_integer_matmul(op: Op, graph: Graph) -> Value:
    """matmul_integer(a, b, p, q) -> (int32(a) - p) @ (int32(b) - q)"""
    a, b = (cast(x, I32, graph) for x in op.operands[:2])
    if zero := graph.operand(op, 2):
        a = graph.emit("Sub", a, _per_row(cast(zero, I32, graph), graph))
    if zero := graph.operand(op, 3):
        b = graph.emit("Sub", b, cast(zero, I32, graph))
    return graph.emit("MatMul", a, b)


@legalization("QLinearMatMul", "QLinearConv")
def expand_quantized_product(op: Op, graph: Graph) -> Value | None:
    """qlinear_matmul, qlinear_conv -> quantize(the integer product * (a's scale * b's scale / the result's))"""
    (a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero), emit = op.operands[:8], graph.emit
    if graph.fact(y_scale).size != 1 or graph.fact(y_zero).size != 1:
        return graph.decline("its result has more than one scale")
    a_scale, b_scale, y_scale = (cast(x, F32, graph) for x in (a_scale, b_scale, y_scale))
    if op.kind == "QLinearMatMul":
        total, a_scale = emit("MatMulInteger", a, b, a_zero, b_zero), _per_row(a_scale, graph)
    else:
        total = emit("ConvInteger", a, b, a_zero, b_zero, **op.attrs)
        channels = [-1, *[1] * (graph.fact(total).rank - 2)]
        b_scale = emit("Reshape", b_scale, channels)
        if bias := graph.operand(op, 8):
            total = emit("Add", total, emit("Reshape", bias, channels))
    factor = emit("Div", emit("Mul", a_scale, b_scale), _scalar(y_scale, graph))
    scaled = emit("Mul", cast(total, F32, graph), factor)
    return emit("QuantizeLinear", scaled, graph.constant(1, F32), _scalar(y_zero, graph))


@legalization("DynamicQuantizeLinear")
def expand_dynamic_quantization(op: Op, graph: Graph) -> Sequence[Value]:
    """dynamic_quantize(x) -> quantize(x), with the scale and zero point that fit its range and 0 into uint8"""
    x, emit = op.operands[0], graph.emit
    low, high = (emit(kind, emit(f"Reduce{kind}", x, keepdims=0), 0) for kind in ("Min", "Max"))
    scale = emit("Where", emit("Equal", high, low), 1, emit("Div", emit("Sub", high, low), 255))
    zero_point = emit("QuantizeLinear", emit("Neg", low), scale, graph.constant(0, U8))
    return [emit("QuantizeLinear", x, scale, zero_point), scale, zero_point]
