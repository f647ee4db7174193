"""Finds where a score may pass a threshold, from the numbers that the score is computed from.

Each test has a margin, so it lets through all that passes, however the score is rounded.
"""

from __future__ import annotations

import math

import numpy as np

from ....values.dtypes import F32
from ...batching.axis_views import RESHAPING
from ...framework.elementwise import either_way
from ...framework.graph import Graph, Op, Value
from .picking import as_unary, is_view, viewed

_MARGIN = 1e-3  # relative; thousands of times what the kernels round by
_SIGMOID_ERROR = 1e-6  # absolute, as onnxruntime's is
_SMALLEST = 1e-15  # below it, a threshold's square would leave the normal numbers


def may_pass(score: Value, threshold: float, graph: Graph) -> Value | None:
    """A mask that is true wherever `score` >= `threshold`, or None if no test is cheaper than the score.

    It has the shape of `score`, or lacks the last axis and is true for each row in which a score passes.
    """
    if graph.fact(score).dtype != F32 or not _SMALLEST < threshold < np.inf:
        return None
    if (found := _softmax_parts(score, graph)) is not None and graph.supports("GreaterOrEqual"):
        # A probability is at most exp(logit - peak).
        best = graph.emit("ReduceMax", found[0], axes=[-1], keepdims=1)
        least = graph.emit("Add", found[1], math.log(threshold * (1 - _MARGIN)))
        return graph.emit("Squeeze", graph.emit("GreaterOrEqual", best, least), axes=[-1])
    source, floor, steps = _source(score, threshold, graph)
    return graph.emit("Greater", source, floor) if steps else None


def _source(score: Value, floor: float, graph: Graph) -> tuple[Value, float, int]:
    """A tensor of the same shape that exceeds the second result where `score` reaches `floor`, and the steps spared."""
    op, unary = graph.producer(score), as_unary(score, graph)
    if unary and (inner := _before(unary[0], floor)) is not None:
        source, floor, steps = _source(unary[1], inner, graph)
        return source, floor, steps + 1
    if op is not None and is_view(op, graph):
        source, inner, steps = _source(op.operands[0], floor, graph)
        return (viewed(score, op, source, graph), inner, steps) if steps else (score, floor, 0)
    if op is not None and op.kind == "ReduceMax":
        source, inner, steps = _source(op.operands[0], floor, graph)
        if steps:
            return graph.rebuild(op, source, *op.operands[1:])[0], inner, steps
    if op is not None and op.kind == "Mul" and floor > _SMALLEST:
        for large, factor in either_way(op):
            if graph.fact(large).dims == graph.fact(score).dims and _is_probability(factor, graph):
                source, inner, steps = _source(large, floor * (1 - _MARGIN), graph)
                return source, inner, steps + 1
    return score, floor, 0


def _before(op: Op, floor: float) -> float | None:
    """A number that the operand of the rising function `op` exceeds where its result reaches `floor`."""
    if not floor > _SMALLEST:
        return None
    low = floor * (1 - _MARGIN)
    if op.kind == "Sigmoid":
        low -= _SIGMOID_ERROR
        return math.log(low / (1 - low)) if 0 < low < 1 else None
    return {"Sqrt": low * low, "Exp": math.log(low)}.get(op.kind) if floor < 1 / _SMALLEST else None


def _is_probability(value: Value, graph: Graph) -> bool:
    while (op := graph.producer(value)) is not None and is_view(op, graph):
        value = op.operands[0]
    return op is not None and op.kind in ("Sigmoid", "Softmax")


def _softmax_parts(score: Value, graph: Graph) -> tuple[Value, Value] | None:
    """If `score` has some classes of a Softmax on its last axis: their logits, and the peak of all classes."""
    op, dims = graph.producer(score), graph.fact(score).shape
    if op is None or dims is None or len(dims) < 2 or not isinstance(dims[-1], int) or dims[-1] < 2:
        return None
    source = op.operands[0] if op.operands else score
    if op.kind == "Softmax" and graph.attr(op, "axis") % len(dims) == len(dims) - 1:
        return source, graph.emit("ReduceMax", source, axes=[-1], keepdims=1)
    found = _softmax_parts(source, graph) if is_view(op, graph) else None
    if found is None:
        return None
    old, logits = graph.fact(source).dims, viewed(score, op, found[0], graph)
    cut = (
        graph.ints(op, "axes")
        if op.kind == "Slice"
        else [graph.attr(op, "axis")]
        if op.kind in ("Split", "Gather")
        else None
    )
    if cut and {axis % len(old) for axis in cut} == {len(old) - 1}:
        return None if op.kind == "Gather" else (logits, found[1])
    if cut and len(old) - 1 not in {axis % len(old) for axis in cut}:
        return logits, viewed(score, op, found[1], graph)
    if op.kind in RESHAPING and old[-1] == dims[-1]:
        return logits, graph.emit(
            "Reshape",
            found[1],
            graph.emit("Concat", graph.emit("Slice", graph.emit("Shape", logits), [0], [-1]), [1], axis=0),
        )
    return None
