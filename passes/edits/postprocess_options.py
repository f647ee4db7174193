"""What `--attach-postprocess` is told: the operator's options, and where its operands are."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...values.errors import InputError, nearest
from ...values.tensor import Array

SCALES = ("y_scale", "x_scale", "h_scale", "w_scale")

_MAX_ROWS = 1 << 20
_COUNTS = ("max_detections", "max_classes_per_detection", "num_classes", "detections_per_class")
_NUMBERS = ("nms_score_threshold", "nms_iou_threshold", *SCALES)
_VALUES = ("encodings", "boxes", "predictions", "scores", "anchors")
_CHOICES = {"box_format": ("xywh", "xyxy", "yxyx"), "score_function": ("none", "sigmoid", "softmax")}
_KEYS = (*_COUNTS, *_NUMBERS, "use_regular_nms", *_VALUES, *_CHOICES)
_REQUIRED = ("max_detections", "num_classes", "nms_score_threshold", "nms_iou_threshold")
_DEFAULTS = {"max_classes_per_detection": 1, "detections_per_class": 100, "use_regular_nms": False}


@dataclass(frozen=True, eq=False)
class Attachment:
    """`options` are checked, and have their defaults. `anchors` are rows of y, x, height and width."""

    options: Mapping[str, Any]
    anchors: Array | None = None


def _shown(value: object) -> str:
    return json.dumps(value, default=repr)[:60]


def _checked(key: str, value: Any) -> Any:
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    if key in _COUNTS:
        wanted, fits = (
            "a whole number from 1 to 2^20",
            is_number and 1 <= value <= _MAX_ROWS and value == int(value),
        )
    elif key == "nms_iou_threshold":
        wanted, fits = "a number above 0 and at most 1", is_number and 0 < value <= 1
    elif key in SCALES:
        wanted, fits = "a positive number", is_number and 1e-30 < value < 1e30
    elif key in _NUMBERS:
        wanted, fits = "a finite number", is_number and abs(value) < 1e38 and not math.isnan(value)
    elif key in _VALUES:
        wanted, fits = "a name", isinstance(value, str) and value
    elif key in _CHOICES:
        wanted, fits = (
            f"one of {', '.join(map(_shown, _CHOICES[key]))}",
            isinstance(value, str) and value in _CHOICES[key],
        )
    else:
        wanted, fits = "true or false", isinstance(value, int) and value in (0, 1)
    if not fits:
        raise InputError(f"the option {key} must be {wanted}, not {_shown(value)}")
    return int(value) if key in _COUNTS else float(value) if key in _NUMBERS else value


def checked_options(given: object) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(
            f"the post-process's options must be one object of names and values, not {_shown(given)}"
        )
    for key in (key for key in given if key not in _KEYS):
        raise InputError(f"the post-process has no option named {key!r}", *nearest(str(key), _KEYS))
    options = _DEFAULTS | {key: _checked(key, value) for key, value in given.items()}
    if missing := [key for key in _REQUIRED if key not in options]:
        raise InputError(f"the post-process needs the option{'s' * (len(missing) > 1)} {', '.join(missing)}")
    if options["max_detections"] * options["max_classes_per_detection"] > _MAX_ROWS:
        raise InputError("max_detections times max_classes_per_detection is past the limit of 2^20 rows")
    for first, second in (
        ("encodings", "boxes"),
        ("predictions", "boxes"),
        ("predictions", "scores"),
        ("encodings", "box_format"),
        ("predictions", "encodings"),
    ):
        if first in options and second in options:
            raise InputError(f"the options {first} and {second} cannot go together")
    return options


def checked_anchors(given: Any) -> Array:
    anchors = np.asarray(given)
    if (
        anchors.dtype.kind not in "fiu"
        or anchors.shape[-1:] != (4,)
        or anchors.shape[:-2] not in ((), (1,))
        or anchors.ndim < 2
    ):
        raise InputError(
            f"the anchors must be numbers of shape [n, 4], not {anchors.dtype}{list(anchors.shape)}"
        )
    with np.errstate(over="ignore"):
        anchors = anchors.reshape(-1, 4).astype(np.float32)
    if len(bad := np.flatnonzero(~np.isfinite(anchors).all(1) | (anchors[:, 2:] < 0).any(1))):
        raise InputError(
            f"anchor {bad[0]} is {anchors[bad[0]].tolist()}, which is no box",
            "note: an anchor is the y and x of its centre, its height and its width",
        )
    return anchors
