"""Recognises layer, RMS, instance and group normalisation. Constant scales then fold in as into any weight."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...driver.rules import RuleSet
from ...values.dim import bounds
from ...values.dtypes import F32
from ...values.fact import all_ints
from ..framework.elementwise import either_way
from ..framework.graph import Graph, Op, Value
from ..framework.options import RECOMPOSITION
from ..framework.patterns.operators import Reciprocal, ReduceMean, Sqrt
from ..framework.patterns.rules import pattern_decorator
from ..framework.patterns.terms import Ints, Rewrite, Term, require, sole
from .expressions import same_shape

RULES = RuleSet()
rule = pattern_decorator(RULES, RECOMPOSITION)
recomposition = partial(RULES.rewrite, family=RECOMPOSITION, exact=False)


@rule(exact=False)
def recompose_normalization(x: Term, axes: Ints, epsilon: float) -> Rewrite:
    """d / sqrt(mean(d * d) + e) -> rms_norm(d); with d = x - mean(x), layer_norm(x) or instance_norm(x)"""

    def normalized(d: Term, again: Term) -> Term:
        root = sole(Sqrt(ReduceMean(again * again | again**2, axes=axes) + epsilon))
        return d / root | d * sole(Reciprocal(root) | 1 / root)

    # Some exporters compute the deviation twice.
    centred = normalized(x - ReduceMean(x, axes=axes), x - ReduceMean(x, axes=axes))
    graph = yield centred | normalized(x, x)
    require(
        x.dtype is F32 and axes and 0 <= epsilon < np.inf, "it needs float32 and an epsilon of at least 0"
    )
    return _normalized(x.value, axes, epsilon, centred.is_matched, graph)


def _normalized(x: Value, axes: Ints, epsilon: float, is_centred: bool, graph: Graph) -> Value | None:
    sizes = graph.fact(x).dims
    if is_centred and len(sizes) > 3 and axes == tuple(range(2, len(sizes))) and isinstance(sizes[1], int):
        ones = np.ones(sizes[1], np.float32)
        return graph.emit("InstanceNormalization", x, ones, ones * 0, epsilon=epsilon)
    kind, shape = (
        "LayerNormalization" if is_centred else "RMSNormalization",
        all_ints(sizes[axis] for axis in axes),
    )
    if not graph.supports(kind):
        return graph.decline(
            f"the model's opset has no {kind}; --opset {17 if is_centred else 23} unlocks it"
        )
    if shape is None or not 0 < np.prod(shape) * 4 <= max(graph.fold_limit, 1 << 16):
        return graph.decline("its scale needs static sizes of moderate length")
    order = [axis for axis in range(len(sizes)) if axis not in axes] + list(axes)
    is_trailing = order == sorted(order)
    source = x if is_trailing else graph.emit("Transpose", x, perm=order)
    result = graph.emit(kind, source, np.ones(shape, np.float32), axis=-len(axes), epsilon=epsilon)
    return result if is_trailing else graph.emit("Transpose", result, perm=np.argsort(order))


@recomposition("Mul", "Add", after=("LayerNormalization", "RMSNormalization"))
def attach_normalization_parameter(op: Op, graph: Graph) -> Value | None:
    """layer_norm(x, 1) * s -> layer_norm(x, s), and layer_norm(x, s) + b -> layer_norm(x, s, b)"""
    kinds = ("LayerNormalization", "RMSNormalization") if op.kind == "Mul" else ("LayerNormalization",)
    for result, parameter in either_way(op):
        norm = graph.sole_producer(result, *kinds)
        if norm is None or graph.operand(norm, 2) or any(map(graph.is_used, norm.results[1:])):
            continue
        x, scale = norm.operands[:2]
        if (
            parameter is result
            or graph.fact(parameter).dims != graph.fact(x).dims[graph.attr(norm, "axis") :]
        ):
            continue
        if op.kind == "Add":
            return graph.rebuild(norm, x, scale, parameter)[0]
        if graph.scalar(scale) == 1:
            return graph.rebuild(norm, x, parameter)[0]
    return None


@recomposition("Reshape", after=("InstanceNormalization",))
def recompose_group_normalization(op: Op, graph: Graph) -> Value | None:
    """reshape(instance_norm(reshape(x, [n, groups, -1]), s, b), shape(x)) -> group_norm(x, s, b)"""
    norm = graph.sole_producer(op.operands[0], "InstanceNormalization")
    grouping = norm and graph.producer(norm.operands[0], "Reshape")
    if norm is None or grouping is None or not same_shape(grouping.operands[0], op.results[0], graph):
        return None
    x, grouped = grouping.operands[0], graph.fact(norm.operands[0]).dims
    sizes, (scale, bias) = graph.fact(x).dims, map(graph.array, norm.operands[1:])
    if scale is None or bias is None or len(sizes) < 3 or sizes[0] != grouped[0]:
        return None
    if not isinstance(sizes[1], int) or not scale.size or sizes[1] % scale.size:
        return None
    if not bounds(sizes[0])[0] and -1 not in (graph.fact(grouping.operands[1]).items or ()):
        return graph.decline("onnxruntime's GroupNormalization fails on an empty batch, where this does not")
    if not graph.supports("GroupNormalization", 21):
        return graph.decline("the model's opset has no GroupNormalization; --opset 21 unlocks it")
    parameters = (np.repeat(array, sizes[1] // scale.size) for array in (scale, bias))
    return graph.emit(
        "GroupNormalization", x, *parameters, num_groups=scale.size, epsilon=graph.attr(norm, "epsilon")
    )
