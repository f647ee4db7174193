"""Resize: as LiteRT's own where that takes the same pixels, and else as gathers with weights."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from ....formats.tflite.resize import nearest_pixels
from ....values.dtypes import F32, I32
from ....values.tensor import Array as Numbers
from ..emitter import Array
from ..kernels import Illegal
from ..node import Laid, Node, lowers, shape_of
from ..shaping import END, gathered, iota, moved, size_of, sliced, squeezed, unsqueezed, vector

_MAX_LENGTH = 4096  # of an axis whose weights are worked out as a matrix
_MAX_TAPS = 32
_ATTRIBUTES = (
    "antialias coordinate_transformation_mode cubic_coeff_a exclude_outside mode nearest_mode".split()
)
# AlignCorners and HalfPixelCenters.
_FLAGS = {"asymmetric": (False, False), "align_corners": (True, False), "half_pixel": (False, True)}
# The roundings under which a whole factor repeats each pixel.
_REPEATING = {"asymmetric": ("floor",), "half_pixel": ("round_prefer_floor", "round_prefer_ceil")}


class _Resize:
    """`changed` are the axes that are resized, and `scales` theirs if the node has scales."""

    def __init__(self, node: Node) -> None:
        self.node, self.old, self.new = node, node.fact(0).dims, node.result().dims
        self.coordinates, self.is_nearest = (
            node.attr("coordinate_transformation_mode"),
            node.attr("mode") == "nearest",
        )
        self.axes = [axis % len(self.old) for axis in node.attr("axes") or range(len(self.old))]
        if self.coordinates == "tf_crop_and_resize" or node.attr("keep_aspect_ratio_policy") != "stretch":
            raise Illegal("LiteRT neither crops nor keeps an aspect ratio as it resizes")
        self.scales: dict[int, float] = {}
        if not node.has(3):
            if (scales := node.numbers(2)) is None:
                raise Illegal("its scales are no constant")
            self.scales = dict(zip(self.axes, scales.tolist()))
        self.changed = [a for a in self.axes if self.old[a] != self.new[a] or self.scales.get(a, 1) != 1]
        # Those differ from half_pixel only in taking the first pixel for a result of one.
        self.may_take_first = []
        if self.coordinates == "pytorch_half_pixel" and not self.is_nearest:
            self.coordinates = "half_pixel"
            self.may_take_first = [axis for axis in self.changed if not self.factor(axis)]

    def factor(self, axis: int) -> int | None:
        """The whole number by which an axis grows."""
        if axis in self.scales:
            return int(self.scales[axis]) if self.scales[axis].is_integer() else None
        return next((factor for factor in range(1, 33) if self.new[axis] == self.old[axis] * factor), None)

    def lengths(self, axis: int) -> tuple[int, int] | None:
        old, new = self.old[axis], self.new[axis]
        return (old, new) if isinstance(old, int) and isinstance(new, int) else None

    def applied(self, axis: int, rows: Numbers) -> Numbers:
        """What the node's own kernel makes of the first axis of `rows`."""
        node, lengths = self.node, self.lengths(axis)
        kernel = node.graph.onnx.registry.find_kernel("Resize", node.graph.version(node.op))
        assert kernel is not None and lengths is not None
        scales = np.array([self.scales[axis], 1], np.float32) if self.scales else None
        sizes = None if self.scales else np.array([lengths[1], rows.shape[1]])
        return kernel.function(rows, None, scales, sizes, **{name: node.attr(name) for name in _ATTRIBUTES})

    def pixels(self, axis: int) -> Numbers:
        return self.applied(axis, np.arange(self.old[axis], dtype=np.float64)[:, None])[:, 0].astype(np.int32)  # pyright: ignore

    def repeats(self, axis: int) -> int | None:
        return (
            self.factor(axis)
            if self.node.attr("nearest_mode") in _REPEATING.get(self.coordinates, ())
            else None
        )

    def flags(self) -> tuple[bool, bool] | None:
        """Those with which LiteRT's operator does the same."""
        node = self.node
        if not self.is_nearest:
            is_exact = not self.scales or all(self._has_exact_scale(axis) for axis in self.changed)
            is_linear = node.attr("mode") == "linear" and not node.attr("antialias")
            return _FLAGS.get(self.coordinates) if is_linear and is_exact else None
        for flags in _FLAGS.values():
            if all(self._picks_alike(axis, *flags) for axis in self.changed):
                return flags
        return None

    def _has_exact_scale(self, axis: int) -> bool:
        lengths = self.lengths(axis)
        return bool(self.factor(axis) or (lengths and lengths[0] * self.scales[axis] == lengths[1]))

    def _picks_alike(self, axis: int, corners: bool, centers: bool) -> bool:
        if lengths := self.lengths(axis):
            return np.array_equal(self.pixels(axis), nearest_pixels(*lengths, corners, centers))
        factor = self.repeats(axis)
        # The centre of a pixel is far from the edges of its source, whatever float32 rounds.
        return bool(factor and not corners and (centers or factor & (factor - 1) == 0))

    def size(self, x: Laid, axis: int) -> Any:
        new, factor = self.new[axis], self.factor(axis)
        if isinstance(new, int) or axis not in self.changed:
            return size_of(x.array, x.place(axis)) if not isinstance(new, int) else new
        if self.scales:
            return size_of(x.array, x.place(axis)) * (factor or 0)
        entry = self.axes.index(axis)
        return sliced(self.node.input(3).to(I32), {0: slice(entry, entry + 1)})


def _as_builtin(how: _Resize, x: Laid, flags: tuple[bool, bool]) -> Laid | None:
    rank = x.array.rank
    orders = [
        order
        for order in (x.order, (0, *range(2, rank), 1), tuple(range(rank)))
        if set(how.changed) <= set(order[1:-1])
    ]
    if rank not in (3, 4) or not orders:
        return None
    order, emitter = orders[0], x.array.emitter
    y, shape = x.in_order(order), [shape_of(how.node.result())[axis] for axis in order]
    for axis in how.may_take_first:
        size = how.size(x, axis)
        stop = (
            size.equals(1).select(emitter.constant([1]), END)
            if isinstance(size, Array)
            else (size == 1) * 1 or None
        )
        y = sliced(y, {order.index(axis): slice(stop)})
    sizes = [how.size(x, axis) for axis in order[1:-1]]
    if rank == 3:
        y, sizes, shape = unsqueezed(y, 1), [1, *sizes], [shape[0], 1, *shape[1:]]
    operands, options = [vector(emitter, sizes)], {"AlignCorners": flags[0], "HalfPixelCenters": flags[1]}
    if how.is_nearest:
        y = moved("RESIZE_NEAREST_NEIGHBOR", y, operands, shape, **options)
    else:
        y = emitter.emit("RESIZE_BILINEAR", [y, *operands], F32, shape, **options)
    return Laid(squeezed(y, 1) if rank == 3 else y, order)


def _nearest_at_run_time(how: _Resize, x: Laid, axis: int) -> Array:
    """The source pixels, by onnxruntime's arithmetic."""
    emitter, old, rounding = x.array.emitter, size_of(x.array, x.place(axis)), how.node.attr("nearest_mode")
    if how.coordinates not in ("asymmetric", "half_pixel"):
        raise Illegal(f"its sizes are unknown, and LiteRT has no coordinates like {how.coordinates}")
    length = vector(emitter, [old]).to(F32)
    if how.scales:
        scale = emitter.constant([how.scales[axis]], F32)
        new = (length * scale).to(I32)
    else:
        new = how.size(x, axis)
        scale = vector(emitter, [new]).to(F32) / length
    places = iota(emitter, new).to(F32)
    places = places / scale if how.coordinates == "asymmetric" else (places + 0.5) / scale - 0.5
    places = {"round_prefer_floor": places - 0.5, "round_prefer_ceil": places + 0.5}.get(rounding, places)
    rounded = places.apply("CEIL" if rounding in ("ceil", "round_prefer_floor") else "FLOOR")
    return rounded.at_least(0).at_most(length - 1).to(I32)


def _along(how: _Resize, x: Laid, axis: int) -> Array:
    y, place, lengths = x.array, x.place(axis), how.lengths(axis)
    if how.is_nearest:
        return gathered(y, how.pixels(axis) if lengths else _nearest_at_run_time(how, x, axis), place)
    if lengths is None or max(lengths) > _MAX_LENGTH or y.dtype is not F32:
        raise Illegal(
            "LiteRT has no such interpolation, and it can be spelt out only for floats of known sizes"
        )
    matrix = how.applied(axis, np.eye(lengths[0], dtype=np.float32))
    count = int(np.count_nonzero(matrix, axis=1).max())
    if count > _MAX_TAPS:
        raise Illegal(f"each pixel is a blend of {count} others")
    sources = np.argsort(matrix == 0, axis=1, kind="stable")[:, :count]
    weights = np.take_along_axis(matrix, sources, 1).reshape(-1, count, *[1] * (y.rank - 1 - place))
    return reduce(
        lambda a, b: a + b, (gathered(y, sources[:, tap], place) * weights[:, tap] for tap in range(count))
    )


@lowers("Resize")
def resize(node: Node) -> Laid:
    how, x = _Resize(node), node.laid(0)
    flags = how.flags() if x.array.dtype is F32 and how.changed else None
    if flags and (made := _as_builtin(how, x, flags)):
        return made
    for axis in how.changed:
        x = x.like(_along(how, x, axis))
    return x
