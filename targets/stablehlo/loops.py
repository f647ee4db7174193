"""Builds StableHLO's `while` from Python functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...values import dim
from ...values.dim import Dim
from ...values.dtypes import I64
from .arrays import cut, full, unsqueeze
from .builder import Builder, Type, Value
from .text import Region

Values = Sequence[Value]


def while_loop(state: Values, goes_on: Callable[..., Value], step: Callable[..., Values]) -> list[Value]:
    """`step` must keep the types of the state."""
    builder, types = state[0].builder, [x.type for x in state]
    regions = builder.region(types, lambda *now: [goes_on(*now)]), builder.region(types, step)
    return builder.emit_all("while", state, types, regions)


def scan(
    builder: Builder,
    trips: Dim,
    state: Values,
    step: Callable[..., tuple[Values, Values]],
    goes_on: Callable[..., Value] | None = None,
) -> tuple[list[Value], list[Value]]:
    """`step` takes the trip's number and the state, and gives the next state and rows, which are stacked.

    `goes_on` takes the same, and may end the loop early. The rows after that are zero.
    """
    counter, zero = builder.argument(Type(I64, ())), builder.constant(0, I64)
    now, body, room = [builder.argument(x.type) for x in state], Region([], []), dim.maximum(trips, 1)
    with builder.inside(body.operations):
        later, rows = step(counter, *now)
        stacks = [builder.argument(Type(row.dtype, (room, *row.shape))) for row in rows]
        filled = [
            builder.emit("dynamic_update_slice", [x, unsqueeze(row, 0), counter, *[zero] * row.rank], x.type)
            for x, row in zip(stacks, rows)
        ]
        builder.emit_all("return", [counter + 1, *later, *filled], ())
    body.arguments.extend(x.register for x in (counter, *now, *stacks))

    def test(trip: Value, *values: Value) -> Values:
        return [(trip < trips) & goes_on(trip, *values[: len(state)]) if goes_on else trip < trips]

    initial = [zero, *state, *(full(builder, x.shape, 0, x.dtype) for x in stacks)]
    types = [x.type for x in initial]
    _, *results = builder.emit_all("while", initial, types, [builder.region(types, test), body])
    return results[: len(state)], [cut(x, 0, 0, trips) for x in results[len(state) :]]
