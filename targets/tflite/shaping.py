"""Moves the elements of tensors. Constants are moved at once, and quantised tensors as their integers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...formats.tflite.file import Quantization
from ...formats.tflite.plan import PlannedOperator, Shape
from ...values.dtypes import I8, I32, I64, U8
from .emitter import Array, Emitter
from .kernels import KERNELS, WIDER

END = 2**31 - 1

Size = int | Array
"""A number, or an int32 vector of one element."""


def _quantized_source(x: Array) -> Array | None:
    source = x.made_by("DEQUANTIZE")
    stored = source.inputs[0] if source else None
    has_one_scale = stored and stored.quantization and stored.quantization.scale.size == 1
    return stored if stored and has_one_scale and stored.dtype in (I8, U8) else None


def dequantized(x: Array, like: Array) -> Array:
    return x.emitter.emit("DEQUANTIZE", [x], like.dtype, x.shape)


def moved(name: str, x: Array, others: Sequence[Any], shape: Sequence[int | None], **options: Any) -> Array:
    if stored := _quantized_source(x):
        return dequantized(moved(name, stored, others, shape, **options), x)
    return x.emitter.emit(name, [x, *others], x.dtype, shape, x.quantization, **options)


def weights_of(x: Array) -> Array | None:
    """The constant that `x` is, or is dequantised from."""
    source = x.made_by("DEQUANTIZE")
    stored = source.inputs[0] if source else x
    return stored if stored.data is not None else None


def _rearranged_weights(x: Array, data: Any, how: Quantization | None) -> Array:
    made = x.emitter.constant(data, quantization=how)
    return made if x.data is not None else dequantized(made, x)


def transposed(x: Array, perm: Sequence[int]) -> Array:
    perm, shape = list(perm), [x.shape[axis] for axis in perm]
    if perm == sorted(perm):
        return x
    if (weights := weights_of(x)) and weights.data is not None:
        how = weights.quantization
        how = how and how._replace(axis=perm.index(how.axis) if how.scale.size > 1 else 0)
        return _rearranged_weights(x, weights.data.array.transpose(perm), how)
    moving = [axis for axis in perm if x.shape[axis] != 1]
    if moving == sorted(moving) and is_spellable(shape):
        return reshaped(x, shape)
    if x.dtype in WIDER and x.dtype not in KERNELS["TRANSPOSE"].types:
        return transposed(x.to(WIDER[x.dtype]), perm).to(x.dtype)
    return moved("TRANSPOSE", x, [perm], shape)


def is_spellable(shape: Sequence[int | None]) -> bool:
    """Whether a constant with a -1 can say it."""
    return None not in shape or (list(shape).count(None) == 1 and 0 not in shape)


def reshaped(x: Array, shape: Sequence[int | None], sizes: Array | None = None) -> Array:
    """`sizes` are needed unless the shape `is_spellable`."""
    shape = tuple(shape)
    if not is_spellable(shape):
        return moved("RESHAPE", x, [sizes], shape)
    if shape == x.shape:
        return x
    if (weights := weights_of(x)) and weights.data is not None and None not in shape:
        how = weights.quantization
        axis = _same_axis(weights.shape, how.axis, shape) if how and how.scale.size > 1 else 0
        if axis is not None:
            return _rearranged_weights(x, weights.data.reshaped(shape), how and how._replace(axis=axis))  # pyright: ignore
    if source := x.made_by("RESHAPE"):
        return reshaped(source.inputs[0], shape)
    return moved("RESHAPE", x, [[-1 if size is None else size for size in shape]], shape)


def _same_axis(old: Shape, axis: int, new: Shape) -> int | None:
    def place(shape: Any, index: int) -> tuple[int, int]:
        return math.prod(shape[:index]), shape[index]

    return next((index for index in range(len(new)) if place(new, index) == place(old, axis)), None)


def product(sizes: Sequence[Any]) -> int | None:
    return None if None in sizes else math.prod(sizes)


def flattened(x: Array) -> Array:
    return reshaped(x, [product(x.shape)])


def unsqueezed(x: Array, *axes: int) -> Array:
    """The axes are places in the result."""
    for axis in sorted(axis % (x.rank + len(axes)) for axis in axes):
        shape = (*x.shape[:axis], 1, *x.shape[axis:])
        x = reshaped(x, shape) if is_spellable(shape) else moved("EXPAND_DIMS", x, [axis], shape)
    return x


def squeezed(x: Array, *axes: int) -> Array:
    places = tuple(sorted(axis % x.rank for axis in axes))
    shape = [size for axis, size in enumerate(x.shape) if axis not in places]
    if not places or is_spellable(shape):
        return reshaped(x, shape) if places else x
    return moved("SQUEEZE", x, [], shape, SqueezeDims=places)


def concatenated(parts: Sequence[Array], axis: int = 0) -> Array:
    first = parts[0]
    if len(parts) == 1:
        return first
    if all(x.data is not None for x in parts):
        return first.emitter.constant(
            np.concatenate([x.data.array for x in parts if x.data is not None], axis)
        )
    columns: list[Any] = list(zip(*(x.shape for x in parts)))
    shape = [next((size for size in column if size is not None), None) for column in columns]
    shape[axis] = None if None in columns[axis] else sum(columns[axis])
    return first.emitter.emit("CONCATENATION", parts, first.dtype, shape, Axis=axis)


def vector(emitter: Emitter, sizes: Sequence[Size]) -> Array:
    """Numbers, and vectors of any length, as one int32 vector."""
    parts: list[Any] = []
    for size in sizes:
        if isinstance(size, Array):
            parts.append(flattened(size.to(I32)))
        elif parts and isinstance(parts[-1], list):
            parts[-1].append(size)
        else:
            parts.append([size])
    return concatenated([x if isinstance(x, Array) else emitter.constant(x) for x in parts or [[]]])


def size_of(x: Array, axis: int) -> Size:
    size, axis = x.shape[axis], axis % x.rank
    return sliced(x.emitter.sizes(x), {0: slice(axis, axis + 1)}) if size is None else size


def scalar(emitter: Emitter, size: Size) -> Array:
    return reshaped(size, ()) if isinstance(size, Array) else emitter.constant(size)


def known(size: Size) -> int | None:
    return None if isinstance(size, Array) else size


def resized(x: Array, sizes: Sequence[Size]) -> Array:
    shape = list(map(known, sizes))
    return reshaped(x, shape, None if is_spellable(shape) else vector(x.emitter, sizes))


def expanded(x: Array, sizes: Sequence[Size]) -> Array:
    shape = tuple(map(known, sizes))
    if shape == x.shape and None not in shape:
        return x
    return moved("BROADCAST_TO", x, [vector(x.emitter, sizes)], shape)


def sizes_of(x: Array) -> list[Size]:
    return [size_of(x, axis) for axis in range(x.rank)]


def iota(emitter: Emitter, size: Size) -> Array:
    if not isinstance(size, Array):
        return emitter.constant(np.arange(size, dtype=np.int32))
    return emitter.emit("RANGE", [0, scalar(emitter, size), 1], I32, [None])


def sliced(x: Array, windows: dict[int, slice]) -> Array:
    """As in Python, by axis. A start or a stop may be a `Size` that is known only at run time."""
    emitter, whole = x.emitter, [windows.get(axis, slice(None)) for axis in range(x.rank)]
    starts, stops, steps, shape, masks = [], [], [], [], [0, 0]
    for axis, (window, size) in enumerate(zip(whole, x.shape)):
        start, stop, step = window.start, window.stop, window.step or 1
        if size is None or isinstance(start, Array) or isinstance(stop, Array):
            shape.append(None)
        elif window == slice(None):
            shape.append(size)
        else:
            taken = range(size)[window]
            start, stop = taken.start, None if taken.stop < 0 else taken.stop
            start, stop = (start, stop) if taken else (0, 0)
            shape.append(len(taken))
        for side, (bound, bounds) in enumerate(((start, starts), (stop, stops))):
            masks[side] |= (bound is None) << axis
            bounds.append(bound if isinstance(bound, Array) else max(min(bound or 0, END), -END))
        steps.append(max(min(step, END), -END))
    if all(window == slice(None) for window in whole):
        return x
    if None not in shape and x.data is not None and x.quantization is None:
        return emitter.constant(x.data.array[tuple(whole)])
    if None not in shape and set(steps) == {1}:
        return x if tuple(shape) == x.shape else moved("SLICE", x, [starts, shape], shape)
    operands = [vector(emitter, bounds) for bounds in (starts, stops, steps)]
    return moved("STRIDED_SLICE", x, operands, shape, BeginMask=masks[0], EndMask=masks[1])


def gathered(x: Array, indices: Any, axis: int = 0, batch: int = 0) -> Array:
    """No index may be negative."""
    indices = indices if isinstance(indices, Array) else x.emitter.constant(indices, I32)
    indices = indices if indices.dtype is I64 and indices.data is None else indices.to(I32)
    shape = (*x.shape[:axis], *indices.shape[batch:], *x.shape[axis + 1 :])
    if not indices.rank:
        return squeezed(gathered(x, flattened(indices), axis), axis)
    return moved("GATHER", x, [indices], shape, Axis=axis, BatchDims=batch)


def padded(x: Array, widths: Sequence[tuple[Size, Size]], fill: Any = 0) -> Array:
    """No width may be negative."""
    emitter = x.emitter
    if all(width == (0, 0) for width in map(tuple, widths)):
        return x
    table = reshaped(vector(emitter, [size for pair in widths for size in pair]), [x.rank, 2])
    parts: list[Any] = [(size, known(a), known(b)) for size, (a, b) in zip(x.shape, widths)]
    shape = [None if None in each else sum(each) for each in parts]
    fill = fill if isinstance(fill, Array) else emitter.constant(fill, x.dtype)
    if fill.data is not None and not any(bytes(fill.data.raw)):
        return moved("PAD", x, [table], shape)
    return emitter.emit("PADV2", [x, table, reshaped(fill, ())], x.dtype, shape)


def top(x: Array, count: Size) -> Sequence[Array]:
    """The largest along the last axis, and their places. Of equal ones, the earlier comes first."""
    emitter, shape = x.emitter, (*x.shape[:-1], known(count))
    results = [emitter.array(x.dtype, shape), emitter.array(I32, shape)]
    return emitter.add(PlannedOperator("TOPK_V2", [x, scalar(emitter, count)], results))


def reduced(name: str, x: Array, axes: Sequence[int], keeps: bool = False) -> Array:
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape) if keeps or axis not in axes]
    return x.emitter.emit(name, [x, sorted(axes)], x.dtype, shape, KeepDims=keeps) if axes else x
