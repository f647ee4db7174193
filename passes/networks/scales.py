"""Rules that fold scales, biases and BatchNormalization into the weights before or after them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import F32, F64
from ...values.tensor import Array
from ..framework.graph import Graph, Op, Value
from .absorption import ABSORBERS, absorbed, may_absorb
from .affine import (
    AFFINE_KINDS,
    Affine,
    affine_of,
    for_each_of,
    own_weight,
    scaled,
    scaled_matrix,
    varies_only_along,
)

RULES = RuleSet()
rewrite = RULES.rewrite

_MAX_SHIFT = 1024  # a larger one centres data whose digits would cancel after the weights


@rewrite(*AFFINE_KINDS, exact=False, after=ABSORBERS)
def fold_into_earlier_weights(op: Op, graph: Graph) -> Value | None:
    """conv(x, w, b) * s + t -> conv(x, w * s, b * s + t), and likewise for products and normalisations"""
    if not (may_absorb(op.operands[0], graph) or may_absorb(op.operands[1], graph)):
        return None
    affine = affine_of(op, graph)
    return affine and absorbed(affine, graph)


@rewrite("MatMul", exact=False, after=("Mul", "Div"))
def join_operand_scales(op: Op, graph: Graph) -> Value | None:
    """(q * a) @ (k * b) -> (q * ab) @ k, for float32 scalars near 1"""
    sides = [affine_of(graph.sole_producer(operand, "Mul", "Div"), graph) for operand in op.operands]
    factors = [
        side.scale.item() for side in sides if side and side.scale is not None and side.scale.size == 1
    ]
    if len(factors) < 2 or op.operands[0] is op.operands[1] or not all(1e-3 < abs(f) < 1e3 for f in factors):
        return None
    assert sides[0] is not None and sides[1] is not None
    return graph.rebuild(op, graph.emit("Mul", sides[0].x, factors[0] * factors[1]), sides[1].x)[0]


@rewrite(*AFFINE_KINDS, exact=False, late=True, after=("Constant",))
def fold_into_later_weights(op: Op, graph: Graph) -> Sequence[Value] | None:
    """conv(x * s + t, w, b) -> conv(x, w * s, b + w . t), where every reader can; t only without padding"""
    result = op.results[0]
    users = graph.users(result)
    readers = [
        user for user in users if isinstance(user, Op) and graph.kind(user) in ("Conv", "MatMul", "Gemm")
    ]
    if not readers or len(readers) < len(users) or any(result in user.operands[1:] for user in readers):
        return None
    affine = affine_of(op, graph)
    if affine is None or graph.fact(affine.x).dtype not in (F32, F64):
        return None
    if graph.is_kept(op):
        return None
    if _ends_fused_pattern(affine.x, graph):
        return graph.decline("it ends a Gelu or a normalisation, which runtimes fuse")
    if affine.shift is not None and np.abs(affine.shift).max() > _MAX_SHIFT:
        return graph.decline("so large a shift would cost precision")
    if affine.shift is not None and not all(_takes_shift(user, graph) for user in readers):
        affine = _with_shift_first(affine, graph)
    changes = [affine and _new_parameters(user, affine, graph) for user in readers]
    if affine is None or any(change is None for change in changes):
        return None
    for user, change in zip(readers, changes):
        with graph.before(user):
            graph.replace(user.results[0], graph.rebuild(user, affine.x, *(change or ()))[0])
        graph.erase(user)
    return op.results


def _ends_fused_pattern(x: Value, graph: Graph) -> bool:
    op = graph.producer(x, "Mul", "Div")
    if op is None:
        return False
    if op.kind == "Div":
        return graph.producer(op.operands[1], "Sqrt") is not None
    gates = [gate for operand in op.operands if (gate := graph.producer(operand, "Add"))]
    return any(graph.producer(operand, "Erf", "Tanh") for gate in gates for operand in gate.operands)


def _takes_shift(op: Op, graph: Graph) -> bool:
    return (
        op.kind == "Conv"
        and graph.attr(op, "auto_pad") in ("NOTSET", "VALID")
        and not any(graph.attr(op, "pads") or ())
    )


def _with_shift_first(affine: Affine, graph: Graph) -> Affine | None:
    """x * s + t -> (x + t / s) * s, so that at least the scale can go."""
    inner = affine_of(graph.sole_producer(affine.x, "Mul", "Div"), graph) if affine.scale is None else None
    if inner is None or inner.scale is None or affine.shift is None or np.abs(inner.scale).min() < 1e-6:
        return None
    dtype = graph.fact(inner.x).dtype
    if dtype is None or _ends_fused_pattern(inner.x, graph):
        return None
    return Affine(
        graph.emit("Add", inner.x, (affine.shift / inner.scale).astype(dtype.numpy)), inner.scale, None
    )


def _new_parameters(op: Op, affine: Affine, graph: Graph) -> list[Value | Array | None] | None:
    """The inputs after the first with which `op` can read `affine.x` directly."""
    weight = graph.array(op.operands[1]) if affine.scale is None else own_weight(op.operands[1], graph)
    if weight is None or weight.ndim < 2 or weight.size == 0 or graph.fact(affine.x).rank == 0:
        return None
    if op.kind == "Conv":
        return _for_convolution(op, affine, weight, graph)
    axis = 0 if graph.attr(op, "transA") else -1
    if affine.scale is None or not varies_only_along(axis, affine.scale):
        return None
    new = scaled_matrix(weight, affine.scale.reshape((1, -1) if graph.attr(op, "transB") else (-1, 1)), graph)
    return None if new is None else [new, *op.operands[2:]]


def _for_convolution(
    op: Op, affine: Affine, weight: Array, graph: Graph
) -> list[Value | Array | None] | None:
    if not varies_only_along(1, *affine[1:]):
        return None
    groups = graph.attr(op, "group")
    grouped = weight.reshape(groups, weight.shape[0] // groups, weight.shape[1], -1)

    def by_input(array: Array) -> Array:
        return for_each_of(array, groups * weight.shape[1]).reshape(groups, 1, -1, 1)

    bias: Value | Array | None = graph.operand(op, 2)
    if affine.shift is not None:
        old = np.zeros(()) if bias is None else graph.array(bias)
        if old is None:
            return None
        with np.errstate(all="ignore"):
            moved = (old + (grouped * by_input(affine.shift)).sum((2, 3)).ravel()).astype(weight.dtype)
        if not np.isfinite(moved).all():
            return None
        bias = moved
    if affine.scale is None:
        return [op.operands[1], bias]
    new = scaled(grouped, by_input(affine.scale))
    return None if new is None else [new.reshape(weight.shape), bias]
