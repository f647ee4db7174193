"""What shape rules and kernels share: axes, ranks, broadcasting, and sizes read from operands."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import MAX_ITEMS, Fact, RankUnknown, all_ints
from ..values.tensor import Array

__all__ = [
    "as_size",
    "broadcast_onto",
    "broadcast_shapes",
    "check_choice",
    "check_rank",
    "check_single",
    "integers",
    "known_ints",
    "normalize_axes",
    "normalize_axis",
    "replaced",
    "same_shape",
    "same_size",
    "scalar_item",
    "sizes_of",
    "vector_items",
]


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InvalidModelError(f"axis {axis} is out of range for rank {rank}")
    return axis + rank if axis < 0 else axis


def normalize_axes(axes: Iterable[int], rank: int) -> tuple[int, ...]:
    """Non-negative and in the given order. An axis may be named only once."""
    found = tuple(normalize_axis(axis, rank) for axis in axes)
    if len(set(found)) != len(found):
        raise InvalidModelError(f"axes {list(found)} name an axis twice")
    return found


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise InvalidModelError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_rank(name: str, x: Fact, *ranks: int) -> None:
    if x.shape is not None and len(x.shape) not in ranks:
        raise InvalidModelError(f"{name} must have rank {' or '.join(map(str, ranks))}, not {len(x.shape)}")


def sizes_of(name: str, x: Fact, rank: int) -> tuple[Dim, ...]:
    """The shape of an operand that must have this rank, with fresh sizes if it is unknown."""
    check_rank(name, x, rank)
    return x.shape or tuple(dim.fresh() for _ in range(rank))


def check_single(name: str, x: Fact | None) -> None:
    """For a scalar operand. Like onnxruntime, this accepts any shape of one element."""
    if x is not None and x.shape and any(dim.equal(size, 1) is False for size in x.shape):
        raise InvalidModelError(f"{name} must hold one element")


def same_size(a: Dim, b: Dim, what: str) -> Dim:
    """The size that the operator forces both to be. `what` is plural, such as "inner sizes"."""
    size = a if a == b else dim.assume_equal(a, b)
    if size is None:
        raise InvalidModelError(f"{what} differ: {a} and {b}")
    return size


def same_shape(a: Sequence[Dim], b: Sequence[Dim], what: str) -> tuple[Dim, ...]:
    """The shape that the operator forces both to be. `what` names them, such as "A and B"."""
    if len(a) != len(b):
        raise InvalidModelError(f"the ranks of {what} differ: {len(a)} and {len(b)}")
    return tuple(same_size(x, y, f"the sizes of {what}") for x, y in zip(a, b))


def broadcast_shapes(first: Sequence[Dim], *others: Sequence[Dim]) -> tuple[Dim, ...]:
    shape = tuple(first)
    for other in map(tuple, others):
        if not other or other == shape:
            continue
        if len(other) > len(shape):
            shape = other[: len(other) - len(shape)] + shape
        sizes = list(shape)
        for axis, size in enumerate(other, len(shape) - len(other)):
            merged = dim.broadcast(sizes[axis], size)
            if merged is None:
                raise InvalidModelError(f"sizes {sizes[axis]} and {size} do not broadcast on axis {axis}")
            if size != sizes[axis] and dim.equal(size, 1) is False and dim.equal(sizes[axis], 1) is False:
                dim.assume_equal(sizes[axis], size)  # neither can stretch
            sizes[axis] = merged
        shape = tuple(sizes)
    return shape


def broadcast_onto(target: Sequence[Dim], name: str, x: Fact | None) -> None:
    """Checks that `x` broadcasts to `target` without changing it."""
    if x is None or x.shape is None:
        return
    if len(x.shape) > len(target) or any(
        dim.equal(size, 1) is False and dim.equal(size, wanted) is False
        for size, wanted in zip(reversed(x.shape), reversed(target))
    ):
        raise InvalidModelError(f"{name} does not broadcast to {list(target)}")


def replaced(shape: Sequence[Dim], axis: int, *sizes: Dim) -> tuple[Dim, ...]:
    """`shape` with any number of sizes in place of the one at a non-negative axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def as_size(item: Dim, name: str = "a size") -> Dim:
    """`item` as a size, for an operator that fails on a negative one."""
    lo, hi = dim.bounds(item)
    if hi < 0:
        raise InvalidModelError(f"{name} must not be negative, but is {item}")
    return item if lo >= 0 else dim.maximum(item, 0)


def vector_items(x: Fact) -> tuple[Dim, ...]:
    """The entries of an operand that lists sizes or axes. Their number decides a rank."""
    if x.items is not None:
        return x.items
    count = x.size
    if not isinstance(count, int) or count > MAX_ITEMS:
        if (ints := x.ints) is None:
            raise RankUnknown
        return ints
    return tuple(dim.fresh(*x.value_range, is_size=False) for _ in range(count))


def scalar_item(x: Fact, name: str) -> Dim:
    """The contents of an integer operand of one element."""
    check_single(name, x)
    return x.items[0] if x.items else dim.fresh(*x.value_range, is_size=False)


def known_ints(x: Fact) -> tuple[int, ...] | None:
    """Like `Fact.ints`, but an empty tensor needs no value."""
    if x.items is not None:
        return all_ints(x.items)
    return () if x.shape is not None and 0 in x.shape else x.ints


def integers(array: Array) -> list[int]:
    """A kernel's operand that lists sizes or axes."""
    return array.ravel().tolist()


def aligned_onto(a: Fact, b: Fact, broadcast: int, axis: int | None) -> tuple[Dim, ...]:
    """The result's sizes before opset 7: `b` has those of `a`, or with `broadcast` a run of them from `axis`."""
    if not broadcast:
        same_shape(a.dims, a.dims if b.shape is None else b.dims, "the inputs, without broadcast = 1,")
    elif b.shape is not None and dim.equal(b.size, 1) is False:
        start = a.rank - b.rank if axis is None else axis + a.rank * (axis < 0)
        broadcast_onto(a.dims[start : start + b.rank] if start >= 0 else (), "the second input", b)
    return tuple(a.dims)
