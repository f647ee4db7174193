"""Comparisons, Boolean and bitwise operators, and Where."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.dtypes import BOOL
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import aligned_onto, check_choice
from .contents import Interval, either, elementwise, hull, truth
from .integer_arithmetic import maximum_bounds, minimum_bounds
from .precision import like, widened
from .traits import Trait


def _equal_bounds(a: Interval, b: Interval) -> Interval:
    return int(a[0] == a[1] == b[0] == b[1]), int(a[0] <= b[1] and b[0] <= a[1])


def _less_bounds(a: Interval, b: Interval) -> Interval:
    return int(a[1] < b[0]), int(a[0] < b[1])


def _not_bounds(a: Interval) -> Interval:
    return 1 - a[1], 1 - a[0]


def _xor(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) or isinstance(b, int):
        return a + b - 2 * a * b
    return 0 if a == b else truth(None)


_PREDICATES: dict[str, tuple[np.ufunc, Callable[[Dim, Dim], Dim], Callable[..., Interval]]] = {
    "Equal": (np.equal, lambda a, b: truth(dim.equal(a, b)), _equal_bounds),
    "Less": (np.less, lambda a, b: truth(dim.less(a, b)), _less_bounds),
    "Greater": (np.greater, lambda a, b: truth(dim.less(b, a)), lambda a, b: _less_bounds(b, a)),
    "LessOrEqual": (
        np.less_equal,
        lambda a, b: truth(dim.at_most(a, b)),
        lambda a, b: _not_bounds(_less_bounds(b, a)),
    ),
    "GreaterOrEqual": (
        np.greater_equal,
        lambda a, b: truth(dim.at_most(b, a)),
        lambda a, b: _not_bounds(_less_bounds(a, b)),
    ),
    "And": (np.logical_and, dim.minimum, minimum_bounds),
    "Or": (np.logical_or, dim.maximum, maximum_bounds),
    "Xor": (np.logical_xor, _xor, lambda a, b: _not_bounds(_equal_bounds(a, b))),
}


@shape_rule("And", "Or", "Xor", "Equal", "Greater", "Less")
def aligned_predicate_shape(a: Fact, b: Fact, *, broadcast: int = 0, axis: int | None = None) -> Fact:
    return tensor(BOOL, aligned_onto(a, b, broadcast, axis))


def _define_predicate(kind: str) -> None:
    compute, on_items, on_bounds = _PREDICATES[kind]

    @shape_rule(kind, since=7)
    def predicate_shape(a: Fact, b: Fact) -> Fact:
        return elementwise(BOOL, (a, b), on_items, on_bounds)

    @kernel(kind, since=7)
    def predicate(a: Array, b: Array) -> Array:
        return np.asarray(compute(widened(a), widened(b)), bool)


def _define_bitwise(kind: str, compute: np.ufunc, on_bounds: Callable[..., Interval | None]) -> None:
    @shape_rule(kind)
    def bitwise_shape(a: Fact, b: Fact) -> Fact:
        return elementwise(a.dtype or b.dtype, (a, b), None, on_bounds)

    @kernel(kind)
    def bitwise(a: Array, b: Array) -> Array:
        return like(compute(a, b), a)


def _masked_bounds(*operands: Interval) -> Interval | None:
    masks = [hi for lo, hi in operands if lo >= 0]
    return (0, min(masks)) if masks else None


def _merged_bits_bounds(a: Interval, b: Interval) -> Interval | None:
    return (0, 2 ** int(max(a[1], b[1])).bit_length() - 1) if min(a[0], b[0]) >= 0 else None


add_trait(Trait.ELEMENTWISE, *_PREDICATES, "Not", "IsInf", "IsNaN", "Where")
add_trait(Trait.ELEMENTWISE, "BitShift", "BitwiseAnd", "BitwiseNot", "BitwiseOr", "BitwiseXor")
add_trait(Trait.COMMUTATIVE, *"And Or Xor Equal BitwiseAnd BitwiseOr BitwiseXor".split())
add_trait(Trait.MOVES_DATA, "Where")


for _kind in _PREDICATES:
    _define_predicate(_kind)
_define_bitwise("BitwiseAnd", np.bitwise_and, _masked_bounds)
_define_bitwise("BitwiseOr", np.bitwise_or, _merged_bits_bounds)
_define_bitwise("BitwiseXor", np.bitwise_xor, _merged_bits_bounds)


@shape_rule("Not")
def not_shape(x: Fact) -> Fact:
    return elementwise(BOOL, (x,), lambda item: 1 - item, _not_bounds)


@shape_rule("BitwiseNot")
def bitwise_not_shape(x: Fact) -> Fact:
    return x.bare()


@kernel("Not", "BitwiseNot")
def invert(x: Array) -> Array:
    return np.asarray(~x)


@shape_rule("BitShift")
def bit_shift_shape(x: Fact, y: Fact, *, direction: str) -> Fact:
    check_choice("direction", direction, ("LEFT", "RIGHT"))
    return elementwise(x.dtype or y.dtype, (x, y))


@kernel("BitShift")
def bit_shift(x: Array, y: Array, *, direction: str) -> Array:
    # NumPy also shifts everything out for an amount that is negative or too large.
    return like((np.left_shift if direction == "LEFT" else np.right_shift)(x, y), x)


@shape_rule("IsNaN", "IsInf")
def classify_shape(x: Fact) -> Fact:
    return tensor(BOOL, x.shape)


@kernel("IsNaN")
def is_nan(x: Array) -> Array:
    return np.asarray(np.isnan(widened(x)))


@kernel("IsInf")
def is_inf(x: Array, *, detect_negative: int = 1, detect_positive: int = 1) -> Array:
    x = widened(x)
    return np.asarray(np.isinf(x) & np.where(x > 0, bool(detect_positive), bool(detect_negative)))


def _choose(condition: Dim, x: Dim, y: Dim) -> Dim:
    return x if condition == 1 else y if condition == 0 else either(x, y)


def _choice_bounds(condition: Interval, x: Interval, y: Interval) -> Interval:
    return x if condition[0] == 1 else y if condition[1] == 0 else hull((x, y))


@shape_rule("Where")
def where_shape(condition: Fact, x: Fact, y: Fact) -> Fact:
    return elementwise(x.dtype or y.dtype, (condition, x, y), _choose, _choice_bounds)


@kernel("Where")
def where(condition: Array, x: Array, y: Array) -> Array:
    return like(np.where(condition, x, y), x)
