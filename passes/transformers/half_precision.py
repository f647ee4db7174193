"""Drops the Casts around a norm or an activation that a float16 model computes in float32."""

from __future__ import annotations

import numpy as np

from ...driver.rules import RuleSet
from ...values.dtypes import F16, F32
from ..framework.graph import Graph, Op, Value
from ..framework.options import RECOMPOSITION

RULES = RuleSet()

# The norms compute in float32 by their `stash_type`. No step of these activations can overflow.
_NORMS = ("LayerNormalization", "RMSNormalization")
_ACTIVATIONS = ("Gelu", "HardSigmoid", "HardSwish", "Sigmoid", "Swish", "Tanh")


@RULES.rewrite("Cast", family=RECOMPOSITION, exact=False, after=(*_NORMS, *_ACTIVATIONS))
def compute_between_half_casts(op: Op, graph: Graph) -> Value | None:
    """half(f(float(x))) -> f(x), for a norm or an activation of a float16 x"""
    inner = graph.sole_producer(op.operands[0], *_NORMS, *_ACTIVATIONS)
    if (
        inner is None
        or graph.fact(op.results[0]).dtype is not F16
        or graph.fact(op.operands[0]).dtype is not F32
    ):
        return None
    if inner.results[0] is not op.operands[0] or any(map(graph.is_used, inner.results[1:])):
        return None
    if inner.kind in _NORMS and graph.attr(inner, "stash_type") != F32.code:
        return None
    operands = [_as_half(x, graph) for index in range(3) if (x := graph.operand(inner, index))]
    if operands[0] is None:
        return None
    if None in operands:
        return graph.decline("its parameters do not fit in float16")
    return graph.rebuild(inner, *operands)[0]


def _as_half(x: Value, graph: Graph) -> Value | None:
    """The same numbers in float16."""
    if (cast := graph.producer(x, "Cast")) and graph.fact(cast.operands[0]).dtype is F16:
        return cast.operands[0]
    if (array := graph.array(x)) is None:
        return None
    with np.errstate(over="ignore"):
        narrow = array.astype(np.float16)
    return graph.constant(narrow) if np.array_equal(narrow, array) else None
