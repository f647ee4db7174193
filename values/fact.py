"""What is known of one value: its type, its shape and, where possible, its contents."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from .dim import Bound, Dim, Expr, bounds, fresh, product, symbol
from .dtypes import DType
from .tensor import Tensor

__all__ = ["Fact", "constant", "from_items", "optional", "sequence", "sequence_of", "tensor"]

MAX_ITEMS = 64
"""The contents of an integer or bool tensor are tracked as `Dim`s up to this many elements."""

MAX_MEMBERS = 256
"""The members of a sequence are tracked one by one up to this length."""

VARYING = symbol("?", -math.inf, math.inf)
"""Stands for a size that is not one quantity, as among the members of a sequence. Never compute with it."""

_MAX_SCANNED = 1 << 20
_new = tuple.__new__  # makes a fact from all its fields at half the cost of calling the class


class RankUnknown(Exception):
    """Raised by `Fact.dims` and `Fact.rank`. It makes a shape rule or a rewrite give up quietly."""


class Fact(NamedTuple):
    """Each field is None where nothing is known. Build facts with the functions below the class."""

    kind: Literal["tensor", "sequence", "optional", "unknown"] = "unknown"
    dtype: DType | None = None  # for a sequence or an optional, that of the tensors inside
    shape: tuple[Dim, ...] | None = None
    value: Tensor | None = None
    items: tuple[Dim, ...] | None = None  # the flat contents of a small integer or bool tensor
    limits: tuple[Bound, Bound] | None = None  # on every element of an integer tensor; see `value_range`
    element: Fact | None = None  # true of every member; None only for a sequence that is surely empty
    length: Dim | None = None  # of a sequence; for an optional, 1 if it holds a value and 0 if not
    members: tuple[Fact, ...] | None = None  # of a sequence of known length

    @property
    def dims(self) -> tuple[Dim, ...]:
        if self.shape is None:
            raise RankUnknown
        return self.shape

    @property
    def rank(self) -> int:
        if self.shape is None:
            raise RankUnknown
        return len(self.shape)

    @property
    def size(self) -> Dim:
        """The number of elements."""
        return product(self.dims)

    @property
    def static_shape(self) -> tuple[int, ...] | None:
        return None if self.shape is None else all_ints(self.shape)

    @property
    def ints(self) -> tuple[int, ...] | None:
        """The flat contents of a constant integer or bool tensor."""
        if self.value is None or self.value.dtype.kind not in "iub":
            return None
        if self.items is not None:
            return cast("tuple[int, ...]", self.items)
        return tuple(map(int, self.value.array.flat)) if self.value.size <= _MAX_SCANNED else None

    @property
    def item(self) -> Dim | None:
        """The contents of an integer or bool tensor of one element."""
        return self.items[0] if self.items is not None and len(self.items) == 1 else None

    @property
    def value_range(self) -> tuple[Bound, Bound]:
        """Bounds on every element, from all that is known. Infinite unless it holds integers or bools."""
        if self.dtype is None or self.dtype.kind not in "iub":
            return -math.inf, math.inf
        lo, hi = self.limits or self.dtype.limits
        if self.items:
            each = [bounds(item) for item in self.items]
            return max(lo, min(b[0] for b in each)), min(hi, max(b[1] for b in each))
        if self.value is not None and self.dtype.is_native and 0 < self.value.size <= _MAX_SCANNED:
            return int(self.value.array.min()), int(self.value.array.max())
        return lo, hi

    def bare(self) -> Fact:
        """The type and shape alone: the fact of an elementwise result."""
        if self.value is None and self.items is None and self.limits is None:
            return self
        return _new(Fact, ("tensor", self.dtype, self.shape, None, None, None, None, None, None))

    def without_shapes(self) -> Fact:
        if self.element is not None:
            return self._replace(element=self.element.without_shapes())
        return tensor(self.dtype) if self.kind == "tensor" else self

    def rearranged(self, shape: Iterable[Dim] | None) -> Fact:
        """The fact of a tensor of `shape` whose elements all come from this one."""
        if self.dtype is None or self.dtype.kind not in "iub":
            return tensor(self.dtype, shape)
        return tensor(self.dtype, shape, self.value_range)

    def symbolic_dims(self) -> list[Expr]:
        """Every symbolic size and item, those of members included."""
        found = [dim for dim in (*(self.shape or ()), *(self.items or ()), self.length) if type(dim) is Expr]
        for inner in (self.element, *(self.members or ())) if self.kind != "tensor" else ():
            if inner is not None:
                found += inner.symbolic_dims()
        return found

    def map_dims(self, change: Callable[[Dim], Dim]) -> Fact:
        """Applies `change` to every size and item."""
        if self.kind != "tensor":
            if self.length is None:
                return self
            return self._replace(
                length=change(self.length),
                element=self.element and self.element.map_dims(change),
                members=self.members and tuple(member.map_dims(change) for member in self.members),
            )
        if self.value is not None or self.shape is None:
            return self
        shape = tuple(map(change, self.shape))
        if self.items is not None and self.dtype is not None:
            return from_items(self.dtype, shape, map(change, self.items))
        return self if shape == self.shape else self._replace(shape=shape)

    def instance(self) -> Fact:
        """The fact of one member, given the `element` of a sequence: each varying size becomes fresh."""
        if self.kind != "tensor":
            return self if self.length is not VARYING else self._replace(length=fresh())
        if self.shape is None or VARYING not in self.shape:
            return self
        return self._replace(shape=tuple(fresh() if dim is VARYING else dim for dim in self.shape))

    def __repr__(self) -> str:
        if self.kind == "unknown":
            return "unknown"
        if self.kind != "tensor":
            return f"{self.kind}<{self.element or self.dtype or '?'}>"
        return f"{self.dtype or '?'}{'[*]' if self.shape is None else list(self.shape)}"


UNKNOWN = Fact()


def all_ints(dims: Iterable[Dim]) -> tuple[int, ...] | None:
    sizes: tuple[Any, ...] = tuple(dims)
    return None if Expr in map(type, sizes) else sizes


def tensor(
    dtype: DType | None, shape: Iterable[Dim] | None = None, limits: tuple[Bound, Bound] | None = None
) -> Fact:
    """A tensor. `limits` bound the elements of an integer one, and are dropped if it could overflow."""
    if limits is not None:
        whole = dtype.limits if dtype is not None and dtype.kind in "iub" else limits
        if limits == whole or not whole[0] <= limits[0] <= limits[1] <= whole[1]:
            limits = None
    shape = None if shape is None else tuple(shape)
    return _new(Fact, ("tensor", dtype, shape, None, None, limits, None, None, None))


def constant(value: Tensor) -> Fact:
    dtype = value.dtype
    items = value.ints if dtype.kind in "iub" and value.size <= MAX_ITEMS and dtype.is_native else None
    return _new(Fact, ("tensor", dtype, value.shape, value, items, None, None, None, None))


def from_items(dtype: DType, shape: Iterable[Dim], items: Iterable[Dim]) -> Fact:
    """An integer or bool tensor with these flat contents. An item that may overflow is forgotten."""
    shape, items = tuple(shape), tuple(items)
    if not dtype.is_native or len(items) > MAX_ITEMS:
        return tensor(dtype, shape)
    items = tuple(item if fits(item, dtype) else fresh(*dtype.limits, is_size=False) for item in items)
    if Expr in map(type, items):
        return Fact("tensor", dtype, shape, None, items)
    array = np.array(items, dtype.numpy).reshape(cast("tuple[int, ...]", shape))
    array.setflags(write=False)
    return Fact("tensor", dtype, shape, Tensor(dtype, array.shape, array, None), items)


def fits(item: Dim, dtype: DType) -> bool:
    """Whether `dtype` is proved to hold `item`."""
    (lo, hi), (least, most) = bounds(item), dtype.limits
    return least <= lo and hi <= most


def sequence(dtype: DType | None, element: Fact | None, length: Dim) -> Fact:
    """A sequence whose members all satisfy `element`, which has `VARYING` for sizes that may differ."""
    if length == 0:
        return Fact("sequence", dtype, length=0, members=())
    if element is None or element.kind == "tensor":
        element = tensor(dtype) if element is None else element.bare()
    return Fact("sequence", dtype, element=element, length=length)


def sequence_of(dtype: DType | None, members: Sequence[Fact]) -> Fact:
    """A sequence with exactly these members."""
    from .lattice import join_all

    whole = sequence(dtype, join_all([member.bare() for member in members]), len(members))
    return whole._replace(members=tuple(members)) if len(members) <= MAX_MEMBERS else whole


def optional(element: Fact, present: bool | None) -> Fact:
    length = fresh(0, 1) if present is None else int(present)
    return Fact("optional", element.dtype, element=element, length=length)
