"""Lowers RNN, GRU and LSTM to a loop over time. The input's part of every step is one product, made beforehand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ....values.dtypes import I64
from ..arrays import cut, dot, full, gather, move_axis, pick, reverse, stack, unsqueeze, widened, with_shape
from ..builder import Refusal, Value, where
from ..loops import scan
from ..table import Node, lowering

State = Sequence[Value]

# By lower-case name: the function, and the defaults of the alpha and beta that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Value], dict[str, float]]] = {
    "affine": (lambda x, alpha, beta: alpha * x + beta, {"alpha": 1.0, "beta": 0.0}),
    "elu": (lambda x, alpha: where(x < 0, alpha * x.map("exponential_minus_one"), x), {"alpha": 1.0}),
    "hardsigmoid": (
        lambda x, alpha, beta: (alpha * x + beta).maximum(0).minimum(1),
        {"alpha": 0.2, "beta": 0.5},
    ),
    "leakyrelu": (lambda x, alpha: where(x < 0, alpha * x, x), {"alpha": 0.01}),
    "relu": (lambda x: x.maximum(0), {}),
    "scaledtanh": (lambda x, alpha, beta: alpha * (beta * x).map("tanh"), {"alpha": 1.0, "beta": 1.0}),
    "sigmoid": (lambda x: x.map("logistic"), {}),
    "softplus": (lambda x: x.maximum(0) + (-x.map("abs")).map("exponential").map("log_plus_one"), {}),
    "softsign": (lambda x: x / (1 + x.map("abs")), {}),
    "tanh": (lambda x: x.map("tanh"), {}),
    "thresholdedrelu": (lambda x, alpha: where(x > alpha, x, 0), {"alpha": 1.0}),
}


class _Cell(NamedTuple):
    """The parameters of one direction. `recurrence` is [gates * hidden, hidden]."""

    node: Node
    recurrence: Value
    bias: Value
    peepholes: Value | None
    functions: Sequence[Callable[[Value], Value]]

    def gate(self, function: int, x: Value) -> Value:
        limit = self.node.attr("clip")
        return self.functions[function](x if limit is None else x.maximum(-limit).minimum(limit))

    def part(self, x: Value, first: int, count: int = 1, axis: int = -1) -> Value:
        """That of `x` which belongs to some gates."""
        hidden = self.recurrence.shape[1]
        return cut(x, axis, first * hidden, count * hidden)

    def remembered(self, h: Value, first: int, count: int) -> Value:
        return dot(h, self.part(self.recurrence, first, count, 0), 1, 1) + self.part(self.bias, first, count)


def _rnn_step(cell: _Cell, x: Value, h: Value) -> State:
    return [cell.gate(0, x + cell.remembered(h, 0, 1))]


def _gru_step(cell: _Cell, x: Value, h: Value) -> State:
    gates = cell.gate(0, cell.part(x, 0, 2) + cell.remembered(h, 0, 2))
    update, reset = cell.part(gates, 0), cell.part(gates, 1)
    is_linear = cell.node.attr("linear_before_reset")
    memory = reset * cell.remembered(h, 2, 1) if is_linear else cell.remembered(reset * h, 2, 1)
    return [(1 - update) * cell.gate(1, cell.part(x, 2) + memory) + update * h]


def _lstm_step(cell: _Cell, x: Value, h: Value, c: Value) -> State:
    total = x + cell.remembered(h, 0, 4)

    def gate(index: int, memory: Value) -> Value:
        own = cell.part(total, index)
        return cell.gate(0, own + cell.part(cell.peepholes, index) * memory if cell.peepholes else own)

    enter = gate(0, c)
    keep = 1 - enter if cell.node.attr("input_forget") else gate(2, c)
    c = keep * c + enter * cell.gate(1, cell.part(total, 3))
    return [gate(1, c) * cell.functions[2](c), c]


# The step, the number of states and the default activations.
_NETWORKS: dict[str, tuple[Callable[..., State], int, tuple[str, ...]]] = {
    "RNN": (_rnn_step, 1, ("Tanh",)),
    "GRU": (_gru_step, 1, ("Sigmoid", "Tanh")),
    "LSTM": (_lstm_step, 2, ("Sigmoid", "Tanh", "Tanh")),
}
_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}


def _activations(node: Node, defaults: Sequence[str]) -> list[Callable[[Value], Value]]:
    """Those that take an alpha or a beta use up the given ones in turn."""
    given = {key: iter(node.attr(f"activation_{key}") or ()) for key in ("alpha", "beta")}
    functions: list[Callable[[Value], Value]] = []
    for name in node.attr("activations") or defaults:
        if name.lower() not in _ACTIVATIONS:
            raise Refusal(f"there is no lowering for the activation {name!r}")
        function, numbers = _ACTIVATIONS[name.lower()]
        functions.append(
            partial(function, **{key: next(given[key], value) for key, value in numbers.items()})
        )
    return functions


def _over_time(
    step: Callable[..., State], inputs: Value, initial: State, lengths: Value | None, backwards: bool
) -> State:
    """The hidden state at every time, and the last states."""
    steps, ends = inputs.shape[0], lengths and unsqueeze(lengths.to(I64), 1)

    def trip(number: Value, *state: Value) -> tuple[State, State]:
        time = -number + (steps - 1) if backwards else number
        new = step(gather(inputs, {0: time}), *state)
        if ends is None:
            return new, new[:1]
        return [where(time < ends, *pair) for pair in zip(new, state)], [where(time < ends, new[0], 0)]

    last, (rows,) = scan(inputs.builder, steps, initial, trip)
    return [reverse(rows, [0] * backwards), *(where(ends > 0, x, 0) if ends else x for x in last)]


@lowering(*_NETWORKS)
def recurrent(node: Node, given: Value, *others: Value | None) -> State:
    w, r, bias, lengths, *initial, peepholes = (
        x and widened(x) for x in (*others, *[None] * (7 - len(others)))
    )
    assert w is not None and r is not None
    (step, states, defaults), directions = _NETWORKS[node.kind], _DIRECTIONS[node.attr("direction")]
    builder, layout, functions = (
        node.builder,
        node.attr("layout"),
        _activations(node, defaults * len(directions)),
    )
    x = move_axis(widened(given), layout, 0)
    shape, rows = (len(directions), x.shape[1], r.shape[2]), r.shape[1]
    starts = [
        with_shape(move_axis(start, layout, 0), shape) if start else full(builder, shape, 0, x.dtype)
        for start in initial[:states]
    ]
    bias, lengths = (
        bias or full(builder, (shape[0], 2 * rows), 0, x.dtype),
        lengths and with_shape(lengths, shape[1:2]),
    )
    runs = []
    for index, backwards in enumerate(directions):
        weights, recurrence, biases, *state = (pick(value, 0, index) for value in (w, r, bias, *starts))
        own = functions[index * len(defaults) :]
        cell = _Cell(
            node, recurrence, cut(biases, 0, rows, rows), peepholes and pick(peepholes, 0, index), own
        )
        inputs = dot(x, weights, 2, 1) + cut(biases, 0, 0, rows)
        runs.append(_over_time(partial(step, cell), inputs, state, lengths, backwards))
    hidden, *last = zip(*runs)
    results = [move_axis(stack(hidden, 1), 2, 0) if layout else stack(hidden, 1)]
    return [result.to(given.dtype) for result in (*results, *(stack(parts, layout) for parts in last))]
