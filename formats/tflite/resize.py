"""TFLite's resizes. Its nearest pixel is computed in float32, so it is not always the one that ONNX takes."""

from __future__ import annotations

import numpy as np

from ...values.dim import Dim
from ...values.dtypes import F32, I64
from ...values.errors import UnsupportedError
from ...values.tensor import Array
from .builder import Value
from .step import Step, translates

__all__ = ["nearest_pixels"]

_FIRST, _LAST = (0, 3, 1, 2), (0, 2, 3, 1)
_MAX_COMPARED = 1 << 16


def nearest_pixels(old: int, new: int, corners: bool, centers: bool) -> Array:
    """The source of each pixel along one axis, in RESIZE_NEAREST_NEIGHBOR."""
    ends = int(corners and new > 1)
    places = (np.arange(new, dtype=np.float32) + np.float32(centers / 2)) * (
        np.float32(old - ends) / np.float32(new - ends)
    )
    return np.minimum(np.floor(places.astype(np.float64) + corners / 2), old - 1).astype(np.int64)


def _is_as_in_onnx(old: Dim, new: Dim, corners: bool, centers: bool) -> bool:
    if not corners and any(new == old * factor for factor in (1, 2, 4, 8, 16)):
        return True
    if not (isinstance(old, int) and isinstance(new, int) and old > 0 and 1 < new <= _MAX_COMPARED):
        return False
    ours = nearest_pixels(old, new, corners, centers)
    for real in (np.float32, np.float64):  # runtimes compute in either
        i, scale, half = np.arange(new, dtype=real), real(new) / real(old), real(0.5)
        places = (
            i * real(old - 1) / real(new - 1)
            if corners
            else (i + half) / scale - half
            if centers
            else i / scale
        )
        if not np.array_equal(ours, np.clip(np.floor(places + (corners or centers) / 2), 0, old - 1)):
            return False
    return True


def _gathered(step: Step, x: Value, axis: int, corners: bool, centers: bool) -> Value:
    builder, emit = step.builder, step.emit
    old, new = builder.scalar(builder.sizes(x, axis, axis + 1)), emit("Gather", step.vector(1), axis - 2)
    if (before := builder.known(old)) and (after := builder.known(new)) and 0 < after[0] <= _MAX_COMPARED:
        return emit("Gather", x, nearest_pixels(before[0], after[0], corners, centers), axis=axis)
    spans = [emit("Sub", old, 1), emit("Max", emit("Sub", new, 1), 1)] if corners else [old, new]
    places = builder.cast(emit("Range", 0, new, 1), F32)
    places = emit("Add", places, 0.5) if centers else places
    places = emit("Mul", places, emit("Div", *(builder.cast(span, F32) for span in spans)))
    pixels = builder.cast(places, I64)
    if corners:  # adding a half first could round
        is_past_half = emit("GreaterOrEqual", emit("Sub", places, emit("Floor", places)), 0.5)
        pixels = emit("Add", pixels, builder.cast(is_past_half, I64))
    return emit("Gather", x, emit("Min", pixels, emit("Sub", old, 1)), axis=axis)


@translates("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def resize(step: Step) -> Value:
    builder, x = step.builder, step.input(0, rank=4)
    corners, centers = bool(step.option("AlignCorners")), bool(step.option("HalfPixelCenters"))
    if corners and centers:
        raise UnsupportedError("align_corners and half_pixel_centers cannot both be set")
    coordinates = "align_corners" if corners else "half_pixel" if centers else "asymmetric"
    attributes = {"mode": "linear", "coordinate_transformation_mode": coordinates}
    is_real = builder.dtype(x).is_float
    if step.name != "RESIZE_BILINEAR":
        pairs = list(zip(builder.facts[x].dims[1:3], builder.facts[step.vector(1)].items or ()))
        if not (
            is_real and len(pairs) == 2 and all(_is_as_in_onnx(*pair, corners, centers) for pair in pairs)
        ):
            rows = _gathered(
                step, builder.transposed(x, _FIRST), 2, corners, centers
            )  # as the layers around it
            return builder.transposed(_gathered(step, rows, 3, corners, centers), _LAST)
        rounding = "round_prefer_ceil" if corners or centers else "floor"
        attributes |= {"mode": "nearest", "nearest_mode": rounding}
    x = builder.transposed(builder.cast(x, F32), _FIRST)
    sizes = builder.vector(builder.sizes(x, 0, 2), step.vector(1))  # onnxruntime mishandles `axes`
    y = builder.transposed(step.emit("Resize", x, None, None, sizes, **attributes), _LAST)
    return y if is_real else step.emit("Round", y)
