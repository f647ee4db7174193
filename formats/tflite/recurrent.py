"""TFLite's recurrent operators. ONNX's LSTM has no cell clip or projection, so each is a Scan of its cell."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...values import fact as facts
from ...values.dtypes import F32
from ...values.errors import InvalidModelError, UnsupportedError
from .builder import Value
from .elementwise import activated
from .step import Step, translates

_END = 2**63 - 1
_LEAST_VARIANCE = 1e-8
_TANH = 4


class _Cell(NamedTuple):
    """`advance` takes an input and the states, and gives the new states. The first is the result too."""

    advance: Callable[[Value, Sequence[Value]], list[Value]]
    states: tuple[int, ...]


def _activated(step: Step, x: Value) -> Value:
    return step.emit("Tanh", x) if step.option("FusedActivationFunction") == _TANH else activated(step, x)


def _clipped(step: Step, x: Value, limit: float) -> Value:
    return step.emit("Clip", x, -limit, limit) if limit > 0 else x


def _rnn(step: Step, first: int) -> _Cell:
    emit = step.emit
    weights, recurrent, bias = (step.input(first + offset) for offset in range(3))

    def advance(x: Value, states: Sequence[Value]) -> list[Value]:
        fed = emit("Gemm", x, weights, bias, transB=1)
        return [_activated(step, emit("Gemm", states[0], recurrent, fed, transB=1))]

    return _Cell(advance, (first + 3,))


def _lstm(step: Step, first: int, state: int, norms: int | None = None) -> _Cell:
    """The gates come in the order input, forget, cell, output. Without the first, it is 1 - forget."""
    emit, builder = step.emit, step.builder
    gates = range(4) if step.has(first) else range(1, 4)
    weights, recurrent, biases = ({g: step.input(first + at + g) for g in gates} for at in (0, 4, 11))
    peepholes = {gate: step.optional(first + at) for gate, at in ((0, 8), (1, 9), (3, 10)) if gate in gates}
    scales = {gate: step.optional(norms + gate) for gate in gates} if norms else {}
    projection, shift = step.optional(first + 15), step.optional(first + 16)
    cell_clip, projection_clip = step.option("CellClip"), step.option("ProjClip")
    is_diagonal = step.option("DiagonalRecurrentTensors")

    def total(gate: int, x: Value, hidden: Value, cell: Value) -> Value:
        scale, peephole = scales.get(gate), peepholes.get(gate)
        y = emit("Gemm", x, weights[gate], None if scale else biases[gate], transB=1)
        if is_diagonal and builder.rank(recurrent[gate]) == 1:
            y = emit("Add", y, emit("Mul", hidden, recurrent[gate]))
        else:
            y = emit("Gemm", hidden, recurrent[gate], y, transB=1)
        y = emit("Add", y, emit("Mul", cell, peephole)) if peephole else y
        return emit("LayerNormalization", y, scale, biases[gate], epsilon=_LEAST_VARIANCE) if scale else y

    def advance(x: Value, states: Sequence[Value]) -> list[Value]:
        hidden, cell = states
        forget = emit("Sigmoid", total(1, x, hidden, cell))
        admit = emit("Sigmoid", total(0, x, hidden, cell)) if 0 in gates else emit("Sub", 1.0, forget)
        news = emit("Mul", admit, _activated(step, total(2, x, hidden, cell)))
        cell = _clipped(step, emit("Add", emit("Mul", forget, cell), news), cell_clip)
        hidden = emit("Mul", emit("Sigmoid", total(3, x, hidden, cell)), _activated(step, cell))
        if projection:
            hidden = _clipped(step, emit("Gemm", hidden, projection, shift, transB=1), projection_clip)
        return [hidden, cell]

    return _Cell(advance, (state, state + 1))


def _real_input(step: Step) -> Value:
    if step.slot(0).dtype is not F32:
        raise UnsupportedError("a recurrent operator must compute in float32")
    return step.input(0)


def _states(step: Step, cell: _Cell) -> list[Value]:
    builder, states = step.builder, [step.stored(index) for index in cell.states]
    if any(builder.rank(state) != 2 for state in states):
        raise UnsupportedError("a state must have two axes, the batch and the units")
    return states


def _once(step: Step, cell: _Cell, x: Value) -> Value:
    after = cell.advance(x, _states(step, cell))
    for index, state in zip(cell.states, after):
        step.update(index, state)
    return after[0]


def _scanned(step: Step, cell: _Cell, x: Value, *, time_major: bool, backwards: bool = False) -> Value:
    builder, before = step.builder, _states(step, cell)
    if builder.rank(x) != 3:
        raise InvalidModelError(f"input 0 has rank {builder.rank(x)}, not 3")
    order = (0, 1, 2) if time_major else (1, 0, 2)
    x = builder.transposed(x, order)
    steps, *row = builder.facts[x].dims
    kept = [builder.facts[state].bare() for state in before]

    def trip() -> list[Value]:
        states = [builder.argument(known) for known in kept]
        after = cell.advance(builder.argument(facts.tensor(F32, row)), states)
        return [*after, step.emit("Identity", after[0])]

    body, _ = step.scope.translator.body(trip)
    attributes = {"scan_input_directions": [1], "scan_output_directions": [1]} if backwards else {}
    results = [*kept, facts.tensor(F32, (steps, *kept[0].dims))]
    *after, y = builder.emit_with_bodies(
        "Scan", [*before, x], [body], results, num_scan_inputs=1, **attributes
    )
    for index, state in zip(cell.states, after):
        step.update(index, state)
    return builder.transposed(y, order)


@translates("RNN", "LSTM")
def one_step(step: Step) -> Value:
    x = _real_input(step)
    cell = _rnn(step, 1) if step.name == "RNN" else _lstm(step, 1, 18, 20)
    return _once(step, cell, x) if step.builder.rank(x) == 2 else _scanned(step, cell, x, time_major=True)


@translates("UNIDIRECTIONAL_SEQUENCE_RNN", "UNIDIRECTIONAL_SEQUENCE_LSTM")
def forwards(step: Step) -> Value:
    x = _real_input(step)
    cell = _rnn(step, 1) if step.name.endswith("RNN") else _lstm(step, 1, 18, 20)
    return _scanned(step, cell, x, time_major=step.option("TimeMajor"))


@translates("BIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_LSTM")
def both_ways(step: Step) -> Sequence[Value]:
    x, is_rnn, time_major = _real_input(step), step.name.endswith("RNN"), step.option("TimeMajor")
    auxiliary = 9 if is_rnn else 39
    if any(map(step.has, range(auxiliary + 1, auxiliary + 9))):
        raise UnsupportedError("weights for an auxiliary input are not supported")
    ahead, behind = (_rnn(step, 1), _rnn(step, 5)) if is_rnn else (_lstm(step, 1, 35), _lstm(step, 18, 37))
    results = [
        _scanned(step, ahead, x, time_major=time_major),
        _scanned(step, behind, step.optional(auxiliary) or x, time_major=time_major, backwards=True),
    ]
    return [step.emit("Concat", *results, axis=2)] if step.option("MergeOutputs") else results


@translates("SVDF")
def filter_in_time(step: Step) -> Value:
    emit, builder, rank = step.emit, step.builder, step.option("Rank")
    features = emit("Gemm", _real_input(step), step.input(1, rank=2), transB=1)
    times = step.input(2, rank=2)
    filters, memory = builder.dims(times)
    if not filters or not memory or rank < 1 or filters % rank:
        raise InvalidModelError(f"a rank of {rank} does not fit weights of shape {[filters, memory]}")
    past = emit("Slice", emit("Reshape", step.stored(4), [0, filters, memory]), [1], [_END], [2])
    window = emit("Concat", past, emit("Unsqueeze", features, [2]), axis=2)
    step.update(4, emit("Reshape", window, [0, filters * memory]))
    terms = emit("Reshape", emit("Mul", window, times), [0, filters // rank, rank * memory])
    y = emit("ReduceSum", terms, [2], keepdims=0)
    return _activated(step, emit("Add", y, step.input(3)) if step.has(3) else y)
