"""Recognises activations that an exporter spelt out."""

from __future__ import annotations

import math
from functools import partial

from ...driver.rules import RuleSet
from ...values.dtypes import F16, F32
from ..framework.elementwise import either_way
from ..framework.graph import Graph, Op, Value
from ..framework.options import RECOMPOSITION
from ..framework.patterns.operators import LeakyRelu, Max
from ..framework.patterns.rules import pattern_decorator
from ..framework.patterns.terms import Rewrite, Term, require, sole
from .expressions import close, factors, linear, polynomial, same_shape

RULES = RuleSet()
rule = pattern_decorator(RULES, RECOMPOSITION)
recomposition = partial(RULES.rewrite, family=RECOMPOSITION, exact=False)


def _is_single_or_half(op: Op, graph: Graph) -> bool:
    """Their constants are float32, which would cost a float64 model its precision."""
    return graph.fact(op.results[0]).dtype in (F32, F16)


def _clip_bounds(clip: Op, graph: Graph) -> tuple[float, ...]:
    bounds = (graph.argument(clip, name) for name in ("min", "max"))
    return tuple(
        float(bound.value.array.item()) for bound in bounds if bound and bound.value and bound.value.size == 1
    )


@recomposition("Mul", "Div", "Clip", after=("Constant", "Clip", "Mul", "Div"))
def recompose_hard_sigmoid(op: Op, graph: Graph) -> Value | None:
    """clip(x + 3, 0, 6) / 6 -> hard_sigmoid(x), also inside a product and with other constants"""
    if (
        op.kind != "Clip" and not any(graph.producer(v, "Clip", "Mul", "Div") for v in op.operands)
    ) or not _is_single_or_half(op, graph):
        return None
    constant, parts = (1.0, [op.results[0]]) if op.kind == "Clip" else factors(op.results[0], graph)
    for part in parts if len(parts) <= 2 else ():
        clip = op if op.kind == "Clip" else graph.sole_producer(part, "Clip")
        bounds = _clip_bounds(clip, graph) if clip else ()
        if clip is None or len(bounds) != 2 or bounds[0] != 0 or not close([bounds[1] * constant], [1]):
            continue
        x, slope, offset = linear(clip.operands[0], graph)
        if slope == 0 or (clip is op and x is clip.operands[0]) or len(set(parts)) < len(parts):
            continue
        result = graph.emit("HardSigmoid", x, alpha=slope / bounds[1], beta=offset / bounds[1])
        for other in parts:
            result = result if other is part else graph.emit("Mul", other, result)
        return result if same_shape(result, op.results[0], graph) else None
    return None


@recomposition("Mul", after=("HardSigmoid", "Sigmoid", "Tanh"))
def recompose_gated_activation(op: Op, graph: Graph) -> Value | None:
    """x * hard_sigmoid(x) -> hard_swish(x); x * sigmoid(a * x) -> swish(x); x * tanh(softplus(x)) -> mish(x)"""
    for x, other in either_way(op):
        gate = graph.sole_producer(other, "HardSigmoid", "Sigmoid", "Tanh")
        if gate is None or not _is_single_or_half(op, graph):
            continue
        inner = gate.operands[0]
        if gate.kind == "HardSigmoid":
            if inner is x and close([graph.attr(gate, "alpha"), graph.attr(gate, "beta")], [1 / 6, 0.5]):
                return graph.emit("HardSwish", x)
        elif gate.kind == "Tanh":
            if (softplus := graph.producer(inner, "Softplus")) and softplus.operands[0] is x:
                return graph.emit("Mish", x)
        elif (
            graph.supports("Swish")
            and (terms := polynomial(inner, x, graph))
            and len(terms) == 2
            and terms[0] == 0
        ):
            return graph.emit("Swish", x, alpha=terms[1]) if same_shape(x, op.results[0], graph) else None
    return None


_ROOT = math.sqrt(2 / math.pi)
_GELU_ARGUMENTS = {"Erf": [0, math.sqrt(0.5)], "Tanh": [0, _ROOT, 0, _ROOT * 0.044715]}


@recomposition("Mul", "Div", after=("Mul", "Div", "Add"))
def recompose_gelu(op: Op, graph: Graph) -> Value | None:
    """x * (1 + erf(x / sqrt(2))) / 2 -> gelu(x), and the approximation by tanh, in any order of factors"""
    if not graph.supports("Gelu") or not _is_single_or_half(op, graph):
        return None
    constant, parts = factors(op.results[0], graph)
    for x, gate in (parts, parts[::-1]) if len(parts) == 2 else ():
        curve, slope, offset = linear(gate, graph)
        source = graph.sole_producer(curve, *_GELU_ARGUMENTS)
        if source is None or not close([constant * slope, constant * offset], [0.5, 0.5]):
            continue
        if close(polynomial(source.operands[0], x, graph), _GELU_ARGUMENTS[source.kind]) and same_shape(
            x, op.results[0], graph
        ):
            return graph.emit("Gelu", x, approximate="tanh" if source.kind == "Tanh" else None)
    return None


@rule(exact=False)
def recompose_leaky_relu(x: Term, slope: float) -> Rewrite:
    """max(x, a * x) -> leaky_relu(x), for 0 < a < 1"""
    yield Max(x, sole(x * slope))
    require(
        0 < slope < 1 and x.dtype in (F32, F16), "it needs a slope between 0 and 1, in float32 or float16"
    )
    return LeakyRelu(x, alpha=slope)
