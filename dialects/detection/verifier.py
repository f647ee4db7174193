"""Checks an operation of the detection dialect by its shape rule, on the types as they are written."""

from __future__ import annotations

from ...ops.catalog import OPERATORS
from ...values.errors import InvalidModelError
from ...values.fact import Fact, RankUnknown, tensor
from ..onnx.attributes import ReferenceAttr
from ..onnx.node import Node, is_absent
from ..onnx.types import fact_of


def check_detection(op: Node) -> None:
    rule = OPERATORS.find_shape_rule(op.kind, 1)
    if rule is None or any(isinstance(value, ReferenceAttr) for value in op.properties.values()):
        return
    given = [None if is_absent(value) else fact_of(value.type) for value in op.operands]
    inputs = [tensor(None) if known is not None and known.kind == "unknown" else known for known in given]
    try:
        results = rule.bind(op.kind, OPERATORS.schema(op.kind, 1), op.attrs, len(op.results))(inputs)
    except RankUnknown:
        return
    for result, found in zip(op.results, results):
        if not is_absent(result) and _contradict(fact_of(result.type), found):
            raise InvalidModelError(f"result {result.index} is declared as {result.type}, but it is {found}")


def _contradict(declared: Fact, found: Fact) -> bool:
    if declared.dtype not in (None, found.dtype):
        return True
    if declared.shape is None:
        return False
    sizes = zip(declared.dims, found.dims)
    return declared.rank != found.rank or any(type(a) is type(b) is int and a != b for a, b in sizes)
