"""Quantisation. A float operator between DEQUANTIZE and QUANTIZE is emitted again on the integers."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...formats.tflite.file import Quantization
from ...formats.tflite.plan import PlannedOperator
from ...values.dtypes import F32, I8, I32, U8, DType
from .emitter import Array

_MOVING = frozenset(
    """BROADCAST_TO DEPTH_TO_SPACE EXPAND_DIMS GATHER PAD RESHAPE RESIZE_NEAREST_NEIGHBOR SLICE SPACE_TO_DEPTH SQUEEZE
    STRIDED_SLICE TILE TRANSPOSE""".split()
)
# Their result must have the scale of their input.
_KEEPING = frozenset({"AVERAGE_POOL_2D", "MAX_POOL_2D", "REDUCE_MAX", "REDUCE_MIN", "RESIZE_BILINEAR"})
# By the number of operands that are data.
_RESCALING = {
    **dict.fromkeys("HARD_SWISH LEAKY_RELU MEAN RELU RELU6 RELU_N1_TO_1".split(), 1),
    **dict.fromkeys(("ADD", "SUB", "MUL"), 2),
}
# The scale that LiteRT demands of their result, and its zero point in int8.
_FIXED = {"LOGISTIC": (1 / 256, -128), "SOFTMAX": (1 / 256, -128), "TANH": (1 / 128, 0)}
# The places of the input, the filter and the bias, and the filter's axis of output channels.
_LAYERS = {
    "CONV_2D": (0, 1, 2, 0),
    "DEPTHWISE_CONV_2D": (0, 1, 2, 3),
    "FULLY_CONNECTED": (0, 1, 2, 0),
    "TRANSPOSE_CONV": (2, 1, 3, 0),
}
_MAX_RESCALE = 128  # kernels abort on a factor that their fixed-point multiplier cannot hold


def one_scale(scale: float, zero_point: int) -> Quantization:
    return Quantization(np.array([scale], np.float32), np.array([zero_point], np.int64), 0)


def is_same(first: Quantization | None, second: Quantization | None) -> bool:
    if first is None or second is None:
        return first is second
    return all(map(np.array_equal, first[:2], second[:2])) and (
        first.scale.size == 1 or first[2:] == second[2:]
    )


def labelled(x: Array, how: Quantization | None) -> Array:
    """The same integers, under another scale."""
    if is_same(x.quantization, how):
        return x
    if x.data is not None:
        return x.emitter.constant(x.data, quantization=how)
    if x.source is None and x.quantization is None and x.name and not x.is_read:  # an input of the model
        x.quantization = how
        return x
    return x.copy(quantization=how)


def real(x: Array) -> Array:
    return x.emitter.emit("DEQUANTIZE", [x], F32, x.shape)


def quantized(x: Array, dtype: DType, how: Quantization) -> Array:
    """`how` has one scale."""
    if (stored := _integers(x)) is not None:
        return _requantized(stored, dtype, how)
    if x.data is not None:
        steps = np.rint(x.data.array / how.scale[0]) + how.zero_point[0]
        return x.emitter.constant(np.clip(steps, *dtype.limits).astype(dtype.numpy), quantization=how)
    op = x.source if x.source in x.emitter.operators else None
    rewrite = op and _REWRITES.get(op.name)
    made = op and rewrite and rewrite(op, dtype, how)
    return made or x.emitter.emit("QUANTIZE", [x], dtype, x.shape, how)


def _integers(x: Array) -> Array | None:
    source = x.made_by("DEQUANTIZE")
    stored = source.inputs[0] if source else None
    is_plain = (
        stored and stored.dtype in (I8, U8) and stored.quantization and stored.quantization.scale.size == 1
    )
    return stored if is_plain else None


def _scale(x: Array) -> float:
    assert x.quantization is not None
    return float(x.quantization.scale[0])


def _shifted(how: Quantization, old: DType, new: DType) -> Quantization:
    return how._replace(zero_point=how.zero_point + new.limits[0] - old.limits[0])


def _as_type(x: Array, dtype: DType) -> Array:
    """uint8 as int8 or the reverse, which loses nothing."""
    assert x.quantization is not None
    if x.dtype is dtype:
        return x
    how = _shifted(x.quantization, x.dtype, dtype)
    if x.data is not None:
        return x.emitter.constant((x.data.array.view(np.uint8) ^ 128).view(dtype.numpy), quantization=how)
    source = x.made_by("QUANTIZE")
    if source and source.inputs[0].dtype is dtype and is_same(source.inputs[0].quantization, how):
        return source.inputs[0]
    return x.emitter.emit("QUANTIZE", [x], dtype, x.shape, how)


def _requantized(x: Array, dtype: DType, how: Quantization) -> Array:
    x = _as_type(x, dtype)
    if is_same(x.quantization, how):
        return x
    is_near = 1 / _MAX_RESCALE < _scale(x) / how.scale[0] < _MAX_RESCALE and x.data is None
    return x.emitter.emit("QUANTIZE", [x if is_near else real(x)], dtype, x.shape, how)


def _again(
    op: PlannedOperator, inputs: Sequence[Array | None], dtype: DType, how: Quantization | None
) -> Array:
    result: Array = op.outputs[0]
    return result.emitter.emit(op.name, inputs, dtype, result.shape, how, **op.options)


def _moving(op: PlannedOperator, dtype: DType, how: Quantization) -> Array:
    return _again(op, [quantized(op.inputs[0], dtype, how), *op.inputs[1:]], dtype, how)


def _joining(op: PlannedOperator, dtype: DType, how: Quantization) -> Array | None:
    if op.options.get("FusedActivationFunction") or not all(map(_integers, op.inputs)):
        return None
    return _again(op, [quantized(x, dtype, how) for x in op.inputs], dtype, how)


def _keeping(op: PlannedOperator, dtype: DType, how: Quantization) -> Array | None:
    x = _integers(op.inputs[0])
    if x is None:
        return None
    is_selection = "MAX" in op.name or "MIN" in op.name
    if not is_selection and _scale(x) > how.scale[0]:  # rounding to the coarser scale first would show
        return None
    return _requantized(_again(op, [x, *op.inputs[1:]], x.dtype, x.quantization), dtype, how)


def _rescaling(op: PlannedOperator, dtype: DType, how: Quantization) -> Array | None:
    count = _RESCALING[op.name]
    data = [_as_type(stored, dtype) for x in op.inputs[:count] if (stored := _integers(x))]
    if len(data) < count or op.outputs[0].rank > 4:
        return None
    scales = [_scale(data[0]) * _scale(data[1])] if op.name == "MUL" else list(map(_scale, data))
    least = 1 / _MAX_RESCALE ** (2 if op.name == "MUL" else 1)
    if not all(least < scale / how.scale[0] < _MAX_RESCALE for scale in scales):
        return None
    return _again(op, [*data, *op.inputs[count:]], dtype, how)


def _fixed(op: PlannedOperator, dtype: DType, how: Quantization) -> Array | None:
    x, demanded = _integers(op.inputs[0]), _shifted(one_scale(*_FIXED[op.name]), I8, dtype)
    if x is None or how.scale[0] < demanded.scale[0]:
        return None
    return _requantized(_again(op, [_as_type(x, dtype)], dtype, demanded), dtype, how)


def _real_numbers(x: Array) -> np.ndarray | None:
    return None if x.data is None else x.data.array.astype(np.float64)


def _layer(op: PlannedOperator, dtype: DType, how: Quantization) -> Array | None:
    """In int8 the filter must be symmetric. In uint8 it may have a zero point, but only one scale."""
    first, second, third, channels = _LAYERS[op.name]
    x, source = _integers(op.inputs[first]), op.inputs[second].made_by("DEQUANTIZE")
    weights = source.inputs[0] if source else None
    if x is None or weights is None or weights.data is None or weights.dtype not in (I8, U8):
        return None
    scales, signed = weights.quantization.scale, _as_type(weights, I8)
    assert signed.quantization is not None and signed.data is not None
    is_symmetric = not signed.quantization.zero_point.any() and signed.data.array.min() > -128
    if scales.size > 1 and not (is_symmetric and weights.quantization.axis == channels):
        return None
    working, units = I8 if is_symmetric else U8, np.float32(_scale(x)) * scales
    bias = op.inputs[third] if len(op.inputs) > third else None
    numbers = np.zeros(weights.shape[channels]) if bias is None else _real_numbers(bias)
    if numbers is None or np.abs(numbers / units).max() >= 2**30 or units.max() / how.scale[0] >= 1:
        return None
    inputs = [*op.inputs[:third], None]
    inputs[first], inputs[second] = _as_type(x, working), signed if is_symmetric else _as_type(weights, U8)
    steps = Quantization(units, np.zeros(units.size, np.int64), 0)
    inputs[third] = x.emitter.constant(np.rint(numbers / units), I32, steps)
    return _as_type(_again(op, inputs, working, _shifted(how, dtype, working)), dtype)


def _product(op: PlannedOperator, dtype: DType, how: Quantization) -> Array | None:
    data = [_as_type(stored, I8) for x in op.inputs if (stored := _integers(x))]
    if len(data) < 2 or _scale(data[0]) * _scale(data[1]) >= how.scale[0]:
        return None
    return _as_type(_again(op, data, I8, _shifted(how, dtype, I8)), dtype)


_REWRITES: dict[str, Callable[[PlannedOperator, DType, Quantization], Array | None]] = {
    **dict.fromkeys(_MOVING, _moving),
    **dict.fromkeys(_KEEPING, _keeping),
    **dict.fromkeys(_RESCALING, _rescaling),
    **dict.fromkeys(_FIXED, _fixed),
    **dict.fromkeys(_LAYERS, _layer),
    "CONCATENATION": _joining,
    "BATCH_MATMUL": _product,
}
