"""Convolution and its transpose."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, RankUnknown, all_ints, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import check_rank, same_shape, same_size
from .precision import like, widened
from .traits import Trait
from .windows import Window, check_fits, listed, spatial_rank, window_of

__all__ = [
    "conv",
    "conv_geometry",
    "conv_shape",
    "convolve",
    "overlap_add",
    "per_channel",
    "transposed_geometry",
]

_PATCH_ELEMENTS = 1 << 18  # gathered at a time, so that they stay in the cache

add_trait(Trait.WEIGHTED_SUM, "Conv", "ConvTranspose")


def per_channel(values: Array, rank: int) -> Array:
    """A vector, ready to broadcast along axis 1 of a tensor of this rank."""
    return values.reshape(values.size, *[1] * (rank - 2))


def _operand_sizes(x: Fact, w: Fact, attributes: Mapping[str, Any]) -> tuple[Sequence[Dim], Sequence[Dim]]:
    """The shapes of the input and the weights, each completed from the other and from `kernel_shape`."""
    stated = attributes.get("kernel_shape")
    if x.shape is None and w.shape is None and not stated:
        raise RankUnknown
    rank = len(
        x.shape if x.shape is not None else w.shape if w.shape is not None else (0, 0, *(stated or ()))
    )
    image, weights = (part.shape or [dim.fresh() for _ in range(rank)] for part in (x, w))
    spatial_rank(image)
    check_rank("the input", x, rank)
    check_rank("the weights", w, rank)
    if attributes.get("group", 1) < 1:
        raise InvalidModelError(f"group must be positive, not {attributes['group']}")
    if stated:
        weights = (*weights[:2], *same_shape(weights[2:], stated, "the weights and kernel_shape"))
    return image, weights


def _filters(count: Dim, bias: Fact | None) -> Dim:
    if bias is None or bias.shape is None:
        return count
    check_rank("the bias", bias, 1)
    return same_size(count, bias.shape[0], "the numbers of filters and biases")


def _check_divides(group: int, count: Dim, what: str) -> None:
    if isinstance(count, int) and count % group:
        raise InvalidModelError(f"{count} {what} do not divide into {group} groups")


@shape_rule("Conv")
def conv_shape(x: Fact, w: Fact, bias: Fact | None = None, **attributes: Any) -> Fact:
    image, weights = _operand_sizes(x, w, attributes)
    group = attributes.get("group", 1)
    same_size(image[1], weights[1] * group, "the channels of the input and the weights")
    _check_divides(group, weights[0], "filters")
    if (sizes := all_ints(weights[2:])) is not None:
        counts = window_of(sizes, attributes).positions(image[2:])
    else:
        unit = window_of([1] * len(image[2:]), attributes)
        reaches = (0 if unit.is_same else (size - 1) * d for size, d in zip(weights[2:], unit.dilations))
        counts = unit.positions([size - reach for size, reach in zip(image[2:], reaches)])
    counts = [check_fits(count, axis, 0) for axis, count in enumerate(counts)]
    return tensor(x.dtype or w.dtype, (image[0], _filters(weights[0], bias), *counts))


def conv_geometry(
    x: Sequence[int], w: Sequence[int], attributes: Mapping[str, Any]
) -> tuple[Window, list[int]]:
    """For operands of these shapes, the window with explicit pads and the result's spatial sizes."""
    if spatial_rank(x) != len(w) - 2 or x[1] != w[1] * attributes.get("group", 1):
        raise InvalidModelError("the weights do not fit the input's rank or channels")
    window = window_of(w[2:], attributes)
    counts = window.positions(x[2:])
    for axis, count in enumerate(counts):
        check_fits(count, axis, 0)
    return window.resolved(x[2:]), counts


def convolve(x: Array, w: Array, window: Window, counts: Sequence[int]) -> Array:
    """A new array: the product of the weights with the input's patches, a band of rows at a time."""
    batch, filters, terms = len(x), len(w), math.prod(w.shape[1:])
    if not (batch and filters and terms and all(counts)):
        return np.zeros((batch, filters, *counts), x.dtype)
    group, row = x.shape[1] // w.shape[1], math.prod(counts[1:])
    weights = w.reshape(group, filters // group, terms)
    patches = window.patches(window.padded(x, counts), counts)
    result = np.empty((batch, group, filters // group, counts[0] * row), x.dtype)
    is_pointwise = terms == w.shape[1]
    band = counts[0] if is_pointwise else max(_PATCH_ELEMENTS // (batch * group * terms), 512) // row + 1
    whole = [slice(None)] * (2 + window.rank)
    for start in range(0, counts[0], band):
        columns = patches[(*whole, slice(start, start + band))].reshape(batch, group, terms, -1)
        np.matmul(weights, np.ascontiguousarray(columns), out=result[..., start * row : (start + band) * row])
    return result.reshape(batch, filters, *counts)


@kernel("Conv")
def conv(x: Array, w: Array, bias: Array | None = None, **attributes: Any) -> Array:
    result = convolve(widened(x), widened(w), *conv_geometry(x.shape, w.shape, attributes))
    if bias is not None:
        result += per_channel(widened(bias), x.ndim)
    return like(result, x)


def _stated_sizes(attributes: Mapping[str, Any], rank: int) -> Sequence[int] | None:
    stated = attributes.get("output_shape")
    if not stated:
        return None
    return listed("output_shape", stated[2:] if len(stated) == rank + 2 else stated, rank, 0)


def transposed_geometry(
    x: Sequence[int], w: Sequence[int], attributes: Mapping[str, Any]
) -> tuple[Window, list[int]]:
    """As `conv_geometry`, for ConvTranspose, where the pads are cut off the result."""
    if spatial_rank(x) != len(w) - 2 or x[1] != w[0]:
        raise InvalidModelError("the weights do not fit the input's rank or channels")
    window = window_of(w[2:], attributes)
    extras = listed("output_padding", attributes.get("output_padding"), window.rank, 0)
    full = [(n - 1) * s + reach + e for n, s, reach, e in zip(x[2:], window.strides, window.extents, extras)]
    sizes = _stated_sizes(attributes, window.rank)
    if sizes is None and window.is_same:
        sizes = [min(size * stride, most) for size, stride, most in zip(x[2:], window.strides, full)]
    if sizes is None:
        sizes = [size - a - b for size, a, b in zip(full, window.pads, window.pads[window.rank :])]
        return window._replace(auto_pad="NOTSET"), sizes
    totals = [max(most - size, 0) for most, size in zip(full, sizes)]
    befores = [(total + (window.auto_pad != "SAME_UPPER")) // 2 for total in totals]
    pads = (*befores, *(total - before for total, before in zip(totals, befores)))
    return window._replace(pads=pads, auto_pad="NOTSET"), list(sizes)


def _transposed_sizes(image: Sequence[Dim], sizes: Sequence[Dim], attributes: Mapping[str, Any]) -> list[Dim]:
    unit = window_of([1] * len(image), attributes)
    extras = listed("output_padding", attributes.get("output_padding"), unit.rank, 0)
    if (stated := _stated_sizes(attributes, unit.rank)) is not None:
        return list(stated)
    result: list[Dim] = []
    for axis, (size, stride) in enumerate(zip(image, unit.strides)):
        reach = (sizes[axis] - 1) * unit.dilations[axis] + 1 + extras[axis]
        if unit.is_same:  # where the windows leave gaps, onnxruntime's result is shorter than the standard's
            is_agreed = dim.at_most(stride, reach) and not extras[axis]  # onnx adds the output padding
            result.append(size * stride if is_agreed else dim.fresh())
        else:
            result.append((size - 1) * stride + reach - unit.pads[axis] - unit.pads[unit.rank + axis])
        if dim.less(result[-1], 0):
            raise InvalidModelError(f"the pads remove more than there is on axis {axis + 2}")
    return result


@shape_rule("ConvTranspose")
def conv_transpose_shape(x: Fact, w: Fact, bias: Fact | None = None, **attributes: Any) -> Fact:
    image, weights = _operand_sizes(x, w, attributes)
    group = attributes.get("group", 1)
    _check_divides(
        group, same_size(image[1], weights[0], "the channels of the input and the weights"), "channels"
    )
    sizes = _transposed_sizes(image[2:], weights[2:], attributes)
    return tensor(x.dtype or w.dtype, (image[0], _filters(weights[1] * group, bias), *sizes))


def overlap_add(patches: Array, window: Window, sizes: Sequence[int]) -> Array:
    """Sums patches of shape [batch, channels, taps, *counts] into an image: the reverse of gathering."""
    counts = patches.shape[3:]
    total = np.zeros((*patches.shape[:2], *window.spans(counts)), patches.dtype)
    for tap, index in enumerate(window.taps(counts)):
        total[index] += patches[:, :, tap]
    return window.cropped(total, sizes)


@kernel("ConvTranspose")
def conv_transpose(x: Array, w: Array, bias: Array | None = None, **attributes: Any) -> Array:
    window, sizes = transposed_geometry(x.shape, w.shape, attributes)
    group, taps = attributes.get("group", 1), math.prod(window.kernel)
    weights = widened(w).reshape(group, len(w) // group, w.shape[1] * taps).transpose(0, 2, 1)
    patches = weights @ widened(x).reshape(len(x), group, len(w) // group, math.prod(x.shape[2:]))
    result = overlap_add(patches.reshape(len(x), w.shape[1] * group, taps, *x.shape[2:]), window, sizes)
    return like(result if bias is None else result + per_channel(widened(bias), x.ndim), x)
