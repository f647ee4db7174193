"""Spells `detection.nms` in standard ONNX: one NonMaxSuppression, whose rows are then dealt to the images."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...ops.detection.selection import CONVENTIONS
from ...values.dtypes import I32
from ...values.errors import UnsupportedError
from ..batching.paddings import Size, greatest, iota, least, padded, size_of, true_count, unsqueezed, vector
from ..framework.graph import Graph, Op, Value

_LOWEST = np.float32(-np.inf)


def expanded_nms(op: Op, graph: Graph) -> Sequence[Value]:
    sigma = _threshold(op, graph, 4, "soft_nms_sigma")
    if isinstance(sigma, Value) or sigma:
        name, place = graph.dialects.describe(op)
        raise UnsupportedError(
            f"{name}: standard ONNX has no soft-NMS, and soft_nms_sigma may not be 0",
            "note: write .mlir instead, or run the model with xonnx.compile",
            place=place,
        )
    emit, (boxes, scores), size = graph.emit, op.operands[:2], graph.attr(op, "max_output")
    if graph.attr(op, "classes_last"):
        scores = emit("Transpose", scores, perm=[0, 2, 1])
    classes, labels = size_of(graph, scores, 1), None
    if graph.attr(op, "class_blind") and classes != 1:
        classes, (labels, scores) = 1, _best_classes(graph, scores)
    per_class = graph.attr(op, "max_per_class")
    per_class = size if per_class is None else min(per_class, size)
    rows = _suppress(op, graph, boxes, scores, per_class)

    def column(index: int) -> Value:
        return emit("Gather", rows, np.int64(index), axis=1)

    count = _rows_per_image(graph, column(0), size_of(graph, boxes, 0))
    starts = unsqueezed(graph, emit("CumSum", count, np.int64(0), exclusive=1), [1])
    counts = unsqueezed(graph, count, [1])

    def rows_at(places: Value) -> Value:
        """-1 for a place that is unused: there `dealt` finds its filler."""
        return emit("Where", emit("Less", places, counts), emit("Add", starts, places), np.int64(-1))

    def dealt(values: Value, rank: int, where: Value, fill: np.float32 | None = None) -> Value:
        return emit("Gather", padded(graph, values, rank, 0, 1, fill), where, axis=0)

    found_scores, by_class = emit("GatherND", scores, rows), graph.attr(op, "order") == "class"
    all_fit = isinstance(classes, int) and classes * per_class <= size
    places = iota(graph, size)
    if size and classes != 1 and not (by_class and all_fit):
        width: Size = (
            max(classes * per_class, size)
            if isinstance(classes, int)
            else greatest(graph, emit("Mul", classes, per_class), size)
        )
        keys = dealt(found_scores, 1, rows_at(iota(graph, width)), _LOWEST)
        places = _ranked(graph, keys, size, largest=1)[1]
        if by_class:
            places = _ranked(graph, places, size, largest=0)[0]
        count = least(graph, count, size)
    where = rows_at(places)
    found_labels = column(1) if labels is None else emit("GatherND", labels, rows)
    if labels is not None and by_class and size:
        keys = emit("Where", emit("Less", where, 0), np.int64(1 << 62), dealt(found_labels, 1, where))
        where = emit("GatherElements", where, _ranked(graph, keys, size, largest=0)[1], axis=1)
    found_boxes = emit("GatherND", boxes, emit("Gather", rows, [0, 2], axis=1))
    return [
        dealt(found_boxes, 2, where),
        dealt(found_labels, 1, where),
        dealt(found_scores, 1, where),
        count,
        dealt(column(2), 1, where),
    ]


def _ranked(graph: Graph, keys: Value, size: int, largest: int) -> Sequence[Value]:
    return graph.emit_all("TopK", [keys, vector(graph, [size])], {"axis": 1, "largest": largest}, 2)


def _threshold(op: Op, graph: Graph, index: int, name: str) -> Value | np.float32 | None:
    given = graph.operand(op, index)
    number = graph.attr(op, name) if given is None else graph.scalar(given)
    return given if number is None else np.float32(number)


def _best_classes(graph: Graph, scores: Value) -> tuple[Value, Value]:
    """Each box's best class and its score, as [batch, 1, boxes]. NaN loses to everything."""
    emit = graph.emit
    best = emit("ReduceMax", emit("Where", emit("IsNaN", scores), _LOWEST, scores), axes=[1])
    labels = emit("ArgMax", emit("Cast", emit("Equal", scores, best), to=I32), axis=1)
    return labels, emit("GatherElements", scores, labels, axis=1)


def _suppress(op: Op, graph: Graph, boxes: Value, scores: Value, per_class: int) -> Value:
    """NonMaxSuppression, with its inputs bent until it follows the operation's convention."""
    emit, convention = graph.emit, CONVENTIONS[graph.attr(op, "convention")]
    iou, floor = _threshold(op, graph, 2, "iou_threshold"), _threshold(op, graph, 3, "score_threshold")
    limit: Value | np.int64 = np.int64(per_class)
    centered = graph.attr(op, "center_point_box")
    if floor is None and convention.always_filters:
        floor = _LOWEST
    if convention.keeps_equal_score and isinstance(floor, np.generic) and floor != _LOWEST:
        floor = np.nextafter(floor, _LOWEST)
    elif convention.keeps_equal_score:
        passes = emit("Or", emit("Greater", scores, floor), emit("Equal", scores, floor))
        finite = emit("Max", scores, np.finfo(np.float32).min)
        scores, floor = emit("Where", passes, finite, _LOWEST), _LOWEST
    if convention.suppresses_equal_iou and isinstance(iou, Value):
        limit = emit("Where", emit("Equal", iou, 0.0), np.int64(min(per_class, 1)), limit)
        iou = emit("Mul", iou, np.nextafter(np.float32(1), np.float32(0)))  # the float just below it
    elif convention.suppresses_equal_iou and isinstance(iou, np.generic):
        limit = limit if iou else np.int64(min(per_class, 1))
        iou = np.nextafter(iou, np.float32(0))
    if not convention.reorders_corners and not centered:
        low, high = emit("Gather", boxes, [0, 1, 0, 1], axis=2), boxes
        boxes = emit("Where", emit("Less", high, low), low, high)
    return emit("NonMaxSuppression", boxes, scores, limit, iou, floor, center_point_box=centered or None)


def _rows_per_image(graph: Graph, images: Value, batch: Size) -> Value:
    emit = graph.emit
    if batch == 1:
        return emit("Shape", images)
    if not graph.supports("ScatterElements", 16):
        return true_count(graph, emit("Equal", unsqueezed(graph, iota(graph, batch), [1]), images), 1)
    zeros = emit("Expand", np.int64(0), vector(graph, [batch]))
    ones = emit("Expand", np.int64(1), emit("Shape", images))
    return emit("ScatterElements", zeros, images, ones, reduction="add")


def best_rows(
    graph: Graph, scores: Value, found: Sequence[Value], size: int, rows: int, *, heap_ties: bool
) -> Sequence[Value]:
    """Gives each of `found` several rows, for its best classes in `scores` [batch, boxes, classes]."""
    emit, (boxes, _, _, count, indices) = graph.emit, found
    classes = size_of(graph, scores, 2)
    # Fillers keep the indices valid where there are no boxes, and TopK where there are few classes.
    scores = emit("Pad", scores, [0, 0, 0, 0, 1, rows + 1], np.float32(np.nan))
    indices = unsqueezed(graph, indices, [2])
    spread = emit("Expand", indices, vector(graph, [1, 1, size_of(graph, scores, 2)]))
    candidates = emit("GatherElements", scores, spread, axis=1)
    keys = emit("Where", emit("IsNaN", candidates), _LOWEST, candidates)
    if heap_ties and rows == 2:
        labels = _two_as_from_a_heap(graph, keys)
    else:
        labels = graph.emit_all("TopK", [keys, [rows]], {"axis": 2}, 2)[1]
    kept = emit("Less", unsqueezed(graph, iota(graph, size), [1]), unsqueezed(graph, count, [1, 2]))
    used = emit("And", kept, emit("Less", iota(graph, rows), classes))

    def flat(values: Value, zero: np.generic) -> Value:
        return emit("Flatten", emit("Where", used, values, zero), axis=1)

    corners = emit("Where", unsqueezed(graph, used, [3]), unsqueezed(graph, boxes, [2]), np.float32(0))
    return [
        emit("Reshape", corners, [0, size * rows, 4]),
        flat(labels, np.int64(0)),
        flat(emit("GatherElements", candidates, labels, axis=2), np.float32(0)),
        count,
        flat(indices, np.int64(0)),
    ]


def _two_as_from_a_heap(graph: Graph, keys: Value) -> Value:
    """The best two classes as LiteRT's heap leaves them. Of two that tie, the later wins, unless it is class 1."""
    emit = graph.emit
    values, labels = (
        [emit("Gather", ranked, [place], axis=2) for place in range(3)]
        for ranked in graph.emit_all("TopK", [keys, [3]], {"axis": 2}, 2)
    )

    def wins(place: int) -> Value:
        return emit("And", emit("Equal", values[place - 1], values[place]), emit("Greater", labels[place], 1))

    # The third gets into the heap only while the best is not there yet.
    second = emit("Where", emit("And", wins(2), emit("Less", labels[2], labels[0])), labels[2], labels[1])
    swapped = emit("Concat", labels[1], labels[0], axis=2)
    return emit("Where", wins(1), swapped, emit("Concat", labels[0], second, axis=2))
