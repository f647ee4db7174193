"""A graph that records what each rewrite changes, so that checking it costs no more than making it."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from inspect import unwrap
from typing import Any, NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ....values.errors import InvalidModelError
from ....values.fact import Fact
from ..graph import Graph, Op
from ..patterns.rules import Pattern
from .spelling import check_argument, check_kind


class Replacement(NamedTuple):
    old: SSAValue
    new: SSAValue
    fact: Fact  # of `old`
    readers: list[tuple[Operation, int]]  # each with the index of its operand


@dataclass
class Changes:
    """Each dictionary with None for values is an ordered set."""

    replacements: list[Replacement] = field(default_factory=list)
    touched: dict[Operation, None] = field(default_factory=dict)  # new, moved, or changed in any other way
    blocks: dict[Block, None] = field(default_factory=dict)  # those that gained or lost an operation
    lost_facts: dict[SSAValue, Fact] = field(default_factory=dict)  # of the results of what was erased
    matched: dict[Operation, None] = field(default_factory=dict)  # the producers that the rule looked at


class JournalledGraph(Graph):
    """`on_fact` hears of each inferred fact, and `on_failure` of each operation that can never run."""

    changes: Changes
    users_rules: Container[str] = ()  # the names that these rules use are checked for misspellings
    on_fact: Callable[[SSAValue, Fact], None]
    on_failure: Callable[[Operation, InvalidModelError], None]
    _spares_readers = False

    def take_changes(self) -> Changes:
        changes, self.changes = self.changes, Changes()
        return changes

    def producer(self, value: SSAValue | None, *kinds: str) -> Op | None:
        self._check_kinds(kinds)
        op = super().producer(value, *kinds)
        if op is not None:
            self.changes.matched[op] = None
        return op

    def attr(self, op: Op, name: str) -> Any:
        self._check_argument(op.kind, name)
        return super().attr(op, name)

    def argument(self, op: Op, name: str) -> Fact | None:
        self._check_argument(op.kind, name)
        return super().argument(op, name)

    def supports(self, kind: str, since: int = 1) -> bool:
        self._check_kinds([kind])
        return super().supports(kind, since)

    def emit_all(
        self, kind: str, operands: Sequence[Any], arguments: Mapping[str, Any], *rest: Any, **named: Any
    ) -> Sequence[SSAValue]:
        self._check_kinds([kind])
        for name in arguments if self._runs_users_function() else ():
            check_argument([kind], name, f"the rule {self.rule and self.rule.name}")
        return super().emit_all(kind, operands, arguments, *rest, **named)

    def _runs_users_function(self) -> bool:
        """Built-in rules and patterns ask many operators for one attribute on purpose."""
        rule = self.rule
        return (
            rule is not None
            and rule.name in self.users_rules
            and not isinstance(unwrap(rule.function), Pattern)
        )

    def _check_kinds(self, kinds: Sequence[str]) -> None:
        for kind in kinds if self._runs_users_function() else ():
            check_kind(kind, f"the rule {self.rule and self.rule.name}", self.options.extensions)

    def _check_argument(self, kind: str, name: str) -> None:
        if self.rule is not None and self._runs_users_function():
            check_argument([kind, *self.rule.kinds], name, f"the rule {self.rule.name}")

    def replace(self, old: SSAValue, new: SSAValue) -> None:
        if old is not new:
            readers = [(use.operation, use.index) for use in old.uses]
            self.changes.replacements.append(Replacement(old, new, self.table.get(old), readers))
        with self._sparing_readers():
            super().replace(old, new)

    @contextmanager
    def _sparing_readers(self) -> Iterator[None]:
        """A reader of a changed value is not touched as a whole, since it may have thousands of operands."""
        before, self._spares_readers = self._spares_readers, True
        try:
            yield
        finally:
            self._spares_readers = before

    def changed(self, op: Operation) -> None:
        if not self._spares_readers:
            self.changes.touched[op] = None
        super().changed(op)

    def adopt(self, op: Operation, before: Operation | None) -> None:
        self.changes.touched.update(dict.fromkeys(op.walk()))
        if op.parent is not None:
            self.changes.blocks[op.parent] = None
        super().adopt(op, before)

    def forget(self, op: Operation) -> list[SSAValue]:
        changes = self.changes
        if op.parent is not None:
            changes.blocks[op.parent] = None
        for inner in op.walk():
            changes.touched[inner] = None
            arguments = (arg for region in inner.regions for block in region.blocks for arg in block.args)
            for value in (*inner.results, *arguments):
                changes.lost_facts[value] = self.table.get(value)
                changes.touched.update(dict.fromkeys(use.operation for use in value.uses))
        return super().forget(op)

    def set_fact(self, value: SSAValue, fact: Fact) -> None:
        self.on_fact(value, fact)
        with self._sparing_readers():
            super().set_fact(value, fact)

    def infer(self, op: Operation, *, strict: bool, learn: bool = True) -> None:
        try:
            super().infer(op, strict=strict, learn=learn)
        except InvalidModelError as error:
            self.on_failure(op, error)
            raise
