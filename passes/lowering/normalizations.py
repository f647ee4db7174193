"""Spells out normalisations and pools as reductions, for targets that lack them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from ...driver.rules import RuleSet
from ...values import dtypes
from ...values.dim import less, product
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION
from ..framework.size_reads import joined, sizes_of
from .precision import cast, like, widened

RULES = RuleSet()
legalization = partial(RULES.rewrite, family=LEGALIZATION, exact=False, guarded=False)

_END = 2**63 - 1


def _mean_square(x: Value, axes: Sequence[int], graph: Graph) -> Value:
    return graph.emit("ReduceMean", graph.emit("Mul", x, x), axes=axes)


def _deviation(variance: Value, op: Op, graph: Graph) -> Value:
    return graph.emit("Sqrt", graph.emit("Add", variance, graph.attr(op, "epsilon")))


def _trailing_axes(op: Op, graph: Graph) -> list[int]:
    rank = graph.fact(op.operands[0]).rank
    return list(range(graph.attr(op, "axis") % rank, rank))


@legalization("LayerNormalization")
def expand_layer_normalization(op: Op, graph: Graph) -> Sequence[Value]:
    """layer_norm(x, s, b) -> (x - mean(x)) / sqrt(variance(x) + epsilon) * s + b"""
    x, axes, emit = widened(op.operands[0], graph), _trailing_axes(op, graph), graph.emit
    mean = emit("ReduceMean", x, axes=axes)
    centred = emit("Sub", x, mean)
    inverse = emit("Reciprocal", _deviation(_mean_square(centred, axes, graph), op, graph))
    result = emit("Mul", emit("Mul", centred, inverse), like(op.operands[1], x, graph))
    if bias := graph.operand(op, 2):
        result = emit("Add", result, like(bias, x, graph))
    stash = dtypes.from_code(graph.attr(op, "stash_type"))
    return [like(result, op.operands[0], graph), cast(mean, stash, graph), cast(inverse, stash, graph)]


@legalization("RMSNormalization")
def expand_rms_normalization(op: Op, graph: Graph) -> Value:
    """rms_norm(x, s) -> x / sqrt(mean(x * x) + epsilon) * s"""
    x, scale = widened(op.operands[0], graph), op.operands[1]
    root = _deviation(_mean_square(x, _trailing_axes(op, graph), graph), op, graph)
    return like(graph.emit("Mul", graph.emit("Div", x, root), like(scale, x, graph)), scale, graph)


@legalization("BatchNormalization")
def expand_batch_normalization(op: Op, graph: Graph) -> Sequence[Value] | None:
    """batch_norm(x, s, b, mean, variance) -> x * f + (b - mean * f), with f = s / sqrt(variance + epsilon)"""
    x, emit = widened(op.operands[0], graph), graph.emit
    is_training, rank = graph.attr(op, "training_mode"), graph.fact(x).rank
    if graph.attr(op, "spatial") == 0 or (len(op.results) > 1 and not is_training):
        return graph.decline("it has the statistics of an opset before 14")

    def per_channel(vector: Value) -> Value:
        return emit("Unsqueeze", vector, axes=list(range(1, rank - 1))) if rank > 2 else vector

    scale, bias, mean, variance = (like(value, x, graph) for value in op.operands[1:])
    running = []
    if is_training:
        axes, momentum, stored = [0, *range(2, rank)], graph.attr(op, "momentum"), (mean, variance)
        mean = emit("ReduceMean", x, axes=axes, keepdims=0)
        centred = emit("Sub", x, per_channel(mean))
        variance = emit("ReduceMean", emit("Mul", centred, centred), axes=axes, keepdims=0)
        for old, new in zip(stored, (mean, variance)):
            blend = emit("Add", emit("Mul", old, momentum), emit("Mul", new, 1 - momentum))
            running.append(like(blend, op.operands[3], graph))
    factor = emit("Div", scale, _deviation(variance, op, graph))
    shift = emit("Sub", bias, emit("Mul", mean, factor))
    result = emit("Add", emit("Mul", x, per_channel(factor)), per_channel(shift))
    return [like(result, op.operands[0], graph), *running]


@legalization("MeanVarianceNormalization")
def expand_mean_variance_normalization(op: Op, graph: Graph) -> Value:
    """mean_variance_norm(x) -> (x - mean(x)) / (sqrt(variance(x)) + epsilon)"""
    x, emit, epsilon = widened(op.operands[0], graph), graph.emit, graph.attr(op, "epsilon")
    axes = [axis for axis in graph.attr(op, "axes") or range(graph.fact(x).rank) if axis < graph.fact(x).rank]
    centred = emit("Sub", x, emit("ReduceMean", x, axes=axes))
    spread = emit(
        "Add", emit("Sqrt", _mean_square(centred, axes, graph)), 1e-9 if epsilon is None else epsilon
    )
    return like(emit("Div", centred, spread), op.operands[0], graph)


@legalization("LpNormalization")
def expand_lp_normalization(op: Op, graph: Graph) -> Value:
    """lp_norm(x) -> x / norm(x), or 0 where the norm is"""
    x, emit = widened(op.operands[0], graph), graph.emit
    norm = emit(f"ReduceL{graph.attr(op, 'p')}", x, axes=[graph.attr(op, "axis")])
    return like(emit("Where", emit("Equal", norm, 0), 0, emit("Div", x, norm)), op.operands[0], graph)


@legalization("LRN")
def expand_local_response_normalization(op: Op, graph: Graph) -> Value:
    """lrn(x) -> x / (bias + alpha / size * the sum of the squares in nearby channels) ** beta"""
    x, size, emit = widened(op.operands[0], graph), graph.attr(op, "size"), graph.emit
    rest = [0] * (graph.fact(x).rank - 2)
    squares = emit("Pad", emit("Mul", x, x), [0, (size - 1) // 2, *rest, 0, size // 2, *rest])
    shifted = [emit("Slice", squares, [start], [start + 1 - size or _END], [1]) for start in range(size)]
    total = emit("Mul", reduce(partial(emit, "Add"), shifted), graph.attr(op, "alpha") / size)
    beta = graph.constant(graph.attr(op, "beta"), graph.fact(x).dtype)
    divisor = emit("Pow", emit("Add", total, graph.attr(op, "bias")), beta)
    return like(emit("Div", x, divisor), op.operands[0], graph)


@legalization("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
def expand_global_pool(op: Op, graph: Graph) -> Value | None:
    """A global pool -> a reduction over the spatial axes"""
    x, emit = op.operands[0], graph.emit
    axes = list(range(2, graph.fact(x).rank))
    if not axes:
        return graph.decline("its input has no spatial axis")
    if op.kind == "GlobalMaxPool":
        return emit("ReduceMax", x, axes=axes)
    if op.kind == "GlobalAveragePool" and less(0, product(graph.fact(x).dims[2:])):
        return emit("ReduceMean", x, axes=axes)
    wide = widened(x, graph)
    if op.kind == "GlobalAveragePool":  # of no elements it is NaN, and ReduceMean is 0
        count = like(emit("ReduceProd", joined([sizes_of(x, graph, 2)], graph), keepdims=0), wide, graph)
        return like(emit("Div", emit("ReduceSum", wide, axes=axes), count), x, graph)
    p, root = (graph.constant(graph.attr(op, "p") ** sign, graph.fact(wide).dtype) for sign in (1, -1))
    return like(emit("Pow", emit("ReduceSum", emit("Pow", emit("Abs", wide), p), axes=axes), root), x, graph)
