"""Sequences and optionals. At run time a sequence is a list, and an empty optional is None."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ..values import dim, dtypes, fact
from ..values.dim import Dim
from ..values.dtypes import BOOL, I64
from ..values.errors import InvalidModelError
from ..values.fact import MAX_MEMBERS, UNKNOWN, VARYING, Fact, from_items, sequence, sequence_of, tensor
from ..values.lattice import join
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import check_choice, check_rank, check_single, integers, normalize_axis, replaced, vector_items
from .contents import common_dtype
from .layout import concat, concat_shape, split_sizes


def _as_sequence(x: Fact) -> Fact:
    return x if x.kind == "sequence" else sequence(x.dtype, None, dim.fresh())


def _place(position: int, length: int, may_append: bool = False) -> int:
    if not -length <= position < length + may_append:
        raise InvalidModelError(f"position {position} is outside a sequence of length {length}")
    return position + length if position < 0 else position


def _known_place(x: Fact, position: Fact | None, may_append: bool = False) -> int | None:
    """Where in `x`, if both are known. The default is at the end."""
    check_single("the position", position)
    if not isinstance(x.length, int):
        return None
    index = x.length - (not may_append) if position is None else position.item
    return _place(index, x.length, may_append) if isinstance(index, int) else None


def _length(x: Fact) -> Dim:
    return dim.fresh() if x.length is None or x.length is VARYING else x.length


@shape_rule("SequenceEmpty")
def sequence_empty_shape(*, dtype: int = 1) -> Fact:
    return sequence(dtypes.from_code(dtype), None, 0)


@shape_rule("SequenceConstruct")
def sequence_construct_shape(*members: Fact) -> Fact:
    dtype = common_dtype(members)
    return sequence_of(dtype, [x if x.kind == "tensor" else tensor(dtype) for x in members])


@kernel("SequenceEmpty", "SequenceConstruct")
def sequence_construct(*members: Array, dtype: int = 1) -> list[Array]:
    return list(members)


@shape_rule("SequenceLength")
def sequence_length_shape(x: Fact) -> Fact:
    return from_items(I64, (), (_length(x),))


@kernel("SequenceLength")
def sequence_length(x: list[Array]) -> Array:
    return np.array(len(x), np.int64)


@shape_rule("SequenceAt")
def sequence_at_shape(x: Fact, position: Fact) -> Fact:
    place = _known_place(x, position)
    if place is not None and x.members is not None:
        return x.members[place]
    return tensor(x.dtype) if x.element is None else x.element.instance()


@kernel("SequenceAt")
def sequence_at(x: list[Array], position: Array) -> Array:
    return x[_place(position.item(), len(x))]


@shape_rule("SequenceInsert")
def sequence_insert_shape(x: Fact, member: Fact, position: Fact | None = None) -> Fact:
    x, dtype = _as_sequence(x), x.dtype or member.dtype
    if member.dtype not in (None, dtype):
        raise InvalidModelError(f"a tensor of {member.dtype} cannot join a sequence of {dtype}")
    member = member if member.kind == "tensor" else tensor(dtype)
    place = _known_place(x, position, may_append=True)
    grown = sequence(dtype, member if x.element is None else join(x.element, member.bare()), _length(x) + 1)
    if place is None or x.members is None or len(x.members) >= MAX_MEMBERS:
        return grown
    return grown._replace(members=(*x.members[:place], member, *x.members[place:]))


@kernel("SequenceInsert")
def sequence_insert(x: list[Array], member: Array, position: Array | None = None) -> list[Array]:
    place = len(x) if position is None else _place(position.item(), len(x), may_append=True)
    return [*x[:place], member, *x[place:]]


@shape_rule("SequenceErase")
def sequence_erase_shape(x: Fact, position: Fact | None = None) -> Fact:
    place = _known_place(x, position)
    if place is not None and x.members is not None:
        return sequence_of(x.dtype, (*x.members[:place], *x.members[place + 1 :]))
    return sequence(x.dtype, x.element, dim.maximum(_length(x) - 1, 0))


@kernel("SequenceErase")
def sequence_erase(x: list[Array], position: Array | None = None) -> list[Array]:
    place = _place(-1 if position is None else position.item(), len(x))
    return [*x[:place], *x[place + 1 :]]


def _check_chunk(chunk: Dim) -> None:
    if dim.at_most(chunk, 0):
        raise InvalidModelError(f"a scalar split must be positive, but is {chunk}")


@shape_rule("SplitToSequence")
def split_to_sequence_shape(x: Fact, split: Fact | None = None, *, axis: int = 0, keepdims: int = 1) -> Fact:
    if split is not None:
        check_rank("split", split, 0, 1)
    else:
        check_choice("keepdims", keepdims, (0, 1))
    if x.shape is None:
        return sequence(x.dtype, None, dim.fresh())
    axis = normalize_axis(axis, x.rank)
    size = x.shape[axis]

    def part(*sizes: Dim) -> Fact:
        return tensor(x.dtype, replaced(x.dims, axis, *sizes))

    def parts(sizes: Sequence[Dim]) -> Fact:
        return sequence_of(x.dtype, [part(size) for size in sizes])

    # onnxruntime heeds keepdims for a scalar split of 1 too, and PyTorch's unbind relies on that.
    if split is not None and not keepdims and not split.shape and not isinstance(split.item, int):
        return sequence(x.dtype, None, dim.fresh())
    if split is None or (split.shape == () and split.item == 1):
        member = part(1) if keepdims else part()
        if isinstance(size, int) and size <= MAX_MEMBERS:
            return sequence_of(x.dtype, [member] * size)._replace(element=member)
        return sequence(x.dtype, member, size)
    if split.shape == () and (chunk := split.item) is not None:
        _check_chunk(chunk)
        count = dim.maximum(dim.ceil_div(size, chunk), 0)
        if isinstance(count, int) and count <= MAX_MEMBERS:
            return parts([dim.minimum(chunk, size - chunk * index) for index in range(count)])
        return sequence(x.dtype, part(chunk if size % chunk == 0 else VARYING), count)
    if split.shape and (split.items or split.ints):
        entries = vector_items(split)
        return parts(split_sizes(size, entries, len(entries), uneven=False))
    return sequence(x.dtype, part(VARYING), split.shape[0] if split.shape else dim.fresh())


@kernel("SplitToSequence")
def split_to_sequence(
    x: Array, split: Array | None = None, *, axis: int = 0, keepdims: int = 1
) -> list[Array]:
    size = x.shape[axis]
    if split is not None and split.ndim:
        sizes = integers(split)
        split_sizes(size, sizes or [0], max(len(sizes), 1), uneven=False)
        return np.split(x, list(accumulate(sizes[:-1])), axis) if sizes else []
    chunk = 1 if split is None else split.item()
    _check_chunk(chunk)
    parts = np.split(x, range(chunk, size, chunk), axis) if size else []
    return parts if keepdims or chunk != 1 else [part.squeeze(axis) for part in parts]


@shape_rule("ConcatFromSequence")
def concat_from_sequence_shape(x: Fact, *, axis: int, new_axis: int = 0) -> Fact:
    check_choice("new_axis", new_axis, (0, 1))
    if x.members and not new_axis:
        return concat_shape(*x.members, axis=axis)
    if x.element is None or x.element.shape is None:
        return tensor(x.dtype)
    axis = normalize_axis(axis, x.element.rank + new_axis)
    if x.members:
        stacked = [member.rearranged((*member.dims[:axis], 1, *member.dims[axis:])) for member in x.members]
        return concat_shape(*stacked, axis=axis)
    sizes = x.element.instance().dims
    if new_axis:
        return tensor(x.dtype, (*sizes[:axis], _length(x), *sizes[axis:]))
    total = sizes[axis] if x.element.shape[axis] is VARYING else sizes[axis] * _length(x)
    return tensor(x.dtype, replaced(sizes, axis, total))


@kernel("ConcatFromSequence")
def concat_from_sequence(x: list[Array], *, axis: int, new_axis: int = 0) -> Array:
    return np.stack(x, axis) if new_axis else concat(*x, axis=axis)


@shape_rule("Optional")
def optional_shape(x: Fact | None = None, *, type: Fact | None = None) -> Fact:
    if x is not None:
        return fact.optional(x, True)
    if type is None:
        raise InvalidModelError("an Optional needs an input or the attribute type")
    return fact.optional(type, False)


@kernel("Optional")
def optional(x: Any = None, *, type: Fact | None = None) -> Any:
    return x


@shape_rule("OptionalHasElement")
def has_element_shape(x: Fact | None = None) -> Fact:
    if x is None or x.kind in ("tensor", "sequence"):
        return from_items(BOOL, (), (int(x is not None),))
    return tensor(BOOL, ()) if x.length is None or x.length is VARYING else from_items(BOOL, (), (x.length,))


@kernel("OptionalHasElement")
def has_element(x: Any = None) -> Array:
    return np.array(x is not None)


@shape_rule("OptionalGetElement")
def get_element_shape(x: Fact) -> Fact:
    if x.kind != "optional":
        return x
    element = x.element or UNKNOWN
    return element.instance()


@kernel("OptionalGetElement")
def get_element(x: Any) -> Any:
    if x is None:
        raise InvalidModelError("the optional is empty")
    return x
