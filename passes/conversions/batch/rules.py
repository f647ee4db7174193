"""For each operator, where its results have the batch."""

from __future__ import annotations

from collections.abc import Sequence

from ....ops import schemas
from ....ops.traits import Trait
from ....values import dim
from ...batching.batcher import Refusal
from ...control.region_edits import yielded_by
from ...framework.graph import Op
from ...framework.shaping import RESHAPES, permutation_of
from .rows import Follower, Rows, follows

_MIXES = "it mixes the rows of the batch"


def _present(follower: Follower, op: Op) -> list[int]:
    return [index for index in range(len(op.operands)) if follower.graph.operand(op, index) is not None]


def _shifts(follower: Follower, op: Op, indices: Sequence[int]) -> dict[int, int]:
    rank = len(follower.dims(op.results[0]))
    return {index: rank - len(follower.dims(op.operands[index])) for index in indices}


@follows(Trait.ELEMENTWISE, "PRelu", "SwiGLU", "GeGLU")
def _broadcast(follower: Follower, op: Op) -> Rows:
    if len(op.operands) == 1:
        return follower.only(op)
    shifts = _shifts(follower, op, _present(follower, op))
    return follower.realigned(op, shifts) or follower.agreed(op, shifts, broadcasts=True)


@follows("Identity", "Dropout", "DequantizeLinear", "QuantizeLinear")
def _keep(follower: Follower, op: Op) -> Rows:
    has_axis = op.kind.endswith("Linear") and follower.graph.fact(op.operands[1]).size != 1
    return follower.apart(op, [follower.graph.attr(op, "axis")] * has_axis)


@follows("CastLike")
def _keep_first(follower: Follower, op: Op) -> Rows | None:
    return follower.rows.get(op.operands[0])


@follows("Shape", "Size")
def _read_size(follower: Follower, op: Op) -> None:
    follower.sized.append(op)


@follows(
    *"""AveragePool BatchNormalization Conv ConvInteger ConvTranspose DepthToSpace GlobalAveragePool GlobalLpPool
    GlobalMaxPool GroupNormalization InstanceNormalization LpPool LRN MaxPool QLinearConv SpaceToDepth DFT STFT
    Col2Im""".split()
)
def _work_on_samples(follower: Follower, op: Op) -> Rows:
    graph, rows = follower.graph, follower.only(op)
    if rows.axis:
        raise Refusal(f"its input has the batch on axis {rows.axis}, and its samples on axis 0")
    if graph.attr(op, "training_mode") or (op.kind == "DFT" and graph.ints(op, "axis", [1]) == (0,)):
        raise Refusal(_MIXES)
    if any(map(graph.is_used, op.results[1:])):
        raise Refusal("its further outputs depend on the whole batch")
    return rows


@follows("GridSample", "RotaryEmbedding", "Attention")
def _pair_samples(follower: Follower, op: Op) -> Rows:
    indices = _present(follower, op)
    if op.kind == "RotaryEmbedding" and 3 in indices:
        indices = [0, 3]
    if op.kind == "Attention" and 3 in indices:
        mask = follower.dims(op.operands[3])
        if len(mask) < 4 or (mask[0] == 1 and op.operands[3] not in follower.rows):
            indices.remove(3)  # it broadcasts
    if any(value in follower.rows for index, value in enumerate(op.operands) if index not in indices):
        raise Refusal(_MIXES)
    rows = follower.agreed(op, dict.fromkeys(indices, 0), broadcasts=False)
    if rows.axis:
        raise Refusal(_MIXES)
    return rows


@follows("RNN", "GRU", "LSTM")
def _recur(follower: Follower, op: Op) -> Sequence[Rows]:
    axis = 0 if follower.graph.attr(op, "layout") else 1
    shifts = {n: axis if n == 4 else 0 for n in _present(follower, op) if n in (0, 4, 5, 6)}
    if any(value in follower.rows for index, value in enumerate(op.operands) if index not in shifts):
        raise Refusal("its weights would differ from row to row")
    rows = follower.agreed(op, shifts, broadcasts=False)
    if rows.axis != axis:
        raise Refusal(_MIXES)
    return [rows.at(2 * axis), rows, rows]


@follows("Softmax", "LogSoftmax", "Hardmax", "LayerNormalization", "RMSNormalization")
def _normalize(follower: Follower, op: Op) -> Rows:
    graph, rank = follower.graph, len(follower.dims(op.operands[0]))
    axis = graph.attr(op, "axis") % rank
    spans = op.kind.endswith("Normalization") or graph.version(op) < 13
    rows = follower.apart(op, range(axis, rank) if spans else [axis])
    return (
        follower.agreed(op, _shifts(follower, op, _present(follower, op)), broadcasts=True) if spans else rows
    )


@follows("TopK", "Split", "LpNormalization", "CumSum", "CumProd", "Trilu", "MeanVarianceNormalization")
def _work_along(follower: Follower, op: Op) -> Rows:
    graph = follower.graph
    name = "axes" if op.kind.startswith("Mean") else "axis"
    return follower.apart(op, [-2, -1] if op.kind == "Trilu" else graph.ints(op, name))


@follows(*(name for name in schemas.standard_names() if name.startswith("Reduce")), "ArgMax", "ArgMin")
def _reduce(follower: Follower, op: Op) -> Rows:
    graph, rank = follower.graph, len(follower.dims(op.operands[0]))
    axes = graph.ints(op, "axis" if op.kind.startswith("Arg") else "axes", ())
    if axes == () and not graph.attr(op, "noop_with_empty_axes"):
        axes = range(rank)
    rows = follower.apart(op, axes)
    lost = 0 if graph.attr(op, "keepdims") else sum(axis % rank < rows.axis for axis in axes or ())
    return rows.at(rows.axis - lost)


@follows("Transpose")
def _transpose(follower: Follower, op: Op) -> Rows:
    rows = follower.only(op)
    return rows.at(permutation_of(op, follower.graph).index(rows.axis))


@follows("Concat")
def _concatenate(follower: Follower, op: Op) -> Rows:
    rows = follower.agreed(op, dict.fromkeys(range(len(op.operands)), 0), broadcasts=False)
    if rows.axis == follower.graph.attr(op, "axis") % len(follower.dims(op.results[0])):
        raise Refusal(f"it works along axis {rows.axis}, so {_MIXES}")
    return rows


@follows("Slice")
def _slice(follower: Follower, op: Op) -> Rows:
    graph, rows, sizes = follower.graph, follower.only(op), follower.dims(op.operands[0])
    starts = graph.argument(op, "starts")
    count = starts.dims[0] if starts else None
    axes = graph.ints(op, "axes", range(count) if isinstance(count, int) else None)
    places = [axis % len(sizes) for axis in axes or ()]
    if rows.axis not in places:
        return follower.apart(op, axes)
    steps = graph.ints(op, "steps", [1] * len(places))
    if (
        not steps
        or steps[places.index(rows.axis)] != 1
        or follower.dims(op.results[0])[rows.axis] != sizes[rows.axis]
    ):
        raise Refusal(f"it works along axis {rows.axis}, so {_MIXES}")
    if graph.operand(op, 1) is None:
        raise Refusal("it states the batch in an attribute; --opset 11 makes that an input")
    follower.sized.append(op)
    return rows


@follows("Pad")
def _pad(follower: Follower, op: Op) -> Rows:
    graph, rank = follower.graph, len(follower.dims(op.operands[0]))
    pads, axes = graph.argument(op, "pads"), graph.ints(op, "axes", range(rank))
    if pads is None or pads.items is None or axes is None:
        raise Refusal("its pads are not known")
    return follower.apart(
        op, [a for a, *ends in zip(axes, pads.items, pads.items[len(axes) :]) if ends != [0, 0]]
    )


@follows("Tile")
def _tile(follower: Follower, op: Op) -> Rows:
    counts = follower.graph.fact(op.operands[1]).items
    return follower.apart(
        op, None if counts is None else [axis for axis, count in enumerate(counts) if count != 1]
    )


@follows("Expand")
def _expand(follower: Follower, op: Op) -> Rows:
    rows, old, new = follower.only(op), follower.dims(op.operands[0]), follower.dims(op.results[0])
    if new[rows.axis - len(old)] != old[rows.axis]:
        raise Refusal("it broadcasts along the axis of the batch")
    follower.sized.append(op)
    return rows.at(rows.axis + len(new) - len(old))


@follows("Resize", "Upsample")
def _resize(follower: Follower, op: Op) -> Rows:
    graph, rows, old = follower.graph, follower.only(op), follower.dims(op.operands[0])
    axes = [axis % len(old) for axis in graph.attr(op, "axes") or range(len(old))]
    if rows.axis not in axes:
        return rows
    if (
        graph.attr(op, "keep_aspect_ratio_policy") not in (None, "stretch")
        or graph.attr(op, "coordinate_transformation_mode") == "tf_crop_and_resize"
    ):
        raise Refusal(f"it may work along axis {rows.axis}, where the batch is")
    scales = graph.argument(op, "scales")
    if scales is None or scales.shape == (0,):
        follower.sized.append(op)
        is_kept = follower.dims(op.results[0])[rows.axis] == old[rows.axis]
    else:
        is_kept = scales.value is not None and scales.value.array[axes.index(rows.axis)] == 1
    return follower.apart(op, [] if is_kept else [rows.axis])


@follows(*RESHAPES)
def _reshape(follower: Follower, op: Op) -> Rows:
    """The batch keeps its place among the elements: as many stand before it as did."""
    graph, rows = follower.graph, follower.only(op)
    old, new = follower.dims(op.operands[0]), follower.dims(op.results[0])
    axes = graph.ints(op, "axes") if op.kind in ("Squeeze", "Unsqueeze") else None
    is_merged = old[rows.axis] != follower.size
    if axes and op.kind == "Unsqueeze" and not is_merged:
        return rows.at([a for a in range(len(new)) if a not in {axis % len(new) for axis in axes}][rows.axis])
    if axes and op.kind == "Squeeze" and rows.axis not in (gone := {axis % len(old) for axis in axes}):
        return rows.at(rows.axis - sum(axis < rows.axis for axis in gone))
    before, places = dim.product(old[: rows.axis]) * rows.outer, []
    for axis, size in enumerate(new):
        outer = dim.exact_div(before, dim.product(new[:axis]))
        inner = None if outer is None else dim.exact_div(size, outer * follower.size)
        if outer is not None and inner is not None:
            places.append(Rows(axis, outer))
    if not places:
        raise Refusal("no axis of its result can hold the batch")
    follower.sized.append(op)
    # With a batch of 1 several places fit: an axis of its own is best, and the last, of features, is worst.
    return min(places, key=lambda p: (new[p.axis] != follower.size, p.axis == len(new) - 1, p.outer != 1))


@follows("MatMul", "MatMulInteger")
def _multiply(follower: Follower, op: Op) -> Rows:
    (a, b), rank = op.operands[:2], len(follower.dims(op.results[0]))
    left, right, ranks = follower.rows.get(a), follower.rows.get(b), [len(follower.dims(x)) for x in (a, b)]
    if any(value in follower.rows for value in op.operands[2:]):
        raise Refusal("its zero points would differ from row to row")
    if (left and left.axis == ranks[0] - 1) or (right and right.axis == max(ranks[1] - 2, 0)):
        raise Refusal(f"it sums along the axis of the batch, so {_MIXES}")
    if left and left.axis == ranks[0] - 2:
        return follower.only(op, 0).at(rank - 1 - (ranks[1] > 1))
    if right and right.axis == ranks[1] - 1:
        return follower.only(op, 1).at(rank - 1)
    return follower.agreed(op, {n: max(ranks) - ranks[n] for n in (0, 1) if ranks[n] > 2}, broadcasts=True)


@follows("Gemm")
def _multiply_matrices(follower: Follower, op: Op) -> Rows:
    graph, rows = follower.graph, follower.rows.get(op.operands[0])
    if op.operands[1] in follower.rows or rows is None or len(follower.dims(op.operands[0])) != 2:
        raise Refusal("only its first factor can have the batch")
    if rows.axis != graph.attr(op, "transA"):
        raise Refusal(f"it sums along the axis of the batch, so {_MIXES}")
    if (bias := graph.operand(op, 2)) is not None:
        sizes = follower.dims(bias)
        if bias in follower.rows:
            if follower.rows[bias] != rows.at(0) or sizes[:-1] != follower.dims(op.results[0])[:1]:
                raise Refusal(_MIXES)
        elif sizes[:-1] not in ((), (1,)):
            follower.repeat(op, 2, rows.at(0))
    return rows.at(0)


@follows("Einsum")
def _contract(follower: Follower, op: Op) -> Rows:
    given, arrow, result = follower.graph.attr(op, "equation").replace(" ", "").partition("->")
    if not arrow or "." in given:
        raise Refusal("its equation does not name every axis")
    terms = given.split(",")
    (label, *_) = (term[follower.rows[x].axis] for term, x in zip(terms, op.operands) if x in follower.rows)
    others = (x in follower.rows and label not in term for term, x in zip(terms, op.operands))
    if label not in result or any(term.count(label) > 1 for term in terms) or any(others):
        raise Refusal(_MIXES)
    shifts = {n: result.index(label) - term.index(label) for n, term in enumerate(terms) if label in term}
    return follower.agreed(op, shifts, broadcasts=False)


def _indexes_own_row(follower: Follower, op: Op, least_rank: int) -> bool:
    """`x[arange(batch), i]`, traced at a batch of 1: each row of the indices is to read its own row of `x`."""
    data, indices = op.operands[:2]
    sizes, first = follower.dims(indices), Rows(0)
    if (
        follower.size != 1
        or follower.rows.get(data, first) != first
        or follower.rows.get(indices, first) != first
    ):
        return False
    if len(sizes) < least_rank or sizes[0] != 1:
        return False
    if op.kind != "Gather" and (
        follower.dims(data)[0] != 1 or not isinstance(sizes[-1], int) or sizes[-1] < 2
    ):
        return False
    follower.sized.append(op)
    return True


@follows("ScatterND")
def _scatter_tuples(follower: Follower, op: Op) -> Rows:
    if follower.rows.get(op.operands[2], Rows(0)) != Rows(0) or not _indexes_own_row(follower, op, 2):
        raise Refusal("its indices may choose among the rows of the batch")
    for index in (index for index in (0, 2) if op.operands[index] not in follower.rows):
        follower.repeat(op, index, Rows(0))
    return Rows(0)


@follows("Gather")
def _gather(follower: Follower, op: Op) -> Rows:
    data, indices = op.operands
    axis = follower.graph.attr(op, "axis") % len(follower.dims(data))
    if data not in follower.rows:
        rows = follower.rows[indices]
        return rows.at(axis + rows.axis)
    if axis == 0 and follower.dims(data)[0] != 1 and _indexes_own_row(follower, op, 1):
        return Rows(0)
    rows = follower.apart(op, [axis])
    return rows.at(rows.axis + (len(follower.dims(indices)) - 1) * (rows.axis > axis))


@follows("GatherElements", "ScatterElements")
def _pick_elements(follower: Follower, op: Op) -> Rows:
    rows = follower.agreed(op, dict.fromkeys(range(len(op.operands)), 0), broadcasts=False)
    sizes = {follower.dims(value)[rows.axis] for value in op.operands}
    if rows.axis == follower.graph.attr(op, "axis") % len(follower.dims(op.results[0])) or len(sizes) > 1:
        raise Refusal(f"it works along axis {rows.axis}, so {_MIXES}")
    return rows


@follows("GatherND")
def _gather_tuples(follower: Follower, op: Op) -> Rows:
    (data, indices), shared = op.operands, follower.graph.attr(op, "batch_dims") or 0
    rows = follower.rows.get(data) or follower.rows[indices]
    if rows.axis < shared:
        return follower.agreed(op, {0: 0, 1: 0}, broadcasts=False)
    if data in follower.rows and not shared and _indexes_own_row(follower, op, 2):
        return Rows(0)
    if data in follower.rows or rows.axis == len(follower.dims(indices)) - 1:
        raise Refusal("its indices may choose among the rows of the batch")
    return rows


@follows("OneHot")
def _spread_classes(follower: Follower, op: Op) -> Rows:
    rows, rank = follower.only(op), len(follower.dims(op.results[0]))
    return rows.at(rows.axis + (follower.graph.attr(op, "axis") % rank <= rows.axis))


@follows("If")
def _branch(follower: Follower, op: Op) -> Sequence[Rows | None]:
    if op.operands[0] in follower.rows:
        raise Refusal("its condition would differ from row to row")
    blocks = [region.block for region in op.regions]
    for block in blocks:
        follower.run(list(block.ops))
    first, second = ([follower.rows.get(value) for value in yielded_by(block)] for block in blocks)
    if first != second:
        raise Refusal("its branches do not have the batch on the same axes")
    return first
