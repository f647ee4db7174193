"""What the detection operators select: their conventions, their options, and the NumPy selection."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...values.errors import InputError
from .arguments import Floats, Integers, as_integer, as_iou_threshold, as_real, one_of, remembered
from .decode import BoxCoder, decode
from .greedy import corners_of, ranked, soft_suppress, suppress

__all__ = [
    "CONVENTIONS",
    "Candidates",
    "Convention",
    "Detections",
    "Selection",
    "no_detections",
    "select",
    "selection",
]


@dataclass(frozen=True)
class Convention:
    """What a framework does at the edges. In all of them, equal scores go to the lower index."""

    keeps_equal_score: bool = False
    suppresses_equal_iou: bool = False
    reorders_corners: bool = True
    always_filters: bool = True  # with no score threshold, -inf is one
    soft_keeps_iou_threshold: bool = True


CONVENTIONS = {
    "onnx": Convention(always_filters=False),
    "tensorflow": Convention(soft_keeps_iou_threshold=False),
    # TFLite_Detection_PostProcess
    "tflite": Convention(keeps_equal_score=True, reorders_corners=False),
    # TFLite's NON_MAX_SUPPRESSION_V4 and V5
    "tflite_nms": Convention(suppresses_equal_iou=True),
}


class Selection(NamedTuple):
    """Checked options. A box is suppressed when its IoU is above `iou_threshold`, in every convention."""

    size: int  # rows of the result
    class_limit: int
    iou_threshold: float
    score_threshold: float | None
    sigma: float
    class_blind: bool
    convention: Convention


class Candidates(NamedTuple):
    """Checked arrays: boxes, or encodings with their anchors and coder, and the scores."""

    boxes: Floats
    scores: Floats
    classes_last: bool
    background: bool = False  # the first of the last axis is no class
    centered: bool = False
    anchors: Floats | None = None
    coder: BoxCoder | None = None

    @property
    def by_class(self) -> Floats:
        """A [batch, classes, boxes] view of the scores."""
        return self.scores[..., int(self.background) :].swapaxes(1, 2) if self.classes_last else self.scores


class Detections(NamedTuple):
    """Each image's results, followed by zeros."""

    boxes: Floats  # [batch, size, 4]
    classes: Any  # [batch, size]
    scores: Floats  # [batch, size]
    count: Any  # [batch]  # pyright: ignore[reportIncompatibleMethodOverride]
    indices: Integers  # [batch, size], into the input's boxes


@remembered
def selection(
    max_output: int,
    max_per_class: int | None,
    iou_threshold: float,
    score_threshold: float | None,
    soft_nms_sigma: float,
    class_blind: bool,
    convention: str,
) -> Selection:
    rules = CONVENTIONS[one_of("convention", convention, CONVENTIONS)]
    size = class_limit = as_integer("max_output", max_output, 0)
    if max_per_class is not None:
        if class_blind:
            raise InputError("class-blind suppression has no limit per class")
        class_limit = min(size, as_integer("max_per_class", max_per_class, 0))
    iou, sigma = as_iou_threshold(iou_threshold), as_real("soft_nms_sigma", soft_nms_sigma)
    if not (sigma == 0 or 1e-38 < sigma < 1e38):
        raise InputError(f"soft_nms_sigma must be 0 or a positive float32, not {sigma}")
    if sigma and not rules.soft_keeps_iou_threshold:
        iou = np.inf
    elif rules.suppresses_equal_iou and np.float32(iou) == 0:
        class_limit = min(class_limit, 1)  # the best box suppresses even those it does not touch
    elif rules.suppresses_equal_iou:
        iou = float(np.nextafter(np.float32(iou), np.float32(0)))
    if score_threshold is not None:
        floor = as_real("score_threshold", score_threshold)
    else:
        floor = -np.inf if rules.always_filters or sigma else None
    return Selection(size, class_limit, iou, floor, sigma, bool(class_blind), rules)


def no_detections(images: int, size: int) -> Detections:
    try:
        return Detections(
            np.zeros((images, size, 4), np.float32),
            np.zeros((images, size), np.int64),
            np.zeros((images, size), np.float32),
            np.zeros(images, np.int64),
            np.zeros((images, size), np.int64),
        )
    except (MemoryError, ValueError):
        raise InputError(f"{images} x {size} padded results do not fit in memory") from None


def _best_classes(scores: Floats) -> tuple[Integers, Floats]:
    """Each box's best class and its score. NaN loses to everything."""
    best = np.fmax.reduce(scores, axis=0)
    labels = (scores == best).argmax(axis=0).astype(np.int64)
    return labels, scores[labels, np.arange(len(labels))]


def _select_class(corners: Floats, scores: Floats, how: Selection, soften: Any) -> tuple[Integers, Floats]:
    inclusive = how.convention.keeps_equal_score
    if how.sigma:
        limit = min(how.class_limit, len(scores))
        arguments = limit, how.iou_threshold, how.score_threshold, inclusive, how.sigma
        return soften(corners, np.ascontiguousarray(scores), *arguments)
    kept = suppress(
        corners, ranked(scores, how.score_threshold, inclusive), how.class_limit, how.iou_threshold
    )
    return kept, scores[kept]


def select(candidates: Candidates, how: Selection, soften: Any = soft_suppress) -> Detections:
    """Suppress in each class, then take the best overall. Ties go to the lower class, then the lower box."""
    boxes, scores = candidates.boxes, candidates.by_class
    found = no_detections(len(scores), how.size)
    if not scores.size:
        return found
    if candidates.anchors is not None and candidates.coder is not None:
        boxes = decode(boxes, candidates.anchors, candidates.coder)
    corners = corners_of(boxes, candidates.centered, how.convention.reorders_corners)
    for image in range(len(scores)):
        if how.class_blind:
            labels, best = _best_classes(scores[image])
            indices, values = _select_class(corners[image], best, how, soften)
            labels = labels[indices]
        else:
            each = [_select_class(corners[image], row, how, soften) for row in scores[image]]
            labels = np.repeat(np.arange(len(each)), [len(kept) for kept, _ in each])
            indices, values = (np.concatenate(parts) for parts in zip(*each))
            if len(each) > 1:
                best = ranked(values, None)[: how.size]
                labels, indices, values = labels[best], indices[best], values[best]
        count = found.count[image] = len(indices)
        found.boxes[image, :count], found.indices[image, :count] = boxes[image, indices], indices
        found.classes[image, :count], found.scores[image, :count] = labels, values
    return found
