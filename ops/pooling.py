"""Pools over a sliding window or over the whole image, and the inverse of MaxPool."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.dtypes import I64
from ..values.errors import InvalidModelError, UnsupportedError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import as_size, check_choice, check_rank, integers, same_shape, vector_items
from .precision import like, widened
from .windows import Window, check_fits, spatial_rank, window_of

__all__ = ["pool_geometry", "window_count"]


def window_count(window: Window, axis: int, size: Dim, ceil_mode: int) -> Dim:
    """The windows on one axis. As in onnxruntime, the first may overhang by less than a stride."""
    stride = window.strides[axis]
    if window.is_same:
        return dim.ceil_div(size, stride)
    slack = window.slack(axis, size)
    if ceil_mode:
        count = dim.ceil_div(slack, stride) + 1
        if window.pads[window.rank + axis] + stride <= window.extents[axis]:
            return count
        # A last window that would start beyond the input is dropped.
        return dim.maximum(count - 1, dim.minimum(count, dim.ceil_div(size + window.pads[axis], stride)))
    if stride == 1 or window.slack(axis, 1) >= 0:
        return slack // stride + 1
    if window.slack(axis, 1) > -stride and size != 0:
        return dim.maximum(slack // stride + 1, 1)
    return dim.maximum(slack // stride + 1, dim.minimum(dim.ceil_div(slack, stride) + 1, 1))


def _window(shape: Sequence[Dim], attributes: Mapping[str, Any]) -> Window:
    window = window_of(attributes["kernel_shape"], attributes)
    if spatial_rank(shape) != window.rank:
        raise InvalidModelError(f"kernel_shape has {window.rank} entries for {len(shape) - 2} spatial axes")
    return window


def _counts(window: Window, sizes: Sequence[Dim], attributes: Mapping[str, Any]) -> list[Dim]:
    ceil_mode = attributes.get("ceil_mode", 0)
    return [
        check_fits(window_count(window, axis, size, ceil_mode), axis, 0) for axis, size in enumerate(sizes)
    ]


def pool_geometry(x: Sequence[int], attributes: Mapping[str, Any]) -> tuple[Window, list[int]]:
    """For an input of this shape, the window with explicit pads and the result's spatial sizes.

    With `auto_pad`, a pad is negative where the windows leave gaps.
    """
    window = _window(x, attributes)
    counts = cast("list[int]", _counts(window, x[2:], attributes))
    return window.resolved(x[2:], may_crop=True), counts


def _undisputed(count: Dim, window: Window, axis: int, size: Dim) -> Dim:
    """Before version 22 onnx counts a last window that runtimes drop, and rejects a model that says otherwise."""
    if not isinstance(size, int) or not isinstance(count, int):
        return count
    slack = max(size - window.extents[axis], (count - 1) * window.strides[axis])
    slack = slack if window.is_same else window.slack(axis, size)
    return count if dim.ceil_div(slack, window.strides[axis]) + 1 == count else dim.fresh(count, count + 1)


@shape_rule("AveragePool", "LpPool")
def pool_shape(x: Fact, *, version: int = 22, **attributes: Any) -> Fact:
    image = x.shape if x.shape is not None else [dim.fresh() for _ in (0, 1, *attributes["kernel_shape"])]
    window = _window(image, attributes)
    counts = _counts(window, image[2:], attributes)
    for axis, (size, extent) in enumerate(zip(window.kernel, window.extents)):
        if window.is_same and extent != size:  # onnxruntime pads as if there were no dilation
            counts[axis] = dim.fresh()
        elif version < 22 and attributes.get("ceil_mode"):
            counts[axis] = _undisputed(counts[axis], window, axis, image[2 + axis])
    return tensor(x.dtype, (*image[:2], *counts))


@shape_rule("MaxPool")
def max_pool_shape(x: Fact, *, version: int = 22, **attributes: Any) -> tuple[Fact, Fact]:
    check_choice("storage_order", attributes.get("storage_order", 0), (0, 1))
    pooled = pool_shape(x, version=version, **attributes)
    return pooled, tensor(I64, pooled.shape)


def _reduced(combine: np.ufunc, x: Array, window: Window, counts: Sequence[int], fill: Any) -> Array:
    """Reduces each window one axis at a time: k + k steps, not k * k."""
    if not all(counts):
        return np.zeros((*x.shape[: -window.rank], *counts), x.dtype)
    x = window.padded(x, counts, fill)
    for axis, (count, stride) in enumerate(zip(counts, window.strides)):
        rest = [slice(None)] * (window.rank - 1 - axis)
        first, *others = (
            x[(..., slice(start, start + (count - 1) * stride + 1, stride), *rest)]
            for start in range(0, window.extents[axis], window.dilations[axis])
        )
        x = combine(first, others.pop(0)) if others else first
        for other in others:
            combine(x, other, out=x)
    return x


def _argmax(x: Array, best: Array, window: Window, column_major: int) -> Array:
    """The flat index of the first element of each window that equals its maximum."""
    sizes, counts = x.shape[2:], best.shape[2:]
    area = math.prod(sizes)
    places = window.padded(np.arange(area).reshape(sizes, order="F" if column_major else "C"), counts, -1)
    padded, found = window.padded(x, counts), np.zeros(best.shape, np.int64)
    for index in reversed(list(window.taps(counts)) if best.size else []):
        np.copyto(found, places[index], where=(padded[index] == best) & (places[index] >= 0))
    return found + area * np.arange(math.prod(x.shape[:2])).reshape(*x.shape[:2], *[1] * window.rank)


@kernel("MaxPool")
def max_pool(x: Array, *, outputs: int = 1, **attributes: Any) -> Array | tuple[Array, Array]:
    window, counts = pool_geometry(x.shape, attributes)
    wide = widened(x)
    best = _reduced(
        np.maximum, wide, window, counts, (np.finfo if wide.dtype.kind == "f" else np.iinfo)(wide.dtype).min
    )
    if outputs < 2:
        return like(best, x)
    return like(best, x), _argmax(wide, best, window, attributes.get("storage_order", 0))


@kernel("AveragePool")
def average_pool(x: Array, *, version: int = 22, **attributes: Any) -> Array:
    window, counts = pool_geometry(x.shape, attributes)
    total = _reduced(np.add, widened(x), window, counts, 0)
    sizes = x.shape[2:]
    if attributes.get("count_include_pad"):
        if version < 19 and not attributes.get("ceil_mode"):
            return like(total / math.prod(window.kernel), x)
        sizes = [size + a + b for size, a, b in zip(sizes, window.pads, window.pads[window.rank :])]
        window = window._replace(pads=(0,) * len(window.pads))
        if any(
            span > size and step > 1
            for span, size, step in zip(window.spans(counts), sizes, window.dilations)
        ):
            raise UnsupportedError(
                "ONNX and onnxruntime disagree on the mean of a dilated window that ends past the pads"
            )
    terms = _reduced(np.add, np.ones(sizes, total.dtype), window, counts, 0)
    return like(total / np.maximum(terms, 1), x)


@kernel("LpPool")
def lp_pool(x: Array, *, p: float = 2, **attributes: Any) -> Array:
    window, counts = pool_geometry(x.shape, attributes)
    return like(_reduced(np.add, np.abs(widened(x)) ** p, window, counts, 0) ** (1 / p), x)


@shape_rule("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
def global_pool_shape(x: Fact) -> Fact:
    if x.rank < 2:
        raise InvalidModelError(f"the input must have a batch and a channel axis, but has rank {x.rank}")
    return tensor(x.dtype, (*x.dims[:2], *[1] * (x.rank - 2)))


def _spatial_axes(x: Array) -> tuple[int, ...]:
    return tuple(range(2, x.ndim))


@kernel("GlobalAveragePool")
def global_average_pool(x: Array) -> Array:
    return like(widened(x).sum(_spatial_axes(x), keepdims=True) / math.prod(x.shape[2:]), x)


@kernel("GlobalMaxPool")
def global_max_pool(x: Array) -> Array:
    return like(widened(x).max(_spatial_axes(x), keepdims=True, initial=-np.inf), x)


@kernel("GlobalLpPool")
def global_lp_pool(x: Array, *, p: float = 2) -> Array:
    return like((np.abs(widened(x)) ** p).sum(_spatial_axes(x), keepdims=True) ** (1 / p), x)


def _unpooled_sizes(shape: Sequence[Dim], attributes: Mapping[str, Any]) -> list[Dim]:
    window = _window(shape, attributes)
    spans = ((size - 1) * stride for size, stride in zip(shape[2:], window.strides))
    return [*shape[:2], *(span - window.slack(axis, 0) for axis, span in enumerate(spans))]


@shape_rule("MaxUnpool")
def max_unpool_shape(x: Fact, indices: Fact, shape: Fact | None = None, **attributes: Any) -> Fact:
    if shape is not None:
        check_rank("output_shape", shape, 1)
        count = len(attributes["kernel_shape"]) + 2
        return tensor(
            x.dtype, map(as_size, vector_items(shape if shape.static_shape else shape.rearranged((count,))))
        )
    source = x.dims if indices.shape is None else same_shape(x.dims, indices.shape, "X and I")
    return tensor(x.dtype, _unpooled_sizes(source, attributes))


@kernel("MaxUnpool")
def max_unpool(x: Array, indices: Array, shape: Array | None = None, **attributes: Any) -> Array:
    sizes = cast("list[int]", _unpooled_sizes(x.shape, attributes) if shape is None else integers(shape))
    result = np.zeros(math.prod(sizes), x.dtype)
    result[indices.ravel()] = x.ravel()
    return result.reshape(sizes)
