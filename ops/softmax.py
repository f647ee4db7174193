"""Softmax and its relatives. Before opset 13 they work on all axes from `axis` on, as if flattened."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..values.fact import Fact
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import normalize_axis
from .precision import like, widened

__all__ = ["SHORT_ROW", "log_softmax", "softmax"]

SHORT_ROW = 64
"""The standard's definition rounds float16 at each step. Longer rows would lose too much, and are widened."""


def softmax(x: Array, axis: int) -> Array:
    result = x - x.max(axis, keepdims=True, initial=-np.inf)
    np.exp(result, out=result)
    result /= result.sum(axis, keepdims=True)
    return result


def log_softmax(x: Array, axis: int) -> Array:
    """For float32 and float64."""
    result = x - x.max(axis, keepdims=True, initial=-np.inf)
    # Leaving the peak's 1 out of the sum keeps a log-probability near 0 accurate.
    peaks = result == 0
    others = (np.exp(result) - peaks).sum(axis, keepdims=True)
    result -= np.log1p(others + (peaks.sum(axis, x.dtype, keepdims=True) - 1))
    return result


def _hardmax(x: Array, axis: int) -> Array:
    result = np.zeros_like(x)
    if x.size:
        np.put_along_axis(result, x.argmax(axis, keepdims=True), 1, axis)
    return result


@shape_rule("Softmax", "LogSoftmax", "Hardmax")
def softmax_shape(x: Fact, *, axis: int = -1) -> Fact:
    normalize_axis(axis, x.rank)
    return x.bare()


def _define(kind: str, compute: Callable[[Array, int], Array]) -> None:
    @kernel(kind)
    def normalize(x: Array, *, axis: int = -1, version: int = 13) -> Array:
        axis = normalize_axis(axis, x.ndim)
        rows = x if version >= 13 else x.reshape(*x.shape[:axis], math.prod(x.shape[axis:]))
        if kind == "Softmax" and x.dtype == np.float16 and rows.shape[axis] <= SHORT_ROW:
            return compute(rows, axis).reshape(x.shape)
        return like(compute(widened(rows), axis), x).reshape(x.shape)


_define("Softmax", softmax)
_define("LogSoftmax", log_softmax)
_define("Hardmax", _hardmax)
