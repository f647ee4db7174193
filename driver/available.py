"""Finds values that are already computed where an operation stands."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..ir.internals import is_result
from .worklist import Worklist


class Available:
    """Values filed under keys. An entry may be out of date, so callers check what they find."""

    def __init__(self, worklist: Worklist, root: Operation) -> None:
        self._positions = worklist.positions
        self._root = root
        self._filed: dict[Hashable, dict[Block | None, dict[SSAValue, None]]] = {}

    def has(self, key: Hashable) -> bool:
        """False if nothing is filed under `key` in any block, which is the common case."""
        return key in self._filed

    def file(self, key: Hashable, value: SSAValue, block: Block | None) -> None:
        self._filed.setdefault(key, {}).setdefault(block, {})[value] = None

    def drop(self, key: Hashable, value: SSAValue, block: Block | None) -> None:
        by_block = self._filed.get(key)
        if by_block is not None and (filed := by_block.get(block)) is not None:
            filed.pop(value, None)
            if not filed:
                del by_block[block]
                if not by_block:
                    del self._filed[key]

    def in_block(self, key: Hashable, block: Block | None) -> list[SSAValue]:
        """The live values filed in this very block, wherever they stand in it."""
        by_block = self._filed.get(key)
        filed = by_block.get(block) if by_block else None
        if not filed:
            return []
        for value in [value for value in filed if not self._lives_in(value, block)]:
            del filed[value]
        return list(filed)

    def before(self, key: Hashable, op: Operation) -> Iterator[SSAValue]:
        """The live values that `op` could use, those of outer blocks first."""
        by_block = self._filed.get(key)
        if by_block is None:
            return
        blocks: list[Block] = []
        outer: Operation | None = op
        while outer is not None and outer is not self._root and outer.parent is not None:
            block = outer.parent
            if block in by_block:
                blocks.append(block)
            outer = block.parent and block.parent.parent
        for block in reversed(blocks):
            for value in self.in_block(key, block):
                if not is_result(value) or (
                    self._positions[value.op] < self._positions[op]
                    and not (value.op.regions and value.op.is_ancestor(op))
                ):
                    yield value

    def _lives_in(self, value: SSAValue, block: Block | None) -> bool:
        if is_result(value):
            return value.op.parent is block and value.op in self._positions
        return (
            block is not None
            and isinstance(value, BlockArgument)
            and value in block.args[value.index : value.index + 1]
        )
