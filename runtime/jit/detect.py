"""The compiled kernel of batched, padded NMS and of the fused post-process."""

from typing import Any

import numpy as np
from numba.core.types import boolean, float32, float64, int64

from ...ops.detection.decode import BoxCoder
from .compiler import entry_point, given, result
from .ranking import last_key, new_layout
from .walk import Rules, Source, begin_walk, box_at, finish_walk, new_workspace, pair_of

__all__ = ["detect"]


@entry_point(
    *[given(float32, 3)] * 3,
    given(float32, 1),
    *[boolean] * 9,
    *[int64] * 2,
    *[float64] * 2,
    *[result(float32, 3), result(int64, 2), result(float32, 2), result(int64, 1), result(int64, 2)],
    *[int64] * 2,
)
def detect(
    boxes: Any,
    scores: Any,
    anchors: Any,
    coder_numbers: Any,
    classes_last: bool,
    background: bool,
    centered: bool,
    double: bool,
    corner_anchors: bool,
    class_blind: bool,
    filtered: bool,
    inclusive: bool,
    reorder: bool,
    limit: int,
    class_limit: int,
    iou_threshold: float,
    score_threshold: float,
    found_boxes: Any,
    found_classes: Any,
    found_scores: Any,
    found_count: Any,
    found_indices: Any,
    start: int,
    stop: int,
) -> None:
    """Write the results of the images from `start` to `stop` over zeros. No size or limit may be 0."""
    _, rows, columns = scores.shape
    count, classes = (rows, columns) if classes_last else (columns, rows)
    last = last_key(filtered, score_threshold, inclusive)
    box_stride, class_stride = (columns, 1) if classes_last else (1, columns)
    rules = Rules(count, classes, class_blind, limit, class_limit, np.float32(iou_threshold), last)
    layout = new_layout(rows, columns, classes > 1 and classes_last != class_blind, background)
    space, coder = new_workspace(rules), BoxCoder(coder_numbers, double, corner_anchors)

    for image in range(start, stop):
        flat = scores[image].reshape(-1)
        source = Source(boxes[image], anchors[image if len(anchors) > 1 else 0], coder, centered, reorder)
        found, rest = begin_walk(flat, layout, source, rules, space)
        if rest:
            found = finish_walk(flat, layout, source, rules, space, found, rest)
        found_count[image] = found
        for at in range(found):
            box, label = pair_of(space.chosen[at], rules)
            corners = box_at(source, box)
            for side in range(4):
                found_boxes[image, at, side] = corners[side]
            found_classes[image, at], found_indices[image, at] = label - background, box
            found_scores[image, at] = flat[box * box_stride + label * class_stride]
