"""Operators that add or remove a border."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.fact import Fact, all_ints, from_items, tensor
from ..values.tensor import Array
from .catalog import add_trait, kernel, shape_rule
from .checks import as_size, check_choice, check_single, integers, known_ints, normalize_axes, vector_items
from .contents import is_countable, moved
from .traits import Trait

__all__ = ["pad_widths", "padded", "zero_of"]

_MODES = ("constant", "reflect", "edge", "wrap")

add_trait(Trait.MOVES_DATA, "Pad")


def zero_of(x: Array) -> Array:
    """The default element of the type of `x`."""
    return np.array("", object) if x.dtype.hasobject else np.zeros((), x.dtype)


def pad_widths(pads: Sequence[Dim], axes: Sequence[int] | None, rank: int) -> list[tuple[Dim, Dim]]:
    """What a Pad adds before and after each axis."""
    chosen = range(rank) if axes is None else normalize_axes(axes, rank)
    if len(pads) != 2 * len(chosen):
        raise InvalidModelError(f"pads has {len(pads)} entries for {len(chosen)} axes")
    widths: list[tuple[Dim, Dim]] = [(0, 0)] * rank
    for axis, before, after in zip(chosen, pads, pads[len(chosen) :]):
        widths[axis] = before, after
    return widths


def padded(x: Array, widths: Sequence[tuple[Dim, Dim]], mode: str, fill: Array) -> Array:
    """Negative widths crop first."""
    pairs = cast("Sequence[tuple[int, int]]", widths)
    shape = [size + before + after for size, (before, after) in zip(x.shape, pairs)]
    if min(shape, default=0) < 0:
        raise InvalidModelError(f"the pads remove more than there is of {list(x.shape)}")
    kept = x[(*(slice(max(-b, 0), max(n + min(a, 0), 0)) for n, (b, a) in zip(x.shape, pairs)), ...)]
    added = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if list(kept.shape) == shape:
        return kept
    if mode != "constant" and 0 not in shape:
        return np.pad(kept, added, cast("Any", mode))
    result = np.empty(shape, x.dtype)
    result[...] = fill.reshape(())
    if kept.size:
        result[tuple(slice(before, before + size) for size, (before, _) in zip(kept.shape, added))] = kept
    return result


@shape_rule("Pad", since=2)
def pad_shape(
    x: Fact,
    pads: Fact,
    constant_value: Fact | None = None,
    axes: Fact | None = None,
    *,
    mode: str = "constant",
) -> Fact:
    check_choice("mode", mode, _MODES)
    if mode == "constant":
        check_single("constant_value", constant_value)
    chosen = None if axes is None else known_ints(axes)
    if axes is not None and chosen is None:
        return tensor(x.dtype, [dim.fresh() for _ in x.dims])
    if pads.static_shape is None:
        pads = pads.rearranged((2 * len(x.dims if chosen is None else chosen),))
    amounts = vector_items(pads)
    source = [dim.fresh() for _ in amounts[::2]] if x.shape is None and axes is None else x.dims
    widths = pad_widths(amounts, chosen, len(source))
    sizes = [as_size(size + before + after, "a padded size") for size, (before, after) in zip(source, widths)]
    if x.dtype is None or not is_countable(x.dtype):
        return tensor(x.dtype, sizes)
    fill = (
        constant_value if constant_value is not None and mode == "constant" else from_items(x.dtype, (), (0,))
    )
    if all_ints(amounts) is None or mode != "constant":
        return moved((x, fill) if mode == "constant" else (x,), sizes, None)
    return moved((x, fill), sizes, lambda items, filler: padded(items, widths, mode, filler))


@kernel("Pad", since=2)
def pad(
    x: Array,
    pads: Array,
    constant_value: Array | None = None,
    axes: Array | None = None,
    *,
    mode: str = "constant",
) -> Array:
    widths = pad_widths(integers(pads), None if axes is None else integers(axes), x.ndim)
    fill = zero_of(x) if constant_value is None or mode != "constant" else constant_value
    return padded(x, widths, mode, fill)


def _centered_sizes(source: Sequence[Dim], wanted: Sequence[Dim], axes: Sequence[int] | None) -> list[Dim]:
    chosen = range(len(source)) if axes is None else normalize_axes(axes, len(source))
    if len(wanted) != len(chosen):
        raise InvalidModelError(f"the shape has {len(wanted)} entries for {len(chosen)} axes")
    sizes = list(source)
    for axis, size in zip(chosen, wanted):
        sizes[axis] = as_size(size)
    return sizes


@shape_rule("CenterCropPad")
def center_crop_pad_shape(x: Fact, shape: Fact, *, axes: Sequence[int] | None = None) -> Fact:
    if shape.static_shape is None:
        shape = shape.rearranged((len(x.dims if axes is None else axes),))
    return tensor(x.dtype, _centered_sizes(x.dims, vector_items(shape), axes))


@kernel("CenterCropPad")
def center_crop_pad(x: Array, shape: Array, *, axes: Sequence[int] | None = None) -> Array:
    growths = [new - old for new, old in zip(_centered_sizes(x.shape, integers(shape), axes), x.shape)]
    befores = [int(cast("int", growth) / 2) for growth in growths]
    return padded(x, [(b, growth - b) for b, growth in zip(befores, growths)], "constant", zero_of(x))
