"""Says for each NMS what was fused with it, or what is in the way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialects.onnx.diagnostics import describe, place_of
from ...driver.bookkeeping import operations_in
from ...driver.report import Remark
from ...ops.traits import Trait
from ...values.errors import InputError
from ..batching import LOOP_IS_FASTER
from ..framework.graph import Graph
from . import SELECTING
from .raising import EXPANDED_AGAIN, REPORTED

_STRICT = "note: --require-fusion makes this an error"
_COMPARING = ("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "And", "Or", "Not")
_WORK_ON_ROWS = ("ArgMax", "ArgMin", "LogSoftmax", "Softmax")


def suppressions(module: ModuleOp) -> list[Operation]:
    return [op for op in module.walk() if getattr(op, "kind", None) in SELECTING]


def outcomes(module: ModuleOp, remarks: Sequence[Remark]) -> Iterator[str]:
    """A line for each NMS of an optimised module, from the remarks of the run."""
    missed = {
        remark.node: remark for remark in remarks if remark.kind == "missed" and remark.rule in REPORTED
    }
    for op in suppressions(module):
        loop = op.parent_op()
        while loop is not None and getattr(loop, "kind", None) not in ("Loop", "Scan"):
            loop = loop.parent_op()
        own, kind = missed.get(describe(op)), getattr(op, "kind", None)
        if loop is not None:
            remark = missed.get(describe(loop))
            text = f"stays in {describe(loop)}" + (f": {remark.message}" if remark else "")
        elif kind == "NonMaxSuppression":
            text = "not fused" + (f": {own.message}" if own else "")
        else:
            is_cut = any(_cuts_padding(use.operation, op.results[3]) for use in op.results[3].uses)
            text = "fused with " + (
                "the decoding of its boxes, and " if kind == "detection.postprocess" else ""
            )
            text += "the choice of its rows, which are " + ("cut to their count" if is_cut else "padded")
            text += (
                f"; the decoding is left outside: {own.message}"
                if own and own.rule == "fuse_postprocess"
                else ""
            )
        yield f"{describe(op)}: {text}"


def _cuts_padding(op: Operation, count: SSAValue) -> bool:
    """Whether `op` slices to `count`, or makes of it the mask of a NonZero."""
    kind = getattr(op, "kind", None)
    if kind in ("Unsqueeze", "Less"):
        return any(_cuts_padding(use.operation, op.results[0]) for use in op.results[0].uses)
    return kind == "NonZero" or (kind == "Slice" and count is not op.operands[0])


def require_fusion(module: ModuleOp, remarks: Sequence[Remark]) -> None:
    """Raises if an optimised module has no NMS, or the remarks of the run tell of a missed fusion."""
    by_choice = EXPANDED_AGAIN, LOOP_IS_FASTER
    missed = [r for r in remarks if r.kind == "missed" and r.rule in REPORTED and r.message not in by_choice]
    if missed:
        raise InputError(str(missed[0]), *map(str, missed[1:]), _STRICT, place=missed[0].place)
    if not suppressions(module):
        raise InputError("the model has no NMS operator, so there is nothing to fuse", _STRICT)


def refuse_work_on_all_boxes(graph: Graph) -> None:
    """Raises if more than a threshold and a best score is computed for all boxes, between the network and an NMS."""
    from ..batching.filters import is_filtered_size
    from .survivors.picking import is_large

    from_data: set[SSAValue] = set()
    for op in operations_in(graph.root):
        reads_data = any(x in from_data or isinstance(x, BlockArgument) for x in op.operands)
        from_data.update(op.results if reads_data and graph.kind(op) not in ("Shape", "Size") else ())

    def is_for_all_boxes(value: SSAValue) -> bool:
        return is_large(value, graph) and not any(map(is_filtered_size, graph.fact(value).dims))

    for nms in (op for op in operations_in(graph.root) if graph.kind(op) in SELECTING):
        pending, seen = list(nms.operands), set()
        while pending:
            op = getattr(value := pending.pop(), "op", None)
            if op is None or value in seen or value not in from_data or graph.kind(op) in SELECTING:
                continue
            seen.add(value)
            if _is_work(op, graph) and is_for_all_boxes(
                op.operands[0] if graph.kind(op) in _WORK_ON_ROWS else value
            ):
                raise InputError(
                    f"{describe(nms)}: {describe(op)} is left outside it, and computed for all boxes",
                    _STRICT,
                    place=place_of(op),
                )
            if not graph.has(op, Trait.WEIGHTED_SUM) and graph.kind(op) != "TopK":
                pending += op.operands


def _is_work(op: Operation, graph: Graph) -> bool:
    kind = graph.kind(op)
    readers = {graph.kind(user) for user in graph.users(op.results[0])}
    if (kind, readers) in (("Mul", {"ReduceMax"}), ("Add", {"GreaterOrEqual"})):
        return False  # part of reading the best score, or of the threshold on a Softmax's logits
    return kind in _WORK_ON_ROWS or (graph.has(op, Trait.ELEMENTWISE) and kind not in _COMPARING)
