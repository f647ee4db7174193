"""Measures the target tflite, and prints Markdown tables: litert.py FILE...

An .onnx file comes with inputs NAME.0.npz, as get_models.py writes them. Its conversion is timed beside `-O` to .onnx,
and its result in LiteRT beside the original in onnxruntime. A .tflite file is read and written, and both run in LiteRT.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter

from xonnx.formats.files import read_file
from xonnx.formats.io.weights_in import WeightSource
from xonnx.formats.tflite.file import read_model

OPT = Path(sys.executable).with_name("xonnx-opt")


def best_of_each(actions, rounds):
    """The actions take turns, so that a busy machine slows them alike."""
    times = np.zeros((rounds, len(actions)))
    for place in np.ndindex(times.shape):
        started = time.perf_counter()
        actions[place[1]]()
        times[place] = time.perf_counter() - started
    return times.min(axis=0)


def converting(source, target):
    return lambda: subprocess.run([OPT, source, "-O", "-q", "-o", target], check=True, capture_output=True)


def operators(path):
    return sum(len(graph.operators) for graph in read_model(read_file(str(path)), WeightSource()).subgraphs)


def prepared(path, feed=None):
    interpreter, random = Interpreter(str(path), num_threads=1), np.random.default_rng(0)
    inputs = interpreter.get_input_details()
    arrays = [
        feed[x["name"]] if feed else random.uniform(0, 2, x["shape"]).astype(x["dtype"]) for x in inputs
    ]
    for entry, array in zip(inputs, arrays):
        interpreter.resize_tensor_input(entry["index"], array.shape)
    interpreter.allocate_tensors()
    for entry, array in zip(inputs, arrays):
        interpreter.set_tensor(entry["index"], array)
    interpreter.invoke()
    return interpreter


def largest_difference(interpreter, expected):
    results = (interpreter.get_tensor(x["index"]) for x in interpreter.get_output_details())
    return max(
        np.abs(np.float64(got) - want).max(initial=0) for got, want in zip(results, expected, strict=True)
    )


def from_onnx(source, folder):
    written, feed = folder / "model.tflite", dict(np.load(source.with_suffix(".0.npz")))
    to_tflite, to_onnx = best_of_each(
        [converting(source, written), converting(source, folder / "model.onnx")], 3
    )
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    session, ours = onnxruntime.InferenceSession(source, settings), prepared(written, feed)
    error = largest_difference(ours, session.run(None, feed))
    lite, peer = 1e3 * best_of_each([ours.invoke, lambda: session.run(None, feed)], 20)
    return f"{operators(written)} | {to_tflite:.2f} | {to_tflite / to_onnx:.2f} | {lite:.3g} | {peer:.3g} | {error:.0e}"


def from_tflite(source, folder):
    converting(source, written := folder / "model.tflite")()
    ours, original = prepared(written), prepared(source)
    error = largest_difference(ours, [original.get_tensor(x["index"]) for x in original.get_output_details()])
    after, before = 1e3 * best_of_each([ours.invoke, original.invoke], 300)
    sizes = written.stat().st_size / source.stat().st_size
    counts = f"{operators(source)} | {operators(written)}"
    return f"{counts} | {before:.3g} | {after / before:.2f} | {sizes:.2f} | {error:.0e}"


TABLES = {
    ".onnx": (from_onnx, "Operators | To convert, s | Over `-O` to `.onnx` | LiteRT, ms | onnxruntime, ms"),
    ".tflite": (
        from_tflite,
        "Operators | After | Original, ms | Time after, over before | Bytes after, over before",
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    for suffix, (measure, columns) in TABLES.items():
        if sources := [path for path in files if path.suffix == suffix]:
            print(f"\n| Model | {columns} | Largest difference |\n{'|---' * 7}|")
        for source in sources:
            with tempfile.TemporaryDirectory() as folder:
                print(f"| {source.stem} | {measure(source, Path(folder))} |", flush=True)


if __name__ == "__main__":
    main()
