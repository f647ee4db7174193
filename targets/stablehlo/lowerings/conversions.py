"""Lowers casts and linear quantisation."""

from __future__ import annotations

from ....values import dim, dtypes
from ....values.dtypes import BOOL, F32, F64, I8, I32, U8, DType
from ..arrays import along, gather, iota, is_nan, quotient, reshape, widened
from ..builder import Refusal, Value, where
from ..table import Node, lowering

_LARGEST = {dtypes.F8E4M3FN: 448, dtypes.F8E4M3FNUZ: 240, dtypes.F8E5M2: 57344, dtypes.F8E5M2FNUZ: 57344}


def converted(x: Value, to: DType, saturates: bool = True) -> Value:
    if x.dtype is to:
        return x
    if to is dtypes.F8E8M0:
        raise Refusal(f"XLA does not round to {to.onnx_name} as ONNX does")
    if not x.dtype.is_native:
        x = x.to(F32 if x.dtype.is_float else I32)
    if to in _LARGEST and saturates:
        x = x.to(F64 if x.dtype is F64 else F32).maximum(-_LARGEST[to]).minimum(_LARGEST[to])
    elif to.is_integer and to.bits < 8:
        if x.dtype.is_float:  # onnxruntime rounds here, and onnx gives 0 for a number that does not fit
            x = x.map("round_nearest_afz")
            x = where((x >= to.limits[0]) & (x <= to.limits[1]), x, 0)
        x = x.to(I32)
    result = x.to(to)
    if to.is_float and to.bits < 32:  # XLA drops a rounding that a later cast undoes
        return x.builder.emit("optimization_barrier", [result], result.type)
    return result


@lowering("Cast")
def cast(node: Node, x: Value) -> Value:
    return converted(x, node.dtype, bool(node.attr("saturate")))


@lowering("BitCast")
def bit_cast(node: Node, x: Value) -> Value:
    x = x.to(U8) if x.dtype is BOOL else x
    return node.builder.map("bitcast_convert", x, dtype=I8 if node.dtype is BOOL else node.dtype).to(
        node.dtype
    )


def _aligned(node: Node, parameter: Value, x: Value) -> Value:
    """A scale or a zero point, ready to broadcast to `x`."""
    if dim.product(parameter.shape) == 1:
        return reshape(parameter, ())
    axis = node.attr("axis") % x.rank
    if block := node.attr("block_size"):
        return gather(parameter, {axis: iota(node.builder, [x.shape[axis]]) / block})
    return along(parameter, axis, x.rank)


@lowering("QuantizeLinear")
def quantize(node: Node, x: Value, scale: Value, zero_point: Value | None = None) -> Value:
    working, to = dtypes.from_code(node.attr("precision") or F32.code), node.dtype
    ratio = widened(quotient(x.to(working), _aligned(node, scale.to(working), x)))
    if to.is_integer:
        ratio = ratio.map("round_nearest_even")
    if zero_point is not None:
        ratio = ratio + _aligned(node, zero_point.to(ratio.dtype), x)
    if not to.is_integer:
        return converted(ratio, to, bool(node.attr("saturate")))
    low, high = to.limits
    return where(is_nan(ratio), low, ratio.maximum(low).minimum(high)).to(I32).to(to)


@lowering("DequantizeLinear")
def dequantize(node: Node, x: Value, scale: Value, zero_point: Value | None = None) -> Value:
    values = converted(x, F32)
    if zero_point is not None:
        values = values - _aligned(node, converted(zero_point, F32), x)
    return (values * _aligned(node, converted(scale, F32), x)).to(node.dtype)
