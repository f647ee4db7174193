"""Gathers the constants of consecutive additions, or of consecutive multiplications, into one."""

from __future__ import annotations

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import F32, F64
from ...values.tensor import Array
from ..framework.elementwise import broadcasts, either_way
from ..framework.graph import Graph, Op, Value
from ..framework.options import CONSTANT_PROPAGATION

RULES = RuleSet()
rewrite = RULES.rewrite

_SUMS, _PRODUCTS = ("Add", "Sub"), ("Mul", "Div")
_MAX_COPIED = 1024  # a shared constant of more elements is not copied
_MAX_LEAVES = 8
_MODEST = 2.0**20


class _Step(NamedTuple):
    """`x` combined with a constant. A Sub or a Div has it on the right."""

    kind: str
    x: Value
    constant: Array

    @property
    def term(self) -> Array:
        return -self.constant if self.kind == "Sub" else self.constant

    @property
    def factor(self) -> Array:
        wide = self.constant.astype(np.float64)
        return 1 / wide if self.kind == "Div" else wide


def _step(op: Op | None, graph: Graph) -> _Step | None:
    if op is None:
        return None
    for x, other in either_way(op):
        known = graph.fact(other).value
        if known is not None and graph.fact(x).value is None and broadcasts(op, graph):
            array = graph.array(other) if known.size <= _MAX_COPIED or graph.single_use(other) else None
            return None if array is None else _Step(op.kind, x, array)
    return None


def _two_steps(op: Op, kinds: tuple[str, ...], graph: Graph) -> tuple[_Step, _Step] | None:
    """The step before `op` and its own, if their constants combine into one no larger."""
    second = _step(op, graph)
    first = second and _step(graph.sole_producer(second.x, *kinds), graph)
    return (first, second) if first and second and _stay_small(first, second) else None


def _float_steps(op: Op, kinds: tuple[str, ...], graph: Graph) -> tuple[_Step, _Step] | None:
    return _two_steps(op, kinds, graph) if graph.fact(op.results[0]).dtype in (F32, F64) else None


def _stay_small(first: _Step, second: _Step) -> bool:
    a, b = first.constant, second.constant
    return math.prod(np.broadcast_shapes(a.shape, b.shape)) <= max(a.size, b.size)


def _is_modest(step: _Step) -> bool:
    """Far enough from overflow and underflow that the order of two factors makes no odds."""
    sizes = np.abs(step.constant)
    return bool(np.all((sizes >= 1 / _MODEST) & (sizes <= _MODEST)))


@rewrite("Add", "Sub", "Mul", family=CONSTANT_PROPAGATION, after=(*_SUMS, "Mul"), on_floats=False)
def gather_integer_constants(op: Op, graph: Graph) -> Value | None:
    """(x + a) + b -> x + (a + b), and (x * a) * b -> x * (a * b), for integers, which wrap alike"""
    result = graph.fact(op.results[0])
    if result.dtype is None or not result.dtype.is_integer:
        return None
    steps = _two_steps(op, ("Mul",) if op.kind == "Mul" else _SUMS, graph)
    if steps is None:
        return None
    first, second = steps
    with np.errstate(over="ignore"):
        if op.kind == "Mul":
            return graph.emit("Mul", first.x, np.asarray(first.constant * second.constant))
        return graph.emit("Add", first.x, np.asarray(first.term + second.term))


@rewrite("Add", "Mul", family=CONSTANT_PROPAGATION, after=("Add", "Mul"), on_floats=False)
def gather_scattered_integer_constants(op: Op, graph: Graph) -> Value | None:
    """(x + a) + (y + b) -> (x + y) + (a + b), and likewise for products, of integers"""
    result = graph.fact(op.results[0])
    if result.dtype is None or not result.dtype.is_integer:
        return None
    tree, leaves, pending = {op}, [], list(op.operands)
    while pending and len(leaves) + len(pending) <= _MAX_LEAVES:
        x = pending.pop(0)
        inner = graph.producer(x, op.kind)
        if inner and inner.parent is op.parent and not graph.find_user(x, lambda user: user not in tree):
            tree.add(inner)
            pending += inner.operands
        else:
            leaves.append(x)
    constants = [x for x in leaves if graph.array(x) is not None]
    others = [x for x in leaves if x not in constants]
    if pending or len(constants) < 2 or not 0 < len(others) < len(tree) or not broadcasts(op, graph):
        return None
    if any(graph.fact(x).shape != result.dims for x in others):
        return None
    arrays = [array for x in constants if (array := graph.array(x)) is not None]
    if math.prod(np.broadcast_shapes(*(array.shape for array in arrays))) > _MAX_COPIED:
        return None
    constant = graph.constant(np.asarray(reduce(np.add if op.kind == "Add" else np.multiply, arrays)))
    return reduce(lambda a, b: graph.emit(op.kind, a, b), [*others, constant])


@rewrite(*_SUMS, family=CONSTANT_PROPAGATION, exact=False, after=_SUMS)
def gather_terms(op: Op, graph: Graph) -> Value | None:
    """(x + a) + b -> x + (a + b), unless that would lose a small b or undo a rounding by a large a"""
    steps = _float_steps(op, _SUMS, graph)
    if steps is None:
        return None
    a, b = (step.term for step in steps)
    with np.errstate(all="ignore"):
        total = np.asarray(a + b)
        keeps_b = np.abs(total - a - b) <= np.abs(b) / 1024
        is_safe = keeps_b & (np.abs(a) <= 256 * np.maximum(np.abs(total), 1)) & (np.abs(total) <= _MODEST)
    return (
        graph.emit("Add", steps[0].x, total) if is_safe.all() else graph.decline("it would round otherwise")
    )


@rewrite(*_PRODUCTS, family=CONSTANT_PROPAGATION, exact=False, after=_PRODUCTS)
def gather_factors(op: Op, graph: Graph) -> Value | None:
    """(x * a) * b -> x * (a * b), and likewise with Div, for factors far from overflow"""
    steps = _float_steps(op, _PRODUCTS, graph)
    if steps is None:
        return None
    first, second = steps
    if not _is_modest(first) or not _is_modest(second):
        return graph.decline("a product might overflow or vanish")
    return graph.emit("Mul", first.x, np.asarray(first.factor * second.factor, first.constant.dtype))


@rewrite(*_PRODUCTS, family=CONSTANT_PROPAGATION, exact=False, after=_SUMS)
def gather_factors_around_term(op: Op, graph: Graph) -> Value | None:
    """(x * a + b) * c -> x * (a * c) + b * c"""
    steps = _float_steps(op, _SUMS, graph)
    first = steps and _step(graph.sole_producer(steps[0].x, *_PRODUCTS), graph)
    if steps is None or first is None:
        return None
    shift, last = steps
    if not (_stay_small(first, last) and _is_modest(first) and _is_modest(last)):
        return None
    if not np.all(np.abs(shift.constant) <= _MODEST):
        return None
    dtype = first.constant.dtype
    scaled = graph.emit("Mul", first.x, np.asarray(first.factor * last.factor, dtype))
    return graph.emit("Add", scaled, np.asarray(shift.term * last.factor, dtype))
