"""onnxruntime's fused products, convolutions, activations and normalisations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...values import dim, dtypes
from ...values.dtypes import F32, I32
from ...values.errors import UnsupportedError
from ...values.fact import Fact, tensor
from ...values.tensor import Array
from ..activations import FUNCTIONS
from ..catalog import kernel
from ..checks import check_rank
from ..convolution import conv_shape
from ..matmul import gemm_shape, matrix_product, product_sizes
from ..normalization import layer_norm, layer_norm_shape, rms_scaled, standardized, trailing_axes
from ..precision import like, widened
from .forms import MICROSOFT, shape_rule

__all__ = ["channels_first", "channels_last"]

_LIKE_FIRST_INPUT = (
    "Gelu",
    "FastGelu",
    "BiasGelu",
    "QuickGelu",
    "BiasAdd",
    "BiasSoftmax",
    "GroupNorm",
    "RotaryEmbedding",
)


def channels_first(x: Fact) -> Fact:
    return tensor(x.dtype, x.shape and (*x.shape[:1], *x.shape[1:][-1:], *x.shape[1:-1]))


def channels_last(x: Fact) -> Fact:
    return tensor(x.dtype, x.shape and (*x.shape[:1], *x.shape[2:], *x.shape[1:2]))


@shape_rule(*(MICROSOFT + name for name in _LIKE_FIRST_INPUT))
def unchanged_shape(x: Fact, *others: Fact | None) -> Fact:
    return x.bare()


@shape_rule(MICROSOFT + "SkipGroupNorm")
def skip_group_norm_shape(x: Fact, *others: Fact | None) -> tuple[Fact, Fact]:
    return x.bare(), x.bare()


def _biased(x: Array, *addends: Array | None) -> Array:
    return sum((widened(addend) for addend in addends if addend is not None), widened(x))


@kernel(MICROSOFT + "Gelu", MICROSOFT + "BiasGelu")
def bias_gelu(x: Array, bias: Array | None = None) -> Array:
    return like(FUNCTIONS["Gelu"](_biased(x, bias), "none"), x)


@kernel(MICROSOFT + "FastGelu")
def fast_gelu(x: Array, bias: Array | None = None) -> Array:
    return like(FUNCTIONS["Gelu"](_biased(x, bias), "tanh"), x)


@kernel(MICROSOFT + "QuickGelu")
def quick_gelu(x: Array, *, alpha: float = 1.702) -> Array:
    return like(FUNCTIONS["Swish"](widened(x), alpha), x)


@kernel(MICROSOFT + "BiasAdd")
def bias_add(x: Array, bias: Array, skip: Array) -> Array:
    return like(_biased(x, bias, skip), x)


@shape_rule(MICROSOFT + "BiasSplitGelu")
def bias_split_gelu_shape(x: Fact, bias: Fact) -> Fact:
    check_rank("the input", x, 3)
    return tensor(x.dtype, (*x.dims[:2], x.dims[2] // 2))


@kernel(MICROSOFT + "BiasSplitGelu")
def bias_split_gelu(x: Array, bias: Array) -> Array:
    values, gates = np.split(_biased(x, bias), 2, -1)
    return like(values * bias_gelu(gates), x)


def _matrix_order(rank: int, transposed: int, batch_transposed: int) -> Sequence[int]:
    order = list(range(rank))
    if batch_transposed and rank > 2:
        order = [*order[1:-1], 0, rank - 1]
    return [*order[:-2], *order[:-3:-1]] if transposed else order


@shape_rule(MICROSOFT + "FusedMatMul", MICROSOFT + "TransposeMatMul")
def fused_matmul_shape(
    a: Fact, b: Fact, *, transA: int = 0, transB: int = 0, transBatchA: int = 0, transBatchB: int = 0
) -> Fact:
    left = [a.dims[axis] for axis in _matrix_order(a.rank, transA, transBatchA)]
    right = [b.dims[axis] for axis in _matrix_order(b.rank, transB, transBatchB)]
    return tensor(a.dtype, product_sizes(left, right))


@kernel(MICROSOFT + "FusedMatMul", MICROSOFT + "TransposeMatMul")
def fused_matmul(
    a: Array,
    b: Array,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Array:
    if b.ndim == 1 < a.ndim and (transA or transBatchA):
        raise UnsupportedError("a transposed matrix times a vector is not supported")
    left = widened(a).transpose(_matrix_order(a.ndim, transA, transBatchA))
    right = widened(b).transpose(_matrix_order(b.ndim, transB, transBatchB))
    return like(matrix_product(left, right) * alpha, a)


shape_rule(MICROSOFT + "FusedGemm")(gemm_shape)


@shape_rule(MICROSOFT + "FusedConv")
def fused_conv_shape(
    x: Fact, w: Fact, bias: Fact | None = None, addend: Fact | None = None, **attributes: Any
) -> Fact:
    return conv_shape(x, w, bias, **attributes)


@shape_rule(MICROSOFT + "NhwcConv")
def nhwc_conv_shape(x: Fact, w: Fact, bias: Fact | None = None, **attributes: Any) -> Fact:
    return channels_last(conv_shape(channels_first(x), channels_first(w), bias, **attributes))


shape_rule(".LayerNormalization")(layer_norm_shape)
kernel(".LayerNormalization")(layer_norm)


@shape_rule(".SimplifiedLayerNormalization")
def simplified_norm_shape(x: Fact, scale: Fact, *, axis: int = -1, stash_type: int = 1) -> tuple[Fact, Fact]:
    result, _, inverse = layer_norm_shape(x, scale, axis=axis, stash_type=stash_type)
    return tensor(scale.dtype, result.shape), inverse


@kernel(".SimplifiedLayerNormalization")
def simplified_norm(
    x: Array, scale: Array, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> tuple[Array, Array]:
    result, inverse = rms_scaled(widened(x), trailing_axes(axis, x.ndim), epsilon)
    return like(result * widened(scale), scale), inverse.astype(dtypes.from_code(stash_type).numpy)


@shape_rule(MICROSOFT + "SkipLayerNormalization", MICROSOFT + "SkipSimplifiedLayerNormalization")
def skip_norm_shape(x: Fact, *others: Fact | None) -> tuple[Fact, ...]:
    statistic = tensor(F32, x.shape and (*x.shape[:-1], 1))
    return x.bare(), statistic, statistic, x.bare()


def _with_skip(x: Array, skip: Array, bias: Array | None) -> Array:
    total = _biased(x, skip, bias)
    if total.shape != x.shape:
        raise UnsupportedError("a skip that is larger than the input is not supported")
    return total


@kernel(MICROSOFT + "SkipLayerNormalization")
def skip_norm(
    x: Array,
    skip: Array,
    scale: Array,
    shift: Array | None = None,
    bias: Array | None = None,
    *,
    epsilon: float = 1e-12,
) -> tuple[Array, ...]:
    total = _with_skip(x, skip, bias)
    result, mean, inverse = standardized(total, (-1,), epsilon)
    statistics = mean.astype(np.float32), inverse.astype(np.float32)
    return like(_biased(result * widened(scale), shift), x), *statistics, like(total, x)


@kernel(MICROSOFT + "SkipSimplifiedLayerNormalization")
def skip_simplified_norm(
    x: Array, skip: Array, scale: Array, bias: Array | None = None, *, epsilon: float = 1e-12
) -> tuple[Array, ...]:
    total = _with_skip(x, skip, bias)
    result, inverse = rms_scaled(total, (-1,), epsilon)
    statistics = np.zeros(inverse.shape, np.float32), inverse.astype(np.float32)
    return like(result * widened(scale), x), *statistics, like(total, x)


@shape_rule(MICROSOFT + "EmbedLayerNormalization")
def embed_norm_shape(
    ids: Fact, segments: Fact | None, words: Fact, *others: Fact | None
) -> tuple[Fact, Fact, Fact]:
    check_rank("input_ids", ids, 2)
    check_rank("word_embedding", words, 2)
    embedded = tensor(words.dtype, (*ids.dims, words.shape[1] if words.shape else dim.fresh()))
    return embedded, tensor(I32, ids.dims[:1]), embedded
