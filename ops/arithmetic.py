"""Elementwise arithmetic, which also computes on sizes."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from . import integer_arithmetic as integer
from .catalog import add_trait, kernel, shape_rule
from .checks import aligned_onto, check_choice, check_single
from .contents import Interval, common_dtype, elementwise, is_countable
from .precision import as_real, largest_finite, like, widened
from .traits import Trait

_LARGEST_SYMBOLIC_POWER = 4

OnItems = Callable[..., Dim]
OnBounds = Callable[..., Interval]

add_trait(
    Trait.ELEMENTWISE,
    "Abs",
    "Add",
    "Clip",
    "Div",
    "Max",
    "Mean",
    "Min",
    "Mod",
    "Mul",
    "Neg",
    "Pow",
    "Relu",
    "Sign",
    "Sub",
    "Sum",
)
add_trait(Trait.COMMUTATIVE, "Add", "Mul", "Max", "Min", "Sum", "Mean")


def _check_divisor(b: Array) -> None:
    if not b.all():
        raise InvalidModelError("an integer is divided by zero")


def _divide(a: Array, b: Array) -> Array:
    if a.dtype.kind == "f":
        return a / b
    _check_divisor(b)
    return (a - np.fmod(a, b)) // b


def _define_unary(
    kind: str, since: int, compute: Callable[[Array], Any], on_items: OnItems, on_bounds: OnBounds
) -> None:
    @shape_rule(kind, since=since)
    def unary_shape(x: Fact) -> Fact:
        return elementwise(x.dtype, (x,), on_items, on_bounds) if is_countable(x.dtype) else x.bare()

    @kernel(kind, since=since)
    def unary(x: Array) -> Array:
        return like(compute(widened(x)), x)


def _define_binary(
    kind: str, compute: Callable[[Array, Array], Any], on_items: OnItems, on_bounds: OnBounds
) -> None:
    @shape_rule(kind, since=7)
    def binary_shape(a: Fact, b: Fact) -> Fact:
        return elementwise(a.dtype or b.dtype, (a, b), on_items, on_bounds)

    @kernel(kind, since=7)
    def binary(a: Array, b: Array) -> Array:
        return like(compute(widened(a), widened(b)), a)


def _define_extreme(kind: str, compute: np.ufunc, on_items: OnItems, on_bounds: OnBounds) -> None:
    @shape_rule(kind, since=6)
    def extreme_shape(*operands: Fact) -> Fact:
        return elementwise(common_dtype(operands), operands, lambda *row: reduce(on_items, row), on_bounds)

    @kernel(kind, since=6)
    def extreme(*operands: Array) -> Array:
        return like(reduce(compute, map(widened, operands)), operands[0])


_define_unary("Neg", 6, np.negative, lambda item: -item, integer.negation_bounds)
_define_unary("Abs", 6, np.abs, integer.absolute, integer.absolute_bounds)
_define_unary("Sign", 9, np.sign, integer.sign, integer.sign_bounds)
_define_unary(
    "Relu",
    6,
    lambda x: np.maximum(x, x.dtype.type(0)),
    lambda item: dim.maximum(item, 0),
    lambda bounds: integer.maximum_bounds(bounds, (0, 0)),
)
_define_binary("Add", np.add, operator.add, integer.sum_bounds)
_define_binary("Sub", np.subtract, operator.sub, integer.difference_bounds)
_define_binary("Mul", np.multiply, operator.mul, integer.product_bounds)
_define_binary("Div", _divide, integer.truncated_quotient, integer.quotient_bounds)
_define_extreme("Min", np.minimum, dim.minimum, integer.minimum_bounds)
_define_extreme("Max", np.maximum, dim.maximum, integer.maximum_bounds)


@shape_rule("Add", "Sub", "Mul", "Div", "Pow")
def aligned_shape(a: Fact, b: Fact, *, broadcast: int = 0, axis: int | None = None) -> Fact:
    return tensor(a.dtype or b.dtype, aligned_onto(a, b, broadcast, axis))


@shape_rule("Sum", "Mean", since=6)
def sum_shape(*operands: Fact) -> Fact:
    return elementwise(common_dtype(operands), operands)


@kernel("Sum", since=6)
def sum_of(*operands: Array) -> Array:
    return like(reduce(np.add, map(widened, operands)), operands[0])


@kernel("Mean", since=6)
def mean_of(*operands: Array) -> Array:
    return like(reduce(np.add, map(widened, operands)) / len(operands), operands[0])


@shape_rule("Mod")
def mod_shape(a: Fact, b: Fact, *, fmod: int = 0, version: int = 13) -> Fact:
    check_choice("fmod", fmod, (0, 1))
    dtype = a.dtype or b.dtype
    if not fmod and version < 28 and dtype is not None and dtype.is_float:
        raise InvalidModelError("before opset 28, fmod must be 1 for floats")
    if fmod:
        return elementwise(dtype, (a, b), integer.truncated_remainder, integer.truncated_remainder_bounds)
    return elementwise(dtype, (a, b), integer.floored_remainder, integer.floored_remainder_bounds)


@kernel("Mod")
def mod(a: Array, b: Array, *, fmod: int = 0) -> Array:
    if a.dtype.kind in "iu":
        _check_divisor(b)
    return like((np.fmod if fmod else np.mod)(widened(a), widened(b)), a)


@shape_rule("Pow", since=7)
def pow_shape(x: Fact, y: Fact) -> Fact:
    if is_countable(x.dtype) and y.value is not None and y.value.size == 1:
        exponent = float(y.value.array.item())
        if exponent in range(_LARGEST_SYMBOLIC_POWER + 1):
            count = int(exponent)
            return elementwise(
                x.dtype,
                (x,) if y.shape == () else (x, Fact("tensor", x.dtype, y.shape, None, (count,))),
                lambda base, *_: dim.product([base] * count),
                lambda base, *_: reduce(integer.product_bounds, [base] * count, (1, 1)),
            )
    return elementwise(x.dtype, (x, y))


@kernel("Pow", since=7)
def power(x: Array, y: Array) -> Array:
    base, exponent = widened(x), widened(y)
    if exponent.size == 1 and exponent.ndim <= base.ndim and exponent.item() in (2, 3):
        return like(base * base if exponent.item() == 2 else base * base * base, x)
    if base.dtype.kind == "f" and exponent.dtype == base.dtype:
        return like(np.power(base, exponent), x)
    if base.dtype.kind != "f" and exponent.dtype.kind != "f" and (exponent >= 0).all():
        return like(np.power(base.astype(np.int64), exponent.astype(np.int64)), x)
    return like(np.power(as_real(x).astype(np.float64), exponent.astype(np.float64)), x)


@shape_rule("Clip", since=6)
def clip_shape(x: Fact, min: Fact | None = None, max: Fact | None = None) -> Fact:
    check_single("min", min)
    check_single("max", max)
    if not is_countable(x.dtype):
        return x.bare()
    for limit, on_items, on_bounds in (
        (min, dim.maximum, integer.maximum_bounds),
        (max, dim.minimum, integer.minimum_bounds),
    ):
        if limit is not None:
            scalar = limit._replace(shape=()) if limit.dtype is x.dtype else tensor(x.dtype, ())
            x = elementwise(x.dtype, (x, scalar), on_items, on_bounds)
    return x


@kernel("Clip", since=6)
def clip(x: Array, min: Array | None = None, max: Array | None = None) -> Array:
    result, largest = widened(x), largest_finite(x.dtype)
    if largest is not None:  # an omitted bound acts on an infinity
        min, max = (
            (np.asarray(-largest) if min is None else min),
            (np.asarray(largest) if max is None else max),
        )
    # Like onnxruntime, this keeps a NaN in `x` and ignores one in a limit.
    for limit, compute in ((min, np.maximum), (max, np.minimum)):
        if limit is not None and not np.isnan(scalar := widened(limit).reshape(())):
            result = compute(scalar, result)  # in this order, a zero at the limit keeps its sign
    return like(result, x)
