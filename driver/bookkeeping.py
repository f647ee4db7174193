"""The state of one run: which operations wait, which facts hold, and who watches what."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import IsolatedFromAbove

from ..ir.internals import is_result, operands_of, ops_under, readers_of
from ..values.dim import Dim, Expr
from ..values.errors import InvalidModelError
from ..values.fact import Fact
from .available import Available
from .inference import FactTable, Step
from .regions import Regions
from .report import Report
from .rules import Rule
from .semantics import Facts, Meaning, defining_op
from .sources import Key, Sources
from .worklist import Worklist

_MAX_SOLVES = 64
"""Solving a region again only sharpens facts that are already true, so it is safe to stop."""
_MAX_WOKEN_AT_ONCE = 16
_MAX_COSTLY_VISITS = 8

USED = "used"
Subject = Operation | SSAValue | tuple[str, Hashable]
"""What a rule can watch: an operation's operands, a value's readers, `(USED, value)`, or a key of `Sources`."""


def operations_in(root: Operation) -> list[Operation]:
    """In program order, without the insides of functions, which are rewritten on their own."""
    return ops_under(root, lambda op: not op.has_trait(IsolatedFromAbove, value_if_unregistered=False))


class Bookkeeping:
    """Keeps the worklist and the facts in step with the IR. Rules see it as a `Rewriter`."""

    # Python 3.11 is slow to find the methods of an object with over 30 fields in its dictionary.
    __slots__ = (
        *"""root table report fold_limit dialects worklist available sources current cursor created erased
        copied_operations rule reason forced_sizes doomed _solved _solves _watchers _postponed _costly_visits
        _derived""".split(),
        "__dict__",
    )

    def __init__(self, root: Operation, table: FactTable, report: Report, fold_limit: int) -> None:
        self.root, self.table, self.report = root, table, report
        self.fold_limit = fold_limit  # the bytes by which one rewrite may grow the constants
        self.dialects = table.dialects
        self.worklist = Worklist(operations_in(root))
        self.available = Available(self.worklist, root)
        self.sources = Sources(self.worklist)
        self.current = self.cursor = root
        self.created: list[Operation] = []
        self.erased: list[tuple[Operation, Sequence[SSAValue]]] = []  # by this rewrite, with their operands
        self.copied_operations = 0
        self.rule: Rule | None = None  # the one that is running
        self.reason: str | None = None
        self.forced_sizes: dict[
            tuple[SSAValue, int], int
        ] = {}  # by value and axis: any other makes a reader fail
        self.doomed: set[Operation] = set()
        self._solved: dict[Operation, Step] = {}
        self._solves: dict[Operation, int] = {}
        self._watchers: defaultdict[Subject, dict[Operation, None]] = defaultdict(dict)
        self._postponed: dict[Operation, None] = {}
        self._costly_visits: dict[Operation, int] = {}
        self._derived: dict[Operation, dict[Callable[..., Any], Any]] = {}

    def is_dead(self, op: Operation) -> bool:
        for result in op.results:
            if result.first_use is not None:
                return False
        return op in self.worklist.positions and self.dialects.is_pure(op)

    def discard(self, op: Operation) -> list[SSAValue]:
        """Takes `op` out without telling anyone, and returns the values that it read."""
        read = self.forget(op)
        op.detach()
        op.drop_all_references()
        op.properties = {}  # frees a weight now: the operation itself is a cycle, and waits for the collector
        return read

    def forget(self, op: Operation) -> list[SSAValue]:
        read: list[SSAValue] = []
        for inner in (op, *ops_under(op)) if op.regions else (op,):
            if operands := operands_of(inner):
                read += operands
            elif len(inner.results) == 1:
                self._unfile_constant(inner)
            self.worklist.remove(inner)
            self.table.forget(inner)
            self._watchers.pop(inner, None)
        return read

    def _unfile_constant(self, op: Operation) -> None:
        """A key would keep a replaced weight in memory."""
        fact = self.table.facts.get(op.results[0])
        if fact is not None and fact.value is not None:
            self.available.drop((self.dialects.owner(op), fact.value), op.results[0], op.parent)

    def adopt(self, op: Operation, before: Operation | None) -> None:
        """Queues an operation that is new at its place, and all inside it."""
        if op.regions:
            self.table.seen.clear()
        for inner in (op, *operations_in(op)) if op.regions else (op,):
            self.worklist.place(inner, before)
            self.worklist.push(inner)
            self._solved.pop(inner, None)
            self._costly_visits.pop(inner, None)
            self._derived.pop(inner, None)
        self._touch(op.parent)

    def adopt_strays(self, block: Block | None) -> None:
        """Adopts the operations that something else put into `block`."""
        parent = block and block.parent_op()
        positions = self.worklist.positions
        if block is None or parent is None or (parent is not self.root and parent not in positions):
            return
        strays: list[Operation] = []
        floor = positions.get(parent, ())
        for op in block.ops:
            following = positions.get(op.next_op) if op.next_op else None
            if op not in positions or positions[op] < floor or (following and following < positions[op]):
                strays.append(op)
                continue
            for stray in strays:
                self.adopt(stray, op)
            strays, floor = [], positions[op]
        for stray in strays:
            self.adopt(stray, parent.next_op if parent is not self.root else None)

    def changed(self, op: Operation) -> None:
        """An operand of `op`, or the fact of one, is not what it was."""
        self.worklist.push(op)
        self._wake(op)
        self._solved.pop(op, None)
        self._derived.pop(op, None)
        block = op.parent
        if block is not None and op is block.last_op and (parent := block.parent_op()) is not None:
            self._solved.pop(parent, None)
        self._touch(block)

    def infer(self, op: Operation, *, strict: bool, learn: bool = True) -> None:
        """Brings the facts of `op` up to date. If it can never run, raises or marks it `doomed`."""
        table, block = self.table, op.parent
        meaning = self.dialects.meaning(op)
        if self._derived:
            self._derived.pop(op, None)
        if meaning.is_constant and meaning.infer and not operands_of(op):
            known = meaning.infer(op, ())[0]
            if known.value is not None:
                return self.set_fact(op.results[0], known)
        try:
            operands = table.all_seen_from(block, operands_of(op))
            step = self._solve(op, meaning, operands) if meaning.solve else table.step(op, meaning, operands)
            if learn and step.lessons and block is not None:
                self._learn(block, step.lessons)
                self._note_forced_sizes(op, operands, step.lessons)
        except InvalidModelError as error:  # learned equalities that contradict each other
            step = table.failure(op, [], error)
        if step.error is not None:
            if strict:
                raise step.error
            self.doomed.add(op)
        elif self.doomed:
            self.doomed.discard(op)
        if op.regions and op not in self._solved:
            for argument in (arg for region in op.regions for block in region.blocks for arg in block.args):
                self.set_fact(argument, table.declare(argument) if not meaning.solve else table.get(argument))
        results, facts = op.results, step.results
        if len(results) == len(facts) == 1:
            return self.set_fact(results[0], facts[0])
        for result, fact in zip(results, facts):
            self.set_fact(result, fact)
        return None

    def set_fact(self, value: SSAValue, fact: Fact) -> None:
        facts = self.table.facts
        old = facts.get(value)
        if old is None:
            facts[value] = fact
            if is_result(value) or self.current is self.root:
                return
        elif old is fact or old == fact:
            return
        else:
            facts[value] = fact
            if is_result(value):
                self._wake(value.op)
        for reader in readers_of(value):
            self.changed(reader)

    def _solve(self, op: Operation, meaning: Meaning, operands: Facts) -> Step:
        if op in self._solved:
            return self._solved[op]
        self._solves[op] = self._solves.get(op, 0) + 1
        if self._solves[op] > _MAX_SOLVES and all(result in self.table.facts for result in op.results):
            return self._solved.setdefault(op, Step(operands, [self.table.facts[r] for r in op.results]))
        regions = Regions(self.table, self.report.on_round).start_in(op.parent)
        step = regions.solve(op, meaning, operands)
        if step.error is None:
            # The outermost loop is stable, so what was speculation is now true.
            known = self.table.facts
            for value, fact in regions.scratch.items():
                old, known[value] = known.get(value), fact
                if old is not None and old != fact:
                    for reader in (*(use.operation for use in value.uses), defining_op(value)):
                        if reader is not None and reader is not op:
                            self.worklist.push(reader)
                            self._wake(reader)
                            if reader.parent_op() is not op:
                                self._touch(reader.parent)
            for inner in regions.solved - {op}:
                self._solved[inner] = Step((), [known[result] for result in inner.results])
            self._solved[op] = step
        return step

    def _learn(self, block: Block, lessons: Iterable[tuple[Dim, Dim]]) -> None:
        equalities = self.table.equalities(block)
        for a, b in lessons:
            if (symbol := equalities.learn(a, b)) is not None:
                self.table.has_lessons = True
                self.table.seen.clear()
                self._derived.clear()
                for value in self.sources.in_block(self.sources.key("symbol", symbol.expr), block):
                    if is_result(value):
                        self.worklist.push(value.op)

    def _note_forced_sizes(self, op: Operation, operands: Facts, lessons: Iterable[tuple[Dim, Dim]]) -> None:
        """An equality such as min(n, i + 1) - i == 1 solves no symbol, but it still gives one value's size."""
        for size, number in lessons:
            if isinstance(size, Expr) and isinstance(number, int):
                for value, fact in zip(operands_of(op), operands):
                    if size in (fact.shape or ()) and getattr(value.owner, "parent", None) is op.parent:
                        self.forced_sizes[value, fact.dims.index(size)] = number

    def file(self, value: SSAValue, block: Block | None, inherited: Sequence[Dim] = ()) -> None:
        """Offers the sizes and items of `value` to later rules."""
        fact = self.table.facts[value]
        if fact.value is not None:
            return
        for size in (fact.shape or ()) if fact.shape != inherited else ():
            if type(size) is Expr and size not in inherited:
                self._offer(self.sources.key("size", size), value, block)
        if fact.items:
            self.available.file(contents_key(fact), value, block)
            for item in fact.items:
                if type(item) is Expr:
                    self._offer(self.sources.key("item", item), value, block)
                    for symbol in item.symbols:
                        self.sources.file(self.sources.key("symbol", symbol.expr), value, block)

    def _offer(self, key: Key, value: SSAValue, block: Block | None) -> None:
        if self.sources.file(key, value, block):
            self._wake(key)

    def _watch(self, subject: Subject) -> None:
        self._watchers[subject][self.current] = None

    def _wake(self, subject: Subject) -> None:
        watchers = self._watchers.pop(subject, None)
        if watchers is None:
            return
        # Waking all readers of a value whenever one comes or goes would take quadratic time.
        if len(watchers) > _MAX_WOKEN_AT_ONCE and not isinstance(subject, Operation):
            self._postponed.update(watchers)
            return
        for watcher in watchers:
            self.worklist.push(watcher)

    def postpone_costly(self, op: Operation) -> bool:
        """Whether `op`, which is wide or has regions, now waits until nothing else is left.

        A visit takes time for each operand, result and inner operation, and each of those may ask for one.
        """
        visits = self._costly_visits[op] = self._costly_visits.get(op, 0) + 1
        if visits > _MAX_COSTLY_VISITS:
            self._postponed[op] = None
        return visits > _MAX_COSTLY_VISITS

    def wake_postponed(self) -> bool:
        """Queues the operations whose retry waited until nothing else was left. False if there are none."""
        postponed, self._postponed = self._postponed, {}
        for op in postponed:
            self._costly_visits.pop(op, None)
            self.worklist.push(op)
        return bool(postponed)

    def lost_use(self, value: SSAValue) -> None:
        self._wake(value)
        if value.first_use is None:
            self._wake((USED, value))
            if is_result(value):
                self.worklist.push(value.op)

    def _touch(self, block: Block | None) -> None:
        """The rules of an operation are tried again once its changed regions are done."""
        parent = block and block.parent and block.parent.parent
        if parent is not None and parent is not self.root:
            last = parent.regions[-1].last_block
            self.worklist.push(parent, after=last and last.last_op)


def contents_key(fact: Fact) -> Hashable:
    return fact.dtype, fact.shape, fact.items
