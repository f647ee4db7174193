"""Greedy suppression over a matrix of scores: one walk from the best (box, class) pair down."""

from typing import Any, NamedTuple

import numpy as np

from ...ops.detection.decode import BoxCoder
from .boxes import corners_of, decode, stored
from .compiler import allocating, inlined, step
from .kept import Kept, admit, clear, new_kept
from .ranking import Band, Layout, collect, new_band, position_of, sort_next_run
from .vectors import prefetch

__all__ = ["Rules", "Source", "Workspace", "begin_walk", "box_at", "finish_walk", "new_workspace", "pair_of"]

_BAND_GROWTH = 8


class Source(NamedTuple):
    """One image's boxes. With anchors they are encodings, and only those visited are decoded."""

    boxes: Any
    anchors: Any
    coder: BoxCoder
    centered: bool
    reorder: bool


class Rules(NamedTuple):
    boxes: int
    classes: int
    class_blind: bool
    limit: int
    class_limit: int
    iou_threshold: Any
    last_key: Any


class Workspace(NamedTuple):
    band: Band
    kept: Kept
    tally: Any  # boxes kept, by class
    visited: Any  # by box, when class-blind: only its best class counts
    chosen: Any  # the keys of the result


@allocating
def new_workspace(rules: Rules) -> Workspace:
    scores = rules.boxes * rules.classes
    # Too small a band costs another pass over the scores; too large a one, keys that are never visited.
    room = min(scores, 8 * rules.limit + 128 + scores // 1024)
    groups = 1 if rules.class_blind else rules.classes
    return Workspace(
        new_band(room),
        new_kept(rules.limit, groups),
        np.empty(groups, np.int64),
        np.empty(rules.boxes if rules.class_blind else 0, np.bool_),
        np.empty(rules.limit, np.uint64),
    )


@inlined
def pair_of(key: Any, rules: Rules) -> tuple[Any, Any]:
    """The box and class of a key. Ties go to the lower class or, when class-blind, the lower box."""
    position = position_of(key)
    if rules.classes == 1:
        return position, np.int64(0)
    divisor = rules.classes if rules.class_blind else rules.boxes
    major = np.int64(np.uint32(position) // np.uint32(divisor))
    minor = position - major * divisor
    return (major, minor) if rules.class_blind else (minor, major)


@inlined
def box_at(source: Source, index: int) -> Any:
    box = stored(source.boxes, index)
    return decode(box, stored(source.anchors, index), source.coder) if source.anchors.size else box


@step
def _visit(band: Band, count: int, source: Source, rules: Rules, space: Workspace, found: int) -> int:
    band.run_ends[0] = count
    start, depth = np.int64(0), np.int64(1)
    while start < count:
        end, depth = sort_next_run(band, start, depth)
        for at in range(start, end):  # Reading the scores has pushed the boxes out of the cache.
            box, _ = pair_of(band.keys[np.uint64(at)], rules)
            prefetch(source.boxes, box * source.boxes.shape[1])
            prefetch(source.anchors, box * 4 if source.anchors.size else 0)
        for at in range(start, end):
            key = band.keys[np.uint64(at)]
            box, group = pair_of(key, rules)
            if rules.class_blind:
                if space.visited[box]:
                    continue
                space.visited[box], group = True, 0
            if space.tally[group] == rules.class_limit:
                continue
            corners = corners_of(box_at(source, box), source.centered, source.reorder)
            if admit(space.kept, corners, group, rules.iou_threshold):
                space.tally[group] += 1
                space.chosen[found] = key
                found += 1
                if found == rules.limit:
                    return found
        start = end
    return found


@inlined
def _next_key(found: int, last: Any, rules: Rules) -> Any:
    return np.uint64(0) if found == rules.limit or last == rules.last_key else last + np.uint64(1)


@inlined
def begin_walk(
    scores: Any, layout: Layout, source: Source, rules: Rules, space: Workspace
) -> tuple[int, Any]:
    """Start to fill `space.chosen`. Returns how many there are, and the first key still to visit or 0.

    One band is nearly always enough, so this part is spared the cost of being able to allocate.
    """
    count, last = collect(scores, layout, np.uint64(0), rules.last_key, space.band)
    if count == 0:
        return 0, np.uint64(0)
    clear(space.kept, space.tally.size)
    for group in range(space.tally.size):
        space.tally[group] = 0
    for box in range(space.visited.size):
        space.visited[box] = False
    found = _visit(space.band, count, source, rules, space, np.int64(0))
    return found, _next_key(found, last, rules)


@allocating
def finish_walk(
    scores: Any, layout: Layout, source: Source, rules: Rules, space: Workspace, found: int, first: Any
) -> int:
    band = space.band
    while first:
        band = new_band(min(band.keys.size * _BAND_GROWTH, scores.size))
        count, last = collect(scores, layout, first, rules.last_key, band)
        found = _visit(band, count, source, rules, space, found)
        first = _next_key(found, last, rules)
    return found
