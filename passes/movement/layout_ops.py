"""How each operator that does not mind the order of axes is rewritten for another layout."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...ops.traits import Trait
from ..arithmetic.reductions import WITH_KEEPDIMS, axes_reduced_by, keepdims_for
from ..framework.elementwise import REDUCTIONS, broadcasts, is_unary
from ..framework.graph import Graph, Op
from .gathers import gathered_in_shape
from .layouts import Layout
from .pads import widths_of

Changes = dict[str, Any]


class Move(NamedTuple):
    """An operator in a new layout: how many leading operands take it on, and the arguments that change."""

    carried: int
    changes: Changes
    result: Layout


def _places(axes: Sequence[int] | None, layout: Layout) -> list[int] | None:
    places = [place for axis in axes or () if (place := layout.place(axis)) is not None]
    return places if axes and len(places) == len(axes) else None


def _along_axis(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    axis = graph.attr(op, "axis")
    place = None if axis is None else layout.place(axis)
    return None if place is None else {"axis": place}


def _softmax(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    changes = _along_axis(op, layout, graph)
    was_last = graph.attr(op, "axis") % layout.rank == layout.rank - 1
    is_last = changes == {"axis": len(layout.axes) - 1}
    # Old versions take in every axis from theirs on, and runtimes transpose for any but the last.
    return changes if (was_last and is_last) or (graph.version(op) >= 13 and not was_last) else None


def _gather(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    changes = _along_axis(op, layout, graph) if graph.fact(op.operands[1]).rank == 1 else None
    # A later axis means shorter blocks to copy.
    return changes if changes and changes["axis"] <= graph.attr(op, "axis") % layout.rank else None


def _slice(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    starts = graph.argument(op, "starts")
    count = starts and starts.static_shape
    if starts is None or starts.dtype is None or not count:
        return None
    places = _places(graph.ints(op, "axes", omitted=range(count[0])), layout)
    return None if places is None else {"axes": starts.dtype.numpy.type(places)}


def _pad(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    widths = widths_of(op, graph) if graph.ints(op, "pads") is not None else None
    if widths is None or any(
        pair != (0, 0) and layout.place(axis) is None for axis, pair in enumerate(widths)
    ):
        return None
    pads = [0 if axis is None else widths[axis][side] for side in (0, 1) for axis in layout.axes]
    return {"pads": pads, "axes": None} if graph.operand(op, 3) else {"pads": pads}


def _per_axis(op: Op, names: Sequence[str], layout: Layout, graph: Graph) -> Changes | None:
    """Permutes constant arguments that have one entry for each axis."""
    changes: Changes = {}
    for name in names:
        given = graph.argument(op, name)
        if given is not None and given.shape != (0,):
            if given.value is None or given.shape != (layout.rank,) or not layout.is_permutation:
                return None
            changes[name] = given.value.array[[axis for axis in layout.axes if axis is not None]]
    return changes


def _resize(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    if graph.attr(op, "axes") or graph.attr(op, "coordinate_transformation_mode") == "tf_crop_and_resize":
        return None
    old, new = (layout.shape(graph.fact(value).dims) for value in (op.operands[0], op.results[0]))
    # Runtimes interpolate only on the axes after batch and channels.
    if len(old) < 4 or old[:2] != new[:2]:
        return None
    return _per_axis(op, ("scales", "sizes"), layout, graph)


def _tile(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    return _per_axis(op, ("repeats",), layout, graph) or None


def _quantization(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    scale = graph.fact(op.operands[1]).dims
    if graph.attr(op, "block_size"):
        return None
    return {} if scale in ((), (1,)) else _along_axis(op, layout, graph)


def _reduction(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    places = _places(axes_reduced_by(op, graph), layout)
    return (
        None if places is None else {"axes": sorted(places)} if op.kind in REDUCTIONS else {"axis": places[0]}
    )


def _on_rows(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    """For a product with a matrix, or a normalisation of the last axis, whose leading axes are permuted."""
    last = layout.rank - 1
    if not layout.is_permutation or layout.axes[-1] != last or len(op.results) > 1:
        return None
    if op.kind == "MatMul":
        return {} if graph.fact(op.operands[1]).rank == 2 else None
    parameters = (graph.operand(op, index) for index in (1, 2))
    are_rows = all(x is None or graph.fact(x).rank <= 1 for x in parameters)
    return {} if are_rows and graph.attr(op, "axis") in (-1, last) else None


def _cumulative(op: Op, layout: Layout, graph: Graph) -> Changes | None:
    places = _places(graph.ints(op, "axis"), layout)
    return None if places is None else {"axis": places[0]}


_CHANGES: dict[str, Callable[[Op, Layout, Graph], Changes | None]] = {
    "Concat": _along_axis,
    "Split": _along_axis,
    "Softmax": _softmax,
    "LogSoftmax": _softmax,
    "MatMul": _on_rows,
    "LayerNormalization": _on_rows,
    "RMSNormalization": _on_rows,
    "CumSum": _cumulative,
    "Gather": _gather,
    "Slice": _slice,
    "Pad": _pad,
    "Resize": _resize,
    "Tile": _tile,
    "QuantizeLinear": _quantization,
    "DequantizeLinear": _quantization,
    **dict.fromkeys(WITH_KEEPDIMS, _reduction),
}


def is_movable(op: Op, graph: Graph) -> bool:
    return op.kind in _CHANGES or op.kind == "PRelu" or graph.has(op, Trait.ELEMENTWISE)


def moved_to(op: Op, layout: Layout, graph: Graph) -> Move | None:
    """`op` on operands in `layout`, if it can work there. Each neighbouring border asks, so the answer is kept."""
    known = graph.derived(op, _no_moves)
    if layout not in known:
        with graph.before(op):
            known[layout] = _move(op, layout, graph)
    return known[layout]


def _no_moves(op: Op, graph: Graph) -> dict[Layout, Move | None]:
    return {}


def _move(op: Op, layout: Layout, graph: Graph) -> Move | None:
    if is_unary(op, graph):
        move = Move(1, {}, layout)
    elif op.kind in _CHANGES:
        shape = graph.fact(op.operands[0]).shape
        changes = _CHANGES[op.kind](op, layout, graph) if shape and layout.suits(shape) else None
        if changes is None:
            return None
        drops_axes = op.kind in WITH_KEEPDIMS and not graph.attr(op, "keepdims")
        result = layout.without(axes_reduced_by(op, graph) or ()) if drops_axes else layout
        move = Move(len(op.operands) if op.kind == "Concat" else 1, changes, result)
    elif broadcasts(op, graph) or (op.kind == "PRelu" and graph.version(op) >= 7):
        move = Move(len(op.operands), {}, layout)
    else:
        return None
    for result in op.results:
        if (shape := graph.fact(result).shape) is None or not move.result.suits(shape):
            return None
    for operand in op.operands[: move.carried]:
        if (shape := graph.fact(operand).shape) is None or not layout.of_operand(len(shape)).suits(shape):
            return None
    return move


def made_in(op: Op, layout: Layout, graph: Graph) -> Move | None:
    """`op` on its present operands, if other arguments make it give its result in `layout`."""
    if op.kind != "Gather" and op.kind not in WITH_KEEPDIMS:
        return None
    old = graph.fact(op.results[0]).dims
    if not layout.suits(old) or not layout.keeps_order(old):
        return None
    if op.kind == "Gather":
        found = gathered_in_shape(op.results[0], layout.shape(old), graph)
        return found and Move(0, {"indices": found[2], "axis": found[1]}, layout)
    keepdims = keepdims_for(op, layout.shape(old), graph)
    return None if keepdims is None else Move(0, {"keepdims": keepdims}, layout)
