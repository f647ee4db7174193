"""Quantised, deformable and causal convolutions, and Col2Im."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..values import dim, dtypes
from ..values.dim import Dim
from ..values.dtypes import I32
from ..values.errors import InvalidModelError
from ..values.fact import Fact, all_ints, tensor
from ..values.tensor import Array
from .activations import sigmoid
from .catalog import add_trait, kernel, shape_rule
from .checks import as_size, check_choice, check_rank, integers, same_shape, same_size, vector_items
from .convolution import conv, conv_geometry, conv_shape, overlap_add, per_channel
from .precision import like, widened
from .quantization import EXACT_IN_FLOAT32, saturated
from .sampling import sampled
from .traits import Trait
from .windows import window_of

__all__ = ["qlinear_conv_shape"]

add_trait(Trait.WEIGHTED_SUM, "DeformConv")


@shape_rule("ConvInteger")
def conv_integer_shape(x: Fact, w: Fact, *zero_points: Fact | None, **attributes: Any) -> Fact:
    return tensor(I32, conv_shape(x, w, **attributes).shape)


@kernel("ConvInteger")
def conv_integer(
    x: Array, w: Array, x_zero: Array | None = None, w_zero: Array | None = None, **attributes: Any
) -> Array:
    """Exact, in floats, because BLAS has no integer product."""
    exact = np.float32 if math.prod(w.shape[1:]) <= EXACT_IN_FLOAT32 else np.float64
    image, weights = x.astype(exact), w.astype(exact)
    if x_zero is not None:
        image -= x_zero.reshape(())
    if w_zero is not None:
        weights -= per_channel(w_zero, w.ndim + 1)
    return conv(image, weights, **attributes).astype(np.int64).astype(np.int32)


@shape_rule("QLinearConv")
def qlinear_conv_shape(
    x: Fact,
    x_scale: Fact,
    x_zero: Fact,
    w: Fact,
    w_scale: Fact,
    w_zero: Fact,
    y_scale: Fact,
    y_zero: Fact,
    bias: Fact | None = None,
    **attributes: Any,
) -> Fact:
    return tensor(y_zero.dtype, conv_shape(x, w, bias, **attributes).shape)


@kernel("QLinearConv")
def qlinear_conv(
    x: Array,
    x_scale: Array,
    x_zero: Array,
    w: Array,
    w_scale: Array,
    w_zero: Array,
    y_scale: Array,
    y_zero: Array,
    bias: Array | None = None,
    **attributes: Any,
) -> Array:
    total = conv_integer(x, w, x_zero, w_zero, **attributes)
    if bias is not None:
        total += per_channel(bias, x.ndim)
    factor = per_channel(np.asarray(x_scale * w_scale / y_scale), x.ndim)
    return saturated(total.astype(np.float32) * factor, y_zero, dtypes.from_numpy(y_zero.dtype))


@shape_rule("DeformConv")
def deform_conv_shape(
    x: Fact, w: Fact, offset: Fact, bias: Fact | None = None, mask: Fact | None = None, **attributes: Any
) -> Fact:
    if attributes.get("offset_group", 1) < 1:
        raise InvalidModelError(f"offset_group must be positive, not {attributes['offset_group']}")
    shape = conv_shape(x, w, bias, **attributes).dims
    if offset.shape is not None:
        shape = (*shape[:2], *same_shape(shape[2:], offset.shape[2:], "the result and the offsets"))
    return tensor(x.dtype, shape)


@kernel("DeformConv")
def deform_conv(
    x: Array, w: Array, offset: Array, bias: Array | None = None, mask: Array | None = None, **attributes: Any
) -> Array:
    window, counts = conv_geometry(x.shape, w.shape, attributes)
    group, parts = attributes.get("group", 1), attributes.get("offset_group", 1)
    taps, area, images = math.prod(window.kernel), math.prod(counts), len(x) * parts
    shifts = widened(offset).reshape(images, taps, window.rank, area)
    within, origins = (np.indices(sizes).reshape(window.rank, -1) for sizes in (window.kernel, counts))
    places = [
        shifts[:, :, axis]
        + (within[axis, :, None] * step + origins[axis] * stride - pad).astype(shifts.dtype)
        for axis, (step, stride, pad) in enumerate(zip(window.dilations, window.strides, window.pads))
    ]
    patches = sampled(widened(x).reshape(images, x.shape[1] // parts, *x.shape[2:]), places)
    if mask is not None:
        patches *= widened(mask).reshape(images, 1, taps, area)
    terms = w.shape[1] * taps
    result = widened(w).reshape(group, len(w) // group, terms) @ patches.reshape(len(x), group, terms, area)
    result = result.reshape(len(x), len(w), *counts)
    return like(result if bias is None else result + per_channel(widened(bias), x.ndim), x)


@shape_rule("CausalConvWithState")
def causal_conv_shape(
    x: Fact,
    w: Fact,
    bias: Fact | None = None,
    past: Fact | None = None,
    *,
    activation: str = "none",
    dilation: int = 1,
) -> tuple[Fact, Fact]:
    check_choice("activation", activation, ("none", "silu", "swish"))
    check_rank("the input", x, 3)
    check_rank("the weights", w, 3)
    if dilation < 1 or dim.less(w.dims[2], 1):
        raise InvalidModelError("the dilation and the kernel's size must be positive")
    channels = same_size(x.dims[1], w.dims[0], "the channels of the input and the weights")
    state = (x.dims[0], channels, (w.dims[2] - 1) * dilation)
    if past is not None and past.shape is not None:
        state = same_shape(state, past.shape, "the past and the present state")
    return tensor(x.dtype, (*state[:2], x.dims[2])), tensor(x.dtype, state)


@kernel("CausalConvWithState")
def causal_conv(
    x: Array,
    w: Array,
    bias: Array | None = None,
    past: Array | None = None,
    *,
    activation: str = "none",
    dilation: int = 1,
) -> tuple[Array, Array]:
    history = np.zeros((*x.shape[:2], (w.shape[2] - 1) * dilation), x.dtype) if past is None else past
    joined = np.concatenate((history, x), 2)
    result = widened(conv(joined, w, bias, group=x.shape[1], dilations=(dilation,)))
    return like(result if activation == "none" else result * sigmoid(result), x), joined[..., x.shape[2] :]


@shape_rule("Col2Im")
def col2im_shape(x: Fact, image_shape: Fact, block_shape: Fact, **attributes: Any) -> Fact:
    check_rank("the input", x, 3)
    check_rank("image_shape", image_shape, 1)
    check_rank("block_shape", block_shape, 1)
    image: Sequence[Dim] = [as_size(size) for size in vector_items(image_shape)]
    block = vector_items(block_shape)
    same_size(len(image), len(block), "the lengths of image_shape and block_shape")
    batch, rows, columns = x.shape or (dim.fresh(), dim.fresh(), dim.fresh())
    if (sizes := all_ints(block)) is None:
        return tensor(x.dtype, (batch, dim.fresh(), *image))
    blocks = dim.product(window_of(sizes, attributes).positions(image))
    if dim.equal(blocks, columns) is False:
        raise InvalidModelError(f"the image has {blocks} blocks, but the input has {columns}")
    return tensor(x.dtype, (batch, rows // math.prod(sizes), *image))


@kernel("Col2Im")
def col2im(x: Array, image_shape: Array, block_shape: Array, **attributes: Any) -> Array:
    window, sizes = window_of(integers(block_shape), attributes), integers(image_shape)
    taps = math.prod(window.kernel)
    patches = widened(x).reshape(len(x), x.shape[1] // taps, taps, *window.positions(sizes))
    return like(overlap_add(patches, window, sizes), x)
