"""The spellings by which OpenVINO, onnxscript and onnxruntime find the blocks that they fuse."""

from __future__ import annotations

from ...passes.framework.graph import Graph, Op, Value
from ...passes.transformers.rotary import quarter_turn_of

_ROTARY = "it is part of a rotary embedding, which later tools fuse"
_RMS_NORM = "it is part of an RMS normalisation, which later tools fuse"
_MAX_READERS = 8


def part_of_known_block(op: Op, graph: Graph) -> str | None:
    if op.kind == "Mul":
        if _is_normalized(op.results[0], graph) or any(_is_normalized(x, graph) for x in op.operands):
            return _RMS_NORM
        return _ROTARY if _turns(op, graph) else None
    if op.kind == "Slice":
        joins = _readers(op.results[0], graph, "Concat", "Neg")
        joins += [
            later
            for join in joins
            if join.kind == "Neg"
            for later in _readers(join.results[0], graph, "Concat")
        ]
        return _ROTARY if any(quarter_turn_of(join.results[0], graph) for join in joins) else None
    if op.kind == "Unsqueeze" and _is_table_of_angles(op.operands[0], graph):
        product = graph.find_user(op.results[0], lambda user: graph.kind(user) == "Mul")
        sums = _readers(product.results[0], graph, "Add") if product else []
        terms = [graph.producer(x, "Mul") for total in sums for x in total.operands]
        return _ROTARY if any(term and _turns(term, graph) for term in terms) else None
    return None


def _is_normalized(x: Value, graph: Graph) -> bool:
    """Whether it is y * (1 / sqrt(mean(...) + epsilon))."""
    product = graph.producer(x, "Mul")
    for factor in product.operands if product else ():
        inverse = graph.producer(factor, "Reciprocal", "Div")
        root = inverse and graph.producer(inverse.operands[-1], "Sqrt")
        total = root and graph.producer(root.operands[0], "Add")
        if inverse and total and any(graph.producer(term, "ReduceMean") for term in total.operands):
            return inverse.kind == "Reciprocal" or graph.scalar(inverse.operands[0]) == 1
    return False


def _turns(product: Op, graph: Graph) -> bool:
    return any(quarter_turn_of(x, graph) for x in product.operands)


def _is_table_of_angles(x: Value, graph: Graph) -> bool:
    cast = graph.producer(x, "Cast")
    return graph.producer(cast.operands[0] if cast else x, "Cos", "Sin", "Gather", "Mul") is not None


def _readers(x: Value, graph: Graph, *kinds: str) -> list[Op]:
    return [op for user in graph.few_users(x, _MAX_READERS) or () if (op := graph.reader(user, *kinds))]
