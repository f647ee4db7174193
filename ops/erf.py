"""The error function, from Taylor series around tabulated points."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from ..values.tensor import Array

__all__ = ["erf"]

_POINTS_PER_UNIT = 256
_SATURATION = 6  # from here on, erf rounds to 1 in float64
_DEGREES = {4: 3, 8: 6}  # by item size: enough for the series to err by less than the rounding
_BLOCK = 1 << 14  # elements at a time, so that temporaries stay in the cache


@cache
def _coefficients(itemsize: int) -> Array:
    """Row n has each point's n-th Taylor coefficient, for an offset measured in table steps."""
    points = np.arange(_SATURATION * _POINTS_PER_UNIT + 1) / _POINTS_PER_UNIT
    rows = [np.array([math.erf(point) for point in points]), np.exp(-(points**2)) * (2 / math.sqrt(math.pi))]
    for n in range(_DEGREES[itemsize] - 1):  # erf'' = -2x erf'
        rows.append(-2 * (points * (n + 1) * rows[n + 1] + n * rows[n]) / ((n + 1) * (n + 2)))
    return np.array([row / _POINTS_PER_UNIT**n for n, row in enumerate(rows)], f"f{itemsize}")


def erf(x: Array) -> Array:
    """For float32 and float64."""
    rows, flat = _coefficients(x.itemsize), x.ravel()
    result = np.empty_like(flat)
    for start in range(0, flat.size, _BLOCK):
        block = flat[start : start + _BLOCK]
        offset = np.minimum(np.abs(block), _SATURATION) * _POINTS_PER_UNIT
        nearest = np.rint(offset)
        offset -= nearest
        index = nearest.astype(np.intp)  # clipped below, as that of NaN is arbitrary
        total = rows[-1].take(index, mode="clip")
        for row in rows[-2::-1]:
            total *= offset
            total += row.take(index, mode="clip")
        np.copysign(total, block, out=result[start : start + _BLOCK])
    return result.reshape(x.shape)
