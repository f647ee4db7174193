"""Elementwise functions of real numbers: the elementary ones, and activations."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import broadcast_onto, broadcast_shapes, check_choice, same_shape
from .erf import erf
from .precision import as_real, like, widened
from .traits import Trait

__all__ = ["FUNCTIONS", "sigmoid"]


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def _gelu(x: Array, approximate: str) -> Array:
    if approximate == "tanh":
        return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return 0.5 * x * (1 + erf(np.asarray(x * math.sqrt(0.5))))


def _swish(x: Array, alpha: float) -> Array:
    return x * sigmoid(alpha * x)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atanh": np.arctanh,
    "Ceil": np.ceil,
    "Celu": lambda x, alpha: np.maximum(x, 0) + np.minimum(alpha * np.expm1(x / alpha), 0),
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Elu": lambda x, alpha: np.where(x < 0, alpha * np.expm1(x), x),
    "Erf": erf,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Floor": np.floor,
    "Gelu": _gelu,
    "HardSigmoid": lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1),
    "HardSwish": lambda x: x * np.clip(x * (1 / 6) + 0.5, 0, 1),
    "LeakyRelu": lambda x, alpha: np.where(x < 0, alpha * x, x),
    "Log": np.log,
    "Log1p": np.log1p,
    "Mish": lambda x: x * np.tanh(_softplus(x)),
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    "Selu": lambda x, alpha, gamma: gamma * np.where(x > 0, x, alpha * np.expm1(x)),
    "Shrink": lambda x, bias, lambd: np.where(x < -lambd, x + bias, np.where(x > lambd, x - bias, 0)),
    "Sigmoid": sigmoid,
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Softplus": _softplus,
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "Sqrt": np.sqrt,
    "Swish": _swish,
    "Tan": np.tan,
    "Tanh": np.tanh,
    "ThresholdedRelu": lambda x, alpha: np.where(x > alpha, x, 0),
}
"""By operator, a function of a float32 or float64 array and of the attributes."""


def _define(kind: str, compute: Callable[..., Any]) -> None:
    @kernel(kind)
    def apply(x: Array, **attributes: Any) -> Array:
        attributes.pop("consumed_inputs", None)  # a hint of opset 1, with no meaning
        return like(compute(as_real(x), **attributes), x)


for _kind, _compute in FUNCTIONS.items():
    _define(_kind, _compute)

add_trait(Trait.ELEMENTWISE, *FUNCTIONS)


@shape_rule(*FUNCTIONS)
def function_shape(x: Fact, *, approximate: str = "none") -> Fact:
    check_choice("approximate", approximate, ("none", "tanh"))
    return x.bare()


@shape_rule("SwiGLU", "GeGLU")
def gated_shape(a: Fact, b: Fact, *, approximate: str = "none") -> Fact:
    check_choice("approximate", approximate, ("none", "tanh"))
    if a.shape is None or b.shape is None:
        return tensor(a.dtype or b.dtype, b.shape if a.shape is None else a.shape)
    return tensor(a.dtype or b.dtype, same_shape(a.shape, b.shape, "A and B"))


@kernel("SwiGLU")
def swiglu(a: Array, b: Array, *, alpha: float = 1.0) -> Array:
    same_shape(a.shape, b.shape, "A and B")
    return like(_swish(widened(a), alpha) * widened(b), a)


@kernel("GeGLU")
def geglu(a: Array, b: Array, *, approximate: str = "none") -> Array:
    same_shape(a.shape, b.shape, "A and B")
    return like(_gelu(widened(a), approximate) * widened(b), a)


@shape_rule("PRelu", since=7)
def prelu_shape(x: Fact, slope: Fact, *, by_the_standard: bool = False) -> Fact:
    """The standard stretches only the slope, but onnxruntime both. Text without an opset is for no runtime."""
    if slope.shape is None:
        return x.bare()
    if slope.rank > x.rank or by_the_standard:
        broadcast_onto(x.dims, "the slope", slope)
    if by_the_standard:
        sizes = zip(x.dims, broadcast_shapes(x.dims, slope.dims))
        return tensor(x.dtype or slope.dtype, [own if isinstance(own, int) else wide for own, wide in sizes])
    return tensor(x.dtype or slope.dtype, broadcast_shapes(x.dims, slope.dims))


@kernel("PRelu", since=7)
def prelu(x: Array, slope: Array) -> Array:
    wide = widened(x)
    return like(np.where(wide < 0, wide * widened(slope), wide), x)
