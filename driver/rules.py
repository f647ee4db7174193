"""Rewrite rules and sets of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

ANY_KIND = "*"

_MAX_REMEMBERED = 512  # an index outlives a run, and models may name any number of operators


@dataclass(frozen=True)
class Rule:
    """`function(op, graph)` returns what replaces the results of `op`, or None to leave it.

    It returns one value, or a sequence with None for a result that is unused. A rule that changed
    something else instead returns `op.results`. What it emitted before returning None is taken back.

    exact: whether every bit of every result is kept.
    guarded: if not exact, whether it is tried only where `graph.may_round(op)`. If not, it asks for itself.
    unless: a family with which it would fight, and to which it yields.
    after: if given, it is tried only where an operand comes from an operation of one of these kinds.
    on_floats: if False, it is not tried where the one result is known to hold floats.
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
    on_floats: bool = True

    @property
    def summary(self) -> str:
        return " ".join((self.function.__doc__ or "").strip().split("\n\n")[0].split())


class Topic(NamedTuple):
    """Rules that are loaded only when an operation of one of their `kinds` is met."""

    kinds: tuple[str, ...]
    load: Callable[[], Iterable[Rule]]

    def where(self, test: Callable[[Rule], bool]) -> Topic:
        return Topic(self.kinds, lambda: filter(test, self.load()))


class Candidates(dict[frozenset[str], Sequence[Rule]]):
    """The rules for one kind of operation. By the kinds that make its operands, it has those that may apply."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.depends_on_sources = any(rule.after for rule in rules)

    def __missing__(self, sources: frozenset[str]) -> Sequence[Rule]:
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        found = self[sources] = [rule for rule in self.rules if not rule.after or rule.after & sources]
        return found


class RuleIndex(dict[tuple[str, frozenset[str], bool], tuple[Candidates, Candidates]]):
    """The prompt and the late rules, by an operation's kind, its traits, and whether its one result holds floats.

    They are in their order, but those for `ANY_KIND` come last.
    """

    def __init__(self, entries: Iterable[Rule | Topic]) -> None:
        self._numbered: dict[str, dict[int, Rule | Topic]] = {}
        for number, entry in enumerate(entries):
            for kind in entry.kinds:
                self._numbered.setdefault(kind, {})[number] = entry

    def __missing__(self, key: tuple[str, frozenset[str], bool]) -> tuple[Candidates, Candidates]:
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        kind, traits, holds_floats = key
        rules = self._for_any_of({kind, *traits}) + self._for_any_of({ANY_KIND})
        rules = [rule for rule in rules if rule.on_floats or not holds_floats]
        prompt, late = ([rule for rule in rules if bool(rule.late) is is_late] for is_late in (False, True))
        return self.setdefault(key, (Candidates(prompt), Candidates(late)))

    def _for_any_of(self, names: set[str]) -> list[Rule]:
        entries = {number: entry for name in names for number, entry in self._numbered.get(name, {}).items()}
        rules = RuleSet(map(entries.__getitem__, sorted(entries)))
        return [rule for rule in rules if not names.isdisjoint(rule.kinds)]


class RuleSet:
    """Rules in the order in which they are tried. Sets add up."""

    def __init__(self, rules: Iterable[Rule | Topic] = ()) -> None:
        self.entries: list[Rule | Topic] = list(rules)
        self._index: RuleIndex | None = None

    def rewrite(
        self,
        *kinds: str,
        family: str = "canonicalization",
        exact: bool = True,
        unless: str | None = None,
        late: bool = False,
        after: Iterable[str] = (),
        guarded: bool = True,
        on_floats: bool = True,
    ) -> Callable[[Function], Function]:
        """Adds the function below as a rule for operations of these kinds, under its own name."""

        def register(function: Function) -> Function:
            rule = Rule(
                function.__name__,
                kinds,
                function,
                family,
                exact,
                unless,
                late,
                frozenset(after),
                guarded,
                on_floats=on_floats,
            )
            self.add(rule)
            vars(function).setdefault("rules", []).append(rule)  # so that `check_rule` takes the function
            return function

        return register

    def add(self, rule: Rule) -> None:
        self.entries.append(rule)
        self._index = None

    @property
    def index(self) -> RuleIndex:
        if self._index is None:
            self._index = RuleIndex(self.entries)
        return self._index

    def __iter__(self) -> Iterator[Rule]:
        for entry in self.entries:
            yield from entry.load() if isinstance(entry, Topic) else (entry,)

    def __add__(self, other: Iterable[Rule]) -> RuleSet:
        return RuleSet([*self.entries, *(other.entries if isinstance(other, RuleSet) else other)])

    def where(self, test: Callable[[Rule], bool]) -> RuleSet:
        """The rules that pass `test`. No topic is loaded for it."""
        return RuleSet(
            entry.where(test) if isinstance(entry, Topic) else entry
            for entry in self.entries
            if isinstance(entry, Topic) or test(entry)
        )
