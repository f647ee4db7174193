"""Checks diagnostics against `// expected-error {{...}}` comments, as mlir-opt's --verify-diagnostics does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

_COMMENT = re.compile(
    r"expected-(error|remark|warning|note)(-re)?\s*(?:@\s*([+-]\d+|above|below|unknown))?\s*\{\{(.*)\}\}\s*$"
)


class Diagnostic(NamedTuple):
    severity: str
    place: str | None
    text: str

    @property
    def line(self) -> int | None:
        found = re.search(r":(\d+):\d+$", self.place or "")
        return int(found[1]) if found else None


class _Expectation(NamedTuple):
    severity: str
    line: int | None
    pattern: str
    quoted: str
    written_on: int


def _expectations(text: str, first_line: int) -> list[_Expectation]:
    lines = text.split("\n")
    matches = [_COMMENT.search(line.partition("//")[2]) for line in lines]
    found = []
    for index, match in enumerate(matches):
        if match is None:
            continue
        severity, is_regex, where, quoted = match.groups()
        target = index
        if where in ("above", "below"):
            while 0 <= target < len(lines) and matches[target]:
                target += 1 if where == "below" else -1
        elif where and where != "unknown":
            target += int(where)
        pieces = re.split(r"\{\{(.*?)\}\}", quoted) if is_regex else [quoted]
        pattern = "".join(f"(?:{piece})" if n % 2 else re.escape(piece) for n, piece in enumerate(pieces))
        line = None if where == "unknown" else first_line + target
        found.append(_Expectation(severity, line, pattern, quoted, first_line + index))
    return found


def unmet(text: str, name: str, first_line: int, diagnostics: Sequence[Diagnostic]) -> list[str]:
    """A message for each error that no comment expects, and for each comment that nothing meets."""
    waiting, problems = _expectations(text, first_line), []
    for diagnostic in diagnostics:
        for expectation in waiting:
            if expectation.severity == diagnostic.severity and expectation.line in (None, diagnostic.line):
                try:
                    if re.search(expectation.pattern, diagnostic.text):
                        waiting.remove(expectation)
                        break
                except re.error as error:
                    return [f"{name}:{expectation.written_on}: error: bad regular expression: {error}"]
        else:
            if diagnostic.severity == "error":
                problems.append(f"{diagnostic.place or name}: error: unexpected error: {diagnostic.text}")
    return problems + [
        f"{name}:{left.written_on}: error: the expected {left.severity} {left.quoted!r} was not produced"
        for left in waiting
    ]
