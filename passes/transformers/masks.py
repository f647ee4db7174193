"""Builds the one mask that Attention takes from what was added to the scores, or put in their place."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...ops.precision import largest_finite
from ...values.dtypes import DType
from ..framework.graph import Graph, Value
from .scores import Masking


def as_type(x: Value, dtype: DType, graph: Graph) -> Value:
    return x if graph.fact(x).dtype is dtype else graph.emit("Cast", x, to=dtype)


def mask_of(maskings: Sequence[Masking], dtype: DType, graph: Graph) -> Value | None:
    mask = None
    for term, condition, hides_if in maskings:
        term = as_type(term, dtype, graph)
        if condition is None:
            mask = term if mask is None else graph.emit("Add", mask, term)
        else:
            seen = graph.constant(0, dtype) if mask is None else mask
            mask = graph.emit("Where", condition, *((term, seen) if hides_if else (seen, term)))
    return mask and (_as_bools(mask, graph) or _above_lowest(mask, dtype, graph))


def _as_bools(mask: Value, graph: Graph) -> Value | None:
    select = graph.producer(mask, "Where")
    if select is None or graph.fact(select.operands[0]).shape != graph.fact(mask).shape:
        return None
    sides = [graph.scalar(side) for side in select.operands[1:]]
    if sides == [-math.inf, 0]:
        return graph.emit("Not", select.operands[0])
    return select.operands[0] if sides == [0, -math.inf] else None


def _above_lowest(mask: Value, dtype: DType, graph: Graph) -> Value:
    """onnxruntime takes the lowest float for minus infinity, and gives 0 for a row of padding.

    The spelt-out form gives the mean of the values there, and so does a mask that is one last bit higher.
    """
    lowest = -largest_finite(dtype.numpy)
    step = np.array(1 - 2.0 ** -(_FRACTION_BITS[dtype.name] + 1), dtype.numpy)
    if (array := graph.array(mask)) is not None:
        is_lowest = array == lowest
        return graph.constant(np.where(is_lowest, lowest * step, array), dtype) if is_lowest.any() else mask
    select = graph.producer(mask, "Where")
    if select and all(graph.array(side) is not None for side in select.operands[1:]):
        sides = [_above_lowest(side, dtype, graph) for side in select.operands[1:]]
        return (
            mask
            if sides == list(select.operands[1:])
            else graph.rebuild(select, select.operands[0], *sides)[0]
        )
    return graph.emit("Mul", mask, step)


_FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23}
