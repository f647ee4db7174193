"""Lowers operators that reshape, cut, join and pad."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from ....ops.layout import permutation
from ....ops.padding import pad_widths
from ....ops.slicing import resolve_window
from ....values import dim
from ....values.dim import Dim
from ....values.dtypes import I64
from .. import arrays
from ..arrays import concatenate, cut, gather, iota, modulo, pad, pick, reshape, reverse, rounded, widened
from ..builder import Refusal, Value, where
from ..table import Node, lowering


@lowering("Constant")
def constant(node: Node) -> Value:
    """The tracer writes each constant whose elements it has."""
    raise Refusal("its elements are not at hand as a dense tensor")


@lowering("Shape")
def shape_of(node: Node, x: Value) -> Value:
    return node.builder.sizes(x.shape[node.attr("start") : node.attr("end")])


@lowering("Size")
def size_of(node: Node, x: Value) -> Value:
    return node.builder.size(dim.product(x.shape))


@lowering("Flatten", "Squeeze", "Unsqueeze")
def regroup(node: Node, x: Value, axes: Value | None = None) -> Value:
    if axes is not None:
        node.ints(axes, "axes")
    return reshape(x, node.shape)


@lowering("Reshape")
def reshape_to(node: Node, x: Value, target: Value) -> Value:
    shape = node.shape if node.has_shape else _target_shape(node, x, target)
    counts = dim.product(x.shape), dim.product(shape)
    if all(map(node.builder.knows, counts)):
        node.builder.require_equal(*counts)
    return reshape(x, shape)


def _target_shape(node: Node, x: Value, target: Value) -> list[Dim]:
    """For a target whose entries are 0 or -1 for some sizes of the inputs only."""
    named, entries = node.builder.named, list(node.sizes(target))
    open_ends = [dim.minimum(dim.maximum(-entry, 0), 1) for entry in entries]  # 1 for an entry of -1
    sizes = [named(dim.maximum(entry, 0) + is_open) for entry, is_open in zip(entries, open_ends)]
    for axis, size in enumerate(() if node.attr("allowzero") else x.shape[: len(sizes)]):
        sizes[axis] = named(dim.maximum(sizes[axis], size * (1 - dim.minimum(sizes[axis], 1))))
    rest = named(dim.product(x.shape)) // named(dim.maximum(dim.product(sizes), 1))
    return [named(size + is_open * (rest - 1)) for size, is_open in zip(sizes, open_ends)]


@lowering("Transpose")
def transpose(node: Node, x: Value) -> Value:
    return arrays.transpose(x, permutation(node.attr("perm"), x.rank))


@lowering("Expand")
def expand(node: Node, x: Value, shape: Value) -> Value:
    builder = node.builder
    return builder.broadcast(
        x, node.shape if node.has_shape else builder.common_shape(x.shape, node.sizes(shape))
    )


@lowering("Tile")
def tile(node: Node, x: Value, repeats: Value) -> Value:
    pairs = list(zip(node.sizes(repeats), x.shape))
    spread = node.builder.broadcast(x, [size for pair in pairs for size in pair], range(1, 2 * x.rank, 2))
    return reshape(spread, [count * size for count, size in pairs])


@lowering("Concat")
def concat(node: Node, *parts: Value) -> Value:
    axis = node.attr("axis")
    return concatenate([part for part in parts if part.shape[axis] != 0] or parts, axis)


@lowering("Split")
def split(node: Node, x: Value, parts: Value | None = None) -> Sequence[Value]:
    axis = node.attr("axis") % x.rank
    sizes = (
        node.sizes(parts) if parts else [node.inferred(index)[axis] for index in range(len(node.op.results))]
    )
    node.builder.require_equal(x.shape[axis], sum(sizes))
    return [cut(x, axis, start, size) for start, size in zip(accumulate(sizes, initial=0), sizes)]


@lowering("Slice")
def slice_axes(
    node: Node, x: Value, starts: Value, ends: Value, axes: Value | None = None, steps: Value | None = None
) -> Value:
    count = starts.shape[0]
    if not isinstance(count, int):
        raise Refusal("the number of axes that it cuts is not constant")
    chosen = node.ints(axes, "axes") if axes else range(count)
    strides = node.ints(steps, "steps") if steps else [1] * count
    for index, (axis, step) in enumerate(zip(chosen, strides)):
        axis, size = axis % x.rank, x.shape[axis]
        limits = [part.items[index] for part in (starts, ends) if part.items]
        if len(limits) == 2 and all(map(node.builder.knows, limits)):
            window = resolve_window(axis, size, limits[0], limits[1], step)
            first = window.start if step > 0 else size - 1 - window.start
            x = cut(x if step > 0 else reverse(x, [axis]), axis, first, window.size, abs(step))
        else:  # the position depends on data, and the size must not
            start = pick(starts, 0, index).to(I64)
            start = where(start < 0, start + size, start).maximum(0).minimum(size if step > 0 else size - 1)
            x = gather(x, {axis: iota(node.builder, [node.shape[axis]]) * step + start})
    return x


@lowering("Pad")
def pad_axes(
    node: Node, x: Value, pads: Value, fill: Value | None = None, axes: Value | None = None
) -> Value:
    widths, mode = pad_widths(node.sizes(pads), axes and node.ints(axes, "axes"), x.rank), node.attr("mode")
    if mode == "constant":
        return pad(x, widths, reshape(fill, ()) if fill else 0)
    x = pad(x, [(dim.minimum(before, 0), dim.minimum(after, 0)) for before, after in widths], 0)
    for axis, pair in enumerate(widths):
        before, after, size = dim.maximum(pair[0], 0), dim.maximum(pair[1], 0), x.shape[axis]
        if (before, after) != (0, 0):
            places = iota(node.builder, [before + size + after]) - before
            x = gather(x, {axis: _folded(places, size, mode)})
    return x


def _folded(places: Value, size: Dim, mode: str) -> Value:
    """Where in an axis of `size` the elements beyond its ends come from."""
    if mode == "edge":
        return places.minimum(size - 1).maximum(0)
    period = dim.maximum(size if mode == "wrap" else 2 * size - 2, 1)
    places = modulo(places, period)
    return where(places < size, places, -places + period)


@lowering("CenterCropPad")
def center_crop_pad(node: Node, x: Value, shape: Value) -> Value:
    growths = [new - old for new, old in zip(node.shape, x.shape)]
    befores = [dim.maximum(growth, 0) // 2 - dim.maximum(-growth, 0) // 2 for growth in growths]
    return pad(x, [(before, growth - before) for before, growth in zip(befores, growths)], 0)


@lowering("Range")
def range_of(node: Node, start: Value, limit: Value, delta: Value) -> Value:
    first, step = (widened(reshape(value, ())) for value in (start, delta))
    offsets = iota(node.builder, node.shape, 0, first.dtype) * step
    return (first + (rounded(offsets) if first.dtype.is_float else offsets)).to(start.dtype)
