"""Gives each subgraph its own copy of the small constants that it only yields.

A subgraph's output must be its own value, and an initializer is a node less than an Identity. The copies are
made anew by every run, in one place and without names, so that a second run writes the same file.
"""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Operation

from ...dialects.onnx.operations import ConstantOp, YieldOp
from .graph import Graph

_MAX_COPIED_BYTES = 256


def copy_yielded_constants(operations: Iterable[Operation], graph: Graph) -> None:
    """Call it once the driver is done, which would merge the copies again."""
    sources: dict[Operation, None] = {}
    for last in operations:
        if not isinstance(last, YieldOp) or last.parent is None:
            continue
        operands, kept = list(last.operands), set()
        for index, value in enumerate(operands):
            source = value.owner
            if (
                not isinstance(source, ConstantOp)
                or not source.tensor
                or source.tensor.nbytes > _MAX_COPIED_BYTES
            ):
                continue
            is_own = source.parent is last.parent and value not in kept
            if is_own and graph.find_user(value, lambda user: not isinstance(user, YieldOp)):
                kept.add(value)
                continue
            copy = ConstantOp.of(source.tensor)
            last.parent.insert_op_before(copy, last)
            operands[index], sources[source] = copy.results[0], None
        last.operands = operands
    for source in filter(graph.is_dead, sources):
        graph.discard(source)
