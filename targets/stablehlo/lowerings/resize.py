"""Lowers Resize to gathers along one axis at a time. Coordinates are float32, so ties fall as in onnxruntime."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ....ops.interpolation import Sampling
from ....ops.resize import kept_aspect, rounded_size
from ....values import dim
from ....values.dim import Dim
from ....values.dtypes import F32, F64, I32
from ....values.fact import all_ints
from ..arrays import along, gather, iota, pick, quotient, replaced, reshape, rounded, unsqueeze, widened
from ..builder import Refusal, Value, where
from ..table import Node, lowering

_ROUNDINGS: dict[str, Callable[[Value], Value]] = {
    "round_prefer_floor": lambda at: (at - 0.5).map("ceil"),
    "round_prefer_ceil": lambda at: (at + 0.5).map("floor"),
    "floor": lambda at: at.map("floor"),
    "ceil": lambda at: at.map("ceil"),
}


class _Axis(NamedTuple):
    """`scale` is None where it follows from symbolic sizes."""

    position: int
    old: Dim
    new: Dim
    scale: float | None


@lowering("Resize")
def resize(
    node: Node, x: Value, roi: Value | None = None, scales: Value | None = None, sizes: Value | None = None
) -> Value:
    how = Sampling(*(node.attr(name) for name in Sampling._fields))
    if how.mode != "nearest" and not x.dtype.is_float:
        raise Refusal("it interpolates integers")
    axes, crops = _axes(node, x, scales, sizes), how.coordinate_transformation_mode == "tf_crop_and_resize"
    if not crops and all(axis.old == axis.new for axis in axes):
        return x
    result, outside = widened(x), node.builder.constant(False)
    for index, axis in enumerate(axes):
        if crops:
            ends = [pick(roi, 0, at).to(F32) for at in (index, len(axes) + index)] if roi else None
            at = _cropped_coordinates(axis, ends or [node.builder.constant(end, F32) for end in (0, 1)])
            outside = outside | along((at < 0) | (at > axis.old - 1), axis.position, x.rank)
            result = _sampled(result, axis, at, how)
        elif axis.old != axis.new or axis.scale not in (1, None):
            result = _repeated(result, axis, how) or _sampled(
                result, axis, _coordinates(node, axis, how), how
            )
    return (where(outside, how.extrapolation_value, result) if crops else result).to(x.dtype)


def _axes(node: Node, x: Value, scales: Value | None, sizes: Value | None) -> list[_Axis]:
    chosen = [axis % x.rank for axis in node.attr("axes") or range(x.rank)]
    old = [x.shape[axis] for axis in chosen]
    if sizes is not None and 0 not in sizes.shape:
        new, policy = node.sizes(sizes), node.attr("keep_aspect_ratio_policy")
        factors = [
            b / a if isinstance(a, int) and isinstance(b, int) and a else None for a, b in zip(old, new)
        ]
        if policy != "stretch":
            source, wanted = all_ints(old), all_ints(new)
            if source is None or wanted is None:
                raise Refusal("it keeps the aspect ratio of sizes that are not constant")
            new, factor = kept_aspect(source, wanted, policy)
            factors = [factor] * len(new)
    elif scales is None or scales.constant is None:
        raise Refusal("its scales are not constant")
    else:
        factors = scales.constant.array.tolist()
        inferred = (node.inferred()[axis] for axis in chosen)
        new = [rounded_size(a, s) if isinstance(a, int) else b for a, b, s in zip(old, inferred, factors)]
        if not all(map(node.builder.knows, new)):
            raise Refusal(
                "its size depends on how a product of floats rounds\nnote: --dim or --input-shape fixes a size"
            )
    return list(map(_Axis, chosen, old, new, factors))


def _repeated(x: Value, axis: _Axis, how: Sampling) -> Value | None:
    """Doubling by nearest neighbours, as feature pyramids do, needs no gather."""
    rule = how.coordinate_transformation_mode, how.nearest_mode
    if how.mode != "nearest" or rule != ("asymmetric", "floor") or axis.scale not in (2, 4, 8):
        return None
    shape = replaced(x.shape, axis.position, axis.old, int(axis.scale))
    spread = x.builder.broadcast(unsqueeze(x, axis.position + 1), shape)
    return reshape(spread, replaced(x.shape, axis.position, axis.new))


def _coordinates(node: Node, axis: _Axis, how: Sampling) -> Value:
    """Where in the input each element of the result lies."""
    builder, mode = node.builder, how.coordinate_transformation_mode
    index, old, new = iota(builder, [axis.new], 0, F32), *(builder.constant(n, F32) for n in axis[1:3])
    scale = quotient(new, old) if axis.scale is None else builder.constant(axis.scale, F32)
    if mode == "asymmetric":
        return quotient(index, scale)
    if mode == "align_corners":
        return quotient(index * (axis.old - 1), dim.maximum(axis.new - 1, 1))
    if mode == "half_pixel_symmetric":
        offset = old * 0.5 * (1 - quotient(new, scale * old))
        return (offset.to(F64) + quotient(index.to(F64) + 0.5, scale.to(F64)) - 0.5).to(F32)
    at = quotient(index + 0.5, scale)
    if mode == "tf_half_pixel_for_nn":
        return at
    return where(new > 1, at - 0.5, 0) if mode == "pytorch_half_pixel" else rounded(at - 0.5)


def _cropped_coordinates(axis: _Axis, ends: Sequence[Value]) -> Value:
    (start, end), last = ends, axis.old - 1
    index = iota(start.builder, [axis.new], 0, F32)
    at = rounded(start * last) + quotient(rounded(index * (end - start)) * last, dim.maximum(axis.new - 1, 1))
    return where(start.builder.size(axis.new) > 1, at, (start + end) * 0.5 * last)


def _sampled(x: Value, axis: _Axis, at: Value, how: Sampling) -> Value:
    def taken(index: Value) -> Value:
        return gather(x, {axis.position: index.minimum(axis.old - 1).maximum(0).to(I32)})

    if how.mode == "nearest":
        return taken(_ROUNDINGS[how.nearest_mode](at))
    if how.antialias and axis.scale is None:
        raise Refusal("the width of its filter depends on the size of the input")
    squeeze = min(float(np.float32(axis.scale)), 1) if how.antialias else 1
    reach, at = math.ceil((2 if how.mode == "cubic" else 1) / squeeze), at.to(x.dtype)
    if how.mode == "linear" and not how.antialias:
        at = at.minimum(axis.old - 1).maximum(0)
    indices = [at.map("floor") + offset for offset in range(1 - reach, reach + 1)]
    weights = [_weight(((index - at) * squeeze).map("abs"), how) for index in indices]
    if how.exclude_outside:
        weights = [where((index >= 0) & (index < axis.old), w, 0) for index, w in zip(indices, weights)]
    total = sum(weights[1:], weights[0])
    total = where(total.equals(0), 1, total)
    terms = [taken(index) * along(w / total, axis.position, x.rank) for index, w in zip(indices, weights)]
    return sum(terms[1:], terms[0])


def _weight(d: Value, how: Sampling) -> Value:
    """Of an element at distance `d`: a triangle, or Keys' cubic."""
    if how.mode == "linear":
        return (1 - d).maximum(0)
    a = how.cubic_coeff_a
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (d - 1) * (d - 2) * (d - 2)
    return where(d <= 1, near, where(d < 2, far, 0))
