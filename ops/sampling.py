"""Reading an image at arbitrary places: GridSample, and AffineGrid, which makes such places."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..values import dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import as_size, check_choice, check_rank, integers, same_size, vector_items
from .interpolation import cubic_weight
from .precision import as_real, like, widened
from .windows import spatial_rank

__all__ = ["sampled"]

_FAR = 2.0**40  # outside any image, yet an integer that does not overflow


def _reflected(index: Array, size: int, align_corners: int) -> Array:
    period = max(2 * (size - align_corners), 1)
    index = index % period
    return np.where(index < size, index, period - index - (1 - align_corners))


def _taps(at: Array, size: int, mode: str, padding: str, align_corners: int) -> list[tuple[Array, Array]]:
    """The indices along one axis that each place reads, with their weights."""
    at = np.nan_to_num(at).clip(-_FAR, _FAR)
    base = np.rint(at) if mode == "nearest" else np.floor(at)
    fraction, taps = at - base, []
    for step in {"nearest": (0,), "linear": (0, 1), "cubic": (-1, 0, 1, 2)}[mode]:
        index, distance = base.astype(np.int64) + step, np.abs(fraction - step)
        weight = cubic_weight(distance, -0.75) if mode == "cubic" else 1 - distance * (mode == "linear")
        if padding == "zeros":
            weight = weight * ((index >= 0) & (index < size))
        elif padding == "reflection":
            index = _reflected(index, size, align_corners)
        taps.append((index.clip(0, size - 1), weight))
    return taps


def sampled(
    x: Array, places: Sequence[Array], mode: str = "linear", padding: str = "zeros", align_corners: int = 0
) -> Array:
    """[n, c, *sizes] read at [n, *counts] coordinates for each spatial axis, giving [n, c, *counts]."""
    sizes, counts = x.shape[2:], places[0].shape[1:]
    result = np.zeros((*x.shape[:2], *counts), x.dtype)
    if not (result.size and x.size):
        return result
    planes = x.reshape(*x.shape[:2], -1)
    for corner in itertools.product(
        *(_taps(at, n, mode, padding, align_corners) for at, n in zip(places, sizes))
    ):
        indices, weights = zip(*corner)
        flat = np.asarray(np.ravel_multi_index(indices, sizes))
        weight = np.asarray(math.prod(weights), x.dtype)
        for image in range(len(x)):
            result[image] += np.where(
                weight[image] == 0, 0, planes[image].take(flat[image], 1) * weight[image]
            )
    return result


@shape_rule("GridSample")
def grid_sample_shape(
    x: Fact, grid: Fact, *, align_corners: int = 0, mode: str = "linear", padding_mode: str = "zeros"
) -> Fact:
    check_choice("align_corners", align_corners, (0, 1))
    check_choice("mode", mode, ("nearest", "linear", "cubic", "bilinear", "bicubic"))
    check_choice("padding_mode", padding_mode, ("zeros", "border", "reflection"))
    rank = x.rank if x.shape is not None else grid.rank
    image, places = (part.shape or [dim.fresh() for _ in range(rank)] for part in (x, grid))
    check_rank("the grid", grid, rank)
    same_size(spatial_rank(image), places[-1], "the numbers of spatial axes and of coordinates")
    return tensor(x.dtype, (same_size(image[0], places[0], "the batch sizes"), image[1], *places[1:-1]))


@kernel("GridSample")
def grid_sample(
    x: Array, grid: Array, *, align_corners: int = 0, mode: str = "linear", padding_mode: str = "zeros"
) -> Array:
    unit = np.moveaxis(widened(grid), -1, 0)[::-1] + 1
    places = [
        at / 2 * (size - 1) if align_corners else (at * size - 1) / 2
        for at, size in zip(unit, x.shape[2:], strict=True)
    ]
    return like(sampled(as_real(x), places, mode.removeprefix("bi"), padding_mode, align_corners), x)


@shape_rule("AffineGrid")
def affine_grid_shape(theta: Fact, size: Fact) -> Fact:
    check_rank("theta", theta, 3)
    check_rank("size", size, 1)
    sizes = vector_items(size)
    if len(sizes) not in (4, 5):
        raise InvalidModelError(f"size must have 4 or 5 entries, not {len(sizes)}")
    batch = as_size(sizes[0])
    if theta.shape is not None:
        batch = same_size(theta.shape[0], batch, "the batch sizes")
        same_size(theta.shape[1], len(sizes) - 2, "the rows of theta and the spatial axes")
    return tensor(theta.dtype, (batch, *map(as_size, sizes[2:]), len(sizes) - 2))


@kernel("AffineGrid")
def affine_grid(theta: Array, size: Array, *, align_corners: int = 0) -> Array:
    sizes = integers(size)[2:]
    ticks = [
        np.linspace(-1, 1, n) if align_corners else (2 * np.arange(n) + 1) / max(n, 1) - 1 for n in sizes
    ]
    points = np.stack([*np.meshgrid(*ticks, indexing="ij")[::-1], np.ones(sizes)], -1)
    moved = points.reshape(-1, len(sizes) + 1) @ widened(theta).transpose(0, 2, 1)
    return like(moved.reshape(len(theta), *sizes, len(sizes)), theta)
