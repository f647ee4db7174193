"""LinearAttention: attention as a recurrence on one matrix for each head."""

from __future__ import annotations

import math

import numpy as np

from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .attention import head_width, merged_heads, split_heads
from .catalog import kernel, shape_rule
from .checks import check_choice, check_rank, same_shape, same_size
from .precision import like, widened

__all__: list[str] = []


@shape_rule("LinearAttention")
def linear_attention_shape(
    q: Fact,
    k: Fact,
    v: Fact,
    past: Fact | None = None,
    decay: Fact | None = None,
    beta: Fact | None = None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    v_num_heads: int = 0,
    update_rule: str = "gated_delta",
) -> tuple[Fact, Fact, Fact]:
    check_choice("update_rule", update_rule, ("linear", "gated", "delta", "gated_delta"))
    if ("gated" in update_rule, "delta" in update_rule) != (decay is not None, beta is not None):
        raise InvalidModelError(
            "decay goes with the gated update rules and beta with the delta ones, and only with those"
        )
    for name, part in (("query", q), ("key", k), ("value", v)):
        check_rank(name, part, 3)
    heads = v_num_heads or kv_num_heads
    widths = (
        head_width(q.dims[2], q_num_heads),
        head_width(k.dims[2], kv_num_heads),
        head_width(v.dims[2], heads),
    )
    if max(heads, q_num_heads) % kv_num_heads or (v_num_heads and q_num_heads != kv_num_heads):
        raise InvalidModelError(
            f"{q_num_heads} query, {kv_num_heads} key and {heads} value heads cannot be grouped"
        )
    batch, length = same_shape(q.dims[:2], k.dims[:2], "query and key")
    state = (batch, heads, same_size(*widths[:2], "the head sizes of query and key"), widths[2])
    if past is not None and past.shape is not None:
        state = same_shape(state, past.shape, "the past and the present state")
    kept = q.dtype if past is None else past.dtype
    result = tensor(q.dtype, (batch, length, max(heads, q_num_heads) * state[3]))
    return result, tensor(kept, state), tensor(kept, (batch, length, *state[1:]))


@kernel("LinearAttention")
def linear_attention(
    q: Array,
    k: Array,
    v: Array,
    past: Array | None = None,
    decay: Array | None = None,
    beta: Array | None = None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    v_num_heads: int = 0,
    update_rule: str = "gated_delta",
    scale: float = 0.0,
    chunk_size: int = 64,
    outputs: int = 2,
) -> tuple[Array, ...]:
    heads, (batch, length, _) = v_num_heads or kv_num_heads, q.shape
    query, key = (
        split_heads(widened(part), count).repeat(heads // kv_num_heads, 1)
        for part, count in ((q, q_num_heads), (k, kv_num_heads))
    )
    value, sharing, width = split_heads(widened(v), heads), query.shape[1] // heads, key.shape[3]
    query = query.reshape(batch, heads, sharing, length, width)
    gate = None if decay is None else np.exp(split_heads(widened(decay), heads))
    state = np.zeros((batch, heads, width, value.shape[3]), key.dtype) if past is None else widened(past)
    result = np.empty((batch, heads, sharing, length, value.shape[3]), key.dtype)
    history = np.empty((batch, length if outputs > 2 else 0, *state.shape[1:]), key.dtype)
    for time in range(length):
        if gate is not None:
            state = state * gate[:, :, time, :, None]
        update = value[:, :, time, None]
        if beta is not None:
            update = widened(beta[:, time, :, None, None]) * (update - key[:, :, time, None] @ state)
        state = state + key[:, :, time, :, None] * update
        result[:, :, :, time] = query[:, :, :, time] @ state
        if outputs > 2:
            history[:, time] = state
    result = result.reshape(batch, heads * sharing, length, value.shape[3]) * (scale or 1 / math.sqrt(width))
    kept = q if past is None else past
    return like(merged_heads(result), q), like(state, kept), like(history, kept)
