"""The fast kernels of NonMaxSuppression and the detection operators. NumPy stands in at first."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..ops.detection.arguments import Floats, Integers
from ..ops.detection.decode import BoxCoder, decode
from ..ops.detection.greedy import soft_suppress
from ..ops.detection.kernels import Engine, kernels_on
from ..ops.detection.selection import Candidates, Detections, Selection, no_detections, select
from .nms import MOST_SCORES, tuned_nms
from .tuning import Deferred, available_threads, in_parts

__all__ = ["TUNED", "tuned_engine"]

_MOST_CLASSES = 2**24  # a kept box holds its class as a float32
_SCORES_PER_DECODED_BOX = 200  # in time
_NO_ANCHORS, _NO_NUMBERS = np.empty((1, 0, 4), np.float32), np.empty(0, np.float32)
_DETECT, _DECODE, _SOFTEN = Deferred("detect"), Deferred("decode"), Deferred("soften")


def _select(threads: int, candidates: Candidates, how: Selection) -> Detections:
    boxes, scores, classes_last, background, centered, anchors, coder = candidates
    images, count = boxes.shape[:2]
    classes = scores.shape[2 if classes_last else 1] - background
    if not (images and count and classes and how.class_limit):
        return no_detections(images, how.size)
    if scores.size > MOST_SCORES * images or classes >= _MOST_CLASSES:
        return select(candidates, how)
    if how.sigma:
        return _SOFTEN.timed(select, candidates, how, _SOFTEN.kernel() or soft_suppress)
    if (kernel := _DETECT.kernel()) is None:
        return _DETECT.timed(select, candidates, how)

    found, convention, class_limit = (
        no_detections(images, how.size),
        how.convention,
        min(how.class_limit, count),
    )
    run = partial(
        kernel,
        boxes,
        scores,
        _NO_ANCHORS if anchors is None else anchors,
        _NO_NUMBERS if coder is None else coder.numbers,
        classes_last,
        background,
        centered,
        coder is not None and coder.double,
        coder is not None and coder.corner_anchors,
        how.class_blind,
        how.score_threshold is not None,
        convention.keeps_equal_score,
        convention.reorders_corners,
        class_limit if how.class_blind else min(how.size, class_limit * classes),
        class_limit,
        how.iou_threshold,
        how.score_threshold or 0.0,
        *found,
    )
    in_parts(run, images, scores.size, threads)
    return found


def _decode(threads: int, encodings: Floats, anchors: Floats, coder: BoxCoder) -> Floats:
    if (kernel := _DECODE.kernel()) is None:
        return _DECODE.timed(decode, encodings, anchors, coder)
    images, count = encodings.shape[:2]
    boxes = np.empty((images, count, 4), np.float32)
    run = partial(kernel, encodings, anchors, coder.numbers, coder.double, coder.corner_anchors, boxes)
    in_parts(run, images, images * count * _SCORES_PER_DECODED_BOX, threads)
    return boxes


def tuned_engine(threads: int) -> Engine:
    return Engine(partial(_select, threads), partial(_decode, threads))


_THREADS = available_threads()


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output: Any = None,
    iou_threshold: Any = None,
    score_threshold: Any = None,
    *,
    center_point_box: int = 0,
) -> Integers:
    return tuned_nms(
        boxes, scores, max_output, iou_threshold, score_threshold, bool(center_point_box), _THREADS
    )


TUNED: dict[tuple[str, str], Callable[..., Any]] = {
    ("", "NonMaxSuppression"): non_max_suppression,
    **{("detection", name): kernel for name, kernel in vars(kernels_on(tuned_engine(_THREADS))).items()},
}
