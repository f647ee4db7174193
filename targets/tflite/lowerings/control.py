"""If, Loop and Scan."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from xdsl.ir import SSAValue

from ....values.dtypes import BOOL, I32, I64
from ..emitter import Array
from ..kernels import Illegal
from ..loops import Row, branch, collecting_loop
from ..node import Laid, Node, Result, dtype_of, lowers, shape_of
from ..shaping import END, flattened, gathered, reshaped, scalar, size_of, sliced


@lowers("If")
def conditional(node: Node) -> list[Result]:
    fills = [partial(node.tracer.block, region.block, []) for region in node.op.regions]
    for index in range(len(node.op.results)):
        shape_of(node.result(index))  # both branches must give one rank
    return list(branch(reshaped(node.input(0), ()), *fills))


def _rows(node: Node, yielded: Sequence[SSAValue]) -> list[Row]:
    return [Row(dtype_of(known), shape_of(known)) for known in map(node.graph.fact, yielded)]


def _yielded(node: Node) -> Sequence[SSAValue]:
    last = node.op.regions[0].block.last_op
    assert last is not None
    return last.operands


@lowers("Loop")
def loop(node: Node) -> list[Result]:
    emitter, tracer, block, graph = node.emitter, node.tracer, node.op.regions[0].block, node.graph
    initial = [tracer.exact(value) for value in node.op.operands[2:]]
    limit = node.fact(0).item if node.has(0) else None
    if node.has(0):
        is_known = isinstance(limit, int)
        limit = (
            max(min(limit, END), 0) if is_known else flattened(node.input(0).at_least(0).at_most(END).to(I32))
        )
    is_endless = graph.fact(_yielded(node)[0]).item == 1 or _yielded(node)[0] is block.args[1]
    always = is_endless and (not node.has(1) or node.fact(1).item == 1)
    condition = None if always else node.optional(1) or emitter.constant(True, BOOL)
    if limit is None and condition is None:
        raise Illegal("it never ends")

    def trip(count: Array, flag: Array | None, state: Sequence[Array]) -> Sequence[Array]:
        counters = count.to(I64), flag or emitter.constant(True, BOOL)
        shaped = [reshaped(x, [1] * graph.fact(value).rank) for x, value in zip(counters, block.args)]
        return tracer.block(block, [*shaped, *state])[flag is None :]

    shapes = [shape_of(graph.fact(value)) for value in block.args[2:]]
    rows = _rows(node, _yielded(node)[1 + len(initial) :])
    return list(collecting_loop(emitter, limit, condition, initial, shapes, rows, trip))  # pyright: ignore[reportArgumentType]


@lowers("Scan")
def scan(node: Node) -> list[Result]:
    emitter, tracer, block, count = (
        node.emitter,
        node.tracer,
        node.op.regions[0].block,
        node.attr("num_scan_inputs"),
    )
    carried = len(node.op.operands) - count
    initial, rows = (
        [tracer.exact(x) for x in node.op.operands[:carried]],
        _rows(node, _yielded(node)[carried:]),
    )
    axes, backwards = (node.attr(f"scan_input_{name}") or [0] * count for name in ("axes", "directions"))
    scanned = [(node.input(carried + index), axis) for index, axis in enumerate(axes)]
    length = size_of(*scanned[0])

    def trip(step: Array, _: Array | None, state: Sequence[Array]) -> Sequence[Array]:
        last = scalar(emitter, length - 1)
        elements = [
            gathered(x, last - step if is_reversed else step, axis % x.rank).to(
                dtype_of(node.graph.fact(value))
            )
            for (x, axis), is_reversed, value in zip(scanned, backwards, block.args[carried:])
        ]
        return tracer.block(block, [*state, *elements])

    shapes = [shape_of(node.graph.fact(value)) for value in block.args[:carried]]
    made = collecting_loop(emitter, length, None, initial, shapes, rows, trip)
    results: list[Result] = list(made[:carried])
    axes, backwards = (node.attr(f"scan_output_{name}") or [0] * len(rows) for name in ("axes", "directions"))
    for x, axis, is_reversed in zip(made[carried:], axes, backwards):
        order = (axis % x.rank, *(other for other in range(x.rank) if other != axis % x.rank))
        results.append(Laid(sliced(x, {0: slice(None, None, -1)}) if is_reversed else x, order))
    return results
