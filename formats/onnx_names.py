"""Gives each value of a graph a name that is unique, and the recorded one where that is free."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, NoneType
from xdsl.ir import Block, SSAValue

from ..dialects.attributes import decode
from ..dialects.operations import RESULT_NAMES
from .onnx_notes import writable


class Names:
    """The names within the main graph or one local function.

    A graph is named whole before its subgraphs, which avoid its names. Sibling subgraphs may share names.
    """

    def __init__(self) -> None:
        self.of: dict[SSAValue, str] = {}
        self._scopes: list[list[str]] = []
        self._visible: set[str] = set()
        self._counts: dict[str, int] = {}

    def enter(self) -> None:
        self._scopes.append([])

    def leave(self) -> None:
        self._visible.difference_update(self._scopes.pop())

    def claim(self, name: str) -> bool:
        if not name or name in self._visible:
            return False
        self._visible.add(writable(name))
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
        names = self.of
        late = [(value, name) for value, name in zip(block.args, arguments) if not self._keeps(value, name)]
        for op in block.ops:
            results, recorded = op.results, op.attributes.get(RESULT_NAMES)
            fits = type(recorded) is ArrayAttr and len(recorded.data) == len(results)
            for index, value in enumerate(results):
                if type(value.type) is NoneType:
                    names[value] = ""
                    continue
                name = recorded.data[index].data if fits else ""  # pyright: ignore
                if type(name) is not str:
                    name = decode(recorded)[index]  # pyright: ignore[reportArgumentType]
                if not self._keeps(value, name):
                    late.append((value, name))
        for value, name in late:
            names[value] = self.fresh(name or value.name_hint or "")

    def _keeps(self, value: SSAValue, name: str) -> bool:
        if value not in self.of:
            if not self.claim(name):
                return False
            self.of[value] = name
        return True
