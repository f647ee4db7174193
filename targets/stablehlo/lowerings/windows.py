"""Lowers convolutions and pools."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from ....ops.convolution import transposed_geometry
from ....ops.pooling import window_count
from ....ops.windows import Window, window_of
from ....values import dim
from ....values.dim import Dim
from ....values.dtypes import I32, I64
from ....values.fact import all_ints
from .. import arrays
from ..arrays import along, iota, pad, reshape, transpose, widened, with_shape
from ..builder import Refusal, Type, Value
from ..table import Node, lowering

Pads = Sequence[tuple[Dim, Dim]]

_MAX_TAPS = 49


def _static(weights: Value) -> tuple[int, ...]:
    if (shape := all_ints(weights.shape)) is None:
        raise Refusal("the shape of its weights is not constant")
    return shape


def _pads(window: Window, sizes: Sequence[Dim], may_crop: bool = False) -> Pads:
    """As `Window.resolved`, for symbolic sizes."""
    if not window.is_same:
        return list(zip(window.pads, window.pads[window.rank :]))
    pads = []
    for size, stride, extent in zip(sizes, window.strides, window.extents):
        total = (size - 1) // stride * stride + extent - size
        total = total if may_crop else dim.maximum(total, 0)
        twice = total + (window.auto_pad == "SAME_LOWER")
        before = dim.maximum(twice, 0) // 2 - dim.maximum(-twice, 0) // 2
        pads.append((before, total - before))
    return pads


def _padding(operands: Sequence[Value], pads: Pads, fills: Sequence[Any]) -> tuple[Sequence[Value], str]:
    """The attribute `padding`. Pads that depend on sizes, which it cannot hold, are added to the operands."""
    if all_ints(size for pair in pads for size in pair) is None:
        operands, pads = [pad(x, pads, fill) for x, fill in zip(operands, fills)], [(0, 0)] * len(pads)
    return operands, f"dense<{[list(pair) for pair in pads]}> : tensor<{len(pads)}x2xi64>"


def _convolve(
    x: Value, weights: Value, window: Window, pads: Pads, sizes: Sequence[Dim], groups: int, **more: Any
) -> Value:
    x = with_shape(x, arrays.replaced(x.shape, 1, weights.shape[1] * groups))
    (x,), padding = _padding([x], pads, [0])
    axes = ", ".join(map(str, range(window.rank)))
    return arrays.product(
        "convolution",
        x,
        weights,
        Type(x.dtype, (x.shape[0], weights.shape[0], *sizes)),
        dimension_numbers=f"#stablehlo.conv<[b, f, {axes}]x[o, i, {axes}]->[b, f, {axes}]>",
        window_strides=window.strides,
        padding=padding,
        rhs_dilation=window.dilations,
        feature_group_count=groups,
        batch_group_count=1,
        **more,
    )


def _forward(node: Node, x: Value, weights: Value) -> Value:
    window = window_of(_static(weights)[2:], node.op.attrs)
    sizes = window.positions(x.shape[2:])
    for size in sizes:
        node.builder.require_at_most(0, size)
    pads, groups = _pads(window, x.shape[2:]), node.attr("group")
    if 1 < groups == weights.shape[0] and weights.shape[1] == 1 and math.prod(window.kernel) <= _MAX_TAPS:
        return _depthwise(with_shape(x, arrays.replaced(x.shape, 1, groups)), weights, window, pads, sizes)
    return _convolve(x, weights, window, pads, sizes, groups)


def _depthwise(x: Value, weights: Value, window: Window, pads: Pads, sizes: Sequence[Dim]) -> Value:
    """A sum of shifted copies, which XLA fuses into one loop. Its grouped convolution is far slower on a CPU."""
    padded, terms = pad(x, pads, 0), []
    padded = x.builder.emit("optimization_barrier", [padded], padded.type)  # or each term would pad anew
    flat = reshape(weights, (weights.shape[0], math.prod(window.kernel)))
    for number, tap in enumerate(itertools.product(*map(range, window.kernel))):
        part = padded
        for axis, (offset, step, stride) in enumerate(zip(tap, window.dilations, window.strides)):
            part = arrays.cut(part, 2 + axis, offset * step, sizes[axis], stride)
        terms.append(part * along(arrays.cut(flat, 1, number, 1), 1, x.rank))
    return sum(terms[1:], terms[0])


def _biased(result: Value, bias: Value | None) -> Value:
    return result + along(widened(bias), 1, result.rank) if bias else result


@lowering("Conv")
def convolution(node: Node, x: Value, weights: Value, bias: Value | None = None) -> Value:
    return _biased(_forward(node, widened(x), widened(weights)), bias).to(x.dtype)


@lowering("ConvInteger")
def integer_convolution(
    node: Node, x: Value, weights: Value, x_zero: Value | None = None, weights_zero: Value | None = None
) -> Value:
    def centred(value: Value, zero: Value | None) -> Value:
        return value.to(I32) - along(zero.to(I32), 0, value.rank) if zero else value.to(I32)

    return _forward(node, centred(x, x_zero), centred(weights, weights_zero))


@lowering("ConvTranspose")
def transposed_convolution(node: Node, x: Value, weights: Value, bias: Value | None = None) -> Value:
    """A convolution by the mirrored kernel, of the input with its elements a stride apart."""
    shape, groups, attributes = _static(weights), node.attr("group"), node.op.attrs
    inputs, outputs, *kernel = shape
    window, image = window_of(kernel, attributes), all_ints(x.shape[2:])
    if image is not None:
        window, sizes = transposed_geometry((1, inputs, *image), shape, attributes)
    elif attributes.get("output_shape"):
        raise Refusal("its pads depend on the size of the input")
    else:  # the pads are the same for any size
        sizes, sample = (
            node.shape[2:],
            (1, inputs, *[max(window.extents) + sum(window.pads) + 1] * window.rank),
        )
        window = transposed_geometry(sample, shape, attributes)[0]
    pads = [
        (extent - 1 - crop, new + crop - (old - 1) * stride - 1)
        for extent, crop, old, new, stride in zip(
            window.extents, window.pads, x.shape[2:], sizes, window.strides
        )
    ]
    by_group = reshape(widened(weights), (groups, inputs // groups, outputs, *kernel))
    filters = reshape(arrays.move_axis(by_group, 1, 2), (groups * outputs, inputs // groups, *kernel))
    mirrored, unit = arrays.reverse(filters, range(2, x.rank)), window._replace(strides=(1,) * window.rank)
    result = _convolve(widened(x), mirrored, unit, pads, sizes, groups, lhs_dilation=window.strides)
    return _biased(result, bias).to(x.dtype)


class _Pool:
    """The windows of a pool on one input."""

    def __init__(self, node: Node, x: Value) -> None:
        self.window = window = window_of(node.attr("kernel_shape"), node.op.attrs)
        self.builder, self.sizes = node.builder, x.shape[2:]
        self.counts = [window_count(window, *each, node.attr("ceil_mode")) for each in enumerate(self.sizes)]
        self.pads = _pads(window, self.sizes, may_crop=True)

    def reduced(
        self, operands: Sequence[Value], fills: Sequence[Any], combine: arrays.Combine
    ) -> list[Value]:
        window, pads = self.window, list(self.pads)
        for axis, (count, whole) in enumerate(zip(self.counts, window.positions(self.sizes))):
            if count != whole:  # the last window overhangs
                span = (count - 1) * window.strides[axis] + window.extents[axis]
                pads[axis] = pads[axis][0], span - self.sizes[axis] - pads[axis][0]
        types = [Type(x.dtype, (*x.shape[:2], *self.counts)) for x in operands]
        operands, padding = _padding(operands, [(0, 0), (0, 0), *pads], fills)
        return self.builder.emit_all(
            "reduce_window",
            [*operands, *(self.builder.constant(fill, x.dtype) for x, fill in zip(operands, fills))],
            types,
            [arrays.combiner(operands, combine)],
            window_dimensions=(1, 1, *window.kernel),
            window_strides=(1, 1, *window.strides),
            window_dilations=(1, 1, *window.dilations),
            padding=padding,
        )

    def total(self, x: Value) -> Value:
        return self.reduced([x], [0], lambda a, b: [a + b])[0]

    def terms(self, axis: int, counts_pads: bool) -> Value:
        """How many elements each window has on one axis."""
        window, (before, after), size = self.window, self.pads[axis], self.sizes[axis]
        span = (self.counts[axis] - 1) * window.strides[axis] + window.extents[axis]
        if counts_pads and window.dilations[axis] > 1 and not dim.at_most(span, before + size + after):
            raise Refusal(
                "ONNX and onnxruntime disagree on the mean of a dilated window that ends past the pads"
            )
        shape = self.counts[axis], window.kernel[axis]
        starts = iota(self.builder, shape, 0) * window.strides[axis]
        places = starts + iota(self.builder, shape, 1) * window.dilations[axis] - before
        inside = places < size + after if counts_pads else (places >= 0) & (places < size)
        return along(arrays.reduce(inside.to(I32), "add", [1]), axis, window.rank)


@lowering("MaxPool")
def max_pool(node: Node, x: Value) -> Sequence[Value]:
    pool, lowest = _Pool(node, x), arrays.extreme(x.dtype, False)
    if not node.is_used(1):
        return pool.reduced([x], [lowest], lambda a, b: [a.maximum(b)])
    places = reshape(iota(node.builder, [dim.product(x.shape)]), x.shape)
    best, found = pool.reduced([x, places], [lowest, I64.limits[1]], arrays.better_pair(is_largest=True))
    if node.attr("storage_order"):
        order = [0, 1, *range(x.rank - 1, 1, -1)]
        by_column = transpose(reshape(places, [x.shape[axis] for axis in order]), order)
        found = arrays.gather(reshape(by_column, [dim.product(x.shape)]), {0: found})
    return best, found


@lowering("AveragePool")
def average_pool(node: Node, x: Value) -> Value:
    pool = _Pool(node, x)
    total, terms = pool.total(widened(x)), node.builder.constant(1, I32)
    for axis in range(pool.window.rank):
        terms = terms * pool.terms(axis, node.attr("count_include_pad"))
    return arrays.quotient(total, terms.maximum(1).to(total.dtype)).to(x.dtype)


@lowering("LpPool")
def lp_pool(node: Node, x: Value) -> Value:
    p = node.attr("p")
    return _Pool(node, x).total(widened(x).map("abs").map("power", p)).map("power", 1 / p).to(x.dtype)
