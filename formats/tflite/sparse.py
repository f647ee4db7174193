"""Expands TFLite's sparse weights, which are stored level by level, each dense or in compressed rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...values.errors import FormatError
from ...values.tensor import Array, Tensor

__all__ = ["Level", "Sparsity", "densified"]

_MAX_ELEMENTS = 1 << 24
_MAX_LEVELS = 16


class Level(NamedTuple):
    """A dense level has a size, and a compressed one segments and indices."""

    size: int
    segments: Array | None
    indices: Array | None


class Sparsity(NamedTuple):
    """`order` names the axis of each level. Those past the rank lie within blocks of the `blocked` axes."""

    order: Sequence[int]
    blocked: Sequence[int]
    levels: Sequence[Level]


def densified(values: Tensor, shape: Sequence[int], sparsity: Sparsity) -> Tensor:
    if math.prod(shape) > _MAX_ELEMENTS:
        raise FormatError(f"a sparse tensor's shape {list(shape)} is past the limit of 2^24 elements")
    sizes, steps = _axes(shape, sparsity)
    places = np.zeros(1, np.int64)
    for axis, (_, segments, indices) in zip(sparsity.order, sparsity.levels):
        if segments is None or indices is None:
            _require(places.size * sizes[axis] <= math.prod(shape))
            places = np.add.outer(places, np.arange(sizes[axis]) * steps[axis]).ravel()
            continue
        counts = np.diff(segments)
        _require(counts.size == places.size and (counts >= 0).all() and counts.sum() == indices.size)
        _require(((indices >= 0) & (indices < sizes[axis])).all())
        places = np.repeat(places, counts) + indices * steps[axis]
    _require(places.size <= values.size)
    dense = np.zeros(math.prod(shape), values.dtype.numpy)
    dense[places] = values.array[: places.size]
    return Tensor.of(dense.reshape(shape))


def _axes(shape: Sequence[int], sparsity: Sparsity) -> tuple[list[int], list[int]]:
    """The size of each axis, those within blocks included, and its step in the dense tensor."""
    order, blocked, levels = sparsity
    rank = len(shape)
    _require(len(levels) == rank + len(blocked) <= _MAX_LEVELS and sorted(order) == list(range(len(levels))))
    sizes, steps = list(shape), [math.prod(shape[axis + 1 :]) for axis in range(rank)]
    for inner, axis in enumerate(blocked, rank):
        block = levels[order.index(inner)].size
        _require(0 <= axis < rank and block > 0 and sizes[axis] % block == 0)
        sizes.append(block)
        steps.append(steps[axis])
        sizes[axis] //= block
        steps[axis] *= block
    return sizes, steps


def _require(condition: object) -> None:
    if not condition:
        raise FormatError("the indices of a sparse tensor do not fit its shape and values")
