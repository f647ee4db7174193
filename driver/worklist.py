"""Operations in program order: a queue of them, and a test of which comes first."""

from __future__ import annotations

import math
from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import count

from xdsl.ir import Operation

Position = tuple[float, ...]

_END = (math.inf,)
_PROMPT_TRIES = 2


class Worklist:
    """A position is a tuple that ends in infinity. Operations inserted before (5, inf) become (5, n, inf)
    for a growing n, so nothing is ever renumbered. An operation comes before those in its regions.
    """

    def __init__(self, operations: Iterable[Operation]) -> None:
        self.positions: dict[Operation, Position] = {op: (n, math.inf) for n, op in enumerate(operations)}
        self.initial_length = len(self.positions)
        self._queued = dict(self.positions)
        self._tickets = count()
        # The first visits are already in order, so only later ones need the heap.
        self._unvisited = list(reversed(self.positions.items()))
        self._heap: list[tuple[Position, int, Operation]] = []
        self._deferred: dict[Operation, Position] = {}
        self._deferred_heap: list[tuple[int, Position, int, Operation]] = []
        self._tries: dict[Operation, int] = {}
        self._sweep: tuple[int, Position] = (0, ())  # its number, and how far it has come

    def place(self, op: Operation, before: Operation | None) -> None:
        """Gives `op` the position just before another's, or the very last."""
        stem = self.positions[before][:-1] if before is not None else (self.initial_length,)
        self.positions[op] = (*stem, next(self._tickets), *_END)
        self._queued.pop(op, None)

    def withdraw(self, op: Operation) -> None:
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
        heap, unvisited, queued = self._heap, self._unvisited, self._queued
        while heap or unvisited:
            if heap and not (unvisited and unvisited[-1][1] < heap[0][0]):
                position, _, op = heappop(heap)
            else:
                op, position = unvisited.pop()
            if queued.get(op) is position:
                del queued[op]
                return op
        return None

    def defer(self, op: Operation) -> None:
        """Puts `op` in a second queue, for work that waits until the first is empty.

        One that later rewrites keep disturbing waits for the next sweep of that queue, and is tried once for all.
        """
        position = self.positions[op]
        if self._deferred.get(op) is not position:
            self._deferred[op] = position
            number, reached = self._sweep
            waits = position < reached and self._tries.get(op, 0) >= _PROMPT_TRIES
            heappush(self._deferred_heap, (number + waits, position, next(self._tickets), op))

    def pop_deferred(self) -> Operation | None:
        while self._deferred_heap:
            number, position, _, op = heappop(self._deferred_heap)
            if self._deferred.get(op) is position:
                del self._deferred[op]
                self._sweep, self._tries[op] = (number, position), self._tries.get(op, 0) + 1
                return op
        return None
