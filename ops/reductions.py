"""Operators that reduce axes to one element."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..values import dim
from ..values.dim import MAX_SIZE, Dim
from ..values.dtypes import I64
from ..values.fact import Fact, from_items, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import integers, known_ints, normalize_axis, replaced, vector_items
from .contents import Interval, either, index_bounds, is_countable, item_array
from .integer_arithmetic import product_bounds
from .precision import as_real, like, widened

__all__ = ["reduced_axes"]

Axes = tuple[int, ...]


def reduced_axes(axes: Sequence[int] | None, rank: int, noop_with_empty_axes: int = 0) -> Axes:
    """The axes that a reduction removes, in order."""
    if axes:
        return tuple(sorted({normalize_axis(axis, rank) for axis in axes}))
    return () if noop_with_empty_axes else tuple(range(rank))


def _extremes(x: Array) -> tuple[Any, Any]:
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    return (False, True) if x.dtype.kind == "b" else (-np.inf, np.inf)


def _sum(x: Array, axes: Axes) -> Array:
    return np.add.reduce(x, axes, x.dtype, keepdims=True)


def _mean(x: Array, axes: Axes) -> Array:
    return _sum(as_real(x), axes) / max(math.prod(x.shape[axis] for axis in axes), 1)


def _log_sum_exp(x: Array, axes: Axes) -> Array:
    x = as_real(x)
    peak = np.max(x, axes, keepdims=True, initial=-np.inf)
    peak = np.where(np.isfinite(peak), peak, np.zeros_like(peak))
    return np.log(_sum(np.exp(x - peak), axes)) + peak


_KERNELS: dict[str, Callable[[Array, Axes], Any]] = {
    "ReduceL1": lambda x, axes: _sum(np.abs(x), axes),
    "ReduceL2": lambda x, axes: np.sqrt(_sum(np.square(as_real(x)), axes)),
    "ReduceLogSum": lambda x, axes: np.log(_sum(as_real(x), axes)),
    "ReduceLogSumExp": _log_sum_exp,
    "ReduceMax": lambda x, axes: np.max(x, axes, keepdims=True, initial=_extremes(x)[0]),
    "ReduceMean": _mean,
    "ReduceMin": lambda x, axes: np.min(x, axes, keepdims=True, initial=_extremes(x)[1]),
    "ReduceProd": lambda x, axes: np.multiply.reduce(x, axes, x.dtype, keepdims=True),
    "ReduceSum": _sum,
    "ReduceSumSquare": lambda x, axes: _sum(np.square(x), axes),
}

_ON_ITEMS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "ReduceMax": dim.maximum,
    "ReduceMin": dim.minimum,
    "ReduceProd": lambda a, b: a * b,
    "ReduceSum": lambda a, b: a + b,
}


def _reduced_bounds(kind: str, x: Fact, count: Dim) -> Interval | None:
    if kind == "ReduceSum":
        return product_bounds(x.value_range, dim.bounds(count))
    if kind in ("ReduceMax", "ReduceMin") and x.dtype is not None:
        (lo, hi), (least, most) = x.value_range, x.dtype.limits
        if dim.bounds(count)[0] > 0:
            return lo, hi
        return (least, hi) if kind == "ReduceMax" else (lo, most)
    return None


def _reduce_fact(kind: str, x: Fact, axes: Axes, keepdims: int) -> Fact:
    sizes = [1 if axis in axes else size for axis, size in enumerate(x.dims) if keepdims or axis not in axes]
    if x.dtype is None or not is_countable(x.dtype):
        return tensor(x.dtype, sizes)
    count = dim.product(x.dims[axis] for axis in axes)
    if x.items and kind in _ON_ITEMS and isinstance(count, int):
        rows = np.moveaxis(item_array(x), axes, range(-len(axes), 0)).reshape(-1, count)
        return from_items(x.dtype, sizes, (reduce(_ON_ITEMS[kind], row) for row in rows.tolist()))
    return tensor(x.dtype, sizes, _reduced_bounds(kind, x, count))


def _define(kind: str, compute: Callable[[Array, Axes], Any]) -> None:
    @shape_rule(kind)
    def reduce_shape(
        x: Fact, axes: Fact | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Fact:
        chosen = () if axes is None else known_ints(axes)
        if chosen is None:
            assert axes is not None
            if keepdims:
                return tensor(x.dtype, [either(size, 1) for size in x.dims])
            return tensor(x.dtype, [dim.fresh() for _ in range(x.rank - len(vector_items(axes)))])
        if x.shape is None and not (chosen or keepdims or noop_with_empty_axes):
            return tensor(x.dtype, ())
        return _reduce_fact(kind, x, reduced_axes(chosen, x.rank, noop_with_empty_axes), keepdims)

    @kernel(kind)
    def reduction(
        x: Array, axes: Array | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Array:
        chosen = reduced_axes(None if axes is None else integers(axes), x.ndim, noop_with_empty_axes)
        result = like(compute(widened(x), chosen), x)
        return result if keepdims else result.squeeze(chosen)


for _kind, _compute in _KERNELS.items():
    _define(_kind, _compute)


@shape_rule("ArgMax", "ArgMin")
def arg_extreme_shape(x: Fact, *, axis: int = 0, keepdims: int = 1) -> Fact:
    if x.shape is None:
        return tensor(I64, None, (0, MAX_SIZE))
    axis = normalize_axis(axis, x.rank)
    sizes = replaced(x.shape, axis, 1) if keepdims else replaced(x.shape, axis)
    return tensor(I64, sizes, index_bounds(x.shape[axis]))


def _define_search(kind: str, search: Callable[..., Any]) -> None:
    @kernel(kind)
    def arg_extreme(x: Array, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Array:
        x = widened(x)
        found = search(np.flip(x, axis) if select_last_index else x, axis, keepdims=bool(keepdims))
        return np.asarray(x.shape[axis] - 1 - found if select_last_index else found, np.int64)


_define_search("ArgMax", np.argmax)
_define_search("ArgMin", np.argmin)
