"""Estimates whether a batched loop would be faster than the loop, in a runtime that runs node by node."""

from __future__ import annotations

from collections.abc import Iterable
from math import prod

from xdsl.ir import Operation

from ...values import dim
from ...values.fact import Fact
from ..framework.graph import Graph
from .axis_views import RESHAPING
from .batcher import Batcher

_UNKNOWN_SIZE = 4000  # stands for an input's size that is not fixed, such as the number of boxes
_NODES_PER_TRIP = 10  # starting a trip takes as long as this many small nodes
_PASSES = {"TopK": 30, "detection.nms": 10}  # over the elements of their results
_FREE = frozenset({"Constant", "NoValue", "Range", *RESHAPING})


def padding_costs_more(batcher: Batcher, body: Iterable[Operation], node_cost: int) -> bool:
    """Whether the work on padding outweighs, for one image, the overhead of the nodes of `body`.

    In the loop, what a filter or an NMS leaves is small. Batched, it has its largest size.
    """
    graph, ops = batcher.graph, list(body)
    trips = batcher.batch if isinstance(batcher.batch, int) else graph.fact(batcher.batch).item
    before = sum(
        _elements(batcher.fact(result), 0)
        for op in ops
        for result in op.results
        if graph.kind(op) not in _FREE and not _is_ragged(batcher, result)
    )
    after = sum(_work(graph, op, trips) for op in graph.created)
    return after - before > node_cost * (len(ops) + _NODES_PER_TRIP)


def _is_ragged(batcher: Batcher, value: object) -> bool:
    return getattr(batcher.lifted.get(value), "axis", None) is not None  # type: ignore


def _work(graph: Graph, op: Operation, trips: dim.Dim | None) -> int:
    kind = graph.kind(op)
    if kind in _FREE:
        return 0
    facts = [graph.fact(result) for result in op.results]
    each = sum(_elements(known, 1) for known in facts if _is_batched(known, trips))
    # Cutting a tensor to the trip count nearly always leaves it whole, and the loop copied its rows too.
    return 0 if kind == "Slice" else each * _PASSES.get(kind, 1)


def _is_batched(known: Fact, trips: dim.Dim | None) -> bool:
    """What all images share is computed once, and does not count."""
    return bool(known.shape) and (known.dims[0] == trips or not isinstance(known.dims[0], int))


def _elements(known: Fact, first_axis: int) -> int:
    sizes = (known.shape or ())[first_axis:]
    return prod(
        size if isinstance(size, int) else int(min(dim.bounds(size)[1], _UNKNOWN_SIZE)) for size in sizes
    )
