"""Makes up test inputs: the values and sizes on which rewrites tend to go wrong, and ordinary ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from ..values.dim import Bound
from ..values.dtypes import DType
from ..values.tensor import Array

Limits = tuple[Bound, Bound]

EDGE_SIZES = (0, 1, 2, 3, 5)
"""Lengths for an axis of unknown size: empty, broadcasting, even and odd."""

_ANY: Limits = (-math.inf, math.inf)
_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, math.inf, -math.inf, math.nan)
MODERATE_FLOATS = len(_FLOATS)
"""The edge values of a float type start with this many. The others are its largest and smallest."""
MOST_EDGE_VALUES = MODERATE_FLOATS + 6

_STRINGS = ("", "a", "A", "0", "-1.5", " a b ", "é")


def edge_sizes(limits: Limits = _ANY) -> list[int]:
    """The shortest lengths that `limits` allow."""
    least = int(max(limits[0], 0))
    return [least + step for step in EDGE_SIZES if least + step <= limits[1]]


@cache
def edge_values(dtype: DType, limits: Limits = _ANY) -> Array:
    """The edge values of a type, as a read-only vector. `limits` bound those of an integer type."""
    if dtype.kind == "O":
        values = np.array(_STRINGS, object)
    elif dtype.kind in "fc":
        import ml_dtypes

        info = ml_dtypes.finfo(dtype.numpy)
        magnitudes = [float(x) for x in (info.max, info.smallest_normal, info.smallest_subnormal)]
        with np.errstate(all="ignore"):  # a narrow type may lack infinities or a sign
            values = np.array([*_FLOATS, *magnitudes, *(-x for x in magnitudes)]).astype(dtype.numpy)
    else:
        lo, hi = _within(dtype, limits)
        wanted = dict.fromkeys((0, 1, -1, 2, -2, 3, -3, lo, hi, lo + 1, hi - 1))
        values = np.array([x for x in wanted if lo <= x <= hi], dtype.numpy)
    values.flags.writeable = False
    return values


def edge_array(
    dtype: DType, shape: Sequence[int], random: np.random.Generator, limits: Limits = _ANY, share: float = 1.0
) -> Array:
    """About `share` of the elements are edge values, and the rest ordinary. None repeats before all have come."""
    values, count = edge_values(dtype, limits), math.prod(shape)
    edges = random.permutation(np.resize(random.permutation(values), count)).reshape(shape)
    if share < 1:
        ordinary = random.random(shape) >= share
        edges[ordinary] = ordinary_array(dtype, shape, random, limits)[ordinary]
    return edges


def ordinary_array(
    dtype: DType,
    shape: Sequence[int],
    random: np.random.Generator,
    limits: Limits = _ANY,
    span: tuple[int, int] = (-4, 5),
) -> Array:
    """Floats near 0, or integers from `span`, both ends included. `limits` come before `span`."""
    if dtype.kind == "f":
        values = random.standard_normal(shape)
    elif dtype.kind == "c":
        values = random.standard_normal(shape) + 1j * random.standard_normal(shape)
    elif dtype.kind == "O":
        values = random.integers(0, 9, shape).astype(str)
    else:
        lo, hi = _within(dtype, limits)
        first, last = (min(max(end, lo), hi) for end in span)
        values = random.integers(first, last, shape, np.uint64 if first >= 0 else np.int64, endpoint=True)
    return np.asarray(values).astype(dtype.numpy)


def index_array(dtype: DType, shape: Sequence[int], length: int, random: np.random.Generator) -> Array:
    """Valid indices into an axis of this length, negative ones among them."""
    return ordinary_array(dtype, shape, random, span=(-length, max(length - 1, 0)))


def _within(dtype: DType, limits: Limits) -> tuple[int, int]:
    return int(max(limits[0], dtype.limits[0])), int(min(limits[1], dtype.limits[1]))
