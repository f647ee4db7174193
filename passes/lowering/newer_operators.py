"""Spells out operators that came after opset 11, and that no shared decomposition covers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import ConstantOp
from ...driver.rules import ANY_KIND, RuleSet
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION
from .precision import like, widened

RULES = RuleSet()
legalization = partial(RULES.rewrite, family=LEGALIZATION)


@legalization("GreaterOrEqual", "LessOrEqual")
def compare_strictly(op: Op, graph: Graph) -> Value:
    """a <= b -> not (a > b) on integers, and (a < b) or (a == b) on floats; likewise >="""
    strict, opposite = ("Less", "Greater") if op.kind == "LessOrEqual" else ("Greater", "Less")
    dtype, emit = graph.fact(op.operands[0]).dtype, graph.emit
    if dtype is not None and dtype.is_integer:
        return emit("Not", emit(opposite, *op.operands))
    return emit("Or", emit(strict, *op.operands), emit("Equal", *op.operands))


@legalization("Log1p", exact=False, guarded=False)
def expand_log1p(op: Op, graph: Graph) -> Value:
    """log1p(x) -> log(u) * (x / (u - 1)) with u = 1 + x, which makes up for the rounding of u"""
    x, emit = widened(op.operands[0], graph), graph.emit
    u = emit("Add", x, 1)
    corrected = emit("Mul", emit("Log", u), emit("Div", x, emit("Sub", u, 1)))
    is_itself = emit("Or", emit("Equal", u, 1), emit("Equal", u, math.inf))
    return like(_chosen(is_itself, x, corrected, graph), op.operands[0], graph)


def _chosen(condition: Value, x: Value, other: Value, graph: Graph) -> Value:
    """onnxruntime's Where loses the sign of a zero in its first choice, and not in its second."""
    return graph.emit("Where", graph.emit("Not", condition), other, x)


@legalization("Expm1", exact=False, guarded=False)
def expand_expm1(op: Op, graph: Graph) -> Value:
    """expm1(x) -> (u - 1) * (x / log(u)) with u = exp(x) near 0, and u - 1 elsewhere"""
    x, emit = widened(op.operands[0], graph), graph.emit
    u = emit("Exp", x)
    plain = emit("Sub", u, 1)
    corrected = _chosen(emit("Equal", u, 1), x, emit("Mul", plain, emit("Div", x, emit("Log", u))), graph)
    return like(_chosen(emit("Less", emit("Abs", x), 1), corrected, plain, graph), op.operands[0], graph)


@legalization("CenterCropPad")
def expand_center_crop_pad(op: Op, graph: Graph) -> Value:
    """center_crop_pad(x, shape) -> pad(slice(x))"""
    (x, wanted), emit = op.operands, graph.emit
    axes = list(graph.attr(op, "axes") or range(graph.fact(x).rank))
    sizes = emit("Gather", emit("Shape", x), axes)
    wanted = like(wanted, sizes, graph)
    kept = emit("Min", sizes, wanted)
    start, missing = emit("Div", emit("Sub", sizes, kept), 2), emit("Sub", wanted, kept)
    before = emit("Div", missing, 2)
    pads = emit("Concat", before, emit("Sub", missing, before), axis=0)
    return emit("Pad", emit("Slice", x, start, emit("Add", start, kept), axes), pads, axes=axes)


@legalization("OptionalGetElement")
def take_plain_element(op: Op, graph: Graph) -> Value | None:
    """get_element(x) -> x, for an x that is no optional"""
    return op.operands[0] if graph.fact(op.operands[0]).kind in ("tensor", "sequence") else None


@legalization(ANY_KIND)
def store_known_result(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """A node that the opset lacks -> its results, if they are constant"""
    values = [None if is_absent(result) else graph.fact(result).value for result in op.results]
    is_unknown = any(value is None and graph.is_used(result) for value, result in zip(values, op.results))
    if is_unknown or isinstance(op, ConstantOp) or not any(values):
        return None
    return [value and graph.constant(value) for value in values]
