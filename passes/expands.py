"""Rules for Expand and Tile."""

from __future__ import annotations

from ..driver.rules import RuleSet
from ..ops.checks import broadcast_shapes
from ..values.dim import Dim
from ..values.fact import all_ints
from ..values.tensor import Tensor
from .elementwise import BROADCASTING, broadcasts
from .graph import Graph, Op, Value
from .shaping import inserted_ones, keeps_shape, reshaped

RULES = RuleSet()
rewrite = RULES.rewrite


def constant_expansion(have: tuple[Dim, ...], wanted: tuple[Dim, ...]) -> list[int] | None:
    """A constant that Expand takes from one shape to the other, with 1 for each size that stays."""
    have = (1,) * (len(wanted) - len(have)) + have
    entries = all_ints(1 if a == b and not isinstance(b, int) else b for a, b in zip(have, wanted))
    return None if entries is None else list(entries)


@rewrite("Expand", "Tile")
def drop_noop_expand(op: Op, graph: Graph) -> Value | None:
    """expand(x, shape(x)), tile(x, ones) -> x"""
    x = op.operands[0]
    is_once = op.kind == "Tile" and len(op.operands) == 2 and graph.scalar(op.operands[1]) == 1
    return x if is_once or keeps_shape(op, x, graph) else None


@rewrite("Expand")
def unsqueeze_instead_of_expand(op: Op, graph: Graph) -> Value | None:
    """expand(x) -> unsqueeze(x), where it only adds axes of size 1"""
    x, shape = op.operands[0], graph.fact(op.results[0]).dims
    return reshaped(graph, x, shape) if inserted_ones(graph.fact(x).dims, shape) else None


@rewrite("Expand")
def make_expand_shape_constant(op: Op, graph: Graph) -> Value | None:
    """expand(x, computed shape) -> expand(x, constant), with 1 for a size that stays"""
    x, shape = op.operands
    if graph.fact(shape).value is not None:
        return None
    constant = constant_expansion(graph.fact(x).dims, graph.fact(op.results[0]).dims)
    return None if constant is None else graph.emit("Expand", x, constant)


@rewrite("Expand")
def merge_expands(op: Op, graph: Graph) -> Value | None:
    """expand(expand(x, a), b) -> expand(x, b), where b does all that a does"""
    inner = graph.producer(op.operands[0], "Expand")
    if inner is None:
        return None
    x, shape = inner.operands[0], graph.fact(op.results[0]).dims
    if (constant := constant_expansion(graph.fact(x).dims, shape)) is not None:
        return graph.emit("Expand", x, constant)
    merged = graph.emit("Expand", x, op.operands[1])
    return merged if graph.fact(merged).shape == shape else None


@rewrite("Tile")
def merge_tiles(op: Op, graph: Graph) -> Value | None:
    """tile(tile(x, a), b) -> tile(x, a * b)"""
    inner = graph.producer(op.operands[0], "Tile")
    first, second = inner and graph.ints(inner, "repeats"), graph.ints(op, "repeats")
    if inner is None or first is None or second is None:
        return None
    return graph.emit("Tile", inner.operands[0], [a * b for a, b in zip(first, second)])


def _unexpanded(op: Op, graph: Graph) -> Value | Tensor | None:
    """What `op` only repeats along axes of size 1."""
    if op.kind == "ConstantOfShape":
        fill = graph.attr(op, "value")
        return Tensor.of(0.0, graph.fact(op.results[0]).dtype) if fill is None else fill.reshaped(())
    x = op.operands[0]
    if op.kind == "Tile":
        pairs = zip(graph.fact(x).dims, graph.fact(op.results[0]).dims)
        return x if all(before in (1, after) for before, after in pairs) else None
    return x


@rewrite(*BROADCASTING)
def leave_expand_to_broadcasting(op: Op, graph: Graph) -> Value | None:
    """f(expand(x), y) -> f(x, y), where y brings the sizes that Expand does; also Tile and ConstantOfShape"""
    for value in op.operands:
        inner = graph.producer(value, "Expand", "Tile", "ConstantOfShape")
        x = _unexpanded(inner, graph) if inner and broadcasts(op, graph) else None
        if x is None:
            continue
        shapes = [graph.fact(other).dims for other in op.operands if other is not value]
        own = () if isinstance(x, Tensor) else graph.fact(x).dims
        if broadcast_shapes(own, *shapes) == graph.fact(op.results[0]).dims:
            return graph.rebuild(op, *(x if other is value else other for other in op.operands))[0]
    return None
