"""Carries what is known of integer and bool elements through operators: items, else bounds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from ..values import dim
from ..values.dim import MAX_SIZE, Bound, Dim, Expr
from ..values.dtypes import DType
from ..values.fact import MAX_ITEMS, Fact, all_ints, from_items, tensor
from ..values.tensor import Array
from .checks import broadcast_shapes

__all__ = [
    "Interval",
    "common_dtype",
    "either",
    "elementwise",
    "hull",
    "index_bounds",
    "is_countable",
    "item_array",
    "moved",
    "reshaped",
    "truth",
]

Interval: TypeAlias = tuple[Bound, Bound]


def is_countable(dtype: DType | None) -> bool:
    """Whether elements of this type have items and bounds."""
    return dtype is not None and dtype.kind in "iub"


def truth(verdict: bool | None) -> Dim:
    return dim.fresh(0, 1) if verdict is None else int(verdict)


def either(a: Dim, b: Dim) -> Dim:
    """One of the two, for an unknown reason."""
    if a == b:
        return a
    lo, hi = hull((dim.bounds(a), dim.bounds(b)))
    from_sizes = all(atom.is_size for item in (a, b) if isinstance(item, Expr) for atom in item.symbols)
    return dim.fresh(lo, hi, is_size=from_sizes and max(-lo, hi) <= MAX_SIZE)


def hull(intervals: Iterable[Interval]) -> Interval:
    los, his = zip(*intervals)
    return min(los), max(his)


def index_bounds(size: Dim) -> Interval:
    """The bounds of an index into an axis."""
    return 0, max(size if isinstance(size, int) else min(size.hi, MAX_SIZE), 1) - 1


def item_array(x: Fact) -> Array:
    """The items as an array of objects, on which a kernel that only moves data runs unchanged."""
    shape = x.static_shape
    assert x.items is not None and shape is not None
    return np.array(x.items, object).reshape(shape)


def holds_items(shape: Sequence[Dim]) -> bool:
    sizes = all_ints(shape)
    return sizes is not None and math.prod(sizes) <= MAX_ITEMS


def moved(sources: Sequence[Fact], shape: Iterable[Dim], move: Callable[..., Array] | None) -> Fact:
    """A tensor of elements from `sources`. `move`, if known how, arranges their arrays of items."""
    dtype, shape = common_dtype(sources), tuple(shape)
    if dtype is None or dtype.kind not in "iub":
        return Fact("tensor", dtype, shape)
    if move is not None and all(x.items is not None for x in sources) and holds_items(shape):
        return from_items(dtype, shape, move(*map(item_array, sources)).ravel().tolist())
    return tensor(dtype, shape, hull(x.value_range for x in sources))


def reshaped(x: Fact, shape: Iterable[Dim]) -> Fact:
    """The same elements in the same order."""
    shape = tuple(shape)
    if x.items is not None and x.dtype is not None and holds_items(shape):
        return from_items(x.dtype, shape, x.items)
    return x.rearranged(shape)


def common_dtype(operands: Sequence[Fact]) -> DType | None:
    for x in operands:
        if x.dtype is not None:
            return x.dtype
    return None


def elementwise(
    dtype: DType | None,
    operands: Sequence[Fact],
    on_items: Callable[..., Dim] | None = None,
    on_bounds: Callable[..., Interval | None] | None = None,
) -> Fact:
    """The result of a broadcasting operator, given what it does to integers and to their bounds."""
    shapes = [x.shape for x in operands if x.shape is not None]
    shape = broadcast_shapes(*shapes) if shapes else None
    if len(shapes) < len(operands):
        shape = None
    if dtype is None or dtype.kind not in "iub" or not all(is_countable(x.dtype) for x in operands):
        return Fact("tensor", dtype, shape)
    if on_items and shape is not None and all(x.items is not None for x in operands) and holds_items(shape):
        return from_items(dtype, shape, map(on_items, *(_spread(x, shape) for x in operands)))
    return tensor(dtype, shape, on_bounds and on_bounds(*(x.value_range for x in operands)))


def _spread(x: Fact, shape: tuple[Dim, ...]) -> Sequence[Dim]:
    sizes = all_ints(shape)
    assert x.items is not None and sizes is not None
    if x.shape == shape:
        return x.items
    if len(x.items) == 1:
        return x.items * math.prod(sizes)
    return np.broadcast_to(item_array(x), sizes).ravel().tolist()
