"""Fuses an NMS whose rows are dealt into a table with a row for each image, of which the best are taken.

That is how tf2onnx writes `combined_non_max_suppression`.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...dialects.onnx.node import is_absent
from ...ops.traits import Trait
from ...values import dim
from ...values.dtypes import F32
from ..batching.axis_views import RESHAPING
from ..batching.paddings import iota, merged, size_of, unsqueezed, vector
from ..framework.graph import Graph, Op, Value
from .nms_raising import nms_options, triples


class _Rows:
    """The values that are computed from the rows of one NMS, each row by itself."""

    def __init__(self, nms: Op, graph: Graph) -> None:
        self.graph, self.rows = graph, nms.results[0]
        self.count = graph.fact(self.rows).dims[0]
        self.batches = [graph.fact(value).dims[0] for value in nms.operands[:2]]

    def step(self, value: Value) -> tuple[Op, Sequence[Value]] | None:
        """The producer of `value` and those of its operands that have the rows, if it keeps rows apart."""
        graph, op = self.graph, self.graph.producer(value)
        if op is None or (graph.fact(value).shape or ())[:1] != (self.count,):
            return None
        if op.kind == "GatherND" and not graph.attr(op, "batch_dims"):
            # An unused place reads the first class and box of its image.
            first, *others = graph.fact(op.operands[0]).dims
            is_table = first in self.batches and all(dim.bounds(size)[0] > 0 for size in others)
            return (op, op.operands[1:]) if is_table and graph.fact(op.operands[1]).rank > 1 else None
        inputs = [x for x in op.operands if not is_absent(x) and graph.fact(x).value is None]
        if any(graph.fact(x).dims[:1] != (self.count,) for x in inputs):
            return None
        if graph.has(op, Trait.ELEMENTWISE):
            rank, others = graph.fact(value).rank, set(op.operands).difference(inputs)
            is_aligned = all(graph.fact(x).rank == rank for x in inputs)
            return (
                (op, inputs)
                if is_aligned and all(is_absent(x) or graph.fact(x).size == 1 for x in others)
                else None
            )
        if op.kind in ("Concat", "Split", "Gather", "Slice"):
            axes = graph.ints(op, "axes") if op.kind == "Slice" else [graph.attr(op, "axis")]
            if not axes or any(axis % graph.fact(op.operands[0]).rank == 0 for axis in axes):
                return None
        elif op.kind not in RESHAPING:
            return None
        return (
            (op, inputs) if inputs == list(op.operands if op.kind == "Concat" else op.operands[:1]) else None
        )

    def is_row_wise(self, value: Value) -> bool:
        step = self.step(value)
        return value is self.rows or (step is not None and all(map(self.is_row_wise, step[1])))

    def recomputed(self, value: Value, made: dict[Value, Value]) -> Value:
        """A row-wise value for other rows, which `made` has in the place of the NMS's."""
        if value not in made:
            step = self.step(value)
            assert step is not None
            op, inputs = step
            operands = [self.recomputed(x, made) if x in inputs else x for x in op.operands]
            made.update(zip(op.results, self.graph.rebuild(op, *operands)))
        return made[value]

    def is_image(self, value: Value) -> bool:
        """Whether it is the first column of the rows."""
        graph = self.graph
        while (op := graph.producer(value, *RESHAPING)) is not None:
            value = op.operands[0]
        op = graph.producer(value, "Split", "Gather", "Slice")
        if (
            op is None
            or op.operands[0] is not self.rows
            or graph.fact(value).dims not in ((self.count,), (self.count, 1))
        ):
            return False
        if op.kind == "Slice":
            return graph.ints(op, "starts") == (0,) and graph.ints(op, "axes") in ((1,), (-1,))
        is_first = value is op.results[0] if op.kind == "Split" else graph.scalar(op.operands[1]) == 0
        return is_first and graph.attr(op, "axis") in (1, -1)

    def is_place_in_image(self, value: Value) -> bool:
        """Whether it counts, for each row, the earlier rows of its image: a running sum of one-hot images."""
        graph = self.graph
        while (op := graph.producer(value, *RESHAPING)) is not None:
            value = op.operands[0]
        read = graph.producer(value, "GatherND", "GatherElements")
        if read is None or graph.attr(read, "batch_dims" if read.kind == "GatherND" else "axis") != 1:
            return False
        total = graph.producer(read.operands[0], "CumSum")
        if total is None or not self.is_image(read.operands[1]) or graph.scalar(total.operands[1]) != 0:
            return False
        hot = graph.producer(total.operands[0], "Gather")
        if hot is None or (
            graph.attr(total, "exclusive"),
            graph.attr(total, "reverse"),
            graph.attr(hot, "axis"),
        ) != (1, 0, 0):
            return False
        eye, known = graph.producer(hot.operands[0], "EyeLike"), graph.array(hot.operands[0])
        is_identity = (
            graph.attr(eye, "k") == 0
            if eye
            else known is not None and known.ndim == 2 and np.array_equal(known, np.eye(len(known)))
        )
        return is_identity and self.is_image(hot.operands[1]) and graph.fact(hot.results[0]).rank == 2

    def dealt(self, table: Value) -> tuple[Value, float] | None:
        """The column and the filler, if `table` has each row's value at its image and its place there."""
        graph = self.graph
        op = graph.producer(table, "ScatterND")
        where = op and graph.producer(op.operands[1], "Concat")
        if op is None or where is None or len(where.operands) != 2 or graph.fact(table).rank != 2:
            return None
        fill, is_pairs = graph.scalar(op.operands[0]), graph.fact(op.operands[1]).dims == (self.count, 2)
        if fill is None or not is_pairs or graph.attr(op, "reduction") not in (None, "none"):
            return None
        is_dealt = self.is_image(where.operands[0]) and self.is_place_in_image(where.operands[1])
        return (op.operands[2], fill) if is_dealt else None

    def is_numbering(self, value: Value) -> bool:
        op = self.graph.producer(value, "Range")
        steps = op and [self.graph.scalar(op.operands[0]), self.graph.scalar(op.operands[2])]
        return steps == [0, 1] and self.graph.fact(value).dims == (self.count,)


def fuse_regrouped(top: Op, graph: Graph) -> bool | None:
    """Replaces the TopK `top`, and all that is gathered by its indices. True if it could."""
    scatter = graph.producer(top.operands[0], "ScatterND")
    read = scatter and graph.producer(scatter.operands[2], "GatherND")
    nms = read and graph.producer(read.operands[1], "NonMaxSuppression")
    if (
        read is None
        or nms is None
        or read.operands[0] is not nms.operands[1]
        or graph.attr(read, "batch_dims")
    ):
        return None
    rows, (images, size) = _Rows(nms, graph), (*graph.fact(top.results[0]).dims, None)[:2]
    dealt, floor = rows.dealt(top.operands[0]), graph.scalar(graph.operand(nms, 4))
    if dealt is None or graph.attr(top, "axis") not in (1, -1) or graph.attr(top, "largest") == 0:
        return None
    if floor is None or not dealt[1] <= floor:
        return graph.decline("a score might rank behind the filler of the table")
    limit, sizes = graph.scalar(graph.operand(nms, 2)), graph.fact(nms.operands[1]).dims
    if not isinstance(size, int) or not size or not limit or limit < 0 or images not in rows.batches:
        return None
    if not all(dim.bounds(length)[0] > 0 for length in sizes[1:]):
        return graph.decline("there may be no boxes; --input-shape or --dim can fix their number")
    readers = _readers(top.results[1], rows)
    if readers is None:
        return graph.decline("its indices are used for more than reading the rows of the NMS")

    emit = graph.emit
    operands, options = nms_options(nms, graph)
    options |= {"max_output": size, "max_per_class": min(limit, size)}
    _, classes, scores, count, indices = graph.emit_all("detection.nms", operands, options, 5)
    used = emit("Less", iota(graph, size), unsqueezed(graph, count, [1]))
    best_rows = merged(graph, triples(graph, classes, indices))
    for reader, column, fill in readers:
        with graph.before(reader):
            if column is None:
                graph.replace(reader.results[0], used)
                continue
            dims = graph.fact(column).dims
            flat = rows.recomputed(column, {rows.rows: best_rows})
            shape = vector(graph, [size_of(graph, indices, 0), size, *dims[1:]])  # type: ignore
            filler = graph.constant(fill, graph.fact(column).dtype)
            kept = unsqueezed(graph, used, range(2, len(dims) + 1))
            graph.replace(reader.results[0], emit("Where", kept, emit("Reshape", flat, shape), filler))
    is_zero = dealt[1] == 0 and not np.signbit(dealt[1])
    graph.replace(
        top.results[0], scores if is_zero else emit("Where", used, scores, graph.constant(dealt[1], F32))
    )
    for dead in (*(reader for reader, _, _ in readers), top):
        graph.erase(dead)
    return True


_Reader = tuple[Op, Value | None, float]
"""An operation, the column of which it gives the best rows, and its filler. With no column, it tells used places."""


def _readers(places: Value, rows: _Rows) -> list[_Reader] | None:
    graph, found = rows.graph, []
    for user in graph.users(places):
        op = graph.reader(user, "GatherElements")
        dealt = op and graph.attr(op, "axis") in (1, -1) and rows.dealt(op.operands[0])
        if op is None or not dealt:
            return None
        if rows.is_row_wise(dealt[0]):
            found.append((op, *dealt))
        elif (
            rows.is_numbering(dealt[0])
            and dealt[1] == -1
            and (more := _readers_of_numbers(op.results[0], rows))
        ):
            found += more
        else:
            return None
    return found


def _readers_of_numbers(numbers: Value, rows: _Rows) -> list[_Reader] | None:
    """`numbers` are those of the best rows, or -1. Plus one, they index columns that begin with a filler."""
    graph, found = rows.graph, []
    for user in graph.users(numbers):
        op = graph.reader(user, "Greater", "Add")
        if op is None or graph.fact(op.results[0]).dims != graph.fact(numbers).dims:
            return None
        if graph.scalar(op.operands[1]) != (1 if op.kind == "Add" else -1):
            return None
        if op.kind == "Greater":
            found.append((op, None, 0))
            continue
        for gather in (graph.reader(later, "Gather") for later in graph.users(op.results[0])):
            pad = gather and graph.attr(gather, "axis") == 0 and graph.producer(gather.operands[0], "Pad")
            if gather is None or not pad or graph.attr(pad, "mode") != "constant" or graph.operand(pad, 3):
                return None
            column, fill = pad.operands[0], graph.scalar(pad.operands[2]) if graph.operand(pad, 2) else 0
            sizes = graph.fact(column).dims[1:]
            if graph.ints(pad, "pads") != (1, *[0] * (2 * len(sizes) + 1)) or fill is None:
                return None
            if not rows.is_row_wise(column) or not all(isinstance(size, int) and size for size in sizes):
                return None
            found.append((gather, column, fill))
    return found
