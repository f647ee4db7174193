"""Rules for Gather and its relatives."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...driver.rules import RuleSet
from ...values import dim
from ...values.dim import Dim
from ...values.dtypes import BOOL
from ...values.fact import all_ints
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES, reshaped
from .concats import axis_of
from .cuts import MAX_INDICES, cut_of, is_quick_to_gather

RULES = RuleSet()
rewrite = RULES.rewrite


def counts_up(indices: Value, size: Dim, graph: Graph) -> bool:
    """Whether the elements of `indices`, in order, are 0 to `size` - 1."""
    known = graph.fact(indices)
    if known.shape is None or known.size != size:
        return False
    if known.value is not None:
        return bool(np.array_equal(known.value.array.ravel(), np.arange(known.value.size)))
    reshape = graph.producer(indices, *RESHAPES)
    count = graph.producer(reshape.operands[0] if reshape else indices, "Range")
    return count is not None and (graph.scalar(count.operands[0]), graph.scalar(count.operands[2])) == (0, 1)


@rewrite("Gather")
def drop_gather_of_everything(op: Op, graph: Graph) -> Value | None:
    """x[[0, 1, ..., n - 1]] -> x, and x[0] -> squeeze(x) on an axis of size 1"""
    x, indices = op.operands
    size, known = graph.fact(x).dims[axis_of(op, graph)], graph.fact(indices)
    if counts_up(indices, size, graph) or (size == 1 and known.item == -1):
        return reshaped(graph, x, graph.fact(op.results[0]).dims)
    return None


@rewrite("Gather")
def merge_gathers(op: Op, graph: Graph) -> Value | None:
    """x[i][j] -> x[i[j]], for constant indices, or where i is a Slice"""
    indices = graph.fact(op.operands[1]).value
    cut = cut_of(op.operands[0], graph) if indices is not None and indices.size <= MAX_INDICES else None
    if indices is None or cut is None or cut.axis != axis_of(op, graph):
        return None
    picked = [cut.indices[index] for index in indices.array.ravel().tolist()]
    return graph.rebuild(op, cut.source, np.array(picked, np.int64).reshape(indices.shape))[0]


def gathered_in_shape(
    value: Value, shape: Sequence[Dim], graph: Graph
) -> tuple[Value, int, np.ndarray] | None:
    """The data, axis and constant indices of a Gather that gives the elements of `value` in `shape`."""
    op = graph.producer(value, "Gather")
    indices = op and graph.array(op.operands[1])
    if op is not None and indices is not None:
        x, axis = op.operands[0], axis_of(op, graph)
    elif (cut := cut_of(value, graph)) and len(cut.indices) == 1 and graph.producer(value, "Slice"):
        x, axis, indices = cut.source, cut.axis, np.array(cut.indices, np.int64)
        if not is_quick_to_gather(graph.fact(x), axis):
            return None
    else:
        return None
    front, back = graph.fact(x).dims[:axis], graph.fact(x).dims[axis + 1 :]
    end = len(shape) - len(back)
    middle = all_ints(shape[axis:end])
    if end < axis or middle is None or (*front, *middle, *back) != tuple(shape):
        return None
    return (x, axis, indices.reshape(middle)) if dim.product(middle) == indices.size <= MAX_INDICES else None


@rewrite(*RESHAPES, after=("Gather", "Slice"))
def reshape_indices(op: Op, graph: Graph) -> Value | None:
    """unsqueeze(x[i]) -> x[[i]], and any other reshaping that constant indices can do"""
    value, result = op.operands[0], graph.fact(op.results[0])
    if not graph.sole_producer(value, "Gather", "Slice"):
        return None
    found = gathered_in_shape(value, result.dims, graph)
    return found and graph.emit("Gather", found[0], found[2], axis=found[1])


@rewrite(*RESHAPES, after=("Gather",))
def gather_rows_in_final_shape(op: Op, graph: Graph) -> Value | None:
    """reshape(reshape(x)[i]) -> reshape(x)[i], where only the rows are reshaped"""
    gather = graph.sole_producer(op.operands[0], "Gather")
    inner = gather and graph.sole_producer(gather.operands[0], *RESHAPES)
    if gather is None or inner is None or axis_of(gather, graph) != 0:
        return None
    (rows, *row), indices = graph.fact(gather.operands[0]).dims, gather.operands[1]
    shape, front = graph.fact(op.results[0]).dims, graph.fact(indices).dims
    if shape[: len(front)] != front or dim.product(shape[len(front) :]) != dim.product(row):
        return None
    x = reshaped(graph, inner.operands[0], (rows, *shape[len(front) :]))
    return x and graph.rebuild(gather, x, indices, axis=0)[0]


@rewrite("GatherND")
def gather_along_first_axis(op: Op, graph: Graph) -> Value | None:
    """gather_nd(x, reshape(i, [..., 1])) -> gather(x, i)"""
    x, indices = op.operands
    shape, inner = graph.fact(indices).dims, graph.producer(indices, *RESHAPES)
    if inner is None or shape[-1] != 1 or graph.attr(op, "batch_dims"):
        return None
    if graph.fact(inner.operands[0]).shape != shape[:-1] and graph.find_user(
        indices, lambda user: graph.kind(user) != "GatherND" or user.operands[0] is indices
    ):
        return None
    plain = reshaped(graph, inner.operands[0], shape[:-1])
    return plain and graph.emit("Gather", x, plain, axis=0)


@rewrite("NonZero", late=True)
def compress_instead_of_gather(op: Op, graph: Graph) -> Sequence[Value] | None:
    """x[nonzero(mask)] -> compress(x, mask), where the indices serve nothing else"""
    mask = graph.fact(op.operands[0])
    if mask.dtype is not BOOL or mask.rank != 1:
        return None
    gathers: list[Op] = []
    for reshape in graph.users(op.results[0]):
        if graph.kind(reshape) not in RESHAPES or graph.fact(indices := reshape.results[0]).rank != 1:
            return None
        for user in graph.users(indices):
            gather = graph.reader(user, "Gather")
            if gather is None or gather.operands[0] is indices:
                return None
            if graph.fact(gather.operands[0]).dims[axis_of(gather, graph)] != mask.dims[0]:
                return graph.decline("the mask may differ in length from the axis")
            gathers.append(gather)
    made: list[Value] = []
    for gather in gathers:
        with graph.before(gather):
            made.append(
                graph.emit("Compress", gather.operands[0], op.operands[0], axis=axis_of(gather, graph))
            )
    for gather, new in zip(gathers, made):
        graph.replace(gather.results[0], new)
        graph.erase(gather)
    return op.results if made else None
