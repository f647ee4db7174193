"""Tuned kernels for the layers that networks spend their time in.

Small operands take the NumPy kernel, so that a small model never waits for Numba. The choice
depends on shapes alone: the same inputs always give the same bits.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..values.tensor import Array
from .tuning import compiled

__all__ = ["PREPARED", "WRAPPERS"]

_DEPTHWISE_PRODUCTS = 1 << 17
_ERF_ELEMENTS = 1 << 13
_PANEL_ELEMENTS = range(1 << 16, 1 << 24)  # a smaller matrix gains nothing, and a larger is not worth a copy
_PANEL_WIDTH = 32
_PANEL_ROWS = range(2, 33)


class Weights:
    """A constant matrix. BLAS would repack it for every product, which for few rows is most of the work."""

    def __init__(self, array: Array) -> None:
        self.array = array

    @staticmethod
    def of(array: Array) -> Weights | Array:
        suits = array.ndim == 2 and array.dtype == np.float32 and array.size in _PANEL_ELEMENTS
        return Weights(array) if suits and array.shape[1] % _PANEL_WIDTH == 0 else array

    @cached_property
    def matrix(self) -> Array:
        return self.array.astype(np.float32, copy=False)

    @cached_property
    def panels(self) -> Array:
        panels = self.array.reshape(len(self.array), -1, _PANEL_WIDTH).transpose(1, 0, 2)
        return np.ascontiguousarray(panels, np.float32)

    def product(self, a: Array) -> Array:
        rows, columns = math.prod(a.shape[:-1]), self.array.shape[1]
        left = a.reshape(rows, a.shape[-1])
        if rows not in _PANEL_ROWS or a.shape[-1] != len(self.array) or columns % _PANEL_WIDTH:
            return (left @ self.matrix).reshape(*a.shape[:-1], columns)
        result = np.empty((rows, columns // _PANEL_WIDTH, _PANEL_WIDTH), np.float32)
        np.matmul(np.ascontiguousarray(left), self.panels, out=result.transpose(1, 0, 2))
        return result.reshape(*a.shape[:-1], columns)


def _tuned_matmul(plain: Callable[..., Array]) -> Callable[..., Array]:
    def matmul(a: Array, b: Array | Weights) -> Array:
        return b.product(a) if isinstance(b, Weights) else plain(a, b)

    return matmul


def _tuned_conv(plain: Callable[..., Array]) -> Callable[..., Array]:
    from ..ops.convolution import conv_geometry

    def conv(x: Array, w: Array, bias: Array | None = None, **attributes: Any) -> Array:
        if not (
            x.dtype == np.float32 and x.ndim == w.ndim and x.ndim in (3, 4) and w.shape[:2] == (x.shape[1], 1)
        ):
            return plain(x, w, bias, **attributes)
        window, counts = conv_geometry(x.shape, w.shape, attributes)
        fits = x.size and (bias is None or bias.shape == w.shape[:1])
        is_large = len(x) * w.size * math.prod(counts) >= _DEPTHWISE_PRODUCTS
        if not (fits and is_large and (depthwise := compiled("depthwise"))):
            return plain(x, w, bias, **attributes)
        flat = (1,) * (2 - window.rank)
        result = np.empty((*x.shape[:2], *flat, *counts), np.float32)
        depthwise(
            _packed(x).reshape(*x.shape[:2], *flat, *x.shape[2:]),
            _packed(w).reshape(len(w), -1),
            np.zeros(len(w), np.float32) if bias is None else _packed(bias),
            *((*flat, *sizes) for sizes in (window.kernel, window.strides, window.dilations)),
            (0, *window.pads[: window.rank])[-2:],
            result,
        )
        return result.reshape(*x.shape[:2], *counts)

    return conv


def _packed(x: Array) -> Array:
    return np.require(x, np.float32, ["C", "A"])


def _compiled_erf(x: Array) -> Array | None:
    if x.dtype != np.float32 or x.size < _ERF_ELEMENTS or not (erf := compiled("erf")):
        return None
    result = np.empty(x.shape, np.float32)
    erf(_packed(x).reshape(-1), result.reshape(-1))
    return result


def _tuned_erf(plain: Callable[..., Array]) -> Callable[..., Array]:
    def erf(x: Array) -> Array:
        result = _compiled_erf(x)
        return plain(x) if result is None else result

    return erf


def _tuned_gelu(plain: Callable[..., Array]) -> Callable[..., Array]:
    def gelu(x: Array, *, approximate: str = "none") -> Array:
        is_exact = approximate == "none" and x.dtype == np.float32
        result = _compiled_erf(x * np.float32(math.sqrt(0.5))) if is_exact else None
        if result is None:
            return plain(x, approximate=approximate)
        result += 1
        result *= 0.5
        result *= x
        return result

    return gelu


WRAPPERS: dict[str, Callable[[Callable[..., Array]], Callable[..., Array]]] = {
    "Conv": _tuned_conv,
    "Erf": _tuned_erf,
    "Gelu": _tuned_gelu,
    "MatMul": _tuned_matmul,
}
"""By operator, what makes its tuned kernel from the plain one, to which it leaves the other cases."""

PREPARED: dict[str, tuple[int, Callable[[Array], Any]]] = {"MatMul": (1, Weights.of)}
"""By operator, an operand that its tuned kernel takes in another form if it is a constant."""
