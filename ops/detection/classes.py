"""Reporting several classes for each detection, as the fast mode of TFLite's post-process does."""

from collections.abc import Callable

import numpy as np

from .arguments import Floats, Integers
from .selection import Detections, no_detections

__all__ = ["with_best_classes"]


def _replace_root(
    heap: list[int], size: int, root: int, label: int, better: Callable[[int, int], bool]
) -> None:
    """Sink the hole at `root` to a leaf along the worse children, then raise `label` from there."""
    hole = root
    while (child := 2 * hole + 1) < size:
        if child + 1 < size and not better(heap[child + 1], heap[child]):
            child += 1
        heap[hole], hole = heap[child], child
    while hole > root and better(heap[parent := (hole - 1) // 2], label):
        heap[hole], hole = heap[parent], parent
    heap[hole] = label


def _heap_select(scores: list[float], count: int) -> list[int]:
    """The best labels by a partial heap sort, which leaves equal scores in the order that LiteRT does."""

    def better(a: int, b: int) -> bool:
        return scores[a] > scores[b]

    heap = list(range(count))
    for root in reversed(range(count // 2)):
        _replace_root(heap, count, root, heap[root], better)
    for label in range(count, len(scores)):
        if better(label, heap[0]):
            _replace_root(heap, count, 0, label, better)
    for size in reversed(range(1, count)):
        label, heap[size] = heap[size], heap[0]
        _replace_root(heap, size, 0, label, better)
    return heap


def _best_labels(scores: Floats, count: int, heap_ties: bool) -> Integers:
    scores = np.where(np.isnan(scores), np.float32(-np.inf), scores)
    order = np.argsort(-scores, axis=1, kind="stable")
    if heap_ties and count > 1:
        best = np.take_along_axis(scores, order[:, : count + 1], 1)
        for row in np.flatnonzero((best[:, 1:] == best[:, :-1]).any(axis=1)):
            order[row, :count] = _heap_select(scores[row].tolist(), count)
    return order[:, :count]


def with_best_classes(found: Detections, scores: Floats, rows: int, heap_ties: bool) -> Detections:
    """Give each detection `rows` rows, for its best classes in `scores` [batch, classes, boxes]."""
    images, size = found.scores.shape
    spread, used = no_detections(images, size * rows), min(rows, scores.shape[1])
    image, slot = np.nonzero(np.arange(size) < found.count[:, None])
    indices = found.indices[image, slot]
    candidates = scores[image, :, indices]
    labels = _best_labels(candidates, used, heap_ties)
    target = image[:, None], slot[:, None] * rows + np.arange(used)
    spread.boxes[target], spread.indices[target] = found.boxes[image, slot, None], indices[:, None]
    spread.classes[target], spread.scores[target] = labels, np.take_along_axis(candidates, labels, 1)
    return spread._replace(count=found.count)
