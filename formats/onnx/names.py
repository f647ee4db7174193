"""Gives each value of a graph a name that is unique, and the recorded one where that is free."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, NoneType, StringAttr
from xdsl.ir import Block, Operation, SSAValue

from ...dialects.onnx.node import RESULT_NAMES
from ...ir.internals import ops_of
from .notes import writable


class Names:
    """The names within the main graph or one local function.

    A graph is named whole before its subgraphs, which avoid its names. Sibling subgraphs may share names.
    """

    def __init__(self) -> None:
        self.of: dict[int, str] = {}  # by id, as xDSL hashes a value slowly
        self._scopes: list[list[str]] = []
        self._visible: set[str] = set()
        self._counts: ChainMap[str, int] = (
            ChainMap()
        )  # by scope, so a number is always the lowest that is free

    def enter(self) -> None:
        self._scopes.append([])
        self._counts = self._counts.new_child()

    def leave(self) -> None:
        self._visible.difference_update(self._scopes.pop())
        self._counts = self._counts.parents

    def claim(self, name: str) -> bool:
        if not name or name in self._visible:
            return False
        self._visible.add(name if name.isascii() else writable(name))
        self._scopes[-1].append(name)
        return True

    def fresh(self, stem: str = "") -> str:
        """`stem` if it is free, or else with a number."""
        name = stem
        while not self.claim(name):
            self._counts[stem] = count = self._counts.get(stem, 0) + 1
            name = f"{stem}_{count}"
        return name

    def name_block(self, block: Block, arguments: Sequence[str]) -> None:
        """Names the values that have no name yet. `arguments` has the names recorded for those."""
        wishes: list[tuple[SSAValue, str]] = list(zip(block.args, arguments))
        for op in ops_of(block):
            wishes += zip(op.results, _recorded_names(op))
        names, refused = self.of, []
        for value, name in wishes:
            if type(value.type) is NoneType:
                names[id(value)] = ""
            elif id(value) not in names:
                if self.claim(name):
                    names[id(value)] = name
                else:
                    refused.append((value, name))
        for value, name in refused:
            names[id(value)] = self.fresh(name or value.name_hint or "")


def _recorded_names(op: Operation) -> Sequence[str]:
    recorded = op.attributes.get(RESULT_NAMES)
    if type(recorded) is not ArrayAttr or len(recorded.data) != len(op.results):
        return [""] * len(op.results)
    return [name.data if type(name) is StringAttr else "" for name in recorded.data]
