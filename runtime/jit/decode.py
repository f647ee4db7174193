"""The compiled kernel that decodes every box."""

from typing import Any

from numba.core.types import boolean, float32, int64

from ...ops.detection.decode import BoxCoder
from .boxes import decode as decode_box
from .boxes import stored
from .compiler import entry_point, given, result

__all__ = ["decode"]


@entry_point(*[given(float32, 3)] * 2, given(float32, 1), boolean, boolean, result(float32, 3), int64, int64)
def decode(
    encodings: Any,
    anchors: Any,
    coder_numbers: Any,
    double: bool,
    corner_anchors: bool,
    boxes: Any,
    start: int,
    stop: int,
) -> None:
    coder = BoxCoder(coder_numbers, double, corner_anchors)
    for image in range(start, stop):
        own_encodings, own_anchors = encodings[image], anchors[image if len(anchors) > 1 else 0]
        for index in range(len(own_encodings)):
            corners = decode_box(stored(own_encodings, index), stored(own_anchors, index), coder)
            for side in range(4):
                boxes[image, index, side] = corners[side]
