"""Convolutions and pools. LiteRT's are channels-last, have two spatial axes, and pad only as SAME or not at all."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ....values.dtypes import F32
from ..emitter import Array
from ..kernels import Illegal
from ..node import Laid, Node, lowers, shape_of
from ..shaping import Size, expanded, known, padded, size_of, sliced, squeezed, unsqueezed

_SAME, _VALID = 0, 1


class _Axis(NamedTuple):
    """How windows lie along one spatial axis. `extra` is further padding, which ceil_mode adds."""

    taps: int = 1
    stride: int = 1
    dilation: int = 1
    before: Any = 0
    after: Any = 0
    extra: int = 0
    is_same: bool = True

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def widths(self) -> tuple[Size, Size]:
        return self.before, self.after + self.extra if self.extra else self.after


def _channels_last(rank: int) -> tuple[int, ...]:
    return (0, *range(2, rank), 1)


def _axes(node: Node, x: Array, kernel: Sequence[Any]) -> list[_Axis]:
    count, mode, found = len(kernel), node.attr("auto_pad"), []
    strides, dilations = (node.attr(name) or [1] * count for name in ("strides", "dilations"))
    pads = (mode == "NOTSET" and node.attr("pads")) or [0] * 2 * count
    for index, axis in enumerate(map(_Axis, kernel, strides, dilations, pads, pads[count:])):
        size: Any = 1 if 1 in (axis.stride, axis.span) else size_of(x, index + 1)
        total = axis.span - 1 - (size + (axis.stride - 1)) % axis.stride
        total = total.at_least(0) if isinstance(total, Array) else max(total, 0)
        half = total / 2 if isinstance(total, Array) else total // 2
        if mode.startswith("SAME"):
            before, after = (half, total - half) if mode == "SAME_UPPER" else (total - half, half)
            axis = axis._replace(before=before, after=after)
        elif node.attr("ceil_mode") and mode == "NOTSET":
            extra = max(min(axis.stride - 1, axis.span - 1 - axis.after), 0)
            if (length := x.shape[index + 1]) is not None:
                reach = ((shape_of(node.result())[index + 2] or 1) - 1) * axis.stride + axis.span
                extra = max(reach - length - axis.before - axis.after, 0)
            axis = axis._replace(extra=extra)
        is_same = mode == "SAME_UPPER" or (known(total) is not None and axis.widths == (half, total - half))
        found.append(axis._replace(is_same=is_same))
    return found


def _padded(x: Array, axes: Sequence[_Axis], fill: float = 0) -> Array:
    return padded(x, [(0, 0), *(axis.widths for axis in axes), (0, 0)], fill)


def _windowed(
    name: str,
    node: Node,
    x: Array,
    axes: Sequence[_Axis],
    others: Sequence[Array],
    fill: float = 0,
    **options: Any,
) -> Array:
    """One spatial axis becomes two."""
    is_same = all(axis.is_same for axis in axes) and any(axis.widths != (0, 0) for axis in axes)
    x = x if is_same else _padded(x, axes, fill)
    shape = [shape_of(node.result())[axis] for axis in _channels_last(x.rank)]
    shape[0], shape[-1] = x.shape[0], shape[-1] if others else x.shape[-1]
    if is_flat := len(axes) == 1:
        x, axes, shape = unsqueezed(x, 1), [_Axis(), *axes], [shape[0], 1, *shape[1:]]
    for letter, axis in zip("DHW"[-len(axes) :], axes):
        options[f"Stride{letter}"] = axis.stride
        if others:
            options[f"Dilation{letter}Factor"] = axis.dilation
        else:
            options["FilterHeight" if letter == "H" else "FilterWidth"] = axis.taps
    y = x.emitter.emit(name, [x, *others], x.dtype, shape, Padding=_SAME if is_same else _VALID, **options)
    return squeezed(y, 1) if is_flat else y


def _filter_shape(node: Node) -> tuple[int, ...]:
    shape = node.fact(1).static_shape
    if shape is None:
        raise Illegal("the shape of its weights is not constant")
    return shape


@lowers("Conv")
def convolve(node: Node) -> Laid:
    (filters, depth, *kernel), groups = _filter_shape(node), node.attr("group")
    order = _channels_last(len(kernel) + 2)
    if len(kernel) > 3 or (len(kernel) == 3 and groups > 1):
        raise Illegal("LiteRT convolves along three axes at most, and then without groups")
    x, name, options = node.input(0, order), "CONV_2D", {}
    if x.shape[-1] is None and x.data is None:  # its kernels are chosen by the declared channels
        x = x.copy()
        x.shape = (*x.shape[:-1], depth * groups)
    if len(kernel) == 3:
        name, weights = "CONV_3D", node.input(1, (2, 3, 4, 1, 0))
    elif depth == 1 < groups:
        name, options = "DEPTHWISE_CONV_2D", {"DepthMultiplier": filters // groups}
        weights = node.input(1, (*range(1, len(order)), 0))
    else:
        weights = node.input(1, order)
    weights = unsqueezed(weights, 1) if len(kernel) == 1 else weights
    bias = node.optional(2) or node.emitter.constant(np.zeros(filters, np.float32))
    return Laid(_windowed(name, node, x, _axes(node, x, kernel), [weights, bias], **options), order)


@lowers("ConvTranspose")
def deconvolve(node: Node) -> Laid:
    (_, filters, *kernel), emitter = _filter_shape(node), node.emitter
    count, order = len(kernel), _channels_last(len(kernel) + 2)
    strides, extras = node.attr("strides") or [1] * count, node.attr("output_padding") or [0] * count
    is_plain = node.attr("group") == 1 and set(node.attr("dilations") or [1]) == {1} and count <= 2
    is_explicit = not node.attr("output_shape") and not node.attr("auto_pad").startswith("SAME")
    if not (is_plain and is_explicit and all(extra < stride for extra, stride in zip(extras, strides))):
        raise Illegal("LiteRT's TRANSPOSE_CONV has no groups, dilations, third axis or implicit padding")
    pads = (node.attr("auto_pad") == "NOTSET" and node.attr("pads")) or [0] * 2 * count
    x, weights = node.input(0, order), node.input(1, (*range(1, count + 2), 0))
    if count == 1:
        x, weights = unsqueezed(x, 1), unsqueezed(weights, 1)
        kernel, strides, extras, pads = [1, *kernel], [1, *strides], [0, *extras], [0, pads[0], 0, pads[1]]
    factors, offsets = (
        [1, *strides, 0],
        [0, *(k + e - s for k, e, s in zip(kernel, extras, strides)), filters],
    )
    shape = [
        size * factor + offset if size is not None else None if factor else offset
        for size, factor, offset in zip(x.shape, factors, offsets)
    ]
    sizes = emitter.constant(shape) if None not in shape else emitter.sizes(x) * factors + offsets
    operands = [sizes, weights, x, *filter(None, [node.optional(2)])]
    y = emitter.emit(
        "TRANSPOSE_CONV", operands, x.dtype, shape, Padding=_VALID, StrideH=strides[0], StrideW=strides[1]
    )
    y = sliced(y, {1 + axis: slice(pads[axis] or None, -pads[axis + 2] or None) for axis in (0, 1)})
    return Laid(squeezed(y, 1) if count == 1 else y, order)


def _combined_taps(name: str, x: Array, axes: Sequence[_Axis]) -> Array:
    """The sum or the maximum of each window of a padded tensor, one axis at a time."""
    for place, axis in enumerate(axes, 1):
        starts = range(0, axis.span, axis.dilation)
        taps = [
            sliced(x, {place: slice(start, start + 1 - axis.span or None, axis.stride)}) for start in starts
        ]
        x = reduce(lambda a, b: a.combined(name, b), taps)
    return x


def _has_kernel(x: Array, axes: Sequence[_Axis]) -> bool:
    return x.dtype is F32 and len(axes) <= 2 and all(axis.dilation == 1 for axis in axes)


def _means(node: Node, x: Array, axes: Sequence[_Axis]) -> Array:
    """Padding counts as zeros."""
    if _has_kernel(x, axes):
        return _windowed("AVERAGE_POOL_2D", node, x, [axis._replace(is_same=False) for axis in axes], [])
    return _combined_taps("ADD", _padded(x, axes), axes) / math.prod(axis.taps for axis in axes)


@lowers("MaxPool", "AveragePool", "LpPool")
def pool(node: Node) -> Laid:
    emitter, order = node.emitter, _channels_last(node.fact(0).rank)
    x = node.input(0, order)
    axes = _axes(node, x, node.attr("kernel_shape"))
    if node.is_used(1):
        raise Illegal("LiteRT's MAX_POOL_2D gives no indices")
    if node.kind == "MaxPool":
        if _has_kernel(x := x.to(F32) if x.dtype.is_integer else x, axes):
            return Laid(_windowed("MAX_POOL_2D", node, x, axes, [], -math.inf), order)
        return Laid(_combined_taps("MAXIMUM", _padded(x, axes, -math.inf), axes), order)
    if node.kind == "LpPool":
        p, taps = node.attr("p"), math.prod(axis.taps for axis in axes)
        return Laid(
            (_means(node, x.apply("ABS").combined("POW", p), axes) * taps).combined("POW", 1 / p), order
        )
    counts_padding = node.attr("count_include_pad")
    if not counts_padding and _has_kernel(x, axes) and all(axis.is_same for axis in axes):
        return Laid(_windowed("AVERAGE_POOL_2D", node, x, axes, []), order)
    if counts_padding and any(axis.extra and axis.dilation > 1 for axis in axes):
        raise Illegal("ONNX and onnxruntime disagree on the mean of a dilated window that ends past the pads")
    y = _means(node, x, axes)
    if any(axis.extra if counts_padding else axis.widths != (0, 0) for axis in axes):
        ones = expanded(
            emitter.constant(1, F32), [1, *(size_of(x, place) for place in range(1, x.rank - 1)), 1]
        )
        if counts_padding:
            ones = _padded(ones, [axis._replace(extra=0) for axis in axes], 1)
            axes = [axis._replace(before=0, after=0) for axis in axes]
        y = y / _means(node, ones, axes)
    return Laid(y, order)
