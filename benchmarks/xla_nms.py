"""Time `detection.nms` beside `tf.image.non_max_suppression_padded`, both compiled by TensorFlow's XLA.

It needs TensorFlow; `make test-tensorflow` installs it. Exits with 1 if a selection differs, or if xonnx is
not 8 times as fast.
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
import tensorflow as tf
from detection_scenes import DETECTORS, SCALES, best_seconds, scene

import xonnx

models = import_module("xla_models")

GOAL = 8
MOST = 100
# The detector, the batch, and whether each class is suppressed apart. Otherwise a box has its best class's score.
CASES = [
    *((name, batch, False) for name in ("SSD 1,917 x 91", "YOLO 8,400 x 80") for batch in (1, 8)),
    ("RetinaNet 76,725 x 4", 1, False),
    *((name, 1, True) for name in ("SSD 1,917 x 91", "YOLO 8,400 x 80")),
]


def images(detector, batch, by_class):
    scenes = [scene(detector, seed) for seed in range(batch)]
    boxes = np.concatenate(
        [xonnx.decode_boxes(codes, anchors, scales=SCALES) for codes, _, anchors in scenes]
    )
    scores = np.concatenate([scores[..., int(detector.background) :].mT for _, scores, _ in scenes])
    return tf.constant(boxes), tf.constant(scores if by_class else scores.max(1, keepdims=True))


def measure(name, batch, by_class, folder):
    detector = DETECTORS[name]
    iou, floor = detector.iou_threshold, detector.score_threshold
    options = (
        f'max_output = {MOST}, iou_threshold = {iou}, score_threshold = {floor}, convention = "tensorflow"'
    )
    nms = xonnx.tensorflow_function(models.exported(models.nms_module(options), folder))

    def ours(boxes, scores):
        *_, count, indices = nms(boxes, scores)
        return indices, count

    def theirs(boxes, scores):
        """It knows no classes, so they go in as more images, and the best results of all are taken."""
        rows = tf.reshape(scores, [-1, scores.shape[2]])
        arguments = tf.repeat(boxes, scores.shape[1], 0), rows, MOST, iou, floor
        indices, count = tf.image.non_max_suppression_padded(*arguments, pad_to_max_output_size=True)
        if not by_class:
            return indices, count
        kept = tf.where(tf.range(MOST) < count[:, None], tf.gather(rows, indices, batch_dims=1), -1)
        best, order = tf.math.top_k(tf.reshape(kept, [batch, -1]), MOST)
        chosen = tf.gather(tf.reshape(indices, [batch, -1]), order, batch_dims=1)
        return tf.where(best >= 0, chosen, 0), tf.math.count_nonzero(best >= 0, 1)

    inputs = images(detector, batch, by_class)
    programs = {
        "xonnx": tf.function(ours, jit_compile=True),
        "TensorFlow": tf.function(theirs, jit_compile=True),
    }
    calls = {key: lambda run=run: [x.numpy() for x in run(*inputs)] for key, run in programs.items()}
    results = [call() for call in calls.values()]
    same, seconds = all(map(np.array_equal, *results)), best_seconds(calls)
    ratio = seconds["TensorFlow"] / seconds["xonnx"]
    times = "  ".join(f"{key} {value * 1e3:.2f}" for key, value in seconds.items())
    case = (
        f"{name:21} {'each' if by_class else 'best'} class, batch {batch}, {results[0][1].mean():3.0f} kept"
    )
    print(f"{case} {ratio:6.1f}x  ms: {times}{'' if same else '  DIFFERENT'}")
    return same and ratio >= GOAL


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        passed = [measure(*case, Path(folder)) for case in CASES]
    print(f"{sum(passed)} of {len(passed)} met the goal of {GOAL}x with equal results")
    sys.exit(not all(passed))
