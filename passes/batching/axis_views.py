"""Sees through transposes and unit axes, to tell whether two tensors hold the same elements."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import NamedTuple

from ...values.dim import Dim
from ...values.fact import Fact
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import RESHAPES

RESHAPING = (*RESHAPES, "Identity")
POINTWISE = ("DequantizeLinear", "Sigmoid")


class View(NamedTuple):
    """A tensor as `root` rearranged, and then perhaps mapped by the pointwise operation `step`."""

    root: Value
    key: Hashable  # equal for two roots that differ at most in axes of size 1
    axes: tuple[int | None, ...]  # for each axis, which of the root's longer axes it is; None for size 1
    step: Op | None = None


def long_axes(dims: Sequence[Dim]) -> tuple[int | None, ...]:
    numbers = count()
    return tuple(None if size == 1 else next(numbers) for size in dims)


def view_of(value: Value, graph: Graph, fact: Callable[[Value], Fact]) -> View:
    dims, base = fact(value).dims, value
    sizes = tuple(size for size in dims if size != 1)
    while reshape := graph.producer(base, *RESHAPING):
        base = reshape.operands[0]
    own = View(value, (base, sizes), long_axes(dims))
    op = graph.producer(value, "Transpose", *RESHAPING, *POINTWISE)
    source = op and fact(op.operands[0]).shape
    if op is None or source is None:
        return own
    inner = view_of(op.operands[0], graph, fact)
    if op.kind in POINTWISE:
        return inner._replace(step=op) if inner.step is None and is_pointwise(op, graph) else own
    if op.kind == "Transpose":
        order = graph.attr(op, "perm") or range(len(dims))[::-1]
        return inner._replace(axes=tuple(inner.axes[axis] for axis in order))
    if tuple(size for size in source if size != 1) != sizes:
        return own
    remaining = (axis for axis, size in zip(inner.axes, source) if size != 1)
    return inner._replace(axes=tuple(None if size == 1 else next(remaining) for size in dims))


def is_pointwise(op: Op, graph: Graph) -> bool:
    parameters = [graph.operand(op, index) for index in range(1, len(op.operands))]
    return all(value is None or graph.fact(value).static_shape in ((), (1,)) for value in parameters)


def same_step(a: Op | None, b: Op | None, graph: Graph) -> bool:
    if a is None or b is None:
        return a is b
    meaning = graph.dialects.meaning
    return meaning(a).identity == meaning(b).identity and tuple(a.operands[1:]) == tuple(b.operands[1:])
