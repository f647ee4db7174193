"""Pooling regions of interest to a fixed size."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import check_choice, check_rank, same_size
from .precision import like, widened
from .windows import listed

__all__: list[str] = []


def _pooled_shape(x: Fact, rois: Fact, columns: int, sizes: Sequence[int]) -> tuple[Dim, ...]:
    check_rank("the input", x, 4)
    check_rank("rois", rois, 2)
    if rois.shape is not None:
        same_size(rois.shape[1], columns, "the columns of rois and those required")
    count, channels = rois.shape[0] if rois.shape else dim.fresh(), x.shape[1] if x.shape else dim.fresh()
    return count, channels, *listed("the pooled shape", sizes, 2, 1)


@shape_rule("RoiAlign")
def roi_align_shape(
    x: Fact,
    rois: Fact,
    batch_indices: Fact,
    *,
    coordinate_transformation_mode: str = "half_pixel",
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
) -> Fact:
    check_choice("mode", mode.lower(), ("avg", "max"))
    check_choice(
        "coordinate_transformation_mode", coordinate_transformation_mode, ("half_pixel", "output_half_pixel")
    )
    check_rank("batch_indices", batch_indices, 1)
    count, *rest = _pooled_shape(x, rois, 4, (output_height, output_width))
    if batch_indices.shape is not None:
        count = same_size(count, batch_indices.shape[0], "the numbers of rois and batch indices")
    return tensor(x.dtype, (count, *rest))


def _bin_taps(start: Array, length: Array, bins: int, ratio: int, size: int) -> tuple[Array, Array]:
    """Along one axis, the indices and weights of each bin's samples, two for each: [bins, taps]."""
    real, step = start.dtype.type, length / start.dtype.type(bins)
    samples = ratio if ratio > 0 else max(math.ceil(step), 0)
    inside = (np.arange(samples, dtype=real) + 0.5) * step / real(max(samples, 1))
    at = start + np.arange(bins, dtype=real)[:, None] * step + inside
    counts = (at >= -1) & (at <= size)
    at = np.where(counts, at, 0).clip(0, size - 1)
    low = at.astype(np.intp)
    fraction = at - low.astype(real)
    return np.hstack((low, np.minimum(low + 1, size - 1))), np.hstack(
        ((1 - fraction) * counts, fraction * counts)
    )


def _averaging(indices: Array, weights: Array) -> tuple[Array, Array]:
    """The indices that are read, and the matrix that takes them to the means of the bins."""
    used, column = np.unique(indices, return_inverse=True)
    matrix = np.zeros((len(indices), len(used)), weights.dtype)
    np.add.at(matrix, (np.arange(len(indices))[:, None], column.reshape(indices.shape)), weights)
    return used, matrix / (indices.shape[1] // 2)


def _aligned(image: Array, rows: tuple[Array, Array], columns: tuple[Array, Array], mode: str) -> Array:
    """One region of an image of shape [height, width, channels], as [bins, bins, channels]."""
    if mode == "max":  # as in onnxruntime, of the weighted corners rather than of their sums
        weights = rows[1][:, None, :, None] * columns[1][None, :, None, :]
        return (image[rows[0][:, None, :, None], columns[0][None, :, None, :]] * weights[..., None]).max(
            (2, 3)
        )
    (ys, down), (xs, across) = _averaging(*rows), _averaging(*columns)
    strips = down @ image[ys[:, None], xs].reshape(len(ys), -1)
    return across @ strips.reshape(len(down), len(xs), -1)


@kernel("RoiAlign")
def roi_align(
    x: Array,
    rois: Array,
    batch_indices: Array,
    *,
    coordinate_transformation_mode: str = "output_half_pixel",
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Array:
    if ((batch_indices < 0) | (batch_indices >= len(x))).any():
        raise InvalidModelError(f"a batch index is out of range for {len(x)} images")
    is_centered = coordinate_transformation_mode == "half_pixel"
    corners = widened(rois) * spatial_scale - 0.5 * is_centered
    lengths = corners[:, 2:] - corners[:, :2]
    lengths = lengths if is_centered else np.maximum(lengths, 1)
    result = np.zeros((len(rois), x.shape[1], output_height, output_width), corners.dtype)
    if not (result.size and x.size):
        return like(result, x)
    images = np.ascontiguousarray(widened(x).transpose(0, 2, 3, 1))
    for pooled, image, corner, length in zip(result, batch_indices, corners, lengths, strict=True):
        rows = _bin_taps(corner[1], length[1], output_height, sampling_ratio, x.shape[2])
        columns = _bin_taps(corner[0], length[0], output_width, sampling_ratio, x.shape[3])
        if rows[0].size and columns[0].size:
            pooled[...] = _aligned(images[image], rows, columns, mode.lower()).transpose(2, 0, 1)
    return like(result, x)


@shape_rule("MaxRoiPool")
def max_roi_pool_shape(x: Fact, rois: Fact, *, pooled_shape: Sequence[int]) -> Fact:
    return tensor(x.dtype, _pooled_shape(x, rois, 5, pooled_shape))


def _bin_maxima(x: Array, axis: int, first: int, last: int, bins: int) -> tuple[Array, Array]:
    """The maximum of each bin along an axis, and which bins hold anything."""
    edges = np.arange(bins + 1, dtype=np.float32) * (np.float32(max(last - first + 1, 1)) / np.float32(bins))
    starts, stops = (
        (e.astype(int) + first).clip(0, x.shape[axis]) for e in (np.floor(edges[:-1]), np.ceil(edges[1:]))
    )
    parts = [
        x.take(range(start, stop), axis).max(axis, initial=-np.inf) for start, stop in zip(starts, stops)
    ]
    return np.stack(parts, axis), starts < stops


@kernel("MaxRoiPool")
def max_roi_pool(x: Array, rois: Array, *, pooled_shape: Sequence[int], spatial_scale: float = 1.0) -> Array:
    wide, scaled = widened(x), widened(rois)[:, 1:] * spatial_scale
    corners = np.trunc(scaled + np.copysign(0.5, scaled)).astype(int).tolist()
    result = np.zeros((len(rois), x.shape[1], *pooled_shape), wide.dtype)
    for pooled, image, (left, top, right, bottom) in zip(result, rois[:, 0].astype(int), corners):
        strips, rows = _bin_maxima(wide[image], 1, top, bottom, pooled_shape[0])
        cells, columns = _bin_maxima(strips, 2, left, right, pooled_shape[1])
        np.copyto(pooled, cells, where=rows[:, None] & columns)
    return like(result, x)
