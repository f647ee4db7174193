"""Batching rules for operators that read or write by index."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values import dim
from ...values.dtypes import I64
from ..framework.graph import Op, Value
from .arithmetic import like
from .batcher import MAX_ROWS, Batched, Batcher, Refusal, batches
from .paddings import (
    converted,
    greatest,
    iota,
    least,
    longest,
    moved,
    padded,
    size_of,
    sliced,
    squeezed,
    unsqueezed,
)


def with_image_numbers(batcher: Batcher, indices: Value) -> Value:
    """Each tuple of indices, on the last axis, preceded by the number of its image."""
    graph = batcher.graph
    images = unsqueezed(graph, iota(graph, size_of(graph, indices, 0)), range(1, graph.fact(indices).rank))
    shape = graph.emit("Shape", sliced(graph, indices, -1, 0, 1))
    return graph.emit("Concat", graph.emit("Expand", images, shape), indices, axis=-1)


def taken(batcher: Batcher, data: Value, indices: Value, axis: int) -> Value:
    """Gather, with other data and other indices for each image."""
    graph, rank = batcher.graph, batcher.graph.fact(indices).rank - 1
    if batcher.batch == 1:
        return graph.emit("Gather", data, graph.emit("Squeeze", indices, axes=[0]), axis=axis + 1)
    if rank == 1 and graph.fact(data).rank == 2:
        return graph.emit("GatherElements", data, indices, axis=1)
    tuples = with_image_numbers(batcher, unsqueezed(graph, indices, [rank + 1]))
    found = graph.emit("GatherND", moved(graph, data, axis + 1, 1), tuples)
    for _ in range(axis):
        found = moved(graph, found, rank + axis, 1)
    return found


def rows_of(batcher: Batcher, whole: Value, axis: int, offset: int = 0) -> Value:
    """The parts of `whole` along `axis`, one for each trip."""
    graph, trips = batcher.graph, batcher.batch
    batcher.reads_rows = True
    size = trips if isinstance(trips, int) else graph.fact(trips).item
    if offset or graph.fact(whole).dims[axis] != size:
        end = trips + offset if isinstance(trips, int) else graph.emit("Add", trips, offset)
        whole = sliced(graph, whole, axis, offset, end)
    return moved(graph, whole, axis, 0)


def _usable(batcher: Batcher, op: Op, data: Batched, axis: int) -> tuple[Value, Batched]:
    """The data and indices of a gather on one axis, such that the padding of the indices does no harm."""
    graph, indices = batcher.graph, batcher.batched(op.operands[1])
    indices = indices.holding(converted(graph, indices.value, I64), indices.axis, indices.zeros)
    value, known = data.value, graph.fact(data.value)
    may_be_empty = indices.axis is not None and not dim.bounds(known.dims[axis + 1])[0]
    if batcher.fact(op.operands[1]).value_range[0] < 0 and (may_be_empty or data.axis == axis):
        size: Any = size_of(graph, value, axis + 1)
        if data.axis == axis and data.count is not None:
            size = unsqueezed(graph, data.count, range(1, graph.fact(indices.value).rank))
        wrapped = graph.emit("Add", indices.value, size)
        wrapped = graph.emit("Where", graph.emit("Less", indices.value, 0), wrapped, indices.value)
        indices = indices._replace(value=wrapped)
    if may_be_empty:
        value = padded(graph, value, known.rank, axis + 1, 1)
    return value, indices._replace(value=batcher.filled(indices, 0))


@batches("Gather")
def batch_gather(batcher: Batcher, op: Op) -> Batched | None:
    graph, (data, indices) = batcher.graph, map(batcher.get, op.operands)
    axis, rank = graph.attr(op, "axis") % batcher.fact(op.operands[0]).rank, batcher.fact(op.operands[1]).rank
    offset = batcher.counter_offset(op.operands[1])
    if isinstance(data, Value) and offset is not None and offset >= 0:
        rows = rows_of(batcher, data, axis, offset)
        return Batched(batcher.with_unit_axes(rows, (), range(axis, axis + rank)))
    is_table = isinstance(data, Value) and dim.bounds(graph.fact(data).dims[axis])[0] > 0
    if is_table and isinstance(indices, Batched):
        found = graph.emit("Gather", data, batcher.filled(indices, 0), axis=axis)
        return indices.holding(moved(graph, found, axis, 0), axis + (indices.axis or 0))
    data = batcher.batched(op.operands[0])
    other = None if data.axis in (None, axis) else data.axis + (rank - 1) * (data.axis > axis)  # type: ignore
    if isinstance(indices, Value) and data.axis != axis:
        return data.holding(graph.emit("Gather", data.value, indices, axis=axis + 1), other, data.zeros)
    value, indices = _usable(batcher, op, data, axis)
    found = taken(batcher, value, indices.value, axis)
    if other is None:
        return indices.holding(found, axis + (indices.axis or 0))
    return data.holding(found, other) if indices.axis is None else None


@batches("GatherElements")
def batch_gather_elements(batcher: Batcher, op: Op) -> Batched | None:
    graph, data = batcher.graph, batcher.batched(op.operands[0])
    axis = graph.attr(op, "axis") % batcher.fact(op.operands[0]).rank
    value, indices = _usable(batcher, op, data, axis)
    if {data.axis, indices.axis} - {None, axis}:
        return None
    return indices.holding(graph.emit("GatherElements", value, indices.value, axis=axis + 1), axis)


@batches("GatherND")
def batch_gather_nd(batcher: Batcher, op: Op) -> Batched | None:
    graph, (data, indices) = batcher.graph, map(batcher.batched, op.operands)
    known = batcher.fact(op.operands[1])
    depth, value = known.dims[-1], data.value
    if graph.attr(op, "batch_dims") or not isinstance(depth, int) or (data.axis or 0) >= depth:
        return None
    sizes = graph.fact(value).dims[1 : depth + 1]
    empty = [axis for axis, size in enumerate(sizes) if indices.axis is not None and not dim.bounds(size)[0]]
    if (empty or data.axis is not None) and known.value_range[0] < 0:
        raise Refusal("an index may be negative, and so count from the end of the padding")
    for axis in empty:
        value = padded(graph, value, graph.fact(value).rank, axis + 1, 1)
    tuples = with_image_numbers(batcher, batcher.filled(indices, 0))
    return indices.holding(graph.emit("GatherND", value, tuples), indices.axis)


def scattered(batcher: Batcher, op: Op, data: Value, indices: Batched, updates: Batched) -> Value:
    """One ScatterND for all images, whose `indices` do not meet. Padding goes to a spare row."""
    graph = batcher.graph
    if indices.axis != updates.axis:
        raise Refusal("the sizes of its indices and updates depend on data in different ways")
    if indices.axis is None:
        return graph.rebuild(op, data, indices.value, updates.value)[0]
    known, depth = graph.fact(data), graph.fact(indices.value).dims[-1]
    if not isinstance(depth, int) or not all(dim.bounds(size)[0] for size in known.dims[1:depth]):
        raise Refusal("the tensor that it writes to may be empty")
    where = batcher.filled(indices, graph.constant([-1] + [0] * (depth - 1)))
    roomy = graph.rebuild(
        op, padded(graph, data, known.rank, 0, 1), where, like(batcher, updates, indices).value
    )
    return sliced(graph, roomy[0], 0, 0, -1)


@batches("ScatterND")
def batch_scatter_nd(batcher: Batcher, op: Op) -> Batched:
    indices, updates = map(batcher.batched, op.operands[1:])
    indices = indices.holding(with_image_numbers(batcher, indices.value), indices.axis)
    data = batcher.batched(op.operands[0])
    if data.axis is not None and (data.axis != 0 or batcher.fact(op.operands[1]).value_range[0] < 0):
        raise Refusal("the size of the tensor that it writes to depends on data")
    return data.holding(scattered(batcher, op, data.value, indices, updates), data.axis)


@batches("Slice")
def slice_row(batcher: Batcher, op: Op) -> Batched | None:
    """x[i : i + 1], and any other slice from the counter on that is known to have one element."""
    graph, data = batcher.graph, batcher.get(op.operands[0])
    starts, ends = (_elements(batcher, value) for value in op.operands[1:3])
    axes, steps = graph.ints(op, "axes", range(len(starts))), graph.ints(op, "steps", [1] * len(starts))
    offsets = [None if isinstance(start, int) else batcher.counter_offset(start) for start in starts]
    moving = [index for index, start in enumerate(starts) if not isinstance(start, int)]
    if not isinstance(data, Value) or not axes or not steps or len(moving) != 1 or len(ends) != len(starts):
        return None
    (index,), dims = moving, graph.fact(data).dims
    axis, offset, end = axes[index] % len(dims), offsets[index], ends[index]
    if offset is None or offset < 0 or steps[index] < 0:
        return None
    trips = batcher.batch if isinstance(batcher.batch, int) else graph.fact(batcher.batch).item
    is_within = trips is not None and dim.at_most(trips + offset, dims[axis])
    is_next = not isinstance(end, int) and batcher.counter_offset(end) == offset + 1
    is_one = graph.forced_sizes.get((op.results[0], axis), batcher.fact(op.results[0]).dims[axis]) == 1
    if not is_one and not (is_within and is_next):
        raise Refusal("it is not known to take one row in each trip")
    rest = [[item for at, item in enumerate(items) if at != index] for items in (starts, ends, axes, steps)]
    if not all(isinstance(item, int) for item in rest[1]):
        return None
    rows = rows_of(batcher, graph.emit("Slice", data, *rest) if rest[0] else data, axis, offset)
    return Batched(batcher.with_unit_axes(rows, (), [axis]))


def _elements(batcher: Batcher, vector: Value) -> list[int | Value]:
    """Each as a number, or as a tensor of one element. Empty if there is no such list."""
    known, joined = batcher.fact(vector), batcher.graph.producer(vector, "Concat", "Cast")
    if known.ints is not None or known.size == 1:
        return [vector] if known.ints is None else list(known.ints)
    parts = [_elements(batcher, part) for part in joined.operands] if joined else []
    return [element for part in parts for element in part] if all(parts) else []


@batches("Slice")
def batch_slice(batcher: Batcher, op: Op) -> Batched | None:
    graph, x, dims = batcher.graph, batcher.batched(op.operands[0]), batcher.fact(op.results[0]).dims
    starts, ends = (_elements(batcher, value) for value in op.operands[1:3])
    axes, steps = graph.ints(op, "axes", range(len(starts))), graph.ints(op, "steps", [1] * len(starts))
    if not axes or not steps or not len(axes) == len(starts) == len(ends):
        return None
    for start, end, axis, step in zip(starts, ends, [axis % len(dims) for axis in axes], steps):
        low, high = (at if isinstance(at, int) else batcher.get(at) for at in (start, end))
        if axis != x.axis and not isinstance(low, Batched) and not isinstance(high, Batched):
            bounds = [
                [at] if isinstance(at, int) else converted(graph, graph.emit("Reshape", at, [1]), I64)
                for at in (low, high)
            ]
            x = x.holding(graph.emit("Slice", x.value, *bounds, [axis + 1], [step]), x.axis, x.zeros)
        elif start == 0 and step == 1 and x.axis in (None, axis):
            x = _prefix(batcher, x, axis, end)
        else:
            raise Refusal("along a size that depends on data, only the first elements can be taken")
    return x


def _prefix(batcher: Batcher, x: Batched, axis: int, end: int | Value) -> Batched:
    graph = batcher.graph
    length: Any = x.count or size_of(graph, x.value, axis + 1)
    if isinstance(end, int) and end >= 0:
        if ("prefix", length, end) not in batcher.shared:
            batcher.shared["prefix", length, end] = least(graph, length, end)
        return Batched(
            sliced(graph, x.value, axis + 1, 0, end), axis, batcher.shared["prefix", length, end], x.zeros
        )
    if isinstance(end, int):
        return Batched(x.value, axis, greatest(graph, graph.emit("Add", length, end), 0))
    if ("prefix", length, end) not in batcher.shared:
        count = converted(graph, batcher.reshaped(batcher.whole(end), []), I64)
        if batcher.fact(end).value_range[0] < 0:
            wrapped = greatest(graph, graph.emit("Add", count, length), 0)
            count = graph.emit("Where", graph.emit("Less", count, 0), wrapped, count)
        batcher.shared["prefix", length, end] = least(graph, count, length)
    return Batched(x.value, axis, batcher.shared["prefix", length, end])


@batches("SequenceAt")
def batch_member(batcher: Batcher, op: Op) -> Batched | None:
    """Member i of a sequence that was split from one tensor."""
    graph, emit = batcher.graph, batcher.graph.emit
    split = graph.producer(batcher.same(op, 0), "SplitToSequence")
    if split is None or batcher.counter_offset(op.operands[1]) != 0:
        return None
    whole, lengths = split.operands[0], graph.operand(split, 1)
    rank = graph.fact(whole).rank
    axis = graph.attr(split, "axis") % rank
    if lengths is None or (graph.fact(lengths).rank == 0 and graph.scalar(lengths) == 1):
        return Batched(
            batcher.with_unit_axes(rows_of(batcher, whole, axis), (), [axis] * graph.attr(split, "keepdims"))
        )
    if graph.fact(lengths).rank != 1:
        return None
    most = graph.fact(lengths).value_range[1]
    count = rows_of(batcher, converted(graph, lengths, I64), 0)
    places = iota(graph, int(most) if most <= MAX_ROWS else longest(graph, count))
    where = emit("Add", unsqueezed(graph, emit("CumSum", count, np.int64(0), exclusive=1), [1]), places)
    found = emit(
        "Gather", padded(graph, whole, rank, axis, 1), batcher.filled(Batched(where, 0, count), -1), axis=axis
    )
    return Batched(moved(graph, found, axis, 0), axis, count, zeros=True)


@batches("RoiAlign")
def batch_roi_align(batcher: Batcher, op: Op) -> Batched | None:
    """Padding becomes an empty box in the first image."""
    graph, features = batcher.graph, batcher.get(op.operands[0])
    boxes, images = map(batcher.batched, op.operands[1:])
    if batcher.batch != 1 or boxes.axis != images.axis or boxes.axis not in (None, 0):
        return None
    if isinstance(features, Batched):
        features = squeezed(graph, batcher.whole(op.operands[0]), [0])
    if boxes.axis is not None and not dim.bounds(graph.fact(features).dims[0])[0]:
        raise Refusal("there may be no image for its padding to read")
    images = images if images.axis is None else like(batcher, images, boxes)
    inputs = (squeezed(graph, batcher.filled(x, 0), [0]) for x in (boxes, images))
    return boxes.holding(unsqueezed(graph, graph.rebuild(op, features, *inputs)[0], [0]), 0)
