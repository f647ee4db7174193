"""Makes up inputs for a model, at several sizes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..runtime.inputs import Input
from ..values.dtypes import F32
from ..values.fact import Fact
from ..values.tensor import Array

Feed = dict[str, Any]

_DISTINCT = (2, 3, 5, 7, 4, 6)
_MAX_ELEMENTS = 1 << 24

# From an unknown size's axis and its number among the unknown sizes. Models refuse some of these:
# images tend to need multiples of 32, and unnamed sizes often have to agree.
_SIZINGS: tuple[Callable[[int, int], int], ...] = (
    lambda axis, number: _DISTINCT[number % len(_DISTINCT)],
    lambda axis, number: 1,
    lambda axis, number: 3,
    lambda axis, number: 0 if number == 0 else 3,
    lambda axis, number: 2 if axis == 0 else 32 * (2 + number % 2),
    lambda axis, number: 1 if axis == 0 else 64,
    lambda axis, number: 4,
    lambda axis, number: 1 if axis == 0 else 320,
    lambda axis, number: 1 if axis == 0 else 512,
)


def sample_feeds(inputs: Sequence[Input]) -> Iterator[list[Feed]]:
    """For each choice of sizes, feeds to try in turn: their integers get ever more likely to be valid indices."""
    for seed, sizing in enumerate(_SIZINGS):
        random = np.random.default_rng(seed)
        sizes: dict[object, int] = {}
        shapes = {spec.name: _shape(spec, sizing, sizes) for spec in inputs if spec.default is None}
        if all(np.prod(shape, dtype=float) <= _MAX_ELEMENTS for shape in shapes.values()) or not sizes:
            yield [
                {
                    spec.name: _value(spec.declared, shapes[spec.name], span, random)
                    for spec in inputs
                    if spec.name in shapes
                }
                for span in ((-4, 6), (0, 4), (0, 2), (1, 2))
            ]


def _shape(spec: Input, sizing: Callable[[int, int], int], sizes: dict[object, int]) -> list[int]:
    known = spec.declared
    while known.element is not None:
        known = known.element
    shape = []
    for axis, size in enumerate([None, None] if known.shape is None else known.shape):
        key = spec.size_names.get(axis, (spec.name, axis))
        shape.append(size if isinstance(size, int) else sizes.setdefault(key, sizing(axis, len(sizes))))
    return shape


def _value(known: Fact, shape: Sequence[int], span: tuple[int, int], random: np.random.Generator) -> Any:
    if known.element is not None:
        members = [_value(known.element, shape, span, random) for _ in range(2)]
        return members if known.kind == "sequence" else members[0]
    return _array(known, shape, span, random)


def _array(known: Fact, shape: Sequence[int], span: tuple[int, int], random: np.random.Generator) -> Array:
    dtype = known.dtype or F32
    if dtype.kind in "fc":
        values = random.standard_normal(shape)
    elif dtype.kind == "O":
        values = random.integers(0, 9, shape).astype(str)
    else:
        values = random.integers(
            0 if dtype.kind == "b" else max(span[0], dtype.limits[0]),
            2 if dtype.kind == "b" else span[1],
            shape,
        )
    return np.asarray(values).astype(dtype.numpy)
