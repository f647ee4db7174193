"""One view of what Slice, Split and Gather take from an axis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple, TypeAlias

from ...ir.internals import is_result
from ...ops.slicing import Window, slice_windows
from ...values import dim
from ...values.dim import Dim
from ...values.fact import Fact, all_ints
from ..framework.graph import Graph, Op, Value

END = 2**63 - 1
MAX_INDICES = 4096
_QUICK_BLOCK = 16

Bounds: TypeAlias = tuple[int, int, int]
"""A start, an end and a step, as Slice takes them."""


class Cut(NamedTuple):
    """The elements of `source` at `indices`, which are not negative, on an axis of constant size."""

    source: Value
    axis: int
    indices: Sequence[int]

    @property
    def run(self) -> range | None:
        """The indices, if each is one more than the last."""
        indices = self.indices
        run = range(indices[0], indices[0] + len(indices))
        return (
            run if indices == run or (not isinstance(indices, range) and list(indices) == list(run)) else None
        )


def windows_of(op: Op, graph: Graph) -> list[Window] | None:
    """What a Slice takes from each axis that it does not leave whole."""
    starts, ends, axes, steps = (graph.argument(op, name) for name in ("starts", "ends", "axes", "steps"))
    x = graph.fact(op.operands[0])
    if starts is None or ends is None or x.shape is None:
        return None
    windows = slice_windows(x, starts, ends, axes, steps)
    result = graph.fact(op.results[0]).dims
    return windows and [
        w for w in windows if result[w.axis] != x.shape[w.axis] or not (w.step > 0 or result[w.axis] == 1)
    ]


def cut_of(value: Value, graph: Graph) -> Cut | None:
    """How `value` is cut from one axis of another tensor of its rank. It is not empty on that axis."""
    op = graph.producer(value, "Slice", "Split", "Gather")
    if op is None or not (shape := graph.fact(op.operands[0]).shape):
        return None
    indices: Sequence[int] | None = None
    if op.kind == "Slice":
        windows = windows_of(op, graph)
        if not windows or len(windows) > 1 or (row := all_ints(windows[0])) is None:
            return None
        axis, indices = row[0], range(*row[1:])
    elif op.kind == "Split":
        assert is_result(value)
        axis = graph.attr(op, "axis") % len(shape)
        edges = graph.derived(op, _split_edges)[value.index : value.index + 2]
        indices = range(*edges) if len(edges) == 2 else None
    else:
        axis, given = graph.attr(op, "axis") % len(shape), graph.fact(op.operands[1])
        size = shape[axis]
        if given.value is not None and given.rank == 1 and given.value.size <= MAX_INDICES and size != 0:
            indices = [index % size for index in given.ints or ()] if isinstance(size, int) else None
    return Cut(op.operands[0], axis, indices) if indices and isinstance(shape[axis], int) else None


def static_edges(sizes: Iterable[Dim]) -> list[int]:
    """Where parts of these sizes start and end, as far as that is constant."""
    return list(accumulate(all_ints(takewhile(lambda size: isinstance(size, int), sizes)) or (), initial=0))


def _split_edges(split: Op, graph: Graph) -> list[int]:
    axis = graph.attr(split, "axis")
    return static_edges(graph.fact(part).dims[axis] for part in split.results)


def bounds_of(indices: range) -> Bounds:
    if not indices:
        return 0, 0, 1
    if len(indices) == 1:
        return indices[0], indices[0] + 1, 1
    end = indices[-1] + (1 if indices.step > 0 else -1)
    return indices[0], end if end >= 0 else -END, indices.step


def sliced(graph: Graph, x: Value, bounds: Mapping[int, Bounds]) -> Value:
    """A Slice with constant arguments, or `x` if there are none."""
    if not bounds:
        return x
    axes = sorted(bounds)
    starts, ends, steps = map(list, zip(*(bounds[axis] for axis in axes)))
    return graph.emit(
        "Slice", x, starts=starts, ends=ends, axes=axes, steps=None if set(steps) == {1} else steps
    )


def taken(graph: Graph, cut: Cut) -> Value:
    """The cut in at most one node."""
    run = cut.run
    if run is None:
        return graph.emit("Gather", cut.source, list(cut.indices), axis=cut.axis)
    if len(run) == graph.fact(cut.source).dims[cut.axis]:
        return cut.source
    return sliced(graph, cut.source, {cut.axis: bounds_of(run)})


def is_quick_to_gather(x: Fact, axis: int) -> bool:
    """Gather copies what follows the axis block by block, which is slow if there are many tiny blocks."""
    block, size = dim.product(x.dims[axis + 1 :]), x.size
    return (
        not isinstance(block, int) or block >= _QUICK_BLOCK or (isinstance(size, int) and size <= MAX_INDICES)
    )
