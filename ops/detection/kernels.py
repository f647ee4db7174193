"""The kernels of the detection operators: checking arguments, and arranging what an engine selects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...values.errors import InputError
from .arguments import Floats, as_floats, one_of
from .decode import BoxCoder, box_coder, check_encodings, decode
from .postprocess import postprocess_plan, run_postprocess
from .selection import Candidates, Detections, Selection, select, selection

__all__ = ["NUMPY", "UNSCALED", "Engine", "Kernels", "kernels_on"]

UNSCALED = (1.0, 1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Engine:
    """The two steps that take time. Both are given checked arguments."""

    select: Callable[[Candidates, Selection], Detections]
    decode: Callable[[Floats, Floats, BoxCoder], Floats]


@dataclass(frozen=True)
class Kernels:
    nms: Callable[..., Any]
    decode_boxes: Callable[..., Any]
    postprocess: Callable[..., Any]


def _in_class_order(found: Detections) -> Detections:
    """Sorts in place, and no further than the longest result."""
    used = int(found.count.max(initial=0))
    keys = np.where(np.arange(used) < found.count[:, None], found.classes[:, :used], np.iinfo(np.int64).max)
    at = np.arange(len(keys))[:, None], np.argsort(keys, axis=1, kind="stable")
    for column in (found.boxes, found.classes, found.scores, found.indices):
        column[:, :used] = column[at]
    return found


def kernels_on(engine: Engine) -> Kernels:
    """The three kernels. `docs/detection-kernels.md` describes their options."""

    def nms(
        boxes: Any,
        scores: Any,
        dynamic_iou_threshold: Any = None,
        dynamic_score_threshold: Any = None,
        dynamic_soft_nms_sigma: Any = None,
        *,
        max_output: int,
        max_per_class: int | None = None,
        iou_threshold: float = 0.0,
        score_threshold: float | None = None,
        soft_nms_sigma: float = 0.0,
        class_blind: int = 0,
        center_point_box: int = 0,
        classes_last: int = 0,
        order: str = "score",
        convention: str = "onnx",
        nan_anywhere: int = 0,
    ) -> tuple[Any, ...]:
        boxes, scores = as_floats("boxes", boxes), as_floats("scores", scores)
        if scores.ndim != 3 or boxes.shape != (len(scores), scores.shape[1 if classes_last else 2], 4):
            layout = "[batch, boxes, classes]" if classes_last else "[batch, classes, boxes]"
            raise InputError(
                f"boxes must be [batch, boxes, 4] and scores {layout}",
                f"boxes: {list(boxes.shape)}",
                f"scores: {list(scores.shape)}",
            )
        how = selection(
            max_output,
            max_per_class,
            iou_threshold if dynamic_iou_threshold is None else dynamic_iou_threshold,
            score_threshold if dynamic_score_threshold is None else dynamic_score_threshold,
            soft_nms_sigma if dynamic_soft_nms_sigma is None else dynamic_soft_nms_sigma,
            bool(class_blind),
            convention,
        )
        by_class = one_of("order", order, ("score", "class")) == "class"
        found = engine.select(
            Candidates(boxes, scores, bool(classes_last), False, bool(center_point_box)), how
        )
        return tuple(_in_class_order(found) if by_class else found)

    def decode_boxes(
        encodings: Any,
        anchors: Any,
        *,
        scales: Sequence[float] = UNSCALED,
        precision: str = "float32",
        anchor_format: str = "center",
        max_log_size: float | None = None,
        clip: Sequence[float] | None = None,
    ) -> Floats:
        encodings = as_floats("encodings", encodings)
        anchors = check_encodings(encodings, as_floats("anchors", anchors))
        return engine.decode(
            encodings, anchors, box_coder(scales, precision, anchor_format, max_log_size, clip)
        )

    def postprocess(
        encodings: Any,
        scores: Any,
        anchors: Any,
        *,
        max_detections: int,
        num_classes: int | None = None,
        iou_threshold: float = 0.0,
        score_threshold: float | None = None,
        use_regular_nms: int = 0,
        detections_per_class: int = 100,
        max_classes_per_detection: int = 1,
        convention: str = "onnx",
        nan_anywhere: int = 0,
        scales: Sequence[float] = UNSCALED,
        precision: str = "float32",
        anchor_format: str = "center",
        max_log_size: float | None = None,
        clip: Sequence[float] | None = None,
        encodings_scale: float | None = None,
        encodings_zero_point: int = 0,
        scores_scale: float | None = None,
        scores_zero_point: int = 0,
        anchors_scale: float | None = None,
        anchors_zero_point: int = 0,
    ) -> tuple[Any, ...]:
        plan = postprocess_plan(
            max_detections,
            num_classes,
            iou_threshold,
            score_threshold,
            use_regular_nms,
            detections_per_class,
            max_classes_per_detection,
            convention,
            scales,
            precision,
            anchor_format,
            max_log_size,
            clip,
        )
        quantization = (
            None if encodings_scale is None else (encodings_scale, encodings_zero_point),
            None if scores_scale is None else (scores_scale, scores_zero_point),
            None if anchors_scale is None else (anchors_scale, anchors_zero_point),
        )
        return tuple(run_postprocess(engine.select, plan, encodings, scores, anchors, quantization))

    return Kernels(nms, decode_boxes, postprocess)


NUMPY = kernels_on(Engine(select, decode))
