"""Padded NMS, box decoding and the whole detection post-process, on NumPy arrays."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from ..ops.detection.arguments import Floats, as_integer, remembered
from ..ops.detection.kernels import UNSCALED, Engine, Kernels, kernels_on
from ..ops.detection.postprocess import postprocess_plan, run_postprocess
from ..ops.detection.selection import Detections
from ..runtime.detection_kernels import tuned_engine
from ..runtime.tuning import begin_run

__all__ = ["Detections", "decode_boxes", "padded_nms", "postprocess"]

Quantization = tuple[float, int]
"""A scale and a zero point."""


@remembered
def _engine(threads: int) -> Engine:
    return tuned_engine(as_integer("threads", threads, 1))


@remembered
def _kernels(threads: int) -> Kernels:
    return kernels_on(_engine(threads))


def padded_nms(
    boxes: ArrayLike,
    scores: ArrayLike,
    max_output: int,
    iou_threshold: float,
    score_threshold: float | None = None,
    *,
    max_per_class: int | None = None,
    class_blind: bool = False,
    soft_nms_sigma: float = 0.0,
    center_point_box: bool = False,
    classes_last: bool = False,
    order: str = "score",
    convention: str = "onnx",
    threads: int = 1,
) -> Detections:
    """The best `max_output` detections of each image, padded with zeros, and their count.

    `boxes` is [batch, boxes, 4]. `scores` is [batch, classes, boxes], or [batch, boxes, classes] with
    `classes_last`. A box suppresses only within its class unless `class_blind`, where each box stands
    for its best class. Results fall by score, within each class if `order` is "class".
    """
    begin_run()
    return Detections._make(
        _kernels(threads).nms(
            boxes,
            scores,
            max_output=max_output,
            max_per_class=max_per_class,
            iou_threshold=iou_threshold,
            score_threshold=score_threshold,
            soft_nms_sigma=soft_nms_sigma,
            class_blind=class_blind,
            center_point_box=center_point_box,
            classes_last=classes_last,
            order=order,
            convention=convention,
        )
    )


def decode_boxes(
    encodings: ArrayLike,
    anchors: ArrayLike,
    *,
    scales: Sequence[float] = UNSCALED,
    precision: str = "float32",
    anchor_format: str = "center",
    max_log_size: float | None = None,
    clip: Sequence[float] | None = None,
    threads: int = 1,
) -> Floats:
    """Corners [batch, boxes, 4] from encodings [batch, boxes, 4 or more] and anchors [boxes, 4].

    An encoding, divided by `scales`, is the centre's shift in anchor sizes, then the log of the size
    over the anchor's. `precision="float64"` rounds as TFLite does.
    """
    begin_run()
    return _kernels(threads).decode_boxes(
        encodings,
        anchors,
        scales=scales,
        precision=precision,
        anchor_format=anchor_format,
        max_log_size=max_log_size,
        clip=clip,
    )


def postprocess(
    encodings: ArrayLike,
    scores: ArrayLike,
    anchors: ArrayLike,
    max_detections: int,
    iou_threshold: float,
    score_threshold: float | None = None,
    *,
    num_classes: int | None = None,
    use_regular_nms: bool = False,
    detections_per_class: int = 100,
    max_classes_per_detection: int = 1,
    scales: Sequence[float] = UNSCALED,
    convention: str = "tflite",
    precision: str | None = None,
    anchor_format: str = "center",
    max_log_size: float | None = None,
    clip: Sequence[float] | None = None,
    encodings_quantization: Quantization | None = None,
    scores_quantization: Quantization | None = None,
    anchors_quantization: Quantization | None = None,
    threads: int = 1,
) -> Detections:
    """Decode, suppress, gather and pad: TFLite_Detection_PostProcess, for any batch size.

    `scores` is [batch, boxes, classes]; with `num_classes + 1` columns the first is the background.
    `precision` is "float64" under the "tflite" convention and "float32" under the others, unless given.
    As in TFLite, the result's classes and count are float32.
    """
    precision = precision or ("float64" if convention == "tflite" else "float32")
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
    quantization = encodings_quantization, scores_quantization, anchors_quantization
    begin_run()
    return run_postprocess(_engine(threads).select, plan, encodings, scores, anchors, quantization)
