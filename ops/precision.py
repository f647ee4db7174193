"""Kernels compute on floats narrower than 32 bits in float32, and round once at the end."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..values import dtypes
from ..values.tensor import Array

__all__ = ["as_real", "largest_finite", "like", "widened"]


def widened(x: Array) -> Array:
    """`x` in a type that NumPy computes well with. Native integers stay as they are."""
    if x.dtype.char in "fd":
        return x
    dtype = dtypes.from_numpy(x.dtype)
    if dtype.is_float:
        return x.astype(np.float32)
    return x if dtype.is_native else x.astype(np.int8)


def as_real(x: Array) -> Array:
    """`x` as float32 or float64."""
    x = widened(x)
    return x if x.dtype.kind == "f" else x.astype(np.float64)


def largest_finite(dtype: np.dtype[Any]) -> Any:
    """As a scalar of that type. None unless it is a float type."""
    known = dtypes.from_numpy(dtype)
    if not known.is_float:
        return None
    if known.is_native:
        return np.finfo(dtype).max
    import ml_dtypes

    return ml_dtypes.finfo(dtype).max


def like(result: Any, x: Array) -> Array:
    """`result`, which may be a NumPy scalar, as an array of the type of `x`."""
    return np.asarray(result).astype(x.dtype, copy=False)
