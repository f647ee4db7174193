"""Prepares an NMS as torchvision exports it: with no limit of its own, behind a test for no boxes."""

from __future__ import annotations

from xdsl.ir import Block, Operation

from ...values import dim
from ..control.region_edits import yielded_by
from ..framework.graph import Graph, Op, Value

# What torchvision does to keep the classes apart, none of which fails when there are no boxes.
_SAFE_WITHOUT_BOXES = "Add Cast Constant Mul NoValue NonMaxSuppression ReduceMax Unsqueeze Yield".split()


def rows_needed(value: Value, graph: Graph) -> int | None:
    """k, if only the first k elements on axis 0 of `value` have an effect."""
    needs = [_rows_read(reader, value, graph) for reader in graph.users(value)]
    return None if None in needs or not needs else max(need or 0 for need in needs)


def _rows_read(reader: Operation, value: Value, graph: Graph) -> int | None:
    parent = reader.parent_op()
    if graph.kind(reader) == "Yield" and parent is not None and graph.kind(parent) == "If":
        results = [result for result, yielded in zip(parent.results, reader.operands) if yielded is value]
        return rows_needed(results[0], graph) if len(results) == 1 else None
    op = graph.producer(next(iter(reader.results), None))
    if op is None or value in op.operands[1:]:
        return None
    if op.kind == "Slice" and graph.ints(op, "axes", (0,)) == (0,):
        starts, ends = graph.ints(op, "starts"), graph.ints(op, "ends")
        is_prefix = starts == (0,) and graph.ints(op, "steps", (1,)) == (1,)
        return ends[0] if is_prefix and ends and ends[0] >= 0 else None
    return rows_needed(op.results[0], graph) if _keeps_rows(op, graph) else None


def _keeps_rows(op: Op, graph: Graph) -> bool:
    """Whether it works on each row by itself, and so on any number of them."""
    if op.kind in ("Cast", "Identity"):
        return True
    if op.kind == "Reshape":
        return graph.ints(op, "shape") == (-1,) and dim.product(graph.fact(op.operands[0]).dims[1:]) == 1
    axes = (graph.attr(op, "axis"),) if op.kind == "Gather" else graph.ints(op, "axes")
    if op.kind not in ("Gather", "Slice", "Squeeze") or graph.fact(op.operands[0]).rank != 2:
        return False
    return axes in ((1,), (-1,)) and all(graph.fact(value).value is not None for value in op.operands[1:])


def guarded_branch(op: Op, graph: Graph) -> Block | None:
    """The else branch of `if no boxes: nothing, else: nms(boxes)`, which gives nothing then too."""
    test = graph.producer(op.operands[0], "Equal")
    empty, selecting = (region.block for region in op.regions)
    if test is None or graph.scalar(test.operands[1]) != 0 or len(op.results) != 1:
        return None
    (nothing,), (rows,) = yielded_by(empty), yielded_by(selecting)
    if graph.fact(nothing).shape != (0,) or graph.fact(rows).rank != 1:
        return None
    columns = []
    while (step := graph.producer(rows)) is not None and _keeps_rows(step, graph):
        columns.append(step)
        rows = step.operands[0]
    nms, size = graph.producer(rows, "NonMaxSuppression"), graph.fact(test.operands[0]).item
    if nms is None or size is None:
        return None
    boxes = graph.fact(nms.operands[0]).dims[1]
    if size not in (boxes, 4 * boxes):
        return None
    for inner in selecting.ops:
        if inner not in columns and graph.kind(inner) not in _SAFE_WITHOUT_BOXES:
            return None
    return selecting
