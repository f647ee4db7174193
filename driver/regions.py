"""Analyses regions in a scratch table, by join-and-iterate. Nothing here touches the IR or the true facts."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import count

from xdsl.ir import Block, Operation, SSAValue

from ..ir.internals import operands_of, ops_of, ops_under
from ..values.dim import MAX_SIZE, Atom, Dim, Expr, bounds, fresh, substitute
from ..values.dtypes import DType
from ..values.errors import InvalidModelError
from ..values.fact import UNKNOWN, VARYING, Fact, tensor
from ..values.lattice import join, widen
from .inference import FactTable, Step
from .semantics import Facts, Meaning
from .symbols import Equalities

_COLD_DEPTH = 2
"""Loops nested deeper start from their last state, which costs a little precision and much less time."""

_PATIENCE = 6
"""After each so many rounds, the carried values that have not settled give up part of what is known of them.

Where each takes its neighbour's value, a change would otherwise move on by one value a round.
"""

_MAX_CALL_DEPTH = 16
_MAX_DEPTH_OF_A_CALL = 32  # regions and calls around it; each takes several of Python's frames


class Regions:
    """What `Meaning.solve` works with: `run` for a branch, `iterate` for a loop, `join` to merge paths.

    Symbols that belong to a region are taken out of whatever `solve` returns.
    """

    def __init__(self, table: FactTable, trace: Callable[[str], None] | None = None) -> None:
        self.table, self.trace = table, trace
        self.scratch: dict[SSAValue, Fact] = {}
        self.solved: set[Operation] = set()
        self.steps = 0
        self._equalities = Equalities(None)
        self._visible: set[Atom] = set()
        self._captures: dict[Operation, list[SSAValue]] = {}
        self._last_states: dict[Block, tuple[Facts, set[Dim]]] = {}
        self._loop_depth = self._depth = 0
        self._calls: list[Block] = []

    def start_in(self, block: Block | None) -> Regions:
        """Takes on the equalities of the block that holds the operation to solve."""
        if block is not None and self.table.has_lessons:
            self._equalities = self.table.equalities(block)
        return self

    def solve(self, op: Operation, meaning: Meaning, operands: Facts) -> Step:
        assert meaning.solve is not None
        outer = self._visible
        seen = (*operands, *map(self.fact, self._captured_by(op)))
        visible = self._visible = {atom for f in seen for dim in f.symbolic_dims() for atom in dim.symbols}
        try:
            results = meaning.solve(op, operands, self)
        except InvalidModelError as error:
            return self.table.failure(op, operands, error)
        finally:
            self._visible = outer
        renamed: dict[Dim, Dim] = {}

        def outside(dim: Dim) -> Dim:
            if (
                not isinstance(dim, Expr)
                or dim is VARYING
                or dim.provisional
                or visible.issuperset(dim.symbols)
            ):
                return dim
            if dim not in renamed:
                renamed[dim] = fresh(dim.lo, dim.hi, is_size=all(atom.is_size for atom in dim.symbols))
            return renamed[dim]

        self.solved.add(op)
        return Step(
            operands, self.table.settled(op, [_blurred(f, visible).map_dims(outside) for f in results])
        )

    def fact(self, value: SSAValue) -> Fact:
        return self._equalities.apply(self.scratch.get(value) or self.table.get(value))

    def run(self, block: Block, arguments: Facts = ()) -> Facts:
        """The facts of what `block` yields, given those of its arguments."""
        table, scratch, outer = self.table, self.scratch, self._equalities
        equalities = self._equalities = Equalities(outer, table.learned_in(block))
        chosen: dict[Dim, Dim] = {}
        for argument, fact in zip(block.args, arguments, strict=True):
            scratch[argument] = table.symbols.settle(argument, fact, chosen)
        self._depth += 1
        try:
            last = block.last_op
            for op in ops_of(block):
                meaning = table.dialects.meaning(op)
                operands = list(map(self.fact, operands_of(op)))
                if op is last:
                    return _without_twins(operands, outer) if equalities.values else operands
                self.steps += 1
                table.call_budget.steps -= len(self._calls) > 1
                step = (
                    self.solve(op, meaning, operands) if meaning.solve else table.step(op, meaning, operands)
                )
                scratch.update(zip(op.results, step.results))
                for a, b in step.lessons:
                    equalities.learn(a, b)
            return []
        except InvalidModelError:  # the equalities contradict each other, so the block never finishes
            return [UNKNOWN for _ in operands_of(block.last_op)] if block.last_op else []
        finally:
            self._equalities = outer
            self._depth -= 1

    def iterate(
        self,
        block: Block,
        initial: Facts,
        enter: Callable[[Facts], Facts] = lambda state: state,
        leave: Callable[[Facts], Facts] = lambda yielded: yielded,
        slots: Sequence[SSAValue] | None = None,
    ) -> Facts:
        """What a loop's body yields on any trip. `slots` are its carried arguments, by default the last.

        `enter` turns the carried facts into those of all arguments; `leave` picks them from those yielded.
        """
        slots = block.args[len(block.args) - len(initial) :] if slots is None else slots
        visible, state = self._visible, list(initial)
        changing: set[Dim] = set()
        if self._loop_depth >= _COLD_DEPTH and block in self._last_states:
            last, changed = self._last_states[block]
            last = [_blurred(fact, visible) for fact in last]
            state = self._merged(slots, state, last, changing, lambda a, b: b not in changed)
        self._loop_depth += 1
        try:
            for round_ in count(1):
                yielded = self.run(block, enter(state))
                carried = [_blurred(fact, visible) for fact in leave(yielded)]
                merged = self._merged(
                    slots, state, carried, changing, lambda a, b: a == b and a not in changing
                )
                if self.trace is not None:
                    self._trace_round(block, round_, state, carried, merged == state)
                if merged == state:
                    self._last_states[block] = state, changing
                    return yielded
                state = merged if round_ % _PATIENCE else _hastened(block, slots, state, merged, round_)
            raise AssertionError
        finally:
            self._loop_depth -= 1

    def _merged(
        self,
        slots: Sequence[SSAValue],
        state: Facts,
        other: Facts,
        changing: set[Dim],
        stays: Callable[[Dim, Dim], bool],
    ) -> list[Fact]:
        """Sizes that differ get a symbol, one for all that change together. Such classes only ever split."""
        classes: dict[tuple[Dim, Dim, DType | None], Dim] = {}

        def merge_slot(slot: SSAValue, old: Fact, new: Fact) -> Fact:
            positions = count()

            def merge(a: Dim, b: Dim, dtype: DType | None) -> Dim:
                position = next(positions)
                if stays(a, b):
                    return a
                if (a, b, dtype) not in classes:
                    (lo, hi), (next_lo, next_hi) = bounds(a), bounds(b)
                    least, most = dtype.limits if dtype else (0, max(hi, MAX_SIZE))
                    lo, hi = max(lo, least) if next_lo >= lo else least, hi if next_hi <= hi else most
                    classes[a, b, dtype] = self.table.symbols.at(slot, position, lo, hi, dtype is None)
                return classes[a, b, dtype]

            return widen(old, join(old, new, merge))

        merged = [merge_slot(*entry) for entry in zip(slots, state, other, strict=True)]
        changing.update(dim for dim in classes.values() if isinstance(dim, Expr))
        return merged

    def join(self, first: Facts, second: Facts) -> Facts:
        """The facts of values that come from either list. Sizes that differ in the same way stay equal."""
        return join_paths(first, second)

    def call(self, block: Block, arguments: Facts) -> Facts | None:
        """As `run`, for a function's body, which has other callers. None for recursion or past the budget."""
        if block in self._calls or len(self._calls) >= _MAX_CALL_DEPTH or self._depth > _MAX_DEPTH_OF_A_CALL:
            return None
        if self._calls and self.table.call_budget.steps < 0:
            return None
        scratch, solved = self.scratch, self.solved
        self.scratch, self.solved = {}, set()
        self._calls.append(block)
        try:
            return self.run(block, arguments)
        finally:
            self._calls.pop()
            self.scratch, self.solved = scratch, solved

    def _captured_by(self, op: Operation) -> list[SSAValue]:
        if op not in self._captures:
            self._captures[op] = list(captured_values(op))
        return self._captures[op]

    def _trace_round(self, block: Block, round_: int, state: Facts, carried: Facts, stable: bool) -> None:
        op = block.parent_op()
        assert op is not None and self.trace is not None
        name = self.table.dialects.describe(op)[0]
        self.trace(
            f"{'  ' * (self._loop_depth - 1)}{name}, round {round_}: assume {self.table.symbols.show(state)}"
            f" -> yields {self.table.symbols.show(carried)}{'; stable' if stable else ''}"
        )


def _hastened(block: Block, slots: Sequence[SSAValue], old: Facts, new: Facts, round_: int) -> list[Fact]:
    """`new`, blunted for each carried value that a change has reached or will reach."""
    reached = {slot for slot, before, after in zip(slots, old, new) if before != after}
    pending = list(reached)
    while pending:
        for use in pending.pop().uses:
            reader = block.find_ancestor_op_in_block(use.operation)
            assert reader is not None
            # The carried values are the first that a body yields.
            fed = slots[use.index : use.index + 1] if reader is block.last_op else reader.results
            if fed and fed[0] not in reached:
                reached.update(fed)
                pending += fed
    axes = {
        axis
        for before, after in zip(old, new)
        for axis, (a, b) in enumerate(zip(before.shape or (), after.shape or ()))
        if a != b
    }
    level = round_ // _PATIENCE
    return [_blunted(fact, level, axes) if slot in reached else fact for slot, fact in zip(slots, new)]


def _blunted(fact: Fact, level: int, axes: Container[int]) -> Fact:
    """Level 1 forgets the contents, 2 the sizes on `axes`, 3 all sizes, 4 the rank and 5 the type."""
    if level >= 5 or fact.kind == "unknown":
        return UNKNOWN
    if level == 1:
        return fact.bare()._replace(members=None)
    if fact.kind != "tensor":
        element = _blunted(fact.element or tensor(fact.dtype), level, axes)
        element = element.map_dims(lambda size: VARYING if isinstance(size, Expr) else size)
        length = fresh(0, 1) if fact.kind == "optional" else fresh()
        return Fact(fact.kind, fact.dtype, element=element, length=length)
    if level == 4 or fact.shape is None:
        return tensor(fact.dtype)
    sizes = [
        fresh(0, max(bounds(size)[1], MAX_SIZE)) if level == 3 or axis in axes else size
        for axis, size in enumerate(fact.shape)
    ]
    return tensor(fact.dtype, sizes)


def join_paths(first: Facts, second: Facts) -> Facts:
    classes: dict[tuple[Dim, Dim], Dim] = {}

    def merge(a: Dim, b: Dim, dtype: DType | None) -> Dim:
        if a == b:
            return a
        if (a, b) not in classes:
            (a_lo, a_hi), (b_lo, b_hi) = bounds(a), bounds(b)
            classes[a, b] = fresh(min(a_lo, b_lo), max(a_hi, b_hi), is_size=dtype is None)
        return classes[a, b]

    return [join(a, b, merge) for a, b in zip(first, second, strict=True)]


def captured_values(op: Operation) -> Iterator[SSAValue]:
    """The values from outside that the regions of `op` read, each once."""
    known: set[SSAValue] = set()
    for inner in (op, *ops_under(op)):
        for region in inner.regions:
            for block in region.blocks:
                known.update(block.args)
        if inner is not op:
            for operand in operands_of(inner):
                if operand not in known:
                    known.add(operand)
                    yield operand
            known.update(inner.results)


def _without_twins(yielded: Facts, outer: Equalities) -> Facts:
    """That a size is positive may be known only inside a region, so outside it goes by its own symbol."""
    symbols = {atom for fact in yielded for dim in fact.symbolic_dims() for atom in dim.symbols}
    originals = {atom: atom.twin_of.expr for atom in symbols if atom.twin_of is not None}
    if not originals:
        return yielded
    return [outer.apply(fact.map_dims(lambda dim: substitute(dim, originals))) for fact in yielded]


def _blurred(fact: Fact, visible: set[Atom]) -> Fact:
    """A size from inside a region differs from trip to trip, so members of a sequence do not share it."""
    if fact.element is None:
        return fact

    def blur(dim: Dim) -> Dim:
        return VARYING if isinstance(dim, Expr) and not visible.issuperset(dim.symbols) else dim

    element = fact.element
    return fact._replace(element=(element.bare() if element.items else element).map_dims(blur))
