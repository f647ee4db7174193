"""One ONNX node as its lowering sees it, and the table of lowerings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from xdsl.ir import SSAValue

from ...formats.tflite.plan import Shape
from ...passes.framework.graph import Op
from ...values.dtypes import I8, I32, U8, DType
from ...values.fact import Fact
from ...values.tensor import Array as Numbers
from .emitter import Array
from .kernels import WIDER, Illegal
from .shaping import transposed

if TYPE_CHECKING:
    from .tracer import Tracer

Order: TypeAlias = tuple[int, ...]


class Laid(NamedTuple):
    """A value, as the tensor that has its axes in another order. A Transpose is emitted only when one is needed."""

    array: Array
    order: Order

    @staticmethod
    def plain(array: Array) -> Laid:
        return Laid(array, tuple(range(array.rank)))

    @property
    def is_plain(self) -> bool:
        return list(self.order) == sorted(self.order)

    def in_order(self, order: Sequence[int] | None = None) -> Array:
        wanted = range(self.array.rank) if order is None else order
        return transposed(self.array, [self.order.index(axis) for axis in wanted])

    def place(self, axis: int) -> int:
        return self.order.index(axis % len(self.order))

    def like(self, array: Array) -> Laid:
        return Laid(array, self.order)

    def without(self, array: Array, axes: Sequence[int]) -> Laid:
        """For an `array` from which these axes of the value are gone."""
        left = [axis for axis in self.order if axis not in axes]
        return Laid(array, tuple(sorted(left).index(axis) for axis in left))

    def with_last(self, axis: int) -> Laid:
        axis %= len(self.order)
        order = (*(other for other in self.order if other != axis), axis)
        return Laid(self.in_order(order), order)


Result: TypeAlias = Array | Laid | None
Lowering: TypeAlias = Callable[["Node"], Result | list[Result]]

LOWERINGS: dict[str, Lowering] = {}
"""A result is cast to the node's type. A lowering raises `Illegal`, and that is the target's legality test too."""


def lowers(*kinds: str) -> Callable[[Lowering], Lowering]:
    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(kinds, lowering))
        return lowering

    return register


def shape_of(known: Fact) -> Shape:
    return tuple(size if isinstance(size, int) else None for size in known.dims)


def dtype_of(known: Fact) -> DType:
    if known.kind in ("sequence", "optional"):
        raise Illegal(f"LiteRT has no {known.kind}s")
    if known.dtype is None:
        raise Illegal("the type of a tensor is unknown")
    return known.dtype


class Node:
    def __init__(self, op: Op, tracer: Tracer) -> None:
        self.op, self.kind, self.tracer = op, op.kind, tracer
        self.graph, self.emitter = tracer.graph, tracer.emitter

    def attr(self, name: str) -> Any:
        return self.graph.attr(self.op, name)

    def has(self, index: int) -> bool:
        return self.graph.operand(self.op, index) is not None

    def fact(self, index: int) -> Fact:
        return self.graph.fact(self.op.operands[index])

    def result(self, index: int = 0) -> Fact:
        return self.graph.fact(self.op.results[index])

    def is_used(self, index: int) -> bool:
        return index < len(self.op.results) and self.graph.is_used(self.op.results[index])

    def stored(self, index: int) -> Laid:
        """In the type that it has, but that float16 may be float32 already."""
        return self.tracer.laid(self.op.operands[index])

    def laid(self, index: int, *, moves: bool = False) -> Laid:
        """In a type that has kernels. Operators that only move elements take bytes too."""
        x = self.stored(index)
        dtype = x.array.dtype
        return x if moves and dtype in (I8, U8) else x.like(x.array.to(WIDER.get(dtype, dtype)))

    def input(self, index: int, order: Sequence[int] | None = None, *, moves: bool = False) -> Array:
        return self.laid(index, moves=moves).in_order(order)

    def optional(self, index: int) -> Array | None:
        return self.input(index) if self.has(index) else None

    def numbers(self, index: int) -> Numbers | None:
        """The elements of a constant."""
        value: SSAValue | None = self.graph.operand(self.op, index)
        return self.graph.array(value)

    def ints(self, name: str, omitted: Sequence[int] | None = None) -> tuple[int, ...]:
        found = self.graph.ints(self.op, name, omitted)
        if found is None:
            raise Illegal(f"its input {name} is no constant")
        return found

    def fits_int32(self, index: int) -> bool:
        low, high = self.fact(index).value_range
        return I32.limits[0] < low and high <= I32.limits[1]
