"""A depthwise convolution over two axes.

Each padded plane is split by the remainders of its coordinates modulo the strides. Every tap then
reads one contiguous run of memory, whatever the stride, and however short the rows are.
"""

import numpy as np
from numba import float32, int64, types

from ...values.tensor import Array
from .compiler import entry_point, given, inlined, result

__all__ = ["depthwise"]

Pair = tuple[int, int]

_PAIR = types.UniTuple(int64, 2)
_RUN = 2048  # sums kept at a time, so that they stay in the first cache


@inlined
def _spread(plane: Array, phases: Array, strides: Pair, pads: Pair) -> None:
    """Copies a plane into [row phase, column phase, row, column]. The border stays as it is."""
    height, width = plane.shape
    for phase in range(strides[1]):
        first = (phase - pads[1]) % strides[1]
        start = (first + pads[1]) // strides[1]
        count = min((width - first + strides[1] - 1) // strides[1], phases.shape[3] - start)
        for row_phase in range(strides[0]):
            top = (row_phase - pads[0]) % strides[0]
            at = (top + pads[0]) // strides[0]
            for row in range(min((height - top + strides[0] - 1) // strides[0], phases.shape[2] - at)):
                source, target = (
                    plane[top + row * strides[0], first:],
                    phases[row_phase, phase, at + row, start:],
                )
                if strides[1] == 1:
                    for column in range(count):
                        target[column] = source[column]
                else:
                    for column in range(count):
                        target[column] = source[np.uintp(column * strides[1])]


@inlined
def _accumulate(sums: Array, values: Array, offsets: Array, weights: Array) -> None:
    whole = len(offsets) // 4 * 4
    for tap in range(0, whole, 4):
        a, b, c, d = (
            values[offsets[tap] :],
            values[offsets[tap + 1] :],
            values[offsets[tap + 2] :],
            values[offsets[tap + 3] :],
        )
        p, q, r, s = weights[tap], weights[tap + 1], weights[tap + 2], weights[tap + 3]
        for i in range(len(sums)):
            sums[i] += (a[i] * p + b[i] * q) + (c[i] * r + d[i] * s)
    for tap in range(whole, len(offsets)):
        a, p = values[offsets[tap] :], weights[tap]
        for i in range(len(sums)):
            sums[i] += a[i] * p


@entry_point(
    given(float32, 4), given(float32, 2), given(float32, 1), _PAIR, _PAIR, _PAIR, _PAIR, result(float32, 4)
)
def depthwise(
    x: Array, w: Array, bias: Array, kernel: Pair, strides: Pair, dilations: Pair, pads: Pair, out: Array
) -> None:
    """`w` is [channels, taps], and `pads` are those before each axis."""
    rows, columns = out.shape[2:]
    height = rows + (kernel[0] - 1) * dilations[0] // strides[0]
    pitch = columns + (kernel[1] - 1) * dilations[1] // strides[1]
    # A spare row lets the last run read past its end.
    phases = np.zeros((strides[0], strides[1], height + 1, pitch), np.float32)
    values, offsets = phases.reshape(-1), np.empty(w.shape[1], np.int64)
    for tap in range(len(offsets)):
        down, across = tap // kernel[1] * dilations[0], tap % kernel[1] * dilations[1]
        phase = down % strides[0] * strides[1] + across % strides[1]
        offsets[tap] = (phase * (height + 1) + down // strides[0]) * pitch + across // strides[1]
    band = max(_RUN // pitch, 1)
    sums = np.empty(band * pitch, np.float32)
    for image in range(x.shape[0]):
        for channel in range(x.shape[1]):
            _spread(x[image, channel], phases, strides, pads)
            for top in range(0, rows, band):
                count, start = min(band, rows - top), bias[channel]
                for i in range(count * pitch):
                    sums[i] = start
                _accumulate(sums[: count * pitch], values[top * pitch :], offsets, w[channel])
                for row in range(count):
                    source, target = sums[row * pitch :], out[image, channel, top + row]
                    for column in range(columns):
                        target[column] = source[column]
