"""Says how two results differ, element by element."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..values.dtypes import from_numpy
from ..values.tensor import Array

TOLERANCE = 1e-3
"""The share of its own size by which a float32 or float64 element may be off."""

_SMALL_SHARE = 0.1
_LAST_BITS = 8
_LONG_AXIS = 8


def difference(want: Any, got: Any, tolerance: float | None = None) -> str | None:
    """The first place where `got` is not `want`, as words that follow the result's name, or None.

    A result is an array, a list of results, a map or None. Only floats have a tolerance, and None chooses it by
    their type. At 0 they must be equal, down to the sign of a zero. Any NaN equals any other.
    """
    if isinstance(want, list) and isinstance(got, list):
        if len(want) != len(got):
            return f"has {len(got)} members, not {len(want)}"
        found = ((n, difference(a, b, tolerance)) for n, (a, b) in enumerate(zip(want, got)))
        return next((f"{text} in member {n}" for n, text in found if text), None)
    if isinstance(want, dict) and isinstance(got, dict) and want.keys() == got.keys():
        return difference(np.array(list(want.values())), np.array([got[key] for key in want]), tolerance)
    if not isinstance(want, np.ndarray | np.generic) or not isinstance(got, np.ndarray | np.generic):
        return None if type(want) is type(got) and want == got else "differs"
    want, got = np.asarray(want), np.asarray(got)
    if (want.dtype, want.shape) != (got.dtype, got.shape):
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    return first_wrong(want, got, wrong_elements(want, got, tolerance))


def first_wrong(want: Array, got: Array, wrong: Array) -> str | None:
    """Words for the first element that the mask `wrong` marks."""
    if not np.any(wrong):
        return None
    at = np.unravel_index(np.argmax(wrong), want.shape)
    return f"is {got[at]!s} at {list(map(int, at))}, not {want[at]!s}"


def wrong_elements(want: Array, got: Array, tolerance: float | None = None) -> Array:
    """A mask of the elements that differ, for arrays of one type and shape."""
    kind = from_numpy(want.dtype).kind
    if kind == "c":
        real, imaginary = (wrong_elements(part(want), part(got), tolerance) for part in (np.real, np.imag))
        return real | imaginary
    if kind != "f":
        return np.asarray(want != got)
    with np.errstate(all="ignore"):
        a, b = want.astype(np.float64), got.astype(np.float64)
        both_nan = np.isnan(a) & np.isnan(b)
        if tolerance == 0:
            return np.asarray(~(both_nan | ((a == b) & (np.signbit(a) == np.signbit(b)))))
        return np.asarray(~(both_nan | (a == b) | (np.abs(a - b) <= _allowance(want, tolerance))))


def _allowance(want: Array, tolerance: float | None) -> Array:
    """How far each element may be off.

    A sum that nearly cancels has the error of its terms, which its neighbours show. So an element may also
    be off by a share of the small elements of the array, and by the last bits of the large ones near it.
    """
    epsilon = epsilon_of(want.dtype)
    if tolerance is None:
        tolerance = max(TOLERANCE, _LAST_BITS * epsilon)
    sizes = np.nan_to_num(np.abs(want.astype(np.float64)), nan=0.0, posinf=0.0)
    nonzero = sizes[sizes > 0]
    small = np.quantile(nonzero, _SMALL_SHARE, method="lower") if nonzero.size else 0.0
    large = sizes.max(initial=0.0)
    for axis in (axis for axis, length in enumerate(sizes.shape) if length >= _LONG_AXIS):
        large = np.minimum(large, sizes.max(axis, keepdims=True))
    return tolerance * (sizes + np.minimum(small, large)) + min(tolerance, _LAST_BITS * epsilon) * large


def epsilon_of(dtype: np.dtype[Any]) -> float:
    if dtype.kind == "f" and dtype.isbuiltin != 2:
        return float(np.finfo(dtype).eps)
    import ml_dtypes

    return float(ml_dtypes.finfo(dtype).eps)
