"""The shapes of onnxruntime's attention operators."""

from __future__ import annotations

from collections.abc import Sequence

from ...values import dim
from ...values.errors import InvalidModelError
from ...values.fact import UNKNOWN, Fact, tensor
from ..attention import head_width
from ..checks import check_rank, replaced, sizes_of
from .forms import MICROSOFT, shape_rule

__all__: list[str] = []


@shape_rule(MICROSOFT + "Attention")
def attention_shape(
    x: Fact,
    weights: Fact,
    bias: Fact | None = None,
    mask: Fact | None = None,
    past: Fact | None = None,
    *others: Fact | None,
    num_heads: int = 0,
    qkv_hidden_sizes: Sequence[int] = (),
    past_present_share_buffer: int = 0,
) -> tuple[Fact, Fact]:
    batch, length, _ = sizes_of("the input", x, 3)
    width = qkv_hidden_sizes[-1] if qkv_hidden_sizes else sizes_of("the weights", weights, 2)[1] // 3
    present = (2, batch, num_heads, length, head_width(width, num_heads))
    if past is not None:
        present = sizes_of("past", past, 5)
        present = replaced(present, 3, dim.fresh() if past_present_share_buffer else present[3] + length)
    return tensor(x.dtype, (batch, length, width)), tensor(x.dtype, present)


@shape_rule(MICROSOFT + "QAttention")
def quantized_attention_shape(
    x: Fact, weights: Fact, bias: Fact, *others: Fact | None, num_heads: int = 0
) -> tuple[Fact, Fact]:
    result = attention_shape(x, weights, num_heads=num_heads)[0]
    return tensor(bias.dtype, result.shape), tensor(bias.dtype)


@shape_rule(MICROSOFT + "MultiHeadAttention")
def multi_head_attention_shape(
    q: Fact,
    k: Fact | None = None,
    v: Fact | None = None,
    bias: Fact | None = None,
    mask: Fact | None = None,
    attention_bias: Fact | None = None,
    past_key: Fact | None = None,
    past_value: Fact | None = None,
    past_length: Fact | None = None,
    indirection: Fact | None = None,
    *,
    num_heads: int = 0,
) -> tuple[Fact, ...]:
    check_rank("the query", q, 3, 5)
    (batch, length), cache = q.dims[:2], tensor(q.dtype)
    if q.rank == 5:  # [batch, length, heads, 3, head size] holds the keys and values too
        return tensor(q.dtype, (batch, length, q.dims[2] * q.dims[4])), cache, cache, UNKNOWN
    if v is None:  # the key holds the values too
        return q.bare(), cache, cache, UNKNOWN
    check_rank("the value", v, 3, 4)
    if v.rank == 4:
        return tensor(q.dtype, (batch, length, v.dims[1] * v.dims[3])), cache, cache, UNKNOWN
    total = v.dims[1] + (0 if past_key is None else sizes_of("past_key", past_key, 4)[2])
    total = total if past_length is None else dim.fresh()
    caches = (tensor(q.dtype, (batch, num_heads, total, head_width(x.dims[2], num_heads))) for x in (q, v))
    return tensor(q.dtype, (batch, length, v.dims[2])), *caches, UNKNOWN


@shape_rule(MICROSOFT + "GroupQueryAttention")
def group_query_attention_shape(
    q: Fact,
    k: Fact | None = None,
    v: Fact | None = None,
    past_key: Fact | None = None,
    past_value: Fact | None = None,
    *others: Fact | None,
    num_heads: int = 0,
    kv_num_heads: int = 0,
) -> tuple[Fact, ...]:
    if min(num_heads, kv_num_heads) < 1:
        raise InvalidModelError("num_heads and kv_num_heads must be positive")
    if q.shape is None or q.rank != 3:
        return tensor(q.dtype), UNKNOWN, UNKNOWN, UNKNOWN
    batch, length, width = q.shape
    head = head_width(width, num_heads + 2 * kv_num_heads * (k is None))
    # The cache's length is the larger of its buffer's and of a number that arrives at run time.
    total = dim.fresh()
    caches = (
        tensor(q.dtype, (batch, kv_num_heads, total, head))
        if past is None
        else tensor(past.dtype, replaced(sizes_of("the past", past, 4), 2, total))
        for past in (past_key, past_value)
    )
    return tensor(q.dtype, (batch, length, num_heads * head)), *caches, UNKNOWN
