"""TFLite's convolutions, pools and products. Images are channels-last there and channels-first in ONNX."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...values.dtypes import F32, I8, I16, I32, U8
from ...values.errors import InvalidModelError, UnsupportedError
from ...values.tensor import Tensor
from .builder import Value
from .elementwise import activated
from .step import Held, Step, translates

_FIRST, _LAST = (0, 3, 1, 2), (0, 2, 3, 1)
_SAME = 0
_MAX_WINDOW = 1 << 20


def _channels_last(step: Step, x: Value) -> Value:
    return step.builder.transposed(activated(step, x), _LAST)


def _positive(what: str, sizes: Sequence[Any]) -> list[int]:
    if None in sizes:
        raise UnsupportedError(f"the {what} must be known")
    if not all(0 < size <= _MAX_WINDOW for size in sizes):
        raise InvalidModelError(f"the {what} must be positive and at most 2^20, not {list(sizes)}")
    return list(sizes)


def _strides(step: Step) -> list[int]:
    return _positive("strides", [step.option("StrideH"), step.option("StrideW")])


def _same_totals(step: Step, sizes: Value, spans: Sequence[int], strides: Sequence[int]) -> Value:
    """The padding of each axis under SAME. Its smaller half goes in front."""
    emit = step.emit
    last_window = emit("Add", emit("Mod", emit("Add", sizes, [s - 1 for s in strides]), strides), 1)
    return emit("Max", emit("Sub", spans, last_window), 0)


def _padding(
    step: Step, x: Value, spans: Sequence[int], dilated: bool
) -> tuple[dict[str, Any], Value | None]:
    """The attributes that pad `x`, or else the widths for a Pad, where onnxruntime's auto_pad falls short."""
    if step.option("Padding") != _SAME:
        return {}, None
    builder, strides = step.builder, _strides(step)
    axes = list(zip(builder.dims(x)[2:], spans, strides))
    if all(size is not None or 1 in (span, stride) for size, span, stride in axes):
        totals = [max(span - 1 - ((size or 1) - 1) % stride, 0) for size, span, stride in axes]
        return {"pads": [total // 2 for total in totals] + [total - total // 2 for total in totals]}, None
    if not dilated and all(span >= stride for _, span, stride in axes):
        return {"auto_pad": "SAME_UPPER"}, None
    totals = _same_totals(step, builder.sizes(x, 2, 4), spans, strides)
    front = step.emit("Div", totals, 2)
    return {}, builder.vector([0, 0], front, [0, 0], step.emit("Sub", totals, front))


@translates("CONV_2D", "DEPTHWISE_CONV_2D")
def convolve(step: Step) -> Value:
    builder, x = step.builder, step.input(0, perm=_FIRST)
    is_depthwise = step.name != "CONV_2D"
    weights = step.input(1, perm=(3, 0, 1, 2) if is_depthwise else _FIRST)
    filters, depth, *kernel = _positive("sizes of the filter", builder.dims(weights))
    channels = builder.dims(x)[1] or _declared_channels(step)
    if channels is None:
        channels = filters // max(step.option("DepthMultiplier"), 1) if is_depthwise else depth
    dilations = _positive("dilations", [step.option(f"Dilation{axis}Factor", 1) for axis in "HW"])
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations)]
    attributes, widths = _padding(step, x, spans, dilated=dilations != [1, 1])
    attributes |= {"strides": _strides(step), "dilations": dilations, "group": max(channels // depth, 1)}
    x = x if widths is None else step.emit("Pad", x, widths)
    return _channels_last(
        step, step.emit("Conv", x, weights, step.optional(2), kernel_shape=kernel, **attributes)
    )


def _declared_channels(step: Step) -> int | None:
    """For an image whose sizes inference has lost, as in a loop."""
    shape = step.scope.graph.slots[step.operator.inputs[0]].shape
    return shape[3] if len(shape) == 4 else None


@translates("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D")
def pool(step: Step) -> Value | Held:
    builder, emit, x = step.builder, step.emit, step.input(0, perm=_FIRST)
    given, wanted = step.slot(0).quantization, step.output().quantization
    is_scaled = given and wanted and all(map(np.array_equal, given, wanted))
    on_integers = (
        step.slot(0).dtype in (I8, U8, I16)
        and not is_scaled
        and not (wanted and step.option("FusedActivationFunction"))
    )
    if on_integers:
        x = builder.transposed(builder.cast(step.stored(0), F32), _FIRST)
    kernel = _positive("sizes of the filter", [step.option("FilterHeight"), step.option("FilterWidth")])
    attributes, widths = _padding(step, x, kernel, dilated=False)
    attributes |= {"kernel_shape": kernel, "strides": _strides(step)}

    def pooled(kind: str, image: Value, fill: float = 0.0) -> Value:
        return emit(kind, image if widths is None else emit("Pad", image, widths, fill), **attributes)

    def finished(y: Value) -> Value | Held:
        y = _channels_last(step, y)
        return Held(builder.cast(y, step.output().dtype or F32), wanted) if on_integers else y

    if step.name == "MAX_POOL_2D":
        return finished(pooled("MaxPool", x, -math.inf))
    is_l2 = step.name == "L2_POOL_2D"
    mean = pooled("AveragePool", emit("Mul", x, x) if is_l2 else x)
    if widths is not None:  # the padding must not count
        ones = emit("Expand", np.float32(1), step.builder.vector([1, 1], step.builder.sizes(x, 2, 4)))
        mean = emit("Div", mean, pooled("AveragePool", ones))
    if on_integers:  # a half goes away from zero, even if the division left it a little short
        mean = emit("Add", mean, emit("Mul", emit("Sign", mean), 0.5 + 0.25 / math.prod(kernel)))
    return finished(emit("Sqrt", mean) if is_l2 else mean)


def _deconvolved(
    step: Step, x: Value, weights: Value, bias: Value | None, strides: list[int], sizes: Value, is_same: bool
) -> Value:
    builder, emit = step.builder, step.emit
    kernel = _positive("sizes of the filter", builder.dims(weights)[2:])
    fronts = emit("Div", _same_totals(step, sizes, kernel, strides), 2) if is_same else builder.vector([0, 0])
    attributes: dict[str, Any] = {"kernel_shape": kernel, "strides": strides}
    given, wanted, before = builder.dims(x)[2:], builder.known(sizes), builder.known(fronts)
    if wanted and before and None not in given:
        full = [((size or 0) - 1) * stride + span for size, stride, span in zip(given, strides, kernel)]
        after = [whole - front - size for whole, front, size in zip(full, before, wanted)]
        if all(-excess < stride for excess, stride in zip(after, strides)):
            attributes["pads"] = [*before, *(max(excess, 0) for excess in after)]
            attributes["output_padding"] = [max(-excess, 0) for excess in after]
            return _channels_last(step, emit("ConvTranspose", x, weights, bias, **attributes))
    whole = emit("ConvTranspose", x, weights, bias, output_padding=[s - 1 for s in strides], **attributes)
    return _channels_last(step, emit("Slice", whole, fronts, emit("Add", fronts, sizes), [2, 3]))


@translates("TRANSPOSE_CONV")
def deconvolve(step: Step) -> Value:
    x, weights = step.input(2, perm=_FIRST), step.input(1, perm=(3, 0, 1, 2))
    sizes = step.emit("Gather", step.vector(0), [1, 2])
    return _deconvolved(
        step, x, weights, step.optional(3), _strides(step), sizes, step.option("Padding") == _SAME
    )


@translates("custom Convolution2DTransposeBias")
def deconvolve_with_bias(step: Step) -> Value:
    """MediaPipe's operator. Its options are a C structure, in which SAME is 1."""
    padding, stride_w, stride_h = Tensor.from_bytes(
        step.operator.custom_options[:12], I32, [3]
    ).array.tolist()
    builder, strides = step.builder, _positive("strides", [stride_h, stride_w])
    x, weights = step.input(0, perm=_FIRST), step.input(1, perm=(3, 0, 1, 2))
    kernel = _positive("sizes of the filter", builder.dims(weights)[2:])
    sizes = step.emit("Mul", builder.sizes(x, 2, 4), strides)
    if padding != 1:
        sizes = step.emit("Add", sizes, [span - stride for span, stride in zip(kernel, strides)])
    return _deconvolved(step, x, weights, step.optional(2), strides, sizes, padding == 1)


@translates("DEPTH_TO_SPACE", "SPACE_TO_DEPTH")
def move_blocks(step: Step) -> Value:
    kind = "DepthToSpace" if step.name == "DEPTH_TO_SPACE" else "SpaceToDepth"
    (size,) = _positive("block size", [step.option("BlockSize")])
    builder, emit, x = step.builder, step.emit, step.input(0, rank=4)
    if builder.dtype(x).is_float:
        return _channels_last(step, emit(kind, builder.transposed(x, _FIRST), blocksize=size))
    # onnxruntime has these two for floats only.
    batch, height, width, depth = (builder.sizes(x, axis, axis + 1) for axis in range(4))
    grow, shrink = ("Mul", "Div") if kind == "DepthToSpace" else ("Div", "Mul")
    after = [emit(grow, height, size), emit(grow, width, size), emit(shrink, depth, size * size)]
    if kind == "DepthToSpace":
        blocks = builder.vector(batch, height, width, [size, size], after[2])
    else:
        blocks = builder.vector(batch, after[0], [size], after[1], [size], depth)
    x = builder.transposed(builder.reshaped(x, blocks), (0, 1, 3, 2, 4, 5))
    return builder.reshaped(x, builder.vector(batch, *after))


@translates("LOCAL_RESPONSE_NORMALIZATION")
def normalize_locally(step: Step) -> Value:
    (size,) = _positive("window", [2 * step.option("Radius") + 1])
    attributes = {
        "alpha": step.option("Alpha") * size,
        "beta": step.option("Beta"),
        "bias": step.option("Bias"),
    }
    return _channels_last(step, step.emit("LRN", step.input(0, perm=_FIRST), size=size, **attributes))


@translates("FULLY_CONNECTED")
def fully_connected(step: Step) -> Value:
    builder, x, bias = step.builder, step.input(0), step.optional(2)
    if step.option("WeightsFormat"):
        raise UnsupportedError("shuffled weights are not supported")
    if step.option("KeepNumDims") and builder.rank(x) != 2:
        product = step.emit("MatMul", x, step.input(1, perm=(1, 0)))
        return activated(step, product if bias is None else step.emit("Add", product, bias))
    weights = step.input(1, rank=2)
    width = builder.dims(weights)[1]
    if builder.facts[x].shape is None or width is None or builder.dims(x)[1:] != (width,):
        x = step.emit("Reshape", x, builder.vector([-1], builder.sizes(weights, 1, 2)))
    return activated(step, step.emit("Gemm", x, weights, bias, transB=1))


@translates("BATCH_MATMUL")
def batch_matmul(step: Step) -> Value:
    def factor(index: int, is_adjoint: bool) -> Value:
        rank = step.builder.rank(step.stored(index)) if is_adjoint else 0
        return step.input(index, perm=[*range(rank - 2), rank - 1, rank - 2] if is_adjoint else None)

    return step.emit("MatMul", factor(0, step.option("AdjX")), factor(1, step.option("AdjY")))
