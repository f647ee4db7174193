"""Rules that say in standard ONNX what only onnx-mlir's text can say, or onnxruntime cannot load."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ..framework.graph import Graph, Op, Value
from ..framework.options import EXPORT
from ..framework.size_reads import sizes_of

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("Dim", family=EXPORT)
def dim_as_shape(op: Op, graph: Graph) -> Value:
    """dim(x, axis) -> shape(x)[axis : axis + 1]"""
    axis = graph.attr(op, "axis")
    size = sizes_of(op.operands[0], graph, axis, axis + 1 or None)
    return size if isinstance(size, Value) else graph.constant(size)


@rewrite("RNN", "GRU", "LSTM", family=EXPORT)
def state_hidden_size(op: Op, graph: Graph) -> Sequence[Value] | None:
    """A recurrent operator without hidden_size gets that of its weights."""
    if graph.attr(op, "hidden_size") is not None:
        return None
    weights, gates = graph.fact(op.operands[1]).shape, {"RNN": 1, "GRU": 3, "LSTM": 4}[op.kind]
    size = (
        weights[1] // gates if weights and isinstance(weights[1], int) else graph.fact(op.operands[2]).dims[2]
    )
    return graph.rebuild(op, *op.operands, hidden_size=size) if isinstance(size, int) else None


@rewrite("RNN", "GRU", "LSTM", family=EXPORT)
def put_time_axis_first(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """A recurrent operator with layout = 1 -> one with layout = 0, between Transposes."""
    if not graph.attr(op, "layout"):
        return None
    operands = [graph.operand(op, index) for index in range(len(op.operands))]
    swapped = [
        graph.emit("Transpose", value, perm=[1, 0, 2]) if value and index in (0, 5, 6) else value
        for index, value in enumerate(operands)
    ]
    return [
        graph.emit("Transpose", new, perm=[1, 0, 2] if old.index else [2, 0, 1, 3])
        if graph.is_used(old)
        else None
        for old, new in zip(op.results, graph.rebuild(op, *swapped, layout=None))
    ]


@rewrite("Scaler", family=EXPORT)
def state_scale_and_offset(op: Op, graph: Graph) -> Sequence[Value] | None:
    """A Scaler gets as many scales as offsets."""
    scale, offset = graph.attr(op, "scale"), graph.attr(op, "offset")
    if scale and offset and len(scale) == len(offset):
        return None
    scale, offset = scale or (1.0,), offset or (0.0,)
    if 1 not in (len(scale), len(offset)):
        return None
    return graph.rebuild(op, *op.operands, scale=scale * len(offset), offset=offset * len(scale))
