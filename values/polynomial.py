"""The normal form of symbolic sizes: interned polynomials over atoms. `dim` has their algebra."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, NoReturn, TypeAlias

Dim: TypeAlias = "int | Expr"
Bound: TypeAlias = int | float  # the only floats are the two infinities
Monomial: TypeAlias = "tuple[Atom, ...]"

MAX_SIZE = 2**31 - 1
"""An axis whose size is unknown is taken to be no longer than this."""

MAX_WEIGHT = 256
"""An expression with more atoms than this is replaced by a fresh symbol with its bounds."""

MAX_NESTING = 32
"""So is a function that is nested deeper than this, as each level takes several of Python's frames."""

_HUGE = 1 << 200
_serials = itertools.count(0, 2)  # the odd numbers are for positive twins
_serial = attrgetter("serial")


class Atom:
    """A factor that is no sum or product: a symbol, or a function such as `min` of two `Dim`s."""

    __slots__ = (
        "_expr",
        "args",
        "at_most",
        "hi",
        "interned",
        "is_size",
        "kind",
        "lo",
        "name",
        "nesting",
        "provisional",
        "serial",
        "symbols",
        "twin_of",
        "weight",
    )

    def __init__(self, kind: str, args: tuple[Dim, ...], lo: Bound, hi: Bound) -> None:
        self.kind, self.args, self.lo, self.hi = kind, args, lo, hi
        self.serial = next(_serials)
        # An expression is interned in its youngest atom, so that no table outlives its symbols.
        self.interned: dict[Any, Any] = {}
        self.symbols: tuple[Atom, ...] = () if args else (self,)
        self.weight = self.nesting = 1
        self.provisional = False
        for arg in args:
            if isinstance(arg, Expr):
                self.symbols = _union(self.symbols, arg.symbols)
                self.weight += arg.weight
                self.nesting = max(self.nesting, arg.nesting + 1)
                self.provisional |= arg.provisional
        self.name: str | None = None
        self.at_most: Expr | None = None
        self.is_size = True
        self.twin_of: Atom | None = None  # see `positive_twin`
        self._expr: Expr | None = None

    @property
    def expr(self) -> Expr:
        if self._expr is not None:
            return self._expr
        found = _intern((((self,), 1),), 0)
        self._expr = found if found.atom is self else None  # a stand-in is new each time
        return found


class Expr:
    """A polynomial that is no plain int. Equal ones are one object, so `==` means "provably equal".

    It has no order and no truth value: `dim.equal` and `dim.at_most` also answer "unknown".
    """

    __slots__ = (
        "atom",
        "constant",
        "hi",
        "lo",
        "nesting",
        "proofs",
        "provisional",
        "simplest",
        "symbols",
        "terms",
        "weight",
    )

    def __init__(self, terms: tuple[tuple[Monomial, int], ...], constant: int) -> None:
        self.terms, self.constant = terms, constant
        self.proofs: dict[int, bool] | None = None  # by depth, whether it was shown not to be negative
        self.simplest: Dim | None = None  # what `dim.simplified` found
        symbols: tuple[Atom, ...] = ()
        weight = nesting = 0
        provisional = False
        least: Bound = constant
        most: Bound = constant
        for monomial, coefficient in terms:
            lo = hi = coefficient
            for atom in monomial:
                lo, hi = interval_product(lo, hi, atom.lo, atom.hi)
                symbols = _union(symbols, atom.symbols)
                weight, nesting = weight + atom.weight, max(nesting, atom.nesting)
                provisional |= atom.provisional
            least, most = least + lo, most + hi
        self.symbols: tuple[Atom, ...] = symbols
        self.weight, self.nesting, self.provisional = weight, nesting, provisional
        self.lo, self.hi = _tame(least, most)
        monomial, coefficient = terms[0]
        # Set where the whole expression is one atom.
        self.atom = monomial[0] if len(terms) == len(monomial) == coefficient == 1 and not constant else None

    def __add__(self, other: Dim) -> Dim:
        if not isinstance(other, Expr):
            return _intern(self.terms, self.constant + int(other)) if other else self
        terms = dict(self.terms)
        for monomial, coefficient in other.terms:
            terms[monomial] = terms.get(monomial, 0) + coefficient
        return from_terms(terms, self.constant + other.constant)

    def __mul__(self, other: Dim) -> Dim:
        if not isinstance(other, Expr):
            factor = int(other)
            if factor in (0, 1):
                return self if factor else 0
            return _intern(tuple([(m, c * factor) for m, c in self.terms]), self.constant * factor)
        if self.weight * len(other.terms) + other.weight * len(self.terms) > 4 * MAX_WEIGHT:
            return _stand_in((self, other), *interval_product(self.lo, self.hi, other.lo, other.hi))
        terms: dict[Monomial, int] = {}
        for left, a in terms_of(self).items():
            for right, b in terms_of(other).items():
                monomial = tuple(sorted(left + right, key=_serial))
                terms[monomial] = terms.get(monomial, 0) + a * b
        return from_terms(terms, terms.pop((), 0))

    def __radd__(self, other: Dim) -> Dim:
        return self + other

    def __rmul__(self, other: Dim) -> Dim:
        return self * other

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        if not isinstance(other, Expr):
            return _intern(self.terms, self.constant - int(other)) if other else self
        if self.terms == other.terms:
            return self.constant - other.constant
        terms = dict(self.terms)
        for monomial, coefficient in other.terms:
            terms[monomial] = terms.get(monomial, 0) - coefficient
        return from_terms(terms, self.constant - other.constant)

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _algebra().floor_div(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return _algebra().floor_div(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return _algebra().mod(self, other)

    def __rmod__(self, other: Dim) -> Dim:
        return _algebra().mod(other, self)

    def __bool__(self) -> NoReturn:
        raise TypeError(f"the symbolic size {self} has no truth value")

    def __repr__(self) -> str:
        return render(self, lambda symbol: symbol.name or "?")


@cache
def _algebra() -> Any:
    from . import dim

    return dim


def symbol(
    name: str | None = None,
    lo: Bound = 0,
    hi: Bound = MAX_SIZE,
    *,
    at_most: Dim | None = None,
    is_size: bool = True,
    provisional: bool = False,
) -> Expr:
    """A new unknown, distinct from all others whatever its name.

    `is_size` is false for an integer read from data, on which arithmetic may overflow.
    """
    atom = Atom("symbol", (), lo, hi if at_most is None else min(hi, bounds(at_most)[1]))
    atom.name, atom.is_size, atom.provisional = name, is_size, provisional
    if isinstance(at_most, Expr) and not at_most.provisional:
        atom.at_most = at_most
    return atom.expr


def positive_twin(atom: Atom) -> Expr:
    """A symbol for the same quantity as `atom`, once that is known to be at least 1.

    It counts as just older than `atom`, so that an equality of the two is solved for `atom`.
    """
    if "positive" not in atom.interned:
        twin = atom.interned["positive"] = Atom("symbol", (), 1, atom.hi)
        twin.serial, twin.twin_of = atom.serial - 1, atom
        twin.name, twin.is_size, twin.at_most = atom.name, atom.is_size, atom.at_most
    return atom.interned["positive"].expr


def function(kind: str, a: Dim, b: Dim, lo: Bound, hi: Bound) -> Dim:
    """The atom `kind(a, b)`, of which at least one argument is symbolic."""
    if lo == hi:
        return int(lo)
    table = max([arg.symbols[-1] for arg in (a, b) if isinstance(arg, Expr)], key=_serial).interned
    atom = table.get((kind, a, b))
    if atom is None:
        atom = table[kind, a, b] = Atom(kind, (a, b), lo, hi)
    return atom.expr if atom.nesting <= MAX_NESTING else _stand_in((atom.expr,), lo, hi)


def bounds(dim: Dim) -> tuple[Bound, Bound]:
    return (dim.lo, dim.hi) if isinstance(dim, Expr) else (dim, dim)


def terms_of(dim: Dim) -> dict[Monomial, int]:
    """Coefficients by monomial; the constant's monomial is empty."""
    terms, constant = (dict(dim.terms), dim.constant) if isinstance(dim, Expr) else ({}, dim)
    if constant:
        terms[()] = constant
    return terms


def from_terms(terms: dict[Monomial, int], constant: int) -> Dim:
    kept = [term for term in terms.items() if term[1]]
    if len(kept) > 1:
        kept.sort(key=lambda term: monomial_order(term[0]))
    return _intern(tuple(kept), constant) if kept else constant


def monomial_order(monomial: Monomial) -> tuple[int, list[int]]:
    """Higher degrees first, then older atoms. Multiplication keeps this order."""
    return -len(monomial), list(map(_serial, monomial))


def interval_product(a_lo: Bound, a_hi: Bound, b_lo: Bound, b_hi: Bound) -> tuple[Bound, Bound]:
    if a_lo >= 0 and b_lo >= 0 and a_hi > 0 and b_hi > 0:
        return _tame(a_lo * b_lo, a_hi * b_hi)
    corners = [a * b if a and b else 0 for a in (a_lo, a_hi) for b in (b_lo, b_hi)]
    return _tame(min(corners), max(corners))


def _tame(lo: Bound, hi: Bound) -> tuple[Bound, Bound]:
    """Widens huge bounds, which could not be added to an infinity."""
    if -_HUGE <= lo <= hi <= _HUGE:
        return lo, hi
    return (-math.inf if lo < -_HUGE else min(lo, _HUGE)), (math.inf if hi > _HUGE else max(hi, -_HUGE))


def _union(a: tuple[Atom, ...], b: tuple[Atom, ...]) -> tuple[Atom, ...]:
    if not a or a[-1].serial < b[0].serial:
        return a + b
    return a if a == b else tuple(sorted({*a, *b}, key=_serial))


def _stand_in(parts: tuple[Expr, ...], lo: Bound, hi: Bound) -> Expr:
    is_size = all(atom.is_size for part in parts for atom in part.symbols)
    return symbol(None, lo, hi, is_size=is_size, provisional=True)


def _intern(terms: tuple[tuple[Monomial, int], ...], constant: int) -> Expr:
    youngest = terms[0][0][-1]
    for monomial, _ in terms:
        if monomial[-1].serial > youngest.serial:
            youngest = monomial[-1]
    found = youngest.interned.get((terms, constant))
    if found is None:
        found = Expr(terms, constant)
        if found.weight > MAX_WEIGHT:
            return _stand_in((found,), found.lo, found.hi)
        youngest.interned[terms, constant] = found
    return found


def render(dim: Dim, name_of: Callable[[Atom], str]) -> str:
    """`dim` as text such as `batch*(seq + 1)//2`, with the given names for its symbols."""
    if not isinstance(dim, Expr):
        return str(dim)

    def operand(arg: Dim) -> str:
        plain = not isinstance(arg, Expr) or (arg.atom is not None and arg.atom.kind not in _INFIX)
        return render(arg, name_of) if plain else f"({render(arg, name_of)})"

    def factor(atom: Atom, alone: bool) -> str:
        if atom.kind == "symbol":
            name = name_of(atom)
            # An exporter's name may itself be a formula, such as "past + 1".
            return name if dim.atom is atom or name == "?" or name.isidentifier() else f"({name})"
        if atom.kind in _INFIX:
            text = _INFIX[atom.kind].join(map(operand, atom.args))
            return text if alone else f"({text})"
        return f"{atom.kind}({', '.join(render(arg, name_of) for arg in atom.args)})"

    text = ""
    for monomial, coefficient in terms_of(dim).items():
        factors = [factor(atom, alone=len(monomial) == 1 and coefficient == 1) for atom in monomial]
        if abs(coefficient) != 1 or not monomial:
            factors.insert(0, str(abs(coefficient)))
        sign = (" - " if coefficient < 0 else " + ") if text else "-" * (coefficient < 0)
        text += sign + "*".join(factors)
    return text


_INFIX = {"div": "//", "mod": "%"}
