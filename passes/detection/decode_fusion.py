"""Recognises the decoding of boxes before a `detection.nms`, and makes one post-process of both."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...values.dtypes import F32, I8, I64, U8
from ..batching.axis_views import is_pointwise, long_axes, view_of
from ..batching.batcher import Refusal
from ..batching.paddings import converted, size_of, unsqueezed, vector
from ..framework.graph import Graph, Op, Value
from .box_columns import ONE, TRACED, Column, Growth, Read, Terms, Tracer, Untraceable, plus

_TOLERANCE = 1e-6
_MAX_SEARCHED = 80


class _Axis(NamedTuple):
    """The decoding of one direction."""

    center: Terms
    size: Terms
    shift_scale: float
    growth: Growth


def fused_postprocess(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """None if the boxes are not decoded here at all."""
    boxes, scores = op.operands[:2]
    candidates = _candidates(boxes, graph)
    if candidates is None:
        return None
    _check_selection(op, graph)
    images, count, _ = graph.fact(boxes).dims
    if isinstance(count, int) and count <= 4:
        raise Refusal("with so few boxes, their axis cannot be told from that of the corners")
    for encodings in candidates:
        tracer = Tracer(graph, images, count, encodings)
        try:
            anchors, options = _decoding(list(tracer.trace(boxes).flat), encodings, tracer)
            break
        except Untraceable:
            continue
    else:
        if _is_gathered(boxes, graph):
            return None  # the decoding runs on the candidates alone already
        raise Refusal("its boxes are not anchors that are shifted, and scaled by an exponential")
    for reader in graph.users(boxes):
        if reader is not op:
            raise Refusal(f"the decoded boxes are also read by {graph.dialects.describe(reader)[0]}")
    encodings = unsqueezed(graph, encodings, range(3 - graph.fact(encodings).rank))
    if graph.fact(encodings).dims[0] != images:
        raise Refusal("the images share their encodings")
    operands = [
        _for_each_box(_quantized("encodings", encodings, graph, options), op, graph),
        _scores(scores, graph.attr(op, "classes_last"), graph, options),
        _for_each_box(_quantized("anchors", anchors, graph, options), op, graph),
    ]
    options |= {name: graph.attr(op, name) for name in ("iou_threshold", "score_threshold", "convention")}
    options["nan_anywhere"] = graph.attr(op, "nan_anywhere") or None
    options["max_detections"] = size = graph.attr(op, "max_output")
    if not graph.attr(op, "class_blind"):
        per_class = graph.attr(op, "max_per_class")
        options |= {"use_regular_nms": 1, "detections_per_class": size if per_class is None else per_class}
    results = list(graph.emit_all("detection.postprocess", operands, options, 5))
    for index in (1, 3):
        results[index] = converted(graph, results[index], I64)
    return results


def _is_gathered(boxes: Value, graph: Graph) -> bool:
    """Whether the arithmetic that makes `boxes` starts from rows that were chosen at run time."""
    pending, seen = [boxes], set()
    while pending:
        op = graph.producer(pending.pop(), "Compress", "Gather", "GatherND", *TRACED)
        if op is None or op in seen:
            continue
        if op.kind in ("Compress", "Gather", "GatherND") and graph.fact(op.operands[1]).value is None:
            return True
        seen.add(op)
        pending += op.operands
    return False


def _for_each_box(table: Value, op: Op, graph: Graph) -> Value:
    """A table whose length is not known to be that of the scores has it, or one row that is broadcast."""
    axis = 1 if graph.attr(op, "classes_last") else 2
    if graph.fact(table).dims[-2] == graph.fact(op.operands[1]).dims[axis]:
        return table
    return graph.emit("Expand", table, vector(graph, [size_of(graph, op.operands[1], axis), 1]))


def _check_selection(op: Op, graph: Graph) -> None:
    if any(graph.operand(op, index) for index in (2, 3, 4)):
        raise Refusal("a threshold is not a constant")
    if graph.attr(op, "soft_nms_sigma") or graph.attr(op, "center_point_box"):
        raise Refusal("a post-process has neither soft-NMS nor centred boxes")
    if graph.attr(op, "order") != "score":
        raise Refusal("its rows are ordered by class, not by score")


def _candidates(boxes: Value, graph: Graph) -> list[Value] | None:
    """The tables that lead to an Exp among the boxes' arithmetic, the earliest first. None without an Exp."""
    count, pending, seen, found = graph.fact(boxes).dims[1], [(boxes, False)], set(), []
    tracer, has_exp = Tracer(graph, 1, count, None), False
    while pending and len(seen) < _MAX_SEARCHED:
        value, below_exp = entry = pending.pop(0)
        if entry in seen or graph.fact(value).value is not None or graph.fact(value).dtype != F32:
            continue
        seen.add(entry)
        if below_exp and tracer.is_table(value):
            found.append(value)
        if op := graph.producer(value, *TRACED):
            has_exp |= op.kind == "Exp"
            pending += [(operand, below_exp or op.kind == "Exp") for operand in op.operands]
    return found[::-1] if has_exp else None


def _close(a: Terms, b: Terms) -> bool:
    return a.keys() == b.keys() and all(np.allclose(a[key], b[key], _TOLERANCE, 0) for key in a)


def _rounded(scale: float) -> float:
    """Undoes the rounding of constants that were multiplied out: 10.0000002 was 10."""
    short = float(f"{scale:.4g}")
    return short if math.isclose(short, scale, rel_tol=_TOLERANCE / 2) else scale


def _axis(low: Terms, high: Terms, shift: Read, log_size: Read) -> _Axis:
    middle, extent = plus({}, plus(low, high), 0.5), plus(high, low, -1.0)
    growths = {factor for key in extent for factor in key if isinstance(factor, Growth)}
    growth = next(iter(growths), None)
    if (
        len(growths) != 1
        or growth is None
        or growth.read != log_size
        or not all(growth in key for key in extent)
    ):
        raise Untraceable
    size = {key - {growth}: coefficient for key, coefficient in extent.items()}
    step = {key - {shift}: coefficient for key, coefficient in middle.items() if shift in key}
    key = next(iter(size))
    whole, part = (float(np.mean(np.abs(terms.get(key, 0.0)))) for terms in (size, step))
    if not 0 < part < math.inf or not growth.factor:
        raise Untraceable
    scale = _rounded(whole / part)
    if not _close(plus({}, step, scale), size):
        raise Untraceable
    return _Axis(
        {key: coefficient for key, coefficient in middle.items() if shift not in key}, size, scale, growth
    )


def _decoding(corners: list[Column], encodings: Value, tracer: Tracer) -> tuple[Value, dict[str, Any]]:
    """The anchors and the options with which `encodings` decode to `corners`."""
    axes = [
        _axis(corners[at].terms, corners[at + 2].terms, Read(encodings, at), Read(encodings, at + 2))
        for at in (0, 1)
    ]
    windows = [(column.low, column.high) for column in corners]
    if axes[0].growth.limit != axes[1].growth.limit or windows[:2] != windows[2:]:
        raise Untraceable
    scales = [*(axis.shift_scale for axis in axes), *(_rounded(1 / axis.growth.factor) for axis in axes)]
    options: dict[str, Any] = {"scales": scales}
    if axes[0].growth.limit < math.inf:
        options["max_log_size"] = axes[0].growth.limit
    if any(
        map(math.isfinite, window := [*(low for low, _ in windows[:2]), *(high for _, high in windows[:2])])
    ):
        options["clip"] = window
    columns = [*(axis.center for axis in axes), *(axis.size for axis in axes)]
    if all(terms.keys() <= {ONE} for terms in columns) and isinstance(tracer.boxes, int):
        table = [np.broadcast_to(terms.get(ONE, 0.0), tracer.boxes) for terms in columns]
        return tracer.graph.constant(np.stack(table, 1).astype(np.float32)), options
    read = next((factor for key in columns[2] for factor in key), None)
    if not isinstance(read, Read) or not tracer.is_table(read.tensor) or tracer.shape(read.tensor)[-1] != 4:
        raise Untraceable
    given: list[Terms] = [{frozenset({Read(read.tensor, at)}): 1.0} for at in range(4)]
    from_corners = [
        *(plus({}, plus(given[at], given[at + 2]), 0.5) for at in (0, 1)),
        *(plus(given[at + 2], given[at], -1.0) for at in (0, 1)),
    ]
    for name, expected in (("center", given), ("corners", from_corners)):
        if all(map(_close, columns, expected)):
            return read.tensor, options | {"anchor_format": name}
    raise Untraceable


def _dequantizing(name: str, op: Op | None, graph: Graph, options: dict[str, Any]) -> bool:
    """Takes a DequantizeLinear into `options`, if the post-process can do its work."""
    if op is None or op.kind != "DequantizeLinear" or not is_pointwise(op, graph):
        return False
    scale = graph.scalar(op.operands[1])
    zero_point = graph.scalar(op.operands[2]) if graph.operand(op, 2) else 0
    if scale is None or zero_point is None or graph.fact(op.operands[0]).dtype not in (U8, I8):
        return False
    options |= {f"{name}_scale": scale, f"{name}_zero_point": zero_point}
    return True


def _quantized(name: str, value: Value, graph: Graph, options: dict[str, Any]) -> Value:
    op = graph.producer(value)
    return op.operands[0] if _dequantizing(name, op, graph, options) and op else value


def _scores(scores: Value, classes_last: bool, graph: Graph, options: dict[str, Any]) -> Value:
    """As [batch, boxes, classes], from before their dequantization and the dropping of a background class."""
    order = (0, 1, 2) if classes_last else (0, 2, 1)
    view, dims = view_of(scores, graph, graph.fact), graph.fact(scores).dims
    root = graph.fact(view.root).dims
    is_root = root == tuple(dims[at] for at in order) and long_axes(root) == tuple(
        view.axes[at] for at in order
    )
    if not is_root or (view.step is not None and not _dequantizing("scores", view.step, graph, options)):
        return scores if classes_last else graph.emit("Transpose", scores, perm=order)
    cut, classes = graph.producer(view.root, "Slice"), dims[order[2]]
    if cut is not None and isinstance(classes, int) and graph.ints(cut, "axes") in ((2,), (-1,)):
        drops_first = graph.ints(cut, "starts") in ((1,), (-classes,)) and graph.ints(cut, "steps", (1,)) == (
            1,
        )
        if drops_first and graph.fact(cut.operands[0]).dims[2] == classes + 1:
            options["num_classes"] = classes
            whole = cut.operands[0]
            return whole if view.step is not None else _quantized("scores", whole, graph, options)
    return view.root
