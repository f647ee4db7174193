"""Spells out normalisations, block shuffles, transposed convolutions and fused products."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import F32, F64
from ...values.fact import all_ints
from ..framework.graph import Graph, Op, Value
from ..framework.options import DECOMPOSITION, RECOMPOSITION
from ..framework.size_reads import Sizes, joined, reshaped, reshaped_like, sizes_of

RULES = RuleSet()
decomposition = partial(RULES.rewrite, family=DECOMPOSITION, exact=False, guarded=False)


def _standardized(x: Value, parameters: Sequence[Value], op: Op, graph: Graph) -> Value:
    """Over all axes from 2 on."""
    emit, epsilon = graph.emit, graph.attr(op, "epsilon")
    # LayerNormalization computes in float32 at most.
    if graph.supports("LayerNormalization") and graph.fact(x).dtype is not F64:
        return emit("LayerNormalization", x, *parameters, axis=2, epsilon=epsilon)
    axes = list(range(2, graph.fact(x).rank))
    centred = emit("Sub", x, emit("ReduceMean", x, axes=axes))
    variance = emit("ReduceMean", emit("Mul", centred, centred), axes=axes)
    standard = emit("Div", centred, emit("Sqrt", emit("Add", variance, epsilon)))
    return emit("Add", emit("Mul", standard, parameters[0]), parameters[1])


@decomposition("InstanceNormalization", unless=RECOMPOSITION)
def decompose_instance_normalization(op: Op, graph: Graph) -> Value | None:
    """instance_norm(x, s, b) -> layer_norm(x, s, b) over the spatial axes, or arithmetic in earlier opsets"""
    x, *parameters = op.operands
    axes = list(range(1, graph.fact(x).rank - 1))
    if not axes:
        return None
    if not graph.is_lowering and not _is_finite(parameters[0], graph):
        return graph.decline(
            "its scale may be infinite, where onnxruntime gives NaN and the standard does not"
        )
    return _standardized(x, [graph.emit("Unsqueeze", value, axes=axes) for value in parameters], op, graph)


@decomposition("GroupNormalization", unless=RECOMPOSITION)
def decompose_group_normalization(op: Op, graph: Graph) -> Value:
    """group_norm(x, s, b) -> reshape(layer_norm(reshape(x, [n, groups, c / groups, ...]), s, b), shape(x))"""
    (x, *parameters), groups = op.operands, graph.attr(op, "num_groups")
    sizes = [sizes_of(x, graph, 0, 1), [groups], _scaled(x, 1, "Div", groups, graph), sizes_of(x, graph, 2)]
    grouped = reshaped(x, joined(sizes, graph), graph)
    shape = [groups, -1, *[1] * (graph.fact(x).rank - 2)]
    result = _standardized(grouped, [graph.emit("Reshape", value, shape) for value in parameters], op, graph)
    return reshaped_like(result, x, graph)


def _scaled(x: Value, axis: int, kind: str, factor: int, graph: Graph) -> Sizes:
    size = sizes_of(x, graph, axis, axis + 1)
    if isinstance(size, Value):
        return size if factor == 1 else graph.emit(kind, size, [factor])
    return [size[0] * factor if kind == "Mul" else size[0] // factor]


@decomposition("DepthToSpace", "SpaceToDepth", exact=True)
def decompose_block_shuffle(op: Op, graph: Graph) -> Value:
    """depth_to_space(x), space_to_depth(x) -> reshape(transpose(reshape(x)))"""
    x, block, is_crd = op.operands[0], graph.attr(op, "blocksize"), graph.attr(op, "mode") == "CRD"
    grow, shrink = ("Mul", "Div") if op.kind == "DepthToSpace" else ("Div", "Mul")
    n, *before = (sizes_of(x, graph, axis, axis + 1) for axis in range(4))
    after = [
        _scaled(x, 1, shrink, block * block, graph),
        *(_scaled(x, axis, grow, block, graph) for axis in (2, 3)),
    ]
    deep, wide = (before, after) if op.kind == "DepthToSpace" else (after, before)
    sizes = {"n": n, "c": wide[0], "h": deep[1], "w": deep[2], "i": [block], "j": [block]}
    source, target = "ncijhw" if is_crd else "nijchw", "nchiwj"
    if op.kind == "SpaceToDepth":
        source, target = target, source
    blocks = reshaped(x, joined([sizes[label] for label in source], graph), graph)
    moved = graph.emit("Transpose", blocks, perm=[source.index(label) for label in target])
    return reshaped(moved, joined([n, *after], graph), graph)


@decomposition("ConvTranspose")
def decompose_transposed_convolution(op: Op, graph: Graph) -> Value | None:
    """conv_transpose(x, w) -> conv(x with zeros between its elements, w mirrored)"""
    x, weights = op.operands[:2]
    shape = graph.fact(weights).static_shape
    if shape is None:
        return graph.decline("the shape of its weights is not constant")
    (inputs, outputs, *kernel), groups = shape, graph.attr(op, "group")
    strides, dilations = (graph.attr(op, name) or [1] * len(kernel) for name in ("strides", "dilations"))
    reach = [(size - 1) * step for size, step in zip(kernel, dilations)]
    crops = _crops(op, reach, strides, graph)
    if crops is None:
        return graph.decline("its pads depend on the size of the input")
    before = [extra - crop for extra, crop in zip(reach, crops[0])]
    after = [extra - crop - (stride - 1) for extra, crop, stride in zip(reach, crops[1], strides)]
    if (max(strides) > 1 or max(*before, *after) > 0) and not _is_finite(weights, graph):
        return graph.decline("a weight may be infinite or NaN, and would meet the zeros that are inserted")
    spread = _with_zeros(x, strides, graph)
    if min(*before, *after) < 0:
        ends = [size if size < 0 else 2**63 - 1 for size in after]
        axes = list(range(2, len(shape)))
        spread = graph.emit("Pad", spread, [max(size, 0) for size in (0, 0, *before, 0, 0, *after)])
        spread = graph.emit("Slice", spread, [max(-size, 0) for size in before], ends, axes)
        before = after = [0] * len(kernel)
    by_group = graph.emit("Reshape", weights, [groups, inputs // groups, outputs, -1])
    flat = graph.emit("Transpose", by_group, perm=[0, 2, 1, 3])
    mirrored = graph.emit("Gather", flat, list(range(graph.fact(flat).dims[3]))[::-1], axis=3)  # pyright: ignore
    filters = graph.emit("Reshape", mirrored, [groups * outputs, inputs // groups, *kernel])
    bias = graph.operand(op, 2)
    return graph.emit(
        "Conv", spread, filters, bias, dilations=dilations, group=groups, pads=[*before, *after]
    )


def _is_finite(weights: Value, graph: Graph) -> bool:
    """Also where they are stored in 16 or 8 bits."""
    if (stored := graph.array(weights)) is not None:
        return bool(np.isfinite(stored).all())
    source = graph.producer(weights, "Cast", "DequantizeLinear")
    if source is None or graph.fact(weights).dtype is not F32:
        return False
    arrays = [graph.array(value) for value in source.operands]
    return all(x is not None and bool((np.abs(x.astype(np.float64)) < 1e18).all()) for x in arrays)


def _crops(
    op: Op, reach: Sequence[int], strides: Sequence[int], graph: Graph
) -> tuple[list[int], list[int]] | None:
    """What is cut from each end of the full result."""
    rank, mode = len(reach), graph.attr(op, "auto_pad")
    extra = graph.attr(op, "output_padding") or [0] * rank
    if graph.attr(op, "output_shape") or mode.startswith("SAME"):
        pairs = zip(graph.fact(op.operands[0]).dims[2:], graph.fact(op.results[0]).dims[2:])
        totals = all_ints(
            (a - 1) * s + r + 1 + e - b for (a, b), s, r, e in zip(pairs, strides, reach, extra)
        )
        if totals is None or min(totals) < 0:
            return None
        starts = [total // 2 if mode == "SAME_UPPER" else total - total // 2 for total in totals]
        pads = [*starts, *(total - start for total, start in zip(totals, starts))]
    else:
        pads = list((mode != "VALID" and graph.attr(op, "pads")) or [0] * 2 * rank)
    return pads[:rank], [pad - more for pad, more in zip(pads[rank:], extra)]


def _with_zeros(x: Value, strides: Sequence[int], graph: Graph) -> Value:
    """stride - 1 zeros after each element, on each spatial axis."""
    if max(strides) == 1:
        return x
    columns = graph.emit("Unsqueeze", x, axes=[3 + 2 * axis for axis in range(len(strides))])
    ends = [0, 0, *(pad for stride in strides for pad in (0, stride - 1))]
    sizes = [_scaled(x, axis, "Mul", stride, graph) for axis, stride in enumerate(strides, 2)]
    padded = graph.emit("Pad", columns, [0] * len(ends) + ends)
    return reshaped(padded, joined([sizes_of(x, graph, 0, 2), *sizes], graph), graph)


@decomposition("com.microsoft.FusedMatMul", "com.microsoft.TransposeMatMul")
def decompose_fused_matmul(op: Op, graph: Graph) -> Value | None:
    """fused_matmul(a, b) -> transpose(a) @ transpose(b) * alpha"""
    a, b = map(graph.fact, op.operands)
    if (graph.attr(op, "transA") or graph.attr(op, "transBatchA")) and b.rank == 1 < a.rank:
        return graph.decline(
            "onnxruntime does not compute a transposed matrix times a vector as that product"
        )
    factors = []
    for value, side in zip(op.operands, "AB"):
        moves_batch, transposes = graph.attr(op, f"transBatch{side}"), graph.attr(op, f"trans{side}")
        if (moves_batch or transposes) and (rank := graph.fact(value).rank) > 1:
            *batch, rows, columns = [*range(1, rank - 1), 0, rank - 1] if moves_batch else range(rank)
            value = graph.emit(
                "Transpose", value, perm=batch + ([columns, rows] if transposes else [rows, columns])
            )
        factors.append(value)
    product, alpha = graph.emit("MatMul", *factors), graph.attr(op, "alpha")
    return product if alpha in (None, 1) else graph.emit("Mul", product, alpha)
