"""Finds the cheapest way to compute a vector of symbolic sizes from what a graph already has."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation

from ...ir.internals import is_result
from ...values.dim import Atom, Dim, Expr, bounds, exact_div, product
from ...values.dtypes import I64
from ...values.polynomial import from_terms
from ..framework.graph import Graph, Value

_MAX_SOURCES = 24
_MAX_DEPTH = 5
_MAX_SUBPLANS = 48
_MAX_HISTORY = 96  # the nodes that are looked back on
_DEPTH_WEIGHT = 1 / 1024  # among plans of as many nodes, the one with the shortest history wins


class Plan(NamedTuple):
    """A node to emit, or, without a kind, a value or a constant that takes none."""

    kind: str
    operands: tuple[Any, ...]
    attributes: dict[str, Any]
    price: float  # the nodes that it adds or keeps alive
    history: int  # the nodes on all paths back to tensors and constants

    def nodes(self) -> set[tuple[Any, ...]]:
        inner = [operand.nodes() for operand in self.operands if isinstance(operand, Plan)]
        return set().union(*inner, [self._key()] if self.kind else [])

    def _key(self) -> tuple[Any, ...]:
        parts = [
            p._key() if isinstance(p, Plan) else p if isinstance(p, Value) else repr(p) for p in self.operands
        ]
        return self.kind, *parts, *self.attributes.items()

    def values(self) -> Iterator[Value]:
        for operand in self.operands:
            if isinstance(operand, Plan):
                yield from operand.values()
            elif isinstance(operand, Value):
                yield operand

    def emit(self, graph: Graph) -> Value:
        if not self.kind:
            leaf = self.operands[0]
            return leaf if isinstance(leaf, Value) else graph.constant(np.array(leaf, np.int64))
        return graph.emit(self.kind, *(operand.emit(graph) for operand in self.operands), **self.attributes)


def _constant(items: int | Sequence[int]) -> Plan:
    return Plan("", (items,), {}, 0, 0)


def _node(kind: str, *operands: Plan | None, **attributes: Any) -> Plan | None:
    parts = [operand for operand in operands if operand is not None]
    if len(parts) < len(operands):
        return None
    distinct = {id(part): part for part in parts}.values()
    price = 1 + _DEPTH_WEIGHT + sum(part.price for part in distinct)
    return Plan(kind, tuple(parts), attributes, price, 1 + sum(part.history for part in parts))


def _cheapest(plans: Iterable[Plan | None]) -> Plan | None:
    return min((plan for plan in plans if plan is not None), key=lambda plan: plan.price, default=None)


class Planner:
    """Plans a replacement for `old`, whose own history is taken to die with it unless a plan reuses it."""

    def __init__(self, graph: Graph, old: Value) -> None:
        self.graph, self.old = graph, old
        self.slices_shapes = graph.supports("Shape", 15)
        self._histories: dict[Value, int] = {}
        self._tensors: dict[Value, None] = {}  # those whose shapes `old` is computed from
        self._plans: dict[tuple[Dim, int], Plan | None] = {}
        self._reused: dict[Value, Plan] = {}
        self._holders: dict[Expr, list[Value]] = {}
        self.is_truncated = False  # if so, histories cannot be compared
        self.history = self._history(old, note=True)
        self._doomed = self.dying(())

    def is_arithmetic(self, op: Operation) -> bool:
        graph = self.graph
        if graph.dialects.meaning(op).identity is None or not op.operands:
            return False
        return graph.kind(op) in ("Shape", "Size", "Dim") or all(
            (known := graph.fact(value)).items is not None
            or known.value is not None
            or known.kind == "unknown"
            for value in op.operands
        )

    def _history(self, value: Value, note: bool = False) -> int:
        if value not in self._histories:
            self._histories[value] = 0
            op = self.graph.producer(value)
            self.is_truncated |= len(self._histories) > _MAX_HISTORY
            if op is not None and not self.is_truncated and self.is_arithmetic(op):
                if op.kind in ("Shape", "Size", "Dim"):
                    inner = self._tensor_history(op.operands[0])
                    if note:
                        self._tensors[op.operands[0]] = None
                else:
                    inner = sum(self._history(operand, note) for operand in op.operands)
                self._histories[value] = 1 + inner
        return self._histories[value]

    def _tensor_history(self, tensor: Value) -> int:
        """A size is best read from an input, and worst from a tensor that nothing else needs."""
        if not is_result(tensor):
            return 0
        graph = self.graph
        return (
            1 if graph.find_user(tensor, lambda user: graph.kind(user) not in ("Shape", "Size", "Dim")) else 4
        )

    def dying(self, kept: Iterable[Value]) -> set[Operation]:
        """The arithmetic that only `old` keeps alive, once something else reads the values in `kept`."""
        assert is_result(self.old)
        kept, dead, pending = set(kept), {self.old.op}, [self.old.op]
        while pending and len(dead) < _MAX_HISTORY:
            for operand in pending.pop().operands:
                op = operand.op if is_result(operand) else None
                if op is None or op in dead or not self.is_arithmetic(op) or not kept.isdisjoint(op.results):
                    continue
                if not any(
                    self.graph.find_user(result, lambda user: user not in dead) for result in op.results
                ):
                    dead.add(op)
                    pending.append(op)
        return dead

    def _reuse(self, value: Value) -> Plan:
        if value not in self._reused:
            history = self._history(value)
            revived = is_result(value) and value.op in self._doomed
            price = len(self._doomed) - len(self.dying([value])) if revived else 0
            self._reused[value] = Plan("", (value,), {}, price + min(history, 500) * _DEPTH_WEIGHT, history)
        return self._reused[value]

    def _holding(self, item: Expr) -> list[Value]:
        if item not in self._holders:
            graph = self.graph
            found = (
                v
                for v in graph.tensors_holding(item)
                if graph.fact(v).dtype is I64 and graph.fact(v).rank <= 1
            )
            self._holders[item] = list(islice(found, _MAX_SOURCES))
        return self._holders[item]

    def _shape_sources(self, size: Expr) -> Iterator[tuple[Plan, tuple[Dim, ...]]]:
        """Reading one more intermediate tensor may stop a runtime from fusing its producer, so that costs."""
        graph = self.graph
        for tensor in dict.fromkeys([*(value for value, _ in graph.tensors_sized(size)), *self._tensors]):
            shape = graph.fact(tensor).shape
            if shape is not None and (size in shape or (size.atom is None and product(shape) == size)):
                history = self._tensor_history(tensor)
                is_new = is_result(tensor) and tensor not in self._tensors
                history = 2 if is_new and history == 1 else history
                price = history * _DEPTH_WEIGHT + (1.5 if history == 4 else 0.5 * is_new)
                yield Plan("", (tensor,), {}, price, min(history, 1) if is_new else history), shape

    def _picks(self, items: Sequence[Dim], rank: int) -> Iterator[Plan | None]:
        """Plans that take all of `items` from one vector or one tensor's shape."""
        first = next(item for item in items if isinstance(item, Expr))
        items = tuple(items)

        def gathered(vector: Plan | None, held: Sequence[Dim]) -> Plan | None:
            if not set(items) <= set(held):
                return None
            indices = [held.index(item) for item in items]
            return _node("Gather", vector, _constant(indices if rank else indices[0]), axis=0)

        for value in self._holding(first):
            known, plan = self.graph.fact(value), self._reuse(value)
            held = known.items or ()
            if held == items and known.rank == rank:
                yield plan
            elif known.rank == 0:
                yield _node("Unsqueeze", plan, axes=(0,)) if held == items else None
            else:
                yield gathered(plan, held)
                gaps = [a - b for a, b in zip(items, held) if len(held) == len(items) > 1]
                if gaps and all(isinstance(gap, int) for gap in gaps):
                    yield _node("Add", plan, _constant([gap for gap in gaps if isinstance(gap, int)]))
        for tensor, shape in self._shape_sources(first):
            if rank and shape == items:
                yield _node("Shape", tensor)
            elif not rank and product(shape) == first:
                yield _node("Size", tensor)
            for start in range(len(shape)) if rank and self.slices_shapes else ():
                if shape[start : start + len(items)] == items:
                    end = start + len(items)
                    yield _node("Shape", tensor, start=start or None, end=end if end < len(shape) else None)
            yield gathered(_node("Shape", tensor), shape)

    def item(self, item: Dim, rank: int, depth: int = 0) -> Plan | None:
        """`item` as a scalar or as a vector of one."""
        if not isinstance(item, Expr):
            return _constant([item] if rank else item)
        if (item, rank) not in self._plans:
            self._plans[item, rank] = None
            best = _cheapest(self._picks([item], rank))
            if (best is None or best.price > 1.4) and depth < _MAX_DEPTH and len(self._plans) < _MAX_SUBPLANS:
                best = _cheapest([best, *self._computations(item, rank, depth + 1)])
            self._plans[item, rank] = best
        return self._plans[item, rank]

    def _computations(self, item: Expr, rank: int, depth: int) -> Iterator[Plan | None]:
        def binary(kind: str, a: Dim, b: Dim) -> Plan | None:
            # A scalar broadcasts against a vector of one.
            forms = (
                [(1, 1), (1, 0), (0, 1)]
                if rank and isinstance(a, Expr) and isinstance(b, Expr)
                else [(rank, rank)]
            )
            return _cheapest(_node(kind, self.item(a, x, depth), self.item(b, y, depth)) for x, y in forms)

        if item.atom is not None:
            kind = self._operator_for(item.atom)
            yield binary(kind, *item.atom.args) if kind else None
            return
        common = math.gcd(item.constant, *(coefficient for _, coefficient in item.terms))
        if common > 1 and (rest := exact_div(item, common)) is not None:
            yield binary("Mul", rest, common)
        for atom in dict.fromkeys(item.terms[0][0]):
            if (rest := exact_div(item, atom.expr)) is not None and rest != 1:
                yield binary("Mul", atom.expr, rest)
        if item.constant:
            rest = item - item.constant
            negative = all(coefficient < 0 for _, coefficient in item.terms)
            yield binary("Sub", item.constant, -rest) if negative else binary("Add", rest, item.constant)
        for monomial, coefficient in item.terms[:3] if len(item.terms) > 1 else ():
            term = from_terms({monomial: abs(coefficient)}, 0)
            yield binary("Add", item - term, term) if coefficient > 0 else binary("Sub", item + term, term)

    def _operator_for(self, atom: Atom) -> str | None:
        if atom.kind in ("min", "max"):
            return atom.kind.title() if self.graph.supports("Min", 12) else None
        # Div truncates, and a divisor that may be 0 is left to the node that the model has.
        if atom.kind in ("div", "mod") and bounds(atom.args[0])[0] >= 0 and bounds(atom.args[1])[0] > 0:
            return atom.kind.title() if self.graph.supports(atom.kind.title()) else None
        return None

    def vector(self, items: Sequence[Dim]) -> Plan | None:
        """The cheapest way to cut `items` into runs, each a constant or from one source, and join them."""
        whole = self._run(items)
        best: list[tuple[float, list[Plan]] | None] = [(0.0, [])]
        for end in range(1, len(items) + 1):
            options = []
            for start, before in enumerate(best):
                if before is not None and end - start < len(items) and (run := self._run(items[start:end])):
                    repeated = any(run is earlier for earlier in before[1])
                    options.append((before[0] + (0 if repeated else run.price) + 1e-6, [*before[1], run]))
            best.append(min(options, key=lambda option: option[0], default=None))
        return _cheapest([whole, best[-1] and _node("Concat", *best[-1][1], axis=0)])

    def _run(self, items: Sequence[Dim]) -> Plan | None:
        constants = [item for item in items if isinstance(item, int)]
        if len(constants) == len(items):
            return _constant(constants)
        return self.item(items[0], 1) if len(items) == 1 else _cheapest(self._picks(items, 1))
