"""The training optimisers. They take all the weights, then all the gradients, then each kind of state."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from ..values.errors import InvalidModelError
from ..values.fact import Fact
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import check_choice
from .contents import elementwise
from .precision import like

T = TypeVar("T")


def _per_weight(tensors: Sequence[T], kinds: int, update: Callable[..., Sequence[T]]) -> tuple[T, ...]:
    count, extra = divmod(len(tensors), kinds)
    if extra:
        raise InvalidModelError(f"{len(tensors)} tensors do not make groups of {kinds}")
    results = [update(*tensors[index::count]) for index in range(count)]
    return tuple(value for kind in zip(*results) for value in kind)


def _updated_facts(x: Fact, gradient: Fact, *states: Fact) -> list[Fact]:
    moved = [elementwise(state.dtype, (x, gradient, state)) for state in states]
    return [elementwise(x.dtype, moved), *moved]


@shape_rule("Adagrad", "Momentum")
def one_state_shape(rate: Fact, step: Fact, *tensors: Fact, mode: str = "standard") -> tuple[Fact, ...]:
    check_choice("mode", mode, ("standard", "nesterov"))
    return _per_weight(tensors, 3, _updated_facts)


@shape_rule("Adam")
def adam_shape(rate: Fact, step: Fact, *tensors: Fact) -> tuple[Fact, ...]:
    return _per_weight(tensors, 4, _updated_facts)


@kernel("Adagrad")
def adagrad(
    rate: Array, step: Array, *tensors: Array, decay_factor: float, epsilon: float, norm_coefficient: float
) -> tuple[Array, ...]:
    decayed = rate.item() / (1 + step.item() * decay_factor)

    def update(x: Array, gradient: Array, squares: Array) -> list[Array]:
        gradient = norm_coefficient * x + gradient
        squares = like(squares + gradient * gradient, squares)
        return [like(x - decayed * gradient / (np.sqrt(squares) + epsilon), x), squares]

    return _per_weight(tensors, 3, update)


@kernel("Momentum")
def momentum(
    rate: Array, step: Array, *tensors: Array, alpha: float, beta: float, mode: str, norm_coefficient: float
) -> tuple[Array, ...]:
    def update(x: Array, gradient: Array, velocity: Array) -> list[Array]:
        gradient = norm_coefficient * x + gradient
        velocity = like(alpha * velocity + (beta if step.item() > 0 else 1) * gradient, velocity)
        direction = gradient + alpha * velocity if mode == "nesterov" else velocity
        return [like(x - rate.item() * direction, x), velocity]

    return _per_weight(tensors, 3, update)


@kernel("Adam")
def adam(
    rate: Array,
    step: Array,
    *tensors: Array,
    alpha: float,
    beta: float,
    epsilon: float,
    norm_coefficient: float,
    norm_coefficient_post: float,
) -> tuple[Array, ...]:
    count = step.item()
    corrected = rate.item() * (math.sqrt(1 - beta**count) / (1 - alpha**count) if count > 0 else 1)

    def update(x: Array, gradient: Array, mean: Array, squares: Array) -> list[Array]:
        gradient = norm_coefficient * x + gradient
        mean = like(alpha * mean + (1 - alpha) * gradient, mean)
        squares = like(beta * squares + (1 - beta) * gradient * gradient, squares)
        moved = x - corrected * mean / (np.sqrt(squares) + epsilon)
        return [like((1 - norm_coefficient_post) * moved, x), mean, squares]

    return _per_weight(tensors, 4, update)
