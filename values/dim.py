"""The algebra of symbolic sizes. A `Dim` is an int or an `Expr`; `+ - * // %` work on both.

Comparisons answer True, False or None for unknown.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import partial

from .errors import InvalidModelError
from .polynomial import (
    MAX_SIZE,
    Atom,
    Bound,
    Dim,
    Expr,
    Monomial,
    bounds,
    from_terms,
    function,
    monomial_order,
    positive_twin,
    symbol,
    terms_of,
)

__all__ = [
    "MAX_SIZE",
    "Atom",
    "Bound",
    "Dim",
    "Expr",
    "assume_equal",
    "at_most",
    "bounds",
    "broadcast",
    "ceil_div",
    "equal",
    "exact_div",
    "floor_div",
    "fresh",
    "less",
    "maximum",
    "minimum",
    "mod",
    "product",
    "simplified",
    "substitute",
    "symbol",
]

LESSONS: ContextVar[list[tuple[Dim, Dim]] | None] = ContextVar("lessons", default=None)
"""Where `assume_equal` reports, while a driver listens."""

_PROOF_DEPTH = 4
_HEAVY = 64  # the search for a proof takes time exponential in its depth


def fresh(lo: Bound = 0, hi: Bound = MAX_SIZE, *, at_most: Dim | None = None, is_size: bool = True) -> Dim:
    """A size that a shape rule cannot know. The driver swaps it for one that is stable over visits."""
    made = symbol(None, lo, hi, at_most=at_most, is_size=is_size, provisional=True)
    return int(made.lo) if made.lo == made.hi else made


def product(dims: Iterable[Dim]) -> Dim:
    factor, symbolic = 1, None
    for dim in dims:
        if isinstance(dim, Expr):
            symbolic = dim if symbolic is None else symbolic * dim
        else:
            factor *= dim
    return factor if symbolic is None else symbolic * factor


def at_most(a: Dim, b: Dim) -> bool | None:
    """a <= b"""
    if not isinstance(a, Expr) and not isinstance(b, Expr):
        return a <= b
    gap = b - a
    if _never_negative(gap, _PROOF_DEPTH):
        return True
    return False if _never_negative(-gap - 1, _PROOF_DEPTH) else None


def less(a: Dim, b: Dim) -> bool | None:
    return at_most(a + 1, b)


def equal(a: Dim, b: Dim) -> bool | None:
    if a == b:
        return True
    gap = a - b
    if not isinstance(gap, Expr):
        return gap == 0
    if gap.constant % math.gcd(*[coefficient for _, coefficient in gap.terms]):
        return False
    return (
        False if _never_negative(gap - 1, _PROOF_DEPTH) or _never_negative(-gap - 1, _PROOF_DEPTH) else None
    )


def assume_equal(a: Dim, b: Dim) -> Dim | None:
    """For sizes that must be equal or the operator fails: the simpler one, or None if they differ.

    The driver learns the equality for the rest of the region.
    """
    verdict = equal(a, b)
    if verdict is not None:
        return a if verdict else None
    if (lessons := LESSONS.get()) is not None:
        lessons.append((a, b))
    return min(a, b, key=complexity)


def assume_positive(size: Expr) -> None:
    """For a size that must not be 0 or the operator fails. The driver learns that of its symbols."""
    lessons = LESSONS.get()
    if lessons is None or size.lo != 0 or size.constant or len(size.terms) != 1 or size.provisional:
        return
    for atom in size.terms[0][0]:
        if atom.kind == "symbol" and atom.lo == 0:
            lessons.append((atom.expr, positive_twin(atom)))
        for argument in atom.args if atom.kind in ("min", "broadcast") else ():
            if isinstance(argument, Expr):
                assume_positive(argument)


def complexity(dim: Dim) -> tuple[int, int]:
    """Orders ints first, then expressions by their youngest symbol and their length."""
    return (dim.symbols[-1].serial, dim.weight) if isinstance(dim, Expr) else (-1, 0)


def _never_negative(dim: Dim, depth: int) -> bool:
    """Proves dim >= 0 from bounds, replacing one atom at a time by what bounds it."""
    if not isinstance(dim, Expr):
        return dim >= 0
    if dim.lo >= 0 or dim.hi < 0 or depth == 0:
        return dim.lo >= 0
    if dim.proofs is None:
        dim.proofs = {}
    if depth not in dim.proofs:
        dim.proofs[depth] = _follows_from_atoms(dim, depth if dim.weight <= _HEAVY else 1)
    return dim.proofs[depth]


def _follows_from_atoms(dim: Expr, depth: int) -> bool:
    linear = [(m[0], c) for m, c in dim.terms if len(m) == 1 and (m[0].args or m[0].at_most is not None)]
    for atom, coefficient in sorted(linear, key=lambda term: -term[0].serial)[:2]:
        rest = dim - atom.expr * coefficient

        def holds(value: Dim, rest: Dim = rest, coefficient: int = coefficient) -> bool:
            return _never_negative(rest + value * coefficient, depth - 1)

        if atom.kind == "symbol":
            proved = coefficient < 0 and atom.at_most is not None and holds(atom.at_most)
        elif atom.kind == "div":
            x, k = atom.args
            # x - k + 1 <= k * (x // k) <= x, and an integer above -1 is not negative.
            proved = (
                isinstance(k, int)
                and k > 0
                and holds(x if coefficient < 0 else x - k + 1, rest * k + (k - 1))
            )
        elif atom.kind == "mod":
            proved = coefficient < 0 and bounds(atom.args[1])[0] >= 0 and holds(atom.args[1] - 1)
        else:  # the atom equals one of its arguments
            one_suffices = atom.kind == ("max" if coefficient > 0 else "min")
            proved = (any if one_suffices else all)(holds(arg) for arg in atom.args)
        if proved:
            return True
    return False


def _ordered(a: Dim, b: Dim) -> tuple[Dim, Dim]:
    def key(dim: Dim) -> tuple[object, ...]:
        return isinstance(dim, int), [(monomial_order(m), c) for m, c in terms_of(dim).items()]

    return (a, b) if key(a) <= key(b) else (b, a)


def minimum(a: Dim, b: Dim) -> Dim:
    if _never_negative(b - a, _PROOF_DEPTH):
        return a
    if _never_negative(a - b, _PROOF_DEPTH):
        return b
    (a_lo, a_hi), (b_lo, b_hi) = bounds(a), bounds(b)
    return function("min", *_ordered(a, b), min(a_lo, b_lo), min(a_hi, b_hi))


def maximum(a: Dim, b: Dim) -> Dim:
    if _never_negative(a - b, _PROOF_DEPTH):
        return a
    if _never_negative(b - a, _PROOF_DEPTH):
        return b
    (a_lo, a_hi), (b_lo, b_hi) = bounds(a), bounds(b)
    return function("max", *_ordered(a, b), max(a_lo, b_lo), max(a_hi, b_hi))


def broadcast(a: Dim, b: Dim) -> Dim | None:
    """The size that two sizes broadcast to, or None if they cannot. It is not max: 0 with 1 is 0."""
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    if not isinstance(a, Expr) or not isinstance(b, Expr):
        fixed, other = (b, a) if isinstance(a, Expr) else (a, b)
        return None if equal(other, fixed) is False and equal(other, 1) is False else fixed
    ours, theirs = broadcast_parts(a), broadcast_parts(b)
    if theirs <= ours:
        return a
    if ours <= theirs:
        return b
    a_is_one, b_is_one = equal(a, 1), equal(b, 1)
    if a_is_one is False or b_is_one is False:
        if a_is_one is b_is_one:
            return None if equal(a, b) is False else min(a, b, key=complexity)
        return a if a_is_one is False else b
    for whole, part in ((a, b), (b, a)):
        # min(n, k) with k >= 1 differs from n only where n > 1, and then it has to be 1.
        atom = part.atom
        if atom is not None and atom.kind == "min" and atom.args[0] is whole and bounds(atom.args[1])[0] >= 1:
            return whole
    return function("broadcast", *_ordered(a, b), max(min(a.lo, b.lo), 0), max(a.hi, b.hi))


def broadcast_parts(dim: Dim) -> set[Dim]:
    """The sizes that were broadcast to give it."""
    if isinstance(dim, Expr) and dim.atom is not None and dim.atom.kind == "broadcast":
        return broadcast_parts(dim.atom.args[0]) | broadcast_parts(dim.atom.args[1])
    return {dim}


def exact_div(a: Dim, b: Dim) -> Dim | None:
    """The polynomial q with q * b == a, if there is one."""
    if not isinstance(b, Expr):
        terms = terms_of(a)
        if b == 0 or any(coefficient % b for coefficient in terms.values()):
            return None
        constant = terms.pop((), 0)
        return from_terms({m: c // b for m, c in terms.items()}, constant // b)
    lead, scale = b.terms[0]
    quotient: Dim = 0
    while isinstance(a, Expr):
        monomial, coefficient = a.terms[0]
        left = _without(monomial, lead)
        if left is None or coefficient % scale:
            return None
        step = product(atom.expr for atom in left) * (coefficient // scale)
        quotient, a = quotient + step, a - step * b
    return quotient if a == 0 else None


def _without(monomial: Monomial, factors: Monomial) -> list[Atom] | None:
    left = list(monomial)
    for atom in factors:
        if atom not in left:
            return None
        left.remove(atom)
    return left


def _split(a: Dim, k: int) -> tuple[Dim, Dim]:
    """q and r with a == k * q + r, where the coefficients of r are in [0, k)."""
    if not isinstance(a, Expr):
        return divmod(a, k)
    quotient = from_terms({m: c // k for m, c in a.terms}, a.constant // k)
    return quotient, from_terms({m: c % k for m, c in a.terms}, a.constant % k)


def _floor(bound: Bound, k: int) -> Bound:
    return bound // k if isinstance(bound, int) else bound


def floor_div(a: Dim, b: Dim) -> Dim:
    """a // b, where b is taken not to be 0."""
    if isinstance(b, Expr):
        if (exact := exact_div(a, b)) is not None:
            return exact
        a, b = _cancel(a, b)
        if isinstance(b, Expr):
            lo, hi = bounds(a)
            reach = max(-lo, hi)
            return function("div", a, b, 0 if lo >= 0 and b.lo >= 0 else -reach, reach)
    if b == 0:
        raise InvalidModelError("a size is divided by zero")
    if b < 0:
        return floor_div(-a, -b)
    quotient, rest = _split(a, b)
    if not isinstance(rest, Expr):
        return quotient
    if (common := math.gcd(b, *(c for _, c in rest.terms))) > 1:
        return quotient + floor_div(_split(rest, common)[0], b // common)
    for monomial, coefficient in rest.terms:
        inner = monomial[0]
        if len(monomial) == coefficient == 1 and inner.kind == "div" and isinstance(inner.args[1], int):
            x, k = inner.args[0], inner.args[1]
            return quotient + floor_div(x + (rest - inner.expr) * k, k * b)
    return quotient + function("div", rest, b, _floor(rest.lo, b), _floor(rest.hi, b))


def _cancel(a: Dim, b: Expr) -> tuple[Dim, Dim]:
    """Takes the factors common to all terms out of a fraction."""
    terms = [*terms_of(a).items(), *terms_of(b).items()]
    common: Monomial = ()
    for atom in b.terms[0][0]:
        if all(_without(monomial, (*common, atom)) is not None for monomial, _ in terms):
            common += (atom,)
    factor = product(atom.expr for atom in common) * math.gcd(*(c for _, c in terms))
    top, bottom = exact_div(a, factor), exact_div(b, factor)
    return (a, b) if top is None or bottom is None else (top, bottom)


def ceil_div(a: Dim, b: Dim) -> Dim:
    if isinstance(b, int) and b > 0:
        return floor_div(a + (b - 1), b)
    return -floor_div(-a, b)


def mod(a: Dim, b: Dim) -> Dim:
    """a % b with the sign of b, where b is taken not to be 0."""
    if isinstance(b, Expr):
        if exact_div(a, b) is not None:
            return 0
        if bounds(a)[0] >= 0 and less(a, b):
            return a
        return function("mod", a, b, min(b.lo + 1, 0), max(b.hi - 1, 0))
    if b == 0:
        raise InvalidModelError("a size is divided by zero")
    if b < 0:
        return -mod(-a, -b)
    rest = _split(a, b)[1]
    if not isinstance(rest, Expr) or (rest.lo >= 0 and rest.hi < b):
        return rest
    return function("mod", rest, b, 0, b - 1)


def _broadcast_or_fail(a: Dim, b: Dim) -> Dim:
    size = broadcast(a, b)
    if size is None:
        raise InvalidModelError(f"sizes {a} and {b} do not broadcast")
    return size


_FUNCTIONS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "div": floor_div,
    "mod": mod,
    "min": minimum,
    "max": maximum,
    "broadcast": _broadcast_or_fail,
}


def substitute(dim: Dim, values: Mapping[Atom, Dim]) -> Dim:
    """Replaces symbols. With an int for each, this evaluates `dim`."""
    return _substituted(dim, values, {})


def _substituted(dim: Dim, values: Mapping[Atom, Dim], done: dict[Atom, Dim]) -> Dim:
    """`done` has the functions met so far, as nested ones repeat."""
    if not isinstance(dim, Expr) or values.keys().isdisjoint(dim.symbols):
        return dim
    total: Dim = dim.constant
    for monomial, coefficient in dim.terms:
        factors: list[Dim] = []
        for atom in monomial:
            if atom.args and atom not in done:
                a, b = atom.args
                done[atom] = _FUNCTIONS[atom.kind](
                    _substituted(a, values, done), _substituted(b, values, done)
                )
            factors.append(done[atom] if atom.args else values.get(atom, atom.expr))
        total = total + (factors[0] if len(factors) == 1 else product(factors)) * coefficient
    return total


def untwinned(size: Expr) -> Dim:
    """`size` with each positive twin as the symbol that it stands for."""
    originals = {atom: atom.twin_of.expr for atom in size.symbols if atom.twin_of is not None}
    return substitute(size, originals) if originals else size


def simplified(dim: Dim) -> Dim:
    """A lighter equal of `dim`, found by taking a size to be positive and then checking it at 0.

    This removes clamps that act only on an empty axis, as in max(2*n - 1, 0) - max(n - 1, 0).
    """
    if not isinstance(dim, Expr):
        return dim
    if dim.simplest is None:
        dim.simplest = _without_idle_clamps(dim) if _has_clamp(dim) else dim
    return dim.simplest


def _without_idle_clamps(dim: Expr) -> Dim:
    best: Dim = dim
    for atom in dim.symbols:
        if atom.lo != 0 or not atom.is_size:
            continue
        zeroed, shifted, shifted_back = _cases_of(atom)
        try:
            at_zero, positive = zeroed(best), shifted_back(shifted(best))
            for candidate in (positive, maximum(positive, 0)) if bounds(best)[0] >= 0 else (positive,):
                if _weight(candidate) < _weight(best) and zeroed(candidate) == at_zero:
                    best = candidate
        except InvalidModelError:  # it has no value at 0
            continue
    return best


def _cases_of(atom: Atom) -> list[Callable[[Dim], Dim]]:
    """Substitutions for n: by 0, by m + 1, and of that m by n - 1. They remember, as sizes share their parts."""
    if "cases" not in atom.interned:
        less_one = symbol(None, 0, atom.hi - 1)
        cases = {atom: 0}, {atom: less_one + 1}, {less_one.symbols[0]: atom.expr - 1}
        atom.interned["cases"] = [partial(_substituted, values=values, done={}) for values in cases]
    return atom.interned["cases"]


def _has_clamp(dim: Dim) -> bool:
    return isinstance(dim, Expr) and any(
        atom.kind in ("min", "max") or any(map(_has_clamp, atom.args))
        for monomial, _ in dim.terms
        for atom in monomial
    )


def _weight(dim: Dim) -> int:
    return dim.weight if isinstance(dim, Expr) else 0
