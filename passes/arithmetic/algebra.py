"""Identities of arithmetic that hold for NaN, infinity and empty tensors too."""

from __future__ import annotations

import math

from ...driver.rules import RuleSet
from ...values.tensor import Tensor
from ..framework.elementwise import broadcasts, either_way
from ..framework.graph import Graph, Op, Value
from ..framework.options import CANONICALIZATION, CONSTANT_PROPAGATION
from ..framework.patterns.operators import Reciprocal
from ..framework.patterns.rules import pattern_decorator
from ..framework.patterns.terms import Rewrite, Term, sole
from ..framework.shaping import broadcasts_into

RULES = RuleSet()
rule = pattern_decorator(RULES)
rewrite = RULES.rewrite

_NEUTRAL = {"Add": 0, "Sub": 0, "Mul": 1, "Div": 1, "Pow": 1, "And": 1, "Or": 0, "Xor": 0}
_WHOLE = ("Ceil", "Floor", "Round", "Sign")


def _beside_neutral(op: Op, graph: Graph) -> tuple[Value, Value] | None:
    """The operand that `op` hands on, and the neutral one."""
    neutral = _NEUTRAL[op.kind]
    for x, other in either_way(op):
        if graph.scalar(other) == neutral and broadcasts_into(graph.fact(other), graph.fact(x)):
            return x, other
    return None


def _may_flip_zero(op: Op, x: Value, zero: Value, graph: Graph) -> bool:
    """-0.0 + 0.0 is 0.0."""
    dtype = graph.fact(x).dtype
    if op.kind not in ("Add", "Sub") or (dtype is not None and not dtype.is_float):
        return False
    return (math.copysign(1, graph.scalar(zero)) > 0) == (op.kind == "Add")


@rewrite(*_NEUTRAL)
def drop_neutral_operand(op: Op, graph: Graph) -> Value | None:
    """x * 1, x / 1, x ** 1, x - 0, x & true, x | false, x ^ false, and x + 0 for integers -> x"""
    found = _beside_neutral(op, graph)
    return found[0] if found and not _may_flip_zero(op, *found, graph) else None


@rewrite(*_NEUTRAL, family=CONSTANT_PROPAGATION, unless=CANONICALIZATION)
def drop_neutral_constant(op: Op, graph: Graph) -> Value | None:
    """x * 1 and the like -> x, where constants are propagated and nothing else is done"""
    return drop_neutral_operand(op, graph)


@rewrite("Pow")
def fold_zeroth_power(op: Op, graph: Graph) -> Value | None:
    """x ** 0 -> 1, which holds for NaN too"""
    result = graph.fact(op.results[0])
    if graph.scalar(op.operands[1]) != 0 or result.dtype is None or (shape := result.static_shape) is None:
        return None
    return graph.emit("ConstantOfShape", list(shape), value=Tensor.of([1], result.dtype))


@rewrite("Add", "Sub", exact=False, guarded=False)
def drop_added_zero(op: Op, graph: Graph) -> Value | None:
    """x + 0.0 -> x, which leaves -0.0 as it is"""
    found = _beside_neutral(op, graph)
    return found[0] if found and graph.may_flip_zero(op) else None


@rewrite("Sum", "Mean", "Max", "Min")
def drop_variadic_of_one(op: Op, graph: Graph) -> Value | None:
    """sum(x), mean(x), max(x), min(x) -> x"""
    return op.operands[0] if len(op.operands) == 1 else None


@rewrite("Neg", "Not", "BitwiseNot")
def cancel_negations(op: Op, graph: Graph) -> Value | None:
    """-(-x) -> x"""
    inner = graph.producer(op.operands[0], op.kind)
    return inner and inner.operands[0]


@rewrite("Abs", "Relu", *_WHOLE)
def drop_repeated_function(op: Op, graph: Graph) -> Value | None:
    """abs(abs(x)) -> abs(x), floor(ceil(x)) -> ceil(x), and the like"""
    x = op.operands[0]
    kinds = _WHOLE if op.kind in _WHOLE and op.kind != "Sign" else (op.kind,)
    return x if graph.producer(x, *kinds) else None


@rewrite("Add", "Sub", after=("Neg",))
def absorb_negation(op: Op, graph: Graph) -> Value | None:
    """x + (-y) -> x - y, and x - (-y) -> x + y"""
    for x, other in either_way(op):
        if (negation := graph.producer(other, "Neg")) and broadcasts(op, graph):
            return graph.emit("Sub" if op.kind == "Add" else "Add", x, negation.operands[0])
    return None


@rule(exact=False)
def divide_instead_of_reciprocal(x: Term, y: Term) -> Rewrite:
    """x * (1 / y) -> x / y"""
    inverse = sole(Reciprocal(y) | 1 / y)
    graph = yield (product := x * inverse)
    if graph.is_kept(product.op):
        return None
    return x / y if y.dtype is not None and y.dtype.is_float and x.value is not inverse.value else None
