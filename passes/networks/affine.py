"""Nodes that compute x * scale + shift with constants, and the constants that they may be folded into."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...values.dtypes import F16, F32, F64
from ...values.tensor import Array
from ..framework.graph import Graph, Op, Value

AFFINE_KINDS = ("Mul", "Div", "Add", "Sub", "BatchNormalization")

_MAX_WIDENING = 1.2


class Affine(NamedTuple):
    """`scale` and `shift` are float64, have the rank of `x`, and do not enlarge it. None is 1 or 0."""

    x: Value
    scale: Array | None
    shift: Array | None


def affine_of(op: Op | None, graph: Graph) -> Affine | None:
    """float16 is left out but for BatchNormalization, as its scales are often there to avoid overflow."""
    if op is None:
        return None
    if op.kind == "BatchNormalization":
        return _batch_normalization(op, graph)
    x, other = op.operands
    is_reversed = graph.fact(other).value is None
    if is_reversed:
        x, other = other, x
    known = graph.fact(x)
    constant = graph.array(other) if known.dtype in (F32, F64) and known.value is None else None
    if (
        constant is None
        or known.shape is None
        or constant.ndim > known.rank
        or (is_reversed and op.kind == "Div")
    ):
        return None
    constant = constant.reshape((1,) * (known.rank - constant.ndim) + constant.shape)
    if not 0 < constant.size <= _MAX_PARAMETERS or constant.ndim - constant.shape.count(1) > 2:
        return None
    if constant.size > 1 and any(size not in (1, whole) for size, whole in zip(constant.shape, known.dims)):
        return None
    constant = constant.astype(np.float64)
    if not np.isfinite(constant).all() or (op.kind == "Div" and not constant.all()):
        return None
    if op.kind in ("Mul", "Div"):
        return Affine(x, constant if op.kind == "Mul" else 1 / constant, None)
    if op.kind == "Sub":
        return Affine(x, -np.ones((1,) * known.rank), constant) if is_reversed else Affine(x, None, -constant)
    return Affine(x, None, constant)


_MAX_PARAMETERS = 1 << 18


def is_inference_normalization(op: Op, graph: Graph) -> bool:
    """Before version 14, asking for the running statistics is what switches training on."""
    extra = any(result.type.name != "none" for result in op.results[1:])
    return not extra and not graph.attr(op, "training_mode") and graph.attr(op, "spatial") != 0


def _batch_normalization(op: Op, graph: Graph) -> Affine | None:
    known = graph.fact(op.operands[0])
    arrays = [
        array.astype(np.float64) for value in op.operands[1:] if (array := graph.array(value)) is not None
    ]
    if (
        len(arrays) < 4
        or known.dtype not in (F16, F32, F64)
        or known.rank < 2
        or not is_inference_normalization(op, graph)
    ):
        return None
    shape = (1, -1, *(1,) * (known.rank - 2))
    gamma, beta, mean, variance = [array.reshape(shape) for array in arrays]
    with np.errstate(all="ignore"):
        scale = gamma / np.sqrt(variance + graph.attr(op, "epsilon"))
        shift = beta - mean * scale
    return (
        Affine(op.operands[0], scale, shift)
        if np.isfinite(scale).all() and np.isfinite(shift).all()
        else None
    )


def varies_only_along(axis: int, *arrays: Array | None) -> bool:
    return all(array is None or array.size == array.shape[axis] for array in arrays)


def for_each_of(array: Array, count: int) -> Array:
    """A flat array with a number for each of `count` channels, from one that has that many or just one."""
    return array.ravel() if array.size == count else np.full(count, array.item())


def own_weight(value: Value, graph: Graph) -> Array | None:
    """A constant that may be replaced by a changed copy without making the model larger."""
    array = graph.array(value)
    if array is not None and not graph.single_use(value):
        return graph.decline("its weight is shared, and would be duplicated")
    is_stored = graph.producer(value, "Constant") is not None
    return array if is_stored or (array is not None and array.nbytes <= graph.fold_limit) else None


def scaled(weight: Array, scale: Array) -> Array | None:
    """`weight * scale` in the weight's type, unless that overflows or leaves only denormal numbers."""
    wide = np.float64 if weight.dtype == np.float64 else np.float32
    with np.errstate(all="ignore"):
        result = (weight * scale.astype(wide)).astype(weight.dtype, copy=False)
    largest = max(result.max(initial=0), -result.min(initial=0))
    if not math.isfinite(largest) or (
        largest < np.finfo(weight.dtype).tiny * 1024 and weight.any() and scale.any()
    ):
        return None
    return result


def scaled_matrix(weight: Array, scale: Array, graph: Graph) -> Array | None:
    """As `scaled`. A quantiser gives a whole matrix one step, so a channel that is scaled down loses digits."""
    result = scaled(weight, scale)
    if (
        result is None
        or scale.size == 1
        or not (graph.is_optimizing and graph.options.target.keeps_weight_ranges)
    ):
        return result
    if np.abs(result).max(initial=0) > _MAX_WIDENING * np.abs(scale).min() * np.abs(weight).max(initial=0):
        return graph.decline(
            "it would widen the range of the weights, which costs precision once they are quantised"
        )
    return result


def shifted(bias: Array | None, affine: Affine, like: np.dtype, shape: tuple[int, ...]) -> Array | None:
    """`bias * scale + shift`, where both have been reshaped to broadcast against `shape`."""
    total = np.zeros(shape) if bias is None else bias.astype(np.float64)
    total = total if affine.scale is None else total * affine.scale
    with np.errstate(all="ignore"):
        result = np.asarray(total if affine.shift is None else total + affine.shift).astype(like)
    return result if np.isfinite(result).all() else None
