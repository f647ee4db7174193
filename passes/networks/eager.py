"""Rules that leave fewer nodes, but may cost speed or a pattern that back ends look for: not for -O."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import F32
from ..framework.graph import Graph, Op, Value
from ..framework.options import EAGER, RECOMPOSITION
from .normalization_patterns import attach_normalization_parameter

RULES = RuleSet()
eager = partial(RULES.rewrite, family=EAGER)

_SCALES = (1e-30, 1e30)  # between them, 16-bit integers times a scale are normal float32 numbers


@eager("Add", "Mul", exact=False, unless=RECOMPOSITION)
def absorb_into_normalization(op: Op, graph: Graph) -> Value | None:
    """layer_norm(x, s) + b -> layer_norm(x, s, b), and likewise a scale, which recomposition does too"""
    return attach_normalization_parameter(op, graph)


@eager("QuantizeLinear")
def cancel_requantization(op: Op, graph: Graph) -> Value | None:
    """quantize(dequantize(x, s, z), s, z) -> x, for integers of up to 16 bits and one constant scale"""
    inner = graph.producer(op.operands[0], "DequantizeLinear")
    if inner is None or graph.attr(op, "precision"):
        return None
    x, scale = inner.operands[0], graph.array(op.operands[1])
    dtype = graph.fact(x).dtype
    if (
        dtype is None
        or not dtype.is_integer
        or dtype.bits > 16
        or dtype is not graph.fact(op.results[0]).dtype
    ):
        return None
    if scale is None or scale.size != 1 or {graph.fact(value).dtype for value in op.operands[:2]} != {F32}:
        return None
    points = [0 if (point := graph.operand(node, 2)) is None else graph.scalar(point) for node in (inner, op)]
    is_same = (
        graph.scalar(inner.operands[1]) == scale.item() and points[0] is not None and points[0] == points[1]
    )
    return x if is_same and _SCALES[0] < scale.item() < _SCALES[1] else None


@eager("MaxPool", exact=False)
def merge_max_pools(op: Op, graph: Graph) -> Sequence[Value] | None:
    """max_pool(max_pool(x)) -> max_pool(x) with a wider window, where the first one skips no element"""
    inner = graph.sole_producer(op.operands[0], "MaxPool")
    first, second = inner and _window(inner, graph), _window(op, graph)
    if inner is None or first is None or second is None:
        return None
    (kernel, strides, before, after), (kernel2, strides2, before2, after2) = first, second
    # After a stride, elements may be left over at the end, which a padded window would then reach.
    if (strides > kernel).any() or ((strides > 1) & (after2 > 0)).any():
        return None
    return graph.rebuild(
        op,
        inner.operands[0],
        kernel_shape=kernel + (kernel2 - 1) * strides,
        strides=strides * strides2,
        pads=np.concatenate([before + before2 * strides, after + after2 * strides]),
    )


def _window(op: Op, graph: Graph) -> np.ndarray | None:
    """The rows are the kernel, the strides, and the pads before and after."""
    kernel = graph.attr(op, "kernel_shape")
    is_plain = graph.attr(op, "auto_pad") == "NOTSET" and not graph.attr(op, "ceil_mode")
    if not is_plain or len(op.results) > 1 or max(graph.attr(op, "dilations") or [1]) > 1:
        return None
    strides, pads = (
        graph.attr(op, "strides") or [1] * len(kernel),
        graph.attr(op, "pads") or [0] * 2 * len(kernel),
    )
    rows = np.array([*kernel, *strides, *pads]).reshape(4, -1)
    return rows if (rows[2:] < rows[0]).all() else None
