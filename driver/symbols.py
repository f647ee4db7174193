"""Keeps symbols stable from one visit to the next, and the equalities that a region has learned."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count

from xdsl.ir import SSAValue

from ..values.dim import MAX_SIZE, Atom, Bound, Dim, Expr, complexity, exact_div, substitute, symbol
from ..values.dtypes import I32, I64
from ..values.fact import Fact, tensor
from ..values.polynomial import render

MAX_NAMED_ITEMS = 8
"""An integer tensor this small gets a symbol for each element, so that sizes computed from it relate."""

_MAX_RANK = 64
"""A higher rank counts as unknown: no file may state it, and a chain of Gathers could double it at each link."""


class Symbols:
    """A symbol stands for one size or item of one value, so it means the same whenever it is asked for."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Dim] = {}
        self._numbers: dict[Atom, int] = {}

    def at(
        self, value: SSAValue, position: int, lo: Bound, hi: Bound, is_size: bool, at_most: Expr | None = None
    ) -> Dim:
        if lo == hi:
            return int(lo)
        key = (value, position, lo, hi, is_size, at_most)
        if key not in self._known:
            self._known[key] = symbol(None, lo, hi, at_most=at_most, is_size=is_size)
        return self._known[key]

    def settle(self, value: SSAValue, fact: Fact, chosen: dict[Dim, Dim]) -> Fact:
        """Swaps provisional symbols for stable ones. `chosen` is shared by the results of an operation."""
        kind, dtype, shape, contents, items = fact[:5]
        if contents is not None:
            return fact
        if shape is not None and len(shape) > _MAX_RANK:
            return tensor(dtype)
        if kind == "tensor" and items is None and dtype is not I64 and dtype is not I32:
            for size in shape or ():
                if type(size) is Expr and (size.provisional or size.hi > MAX_SIZE):
                    break
            else:
                return fact
        return self._named(value, fact, chosen)

    def _named(self, value: SSAValue, fact: Fact, chosen: dict[Dim, Dim]) -> Fact:
        if _is_provisional(fact):
            fact = self._without_provisional(value, fact, chosen)
        for size in fact.shape or ():
            if type(size) is Expr and size.hi > MAX_SIZE and not all(atom.is_size for atom in size.symbols):
                named = self._as_size(size)
                fact = fact._replace(shape=tuple(named if other is size else other for other in fact.dims))
        if fact.items is None and (fact.dtype is I64 or fact.dtype is I32) and fact.kind == "tensor":
            shape = fact.static_shape
            if shape is not None and isinstance(size := fact.size, int) and 0 < size <= MAX_NAMED_ITEMS:
                lo, hi = fact.value_range
                if lo < hi:
                    items = tuple(self.at(value, len(shape) + index, lo, hi, False) for index in range(size))
                    return Fact("tensor", fact.dtype, shape, None, items)
        return fact

    def counting(self, mask: SSAValue, fact: Fact) -> Fact:
        """Names the unknown size of a filter's result after its mask, so that filters by one mask share it."""

        def shared(size: Dim) -> Dim:
            if not isinstance(size, Expr) or not size.provisional or size.atom is None:
                return size
            return self.at(mask, -1, size.lo, size.hi, True, size.atom.at_most)

        return fact._replace(shape=tuple(map(shared, fact.shape))) if fact.shape else fact

    def _as_size(self, size: Expr) -> Dim:
        """A number from data that has become a size is bounded as sizes are, so its sums do not overflow."""
        if (size,) not in self._known:
            self._known[size,] = symbol(None, min(max(size.lo, 0), MAX_SIZE - 1), MAX_SIZE)
        return self._known[size,]

    def show(self, facts: Iterable[Fact]) -> str:
        """For traces: unnamed symbols are numbered as they are first shown."""

        def name_of(atom: Atom) -> str:
            return atom.name or f"s{self._numbers.setdefault(atom, len(self._numbers))}"

        def listed(dims: Iterable[Dim]) -> str:
            return "[" + ", ".join(render(dim, name_of) for dim in dims) + "]"

        def shown(fact: Fact) -> str:
            if fact.length is not None and fact.kind != "unknown":
                inside = shown(fact.element) if fact.element else "empty"
                return f"{fact.kind}<{inside}, length {render(fact.length, name_of)}>"
            if fact.shape is None:
                return repr(fact)
            contents = f"={listed(fact.items)}" if fact.items else "=constant" * (fact.value is not None)
            return f"{fact.dtype}{listed(fact.shape)}{contents}"

        return "(" + ", ".join(map(shown, facts)) + ")"

    def _without_provisional(self, value: SSAValue, fact: Fact, chosen: dict[Dim, Dim]) -> Fact:
        positions, rank = count(), len(fact.shape or ())

        def stable(dim: Dim) -> Dim:
            position = next(positions)
            if not isinstance(dim, Expr) or not dim.provisional:
                return dim
            if dim not in chosen:
                is_axis = position < rank
                is_size = is_axis or all(atom.is_size for atom in dim.symbols)
                lo = max(dim.lo, 0) if is_axis else dim.lo
                chosen[dim] = self.at(value, position, lo, dim.hi, is_size, dim.atom and dim.atom.at_most)
            return chosen[dim]

        return fact.map_dims(stable)


def _is_provisional(fact: Fact) -> bool:
    if fact.kind != "tensor":
        return any(dim.provisional for dim in fact.symbolic_dims())
    for dims in (fact.shape, fact.items):
        for dim in dims or ():
            if type(dim) is Expr and dim.provisional:
                return True
    return False


class Equalities:
    """What operators in one region force. It holds there and in the regions inside, nowhere else."""

    __slots__ = ("_known", "parent", "values")

    def __init__(self, parent: Equalities | None, values: dict[Atom, Dim] | None = None) -> None:
        self.parent = parent
        self.values = dict(values or {})  # a value may name older symbols that were solved later
        self._known: dict[Dim, Dim] = {}  # what `_resolved` gave since the last lesson

    def apply(self, fact: Fact) -> Fact:
        if fact.value is not None:
            return fact
        if self.parent is not None:
            fact = self.parent.apply(fact)
        if self.values:
            solved = self.values.keys()
            for dim in fact.symbolic_dims():
                if not solved.isdisjoint(dim.symbols):
                    return fact.map_dims(self._resolved)
        return fact

    def learn(self, a: Dim, b: Dim) -> Atom | None:
        """Solves a == b for its youngest symbol, where that is linear, and returns the symbol."""
        gap = self._resolved(a - b)
        if not isinstance(gap, Expr) or gap.provisional:
            return None
        youngest = gap.symbols[-1]
        coefficient = dict(gap.terms).get((youngest,))
        if coefficient is None:
            return None
        solution = exact_div(youngest.expr * coefficient - gap, coefficient)
        if solution is None or complexity(solution)[0] >= youngest.serial:
            return None
        self.values[youngest] = solution
        self._known.clear()
        return youngest

    def _resolved(self, dim: Dim) -> Dim:
        """`dim` without solved symbols. As in union-find, the values on the way are shortened."""
        if not isinstance(dim, Expr):
            return dim
        if dim in self._known:
            return self._known[dim]
        values, pending = self.values, self._solved_in(dim)
        while pending:
            atom = pending[-1]
            if stale := [inner for inner in self._solved_in(values[atom]) if self._solved_in(values[inner])]:
                pending += stale
            else:
                values[atom] = substitute(values[pending.pop()], values)
        resolved = substitute(dim, values)
        if not (isinstance(resolved, Expr) and resolved.provisional):
            self._known[dim] = resolved
        return resolved

    def _solved_in(self, dim: Dim) -> list[Atom]:
        return [atom for atom in dim.symbols if atom in self.values] if isinstance(dim, Expr) else []
