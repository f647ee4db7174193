"""Greedy non-max suppression of one image, as a WHILE.

LiteRT's NON_MAX_SUPPRESSION_V4 orders equal scores by chance and can select an empty box again and again, so it
cannot stand for ONNX's. Each trip here takes the best candidate of any class, and strikes out those it overlaps.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...ops.detection.selection import Convention
from ...values.dtypes import F32, I32
from .emitter import Array
from .loops import loop
from .lowerings.indexing import true_places
from .lowerings.reductions import place_of_extreme
from .shaping import (
    END,
    Size,
    concatenated,
    flattened,
    gathered,
    iota,
    padded,
    scalar,
    size_of,
    sliced,
    transposed,
)

_LOWEST = np.finfo(np.float32).min
_ABOVE_LOWEST = np.nextafter(_LOWEST, np.float32(0))


class Rules(NamedTuple):
    """`limit` is for the image. A box is suppressed if its IoU is above `iou`, or as the convention says."""

    limit: int
    class_limit: Size
    iou: Array
    score: Array | None
    convention: Convention
    centered: bool


def _corners(boxes: Array, rules: Rules) -> tuple[Array, Array]:
    """Of boxes that are columns: the low ones and the high ones."""
    first, second = sliced(boxes, {0: slice(2)}), sliced(boxes, {0: slice(2, 4)})
    if rules.centered:
        return first - second / 2, first + second / 2
    if not rules.convention.reorders_corners:
        return first, second
    is_flipped = second < first
    return is_flipped.select(second, first), is_flipped.select(first, second)


def _area(sides: Array) -> Array:
    return flattened(sliced(sides, {0: slice(1)}) * sliced(sides, {0: slice(1, 2)}))


def suppress(boxes: Array, scores: Array, rules: Rules) -> Array:
    """From boxes [n, 4] and scores [classes, n]: -1, and then the places in `scores` that are kept, best first."""
    emitter, flat = boxes.emitter, flattened(scores)
    if rules.score is None:
        places = iota(emitter, size_of(flat, 0))
    else:
        passes = flat >= rules.score if rules.convention.keeps_equal_score else flat > rules.score
        places = flattened(true_places(passes)).to(I32)
    # A first candidate that is never taken keeps every tensor from being empty.
    places = concatenated([emitter.constant([-1]), places])
    count = scalar(emitter, size_of(scores, 1)).at_least(1)
    classes = places / count
    rows = gathered(padded(boxes, [(1, 0), (0, 0)]), (places >= 0).select(places % count + 1, 0))
    low, high = _corners(transposed(rows, (1, 0)), rules)
    areas = _area(high - low)
    is_proper = (areas > 0) & (areas < np.finfo(np.float32).max)
    keys = gathered(padded(flat, [(1, 0)]), places + 1)
    keys = (keys > _LOWEST).select(keys, keys.equals(keys).select(emitter.constant(_ABOVE_LOWEST), _LOWEST))
    class_limit = scalar(emitter, rules.class_limit)
    keys = ((places >= 0) & (class_limit > 0)).select(keys, -math.inf)
    numbers = iota(emitter, size_of(places, 0))
    counts_classes = not isinstance(rules.class_limit, int) or rules.class_limit < rules.limit

    def best_of(left: Array) -> Array:
        return flattened(place_of_extreme("ARG_MAX", left, 0))

    def goes_on(state: Sequence[Array]) -> Array:
        return (state[0] > 0) & (state[1] < min(rules.limit, END))

    def trip(state: Sequence[Array]) -> list[Array]:
        best, taken, kept, left, *tallies = state
        sides = high.at_most(gathered(high, best, 1)) - low.at_least(gathered(low, best, 1))
        shared = _area(sides.at_least(0))
        iou = shared / ((areas + gathered(areas, best)) - shared)
        overlaps = (iou > rules.iou) & is_proper & gathered(is_proper, best)
        if rules.convention.suppresses_equal_iou:
            overlaps = (iou >= rules.iou) & is_proper & gathered(is_proper, best) | (rules.iou <= 0)
        is_rival = classes.equals(gathered(classes, best))
        tallies = [tally + is_rival.to(I32) for tally in tallies]
        overlaps = overlaps | (tallies[0] >= class_limit) if tallies else overlaps
        left = ((is_rival & overlaps) | numbers.equals(best)).select(emitter.constant(-math.inf, F32), left)
        return [best_of(left), taken + 1, concatenated([kept, gathered(places, best)]), left, *tallies]

    initial = [
        best_of(keys),
        emitter.constant([0]),
        emitter.constant([-1]),
        keys,
        *[numbers * 0] * counts_classes,
    ]
    return loop(initial, [(1,), (1,), (None,), *[keys.shape] * (len(initial) - 3)], goes_on, trip)[2]
