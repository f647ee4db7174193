"""How text is printed. It stands apart so that asking for it imports no printer."""

from __future__ import annotations

from typing import NamedTuple


class Style(NamedTuple):
    """`elides_above`: a tensor with more elements, unless they are all equal, is left out."""

    generic: bool = False
    locations: bool = False
    elides_above: int | None = None


PLAIN = Style()
