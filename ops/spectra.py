"""Fourier transforms, their windows, and the mel filter bank."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..values import dim, dtypes
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, tensor
from ..values.tensor import Array
from .catalog import kernel, shape_rule
from .checks import as_size, check_choice, check_rank, normalize_axis, replaced, scalar_item
from .precision import like, widened

__all__: list[str] = []

_COSINE_TERMS = {
    "HannWindow": (0.5, -0.5),
    "HammingWindow": (25 / 46, -21 / 46),
    "BlackmanWindow": (0.42, -0.5, 0.08),
}


def _as_complex(x: Array) -> Array:
    if x.shape[-1] not in (1, 2):
        raise InvalidModelError(f"the last axis must have size 1 or 2, not {x.shape[-1]}")
    wide = np.ascontiguousarray(widened(x))
    return (wide if x.shape[-1] == 1 else wide.view(f"c{2 * wide.itemsize}"))[..., 0]


def _as_pairs(spectrum: Array, x: Array) -> Array:
    return like(np.stack((np.real(spectrum), np.imag(spectrum)), -1), x)


def _signal_axis(axis: int, rank: int) -> int:
    if normalize_axis(axis, rank) == rank - 1:
        raise InvalidModelError("the last axis holds real and imaginary parts, and cannot be transformed")
    return axis % rank


def _positive(operand: Fact, name: str) -> Dim:
    item = scalar_item(operand, name)
    if dim.less(item, 1):
        raise InvalidModelError(f"{name} must be positive, not {item}")
    return as_size(item)


@shape_rule("DFT")
def dft_shape(
    x: Fact, length: Fact | None = None, axis: Fact | None = None, *, inverse: int = 0, onesided: int = 0
) -> Fact:
    if x.rank < 2:
        raise InvalidModelError(f"the input must have rank 2 or more, not {x.rank}")
    if isinstance(x.dims[-1], int):
        check_choice("the size of the last axis", x.dims[-1], (1, 2))
    to_real, chosen = bool(inverse and onesided), -2 if axis is None else scalar_item(axis, "axis")
    parts = 1 if to_real else 2
    if not isinstance(chosen, int):
        return tensor(
            x.dtype, (*(dim.fresh() if onesided or length else size for size in x.dims[:-1]), parts)
        )
    chosen = _signal_axis(chosen, x.rank)
    size = (
        _positive(length, "dft_length") if length else 2 * (x.dims[chosen] - 1) if to_real else x.dims[chosen]
    )
    return tensor(
        x.dtype, (*replaced(x.dims[:-1], chosen, size // 2 + 1 if onesided and not inverse else size), parts)
    )


@kernel("DFT")
def dft(
    x: Array, length: Array | None = None, axis: Array | None = None, *, inverse: int = 0, onesided: int = 0
) -> Array:
    chosen = _signal_axis(-2 if axis is None else axis.item(), x.ndim)
    signal, size = _as_complex(x), None if length is None else length.item()
    if inverse and onesided:
        return like(np.fft.irfft(signal, size, chosen)[..., None], x)
    spectrum = (np.fft.ifft if inverse else np.fft.fft)(signal, size, chosen)
    return _as_pairs(
        spectrum.take(range(spectrum.shape[chosen] // 2 + 1), chosen) if onesided else spectrum, x
    )


@shape_rule("STFT")
def stft_shape(
    x: Fact, step: Fact, window: Fact | None = None, length: Fact | None = None, *, onesided: int = 1
) -> Fact:
    check_rank("the signal", x, 2, 3)
    batch, samples = x.shape[:2] if x.shape else (dim.fresh(), dim.fresh())
    size = samples if length is None else _positive(length, "frame_length")
    if window is not None:
        check_rank("the window", window, 1)
        if length is None or (window.static_shape and not isinstance(size, int)):
            size = window.shape[0] if window.shape else dim.fresh()
    frames = (samples - size) // _positive(step, "frame_step") + 1
    if dim.less(samples, size):
        raise InvalidModelError(f"a frame of {size} samples is longer than the signal of {samples}")
    return tensor(x.dtype, (batch, frames, size // 2 + 1 if onesided else size, 2))


@kernel("STFT")
def stft(
    x: Array, step: Array, window: Array | None = None, length: Array | None = None, *, onesided: int = 1
) -> Array:
    signal = _as_complex(x if x.ndim == 3 else x[..., None])
    size = length.item() if length is not None else x.shape[1] if window is None else len(window)
    frames = np.lib.stride_tricks.sliding_window_view(signal, size, 1)[:, :: step.item()]
    spectrum = np.fft.fft(frames if window is None else frames * widened(window))
    return _as_pairs(spectrum[..., : size // 2 + 1] if onesided else spectrum, x)


@shape_rule(*_COSINE_TERMS)
def window_shape(size: Fact, *, output_datatype: int = 1) -> Fact:
    return tensor(dtypes.from_code(output_datatype), (as_size(scalar_item(size, "size")),))


def _cosine_window(size: int, terms: Sequence[float], periodic: int, dtype_code: int) -> Array:
    angles = 2 * np.pi * np.arange(size) / (size - (not periodic))
    total = np.asarray(terms) @ np.cos(np.arange(len(terms))[:, None] * angles)
    return total.astype(dtypes.from_code(dtype_code).numpy)


@kernel("HammingWindow", since=29)
def hamming_window(
    size: Array, *, alpha: float, beta: float, output_datatype: int = 1, periodic: int = 1
) -> Array:
    return _cosine_window(size.item(), (alpha, -beta), periodic, output_datatype)


def _define_window(kind: str, terms: Sequence[float]) -> None:
    @kernel(kind)
    def window(size: Array, *, output_datatype: int = 1, periodic: int = 1) -> Array:
        return _cosine_window(size.item(), terms, periodic, output_datatype)


for _kind, _terms in _COSINE_TERMS.items():
    _define_window(_kind, _terms)


@shape_rule("MelWeightMatrix")
def mel_matrix_shape(
    bands: Fact, length: Fact, rate: Fact, low: Fact, high: Fact, *, output_datatype: int = 1
) -> Fact:
    sizes = as_size(scalar_item(length, "dft_length")) // 2 + 1, as_size(scalar_item(bands, "num_mel_bins"))
    return tensor(dtypes.from_code(output_datatype), sizes)


@kernel("MelWeightMatrix")
def mel_matrix(
    bands: Array, length: Array, rate: Array, low: Array, high: Array, *, output_datatype: int = 1
) -> Array:
    lowest, highest = (2595 * np.log10(1 + float(edge.item()) / 700) for edge in (low, high))
    hertz = 700 * (10 ** (np.linspace(lowest, highest, bands.item() + 2, endpoint=False) / 2595) - 1)
    edges = np.floor((length.item() + 1) * hertz / rate.item())
    left, peak, right, bins = edges[:-2], edges[1:-1], edges[2:], np.arange(length.item() // 2 + 1)[:, None]
    slopes = np.where(
        bins < peak, (bins - left) / np.maximum(peak - left, 1), (right - bins) / np.maximum(right - peak, 1)
    )
    return np.where(bins == peak, 1, slopes.clip(0)).astype(dtypes.from_code(output_datatype).numpy)
