"""Rules that make one Attention of a spelt-out block, and then take in what surrounds it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...driver.rules import RuleSet
from ...values.dim import equal
from ...values.dtypes import F32
from ...values.fact import all_ints
from ..framework.graph import Graph, Op, Value
from ..framework.options import DECOMPOSITION, RECOMPOSITION
from ..framework.shaping import RESHAPES, permutation_of
from .heads import (
    BATCH,
    HEADS,
    LENGTH,
    SWAP_HEADS_AND_LENGTH,
    WIDTH,
    cache_of,
    head_count,
    merged_heads,
    repeat_of,
)
from .masks import as_type, mask_of
from .scores import FLOATS, is_private, scores_of, softmax_of, unscaled
from .stretching import Axis, covers, stretched, with_rank

RULES = RuleSet()
recomposition = partial(RULES.rewrite, family=RECOMPOSITION)

_NO_HEAD_COUNTS = {"q_num_heads": None, "kv_num_heads": None}  # at rank 4 the shapes give them


@recomposition("MatMul", exact=False, unless=DECOMPOSITION, after=("Softmax", "Where", "Cast"))
def recompose_attention(op: Op, graph: Graph) -> Value | None:
    """softmax(q @ k * scale + mask) @ v -> attention(q, k, v, mask), with scales, masks and Casts in any order"""
    softmax = softmax_of(op.operands[0], graph)
    if softmax is None:
        return None
    if not graph.supports("Attention"):
        return graph.decline("the model's opset has no Attention; --opset 23 unlocks it")
    scores, rank = scores_of(softmax.operands[0], graph), graph.fact(softmax.results[0]).rank
    if scores is None:
        return graph.decline(
            "its scores are no product with a positive scale and masks, or are read elsewhere"
        )
    if not is_private(op.operands[0], softmax, graph):
        return graph.decline("its weights are read elsewhere")
    parts = [scores.queries, scores.keys, op.operands[1]]
    if rank not in (3, 4) or any(graph.fact(x).rank != rank for x in (*parts, op.results[0])):
        return graph.decline("Attention needs queries, keys and values of rank 3 or 4")
    if graph.attr(softmax, "axis") % rank != rank - 1:
        return graph.decline("its Softmax is not over the keys")
    dtypes = {graph.fact(x).dtype for x in (*parts, *(masking.term for masking in scores.maskings))}
    dtypes.add(scores.dtype)  # a model widens the product where it would overflow
    result_type = graph.fact(op.results[0]).dtype
    if result_type is None or not dtypes.issubset(FLOATS):
        return graph.decline("it needs float32, float16 or bfloat16")
    dtype = result_type if len(dtypes) == 1 else F32
    parts[1], scale = _untransposed(parts[1], rank, graph)
    mask = mask_of(scores.maskings, dtype, graph)
    parts = [as_type(x, dtype, graph) for x in parts]
    if rank == 3:
        parts = [graph.emit("Unsqueeze", x, axes=[HEADS]) for x in parts]
        mask = mask and graph.emit("Unsqueeze", with_rank(graph, mask, 3), axes=[HEADS])
    operands = _fitted(parts[0], parts[1], parts[2], mask and with_rank(graph, mask, 4), graph)
    result = graph.emit("Attention", *operands, scale=scores.scale * scale, softcap=scores.softcap or None)
    return as_type(graph.emit("Squeeze", result, axes=[HEADS]) if rank == 3 else result, result_type, graph)


def _untransposed(keys: Value, rank: int, graph: Graph) -> tuple[Value, float]:
    swap = (*range(rank - 2), rank - 1, rank - 2)
    transpose = graph.producer(keys, "Transpose")
    if transpose is not None and permutation_of(transpose, graph) == swap:
        return unscaled(transpose.operands[0], graph)
    return graph.emit("Transpose", keys, perm=swap), 1.0


def _fitted(q: Value, k: Value, v: Value, mask: Value | None, graph: Graph) -> list[Value | None]:
    """Attention broadcasts only its mask, and onnxruntime only that mask's batch and heads."""
    if repeated := _unrepeated(k, v, graph):
        k, v, heads = repeated
        q = stretched(graph, q, [(HEADS, heads)])
    others = [x for x in (q, k, v, mask) if x is not None]
    is_grouped = repeated or head_count(k, graph) == head_count(v, graph) == 1
    axes = (BATCH,) if is_grouped else (BATCH, HEADS)
    is_cached = _is_cached(k, v, [x for x in (q, mask) if x is not None], axes, graph)
    if is_cached:  # their sizes are read before the cache, so that Attention can take that in
        new_keys = cache_of(k, graph)
        assert new_keys is not None
        others = [x for x in (new_keys.operands[1], mask) if x is not None]
    shared = [(axis, Axis(x, axis)) for x in others for axis in axes]
    q = stretched(graph, q, [*shared, *((axis, Axis(mask, axis)) for axis in (HEADS, LENGTH) if mask)])
    if not is_cached:
        k, v = stretched(graph, k, [*shared, (LENGTH, Axis(v, LENGTH))]), stretched(graph, v, shared)
    if mask is not None:
        covers_keys = is_cached and graph.fact(mask).dims[3] != 1
        mask = stretched(
            graph, mask, [(2, Axis(q, LENGTH)), *([] if covers_keys else [(3, Axis(v, LENGTH))])]
        )
    return [q, k, v, mask]


def _is_cached(k: Value, v: Value, others: Sequence[Value], axes: Sequence[int], graph: Graph) -> bool:
    """Whether keys and values come from caches that need no broadcasting, given that those have one shape."""
    keys = cache_of(k, graph)
    if keys is None or cache_of(v, graph) is None or head_count(k, graph) != head_count(v, graph):
        return False
    if equal(graph.fact(k).dims[BATCH], graph.fact(v).dims[BATCH]) is False:
        return False
    sizes = graph.fact(keys.operands[1]).dims[BATCH], head_count(k, graph)
    return all(covers(sizes[axis], graph.fact(x).dims[axis]) for x in others for axis in axes)


def _unrepeated(k: Value, v: Value, graph: Graph) -> tuple[Value, Value, int] | None:
    keys = repeat_of(k, graph)
    values = keys and repeat_of(v, graph)
    if keys is None or values is None or keys.heads != values.heads:
        return None
    is_alike = head_count(keys.source, graph) == head_count(values.source, graph)
    return (keys.source, values.source, keys.heads) if is_alike else None


def _is_plain(op: Op, graph: Graph) -> bool:
    """Whether it has rank 4, no cache of its own, and one result that is read."""
    has_more = any(graph.operand(op, index) for index in (4, 5, 6)) or any(map(graph.is_used, op.results[1:]))
    return graph.fact(op.operands[0]).rank == 4 and not has_more


@recomposition("Attention", exact=False, after=("Reshape", "Expand", "Gather", "Tile", "Cast"))
def share_heads_in_attention(op: Op, graph: Graph) -> Sequence[Value | None] | None:
    """attention(q, repeat(k), repeat(v)) -> attention(q, k, v), where several query heads share one of k and v"""
    found = _unrepeated(op.operands[1], op.operands[2], graph) if _is_plain(op, graph) else None
    if found is None:
        return None
    return graph.rebuild(op, op.operands[0], *found[:2], *op.operands[3:], **_NO_HEAD_COUNTS)


@recomposition("Attention", exact=False, after=("Concat",))
def take_cache_into_attention(op: Op, graph: Graph) -> Sequence[Value] | None:
    """attention(q, concat(past_k, k), concat(past_v, v)) -> attention(q, k, v, past_k, past_v)"""
    caches = [cache for x in op.operands[1:3] if (cache := cache_of(x, graph)) and cache.results[0] is x]
    if len(set(caches)) < 2 or len(op.results) > 1 or not _is_plain(op, graph):
        return None
    windows = (graph.attr(op, f"{side}_window_size") for side in ("left", "right"))
    if graph.attr(op, "is_causal") or any(size not in (None, -1) for size in windows):
        return graph.decline("a cache would shift which keys each query sees")
    (past_keys, keys), (past_values, values) = (cache.operands for cache in caches)
    if graph.fact(keys).dims[LENGTH] != graph.fact(op.operands[0]).dims[LENGTH]:
        return graph.decline("there may be no new keys, which onnxruntime refuses")
    for cache in caches:
        earlier = graph.find_user(
            cache.results[0], lambda user: user.parent is not op.parent or graph.precedes(user, op)
        )
        if earlier is not None or cache.parent is not op.parent:
            return graph.decline("the longer cache is read before the Attention")
    operands = [op.operands[0], keys, values, graph.operand(op, 3), past_keys, past_values]
    result, *presents = graph.emit_all("Attention", operands, op.attrs | _NO_HEAD_COUNTS, 3)
    for cache, present in zip(caches, presents):
        graph.replace(cache.results[0], present)
    return [result]


@recomposition("Attention", exact=False, late=True)
def split_heads_in_attention(op: Op, graph: Graph) -> Sequence[Value] | None:
    """merge(attention(split(q), split(k), split(v))) -> attention(q, k, v) of rank 3, without the Transposes"""
    shapes = [graph.fact(x).dims for x in op.operands[:3]]
    users = graph.few_users(op.results[0], 1)
    reader = graph.reader(users[0], "Transpose", *RESHAPES) if users else None
    if not reader or len(shapes[0]) != 4:
        return None
    sizes = all_ints((shapes[0][HEADS], shapes[1][HEADS], shapes[2][HEADS], shapes[2][WIDTH]))
    if reader.kind == "Transpose":
        is_merged = permutation_of(reader, graph) == SWAP_HEADS_AND_LENGTH
    else:
        is_merged = shapes[0][LENGTH] == 1
    if sizes is None or sizes[1] != sizes[2] or not is_merged:
        return None
    merged = [merged_heads(x, graph) for x in op.operands[:3]]
    if None in merged:
        return None
    result, *others = graph.rebuild(
        op, *merged, *op.operands[3:], q_num_heads=sizes[0], kv_num_heads=sizes[1]
    )
    split = graph.emit("Reshape", result, [0, 0, sizes[0], sizes[3]])
    return [graph.emit("Transpose", split, perm=SWAP_HEADS_AND_LENGTH), *others]
