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
from .expressions import number, same_shape, square_root_of
from .reduction_patterns import kept_reduction

RULES = RuleSet()
recomposition = partial(RULES.rewrite, family=RECOMPOSITION, exact=False)


def _root_mean_square(value: Value, graph: Graph) -> tuple[Value, tuple[int, ...], float] | None:
    """x, axes and epsilon of sqrt(mean(x * x) + epsilon)."""
    root = graph.producer(value, "Sqrt")
    total = root and graph.producer(root.operands[0], "Add")
    for mean, constant in either_way(total) if total else ():
        epsilon, reduction = number(constant, graph), kept_reduction(mean, "ReduceMean", graph)
        x = reduction and square_root_of(reduction[0], graph)
        if x and reduction and epsilon is not None and epsilon >= 0:
            return x, reduction[1], epsilon
    return None


def _uncentred(value: Value, axes: tuple[int, ...], graph: Graph) -> Value | None:
    """x, where `value` is x - mean(x)."""
    difference = graph.producer(value, "Sub")
    x = difference and difference.operands[0]
    return (
        x if difference and kept_reduction(difference.operands[1], "ReduceMean", graph) == (x, axes) else None
    )


@recomposition("Div", after=("Sqrt",))
def recompose_normalization(op: Op, graph: Graph) -> Value | None:
    """d / sqrt(mean(d * d) + e) -> rms_norm(d); with d = x - mean(x), layer_norm(x) or instance_norm(x)"""
    found = _root_mean_square(op.operands[1], graph)
    if found is None or graph.fact(op.results[0]).dtype is not F32:  # the operators compute in float32
        return None
    deviation, axes, epsilon = found
    x = _uncentred(deviation, axes, graph)
    if op.operands[0] is not deviation and (x is None or _uncentred(op.operands[0], axes, graph) is not x):
        return None
    if not same_shape(deviation, op.results[0], graph) or not graph.single_use(op.operands[1]):
        return None
    sizes = graph.fact(deviation).dims
    if x is not None and len(sizes) > 3 and axes == tuple(range(2, len(sizes))) and isinstance(sizes[1], int):
        ones = np.ones(sizes[1], np.float32)
        return graph.emit("InstanceNormalization", x, ones, ones * 0, epsilon=epsilon)
    kind, shape = "LayerNormalization" if x else "RMSNormalization", all_ints(sizes[axis] for axis in axes)
    if not graph.supports(kind):
        return graph.decline(f"the model's opset has no {kind}; --opset {17 if x else 23} unlocks it")
    if shape is None or not 0 < np.prod(shape) * 4 <= max(graph.fold_limit, 1 << 16):
        return graph.decline("its scale needs static sizes of moderate length")
    order = [axis for axis in range(len(sizes)) if axis not in axes] + list(axes)
    is_trailing = order == sorted(order)
    source = x or deviation
    source = source if is_trailing else graph.emit("Transpose", source, perm=order)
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
