"""Operators that rescale a tensor by its own statistics, or by stored ones."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..values import dtypes
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import (
    broadcast_onto,
    check_choice,
    check_rank,
    normalize_axes,
    normalize_axis,
    same_shape,
    same_size,
)
from .precision import like, widened

__all__ = ["layer_norm", "layer_norm_shape", "mean_of", "rms_scaled", "standardized", "trailing_axes"]


def mean_of(x: Array, axes: Sequence[int]) -> Array:
    return x.sum(tuple(axes), keepdims=True) / math.prod(x.shape[axis] for axis in axes)


def standardized(x: Array, axes: Sequence[int], epsilon: float) -> tuple[Array, Array, Array]:
    """A new array of mean 0 and variance 1, the mean, and the inverse of the deviation."""
    mean = mean_of(x, axes)
    result = x - mean
    inverse = 1 / np.sqrt(mean_of(result * result, axes) + epsilon)
    result *= inverse
    return result, mean, inverse


def rms_scaled(x: Array, axes: Sequence[int], epsilon: float) -> tuple[Array, Array]:
    """A new array whose root mean square is 1, and the factor that made it so."""
    inverse = 1 / np.sqrt(mean_of(x * x, axes) + epsilon)
    return x * inverse, inverse


def trailing_axes(axis: int, rank: int) -> range:
    return range(normalize_axis(axis, rank), rank)


def _along_channels(parameter: Array, x: Array) -> Array:
    return widened(parameter).reshape(*parameter.shape, *[1] * (x.ndim - 1 - parameter.ndim))


def _with_channels(x: Fact, least_rank: int, **parameters: Fact) -> list[Dim]:
    """The shape of `x`, given vectors that have an element for each of its channels."""
    for name, parameter in parameters.items():
        check_rank(name, parameter, 1)
    if x.rank < least_rank:
        raise InvalidModelError(f"the input must have rank {least_rank} or more, not {x.rank}")
    channels = x.dims[1] if x.rank > 1 else 1
    for name, parameter in parameters.items():
        if parameter.shape is not None:
            channels = same_size(channels, parameter.shape[0], f"the channels of the input and of {name}")
    return [x.dims[0], channels, *x.dims[2:]][: x.rank]


@shape_rule("BatchNormalization", since=7)
def batch_norm_shape(
    x: Fact,
    scale: Fact,
    bias: Fact,
    mean: Fact,
    variance: Fact,
    *,
    spatial: int = 1,
    training_mode: int = 0,
    version: int = 15,
    outputs: int = 1,
) -> tuple[Fact, ...]:
    if version >= 14 and outputs > 1 and not training_mode:
        raise InvalidModelError("only training_mode gives running statistics")
    shape = x.shape
    if shape is not None and spatial:
        shape = _with_channels(x, 1, scale=scale, B=bias, mean=mean, var=variance)
    elif shape is not None and scale.shape is not None:
        same_shape(shape[1:], scale.shape, "a sample and the scale")
    return tensor(x.dtype, shape), mean.bare(), variance.bare(), mean.bare(), variance.bare()


@kernel("BatchNormalization", since=7)
def batch_norm(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: int = 1,
    training_mode: int = 0,
    outputs: int = 1,
) -> tuple[Array, ...]:
    wide, statistics = widened(x), ()
    center, spread = _along_channels(mean, x), _along_channels(variance, x)
    if training_mode or outputs > 1:
        axes = [0, *range(2, x.ndim)] if spatial else [0]
        seen_center = mean_of(wide, axes)
        seen_spread = mean_of(np.square(wide - seen_center), axes)
        statistics = (
            center * momentum + seen_center * (1 - momentum),
            spread * momentum + seen_spread * (1 - momentum),
            seen_center,
            1 / np.sqrt(seen_spread + epsilon),  # what onnxruntime saves as the variance
        )
        center, spread = seen_center, seen_spread
    factor = _along_channels(scale, x) / np.sqrt(spread + epsilon)
    result = wide * factor
    result += _along_channels(bias, x) - center * factor
    return like(result, x), *(like(part, mean).reshape(mean.shape) for part in statistics)


@shape_rule("InstanceNormalization", since=6)
def instance_norm_shape(x: Fact, scale: Fact, bias: Fact) -> Fact:
    return tensor(x.dtype, _with_channels(x, 3, scale=scale, B=bias))


@kernel("InstanceNormalization", since=6)
def instance_norm(x: Array, scale: Array, bias: Array, *, epsilon: float = 1e-5) -> Array:
    result = standardized(widened(x), range(2, x.ndim), epsilon)[0]
    result *= _along_channels(scale, x)
    result += _along_channels(bias, x)
    return like(result, x)


@shape_rule("GroupNormalization")
def group_norm_shape(x: Fact, scale: Fact, bias: Fact, *, num_groups: int, version: int = 21) -> Fact:
    shape = _with_channels(x, 2, scale=scale, bias=bias) if version >= 21 else _with_channels(x, 2)
    if num_groups < 1 or (isinstance(shape[1], int) and shape[1] % num_groups):
        raise InvalidModelError(f"{shape[1]} channels do not divide into {num_groups} groups")
    return tensor(x.dtype, shape)


@kernel("GroupNormalization")
def group_norm(
    x: Array, scale: Array, bias: Array, *, num_groups: int, epsilon: float = 1e-5, stash_type: int = 1
) -> Array:
    """Before opset 21 the parameters are per group, and from then on per channel."""
    groups = widened(x).reshape(len(x), num_groups, x.shape[1] // num_groups, math.prod(x.shape[2:]))
    result = standardized(groups, (2, 3), epsilon)[0]
    result *= widened(scale).reshape(num_groups, -1, 1)
    result += widened(bias).reshape(num_groups, -1, 1)
    return like(result, x).reshape(x.shape)


@shape_rule("LayerNormalization")
def layer_norm_shape(
    x: Fact, scale: Fact, bias: Fact | None = None, *, axis: int = -1, stash_type: int = 1
) -> tuple[Fact, Fact, Fact]:
    reduced = None
    if x.shape is not None:
        axes = trailing_axes(axis, x.rank)
        reduced = (*x.shape[: axes.start], *[1] * len(axes))
        for name, parameter in (("the scale", scale), ("the bias", bias)):
            broadcast_onto(x.shape, name, parameter)
    statistic = tensor(dtypes.from_code(stash_type), reduced)
    return x.bare(), statistic, statistic


@kernel("LayerNormalization")
def layer_norm(
    x: Array,
    scale: Array,
    bias: Array | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> tuple[Array, Array, Array]:
    result, mean, inverse = standardized(widened(x), trailing_axes(axis, x.ndim), epsilon)
    result *= widened(scale)
    if bias is not None:
        result += widened(bias)
    stash = dtypes.from_code(stash_type).numpy
    return like(result, x), mean.astype(stash), inverse.astype(stash)


@shape_rule("RMSNormalization")
def rms_norm_shape(x: Fact, scale: Fact, *, axis: int = -1) -> Fact:
    return tensor(scale.dtype, layer_norm_shape(x, scale, axis=axis)[0].shape)


@kernel("RMSNormalization")
def rms_norm(x: Array, scale: Array, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1) -> Array:
    return like(rms_scaled(widened(x), trailing_axes(axis, x.ndim), epsilon)[0] * widened(scale), scale)


@shape_rule("LpNormalization")
def lp_norm_shape(x: Fact, *, axis: int = -1, p: int = 2) -> Fact:
    check_choice("p", p, (1, 2))
    normalize_axis(axis, x.rank)
    return x.bare()


@kernel("LpNormalization")
def lp_norm(x: Array, *, axis: int = -1, p: int = 2) -> Array:
    wide = widened(x)
    norm = (np.abs(wide) ** p).sum(axis, keepdims=True) ** (1 / p)
    return like(np.where(norm == 0, 0, wide / norm), x)


@shape_rule("MeanVarianceNormalization")
def mean_variance_shape(x: Fact, *, axes: Sequence[int] = (0, 2, 3)) -> Fact:
    if tuple(axes) != (0, 2, 3):  # onnxruntime takes the default for any rank
        normalize_axes(axes, x.rank)
    return x.bare()


@kernel("MeanVarianceNormalization")
def mean_variance(x: Array, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-9) -> Array:
    wide, axes = widened(x), [axis for axis in axes if axis < x.ndim] if axes else range(x.ndim)
    centered = wide - mean_of(wide, axes)
    return like(centered / (np.sqrt(mean_of(centered * centered, axes)) + epsilon), x)


@shape_rule("LRN")
def lrn_shape(x: Fact, *, size: int) -> Fact:
    if size < 1:
        raise InvalidModelError(f"size must be positive, not {size}")
    return tensor(x.dtype, _with_channels(x, 2))


@kernel("LRN")
def lrn(x: Array, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0) -> Array:
    wide, channels = widened(x), x.shape[1]
    squares = np.pad(wide * wide, [(0, 0), ((size - 1) // 2, size // 2), *[(0, 0)] * (x.ndim - 2)])
    total = sum(squares[:, start : start + channels] for start in range(size))
    return like(wide / (bias + alpha / size * total) ** beta, x)
