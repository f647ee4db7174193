"""Slice, and the windows that it selects."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..values import dim
from ..values.dim import MAX_SIZE, Dim, Expr
from ..values.errors import InvalidModelError
from ..values.fact import Fact, all_ints
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import check_rank, integers, known_ints, normalize_axes, normalize_axis, vector_items
from .contents import moved
from .traits import Trait

__all__ = ["OPEN_ENDS", "Window", "resolve_window", "slice_windows"]

# To onnxruntime these ends mean "as far as it goes", in either direction.
OPEN_ENDS = (2**31 - 1, 2**63 - 1)
# No tensor is taken to be this large, so an end such as tf2onnx's 10**9 is past an axis of long rows.
_MAX_ELEMENTS = 2**42

add_trait(Trait.MOVES_DATA, "Slice")


class Window(NamedTuple):
    """The indices `range(start, end, step)` of an axis. Going backwards, `end` may be -1."""

    axis: int
    start: Dim
    end: Dim
    step: int

    @property
    def size(self) -> Dim:
        low, high = (self.start, self.end) if self.step > 0 else (self.end, self.start)
        if isinstance(low, Expr) and low.atom is not None and low.atom.kind == "min":
            # Where the clamp of min(index, size) acts, the window is empty either way.
            a, b = low.atom.args
            low = a if dim.at_most(high, b) else b if dim.at_most(high, a) else low
        length = high - low
        if isinstance(low, Expr) and low.atom is not None and low.atom.kind == "max":
            a, b = (high - arg for arg in low.atom.args)
            length = dim.minimum(a, b) if isinstance(a, int) or isinstance(b, int) else length  # as in x[-k:]
        count = dim.ceil_div(length, abs(self.step))
        return dim.simplified(
            count if dim.at_most(0, length) or dim.at_most(low, high) else dim.maximum(count, 0)
        )

    @property
    def as_slice(self) -> slice:
        """For a window with no symbols."""
        if self.size == 0:
            return slice(0, 0)
        return slice(self.start, None if self.end == -1 else self.end, self.step)


def _position(index: Dim, size: Dim, least: int, most: Dim) -> Dim:
    """`index`, counted from the end if negative, and clamped."""
    if not isinstance(index, Expr) and not isinstance(size, Expr) and not isinstance(most, Expr):
        return min(max(index + size if index < 0 else index, least), most)
    lo, hi = dim.bounds(index)
    if isinstance(size, Expr):
        if lo >= MAX_SIZE:
            return most
        if hi <= -MAX_SIZE:
            return dim.minimum(least, most)
    if index in (size, most):
        return most
    if lo >= 0 or dim.at_most(0, index):
        return dim.minimum(index, most)
    if hi < 0 or dim.less(index, 0):
        index = index + size
    elif least < 0 or not dim.at_most(size, 2 * index + 3):  # else a negative index reaches the start anyway
        index = index + size * dim.minimum(dim.maximum(-index, 0), 1)
    return dim.minimum(dim.maximum(index, least), most)


def resolve_window(axis: int, size: Dim, start: Dim, end: Dim, step: int) -> Window:
    """What a Slice with these arguments selects from an axis of `size`."""
    if step == 0:
        raise InvalidModelError("a step is 0")
    if step > 0:
        return Window(axis, _position(start, size, 0, size), _position(end, size, 0, size), step)
    last = -1 if end in OPEN_ENDS else _position(end, size, -1, size - 1)
    return Window(axis, _position(start, size, 0, size - 1), last, step)


def _check_lengths(*lists: Sequence[Dim]) -> None:
    if len(set(map(len, lists))) > 1:
        raise InvalidModelError("starts, ends, axes and steps differ in length")


def _arguments(
    x: Fact, starts: Fact, ends: Fact, axes: Fact | None, steps: Fact | None
) -> list[tuple[int, Dim, Dim, Dim]] | None:
    """Each axis with its start, end and step, or None if the axes are unknown."""
    chosen = None if axes is None else known_ints(axes)
    lengths = [v.static_shape for v in (axes, starts, ends, steps) if v is not None and v.static_shape]
    if (axes is not None and chosen is None) or not lengths:
        return None
    first, last, strides = (
        (1,) * lengths[0][0] if v is None else vector_items(v if v.static_shape else v.rearranged(lengths[0]))
        for v in (starts, ends, steps)
    )
    chosen = normalize_axes(range(len(first)) if chosen is None else chosen, x.rank)
    _check_lengths(chosen, first, last, strides)
    return list(zip(chosen, first, last, strides))


def _window(x: Fact, axis: int, start: Dim, end: Dim, step: Dim) -> Window | None:
    if isinstance(step, Expr):
        return None
    if step < 0 and isinstance(end, Expr) and end.hi >= MAX_SIZE and not all(a.is_size for a in end.symbols):
        return None  # it may be an open end
    if step > 0 and isinstance(end, int) and isinstance(x.dims[axis], Expr):
        others = math.prod(size for size in x.dims if isinstance(size, int))
        end = MAX_SIZE if end * others >= _MAX_ELEMENTS else end
    return resolve_window(axis, x.dims[axis], start, end, step)


def slice_windows(
    x: Fact, starts: Fact, ends: Fact, axes: Fact | None = None, steps: Fact | None = None
) -> list[Window] | None:
    """The windows of a Slice, or None if an axis or a step is unknown."""
    arguments = _arguments(x, starts, ends, axes, steps)
    if arguments is None:
        return None
    windows = [window for row in arguments if (window := _window(x, *row)) is not None]
    return windows if len(windows) == len(arguments) else None


def _select(x: Array, windows: Sequence[Window]) -> Array:
    index = [slice(None)] * x.ndim
    for window in windows:
        index[window.axis] = window.as_slice
    return x[(*index, ...)]


@shape_rule("Slice")
def slice_shape(
    x: Fact, starts: Fact, ends: Fact, axes: Fact | None = None, steps: Fact | None = None
) -> Fact:
    for name, operand in (("starts", starts), ("ends", ends), ("axes", axes), ("steps", steps)):
        if operand is not None:
            check_rank(name, operand, 1)
    sizes = list(x.dims)
    arguments = _arguments(x, starts, ends, axes, steps)
    if arguments is None:
        return x.rearranged(dim.fresh(at_most=size) for size in sizes)
    fixed: list[Window] = []
    for row in arguments:
        window = _window(x, *row)
        sizes[row[0]] = dim.fresh(at_most=sizes[row[0]]) if window is None else window.size
        if window is not None and all_ints(window) is not None:
            fixed.append(window)
    return moved((x,), sizes, (lambda items: _select(items, fixed)) if len(fixed) == len(arguments) else None)


@kernel("Slice")
def slice_axes(
    x: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None
) -> Array:
    first, last = integers(starts), integers(ends)
    chosen = [
        normalize_axis(axis, x.ndim) for axis in (range(len(first)) if axes is None else integers(axes))
    ]
    strides = [1] * len(first) if steps is None else integers(steps)
    _check_lengths(chosen, first, last, strides)
    rows = zip(chosen, first, last, strides)
    return _select(x, [resolve_window(axis, x.shape[axis], *row) for axis, *row in rows])
