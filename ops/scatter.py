"""Operators that write elements at given indices."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..values import dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import check_choice, check_rank, normalize_axis, replaced, same_shape, same_size
from .contents import moved
from .gather import check_element_indices, element_index, index_depth
from .precision import like, widened

_REDUCTIONS = {
    "none": None,
    "add": np.add,
    "mul": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}


def _averaged(x: Array, index: tuple[Array, ...], updates: Array) -> Array:
    # Python's integers, as a sum may overflow where the mean does not.
    wide = object if x.dtype.kind in "iu" else np.float64
    totals, counts = x.astype(wide), np.ones(x.shape, np.int64)
    np.add.at(totals, index, updates.astype(wide))
    np.add.at(counts, index, 1)
    return like(totals // counts.astype(object) if wide is object else totals / counts, x)


def _written(x: Array, index: tuple[Array, ...], updates: Array, reduction: str) -> Array:
    if reduction == "mean":
        return _averaged(x, index, updates)
    combine = _REDUCTIONS[reduction]
    if combine is None:
        result = x.copy()
        result[index] = updates
        return result
    result = widened(x).copy()
    combine.at(result, index, widened(updates))
    return like(result, x)


def _scattered(x: Fact, indices: Fact, updates: Fact, reduction: str, write: Callable[..., Array]) -> Fact:
    check_choice("reduction", reduction, (*_REDUCTIONS, "mean"))
    if reduction in ("add", "mul", "mean"):
        return tensor(x.dtype, x.shape)
    value = indices.value

    def move(items: Array, new: Array) -> Array:
        assert value is not None
        try:
            return write(items, value.array, new)
        except IndexError as error:
            raise InvalidModelError(str(error)) from None

    return moved((x, updates), x.dims, move if value is not None and reduction == "none" else None)


@shape_rule("Scatter", "ScatterElements")
def scatter_elements_shape(
    x: Fact, indices: Fact, updates: Fact, *, axis: int = 0, reduction: str = "none"
) -> Fact:
    check_element_indices(x, indices, axis)
    if indices.shape is not None and updates.shape is not None:
        same_shape(indices.shape, updates.shape, "the indices and the updates")
    return _scattered(x, indices, updates, reduction, lambda *arrays: scatter_elements(*arrays, axis=axis))


@kernel("Scatter", "ScatterElements")
def scatter_elements(
    x: Array, indices: Array, updates: Array, *, axis: int = 0, reduction: str = "none"
) -> Array:
    same_shape(indices.shape, updates.shape, "the indices and the updates")
    return _written(x, element_index(indices, axis), updates, reduction)


@shape_rule("ScatterND")
def scatter_nd_shape(x: Fact, indices: Fact, updates: Fact, *, reduction: str = "none") -> Fact:
    if x.shape is not None and indices.shape is not None:
        depth = index_depth(x, indices)
        if isinstance(depth, int) and updates.shape is not None:
            same_shape(
                (*indices.shape[:-1], *x.shape[depth:]), updates.shape, "the indexed part and the updates"
            )
    return _scattered(x, indices, updates, reduction, scatter_nd)


@kernel("ScatterND")
def scatter_nd(x: Array, indices: Array, updates: Array, *, reduction: str = "none") -> Array:
    count, depth = math.prod(indices.shape[:-1]), indices.shape[-1]
    same_shape((*indices.shape[:-1], *x.shape[depth:]), updates.shape, "the indexed part and the updates")
    # The added axis lets an index of no entries address the whole tensor.
    index = (np.zeros(count, np.intp), *indices.reshape(count, depth).T)
    return _written(x[None], index, updates.reshape(count, *x.shape[depth:]), reduction)[0]


@shape_rule("TensorScatter")
def tensor_scatter_shape(
    cache: Fact, update: Fact, write_indices: Fact | None = None, *, axis: int = -2, mode: str = "linear"
) -> Fact:
    check_choice("mode", mode, ("linear", "circular"))
    axis = normalize_axis(axis, cache.rank)
    if axis == 0:
        raise InvalidModelError("the axis must not be that of the batch")
    sizes = cache.dims
    if update.shape is not None:
        check_rank("the update", update, cache.rank)
        if dim.less(sizes[axis], update.shape[axis]):
            raise InvalidModelError("the update is longer than the cache")
        sizes = same_shape(sizes, replaced(update.shape, axis, sizes[axis]), "the cache and the update")
    if write_indices is not None and write_indices.shape is not None:
        check_rank("write_indices", write_indices, 1)
        same_size(sizes[0], write_indices.shape[0], "the batch sizes")
    return moved((cache, update), sizes, None)


@kernel("TensorScatter")
def tensor_scatter(
    cache: Array, update: Array, write_indices: Array | None = None, *, axis: int = -2, mode: str = "linear"
) -> Array:
    starts = np.zeros(len(cache), np.int64) if write_indices is None else write_indices
    if (starts < 0).any():
        raise InvalidModelError("a write index is negative")
    places = starts[:, None] + np.arange(update.shape[axis])
    if mode == "circular":
        places %= cache.shape[axis]
    result = cache.copy()
    np.moveaxis(result, axis, 1)[np.arange(len(cache))[:, None], places] = np.moveaxis(update, axis, 1)
    return result
