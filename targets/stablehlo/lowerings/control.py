"""Lowers If, Loop and Scan, where the shapes of their results do not depend on the path that is taken."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Block

from ....passes.framework.analysis.region_facts import ScanLayout
from ....values import dim
from ....values.dim import Dim, Expr
from ....values.dtypes import BOOL, I64
from ..arrays import gather, move_axis, reshape, reverse, with_shape
from ..builder import Refusal, Value
from ..loops import scan, while_loop
from ..table import Node, lowering


def _run(node: Node, block: Block, arguments: Sequence[Value] = ()) -> list[Value]:
    results = node.tracer.block(block, arguments)
    if results is None:
        raise Refusal
    return results


def _broadcast_parts(size: Dim) -> set[Dim]:
    if isinstance(size, Expr) and size.atom is not None and size.atom.kind == "broadcast":
        return {size, *(part for argument in size.atom.args for part in _broadcast_parts(argument))}
    return {size}


def _shaped_like(values: Sequence[Value], models: Sequence[Value], otherwise: str) -> list[Value]:
    """Sizes that differ only if an input is broadcast are asserted to be equal. Others are refused."""
    for x, model in zip(values, models):
        pairs = (map(_broadcast_parts, pair) for pair in zip(x.shape, model.shape))
        if x.rank != model.rank or any(a.isdisjoint(b) for a, b in pairs):
            raise Refusal(otherwise)
    return [with_shape(x, model.shape) for x, model in zip(values, models)]


def _next_state(values: Sequence[Value], state: Sequence[Value]) -> list[Value]:
    return _shaped_like(values, state, "the size of a value that it carries changes from trip to trip")


@lowering("If")
def branch(node: Node, condition: Value) -> Sequence[Value]:
    builder, blocks = node.builder, [region.block for region in node.op.regions]
    if condition.items and builder.knows(condition.items[0]):
        if isinstance(taken := condition.items[0], int):
            return _run(node, blocks[not taken])
        if any(map(node.tracer.graph.table.learned_in, blocks)):
            raise Refusal(
                "a branch suits only some sizes of the inputs, and XLA compiles both\n"
                "note: --dim or --input-shape fixes a size"
            )
    first: list[Value] = []

    def then_branch() -> Sequence[Value]:
        first.extend(_run(node, blocks[0]))
        return first

    def else_branch() -> Sequence[Value]:
        return _shaped_like(_run(node, blocks[1]), first, "its branches give different sizes")

    regions = builder.region((), then_branch), builder.region((), else_branch)
    return builder.emit_all("if", [reshape(condition, ())], [x.type for x in first], regions)


@lowering("Loop")
def loop(
    node: Node, limit: Value | None = None, condition: Value | None = None, *initial: Value
) -> Sequence[Value]:
    builder, body, carried = node.builder, node.op.regions[0].block, len(initial)
    shapes = [node.tracer.fact(argument).shape or () for argument in body.args[:2]]
    starts = reshape(condition, ()) if condition else builder.constant(True, BOOL)

    def step(trip: Value, going: Value, *state: Value) -> tuple[Sequence[Value], Sequence[Value]]:
        goes_on, *results = _run(node, body, [reshape(trip, shapes[0]), reshape(going, shapes[1]), *state])
        return [reshape(goes_on, ()), *_next_state(results[:carried], state)], results[carried:]

    if len(node.op.results) > carried:
        trips = node.inferred(carried)[0]
        if not builder.knows(trips):
            raise Refusal("it stacks a row for each trip, and its trip count depends on data")
        state, stacks = scan(builder, trips, [starts, *initial], step)
        return [*state[1:], *stacks]
    return while_loop(
        [builder.constant(0, I64), starts, *initial],
        lambda trip, going, *_: going & (trip < reshape(limit, ())) if limit else going,
        lambda trip, *state: [trip + 1, *step(trip, *state)[0]],
    )[2:]


@lowering("Scan")
def scan_rows(node: Node, *operands: Value) -> Sequence[Value]:
    layout, body = ScanLayout.of(node.op), node.op.regions[0].block
    count = layout.states
    scanned = [
        reverse(move_axis(x, axis, 0), [0] * backwards)
        for x, axis, backwards in zip(operands[count:], layout.input_axes, layout.input_directions)
    ]
    trips = min((x.shape[0] for x in scanned), key=dim.complexity)
    scanned = [with_shape(x, (trips, *x.shape[1:])) for x in scanned]

    def step(trip: Value, *state: Value) -> tuple[Sequence[Value], Sequence[Value]]:
        results = _run(node, body, [*state, *(gather(x, {0: trip}) for x in scanned)])
        return _next_state(results[:count], state), results[count:]

    state, stacks = scan(node.builder, trips, operands[:count], step)
    return state + [
        move_axis(reverse(x, [0] * backwards), 0, axis)
        for x, axis, backwards in zip(stacks, layout.output_axes, layout.output_directions)
    ]
