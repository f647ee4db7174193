"""Other arrangements of a tensor's axes: permuted, and with axes of size 1 added or removed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...values.dim import Dim
from ...values.fact import Fact, tensor
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import permutation_of, reshaped, reshaping

_remembered = lru_cache(maxsize=1024)  # a model has few layouts, and asks about each many times


class Layout(NamedTuple):
    """For each new axis, the old one that it is, or None for a new axis of size 1.

    Of `rank` old axes, those that are not named have size 1.
    """

    axes: tuple[int | None, ...]
    rank: int

    @property
    @_remembered
    def inverse(self) -> Layout:
        return Layout(tuple(self.place(axis) for axis in range(self.rank)), len(self.axes))

    @property
    def is_permutation(self) -> bool:
        return len(self.axes) == self.rank and None not in self.axes

    @property
    @_remembered
    def dropped(self) -> tuple[int, ...]:
        """The old axes that it does not name."""
        return tuple(axis for axis in range(self.rank) if axis not in self.axes)

    def place(self, axis: int) -> int | None:
        """Where an old axis goes."""
        axis %= self.rank
        return self.axes.index(axis) if axis in self.axes else None

    @_remembered
    def then(self, other: Layout) -> Layout:
        return Layout(tuple(None if axis is None else self.axes[axis] for axis in other.axes), self.rank)

    def without(self, dropped: Sequence[int]) -> Layout:
        """What is left of it once these old axes are reduced away."""
        left = [axis for axis in range(self.rank) if axis not in dropped]
        return Layout(
            tuple(a if a is None else left.index(a) for a in self.axes if a not in dropped), len(left)
        )

    @_remembered
    def of_operand(self, rank: int) -> Layout:
        """For an operand that broadcasts from fewer axes, and may go on doing so."""
        missing = self.rank - rank
        if not missing:
            return self
        axes = [None if axis is None or axis < missing else axis - missing for axis in self.axes]
        while missing and axes and axes[0] is None:
            del axes[0]
        return Layout(tuple(axes), rank)

    def suits(self, shape: Sequence[Dim]) -> bool:
        if len(shape) != self.rank:
            return False
        for axis in self.dropped:
            if shape[axis] != 1:
                return False
        return True

    def shape(self, old: Sequence[Dim]) -> tuple[Dim, ...]:
        return tuple([1 if axis is None else old[axis] for axis in self.axes])

    def keeps_order(self, old: Sequence[Dim]) -> bool:
        order = [axis for axis in self.axes if axis is not None and old[axis] != 1]
        return order == sorted(order)

    def nodes(self, x: Fact) -> int:
        """How many nodes `apply` takes."""
        shape = self.shape(x.dims)
        if self.keeps_order(x.dims):
            if shape == x.dims:
                return 0
            if reshaping(x, shape) is not None:
                return 1
        return len(self._steps(x.dims))

    def apply(self, graph: Graph, x: Value) -> Value:
        old = graph.fact(x).dims
        if self.keeps_order(old) and (result := reshaped(graph, x, self.shape(old))):
            return result
        for kind, name, axes in self._steps(old):
            x = graph.emit(kind, x, **{name: axes})
        return x

    def _steps(self, old: Sequence[Dim]) -> list[tuple[str, str, list[int]]]:
        spare = [axis for axis in range(len(old)) if axis not in self.axes]
        axes = [spare.pop(0) if axis is None and spare else axis for axis in self.axes]
        named = [axis for axis in axes if axis is not None]
        perm = [sorted(named).index(axis) for axis in named]
        steps = [
            ("Squeeze", "axes", spare),
            ("Transpose", "perm", perm if perm != sorted(perm) else []),
            ("Unsqueeze", "axes", [at for at, axis in enumerate(axes) if axis is None]),
        ]
        return [step for step in steps if step[2]]

    def fact(self, x: Fact) -> Fact:
        return tensor(x.dtype, self.shape(x.dims))


def layout_made_by(op: Op, graph: Graph) -> Layout | None:
    """The layout in which a Transpose or a reshaping operator puts its operand, if that is all it does."""
    old, new = graph.fact(op.operands[0]).shape, graph.fact(op.results[0]).shape
    if old is None or new is None:
        return None
    if op.kind == "Transpose":
        return Layout(permutation_of(op, graph), len(old))
    axes: list[int | None] = []
    at = 0
    for size in new:
        while size != 1 and at < len(old) and old[at] == 1:
            at += 1
        if at < len(old) and old[at] == size:
            axes.append(at)
            at += 1
        elif size == 1:
            axes.append(None)
        else:
            return None
    return Layout(tuple(axes), len(old)) if all(size == 1 for size in old[at:]) else None
