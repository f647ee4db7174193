"""The whole post-process: its checked options, and the steps around the selection."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...values.errors import InputError
from .arguments import as_integer, remembered
from .classes import with_best_classes
from .decode import BoxCoder, box_coder, check_encodings, dequantize
from .selection import CONVENTIONS, Candidates, Detections, Selection, selection

__all__ = ["Plan", "postprocess_plan", "run_postprocess"]


class Plan(NamedTuple):
    selection: Selection
    coder: BoxCoder
    classes: int | None
    rows: int  # for each detection


@remembered
def postprocess_plan(
    max_detections: Any,
    num_classes: Any,
    iou_threshold: Any,
    score_threshold: Any,
    use_regular_nms: Any,
    detections_per_class: Any,
    max_classes_per_detection: Any,
    convention: Any,
    *decoding: Any,
) -> Plan:
    size = as_integer("max_detections", max_detections, 0)
    per_class = as_integer("detections_per_class", detections_per_class, 0) if use_regular_nms else None
    return Plan(
        selection(size, per_class, iou_threshold, score_threshold, 0.0, not use_regular_nms, convention),
        box_coder(*decoding),
        None if num_classes is None else as_integer("num_classes", num_classes, 0),
        as_integer("max_classes_per_detection", max_classes_per_detection, 1),
    )


def _padded(found: Detections, size: int) -> Detections:
    def pad(array: Any) -> Any:
        return np.pad(array, [(0, size - array.shape[1] if axis == 1 else 0) for axis in range(array.ndim)])

    return Detections(
        pad(found.boxes), pad(found.classes), pad(found.scores), found.count, pad(found.indices)
    )


def run_postprocess(
    select: Callable[[Candidates, Selection], Detections],
    plan: Plan,
    encodings: Any,
    scores: Any,
    anchors: Any,
    quantization: tuple[Any, Any, Any],
) -> Detections:
    """`quantization` has a scale and a zero point, or None, for each of the three arrays."""
    how, coder, classes, rows = plan
    encodings = dequantize("encodings", encodings, quantization[0])
    scores = dequantize("scores", scores, quantization[1])
    anchors = check_encodings(encodings, dequantize("anchors", anchors, quantization[2]))
    shape = scores.shape
    if len(shape) != 3 or shape[:2] != encodings.shape[:2]:
        raise InputError(
            "scores must be [batch, boxes, classes], with the batch and boxes of the encodings",
            f"encodings: {list(encodings.shape)}",
            f"scores: {list(shape)}",
        )
    if classes is not None and not 0 <= shape[2] - classes <= 1:
        raise InputError(
            f"scores have {shape[2]} columns, but {classes} classes need {classes} or {classes + 1}"
        )

    background = classes is not None and shape[2] > classes
    candidates = Candidates(encodings, scores, True, background, False, anchors, coder)
    found = select(candidates, how)
    if rows > 1 and how.class_blind:
        found = with_best_classes(found, candidates.by_class, rows, how.convention == CONVENTIONS["tflite"])
    elif rows > 1:
        found = _padded(found, how.size * rows)
    boxes, labels, best, count, indices = found
    return Detections(boxes, labels.astype(np.float32), best, count.astype(np.float32), indices)
