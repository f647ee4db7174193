"""Counts a model's multiply-adds, as a formula in its sizes."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Operation

from ...dialects.onnx.operations import OnnxOp
from ...ops.traits import Trait
from ...values.dim import Dim, product
from ...values.fact import RankUnknown
from ..framework.graph import Graph
from ..framework.inspection import visited

_WEIGHTS_AT = {"Conv": 1, "ConvInteger": 1, "DeformConv": 1, "QLinearConv": 3}
_PRODUCTS = ("MatMul", "MatMulInteger", "QLinearMatMul")


class MultiplyAdds(NamedTuple):
    """`uncounted` has the products in a loop or a branch, and those of unknown rank."""

    total: Dim
    uncounted: list[Operation]


def multiply_adds(graph: Graph) -> MultiplyAdds:
    total, uncounted = 0, []
    for op in visited(graph):
        is_product = graph.has(op, Trait.WEIGHTED_SUM) or graph.kind(op) in (*_WEIGHTS_AT, *_PRODUCTS)
        if not isinstance(op, OnnxOp) or not is_product:
            continue
        try:
            count = _count(op, graph) if op.parent_op() is graph.root else None
        except RankUnknown:
            count = None
        if count is None:
            uncounted.append(op)
        else:
            total += count
    return MultiplyAdds(total, uncounted)


def _count(op: OnnxOp, graph: Graph) -> Dim | None:
    def dims(index: int) -> tuple[Dim, ...]:
        return graph.fact(op.operands[index]).dims

    if op.kind in ("RNN", "GRU", "LSTM"):
        return product(dims(0)[:2]) * (product(dims(1)) + product(dims(2)))
    if op.kind == "ConvTranspose":
        return product(dims(0)) * product(dims(1)[1:])
    if op.kind == "Einsum":
        terms = graph.attr(op, "equation").replace(" ", "").partition("->")[0].split(",")
        sizes = {
            label: size for n, term in enumerate(terms) for label, size in zip(term, dims(n)) if size != 1
        }
        return product(sizes.values()) if len(terms) == 2 and "." not in "".join(terms) else None
    result = graph.fact(op.results[0]).size
    if op.kind in _WEIGHTS_AT:
        return result * product(dims(_WEIGHTS_AT[op.kind])[1:])
    if op.kind == "Attention":
        keys = dims(1)[-2] + (dims(4)[-2] if graph.operand(op, 4) else 0)
        return (product(dims(0)) + result) * keys
    if op.kind == "Gemm":
        return result * dims(1)[graph.attr(op, "transB")]
    return result * dims(0)[-1] if op.kind in _PRODUCTS else None
