"""Rules for Expand and Tile."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.rules import RuleSet
from ...ops.checks import broadcast_shapes
from ...ops.traits import Trait
from ...values.dim import Dim
from ...values.tensor import Tensor
from ..framework.elementwise import broadcasts, is_unary
from ..framework.graph import Graph, Op, Value
from ..framework.shaping import constant_expansion, inserted_ones, keeps_shape, reshaped

RULES = RuleSet()
rewrite = RULES.rewrite

_MAX_SHRUNK = 16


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
    """What `op` only repeats along axes of size 1, or the one value that its range allows."""
    if op.kind == "ConstantOfShape":
        fill = graph.attr(op, "value")
        return Tensor.of(0.0, graph.fact(op.results[0]).dtype) if fill is None else fill.reshaped(())
    if graph.has(op, Trait.ELEMENTWISE):
        only, dtype = graph.scalar(op.results[0]), graph.fact(op.results[0]).dtype
        return None if only is None else Tensor.of(only, dtype)
    x = op.operands[0]
    if op.kind == "Tile":
        pairs = zip(graph.fact(x).dims, graph.fact(op.results[0]).dims)
        return x if all(before in (1, after) for before, after in pairs) else None
    return x


def _may_broadcast(op: Op, graph: Graph) -> bool:
    """Runtimes multiply for a scalar exponent of 2 or 3, which rounds otherwise than Pow does."""
    return broadcasts(op, graph) and not (op.kind == "Pow" and graph.options.exact)


@rewrite(Trait.ELEMENTWISE, after=("Expand", "Tile", "ConstantOfShape"))
def leave_expand_to_broadcasting(op: Op, graph: Graph) -> Value | None:
    """f(expand(x), y) -> f(x, y), where y brings the sizes that Expand does; also Tile and ConstantOfShape"""
    for value in op.operands:
        inner = graph.producer(value, "Expand", "Tile", "ConstantOfShape")
        x = _unexpanded(inner, graph) if inner and _may_broadcast(op, graph) else None
        if x is None:
            continue
        shapes = [graph.fact(other).dims for other in op.operands if other is not value]
        own = () if isinstance(x, Tensor) else graph.fact(x).dims
        if broadcast_shapes(own, *shapes) == graph.fact(op.results[0]).dims:
            return graph.rebuild(op, *(x if other is value else other for other in op.operands))[0]
    return None


def _readers_until_broadcast(
    value: Value, shape: tuple[Dim, ...], graph: Graph
) -> list[tuple[Op, bool]] | None:
    """The elementwise operators after `value`, in order, and whether each would shrink if it had `shape`.

    None unless every path meets an operand that brings the sizes back.
    """
    shrunk, readers, pending = {value: shape}, [], set(graph.users(value))
    while pending:
        user = min(pending, key=graph.worklist.positions.__getitem__)
        pending.remove(user)
        op = graph.reader(user) if user.parent is graph.current.parent else None
        if op is None or not (is_unary(op, graph) or _may_broadcast(op, graph)) or len(shrunk) > _MAX_SHRUNK:
            return None
        operands = op.operands[:1] if is_unary(op, graph) else op.operands
        shape = broadcast_shapes(*(shrunk[x] if x in shrunk else graph.fact(x).dims for x in operands))
        shrinks = shape != graph.fact(op.results[0]).dims
        readers.append((op, shrinks))
        if shrinks:
            shrunk[op.results[0]] = shape
            pending.update(graph.users(op.results[0]))
    return readers


@rewrite(
    "Expand",
    "Tile",
    "ConstantOfShape",
    "Equal",
    "Greater",
    "GreaterOrEqual",
    "Less",
    "LessOrEqual",
    late=True,
)
def leave_expand_to_later_broadcasting(op: Op, graph: Graph) -> Sequence[Value] | None:
    """g(f(expand(x)), y) -> g(f(x), y), for elementwise f and g, where y brings the sizes"""
    x = _unexpanded(op, graph)
    shape = () if x is None or isinstance(x, Tensor) else graph.fact(x).dims
    readers = None if x is None else _readers_until_broadcast(op.results[0], shape, graph)
    if x is None or not readers:
        return None
    made: dict[Value, Value] = {op.results[0]: graph.constant(x) if isinstance(x, Tensor) else x}
    for reader, _ in readers:
        with graph.before(reader):
            made[reader.results[0]] = graph.rebuild(reader, *(made.get(v, v) for v in reader.operands))[0]
    for reader, shrinks in reversed(readers):
        if not shrinks:
            graph.replace(reader.results[0], made[reader.results[0]])
            graph.erase(reader)
    return op.results
