"""Replaces the call of a function that is marked as TFLite's post-process, whatever its body does."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.dialects.func import FuncOp

from ...dialects.detection.marks import POSTPROCESS, entries_of, mark_of
from ...dialects.onnx.attributes import decode
from ...dialects.onnx.functions import ATTRIBUTE_DEFAULTS
from ...values.errors import InputError, InvalidModelError
from ..framework.graph import Graph, Op, Value

_SCALES = ("y_scale", "x_scale", "h_scale", "w_scale")

# TFLite's options, with their types.
_REQUIRED = {
    "max_detections": int,
    "max_classes_per_detection": int,
    "num_classes": int,
    "nms_score_threshold": float,
    "nms_iou_threshold": float,
    **dict.fromkeys(_SCALES, float),
}
_OPTIONAL = {"use_regular_nms": int, "detections_per_class": int}

# `attr { key: "name" value { i: 1 } }` as TensorFlow writes it, and `name = 1 : i64` as MLIR does.
_PROTO_ENTRY = r"""key\s*:\s*["'](\w+)["']\s*,?\s*value\s*:?\s*\{\s*\w+\s*:\s*([^\s}]+)"""
_MLIR_ENTRY = r"(\w+)\s*=\s*([^\s,:}]+)"


def replaced_call(op: Op, function: FuncOp, graph: Graph) -> Sequence[Value]:
    try:
        return _postprocess(op, function, graph)
    except InvalidModelError as error:
        name, place = graph.dialects.describe(op)
        subject = f"@{function.sym_name.data} is marked as {POSTPROCESS} and cannot be replaced"
        # The driver takes an InvalidModelError for a rule that declines, and a dummy must never stay.
        raise InputError(f"{name}: {subject}: {error.message}", *error.notes, place=place) from None


def _postprocess(op: Op, function: FuncOp, graph: Graph) -> Sequence[Value]:
    if len(op.operands) != 3:
        raise InvalidModelError(f"it has {len(op.operands)} arguments, not encodings, scores and anchors")
    if len(op.results) != 4:
        raise InvalidModelError(f"it has {len(op.results)} results, not boxes, classes, scores and count")
    given = _options(op, function)
    if not 0 < given["nms_iou_threshold"] <= 1:
        raise InvalidModelError(f"nms_iou_threshold is {given['nms_iou_threshold']}, which is not in (0, 1]")
    for name in (name for name in _SCALES if not 0 < abs(given[name]) < math.inf):
        raise InvalidModelError(f"{name} is {given[name]}, by which nothing can be divided")
    options = {name.removeprefix("nms_"): value for name, value in given.items() if name not in _SCALES}
    options |= {"scales": [given[name] for name in _SCALES], "convention": "tflite", "precision": "float64"}
    return graph.emit_all("detection.postprocess", op.operands, options, 5)[:4]


def _options(op: Op, function: FuncOp) -> dict[str, Any]:
    """From the mark's text, the function's attributes and metadata, and the call. The last one wins."""
    text, defaults = mark_of(function) or "", function.attributes.get(ATTRIBUTE_DEFAULTS)
    attributes = {**entries_of(function), **(defaults.data if isinstance(defaults, DictionaryAttr) else {})}
    found: dict[str, Any] = dict(re.findall(_PROTO_ENTRY, text) or re.findall(_MLIR_ENTRY, text))
    kinds = _REQUIRED | _OPTIONAL
    found |= {name: decode(value) for name, value in (attributes | op.properties).items() if name in kinds}
    if missing := [name for name in _REQUIRED if name not in found]:
        raise InvalidModelError(f"it lacks the option{'s' * (len(missing) > 1)} {', '.join(missing)}")
    return {name: _number(name, found[name], kind) for name, kind in kinds.items() if name in found}


def _number(name: str, given: Any, kind: type) -> int | float:
    try:
        value = float({"true": "1", "false": "0"}.get(text := str(given).strip().lower(), text))
    except ValueError:
        raise InvalidModelError(f"the option {name} is {given!r}, which is no number") from None
    if name == "use_regular_nms":
        return int(bool(value))
    if kind is int and not (value.is_integer() and 0 <= value < 1 << 31):
        raise InvalidModelError(f"the option {name} is {given}, which is no count")
    return kind(value)
