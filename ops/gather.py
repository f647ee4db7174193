"""Operators that read elements at given indices."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, constant
from ..values.tensor import Array, Tensor
from .catalog import add_trait, kernel, shape_rule
from .checks import normalize_axis, replaced, same_size
from .contents import moved
from .traits import Trait

__all__ = ["check_element_indices", "check_indices", "element_index", "index_depth"]

add_trait(Trait.MOVES_DATA, "Gather", "GatherElements", "GatherND")


def check_indices(indices: Fact, size: Dim) -> None:
    """Refuses constant indices that are outside an axis of `size`."""
    if indices.value is None or indices.value.size == 0 or indices.dtype is None:
        return
    lo, hi = indices.value_range
    longest = dim.bounds(size)[1]
    if (lo, hi) != indices.dtype.limits and (hi >= longest or lo < -longest):
        raise InvalidModelError(f"index {hi if hi >= longest else lo} is out of range for a size of {size}")


def _with_indices(indices: Fact, pick: Callable[[Array, Array], Array]) -> Callable[[Array], Array] | None:
    value = indices.value
    return None if value is None else lambda items: pick(items, value.array)


@shape_rule("Gather")
def gather_shape(x: Fact, indices: Fact, *, axis: int = 0) -> Fact:
    axis = normalize_axis(axis, x.rank)
    check_indices(indices, x.dims[axis])
    if indices.shape is None:
        return x.rearranged(None)
    move = _with_indices(indices, lambda items, at: gather(items, at, axis=axis))
    return moved((x,), replaced(x.dims, axis, *indices.shape), move)


@kernel("Gather")
def gather(x: Array, indices: Array, *, axis: int = 0) -> Array:
    axis = normalize_axis(axis, x.ndim)
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    if x.flags.c_contiguous:
        return x.take(indices.ravel(), axis).reshape(shape)
    return x[(slice(None),) * axis + (indices.ravel(),)].reshape(shape)  # `take` would copy all of `x`


def check_element_indices(x: Fact, indices: Fact, axis: int) -> None:
    """For GatherElements and ScatterElements."""
    if x.shape is not None and indices.shape is not None and x.rank != indices.rank:
        raise InvalidModelError(f"the data has rank {x.rank}, but the indices have rank {indices.rank}")
    if x.shape is not None:
        check_indices(indices, x.shape[normalize_axis(axis, x.rank)])
    elif indices.shape is not None:
        normalize_axis(axis, indices.rank)


def element_index(indices: Array, axis: int) -> tuple[Array, ...]:
    """The NumPy index that has `indices` on one axis, and each element's own place on the others."""
    index = list(np.indices(indices.shape, sparse=True))
    index[axis] = indices
    return tuple(index)


@shape_rule("GatherElements")
def gather_elements_shape(x: Fact, indices: Fact, *, axis: int = 0) -> Fact:
    check_element_indices(x, indices, axis)
    if indices.shape is None:
        return x.rearranged(dim.fresh() for _ in x.dims)
    for index, (size, reach) in enumerate(zip(x.shape or (), indices.shape)):
        if index != axis % x.rank and dim.less(size, reach):
            raise InvalidModelError(f"the indices are longer than the data on axis {index}")
    return moved((x,), indices.shape, _with_indices(indices, lambda a, at: gather_elements(a, at, axis=axis)))


@kernel("GatherElements")
def gather_elements(x: Array, indices: Array, *, axis: int = 0) -> Array:
    if x.ndim != indices.ndim:
        raise InvalidModelError(f"the data has rank {x.ndim}, but the indices have rank {indices.ndim}")
    return x[element_index(indices, axis)]


def index_depth(x: Fact, indices: Fact, batch_dims: int = 0) -> Dim:
    """How many axes each index of GatherND or ScatterND addresses."""
    if x.rank == 0 or indices.rank == 0:
        raise InvalidModelError("the data and the indices must have rank 1 or more")
    if not 0 <= batch_dims < min(x.rank, indices.rank):
        raise InvalidModelError(f"batch_dims is {batch_dims}, but must be less than both ranks")
    depth = indices.dims[-1]
    if dim.less(x.rank - batch_dims, depth):
        raise InvalidModelError(f"each index has {depth} entries, for {x.rank - batch_dims} axes")
    return depth


@shape_rule("GatherND")
def gather_nd_shape(x: Fact, indices: Fact, *, batch_dims: int = 0) -> Fact:
    depth = index_depth(x, indices, batch_dims)
    for ours, theirs in zip(x.dims[:batch_dims], indices.dims):
        if isinstance(ours, int) and isinstance(theirs, int) and ours != 1:
            same_size(ours, theirs, "the batch sizes")
    if not isinstance(depth, int):
        return x.rearranged(None)
    if indices.value is not None and indices.items:
        for column, size in zip(np.moveaxis(indices.value.array, -1, 0), x.dims[batch_dims:]):
            check_indices(constant(Tensor.of(np.array(column))), size)
    return x.rearranged((*indices.dims[:-1], *x.dims[batch_dims + depth :]))


@kernel("GatherND")
def gather_nd(x: Array, indices: Array, *, batch_dims: int = 0) -> Array:
    depth, batch = indices.shape[-1], math.prod(x.shape[:batch_dims])
    shape = (*indices.shape[:-1], *x.shape[batch_dims + depth :])
    if 0 in shape:
        return np.empty(shape, x.dtype)
    rows = indices.reshape(batch, math.prod(indices.shape[:-1]) // max(batch, 1), depth)
    owners = np.broadcast_to(np.arange(batch)[:, None], rows.shape[:2])
    return x.reshape(batch, *x.shape[batch_dims:])[(owners, *np.moveaxis(rows, -1, 0))].reshape(shape)
