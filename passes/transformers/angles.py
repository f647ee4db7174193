"""Proves that a table of cosines or sines holds each angle twice, and gives the table that holds it once."""

from __future__ import annotations

import numpy as np

from ...ops.traits import Trait
from ..framework.graph import Graph, Value
from ..framework.shaping import RESHAPES, permutation_of, reshaped
from ..movement.cuts import cut_of

_MAX_DEPTH = 10


def distinct_angles(x: Value, is_interleaved: bool, graph: Graph, depth: int = 0) -> Value | None:
    """The first half of the last axis, if the second equals it. Interleaved, its even and odd places."""
    sizes = graph.fact(x).dims
    width = sizes[-1] if sizes else 1
    if not isinstance(width, int) or width % 2 or depth > _MAX_DEPTH:
        return None
    pairs = np.arange(width).reshape(-1, 2).T if is_interleaved else np.arange(width).reshape(2, -1)
    if (array := graph.array(x)) is not None:
        first, second = (np.ascontiguousarray(array[..., places]) for places in pairs)
        return graph.constant(first) if first.tobytes() == second.tobytes() else None
    op, last = graph.producer(x), len(sizes) - 1
    if op is None or not op.operands:
        return None
    source, have = op.operands[0], graph.fact(op.operands[0]).shape

    def of(value: Value) -> Value | None:
        return distinct_angles(value, is_interleaved, graph, depth + 1)

    if op.kind == "Concat":
        is_doubled = list(op.operands) == [source] * 2 and graph.attr(op, "axis") % len(sizes) == last
        return source if is_doubled and not is_interleaved else None
    if graph.has(op, Trait.ELEMENTWISE):
        operands = [y if graph.fact(y).dims[-1:] in ((), (1,)) else of(y) for y in op.operands]
        return None if None in operands else graph.rebuild(op, *operands)[0]
    if not have:
        return None
    if op.kind == "Gather" and graph.attr(op, "axis") % len(have) == len(have) - 1:
        cut = cut_of(x, graph)
        is_doubled = cut and all(
            np.array(cut.indices)[places].tolist() == [*range(width // 2)] for places in pairs
        )
        return source if is_doubled and have[-1] == width // 2 else None
    if op.kind in RESHAPES and have[-2:] == (width // 2, 2) and is_interleaved:
        single = _before_doubling(source, graph)
        return single and reshaped(graph, single, (*sizes[:-1], width // 2))
    if have[-1] != width:
        return None
    if op.kind in RESHAPES:
        inner = of(source)
        return inner and reshaped(graph, inner, (*sizes[:-1], width // 2))
    keeps_last_axis = (
        op.kind == "Gather"
        or (op.kind == "Transpose" and permutation_of(op, graph)[-1] == last)
        or (op.kind == "Slice" and {last, -1}.isdisjoint(graph.ints(op, "axes") or [last]))
    )
    inner = of(source) if keeps_last_axis else None
    return inner and graph.rebuild(op, inner, *op.operands[1:])[0]


def _before_doubling(x: Value, graph: Graph) -> Value | None:
    """y, where `x` is y twice on a last axis of size 1."""
    op = graph.producer(x, "Concat", "Expand", "Tile")
    if op is None or graph.fact(op.operands[0]).dims != (*graph.fact(x).dims[:-1], 1):
        return None
    return op.operands[0] if op.kind != "Concat" or len(set(op.operands)) == 1 else None
