"""Elementwise operators. They work in whatever order of axes their operands have."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from ....formats.tflite.plan import PlannedOperator
from ....values.dtypes import F32, I32, I64
from ..emitter import Array, broadcast_shape
from ..kernels import Illegal
from ..node import Laid, Node, lowers, shape_of
from ..shaping import flattened, moved, product, unsqueezed, weights_of

_UNARY = {
    **{kind: kind.upper() for kind in "Ceil Cos Exp Floor Log Neg Round Sin Sqrt Tanh".split()},
    "HardSwish": "HARD_SWISH",
    "Not": "LOGICAL_NOT",
    "Sigmoid": "LOGISTIC",
}
_BINARY = {
    **{kind: kind.upper() for kind in "Equal Greater Less Mul Sub".split()},
    "And": "LOGICAL_AND",
    "BitwiseXor": "BITWISE_XOR",
    "GreaterOrEqual": "GREATER_EQUAL",
    "LessOrEqual": "LESS_EQUAL",
    "Max": "MAXIMUM",
    "Min": "MINIMUM",
    "Or": "LOGICAL_OR",
    "Sum": "ADD",
    "Xor": "NOT_EQUAL",
}
# By its bounds: an activation's operator, and its code as an option.
_CLAMPS = {(0, math.inf): ("RELU", 1), (-1, 1): ("RELU_N1_TO_1", 2), (0, 6): ("RELU6", 3)}
_ACTIVATING = (
    "ADD AVERAGE_POOL_2D CONV_2D CONV_3D DEPTHWISE_CONV_2D FULLY_CONNECTED MAX_POOL_2D MUL SUB TRANSPOSE_CONV"
)
_MAX_POWER = 64


def aligned(operands: Sequence[Laid]) -> tuple[list[Array], Laid]:
    """The operands in the order of the largest, and that one."""
    rank = max(x.array.rank for x in operands)
    leader = max(
        (x for x in operands if x.array.rank == rank),
        key=lambda x: (x.array.data is None, sum(size != 1 for size in x.array.shape), not x.is_plain),
    )

    def arranged(x: Laid) -> Array:
        missing = rank - x.array.rank
        if leader.is_plain or (missing and product(x.array.shape) == 1):
            return x.in_order()
        order = (*range(missing), *(axis + missing for axis in x.order))
        return Laid(unsqueezed(x.array, *range(missing)), order).in_order(leader.order)

    return list(map(arranged, operands)), leader


def elementwise(*kinds: str) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """For a function of the node and its operands."""

    def register(compute: Callable[..., Array]) -> Callable[..., Array]:
        def lowering(node: Node) -> Laid:
            operands, leader = aligned([node.laid(index) for index in range(len(node.op.operands))])
            return leader.like(compute(node, *operands))

        lowers(*kinds)(lowering)
        return compute

    return register


@elementwise(*_UNARY)
def unary(node: Node, x: Array) -> Array:
    if node.kind == "Not" and (source := x.absorbable("EQUAL")):
        return source.inputs[0].differs(source.inputs[1])
    return x.apply(_UNARY[node.kind])


@elementwise(*_BINARY)
def binary(node: Node, *operands: Array) -> Array:
    return reduce(lambda x, y: x.combined(_BINARY[node.kind], y), operands)


def _with_bias(x: Array, more: Array) -> Array | None:
    """x + more, where `x` comes from a layer whose bias can take that on."""
    op = x.absorbable("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
    if op is None or op.options.get("FusedActivationFunction") or not weights_of(more) or more.rank > x.rank:
        return None
    bias, count = op.inputs[2], product(more.shape)
    is_row = more.shape[-1:] == x.shape[-1:] == (count,)
    if bias is None and is_row:
        bias = flattened(more)
    elif bias and bias.data is not None and more.data is not None and (is_row or count == 1):
        bias = x.emitter.constant(bias.data.array + more.data.array.ravel())
    else:
        return None
    return x.emitter.emit(op.name, [*op.inputs[:2], bias], F32, x.shape, **op.options)


@elementwise("Add")
def add(node: Node, x: Array, y: Array) -> Array:
    return (None if node.graph.options.exact else _with_bias(x, y) or _with_bias(y, x)) or x + y


def clamped(x: Array, low: float, high: float) -> Array:
    name, code = _CLAMPS.get((low, high), ("", 0)) if x.dtype is F32 else ("", 0)
    view = x.absorbable("RESHAPE", "SQUEEZE")  # as after a convolution along one axis
    if code and view and view.inputs[0].absorbable(*_ACTIVATING.split()):
        return moved(view.name, clamped(view.inputs[0], low, high), view.inputs[1:], x.shape, **view.options)
    op = x.absorbable(*_ACTIVATING.split())
    if code and op and not op.options.get("FusedActivationFunction"):
        return x.emitter.emit(
            op.name, op.inputs, F32, x.shape, **{**op.options, "FusedActivationFunction": code}
        )
    if code:
        return x.apply(name)
    x = x if low == -math.inf else clamped(x, 0, math.inf) if low == 0 and x.dtype is F32 else x.at_least(low)
    return x if high == math.inf else x.at_most(high)


@elementwise("Relu")
def relu(node: Node, x: Array) -> Array:
    return clamped(x, 0, math.inf)


@lowers("Clip")
def clip(node: Node) -> Laid:
    x = node.laid(0)
    bounds = [node.numbers(i) if node.has(i) else np.array(end) for i, end in ((1, -math.inf), (2, math.inf))]
    if bounds[0] is not None and bounds[1] is not None:
        return x.like(clamped(x.array, bounds[0].item(), bounds[1].item()))
    y = x.array.at_least(node.input(1)) if node.has(1) else x.array
    return x.like(y.at_most(node.input(2)) if node.has(2) else y)


@elementwise("HardSigmoid")
def hard_sigmoid(node: Node, x: Array) -> Array:
    """Through RELU6, which the operator before it absorbs."""
    slope, offset = np.float32(6 * node.attr("alpha")), x.emitter.constant(6 * node.attr("beta"), x.dtype)
    return clamped(add(node, x if slope == 1 else x * slope, offset), 0, 6) * (1 / 6)


@elementwise("LeakyRelu")
def leaky_relu(node: Node, x: Array) -> Array:
    return x.apply("LEAKY_RELU", Alpha=node.attr("alpha"))


@elementwise("PRelu")
def parametric_relu(node: Node, x: Array, slope: Array) -> Array:
    if slope.shape[-1:] != x.shape[-1:] or not slope.rank or product(slope.shape) != slope.shape[-1]:
        raise Illegal("its slope is not one for each channel")
    return x.combined("PRELU", flattened(slope))


@elementwise("Elu")
def exponential_unit(node: Node, x: Array) -> Array:
    if node.attr("alpha") != 1:
        raise Illegal("LiteRT's ELU has no alpha")
    return x.apply("ELU")


@elementwise("Gelu")
def gelu(node: Node, x: Array) -> Array:
    return x.apply("GELU", Approximate=node.attr("approximate") == "tanh")


def _inverse_root(node: Node, x: Array) -> Array | None:
    """1 / x, where `x` is the deviation of a normalisation: the root of a sum with an epsilon."""
    root = x.absorbable("SQRT")
    if root is None or not root.inputs[0].made_by("ADD") or node.graph.options.exact:
        return None
    return root.inputs[0].apply("RSQRT") if node.graph.may_round(node.op) else None


@elementwise("Reciprocal")
def reciprocal(node: Node, x: Array) -> Array:
    return _inverse_root(node, x) or 1 / x


def magnitude(x: Array) -> Array:
    return x.at_least(-x) if x.dtype is I64 else x.apply("ABS")


@elementwise("Abs")
def absolute(node: Node, x: Array) -> Array:
    return magnitude(x)


@elementwise("Sign")
def sign(node: Node, x: Array) -> Array:
    return x.at_least(-1).at_most(1) if x.dtype.is_integer else x.differs(x).select(x, x.apply("SIGN"))


@elementwise("IsNaN")
def is_nan(node: Node, x: Array) -> Array:
    return x.differs(x)


@elementwise("IsInf")
def is_infinite(node: Node, x: Array) -> Array:
    ends = [
        end for end, name in ((math.inf, "positive"), (-math.inf, "negative")) if node.attr(f"detect_{name}")
    ]
    return reduce(lambda a, b: a | b, map(x.equals, ends)) if ends else x < -math.inf


@elementwise("Where")
def where(node: Node, condition: Array, x: Array, y: Array) -> Array:
    return condition.select(x, y)


@elementwise("BitwiseNot")
def invert(node: Node, x: Array) -> Array:
    return -1 - x


@elementwise("Atan")
def arc_tangent(node: Node, x: Array) -> Array:
    emitter = x.emitter
    ones = moved("BROADCAST_TO", emitter.constant(1, x.dtype), [emitter.sizes(x)], x.shape) if x.rank else 1
    return x.combined("ATAN2", ones)


def _truncated_rest(x: Array, y: Array) -> Array:
    if x.dtype is F32:
        rest = magnitude(x) % magnitude(y)
        return ((x < 0) | (1 / x < 0)).select(-rest, rest)
    rest = x % y
    return (rest.differs(0) & (x < 0).differs(y < 0)).select(rest - y, rest)


@elementwise("Mod")
def modulo(node: Node, x: Array, y: Array) -> Array:
    return _truncated_rest(x, y) if node.attr("fmod") else x % y


@elementwise("Div")
def divide(node: Node, x: Array, y: Array) -> Array:
    if x.dtype is not I64:
        return x * inverse if (inverse := _inverse_root(node, y)) else x / y
    if node.fits_int32(0) and node.fits_int32(1):
        return x.to(I32) / y.to(I32)
    # LiteRT cannot divide int64. Each estimate in float32 gets some 20 more bits of an exact quotient right.
    rest, divisor, quotient = x - _truncated_rest(x, y), y.to(F32), None
    for shrink in (1 - 2**-20, 1, 1, 1, 1):  # the first stays short, so that nothing overflows
        estimate = rest.to(F32) / divisor
        step = (estimate.apply("ROUND") if shrink == 1 else estimate * shrink).to(I64)
        rest, quotient = rest - step * y, step if quotient is None else quotient + step
    assert quotient is not None
    return quotient


@elementwise("Pow")
def power(node: Node, x: Array, y: Array) -> Array:
    exponent = (
        node.graph.scalar(node.op.operands[1]) if broadcast_shape(x.shape, y.shape) == x.shape else None
    )
    if x.dtype is F32 and exponent != 2:
        return x.combined("POW", y.to(F32))
    if exponent is None or exponent not in range(1, _MAX_POWER):
        raise Illegal(f"LiteRT raises {x.dtype} only to a small constant power")
    return reduce(lambda a, b: a * b, [x] * int(exponent))


@lowers("RandomUniform", "RandomUniformLike", "RandomNormal", "RandomNormalLike")
def random(node: Node) -> Array:
    """The numbers are not onnxruntime's."""
    emitter, is_uniform, seed = node.emitter, "Uniform" in node.kind, node.attr("seed")
    shape = shape_of(node.result())
    sizes = emitter.sizes(node.stored(0).in_order()) if None in shape else emitter.constant(shape)
    name, options = "RANDOM_UNIFORM" if is_uniform else "RANDOM_STANDARD_NORMAL", {}
    if seed is not None:
        options = {"Seed": int(np.float32(seed).view(np.int32)), "Seed2": 1}
    (x,) = emitter.add(PlannedOperator(name, [sizes], [emitter.array(F32, shape)], options))
    start = node.attr("low" if is_uniform else "mean")
    scale = node.attr("high") - start if is_uniform else node.attr("scale")
    x = x if scale == 1 else x * scale
    return x + start if start else x
