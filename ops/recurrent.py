"""RNN, GRU and LSTM. The input's part of every step is one matrix product, made beforehand."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..values import dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .activations import FUNCTIONS
from .catalog import add_trait, kernel, shape_rule
from .checks import check_choice, check_rank, same_shape
from .matmul import matrix_product
from .precision import like, widened
from .traits import Trait

__all__: list[str] = []

Activation = Callable[[Array], Array]
State = tuple[Array, ...]

_DIRECTIONS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}

# By lower-case name: the function, and the defaults of the alpha and beta that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Array], dict[str, float]]] = {
    "affine": (lambda x, alpha, beta: alpha * x + beta, {"alpha": 1.0, "beta": 0.0}),
    "elu": (FUNCTIONS["Elu"], {"alpha": 1.0}),
    "hardsigmoid": (FUNCTIONS["HardSigmoid"], {"alpha": 0.2, "beta": 0.5}),
    "leakyrelu": (FUNCTIONS["LeakyRelu"], {"alpha": 0.01}),
    "relu": (lambda x: np.maximum(x, 0), {}),
    "scaledtanh": (lambda x, alpha, beta: alpha * np.tanh(beta * x), {"alpha": 1.0, "beta": 1.0}),
    "sigmoid": (FUNCTIONS["Sigmoid"], {}),
    "softplus": (FUNCTIONS["Softplus"], {}),
    "softsign": (FUNCTIONS["Softsign"], {}),
    "tanh": (np.tanh, {}),
    "thresholdedrelu": (FUNCTIONS["ThresholdedRelu"], {"alpha": 1.0}),
}

add_trait(Trait.WEIGHTED_SUM, "GRU", "LSTM", "RNN")


class Cell(NamedTuple):
    """The parameters of one direction. `recurrence` is [hidden, gates * hidden]."""

    recurrence: Array
    bias: Array
    peepholes: Array | None
    functions: Sequence[Activation]
    attributes: Mapping[str, Any]

    def gate(self, index: int, x: Array) -> Array:
        limit = self.attributes.get("clip")
        return self.functions[index](x if limit is None else x.clip(-limit, limit))


def _rnn_step(cell: Cell, x: Array, h: Array) -> State:
    return (cell.gate(0, x + h @ cell.recurrence + cell.bias),)


def _gru_step(cell: Cell, x: Array, h: Array) -> State:
    n = h.shape[1]
    gates = cell.gate(0, x[:, : 2 * n] + h @ cell.recurrence[:, : 2 * n] + cell.bias[: 2 * n])
    update, reset, weights, bias = gates[:, :n], gates[:, n:], cell.recurrence[:, 2 * n :], cell.bias[2 * n :]
    memory = (
        reset * (h @ weights + bias)
        if cell.attributes.get("linear_before_reset")
        else (reset * h) @ weights + bias
    )
    return ((1 - update) * cell.gate(1, x[:, 2 * n :] + memory) + update * h,)


def _lstm_step(cell: Cell, x: Array, h: Array, c: Array) -> State:
    n, total = h.shape[1], x + h @ cell.recurrence + cell.bias
    if cell.peepholes is None:
        gates = cell.gate(0, total[:, : 3 * n])
        enter, leave, keep = gates[:, :n], gates[:, n : 2 * n], gates[:, 2 * n :]
    else:
        enter, leave, keep = (
            cell.gate(0, total[:, :n] + cell.peepholes[:n] * c),
            total[:, n : 2 * n],
            cell.gate(0, total[:, 2 * n : 3 * n] + cell.peepholes[2 * n :] * c),
        )
    c = (1 - enter if cell.attributes.get("input_forget") else keep) * c + enter * cell.gate(
        1, total[:, 3 * n :]
    )
    if cell.peepholes is not None:
        leave = cell.gate(0, leave + cell.peepholes[n : 2 * n] * c)
    return leave * cell.functions[2](c), c


class Network(NamedTuple):
    step: Callable[..., State]
    gates: int
    states: int
    activations: tuple[str, ...]


_NETWORKS = {
    "RNN": Network(_rnn_step, 1, 1, ("Tanh",)),
    "GRU": Network(_gru_step, 3, 1, ("Sigmoid", "Tanh")),
    "LSTM": Network(_lstm_step, 4, 2, ("Sigmoid", "Tanh", "Tanh")),
}


def _activations(network: Network, directions: int, attributes: Mapping[str, Any]) -> list[Activation]:
    """Those that take an alpha or a beta use up the given ones in turn."""
    names = attributes.get("activations") or network.activations * directions
    if len(names) < (count := len(network.activations) * directions):
        raise InvalidModelError(f"activations must have {count} entries, not {len(names)}")
    given = {key: iter(attributes.get(f"activation_{key}", ())) for key in ("alpha", "beta")}
    functions: list[Activation] = []
    for name in names:
        check_choice("an activation", name.lower(), _ACTIVATIONS)
        function, defaults = _ACTIVATIONS[name.lower()]
        functions.append(
            partial(function, **{key: next(given[key], value) for key, value in defaults.items()})
        )
    return functions


def _unrolled(
    step: Callable[..., State],
    inputs: Array,
    state: State,
    lengths: Array | None,
    backwards: bool,
    out: Array,
) -> State:
    """Fills `out`, which is [steps, batch, hidden] and zero, and returns the last state."""
    for time in range(len(inputs))[:: -1 if backwards else 1]:
        new = step(inputs[time], *state)
        if lengths is None:
            state, out[time] = new, new[0]
        else:
            running = time < lengths[:, None]
            state = tuple(np.where(running, after, before) for after, before in zip(new, state))
            np.copyto(out[time], new[0], where=running)
    return state if lengths is None else tuple(np.where(lengths[:, None] > 0, part, 0) for part in state)


def _run(
    network: Network, operands: Sequence[Array | None], attributes: Mapping[str, Any]
) -> tuple[Array, ...]:
    given, *rest = [*operands, *[None] * (8 - len(operands))]
    w, r, bias, lengths, *initial, peepholes = (part if part is None else widened(part) for part in rest)
    assert given is not None and w is not None and r is not None
    order = (1, 0, 2) if attributes.get("layout") else (0, 1, 2)
    x, directions = widened(given).transpose(order), _DIRECTIONS[attributes.get("direction", "forward")]
    (steps, batch, _), hidden = x.shape, r.shape[2]
    if lengths is not None and ((lengths < 0) | (lengths > steps)).any():
        raise InvalidModelError(f"sequence_lens must be between 0 and {steps}")
    biases = (
        np.zeros((len(directions), 2, w.shape[1]), x.dtype) if bias is None else bias.reshape(len(w), 2, -1)
    )
    zeros = np.zeros((len(directions), batch, hidden), x.dtype)
    starts = [zeros if part is None else part.transpose(order) for part in initial[: network.states]]
    functions = _activations(network, len(directions), attributes)
    y, ends = np.zeros((steps, *zeros.shape), x.dtype), []
    for index, backwards in enumerate(directions):
        own = functions[index * len(network.activations) :]
        cell = Cell(
            r[index].T, biases[index, 1], None if peepholes is None else peepholes[index], own, attributes
        )
        inputs = matrix_product(x, w[index].T) + biases[index, 0]
        state = tuple(start[index] for start in starts)
        ends.append(_unrolled(partial(network.step, cell), inputs, state, lengths, backwards, y[:, index]))
    y = y.transpose(2, 0, 1, 3) if attributes.get("layout") else y
    return like(y, given), *(like(np.stack(parts).transpose(order), given) for parts in zip(*ends))


def _shapes(
    network: Network, operands: Sequence[Fact | None], attributes: Mapping[str, Any]
) -> tuple[Fact, ...]:
    x, w, r, bias, _, *initial, _ = [*operands, *[None] * (8 - len(operands))]
    assert x is not None and w is not None and r is not None
    direction, layout = attributes.get("direction", "forward"), attributes.get("layout", 0)
    check_choice("direction", direction, _DIRECTIONS)
    check_choice("layout", layout, (0, 1))
    directions = len(_DIRECTIONS[direction])
    _activations(network, directions, attributes)
    for name, part in (("X", x), ("W", w), ("R", r)):
        check_rank(name, part, 3)
    steps, batch, width = x.shape or (dim.fresh(), dim.fresh(), dim.fresh())
    steps, batch = (batch, steps) if layout else (steps, batch)
    hidden = attributes.get("hidden_size") or (
        r.shape[2] if r.shape else w.shape[1] // network.gates if w.shape else dim.fresh()
    )
    rows, state = (
        network.gates * hidden,
        (batch, directions, hidden) if layout else (directions, batch, hidden),
    )
    for name, part, wanted in (("W", w, (rows, width)), ("R", r, (rows, hidden)), ("B", bias, (2 * rows,))):
        if part is not None and part.shape is not None:
            same_shape(part.shape, (directions, *wanted), f"{name} and what the network needs")
    for part in initial:
        if part is not None and part.shape is not None:
            state = same_shape(state, part.shape, "the state and its initial value")
    y = (state[0], steps, *state[1:]) if layout else (steps, *state)
    return tensor(x.dtype, y), *[tensor(x.dtype, state)] * network.states


def _define(kind: str, network: Network) -> None:
    @shape_rule(kind, since=7)
    def recurrent_shape(*operands: Fact | None, **attributes: Any) -> tuple[Fact, ...]:
        return _shapes(network, operands, attributes)

    @kernel(kind, since=7)
    def recurrent(*operands: Array | None, **attributes: Any) -> tuple[Array, ...]:
        return _run(network, operands, attributes)


for _kind, _network in _NETWORKS.items():
    _define(_kind, _network)
