"""TFLite's non-max suppression and detection post-process, as operations of the detection dialect."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import UnitAttr

from ...values.dtypes import I8, U8
from ...values.errors import FormatError, InvalidModelError, UnsupportedError
from .builder import Value
from .step import Step, translates

ONE_IMAGE = "tflite.one_image"
"""On a post-process that was LiteRT's operator, which fails on a larger batch whatever the file declares."""

# By TFLite's name: the type, and the default of one that may be missing.
_OPTIONS: dict[str, tuple[type, int | None]] = {
    "max_detections": (int, None),
    "max_classes_per_detection": (int, 1),
    "num_classes": (int, None),
    "use_regular_nms": (int, 0),
    "detections_per_class": (int, 100),
    "nms_iou_threshold": (float, None),
    "nms_score_threshold": (float, 0),
    **{f"{axis}_scale": (float, None) for axis in "yxhw"},
}
_MAX_DETECTIONS = 1 << 20


def postprocess_options(packed: bytes) -> dict[str, Any]:
    from flatbuffers import flexbuffers

    options = {}
    try:
        entries = flexbuffers.GetRoot(packed).AsMap
        for name, (type_, default) in _OPTIONS.items():
            try:
                entry = entries[name]
            except KeyError:
                options[name] = default
                continue
            options[name] = type_(entry.AsBool if entry.IsBool else entry.AsFloat)
    except (struct.error, ValueError, TypeError, LookupError, OverflowError, AssertionError):
        raise FormatError("its options are no FlexBuffers map of numbers") from None
    if missing := [name for name, value in options.items() if value is None]:
        raise InvalidModelError(f"its options lack {', '.join(missing)}")
    for name, value in options.items():
        if np.isfinite(float(value)) and abs(value) > (2**31 if isinstance(value, int) else 1e38):
            raise InvalidModelError(f"its option {name} is out of range: {value}")
    return options


def _check_rows(rows: int) -> None:
    if rows > _MAX_DETECTIONS:
        raise FormatError(f"it has {rows} rows of results, and the limit is 2^20")


@translates("custom TFLite_Detection_PostProcess")
def postprocess(step: Step) -> Sequence[Value]:
    options = {
        name.removeprefix("nms_"): value
        for name, value in postprocess_options(step.operator.custom_options).items()
    }
    options["scales"] = [options.pop(f"{axis}_scale") for axis in "yxhw"]
    options["use_regular_nms"] = int(bool(options["use_regular_nms"]))
    _check_rows(options["max_detections"] * options["max_classes_per_detection"])
    operands = []
    for index, name in enumerate(("encodings", "scores", "anchors")):
        x, how = step.stored(index), step.held(index).quantization
        if how is not None and how.scale.size == 1 and step.builder.dtype(x) in (U8, I8):
            options |= {f"{name}_scale": how.scale.item(), f"{name}_zero_point": how.zero_point.item()}
        else:
            x = step.input(index)
        operands.append(x)
    options |= {"convention": "tflite", "precision": "float64"}
    results = step.builder.emit_all("detection.postprocess", operands, options, 4)
    if step.scope.translator.is_verbatim:
        results[0].owner.attributes[ONE_IMAGE] = UnitAttr()  # pyright: ignore[reportAttributeAccessIssue]
    return results


@translates("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def suppress(step: Step) -> Sequence[Value]:
    builder, emit, has_scores = step.builder, step.emit, step.name.endswith("V5")
    boxes = emit("Unsqueeze", step.input(0, rank=2), [0])
    scores = emit("Unsqueeze", step.input(1, rank=1), [0, 1])
    thresholds = [builder.scalar(step.input(index)) for index in range(3, 6 if has_scores else 5)]
    limit = step.vector(2)
    if known := builder.known(limit):
        _check_rows(known[0])
        options = {"max_output": known[0], "convention": "tflite_nms"}
        found = builder.emit_all("detection.nms", [boxes, scores, *thresholds], options, 5)
        indices, kept, count = (emit("Squeeze", found[index], [0]) for index in (4, 2, 3))
    else:
        indices = _suppress_up_to(step, limit, boxes, scores, thresholds)
        widths = builder.vector([0], emit("Sub", limit, emit("Shape", indices)))
        kept, count = emit("Pad", emit("Gather", step.input(1), indices), widths), emit("Size", indices)
        indices = emit("Pad", indices, widths)
    return [indices, kept, count] if has_scores else [indices, count]


def _suppress_up_to(
    step: Step, limit: Value, boxes: Value, scores: Value, thresholds: Sequence[Value]
) -> Value:
    """For a limit that is known only at run time, which `detection.nms` does not take."""
    iou, _, *sigma = (step.builder.facts[step.stored(3 + index)].value for index in range(len(thresholds)))
    if iou is None or any(value is None or value.array.any() for value in sigma):
        raise UnsupportedError("a limit that is no constant needs a constant IoU threshold, and a sigma of 0")
    # TFLite suppresses at the threshold, and ONNX only above it.
    below = np.nextafter(iou.array.astype(np.float32).reshape(-1), np.float32(0))
    limit = (
        limit if iou.array.any() else step.emit("Min", limit, 1)
    )  # even an IoU of 0 reaches that threshold
    floor = step.emit("Unsqueeze", thresholds[1], [0])
    return step.emit("Gather", step.emit("NonMaxSuppression", boxes, scores, limit, below, floor), 2, axis=1)
