"""Reads softmax(q @ k * scale + mask) backwards, in whichever order and types an exporter computes it."""

from __future__ import annotations

import math
from typing import NamedTuple

from ...values.dtypes import BF16, F16, F32, DType
from ..framework.elementwise import either_way
from ..framework.graph import Graph, Op, Value
from ..networks.expressions import number

FLOATS = (F16, BF16, F32)  # the scale is a float32, which would cost a float64 model its precision

_MAX_STEPS = 8
_ABSORBING = 1e30  # adding a score to it changes nothing


class Masking(NamedTuple):
    """`term` is added to the scores; or, with `condition`, it replaces them where that equals `hides_if`."""

    term: Value
    condition: Value | None = None
    hides_if: bool = True


class Scores(NamedTuple):
    """`keys` are transposed. `dtype` is that of their product. `maskings` come in the order in which they apply."""

    queries: Value
    keys: Value
    dtype: DType | None
    scale: float
    softcap: float
    maskings: list[Masking]


def softmax_of(weights: Value, graph: Graph) -> Op | None:
    """The Softmax behind Casts, and behind sdpa's guard, which sets a fully masked row to 0."""
    weights = _uncast(weights, graph)
    if (guard := graph.producer(weights, "Where")) and (test := graph.producer(guard.operands[0], "IsNaN")):
        if test.operands[0] is not guard.operands[2] or number(guard.operands[1], graph) != 0:
            return None
        weights = _uncast(guard.operands[2], graph)
    return graph.producer(weights, "Softmax")


def is_private(weights: Value, softmax: Op, graph: Graph) -> bool:
    """Whether nothing but the product with the values needs the weights."""
    while True:
        if not graph.single_use(weights):
            return False
        op = graph.producer(weights)
        if op is None or op is softmax:
            return op is softmax
        if op.kind == "Where":
            weights = op.operands[2]
            if not graph.single_use(op.operands[0]) or not graph.few_users(weights, 2):
                return False
            op = graph.producer(weights)
            if op is None or op is softmax:
                return op is softmax
        weights = op.operands[0]


def scores_of(value: Value, graph: Graph, depth: int = 0) -> Scores | None:
    value = _uncast(value, graph)
    op = graph.sole_producer(value, "Add", "Where") if depth < _MAX_STEPS else None
    if op is None:
        return _product_of(value, graph)
    if op.kind == "Add":
        choices = [(inner, Masking(term)) for inner, term in either_way(op) if inner is not term]
    else:
        condition, yes, no = op.operands
        sides = ((no, Masking(yes, condition, True)), (yes, Masking(no, condition, False)))
        choices = [(inner, masking) for inner, masking in sides if _hides(masking.term, graph)]
    for inner, masking in choices:
        if found := scores_of(inner, graph, depth + 1):
            return found._replace(maskings=[*found.maskings, masking])
    return None


def _hides(fill: Value, graph: Graph) -> bool:
    """Whether adding it to a score gives what putting it in the score's place does."""
    known = graph.fact(fill).value
    return known is not None and known.size == 1 and float(known.array.item()) < -_ABSORBING


def _product_of(value: Value, graph: Graph) -> Scores | None:
    value, scale = unscaled(value, graph)
    softcap = 0.0
    if tanh := graph.sole_producer(value, "Tanh"):
        softcap, (value, inner) = scale, unscaled(tanh.operands[0], graph)
        scale *= inner
    product = graph.sole_producer(value, "MatMul")
    if product is None:
        return None
    (queries, left), (keys, right) = (unscaled(operand, graph) for operand in product.operands)
    scale *= left * right
    is_usable = 1e-30 < scale < 1e30 and (tanh is None or 0 < softcap < math.inf)
    dtype = graph.fact(product.results[0]).dtype
    return Scores(queries, keys, dtype, scale, softcap, []) if is_usable else None


def unscaled(value: Value, graph: Graph) -> tuple[Value, float]:
    """x and a, where `value` is x * a in some float type, and nothing else reads the products."""
    scale = 1.0
    if (dtype := graph.fact(value).dtype) is None or not dtype.is_float:  # integers round and wrap
        return value, scale
    for _ in range(_MAX_STEPS):
        value = _uncast(value, graph)
        op = graph.sole_producer(value, "Mul", "Div")
        pairs = either_way(op) if op else ()
        found = next(((x, n) for x, y in pairs if (n := number(y, graph)) is not None and n > 0), None)
        if op is None or found is None or graph.fact(found[0]).shape != graph.fact(value).shape:
            break
        value, scale = found[0], scale * found[1] if op.kind == "Mul" else scale / found[1]
    return value, scale


def _uncast(value: Value, graph: Graph) -> Value:
    while (cast := graph.sole_producer(value, "Cast")) and {
        graph.fact(x).dtype for x in (value, cast.operands[0])
    }.issubset(FLOATS):
        value = cast.operands[0]
    return value
