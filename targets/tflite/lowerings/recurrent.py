"""RNN, GRU and LSTM, as a WHILE of their cell. LiteRT's own keep their state, where ONNX's start afresh."""

from __future__ import annotations

from collections.abc import Sequence

from ....values.dtypes import F32, I32
from ..emitter import Array
from ..kernels import Illegal
from ..loops import Row, collecting_loop
from ..node import Node, Result, lowers
from ..shaping import (
    concatenated,
    expanded,
    gathered,
    scalar,
    size_of,
    sliced,
    squeezed,
    transposed,
    unsqueezed,
)
from .products import dense

_ACTIVATIONS = {"Relu": "RELU", "Sigmoid": "LOGISTIC", "Tanh": "TANH"}
_DEFAULTS = {"RNN": ("Tanh",), "GRU": ("Sigmoid", "Tanh"), "LSTM": ("Sigmoid", "Tanh", "Tanh")}


class _Direction:
    def __init__(self, node: Node, index: int) -> None:
        self.node, self.index, count = node, index, len(_DEFAULTS[node.kind])
        self.functions = (node.attr("activations") or _DEFAULTS[node.kind] * 2)[index * count :][:count]
        if not set(self.functions) <= _ACTIVATIONS.keys() or node.attr("input_forget"):
            raise Illegal("it has unusual activations, or coupled gates")
        self.weights, self.recurrent, bias, self.peepholes = map(self.own, (1, 2, 3, 7))
        units = node.fact(2).dims[2]
        if not isinstance(units, int):
            raise Illegal("its hidden size is unknown")
        self.units, half = units, self.weights and self.weights.shape[0]
        self.biases = [bias and sliced(bias, {0: window}) for window in (slice(half), slice(half, None))]

    def own(self, operand: int, order: Sequence[int] | None = None) -> Array | None:
        if not self.node.has(operand):
            return None
        return squeezed(sliced(self.node.input(operand, order), {0: slice(self.index, self.index + 1)}), 0)

    def activated(self, which: int, x: Array, *, clips: bool = True) -> Array:
        limit = self.node.attr("clip") if clips else None
        return (x.at_least(-limit).at_most(limit) if limit else x).apply(_ACTIVATIONS[self.functions[which]])

    def gate(self, x: Array, number: int, axis: int = -1) -> Array:
        return sliced(x, {axis % x.rank: slice(number * self.units, (number + 1) * self.units)})

    def advance(self, fed: Array, states: Sequence[Array]) -> list[Array]:
        """`fed` is the input's share of each gate."""
        assert self.recurrent is not None
        hidden, gate, bias = states[0], self.gate, self.biases[1]
        echo = dense(hidden, self.recurrent, bias)
        total = fed + echo
        if self.node.kind == "RNN":
            return [self.activated(0, total)]
        if self.node.kind == "GRU":
            update, reset = (self.activated(0, gate(total, number)) for number in (0, 1))
            if self.node.attr("linear_before_reset"):
                memory = reset * gate(echo, 2)
            else:
                memory = dense(reset * hidden, gate(self.recurrent, 2, 0), bias and gate(bias, 2))
            return [(1 - update) * self.activated(1, gate(fed, 2) + memory) + update * hidden]

        def opening(number: int, cell: Array) -> Array:
            x = gate(total, number)
            return self.activated(0, x + cell * gate(self.peepholes, number) if self.peepholes else x)

        cell = opening(2, states[1]) * states[1] + opening(0, states[1]) * self.activated(1, gate(total, 3))
        return [opening(1, cell) * self.activated(2, cell, clips=False), cell]

    def run(self, x: Array, order: Sequence[int] | None, backwards: bool) -> list[Array]:
        """Every step's result, and the last states."""
        assert self.weights is not None
        node, emitter = self.node, self.node.emitter
        fed, length = dense(x, self.weights, self.biases[0]), size_of(x, 0)
        zeros = expanded(emitter.constant(0, F32), [size_of(x, 1), self.units])
        initial = [self.own(operand, order) or zeros for operand in ((5, 6) if node.kind == "LSTM" else (5,))]
        lengths = unsqueezed(node.input(4).to(I32), 1) if node.has(4) else None

        def trip(step: Array, _: Array | None, states: Sequence[Array]) -> list[Array]:
            time = scalar(emitter, length - 1) - step if backwards else step
            after = self.advance(gathered(fed, time), states)
            if lengths is None:
                return [*after, after[0]]
            is_live = time < lengths
            return [*map(is_live.select, after, states), is_live.select(after[0], 0)]

        shape = (x.shape[1], self.units)
        *final, y = collecting_loop(
            emitter, length, None, initial, [shape] * len(initial), [Row(F32, shape)], trip
        )
        if lengths is not None:  # as in onnxruntime
            final = [(lengths > 0).select(state, 0) for state in final]
        return [sliced(y, {0: slice(None, None, -1)}) if backwards else y, *final]


@lowers(*_DEFAULTS)
def recurrent(node: Node) -> list[Result]:
    order, direction = (1, 0, 2) if node.attr("layout") else None, node.attr("direction")
    ways = {"forward": [False], "reverse": [True]}.get(direction, [False, True])
    x = node.input(0, order)
    steps, *states = zip(*(_Direction(node, index).run(x, order, way) for index, way in enumerate(ways)))
    y = concatenated([unsqueezed(each, 1) for each in steps], 1)
    final = [concatenated([unsqueezed(each, 0) for each in state]) for state in states]
    return [transposed(y, (2, 0, 1, 3)), *(transposed(s, order) for s in final)] if order else [y, *final]
