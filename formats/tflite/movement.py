"""TFLite's operators that reshape, join, split, pad or make tensors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...ops.checks import normalize_axis
from ...values.dtypes import I64
from ...values.errors import InvalidModelError
from .builder import Value
from .elementwise import activated, where
from .step import Step, translates

_END = 2**63 - 1
_WITH_VECTOR = {"TILE": "Tile", "BROADCAST_TO": "Expand", "EXPAND_DIMS": "Unsqueeze"}


@translates(*_WITH_VECTOR)
def with_vector(step: Step) -> Value:
    return step.emit(_WITH_VECTOR[step.name], step.input(0), step.vector(1))


@translates("RESHAPE")
def reshape(step: Step) -> Value:
    builder, target = step.builder, step.option("NewShape", ())
    if step.has(1) and (builder.rank(step.stored(1)) == 1 or "NewShape" not in step.operator.options):
        return builder.reshaped(step.input(0), step.vector(1))
    return builder.reshaped(
        step.input(0), builder.vector(() if target == (0,) else target)
    )  # [0] was a scalar


@translates("SQUEEZE")
def squeeze(step: Step) -> Value:
    x = step.input(0)
    axes = sorted({normalize_axis(axis, step.builder.rank(x)) for axis in step.option("SqueezeDims", ())})
    if not axes and step.output().has_rank and not step.output().shape:
        return step.builder.scalar(x)
    return step.emit("Squeeze", x, axes or None)


@translates("TRANSPOSE")
def transpose(step: Step) -> Value:
    axes = step.constants(1)
    perm = [normalize_axis(axis, len(axes)) for axis in axes]
    if len(set(perm)) != len(perm):
        raise InvalidModelError(f"{list(axes)} is no permutation")
    return step.input(0, perm=perm)


@translates("CONCATENATION")
def concatenate(step: Step) -> Value:
    return activated(step, step.emit("Concat", *step.inputs(), axis=step.option("Axis")))


@translates("PACK")
def pack(step: Step) -> Value:
    axis = step.option("Axis")
    return step.emit("Concat", *(step.emit("Unsqueeze", x, [axis]) for x in step.inputs()), axis=axis)


def _equal_parts(step: Step, x: Value, axis: int) -> Sequence[Value]:
    count = len(step.operator.outputs)
    return (
        step.builder.emit_all("Split", [x], {"axis": axis, "num_outputs": count}, count) if count > 1 else [x]
    )


@translates("UNPACK")
def unpack(step: Step) -> list[Value]:
    axis = step.option("Axis")
    return [step.emit("Squeeze", part, [axis]) for part in _equal_parts(step, step.input(0), axis)]


@translates("SPLIT")
def split(step: Step) -> Sequence[Value]:
    return _equal_parts(step, step.input(1), *step.constants(0, 1))


@translates("SPLIT_V")
def split_unevenly(step: Step) -> Sequence[Value]:
    builder, emit, x, sizes = step.builder, step.emit, step.input(0), step.vector(1)
    axis = normalize_axis(step.constants(2, 1)[0], builder.rank(x))
    if (known := builder.known(sizes)) is None or -1 in known:
        rest = emit("Sub", builder.sizes(x, axis, axis + 1), emit("ReduceSum", emit("Max", sizes, 0)))
        sizes = emit("Where", emit("Less", sizes, 0), rest, sizes)
    return builder.emit_all("Split", [x, sizes], {"axis": axis}, len(step.operator.outputs))


def _widths(step: Step, index: int) -> tuple[Value, Value]:
    """The two columns of an input that has a row for each axis."""
    rows = step.builder.cast(step.input(index, rank=2), I64)
    return step.emit("Gather", rows, 0, axis=1), step.emit("Gather", rows, 1, axis=1)


@translates("PAD", "PADV2")
def pad(step: Step) -> Value:
    fill = step.builder.scalar(step.input(2)) if step.has(2) else None
    return step.emit("Pad", step.input(0), step.builder.vector(*_widths(step, 1)), fill)


@translates("MIRROR_PAD")
def mirror_pad(step: Step) -> Value:
    emit, x = step.emit, step.input(0)
    if step.option("Mode") == 0:
        return emit("Pad", x, step.builder.vector(*_widths(step, 1)), mode="reflect")
    widths = step.constants(1, 2 * step.builder.rank(x))
    for axis, (front, back) in enumerate(zip(widths[::2], widths[1::2])):
        before = [emit("Slice", x, [front - 1], [-_END], [axis], [-1])] if front else []
        after = [emit("Slice", x, [-1], [-1 - back], [axis], [-1])] if back else []
        x = emit("Concat", *before, x, *after, axis=axis) if front or back else x
    return x


def _blocks(step: Step, x: Value) -> tuple[list[int], list[int], Value]:
    """The block's sizes, the axes that it spans, and the sizes of the axes after those."""
    block, rank = list(step.constants(1)), step.builder.rank(x)
    if not 0 < len(block) < rank or not 0 < min(block) <= max(block) <= 1 << 12 or len(block) > 4:
        raise InvalidModelError(f"a block of {block} does not fit an input of rank {rank}")
    return block, list(range(1, len(block) + 1)), step.builder.sizes(x, len(block) + 1, rank)


@translates("SPACE_TO_BATCH_ND")
def space_to_batch(step: Step) -> Value:
    builder, emit, x = step.builder, step.emit, step.input(0)
    block, axes, rest = _blocks(step, x)
    x = emit("Pad", x, builder.vector(*_widths(step, 2)), None, axes)
    batch, count = builder.sizes(x, 0, 1), len(block)
    outer = [emit("Div", builder.sizes(x, axis, axis + 1), size) for axis, size in zip(axes, block)]
    pairs = [part for size, inner in zip(outer, block) for part in (size, [inner])]
    x = builder.reshaped(x, builder.vector(batch, *pairs, rest))
    perm = [*(2 * axis for axis in axes), 0, *(2 * axis - 1 for axis in axes)]
    x = builder.transposed(x, [*perm, *range(2 * count + 1, builder.rank(x))])
    return builder.reshaped(x, builder.vector(emit("Mul", batch, int(np.prod(block))), *outer, rest))


@translates("BATCH_TO_SPACE_ND")
def batch_to_space(step: Step) -> Value:
    builder, emit, x = step.builder, step.emit, step.input(0)
    block, axes, rest = _blocks(step, x)
    count = len(block)
    batch, outer = emit("Div", builder.sizes(x, 0, 1), int(np.prod(block))), builder.sizes(x, 1, count + 1)
    x = builder.reshaped(x, builder.vector(block, batch, outer, rest))
    perm = [count, *(part for axis in axes for part in (count + axis, axis - 1))]
    x = builder.transposed(x, [*perm, *range(2 * count + 1, builder.rank(x))])
    sizes, (front, back) = emit("Mul", outer, block), _widths(step, 2)
    x = builder.reshaped(x, builder.vector(batch, sizes, rest))
    return emit("Slice", x, front, emit("Sub", sizes, back), axes)


@translates("SHAPE")
def shape(step: Step) -> Value:
    return step.emit("Shape", step.stored(0))


@translates("RANK")
def rank(step: Step) -> Value:
    return step.emit("Size", step.emit("Shape", step.stored(0)))


@translates("BROADCAST_ARGS")
def broadcast_shapes(step: Step) -> Value:
    builder, shapes = step.builder, [step.vector(0), step.vector(1)]
    lengths = [builder.sizes(x, 0, 1) for x in shapes]
    longest = step.emit("Max", *lengths)
    x, y = (
        step.emit("Pad", x, builder.vector(step.emit("Sub", longest, length), [0]), 1)
        for x, length in zip(shapes, lengths)
    )
    return step.emit("Where", step.emit("Equal", x, 1), y, x)


@translates("FILL")
def fill(step: Step) -> Value:
    return step.emit("Expand", step.builder.scalar(step.input(1)), step.vector(0))


@translates("ZEROS_LIKE")
def zeros_like(step: Step) -> Value:
    x = step.input(0)
    return step.emit("Expand", step.builder.constant(0, step.builder.dtype(x)), step.emit("Shape", x))


@translates("RANGE")
def arange(step: Step) -> Value:
    builder, emit = step.builder, step.emit
    start, limit, delta = (builder.scalar(step.input(index)) for index in range(3))
    if not builder.dtype(start).is_float:
        return emit("Range", start, limit, delta)
    # LiteRT counts the elements in float32, and adds up the steps.
    count = builder.cast(emit("Ceil", emit("Abs", emit("Div", emit("Sub", limit, start), delta))), I64)
    return emit("CumSum", emit("Where", emit("Equal", emit("Range", 0, count, 1), 0), start, delta), 0)


@translates("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL")
def random(step: Step) -> Value:
    """The numbers are not LiteRT's. As there, seeds of 0 mean none."""
    first, second = step.option("Seed"), step.option("Seed2")
    seed = {"seed": float((first * 4099 + second) % (1 << 24))} if first or second else {}
    kind = "RandomUniformLike" if step.name == "RANDOM_UNIFORM" else "RandomNormalLike"
    return step.emit(kind, step.emit("Expand", np.float32(0), step.vector(0)), **seed)


@translates("ONE_HOT")
def one_hot(step: Step) -> Value:
    builder, emit, indices = step.builder, step.emit, step.builder.cast(step.input(0), I64)
    rank = builder.rank(indices) + 1
    axis = normalize_axis(step.option("Axis"), rank)
    # Not OneHot, which wraps negative indices.
    classes = emit("Range", 0, builder.scalar(step.vector(1)), 1)
    classes = emit("Reshape", classes, [-1] + [1] * (rank - 1 - axis))
    is_hot = emit("Equal", emit("Unsqueeze", indices, [axis]), classes)
    return where(step, is_hot, builder.scalar(step.input(2)), builder.scalar(step.input(3)))
