"""TFLite's operators that slice, gather and scatter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...ops.checks import normalize_axis
from ...values.dtypes import BOOL, I32, I64
from ...values.errors import InvalidModelError, UnsupportedError
from .builder import Value
from .elementwise import where
from .step import Step, translates

_END = 2**63 - 1


@translates("SLICE")
def slice_by_size(step: Step) -> Value:
    emit, starts, sizes = step.emit, step.vector(1), step.vector(2)
    return emit(
        "Slice",
        step.input(0),
        starts,
        emit("Where", emit("Less", sizes, 0), _END, emit("Add", starts, sizes)),
    )


class _Plan(NamedTuple):
    """The input's axis for each entry that cuts or drops one, and the new axes of the result."""

    cut: dict[int, int]
    dropped: dict[int, int]
    added: list[int]


def _is_set(step: Step, mask: str, entry: int) -> bool:
    return bool(step.option(f"{mask}Mask") >> entry & 1)


def _plan(step: Step, entries: int, rank: int) -> _Plan:
    plan, axis, place = _Plan({}, {}, []), 0, 0
    ellipses = [entry for entry in range(entries) if _is_set(step, "Ellipsis", entry)]
    new = [entry for entry in range(entries) if _is_set(step, "NewAxis", entry) and entry not in ellipses]
    skipped = rank - (entries - len(ellipses) - len(new))
    if skipped < 0 or len(ellipses) > 1:
        raise InvalidModelError(f"its {entries} entries and their masks do not fit an input of rank {rank}")
    for entry in range(entries):
        if entry in ellipses:
            axis, place = axis + skipped, place + skipped
        elif entry in new:
            plan.added.append(place)
            place += 1
        elif _is_set(step, "ShrinkAxis", entry):
            plan.dropped[entry], axis = axis, axis + 1
        else:
            plan.cut[entry], axis, place = axis, axis + 1, place + 1
    return plan


def _cut(step: Step, x: Value, axes: dict[int, int]) -> Value:
    emit, entries = step.emit, list(axes)
    starts, ends, strides = (emit("Gather", step.vector(index), entries) for index in (1, 2, 3))
    forwards = emit("Greater", strides, 0)

    def masked(given: Value, mask: str, ahead: int, behind: int) -> Value:
        is_open = np.array([_is_set(step, mask, entry) for entry in entries])
        whole = emit("Where", forwards, ahead, behind)
        return whole if is_open.all() else emit("Where", is_open, whole, given) if is_open.any() else given

    starts = masked(starts, "Begin", 0, -1)
    if step.option("Offset"):  # the end counts from the first element that is taken
        sizes = emit("Gather", emit("Shape", x), [*axes.values()])
        first = emit("Where", emit("Less", starts, 0), emit("Add", starts, sizes), starts)
        last = emit("Where", forwards, sizes, emit("Sub", sizes, 1))
        ends = emit("Add", emit("Min", emit("Max", first, emit("Where", forwards, 0, -1)), last), ends)
        ends = emit("Where", emit("Less", ends, 0), -_END, ends)
    return emit("Slice", x, starts, masked(ends, "End", _END, -_END), [*axes.values()], strides)


@translates("STRIDED_SLICE")
def strided_slice(step: Step) -> Value:
    builder, x = step.builder, step.input(0)
    lengths = {builder.dims(step.vector(index))[0] for index in (1, 2, 3)} - {None}
    entries = lengths.pop() if len(lengths) == 1 else None
    if entries is None or entries > 32:
        raise UnsupportedError("begin, end and strides must have one known length, of at most 32")
    step.accept("Offset", "BeginMask", "EndMask")
    plan, strides = _plan(step, entries, builder.rank(x)), builder.known(step.vector(3))
    cut = {
        entry: axis
        for entry, axis in plan.cut.items()
        if not (
            strides and strides[entry] == 1 and _is_set(step, "Begin", entry) and _is_set(step, "End", entry)
        )
    }
    x = _cut(step, x, cut) if cut else x
    for entry, axis in reversed(plan.dropped.items()):
        index = 0 if _is_set(step, "Begin", entry) else step.emit("Gather", step.vector(1), entry)
        x = step.emit("Gather", x, index, axis=axis)
    return step.emit("Unsqueeze", x, plan.added) if plan.added else x


@translates("REVERSE_V2")
def reverse(step: Step) -> Value:
    axes = list(step.constants(1))
    count = len(axes)
    return step.emit("Slice", step.input(0), [-1] * count, [-_END] * count, axes, [-1] * count)


def _indices(step: Step, index: int) -> Value:
    return step.builder.cast(step.stored(index), I64)


@translates("GATHER")
def gather(step: Step) -> Value:
    builder, x, indices = step.builder, step.input(0), step.input(1)
    if not (batch := step.option("BatchDims")):
        return step.emit("Gather", x, indices, axis=step.option("Axis"))
    rank, index_rank = builder.rank(x), builder.rank(indices)
    axis, batch = normalize_axis(step.option("Axis"), rank), batch + index_rank if batch < 0 else batch
    if not 0 <= batch <= min(axis, index_rank):
        raise InvalidModelError(f"{batch} batch axes do not fit axis {axis} and indices of rank {index_rank}")
    x = builder.transposed(x, [*range(batch), axis, *range(batch, axis), *range(axis + 1, rank)])
    x = step.emit("GatherND", x, step.emit("Unsqueeze", builder.cast(indices, I64), [-1]), batch_dims=batch)
    end = index_rank + axis - batch
    perm: Sequence[int] = [*range(batch), *range(index_rank, end), *range(batch, index_rank)]
    return builder.transposed(x, [*perm, *range(end, builder.rank(x))])


@translates("EMBEDDING_LOOKUP")
def look_up(step: Step) -> Value:
    return step.emit("Gather", step.input(1), step.input(0))


@translates("GATHER_ND")
def gather_nd(step: Step) -> Value:
    return step.emit("GatherND", step.input(0), _indices(step, 1))


@translates("SCATTER_ND")
def scatter_nd(step: Step) -> Value:
    builder, updates = step.builder, step.input(1)
    updates = builder.cast(updates, I32) if builder.dtype(updates) is BOOL else updates
    zeros = step.emit("Expand", builder.constant(0, builder.dtype(updates)), step.vector(2))
    return step.emit("ScatterND", zeros, _indices(step, 0), updates, reduction="add")


@translates("DYNAMIC_UPDATE_SLICE")
def update_slice(step: Step) -> Value:
    builder, emit, x, update = step.builder, step.emit, step.input(0), step.input(1)
    room = emit("Sub", emit("Shape", x), emit("Shape", update))
    front = emit("Min", emit("Max", step.vector(2), 0), room)
    widths = builder.vector(front, emit("Sub", room, front))
    inside = emit("Pad", emit("Expand", np.uint8(1), emit("Shape", update)), widths)
    return where(step, builder.cast(inside, BOOL), emit("Pad", update, widths), x)


@translates("WHERE")
def nonzero(step: Step) -> Value:
    return step.builder.transposed(step.emit("NonZero", step.input(0)), (1, 0))
