"""Casts and quantisation."""

from __future__ import annotations

import numpy as np

from ....formats.tflite.file import Quantization
from ....values import dtypes
from ....values.dtypes import F16, F32, I8, I32, I64, U8
from ..emitter import Array
from ..integers import labelled, quantized, real
from ..kernels import Illegal
from ..node import Laid, Node, dtype_of, lowers
from ..shaping import gathered, iota, product, reshaped, size_of, unsqueezed


@lowers("Identity")
def identity(node: Node) -> Laid:
    return node.stored(0)


@lowers("Cast")
def cast(node: Node) -> Laid:
    x, dtype = node.stored(0), dtypes.from_code(node.attr("to"))
    source = x.array.made_by("SHAPE")
    if source and dtype in (I32, I64):
        return x.like(node.emitter.sizes(source.inputs[0], dtype))
    is_half = F16 in (dtype, x.array.dtype) and dtype is not x.array.dtype
    if is_half and x.array.dtype.bits > 32 and x.array.dtype.is_float:
        return x.like(x.array.to(dtype))
    return x.like((x.array.to(F32) if is_half else x.array).to(dtype))


def _constant_parameters(node: Node, x: Laid) -> Quantization | None:
    scale, zero_point = node.numbers(1), node.numbers(2) if node.has(2) else np.zeros(1)
    if scale is None or zero_point is None or node.attr("block_size") or scale.dtype != np.float32:
        return None
    if not (np.isfinite(scale) & (scale >= np.finfo(np.float32).tiny)).all():
        return None
    axis = x.place(node.attr("axis")) if scale.size > 1 else 0
    return Quantization(scale.ravel(), np.resize(zero_point, scale.size).astype(np.int64), axis)


def _parameter(node: Node, index: int, x: Array) -> Array:
    """The scale or the zero point, in a shape that broadcasts."""
    value = node.input(index)
    if product(value.shape) == 1:
        return reshaped(value, ())
    axis = node.attr("axis") % x.rank
    if block := node.attr("block_size"):
        return gathered(value, iota(node.emitter, size_of(x, axis)) / block, axis)
    return unsqueezed(value, *range(1, x.rank - axis))


@lowers("QuantizeLinear")
def quantize(node: Node) -> Laid | Array:
    x, dtype = node.laid(0), dtype_of(node.result())
    if not dtype.is_integer:
        raise Illegal(f"LiteRT has no kernels for the type {dtype}")
    how = _constant_parameters(node, x)
    if how and how.scale.size == 1 and dtype in (I8, U8) and x.array.dtype is F32:
        return x.like(quantized(x.array, dtype, how))
    plain = x.in_order().to(F32)
    steps = plain / _parameter(node, 1, plain).to(F32)
    steps = (steps.to(F16).to(F32) if node.fact(1).dtype is F16 else steps).apply("ROUND")
    steps = steps + _parameter(node, 2, plain).to(F32) if node.has(2) else steps
    return steps.at_least(dtype.limits[0]).at_most(dtype.limits[1])


@lowers("DequantizeLinear")
def dequantize(node: Node) -> Laid | Array:
    x = node.stored(0)
    how, data = _constant_parameters(node, x), x.array.data
    if how and x.array.dtype in (I8, U8) and (how.scale.size == 1 or data is not None):
        return x.like(real(labelled(x.array, how)))
    if how and data is not None and data.dtype is I32 and len(data.shape) == 1:  # a bias
        return node.emitter.constant((data.array - how.zero_point).astype(np.float32) * how.scale)
    plain = node.input(0)
    steps = plain - _parameter(node, 2, plain) if node.has(2) else plain
    return steps.to(F32) * _parameter(node, 1, plain)
