"""Finds sizes of the inputs that a model accepts, such as a mask as long as the cache plus the tokens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeAlias

from ...values.dim import Atom, Dim, Expr, substitute
from ...values.errors import InvalidModelError

Axis: TypeAlias = tuple[str, int]
"""An input's name, and one of its axes."""

Sizes: TypeAlias = dict[Axis, int]

_SCANNED = range(1, 65)
_LONGEST = 1 << 16
_MAX_REPAIRS = 1000


class Relations:
    """`gaps` are expressions that should be 0, in program order. `symbols` are their unknowns.

    `groups` are the axes that share a name. They move together, unless only one alone closes a gap.
    """

    def __init__(
        self, gaps: Sequence[Expr], symbols: Mapping[Axis, Atom], groups: Sequence[Sequence[Axis]]
    ) -> None:
        self._gaps, self._symbols = list(gaps), symbols
        self._group_of: dict[Atom, tuple[Atom, ...]] = {}
        for group in groups:
            atoms = tuple(symbols[axis] for axis in group if axis in symbols)
            self._group_of |= dict.fromkeys(atoms, atoms)
        self._mentions: defaultdict[Atom, list[int]] = defaultdict(list)
        for index, gap in enumerate(self._gaps):
            for atom in gap.symbols:
                self._mentions[atom].append(index)

    def solved(self, sizes: Sizes, fixed: Collection[Axis] = (), wish: Expr | None = None) -> Sizes:
        """`sizes`, changed to close as many gaps as a greedy search can. `wish` is a gap to close first."""
        values: dict[Atom, int] = {atom: sizes[axis] for axis, atom in self._symbols.items()}
        locked = {self._symbols[axis] for axis in fixed if axis in self._symbols}
        if wish is not None and (move := self._best_move(wish, 0, values, locked)):
            values |= move
            locked |= move.keys()
        repairs = 0
        for index, gap in enumerate(self._gaps):
            if repairs < _MAX_REPAIRS and _value(gap, values):
                values |= self._best_move(gap, index, values, locked)
                repairs += 1
        return sizes | {axis: values[atom] for axis, atom in self._symbols.items()}

    def _best_move(
        self, gap: Expr, index: int, values: dict[Atom, int], locked: set[Atom]
    ) -> dict[Atom, int]:
        """It reopens the fewest of the gaps before `index`, and then leaves the fewest open after it."""

        def cost(move: dict[Atom, int]) -> tuple[int, ...]:
            after, touched = values | move, {at for atom in move for at in self._mentions[atom]}
            changes = [
                (at, _is_open(self._gaps[at], after) - _is_open(self._gaps[at], values)) for at in touched
            ]
            splits_a_name = len(move) < len(self._group_of[next(iter(move))])
            return sum(n for at, n in changes if at < index), splits_a_name, sum(n for _, n in changes)

        atoms = gap.symbols[::-1]
        choices = dict.fromkeys([*(self._group_of[atom] for atom in atoms), *((atom,) for atom in atoms)])
        moves = (
            move for chosen in choices if locked.isdisjoint(chosen) for move in _roots(gap, chosen, values)
        )
        return min(moves, key=cost, default={})


def _roots(gap: Expr, atoms: Sequence[Atom], values: dict[Atom, int]) -> Iterator[dict[Atom, int]]:
    """One size for all of `atoms` that closes the gap, if one is found. Most gaps are nearly linear."""
    near = {atom: values[atom] for atom in gap.symbols}

    def at(size: int) -> int | None:
        return _value(gap, near | {atom: size for atom in atoms if atom in near})

    guess, low, high = 0, at(_SCANNED.stop), at(2 * _SCANNED.stop)
    if low is not None and high is not None and low != high:
        guess = _SCANNED.stop - low * _SCANNED.stop // (high - low)
    for size in (guess, *_SCANNED, *range(guess - 8, guess + 9)):
        if 0 < size <= _LONGEST and at(size) == 0:
            yield dict.fromkeys(atoms, size)
            return


def _is_open(gap: Expr, values: Mapping[Atom, Dim]) -> bool:
    return _value(gap, values) != 0


def _value(gap: Expr, values: Mapping[Atom, Dim]) -> int | None:
    try:
        value = substitute(gap, values)
    except (InvalidModelError, ZeroDivisionError):
        return None
    return value if isinstance(value, int) else None
