"""Finds each way in which a pattern matches at one node, and remembers how far the best attempt got."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from ....ir.internals import is_value
from ....ops.traits import Trait
from ..graph import Graph, Op, Value
from ..shaping import broadcasts_into
from .arguments import constant_of, given, has_newest_meaning, input_names
from .terms import Either, Node, Sole, Term, Variable

Bindings: TypeAlias = dict[Term, Any]
"""What each term of the pattern has matched: a value, or for a captured constant a Python value."""

TENSORS = ("Term", "Const")

_GLANCE_DEPTH = 4  # `may_match` takes time exponential in it where a pattern shares a term


def _wanted(node: Node, kind: str) -> dict[str | int, Any]:
    """What the pattern has for each input and attribute, under the keys of `given`."""
    if node.wanted is None:
        names = input_names(kind)
        keys = [names[index] if index < len(names) else index for index in range(len(node.operands))]
        node.wanted = {**dict(zip(keys, node.operands)), **node.arguments}
    return node.wanted


class Matcher:
    """It reads only through `graph`, so the rule is tried again when anything that it saw changes."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.furthest = 0  # the nodes that had matched when `explain` was recorded
        self.explain: Callable[[], str] | None = None
        self._given: dict[Op, dict[str | int, Any]] = {}

    def may_match(self, term: Any, value: Value, depth: int = _GLANCE_DEPTH) -> bool:
        """A quick look at the kinds of the nearest producers alone, which turns most nodes away."""
        while isinstance(term, Sole):
            term = term.inner
        if isinstance(term, Either):
            return self.may_match(term.first, value, depth) or self.may_match(term.second, value, depth)
        if not depth or not isinstance(term, Node):
            return True
        op = self.graph.producer(value, str(term.kind))
        if op is None:
            return False
        have, wanted, depth = op.operands, term.operands, depth - 1
        if len(have) == len(wanted) == 2:
            for a, b in (have, have[::-1]):
                if self.may_match(wanted[0], a, depth) and self.may_match(wanted[1], b, depth):
                    return True
            return False
        # A later input may have moved between versions of the operator.
        return not (have and wanted) or self.may_match(wanted[0], have[0], depth)

    def matches(self, term: Term, value: Value, bound: Bindings) -> Iterator[Bindings]:
        graph = self.graph
        if term in bound:
            if bound[term] is value:
                yield bound
            else:
                self._fail(
                    bound, lambda: f"{self._name(value)} stands where {self._name(bound[term])} should again"
                )
        elif isinstance(term, Node):
            if (op := graph.producer(value, str(term.kind))) is not None and op.results[0] is value:
                yield from self._node(term, op, {**bound, term: value})
            else:
                self._fail(bound, lambda: f"{self._name(value)} is no {term.kind}")
        elif isinstance(term, Either):
            for side in (term.first, term.second):
                yield from self.matches(side, value, {**bound, term: value})
        elif isinstance(term, Sole):
            for inner in self.matches(term.inner, value, {**bound, term: value}):
                if graph.sole_producer(value):
                    yield inner
                else:
                    self._fail(
                        inner, lambda: f"{self._name(value)} has another reader, or is in another graph"
                    )
        elif getattr(term, "sort", "") == "Const" and graph.array(value) is None:
            self._fail(bound, lambda: f"{self._name(value)} is not constant")
        else:
            yield {**bound, term: value}

    def _node(self, node: Node, op: Op, bound: Bindings) -> Iterator[Bindings]:
        graph, wanted = self.graph, _wanted(node, op.kind)
        have = self._given.get(op) or self._given.setdefault(op, given(op, graph))
        if not node.is_loose and not have.keys() <= wanted.keys():
            extra = [key for key in have if key not in wanted]
            return self._fail(bound, lambda: f"{self._label(op, extra[0])} is not in the pattern")
        if any(map(graph.is_used, op.results[1:])) or not has_newest_meaning(op, graph):
            return self._fail(
                bound, lambda: f"{self._name(op.results[0])} has further results or an older meaning"
            )
        pairs = [(key, want, have.get(key)) for key, want in wanted.items()]
        yield from self._arguments(op, pairs, bound)
        operands = op.operands
        if (
            len(node.operands) == len(operands) == 2
            and operands[0] is not operands[1]
            and graph.has(op, Trait.COMMUTATIVE)
        ):
            (first, a, x), (second, b, y), *rest = pairs
            yield from self._arguments(op, [(first, a, y), (second, b, x), *rest], bound)

    def _arguments(self, op: Op, left: Sequence[tuple[Any, Any, Any]], bound: Bindings) -> Iterator[Bindings]:
        if not left:
            yield bound
        elif len(left) == 1:
            yield from self._argument(op, *left[0], bound)
        else:
            for further in self._argument(op, *left[0], bound):
                yield from self._arguments(op, left[1:], further)

    def _argument(self, op: Op, key: str | int, want: Any, have: Any, bound: Bindings) -> Iterator[Bindings]:
        variable = want if isinstance(want, Variable) else None
        if have is None and want is None:
            return iter((bound,))
        if have is None and variable and variable.is_optional and variable.sort in TENSORS:
            return iter([{**bound, variable: None}] if bound.get(variable) is None else ())
        if not isinstance(want, Term) or (variable and variable.sort not in TENSORS):
            return self._captured(op, key, want, have, bound)
        if is_value(have):
            return self.matches(want, have, bound)
        self._fail(bound, lambda: f"{self._label(op, key)} is absent, or an attribute in this opset")
        return iter(())

    def _captured(self, op: Op, key: str | int, want: Any, have: Any, bound: Bindings) -> Iterator[Bindings]:
        """`want` is a literal, or a variable for a constant."""
        variable = want if isinstance(want, Variable) else None
        sort = (
            variable.sort if variable else "Ints" if isinstance(want, list | tuple) else type(want).__name__
        )
        found = self._constant(op, key, have, sort)
        if found is None and not (have is None and variable and variable.is_optional):
            self._fail(bound, lambda: f"{self._label(op, key)} is not the constant that the pattern needs")
        elif variable and variable not in bound:
            yield {**bound, variable: found}
        elif self._equals(op, key, have, found, expected := bound[variable] if variable else want):
            yield bound
        else:
            self._fail(bound, lambda: f"{self._label(op, key)} is {found}, not {expected}")

    def _constant(self, op: Op, key: str | int, have: Any, sort: str) -> Any:
        graph = self.graph
        if is_value(have) and sort != "Ints" and graph.has(op, Trait.ELEMENTWISE):
            # Any uniform constant counts as a number, unless it is what gives the result its shape.
            others = [graph.fact(other) for other in op.operands if other is not have]
            if graph.fact(have).shape != () and not any(broadcasts_into(graph.fact(have), x) for x in others):
                return None
            found = graph.scalar(have)
        else:
            found = constant_of(op, key, have, graph)
        if sort == "Ints":
            return found if isinstance(found, tuple) else (found,) if isinstance(found, int) else None
        found = found[0] if isinstance(found, tuple) and len(found) == 1 else found
        if not isinstance(found, str if sort == "str" else int | float) or (
            sort == "int" and not float(found).is_integer()
        ):
            return None
        return int(found) if sort == "int" else found

    def _equals(self, op: Op, key: str | int, have: Any, found: Any, expected: Any) -> bool:
        if isinstance(expected, float):  # as the model stores it
            dtype = self.graph.fact(have).dtype if is_value(have) else None
            if dtype is None or dtype.is_float:
                expected = np.asarray(expected, dtype.numpy if dtype else np.float32).item()
        elif key in ("axis", "axes"):
            expected = constant_of(
                op, key, tuple(expected) if isinstance(expected, list) else expected, self.graph
            )
        return found == (tuple(expected) if isinstance(expected, list) else expected)

    def _fail(self, bound: Bindings, explain: Callable[[], str]) -> None:
        if self.graph.report.keep_remarks:
            progress = sum(isinstance(term, Node) for term in bound)
            if progress > self.furthest:
                self.furthest, self.explain = progress, explain

    def _label(self, op: Op, key: str | int) -> str:
        return f"{key if isinstance(key, str) else f'input {key}'} of {self._name(op.results[0])}"

    def _name(self, value: Value | None) -> str:
        op = value and self.graph.producer(value)
        return "nothing" if value is None else self.graph.dialects.describe(op)[0] if op else "an input"
