"""Synthetic detector outputs, and a timer, for the detection benchmarks.

Objects are dropped on an image. Anchors near one in place and size predict it, with noise, and score
highly for its class. All other scores are low noise. No trained model is involved.
"""

import sys
import time
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

import xonnx

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
peers = import_module("detection_peers")

SCALES = (10.0, 10.0, 5.0, 5.0)


class Detector(NamedTuple):
    grids: list[tuple[int, int]]  # cells per side, anchors per cell
    classes: int
    background: bool
    noise: float  # the mean logit of a class that is absent
    score_threshold: float
    iou_threshold: float


_PYRAMID = [(side, 9) for side in (80, 40, 20, 10, 5)]
DETECTORS = {
    "SSD 1,917 x 91": Detector([(19, 3), (10, 6), (5, 6), (3, 6), (2, 6), (1, 6)], 90, True, -6.5, 0.3, 0.6),
    "YOLO 8,400 x 80": Detector([(80, 1), (40, 1), (20, 1)], 80, False, -9.0, 0.001, 0.7),
    "RetinaNet 76,725 x 4": Detector(_PYRAMID, 4, False, -6.0, 0.05, 0.5),
    "RetinaNet 76,725 x 80": Detector(_PYRAMID, 80, False, -6.5, 0.05, 0.5),
}


def anchors_of(grids, rng):
    levels = []
    for side, per_cell in grids:
        row, column, shape = np.indices((side, side, per_cell)).reshape(3, -1)
        sizes = min(4 / side, 0.8) * rng.uniform(0.7, 1.5, (per_cell, 2))
        levels.append(np.column_stack([(row + 0.5) / side, (column + 0.5) / side, sizes[shape]]))
    return np.vstack(levels)


def scene(detector, seed=0, objects=16):
    """One image's encodings [1, boxes, 4], scores [1, boxes, columns], and the anchors."""
    rng = np.random.default_rng(seed)
    anchors = anchors_of(detector.grids, rng)
    offsets = rng.normal(0, 0.12, anchors.shape)
    logits = rng.normal(detector.noise, 1.0, (len(anchors), detector.classes))
    for _ in range(objects):
        center, size = rng.uniform(0.1, 0.9, 2), rng.uniform(0.08, 0.45) * rng.uniform(0.8, 1.25, 2)
        exact = np.hstack([(center - anchors[:, :2]) / anchors[:, 2:], np.log(size / anchors[:, 2:])])
        distance = np.linalg.norm(exact * [2, 2, 1, 1], axis=1)
        near = np.flatnonzero(distance < 1)
        offsets[near] = exact[near] + rng.normal(0, 0.04, (len(near), 4))
        logits[near, rng.integers(detector.classes)] = 3 - 6 * distance[near] + rng.normal(0, 0.5, len(near))
    scores = 1 / (1 + np.exp(-logits))
    if detector.background:
        scores = np.column_stack([1 - scores.max(axis=1), scores])
    return np.float32(offsets * SCALES)[None], np.float32(scores)[None], np.float32(anchors)


def best_seconds(calls, budget=1.0):
    """The best time of each call, by name. They take turns, so that a busy spell slows them all."""
    xonnx.warm_up(wait=False)
    best, started, turns = dict.fromkeys(calls, np.inf), time.perf_counter(), 0
    while turns < 5 or time.perf_counter() - started < budget:
        turns += 1
        for name, call in calls.items():
            for _ in range(3):
                before = time.perf_counter()
                call()
                best[name] = min(best[name], time.perf_counter() - before)
    return best
