"""Operators that reshape, join, split, slice or pad."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....formats.tflite.plan import PlannedOperator
from ....ops.slicing import OPEN_ENDS
from ....values.dim import at_most, equal
from ....values.dtypes import BOOL, I32, I64
from ..emitter import Array
from ..integers import labelled
from ..kernels import WIDER, Illegal
from ..node import Laid, Node, Result, lowers, shape_of
from ..shaping import (
    END,
    Size,
    concatenated,
    gathered,
    iota,
    is_spellable,
    moved,
    padded,
    reduced,
    reshaped,
    scalar,
    size_of,
    sliced,
    squeezed,
    unsqueezed,
    vector,
)
from .elementwise import aligned

_NHWC = (0, 2, 3, 1)


@lowers("Transpose")
def transpose(node: Node) -> Laid:
    x = node.laid(0, moves=True)
    perm = [axis % x.array.rank for axis in node.attr("perm") or range(x.array.rank)[::-1]]
    if x.array.rank > 6 or (x.array.dtype.is_float and x.array.dtype.bits > 32):
        raise Illegal("LiteRT's TRANSPOSE takes at most 6 axes, and no float64")
    return Laid(x.array, tuple(perm.index(axis) for axis in x.order))


def _sizes(node: Node, axes: range) -> Array:
    x = node.stored(0)
    whole, places = node.emitter.sizes(x.array, I64), [x.place(axis) for axis in axes]
    if places and places == list(range(places[0], places[-1] + 1)):
        return sliced(whole, {0: slice(places[0], places[-1] + 1)})
    return gathered(whole, places)


@lowers("Shape")
def shape(node: Node) -> Array:
    return _sizes(node, range(node.fact(0).rank)[node.attr("start") : node.attr("end")])


@lowers("Size")
def size(node: Node) -> Array:
    return reduced("REDUCE_PROD", _sizes(node, range(node.fact(0).rank)), [0])


def _in_file_order(node: Node) -> Array:
    """An order of axes need not be undone if it differs only in axes of size 1."""
    x = node.stored(0)
    moving = [axis for axis, size in zip(x.order, x.array.shape) if size != 1]
    return x.array if moving == sorted(moving) else x.in_order()


@lowers("Reshape")
def reshape(node: Node) -> Array:
    emitter, shape, dims = node.emitter, shape_of(node.result()), node.result().dims
    if is_spellable(shape):
        return reshaped(_in_file_order(node), shape)
    x, items = node.stored(0).in_order(), node.fact(1).items
    if ("sizes", dims) not in emitter.memo:  # the layers of a network ask for the same sizes again and again
        sizes = node.input(1).to(I32)
        is_literal = items and all(
            item == -1 or equal(item, dim) or at_most(1, item) for item, dim in zip(items, dims)
        )
        if node.attr("allowzero") or is_literal:
            pass
        elif (target := node.fact(1).ints) is not None:
            front = next((axis for axis, size in enumerate(target) if size), len(target))
            rest = [size or size_of(x, axis) for axis, size in enumerate(target)][front:]
            sizes = vector(emitter, [*[sliced(emitter.sizes(x), {0: slice(front)})] * (front > 0), *rest])
        else:
            old = [size_of(x, axis) if axis < x.rank else 0 for axis in range(len(shape))]
            sizes = sizes.equals(0).select(vector(emitter, old), sizes)
        emitter.memo["sizes", dims] = sizes
    return reshaped(x, shape, emitter.memo["sizes", dims])


@lowers("Flatten")
def flatten(node: Node) -> Array:
    shape = shape_of(node.result())
    if is_spellable(shape):
        return reshaped(_in_file_order(node), shape)
    x, axis = node.stored(0).in_order(), node.attr("axis")
    halves = (sliced(node.emitter.sizes(x), {0: window}) for window in (slice(axis), slice(axis, None)))
    return reshaped(x, shape, concatenated([reduced("REDUCE_PROD", half, [0], True) for half in halves]))


@lowers("Squeeze")
def squeeze(node: Node) -> Laid:
    x, ones = node.stored(0), [axis for axis, size in enumerate(node.fact(0).dims) if size == 1]
    axes = [axis % x.array.rank for axis in node.ints("axes", omitted=ones)]
    if node.result().rank + len(axes) != x.array.rank:
        raise Illegal("it does not say which axes it drops")
    return x.without(squeezed(x.array, *map(x.place, axes)), axes)


@lowers("Unsqueeze")
def unsqueeze(node: Node) -> Array:
    return unsqueezed(node.stored(0).in_order(), *node.ints("axes"))


@lowers("Concat")
def concatenate(node: Node) -> Laid:
    axis = node.attr("axis")
    used = [index for index in range(len(node.op.operands)) if 0 not in node.fact(index).dims]
    parts, leader = aligned([node.laid(index, moves=True) for index in used])
    return leader.like(concatenated([labelled(x, None) for x in parts], leader.place(axis)))


@lowers("Split")
def split(node: Node) -> list[Result]:
    x, axis, count = node.laid(0, moves=True), node.attr("axis"), len(node.op.results)
    place, emitter = x.place(axis), node.emitter
    shapes = [shape_of(node.result(index)) for index in range(count)]
    lengths: list[Any] = [shape[axis] for shape in shapes]
    if None in lengths and node.has(1):
        lengths = [node.input(1)]
    elif None in lengths:
        whole = size_of(x.array, place)
        each = (whole + (count - 1)) / count
        lengths = [*[each] * (count - 1), whole - each * (count - 1)]
    data = x.array.to(I32) if x.array.dtype is BOOL else x.array
    results = [
        emitter.array(data.dtype, [shape[axis] for axis in x.order], data.quantization) for shape in shapes
    ]
    name, operands = "SPLIT_V", [data, vector(emitter, lengths), emitter.constant(place)]
    if (
        len(set(lengths)) == 1 and isinstance(lengths[0], int) and data.dtype is not I64
    ):  # XNNPACK has only this one
        name, operands = "SPLIT", [emitter.constant(place), data]
    return list(map(x.like, emitter.add(PlannedOperator(name, operands, results, {"NumSplits": count}))))


def _bounds(node: Node, index: int, count: int) -> list[Any]:
    """Each entry of a vector: a number where it is known."""
    known, items = node.fact(index), node.fact(index).items or [None] * count
    low, high = known.value_range
    whole = node.input(index)
    whole = (
        whole
        if (low >= -END and high <= END) or whole.data is not None
        else whole.at_least(-END).at_most(END)
    )
    return [
        item if isinstance(item, int) else sliced(whole.to(I32), {0: slice(entry, entry + 1)})
        for entry, item in enumerate(items)
    ]


@lowers("Slice")
def slice_(node: Node) -> Laid:
    x, (count,) = node.laid(0, moves=True), shape_of(node.fact(1))
    if count is None:
        raise Illegal("the number of its starts is unknown")
    axes, steps, windows = node.ints("axes", range(count)), node.ints("steps", [1] * count), {}
    for axis, start, stop, step in zip(axes, _bounds(node, 1, count), _bounds(node, 2, count), steps):
        place = x.place(axis)
        if step < 0 and (isinstance(start, Array) or start < -1):  # ONNX then starts at the first element
            least = -size_of(x.array, place)
            if isinstance(start, Array) or isinstance(least, Array):
                start = node.emitter.broadcasting(
                    "MAXIMUM", start if isinstance(start, Array) else max(start, -END), least
                )
            else:
                start = max(start, least)
        is_open = isinstance(stop, int) and (stop in OPEN_ENDS or stop * step >= END * abs(step))
        windows[place] = slice(start, None if is_open else stop, step)
    return x.like(sliced(x.array, windows))


@lowers("Expand", "ConstantOfShape")
def expand(node: Node) -> Array:
    emitter, shape = node.emitter, shape_of(node.result())
    if node.kind == "Expand":
        x, wanted = node.input(0, moves=True), node.input(1)
    else:
        fill = node.attr("value")
        x = emitter.constant(fill.reshaped(()) if fill else np.float32(0))
        x, wanted = x.to(WIDER.get(x.dtype, x.dtype)), node.input(0)
    if not shape:
        return x
    sizes = emitter.constant(shape) if None not in shape else wanted.to(I32)
    if None in shape and (x.rank > (wanted.shape[0] or 0) or set(x.shape) - {1}):
        sizes = emitter.broadcast_sizes(emitter.sizes(x), sizes)
    return moved("BROADCAST_TO", x, [sizes], shape)


@lowers("Tile")
def tile(node: Node) -> Array:
    return moved("TILE", node.input(0, moves=True), [node.input(1).to(I32)], shape_of(node.result()))


def _extended(x: Array, axis: int, before: Size, after: Size, mode: str) -> Array:
    """Pads one axis by looking up where each element comes from."""
    emitter, length = x.emitter, size_of(x, axis)
    places = iota(emitter, length + before + after) - before
    if mode == "reflect":
        last = scalar(emitter, length - 1)
        places = places % (last * 2).at_least(1)
        places = places.at_most(last * 2 - places)
    else:
        places = places % length if mode == "wrap" else places.at_least(0).at_most(length - 1)
    return gathered(x, places, axis)


def _cropped(x: Array, crops: dict[int, tuple[Size, Size]]) -> Array:
    def stop(axis: int, excess: Size) -> Size | None:
        return size_of(x, axis) - excess if isinstance(excess, Array) else -excess or None

    return sliced(x, {axis: slice(start, stop(axis, excess)) for axis, (start, excess) in crops.items()})


@lowers("Pad")
def pad(node: Node) -> Laid:
    x, mode = node.laid(0), node.attr("mode")
    y, axes = x.array.to(I32) if x.array.dtype is BOOL else x.array, node.ints("axes", range(x.array.rank))
    given, least = _bounds(node, 1, 2 * len(axes)), node.fact(1).value_range[0]
    widths: list[Any] = [(0, 0)] * y.rank
    crops = {}
    for axis, before, after in zip(axes, given, given[len(axes) :]):
        place = x.place(axis)
        widths[place] = tuple(
            max(w, 0) if isinstance(w, int) else w if least >= 0 else w.at_least(0) for w in (before, after)
        )
        start, excess = (kept - w if least < 0 else 0 for kept, w in zip(widths[place], (before, after)))
        crops |= {place: (start, excess)} if start or excess else {}
    if mode == "constant":
        return x.like(_cropped(padded(y, widths, node.input(2).to(y.dtype) if node.has(2) else 0), crops))
    y = _cropped(y, crops)
    is_short = all(
        isinstance(w, int) and w < (size or END) for size, pair in zip(y.shape, widths) for w in pair
    )
    if mode == "reflect" and is_short:
        shape = [size and size + sum(pair) for size, pair in zip(y.shape, widths)]
        return x.like(moved("MIRROR_PAD", y, [widths], shape, Mode=0))
    for place, (before, after) in enumerate(widths):
        y = _extended(y, place, before, after, mode) if before or after else y
    return x.like(y)


@lowers("DepthToSpace", "SpaceToDepth")
def move_blocks(node: Node) -> Laid:
    if node.attr("mode") == "CRD":
        raise Illegal("LiteRT has only the mode DCR")
    name, shape = (
        "DEPTH_TO_SPACE" if node.kind == "DepthToSpace" else "SPACE_TO_DEPTH",
        shape_of(node.result()),
    )
    x = node.input(0, _NHWC)
    return Laid(moved(name, x, [], [shape[axis] for axis in _NHWC], BlockSize=node.attr("blocksize")), _NHWC)


@lowers("Range")
def arange(node: Node) -> Array:
    """LiteRT's fails where ONNX's is empty."""
    start, limit, delta = (reshaped(node.input(index), ()) for index in range(3))
    step, (first, last) = node.graph.scalar(node.op.operands[2]), (node.fact(index).item for index in (0, 1))
    if step is None:
        limit = (delta > 0).select(limit.at_least(start), limit.at_most(start))
    elif step < 0 or first is None or last is None or not at_most(first, last):
        limit = limit.at_least(start) if step > 0 else limit.at_most(start)
    return node.emitter.emit("RANGE", [start, limit, delta], start.dtype, shape_of(node.result()))
