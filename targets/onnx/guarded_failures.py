"""Keeps a model loadable when a region that may never run holds a node that is sure to fail.

Folding makes such a failure plain to see, and onnx's checker and onnxruntime then reject the whole model.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...dialects.onnx.node import is_absent
from ...dialects.onnx.operations import class_of_kind
from ...dialects.onnx.types import tensor_type
from ...driver.rules import RuleSet
from ...ir.internals import ops_of
from ...passes.framework.analysis.signatures import result_types
from ...passes.framework.graph import Graph, Op, Value
from ...values.dtypes import I64, DType
from ...values.tensor import Tensor

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("If", "Loop", "Scan", "SequenceMap", late=True)
def defer_failure_to_run_time(op: Op, graph: Graph) -> Sequence[Value] | None:
    """A node in a region that is sure to fail -> a Gather out of range, which fails only if it is reached"""
    if graph.opsets.versions is None:
        return None
    for inner in [inner for region in op.regions for inner in ops_of(region.block)]:
        if not isinstance(inner, Op) or not _fails_at_load(inner, graph):
            continue
        used = [
            (result, dtype)
            for result, dtype in zip(inner.results, _dtypes(inner, graph))
            if graph.is_used(result)
        ]
        if not used or not all(dtype for _, dtype in used):
            continue
        with graph.before(inner):
            index = graph.constant([1])
            gather = class_of_kind("Gather").make([index, index], [tensor_type(I64, None)])
            graph.infer(graph.insert_unvisited(gather), strict=False)
            # A target of unknown length leaves no shape for the readers to contradict.
            target = graph.emit("Tile", index, gather.results[0])
            news = [graph.emit("Reshape", _blank(dtype), target) for _, dtype in used if dtype]
        for (old, _), new in zip(used, news):
            graph.replace(old, new)
        graph.erase(inner)
        return op.results
    return None


def _fails_at_load(op: Op, graph: Graph) -> bool:
    divisor = graph.array(op.operands[1]) if op.kind in ("Div", "Mod") else None
    if divisor is not None and divisor.dtype.kind in "iu" and not divisor.all():
        return True
    return op in graph.doomed and not _is_bad_index(op, graph)


def _is_bad_index(op: Op, graph: Graph) -> bool:
    shape = graph.fact(op.operands[0]).shape if op.kind == "Gather" else ()
    return shape is None or (bool(shape) and -len(shape) <= graph.attr(op, "axis") < len(shape))


def _dtypes(op: Op, graph: Graph) -> list[DType | None]:
    """The element type of each result that is a tensor."""
    known, schema = [graph.fact(result) for result in op.results], graph.opsets.schema_of(op)
    if schema is not None and not all(result.dtype for result in known):
        known = result_types(
            schema, [None if is_absent(x) else graph.fact(x) for x in op.operands], len(known)
        )
    return [result.dtype if result.kind == "tensor" else None for result in known]


def _blank(dtype: DType) -> Tensor:
    return Tensor.of(np.array([""], object) if dtype.kind == "O" else [0], dtype)
