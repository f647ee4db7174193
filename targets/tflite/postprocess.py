"""When `detection.postprocess` can be TFLite_Detection_PostProcess, and the operator's options."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...formats.tflite.detection import ONE_IMAGE
from ...ops.detection.selection import CONVENTIONS
from ...passes.framework.graph import Graph, Op
from ...values.tensor import Array

NAME = "TFLite_Detection_PostProcess"
OPERANDS = ("encodings", "scores", "anchors")

_KNOWN = frozenset(
    """max_detections num_classes iou_threshold score_threshold convention use_regular_nms detections_per_class
    max_classes_per_detection scales precision anchor_format max_log_size clip nan_anywhere""".split()
) | {f"{name}_{part}" for name in OPERANDS for part in ("scale", "zero_point")}
_TINY = np.finfo(np.float32).tiny


def centered_anchors(op: Op, graph: Graph) -> Array | None:
    """Constant anchors as float32 rows of a centre and a size."""
    anchors, scale = graph.array(op.operands[2]), graph.attr(op, "anchors_scale")
    if anchors is None:
        return None
    anchors = anchors.reshape(-1, 4).astype(np.float32)
    if scale is not None:
        anchors = (anchors - np.float32(graph.attr(op, "anchors_zero_point"))) * np.float32(scale)
    if graph.attr(op, "anchor_format") == "corners":
        sizes = anchors[:, 2:] - anchors[:, :2]
        anchors = np.hstack([anchors[:, :2] + np.float32(0.5) * sizes, sizes])
    return anchors


def why_not_fused(op: Op, graph: Graph) -> str | None:
    """Why the operator would not give the same results."""
    attr, scores, options = lambda name: graph.attr(op, name), graph.fact(op.operands[1]), graph.options
    batch = {graph.fact(x).dims[0] for x in op.operands[:2]}
    is_own = attr("convention") == "tflite" and attr("anchor_format") == "center"
    if op.properties.keys() - _KNOWN or len(op.operands) > 3 or attr("convention") not in CONVENTIONS:
        return "it has options that the operator lacks"
    if 1 not in batch and ONE_IMAGE not in op.attributes:
        return "the operator takes a batch of 1\nnote: --input-shape or --dim fixes the batch"
    if attr("clip") is not None:
        return "the operator does not clip boxes before it suppresses them"
    if any(map(graph.is_used, op.results[4:])):
        return "the operator does not give the indices of its boxes"
    if not (attr("num_classes") or (isinstance(scores.dims[2], int) and scores.dims[2])):
        return "the number of classes is unknown"
    if not attr("max_detections") or (attr("use_regular_nms") and not attr("detections_per_class")):
        return "the operator fails with a limit of 0"
    if not _TINY < attr("iou_threshold") <= 1:
        return "the operator needs an IoU threshold above 0"
    if attr("score_threshold") is None and attr("convention") == "onnx" and not attr("nan_anywhere"):
        return "without a score threshold it keeps NaN, which the operator drops"
    if not np.isfinite(attr("score_threshold") or 0) and attr("convention") != "tflite":
        return "its score threshold is not finite"
    if attr("precision") != "float64" and options.exact:
        return "the operator decodes in float64, and --exact keeps every bit"
    anchors = centered_anchors(op, graph)
    if (anchors is None and not is_own) or (anchors is not None and not (anchors[:, 2:] >= 0).all()):
        return "the operator fails on a flipped box, and the anchors are not constants of positive size"
    return None


def options_of(op: Op, graph: Graph) -> dict[str, Any]:
    """Every one, as the operator has no sound defaults."""
    attr, rules = lambda name: graph.attr(op, name), CONVENTIONS[graph.attr(op, "convention")]
    iou, score = np.float32(attr("iou_threshold")), attr("score_threshold")
    if score is None:
        score = -np.inf if rules.keeps_equal_score or not rules.always_filters else np.finfo(np.float32).min
    elif not rules.keeps_equal_score:
        score = np.nextafter(np.float32(score), np.float32(np.inf))
        score = _TINY if 0 < score < _TINY else score  # LiteRT reads a subnormal number as 0
    counts = ("max_detections", "max_classes_per_detection", "detections_per_class")
    return {
        **{name: min(attr(name), 2**31 - 1) for name in counts},
        "num_classes": attr("num_classes") or graph.fact(op.operands[1]).dims[2],
        "use_regular_nms": bool(attr("use_regular_nms")),
        "nms_score_threshold": float(score),
        "nms_iou_threshold": float(np.nextafter(iou, np.float32(0)) if rules.suppresses_equal_iou else iou),
        **{f"{axis}_scale": float(scale) for axis, scale in zip("yxhw", attr("scales"))},
    }


def written_rows(options: dict[str, Any]) -> Array:
    """For each row, the count above which the operator writes it."""
    most, each = options["max_detections"], options["max_classes_per_detection"]
    rows = np.arange(most * each)
    if options["use_regular_nms"]:
        return rows.astype(np.float32)
    return np.where(rows % each < options["num_classes"], rows // each, np.inf).astype(np.float32)
