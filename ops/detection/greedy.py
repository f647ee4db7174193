"""Greedy suppression of one class's boxes, hard and soft, in NumPy. Every step rounds to float32."""

import heapq
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arguments import Floats, Integers

__all__ = ["corners_of", "passing", "ranked", "soft_suppress", "suppress"]


def corners_of(boxes: Floats, centered: bool, reorder: bool = True) -> Floats:
    """[..., 4] boxes as low and high corners. Centred boxes are never reordered."""
    first, second = boxes[..., :2], boxes[..., 2:]
    with np.errstate(all="ignore"):
        if centered:
            half: Any = second / np.float32(2)
            return np.concatenate([first - half, first + half], -1)
        if reorder:
            return np.concatenate([np.minimum(first, second), np.maximum(first, second)], -1)
    return boxes


def passing(scores: Any, threshold: float | None, inclusive: bool = False) -> NDArray[np.bool_]:
    if threshold is None:
        return np.ones(np.shape(scores), np.bool_)
    with np.errstate(all="ignore"):
        return scores >= np.float32(threshold) if inclusive else scores > np.float32(threshold)


def ranked(scores: Floats, threshold: float | None, inclusive: bool = False) -> Integers:
    """The indices that pass, best first. Ties go to the lower index, and NaN comes last."""
    indices = np.flatnonzero(passing(scores, threshold, inclusive))
    return indices[np.argsort(-scores[indices], kind="stable")].astype(np.int64)


def _with_areas(corners: Floats) -> Floats:
    """Five rows: top, left, bottom, right and area."""
    top, left, bottom, right = corners.T
    return np.stack([top, left, bottom, right, (bottom - top) * (right - left)])


def _iou(box: Floats, others: Floats) -> Floats:
    """0 or NaN where either box is empty, inverted or not finite."""
    sides = np.minimum(others[2:4], box[2:4, None]) - np.maximum(others[:2], box[:2, None])
    height, width = np.maximum(sides, np.float32(0))
    intersection = height * width
    return intersection / ((others[4] + box[4]) - intersection)


def suppress(corners: Floats, order: Integers, limit: int, iou_threshold: float) -> Integers:
    """The first `limit` boxes of `order` whose IoU with each one kept before is at most the threshold."""
    kept: list[int] = []
    with np.errstate(all="ignore"):
        boxes, threshold = _with_areas(corners[order]), np.float32(iou_threshold)
        while len(order) and len(kept) < limit:
            kept.append(order[0])
            survivors = ~(_iou(boxes[:, 0], boxes[:, 1:]) > threshold)
            order, boxes = order[1:], boxes[:, 1:]
            if not survivors.all():
                order, boxes = order[survivors], boxes.compress(survivors, axis=1)
    return np.array(kept, np.int64)


def soft_suppress(
    corners: Floats,
    scores: Floats,
    limit: int,
    iou_threshold: float,
    score_threshold: float,
    inclusive: bool,
    sigma: float,
) -> tuple[Integers, Floats]:
    """Soft-NMS: each kept box scales the other scores by exp(-iou² / (2 sigma)).

    A score is brought up to date only when it is the best, and from the newest kept box back.
    That is TensorFlow's order of multiplication, so the products round alike.
    """
    kept: list[int] = []
    decayed = scores.copy()
    queue = [
        (-float(scores[index]), index, 0) for index in ranked(scores, score_threshold, inclusive).tolist()
    ]
    with np.errstate(all="ignore"):
        boxes, rate = _with_areas(corners), np.float32(-0.5) / np.float32(sigma)
        while queue and len(kept) < limit:
            _, index, seen = heapq.heappop(queue)
            overlaps = _iou(boxes[:, index], boxes[:, kept[seen:][::-1]])
            overlaps = overlaps[overlaps > 0]
            weights = [math.exp(exponent) for exponent in (rate * overlaps * overlaps).tolist()]
            history = np.multiply.accumulate(np.array([decayed[index], *weights], np.float32))
            if (overlaps > np.float32(iou_threshold)).any():
                continue
            if not passing(history, score_threshold, inclusive).all():
                continue
            if history[-1] == history[0]:
                kept.append(index)
            else:
                decayed[index] = history[-1]
                heapq.heappush(queue, (-float(history[-1]), index, len(kept)))
    indices = np.array(kept, np.int64)
    return indices, decayed[indices]
