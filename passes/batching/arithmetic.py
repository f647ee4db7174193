"""Batching rules for operators that compute: elementwise ones, reductions, ranking and branches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...ops.traits import Trait
from ...values.dtypes import I64
from ..control.region_edits import yielded_by
from ..framework.elementwise import is_unary
from ..framework.graph import Op, Value
from .batcher import Batched, Batcher, Lifted, Refusal, batches
from .paddings import (
    chosen,
    converted,
    greatest,
    iota,
    longest,
    resized,
    size_of,
    squeezed,
    unsqueezed,
    vector,
)

_KEEPING_ZERO = ("Cast", "Identity", "Relu", "Abs")
# Batched, these cannot fail on an image for which the other branch is meant.
_SAFE_IN_BRANCHES = frozenset(
    """Constant Identity NoValue Yield Concat ConstantOfShape Expand Pad Shape Size Slice Squeeze Unsqueeze Transpose
    NonMaxSuppression ReduceMax ReduceMin ReduceSum ReduceProd""".split()
)


@batches("Identity", "DequantizeLinear", "QuantizeLinear")
def batch_unary(batcher: Batcher, op: Op) -> Batched | None:
    x, graph = batcher.batched(op.operands[0]), batcher.graph
    parameters = [batcher.same(op, index) for index in range(1, len(op.operands))]
    if any(value and graph.fact(value).size != 1 for value in parameters):
        return None
    return x.holding(graph.rebuild(op, x.value, *parameters)[0], x.axis, x.zeros and op.kind in _KEEPING_ZERO)


@batches(Trait.ELEMENTWISE)
def batch_elementwise(batcher: Batcher, op: Op) -> Lifted | Sequence[Lifted] | None:
    return (batch_unary if is_unary(op, batcher.graph) else batch_broadcasting)(batcher, op)


def batch_broadcasting(batcher: Batcher, op: Op) -> Batched | None:
    graph, result = batcher.graph, batcher.fact(op.results[0])
    operands: list[Lifted] = []
    for value in op.operands:
        x, missing = batcher.get(value), result.rank - batcher.fact(value).rank
        if isinstance(x, Batched) and missing:
            x = x.holding(batcher.with_unit_axes(x.value, (), range(missing)), (x.axis or 0) + missing)
        operands.append(x)
    ragged = [x for x in operands if isinstance(x, Batched) and x.axis is not None]
    if not ragged or (axis := ragged[0].axis) is None:
        return Batched(graph.rebuild(op, *(x.value if isinstance(x, Batched) else x for x in operands))[0])
    if isinstance(length := result.dims[axis], int) and length > 1:
        values = [_stretched(batcher, x, length) if isinstance(x, Batched) else x for x in operands]
        return Batched(graph.rebuild(op, *values)[0])
    first, values = ragged[0], []
    for index, (x, value) in enumerate(zip(operands, op.operands)):
        size = ((1,) * result.rank + batcher.fact(value).dims)[axis - result.rank]
        if not isinstance(x, Batched) or x.axis is None:
            if size != 1:
                raise Refusal("one input has a size that depends on data, and another has not")
            values.append(x.value if isinstance(x, Batched) else x)
            continue
        if x.axis != axis or (size != result.dims[axis] and any(y.count is not x.count for y in ragged)):
            raise Refusal("the sizes of its inputs depend on data in different ways")
        x = like(batcher, x, first)
        values.append(batcher.filled(x, 1) if index and op.kind in ("Div", "Mod") else x.value)
    return first.holding(graph.rebuild(op, *values)[0], axis)


def _stretched(batcher: Batcher, x: Batched, length: int) -> Value:
    """`x`, which broadcasts against a fixed `length`: each image has that many elements, or one."""
    if x.axis is None or x.count is None:
        return x.value
    graph = batcher.graph
    is_single = unsqueezed(graph, graph.emit("Equal", x.count, 1), range(1, graph.fact(x.value).rank))
    one, every = (resized(graph, x.value, x.axis + 1, size) for size in (1, length))
    return chosen(graph, is_single, one, every)


def like(batcher: Batcher, x: Batched, other: Batched) -> Batched:
    """`x` with as much room as `other`, which has the same counts."""
    assert x.axis is not None and other.axis is not None
    graph = batcher.graph
    if graph.fact(x.value).dims[x.axis + 1] == graph.fact(other.value).dims[other.axis + 1]:
        return x
    room = size_of(graph, other.value, other.axis + 1)
    return x.holding(resized(graph, x.value, x.axis + 1, room), x.axis, x.zeros)


def _neutral(batcher: Batcher, x: Batched, kind: str) -> float:
    dtype = batcher.graph.fact(x.value).dtype
    lowest, highest = dtype.limits if dtype is not None and dtype.kind in "iub" else (-np.inf, np.inf)
    neutral = {"Sum": 0, "Prod": 1, "Max": lowest, "Min": highest}.get(
        kind.removeprefix("Reduce").removeprefix("Arg")
    )
    if neutral is None:
        raise Refusal("it works along an axis whose size depends on data")
    return neutral


@batches(*(f"Reduce{name}" for name in ("Sum", "Prod", "Max", "Min", "Mean", "L1", "L2")), "ArgMax", "ArgMin")
def batch_reduction(batcher: Batcher, op: Op) -> Batched | None:
    graph, x, rank = batcher.graph, batcher.batched(op.operands[0]), batcher.fact(op.operands[0]).rank
    finds = op.kind.startswith("Arg")
    given = [graph.attr(op, "axis")] if finds else graph.ints(op, "axes", ())
    if given is None or not rank or (not given and graph.attr(op, "noop_with_empty_axes")):
        return None
    axes = [axis % rank for axis in given or range(rank)]
    where = {"axis": axes[0] + 1} if finds else {"axes": [axis + 1 for axis in axes]}
    if x.axis is None or x.axis not in axes:
        lost = 0 if graph.attr(op, "keepdims") else sum(axis < (x.axis or 0) for axis in axes)
        return x.holding(graph.rebuild(op, x.value, **where)[0], (x.axis or 0) - lost)
    if graph.attr(op, "select_last_index"):
        return None
    return Batched(graph.rebuild(op, batcher.filled(x, _neutral(batcher, x, op.kind)), **where)[0])


@batches("Softmax", "LogSoftmax")
def batch_softmax(batcher: Batcher, op: Op) -> Batched | None:
    graph, x = batcher.graph, batcher.batched(op.operands[0])
    axis = graph.attr(op, "axis") % batcher.fact(op.operands[0]).rank
    if x.axis is not None and (x.axis == axis or (x.axis > axis and graph.version(op) < 13)):
        return None
    return x.holding(graph.rebuild(op, x.value, axis=axis + 1)[0], x.axis)


@batches("MatMul")
def batch_product(batcher: Batcher, op: Op) -> Batched | None:
    x, weights = batcher.batched(op.operands[0]), batcher.same(op, 1)
    if batcher.fact(op.operands[1]).rank != 2 or x.axis == batcher.fact(op.operands[0]).rank - 1:
        return None
    return x.holding(batcher.graph.emit("MatMul", x.value, weights), x.axis)


@batches("Gemm")
def batch_gemm(batcher: Batcher, op: Op) -> Batched | None:
    graph, x, weights, bias = (
        batcher.graph,
        batcher.batched(op.operands[0]),
        batcher.same(op, 1),
        batcher.same(op, 2),
    )
    has_rows = bias is not None and graph.fact(bias).dims[:-1] not in ((), (1,))
    if batcher.batch != 1 or x.axis == 1 or has_rows or graph.attr(op, "transA"):
        return None
    rows = graph.rebuild(op, squeezed(graph, x.value, [0]), weights, bias)[0]
    return x.holding(unsqueezed(graph, rows, [0]), x.axis)


@batches("TopK")
def batch_top_k(batcher: Batcher, op: Op) -> Sequence[Batched] | None:
    graph, x, dims = batcher.graph, batcher.batched(op.operands[0]), batcher.fact(op.results[0]).dims
    axis = graph.attr(op, "axis") % len(dims)
    if x.axis != axis:
        results = graph.rebuild(op, x.value, batcher.same(op, 1), axis=axis + 1)
        return [x.holding(value, x.axis) for value in results]
    count = batcher.with_unit_axes(batcher.whole(op.operands[1]), [0], ())
    room = batcher.capacity(dims[axis], count)
    present = size_of(graph, x.value, axis + 1)
    # The padding comes last and equal values keep their order, so it ranks behind every real element.
    worst = _neutral(batcher, x, "Min" if graph.attr(op, "largest") == 0 else "Max")
    keys = batcher.filled(x, worst)
    if isinstance(room, int) and isinstance(present, int):
        room = min(room, present)
    elif isinstance(room, int):
        keys = resized(graph, keys, axis + 1, greatest(graph, present, room), worst)  # type: ignore
    return [
        Batched(value, axis, count) for value in graph.rebuild(op, keys, vector(graph, [room]), axis=axis + 1)
    ]


@batches("Range")
def batch_range(batcher: Batcher, op: Op) -> Batched | None:
    graph, result = batcher.graph, batcher.fact(op.results[0])
    start, _, step = op.operands
    if graph.scalar(start) != 0 or graph.scalar(step) != 1 or not result.dtype or result.dtype.kind != "i":
        return None
    count = greatest(graph, converted(graph, batcher.whole(op.operands[1]), I64), 0)
    places = converted(graph, iota(graph, batcher.capacity(result.dims[0], count)), result.dtype)
    return Batched(graph.emit("Expand", places, vector(graph, [batcher.batch, 1])), 0, count)


@batches("If")
def batch_branches(batcher: Batcher, op: Op) -> Sequence[Batched]:
    """Both branches run for every image, and the condition chooses."""
    graph, blocks = batcher.graph, [region.block for region in op.regions]
    condition = batcher.reshaped(batcher.whole(op.operands[0]), [])
    for inner in (inner for block in blocks for inner in block.ops):
        indices = batcher.fact(inner.operands[1]) if graph.kind(inner) == "Gather" else None
        is_total = graph.has(inner, Trait.ELEMENTWISE) and graph.kind(inner) not in ("Div", "Mod")
        if (
            not is_total
            and graph.kind(inner) not in _SAFE_IN_BRANCHES
            and (indices is None or indices.value is None)
        ):
            raise Refusal(f"{graph.dialects.describe(inner)[0]} could fail if its branch always ran")
    for block in blocks:
        batcher.run(inner for inner in block.ops if inner is not block.last_op)
    return [
        _choice(batcher, condition, batcher.batched(first), batcher.batched(second))
        for first, second in zip(*map(yielded_by, blocks))
    ]


def _choice(batcher: Batcher, condition: Value, first: Batched, second: Batched) -> Batched:
    graph, both = batcher.graph, (first, second)
    shapes = [graph.fact(x.value).dims[1:] for x in both]
    axes = {x.axis for x in both if x.axis is not None}
    axes |= {axis for axis, (a, b) in enumerate(zip(*shapes)) if a != b}
    if len(axes) > 1 or len(shapes[0]) != len(shapes[1]):
        raise Refusal("its branches differ in more than one size")
    mask = unsqueezed(graph, condition, range(1, len(shapes[0]) + 1))
    if not axes:
        return Batched(chosen(graph, mask, first.value, second.value))
    (axis,) = axes
    sizes = [size_of(graph, x.value, axis + 1) for x in both]
    counts = [x.count or (np.int64(size) if isinstance(size, int) else size) for x, size in zip(both, sizes)]
    count = graph.emit("Where", condition, *counts)
    room = max(sizes) if all(isinstance(size, int) for size in sizes) else longest(graph, count)  # type: ignore
    return Batched(chosen(graph, mask, *(resized(graph, x.value, axis + 1, room) for x in both)), axis, count)
