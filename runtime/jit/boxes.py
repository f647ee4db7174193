"""Reading one box: decoding it against its anchor, and putting its corners in order."""

from typing import Any

import numpy as np

from ...ops.detection.decode import BoxCoder
from .compiler import inlined

__all__ = ["corners_of", "decode", "stored"]

_f32, _f64 = np.float32, np.float64


@inlined
def stored(boxes: Any, index: int) -> Any:
    row = np.uint64(index)
    return boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]


@inlined
def corners_of(box: Any, centered: bool, reorder: bool) -> Any:
    a, b, c, d = box
    if centered:
        return a - c / _f32(2), b - d / _f32(2), a + c / _f32(2), b + d / _f32(2)
    flip_rows, flip_columns = reorder and a > c, reorder and b > d
    return c if flip_rows else a, d if flip_columns else b, a if flip_rows else c, b if flip_columns else d


@inlined
def _clamp(value: Any, low: Any, high: Any) -> Any:
    """NaN stays NaN."""
    return low if value < low else high if value > high else value


@inlined
def _decode_axis(encoding: Any, anchor: Any, coder: BoxCoder, axis: int) -> Any:
    numbers = coder.numbers
    center, size = anchor[axis], anchor[axis + 2]
    if coder.corner_anchors:
        size = size - center
        center = center + _f32(0.5) * size
    if coder.double:
        growth = _clamp(_f64(encoding[axis + 2]) / numbers[axis + 2], -np.inf, _f64(numbers[4]))
        middle = _f32(_f64(encoding[axis]) / numbers[axis] * size + center)
        half = _f32(0.5 * np.exp(growth) * size)
    else:
        growth = _clamp(_f64(encoding[axis + 2] / numbers[axis + 2]), -np.inf, _f64(numbers[4]))
        middle = encoding[axis] / numbers[axis] * size + center
        half = _f32(np.exp(growth)) * size * _f32(0.5)
    low, high = numbers[5 + axis], numbers[7 + axis]
    return _clamp(middle - half, low, high), _clamp(middle + half, low, high)


@inlined
def decode(encoding: Any, anchor: Any, coder: BoxCoder) -> Any:
    top, bottom = _decode_axis(encoding, anchor, coder, np.int64(0))
    left, right = _decode_axis(encoding, anchor, coder, np.int64(1))
    return top, left, bottom, right
