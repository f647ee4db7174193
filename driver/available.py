"""Finds values that are already computed where an operation stands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..ir.internals import is_result
from .worklist import Worklist


class Available:
    """Values filed under keys. An entry may be out of date, so callers check what they find."""

    def __init__(self, worklist: Worklist, root: Operation) -> None:
        self._positions = worklist.positions
        self._root = root
        self.top_blocks = {block for region in root.regions for block in region.blocks}
        self._filed: defaultdict[Block | None, dict[Hashable, dict[SSAValue, None]]] = defaultdict(dict)

    def is_new(self, key: Hashable, op: Operation) -> bool:
        """A quick test for the common case: `op` stands in the root, where nothing is filed under `key`."""
        block = op.parent
        return block in self.top_blocks and key not in self._filed[block]

    def file(self, key: Hashable, value: SSAValue, block: Block | None) -> None:
        self._filed[block].setdefault(key, {})[value] = None

    def drop(self, key: Hashable, value: SSAValue, block: Block | None) -> None:
        by_key = self._filed[block]
        filed = by_key.get(key)
        if filed is not None:
            filed.pop(value, None)
            if not filed:
                del by_key[key]

    def in_block(self, key: Hashable, block: Block | None) -> list[SSAValue]:
        """The live values filed in this very block, wherever they stand in it."""
        filed = self._filed[block].get(key)
        if filed is None:
            return []
        for value in [value for value in filed if not self._lives_in(value, block)]:
            del filed[value]
        return list(filed)

    def before(self, key: Hashable, op: Operation) -> list[SSAValue]:
        """The live values that `op` could use, those of outer blocks first."""
        found: list[SSAValue] = []
        outer: Operation | None = op
        while outer is not None and outer is not self._root and (block := outer.parent) is not None:
            if key in self._filed[block]:
                found[:0] = [value for value in self.in_block(key, block) if self._reaches(value, op)]
            outer = block.parent and block.parent.parent
        return found

    def _reaches(self, value: SSAValue, op: Operation) -> bool:
        return not is_result(value) or (
            self._positions[value.op] < self._positions[op]
            and not (value.op.regions and value.op.is_ancestor(op))
        )

    def _lives_in(self, value: SSAValue, block: Block | None) -> bool:
        if is_result(value):
            return value.op.parent is block and value.op in self._positions
        return (
            block is not None
            and isinstance(value, BlockArgument)
            and value in block.args[value.index : value.index + 1]
        )
