"""Rules that expand the detection dialect to loop-free standard ONNX."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import F32, F64
from ..batching.paddings import converted, padded, size_of, sliced
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION
from .nms_expansion import best_rows, expanded_nms

RULES = RuleSet()
rewrite = RULES.rewrite

_DECODING = ("scales", "precision", "anchor_format", "max_log_size", "clip")
_END = np.iinfo(np.int64).max


@rewrite("detection.nms", family=LEGALIZATION)
def expand_nms(op: Op, graph: Graph) -> Sequence[Value]:
    """detection.nms -> NonMaxSuppression, with its rows dealt to the images and padded"""
    return expanded_nms(op, graph)


@rewrite("detection.decode_boxes", family=LEGALIZATION, exact=False, guarded=False)
def expand_decode_boxes(op: Op, graph: Graph) -> Value:
    """detection.decode_boxes -> its arithmetic"""
    emit, (encodings, anchors) = graph.emit, op.operands
    working = F64 if graph.attr(op, "precision") == "float64" else F32
    center, size = sliced(graph, anchors, -1, 0, 2), sliced(graph, anchors, -1, 2, 4)
    if graph.attr(op, "anchor_format") == "corners":
        size = emit("Sub", size, center)
        center = emit("Add", center, emit("Mul", size, 0.5))
    center, size = converted(graph, center, working), converted(graph, size, working)
    offsets = converted(graph, sliced(graph, encodings, 2, 0, 4), working)
    offsets = emit("Div", offsets, np.array(graph.attr(op, "scales"), np.float32).astype(working.numpy))
    shift, log_size = sliced(graph, offsets, 2, 0, 2), sliced(graph, offsets, 2, 2, 4)
    if (largest := graph.attr(op, "max_log_size")) is not None:
        log_size = emit("Min", log_size, float(np.float32(largest)))
    middle = converted(graph, emit("Add", emit("Mul", shift, size), center), F32)
    half = converted(graph, emit("Mul", emit("Mul", emit("Exp", log_size), size), 0.5), F32)
    corners = emit("Concat", emit("Sub", middle, half), emit("Add", middle, half), axis=2)
    if (window := graph.attr(op, "clip")) is not None:
        corners = emit("Min", emit("Max", corners, list(window[:2]) * 2), list(window[2:]) * 2)
    return corners


@rewrite("detection.postprocess", family=LEGALIZATION)
def expand_postprocess(op: Op, graph: Graph) -> Sequence[Value]:
    """detection.postprocess -> detection.decode_boxes and detection.nms"""
    encodings, scores, anchors = (
        _dequantized(op, graph, name, value)
        for name, value in zip(("encodings", "scores", "anchors"), op.operands)
    )
    boxes = graph.emit(
        "detection.decode_boxes", encodings, anchors, **{name: graph.attr(op, name) for name in _DECODING}
    )
    classes = graph.attr(op, "num_classes")
    if classes is not None and size_of(graph, scores, 2) != classes:
        scores = sliced(graph, scores, 2, -classes or _END, _END)
    size, rows = graph.attr(op, "max_detections"), graph.attr(op, "max_classes_per_detection")
    regular = graph.attr(op, "use_regular_nms")
    options = {name: graph.attr(op, name) for name in ("iou_threshold", "score_threshold", "convention")}
    options["nan_anywhere"] = graph.attr(op, "nan_anywhere") or None
    options |= {"max_per_class": graph.attr(op, "detections_per_class")} if regular else {"class_blind": 1}
    found = graph.emit_all(
        "detection.nms", [boxes, scores], {"max_output": size, "classes_last": 1, **options}, 5
    )
    if rows > 1 and size and not regular:
        found = best_rows(graph, scores, found, size, rows, heap_ties=options["convention"] == "tflite")
    elif rows > 1:
        found = [
            padded(graph, value, rank, 1, size * (rows - 1)) if rank > 1 else value
            for value, rank in zip(found, (3, 2, 2, 1, 2))
        ]
    return [found[0], converted(graph, found[1], F32), found[2], converted(graph, found[3], F32), found[4]]


def _dequantized(op: Op, graph: Graph, name: str, value: Value) -> Value:
    scale, zero_point = graph.attr(op, f"{name}_scale"), graph.attr(op, f"{name}_zero_point")
    if scale is None:
        return value
    value = converted(graph, value, F32)
    return graph.emit("Mul", graph.emit("Sub", value, float(zero_point)) if zero_point else value, scale)
