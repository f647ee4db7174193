"""The compiled kernel of soft-NMS: see `ops.detection_greedy.soft_suppress`."""

from typing import Any

import numpy as np
from numba.core.types import boolean, float32, float64, int64

from .boxes import stored
from .compiler import entry_point, given, inlined
from .ranking import key_of, last_key, position_of

__all__ = ["soften"]


@inlined
def _sink(heap: Any, size: int, hole: int, key: Any) -> None:
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += child + 1 < size and heap[child + 1] < heap[child]
        if key <= heap[child]:
            break
        heap[hole], hole = heap[child], child
    heap[hole] = key


@inlined
def _iou(a: Any, b: Any) -> Any:
    height, width = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    if not (height > 0 and width > 0):
        return np.float32(0)
    areas = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
    return height * width / (areas - height * width)


@entry_point(given(float32, 2), given(float32, 1), int64, float64, float64, boolean, float64)
def soften(
    corners: Any,
    scores: Any,
    limit: int,
    iou_threshold: float,
    score_threshold: float,
    inclusive: bool,
    sigma: float,
) -> tuple[Any, Any]:
    last, rate = last_key(np.bool_(True), score_threshold, inclusive), np.float32(-0.5) / np.float32(sigma)
    heap, decayed = np.empty(scores.size, np.uint64), np.empty(scores.size, np.float32)
    seen, size = np.empty(scores.size, np.int64), np.int64(0)
    for index in range(scores.size):
        if key_of(scores[index], index) <= last:
            heap[size], decayed[index], seen[index] = key_of(scores[index], index), scores[index], 0
            size += 1
    for hole in range(size // 2 - 1, -1, -1):
        _sink(heap, size, hole, heap[hole])

    kept, kept_scores, found = np.empty(limit, np.int64), np.empty(limit, np.float32), 0
    while size and found < limit:
        index = position_of(heap[0])
        box, score, alive = stored(corners, index), decayed[index], True
        for other in range(found - 1, seen[index] - 1, -1):
            iou = _iou(box, stored(corners, kept[other]))
            if iou > 0:
                score *= np.float32(np.exp(np.float64(rate * iou * iou)))
                if iou > np.float32(iou_threshold) or key_of(score, index) > last:
                    alive = False
                    break
        if alive and score != decayed[index]:
            decayed[index], seen[index] = score, found
            _sink(heap, size, np.int64(0), key_of(score, index))
            continue
        if alive:
            kept[found], kept_scores[found] = index, score
            found += 1
        size -= 1
        _sink(heap, size, np.int64(0), heap[size])
    return kept[:found], kept_scores[:found]
