"""Spells out Attention as matrix products and a Softmax."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial, reduce

from ...driver.rules import RuleSet
from ...values.dim import equal
from ...values.dtypes import BOOL, F64
from ..framework.graph import Graph, Op, Value
from ..framework.options import DECOMPOSITION
from ..framework.size_reads import joined
from .positions import length_of, positions_along
from .precision import cast, like, widened

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("Attention", family=DECOMPOSITION, exact=False, guarded=False)
def decompose_attention(op: Op, graph: Graph) -> Sequence[Value] | None:
    """attention(q, k, v) -> softmax(q @ transpose(k) * scale + mask) @ v, with heads, caches and causality"""
    emit, given = graph.emit, op.operands[0]
    mask, past_key, past_value, lengths = (graph.operand(op, index) for index in range(3, 7))
    if lengths and not graph.is_lowering:
        return graph.decline(
            "onnxruntime skips the keys beyond its lengths, which a mask cannot do for a NaN"
        )
    counts = [graph.attr(op, name) for name in ("q_num_heads", "kv_num_heads", "kv_num_heads")]
    query, key, value = (_by_heads(x, count, graph) for x, count in zip(op.operands, counts))
    if past_key is not None and past_value is not None:
        key, value = emit("Concat", past_key, key, axis=2), emit("Concat", past_value, value, axis=2)
    (_, heads, _, width), (_, shared, _, _) = graph.fact(query).dims, graph.fact(key).dims
    scale, cap = graph.attr(op, "scale"), graph.attr(op, "softcap")
    if scale is None and not (isinstance(width, int) and width):
        return graph.decline("the size of its heads is not constant")
    if mask is not None and not graph.fact(mask).rank:
        return graph.decline("its mask has no axis for the keys")
    owners = None if shared == 1 or equal(shared, heads) else _owners(query, key, graph)
    keys, values = (x if owners is None else emit("Gather", x, owners, axis=1) for x in (key, value))
    query, keys, values = (widened(x, graph) for x in (query, keys, values))
    scaled = emit("Mul", query, 1 / math.sqrt(width) if scale is None else scale)  # pyright: ignore[reportArgumentType]
    raw = emit("MatMul", scaled, emit("Transpose", keys, perm=[0, 1, 3, 2]))
    capped = emit("Mul", emit("Tanh", emit("Div", raw, cap)), cap) if cap > 0 else raw
    bias = _bias(op, raw, graph)
    biased = capped if bias is None else emit("Add", capped, bias)
    precise = cast(biased, F64, graph) if graph.attr(op, "softmax_precision") == F64.code else biased
    weights = like(emit("Softmax", precise, axis=-1), raw, graph)
    if mask or lengths or _window(op, "left", graph) is not None:  # a query that may see no key gets zeros
        blind = emit("IsInf", emit("ReduceMax", bias, axes=[-1]), detect_positive=0)
        weights = emit("Where", blind, 0, weights)
    result = emit("MatMul", weights, values)
    if graph.fact(op.operands[0]).rank == 3:
        result = emit("Transpose", result, perm=[0, 2, 1, 3])
        merged = heads * graph.fact(result).dims[3]
        result = emit("Reshape", result, [0, 0, merged if isinstance(merged, int) else -1])
    shown = (raw, capped, biased, weights)[graph.attr(op, "qk_matmul_output_mode")]
    return [like(result, given, graph), key, value, like(shown, given, graph)]


def _owners(query: Value, key: Value, graph: Graph) -> Value:
    """For each head of the queries, that of the keys which it reads."""
    heads, shared = (graph.fact(x).dims[1] for x in (query, key))
    if isinstance(heads, int) and isinstance(shared, int):
        return graph.constant([head * shared // heads for head in range(heads)])
    count = length_of(query, 1, graph)
    spread = graph.emit("Mul", graph.emit("Range", 0, count, 1), length_of(key, 1, graph))
    return graph.emit("Div", spread, count)


def _by_heads(x: Value, heads: int, graph: Graph) -> Value:
    shape = graph.fact(x).dims
    if len(shape) == 4:
        return x
    width = shape[2] // heads if isinstance(shape[2], int) else -1
    return graph.emit("Transpose", graph.emit("Reshape", x, [0, 0, heads, width]), perm=[0, 2, 1, 3])


def _window(op: Op, side: str, graph: Graph) -> int | None:
    """How many keys on that side of its own a query may see. None for all."""
    if side == "right" and graph.attr(op, "is_causal"):
        return 0
    size = graph.attr(op, f"{side}_window_size")
    return None if size is None or size < 0 else size


def _bias(op: Op, scores: Value, graph: Graph) -> Value | None:
    """Minus infinity for each key that a query may not see."""
    emit, dtype = graph.emit, graph.fact(scores).dtype
    mask, past, lengths = (graph.operand(op, index) for index in (3, 4, 6))
    zero, hidden = graph.constant(0, dtype), graph.constant(-math.inf, dtype)
    terms = [_mask_as_bias(mask, scores, zero, hidden, graph)] if mask else []
    left, right = _window(op, "left", graph), _window(op, "right", graph)
    if lengths:
        lengths = emit("Reshape", lengths, [-1, 1, 1, 1])
        terms.append(emit("Where", emit("Less", positions_along(scores, 3, graph), lengths), zero, hidden))
    if left is not None or right is not None:
        own = positions_along(scores, 2, graph)
        if past:
            own = emit("Add", own, length_of(past, 2, graph))
        elif lengths:
            own = emit("Add", own, emit("Sub", lengths, length_of(scores, 2, graph)))
        ahead = emit("Sub", positions_along(scores, 3, graph), own)
        if right is not None:
            terms.append(emit("Where", emit("Greater", ahead, right), hidden, zero))
        if left is not None:
            terms.append(emit("Where", emit("Less", ahead, -left), hidden, zero))
    return reduce(partial(emit, "Add"), terms) if terms else None


def _mask_as_bias(mask: Value, scores: Value, zero: Value, hidden: Value, graph: Graph) -> Value:
    """A mask that is shorter than the keys hides the rest."""
    emit, known = graph.emit, graph.fact(mask)
    bias = emit("Where", mask, zero, hidden) if known.dtype is BOOL else like(mask, scores, graph)
    if equal(known.dims[-1], graph.fact(scores).dims[3]):
        return bias
    missing = emit("Sub", emit("Shape", scores, start=3), emit("Shape", mask, start=-1))
    return emit("Pad", bias, joined([[0] * (2 * known.rank - 1), missing], graph), hidden)
