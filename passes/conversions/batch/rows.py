"""Follows the batch through a graph: where each value has it, and what has to change for another batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.ir import Operation

from ....dialects.onnx.operations import OnnxOp
from ....driver.regions import captured_values
from ....ops.traits import Trait
from ....values.dim import Dim, product
from ....values.fact import RankUnknown
from ...batching.batcher import Refusal
from ...framework.graph import Graph, Op, Value


class Rows(NamedTuple):
    """The batch lies on `axis`. Where a Reshape has merged axes, that one is `outer`, the batch, and the rest."""

    axis: int
    outer: Dim = 1

    def at(self, axis: int) -> Rows:
        return Rows(axis, self.outer)


RowRule = Callable[["Follower", Op], "Rows | Sequence[Rows | None] | None"]
"""Gives the rows of all results, or of each. It is asked only if an operand has rows, and may raise `Refusal`."""

_RULES: dict[str, RowRule] = {}


def follows(*kinds: str) -> Callable[[RowRule], RowRule]:
    def register(rule: RowRule) -> RowRule:
        _RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register


class Operand(NamedTuple):
    """One that must be given these rows."""

    op: Operation
    index: int  # pyright: ignore[reportIncompatibleMethodOverride]
    rows: Rows


class Follower:
    """`size` is the batch that the model has. Nodes that follow a refused one are not judged."""

    def __init__(self, graph: Graph, size: int, rows: dict[Value, Rows]) -> None:
        self.graph, self.size, self.rows = graph, size, rows
        self.refusals: dict[Operation, str] = {}
        self.repeats: list[Operand] = []  # they have no rows yet
        self.moves: list[Operand] = []  # they have them on an axis that is not the batch's in the result
        self.sized: list[Op] = []  # nodes that read or state the size of the batch's axis
        self._lost: set[Value] = set()

    def run(self, operations: Sequence[Operation]) -> None:
        for op in operations:
            read = (*op.operands, *captured_values(op))
            if not self._lost.isdisjoint(read):
                self._lost.update(op.results)
            elif op.results and any(value in self.rows for value in read):
                self.graph.current = self.graph.cursor = op
                try:
                    self._follow(op)
                except (Refusal, RankUnknown) as refusal:
                    self.refusals[op] = str(refusal) or "a rank is unknown"
                    self._lost.update(op.results)

    def _follow(self, op: Operation) -> None:
        kind = self.graph.kind(op)
        rule = _RULES.get(kind) or (
            _RULES[Trait.ELEMENTWISE] if self.graph.has(op, Trait.ELEMENTWISE) else None
        )
        if rule is None or not isinstance(op, OnnxOp):
            raise Refusal("it is not known to keep the rows of a batch apart")
        found = rule(self, op)
        each = [found] * len(op.results) if isinstance(found, Rows | None) else found
        self.rows |= {value: rows for value, rows in zip(op.results, each) if rows is not None}

    def dims(self, value: Value) -> tuple[Dim, ...]:
        return self.graph.fact(value).dims

    def only(self, op: Op, index: int = 0) -> Rows:
        """The rows of an operand, which must be the only one to have any."""
        for position, value in enumerate(op.operands):
            if position != index and value in self.rows:
                raise Refusal(f"its input {position} would differ from row to row")
        return self.rows[op.operands[index]]

    def apart(self, op: Op, axes: Sequence[int] | None, index: int = 0) -> Rows:
        """As `only`, for a node that works along `axes`."""
        rows, rank = self.only(op, index), len(self.dims(op.operands[index]))
        if axes is None:
            raise Refusal("its axes are not constant")
        if rows.axis in (axis % rank for axis in axes):
            raise Refusal(f"it works along axis {rows.axis}, so it mixes the rows of the batch")
        return rows

    def agreed(self, op: Operation, shifts: dict[int, int], *, broadcasts: bool) -> Rows:
        """The rows that some operands share, each on its own axis plus its shift. The others are repeated."""
        found = {
            rows.at(rows.axis + shift)
            for n, shift in shifts.items()
            if (rows := self.rows.get(op.operands[n]))
        }
        if len(found) != 1:
            raise Refusal("its inputs have the batch on different axes, so it mixes the rows")
        (rows,) = found
        sizes = {n: self.dims(op.operands[n])[rows.axis - s] for n, s in shifts.items() if rows.axis >= s}
        own = {size for n, size in sizes.items() if op.operands[n] in self.rows}
        if (len(own) > 1 and any(isinstance(size, int) for size in own)) or (
            broadcasts and own == {1} and any(size != 1 for size in sizes.values())
        ):
            raise Refusal("it broadcasts along the axis of the batch")
        for index, size in sizes.items():
            if op.operands[index] not in self.rows and not (broadcasts and size == 1):
                self.repeat(op, index, rows.at(rows.axis - shifts[index]))
        return rows

    def realigned(self, op: Op, shifts: dict[int, int]) -> Rows | None:
        """A batch of 1 lets exporters drop its axis, and leave it to broadcasting. Then that axis is put back.

        An operand moves only off an axis that is longer in the result. Two axes of size 1 may be all pairs of rows.
        """
        result = self.dims(op.results[0])
        own = {n: rows for n in shifts if (rows := self.rows.get(op.operands[n]))}
        places = {n: rows.axis + shifts[n] for n, rows in own.items()}
        strays = [n for n, axis in places.items() if result[axis] != 1]
        is_aligned = len(set(places.values())) == 1 and all(
            self.dims(op.operands[n])[own[n].axis] != 1 for n in strays
        )
        if self.size != 1 or result[0] != 1 or is_aligned or not strays:
            return None
        for index, rows in own.items():
            is_first = product(self.dims(op.operands[index])[: rows.axis]) * rows.outer == 1
            if not is_first or (index not in strays and places[index]):
                return None
        self.moves += [Operand(op, index, Rows(0)) for index in strays]
        return Rows(0)

    def repeat(self, op: Operation, index: int, rows: Rows) -> None:
        if self.size != 1 and not self._is_same_for_all(op.operands[index], rows):
            raise Refusal(f"its input {index} differs among the {self.size} rows that the model has")
        self.repeats.append(Operand(op, index, rows))

    def _is_same_for_all(self, value: Value, rows: Rows) -> bool:
        known = self.graph.fact(value)
        if known.value is not None and isinstance(rows.outer, int) and known.value.size:
            shape = known.value.shape
            split = known.value.array.reshape(*shape[: rows.axis], rows.outer, self.size, -1)
            return bool((split == split[..., :1, :]).all())
        if expansion := self.graph.producer(value, "Expand"):
            return ((1,) * known.rank + self.dims(expansion.operands[0]))[rows.axis - known.rank] == 1
        return self.graph.scalar(value) is not None
