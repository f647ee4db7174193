"""The post-process as LiteRT's own operator, and NMS as builtin operators."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from flatbuffers import flexbuffers

from ....formats.tflite.plan import PlannedOperator
from ....ops.detection.selection import CONVENTIONS
from ....values.dtypes import F32, I32, U8
from .. import postprocess
from ..emitter import Array
from ..integers import labelled, one_scale
from ..kernels import Illegal
from ..loops import Row, collecting_loop, loop
from ..node import Node, Result, lowers
from ..shaping import (
    END,
    concatenated,
    expanded,
    flattened,
    gathered,
    padded,
    reduced,
    reshaped,
    scalar,
    size_of,
    sliced,
    squeezed,
    top,
    transposed,
    unsqueezed,
    vector,
)
from ..suppression import Rules, suppress
from .reductions import place_of_extreme

_NMS_ATTRIBUTES = frozenset(
    """max_output max_per_class iou_threshold score_threshold convention soft_nms_sigma class_blind
    center_point_box classes_last order nan_anywhere""".split()
)
_REST = {0: slice(1, None)}


def _operand(node: Node, index: int, may_be_bytes: bool) -> Array:
    """The operator takes uint8, but no int8."""
    name = postprocess.OPERANDS[index]
    scale, zero_point = node.attr(f"{name}_scale"), node.attr(f"{name}_zero_point")
    if scale is None:
        return node.input(index)
    if may_be_bytes and node.fact(index).dtype is U8:
        return labelled(node.input(index, moves=True), one_scale(scale, zero_point))
    return (node.input(index).to(F32) - zero_point) * scale


def _may_leave_rows_unwritten(node: Node) -> bool:
    """The operator's own callers read up to its count. Any other model was promised zeros."""
    graph, results = node.graph, node.op.results[:4]
    is_returned = all(
        graph.is_used(x)
        and all(user.parent_op() is graph.root and not user.results for user in graph.users(x))
        for x in results
    )
    return node.attr("convention") == "tflite" and is_returned


@lowers("detection.postprocess")
def detect(node: Node) -> list[Result]:
    op, graph, emitter = node.op, node.graph, node.emitter
    if why := postprocess.why_not_fused(op, graph):
        raise Illegal(why)
    options, largest = postprocess.options_of(op, graph), node.attr("max_log_size")
    are_bytes = node.fact(0).dtype is node.fact(2).dtype is U8 and node.attr("anchor_format") == "center"
    encodings, scores = _operand(node, 0, are_bytes and largest is None), _operand(node, 1, True)
    constant = postprocess.centered_anchors(op, graph)
    is_stored = constant is None or encodings.dtype is U8
    anchors = _operand(node, 2, encodings.dtype is U8) if is_stored else emitter.constant(constant)
    if largest is not None:
        encodings = (sliced(encodings, {2: slice(4)}) / node.attr("scales")).at_most(
            [math.inf] * 2 + [largest] * 2
        )
        options |= {f"{axis}_scale": 1.0 for axis in "yxhw"}
    thresholds = postprocess.written_rows(options)
    rows = len(thresholds)
    results = [emitter.array(F32, shape) for shape in ((1, rows, 4), (1, rows), (1, rows), (1,))]
    operands = [encodings, scores, reshaped(anchors, (anchors.shape[-2], 4))]
    emitter.add(
        PlannedOperator(postprocess.NAME, operands, results, custom_options=bytes(flexbuffers.Dumps(options)))
    )
    if _may_leave_rows_unwritten(node) or (options["use_regular_nms"] and rows == options["max_detections"]):
        return list(results)
    is_written = results[3] > thresholds
    masks = unsqueezed(is_written, 1), is_written, is_written
    return [*(mask.select(x, 0) for mask, x in zip(masks, results)), results[3]]


def _threshold(node: Node, index: int, default: float | None) -> Array | None:
    if node.has(index):
        return reshaped(node.input(index), ())
    return None if default is None else node.emitter.constant(default, F32)


def _sorted_by_class(places: Array, classes: Array) -> Array:
    """The -1 in front stays there."""
    return gathered(places, top(-((places >= 0).select(classes, -1)), size_of(places, 0))[1])


def _image(boxes: Array, scores: Array, rules: Rules, is_blind: bool, by_class: bool) -> list[Array]:
    """As `detection.nms`, without the batch."""
    emitter, labels, size = boxes.emitter, None, rules.limit
    if is_blind:
        best = reduced("REDUCE_MAX", scores.equals(scores).select(scores, -math.inf), [0], True)
        labels = place_of_extreme("ARG_MAX", scores.equals(best).to(I32), 0)
        scores = unsqueezed(gathered(transposed(scores, (1, 0)), labels, 1, 1), 0)
    places, count = suppress(boxes, scores, rules), scalar(emitter, size_of(scores, 1)).at_least(1)
    found = vector(emitter, [size_of(places, 0) - 1])

    def looked_up(table: Array, rows: Array) -> Array:
        """-1 finds zeros."""
        return gathered(padded(table, [(1, 0), *[(0, 0)] * (table.rank - 1)]), rows + 1)

    def classes_of(rows: Array) -> Array:
        return looked_up(labels, rows) if labels else rows.at_least(0) / count

    places = _sorted_by_class(places, classes_of(places)) if by_class else places
    places = sliced(
        concatenated([places, emitter.constant(np.full(size, -1, np.int32))]), {0: slice(1, size + 1)}
    )
    places = reshaped(places, [size])
    indices = (places >= 0).select(places % count, -1)
    parts = looked_up(boxes, indices), classes_of(places), looked_up(flattened(scores), places)
    return [*parts, reshaped(found, ()), indices.at_least(0)]


@lowers("detection.nms")
def padded_nms(node: Node) -> list[Result]:
    emitter, size, convention = (
        node.emitter,
        node.attr("max_output"),
        CONVENTIONS.get(node.attr("convention")),
    )
    if node.op.properties.keys() - _NMS_ATTRIBUTES or len(node.op.operands) > 5 or convention is None:
        raise Illegal("it has options that the target does not know")
    if (node.graph.scalar(node.op.operands[4]) if node.has(4) else node.attr("soft_nms_sigma")) != 0:
        raise Illegal("soft-NMS cannot be written for LiteRT")
    if not size:
        raise Illegal("its limit is 0")
    floor, per_class = node.attr("score_threshold"), node.attr("max_per_class")
    score = _threshold(node, 3, -math.inf if floor is None and convention.always_filters else floor)
    iou = _threshold(node, 2, node.attr("iou_threshold"))
    assert iou is not None
    class_limit = size if per_class is None else min(per_class, size)
    rules = Rules(size, class_limit, iou, score, convention, bool(node.attr("center_point_box")))
    boxes, scores = node.input(0), node.input(1, (0, 2, 1) if node.attr("classes_last") else None)
    how = rules, bool(node.attr("class_blind")), node.attr("order") == "class"
    if 1 in (boxes.shape[0], scores.shape[0]):
        return [unsqueezed(x, 0) for x in _image(squeezed(boxes, 0), squeezed(scores, 0), *how)]
    rows = [Row(F32, (size, 4)), Row(I32, (size,)), Row(F32, (size,)), Row(I32, ()), Row(I32, (size,))]

    def trip(image: Array, *_: object) -> list[Array]:
        return _image(gathered(boxes, image), gathered(scores, image), *how)

    return list(collecting_loop(emitter, size_of(boxes, 0), None, [], [], rows, trip))


@lowers("NonMaxSuppression")
def nms(node: Node) -> Array:
    emitter, boxes, scores, iou = node.emitter, node.input(0), node.input(1), _threshold(node, 3, 0)
    assert iou is not None
    limit = node.fact(2).item if node.has(2) else 0
    limit = min(limit, END) if isinstance(limit, int) else flattened(node.input(2).at_most(END).to(I32))
    rules = Rules(
        END, limit, iou, _threshold(node, 4, None), CONVENTIONS["onnx"], bool(node.attr("center_point_box"))
    )
    count, images = scalar(emitter, size_of(scores, 2)).at_least(1), scalar(emitter, size_of(scores, 0))

    def rows_of(image: Array) -> Array:
        """After one row that is none."""
        places = suppress(gathered(boxes, image), gathered(scores, image), rules)
        places = _sorted_by_class(places, places / count)
        columns = expanded(image, [size_of(places, 0)]), places / count, places % count
        return concatenated([unsqueezed(column, 1) for column in columns], 1)

    def trip(state: Sequence[Array]) -> list[Array]:
        return [state[0] + 1, concatenated([state[1], sliced(rows_of(state[0]), _REST)])]

    first = emitter.constant(0)
    if scores.shape[0] == 1:
        return sliced(rows_of(first), _REST)
    initial = [first, emitter.constant([[0, 0, 0]])]
    return sliced(loop(initial, [(), (None, 3)], lambda state: state[0] < images, trip)[1], _REST)
