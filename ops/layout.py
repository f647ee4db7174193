"""Operators that permute, join, cut and repeat whole axes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, all_ints, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import (
    as_size,
    broadcast_shapes,
    check_rank,
    integers,
    normalize_axis,
    replaced,
    same_size,
    vector_items,
)
from .contents import common_dtype, either, moved
from .traits import Trait

__all__ = ["concatenated_sizes", "permutation", "split_sizes"]

add_trait(Trait.MOVES_DATA, "Concat", "Expand", "Split", "Tile", "Transpose")


def permutation(perm: Sequence[int] | None, rank: int) -> tuple[int, ...]:
    """A Transpose's order of axes."""
    if perm is None:
        return tuple(reversed(range(rank)))
    if sorted(perm) != list(range(rank)):
        raise InvalidModelError(f"perm {list(perm)} is not a permutation of {rank} axes")
    return tuple(perm)


@shape_rule("Transpose")
def transpose_shape(x: Fact, *, perm: Sequence[int] | None = None) -> Fact:
    sizes = [dim.fresh() for _ in perm] if x.shape is None and perm else x.dims
    order = permutation(perm, len(sizes))
    return moved((x,), [sizes[axis] for axis in order], lambda items: items.transpose(order))


@kernel("Transpose")
def transpose(x: Array, *, perm: Sequence[int] | None = None) -> Array:
    return x.transpose(perm)


def _is_positive(size: Dim) -> bool:
    return dim.bounds(size)[0] > 0


def concatenated_sizes(shapes: Sequence[Sequence[Dim]], axis: int) -> tuple[Dim, ...]:
    """As in onnxruntime, an empty operand may have other sizes than the rest."""
    rank = len(shapes[0])
    if any(len(shape) != rank for shape in shapes):
        raise InvalidModelError("the inputs differ in rank")
    axis = normalize_axis(axis, rank)
    sizes = list(shapes[0])
    for index in range(rank):
        if index != axis and any(shape[index] != sizes[index] for shape in shapes):
            sizes[index] = _shared_size(shapes, axis, index)
    sizes[axis] = sum(shape[axis] for shape in shapes)
    return tuple(sizes)


def _shared_size(shapes: Sequence[Sequence[Dim]], axis: int, index: int) -> Dim:
    """The size on another axis than that of the concatenation."""
    possible = [shape for shape in shapes if 0 not in shape] or shapes
    contributing = [shape for shape in possible if _is_positive(shape[axis])]
    filled = [shape for shape in contributing if all(map(_is_positive, shape))]
    size = min((shape[index] for shape in filled or contributing or possible), key=dim.complexity)
    for shape in filled:
        size = same_size(size, shape[index], f"the sizes on axis {index}")
    for shape in contributing or possible:
        if dim.equal(size, shape[index]) is False:
            if contributing:
                raise InvalidModelError(f"the sizes on axis {index} differ: {size} and {shape[index]}")
            size = either(size, shape[index])
    return size


@shape_rule("Concat", since=4)
def concat_shape(*operands: Fact, axis: int) -> Fact:
    shapes = [x.shape for x in operands if x.shape is not None]
    if not shapes:
        return tensor(common_dtype(operands))
    sizes = concatenated_sizes(shapes, axis)
    if len(shapes) < len(operands):
        axis = normalize_axis(axis, len(sizes))
        if all(0 in shape for shape in shapes):
            return moved(operands, [dim.fresh() for _ in sizes], None)
        return moved(operands, replaced(sizes, axis, sizes[axis] + dim.fresh()), None)
    filled = [x for x in operands if 0 not in x.dims]
    if not filled or any(0 in x.dims and x.dims[axis] != 0 for x in operands):
        return tensor(common_dtype(operands), sizes)
    return moved(filled, sizes, lambda *items: np.concatenate(items, axis))


@kernel("Concat", since=4)
def concat(*operands: Array, axis: int) -> Array:
    if not any(x.size for x in operands):  # as in onnxruntime, the first then gives the other sizes
        shape = list(operands[0].shape)
        shape[axis] = sum(x.shape[axis] for x in operands)
        if 0 in shape:
            return np.empty(shape, operands[0].dtype)
    filled = [x for x in operands if x.size or x.shape[axis]]
    return np.concatenate(filled if any(x.size for x in filled) else operands, axis)


def split_sizes(size: Dim, split: Sequence[Dim] | None, count: int, uneven: bool) -> list[Dim]:
    """The sizes of a Split's results. With `uneven`, the last may be smaller."""
    if split:
        if len(split) != count:
            raise InvalidModelError(f"split has {len(split)} entries for {count} results")
        sizes = [as_size(entry, "an entry of split") for entry in split]
        same_size(sum(split), size, "the sum of split and the size of the axis")
        return [0] * count if size == 0 else sizes
    if uneven:
        chunk = dim.ceil_div(size, count)
        return [*[chunk] * (count - 1), as_size(size - chunk * (count - 1), "the size of the last result")]
    if dim.equal(size % count, 0) is False:
        raise InvalidModelError(f"a size of {size} cannot be split evenly in {count}")
    return [size // count] * count


def _cut(x: Array, axis: int, start: Dim, size: Dim) -> Array:
    return x[(slice(None),) * axis + (slice(start, start + size),)]


@shape_rule("Split", since=2)
def split_shape(
    x: Fact, split: Fact | None = None, *, axis: int = 0, num_outputs: int | None = None, outputs: int
) -> tuple[Fact, ...]:
    axis = normalize_axis(axis, x.rank)
    if num_outputs not in (None, outputs):
        raise InvalidModelError(f"num_outputs is {num_outputs}, but there are {outputs} results")
    if split is not None and split.static_shape is None:
        sizes = [dim.fresh(at_most=x.dims[axis]) for _ in range(outputs)]
    else:
        entries = None if split is None else vector_items(split)
        sizes = split_sizes(x.dims[axis], entries, outputs, num_outputs is not None)

    def part(start: Dim, size: Dim) -> Fact:
        move = (lambda items: _cut(items, axis, start, size)) if isinstance(start, int) else None
        return moved((x,), replaced(x.dims, axis, size), move)

    return tuple(map(part, accumulate(sizes, initial=0), sizes))


@kernel("Split", since=2)
def split_axis(
    x: Array, split: Array | None = None, *, axis: int = 0, num_outputs: int | None = None, outputs: int
) -> tuple[Array, ...]:
    axis = normalize_axis(axis, x.ndim)
    entries = None if split is None else integers(split)
    sizes = split_sizes(x.shape[axis], entries, outputs, num_outputs is not None)
    return tuple(_cut(x, axis, start, size) for start, size in zip(accumulate(sizes, initial=0), sizes))


@shape_rule("Expand")
def expand_shape(x: Fact, shape: Fact) -> Fact:
    check_rank("the shape", shape, 0, 1)
    sizes = broadcast_shapes(x.dims, [as_size(item) for item in vector_items(shape)])
    return moved((x,), sizes, lambda items: np.broadcast_to(items, all_ints(sizes) or ()))


@kernel("Expand")
def expand(x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(integers(shape))))


def _check_repeats(count: Dim, rank: int) -> None:
    if dim.equal(count, rank) is False:
        raise InvalidModelError(f"repeats has {count} entries for rank {rank}")


@shape_rule("Tile", since=6)
def tile_shape(x: Fact, repeats: Fact) -> Fact:
    check_rank("repeats", repeats, 1)
    if x.shape is not None and repeats.static_shape is None:
        repeats = repeats.rearranged((x.rank,))
    counts = [as_size(item, "a repeat count") for item in vector_items(repeats)]
    sizes = [dim.fresh() for _ in counts] if x.shape is None else x.shape
    _check_repeats(len(counts), len(sizes))
    known = all_ints(counts)
    move = None if known is None else lambda items: np.tile(items, known)
    return moved((x,), [size * count for size, count in zip(sizes, counts)], move)


@kernel("Tile", since=6)
def tile(x: Array, repeats: Array) -> Array:
    _check_repeats(repeats.size, x.ndim)
    return np.tile(x, integers(repeats))
