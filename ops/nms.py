"""ONNX's NonMaxSuppression."""

from typing import Any

import numpy as np

from ..values.errors import InputError
from .detection_arguments import Floats, Integers, as_floats, as_integer, as_iou_threshold, as_real
from .detection_greedy import corners_of, ranked, suppress

__all__ = ["nms_arguments", "select_rows"]


def nms_arguments(
    boxes: Any, scores: Any, max_output: Any, iou_threshold: Any, score_threshold: Any
) -> tuple[Floats, Floats, int, float, float | None]:
    """The operator's inputs, checked, with its defaults in place of None."""
    boxes, scores = as_floats("boxes", boxes), as_floats("scores", scores)
    shape = scores.shape
    if len(shape) != 3 or boxes.shape != (shape[0], shape[2], 4):
        raise InputError(
            "boxes must be [batch, boxes, 4] and scores [batch, classes, boxes]",
            f"boxes: {list(boxes.shape)}",
            f"scores: {list(shape)}",
        )
    limit = 0 if max_output is None else as_integer("max_output", max_output)
    return (
        boxes,
        scores,
        0 if limit < 0 else limit if limit < shape[2] else shape[2],
        0.0 if iou_threshold is None else as_iou_threshold(iou_threshold),
        None if score_threshold is None else as_real("score_threshold", score_threshold),
    )


def select_rows(
    boxes: Floats,
    scores: Floats,
    limit: int,
    iou_threshold: float,
    score_threshold: float | None,
    centered: bool,
) -> Integers:
    """Rows of (image, class, box), from checked arguments."""
    rows = [np.empty((0, 3), np.int64)]
    if limit:
        corners = corners_of(boxes, centered)
        for image, label in np.ndindex(scores.shape[:2]):
            kept = suppress(
                corners[image], ranked(scores[image, label], score_threshold), limit, iou_threshold
            )
            rows.append(np.stack([np.full_like(kept, image), np.full_like(kept, label), kept], 1))
    return np.concatenate(rows)
