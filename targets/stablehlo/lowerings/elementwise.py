"""Lowers arithmetic, logic and functions of one element."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce

from ....ops.precision import largest_finite
from ....values.dtypes import F32, F64, I64
from ..arrays import is_nan, modulo, quotient, reshape, rounded, widened
from ..builder import Value, where
from ..table import Node, lowering

_REAL_FUNCTIONS = {
    "Ceil": "ceil",
    "Cos": "cosine",
    "Exp": "exponential",
    "Expm1": "exponential_minus_one",
    "Floor": "floor",
    "Log": "log",
    "Log1p": "log_plus_one",
    "Round": "round_nearest_even",
    "Sigmoid": "logistic",
    "Sin": "sine",
    "Sqrt": "sqrt",
    **{kind: f"chlo.{kind.lower()}" for kind in "Acos Acosh Asin Asinh Atan Atanh Cosh Erf Sinh Tan".split()},
}

_BINARY = {
    "And": "and",
    "BitwiseAnd": "and",
    "BitwiseOr": "or",
    "BitwiseXor": "xor",
    "Max": "maximum",
    "Min": "minimum",
    "Or": "or",
    "Xor": "xor",
}

_ARITHMETIC = {"Add": "add", "Sub": "subtract", "Mul": "multiply", "Div": "divide"}

_EXPRESSIONS: dict[str, Callable[..., Value]] = {
    "Abs": lambda x: x if x.dtype.kind == "u" else x.map("abs"),
    "BitwiseNot": Value.__invert__,
    "Equal": Value.equals,
    "Greater": Value.__gt__,
    "GreaterOrEqual": Value.__ge__,
    "Identity": lambda x: x,
    "IsNaN": is_nan,
    "Less": Value.__lt__,
    "LessOrEqual": Value.__le__,
    "Neg": Value.__neg__,
    "Not": Value.__invert__,
    "Reciprocal": lambda x: 1 / x,
    "Relu": lambda x: x.maximum(0),
    "Sign": lambda x: x.minimum(1) if x.dtype.kind == "u" else x.map("sign"),
    "Where": where,
}


@lowering(*_REAL_FUNCTIONS)
def real_function(node: Node, x: Value) -> Value:
    return (widened(x) if x.dtype.is_float else x.to(F64)).map(_REAL_FUNCTIONS[node.kind]).to(x.dtype)


@lowering("Tanh")
def tanh(node: Node, x: Value) -> Value:
    """XLA's own is several bits off near 1, which the 1 + tanh(x) of GELU magnifies."""
    wide = widened(x)
    size = wide.map("abs")
    outer = rounded(1 - 2 / ((size * 2).map("exponential") + 1))
    return where(size < 2, wide.map("tanh"), where(wide < 0, -outer, outer)).to(x.dtype)


@lowering(*_BINARY)
def binary(node: Node, *operands: Value) -> Value:
    return reduce(lambda a, b: a.map(_BINARY[node.kind], b), operands)


@lowering(*_EXPRESSIONS)
def expression(node: Node, *operands: Value) -> Value:
    return _EXPRESSIONS[node.kind](*operands)


@lowering(*_ARITHMETIC)
def arithmetic(node: Node, a: Value, b: Value) -> Value:
    if not a.dtype.is_float or node.may_round:
        return a.map(_ARITHMETIC[node.kind], b)
    return rounded(quotient(a, b) if node.kind == "Div" else a.map(_ARITHMETIC[node.kind], b))


@lowering("Mod")
def remainder(node: Node, a: Value, b: Value) -> Value:
    if node.attr("fmod") or a.dtype.kind == "u":
        return a.map("remainder", b)
    rest = modulo(a, b)
    return where(rest.equals(0), where(b < 0, -0.0, rest.map("abs")), rest) if a.dtype.is_float else rest


@lowering("Pow")
def power(node: Node, x: Value, y: Value) -> Value:
    uniform = y.constant and y.constant.uniform()
    if uniform and (exponent := uniform.array.item()) in (2, 3):
        base = widened(node.builder.aligned(x, y)[0])
        return (base * base if exponent == 2 else base * base * base).to(x.dtype)
    base, exponent = widened(x), widened(y)
    if base.dtype.is_float or exponent.dtype.is_float:
        working = base.dtype if base.dtype is exponent.dtype else F64
    else:
        working = I64
    return base.to(working).map("power", exponent.to(working)).to(x.dtype)


@lowering("BitShift")
def shift(node: Node, x: Value, amount: Value) -> Value:
    right = "shift_right_logical" if x.dtype.kind == "u" else "shift_right_arithmetic"
    return x.map("shift_left" if node.attr("direction") == "LEFT" else right, amount)


@lowering("IsInf")
def is_infinite(node: Node, x: Value) -> Value:
    wide = x if x.dtype is F64 else x.to(F32)
    above, below = wide.equals(math.inf), wide.equals(-math.inf)
    return (above & bool(node.attr("detect_positive"))) | (below & bool(node.attr("detect_negative")))


@lowering("Clip")
def clip(node: Node, x: Value, low: Value | None = None, high: Value | None = None) -> Value:
    """An omitted limit is the largest finite number, and one that is NaN has no effect."""
    largest = largest_finite(x.dtype.numpy)
    for limit, sign, is_beyond in ((low, -1, Value.__lt__), (high, 1, Value.__gt__)):
        bound = reshape(limit, ()) if limit else None if largest is None else sign * float(largest)
        if bound is not None:
            x = where(is_beyond(x, bound), bound, x)
    return x
