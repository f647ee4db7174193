"""Chooses the text that stands for each symbolic size in a written model.

Runtimes take sizes with one label to be equal, and onnxruntime shares buffers by that. So two sizes get the
same label only if they are proved equal, even where the model's inputs use one name for both.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import count

from ....values.dim import Atom, Dim, Expr, substitute, untwinned
from ....values.errors import InvalidModelError
from ....values.fact import VARYING
from ....values.polynomial import render

_LONGEST_FORMULA = 120


class SizeLabels:
    """`outputs` has the labels that the model gives its outputs, each with the size that it stands for."""

    def __init__(
        self, inputs: Iterable[str], outputs: Mapping[str, Dim | None], sizes: Iterable[Dim]
    ) -> None:
        self._input_names = set(inputs)
        self._owners = {
            label: untwinned(size) if isinstance(size, Expr) else size
            for label, size in outputs.items()
            if label not in self._input_names
        }
        self._labels: dict[Dim, str] = {}
        self._first_of_name: dict[str, Atom] = {}
        self._numbers: dict[str, count[int]] = {}
        # Where several sizes would be spelt alike, the one that is written most often gets the plain spelling.
        for size, _ in Counter(sizes).most_common():
            if isinstance(size, Expr) and all(atom.name for atom in size.symbols):
                self.text(size)

    def text(self, size: Dim) -> str:
        if not isinstance(size, Expr):
            return str(size)
        if size is VARYING:
            return ""
        if size not in self._labels:
            if (original := untwinned(size)) is not size:
                return self._labels.setdefault(size, self.text(original))
            label = self._labels[size] = self._choose(size)
            self._owners[label] = size
        return self._labels[size]

    def _choose(self, size: Expr) -> str:
        plain = self._by_names(size)
        if not isinstance(plain, Expr):
            return self._numbered("s", 0, size)
        if plain.atom is not None and plain.atom.kind == "symbol":
            formula = plain.atom.name
        else:
            formula = render(plain, lambda atom: atom.name or self.text(atom.expr))
            # An exporter's name may look like a formula, and mean another size.
            if formula in self._input_names or len(formula) > _LONGEST_FORMULA:
                formula = None
        if formula is None:
            return self._numbered("s", 0, size)
        if self._owners.get(formula, size) is size:
            return formula
        return self._numbered(f"{formula}_" if formula.isidentifier() else f"({formula})_", 2, size)

    def _by_names(self, size: Expr) -> Dim | None:
        """What `size` would be if sizes of one name were equal, which is shorter to read."""
        firsts = {atom: self._first_of_name.setdefault(atom.name, atom) for atom in size.symbols if atom.name}
        try:
            return substitute(size, {atom: first.expr for atom, first in firsts.items() if first is not atom})
        except InvalidModelError:
            return None

    def _numbered(self, stem: str, first: int, size: Expr) -> str:
        labels = (f"{stem}{number}" for number in self._numbers.setdefault(stem, count(first)))
        return next(
            label
            for label in labels
            if label not in self._input_names and self._owners.get(label, size) is size
        )
