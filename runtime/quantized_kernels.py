"""Tuned kernels for dynamically quantised networks. They give the same bits as the plain ones."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..values.tensor import Array
from .network_kernels import Weights
from .tuning import compiled

__all__ = ["PANEL_COLUMNS", "PREPARED", "TILE_ROWS", "WRAPPERS"]

TILE_ROWS, PANEL_COLUMNS = 3, 24  # their sums fill most of sixteen vector registers

_ELEMENTS = range(1 << 12, 1 << 24)  # a smaller matrix gains nothing, and a larger is not worth a copy
_COMPILED_ELEMENTS = 1 << 16
_EXACT_SUM = 2**24 // 255  # the sum of a column's magnitudes up to which float32 is exact for any 8-bit row
_EXACT_DEPTH = _EXACT_SUM // 128
_LEVELS = np.float32(255)


class QuantizedWeights:
    """A constant 8-bit matrix, prepared once: for the compiled kernel, or as the floats that BLAS needs."""

    def __init__(self, array: Array) -> None:
        self.array = array
        self._middle = 128 if array.dtype == np.uint8 else 0

    @staticmethod
    def of(array: Array) -> QuantizedWeights | Array:
        suits = array.ndim == 2 and _is_8_bit(array) and array.size in _ELEMENTS
        return QuantizedWeights(array) if suits else array

    def _signed(self) -> Array:
        """The elements less `_middle`."""
        return (self.array ^ 128).view(np.int8) if self._middle else self.array

    @cached_property
    def _panels(self) -> Array:
        """Runs of `PANEL_COLUMNS` columns, padded with zeros, in which each two rows are interleaved."""
        depth, columns = self.array.shape
        padded = np.pad(self._signed(), ((0, depth % 2), (0, -columns % PANEL_COLUMNS)))
        panels = padded.reshape(len(padded) // 2, 2, -1, PANEL_COLUMNS).transpose(2, 0, 3, 1)
        return np.ascontiguousarray(panels).reshape(len(panels), -1)

    @cached_property
    def _blocks(self) -> list[tuple[slice, Weights]]:
        """Runs of rows whose products are exact in float32."""
        signed = self._signed()
        is_exact = np.abs(signed, dtype=np.int16).sum(0).max() <= _EXACT_SUM
        depth = len(signed) if is_exact else _EXACT_DEPTH
        runs = [slice(start, start + depth) for start in range(0, len(signed), depth)]
        return [(run, Weights(signed[run])) for run in runs]

    def product(self, a: Array, a_zero: Array | None, b_zero: Array | None) -> Array:
        """`a_zero` is one number, and `b_zero` one or a row. Sums wrap around in int32."""
        depth, columns = self.array.shape
        rows, zero = a.reshape(-1, depth), 0 if a_zero is None else a_zero.item()
        if rows.dtype.kind == "i":
            rows, zero = rows.view(np.uint8) ^ 128, zero + 128
        kernel = self.array.size >= _COMPILED_ELEMENTS and compiled("integer_product")
        result = self._in_integers(rows, zero, kernel) if kernel else self._in_floats(rows, zero)
        if self._middle or (b_zero is not None and np.count_nonzero(b_zero)):
            shift = np.int32(self._middle) - (0 if b_zero is None else b_zero.astype(np.int32))
            result += (rows - np.int32(zero)).sum(1, np.int32, keepdims=True) * shift
        return result.reshape(*a.shape[:-1], columns)

    def _in_floats(self, rows: Array, zero: int) -> Array:
        left = rows - np.float32(zero)
        result, *others = [block.product(left[:, run]).astype(np.int32) for run, block in self._blocks]
        return sum(others, result)

    def _in_integers(self, rows: Array, zero: int, kernel: Callable[..., None]) -> Array:
        count, panels = len(rows), self._panels
        result = np.empty((count + -count % TILE_ROWS, len(panels) * PANEL_COLUMNS), np.int32)
        kernel(np.ascontiguousarray(rows), zero, panels, result)
        return result[:count, : self.array.shape[1]]


def _is_8_bit(x: Array) -> bool:
    return x.dtype.kind in "iu" and x.itemsize == 1


def _tuned_matmul_integer(plain: Callable[..., Array]) -> Callable[..., Array]:
    def matmul_integer(
        a: Array, b: Array | QuantizedWeights, a_zero: Array | None = None, b_zero: Array | None = None
    ) -> Array:
        if not isinstance(b, QuantizedWeights):
            return plain(a, b, a_zero, b_zero)
        depth, columns = b.array.shape
        if (
            _is_8_bit(a)
            and a.shape[-1:] == (depth,)
            and (a_zero is None or (a_zero.size == 1 and a_zero.dtype == a.dtype))
            and (b_zero is None or b_zero.shape in ((), (1,), (columns,)))
        ):
            return b.product(a, a_zero, b_zero)
        return plain(a, b.array, a_zero, b_zero)

    return matmul_integer


def _tuned_dynamic_quantize(plain: Callable[..., tuple[Array, ...]]) -> Callable[..., tuple[Array, ...]]:
    def dynamic_quantize(x: Array) -> tuple[Array, ...]:
        if x.dtype != np.float32 or not x.ndim:
            return plain(x)
        lo, hi = np.minimum.reduce(x, None, initial=0), np.maximum.reduce(x, None, initial=0)
        scale = (hi - lo) / _LEVELS
        if not 0 < scale < np.inf:
            return plain(x)
        zero_point = min(round(float(-lo / scale)), 255)
        levels = x / scale
        np.rint(levels, out=levels)
        levels += zero_point
        np.minimum(np.maximum(levels, 0, out=levels), _LEVELS, out=levels)
        return levels.astype(np.uint8), np.asarray(scale), np.array(zero_point, np.uint8)

    return dynamic_quantize


WRAPPERS: dict[str, Callable[..., Callable[..., object]]] = {
    "DynamicQuantizeLinear": _tuned_dynamic_quantize,
    "MatMulInteger": _tuned_matmul_integer,
}
PREPARED = {"MatMulInteger": (1, QuantizedWeights.of)}
