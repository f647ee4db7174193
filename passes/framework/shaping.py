"""Gives a tensor another shape in one node, for the rules that move data."""

from __future__ import annotations

from collections.abc import Sequence

from ...ops.layout import permutation
from ...values import dim
from ...values.dim import Dim
from ...values.fact import Fact, all_ints, tensor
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


def constant_target(x: Fact, result: Fact, old_target: Fact | None = None) -> list[int] | None:
    """A Reshape target that takes `x` to the shape of `result` whatever the sizes are, if there is one.

    -1 needs all other sizes to be positive. They are where `old_target` has a -1, or it would have failed.
    """
    old = (old_target and old_target.items) or ()
    have = x.shape or ()
    entries, unknown = [], []
    for axis, size in enumerate(result.dims):
        if isinstance(size, int) and size > 0:
            entries.append(size)
        elif axis < len(have) and size == have[axis]:
            entries.append(0)
        else:
            entries.append(-1)
            unknown.append(axis)
    if len(unknown) > 1:
        return None

    def is_positive(axis: int, size: Dim) -> bool:
        return bool(dim.less(0, size)) or (-1 in old and old[axis] != -1)

    others = ((axis, size) for axis, size in enumerate(result.dims) if axis not in unknown)
    return entries if not unknown or all(is_positive(*other) for other in others) else None


def constant_expansion(have: tuple[Dim, ...], wanted: tuple[Dim, ...]) -> list[int] | None:
    """A constant that Expand takes from one shape to the other, with 1 for each size that stays."""
    have = (1,) * (len(wanted) - len(have)) + have
    entries = all_ints(1 if a == b and not isinstance(b, int) else b for a, b in zip(have, wanted))
    return None if entries is None else list(entries)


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
