"""TFLite's elementwise operators, activations and conversions."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from ...values.dtypes import BOOL, F32, F64, I32, I64
from ...values.errors import UnsupportedError
from ...values.tensor import Tensor
from .builder import Value
from .step import Held, Step, translates

__all__ = ["activated", "where"]

_UNARY = {
    **{
        name.upper(): name
        for name in "Abs Ceil Cos Elu Exp Floor Log Neg Relu Round Sign Sin Sqrt Tanh".split()
    },
    "HARD_SWISH": "HardSwish",
    "LOGICAL_NOT": "Not",
    "LOGISTIC": "Sigmoid",
}
_BINARY = {
    **{name.upper(): name for name in "Add Div Equal Greater Less Mul Pow Sub".split()},
    "GREATER_EQUAL": "GreaterOrEqual",
    "LESS_EQUAL": "LessOrEqual",
    "LOGICAL_AND": "And",
    "LOGICAL_OR": "Or",
    "MAXIMUM": "Max",
    "MINIMUM": "Min",
    "BITWISE_XOR": "BitwiseXor",
}
# An operator of the first tables, and what is done to its result.
_COMPOSED: dict[str, tuple[str, Callable[[Step, Value], Value]]] = {
    "RSQRT": ("Sqrt", lambda step, x: step.emit("Reciprocal", x)),
    "NOT_EQUAL": ("Equal", lambda step, x: step.emit("Not", x)),
    "SQUARED_DIFFERENCE": ("Sub", lambda step, x: step.emit("Mul", x, x)),
}
_CLAMPS = {"RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1), "RELU_0_TO_1": (0, 1)}
_FUSED = {1: "RELU", 2: "RELU_N1_TO_1", 3: "RELU6"}


def _activation(step: Step, name: str, x: Value) -> Value:
    if name in _CLAMPS:
        return step.emit("Clip", x, *_CLAMPS[name])
    return step.emit("Relu", x) if step.builder.dtype(x).is_float else step.emit("Max", x, 0)


def activated(step: Step, x: Value) -> Value:
    """`x` after the operator's fused activation."""
    code = step.option("FusedActivationFunction")
    if code and code not in _FUSED:
        raise UnsupportedError(f"fused activation {code} is not supported")
    return _activation(step, _FUSED[code], x) if code else x


def where(step: Step, condition: Value, x: Value, y: Value) -> Value:
    builder = step.builder
    if builder.dtype(x) is not BOOL:
        return step.emit("Where", condition, x, y)
    # onnxruntime has no Where of bools.
    return builder.cast(step.emit("Where", condition, builder.cast(x, I32), builder.cast(y, I32)), BOOL)


@translates(*_UNARY, *_BINARY)
def one_to_one(step: Step) -> Value:
    return activated(step, step.emit(_UNARY.get(step.name) or _BINARY[step.name], *step.inputs()))


@translates(*_COMPOSED)
def composed(step: Step) -> Value:
    kind, finish = _COMPOSED[step.name]
    return finish(step, step.emit(kind, *step.inputs()))


@translates(*_CLAMPS)
def clamp(step: Step) -> Value:
    return _activation(step, step.name, step.input(0))


@translates("SQUARE")
def square(step: Step) -> Value:
    x = step.input(0)
    return step.emit("Mul", x, x)


@translates("ADD_N")
def add_all(step: Step) -> Value:
    return reduce(lambda x, y: step.emit("Add", x, y), step.inputs()[1:], step.input(0))


@translates("LEAKY_RELU")
def leaky_relu(step: Step) -> Value:
    return step.emit("LeakyRelu", step.input(0), alpha=step.option("Alpha"))


@translates("PRELU")
def parametric_relu(step: Step) -> Value:
    return step.emit("PRelu", step.input(0), step.input(1))


@translates("GELU")
def gelu(step: Step) -> Value:
    return step.emit("Gelu", step.input(0), approximate="tanh" if step.option("Approximate") else "none")


@translates("FLOOR_DIV")
def floor_divide(step: Step) -> Value:
    """LiteRT divides in float64, so a quotient is not rounded up to a whole number, and nothing overflows."""
    builder, emit, x, y = step.builder, step.emit, step.input(0), step.input(1)
    if builder.dtype(x).is_float:
        return builder.cast(emit("Floor", emit("Div", builder.cast(x, F64), builder.cast(y, F64))), F32)
    if min(builder.facts[x].value_range[0], builder.facts[y].value_range[0]) >= 0:
        return emit("Div", x, y)
    x, y = builder.cast(x, I64), builder.cast(y, I64)
    return emit("Div", emit("Sub", x, emit("Mod", x, y)), y)


@translates("FLOOR_MOD")
def floor_modulo(step: Step) -> Value:
    emit, x, y = step.emit, step.input(0), step.input(1)
    if not step.builder.dtype(x).is_float:
        return emit("Mod", x, y)
    rest = emit("Mod", x, y, fmod=1)
    signs_differ = emit("Less", emit("Mul", rest, emit("Sign", y)), 0)
    return emit("Where", signs_differ, emit("Add", rest, y), rest)


@translates("SELECT", "SELECT_V2")
def select(step: Step) -> Value:
    builder, condition, x = step.builder, step.input(0), step.input(1)
    if step.name == "SELECT" and builder.rank(condition) == 1 < builder.rank(x):  # it selects whole rows
        condition = step.emit("Unsqueeze", condition, list(range(1, builder.rank(x))))
    return where(step, condition, x, step.input(2))


@translates("CAST")
def cast(step: Step) -> Held:
    """A float saturates at an integer type's limits, where ONNX leaves the result open."""
    builder, emit, slot, x = step.builder, step.emit, step.output(), step.stored(0)
    assert slot.dtype is not None
    if not (builder.dtype(x).is_float and slot.dtype.is_integer):
        return Held(builder.cast(x, slot.dtype), slot.quantization)
    x = x if builder.dtype(x) is F64 else builder.cast(x, F32)
    real, (low, high) = builder.dtype(x).numpy.type, slot.dtype.limits
    top = real(high) if int(real(high)) == high else np.nextafter(real(high), real(0))
    y = builder.cast(emit("Clip", x, real(low), top), slot.dtype)
    if int(top) != high:
        rest = emit("Mul", builder.cast(emit("Greater", x, top), slot.dtype), high - int(top))
        y = emit("Add", y, rest)
    return Held(y, slot.quantization)


@translates("QUANTIZE", "DEQUANTIZE", "DENSIFY")
def convert(step: Step) -> Value | Held:
    held, dtype = step.held(0), step.output().dtype
    is_weight = isinstance(held.data, Tensor) and (step.name == "DENSIFY" or (dtype and dtype.is_float))
    return held if is_weight else step.input(0)


@translates("FAKE_QUANT")
def fake_quantize(step: Step) -> Value:
    low, high, bits = step.option("Min"), step.option("Max"), step.option("NumBits")
    if not (low < high and math.isfinite(high - low) and 2 <= bits <= 16) or step.option("NarrowRange"):
        raise UnsupportedError(f"{bits} bits in [{low}, {high}], or a narrow range, are not supported")
    levels = 2**bits - 1
    scale = np.float32((high - low) / levels)
    zero = min(max(math.floor(0.5 - low * levels / (high - low)), 0), levels)
    emit, low, high = step.emit, np.float32(-zero) * scale, np.float32(levels - zero) * scale
    steps = emit("Div", emit("Sub", emit("Clip", step.input(0), low, high), low), scale)
    return emit("Add", emit("Mul", emit("Floor", emit("Add", steps, 0.5)), scale), low)
