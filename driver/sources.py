"""Finds the tensors from which a symbolic size can be read, in program order."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterator
from itertools import count
from typing import Literal

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..ir.internals import is_result
from ..values.dim import Dim, Expr, untwinned
from .worklist import Position, Worklist

Key = tuple[str, Dim]
"""Stands for the tensors with an axis of some size, with some element, or with a symbol in an element."""

_START: Position = ()


class Sources:
    """The order is that of the program, not of the visits, so that a second run chooses the same sources.

    A value's fact may have changed since it was filed, so callers check what they find.
    """

    def __init__(self, worklist: Worklist) -> None:
        self._positions = worklist.positions
        self._filed: dict[tuple[Block | None, Key], list[tuple[Position, int, int, SSAValue]]] = {}
        self._places: dict[tuple[Key, SSAValue], Position] = {}
        self._untwinned: dict[Expr, Dim] = {}
        self._tickets = count()

    def key(self, role: Literal["size", "item", "symbol"], dim: Expr) -> Key:
        """One key for `dim` before and after its symbols are known to be positive."""
        if dim not in self._untwinned:
            self._untwinned[dim] = untwinned(dim)
        return role, self._untwinned[dim]

    def file(self, key: Key, value: SSAValue, block: Block | None) -> bool:
        """Whether it is new there."""
        position = self._position(value)
        if position is None or self._places.get((key, value)) is position:
            return False
        self._places[key, value] = position
        entry = position, value.index, next(self._tickets), value  # pyright: ignore[reportAttributeAccessIssue]
        insort(self._filed.setdefault((block, key), []), entry)
        return True

    def in_block(self, key: Key, block: Block | None) -> Iterator[SSAValue]:
        entries, index = self._filed.get((block, key), []), 0
        while index < len(entries):
            position, _, _, value = entries[index]
            if self._position(value) is position:
                index += 1
                yield value
            else:
                del entries[index]

    def before(self, key: Key, op: Operation) -> list[Iterator[SSAValue]]:
        """For each block around `op`, from the outermost, the values there that `op` could use."""
        found: list[Iterator[SSAValue]] = []
        outer: Operation | None = op
        while outer is not None and outer in self._positions:
            if (outer.parent, key) in self._filed:
                found.append(self._earlier(key, outer))
            outer = outer.parent_op()
        return found[::-1]

    def _earlier(self, key: Key, op: Operation) -> Iterator[SSAValue]:
        for value in self.in_block(key, op.parent):
            if is_result(value) and self._positions[value.op] >= self._positions[op]:
                return
            yield value

    def _position(self, value: SSAValue) -> Position | None:
        """None for a value that is gone."""
        if is_result(value):
            return self._positions.get(value.op)
        is_there = (
            isinstance(value, BlockArgument) and value in value.block.args[value.index : value.index + 1]
        )
        return _START if is_there else None
