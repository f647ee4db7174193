"""Gathers and scatters. LiteRT takes no negative index, and scatters only into zeros."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ....values.dim import equal
from ....values.dtypes import BOOL, I32, I64
from ..emitter import Array, Emitter
from ..kernels import KERNELS, Illegal
from ..node import Laid, Node, lowers, shape_of
from ..shaping import (
    Size,
    concatenated,
    expanded,
    flattened,
    gathered,
    iota,
    known,
    moved,
    reduced,
    resized,
    scalar,
    size_of,
    sizes_of,
    sliced,
    squeezed,
    top,
    unsqueezed,
    vector,
)


def _indices(node: Node, sizes: Sequence[Size], order: Sequence[int] | None = None) -> Array:
    """The second input, counted from the front. With several sizes, its last axis has an index for each."""
    indices = node.input(1, order)
    if node.fact(1).value_range[0] >= 0:
        return indices
    limits = (vector(node.emitter, sizes) if len(sizes) > 1 else scalar(node.emitter, sizes[0])).to(
        indices.dtype
    )
    if indices.data is not None and limits.data is not None:
        return node.emitter.constant(
            np.asarray(indices.data.array + (indices.data.array < 0) * limits.data.array)
        )
    return (indices < 0).select(indices + limits, indices)


@lowers("Gather")
def gather(node: Node) -> Laid | Array:
    x, axis = node.laid(0, moves=True), node.attr("axis") % node.fact(0).rank
    indices = _indices(node, [size_of(x.array, x.place(axis))])
    if indices.rank > 1:
        return gathered(x.in_order(), indices, axis)
    if indices.data is not None and indices.data.size == 1 and x.array.rank <= 5:
        index = indices.data.array.item()
        y = sliced(x.array, {x.place(axis): slice(index, index + 1)})
    else:
        y = gathered(x.array, flattened(indices), x.place(axis))
    return x.like(y) if indices.rank else x.without(squeezed(y, x.place(axis)), [axis])


def _coordinates(like: Array, axis: int) -> Array:
    """Each element's place along an axis, with one more axis at the end."""
    others = (other for other in range(like.rank + 1) if other != axis)
    return expanded(unsqueezed(iota(like.emitter, size_of(like, axis)), *others), [*sizes_of(like), 1])


def _element_places(node: Node, x: Array) -> Array:
    axis = node.attr("axis") % x.rank
    indices = _indices(node, [size_of(x, axis)]).to(I32)
    parts = [
        unsqueezed(indices, -1) if other == axis else _coordinates(indices, other) for other in range(x.rank)
    ]
    return concatenated(parts, x.rank)


@lowers("GatherElements")
def gather_elements(node: Node) -> Laid | Array:
    axis, pairs = node.attr("axis") % node.fact(0).rank, zip(node.fact(0).dims, node.fact(1).dims)
    if node.fact(0).rank <= KERNELS["TRANSPOSE"].rank and all(
        other == axis or equal(*pair) for other, pair in enumerate(pairs)
    ):
        x = node.laid(0, moves=True).with_last(axis)
        last = x.array.rank - 1
        return x.like(gathered(x.array, _indices(node, [size_of(x.array, last)], x.order), last, last))
    x = node.input(0, moves=True)
    return moved("GATHER_ND", x, [_element_places(node, x)], shape_of(node.result()))


def _tuples(node: Node, x: Array, batch: int = 0) -> Array:
    depth = node.fact(1).dims[-1]
    if not isinstance(depth, int) or not depth:
        raise Illegal("the length of its indices is unknown, or 0")
    return _indices(node, [size_of(x, axis) for axis in range(batch, batch + depth)]).to(I32)


@lowers("GatherND")
def gather_nd(node: Node) -> Array:
    x, batch = node.input(0, moves=True), node.attr("batch_dims")
    indices = _tuples(node, x, batch)
    if batch:
        rows = squeezed(sliced(indices, {indices.rank - 1: slice(1)}), -1)
        indices = concatenated([*(_coordinates(rows, axis) for axis in range(batch)), indices], rows.rank)
    return moved("GATHER_ND", x, [indices], shape_of(node.result()))


@lowers("ScatterND", "ScatterElements")
def scatter(node: Node) -> Array:
    emitter, reduction = node.emitter, node.attr("reduction")
    x, updates = (y.to(I32) if y.dtype is BOOL else y for y in (node.input(0), node.input(2)))
    if reduction not in ("none", "add"):
        raise Illegal(f"LiteRT's SCATTER_ND adds, and has no reduction {reduction}")
    indices = _tuples(node, x) if node.kind == "ScatterND" else _element_places(node, x)
    if indices.rank == 1:
        indices, updates = unsqueezed(indices, 0), unsqueezed(updates, 0)

    sizes, depth = sizes_of(x), indices.shape[-1] or 0
    if reduction == "add":
        return x + emitter.emit("SCATTER_ND", [indices, updates, emitter.sizes(x)], x.dtype, x.shape)
    # Exporters repeat places, and then the last update counts. Added up, they would give another number.
    flat = flattened(reduced("SUM", indices * _strides(emitter, sizes[:depth]), [indices.rank - 1]))
    count = size_of(flat, 0)
    # Sorted, each place's last update ends a run.
    places, order = top(flat, count)
    is_last = places.differs(concatenated([sliced(places, {0: slice(1, None)}), emitter.constant([-1])]))
    total = _product(sizes[:depth])
    numbers = (order + 1) * is_last.to(I32)
    chosen = emitter.emit(
        "SCATTER_ND", [unsqueezed(places, 1), numbers, vector(emitter, [total])], I32, [known(total)]
    )
    rows = resized(updates, [count, *sizes[depth:]])
    rows = concatenated([expanded(emitter.constant(0, x.dtype), [1, *sizes[depth:]]), rows])
    chosen = resized(chosen, sizes[:depth])
    return (unsqueezed(chosen, *range(depth, x.rank)) > 0).select(gathered(rows, chosen), x)


def _product(sizes: Sequence[Size]) -> Size:
    return reduce(lambda a, b: a * b, sizes) if sizes else 1


def _strides(emitter: Emitter, sizes: Sequence[Size]) -> Array:
    return vector(emitter, [_product(sizes[axis + 1 :]) for axis in range(len(sizes))])


def true_places(mask: Array) -> Array:
    return mask.emitter.emit("WHERE", [mask], I64, [None, mask.rank])


@lowers("NonZero")
def nonzero(node: Node) -> Laid:
    x = node.input(0)
    if not x.rank:
        raise Illegal("its input is a scalar")
    return Laid(true_places(x.to(BOOL)), (1, 0))


@lowers("Compress")
def compress(node: Node) -> Array:
    x, axis, places = node.input(0, moves=True), node.attr("axis"), flattened(true_places(node.input(1)))
    return gathered(flattened(x), places) if axis is None else gathered(x, places, axis % x.rank)
