"""ONNX's NonMaxSuppression."""

from typing import Any

import numpy as np

from ...values.dim import MAX_SIZE, Dim, bounds, fresh, maximum, minimum
from ...values.dtypes import I64
from ...values.errors import InputError, InvalidModelError
from ...values.fact import Fact, tensor
from ..catalog import add_trait, kernel, shape_rule
from ..traits import Trait
from .arguments import Floats, Integers, as_floats, as_integer, as_iou_threshold, as_real
from .facts import boxes_and_scores, known_number, verifying
from .greedy import corners_of, ranked, suppress

__all__ = ["nms_arguments", "non_max_suppression", "select_rows"]

add_trait(Trait.SIZE_DEPENDS_ON_DATA, "NonMaxSuppression")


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


@shape_rule("NonMaxSuppression")
def non_max_suppression_shape(
    boxes: Fact,
    scores: Fact,
    max_output: Fact | None = None,
    iou_threshold: Fact | None = None,
    score_threshold: Fact | None = None,
    *,
    center_point_box: int = 0,
) -> Fact:
    if center_point_box not in (0, 1):
        raise InvalidModelError(f"center_point_box must be 0 or 1, not {center_point_box}")
    images, classes, count = boxes_and_scores(boxes, scores, classes_last=False)
    limit: Dim = 0
    if max_output is not None:
        limit = count if max_output.item is None else minimum(maximum(max_output.item, 0), count)
    with verifying():
        as_iou_threshold(known_number("iou_threshold", iou_threshold, 0.0))
    most = images * classes * limit
    largest = max(bounds(size)[1] for size in (images, classes, count))
    rows = fresh(0, min(bounds(most)[1], MAX_SIZE), at_most=most)
    return tensor(I64, (rows, 3), (0, max(min(largest, MAX_SIZE) - 1, 0)))


@kernel("NonMaxSuppression")
def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output: Any = None,
    iou_threshold: Any = None,
    score_threshold: Any = None,
    *,
    center_point_box: int = 0,
) -> Integers:
    arguments = nms_arguments(boxes, scores, max_output, iou_threshold, score_threshold)
    return select_rows(*arguments, bool(center_point_box))
