"""The table of facts, and one step of inference: an operation's results from its operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue

from ..ir.internals import is_result, operands_of
from ..values import fact as facts
from ..values.dim import LESSONS, Atom, Dim, bounds
from ..values.errors import InvalidModelError
from ..values.fact import UNKNOWN, Fact
from ..values.tensor import byte_size
from .semantics import ABSENT, Dialects, Facts, Meaning, defining_op
from .symbols import Equalities, Symbols


@dataclass(slots=True, eq=False)
class Step:
    operands: Facts
    results: Facts
    lessons: Sequence[tuple[Dim, Dim]] = ()
    error: InvalidModelError | None = None  # set if the operation can never run


class CallBudget:
    """The steps left for following calls within calls, which may double at every level. A module has one."""

    def __init__(self, operations: int = 0) -> None:
        self.steps = 20_000 + 20 * operations


class FactTable:
    """Holds only facts that are true of every run. Speculation happens in `Regions`.

    An operation on constants is evaluated if its results exceed its operands by at most
    `evaluation_slack` bytes, and take at most `evaluation_limit`.
    """

    def __init__(
        self,
        dialects: Dialects,
        evaluation_slack: int,
        evaluation_limit: float,
        call_budget: CallBudget | None = None,
    ) -> None:
        self.dialects, self.call_budget = dialects, call_budget or CallBudget()
        self.facts: dict[SSAValue, Fact] = {}
        self.symbols = Symbols()
        self.has_lessons = False
        # By a fact's id: it, a block, and its form there. Clear this when a block learns or moves.
        self.seen: dict[int, tuple[Fact, Block, Fact]] = {}
        self._slack, self._limit = evaluation_slack, evaluation_limit
        self._steps: dict[Operation, Step] = {}
        self._equalities: dict[Block, Equalities] = {}

    def get(self, value: SSAValue) -> Fact:
        """A value not yet visited has no more than its element type: its declared shape may be stale."""
        fact = self.facts.get(value)
        if fact is None:
            declared = self.dialects.declared(value)
            return (
                facts.tensor(declared.dtype)
                if declared.kind == "tensor"
                else ABSENT
                if declared is ABSENT
                else UNKNOWN
            )
        return fact

    def seen_from(self, block: Block | None, value: SSAValue) -> Fact:
        fact = self.facts.get(value) or self.get(value)
        if not self.has_lessons or block is None or fact.value is not None:
            return fact
        seen = self.seen.get(id(fact))
        if seen is None or seen[1] is not block:
            seen = self.seen[id(fact)] = fact, block, self.equalities(block).apply(fact)
        return seen[2]

    def all_seen_from(self, block: Block | None, values: Sequence[SSAValue]) -> list[Fact]:
        found, facts, as_they_are = [], self.facts, not self.has_lessons
        for value in values:
            fact = facts.get(value)
            is_final = fact is not None and (as_they_are or fact.value is not None)
            found.append(fact if is_final else self.seen_from(block, value))
        return found

    def declare(self, value: SSAValue) -> Fact:
        return self.symbols.settle(value, self._declared(value), {})

    def _declared(self, value: SSAValue) -> Fact:
        op, declared = defining_op(value), self.dialects.declared(value)
        owner = op and self.dialects.owner(op)
        return declared.without_shapes() if op and owner and not owner.trusts_types(op) else declared

    def equalities(self, block: Block) -> Equalities:
        found = self._equalities.get(block)
        if found is None:
            found = self._equalities[block] = Equalities(None)
        # Looked up each time, as a region may have moved.
        outer = block.parent_block()
        found.parent = outer and self.equalities(outer)
        return found

    def learned_in(self, block: Block) -> dict[Atom, Dim]:
        found = self._equalities.get(block)
        return found.values if found else {}

    def forget_all(self) -> None:
        """Steps stay, as they depend on their operands alone. They make a new inference quick."""
        self.facts.clear()
        self._equalities.clear()
        self.seen.clear()
        self.has_lessons = False

    def saved(self) -> Callable[[], None]:
        """Gives a function that brings the present facts back after a `forget_all`."""
        facts, equalities, has_lessons = dict(self.facts), dict(self._equalities), self.has_lessons

        def restore() -> None:
            self.forget_all()
            self.facts.update(facts)
            self._equalities.update(equalities)
            self.has_lessons = has_lessons

        return restore

    def forget(self, op: Operation) -> None:
        self.forget_step(op)
        for result in op.results:
            self.facts.pop(result, None)

    def forget_step(self, op: Operation) -> None:
        self._steps.pop(op, None)
        self.dialects.meanings.pop(op, None)

    def step(self, op: Operation, meaning: Meaning, operands: Facts) -> Step:
        if meaning.is_constant and meaning.infer and (known := meaning.infer(op, operands))[0].value:
            return Step(operands, known)
        last = self._steps.get(op)
        if last is not None and last.operands == operands:
            return last
        on_constants = True
        for fact in operands:
            if fact.value is None and fact is not ABSENT:
                on_constants = False
                break
        lessons: list[tuple[Dim, Dim]] = []
        listening = LESSONS.set(lessons)
        try:
            results = meaning.infer(op, operands) if meaning.infer else self.declared_results(op)
            if on_constants and meaning.evaluate is not None:
                results = self._evaluated(op, meaning, operands, results)
            if (
                meaning.mask is not None
                and operands[0].shape
                and len(operands[meaning.mask].shape or ()) == 1
            ):
                results = [self.symbols.counting(op.operands[meaning.mask], fact) for fact in results]
            step = Step(operands, self.settled(op, results), lessons or ())
        except InvalidModelError as error:
            step = self.failure(op, operands, error)
        finally:
            LESSONS.reset(listening)
        # Whether constants are evaluated also depends on whether they are stored, which facts do not tell.
        if not on_constants or all(fact.value for fact in step.results):
            self._steps[op] = step
        return step

    def failure(self, op: Operation, operands: Facts, error: InvalidModelError) -> Step:
        declared = self.declared_results(op)
        results = [facts.tensor(f.dtype) if f.kind == "tensor" else f for f in declared]
        return Step(operands, self.settled(op, results), error=error.with_traceback(None))

    def declared_results(self, op: Operation) -> Facts:
        return [self._declared(result) for result in op.results]

    def settled(self, op: Operation, results: Facts) -> Facts:
        values = op.results
        if len(results) == len(values) == 1:
            return (self.symbols.settle(values[0], results[0], {}),)
        chosen: dict[Dim, Dim] = {}
        return [self.symbols.settle(value, fact, chosen) for value, fact in zip(values, results, strict=True)]

    def _evaluated(self, op: Operation, meaning: Meaning, operands: Facts, results: Facts) -> Facts:
        wanted = [fact for fact in results if fact is not ABSENT]
        if all(fact.value is not None for fact in wanted):
            return results
        size = sum(map(most_bytes, wanted))
        # Only stored constants count, or a chain that doubles could grow for ever without being folded.
        stored = {
            value: fact.value.nbytes
            for value, fact in zip(operands_of(op), operands)
            if fact.value and is_result(value) and self.dialects.meaning(value.op).is_constant
        }
        given = sum(stored.values())
        if size > min(given + self._slack, self._limit):
            return results
        assert meaning.evaluate is not None
        values = meaning.evaluate(op, [fact.value for fact in operands])
        if values is None:
            return results
        return [
            old if value is None or old is ABSENT else facts.constant(value)
            for old, value in zip(results, values)
        ]


def most_bytes(fact: Fact) -> float:
    if fact.kind != "tensor" or fact.shape is None or fact.dtype is None:
        return float("inf")
    most = bounds(fact.size)[1]
    return byte_size(fact.dtype, most) if isinstance(most, int) else most
