"""Which nodes are sure to run without an error, so that they may run where the model would not have."""

from __future__ import annotations

from xdsl.ir import Operation

from ...dialects.onnx.operations import OnnxOp
from ...ops.traits import Trait
from ...values import dim
from ...values.fact import Fact
from ..framework.graph import Graph

# Given static shapes and constant parameters, their shape rules have checked all that can go wrong.
_CHECKED_BY_SHAPE = frozenset(
    """Transpose Reshape Flatten Squeeze Unsqueeze Slice Concat Split Expand Tile ConstantOfShape
    MatMul Gemm Softmax LogSoftmax ReduceSum ReduceMean Clip Trilu""".split()
)


def cannot_fail(op: Operation, graph: Graph) -> bool:
    """Judged by what holds where the current operation stands, not by what the node's own region has learned."""
    if not isinstance(op, OnnxOp):
        return False
    inputs = [graph.fact(value) for index, value in enumerate(op.operands) if graph.operand(op, index)]
    if any(known.kind != "tensor" for known in inputs):
        return False
    if op.kind == "Cast":
        return inputs[0].dtype is not None and inputs[0].dtype.kind != "O"
    is_standard_elementwise = "." not in op.kind and graph.has(op, Trait.ELEMENTWISE)
    if op.kind in ("Identity", "Shape", "Size") or (is_standard_elementwise and len(inputs) == 1):
        return True
    if any(known.shape is None or known.dtype is None for known in inputs):
        return False
    if is_standard_elementwise and op.kind != "Clip":
        return _broadcasts(inputs) and (op.kind not in ("Div", "Mod") or _safe_divisor(inputs[1]))
    if op.kind == "Gather":
        size, (lo, hi) = inputs[0].dims[graph.attr(op, "axis")], inputs[1].value_range
        return bool(dim.less(int(hi), size) and dim.at_most(-size, int(lo)))
    if op.kind == "MatMul" and inputs[1].rank == 2 and inputs[0].rank >= 1:
        return inputs[0].dims[-1] == inputs[1].dims[0]
    if op.kind in _CHECKED_BY_SHAPE:
        data = (
            inputs
            if op.kind in ("Concat", "MatMul", "Gemm", "Clip")
            else inputs[: op.kind != "ConstantOfShape"]
        )
        any_size = op.kind in ("Transpose", "Unsqueeze", "Slice")
        return all(any_size or known.static_shape is not None for known in data) and all(
            known.value is not None for known in inputs[len(data) :]
        )
    return False


def _broadcasts(inputs: list[Fact]) -> bool:
    rank = max(known.rank for known in inputs)
    return all(
        len({known.dims[-axis] for known in inputs if axis <= known.rank} - {1}) <= 1
        for axis in range(1, rank + 1)
    )


def _safe_divisor(divisor: Fact) -> bool:
    return divisor.dtype is not None and (divisor.dtype.is_float or divisor.value_range[0] > 0)
