"""Operators that make a tensor from a description of it."""

from __future__ import annotations

import math

import numpy as np

from ..values import dim, dtypes
from ..values.dim import MAX_SIZE
from ..values.dtypes import F32
from ..values.errors import InvalidModelError
from ..values.fact import MAX_ITEMS, Fact, RankUnknown, all_ints, constant, from_items, tensor
from ..values.tensor import Array, Tensor
from .catalog import add_trait, kernel, shape_rule
from .checks import (
    as_size,
    check_rank,
    check_single,
    integers,
    normalize_axis,
    same_size,
    scalar_item,
    sizes_of,
    vector_items,
)
from .contents import common_dtype, is_countable, moved
from .precision import like, widened
from .traits import Trait

add_trait(Trait.MOVES_DATA, "OneHot")


def _fill(value: Tensor | None) -> Tensor:
    if value is not None and value.size != 1:
        raise InvalidModelError(f"value must hold one element, not {value.size}")
    return Tensor.of(0, F32) if value is None else value


@shape_rule("ConstantOfShape")
def constant_of_shape_shape(shape: Fact, *, value: Tensor | None = None) -> Fact:
    check_rank("the shape", shape, 0, 1)
    fill = constant(_fill(value))
    try:
        sizes = [as_size(item) for item in vector_items(shape)]
    except RankUnknown:
        return fill.rearranged(None)
    return moved((fill,), sizes, lambda items: np.broadcast_to(items.reshape(()), all_ints(sizes) or ()))


@kernel("ConstantOfShape")
def constant_of_shape(shape: Array, *, value: Tensor | None = None) -> Array:
    return np.broadcast_to(_fill(value).array.reshape(()), integers(shape))


def _range_length(start: Array, limit: Array, delta: Array) -> int:
    first, last, step = (widened(operand).item() for operand in (start, limit, delta))
    if step == 0:
        raise InvalidModelError("delta is 0")
    if isinstance(step, int):
        return max(-((first - last) // step), 0)
    steps = (last - first) / step
    if not math.isfinite(steps):
        raise InvalidModelError(f"there is no range from {first} to {last} in steps of {step}")
    return max(math.ceil(steps), 0)


@shape_rule("Range")
def range_shape(start: Fact, limit: Fact, delta: Fact) -> Fact:
    named = {"start": start, "limit": limit, "delta": delta}
    dtype = common_dtype((start, limit, delta))
    if dtype is None or not is_countable(dtype):
        for name, operand in named.items():
            check_single(name, operand)
        arrays = [operand.value.array for operand in named.values() if operand.value is not None]
        return tensor(dtype, (_range_length(*arrays) if len(arrays) == len(named) else dim.fresh(),))
    first, last, step = (scalar_item(operand, name) for name, operand in named.items())
    if step == 0:
        raise InvalidModelError("delta is 0")
    length = dim.maximum(dim.ceil_div(last - first, step), 0)
    if isinstance(length, int) and length <= MAX_ITEMS:
        return from_items(dtype, (length,), (first + step * index for index in range(length)))
    (first_lo, first_hi), (last_lo, last_hi), (step_lo, step_hi) = map(dim.bounds, (first, last, step))
    longest = length if isinstance(length, int) else MAX_SIZE
    lo = first_lo if step_lo >= 0 else min(first_lo, last_lo + 1)
    hi = first_hi if step_hi <= 0 else min(max(first_hi, last_hi - 1), first_hi + step_hi * longest)
    return tensor(dtype, (length,), (max(lo, dtype.limits[0]), min(hi, dtype.limits[1])))


@kernel("Range")
def range_of(start: Array, limit: Array, delta: Array, *, stash_type: int = 1) -> Array:
    length = _range_length(start, limit, delta)
    narrow = start.itemsize == 2 and start.dtype.kind != "i"
    wide = dtypes.from_code(stash_type).numpy if narrow else start.dtype
    # A running sum rounds as onnxruntime does.
    steps = np.full(length, delta.reshape(()).astype(wide))
    steps[:1] = start.reshape(()).astype(wide)
    return like(np.cumsum(steps, dtype=wide), start)


@shape_rule("EyeLike")
def eye_like_shape(x: Fact, *, dtype: int | None = None) -> Fact:
    sizes = sizes_of("the input", x, 2)
    return tensor(x.dtype if dtype is None else dtypes.from_code(dtype), sizes, (0, 1))


@kernel("EyeLike")
def eye_like(x: Array, *, dtype: int | None = None, k: int = 0) -> Array:
    rows, columns = x.shape
    return np.eye(rows, columns, k, bool).astype(x.dtype if dtype is None else dtypes.from_code(dtype).numpy)


def _depth(depth: Array) -> int:
    count = float(depth.item())
    if not 1 <= count < math.inf:
        raise InvalidModelError(f"depth must be positive, but is {count:g}")
    return int(count)


@shape_rule("OneHot")
def one_hot_shape(indices: Fact, depth: Fact, values: Fact, *, axis: int = -1) -> Fact:
    check_single("depth", depth)
    if values.shape is not None:
        same_size(values.size, 2, "the number of values and the number needed")
    if depth.value is not None:
        count = _depth(depth.value.array)
    else:
        count = dim.fresh(1) if depth.item is None else as_size(depth.item, "depth")
    axis = normalize_axis(axis, indices.rank + 1)
    return values.rearranged((*indices.dims[:axis], count, *indices.dims[axis:]))


@kernel("OneHot")
def one_hot(indices: Array, depth: Array, values: Array, *, axis: int = -1) -> Array:
    count, places = _depth(depth), widened(indices).astype(np.int64)
    hits = np.where(places < 0, places + count, places)[..., None] == np.arange(count)
    return values.ravel()[np.moveaxis(hits, -1, axis).view(np.uint8)]
