"""Tuned kernels for reading a detector's scores. They give the same bits as the plain ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..values.tensor import Array
from .tuning import Deferred

__all__ = ["WRAPPERS", "best_product"]

_MANY_SCORES = 1 << 16
_SHORT_ROWS = range(
    16, 512
)  # NumPy starts a loop for each row; the compiled kernel reads 16 scores at a time
_SHORT_VECTOR = 512
_ROW_MAXIMA = Deferred("row_maxima")
_UNSCALED = np.ones((1, 1), np.float32)


def _row_maxima(x: Array, factors: Array | None) -> Array:
    """The greatest of `x * factors` in each row, with the last axis kept. `factors` has one for each row."""

    def plain(rows: Any = ...) -> Array:
        return (x[rows] if factors is None else x[rows] * factors[rows]).max(-1, keepdims=True)

    suits = x.ndim <= 3 and x.size >= _MANY_SCORES and x.shape[-1] in _SHORT_ROWS and x.strides[-1] == 4
    if not suits:
        return plain()
    if (kernel := _ROW_MAXIMA.kernel()) is None:
        return _ROW_MAXIMA.timed(plain)
    rows = x if x.ndim == 3 else x[None]
    best = np.empty(rows.shape[:2], np.float32)
    scale = np.broadcast_to(_UNSCALED, best.shape) if factors is None else factors.reshape(best.shape)
    is_plain = kernel(rows, scale, best)
    best = best.reshape(*x.shape[:-1], 1)
    if not is_plain:  # which zero or NaN wins is NumPy's choice
        odd = ((best == 0) | ~np.isfinite(best))[..., 0]
        best[odd] = plain(odd)
    return best


def best_product(x: Array, factors: Array, keepdims: int) -> Array:
    """ReduceMax(x * factors) on the last axis, on which `factors` has size 1 and `x` has not size 0."""
    if factors.shape[:-1] == x.shape[:-1]:
        best = _row_maxima(x, factors)
    else:
        best = (x * factors).max(-1, keepdims=True)
    return best if keepdims else best[..., 0]


def _tuned_reduce_max(plain: Callable[..., Array]) -> Callable[..., Array]:
    def reduce_max(x: Array, axes: Array | None = None, *, keepdims: int = 1, **others: Any) -> Array:
        if axes is None and not keepdims and x.size and x.dtype == np.float32 and not any(others.values()):
            return np.asarray(x.max())
        if (
            x.size < _MANY_SCORES
            or x.dtype != np.float32
            or axes is None
            or x.ndim < 2
            or axes.tolist() not in ([-1], [x.ndim - 1])
        ):
            return plain(x, axes, keepdims=keepdims, **others)
        best = _row_maxima(x, None)
        return best if keepdims else best[..., 0]

    return reduce_max


def _tuned_non_zero(plain: Callable[..., Array]) -> Callable[..., Array]:
    def non_zero(x: Array) -> Array:
        if x.dtype != np.bool_ or not x.ndim or not x.size:
            return plain(x)
        places = (
            x.ravel().nonzero()[0].astype(np.int64, copy=False)
        )  # NumPy skips runs of zeros only in a vector
        return places[None] if x.ndim == 1 else np.array(np.unravel_index(places, x.shape), np.int64)

    return non_zero


def _tuned_top_k(plain: Callable[..., Any]) -> Callable[..., Any]:
    def top_k(x: Array, k: Array, *, largest: int = 1, **others: Any) -> tuple[Array, Array]:
        count = k.item()
        if (
            x.ndim != 1
            or x.dtype.char not in "flq"
            or not 0 <= count <= len(x) <= max(4 * count, _SHORT_VECTOR)
        ):
            return plain(x, k, largest=largest, **others)
        keys = x if not largest else -x if x.dtype.kind == "f" else ~x
        places = keys.argsort(kind="stable")[:count].astype(np.int64, copy=False)
        return x[places], places

    return top_k


def _tuned_gather(plain: Callable[..., Array]) -> Callable[..., Array]:
    def gather(x: Array, indices: Array, *, axis: int = 0) -> Array:
        if indices.ndim and x.ndim and x.flags.c_contiguous:
            return x.take(indices, axis)
        return x[indices] if indices.ndim and x.ndim and not axis else plain(x, indices, axis=axis)

    return gather


def _tuned_gather_nd(plain: Callable[..., Array]) -> Callable[..., Array]:
    def gather_nd(x: Array, indices: Array, *, batch_dims: int = 0) -> Array:
        if batch_dims or indices.ndim != 2 or not indices.size:
            return plain(x, indices, batch_dims=batch_dims)
        return x[tuple(indices.T)]

    return gather_nd


def _tuned_pad(plain: Callable[..., Array]) -> Callable[..., Array]:
    def pad(x: Array, pads: Array, *more: Any, mode: str = "constant", **others: Any) -> Array:
        amounts = pads.tolist()
        if (
            more
            or others
            or mode != "constant"
            or x.dtype.kind not in "fi"
            or len(amounts) != 2 * x.ndim
            or min(amounts, default=-1) < 0
        ):
            return plain(x, pads, *more, mode=mode, **others)
        result = np.zeros(
            [size + amounts[axis] + amounts[axis + x.ndim] for axis, size in enumerate(x.shape)], x.dtype
        )
        result[tuple(slice(start, start + size) for start, size in zip(amounts, x.shape))] = x
        return result

    return pad


WRAPPERS: dict[str, Callable[[Callable[..., Any]], Callable[..., Any]]] = {
    "Gather": _tuned_gather,
    "GatherND": _tuned_gather_nd,
    "NonZero": _tuned_non_zero,
    "Pad": _tuned_pad,
    "ReduceMax": _tuned_reduce_max,
    "TopK": _tuned_top_k,
}
