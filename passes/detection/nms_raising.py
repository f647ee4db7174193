"""Spells a NonMaxSuppression as `detection.nms`, and moves its neighbours into that one at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...values import dim
from ..batching.batcher import Refusal
from ..batching.paddings import OLDEST_OPSET, iota, size_of, squeezed, unsqueezed
from ..framework.graph import Graph, Op, Value

_FEW_ROWS = 4096
"""Up to here the limit is the padded size even if there are fewer boxes, as models pad to it."""


def nms_options(op: Op, graph: Graph) -> tuple[list[Value | None], dict[str, Any]]:
    """The operands and attributes of a `detection.nms` that suppresses as `op` does, but for its limits."""
    operands: list[Value | None] = list(op.operands[:2])
    options: dict[str, Any] = {"center_point_box": graph.attr(op, "center_point_box") or None}
    for index, name in ((3, "iou_threshold"), (4, "score_threshold")):
        given = graph.operand(op, index)
        options[name] = graph.scalar(given)
        operands.append(given if options[name] is None else None)
    options["nan_anywhere"] = 1 if graph.operand(op, 4) is None else None
    return operands, options


def row_limits(limit: int | None, classes: dim.Dim, boxes: dim.Bound, most_rows: int) -> dict[str, Any]:
    """The attributes that give a `detection.nms` all rows of a NonMaxSuppression, in its order."""
    if limit is None:
        raise Refusal("max_output_boxes_per_class is not a constant")
    if not isinstance(classes, int):
        raise Refusal("the number of classes is not fixed; --input-shape or --dim can fix it")
    per_class = limit if classes * limit <= _FEW_ROWS else int(min(limit, boxes))
    if not 0 < classes * per_class <= most_rows:
        raise Refusal("it selects nothing" if per_class <= 0 else "the number of rows has no useful bound")
    by_class = {"max_per_class": per_class, "order": "class"} if classes > 1 else {}
    return {"max_output": classes * per_class, **by_class}


def triples(graph: Graph, classes: Value, indices: Value) -> Value:
    """[batch, rows, 3]: the image, class and box of each row of a `detection.nms`."""
    images = unsqueezed(graph, iota(graph, size_of(graph, indices, 0)), [1])
    columns = (graph.emit("Expand", images, graph.emit("Shape", indices)), classes, indices)
    return graph.emit("Concat", *(unsqueezed(graph, column, [2]) for column in columns), axis=2)


def raised(op: Op, graph: Graph, most_rows: int) -> Sequence[Value]:
    """The rows of `op`, as the results of a `detection.nms` without their padding."""
    if not graph.supports("Range", OLDEST_OPSET):
        raise Refusal(f"it needs opset {OLDEST_OPSET}; --opset upgrades the model")
    emit, (images, classes, boxes) = graph.emit, graph.fact(op.operands[1]).dims
    limit = graph.scalar(op.operands[2]) if graph.operand(op, 2) else 0
    operands, options = nms_options(op, graph)
    options |= row_limits(limit, classes, dim.bounds(boxes)[1], most_rows)
    _, labels, _, count, indices = graph.emit_all("detection.nms", operands, options, 5)
    rows = triples(graph, labels, indices)
    if images == 1:
        return [emit("Slice", squeezed(graph, rows, [0]), [0], count, [0])]
    used = emit("Less", iota(graph, options["max_output"]), unsqueezed(graph, count, [1]))
    return [emit("GatherND", rows, emit("Transpose", emit("NonZero", used), perm=[1, 0]))]
