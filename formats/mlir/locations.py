"""The `loc(...)` that text gives. It is kept as text, beside the place in the file that errors need."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import FileLineColLoc
from xdsl.ir import Attribute

from ...dialects.onnx.diagnostics import set_origin
from ...dialects.onnx.strings import STRING

_MAX_LENGTH = 4096  # aliases that nest could grow without end
_BRACKETS = re.compile(rf"{STRING}|//.*|[()]")
_COMMENT = re.compile(rf"({STRING})|//.*")
_ALIAS = re.compile(rf"{STRING}|#[\w$.-]+")


def closing_bracket(text: str, start: int) -> int | None:
    depth = 0
    for match in _BRACKETS.finditer(text, start):
        depth += (match[0] == "(") - (match[0] == ")")
        if depth == 0:
            return match.start()
    return None


class GivenLocations:
    """An operation may name an alias that is defined after it, so all are resolved at the end."""

    def __init__(self) -> None:
        self._spelling: dict[int, tuple[FileLineColLoc, str]] = {}

    def add(self, place: FileLineColLoc, text: str) -> None:
        self._spelling[id(place)] = place, text

    def move(self, old: Attribute, new: FileLineColLoc) -> None:
        if entry := self._spelling.pop(id(old), None):
            self.add(new, entry[1])

    def resolve(self, aliases: dict[str, Attribute]) -> None:
        expanded: dict[str, str] = {}

        def replacement(match: re.Match[str]) -> str:
            if match[0] not in expanded and match[0] in aliases:  # metadata of a fused location
                alias = aliases[match[0]]
                expanded[match[0]] = "unknown" if id(alias) in self._spelling else str(alias)
            return expanded.get(match[0], match[0] if match[0][0] == '"' or "." in match[0] else "unknown")

        def expand(text: str) -> str:
            text = _COMMENT.sub(lambda match: match[1] or "", text).strip()
            text = _ALIAS.sub(replacement, text).replace("\n", " ")
            return text if len(text) <= _MAX_LENGTH else "unknown"

        for name, alias in aliases.items() if self._spelling else ():
            if entry := self._spelling.get(id(alias)):
                expanded[name] = expand(entry[1])
        for place, text in self._spelling.values():
            set_origin(place, expand(text))
