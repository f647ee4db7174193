"""Turning a detector's box encodings and anchors into corners."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...values.errors import InputError
from .arguments import Floats, as_array, as_floats, as_integer, as_real, one_of, remembered

__all__ = ["BoxCoder", "box_coder", "check_encodings", "decode", "dequantize"]


class BoxCoder(NamedTuple):
    """Checked options. A limit that was not given is infinite."""

    numbers: Floats  # four scales, the largest log size, and the low and high corners of the window
    double: bool
    corner_anchors: bool


def _four(name: str, values: Any) -> list[float]:
    array = as_floats(name, values)
    if array.shape != (4,):
        raise InputError(f"{name} must be four numbers, but has shape {list(array.shape)}")
    return array.tolist()


@remembered
def box_coder(
    scales: Sequence[float],
    precision: str,
    anchor_format: str,
    max_log_size: float | None,
    clip: Sequence[float] | None,
) -> BoxCoder:
    divisors = _four("scales", scales)
    if not all(0 < abs(scale) < np.inf for scale in divisors):
        raise InputError(f"scales must be finite and not 0, but are {divisors}")
    window = [-np.inf, -np.inf, np.inf, np.inf] if clip is None else _four("clip", clip)
    if not (window[0] <= window[2] and window[1] <= window[3]):
        raise InputError(f"clip must be a low corner, then a high one, not {window}")
    largest = np.inf if max_log_size is None else as_real("max_log_size", max_log_size)
    if largest != largest:
        raise InputError("max_log_size must not be NaN")
    return BoxCoder(
        as_floats("options", [*divisors, largest, *window]),
        one_of("precision", precision, ("float32", "float64")) == "float64",
        one_of("anchor_format", anchor_format, ("center", "corners")) == "corners",
    )


def dequantize(name: str, value: Any, quantization: tuple[float, int] | None) -> Floats:
    """`(value - zero point) * scale` for 8-bit integers. Floats stay as they are."""
    if quantization is None:
        if type(value) is np.ndarray and value.itemsize == 1 and value.dtype.kind in "iu":
            raise InputError(f"{name} is {value.dtype}, so it needs a scale")
        return as_floats(name, value)
    if not isinstance(quantization, tuple | list) or len(quantization) != 2:
        raise InputError(f"the quantization of {name} must be (scale, zero point), not {quantization!r}")
    array = as_array(name, value)
    if array.dtype.kind not in "iu" or array.itemsize != 1:
        raise InputError(f"{name} has a scale, so it must be uint8 or int8, not {array.dtype}")
    values = np.array(array, np.float32, order="C")
    values -= np.float32(as_integer(f"the zero point of {name}", quantization[1]))
    values *= np.float32(as_real(f"the scale of {name}", quantization[0]))
    return values


def check_encodings(encodings: Floats, anchors: Floats) -> Floats:
    """Returns the anchors as [1 or batch, boxes, 4]."""
    batched = anchors[None] if anchors.ndim == 2 else anchors
    shape = encodings.shape
    if len(shape) != 3 or shape[2] < 4 or batched.shape not in ((1, shape[1], 4), (shape[0], shape[1], 4)):
        raise InputError(
            "encodings must be [batch, boxes, 4 or more] and anchors [boxes, 4] or [batch, boxes, 4]",
            f"encodings: {list(shape)}",
            f"anchors: {list(anchors.shape)}",
        )
    return batched


def decode(encodings: Floats, anchors: Floats, coder: BoxCoder) -> Floats:
    with np.errstate(all="ignore"):
        center, size = anchors[..., :2], anchors[..., 2:]
        if coder.corner_anchors:
            size = size - center
            center = center + np.float32(0.5) * size
        offsets = encodings[..., :4].astype(np.float64 if coder.double else np.float32) / coder.numbers[:4]
        # Libraries differ in the last bit of a float32 exp. Rounding the float64 one is the same everywhere.
        growth = np.exp(np.minimum(offsets[..., 2:], coder.numbers[4]).astype(np.float64))
        middle = (offsets[..., :2] * size + center).astype(np.float32)
        if coder.double:
            half = (0.5 * growth * size).astype(np.float32)
        else:
            half = growth.astype(np.float32) * size * np.float32(0.5)
        corners = np.concatenate([middle - half, middle + half], -1)
        low, high = np.tile(coder.numbers[5:7], 2), np.tile(coder.numbers[7:], 2)
        return np.where(corners < low, low, np.where(corners > high, high, corners))
