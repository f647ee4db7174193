"""The compiled kernel of ONNX's NonMaxSuppression."""

from typing import Any

import numpy as np
from numba.core.types import boolean, float32, float64, int64

from ...ops.detection.decode import BoxCoder
from .compiler import entry_point, given
from .ranking import last_key, new_layout, position_of
from .walk import Rules, Source, begin_walk, finish_walk, new_workspace

__all__ = ["nms"]


@entry_point(given(float32, 3), given(float32, 3), int64, float64, boolean, float64, boolean, int64, int64)
def nms(
    boxes: Any,
    scores: Any,
    limit: int,
    iou_threshold: float,
    filtered: bool,
    score_threshold: float,
    centered: bool,
    start: int,
    stop: int,
) -> Any:
    """The selected rows of the (image, class) pairs from `start` to `stop`. No size may be 0."""
    _, classes, count = scores.shape
    # Typed constants: for a literal, Numba would compile each callee once more.
    no: Any = np.bool_(False)
    yes: Any = np.bool_(True)
    one: Any = np.int64(1)
    last = last_key(filtered, score_threshold, no)
    rules = Rules(count, one, no, limit, limit, np.float32(iou_threshold), last)
    layout, space = new_layout(one, count, no, no), new_workspace(rules)
    no_anchors, no_coder = boxes[0, :0], BoxCoder(boxes[0, 0], no, no)

    rows, total = np.empty((min((stop - start) * limit, max(limit, 4096)), 3), np.int64), 0
    for pair in range(start, stop):
        image, label = divmod(pair, classes)
        source = Source(boxes[image], no_anchors, no_coder, centered, yes)
        found, rest = begin_walk(scores[image, label], layout, source, rules, space)
        if rest:
            found = finish_walk(scores[image, label], layout, source, rules, space, found, rest)
        if total + found > len(rows):
            full, rows = rows, np.empty((min((stop - start) * limit, 4 * len(rows)), 3), np.int64)
            for row in range(total):
                rows[row, 0], rows[row, 1], rows[row, 2] = full[row, 0], full[row, 1], full[row, 2]
        for at in range(found):
            rows[total, 0], rows[total, 1], rows[total, 2] = image, label, position_of(space.chosen[at])
            total += 1
    return rows[:total]
