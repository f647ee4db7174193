"""Keeps the sizes that we write into a model from making onnxruntime slower.

Where `value_info` shows that the two terms of a residual sum have one shape, onnxruntime fuses the sum with a
following layer normalisation, and its CPU kernel for that takes about four times as long as the two apart. So
unless the model had shown this already, one size of one term is spelt `(length)`: as true, but not the same text.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from xdsl.ir import Operation, OpResult, SSAValue

from ...dialects.onnx.attributes import decode, encode
from ...dialects.onnx.node import RESULT_DIMS
from ...dialects.onnx.operations import OnnxOp
from ...dialects.onnx.opsets import Opsets
from ...passes.framework.graph import Graph
from ...passes.framework.options import SHAPE_INFERENCE

_RANK = 3


@contextmanager
def respell_residual_sizes(operations: Sequence[Operation], graph: Graph) -> Iterator[None]:
    """Spells one size of a residual sum `(length)`, so that onnxruntime does not pick SkipLayerNormalization."""
    options = graph.options
    writes_sizes = SHAPE_INFERENCE in options.families and Opsets.around(graph.root).versions is not None
    producers = _undeclared_residuals(operations, graph) if writes_sizes and not options.annotate else []
    yield
    for producer in producers:
        _respell(producer)


def _undeclared_residuals(operations: Iterable[Operation], graph: Graph) -> list[Operation]:
    """The producers of such terms. Call it before the new sizes are written."""
    found = []
    for op in operations:
        if not isinstance(op, OnnxOp) or op.kind not in ("LayerNormalization", "ReduceMean"):
            continue
        total = graph.producer(op.operands[0], "Add")
        if total is None:
            continue
        first, second = (graph.table.get(term) for term in total.operands)
        if first.shape is None or first.shape != second.shape or len(first.shape) != _RANK:
            continue
        declared = [_labels(term) for term in total.operands]
        if first.static_shape is None and (declared[0] != declared[1] or not declared[0]):
            own = [
                term.op for term in total.operands if isinstance(term, OpResult) and graph.few_users(term, 1)
            ]
            found += [producer for producer in own if len(producer.results) == 1][:1]
    return found


def _labels(value: SSAValue) -> tuple[str, ...]:
    if not isinstance(value, OpResult) or RESULT_DIMS not in value.op.attributes:
        return ()
    rows = decode(value.op.attributes[RESULT_DIMS])
    return rows[value.index] if value.index < len(rows) else ()


def _respell(producer: Operation) -> None:
    labels = list(_labels(producer.results[0]))
    for axis in reversed(range(len(labels))):
        if labels[axis] and not labels[axis].isdecimal():
            labels[axis] = f"({labels[axis]})"
            producer.attributes[RESULT_DIMS] = encode([labels])
            return
