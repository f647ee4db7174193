"""The error function in float32, as a quotient of polynomials that the compiler can vectorise."""

from typing import Any

import numpy as np
from numba import float32

from ...values.tensor import Array
from .compiler import entry_point, given, inlined, result

__all__ = ["erf"]

# erf(x) / x in powers of x * x, highest first: a minimax fit on [0, 4] with a relative error of 2.5e-8.
_ABOVE = tuple(
    np.array(
        [1.98680951e-06, 0.000284560029, 0.0038831243, 0.0531010708, 0.193540065, 1.12837914], np.float32
    )
)
_BELOW = tuple(
    np.array([3.74201471e-05, 0.00118551599, 0.0152068144, 0.11534792, 0.504852974, 1], np.float32)
)
_SATURATION = np.float32(3.92)  # from here on, erf rounds to 1
_ONE = np.float32(1)


@inlined
def _polynomial(c: tuple[Any, ...], u: Any) -> Any:
    return ((((c[0] * u + c[1]) * u + c[2]) * u + c[3]) * u + c[4]) * u + c[5]


@entry_point(given(float32, 1), result(float32, 1))
def erf(x: Array, out: Array) -> None:
    for i in range(len(x)):
        size = abs(x[i])
        value = size * _polynomial(_ABOVE, size * size) / _polynomial(_BELOW, size * size)
        out[i] = np.copysign(_ONE if (size >= _SATURATION) | (value > _ONE) else value, x[i])
