"""The rules that apply the threshold first. They add filters, so they suit only a runtime of dynamic sizes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....driver.rules import RuleSet
from ....values import dim
from ....values.dtypes import F32, I64
from ...batching.filters import mask_of_places
from ...batching.paddings import OLDEST_OPSET, Size, converted, moved, size_of, squeezed, vector
from ...framework.graph import Graph, Op, Value
from .. import SELECTING, THRESHOLD_FIRST
from . import picking
from .bounds import may_pass
from .each_class import roll_up
from .picking import Picker, columns_of, computes_by_row, is_costly, is_large, is_view

RULES = RuleSet()
rewrite = RULES.rewrite

_MOST_REPEATS = 8  # of a row, on average, among those that are gathered
_MOST_READERS = 16
_FARTHEST = 64  # operations between a tensor and the gathers that read it


def _candidates(mask: Value, graph: Graph) -> tuple[Value, dict[int, Value | int]]:
    """The true places of `mask`: as NonZero gives them, and by axis."""
    found, dims = graph.emit("NonZero", mask), graph.fact(mask).dims
    if len(dims) == 1:
        return found, {0: squeezed(graph, found, [0])}
    return found, {axis: graph.emit("Gather", found, np.int64(axis), axis=0) for axis in range(len(dims))}


def _scores_at(score: Value, places: picking.Places, graph: Graph) -> Value:
    return Picker(graph, lambda value: graph.producer(value, "MatMul") is None).pick(score, places)


@rewrite("Compress", family=THRESHOLD_FIRST)
def gather_true_places(op: Op, graph: Graph) -> Value | None:
    """compress(x, mask) -> gather(x, nonzero(mask)), which the other rules know, and which reads a mask once"""
    (data, mask), axis = op.operands, graph.attr(op, "axis")
    if axis is None and graph.fact(data).rank != 1:
        return None
    if graph.fact(mask).dims != (graph.fact(data).dims[axis or 0],):
        return None
    return graph.emit("Gather", data, squeezed(graph, graph.emit("NonZero", mask), [0]), axis=axis or 0)


@rewrite("Concat", family=THRESHOLD_FIRST, after=["TopK"])
def rank_classes_at_once(op: Op, graph: Graph) -> Value | None:
    """concat(top_k(scores[:, c][scores[:, c] > t]) for each class c) -> one threshold and one sort"""
    return roll_up(op, graph) if graph.supports("TopK", OLDEST_OPSET) else None


@rewrite("NonZero", family=THRESHOLD_FIRST, late=True)
def threshold_logits(op: Op, graph: Graph) -> Value | None:
    """nonzero(sigmoid or softmax(x) > t) -> the same test, only where x is not far too low for it"""
    test = graph.producer(op.operands[0], "Greater", "GreaterOrEqual")
    threshold = test and graph.scalar(test.operands[1])
    if test is None or threshold is None or op.results[0] in graph.memos.setdefault(__name__, set()):
        return None
    score, emit = test.operands[0], graph.emit
    if not is_costly(score, graph) or graph.fact(score).dims != graph.fact(op.operands[0]).dims:
        return None
    if not graph.single_use(op.operands[0]) or (mask := may_pass(score, threshold, graph)) is None:
        return None
    candidates, places = _candidates(mask, graph)
    values = _scores_at(score, places, graph)
    passed = emit("NonZero", emit(test.kind, values, threshold))
    graph.memos[__name__].update((candidates, passed))
    which = emit("Gather", passed, np.int64(0), axis=0)
    found = emit("Gather", candidates, which, axis=1)
    if graph.fact(passed).dims[0] == 1:
        values = emit("Gather", values, which, axis=0)
    else:
        found = emit("Concat", found, emit("Slice", passed, [1], [2], [0]), axis=0)
        values = emit("GatherND", values, emit("Transpose", passed, perm=[1, 0]))
    for reader in graph.users(score):
        if (gather := graph.reader(reader, "Gather", "GatherND")) and _reads_at(gather, op, graph):
            graph.replace(gather.results[0], values)
    return found


def _reads_at(gather: Op, places: Op, graph: Graph) -> bool:
    """Whether `gather` reads its operand at the `places` of a NonZero on a mask of that shape."""
    if gather.kind == "Gather":
        return mask_of_places(gather.operands[1], graph) is places.operands[0] and graph.precedes(
            places, gather
        )
    tuples = graph.producer(gather.operands[1], "Transpose")
    is_flipped = tuples is not None and graph.attr(tuples, "perm") in (None, (1, 0))
    return (
        is_flipped
        and tuples is not None
        and tuples.operands[0] is places.results[0]
        and not graph.attr(gather, "batch_dims")
    )


def _is_sparse(op: Op, graph: Graph) -> bool:
    """Whether `op` gathers by a vector of indices, or of index tuples, that is not known to be long."""
    (data, indices), is_tuples = map(graph.fact, op.operands), op.kind == "GatherND"
    if (
        data.shape is None
        or indices.shape is None
        or indices.rank != 1 + is_tuples
        or indices.value is not None
    ):
        return False
    if is_tuples and (
        graph.attr(op, "batch_dims") or not isinstance(indices.dims[1], int) or not indices.dims[1]
    ):
        return False
    sizes = data.dims[: indices.dims[1]] if is_tuples else [data.dims[graph.attr(op, "axis")]]  # type: ignore
    count, rows = indices.dims[0], dim.bounds(dim.product(sizes))[1]
    return dim.bounds(count)[1] <= (rows / 2 if isinstance(count, int) else rows * _MOST_REPEATS)


def _is_only_gathered(value: Value, graph: Graph, known: dict[Value, bool], depth: int = 0) -> bool:
    """Whether nothing needs all of `value`, so that it is gone once each gather computes its own part."""

    def spares(user: Any) -> bool:
        op = graph.reader(user)
        if op is None or depth > _FARTHEST:
            return False
        if op is graph.current and op.kind in SELECTING:
            return value is op.operands[0]
        if op.kind == "ReduceMax" and graph.producer(value, "Mul"):
            return True  # the runtime has one kernel for both, which stores no product
        if op.kind in ("Gather", "GatherND") and not is_view(op, graph):
            return value is op.operands[0] and _is_sparse(op, graph)
        is_passed_on = is_view(op, graph) or computes_by_row(op, graph)
        return is_passed_on and all(_is_only_gathered(x, graph, known, depth + 1) for x in op.results)

    if value not in known:
        users = graph.few_users(value, _MOST_READERS)
        known[value] = users is not None and all(map(spares, users))
    return known[value]


def _sparing_picker(graph: Graph) -> Picker:
    # The readers are looked at before anything is emitted, which would add to them.
    known: dict[Value, bool] = {}
    pending = [graph.current.operands[0]]
    while pending:
        op = graph.producer(value := pending.pop())
        if op and (is_view(op, graph) or computes_by_row(op, graph)) and ("seen", value) not in known:
            known["seen", value] = True  # type: ignore
            pending += op.operands if _is_only_gathered(value, graph, known) else ()
    return Picker(graph, lambda value: known.get(value, graph.producer(value) in graph.created))


@rewrite("Gather", "GatherND", family=THRESHOLD_FIRST, late=True)
def gather_before_computing(op: Op, graph: Graph) -> Value | None:
    """f(x)[indices] -> f(x[indices]), where f works row by row and nothing needs all its rows"""
    data, indices = op.operands
    if op.results[0] in graph.memos.get(picking.__name__, ()) or not _is_sparse(op, graph):
        return None
    picker, indices = _sparing_picker(graph), converted(graph, indices, I64)
    if op.kind == "GatherND":
        found = picker.pick(data, dict(enumerate(columns_of(indices, graph))))
    else:
        axis = graph.attr(op, "axis") % graph.fact(data).rank
        found = moved(graph, picker.pick(data, {axis: indices}), 0, axis)
    return found if picker.spared else None


def _score_threshold(op: Op, graph: Graph) -> float | None:
    if op.kind == "NonMaxSuppression":
        return graph.scalar(graph.operand(op, 4))
    given = graph.operand(op, 3)
    return graph.attr(op, "score_threshold") if given is None else graph.scalar(given)


def _scattered(sizes: Sequence[Size], candidates: Value, values: Value, graph: Graph) -> Value:
    """Zeros, with `values` at the candidates."""
    zeros = graph.emit("ConstantOfShape", vector(graph, sizes))
    return graph.emit("ScatterND", zeros, graph.emit("Transpose", candidates, perm=[1, 0]), values)


@rewrite(*SELECTING, family=THRESHOLD_FIRST, late=True)
def score_only_candidates(op: Op, graph: Graph) -> Sequence[Value] | None:
    """nms(boxes, sigmoid or softmax(x)) -> the same with a score of 0 where x is far too low to pass"""
    scores, threshold = op.operands[1], _score_threshold(op, graph)
    if threshold is None or not is_large(scores, graph) or not graph.single_use(scores):
        return None
    if (graph.attr(op, "max_classes_per_detection") or 1) > 1 or (
        mask := may_pass(scores, threshold, graph)
    ) is None:
        return None
    candidates, places = _candidates(mask, graph)
    graph.memos.setdefault(__name__, set()).add(candidates)
    sizes = [size_of(graph, mask, axis) for axis in places] + list(graph.fact(scores).dims[len(places) :])
    sparse = _scattered(sizes, candidates, _scores_at(scores, places, graph), graph)  # type: ignore
    return graph.rebuild(op, op.operands[0], sparse, *op.operands[2:])


@rewrite("NonMaxSuppression", "detection.nms", family=THRESHOLD_FIRST, late=True)
def decode_only_candidates(op: Op, graph: Graph) -> Sequence[Value] | None:
    """nms(f(x), scores of one class) -> the same with f computed only for the boxes that pass the threshold"""
    (boxes, scores), threshold = op.operands[:2], _score_threshold(op, graph)
    classes_at = 2 if graph.attr(op, "classes_last") else 1
    if threshold is None or not is_large(boxes, graph) or graph.fact(scores).dims[classes_at] != 1:
        return None
    if graph.fact(boxes).dtype != F32 or not np.isfinite(threshold):
        return None
    picker = _sparing_picker(graph)
    below = np.nextafter(np.float32(threshold), np.float32(-np.inf))  # some conventions keep an equal score
    candidates, places = _candidates(
        graph.emit("Greater", squeezed(graph, scores, [classes_at]), below), graph
    )
    values = picker.pick(boxes, places)
    if not picker.spared:
        return None
    sizes = [size_of(graph, scores, 0), size_of(graph, scores, 3 - classes_at), 4]
    return graph.rebuild(op, _scattered(sizes, candidates, values, graph), *op.operands[1:])
