"""Finds a loop's counters, and the number of its trips before it starts."""

from __future__ import annotations

from typing import NamedTuple

from ...values import dim
from ...values.dtypes import F32, F64, I32, I64
from ..arithmetic.casts import holds_exactly
from ..control.loop_view import LoopView
from ..control.region_edits import is_inside
from ..framework.graph import Value
from .axis_views import RESHAPING
from .batcher import Refusal
from .paddings import Size, converted, greatest, least, size_of

# For each comparison: whether its operands swap, and what is added to the right one, to give `left < right`.
_AS_LESS = {"Less": (False, 0), "Greater": (True, 0), "LessOrEqual": (False, 1), "GreaterOrEqual": (True, 1)}
_COUNTING_TYPES = (I32, I64, F32, F64)


class _Less(NamedTuple):
    """left < right + slack"""

    left: Value
    right: Value
    slack: int


class Counters:
    """Exporters compare counters as float32. `is_rounded` says that this was ignored, as it may be below 2**24."""

    def __init__(self, loop: LoopView) -> None:
        self.loop, self.graph = loop, loop.graph
        self.is_rounded = False
        self.offsets: dict[Value, int] = {} if loop.counter is None else {loop.counter: 0}
        for slot in loop.carried:
            known = self.graph.fact(slot.initial)
            if isinstance(start := known.item, int) and known.dtype in (I32, I64):
                self.offsets[slot.argument] = start
                if self.offset(slot.yielded) != start + 1:
                    del self.offsets[slot.argument]

    def offset(self, value: Value) -> int | None:
        """c, if `value` has one element, which is the number of the trip plus c."""
        graph, value = self.graph, self._origin(value)
        op = graph.producer(value, "Add", "Sub")
        if op is None or graph.fact(value).static_shape is None or graph.fact(value).size != 1:
            return self.offsets.get(value)
        for moving, fixed in (op.operands, op.operands[::-1])[: 1 + (op.kind == "Add")]:
            step = graph.fact(fixed).item
            if isinstance(step, int) and (start := self.offset(moving)) is not None:
                return start + step if op.kind == "Add" else start - step
        return None

    def _origin(self, value: Value) -> Value:
        """The integer of which `value` is another form."""
        graph = self.graph
        while op := graph.producer(value, "Cast", *RESHAPING):
            source = graph.fact(op.operands[0]).dtype
            if op.kind == "Cast" and (
                source not in (I32, I64) or graph.fact(value).dtype not in _COUNTING_TYPES
            ):
                break
            if (
                graph.fact(value).dtype is F32
                and source is not F32
                and not holds_exactly(F32, graph.fact(op.operands[0]))
            ):
                self.is_rounded = True
            value = op.operands[0]
        return value

    def _comparisons(self, condition: Value | None) -> list[_Less | Value]:
        """What must all be true for `condition` to be."""
        graph = self.graph
        if condition is None or condition is self.loop.going or graph.scalar(condition):
            return []
        op = graph.producer(condition, "And", "Not", *RESHAPING, *_AS_LESS)
        if op is not None and op.kind in ("And", *RESHAPING):
            inputs = op.operands[: 1 + (op.kind == "And")]
            return [part for value in inputs for part in self._comparisons(value)]
        if op is not None and op.kind == "Not":
            inner = self._comparisons(op.operands[0])
            if len(inner) == 1 and isinstance(less := inner[0], _Less):
                return [_Less(less.right, less.left, 1 - less.slack)]
        elif op is not None:
            swaps, slack = _AS_LESS[op.kind]
            left, right = (self._origin(value) for value in op.operands[:: -1 if swaps else 1])
            if all(map(self._is_whole, (left, right))):
                return [_Less(left, right, slack)]
        return [condition]

    def _is_whole(self, value: Value) -> bool:
        number = self.graph.scalar(value)
        return self.graph.fact(value).dtype in (I32, I64) or (
            number is not None and float(number).is_integer()
        )

    def _scalar(self, value: Value) -> Value:
        graph = self.graph
        if (number := graph.scalar(value)) is not None:
            return graph.constant(int(number), I64)
        length = graph.producer(value, "SequenceLength")
        split = length and graph.producer(length.operands[0], "SplitToSequence")
        if split and not is_inside(split.results[0], self.loop.op):
            # The sequence itself may then go, with the loop.
            for part, axis in (
                (x, axis) for x in split.operands for axis in range(len(graph.fact(x).shape or ()))
            ):
                if graph.fact(part).dims[axis] == graph.fact(value).item:
                    return graph.emit("Gather", graph.emit("Shape", part), graph.constant(axis, I64))
        if is_inside(value, self.loop.op):
            raise Refusal("its condition depends on what the trips compute")
        return converted(
            graph,
            graph.emit("Reshape", value, graph.constant([], I64)) if graph.fact(value).rank else value,
            I64,
        )

    def _item(self, value: Value) -> dim.Dim | Value:
        item = self.graph.fact(self._scalar(value)).item
        return value if item is None else item

    def trips(self) -> Size:
        loop, graph = self.loop, self.graph
        if loop.scanned:
            return size_of(graph, loop.scanned[0].whole, loop.scanned[0].axis)
        entry = self._comparisons(loop.condition)
        limits = [] if loop.limit is None else [self._at_least(self._scalar(loop.limit), 0)]
        unchecked = list(entry)
        for less in self._comparisons(loop.goes_on):
            if less in entry:
                continue
            if not isinstance(less, _Less) or (offset := self.offset(less.left)) is None:
                raise Refusal("its condition is not a comparison of a counter with a fixed limit")
            # Trip t runs if `t - 1 + offset < right + slack`. For t = 0, the entry may test just that.
            shift, end = less.slack + 1 - offset, self._item(less.right)
            tests_entry = [
                first
                for first in entry
                if isinstance(first, _Less)
                and self._item(first.right) == end
                and self._item(first.left) == first.slack - shift
            ]
            unchecked = [first for first in unchecked if first not in tests_entry]
            limit = self._scalar(less.right)
            limit = graph.emit("Add", limit, shift) if shift else limit
            limits.append(self._at_least(limit, 0 if tests_entry else 1))
        if not limits:
            raise Refusal("it has neither a trip count nor a counter in its condition")
        trips = limits[0]
        for limit in limits[1:]:
            a, b = graph.fact(trips).item, graph.fact(limit).item
            if a is None or b is None or not dim.at_most(a, b):
                trips = (
                    limit
                    if a is not None and b is not None and dim.at_most(b, a)
                    else least(graph, trips, limit)
                )
        if loop.may_ignore_stop and trips is not limits[0] and self._item(trips) != self._item(limits[0]):
            raise Refusal("it has no condition input, and only some runtimes let its body end it")
        if not all(self._follows_from(first, trips) for first in unchecked):
            assert loop.condition is not None
            trips = graph.emit("Mul", trips, self._scalar(loop.condition))
        item = graph.fact(trips).item
        return item if isinstance(item, int) else trips

    def _follows_from(self, first: _Less | Value, trips: Value) -> bool:
        """Whether the entry's test `first` holds whenever `trips` is positive."""
        if not isinstance(first, _Less) or self._item(first.left) != first.slack:
            return False
        return self._item(first.right) == self._item(trips)

    def _at_least(self, value: Value, floor: int) -> Value:
        return value if self.graph.fact(value).value_range[0] >= floor else greatest(self.graph, value, floor)
