"""Emits IF and WHILE. A subgraph cannot see the tensors around it, so those that it reads are passed in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...formats.tflite.plan import PlannedGraph, PlannedOperator, Shape
from ...values.dtypes import BOOL, I32, DType
from .emitter import Array, Emitter
from .kernels import WIDER
from .shaping import Size, concatenated, flattened, known, reshaped, scalar, sliced, vector

Body = Callable[[Sequence[Array]], Sequence[Array]]


def _captured(*graphs: PlannedGraph) -> list[Array]:
    found: dict[Array, None] = {}
    for graph in graphs:
        own = {*graph.inputs, *(x for op in graph.operators for x in op.outputs)}
        read = (x for op in graph.operators for x in op.inputs)
        found |= dict.fromkeys(x for x in read if x is not None and x.data is None and x not in own)
    return list(found)


def _like(x: Array, shape: Shape | None = None) -> Array:
    return x.emitter.array(x.dtype, x.shape if shape is None else shape)


def _common(first: Shape, second: Shape) -> Shape:
    return tuple(a if a == b else None for a, b in zip(first, second))


def branch(condition: Array, *fills: Callable[[], Sequence[Array]]) -> Sequence[Array]:
    emitter = condition.emitter
    then, otherwise = (
        emitter.subgraph(name, [], lambda fill=fill: emitter.own_results(fill()))
        for name, fill in zip(("then", "else"), fills)
    )
    then.inputs = otherwise.inputs = _captured(then, otherwise)
    results = [_like(x, _common(x.shape, y.shape)) for x, y in zip(then.outputs, otherwise.outputs)]
    options = {"ThenSubgraphIndex": then, "ElseSubgraphIndex": otherwise}
    return emitter.add(PlannedOperator("IF", [condition, *then.inputs], results, options))


def loop(
    initial: Sequence[Array], shapes: Sequence[Shape], goes_on: Callable[[Sequence[Array]], Array], trip: Body
) -> Sequence[Array]:
    """`shapes` hold in every trip."""
    emitter, state = initial[0].emitter, list(map(_like, initial, shapes))
    test = emitter.subgraph("condition", state, lambda: emitter.own_results([goes_on(state)]))
    body = emitter.subgraph("body", state, lambda: emitter.own_results(trip(state)))
    captured = _captured(test, body)
    test.inputs = body.inputs = [*state, *captured]
    body.outputs += captured
    options = {"CondSubgraphIndex": test, "BodySubgraphIndex": body}
    results = [emitter.array(x.dtype, x.shape, x.quantization) for x in body.inputs]
    return emitter.add(PlannedOperator("WHILE", [*initial, *captured], results, options))[: len(state)]


class Row(NamedTuple):
    """What each trip adds to a result."""

    dtype: DType
    shape: Shape


def collecting_loop(
    emitter: Emitter,
    limit: Size | None,
    condition: Array | None,
    initial: Sequence[Array],
    shapes: Sequence[Shape],
    rows: Sequence[Row],
    trip: Callable[[Array, Array | None, Sequence[Array]], Sequence[Array]],
) -> list[Array]:
    """As ONNX's Loop. `trip` gives the condition if there is one, the carried values, and then the rows.

    Rows are joined as flat vectors, since their shape may be known only inside the loop. Each starts with one
    element that is dropped in the end, as LiteRT cannot carry an empty tensor.
    """
    flags = [] if condition is None else [reshaped(condition, ())]
    seeds = [emitter.constant(np.zeros(1, WIDER.get(row.dtype, row.dtype).numpy)) for row in rows]
    sizes = [emitter.constant([size or 0 for size in row.shape]) for row in rows if None in row.shape]
    first, last = 1 + len(flags), 1 + len(flags) + len(initial)
    bound = None if limit is None else scalar(emitter, limit)

    def goes_on(state: Sequence[Array]) -> Array:
        tests = [*state[1:first], *([] if bound is None else [state[0] < bound])]
        return tests[0] & tests[1] if len(tests) > 1 else tests[0] if tests else emitter.constant(True, BOOL)

    def advance(state: Sequence[Array]) -> list[Array]:
        made = trip(state[0], state[1] if flags else None, state[first:last])
        new = made[last - 1 :]
        joined = [
            concatenated([so_far, flattened(x.to(so_far.dtype))]) for so_far, x in zip(state[last:], new)
        ]
        measured = [emitter.sizes(x) for x, row in zip(new, rows) if None in row.shape]
        return [
            state[0] + 1,
            *(reshaped(x, ()) for x in made[: len(flags)]),
            *made[len(flags) : last - 1],
            *joined,
            *measured,
        ]

    start = [emitter.constant(0, I32), *flags, *initial, *seeds, *sizes]
    all_shapes = [*[()] * first, *shapes, *[(None,)] * len(rows), *(x.shape for x in sizes)]
    final = loop(start, all_shapes, goes_on, advance)
    count = known(limit) if limit is not None and not flags else None
    results, measured = list(final[first:last]), iter(final[last + len(rows) :])
    for flat, row in zip(final[last:], rows):
        rest = [next(measured)] if None in row.shape else [size or 0 for size in row.shape]
        whole = vector(emitter, [final[0], *rest])
        results.append(reshaped(sliced(flat, {0: slice(1, None)}), (count, *row.shape), whole))
    return results
