"""Makes the node that produces a value take a scale and a shift into its constants, at no cost."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...ops.layout import permutation
from ...values.dtypes import F32
from ...values.tensor import Array
from ..framework.graph import Graph, Op, Value
from .affine import (
    Affine,
    affine_of,
    for_each_of,
    is_inference_normalization,
    own_weight,
    scaled,
    scaled_matrix,
    shifted,
    varies_only_along,
)

_MAX_DEPTH = 8


def may_absorb(value: Value, graph: Graph) -> bool:
    """A quick look at operators alone, before any arithmetic on weights."""
    for _ in range(_MAX_DEPTH):
        op = graph.sole_producer(value, *_KINDS)
        if op is None or op.kind in _HOLDERS:
            return op is not None
        value = op.operands[op.kind == "Add" and graph.fact(op.operands[0]).value is not None]
    return False


def absorbed(affine: Affine, graph: Graph, depth: int = 0) -> Value | None:
    """A value equal to `x * scale + shift` that takes no more nodes than `x` does."""
    op = graph.sole_producer(affine.x, *_KINDS)
    if op is None or depth > _MAX_DEPTH:
        return None
    if op.kind != "Split" and (affine.x is not op.results[0] or any(map(graph.is_used, op.results[1:]))):
        return None
    return ABSORBERS[op.kind](op, affine, graph, depth + 1)


def _reshaped(affine: Affine, x: Value, change: Callable[[Array], Array]) -> Affine:
    _, scale, shift = affine
    return Affine(x, None if scale is None else change(scale), None if shift is None else change(shift))


def _new_bias(
    op: Op, index: int, affine: Affine, graph: Graph, shape: tuple[int, ...]
) -> tuple[Array | None] | None:
    """In a tuple, the bias to take the place of input `index`, where None is still no bias."""
    old, dtype = graph.operand(op, index), graph.fact(op.results[0]).dtype
    if old is None and affine.shift is None:
        return (None,)
    array = graph.array(old)
    if dtype is None or (
        old is not None and (array is None or (array.ndim > 1 and own_weight(old, graph) is None))
    ):
        return None
    bias = shifted(array, affine, dtype.numpy, shape)
    return None if bias is None else (bias,)


def _into_convolution(op: Op, affine: Affine, graph: Graph, depth: int) -> Value | None:
    channels, weight = graph.fact(op.results[0]).dims[1], op.operands[1]
    if (
        not isinstance(channels, int)
        or not varies_only_along(1, *affine[1:])
        or graph.producer(weight, "DequantizeLinear")
    ):
        return None
    affine = _reshaped(affine, affine.x, lambda array: for_each_of(array, channels))
    bias = _new_bias(op, 2, affine, graph, (channels,))
    if bias is None:
        return None
    if affine.scale is None:
        return graph.rebuild(op, op.operands[0], weight, *bias)[0]
    old = own_weight(weight, graph)
    if old is None or old.size == 0:
        return None
    if op.kind == "Conv":
        new = scaled(old.reshape(channels, -1), affine.scale[:, None])
    else:  # ConvTranspose holds [inputs, outputs of one group, ...]
        groups = graph.attr(op, "group")
        new = scaled(
            old.reshape(groups, old.shape[0] // groups, old.shape[1], -1),
            affine.scale.reshape(groups, 1, -1, 1),
        )
    return None if new is None else graph.rebuild(op, op.operands[0], new.reshape(old.shape), *bias)[0]


def _into_matmul(op: Op, affine: Affine, graph: Graph, depth: int) -> Value | None:
    a, b = op.operands
    ranks = graph.fact(a).rank, graph.fact(b).rank
    if affine.scale is None or min(ranks) < 2 or (affine.shift is not None and ranks != (2, 2)):
        return None
    index, axis = (1, -1) if graph.fact(b).value is not None else (0, -2)
    old = own_weight(op.operands[index], graph) if varies_only_along(axis, affine.scale) else None
    new = (
        None
        if old is None
        else scaled_matrix(old, affine.scale.reshape((1, -1) if index else (-1, 1)), graph)
    )
    if new is None:
        return None
    operands = (a, new) if index else (new, b)
    if affine.shift is None:
        return graph.rebuild(op, *operands)[0]
    return graph.emit("Gemm", *operands, affine.shift.astype(new.dtype))


def _into_gemm(op: Op, affine: Affine, graph: Graph, depth: int) -> Value | None:
    a, b, c, beta = op.operands[0], op.operands[1], graph.operand(op, 2), graph.attr(op, "beta")
    if not varies_only_along(1, *affine[1:]) or graph.producer(b, "DequantizeLinear") or beta == 0:
        return None
    affine = _reshaped(affine, affine.x, np.ravel)
    old = own_weight(b, graph) if affine.scale is not None else None
    if affine.scale is not None and (old is None or (c is not None and graph.array(c) is None)):
        if affine.scale.size > 1 or affine.shift is not None or graph.fact(a).dtype is not F32:
            return None
        factor = affine.scale.item()
        alpha, beta = graph.attr(op, "alpha") * factor, beta * factor
        fits = all(1e-30 < abs(number) < 1e30 for number in (alpha, beta))
        return graph.rebuild(op, *op.operands, alpha=alpha, beta=beta)[0] if fits else None
    bias = _new_bias(
        op, 2, affine._replace(scale=(np.ones(1) if affine.scale is None else affine.scale) * beta), graph, ()
    )
    new = b
    if affine.scale is not None and old is not None:
        new = scaled_matrix(old, affine.scale[:, None] if graph.attr(op, "transB") else affine.scale, graph)
    return None if new is None or bias is None else graph.rebuild(op, a, new, *bias, beta=None)[0]


def _into_normalization(op: Op, affine: Affine, graph: Graph, depth: int) -> Value | None:
    old, sizes = graph.array(op.operands[1]), graph.fact(op.operands[0]).dims
    if old is None or (op.kind == "BatchNormalization" and not is_inference_normalization(op, graph)):
        return None
    if op.kind in ("LayerNormalization", "RMSNormalization"):
        first = graph.attr(op, "axis") % len(sizes)
        if old.shape != sizes[first:] or any(
            a is not None and a.size != np.prod(a.shape[first:]) for a in affine[1:]
        ):
            return None
        affine = _reshaped(affine, affine.x, lambda array: array.reshape(array.shape[first:]))
    elif old.shape == sizes[1:2] and varies_only_along(1, *affine[1:]):
        affine = _reshaped(affine, affine.x, np.ravel)
    else:
        return None
    new = old if affine.scale is None else scaled(old, affine.scale)
    bias = _new_bias(op, 2, affine, graph, old.shape)
    if new is None or bias is None or (op.kind == "RMSNormalization" and affine.shift is not None):
        return None
    return graph.rebuild(op, op.operands[0], new, *bias, *op.operands[3:])[0]


def _through_bias(op: Op, affine: Affine, graph: Graph, depth: int) -> Value | None:
    inner = affine_of(op, graph)
    if inner is None or inner.shift is None or inner.scale is not None or affine.scale is None:
        return None
    dtype = graph.fact(inner.x).dtype
    bias = shifted(inner.shift, affine, dtype.numpy, ()) if dtype else None
    if bias is None or bias.size > max(inner.shift.size, affine.scale.size):
        return None
    x = absorbed(Affine(inner.x, affine.scale, None), graph, depth)
    leading = next((axis for axis, size in enumerate(bias.shape) if size != 1), bias.ndim)
    return x and graph.emit("Add", x, bias.reshape(bias.shape[leading:]))


def _through_movement(op: Op, affine: Affine, graph: Graph, depth: int) -> Value | None:
    x = op.operands[0]
    before, after = graph.fact(x).dims, graph.fact(op.results[0]).dims
    if all(array is None or array.size == 1 for array in affine[1:]):
        moved = _reshaped(affine, x, lambda array: array.reshape((1,) * len(before)))
    elif op.kind == "Transpose":
        inverse = np.argsort(permutation(graph.attr(op, "perm"), len(before)))
        moved = _reshaped(affine, x, lambda array: array.transpose(inverse))
    elif op.kind in ("Squeeze", "Unsqueeze", "Reshape") and [s for s in before if s != 1] == [
        s for s in after if s != 1
    ]:

        def fitted(array: Array) -> Array:
            kept = iter(size for size, whole in zip(array.shape, after) if whole != 1)
            return array.reshape([1 if whole == 1 else next(kept) for whole in before])

        moved = _reshaped(affine, x, fitted)
    else:
        return None
    inner = absorbed(moved, graph, depth)
    return inner and graph.rebuild(op, inner, *op.operands[1:])[0]


def _through_relu(op: Op, affine: Affine, graph: Graph, depth: int) -> Value | None:
    if affine.shift is not None or affine.scale is None or not (affine.scale > 0).all():
        return None
    inner = absorbed(affine._replace(x=op.operands[0]), graph, depth)
    return inner and graph.rebuild(op, inner)[0]


def _through_split(op: Op, affine: Affine, graph: Graph, depth: int) -> Value | None:
    """Scales the columns of one part, as of the queries in a joint projection."""
    if affine.shift is not None or affine.scale is None or affine.scale.size > 1:
        return None
    axis = graph.attr(op, "axis")
    sizes = [graph.fact(part).dims[axis] for part in op.results]
    if not all(isinstance(size, int) for size in sizes):
        return None
    factors = np.repeat(
        [affine.scale.item() if part is affine.x else 1 for part in op.results], np.array(sizes)
    )
    with graph.before(op):
        scale = np.moveaxis(factors.reshape(-1, *affine.scale.shape[1:]), 0, axis)
        whole = absorbed(Affine(op.operands[0], scale, None), graph, depth)
        parts = whole and graph.rebuild(op, whole, *op.operands[1:])
    if not parts:
        return None
    for old, new in zip(op.results, parts):
        graph.replace(old, new)
    return parts[op.results.index(affine.x)]


_Absorber = Callable[[Op, Affine, Graph, int], Value | None]

_HOLDERS: dict[str, _Absorber] = {
    **dict.fromkeys(("Conv", "ConvTranspose"), _into_convolution),
    **{
        f"{name}Normalization": _into_normalization for name in ("Batch", "Instance", "Group", "Layer", "RMS")
    },
    "MatMul": _into_matmul,
    "Gemm": _into_gemm,
}
ABSORBERS: dict[str, _Absorber] = {
    **_HOLDERS,
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"), _through_movement),
    **dict.fromkeys(("Relu", "LeakyRelu"), _through_relu),
    "Add": _through_bias,
    "Split": _through_split,
}
_KINDS = tuple(ABSORBERS)
