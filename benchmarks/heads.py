"""Time the heads that export_heads.py wrote: in onnxruntime, there after -O, and under xonnx.compile.

    python benchmarks/heads.py FOLDER

Exits with 1 if a result differs, if xonnx is not twice as fast, or if -O costs onnxruntime over a tenth.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from detection_scenes import best_seconds

import xonnx

SPEED_UP, SLOW_DOWN = 2, 1.1


def session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def measure(path):
    model, feed = onnx.load(path), dict(np.load(path.with_suffix(".npz")))
    runners = {
        "onnxruntime": session(model),
        "after -O": session(xonnx.optimize(model)),
        "xonnx": xonnx.compile(model),
    }
    wanted, *others = (runner.run(None, feed) for runner in runners.values())
    pairs = [pair for results in others for pair in zip(results, wanted, strict=True)]
    same = all(a.shape == b.shape and np.allclose(a, b, 1e-5, 1e-3) for a, b in pairs)
    seconds = best_seconds({name: lambda r=runner: r.run(None, feed) for name, runner in runners.items()})
    speed_up, slow_down = (
        seconds["onnxruntime"] / seconds["xonnx"],
        seconds["after -O"] / seconds["onnxruntime"],
    )
    times = "  ".join(f"{who} {value * 1e3:.2f}" for who, value in seconds.items())
    print(f"{path.stem:12}{speed_up:5.1f}x  ms: {times}{'' if same else '  DIFFERENT'}")
    return same and speed_up >= SPEED_UP and slow_down <= SLOW_DOWN


if __name__ == "__main__":
    passed = [measure(path) for path in sorted(Path(sys.argv[1]).glob("*.onnx"))]
    sys.exit(not passed or not all(passed))
