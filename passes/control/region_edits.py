"""Edits that the rules for If, Loop and Scan share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from xdsl.ir import Attribute, Block, Operation, OpResult, Region

from ...dialects.onnx.node import RESULT_DIMS, RESULT_NAMES
from ..framework.graph import Graph, Op, Value


def yielded_by(block: Block) -> Sequence[Value]:
    assert block.last_op is not None
    return tuple(block.last_op.operands)


def is_inside(value: Value, op: Operation) -> bool:
    """Whether a region of `op` defines `value`."""
    return value.owner is not op and op.is_ancestor(value.owner)


def rebuilt(
    op: Op,
    graph: Graph,
    operands: Sequence[Value],
    blocks: Sequence[Block],
    like: Iterable[OpResult],
    properties: Mapping[str, Attribute] | None = None,
) -> Sequence[Value]:
    """A new operation that takes over the blocks of `op`, with results typed like some of the old ones."""
    for block in blocks:
        assert block.parent is not None
        block.parent.detach_block(block)
    notes = {key: note for key, note in op.attributes.items() if key not in (RESULT_NAMES, RESULT_DIMS)}
    new = type(op).make(
        operands,
        [result.type for result in like],
        op.properties if properties is None else properties,
        notes,
        [Region(block) for block in blocks],
        op.location,
    )
    return graph.insert_unvisited(new).results


def is_seeded(block: Block) -> bool:
    """Copies of a seeded node draw the same numbers, where one node that runs again draws new ones."""
    return any("seed" in op.properties for op in block.walk())


def node_count(graph: Graph, block: Block) -> int:
    """The nodes that a written model would have in `block`, constants aside."""
    return sum(graph.kind(op) not in ("Constant", "NoValue", "Yield") for op in block.walk())
