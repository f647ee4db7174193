"""Time the fused post-process beside LiteRT and onnxruntime, on one thread each.

Exits with 1 if a result differs, or if xonnx is not 8 times as fast as the faster peer.
"""

import sys

import numpy as np
from detection_scenes import DETECTORS, SCALES, best_seconds, peers, scene

import xonnx

GOAL = 8
DETECTIONS = 100


def measure(name, regular):
    detector = DETECTORS[name]
    encodings, scores, anchors = scene(detector)
    limits = DETECTIONS, detector.iou_threshold, detector.score_threshold
    options = {"num_classes": detector.classes, "use_regular_nms": regular}

    def ours(convention="tflite"):
        return xonnx.postprocess(
            encodings, scores, anchors, *limits, scales=SCALES, convention=convention, **options
        )

    calls = {
        "xonnx": ours,
        "LiteRT": peers.litert_postprocess(encodings, scores, anchors, *limits, SCALES, **options),
    }
    found, expected = ours(), calls["LiteRT"]()
    count = int(expected[3][0])
    same = found.count[0] == count and all(
        np.array_equal(found[i][0, :count], expected[i][0, :count]) for i in range(3)
    )
    if regular:  # standard ONNX has no class-blind NMS
        graph = peers.onnxruntime_postprocess(anchors, SCALES, DETECTIONS, *limits, detector.background)
        calls["onnxruntime"] = lambda: graph(encodings, scores)
        found, expected = ours("onnx"), graph(encodings, scores)
        count = len(expected[2])
        same &= found.count[0] == count and all(
            np.allclose(found[i][0, :count], expected[i], atol=1e-6) for i in range(3)
        )

    seconds = best_seconds(calls | {"read": scores.max})
    ratio = min(seconds[peer] for peer in calls if peer != "xonnx") / seconds["xonnx"]
    mode, remark = "regular" if regular else "fast", "" if same else "  DIFFERENT"
    times = "  ".join(f"{who} {value * 1e3:.3f}" for who, value in seconds.items())
    print(f"{name:22} {mode:8}{ratio:5.1f}x  ms: {times}{remark}")
    return same and ratio >= GOAL


if __name__ == "__main__":
    passed = [measure(name, regular) for name in DETECTORS for regular in (True, False)]
    print(f"{sum(passed)} of {len(passed)} met the goal of {GOAL}x with equal results")
    sys.exit(not all(passed))
