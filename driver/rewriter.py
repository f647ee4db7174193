"""The view of the IR that rules have. Every change goes through it, and requeues just what it affects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any, TypeVar

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Block, Operation, SSAValue

from ..ir.internals import (
    each_reader,
    has_one_reader,
    insert_new,
    is_result,
    operands_of,
    ops_of,
    readers_of,
    replace_uses,
)
from ..values.dim import Expr
from ..values.fact import Fact
from ..values.tensor import Tensor
from .bookkeeping import USED, Bookkeeping
from .regions import Regions
from .semantics import Semantics

Result = TypeVar("Result")


class _MovedCursor:
    def __init__(self, graph: Rewriter, op: Operation) -> None:
        self._graph, self._other = graph, op

    def __enter__(self) -> None:
        self._graph.cursor, self._other = self._other, self._graph.cursor

    def __exit__(self, *_: object) -> None:
        self._graph.cursor = self._other


class Rewriter(Bookkeeping):
    """What a rule looks at through these methods is watched: when it changes, the rule is tried again."""

    # Questions

    def fact(self, value: SSAValue) -> Fact:
        table = self.table
        fact = table.facts.get(value)
        if fact is not None and (not table.has_lessons or fact.value is not None):
            return fact
        return table.seen_from(self.cursor.parent, value)

    def kind(self, op: Operation) -> str:
        return self.dialects.meaning(op).kind

    def has(self, op: Operation, trait: str) -> bool:
        return trait in self.dialects.meaning(op).traits

    def producer(self, value: SSAValue | None, *kinds: str) -> Operation | None:
        """The operation that makes `value`, if it is of one of these kinds, or of any if none is given."""
        if not is_result(value):
            return None
        op = value.op
        if (kinds and self.dialects.meaning(op).kind not in kinds) or op in self.doomed:
            return None
        self._watch(op)
        return op

    def is_used(self, value: SSAValue) -> bool:
        """Whether anything reads `value`. Readers may come and go: only a change of the answer counts."""
        self._watch((USED, value))
        return value.first_use is not None

    def single_use(self, value: SSAValue) -> bool:
        """Whether one operation alone reads `value`, so that it dies with that reader."""
        if has_one_reader(value):
            return True
        self._watch(value)
        return False

    def users(self, value: SSAValue) -> list[Operation]:
        """In program order. Those after the current operation may have no facts yet."""
        self._watch(value)
        return self._in_order(readers_of(value))

    def _in_order(self, readers: list[Operation]) -> list[Operation]:
        positions = self.worklist.positions
        return readers if len(readers) < 2 else sorted(set(readers), key=lambda op: positions.get(op, ()))

    def few_users(self, value: SSAValue, limit: int) -> list[Operation] | None:
        """As `users`, but None for a value with over `limit` uses, at a cost that does not grow with them."""
        self._watch(value)
        readers = readers_of(value, limit + 1)
        return None if len(readers) > limit else self._in_order(readers)

    def find_user(self, value: SSAValue, test: Callable[[Operation], object]) -> Operation | None:
        """One of the readers that pass `test`. Unlike `users`, it looks no further than that one."""
        self._watch(value)
        return next(filter(test, each_reader(value)), None)

    def precedes(self, a: Operation, b: Operation) -> bool:
        return self.worklist.positions[a] < self.worklist.positions[b]

    def tensors_sized(self, size: Expr) -> Iterator[tuple[SSAValue, int]]:
        """Earlier tensors, and their axes, that have this size: the first of each block around."""
        self._watch(key := self.sources.key("size", size))
        for values in self.sources.before(key, self.cursor):
            for value in values:
                if size in (shape := self.fact(value).shape or ()):
                    self._watch(value)
                    yield value, shape.index(size)
                    break

    def tensors_holding(self, item: Expr) -> Iterator[SSAValue]:
        """Earlier integer tensors with `item` among their contents."""
        self._watch(key := self.sources.key("item", item))
        for value in chain.from_iterable(self.sources.before(key, self.cursor)):
            if item in (self.fact(value).items or ()):
                yield value

    def derived(self, op: Operation, compute: Callable[[Any, Any], Result]) -> Result:
        """`compute(op, graph)`, kept until `op` changes: for what each reader of a wide operation asks of it.

        It may look only at `op` and at the facts of its operands and results.
        """
        known = self._derived.setdefault(op, {})
        if compute not in known:
            with self.before(op):
                known[compute] = compute(op, self)
        return known[compute]

    def decline(self, reason: str) -> None:
        """`return graph.decline("why")` leaves the operation, with a `missed` remark."""
        self.reason = reason

    def stays_apart(self, constant: SSAValue) -> bool:
        """Whether a constant must not be merged with an equal one."""
        return False

    def may_round(self, op: Operation) -> bool:
        """Whether the last bits of the results of `op` may change. If not, it declines with the reason."""
        return True

    def speculate(self) -> Regions:
        """A scratch analysis from where the current operation stands, to try a region on given facts."""
        return Regions(self.table).start_in(self.current.parent)

    # Changes

    def before(self, op: Operation) -> AbstractContextManager[None]:
        """Inserts before `op` for a while, instead of before the current operation."""
        return _MovedCursor(self, op)

    def insert(self, op: Operation) -> Operation:
        """Inserts a new operation and infers its facts."""
        self.insert_unvisited(op)
        if not op.regions:
            self.infer(op, strict=True, learn=False)
        elif self.dialects.meaning(op).solve is not None:
            self.infer(op, strict=True)
        return op

    def materialize(self, value: Tensor, semantics: Semantics | None = None) -> SSAValue | None:
        """A constant of the first dialect, or of the given one. One that is at hand is reused."""
        semantics = semantics or self.dialects.semantics[0]
        if found := self.available.before((semantics, value), self.cursor):
            return found[0]
        op = semantics.constant(value)
        return op and self.insert(op).results[0]

    def replace(self, old: SSAValue, new: SSAValue) -> None:
        """Makes every reader of `old` read `new`."""
        if old is new:
            return
        if is_result(new) and new.op in self.created and (owner := self.dialects.owner(new.op)):
            owner.inherit(old, new)
        if new.first_use is None:
            self._wake((USED, new))
        for reader in replace_uses(old, new):
            self.changed(reader)
        self._wake(new)
        self.lost_use(old)

    def set_operands(self, op: Operation, operands: Sequence[SSAValue]) -> None:
        old = operands_of(op)
        op.operands = operands
        self.changed(op)
        for value in old:
            self.lost_use(value)

    def move(self, op: Operation) -> None:
        """Moves `op` to the insertion point. Its facts are inferred again there."""
        assert self.cursor.parent is not None
        self._touch(op.parent)
        op.detach()
        self.cursor.parent.insert_op_before(op, self.cursor)
        self.adopt(op, self.cursor)
        for result in op.results:
            for reader in readers_of(result):
                self.changed(reader)

    def inline(self, block: Block, arguments: Sequence[SSAValue], *, copy: bool = False) -> list[SSAValue]:
        """Moves or copies a block's operations to the insertion point, and returns what it yields."""
        terminator = block.last_op
        assert terminator is not None
        body = ops_of(block)[:-1]
        if copy:
            self.copied_operations += sum(1 for _ in block.walk())
            copies: dict[SSAValue, SSAValue] = dict(zip(block.args, arguments, strict=True))
            for op in body:
                self.insert_unvisited(op.clone(copies))
            return [copies.get(value, value) for value in operands_of(terminator)]
        for parameter, argument in zip(block.args, arguments, strict=True):
            self.replace(parameter, argument)
        for op in body:
            self.move(op)
        return list(operands_of(terminator))

    def insert_unvisited(self, op: Operation) -> Operation:
        """As `insert`, but leaves inference, and so any error in `op`, to its visit."""
        if type(op.location) is UnknownLoc:
            op.location = self.cursor.location
        insert_new(op, self.cursor)
        self.created.append(op)
        self.adopt(op, self.cursor)
        return op

    def erase(self, op: Operation) -> None:
        """Erases an unused operation, and those that only it kept alive."""
        pending = [op]
        while pending:
            op = pending.pop()
            if op not in self.worklist.positions:
                continue
            self._touch(op.parent)
            self.erased.append((op, operands_of(op)))
            for operand in self.discard(op):
                if is_result(operand) and self.is_dead(operand.op) and operand.op is not self.current:
                    pending.append(operand.op)
                    self._wake(operand)
                else:
                    self.lost_use(operand)
