"""What lowered loops call."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..values.errors import InputError
from ..values.tensor import Array


def counter(limit: Array | None, rank: int) -> Iterator[Array]:
    """The trip numbers of a Loop."""
    for trip in itertools.count() if limit is None else range(limit.item()):
        yield np.array(trip, np.int64, ndmin=rank)


def rows(*scanned: tuple[Array, int, bool]) -> Iterator[tuple[Array, ...]]:
    """The slices of a Scan's inputs, each given with its axis and whether it runs backwards."""
    views = [np.moveaxis(array, axis, 0)[:: -1 if backwards else 1] for array, axis, backwards in scanned]
    if len({len(view) for view in views}) > 1:
        raise InputError(f"the scanned inputs have different lengths: {[len(view) for view in views]}")
    for index in range(len(views[0])):
        yield tuple(view[index, ...] for view in views)


def members(*inputs: Any) -> Iterator[tuple[Any, ...]]:
    """The arguments of a SequenceMap's body: a member of each sequence, and each tensor whole."""
    lengths = [len(value) for value in inputs if isinstance(value, list)]
    if len(set(lengths)) > 1:
        raise InputError(f"the sequences have different lengths: {lengths}")
    for index in range(lengths[0]):
        yield tuple(value[index] if isinstance(value, list) else value for value in inputs)


def stack(parts: Sequence[Array], axis: int, backwards: bool, like: Array) -> Array:
    """A scan output. `like` gives the type and shape of a part if there is none."""
    if not parts:
        return np.moveaxis(np.empty((0, *like.shape), like.dtype), 0, axis)
    return np.stack(parts[::-1] if backwards else parts, axis)
