"""Batching rules for operators that read or change shapes, and that join or pad tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...values import dim
from ...values.dtypes import I64
from ..framework.graph import Op, Value
from .arithmetic import like
from .batcher import Batched, Batcher, Lifted, Refusal, batches
from .gathers import taken
from .paddings import Size, compaction, iota, least, resized, size_of, sliced, unsqueezed, vector


@batches("Shape", "Size")
def batch_shape(batcher: Batcher, op: Op) -> Lifted:
    graph, x, rank = batcher.graph, batcher.batched(op.operands[0]), batcher.fact(op.operands[0]).rank
    axes = range(rank)[graph.attr(op, "start") : graph.attr(op, "end")]
    sizes: list[Size] = [0 if axis == x.axis else size_of(graph, x.value, axis + 1) for axis in axes]
    if x.count is None or x.axis not in axes:
        shape = vector(graph, sizes)
        return shape if op.kind == "Shape" else graph.emit("ReduceProd", shape, keepdims=0)
    shape = unsqueezed(graph, x.count, [1])
    if len(axes) > 1:
        shape = graph.emit("Where", np.array([axis == x.axis for axis in axes]), shape, vector(graph, sizes))
    elif op.kind == "Size":
        return Batched(x.count)
    return Batched(shape if op.kind == "Shape" else graph.emit("ReduceProd", shape, axes=[1], keepdims=0))


def _entry(batcher: Batcher, value: Value, index: int) -> Value:
    """One element of each image's vector of sizes."""
    graph = batcher.graph
    if joined := graph.producer(value, "Concat"):
        for part in joined.operands:
            length = batcher.fact(part).dims[0]
            if not isinstance(length, int):
                break
            if index < length:
                return _entry(batcher, part, index)
            index -= length
        else:
            raise Refusal("a vector of sizes is too short")
        raise Refusal("a vector of sizes has an unknown length")
    return graph.emit("Gather", batcher.whole(value), np.int64(index), axis=1)


@batches("Squeeze", "Unsqueeze")
def batch_unit_axes(batcher: Batcher, op: Op) -> Batched | None:
    x, given = batcher.batched(op.operands[0]), batcher.graph.ints(op, "axes")
    rank = max(batcher.fact(value).rank for value in (op.operands[0], op.results[0]))
    if not given:
        return None
    axes = sorted(axis % rank for axis in given)
    kept = [axis for axis in range(rank) if axis not in axes]
    if op.kind == "Unsqueeze":
        axis = None if x.axis is None else kept[x.axis]
        return x.holding(batcher.with_unit_axes(x.value, (), axes), axis, x.zeros)
    if x.axis is not None and x.axis in axes:
        x = Batched(resized(batcher.graph, x.value, x.axis + 1, 1))
    axis = None if x.axis is None else kept.index(x.axis)
    return x.holding(batcher.with_unit_axes(x.value, axes, ()), axis, x.zeros)


@batches("Reshape", "Flatten", "Squeeze")
def batch_reshape(batcher: Batcher, op: Op) -> Batched | None:
    graph, x = batcher.graph, batcher.batched(op.operands[0])
    old, new = batcher.fact(op.operands[0]).dims, batcher.fact(op.results[0]).dims
    open_axes = [axis for axis, size in enumerate(new) if not isinstance(size, int)]
    if x.axis is None and not open_axes:
        return Batched(batcher.reshaped(x.value, new))  # type: ignore
    if [size for size in old if size != 1] == [size for size in new if size != 1]:
        long_axes = [axis for axis, size in enumerate(new) if size != 1]
        units = [[axis for axis, size in enumerate(dims) if size == 1] for dims in (old, new)]
        axis = None if x.axis is None else long_axes[sum(size != 1 for size in old[: x.axis])]
        return x.holding(batcher.with_unit_axes(x.value, *units), axis, x.zeros)
    others = dim.product(size for size in new if isinstance(size, int))
    if len(open_axes) != 1 or not isinstance(others, int) or not others:
        return None
    (axis,) = open_axes
    total = dim.product(graph.fact(x.value).dims[1:])
    sizes: list[Any] = list(new)
    if isinstance(total, int):
        sizes[axis] = total // others
    else:
        shape = sliced(graph, graph.emit("Shape", x.value), 0, 1, len(old) + 1)
        sizes[axis] = graph.emit("Div", graph.emit("ReduceProd", shape, keepdims=0), others)
    if x.axis is None:
        return Batched(batcher.reshaped(x.value, sizes))
    before, after = dim.product(old[: x.axis]), dim.product(old[x.axis + 1 :])
    factor = dim.exact_div(before * after, others)
    if before != dim.product(new[:axis]) or not isinstance(factor, int) or factor * others != before * after:
        return None
    count = x.count if factor == 1 else graph.emit("Mul", x.count, factor)
    return Batched(batcher.reshaped(x.value, sizes), axis, count, x.zeros)


@batches("Transpose")
def batch_transpose(batcher: Batcher, op: Op) -> Batched:
    graph, x = batcher.graph, batcher.batched(op.operands[0])
    order = graph.attr(op, "perm") or range(batcher.fact(op.operands[0]).rank)[::-1]
    value = graph.emit("Transpose", x.value, perm=[0, *(axis + 1 for axis in order)])
    return x.holding(value, None if x.axis is None else order.index(x.axis), x.zeros)


@batches("Split")
def batch_split(batcher: Batcher, op: Op) -> Sequence[Batched] | None:
    graph, x = batcher.graph, batcher.batched(op.operands[0])
    axis = graph.attr(op, "axis") % batcher.fact(op.operands[0]).rank
    if axis == x.axis:
        return None
    parts = graph.rebuild(op, x.value, batcher.same(op, 1), axis=axis + 1) if op.operands[1:] else None
    return [x.holding(part, x.axis, x.zeros) for part in parts or graph.rebuild(op, x.value, axis=axis + 1)]


@batches("Tile")
def batch_tile(batcher: Batcher, op: Op) -> Lifted | Sequence[Lifted] | None:
    graph, repeats = batcher.graph, batcher.get(op.operands[1])
    if isinstance(repeats, Batched):
        return batch_expand(batcher, op) if batcher.fact(op.operands[0]).size == 1 else None
    return Batched(
        graph.emit("Tile", batcher.whole(op.operands[0]), graph.emit("Concat", [1], repeats, axis=0))
    )


@batches("Expand", "ConstantOfShape")
def batch_expand(batcher: Batcher, op: Op) -> Lifted | None:
    graph, dims, shape = batcher.graph, batcher.fact(op.results[0]).dims, op.operands[-1]
    if op.kind == "ConstantOfShape":
        fill = graph.attr(op, "value")
        single = graph.constant(np.float32(0) if fill is None else fill.array.reshape(()))
        x, old = Batched(unsqueezed(graph, single, [0])), ()
    else:
        x, old = batcher.batched(op.operands[0]), batcher.fact(op.operands[0]).dims
    missing = len(dims) - len(old)
    old = (1,) * missing + old
    x = x.holding(batcher.with_unit_axes(x.value, (), range(missing)), (x.axis or 0) + missing, x.zeros)
    sizes: list[Size] = []
    length, same = batcher.fact(shape).dims[0], batcher.get(shape)
    for axis, size in enumerate(dims):
        if size == old[axis] or isinstance(size, int):
            if axis == x.axis and size != old[axis]:
                return None
            sizes.append(1 if size == old[axis] else size)  # type: ignore
        elif old[axis] != 1 or not isinstance(length, int):
            return None
        elif isinstance(same, Value):
            sizes.append(graph.emit("Gather", same, np.int64(axis - len(dims))))
        elif x.axis is None:
            count = _entry(batcher, shape, axis - len(dims) + length)
            sizes.append(batcher.capacity(size, count))
            x = Batched(x.value, axis, count)
        else:
            return None
    return x.holding(graph.emit("Expand", x.value, vector(graph, [batcher.batch, *sizes])), x.axis, x.zeros)


def _lengthened(batcher: Batcher, x: Batched, axis: int, more: Any, fill: Any, size: dim.Dim) -> Batched:
    """`x` followed on `axis` by `more` elements, which may differ between images, to give `size`."""
    graph, length = batcher.graph, x.count or size_of(batcher.graph, x.value, axis + 1)
    count = graph.emit("Add", more, length)
    value = resized(graph, batcher.filled(x, fill), axis + 1, batcher.capacity(size, count), fill)
    return Batched(value, axis, count)


@batches("Pad")
def batch_pad(batcher: Batcher, op: Op) -> Batched | None:
    graph, x, dims = batcher.graph, batcher.batched(op.operands[0]), batcher.fact(op.results[0]).dims
    pads, axes = batcher.fact(op.operands[1]).items, graph.ints(op, "axes", range(len(dims)))
    if pads is None or axes is None or graph.attr(op, "mode") != "constant":
        return None
    given = batcher.same(op, 2)
    fill = 0 if given is None else graph.scalar(given)
    fill = given if fill is None else fill
    fixed = [0] * (2 * len(dims) + 2)
    for index, amount in enumerate(pads):
        axis, at_end = axes[index % len(axes)] % len(dims), index >= len(axes)
        if isinstance(amount, int) and (axis != x.axis or (amount == 0 and not at_end)):
            fixed[axis + 1 + at_end * (len(dims) + 1)] = amount
        elif not at_end and isinstance(amount, int) and amount > 0:
            fixed[axis + 1] = amount
        elif at_end and x.axis in (None, axis) and fixed[axis + 1] >= 0:
            x = _lengthened(batcher, x, axis, _entry(batcher, op.operands[1], index), fill, dims[axis])
        else:
            raise Refusal("it pads by amounts that depend on data, and not just at the end of one axis")
    if not any(fixed):
        return x
    value = graph.emit("Pad", x.value, fixed, fill)
    if x.axis is None or not fixed[x.axis + 1]:
        return x.holding(value, x.axis)
    return Batched(value, x.axis, graph.emit("Add", x.count, fixed[x.axis + 1]))


@batches("Concat")
def batch_concat(batcher: Batcher, op: Op) -> Batched:
    dims = batcher.fact(op.results[0]).dims
    axis = batcher.graph.attr(op, "axis") % len(dims)
    return concatenated(batcher, op.operands, axis, dims[axis])


def concatenated(
    batcher: Batcher, values: Sequence[Value], axis: int, total: dim.Dim | None = None
) -> Batched:
    """`total` is the size of the result on `axis`, where inference knows more than the sum says."""
    graph, parts = batcher.graph, [batcher.batched(value) for value in values]
    ragged, first = {x.axis for x in parts}, parts[0]
    if len(parts) == 1:
        return first
    if ragged == {None}:
        return Batched(graph.emit("Concat", *(x.value for x in parts), axis=axis + 1))
    if len(ragged) == 1 and first.axis != axis:
        joined = graph.emit("Concat", *(like(batcher, x, first).value for x in parts), axis=axis + 1)
        return first.holding(joined, first.axis, all(x.zeros for x in parts))
    if ragged - {None, axis}:
        raise Refusal("the sizes of its inputs depend on data in different ways")
    if sum(x.count is not None for x in parts) > 2:
        return _packed(batcher, parts, axis)
    size = batcher.fact(values[0]).dims[axis]
    for index, (value, part) in enumerate(zip(values[1:], parts[1:]), 2):
        size += batcher.fact(value).dims[axis]
        room = total if total is not None and index == len(parts) else size
        if part.count is not None and (fill := graph.scalar(value)) is not None:
            first = _lengthened(batcher, first, axis, part.count, fill, room)
        else:
            first = _appended(batcher, first, part, axis, room)
    return first


def _packed(batcher: Batcher, parts: Sequence[Batched], axis: int) -> Batched:
    """Many parts at once: all are joined with their padding, which then moves to the end."""
    graph, masks = batcher.graph, []
    for x in parts:
        room = size_of(graph, x.value, axis + 1)
        count = x.count or graph.emit("Expand", vector(graph, [room]), vector(graph, [batcher.batch]))
        masks.append(graph.emit("Less", iota(graph, room), unsqueezed(graph, count, [1])))
    order, count = compaction(graph, graph.emit("Concat", *masks, axis=1))
    joined = graph.emit("Concat", *(x.value for x in parts), axis=axis + 1)
    return Batched(taken(batcher, joined, order, axis), axis, count)


def _appended(batcher: Batcher, first: Batched, second: Batched, axis: int, size: dim.Dim) -> Batched:
    graph, emit = batcher.graph, batcher.graph.emit
    joined = emit("Concat", first.value, second.value, axis=axis + 1)
    gap, more = size_of(graph, first.value, axis + 1), second.count or size_of(graph, second.value, axis + 1)
    if first.count is None:
        return Batched(joined, axis, emit("Add", more, gap)) if second.count else Batched(joined)
    count, room = emit("Add", first.count, more), size_of(graph, joined, axis + 1)
    most = dim.bounds(size)[1]
    places = iota(graph, int(min(room, most)) if isinstance(room, int) else room)
    ends = unsqueezed(graph, first.count, [1])
    later = emit("Add", emit("Sub", places, ends), gap)
    last = graph.constant(room - 1, I64) if isinstance(room, int) else emit("Sub", room, 1)
    where = emit("Where", emit("Less", places, ends), places, least(graph, later, last))
    return Batched(taken(batcher, joined, where, axis), axis, count)
