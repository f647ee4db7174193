"""Lowers reductions, running sums, rankings and MatMul."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ....values import dim
from ....values.dtypes import BOOL, F32, I32, I64
from .. import arrays
from ..arrays import along, cut, gather, iota, move_axis, pad, replaced, reshape, reverse, widened
from ..builder import Type, Value, where
from ..loops import while_loop
from ..table import Node, lowering

_REDUCTIONS = {
    "ReduceMax": "maximum",
    "ReduceMean": "add",
    "ReduceMin": "minimum",
    "ReduceProd": "multiply",
    "ReduceSum": "add",
}
_LOWEST_NAN = np.array(0xFFC00000, np.uint32).view(np.float32)  # the last float in IEEE's total order


@lowering(*_REDUCTIONS)
def reduction(node: Node, x: Value, axes: Value | None = None) -> Value:
    chosen = sorted({axis % x.rank for axis in node.ints(axes, "axes")}) if axes else []
    if not chosen and node.attr("noop_with_empty_axes"):
        return x
    chosen = chosen or range(x.rank)
    result = arrays.reduce(widened(x), _REDUCTIONS[node.kind], chosen)
    if node.kind == "ReduceMean":
        count = dim.maximum(dim.product(x.shape[axis] for axis in chosen), 1)
        result = arrays.quotient(result, count) if x.dtype.is_float else result / count
    if node.attr("keepdims"):
        result = reshape(result, [1 if axis in chosen else size for axis, size in enumerate(x.shape)])
    return result.to(x.dtype)


@lowering("ArgMax", "ArgMin")
def position_of_extreme(node: Node, x: Value) -> Value:
    axis, is_largest, is_last = (
        node.attr("axis") % x.rank,
        node.kind == "ArgMax",
        node.attr("select_last_index"),
    )
    operands = [widened(x), iota(node.builder, x.shape, axis, I32)]
    initial = arrays.extreme(x.dtype, not is_largest), arrays.extreme(I32, not is_last)
    found = arrays.reduce_all(operands, initial, [axis], arrays.better_pair(is_largest, is_last))[1].to(I64)
    return reshape(found, replaced(x.shape, axis, 1)) if node.attr("keepdims") else found


@lowering("TopK")
def top_k(node: Node, x: Value, k: Value) -> Sequence[Value]:
    """Ties go to the lower index, and NaN comes last."""
    builder, axis, (count,) = node.builder, node.attr("axis") % x.rank, node.sizes(k)
    builder.require_at_most(count, x.shape[axis])
    keys = widened(move_axis(x, axis, -1))
    if not node.attr("largest"):
        keys = -keys if keys.dtype.is_float else ~keys
    graph = node.tracer.graph
    cast = graph.producer(node.op.operands[0], "Cast")
    if cast is not None and graph.fact(cast.operands[0]).dtype is BOOL and node.attr("largest"):
        places = cut(_true_first(keys.to(BOOL)), -1, 0, count)
    elif keys.dtype is F32 and isinstance(count, int) and count:  # XLA has a quick kernel for these
        keys = where(arrays.is_nan(keys), _LOWEST_NAN, where(keys.equals(0), 0, keys))
        types = [Type(dtype, (*keys.shape[:-1], count)) for dtype in (F32, I32)]
        places = builder.emit_all("chlo.top_k", [keys], types, k=count)[1]
    else:
        keys = arrays.ordinal(keys) if keys.dtype.is_float else keys
        (order,) = arrays.sort_by(keys, [iota(builder, keys.shape, x.rank - 1, I32)], is_descending=True)
        places = cut(order, -1, 0, count)
    places = move_axis(places, -1, axis)
    return gather(x, arrays.element_indices(places, axis)), places.to(I64)


def _true_first(mask: Value) -> Value:
    """The places on the last axis, in order and with the true ones first. Counting is far quicker than sorting."""
    axis, ones = mask.rank - 1, mask.to(I32)
    places, before = iota(mask.builder, mask.shape, axis, I32), _totals(ones, axis, "add") - ones
    trues = arrays.unsqueeze(arrays.reduce(ones, "add", [axis]), axis)
    destinations = where(mask, before, trues + places - before)
    return arrays.scatter(places, arrays.element_indices(destinations, axis), places)


def _running(x: Value, axis: int, combine: Callable[[Value, Value], Value]) -> Value:
    """Doubles the reach at each step, which serves an axis of unknown length."""
    size = x.shape[axis]

    def step(reach: Value, totals: Value) -> Sequence[Value]:
        sources = iota(x.builder, [size]) - reach
        joined = combine(gather(totals, {axis: sources}), totals)
        return reach * 2, where(along(sources, axis, x.rank) < 0, totals, joined)

    return while_loop([x.builder.constant(1, I64), x], lambda reach, _: reach < size, step)[1]


@lowering("CumSum", "CumProd")
def cumulative(node: Node, x: Value, axis_input: Value) -> Value:
    axis, name = node.ints(axis_input, "axis")[0] % x.rank, "add" if node.kind == "CumSum" else "multiply"
    backwards = [axis] * bool(node.attr("reverse"))
    rows = reverse(widened(x), backwards)
    if node.attr("exclusive"):
        shifted = pad(rows, [(1, 0), *[(0, 0)] * (x.rank - 1 - axis)], arrays.identity_of(name, x.dtype))
        rows = cut(shifted, axis, 0, x.shape[axis])
    return reverse(_totals(rows, axis, name), backwards).to(x.dtype)


def _totals(x: Value, axis: int, name: str) -> Value:
    """XLA knows a window as long as its axis as a running total."""
    if not isinstance(x.shape[axis], int) or x.shape[axis] == 0:
        return _running(x, axis, lambda a, b: a.map(name, b))
    window = [size if other == axis and isinstance(size, int) else 1 for other, size in enumerate(x.shape)]
    return x.builder.emit_all(
        "reduce_window",
        [x, x.builder.constant(arrays.identity_of(name, x.dtype), x.dtype)],
        [x.type],
        [arrays.combiner([x], lambda a, b: [a.map(name, b)])],
        window_dimensions=window,
        padding=f"dense<{[[size - 1, 0] for size in window]}> : tensor<{x.rank}x2xi64>",
    )[0]


@lowering("LogCumSumExp")
def log_cumulative(node: Node, x: Value) -> Value:
    def log_add(a: Value, b: Value) -> Value:
        rest = (-(a - b).map("abs")).map("exponential").map("log_plus_one")
        return where(a.equals(b), a + math.log(2), a.maximum(b) + rest)

    return _running(widened(x), node.attr("axis") % x.rank, log_add).to(x.dtype)


@lowering("MatMul")
def matmul(node: Node, a: Value, b: Value) -> Value:
    left, right, builder = widened(a), widened(b), node.builder
    if a.rank == 1 or b.rank <= 2:
        return arrays.dot(left, right, a.rank - 1, max(b.rank - 2, 0)).to(a.dtype)
    batch = builder.common_shape(a.shape[:-2], b.shape[:-2])
    left, right = (builder.broadcast(x, (*batch, *x.shape[-2:])) for x in (left, right))
    return arrays.dot(left, right, len(batch) + 1, len(batch), len(batch)).to(a.dtype)
