"""Spells out operators that depend on the positions of elements, for targets that lack them."""

from __future__ import annotations

from functools import partial

from ...driver.rules import RuleSet
from ...values.dtypes import I64
from ..framework.graph import Graph, Op, Value
from ..framework.options import LEGALIZATION
from ..framework.size_reads import joined, reshaped, reshaped_like, sizes_of
from .precision import cast, like, widened

RULES = RuleSet()
legalization = partial(RULES.rewrite, family=LEGALIZATION)


def length_of(x: Value, axis: int, graph: Graph) -> Value:
    """shape(x)[axis], as a scalar."""
    size = sizes_of(x, graph, axis, axis + 1 or None)
    return graph.emit("Reshape", size, []) if isinstance(size, Value) else graph.constant(size[0])


def positions_along(x: Value, axis: int, graph: Graph) -> Value:
    """0, 1, 2 and so on, in a shape that broadcasts along that axis of `x`."""
    rank = graph.fact(x).rank
    return _column(graph.emit("Range", 0, length_of(x, axis, graph), 1), rank - 1 - axis % rank, graph)


def _column(vector: Value, ones: int, graph: Graph) -> Value:
    return graph.emit("Unsqueeze", vector, axes=list(range(1, ones + 1))) if ones else vector


def _diagonals(x: Value, graph: Graph) -> Value:
    return graph.emit("Sub", positions_along(x, -1, graph), positions_along(x, -2, graph))


@legalization("Trilu")
def expand_triangle(op: Op, graph: Graph) -> Value:
    """trilu(x, k) -> where(column - row < k, 0, x), or > k for the lower triangle"""
    x, k = op.operands[0], graph.operand(op, 1) or 0
    outside = graph.emit("Less" if graph.attr(op, "upper") else "Greater", _diagonals(x, graph), k)
    return graph.emit("Where", outside, 0, x)


@legalization("EyeLike")
def expand_eye(op: Op, graph: Graph) -> Value:
    """eye_like(x) -> cast(column - row == k)"""
    hits = graph.emit("Equal", _diagonals(op.operands[0], graph), graph.attr(op, "k"))
    return like(hits, op.results[0], graph)


@legalization("Hardmax")
def expand_hardmax(op: Op, graph: Graph) -> Value | None:
    """hardmax(x) -> cast(position == argmax(x))"""
    x, axis = op.operands[0], graph.attr(op, "axis")
    if graph.version(op) < 13 and axis not in (-1, graph.fact(x).rank - 1):
        return graph.decline("it spans several axes")
    best = graph.emit("ArgMax", x, axis=axis)
    return like(graph.emit("Equal", positions_along(x, axis, graph), best), x, graph)


@legalization("OneHot")
def expand_one_hot(op: Op, graph: Graph) -> Value:
    """one_hot(indices, depth, [off, on]) -> where(indices == range(depth), on, off)"""
    (indices, depth, values), emit = op.operands, graph.emit
    rank = graph.fact(indices).rank + 1
    axis, known = graph.attr(op, "axis") % rank, graph.scalar(depth)
    count = emit("Reshape", cast(depth, I64, graph), []) if known is None else graph.constant(int(known))
    places = emit("Unsqueeze", cast(indices, I64, graph), axes=[axis])
    places = emit("Where", emit("Less", places, 0), emit("Add", places, count), places)
    hits = emit("Equal", places, _column(emit("Range", 0, count, 1), rank - 1 - axis, graph))
    return emit("Where", hits, emit("Gather", values, 1), emit("Gather", values, 0))


@legalization("ReverseSequence")
def expand_reverse_sequence(op: Op, graph: Graph) -> Value:
    """reverse_sequence(x, n) -> x[where(time < n, n - 1 - time, time)]"""
    (x, lengths), emit, axis = op.operands, graph.emit, graph.attr(op, "time_axis")
    times = positions_along(x, axis, graph)
    ends = _column(lengths, graph.fact(x).rank - 1 - graph.attr(op, "batch_axis"), graph)
    sources = emit("Where", emit("Less", times, ends), emit("Sub", emit("Sub", ends, 1), times), times)
    return emit("GatherElements", x, emit("Expand", sources, sizes_of(x, graph)), axis=axis)


@legalization("TensorScatter")
def expand_tensor_scatter(op: Op, graph: Graph) -> Value:
    """tensor_scatter(cache, update, starts) -> scatter_elements(cache, starts + position, update)"""
    (cache, update), emit, axis = op.operands[:2], graph.emit, graph.attr(op, "axis")
    places = positions_along(update, axis, graph)
    if starts := graph.operand(op, 2):
        places = emit("Add", places, _column(starts, graph.fact(cache).rank - 1, graph))
    if graph.attr(op, "mode") == "circular":
        places = emit("Mod", places, length_of(cache, axis, graph))
    return emit("ScatterElements", cache, emit("Expand", places, sizes_of(update, graph)), update, axis=axis)


@legalization("RotaryEmbedding", exact=False, guarded=False)
def expand_rotary_embedding(op: Op, graph: Graph) -> Value | None:
    """rotary_embedding(x, cos, sin) -> (a * cos - b * sin, a * sin + b * cos), for each pair (a, b) of x"""
    x, emit, positions = widened(op.operands[0], graph), graph.emit, graph.operand(op, 3)
    is_flat, heads, width = graph.fact(x).rank == 3, graph.attr(op, "num_heads"), graph.fact(x).dims[-1]
    if not isinstance(width, int):
        return graph.decline("the size of its heads is not constant")
    if is_flat:
        width //= heads
        x = reshaped(x, joined([sizes_of(x, graph, 0, 2), [heads, width]], graph), graph)
    half = (graph.attr(op, "rotary_embedding_dim") or width) // 2

    def angles(cache: Value) -> Value:
        rows = emit("Slice", emit("Gather", cache, positions) if positions else cache, [0], [half], [2])
        return emit("Unsqueeze", widened(rows, graph), axes=[2 if is_flat else 1])

    cos, sin = angles(op.operands[1]), angles(op.operands[2])
    is_interleaved = graph.attr(op, "interleaved")
    windows = [(0, 2 * half, 2), (1, 2 * half, 2)] if is_interleaved else [(0, half, 1), (half, 2 * half, 1)]
    a, b = (emit("Slice", x, [start], [end], [3], [step]) for start, end, step in windows)
    parts = [
        emit("Sub", emit("Mul", a, cos), emit("Mul", b, sin)),
        emit("Add", emit("Mul", a, sin), emit("Mul", b, cos)),
    ]
    if is_interleaved:
        pairs = emit("Concat", *(emit("Unsqueeze", part, axes=[4]) for part in parts), axis=4)
        parts = [emit("Reshape", pairs, [0, 0, 0, 2 * half])]
    if 2 * half < width:
        parts.append(emit("Slice", x, [2 * half], [width], [3]))
    result = emit("Concat", *parts, axis=3)
    return like(reshaped_like(result, op.operands[0], graph) if is_flat else result, op.operands[0], graph)
