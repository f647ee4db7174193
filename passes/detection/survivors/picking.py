"""Computes only some elements of a tensor, by moving a gather through the operations that make it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ....dialects.onnx.node import is_absent
from ....ops.traits import Trait
from ....values import dim
from ....values.dim import Dim
from ...batching.axis_views import RESHAPING
from ...batching.paddings import Size, least, size_of, squeezed, unsqueezed
from ...framework.elementwise import broadcasts, is_unary
from ...framework.graph import Graph, Op, Value

Places = Mapping[int, Value | int]
"""For some axes, an index: a number, or an int64 vector. All vectors have one length, and there is one at least."""

_ALONG_AXES = ("ArgMax", "ArgMin", "ReduceMax", "ReduceMin", "Softmax")
_MOST_STEPS = 200
_NEAR = 6  # operations
SMALL = 4096
"""Up to this many elements, computing a tensor whole costs less than the nodes that would spare it."""


def is_large(value: Value, graph: Graph) -> bool:
    known = graph.fact(value)
    return known.shape is not None and known.value is None and dim.bounds(known.size)[1] > SMALL


def is_costly(value: Value, graph: Graph, depth: int = _NEAR) -> bool:
    """Whether `value` is large, or is cut or reduced from something large that is computed row by row."""
    if is_large(value, graph):
        return True
    op = graph.producer(value)
    if op is None or not depth or not (is_view(op, graph) or computes_by_row(op, graph)):
        return False
    return any(graph.producer(x) is not None and is_costly(x, graph, depth - 1) for x in op.operands[:2])


def size_from_inputs(size: Dim, graph: Graph) -> Size | None:
    """Reads a size where that keeps no computed tensor alive."""
    if isinstance(size, int):
        return size
    found = next((source for source in graph.tensors_sized(size) if graph.producer(source[0]) is None), None)
    return found and size_of(graph, *found)


def is_view(op: Op, graph: Graph) -> bool:
    """Whether `op` only rearranges or cuts its first operand, which NumPy does without a copy."""
    if op.kind == "Gather":
        return graph.fact(op.operands[1]).shape == ()
    return op.kind in ("Transpose", "Split", "Slice", *RESHAPING)


def viewed(view: Value, op: Op, source: Value, graph: Graph) -> Value:
    """`source` rearranged as `op` rearranges its operand into `view`."""
    return graph.rebuild(op, source, *op.operands[1:])[list(op.results).index(view)]  # type: ignore


def as_unary(value: Value, graph: Graph) -> tuple[Op, Value] | None:
    """f and x with `value` = f(x), for an elementwise f that views may follow."""
    op = graph.producer(value)
    if op is None or not is_view(op, graph):
        return (op, op.operands[0]) if op and is_unary(op, graph) else None
    inner = as_unary(op.operands[0], graph)
    return inner and (inner[0], viewed(value, op, inner[1], graph))


def computes_by_row(op: Op, graph: Graph) -> bool:
    return graph.has(op, Trait.ELEMENTWISE) or op.kind in (*_ALONG_AXES, "Concat", "MatMul")


class Picker:
    """`may_enter` says of a value whether to compute its picked elements, or to gather them from the whole."""

    def __init__(self, graph: Graph, may_enter: Callable[[Value], bool]) -> None:
        self.graph, self.may_enter = graph, may_enter
        self.spared = 0  # the computing operations that were entered
        self._found: dict[Any, Value] = {}

    def pick(self, value: Value, places: Places) -> Value:
        """The elements at `places`, with an axis for the vectors followed by the axes that are not indexed."""
        key = value, tuple(sorted(places.items()))
        if key not in self._found:
            op, spared = self.graph.producer(value), self.spared
            found = self._through(op, value, places) if op and self._enters(op, value) else None
            if found is None or self.spared == spared:
                self.spared, found = spared, self._gathered(value, places)
            self._found[key] = found
        return self._found[key]

    def _enters(self, op: Op, value: Value) -> bool:
        graph = self.graph
        is_ranked = all(is_absent(x) or graph.fact(x).shape is not None for x in op.operands)
        is_near = op.parent is graph.current.parent and len(self._found) < _MOST_STEPS
        return is_ranked and is_near and is_costly(value, graph) and self.may_enter(value)

    def _gathered(self, value: Value, places: Places) -> Value:
        graph, left = self.graph, list(range(self.graph.fact(value).rank))
        for axis, index in places.items():
            if isinstance(index, int):
                value = graph.emit("Gather", value, np.int64(index), axis=left.index(axis))
                left.remove(axis)
        vectors = {left.index(axis): index for axis, index in places.items() if not isinstance(index, int)}
        if not vectors:
            return unsqueezed(graph, value, [0])
        order = [*vectors, *(axis for axis in range(len(left)) if axis not in vectors)]
        value = value if order == sorted(order) else graph.emit("Transpose", value, perm=order)
        if len(vectors) == 1:
            found = graph.emit("Gather", value, *vectors.values(), axis=0)
        else:
            tuples = graph.emit("Concat", *(unsqueezed(graph, x, [1]) for x in vectors.values()), axis=1)
            found = graph.emit("GatherND", value, tuples)
        graph.memos.setdefault(__name__, set()).add(found)
        return found

    def _through(self, op: Op, value: Value, places: Places) -> Value | None:
        graph = self.graph
        if unary := as_unary(value, graph):
            self.spared += 1
            return graph.rebuild(unary[0], self.pick(unary[1], places), *unary[0].operands[1:])[0]
        if broadcasts(op, graph):
            return self._through_broadcast(op, places)
        if op.kind in RESHAPING:
            return self._through_reshape(op, places)
        if op.kind in _ALONG_AXES:
            return self._through_reduction(op, places)
        source, rank = op.operands[0] if op.operands else value, graph.fact(value).rank
        if op.kind == "Transpose":
            order = graph.attr(op, "perm") or range(rank)[::-1]
            rest = [order[axis] for axis in range(rank) if axis not in places]
            rows = self.pick(source, {order[axis]: index for axis, index in places.items()})
            order = [0, *(1 + sorted(rest).index(axis) for axis in rest)]
            return rows if order == sorted(order) else graph.emit("Transpose", rows, perm=order)
        if op.kind == "Gather" and is_view(op, graph) and (index := graph.scalar(op.operands[1])) is not None:
            gone = graph.attr(op, "axis") % (rank + 1)
            return self.pick(source, {axis + (axis >= gone): x for axis, x in places.items()} | {gone: index})
        if op.kind in ("Split", "Slice", "Concat"):
            return self._through_cut(op, value, places)
        if op.kind == "MatMul" and graph.fact(op.operands[1]).rank == 2 and rank - 1 not in places:
            if graph.options.exact or not graph.may_reorder_sums(op):
                return None
            self.spared += 1
            return graph.emit("MatMul", self.pick(source, places), op.operands[1])
        return None

    def _through_broadcast(self, op: Op, places: Places) -> Value | None:
        graph, dims, operands = self.graph, self.graph.fact(op.results[0]).dims, []
        for value in op.operands:
            sizes = (1,) * (len(dims) - graph.fact(value).rank) + graph.fact(value).dims
            if graph.fact(value).rank:
                own = {a: x if sizes[a] == dims[a] else self._clamped(x, sizes[a]) for a, x in places.items()}
                if None in own.values():
                    return None
                value = self.pick(unsqueezed(graph, value, range(len(dims) - graph.fact(value).rank)), own)  # type: ignore
            operands.append(value)
        self.spared += 1
        return graph.rebuild(op, *operands)[0]

    def _clamped(self, index: Value | int, size: Dim) -> Value | int | None:
        """The index into an axis that is broadcast, or may be."""
        if size == 1:
            return 0
        graph, length = self.graph, size_from_inputs(size, self.graph)
        if length is None or isinstance(index, int) or _lowest(index, graph) < 0:
            return None
        return least(graph, index, length - 1 if isinstance(length, int) else graph.emit("Sub", length, 1))

    def _through_reduction(self, op: Op, places: Places) -> Value | None:
        graph, rank = self.graph, self.graph.fact(op.operands[0]).rank
        is_named = op.kind.startswith("Reduce")
        given = graph.ints(op, "axes") if is_named else [graph.attr(op, "axis")]
        if not given or len(given) != 1:
            return None
        axis, keeps = given[0] % rank, op.kind == "Softmax" or graph.attr(op, "keepdims")
        if op.kind == "Softmax" and (axis in places or axis != rank - 1):
            return None
        if keeps and axis in places:
            if not isinstance(places[axis], int):
                return None
            others = {a: index for a, index in places.items() if a != axis}
            rows = self._through_reduction(op, others)
            return rows and squeezed(graph, rows, [_position(axis, others)])
        inner = {a + (not keeps and a >= axis): index for a, index in places.items()}
        at = _position(axis, inner)
        self.spared += 1
        return graph.rebuild(
            op, self.pick(op.operands[0], inner), **({"axes": [at]} if is_named else {"axis": at})
        )[0]

    def _through_cut(self, op: Op, value: Value, places: Places) -> Value | None:
        graph, rank = self.graph, self.graph.fact(value).rank
        axes = graph.ints(op, "axes") if op.kind == "Slice" else [graph.attr(op, "axis")]
        if not axes or len(axes) != 1:
            return None
        axis = axes[0] % rank
        if axis in places:
            start, index = _start_of(op, value, axis, graph), places[axis]
            if start is None or _lowest(index, graph) < 0:
                return None
            shifted = (
                index + start
                if isinstance(index, int)
                else graph.emit("Add", index, start)
                if start
                else index
            )
            return self.pick(op.operands[0], {**places, axis: shifted})
        at = _position(axis, places)
        if op.kind == "Concat":
            if any(graph.fact(x).dims[a] != graph.fact(value).dims[a] for x in op.operands for a in places):
                return None
            self.spared += 1
            return graph.emit("Concat", *(self.pick(x, places) for x in op.operands), axis=at)
        where = {"axes": [at]} if op.kind == "Slice" else {"axis": at}
        parts = graph.rebuild(op, self.pick(op.operands[0], places), *op.operands[1:], **where)
        return parts[list(op.results).index(value)]  # type: ignore

    def _through_reshape(self, op: Op, places: Places) -> Value | None:
        """Axes of size 1 may come and go, and an indexed axis may be made of several."""
        graph, source = self.graph, op.operands[0]
        old, new = graph.fact(source).dims, graph.fact(op.results[0]).dims
        long_axes = [axis for axis, size in enumerate(old) if size != 1]
        inner: dict[int, Value | int] = {axis: 0 for axis, size in enumerate(old) if size == 1}
        for axis, size in ((axis, size) for axis, size in enumerate(new) if size != 1):
            ends = range(1, len(long_axes) + 1 if axis in places else 2)
            end = next((n for n in ends if dim.product(old[a] for a in long_axes[:n]) == size), None)
            if end is None:
                return None
            group, long_axes = long_axes[:end], long_axes[end:]
            if axis in places:
                if (parts := self._unravelled(places[axis], [old[a] for a in group])) is None:
                    return None
                inner.update(zip(group, parts))
        if long_axes or all(isinstance(index, int) for index in inner.values()):
            return None
        units = [_position(axis, places) for axis, size in enumerate(new) if size == 1 and axis not in places]
        return unsqueezed(graph, self.pick(source, inner), units)

    def _unravelled(self, index: Any, sizes: Sequence[Dim]) -> list[Value | int] | None:
        graph, parts = self.graph, []
        for size in sizes[:0:-1]:
            if not isinstance(size, int) or not size or isinstance(index, int) or _lowest(index, graph) < 0:
                return None
            index, part = graph.emit("Div", index, size), graph.emit("Mod", index, size)
            parts.insert(0, part)
        return [index, *parts]


def columns_of(tuples: Value, graph: Graph) -> list[Value]:
    """The vectors of a matrix of index tuples."""
    depth = graph.fact(tuples).dims[1]
    assert isinstance(depth, int)
    if depth == 1:
        return [squeezed(graph, tuples, [1])]
    return [graph.emit("Gather", tuples, np.int64(column), axis=1) for column in range(depth)]


def _position(axis: int, places: Places) -> int:
    """Where an axis that is not indexed stands in what `pick` gives."""
    return 1 + axis - sum(other < axis for other in places)


def _lowest(index: Value | int, graph: Graph) -> dim.Bound:
    return index if isinstance(index, int) else graph.fact(index).value_range[0]


def _start_of(op: Op, part: Value, axis: int, graph: Graph) -> int | None:
    if op.kind == "Split":
        before = sum(graph.fact(x).dims[axis] for x in op.results[: list(op.results).index(part)])  # type: ignore
        return before if isinstance(before, int) else None
    starts = graph.ints(op, "starts") if op.kind == "Slice" else None
    return starts[0] if starts and starts[0] >= 0 and graph.ints(op, "steps", (1,)) == (1,) else None
