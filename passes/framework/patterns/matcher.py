"""Finds each way in which a pattern matches at one node, and remembers how far the best attempt got."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from ....ops.traits import Trait
from ..graph import Graph, Op, Value
from ..shaping import broadcasts_into
from .arguments import constant_of, given, has_newest_meaning, input_names
from .terms import Either, Node, Sole, Term, Variable

Bindings: TypeAlias = dict[Term, Any]
"""What each term of the pattern has matched: a value, or for a captured constant a Python value."""

TENSORS = ("Term", "Const")


class Matcher:
    """It reads only through `graph`, so the rule is tried again when anything that it saw changes."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.furthest = 0  # the nodes that had matched when `explain` was recorded
        self.explain: Callable[[], str] | None = None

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
        graph, names = self.graph, input_names(op.kind)
        keys = [names[index] if index < len(names) else index for index in range(len(node.operands))]
        wanted, have = dict(zip(keys, node.operands)) | dict(node.arguments), given(op, graph)
        if not node.is_loose and (extra := [key for key in have if key not in wanted]):
            return self._fail(bound, lambda: f"{self._label(op, extra[0])} is not in the pattern")
        if any(map(graph.is_used, op.results[1:])) or not has_newest_meaning(op, graph):
            return self._fail(
                bound, lambda: f"{self._name(op.results[0])} has further results or an older meaning"
            )
        yield from self._arguments(op, [(key, want, have.get(key)) for key, want in wanted.items()], bound)
        if (
            len(keys) == len(op.operands) == 2
            and graph.has(op, Trait.COMMUTATIVE)
            and len(set(op.operands)) == 2
        ):
            have[keys[0]], have[keys[1]] = have[keys[1]], have[keys[0]]
            yield from self._arguments(
                op, [(key, want, have.get(key)) for key, want in wanted.items()], bound
            )

    def _arguments(self, op: Op, left: Sequence[tuple[Any, Any, Any]], bound: Bindings) -> Iterator[Bindings]:
        if not left:
            yield bound
            return
        for further in self._argument(op, *left[0], bound):
            yield from self._arguments(op, left[1:], further)

    def _argument(self, op: Op, key: str | int, want: Any, have: Any, bound: Bindings) -> Iterator[Bindings]:
        variable = want if isinstance(want, Variable) else None
        if have is None and want is None:
            yield bound
        elif have is None and variable and variable.is_optional and variable.sort in TENSORS:
            if bound.get(variable) is None:
                yield {**bound, variable: None}
        elif not isinstance(want, Term) or (variable and variable.sort not in TENSORS):
            yield from self._captured(op, key, want, have, bound)
        elif isinstance(have, Value):
            yield from self.matches(want, have, bound)
        else:
            self._fail(bound, lambda: f"{self._label(op, key)} is absent, or an attribute in this opset")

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
        if isinstance(have, Value) and sort != "Ints" and graph.has(op, Trait.ELEMENTWISE):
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
            dtype = self.graph.fact(have).dtype if isinstance(have, Value) else None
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
