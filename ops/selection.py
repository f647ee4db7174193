"""Operators that select elements by their values, so that sizes may depend on data."""

from __future__ import annotations

import math

import numpy as np

from ..values import dim
from ..values.dim import MAX_SIZE, Dim
from ..values.dtypes import I64
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import as_size, check_choice, check_rank, normalize_axis, replaced, scalar_item
from .contents import hull, index_bounds
from .precision import widened
from .traits import Trait

_PARTITION_FROM = 512  # elements in a row, from which it pays not to sort them all

add_trait(Trait.MOVES_DATA, "Compress")
add_trait(Trait.SIZE_DEPENDS_ON_DATA, "NonZero", "Compress", "Unique")


@shape_rule("NonZero")
def non_zero_shape(x: Fact) -> Fact:
    if x.shape is None:
        return tensor(I64, (dim.fresh(), dim.fresh()), (0, MAX_SIZE))
    lo, hi = x.value_range
    if x.value is not None:
        count: Dim = int(np.count_nonzero(widened(x.value.array)))
    else:
        count = x.size if lo > 0 or hi < 0 else 0 if lo == hi else dim.fresh(at_most=x.size)
    # The standard gives a scalar no rows, and onnxruntime one.
    rows = x.rank or dim.fresh(0, 1)
    return tensor(I64, (rows, count), hull(map(index_bounds, x.shape or (1,))))


@kernel("NonZero")
def non_zero(x: Array) -> Array:
    return np.array(np.nonzero(np.atleast_1d(widened(x))), np.int64)


@shape_rule("Compress")
def compress_shape(x: Fact, condition: Fact, *, axis: int | None = None) -> Fact:
    check_rank("the condition", condition, 1)
    if axis is None:
        sizes, axis = (dim.fresh() if x.shape is None else x.size,), 0
    else:
        sizes, axis = x.dims, normalize_axis(axis, x.rank)
    size = sizes[axis]
    if condition.value is not None and isinstance(size, int):
        count: Dim = int(np.count_nonzero(condition.value.array[:size]))
    else:
        count = dim.fresh(at_most=size if condition.shape is None else dim.minimum(size, condition.size))
    return x.rearranged(replaced(sizes, axis, count))


@kernel("Compress")
def compress(x: Array, condition: Array, *, axis: int | None = None) -> Array:
    return np.compress(condition[: x.size if axis is None else x.shape[axis]], x, axis)


def _check_k(k: Dim, size: Dim) -> Dim:
    if dim.less(size, k):
        raise InvalidModelError(f"k is {k}, but the axis has size {size}")
    return as_size(k, "k")


@shape_rule("TopK")
def top_k_shape(x: Fact, k: Fact, *, axis: int = -1) -> tuple[Fact, Fact]:
    if x.shape is None:
        return x.rearranged(None), tensor(I64, None, (0, MAX_SIZE))
    axis = normalize_axis(axis, x.rank)
    sizes = replaced(x.shape, axis, _check_k(scalar_item(k, "k"), x.shape[axis]))
    return x.rearranged(sizes), tensor(I64, sizes, index_bounds(x.shape[axis]))


def _ranking(keys: Array, count: int) -> Array:
    """The places of the `count` least keys of each row. Of equal keys, the first comes first."""
    if keys.shape[-1] >= max(_PARTITION_FROM, 4 * count) and count and keys.size:
        worst = np.partition(keys, count - 1, -1)[..., count - 1 : count]
        if not np.isnan(worst).any():
            better, tied = keys < worst, keys == worst
            room = count - better.sum(-1, keepdims=True)
            places = np.nonzero(better | (tied & (tied.cumsum(-1) <= room)))[-1].reshape(
                *keys.shape[:-1], count
            )
            order = np.argsort(np.take_along_axis(keys, places, -1), -1, "stable")
            return np.take_along_axis(places, order, -1)
    return np.argsort(keys, -1, "stable")[..., :count]


@kernel("TopK")
def top_k(x: Array, k: Array, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> tuple[Array, Array]:
    count = int(k.item())
    _check_k(count, x.shape[axis])
    keys = np.moveaxis(widened(x), axis, -1)
    if largest:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    places = np.moveaxis(_ranking(keys, count), -1, axis).astype(np.int64, copy=False)
    return np.take_along_axis(x, places, axis), places


@shape_rule("Unique")
def unique_shape(x: Fact, *, axis: int | None = None, sorted: int = 1) -> tuple[Fact, ...]:
    check_choice("sorted", sorted, (0, 1))
    if x.shape is None:
        sizes, size = ((0,) if axis is None else None), dim.fresh()
    elif axis is None:
        sizes, size = (0,), x.size
    else:
        axis = normalize_axis(axis, x.rank)
        sizes, size = x.shape, x.shape[axis]
    count = dim.fresh(min(max(dim.bounds(size)[0], 0), 1), at_most=size)
    places = index_bounds(size)
    return (
        x.rearranged(sizes and replaced(sizes, axis or 0, count)),
        tensor(I64, (count,), places),
        tensor(I64, (size,), places),
        tensor(I64, (count,), (1, places[1] + 1)),
    )


@kernel("Unique")
def unique(x: Array, *, axis: int | None = None, sorted: int = 1) -> tuple[Array, ...]:
    if axis is None:
        x, axis = x.ravel(), 0
    slices = np.moveaxis(widened(x), axis, 0)
    # Ranks stand for the elements, as NumPy cannot compare rows of strings.
    ranks = np.unique(slices.ravel(), return_inverse=True)[1].reshape(
        len(slices), math.prod(slices.shape[1:])
    )
    keys, along = (ranks.ravel(), None) if ranks.shape[1] == 1 else (ranks, 0)
    _, first, inverse, counts = np.unique(keys, True, True, True, along)
    inverse = inverse.ravel()
    if not sorted:
        order = np.argsort(first)
        first, inverse, counts = first[order], np.argsort(order)[inverse], counts[order]
    return x.take(first, axis), *(part.astype(np.int64) for part in (first, inverse, counts))
