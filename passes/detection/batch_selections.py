"""Batching rules for NonMaxSuppression and for what is done with its rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...values import dim
from ...values.dim import Expr
from ...values.dtypes import F32, I32, I64
from ...values.tensor import Tensor
from ..batching.arithmetic import like
from ..batching.axis_views import POINTWISE, RESHAPING, is_pointwise
from ..batching.batcher import MAX_ROWS, Batched, Batcher, Refusal, batches
from ..batching.paddings import compaction, converted, merged, squeezed, true_count, unsqueezed
from ..framework.graph import Op, Value
from .batch_picks import BOX, CLASS, IMAGE, PLACE, SCORE, Picks, Selection
from .nms_raising import nms_options, row_limits, triples


@batches("NonMaxSuppression")
def batch_nms(batcher: Batcher, op: Op) -> Batched:
    graph, (images, classes, candidates) = batcher.graph, batcher.fact(op.operands[1]).dims
    boxes, scores = batcher.batched(op.operands[0]), batcher.batched(op.operands[1])
    limit = batcher.same(op, 2)
    limit = 0 if limit is None else graph.scalar(limit)
    most = min(dim.bounds(size)[1] for size in (candidates, graph.fact(scores.value).dims[3]))
    (_, _, *given), options = nms_options(op, graph)
    options |= row_limits(limit, classes, most, MAX_ROWS)
    thresholds = [value and batcher.same(op, index) for index, value in enumerate(given, 3)]
    if (boxes.axis, scores.axis) not in ((None, None), (1, 2)):
        raise Refusal("the sizes of its inputs depend on data in different ways")
    inputs = boxes.value, batcher.filled(scores, -np.inf)
    is_unfiltered = scores.count is not None and graph.operand(op, 4) is None
    if is_unfiltered and (classes, images) != (1, 1):
        raise Refusal("it has no score threshold, and the number of its boxes depends on data")
    if images != 1:
        return _rows_of_several_images(batcher, [*inputs, *thresholds], options)
    operands = [*(squeezed(graph, value, [1]) for value in inputs), *thresholds]
    if is_unfiltered and scores.count is not None:
        return _rows_before_padding(batcher, operands, options, scores.count)
    selection = Selection(batcher, op, operands, options)
    batcher.shared["selection", batcher.fact(op.results[0]).dims[0]] = selection
    return selection.tensor(np.array([[IMAGE, CLASS, BOX]]), 0, I64)


def _rows_before_padding(
    batcher: Batcher, operands: Sequence[Value | None], options: dict[str, Any], real: Value
) -> Batched:
    """Padding ranks last, so it suppresses no real box. What is selected of it is not counted."""
    graph = batcher.graph
    _, zeros, _, count, indices = graph.emit_all("detection.nms", operands, options, 5)
    count = _real_rows(batcher, indices, count, real)
    columns = [unsqueezed(graph, column, [2]) for column in (zeros, zeros, indices)]
    return Batched(graph.emit("Concat", *columns, axis=2), 0, count)


def _real_rows(batcher: Batcher, indices: Value, count: Value, real: Value) -> Value:
    """How many of the `count` selected boxes are among the first `real`."""
    graph = batcher.graph
    is_real = graph.emit("Less", indices, unsqueezed(graph, real, [1]))
    return true_count(graph, graph.emit("And", is_real, batcher.in_use(Batched(indices, 0, count))), 1)


def _rows_of_several_images(batcher: Batcher, operands: list[Any], options: dict[str, Any]) -> Batched:
    graph, emit = batcher.graph, batcher.graph.emit
    if batcher.batch != 1:
        raise Refusal("each trip hands it several images")
    operands[:2] = [squeezed(graph, value, [0]) for value in operands[:2]]
    _, classes, _, count, indices = graph.emit_all("detection.nms", operands, options, 5)
    rows = merged(graph, triples(graph, classes, indices))
    order, total = compaction(graph, emit("Flatten", batcher.in_use(Batched(indices, 0, count)), axis=0))
    return Batched(emit("Gather", rows, order, axis=0), 0, total)


@batches("detection.nms", precise=True)
def batch_filtered_nms(batcher: Batcher, op: Op) -> Sequence[Batched] | None:
    """The boxes that a filter has left. Padding gets the lowest score, and so suppresses no real box."""
    graph, (boxes, scores) = batcher.graph, map(batcher.batched, op.operands[:2])
    last = graph.attr(op, "classes_last")
    images, classes = (batcher.fact(op.operands[1]).dims[axis] for axis in (0, 1 + last))
    if images != 1 or (boxes.axis, scores.axis) != (1, 2 - last) or scores.count is None:
        return None
    if graph.attr(op, "soft_nms_sigma") or graph.operand(op, 4) or graph.attr(op, "convention") != "onnx":
        return None
    is_unfiltered = graph.attr(op, "score_threshold") is None and graph.operand(op, 3) is None
    if is_unfiltered and classes != 1:
        raise Refusal("it has no score threshold, and the number of its boxes depends on data")
    inputs = [
        squeezed(graph, x, [1]) for x in (like(batcher, boxes, scores).value, batcher.filled(scores, -np.inf))
    ]
    found = list(graph.rebuild(op, *inputs, *(batcher.same(op, at) for at in range(2, len(op.operands)))))
    if is_unfiltered:
        if len(found) < 5:
            return None
        count = _real_rows(batcher, found[4], found[3], scores.count)
        found = [count if at == 3 else batcher.filled(Batched(x, 0, count), 0) for at, x in enumerate(found)]
    return [Batched(unsqueezed(graph, value, [1])) for value in found]


@batches("detection.nms", "detection.postprocess", "detection.decode_boxes")
def batch_detection(batcher: Batcher, op: Op) -> Sequence[Batched] | None:
    graph, data = batcher.graph, 1 if op.kind == "detection.decode_boxes" else 2
    if batcher.fact(op.operands[0]).dims[0] != 1:
        return None
    operands = [squeezed(graph, batcher.whole(value), [1]) for value in op.operands[:data]]
    operands += [batcher.same(op, index) for index in range(data, len(op.operands))]  # type: ignore
    return [Batched(unsqueezed(graph, value, [1])) for value in graph.rebuild(op, *operands)]


def _picks(batcher: Batcher, value: Value) -> tuple[Picks, int] | None:
    found = batcher.lifted.get(value)
    if isinstance(found, Batched) and found.picks is not None and found.axis is not None:
        return found.picks, found.axis
    return None


def _shaped_like(batcher: Batcher, result: Value, selection: Selection, fields: Any) -> Batched | None:
    """`fields` in the shape of `result`, whose one size that is not static is the number of rows."""
    known = batcher.fact(result)
    axes = [axis for axis, size in enumerate(known.dims) if not isinstance(size, int)]
    shape = [size if isinstance(size, int) else 1 for size in known.dims]
    if len(axes) != 1 or np.prod(shape) != np.size(fields) or not np.size(fields):
        return None
    return selection.tensor(np.reshape(fields, shape), axes[0], known.dtype)


@batches(*RESHAPING, "Cast", precise=True)
def reshape_picks(batcher: Batcher, op: Op) -> Batched | None:
    if (found := _picks(batcher, op.operands[0])) is None:
        return None
    (selection, fields), axis = found
    source, result = batcher.fact(op.operands[0]), batcher.fact(op.results[0])
    if op.kind == "Cast":
        exact_up_to = {I64: PLACE, I32: PLACE, F32: CLASS}.get(result.dtype, -1)  # type: ignore
        return selection.tensor(fields, axis, result.dtype) if fields.max() <= exact_up_to else None
    rows = source.dims[axis]
    if rows not in result.dims:
        return None
    if dim.product(result.dims[: result.dims.index(rows)]) != dim.product(source.dims[:axis]):
        return None
    return _shaped_like(batcher, op.results[0], selection, fields)


@batches("Slice", precise=True)
def take_first_picks(batcher: Batcher, op: Op) -> Batched | None:
    graph, found = batcher.graph, _picks(batcher, op.operands[0])
    if found is None or not found[0].selection.is_ranked:
        return None
    (selection, fields), axis = found
    axes, ends = graph.ints(op, "axes", (0,)), graph.ints(op, "ends")
    if graph.ints(op, "starts") != (0,) or graph.ints(op, "steps", (1,)) != (1,):
        return None
    if not axes or axes[0] % fields.ndim != axis or not ends or ends[0] <= 0:
        return None
    return selection.best(ends[0], selection.parent).tensor(fields, axis, batcher.fact(op.results[0]).dtype)


@batches("Slice", "Gather", "Split", "Concat", "Transpose", precise=True)
def rearrange_picks(batcher: Batcher, op: Op) -> Sequence[Batched] | None:
    """Along other axes than that of the rows, the operator's own kernel moves the fields."""
    graph, first = batcher.graph, _picks(batcher, op.operands[0])
    evaluate = graph.dialects.meaning(op).evaluate
    if first is None or evaluate is None:
        return None
    (selection, fields), axis = first
    touched = graph.ints(op, "axes") if op.kind == "Slice" else [graph.attr(op, "axis")]
    if op.kind != "Transpose" and (touched is None or axis in [a % fields.ndim for a in touched]):
        return None
    inputs: list[Tensor | None] = []
    for index, value in enumerate(op.operands):
        if index and op.kind != "Concat":
            inputs.append(batcher.fact(value).value)
            if inputs[-1] is None and graph.operand(op, index):
                return None
        elif (found := _picks(batcher, value)) and (found[0].selection, found[1]) == (selection, axis):
            inputs.append(Tensor.of(found[0].fields))
        else:
            return None
    outputs = evaluate(op, inputs) or [None]
    results = [
        out and _shaped_like(batcher, old, selection, out.array) for out, old in zip(outputs, op.results)
    ]
    return None if None in results else results  # type: ignore


@batches("TopK", precise=True)
def rank_picks(batcher: Batcher, op: Op) -> Sequence[Batched] | None:
    graph, found = batcher.graph, _picks(batcher, op.operands[0])
    if found is None or found[0].field != SCORE or graph.attr(op, "largest") == 0:
        return None
    (selection, fields), axis = found
    rows, kept = batcher.fact(op.operands[0]).dims[axis], batcher.fact(op.results[0]).dims[axis]
    size = int(min(dim.bounds(kept)[1], selection.size))
    if graph.attr(op, "axis") % fields.ndim != axis or not size:
        return None
    if kept != dim.minimum(rows, size) and (kept, size) != (rows, selection.size):
        return None
    best = selection.best(size, selection)
    return [best.tensor(fields, axis, F32), best.tensor(np.full_like(fields, PLACE), axis, I64)]


@batches("Gather", "GatherND", *POINTWISE, precise=True)
def gather_picks(batcher: Batcher, op: Op) -> Batched | None:
    graph, result, step = batcher.graph, op.results[0], None
    if op.kind in POINTWISE:
        gather = graph.producer(op.operands[0], "Gather", "GatherND")
        if gather is None or not is_pointwise(op, graph):
            return None
        step, op = op, gather
    data, found = op.operands[0], _picks(batcher, op.operands[1])
    if found is None or graph.attr(op, "batch_dims"):
        return None
    (selection, fields), axis = found
    if op.kind == "GatherND":
        if fields.shape[-1] != fields.size or axis == fields.ndim - 1:
            return None
        indices = dict(enumerate(fields.ravel().tolist()))
    elif fields.size == 1:
        indices = {graph.attr(op, "axis") % batcher.fact(data).rank: int(fields.item())}
    else:
        return None
    earlier = _picks(batcher, data)
    if earlier is None or step is not None:
        read = selection.read_from(data, indices, step)
    elif earlier[0].selection is selection.parent and indices == {earlier[1]: PLACE}:
        read = None if PLACE in earlier[0].fields else earlier[0].fields
    else:
        return None
    return None if read is None else _shaped_like(batcher, result, selection, read)


@batches("Min", "Clip", "Where", "ReduceMin", precise=True)
def count_picks(batcher: Batcher, op: Op) -> Batched | None:
    """min(rows, k) is the count of the best k rows."""
    known = batcher.fact(op.results[0])
    if not isinstance(known.item, Expr) or known.dtype is None:
        return None
    size = dim.bounds(known.item)[1]
    for rows in (symbol.expr for symbol in known.item.symbols):
        selection = batcher.shared.get(("selection", rows))
        if selection and 0 < size < selection.size and known.item == dim.minimum(rows, int(size)):
            count = converted(batcher.graph, selection.best(int(size), selection).results[3], known.dtype)
            return Batched(batcher.with_unit_axes(count, (), range(known.rank)))
    return None
