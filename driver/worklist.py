"""Operations in program order: a queue of them, and a test of which comes first."""

from __future__ import annotations

import math
from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import count

from xdsl.ir import Operation

Position = tuple[float, ...]

_END = (math.inf,)


class Worklist:
    """A position is a tuple that ends in infinity. Operations inserted before (5, inf) become (5, n, inf)
    for a growing n, so nothing is ever renumbered. An operation comes before those in its regions.
    """

    def __init__(self, operations: Iterable[Operation]) -> None:
        self.positions: dict[Operation, Position] = {op: (n, math.inf) for n, op in enumerate(operations)}
        self.initial_length = len(self.positions)
        self._queued = dict(self.positions)
        self._tickets = count()
        self._heap = [(position, next(self._tickets), op) for op, position in self.positions.items()]
        self._deferred: dict[Operation, Position] = {}
        self._deferred_heap: list[tuple[Position, int, Operation]] = []

    def place(self, op: Operation, before: Operation | None) -> None:
        """Gives `op` the position just before another's, or the very last."""
        stem = self.positions[before][:-1] if before is not None else (self.initial_length,)
        self.positions[op] = (*stem, next(self._tickets), *_END)
        self._queued.pop(op, None)

    def generation(self, op: Operation) -> int:
        """How many rewrites, each of the one before's work, led to `op`."""
        return len(self.positions.get(op, _END)) - 2

    def remove(self, op: Operation) -> None:
        self.positions.pop(op, None)
        self._deferred.pop(op, None)
        self._queued.pop(op, None)

    def push(self, op: Operation, after: Operation | None = None) -> None:
        """Queues `op` at its own position or, to wait for its regions, right after their last operation."""
        position = self.positions.get(op)
        if position is None:
            return
        if after is not None and after in self.positions:
            position = (*self.positions[after], 0)
        queued = self._queued.get(op)
        if queued is None or position < queued:
            self._queued[op] = position
            heappush(self._heap, (position, next(self._tickets), op))

    def pop(self) -> Operation | None:
        return _first(self._heap, self._queued)

    def defer(self, op: Operation) -> None:
        """Puts `op` in a second queue, for work that waits until the first is empty."""
        position = self.positions[op]
        if self._deferred.get(op) is not position:
            self._deferred[op] = position
            heappush(self._deferred_heap, (position, next(self._tickets), op))

    def pop_deferred(self) -> Operation | None:
        return _first(self._deferred_heap, self._deferred)


def _first(
    heap: list[tuple[Position, int, Operation]], members: dict[Operation, Position]
) -> Operation | None:
    while heap:
        position, _, op = heappop(heap)
        if members.get(op) is position:
            del members[op]
            return op
    return None
