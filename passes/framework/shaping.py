"""Gives a tensor another shape in one node, for the rules that move data."""

from __future__ import annotations

from collections.abc import Sequence

from ...ops.layout import permutation
from ...values import dim
from ...values.dim import Dim
from ...values.fact import Fact, tensor
from ..arithmetic.shape_arithmetic import constant_target
from .graph import Graph, Op, Value

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")


def permutation_of(op: Op, graph: Graph) -> tuple[int, ...]:
    """The order of axes of a Transpose."""
    perm = graph.attr(op, "perm")
    return tuple(perm) if perm is not None else permutation(None, graph.fact(op.operands[0]).rank)


def inserted_ones(shape: Sequence[Dim], longer: Sequence[Dim]) -> list[int] | None:
    """The axes of size 1 that `longer` has and `shape` lacks, if that is all in which they differ."""
    axes: list[int] = []
    for axis, size in enumerate(longer):
        matched = axis - len(axes)
        if matched == len(shape) or shape[matched] != size:
            if size != 1:
                return None
            axes.append(axis)
    return axes if len(longer) - len(axes) == len(shape) else None


def reshaping(
    x: Fact, shape: Sequence[Dim], old_target: Fact | None = None
) -> tuple[str, dict[str, object]] | None:
    """One operator, with constant arguments, that takes `x` to `shape` for all sizes, 0 included."""
    have = x.shape
    if have is not None:
        if axes := inserted_ones(have, shape):
            return "Unsqueeze", {"axes": axes}
        if axes := inserted_ones(shape, have):
            return "Squeeze", {"axes": axes}
    if (target := constant_target(x, tensor(None, shape), old_target)) is not None:
        return "Reshape", {"shape": target}
    for axis in range(len(have) + 1) if have is not None and len(shape) == 2 else ():
        if (dim.product(x.dims[:axis]), dim.product(x.dims[axis:])) == tuple(shape):
            return "Flatten", {"axis": axis}
    return None


def reshaped(graph: Graph, x: Value, shape: Sequence[Dim], old_target: Fact | None = None) -> Value | None:
    """`x` in a shape of as many elements, through at most one node, or None if that takes more."""
    known = graph.fact(x)
    if known.shape == tuple(shape):
        return x
    node = reshaping(known, shape, old_target)
    return None if node is None else graph.emit(node[0], x, **node[1])


def keeps_shape(op: Op, x: Value, graph: Graph) -> bool:
    """Whether the result of `op` provably has the shape of `x`."""
    shape = graph.fact(x).shape
    return shape is not None and shape == graph.fact(op.results[0]).shape


def broadcasts_into(small: Fact, large: Fact) -> bool:
    """Whether broadcasting `large` with `small` provably leaves its shape."""
    if small.shape is None or large.shape is None:
        return small.shape == ()
    pairs = zip(reversed(small.shape), reversed(large.shape))
    return small.rank <= large.rank and all(a == 1 or dim.broadcast(b, a) == b for a, b in pairs)
