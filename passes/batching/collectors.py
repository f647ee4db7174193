"""The ways in which a loop collects its results in a carried value, each done at once for all trips."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...values import dim
from ...values.dtypes import I32, I64
from ..control.loop_view import Carried
from ..framework.graph import Graph, Op, Value
from .axis_views import RESHAPING
from .batcher import Batched, Batcher, Refusal
from .gathers import scattered
from .layout import concatenated
from .paddings import greatest, longest, merged, moved, resized, size_of, sliced, unsqueezed

Replacements = dict[Value, Value]


def collect(batcher: Batcher, slot: Carried) -> Replacements:
    """What stands for the final value of `slot`, or for the results of its readers."""
    graph = batcher.graph
    update = graph.producer(slot.yielded, *_COLLECTORS)
    found = update and _COLLECTORS[update.kind](batcher, slot, update)
    if found is None:
        raise Refusal(
            f"carried value {slot.result.index} is not a counter, and does not just collect results"
        )
    return found


def _joined(batcher: Batcher, x: Batched, axis: int) -> Value:
    """The values of all trips, one after another along `axis`."""
    graph = batcher.graph
    value = merged(graph, moved(graph, x.value if x.axis == axis else batcher.uniform(x), axis + 1, 1))
    if x.axis == axis and x.count is not None:
        places = Batched(moved(graph, x.value, axis + 1, 1), 0, x.count)
        mask = graph.emit("Reshape", batcher.in_use(places), [-1])
        value = graph.emit(
            "Gather", value, graph.emit("Squeeze", graph.emit("NonZero", mask), axes=[0]), axis=0
        )
    return moved(graph, value, 0, axis)


def _after(graph: Graph, initial: Value, rest: Value, axis: int) -> Value:
    old, new = list(graph.fact(initial).dims), list(graph.fact(rest).dims)
    new[axis] = 0
    return rest if old == new else graph.emit("Concat", initial, rest, axis=axis)


def _by_concat(batcher: Batcher, slot: Carried, update: Op) -> Replacements | None:
    graph, rank = batcher.graph, batcher.fact(slot.yielded).rank
    axis = graph.attr(update, "axis") % rank
    if len(update.operands) < 2:
        return None
    if update.operands[0] is not slot.argument:
        return _by_widening(batcher, slot, update, axis) if len(update.operands) == 2 else None
    rest = _joined(batcher, concatenated(batcher, update.operands[1:], axis), axis)
    return {slot.result: _after(graph, slot.initial, rest, axis)}


def _by_widening(batcher: Batcher, slot: Carried, update: Op, axis: int) -> Replacements | None:
    """concat(pad(all), pad(new)), both padded to the longer: in the end all are as long as the longest."""
    graph, new = batcher.graph, update.operands[1]
    wrapper = graph.producer(new, "Unsqueeze")
    if wrapper is not None and graph.ints(wrapper, "axes") != (axis,):
        return None
    old = _padding_of(batcher, update.operands[0])
    item = _padding_of(batcher, wrapper.operands[0] if wrapper else new)
    if old is None or item is None or old[0] is not slot.argument or old[2] != item[2]:
        return None
    (_, wide, fill), x = old, batcher.batched(item[0])
    if x.axis != item[1] or x.axis is None or x.count is None:
        return None
    lengths = batcher.fact(slot.argument).dims[wide], batcher.fact(item[0]).dims[x.axis]
    if wrapper is not None:
        x = x.holding(batcher.with_unit_axes(x.value, (), [axis]), x.axis + (axis <= x.axis), x.zeros)
    widths = [batcher.fact(value).dims[wide] for value in update.operands]
    if x.axis != wide or wide == axis or not any(_is_maximum(width, *lengths) for width in widths):
        return None
    width = greatest(graph, longest(graph, x.count), size_of(graph, slot.initial, wide))  # type: ignore
    rest = _joined(batcher, Batched(resized(graph, batcher.filled(x, fill), wide + 1, width, fill)), axis)
    if graph.fact(slot.initial).dims[axis] == 0:
        return {slot.result: rest}
    return {
        slot.result: graph.emit("Concat", resized(graph, slot.initial, wide, width, fill), rest, axis=axis)
    }


def _is_maximum(size: dim.Dim, a: dim.Dim, b: dim.Dim) -> bool:
    return size in (dim.maximum(a, b), a + dim.maximum(b - a, 0), b + dim.maximum(a - b, 0))


def _padding_of(batcher: Batcher, value: Value) -> tuple[Value, int, float] | None:
    """The source, axis and filler, if `value` is another tensor padded at the end of one axis."""
    graph = batcher.graph
    op = graph.producer(value, "Pad", "Concat")
    if op is None:
        return None
    source, rank = op.operands[0], batcher.fact(value).rank
    if op.kind == "Concat":
        fill = graph.scalar(op.operands[1]) if len(op.operands) == 2 else None
        return None if fill is None else (source, graph.attr(op, "axis") % rank, fill)
    pads, axes = batcher.fact(op.operands[1]).items, graph.ints(op, "axes", range(rank))
    fill = graph.scalar(op.operands[2]) if graph.operand(op, 2) else 0
    if pads is None or not axes or fill is None or graph.attr(op, "mode") != "constant":
        return None
    used = [index - len(axes) for index, amount in enumerate(pads) if amount != 0]
    return (source, axes[used[0]] % rank, fill) if len(used) == 1 and used[0] >= 0 else None


def _by_sequence(batcher: Batcher, slot: Carried, update: Op) -> Replacements | None:
    graph, position = batcher.graph, batcher.graph.operand(update, 2)
    if update.operands[0] is not slot.argument or graph.fact(slot.initial).length != 0:
        return None
    if position is not None and batcher.counter_offset(position) != 0:
        return None
    x, rank = batcher.batched(update.operands[1]), batcher.fact(update.operands[1]).rank
    readers, found = graph.users(slot.result), {}
    for reader in readers:
        if op := graph.producer(next(iter(reader.results), None), "ConcatFromSequence"):
            axis = graph.attr(op, "axis")
            stacks = graph.attr(op, "new_axis")
            found[op.results[0]] = (
                moved(graph, batcher.uniform(x), 0, axis) if stacks else _joined(batcher, x, axis % rank)
            )
    if len(found) < len(readers) and x.axis is None:
        found[slot.result] = graph.emit("SplitToSequence", x.value, axis=0, keepdims=0)
    elif len(found) < len(readers) and x.axis is not None:
        found[slot.result] = graph.emit("SplitToSequence", _joined(batcher, x, x.axis), x.count, axis=x.axis)
    return found


def _is_counter_throughout(batcher: Batcher, value: Value) -> bool:
    while op := batcher.graph.producer(value, "Expand", "Tile", *RESHAPING):
        value = op.operands[0]
    return batcher.counter_offset(value) == 0


def _by_scatter(batcher: Batcher, slot: Carried, update: Op) -> Replacements | None:
    """Each trip writes to the row that has its number."""
    graph, (buffer, indices, updates) = batcher.graph, update.operands
    leading, joined = indices, graph.producer(indices, "Concat")
    by_tuples = update.kind == "ScatterND"
    if by_tuples and joined and graph.attr(joined, "axis") in (-1, batcher.fact(indices).rank - 1):
        leading = joined.operands[0]
    if buffer is not slot.argument or not _is_counter_throughout(batcher, leading):
        return None
    dims, trips = graph.fact(slot.initial).dims, batcher.batch
    axis = 0 if by_tuples else graph.attr(update, "axis") % len(dims)
    row = (*dims[:axis], 1, *dims[axis + 1 :])
    is_one_row = batcher.fact(indices).size == 1 if by_tuples else batcher.fact(updates).dims == row
    if not is_one_row or graph.attr(update, "reduction") not in (None, "none"):
        if not by_tuples:
            return None
        return {
            slot.result: scattered(batcher, update, slot.initial, *map(batcher.batched, (indices, updates)))
        }
    extra = range(batcher.fact(indices).rank - 1) if by_tuples else [axis]
    rows = batcher.with_unit_axes(batcher.uniform(batcher.batched(updates)), extra, ())
    rows = moved(graph, rows, 0, axis)
    if dims[axis] != (trips if isinstance(trips, int) else graph.fact(trips).item):
        rows = graph.emit(
            "Concat", rows, sliced(graph, slot.initial, axis, trips, np.iinfo(np.int64).max), axis=axis
        )
    return {slot.result: rows}


def _by_reduction(batcher: Batcher, slot: Carried, update: Op) -> Replacements | None:
    """A running sum, maximum or minimum of integers, such as the longest result."""
    graph, known = batcher.graph, batcher.graph.fact(slot.initial)
    others = [value for value in update.operands if value is not slot.argument]
    if (len(update.operands), len(others)) != (2, 1) or known.dtype not in (I32, I64):
        return None
    if batcher.fact(others[0]).dims != known.dims:
        return None
    terms = graph.emit("Concat", unsqueezed(graph, slot.initial, [0]), batcher.whole(others[0]), axis=0)
    kind = "ReduceSum" if update.kind == "Add" else f"Reduce{update.kind}"
    return {slot.result: graph.emit(kind, terms, axes=[0], keepdims=0)}


_COLLECTORS: dict[str, Callable[[Batcher, Carried, Op], Replacements | None]] = {
    "Concat": _by_concat,
    "SequenceInsert": _by_sequence,
    **dict.fromkeys(("ScatterND", "ScatterElements"), _by_scatter),
    **dict.fromkeys(("Add", "Max", "Min"), _by_reduction),
}
