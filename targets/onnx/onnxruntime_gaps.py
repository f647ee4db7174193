"""Valid nodes that onnxruntime cannot run, or runs wrongly or slowly. No rule makes one for an ONNX target."""

from __future__ import annotations

from ...passes.framework.graph import Graph, Op
from ...values.dtypes import F16, F32, F64, I32, I64, STRING, U8

_SELECTABLE = (None, F16, F32, F64, I32, I64, STRING, U8)

# On a CPU, Swish made a network 11% slower and GroupNormalization 7%. The norms take 2.4 to 5 times as long as
# an elementwise operator and a ReduceSum.
_SLOWER_THAN_THEIR_PARTS = ("Swish", "GroupNormalization", "ReduceL1", "ReduceL2", "ReduceSumSquare")


def missing_in_onnxruntime(op: Op, graph: Graph) -> str | None:
    if op.kind == "Where" and (dtype := graph.fact(op.results[0]).dtype) not in _SELECTABLE:
        return f"onnxruntime has no Where for {dtype}"
    if op.kind == "Gather" and (x := graph.fact(op.operands[0])).dtype is STRING:
        has_rows = any(size != 1 for size in x.dims[graph.attr(op, "axis") :][1:])
        return "onnxruntime's Gather copies only the first string of each row" if has_rows else None
    return None


def slow_in_onnxruntime(op: Op, graph: Graph) -> str | None:
    if op.kind in _SLOWER_THAN_THEIR_PARTS and graph.is_optimizing and op.kind not in graph.original_kinds:
        return (
            f"onnxruntime runs {op.kind} more slowly than its parts; --recompose-onnx makes it all the same"
        )
    return missing_in_onnxruntime(op, graph)
