"""Scaled dot-product attention, and rotary position embeddings."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..values import dim, dtypes
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import check_choice, check_rank, same_size, sizes_of
from .precision import like, widened
from .softmax import softmax
from .traits import Trait

__all__ = ["head_width", "merged_heads", "rotary_embedding", "split_heads"]

Modifier = Callable[[Array], Sequence[Array]]

add_trait(Trait.WEIGHTED_SUM, "Attention")


def head_width(width: Dim, heads: int | None) -> Dim:
    if not heads or heads < 0:
        raise InvalidModelError("an input of rank 3 needs a positive number of heads")
    if isinstance(width, int) and width % heads:
        raise InvalidModelError(f"a width of {width} does not divide into {heads} heads")
    return width // heads


def split_heads(x: Array, heads: int) -> Array:
    """[batch, length, heads * width] as [batch, heads, length, width]. Rank 4 is that already."""
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, x.shape[2] // heads).transpose(0, 2, 1, 3)


def merged_heads(x: Array) -> Array:
    return x.transpose(0, 2, 1, 3).reshape(len(x), x.shape[2], x.shape[1] * x.shape[3])


def _head_sizes(name: str, x: Fact, heads: int | None) -> Sequence[Dim]:
    check_rank(name, x, 3, 4)
    if x.rank == 4:
        return x.dims
    return x.dims[0], heads or 0, x.dims[1], head_width(x.dims[2], heads)


@shape_rule("Attention", "FlexAttention")
def attention_shape(
    q: Fact,
    k: Fact,
    v: Fact,
    mask: Fact | None = None,
    past_key: Fact | None = None,
    past_value: Fact | None = None,
    lengths: Fact | None = None,
    *,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
    qk_matmul_output_mode: int = 0,
) -> tuple[Fact, ...]:
    check_choice("qk_matmul_output_mode", qk_matmul_output_mode, range(4))
    if (past_key is None) != (past_value is None):
        raise InvalidModelError("past_key and past_value must be given together")
    batch, heads, queries, width = _head_sizes("Q", q, q_num_heads)
    keys, values = _head_sizes("K", k, kv_num_heads), _head_sizes("V", v, kv_num_heads)
    batch = same_size(batch, keys[0], "the batch sizes of Q and K")
    width = same_size(width, keys[3], "the head sizes of Q and K")
    total = same_size(keys[2], values[2], "the lengths of K and V")
    if isinstance(heads, int) and isinstance(keys[1], int) and (not keys[1] or heads % keys[1]):
        raise InvalidModelError(f"{heads} query heads cannot share {keys[1]} key heads")
    if past_key is not None:
        total += sizes_of("past_key", past_key, 4)[2]
    result = (batch, heads, queries, values[3]) if q.rank == 4 else (batch, queries, heads * values[3])
    return (
        tensor(q.dtype, result),
        tensor(k.dtype, (batch, keys[1], total, width)),
        tensor(v.dtype, (batch, keys[1], total, values[3])),
        tensor(q.dtype, (batch, heads, queries, total)),
    )


def _grouped_product(a: Array, b: Array) -> Array:
    """A product in which neighbouring heads of `a` share a head of `b`."""
    batch, heads, rows, inner = a.shape
    stacked = a.reshape(batch, b.shape[1], heads // b.shape[1] * rows, inner)
    return (stacked @ b).reshape(batch, heads, rows, b.shape[3])


def _bias(
    mask: Array | None, scores: Array, offset: Any, lengths: Array | None, attributes: Mapping[str, Any]
) -> Array:
    """What is added to the scores: minus infinity for a key that a query may not see."""
    queries, keys = scores.shape[2:]
    bias = np.zeros((1, keys), scores.dtype)
    if mask is not None:
        bias = np.where(mask, 0, -np.inf) if mask.dtype.kind == "b" else widened(mask)
        missing = [(0, 0)] * (mask.ndim - 1) + [(0, keys - mask.shape[-1])]
        bias = np.pad(bias.astype(scores.dtype), missing, constant_values=-np.inf)
    ahead = np.arange(keys) - np.arange(queries)[:, None] - offset
    left, right = attributes.get("left_window_size", -1), attributes.get("right_window_size", -1)
    if attributes.get("is_causal") or right >= 0:
        bias = _hiding(bias, ahead > (0 if attributes.get("is_causal") else right))
    if left >= 0:
        bias = _hiding(bias, ahead < -left)
    if lengths is not None:
        bias = _hiding(bias, np.arange(keys) >= lengths.reshape(-1, 1, 1, 1))
    return bias


def _hiding(bias: Array, hidden: Array) -> Array:
    """The standard adds minus infinity, so a NaN or an infinity in a mask is not hidden."""
    return np.where(hidden, bias - np.inf, bias)


@kernel("Attention")
def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None = None,
    past_key: Array | None = None,
    past_value: Array | None = None,
    lengths: Array | None = None,
    **attributes: Any,
) -> tuple[Array, ...]:
    query = split_heads(q, attributes.get("q_num_heads", 1))
    key, value = (split_heads(part, attributes.get("kv_num_heads", 1)) for part in (k, v))
    if not len(query) == len(key) == len(value):
        raise InvalidModelError("Q, K and V must have one batch size")
    offset = 0 if lengths is None else lengths.reshape(-1, 1, 1, 1) - query.shape[2]
    if past_key is not None and past_value is not None:
        offset = past_key.shape[2]
        key, value = np.concatenate((past_key, key), 2), np.concatenate((past_value, value), 2)
    scale, cap = attributes.get("scale", 1 / math.sqrt(max(query.shape[3], 1))), attributes.get("softcap", 0)
    raw = _grouped_product(widened(query) * scale, widened(key).swapaxes(2, 3))
    capped = cap * np.tanh(raw / cap) if cap > 0 else raw
    bias = _bias(mask, raw, offset, lengths, attributes)
    biased = capped + bias
    precise = biased.astype(np.float64) if attributes.get("softmax_precision") == dtypes.F64.code else biased
    weights = like(softmax(precise, 3), raw)
    np.copyto(weights, 0, where=np.isneginf(bias).all(-1, keepdims=True))
    result = _grouped_product(weights, widened(value))
    shown = (raw, capped, biased, weights)[attributes.get("qk_matmul_output_mode", 0)]
    return like(result if q.ndim == 4 else merged_heads(result), q), key, value, like(shown, q)


@kernel("FlexAttention")
def flex_attention(
    q: Array,
    k: Array,
    v: Array,
    *,
    scale: float | None = None,
    softmax_precision: int = 0,
    score_mod: Modifier | None = None,
    prob_mod: Modifier | None = None,
) -> Array:
    """The runtime passes the two graph attributes as functions."""
    factor = 1 / math.sqrt(max(q.shape[3], 1)) if scale is None else scale
    scores = _grouped_product(widened(q), widened(k).swapaxes(2, 3)) * factor
    if softmax_precision:
        scores = scores.astype(dtypes.from_code(softmax_precision).numpy)
    weights = like(softmax(widened(score_mod(scores)[0] if score_mod else scores), 3), scores)
    return like(_grouped_product(widened(prob_mod(weights)[0] if prob_mod else weights), widened(v)), q)


@shape_rule("RotaryEmbedding")
def rotary_embedding_shape(
    x: Fact,
    cos: Fact,
    sin: Fact,
    positions: Fact | None = None,
    *,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Fact:
    width = _head_sizes("the input", x, num_heads)[3]
    if rotary_embedding_dim < 0 or dim.less(width, rotary_embedding_dim):
        raise InvalidModelError(
            f"rotary_embedding_dim is {rotary_embedding_dim}, but a head has {width} elements"
        )
    for name, cache in (("cos_cache", cos), ("sin_cache", sin)):
        check_rank(name, cache, 3 if positions is None else 2)
        if cache.shape is not None and dim.less(cache.shape[-1], (rotary_embedding_dim or width) // 2):
            raise InvalidModelError(
                f"{name} has fewer angles than half the {rotary_embedding_dim or width} rotated"
            )
    return x.bare()


@kernel("RotaryEmbedding")
def rotary_embedding(
    x: Array,
    cos: Array,
    sin: Array,
    positions: Array | None = None,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Array:
    heads = split_heads(widened(x), num_heads)
    half = (rotary_embedding_dim or heads.shape[3]) // 2
    cos, sin = (
        widened(cache if positions is None else cache[positions])[:, None, :, :half] for cache in (cos, sin)
    )
    first, second = (
        (slice(0, 2 * half, 2), slice(1, 2 * half, 2))
        if interleaved
        else (slice(half), slice(half, 2 * half))
    )
    result = heads.copy("K")
    result[..., first] = cos * heads[..., first] - sin * heads[..., second]
    result[..., second] = sin * heads[..., first] + cos * heads[..., second]
    return like(result if x.ndim == 4 else merged_heads(result), x)
