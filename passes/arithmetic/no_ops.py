"""Operators that hand their input on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...dialects.onnx.node import is_absent
from ...driver.rules import RuleSet
from ...values.tensor import Tensor
from ..framework.analysis.semantics import KEPT_FOR_BACK_ENDS, evaluator
from ..framework.graph import Graph, Op, Value
from ..framework.options import CONSTANT_PROPAGATION

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("Identity")
def drop_identity(op: Op, graph: Graph) -> Value | None:
    """identity(x) -> x"""
    return op.operands[0]


@rewrite("Dropout")
def drop_inference_dropout(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """dropout(x) -> x, with a mask of trues, unless it may be training"""
    x, training = op.operands[0], graph.operand(op, 2)
    if training is not None and graph.scalar(training) != 0 and graph.scalar(graph.operand(op, 1)) != 0:
        return graph.decline("it may be in training mode")
    if len(op.results) < 2 or not graph.is_used(op.results[1]):
        return [x]
    if is_absent(op.results[1]):  # text may pass an omitted result on
        return [x, graph.absent()]
    if graph.version(op) < 12:
        return graph.decline("before opset 12 the mask is undefined in inference")
    return [x, graph.emit("ConstantOfShape", graph.emit("Shape", x), value=Tensor.of(np.array([True])))]


@rewrite(*KEPT_FOR_BACK_ENDS, family=CONSTANT_PROPAGATION)
def fold_returned_quantization(op: Op, graph: Graph) -> Value | None:
    """(de)quantize(constants) -> constant, where no operator reads it, so no back end could fuse it"""
    values = [graph.operand(op, index) for index in range(len(op.operands))]
    tensors = [value and graph.fact(value).value for value in values]
    if any(value is not None and tensor is None for value, tensor in zip(values, tensors)):
        return None
    if any(graph.kind(user) != "Return" for user in graph.users(op.results[0])):
        return None
    schema, kernel = graph.opsets.schema_of(op), graph.onnx.registry.find_kernel(op.kind, graph.version(op))
    results = kernel and evaluator(kernel, op.kind, schema, op.attrs)(op, tensors)
    if not results or results[0] is None or results[0].nbytes > graph.fold_limit:
        return None
    return graph.constant(results[0])
