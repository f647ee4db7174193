"""onnxruntime's quantised operators."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values import dim, dtypes
from ...values.dtypes import F32, U8
from ...values.errors import InvalidModelError, UnsupportedError
from ...values.fact import Fact, tensor
from ...values.tensor import Array
from ..activations import sigmoid
from ..catalog import kernel
from ..checks import broadcast_shapes, normalize_axis, replaced
from ..convolution_variants import qlinear_conv_shape
from ..matmul import gemm_shape, product_sizes
from ..pooling import global_pool_shape, pool_shape
from ..precision import like
from ..quantization import (
    dequantize,
    dequantize_shape,
    dynamic_quantize,
    matmul_integer,
    quantize,
    quantize_shape,
    saturated,
)
from .forms import MICROSOFT, shape_rule
from .layers import channels_first, channels_last

__all__: list[str] = []

shape_rule(MICROSOFT + "QuantizeLinear")(quantize_shape)
shape_rule(MICROSOFT + "DequantizeLinear")(dequantize_shape)
kernel(MICROSOFT + "QuantizeLinear")(quantize)
kernel(MICROSOFT + "DequantizeLinear")(dequantize)


def _requantized(x: Array, scale: Array, zero_point: Array | None, model: Array) -> Array:
    return saturated(np.asarray(x / scale), zero_point, dtypes.from_numpy(model.dtype))


@shape_rule(MICROSOFT + "QLinearSigmoid", MICROSOFT + "QLinearLeakyRelu", MICROSOFT + "QLinearSoftmax")
def unary_shape(x: Fact, *parameters: Fact | None) -> Fact:
    return x.bare()


@kernel(MICROSOFT + "QLinearSigmoid")
def qlinear_sigmoid(
    x: Array, x_scale: Array, x_zero: Array | None, scale: Array, zero: Array | None = None
) -> Array:
    return _requantized(sigmoid(dequantize(x, x_scale, x_zero)), scale, zero, x)


@shape_rule(MICROSOFT + "QLinearAdd", MICROSOFT + "QLinearMul")
def binary_shape(a: Fact, a_scale: Fact, a_zero: Fact | None, b: Fact, *parameters: Fact | None) -> Fact:
    return tensor(a.dtype, broadcast_shapes(a.dims, b.dims))


def _define_binary(name: str, combine: np.ufunc) -> None:
    @kernel(MICROSOFT + name)
    def binary(
        a: Array,
        a_scale: Array,
        a_zero: Array | None,
        b: Array,
        b_scale: Array,
        b_zero: Array | None,
        scale: Array,
        zero: Array | None = None,
    ) -> Array:
        return _requantized(
            combine(dequantize(a, a_scale, a_zero), dequantize(b, b_scale, b_zero)), scale, zero, a
        )


_define_binary("QLinearAdd", np.add)
_define_binary("QLinearMul", np.multiply)


@shape_rule(MICROSOFT + "QLinearConcat")
def concat_shape(scale: Fact, zero: Fact, *triples: Fact, axis: int) -> Fact:
    parts = triples[::3]
    if len({part.rank for part in parts}) != 1:
        raise InvalidModelError("the tensors to join must have one rank")
    axis = normalize_axis(axis, parts[0].rank)
    # An empty tensor may have any other sizes.
    filled = next((part.dims for part in parts if dim.equal(part.size, 0) is False), None)
    sizes = filled or [
        column[0] if len(set(column)) == 1 else dim.fresh() for column in zip(*(part.dims for part in parts))
    ]
    return tensor(zero.dtype, replaced(sizes, axis, sum(part.dims[axis] for part in parts)))


@shape_rule(MICROSOFT + "QLinearGlobalAveragePool", MICROSOFT + "QLinearAveragePool")
def average_pool_shape(x: Fact, *parameters: Fact | None, **attributes: Any) -> Fact:
    image = channels_first(x) if attributes.get("channels_last") else x
    pooled = pool_shape(image, **attributes) if "kernel_shape" in attributes else global_pool_shape(image)
    return channels_last(pooled) if attributes.get("channels_last") else pooled


@shape_rule(MICROSOFT + "QLinearConv")
def conv_shape(x: Fact, *others: Any, **attributes: Any) -> Fact:
    if attributes.get("channels_last"):
        return channels_last(qlinear_conv_shape(channels_first(x), *others, **attributes))
    return qlinear_conv_shape(x, *others, **attributes)


@shape_rule(MICROSOFT + "QGemm")
def qgemm_shape(
    a: Fact,
    a_scale: Fact,
    a_zero: Fact,
    b: Fact,
    b_scale: Fact,
    b_zero: Fact,
    c: Fact | None = None,
    scale: Fact | None = None,
    zero: Fact | None = None,
    *,
    transA: int = 0,
    transB: int = 0,
) -> Fact:
    return tensor(
        F32 if zero is None else zero.dtype, gemm_shape(a, b, c, transA=transA, transB=transB).shape
    )


@shape_rule(MICROSOFT + "DynamicQuantizeMatMul", MICROSOFT + "MatMulIntegerToFloat")
def scaled_product_shape(a: Fact, b: Fact, scale: Fact, *parameters: Fact | None) -> Fact:
    return tensor(scale.dtype, product_sizes(a.dims, b.dims))


@kernel(MICROSOFT + "MatMulIntegerToFloat")
def scaled_product(
    a: Array,
    b: Array,
    a_scale: Array,
    b_scale: Array,
    a_zero: Array | None = None,
    b_zero: Array | None = None,
    bias: Array | None = None,
) -> Array:
    columns = b.shape[-1:] if b.ndim > 1 else (1,)
    single, per_column = ((), (1,)), (columns, (*b.shape[:-2], 1, *columns))
    if b_scale.shape in single and a_scale.shape == columns:  # onnxruntime takes them in either order
        a_scale, b_scale = b_scale, a_scale
    if (
        any(part is not None and part.shape not in single for part in (a_scale, a_zero))
        or any(part is not None and part.shape not in single + per_column for part in (b_scale, b_zero))
        or (b_zero is not None and 1 not in (b_zero.size, b_scale.size) and b_zero.shape != b_scale.shape)
        or (bias is not None and bias.shape != columns)
    ):
        raise UnsupportedError("a scale, zero point or bias must be one number, or one for each column of B")
    if not a.shape[-1]:
        raise UnsupportedError("an inner size of 0 is not supported")
    # A vector is a row or a column until the end, so that a scale of rank 2 adds no axis.
    rows, matrix = np.atleast_2d(a), b[:, None] if b.ndim == 1 else b
    result = matmul_integer(rows, matrix, a_zero, b_zero).astype(np.float32) * (a_scale * b_scale)
    result = result if bias is None else result + bias
    return like(result.squeeze((-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1)), a_scale)


@kernel(MICROSOFT + "DynamicQuantizeMatMul")
def dynamic_product(
    a: Array, b: Array, b_scale: Array, b_zero: Array | None = None, bias: Array | None = None
) -> Array:
    quantized, a_scale, a_zero = dynamic_quantize(a)
    return scaled_product(quantized, b, a_scale, b_scale, a_zero, b_zero, bias)


@shape_rule(MICROSOFT + "MatMulNBits", MICROSOFT + "MatMulBnb4")
def packed_product_shape(a: Fact, *others: Fact | None, K: int, N: int, transB: int = 1) -> Fact:
    return tensor(a.dtype, product_sizes(a.dims, (K, N) if transB else (N, K)))


@shape_rule(MICROSOFT + "GatherBlockQuantized")
def quantized_gather_shape(
    data: Fact, indices: Fact, scales: Fact, zero: Fact | None = None, *, bits: int = 4, gather_axis: int = 0
) -> Fact:
    axis = normalize_axis(gather_axis, data.rank)
    sizes = data.dims
    if data.dtype is None or (data.dtype is U8 and (bits not in (2, 4, 8) or axis == data.rank - 1)):
        return tensor(scales.dtype)
    if data.dtype is U8:  # a byte holds several elements of the last axis
        sizes = (*sizes[:-1], sizes[-1] * (8 // bits))
    return tensor(scales.dtype, (*sizes[:axis], *indices.dims, *sizes[axis + 1 :]))
