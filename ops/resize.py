"""Resize, and Upsample, which it replaced."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, all_ints, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import as_size, check_choice, check_rank, integers, normalize_axes, same_size, vector_items
from .interpolation import COORDINATE_MODES, ROUNDINGS, Axis, Sampling, resampled

__all__ = ["kept_aspect", "rounded_size", "scaled_size"]

_POLICIES = {"stretch": None, "not_larger": min, "not_smaller": max}
_EXACT_NUMERATOR = 64  # times a size of up to 2**18, float32 still holds the product


def rounded_size(size: int, scale: float) -> int:
    return int(np.float32(size) * np.float32(scale))


def scaled_size(size: Dim, scale: float) -> Dim:
    """floor(size * scale), or a fresh size where that depends on the precision of the product."""
    if not 0 < scale < np.inf:
        raise InvalidModelError(f"a scale must be positive, not {scale}")
    top, bottom = scale.as_integer_ratio()
    if isinstance(size, int):
        return dim.fresh(*sorted((size * top // bottom, rounded_size(size, scale))))
    return size * top // bottom if top <= _EXACT_NUMERATOR else dim.fresh()


def kept_aspect(source: Sequence[int], wanted: Sequence[int], policy: str) -> tuple[list[int], float]:
    """The sizes, and the one scale that gives them."""
    choose = _POLICIES[policy] or min
    scale = choose(
        np.float32(new) / np.float32(old) if old else np.float32(1) for new, old in zip(wanted, source)
    )
    return [int(float(scale * np.float32(size)) + 0.5) for size in source], float(scale)


def _may_be_given(operand: Fact | None) -> bool:
    return operand is not None and (operand.shape is None or operand.size != 0)


def _is_given(operand: Fact | None) -> bool:
    return operand is not None and operand.shape is not None and dim.equal(operand.size, 0) is False


def _check_length(name: str, operand: Fact, count: int) -> None:
    check_rank(name, operand, 1)
    if _is_given(operand):
        same_size(operand.size, count, f"the length of {name} and the number of axes")


def _resized_sizes(
    source: Sequence[Dim], scales: Fact | None, sizes: Fact | None, policy: str
) -> Sequence[Dim]:
    if sizes is not None and (_is_given(sizes) or not _may_be_given(scales)):
        _check_length("sizes", sizes, len(source))
        wanted = [
            as_size(size) for size in vector_items(sizes if sizes.items else sizes.rearranged((len(source),)))
        ]
        if policy == "stretch":
            return wanted
        old, new = all_ints(source), all_ints(wanted)
        if old is not None and new is not None:
            return kept_aspect(old, new, policy)[0]
    elif scales is not None:
        _check_length("scales", scales, len(source))
        if scales.value is not None:
            return [scaled_size(size, scale) for size, scale in zip(source, scales.value.array.tolist())]
    return [dim.fresh() for _ in source]


@shape_rule("Resize", since=11)
def resize_shape(
    x: Fact,
    roi: Fact | None = None,
    scales: Fact | None = None,
    sizes: Fact | None = None,
    *,
    axes: Sequence[int] | None = None,
    coordinate_transformation_mode: str = "half_pixel",
    keep_aspect_ratio_policy: str = "stretch",
    mode: str = "nearest",
    nearest_mode: str = "round_prefer_floor",
) -> Fact:
    check_choice("mode", mode, ("nearest", "linear", "cubic"))
    check_choice("coordinate_transformation_mode", coordinate_transformation_mode, COORDINATE_MODES)
    check_choice("keep_aspect_ratio_policy", keep_aspect_ratio_policy, _POLICIES)
    if mode == "nearest":
        check_choice("nearest_mode", nearest_mode, ROUNDINGS)
    if (_is_given(scales) and _is_given(sizes)) or not (_may_be_given(scales) or _may_be_given(sizes)):
        raise InvalidModelError("exactly one of scales and sizes must be given")
    listing = next((part for part in (sizes, scales) if part is not None and _is_given(part)), None)
    if x.shape is None and not axes and listing is not None and isinstance(rank := listing.size, int):
        x = tensor(x.dtype, [dim.fresh() for _ in range(rank)])
    chosen = normalize_axes(axes, x.rank) if axes else range(x.rank)
    resized = _resized_sizes([x.dims[axis] for axis in chosen], scales, sizes, keep_aspect_ratio_policy)
    changed = dict(zip(chosen, resized))
    return tensor(x.dtype, [changed.get(axis, size) for axis, size in enumerate(x.dims)])


@shape_rule("Resize", since=10)
@shape_rule("Upsample", since=7)
def upsample_shape(x: Fact, scales: Fact, *, mode: str = "nearest") -> Fact:
    return resize_shape(x, None, scales, mode="linear" if mode == "bilinear" else mode)


@kernel("Resize", since=11)
def resize(
    x: Array,
    roi: Array | None = None,
    scales: Array | None = None,
    sizes: Array | None = None,
    *,
    axes: Sequence[int] | None = None,
    keep_aspect_ratio_policy: str = "stretch",
    **attributes: Any,
) -> Array:
    chosen = normalize_axes(axes, x.ndim) if axes else range(x.ndim)
    source, sampling = [x.shape[axis] for axis in chosen], Sampling(**attributes)
    if sizes is not None and sizes.size:
        wanted = integers(sizes)
        factors = [new / old if old else 1.0 for new, old in zip(wanted, source)]
        if keep_aspect_ratio_policy != "stretch":
            wanted, factor = kept_aspect(source, wanted, keep_aspect_ratio_policy)
            factors = [factor] * len(wanted)
    else:
        factors = [] if scales is None else scales.tolist()
        wanted = [rounded_size(size, factor) for size, factor in zip(source, factors)] + factors[
            len(source) :
        ]
    if len(wanted) != len(chosen) or min(wanted, default=0) < 0:
        raise InvalidModelError(f"scales or sizes must have {len(chosen)} entries, none of them negative")
    bounds = [[0.0] * len(chosen), [1.0] * len(chosen)]
    if roi is not None and sampling.coordinate_transformation_mode == "tf_crop_and_resize":
        bounds = roi.astype(np.float32).reshape(2, len(chosen)).tolist()
    return resampled(x, dict(zip(chosen, map(Axis, source, wanted, factors, *bounds))), sampling)


@kernel("Resize", since=10)
@kernel("Upsample", since=7)
def upsample(x: Array, scales: Array, *, mode: str = "nearest") -> Array:
    mode = "linear" if mode == "bilinear" else mode
    return resize(
        x, None, scales, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode="simple"
    )
