"""The geometry of a window that slides over the spatial axes, for convolutions and pools."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..values import dim
from ..values.dim import Dim
from ..values.errors import InvalidModelError
from ..values.tensor import Array
from .checks import check_choice

__all__ = ["Window", "check_fits", "listed", "spatial_rank", "window_of"]

Size = TypeVar("Size", int, Dim)

_AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


class Window(NamedTuple):
    """`pads` is in ONNX's order: what comes before each axis, then what comes after each."""

    kernel: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    pads: tuple[int, ...]
    auto_pad: str = "NOTSET"

    @property
    def rank(self) -> int:
        return len(self.kernel)

    @property
    def is_same(self) -> bool:
        return self.auto_pad.startswith("SAME")

    @property
    def extents(self) -> tuple[int, ...]:
        """How far the window reaches on each axis."""
        return tuple((size - 1) * step + 1 for size, step in zip(self.kernel, self.dilations))

    def slack(self, axis: int, size: Size) -> Size:
        """The padded size less the window's extent."""
        return size + (self.pads[axis] + self.pads[self.rank + axis] - self.extents[axis])

    def resolved(self, sizes: Sequence[int], may_crop: bool = False) -> Window:
        """The same window on an input of these spatial sizes, with explicit pads."""
        if not self.is_same:
            return self._replace(auto_pad="NOTSET")
        totals = [
            (size - 1) // stride * stride + extent - size
            for size, stride, extent in zip(sizes, self.strides, self.extents)
        ]
        totals = totals if may_crop else [max(total, 0) for total in totals]
        befores = [int((total + (self.auto_pad == "SAME_LOWER")) / 2) for total in totals]
        afters = [total - before for total, before in zip(totals, befores)]
        return self._replace(pads=(*befores, *afters), auto_pad="NOTSET")

    def positions(self, sizes: Sequence[Size]) -> list[Size]:
        """How many whole windows fit on each axis. Less than 1 where none does."""
        if self.is_same:
            return [(size + (stride - 1)) // stride for size, stride in zip(sizes, self.strides)]
        return [self.slack(axis, size) // self.strides[axis] + 1 for axis, size in enumerate(sizes)]

    def taps(self, counts: Sequence[int]) -> Iterator[tuple[Any, ...]]:
        """For each element of the window, the index of what it meets in a padded array."""
        choices = [
            [slice(start, start + count * stride, stride) for start in range(0, extent, step)]
            for count, stride, step, extent in zip(counts, self.strides, self.dilations, self.extents)
        ]
        return itertools.product([...], *choices)

    def spans(self, counts: Sequence[int]) -> list[int]:
        """The sizes that so many windows cover."""
        return [max((n - 1) * s + extent, 0) for n, s, extent in zip(counts, self.strides, self.extents)]

    def padded(self, x: Array, counts: Sequence[int], fill: Any = 0) -> Array:
        """`x` with the border that `counts` windows read. The spatial axes are its last."""
        sizes, spans = x.shape[-self.rank :], self.spans(counts)
        if not any(self.pads[: self.rank]) and all(span <= size for span, size in zip(spans, sizes)):
            return x
        result = np.full((*x.shape[: -self.rank], *spans), fill, x.dtype)
        source, target = _overlap(sizes, spans, self.pads)
        result[target] = x[source]
        return result

    def cropped(self, x: Array, sizes: Sequence[int]) -> Array:
        """The inverse of `padded`: `sizes` elements after the leading pads, with zeros past the end."""
        source, target = _overlap(sizes, x.shape[-self.rank :], self.pads)
        kept = x[target]
        if kept.shape[-self.rank :] == tuple(sizes):
            return kept
        result = np.zeros((*x.shape[: -self.rank], *sizes), x.dtype)
        result[source] = kept
        return result

    def patches(self, padded: Array, counts: Sequence[int]) -> Array:
        """A view of shape [*leading axes, *kernel, *counts]."""
        lead, steps = padded.ndim - self.rank, padded.strides[-self.rank :]
        return np.lib.stride_tricks.as_strided(
            padded,
            (*padded.shape[:lead], *self.kernel, *counts),
            (
                *padded.strides[:lead],
                *(step * dilation for step, dilation in zip(steps, self.dilations)),
                *(step * stride for step, stride in zip(steps, self.strides)),
            ),
            writeable=False,
        )


def _overlap(sizes: Sequence[int], spans: Sequence[int], pads: Sequence[int]) -> tuple[Any, Any]:
    """The indices of the part that an array shares with its padded form, in each."""
    inner: list[Any] = [...]
    outer: list[Any] = [...]
    for size, span, before in zip(sizes, spans, pads):
        start = max(-before, 0)
        stop = max(min(size, span - before), start)
        inner.append(slice(start, stop))
        outer.append(slice(start + before, stop + before))
    return tuple(inner), tuple(outer)


def listed(name: str, values: Sequence[int] | None, count: int, least: int) -> tuple[int, ...]:
    """An attribute with an entry for each spatial axis, none under `least`, which is also the default."""
    if not values:
        return (least,) * count
    if len(values) != count:
        raise InvalidModelError(f"{name} must have {count} entries, not {len(values)}")
    if min(values) < least:
        raise InvalidModelError(f"{name} must be at least {least}, but is {list(values)}")
    return tuple(values)


def window_of(kernel: Sequence[int], attributes: Mapping[str, Any]) -> Window:
    """The checked window of a node, from its `strides`, `dilations`, `pads` and `auto_pad`."""
    rank, auto_pad = len(kernel), attributes.get("auto_pad") or "NOTSET"
    check_choice("auto_pad", auto_pad, _AUTO_PADS)
    if not rank:
        raise InvalidModelError("the kernel must have a spatial axis")
    return Window(
        listed("the kernel's shape", kernel, rank, 1),
        listed("strides", attributes.get("strides"), rank, 1),
        listed("dilations", attributes.get("dilations"), rank, 1),
        listed("pads", attributes.get("pads") if auto_pad == "NOTSET" else None, 2 * rank, 0),
        auto_pad,
    )


def spatial_rank(shape: Sequence[Dim]) -> int:
    if len(shape) < 3:
        raise InvalidModelError(f"the input must have rank 3 or more, not {len(shape)}")
    return len(shape) - 2


def check_fits(count: Dim, axis: int, least: int) -> Dim:
    if dim.less(count, least):
        raise InvalidModelError(f"the window is larger than the padded input on axis {axis + 2}")
    return count
