"""Spells out Attention as matrix products and a Softmax."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...driver.rules import RuleSet
from ...values.dim import equal
from ...values.dtypes import BOOL, DType
from ..framework.graph import Graph, Op, Value
from ..framework.options import DECOMPOSITION
from ..framework.size_reads import joined, reshaped, sizes_of

RULES = RuleSet()
rewrite = RULES.rewrite


@rewrite("Attention", family=DECOMPOSITION, exact=False, guarded=False)
def decompose_attention(op: Op, graph: Graph) -> Sequence[Value] | None:
    """attention(q, k, v) -> softmax(q @ transpose(k) * scale + mask) @ v, with heads, caches and causality"""
    emit, dtype = graph.emit, graph.fact(op.operands[0]).dtype
    mask, past_key, past_value, lengths = (graph.operand(op, index) for index in range(3, 7))
    windows = {graph.attr(op, f"{side}_window_size") for side in ("left", "right")}
    if dtype is None or lengths or windows - {None, -1} or graph.attr(op, "softmax_precision"):
        return graph.decline("it has key lengths, a window or a precision of its own")
    counts = [graph.attr(op, name) for name in ("q_num_heads", "kv_num_heads", "kv_num_heads")]
    query, key, value = (_by_heads(x, count, graph) for x, count in zip(op.operands, counts))
    if past_key is not None and past_value is not None:
        key, value = emit("Concat", past_key, key, axis=2), emit("Concat", past_value, value, axis=2)
    (_, heads, _, width), (_, shared, total, _) = graph.fact(query).dims, graph.fact(key).dims
    if not (isinstance(heads, int) and isinstance(shared, int) and isinstance(width, int) and width):
        return graph.decline("the number or the size of its heads is not constant")
    if mask is not None and not (graph.fact(mask).rank and equal(graph.fact(mask).dims[-1], total)):
        return graph.decline("its mask may be shorter than its keys")
    owners = [head * shared // heads for head in range(heads)]
    keys, values = (x if shared in (1, heads) else emit("Gather", x, owners, axis=1) for x in (key, value))
    scale, cap = graph.attr(op, "scale"), graph.attr(op, "softcap")
    scaled = emit("Mul", query, 1 / math.sqrt(width) if scale is None else scale)
    raw = emit("MatMul", scaled, emit("Transpose", keys, perm=[0, 1, 3, 2]))
    capped = emit("Mul", emit("Tanh", emit("Div", raw, cap)), cap) if cap > 0 else raw
    bias = _bias(op, query, key, dtype, graph)
    biased = capped if bias is None else emit("Add", capped, bias)
    weights = emit("Softmax", biased, axis=-1)
    if mask is not None:  # a query that may see no key gets zeros
        blind = emit("IsInf", emit("ReduceMax", bias, axes=[-1]), detect_positive=0)
        weights = emit("Where", blind, 0, weights)
    result = emit("MatMul", weights, values)
    if graph.fact(op.operands[0]).rank == 3:
        result = emit("Transpose", result, perm=[0, 2, 1, 3])
        merged = heads * graph.fact(result).dims[3]
        result = emit("Reshape", result, [0, 0, merged if isinstance(merged, int) else -1])
    return [result, key, value, (raw, capped, biased, weights)[graph.attr(op, "qk_matmul_output_mode")]]


def _by_heads(x: Value, heads: int, graph: Graph) -> Value:
    shape = graph.fact(x).dims
    if len(shape) == 4:
        return x
    width = shape[2] // heads if isinstance(shape[2], int) else -1
    return graph.emit("Transpose", graph.emit("Reshape", x, [0, 0, heads, width]), perm=[0, 2, 1, 3])


def _bias(op: Op, query: Value, key: Value, dtype: DType, graph: Graph) -> Value | None:
    """Minus infinity for each key that a query may not see."""
    emit, bias, past = graph.emit, graph.operand(op, 3), graph.operand(op, 4)
    zero, hidden = graph.constant(0, dtype), graph.constant(-math.inf, dtype)
    if bias is not None and graph.fact(bias).dtype is not dtype:
        is_bool = graph.fact(bias).dtype is BOOL
        bias = emit("Where", bias, zero, hidden) if is_bool else emit("Cast", bias, to=dtype)
    if not graph.attr(op, "is_causal"):
        return bias
    sizes = joined([sizes_of(query, graph, 2, 3), sizes_of(key, graph, 2, 3)], graph)
    first = 1 if past is None else emit("Add", reshaped(emit("Shape", past, start=2, end=3), [], graph), 1)
    ahead = emit("Trilu", emit("Expand", hidden, sizes), first)
    return ahead if bias is None else emit("Add", bias, ahead)
