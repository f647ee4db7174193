"""Resampling a tensor one axis at a time. Coordinates are float32, so ties fall as in onnxruntime."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..values.tensor import Array
from .precision import as_real, like

__all__ = ["COORDINATE_MODES", "ROUNDINGS", "Axis", "Sampling", "cubic_weight", "resampled"]

COORDINATE_MODES = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
)

ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


class Axis(NamedTuple):
    """How one axis is resized. `start` and `end` bound the region of interest, as fractions."""

    old: int
    new: int
    scale: float
    start: float = 0.0
    end: float = 1.0


class Sampling(NamedTuple):
    """The attributes of Resize. The rounding "simple" is that of Upsample."""

    mode: str = "nearest"
    coordinate_transformation_mode: str = "half_pixel"
    nearest_mode: str = "round_prefer_floor"
    cubic_coeff_a: float = -0.75
    exclude_outside: int = 0
    antialias: int = 0
    extrapolation_value: float = 0.0


def cubic_weight(distance: Array, a: float) -> Array:
    """Keys' cubic convolution kernel."""
    d = np.abs(distance)
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4)
    return np.where(d <= 1, near, np.where(d < 2, far, 0))


def _coordinates(axis: Axis, mode: str) -> Array:
    """Where in the input each element of the result lies."""
    index, scale, last = np.arange(axis.new, dtype=np.float32), np.float32(axis.scale), axis.old - 1
    if mode == "asymmetric":
        return index / scale
    if mode == "tf_half_pixel_for_nn":
        return (index + 0.5) / scale
    if mode == "tf_crop_and_resize":
        start, end = np.float32(axis.start), np.float32(axis.end)
        if axis.new == 1:
            return index + np.float32(0.5 * float(start + end) * last)
        return start * np.float32(last) + index * (end - start) * np.float32(last) / np.float32(axis.new - 1)
    if axis.new == 1 and mode in ("align_corners", "pytorch_half_pixel"):
        return index
    if mode == "align_corners":
        return index * np.float32(last) / np.float32(axis.new - 1)
    if mode == "half_pixel_symmetric":
        offset = np.float32(axis.old / 2) * (
            np.float32(1) - np.float32(axis.new) / (scale * np.float32(axis.old))
        )
        return (float(offset) + (index.astype(np.float64) + 0.5) / float(scale) - 0.5).astype(np.float32)
    return (index + 0.5) / scale - 0.5


@lru_cache(maxsize=64)
def _taps(axis: Axis, sampling: Sampling) -> tuple[Array, Array | None]:
    """Indices and weights, of shape [taps, new size]. The nearest neighbour needs no weight."""
    at = _coordinates(axis, sampling.coordinate_transformation_mode).astype(np.float64)
    if sampling.mode == "nearest":
        rounding = ROUNDINGS.get(sampling.nearest_mode, np.ceil if axis.scale < 1 else np.floor)
        return rounding(at).clip(0, axis.old - 1).astype(np.intp)[None], None
    squeeze = min(axis.scale, 1) if sampling.antialias else 1
    reach = math.ceil((2 if sampling.mode == "cubic" else 1) / squeeze)
    if sampling.mode == "linear" and not sampling.antialias:
        at = at.clip(0, axis.old - 1)
    index = np.floor(at).astype(np.intp) + np.arange(1 - reach, reach + 1)[:, None]
    distance = (index - at) * squeeze
    if sampling.mode == "cubic":
        weights = cubic_weight(distance, sampling.cubic_coeff_a)
    else:
        weights = np.maximum(1 - np.abs(distance), 0)
    if sampling.exclude_outside:
        weights = np.where((index >= 0) & (index < axis.old), weights, 0)
    total = weights.sum(0)
    return index.clip(0, axis.old - 1), weights / np.where(total == 0, 1, total)


def _resampled_axis(x: Array, position: int, axis: Axis, sampling: Sampling) -> Array:
    indices, weights = _taps(axis, sampling)
    result = x.take(indices[0], position)
    if weights is not None:
        weights = weights.astype(x.dtype).reshape(*weights.shape, *[1] * (x.ndim - 1 - position))
        result *= weights[0]
        for index, weight in zip(indices[1:], weights[1:]):
            term = x.take(index, position)
            term *= weight
            result += term
    return result


def resampled(x: Array, axes: Mapping[int, Axis], sampling: Sampling) -> Array:
    shape = tuple(axes[position].new if position in axes else size for position, size in enumerate(x.shape))
    crops = sampling.coordinate_transformation_mode == "tf_crop_and_resize"
    if 0 in shape:
        return np.zeros(shape, x.dtype)
    if shape == x.shape and not crops:
        return x
    changed = {position: axis for position, axis in axes.items() if axis != Axis(axis.old, axis.old, 1)}
    result = x if sampling.mode == "nearest" else as_real(x)
    # Shrinking comes first, and the last axis, which is the slowest to gather, before others that grow.
    for position in sorted(changed, key=lambda position: (changed[position].scale > 1, -position)):
        result = _resampled_axis(result, position, changed[position], sampling)
    if x.dtype.kind in "iu" and sampling.mode != "nearest":
        result = _as_integers(result, x, rounds=bool(sampling.antialias) or sampling.mode == "cubic")
    for position, axis in changed.items() if crops else ():
        at = _coordinates(axis, "tf_crop_and_resize")
        np.moveaxis(result, position, 0)[(at < 0) | (at > axis.old - 1)] = sampling.extrapolation_value
    return like(result, x)


def _as_integers(result: Array, x: Array, rounds: bool) -> Array:
    limits = np.iinfo(x.dtype)
    nearest = np.rint(result)
    whole = nearest if rounds else np.where(np.abs(result - nearest) < 1e-9, nearest, np.trunc(result))
    return whole.clip(limits.min, limits.max)
