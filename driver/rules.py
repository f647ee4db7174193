"""Rewrite rules and sets of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from .semantics import Meaning

Function = TypeVar("Function", bound=Callable[..., Any])

ANY_KIND = "*"


@dataclass(frozen=True)
class Rule:
    """`function(op, graph)` returns what replaces the results of `op`, or None to leave it.

    It returns one value, or a sequence with None for a result that is unused. A rule that changed
    something else instead returns `op.results`. What it emitted before returning None is taken back.

    exact: whether every bit of every result is kept.
    guarded: if not exact, whether it is tried only where `graph.may_round(op)`. If not, it asks for itself.
    unless: a family with which it would fight, and to which it yields.
    after: if given, it is tried only where an operand comes from an operation of one of these kinds.
    unwatched: whether it reads the IR directly, so that it must be tried everywhere again after any change.
    late: whether it waits until no other work is left, when every reader has its facts and final form.
    """

    name: str
    kinds: tuple[str, ...]
    function: Callable[..., Any]
    family: str = "canonicalization"
    exact: bool = True
    unless: str | None = None
    late: bool = False
    after: frozenset[str] = frozenset()
    guarded: bool = True
    unwatched: bool = False

    @property
    def summary(self) -> str:
        return " ".join((self.function.__doc__ or "").strip().split("\n\n")[0].split())


class RuleSet:
    """Rules in the order in which they are tried. Sets add up."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._rules = list(rules)

    def rewrite(
        self,
        *kinds: str,
        family: str = "canonicalization",
        exact: bool = True,
        unless: str | None = None,
        late: bool = False,
        after: Iterable[str] = (),
        guarded: bool = True,
    ) -> Callable[[Function], Function]:
        """Adds the function below as a rule for operations of these kinds, under its own name."""

        def register(function: Function) -> Function:
            rule = Rule(
                function.__name__, kinds, function, family, exact, unless, late, frozenset(after), guarded
            )
            self.add(rule)
            vars(function).setdefault("rules", []).append(rule)  # so that `check_rule` takes the function
            return function

        return register

    def add(self, rule: Rule) -> None:
        self._rules.append(rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __add__(self, other: Iterable[Rule]) -> RuleSet:
        return RuleSet([*self, *other])


class Candidates(dict[frozenset[str], Sequence[Rule]]):
    """The rules for one kind of operation. By the kinds that make its operands, it has those that may apply."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.depends_on_sources = any(rule.after for rule in rules)

    def __missing__(self, sources: frozenset[str]) -> Sequence[Rule]:
        found = self[sources] = [rule for rule in self.rules if not rule.after or rule.after & sources]
        return found


class RuleIndex(dict[Meaning, tuple[Candidates, Candidates]]):
    """The prompt and the late rules for an operation's kind and traits, in their order.

    Those for `ANY_KIND` come last.
    """

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._numbered: dict[str, list[tuple[int, Rule]]] = {}
        for number, rule in enumerate(rules):
            for kind in rule.kinds:
                self._numbered.setdefault(kind, []).append((number, rule))
        self._by_kind: dict[tuple[str, frozenset[str]], tuple[Candidates, Candidates]] = {}

    def __missing__(self, meaning: Meaning) -> tuple[Candidates, Candidates]:
        key = meaning.kind, meaning.traits
        if key not in self._by_kind:
            own = dict(
                entry for name in (meaning.kind, *meaning.traits) for entry in self._numbered.get(name, ())
            )
            rules = [
                *map(own.__getitem__, sorted(own)),
                *(rule for _, rule in self._numbered.get(ANY_KIND, ())),
            ]
            self._by_kind[key] = (
                Candidates([rule for rule in rules if not rule.late]),
                Candidates([rule for rule in rules if rule.late]),
            )
        found = self[meaning] = self._by_kind[key]
        return found
