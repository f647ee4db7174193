"""The one loop: visit an operation, infer its facts, then erase, fold, merge or rewrite it."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from time import perf_counter

from xdsl.ir import Operation, SSAValue

from ..ir.internals import is_result, is_value, operands_of
from ..values.dim import Dim
from ..values.dtypes import FLOATS
from ..values.errors import InvalidModelError, XonnxError
from ..values.fact import UNKNOWN, Fact, RankUnknown
from .bookkeeping import contents_key
from .inference import FactTable
from .report import Remark, Report
from .rewriter import Rewriter
from .rules import Candidates, Rule, RuleSet
from .semantics import ABSENT, Meaning

FOLD, MERGE, ROUNDING = "fold", "merge_twins", "rounding"

Audit = Callable[[Rule, Operation, bool], None]
"""Called after each attempt at a rewrite, with the rule, its operation, and whether it applied."""

_REWRITES_PER_OPERATION = 200
_MAX_GENERATIONS = 1000
_MAX_NARROW = 32  # operands and results
_CYCLE_SAMPLE = 64
_PROGRESS_INTERVAL = 2048

# The driver's own steps, as an audit sees them.
_FOLDING, _MERGING = (Rule(name, (), lambda op, graph: None) for name in (FOLD, MERGE))


class RuleError(XonnxError):
    """A bug in a rule: it crashed, or it undoes another."""


@dataclass(frozen=True)
class Steps:
    """Which of the driver's own steps run."""

    erase: bool = True
    fold_constants: bool = True  # operations on constants
    fold_facts: bool = True  # any other value that is known to be constant, such as a static size
    merge: bool = True
    max_rewrites: float = math.inf  # over all runs that share a report


def infer_afresh(root: Operation, table: FactTable, arguments: Sequence[Fact] | None) -> None:
    """Brings `table` to the facts that follow from `root` as it now is, which a second run would find.

    After rewrites it may know more: equalities that were forced by operations which have gone since.
    """
    table.forget_all()
    steps = Steps(erase=False, fold_constants=False, fold_facts=False, merge=False, max_rewrites=0)
    Driver(Rewriter(root, table, Report(), 0), RuleSet(), steps, strict=False).run(arguments)


class Driver:
    """Rewrites the regions of `graph.root` to a fixed point.

    With `strict`, an operation that must run and never can is an error. Inside a region it never is.
    """

    def __init__(
        self,
        graph: Rewriter,
        rules: RuleSet,
        steps: Steps,
        *,
        strict: bool = True,
        audit: Audit | None = None,
    ) -> None:
        self.graph, self.steps, self.strict, self.audit = graph, steps, strict, audit
        self.report = graph.report
        self._rules = rules.index
        self._unwatched: dict[Operation, int] = {}  # the count of rewrites when such a rule last declined
        self._spent = 0
        self._has_regions = False
        self._shared: set[tuple[Operation, SSAValue]] = set()
        self._recent: deque[str] = deque(maxlen=_CYCLE_SAMPLE)
        self._missed: dict[tuple[Operation, str], str] = {}

    def run(self, arguments: Sequence[Fact] | None = None) -> None:
        graph, worklist, report = self.graph, self.graph.worklist, self.report
        report.operations += worklist.initial_length
        parameters = [arg for region in graph.root.regions for block in region.blocks for arg in block.args]
        chosen: dict[Dim, Dim] = {}
        for index, parameter in enumerate(parameters):
            given = (
                arguments[index]
                if arguments and index < len(arguments)
                else graph.dialects.declared(parameter)
            )
            graph.set_fact(parameter, graph.table.symbols.settle(parameter, given, chosen))
        if self.steps.erase:
            # Dead code goes first, so that nothing is learned from it.
            for op in reversed(list(worklist.positions)):
                if not ((results := op.results) and results[0].first_use) and graph.is_dead(op):
                    graph.discard(op)
        self._enter_regions(graph.root)
        while (op := worklist.pop()) is not None or self._find_more_work():
            if op is None:
                continue
            is_costly = op.regions or len(operands_of(op)) + len(op.results) > _MAX_NARROW
            if is_costly and graph.postpone_costly(op):
                continue
            report.visits += 1
            if report.on_progress is not None and not report.visits % _PROGRESS_INTERVAL:
                report.on_progress(worklist.positions[op][0] / worklist.initial_length)
            self._visit(op)
        for (op, rule), reason in self._missed.items():
            if op in worklist.positions:
                name, place = graph.dialects.describe(op)
                report.remarks.append(Remark("missed", rule, name, reason, place))

    def _find_more_work(self) -> bool:
        return (
            self._visit_late()
            or self.graph.wake_postponed()
            or self._wake_unwatched()
            or self._share_constants()
        )

    def _share_constants(self) -> bool:
        """Queues each constant of a region that has a twin outside, which moves above the region if need be."""
        graph, offered = self.graph, len(self._shared)
        if not (self._has_regions and self.steps.merge and self.report.rewrites < self.steps.max_rewrites):
            return False
        for op in [op for op in graph.worklist.positions if graph.dialects.meaning(op).is_constant]:
            key, inner = (graph.dialects.owner(op), graph.table.get(op.results[0]).value), op
            while (outer := inner.parent_op()) is not None and outer is not graph.root:
                for twin in graph.available.in_block(key, outer.parent)[:1]:
                    if is_result(twin) and (op, twin) not in self._shared:
                        self._shared.add((op, twin))
                        graph.worklist.push(op)
                        if graph.precedes(outer, twin.op):
                            with graph.before(outer):
                                graph.move(twin.op)
                inner = outer
        return len(self._shared) > offered

    def _visit(self, op: Operation) -> None:
        graph, steps = self.graph, self.steps
        graph.current = graph.cursor = op
        graph.created, graph.erased = [], []
        meaning = graph.dialects.meaning(op)
        if meaning.is_terminator:
            return
        results = op.results
        if steps.erase and not (results and results[0].first_use) and graph.is_dead(op):
            return graph.erase(op)
        try:
            graph.infer(op, strict=self.strict and op.parent in graph.available.top_blocks)
        except InvalidModelError as error:
            raise graph.dialects.blame(op, error) from None
        if graph.doomed and op in graph.doomed:
            return
        # The key under which twins are filed. It is None for an operation that has none.
        if meaning.is_constant:
            value = graph.table.facts[results[0]].value
            key = value and (graph.dialects.owner(op), value)
        else:
            key = (meaning.identity, operands_of(op)) if meaning.identity is not None and results else None
        if self.report.rewrites < steps.max_rewrites and self._rewrite(op, meaning, key):
            return
        if key is not None:
            graph.available.file(key, results[0], op.parent)
        if meaning.is_constant:
            return
        operands = operands_of(op)
        inherited = (graph.table.facts.get(operands[0], UNKNOWN).shape or ()) if operands else ()
        for result in results:
            graph.file(result, op.parent, inherited)
        if op.regions:
            self._has_regions = True
            self._enter_regions(op)

    def _rewrite(self, op: Operation, meaning: Meaning, key: Hashable | None) -> bool:
        """Folds or merges `op`, or applies a rule. False if it stays as it is."""
        graph, results = self.graph, op.results
        only = graph.table.facts[results[0]] if len(results) == 1 else None
        if not meaning.is_constant and (only is None or only.value is not None) and self._fold(op):
            return True
        if key is not None and self.steps.merge:
            if not graph.available.is_new(key, op) and self._merge_with_twin(op, meaning, key):
                return True
            if only is not None and only.items and only.value is None and self._merge_by_contents(op, only):
                return True
        prompt, late = self._rules[meaning.kind, meaning.traits, only is not None and only.dtype in FLOATS]
        if prompt.rules and self._try(prompt, op):
            return True
        if late.rules:
            graph.worklist.defer(op)
        return False

    def _visit_late(self) -> bool:
        """Tries the late rules of the first operation that waits for them. False if there is none."""
        graph, op = self.graph, self.graph.worklist.pop_deferred()
        if op is None or self.report.rewrites >= self.steps.max_rewrites:
            return False
        graph.current = graph.cursor = op
        graph.created, graph.erased = [], []
        if op not in graph.doomed:
            holds_floats = len(op.results) == 1 and graph.table.get(op.results[0]).dtype in FLOATS
            meaning = graph.dialects.meaning(op)
            _, late = self._rules[meaning.kind, meaning.traits, holds_floats]
            self._try(late, op)
        return True

    def _wake_unwatched(self) -> bool:
        """Queues the operations on which an unwatched rule declined before the last rewrite."""
        stale = [op for op, spent in self._unwatched.items() if spent < self._spent]
        for op in stale:
            del self._unwatched[op]
            self.graph.worklist.push(op)
        return bool(stale)

    def _try(self, candidates: Candidates, op: Operation) -> bool:
        graph, rules = self.graph, candidates.rules
        if candidates.depends_on_sources:
            meaning, sources = graph.dialects.meaning, []
            for value in operands_of(op):
                if is_result(value):
                    sources.append(meaning(value.op).kind)
            rules = candidates[frozenset(sources)]
        may_round = None  # asked once, as a rule that declines changes nothing
        for rule in rules:
            if not rule.exact and rule.guarded:
                if may_round is None and not (may_round := graph.may_round(op)):
                    self._miss(op, ROUNDING, f"no rule that rounds is tried: {graph.reason}")
                if not may_round:
                    continue
            if self._apply(rule, op):
                return True
        return False

    def _enter_regions(self, op: Operation) -> None:
        graph = self.graph
        for block in (block for region in op.regions for block in region.blocks if block.first_op):
            assert block.first_op is not None
            if block.first_op not in graph.worklist.positions:
                continue
            for argument in block.args:
                if argument not in graph.table.facts:
                    continue
                graph.file(argument, block)
                if self.steps.fold_facts and self.report.rewrites < self.steps.max_rewrites:
                    with graph.before(block.first_op):
                        if self._replace_by_constant(argument, op, self.graph.fold_limit):
                            self._count(FOLD, op)
                            self._announce(_FOLDING, op)

    def _fold(self, op: Operation) -> bool:
        graph, facts = self.graph, self.graph.table.facts
        known = [result for result in op.results if facts[result].value is not None and result.first_use]
        if not known:
            return False
        operands = [graph.table.get(operand) for operand in operands_of(op)]
        on_constants = all(fact.value is not None or fact is ABSENT for fact in operands) and not op.regions
        if not (self.steps.fold_constants if on_constants else self.steps.fold_facts):
            return False
        started = perf_counter()
        allowance = graph.fold_limit
        needed = sum(value.nbytes for result in known if (value := facts[result].value) is not None)
        if needed > allowance:
            allowance += self._bytes_freed(op)
        folded = needed <= allowance and [self._replace_by_constant(r, op, allowance) for r in known]
        self.report.note_attempt(FOLD, perf_counter() - started)
        if not folded or not any(folded):
            self._miss(op, FOLD, f"its {needed} bytes exceed the folding budget")
            return False
        return self._finish(_FOLDING, op)

    def _bytes_freed(self, op: Operation) -> int:
        graph = self.graph
        return sum(
            value.nbytes
            for operand in set(operands_of(op))
            if is_result(operand)
            and graph.dialects.meaning(operand.op).is_constant
            and (value := graph.table.get(operand).value) is not None
            and graph.single_use(operand)
        )

    def _replace_by_constant(self, old: SSAValue, op: Operation, allowance: int) -> bool:
        graph = self.graph
        value = graph.table.facts[old].value
        if value is None or old.first_use is None or value.nbytes > allowance:
            return False
        owner = graph.dialects.owner(op) or (graph.dialects.semantics[0] if op is graph.root else None)
        new = owner and graph.materialize(value, owner)
        if new is None:
            return False
        graph.replace(old, new)
        # A new constant that is in use and has no twin needs no visit.
        key = (owner, value)
        if (
            graph.created
            and new is graph.created[-1].results[0]
            and not graph.available.in_block(key, graph.cursor.parent)
        ):
            graph.available.file(key, new, graph.cursor.parent)
            graph.worklist.withdraw(graph.created[-1])
        return True

    def _merge_by_contents(self, op: Operation, fact: Fact) -> bool:
        graph, key = self.graph, contents_key(fact)
        for other in graph.available.before(key, op):
            if contents_key(graph.fact(other)) == key and self._same_dialect(other, op):
                graph.replace(op.results[0], other)
                return self._finish(_MERGING, op)
        return False

    def _same_dialect(self, value: SSAValue, op: Operation) -> bool:
        owner = self.graph.dialects.owner
        return not is_result(value) or owner(value.op) is owner(op)

    def _merge_with_twin(self, op: Operation, meaning: Meaning, key: Hashable) -> bool:
        graph = self.graph
        for found in graph.available.before(key, op):
            assert is_result(found)
            if self._are_twins(op, meaning, found.op):
                for old, new in zip(op.results, found.op.results, strict=True):
                    graph.replace(old, new)
                return self._finish(_MERGING, op)
        # A twin that was visited before this operation took its present form gives way to it.
        for later in graph.available.in_block(key, op.parent):
            assert is_result(later)
            if later.op is not op and graph.precedes(op, later.op) and self._are_twins(op, meaning, later.op):
                graph.worklist.push(later.op)
        return False

    def _are_twins(self, op: Operation, meaning: Meaning, other: Operation) -> bool:
        """For two operations that were filed under one key."""
        graph = self.graph
        if meaning.is_constant:
            return not (graph.stays_apart(op.results[0]) or graph.stays_apart(other.results[0]))
        return (
            operands_of(other) == operands_of(op)
            and graph.dialects.meaning(other).identity == meaning.identity
        )

    def _apply(self, rule: Rule, op: Operation) -> bool:
        graph = self.graph
        graph.rule, graph.reason = rule, None
        if graph.created:
            graph.created = []
        started = perf_counter() if self.report.keep_statistics else None
        try:
            replacement = rule.function(op, graph)
        except RankUnknown:
            replacement = None
        except InvalidModelError as error:  # what it would emit can never run, so neither can `op`
            replacement, graph.reason = None, error.message
        except XonnxError:
            raise
        except Exception as error:
            name, place = graph.dialects.describe(op)
            message = f"{name}: the rule {rule.name} crashed: {type(error).__name__}: {error}"
            raise RuleError(message, f"note: --skip {rule.name} turns it off", place=place) from error
        graph.rule = None
        if started is not None:
            self.report.note_attempt(rule.name, perf_counter() - started)
        if replacement is not None:
            self._commit(rule, op, replacement)
            return True
        if rule.unwatched:
            self._unwatched[op] = self._spent
        while graph.created:
            graph.discard(graph.created.pop())
        if graph.reason is not None:
            self._miss(op, rule.name, graph.reason)
        elif self._missed:
            self._missed.pop((op, rule.name), None)
        if self.audit is not None:
            self.audit(rule, op, False)
        return False

    def _commit(self, rule: Rule, op: Operation, replacement: object) -> None:
        graph = self.graph
        if op in graph.worklist.positions:
            if is_value(replacement):
                values = (replacement,)
            elif isinstance(replacement, Sequence) and all(v is None or is_value(v) for v in replacement):
                values = replacement
            else:
                raise RuleError(f"the rule {rule.name} returned {type(replacement).__name__}, not values")
            for index, old in enumerate(op.results):
                new = values[index] if index < len(values) else None
                if new is not None:
                    graph.replace(old, new)
                elif old.first_use is not None:
                    raise RuleError(f"the rule {rule.name} gave no value for result {index}, which is used")
        self._count(rule.name, op)
        if op in graph.worklist.positions and replacement is not op.results:
            graph.erase(op)
        else:
            graph.worklist.push(op)
        self._announce(rule, op)

    def _finish(self, step: Rule, op: Operation) -> bool:
        """Erases `op` if nothing reads it any more, and says whether it did."""
        self._count(step.name, op)
        dead = self.graph.is_dead(op)
        if dead:
            self.graph.erase(op)
        self._announce(step, op)
        return dead

    def _miss(self, op: Operation, rule: str, reason: str) -> None:
        if self.report.keep_remarks:
            self._missed[op, rule] = reason

    def _count(self, rule: str, op: Operation) -> None:
        report = self.report
        report.rewrites += 1
        report.rules[rule].applied += 1
        if report.keep_remarks or report.on_rewrite:
            name, place = self.graph.dialects.describe(op)
            self._last = Remark("applied", rule, name, place=place)
            if report.keep_remarks:
                report.remarks.append(self._last)
        self._recent.append(rule)
        self._spent += 1
        worklist = self.graph.worklist
        budget = _REWRITES_PER_OPERATION * (worklist.initial_length + self.graph.copied_operations + 10)
        if self._spent > budget or worklist.generation(op) > _MAX_GENERATIONS:
            names = ", ".join(name for name, _ in Counter(self._recent).most_common())
            raise RuleError(f"rewriting does not end: a cycle among {names}", "note: --skip one of them")

    def _announce(self, rule: Rule, op: Operation) -> None:
        graph = self.graph
        if graph.created:
            graph.dialects.semantics[0].succeed(op, graph.erased, graph.created)
        if self.audit is not None:
            self.audit(rule, op, True)
        if self.report.on_rewrite is not None:
            self.report.on_rewrite(self._last)
