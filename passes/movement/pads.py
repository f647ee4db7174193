"""Rules for Pad."""

from __future__ import annotations

from ...driver.rules import RuleSet
from ...ops.padding import pad_widths
from ...values.dim import Dim
from ...values.fact import all_ints
from ..framework.graph import Graph, Op, Value
from .cuts import bounds_of, sliced, windows_of

RULES = RuleSet()
rewrite = RULES.rewrite


def widths_of(op: Op, graph: Graph) -> list[tuple[Dim, Dim]] | None:
    """What a Pad adds before and after each axis."""
    pads, rank = graph.argument(op, "pads"), graph.fact(op.operands[0]).rank
    axes = graph.ints(op, "axes", omitted=range(rank))
    return None if pads is None or pads.items is None or axes is None else pad_widths(pads.items, axes, rank)


def _fill(op: Op, graph: Graph) -> object:
    """Equal for two Pads that fill with the same bits."""
    given = graph.argument(op, "constant_value")
    if given is None or given.value is None:
        return given and op.operands[2]
    return given.value if any(given.value.raw) or given.value.dtype.kind == "O" else None


@rewrite("Pad")
def drop_noop_pad(op: Op, graph: Graph) -> Value | None:
    """pad(x, zeros) -> x"""
    pads = graph.ints(op, "pads")
    return op.operands[0] if pads is not None and not any(pads) else None


@rewrite("Pad")
def merge_pads(op: Op, graph: Graph) -> Value | None:
    """pad(pad(x, a), b) -> pad(x, a + b), where both add the same constant"""
    inner = graph.sole_producer(op.operands[0], "Pad")
    if inner is None or any(graph.attr(pad, "mode") != "constant" for pad in (op, inner)):
        return None
    first, second = (
        all_ints(pair[side] for side in (0, 1) for pair in widths_of(pad, graph) or ()) for pad in (inner, op)
    )
    if not first or not second or min(*first, *second) < 0 or _fill(op, graph) != _fill(inner, graph):
        return None
    pads = [a + b for a, b in zip(first, second)]
    return graph.rebuild(op, inner.operands[0], *op.operands[1:3], pads=pads)[0]


@rewrite("Slice")
def slice_inside_padding(op: Op, graph: Graph) -> Value | None:
    """pad(x)[a:b] -> x[a - before : b - before], where the Slice takes nothing that the Pad added"""
    pad = graph.producer(op.operands[0], "Pad")
    widths, windows = pad and widths_of(pad, graph), pad and windows_of(op, graph)
    if pad is None or widths is None or not windows:
        return None
    x, bounds = pad.operands[0], {}
    if not {axis for axis, pair in enumerate(widths) if pair != (0, 0)} <= {
        window.axis for window in windows
    }:
        return None
    for axis, start, end, step in windows:
        (before, after), size = widths[axis], graph.fact(x).dims[axis]
        if step != 1 or not isinstance(before, int) or not isinstance(after, int) or min(before, after) < 0:
            return None
        if (start - before, end - before) == (0, size):
            continue
        within = all_ints((start - before, end - before, size))
        if within is None or not 0 <= within[0] <= within[1] <= within[2]:
            return None
        bounds[axis] = bounds_of(range(*within[:2]))
    return sliced(graph, x, bounds)
