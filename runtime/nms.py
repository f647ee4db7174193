"""NonMaxSuppression on the compiled kernel, or on NumPy where that cannot run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..ops.detection.onnx_nms import nms_arguments, select_rows
from .tuning import Deferred, in_parts

__all__ = ["MOST_SCORES", "tuned_nms"]

MOST_SCORES = 2**31 - 1  # in one walk: the compiled kernels hold positions in 32 bits
_NMS = Deferred("nms")


def tuned_nms(
    boxes: Any,
    scores: Any,
    max_output: Any,
    iou_threshold: Any,
    score_threshold: Any,
    centered: bool,
    threads: int,
) -> NDArray[np.int64]:
    boxes, scores, limit, iou, floor = nms_arguments(
        boxes, scores, max_output, iou_threshold, score_threshold
    )
    images, classes, count = scores.shape
    kernel = _NMS.kernel() if limit and images and classes and count <= MOST_SCORES else None
    if kernel is None:
        return _NMS.timed(select_rows, boxes, scores, limit, iou, floor, centered)
    arguments = boxes, scores, limit, iou, floor is not None, floor or 0.0, centered
    if threads == 1:
        return kernel(*arguments, 0, images * classes)
    parts = in_parts(
        lambda start, stop: kernel(*arguments, start, stop), images * classes, scores.size, threads
    )
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
