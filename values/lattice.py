"""The join of facts: what is known of a value that may come from either of two places."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from .dim import Dim
from .dtypes import DType
from .fact import UNKNOWN, VARYING, Fact, tensor

MergeDims = Callable[[Dim, Dim, DType | None], Dim]
"""Joins two sizes, or, given their type, two items."""


def forget_differences(a: Dim, b: Dim, dtype: DType | None = None) -> Dim:
    return a if a == b else VARYING


def join(a: Fact, b: Fact, merge: MergeDims = forget_differences) -> Fact:
    """The most precise fact that both imply. `merge` sees every pair of sizes, equal ones too."""
    if a.kind != b.kind or a.kind == "unknown":
        return UNKNOWN
    dtype = a.dtype if a.dtype is b.dtype else None
    if a.kind != "tensor":
        return _join_containers(a, b, dtype, merge)
    if a.value is not None and a.value == b.value:
        return a
    shape = None
    if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
        shape = tuple(merge(x, y, None) for x, y in zip(a.shape, b.shape))
    if dtype is None or dtype.kind not in "iub":
        return tensor(dtype, shape)
    if a.items is not None and b.items is not None and a.shape == b.shape:
        items = tuple(merge(x, y, dtype) for x, y in zip(a.items, b.items))
        if VARYING not in items:
            return Fact("tensor", dtype, shape, None, items)
    (a_lo, a_hi), (b_lo, b_hi) = a.value_range, b.value_range
    return tensor(dtype, shape, (min(a_lo, b_lo), max(a_hi, b_hi)))


def _join_containers(a: Fact, b: Fact, dtype: DType | None, merge: MergeDims) -> Fact:
    assert a.length is not None and b.length is not None
    length = merge(a.length, b.length, None)
    if a.element is None or b.element is None:
        element = a.element or b.element
    else:
        element = join(a.element, b.element)
    members = None
    if a.members is not None and b.members is not None and len(a.members) == len(b.members):
        members = tuple(join(x, y, merge) for x, y in zip(a.members, b.members))
    return Fact(a.kind, dtype, element=element, length=length, members=members)


def join_all(facts: Sequence[Fact]) -> Fact | None:
    return reduce(join, facts) if facts else None


def widen(old: Fact, new: Fact) -> Fact:
    """`new`, a join of `old`, with each element bound that moved taken to its limit."""
    if new.members and old.members:
        return new._replace(members=tuple(map(widen, old.members, new.members)))
    if new.limits is None or new.dtype is None:
        return new
    (old_lo, old_hi), (lo, hi), (least, most) = old.value_range, new.limits, new.dtype.limits
    return tensor(new.dtype, new.shape, (lo if lo >= old_lo else least, hi if hi <= old_hi else most))
