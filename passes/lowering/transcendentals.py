"""Spells out rare functions of one number with Exp, Log, Sqrt and Atan, for targets that lack them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from ...driver.rules import RuleSet
from ...values.dtypes import F32
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION
from .precision import like, widened

RULES = RuleSet()
legalization = partial(RULES.rewrite, family=LEGALIZATION, exact=False, guarded=False)

_LARGE = 1e4  # from here on, x * x + 1 is x * x in float32

# erfc(x) is exp(-x * x) * t * this polynomial in t = 1 / (1 + p * x), within 1.5e-7 (Abramowitz and Stegun, 7.1.26).
_ERFC_P, _ERFC = 0.3275911, (0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)


def _in_float32(op: Op, graph: Graph, compute: Callable[[Value], Value]) -> Value | None:
    x = widened(op.operands[0], graph)
    if graph.fact(x).dtype is not F32:
        return graph.decline("its formula has only the digits of float32")
    return like(compute(x), op.operands[0], graph)


def _polynomial(x: Value, coefficients: Sequence[float], graph: Graph) -> Value:
    """The constant term comes first."""
    total: Value | float = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = graph.emit("Add", graph.emit("Mul", x, total), coefficient)
    assert isinstance(total, Value)
    return total


def _odd_series(x: Value, coefficients: Sequence[float], graph: Graph) -> Value:
    return graph.emit("Mul", x, _polynomial(graph.emit("Mul", x, x), coefficients, graph))


def _near_zero(x: Value, radius: float, inside: Value, outside: Value, graph: Graph) -> Value:
    return graph.emit("Where", graph.emit("Less", graph.emit("Abs", x), radius), inside, outside)


def _with_sign_of(x: Value, magnitude: Value, graph: Graph) -> Value:
    return graph.emit("Where", graph.emit("Less", x, 0), graph.emit("Neg", magnitude), magnitude)


def _unless_unbounded(x: Value, y: Value, graph: Graph) -> Value:
    """`x` itself where it is NaN or +inf. Fast kernels of Exp and Log give finite numbers there."""
    return graph.emit("Where", graph.emit("Less", x, math.inf), y, x)


def _log1p(x: Value, graph: Graph) -> Value:
    """Near 0 it is 2 * atanh(x / (2 + x)), whose series is short."""
    series = _odd_series(graph.emit("Div", x, graph.emit("Add", x, 2)), (2, 2 / 3, 2 / 5, 2 / 7), graph)
    whole = _unless_unbounded(x, graph.emit("Log", graph.emit("Add", x, 1)), graph)
    return _near_zero(x, 0.25, series, whole, graph)


@legalization("Log1p")
def expand_log1p(op: Op, graph: Graph) -> Value | None:
    """log1p(x) -> log(1 + x), or a series near 0"""
    return _in_float32(op, graph, lambda x: _log1p(x, graph))


@legalization("Expm1")
def expand_expm1(op: Op, graph: Graph) -> Value | None:
    """expm1(x) -> exp(x) - 1, or a series near 0"""

    def compute(x: Value) -> Value:
        series = graph.emit("Mul", x, _polynomial(x, [1 / math.factorial(n) for n in range(1, 8)], graph))
        whole = _unless_unbounded(x, graph.emit("Sub", graph.emit("Exp", x), 1), graph)
        return _near_zero(x, 0.35, series, whole, graph)

    return _in_float32(op, graph, compute)


@legalization("Erf")
def expand_erf(op: Op, graph: Graph) -> Value | None:
    """erf(x) -> a series near 0, and elsewhere 1 - exp(-x * x) * a polynomial in 1 / (1 + p * abs(x))"""
    emit = graph.emit

    def compute(x: Value) -> Value:
        terms = [(-1) ** n * 2 / math.sqrt(math.pi) / math.factorial(n) / (2 * n + 1) for n in range(7)]
        t = emit("Reciprocal", emit("Add", emit("Mul", emit("Abs", x), _ERFC_P), 1))
        decay = emit("Exp", emit("Neg", emit("Mul", x, x)))
        far = emit("Sub", 1.0, emit("Mul", emit("Mul", decay, t), _polynomial(t, _ERFC, graph)))
        return _near_zero(x, 0.6, _odd_series(x, terms, graph), _with_sign_of(x, far, graph), graph)

    return _in_float32(op, graph, compute)


@legalization("Tan", "Asin", "Acos")
def expand_circular(op: Op, graph: Graph) -> Value | None:
    """tan(x) -> sin(x) / cos(x); asin(x) and acos(x) -> 2 * atan(the tangent of half the angle)"""
    emit = graph.emit

    def compute(x: Value) -> Value:
        if op.kind == "Tan":
            return emit("Div", emit("Sin", x), emit("Cos", x))
        below, above = emit("Sub", 1.0, x), emit("Add", x, 1)
        if op.kind == "Asin":
            half = emit("Div", x, emit("Add", emit("Sqrt", emit("Mul", below, above)), 1))
        else:
            half = emit("Sqrt", emit("Div", below, above))
        return emit("Mul", emit("Atan", half), 2)

    return _in_float32(op, graph, compute)


@legalization("Sinh", "Cosh")
def expand_hyperbolic(op: Op, graph: Graph) -> Value | None:
    """cosh(x) -> (exp(x) + exp(-x)) / 2, and likewise Sinh, with a series near 0"""
    emit = graph.emit

    def compute(x: Value) -> Value:
        # Halving inside the exponent keeps the largest results finite.
        rising, falling = (emit("Exp", emit("Sub", y, math.log(2))) for y in (x, emit("Neg", x)))
        if op.kind == "Cosh":
            return _unless_unbounded(emit("Abs", x), emit("Add", rising, falling), graph)
        series = _odd_series(x, [1 / math.factorial(n) for n in range(1, 11, 2)], graph)
        return _near_zero(x, 1, series, _unless_unbounded(x, emit("Sub", rising, falling), graph), graph)

    return _in_float32(op, graph, compute)


@legalization("Asinh", "Acosh", "Atanh")
def expand_inverse_hyperbolic(op: Op, graph: Graph) -> Value | None:
    """asinh(x), acosh(x), atanh(x) -> their logarithms, in forms that keep the digits near 0 and do not overflow"""
    emit = graph.emit

    def compute(x: Value) -> Value:
        size = emit("Abs", x)
        if op.kind == "Atanh":
            ratio = emit("Div", emit("Mul", size, 2), emit("Sub", 1.0, size))
            return _with_sign_of(x, emit("Mul", _log1p(ratio, graph), 0.5), graph)
        if op.kind == "Acosh":
            excess = emit("Sub", x, 1)
            near = emit("Add", excess, emit("Mul", emit("Sqrt", excess), emit("Sqrt", emit("Add", x, 1))))
            far = _unless_unbounded(x, emit("Add", emit("Log", x), math.log(2)), graph)
            return _near_zero(x, _LARGE, _log1p(near, graph), far, graph)
        square = emit("Mul", x, x)
        near = emit("Add", size, emit("Div", square, emit("Add", emit("Sqrt", emit("Add", square, 1)), 1)))
        far = _unless_unbounded(size, emit("Add", emit("Log", size), math.log(2)), graph)
        return _with_sign_of(x, _near_zero(x, _LARGE, _log1p(near, graph), far, graph), graph)

    return _in_float32(op, graph, compute)
