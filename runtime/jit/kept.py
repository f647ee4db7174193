"""The boxes kept so far, arranged so that a candidate is compared with few of them.

Boxes lie in vector-wide blocks, chained in bins. At first there is a bin for each group (class).
Once a group is crowded, the bins become the cells of a grid over the boxes' top left corners.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiler import allocating, inlined, step
from .vectors import FIELDS, LANES, block_suppresses, store_lane

__all__ = ["Kept", "admit", "clear", "new_kept"]

_CROWD = 256  # boxes of one group at which a grid starts to pay
_GROWTH = 3  # the grid is laid again whenever the boxes have multiplied by this
_BOXES_PER_CELL = 6
_EXTENT_SAMPLES = 32

_STATE = np.dtype(
    [(name, np.int64) for name in ("boxes", "blocks", "side", "next_layout")]
    + [(name, np.float64) for name in ("top", "left", "row_scale", "column_scale", "tallest", "widest")]
)


class Kept(NamedTuple):
    state: Any  # one _STATE record; `side` is 0 until there is a grid
    boxes: Any  # [box, field], in the order they came
    blocks: Any
    older: Any  # for each block, the one before it in its bin, or -1
    bins: Any  # [bin, (newest block, boxes)]


@inlined
def _grid_side(boxes: int) -> int:
    return int(np.sqrt(boxes / _BOXES_PER_CELL))


@allocating
def new_kept(limit: int, groups: int) -> Kept:
    bins = max(groups, _grid_side(limit) ** 2)
    blocks = min(bins, limit) + limit // LANES + 1
    memory: Any = np.empty((blocks * FIELDS + 1) * LANES, np.float32)
    return Kept(
        np.empty(1, _STATE),
        np.empty((limit, FIELDS), np.float32),
        memory[-np.int64(memory.ctypes.data // np.uint64(4)) % LANES :],  # a vector to a cache line
        np.empty(blocks, np.int32),
        np.empty((bins, 2), np.int32),
    )


@inlined
def _empty_bins(kept: Kept, count: int) -> None:
    kept.state[0].blocks = 0
    for index in range(count):
        kept.bins[index, 0], kept.bins[index, 1] = -1, 0


@step
def clear(kept: Kept, groups: int) -> None:
    state = kept.state[0]
    state.boxes = state.side = 0
    state.tallest = state.widest = 0.0
    _empty_bins(kept, groups)


@inlined
def _cell(coordinate: float, origin: float, scale: float, side: int) -> int:
    """Never decreases as the coordinate grows. Boxes beyond the grid fall in its border cells."""
    return int(min(max((coordinate - origin) * scale, 0.0), side - 1.0))


@inlined
def _bin_of(state: Any, top: float, left: float) -> int:
    row = _cell(top, state.top, state.row_scale, state.side)
    return row * state.side + _cell(left, state.left, state.column_scale, state.side)


@inlined
def _file(kept: Kept, box: Any, target: int) -> None:
    state, entry = kept.state[0], np.uint64(target)
    lane = kept.bins[entry, 1] & (LANES - 1)
    if lane == 0:
        kept.older[state.blocks] = kept.bins[entry, 0]
        kept.bins[entry, 0] = state.blocks
        state.blocks += 1
    kept.bins[entry, 1] += 1
    store_lane(kept.blocks, kept.bins[entry, 0], np.int32(lane), box)


@step
def _extent(kept: Kept, axis: int) -> tuple[float, float]:
    """From the second lowest to the second highest of a sample, so that a stray box stretches nothing."""
    lowest = low = np.inf
    highest = high = -np.inf
    for sample in range(_EXTENT_SAMPLES):
        value = np.float64(kept.boxes[sample * kept.state[0].boxes // _EXTENT_SAMPLES, axis])
        lowest, low = min(lowest, value), min(low, max(lowest, value))
        highest, high = max(highest, value), max(high, min(highest, value))
    return low, max(high - low, 1e-30)


@step
def _lay_grid(kept: Kept) -> None:
    state = kept.state[0]
    state.next_layout = state.boxes * _GROWTH
    state.side = _grid_side(min(state.boxes * 2, len(kept.boxes)))
    state.top, height = _extent(kept, np.int64(0))
    state.left, width = _extent(kept, np.int64(1))
    state.row_scale, state.column_scale = state.side / height, state.side / width
    _empty_bins(kept, state.side * state.side)
    for index in range(state.boxes):
        row = kept.boxes[index]
        _file(kept, (row[0], row[1], row[2], row[3], row[4], row[5]), _bin_of(state, row[0], row[1]))


@inlined
def _bin_suppresses(kept: Kept, index: int, box: Any, threshold: Any) -> bool:
    block = kept.bins[np.uint64(index), 0]
    while block >= 0:
        if block_suppresses(kept.blocks, block, box, threshold):
            return True
        block = kept.older[np.uint64(block)]
    return False


@inlined
def _reach(low: Any, high: Any, longest: float, share: float) -> tuple[float, float]:
    """Where, on one axis, a box must start if its IoU with this one is to exceed `share`.

    The two then share more than `share` of the longer side, so their starts are less than `1 - share`
    of that side apart, and that side is shorter than this one over `share`.
    """
    size = np.float64(high) - np.float64(low)
    slack = 1.001 - share
    return low - slack * min(size / share, longest), low + slack * size


@inlined
def _neighbors_suppress(kept: Kept, own: int, box: Any, threshold: Any) -> bool:
    state = kept.state[0]
    # The margin covers float32 rounding. Near underflow nothing does, and any overlap may count.
    share = threshold * 0.999 if threshold * box[4] > 1e-30 else 0.0
    top, bottom = _reach(box[0], box[2], state.tallest, share)
    left, right = _reach(box[1], box[3], state.widest, share)
    first_column = _cell(left, state.left, state.column_scale, state.side)
    last_column = _cell(right, state.left, state.column_scale, state.side)
    first_row = _cell(top, state.top, state.row_scale, state.side)
    for row in range(first_row, _cell(bottom, state.top, state.row_scale, state.side) + 1):
        for column in range(first_column, last_column + 1):
            cell = row * state.side + column
            if cell != own and _bin_suppresses(kept, cell, box, threshold):
                return True
    return False


@inlined
def admit(kept: Kept, corners: Any, group: int, threshold: Any) -> bool:
    """Keep a box unless one already kept in its group suppresses it."""
    top, left, bottom, right = corners
    height, width = bottom - top, right - left
    area = height * width
    if not (height > 0 and 0 < area < np.inf):
        return True  # Its IoU with any box is 0 or NaN.
    state, box = kept.state[0], (top, left, bottom, right, area, np.float32(group))
    own = _bin_of(state, top, left) if state.side else group
    if _bin_suppresses(kept, own, box, threshold):
        return False
    if state.side and _neighbors_suppress(kept, own, box, threshold):
        return False

    for field in range(FIELDS):
        kept.boxes[state.boxes, field] = box[field]
    _file(kept, box, own)
    state.boxes += 1
    state.tallest, state.widest = max(state.tallest, height), max(state.widest, width)
    crowded = state.boxes == state.next_layout if state.side else kept.bins[group, 1] == _CROWD
    if crowded and 3 * state.boxes < 2 * len(kept.boxes):  # near the limit, a new grid would not pay
        _lay_grid(kept)
    return True
