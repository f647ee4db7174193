"""Runs the checks after each rewrite, and names the rule when one fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ....driver.greedy import RuleError
from ....driver.rules import Rule
from ....driver.semantics import ABSENT
from ....values.errors import InvalidModelError
from ....values.fact import Fact
from ..options import PADDING
from .invariants import contradicts, violations
from .journal import Changes, JournalledGraph
from .kernels import AuditedTable


class Rewrite(NamedTuple):
    """One rewrite that has just been made."""

    rule: Rule
    op: Operation  # what the rule was tried on, which may be gone
    node: str
    place: str | None

    def error(self, what: str, *notes: str) -> RuleError:
        name = self.rule.name
        message = f"{self.node}: the rule {name} {what}"
        return RuleError(message, *notes, f"note: --skip {name} turns it off", place=self.place)


Observer = Callable[[Rewrite | None, Changes], None]
"""Given the changes since its last call. Without a rewrite they are the driver's, such as erasing dead code."""


class Auditor:
    """The driver's hook. It checks the rules and kernels of extensions and, with a verifier, ours too."""

    def __init__(self, graph: JournalledGraph, table: AuditedTable) -> None:
        self.graph, options = graph, graph.options
        self._own = {rule.name for extension in options.extensions for rule in extension.all_rules()}
        graph.users_rules = self._own
        self._awaited: dict[SSAValue, tuple[Fact, Rewrite]] = {}
        self._suspects: dict[Operation, str] = {}
        graph.changes, graph.on_fact, graph.on_failure = Changes(), self._check_awaited, self._name_suspect
        table.audits = self._audits_kernel
        self._observer = options.verifier and options.verifier(graph)

    def __call__(self, rule: Rule, op: Operation, applied: bool) -> None:
        graph = self.graph
        changes = graph.take_changes()
        rewrite = None
        # A rule that declines should have changed nothing, but may have.
        is_change = applied or changes.replacements or changes.touched
        if is_change and (self._observer or rule.name in self._own):
            rewrite = Rewrite(rule, op, *graph.dialects.describe(op))
            self._check(rewrite, changes)
        if self._observer:
            self._observer(rewrite if applied or changes.replacements else None, changes)

    def _check(self, rewrite: Rewrite, changes: Changes) -> None:
        for violation in violations(changes, self.graph):
            raise rewrite.error(f"broke the IR: {violation}")
        if rewrite.rule.family == PADDING:  # its purpose is to change sizes
            return
        table = self.graph.table
        for _, new, fact, readers in changes.replacements:
            if readers:
                self._awaited[new] = fact, rewrite
                self._check_awaited(new, table.get(new))
            if rewrite.rule.name in self._own:
                self._suspects.update((reader, rewrite.rule.name) for reader, _ in readers)
        if rewrite.rule.name in self._own:
            made = (op for op in changes.touched if op.results and op.results[0] not in table.facts)
            self._suspects.update(
                (op, rewrite.rule.name) for op in made if op in self.graph.worklist.positions
            )

    def _check_awaited(self, value: SSAValue, fact: Fact) -> None:
        """A replacement that was inserted without inference is compared again once it has its fact."""
        if value in self._awaited:
            old, rewrite = self._awaited[value]
            if contradicts(old, fact):
                was, now = ("none" if each is ABSENT else each for each in (old, fact))
                raise rewrite.error(f"broke the IR: it replaced a value of type {was} by one of type {now}")
            if value in self.graph.table.facts:
                del self._awaited[value]

    def _name_suspect(self, op: Operation, error: InvalidModelError) -> None:
        if op in self._suspects:
            error.notes.append(f"note: the rule {self._suspects[op]} made this node, or one of its inputs")

    def _audits_kernel(self, op: Operation) -> bool:
        graph = self.graph
        if self._observer or graph.dialects.owner(op) is not graph.onnx:
            return True
        return any(graph.kind(op) in extension.operators.kinds() for extension in graph.options.extensions)
