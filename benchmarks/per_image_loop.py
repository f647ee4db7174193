"""Time the per-image NMS loop at batch 64: onnxruntime on the model as it is, beside `xonnx.compile`.

Exits with 1 if a result differs, or if xonnx is not 20 times as fast.
"""

import sys
from pathlib import Path

import numpy as np
import onnx.parser
import onnxruntime
from detection_scenes import best_seconds

import xonnx

GOAL = 20
BATCH = 64
BOXES = (10, 100, 1917)
MODEL = onnx.parser.parse_model((Path(__file__).parents[1] / "examples/per_image_loop.onnxtxt").read_text())


def runner(model):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    return lambda corners, scores: session.run(None, {"corners": corners, "scores": scores})


def measure(boxes, programs):
    rng = np.random.default_rng(0)
    low = rng.uniform(0, 0.7, (BATCH, boxes, 2))
    corners = np.float32(np.concatenate([low, low + rng.uniform(0.1, 0.3, low.shape)], 2))
    scores = rng.random((BATCH, boxes), np.float32)
    expected = programs["onnxruntime"](corners, scores)
    same = all(all(map(np.array_equal, run(corners, scores), expected)) for run in programs.values())
    seconds = best_seconds({name: lambda run=run: run(corners, scores) for name, run in programs.items()})
    ratio = seconds["onnxruntime"] / seconds["xonnx"]
    times = "  ".join(f"{name} {value * 1e3:.3f}" for name, value in seconds.items())
    print(f"{boxes:5} boxes {ratio:5.1f}x  ms: {times}{'' if same else '  DIFFERENT'}")
    return same and ratio >= GOAL


if __name__ == "__main__":
    programs = {
        "xonnx": xonnx.compile(MODEL),
        "onnxruntime": runner(MODEL),
        "onnxruntime after -O": runner(xonnx.optimize(MODEL)),
    }
    passed = [measure(boxes, programs) for boxes in BOXES]
    print(f"{sum(passed)} of {len(passed)} met the goal of {GOAL}x with equal results")
    sys.exit(not all(passed))
