"""Time compiled models beside onnxruntime and onnx.reference, on one thread each.

The folder holds NAME.onnx with its inputs in NAME.0.npz, NAME.1.npz and so on.
Exits with 1 if a result differs, or if a model is slower than its goal.
"""

import argparse
import os
import sys
import time
from pathlib import Path

# BLAS reads these when NumPy is imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

import xonnx

TOLERANCE, QUANTIZED_TOLERANCE = 1e-3, 5e-2  # of an output's largest magnitude
ROUNDS, SECONDS = 30, 2


def best_milliseconds(runners, feed):
    """The runners take turns, so that a busy machine slows them alike."""
    best, deadline = [np.inf] * len(runners), time.perf_counter() + SECONDS
    for done in range(ROUNDS):
        if done >= 3 and time.perf_counter() > deadline:
            break
        for index, runner in enumerate(runners):
            start = time.perf_counter()
            runner.run(None, feed)
            best[index] = min(best[index], 1e3 * (time.perf_counter() - start))
    return best


def reference_milliseconds(model, feed):
    try:
        evaluator = ReferenceEvaluator(model)
        start = time.perf_counter()
        evaluator.run(None, feed)
    except (RuntimeError, ValueError, TypeError, IndexError):
        return "fails"
    return f"{1e3 * (time.perf_counter() - start):.0f}"


def distance(ours, theirs):
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return np.inf
    if ours.dtype.kind != "f":
        return 0 if np.array_equal(ours, theirs) else np.inf
    gaps = np.where((ours == theirs) | (np.isnan(ours) & np.isnan(theirs)), 0, abs(ours - theirs))
    return np.nan_to_num(gaps, nan=np.inf).max(initial=0) / abs(theirs[np.isfinite(theirs)]).max(
        initial=1e-30
    )


def measure(path, goal, with_reference):
    model, options = onnx.load(path), onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    runners = xonnx.compile(path), onnxruntime.InferenceSession(path, options)
    is_quantized = any(node.op_type == "DynamicQuantizeLinear" for node in model.graph.node)
    verdicts = []
    for inputs in sorted(path.parent.glob(f"{path.stem}.[0-9]*.npz")):
        feed = dict(np.load(inputs))
        error = max(map(distance, *(runner.run(None, feed) for runner in runners)))
        ours, theirs = best_milliseconds(runners, feed)
        reference = reference_milliseconds(model, feed) if with_reference else "-"
        shape = list(next(iter(feed.values())).shape)
        times = f"{ours:.1f} | {theirs:.1f} | {ours / theirs:.1f} | {reference}"
        print(f"| {path.stem} | {shape} | {times} | {error:.0e} |", flush=True)
        verdicts.append(
            error <= (QUANTIZED_TOLERANCE if is_quantized else TOLERANCE) and ours <= goal * theirs
        )
    if not verdicts:
        sys.exit(f"{path} has no inputs beside it")
    return all(verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "models", nargs="*", metavar="NAME[:GOAL]", help="GOAL is the most times onnxruntime's time"
    )
    parser.add_argument(
        "--reference", action="store_true", help="also run onnx.reference, once, which is slow"
    )
    arguments = parser.parse_args()
    wanted = [
        word.partition(":")
        for word in arguments.models or sorted(p.stem for p in arguments.folder.glob("*.onnx"))
    ]
    goals = {arguments.folder / f"{name}.onnx": float(goal or "inf") for name, _, goal in wanted}
    if not goals or not all(path.is_file() for path in goals):
        parser.error(f"{arguments.folder} lacks a model to run")
    print("| Model | First input | xonnx, ms | onnxruntime, ms | Ratio | onnx.reference, ms | Error |")
    print("|---|---|--:|--:|--:|--:|--:|")
    passed = [measure(path, goal, arguments.reference) for path, goal in goals.items()]
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
