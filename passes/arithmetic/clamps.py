"""Rules for Relu, Clip, and Min and Max with a constant, which all confine a value to an interval."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import F16, F32, F64
from ..framework.elementwise import either_way
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import keeps_shape

RULES = RuleSet()
rewrite = RULES.rewrite

_KINDS = ("Relu", "Clip", "Max", "Min")


class _Clamp(NamedTuple):
    x: Value
    lo: float
    hi: float


def _clamp_of(op: Op, graph: Graph) -> _Clamp | None:
    x = op.operands[0]
    if op.kind == "Relu":
        return _Clamp(x, 0, math.inf)
    if op.kind == "Clip":
        dtype = graph.fact(x).dtype
        if dtype is None or not dtype.is_native:
            return None
        # A bound that is omitted is the largest finite number, so it does act on infinity.
        largest = float(np.finfo(dtype.numpy).max) if dtype.is_float else math.inf
        lo, hi = (
            omitted if given is None else math.nan if given.value is None else given.value.array.item()
            for given, omitted in (
                (graph.argument(op, "min"), -largest),
                (graph.argument(op, "max"), largest),
            )
        )
        return _Clamp(x, lo, hi) if lo <= hi else None
    for x, other in either_way(op):
        bound = graph.scalar(other)
        if bound is not None and not math.isnan(bound) and keeps_shape(op, x, graph):
            return _Clamp(x, bound, math.inf) if op.kind == "Max" else _Clamp(x, -math.inf, bound)
    return None


@rewrite(*_KINDS)
def drop_idle_clamp(op: Op, graph: Graph) -> Value | None:
    """max(x, -inf) -> x, and any clamp of integers that are within its bounds"""
    dtype = graph.fact(op.operands[0]).dtype
    if dtype is None or (dtype.is_float and op.kind == "Relu") or (clamp := _clamp_of(op, graph)) is None:
        return None
    lo, hi = graph.fact(clamp.x).value_range
    return clamp.x if clamp.lo <= lo and hi <= clamp.hi else None


@rewrite(*_KINDS, exact=False, guarded=False, after=_KINDS)
def merge_clamps(op: Op, graph: Graph) -> Value | None:
    """min(max(x, a), b), clip(relu(x)) and the like -> one clamp; the sign of a zero may change"""
    outer = _clamp_of(op, graph)
    first = outer and graph.producer(outer.x, *_KINDS)
    inner = first and _clamp_of(first, graph)
    if outer is None or first is None or inner is None or not graph.may_flip_zero(op):
        return None
    x, lo, hi = inner.x, max(inner.lo, outer.lo), min(inner.hi, outer.hi)
    if (lo, hi) == inner[1:]:
        return outer.x
    if (lo, hi) == outer[1:]:
        return graph.rebuild(op, *(x if operand is outer.x else operand for operand in op.operands))[0]
    dtype = graph.fact(x).dtype
    has_kernel = dtype in (F16, F32) or "Clip" in (op.kind, first.kind)
    if lo > hi or dtype is None or not has_kernel or not graph.single_use(outer.x):
        return None
    if dtype is F64 and not graph.supports("Clip", 11):  # its bounds are float32 attributes
        return None
    if not dtype.is_float:
        lo, hi = max(lo, dtype.limits[0]), min(hi, dtype.limits[1])
    return graph.emit("Clip", x, min=lo, max=hi)
