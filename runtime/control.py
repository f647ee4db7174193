"""What lowered loops call."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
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


def scan_batches(
    body: Callable[..., Sequence[Array]],
    states: int,
    directions: Sequence[int],
    lengths: Array | None,
    *inputs: Array,
) -> list[Array]:
    """The Scan of opset 8, whose operands all have a batch axis. A short sequence's outputs end in zeros."""
    batch, steps = inputs[states].shape[:2]
    counts = [steps] * batch if lengths is None else lengths.tolist()
    if not batch or len(counts) != batch or not all(0 < count <= steps for count in counts):
        raise InputError(f"each of the {batch} sequences needs a length from 1 to {steps}, not {counts}")
    results = []
    for index, count in enumerate(counts):
        state, outputs = [x[index, ...] for x in inputs[:states]], []
        for row in rows(*((x[index, :count], 0, bool(back)) for x, back in zip(inputs[states:], directions))):
            yielded = body(*state, *row)
            state = yielded[:states]
            outputs.append(yielded[states:])
        outputs += [[np.zeros_like(part) for part in outputs[0]]] * (steps - count)
        results.append([*state, *map(np.stack, zip(*outputs))])
    return [np.stack(parts) for parts in zip(*results)]
