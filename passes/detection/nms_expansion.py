"""Spells `detection.nms` in standard ONNX: one NonMaxSuppression, whose rows are then dealt to the images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ops.detection.selection import CONVENTIONS
from ...values import dim
from ...values.dtypes import F32, F64, I32
from ...values.errors import UnsupportedError
from ..batching.paddings import Size, greatest, iota, least, padded, size_of, true_count, unsqueezed, vector
from ..framework.graph import Graph, Op, Value
from .class_heap import MOST_STEPS, heap_labels

_LOWEST = np.float32(-np.inf)
_MOST_RANKS = 1 << 24  # that float32 tells apart


def expanded_nms(op: Op, graph: Graph) -> Sequence[Value]:
    sigma = _threshold(op, graph, 4, "soft_nms_sigma")
    if isinstance(sigma, Value) or sigma:
        raise _refusal(graph, "standard ONNX has no soft-NMS, and soft_nms_sigma may not be 0")
    emit, (boxes, scores), size = graph.emit, op.operands[:2], graph.attr(op, "max_output")
    if graph.attr(op, "classes_last"):
        scores = emit("Transpose", scores, perm=[0, 2, 1])
    classes, labels = size_of(graph, scores, 1), None
    per_class = graph.attr(op, "max_per_class")
    per_class = size if per_class is None else min(per_class, size)
    limit: Any = np.int64(per_class)
    if graph.attr(op, "class_blind") and classes != 1:
        if not dim.bounds(graph.fact(scores).dims[1])[0]:  # a class of NaN stands in, and nothing is selected
            scores = padded(graph, scores, 3, 1, 1, np.float32(np.nan))
            limit = np.int64(0) if classes == 0 else emit("Mul", least(graph, classes, 1), limit)  # type: ignore
        classes, (labels, scores) = 1, _best_classes(graph, scores)
    keeps_nan = _ranks_nan_last(op, graph)
    rows = _suppress(op, graph, boxes, _ranks(graph, scores) if keeps_nan else scores, limit)

    def column(index: int) -> Value:
        return emit("Gather", rows, np.int64(index), axis=1)

    count = _rows_per_image(graph, column(0), size_of(graph, boxes, 0))
    starts = unsqueezed(graph, emit("CumSum", count, np.int64(0), exclusive=1), [1])
    counts = unsqueezed(graph, count, [1])

    def rows_at(places: Value) -> Value:
        """-1 for a place that is unused: there `dealt` finds its filler."""
        return emit("Where", emit("Less", places, counts), emit("Add", starts, places), np.int64(-1))

    def dealt(values: Value, rank: int, where: Value, fill: np.floating | None = None) -> Value:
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
        keys, fill = (
            (_with_nan_last(graph, found_scores), np.float64(-np.inf))
            if keeps_nan
            else (found_scores, _LOWEST)
        )
        keys = dealt(keys, 1, rows_at(iota(graph, width)), fill)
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


def _refusal(graph: Graph, why: str) -> UnsupportedError:
    name, place = graph.dialects.describe(graph.current)
    return UnsupportedError(
        f"{name}: {why}", "note: write .mlir instead, or run the model with xonnx.compile", place=place
    )


def _ranks_nan_last(op: Op, graph: Graph) -> bool:
    """Whether a `detection.nms` keeps NaN, as it has no score threshold, and promises it the last place."""
    is_open = graph.operand(op, 3) is None and graph.attr(op, "score_threshold") is None
    return (
        is_open
        and not graph.attr(op, "nan_anywhere")
        and not CONVENTIONS[graph.attr(op, "convention")].always_filters
    )


def _with_nan_last(graph: Graph, scores: Value) -> Value:
    """Finite float64 keys in the order of `scores`. float32 has no number left below its -inf."""
    wide = graph.emit("Cast", scores, to=F64)
    wide = graph.emit("Where", graph.emit("Less", wide, -1e300), np.float64(-1e300), wide)
    return graph.emit("Where", graph.emit("IsNaN", scores), np.float64(-1e301), wide)


def _ranks(graph: Graph, scores: Value) -> Value:
    """Scores in the same order that are never NaN, for which NonMaxSuppression defines no place."""
    emit, count = graph.emit, size_of(graph, scores, 2)
    if isinstance(count, int) and count > _MOST_RANKS:
        raise _refusal(graph, f"without a score threshold it can rank {_MOST_RANKS} boxes, and has {count}")
    if count == 0:
        return scores
    # TopK needs a positive k, and a key of -inf ranks behind all others.
    keys = padded(graph, _with_nan_last(graph, scores), 3, 2, 1, np.float64(-np.inf))
    order = graph.emit_all("TopK", [keys, vector(graph, [size_of(graph, keys, 2)])], {"axis": 2}, 2)[1]
    ranks = emit(
        "Expand",
        emit("Neg", emit("Cast", iota(graph, size_of(graph, keys, 2)), to=F32)),
        emit("Shape", order),
    )
    return emit("Slice", emit("ScatterElements", ranks, order, ranks, axis=2), [0], [-1], [2])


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


def _suppress(op: Op, graph: Graph, boxes: Value, scores: Value, limit: Any) -> Value:
    """NonMaxSuppression, with its inputs bent until it follows the operation's convention."""
    emit, convention = graph.emit, CONVENTIONS[graph.attr(op, "convention")]
    iou, floor = _threshold(op, graph, 2, "iou_threshold"), _threshold(op, graph, 3, "score_threshold")
    one = least(graph, limit, 1) if isinstance(limit, Value) else min(limit, np.int64(1))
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
        limit = emit("Where", emit("Equal", iou, 0.0), one, limit)
        iou = emit("Mul", iou, np.nextafter(np.float32(1), np.float32(0)))  # the float just below it
    elif convention.suppresses_equal_iou and isinstance(iou, np.generic):
        limit = limit if iou else one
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
    classes = graph.attr(graph.current, "num_classes") or size_of(graph, scores, 2)  # type: ignore
    # Fillers keep the indices valid where there are no boxes, and TopK where there are few classes.
    scores = emit("Pad", scores, [0, 0, 0, 0, 1, rows + 1], np.float32(np.nan))
    indices = unsqueezed(graph, indices, [2])
    spread = emit("Expand", indices, vector(graph, [1, 1, size_of(graph, scores, 2)]))
    candidates = emit("GatherElements", scores, spread, axis=1)
    keys = emit("Where", emit("IsNaN", candidates), _LOWEST, candidates)
    if heap_ties and rows == 2:
        labels = _two_as_from_a_heap(graph, keys)
    elif heap_ties and not (isinstance(classes, int) and classes < 2):
        if not isinstance(classes, int) or classes * rows > MOST_STEPS:
            raise _refusal(
                graph,
                f"to order equal scores as LiteRT does, {rows} classes per detection need a fixed number "
                f"of classes, {MOST_STEPS // rows} at most",
            )
        used = min(rows, classes)
        labels = padded(graph, heap_labels(graph, keys, classes, used), 3, 2, rows - used)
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
