"""Non-max suppression on NumPy arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..ops.detection.arguments import as_integer
from ..runtime.nms import tuned_nms
from ..runtime.tuning import begin_run

__all__ = ["nms"]


def nms(
    boxes: ArrayLike,
    scores: ArrayLike,
    max_output: int,
    iou_threshold: float,
    score_threshold: float | None = None,
    *,
    center_point_box: bool = False,
    threads: int = 1,
) -> NDArray[np.int64]:
    """ONNX's NonMaxSuppression: rows of (image, class, box), by image, class and falling score.

    `boxes` is [batch, boxes, 4]: two opposite corners, or centre and size with `center_point_box`.
    `scores` is [batch, classes, boxes]. Both are read as float32. For each image and class, up to
    `max_output` boxes are kept that score above `score_threshold` and whose IoU with each better
    kept box is at most `iou_threshold`. Large inputs use up to `threads` threads.
    """
    threads = as_integer("threads", threads, 1)
    begin_run()
    return tuned_nms(
        boxes, scores, max_output, iou_threshold, score_threshold, bool(center_point_box), threads
    )
