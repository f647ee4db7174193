"""Measures `xonnx-opt -O` beside other optimisers, and prints Markdown tables: optimizers.py FOLDER [NAME...]

FOLDER holds NAME.onnx and inputs NAME.0.npz, NAME.1.npz..., as get_models.py writes them.
A result that onnxruntime cannot run, or whose outputs differ, does not count.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import onnxsim

import xonnx
from xonnx.api.check import check_for
from xonnx.api.job import CheckRequest, Job
from xonnx.passes.framework.options import Options
from xonnx.targets.onnx.target import TARGET
from xonnx.verify.result.reference import Reference

PROGRAMS = {
    "xonnx": [Path(sys.executable).with_name("xonnx-opt"), "-O", "-o"],
    "onnxsim": "import onnx, onnxsim; onnx.save(onnxsim.simplify(onnx.load(source), certify=False)[0], target)",
    "onnxslim": "import onnxslim; onnxslim.slim(source, target)",
    "onnxscript": "import onnx_ir as ir, onnxscript.optimizer as o; ir.save(o.optimize(ir.load(source)), target)",
    "onnxruntime": "import onnxruntime as r; o = r.SessionOptions(); o.optimized_model_filepath = target;"
    "o.graph_optimization_level = r.GraphOptimizationLevel.ORT_ENABLE_BASIC; r.InferenceSession(source, o)",
}
PYTHON_PEERS = ("onnxsim", "onnxslim", "onnxscript")


def processor_clock():
    """Counts this process and its finished children, so other jobs on the machine matter little."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(action):
    started = processor_clock()
    action()
    return processor_clock() - started


def whole_process(tool, source, target):
    program = PROGRAMS[tool]
    if isinstance(program, str):
        program = [sys.executable, "-c", f"import sys; target, source = sys.argv[1:]; {program}"]
    return seconds(lambda: subprocess.run([*program, target, source], capture_output=True, timeout=900))


def least_times(source, scratch, repeat):
    """By tool. They take turns, so that a slow spell of the machine falls on all of them."""
    least = {}
    for _ in range(repeat):
        for tool in (tool for tool in PROGRAMS if least.get(tool, 0) < 10):
            taken = whole_process(tool, source, scratch / f"{source.stem}.{tool}.onnx")
            least[tool] = min(taken, least.get(tool, taken))
    return least


def start_up_times(repeat):
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "one_node.onnx")
        text = '<ir_version: 8, opset_import: ["" : 17]> g (float[1] x) => (float[1] y) { y = Relu(x) }'
        onnx.save(onnx.parser.parse_model(text), source)
        return least_times(source, Path(scratch), repeat)


def node_count(graph):
    return sum(
        (node.op_type != "Constant") + sum(node_count(a.g) for a in node.attribute) for node in graph.node
    )


def is_right(reference, path):
    try:
        return reference.difference(xonnx.load(path)) is None
    except xonnx.XonnxError:
        return False


def inference_ratio(source, target, feed):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    sessions = [onnxruntime.InferenceSession(path, settings) for path in (source, target)]
    times, end = [], time.perf_counter() + 3
    while len(times) < 5 or time.perf_counter() < end:
        times.append([seconds(lambda session=session: session.run(None, feed)) for session in sessions])
    before, after = np.min(times, axis=0)
    return after / before


def without_annotations(model):
    def strip(graph):
        del graph.value_info[:]
        for attribute in (
            attribute for node in graph.node for attribute in node.attribute if attribute.HasField("g")
        ):
            strip(attribute.g)

    strip(model.graph)
    return model.ByteSize()


def measure(source, scratch, repeat, tolerance):
    feeds = [dict(np.load(path)) for path in sorted(source.parent.glob(f"{source.stem}.[0-9].npz"))]
    reference, original = (
        Reference(
            xonnx.load(source),
            check_for(Job(Options(target=TARGET), check=CheckRequest(feeds, tolerance)), str(source)),
        ),
        onnx.load(source),
    )
    results = {}
    for tool, taken in least_times(source, scratch, repeat).items():
        target = scratch / f"{source.stem}.{tool}.onnx"
        if is_right(reference, target):
            results[tool] = node_count(onnx.load(target).graph), taken
    if "xonnx" not in results:
        sys.exit(f"xonnx is wrong on {source}")
    ours = scratch / f"{source.stem}.xonnx.onnx"
    nodes, taken = results["xonnx"]
    warm = [
        (
            seconds(lambda: xonnx.optimize(original)),
            seconds(lambda: onnxsim.simplify(original, certify=False)),
        )
        for _ in range(repeat)
    ]
    again = xonnx.Report()
    xonnx.optimize(xonnx.load(ours), report=again)
    ratios = {
        "Nodes / best peer's": nodes / min(count for tool, (count, _) in results.items() if tool != "xonnx"),
        "Bytes / original's": without_annotations(onnx.load(ours)) / without_annotations(onnx.load(source)),
        "Fastest Python peer / our time": min(results[tool][1] for tool in PYTHON_PEERS if tool in results)
        / taken,
        "Our time / onnxruntime's": taken / results["onnxruntime"][1],
        "Warm: onnxsim / our time": min(theirs for _, theirs in warm) / min(mine for mine, _ in warm),
        "Inference, after / before": inference_ratio(source, ours, feeds[-1]),
    }
    settled = node_count(xonnx.optimize(onnx.load(ours)).graph) == nodes and not any(
        stats.applied for name, stats in again.rules.items() if name not in ("merge_twins", "drop_identity")
    )
    return node_count(original.graph), results, ratios, settled


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--repeat", type=int, default=3, help="a time is the best of this many runs")
    parser.add_argument(
        "--tolerance",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "SHARE"),
        help="as --check-tolerance, for every tool's result on one model",
    )
    arguments = parser.parse_args()
    tolerances = {name: float(share) for name, share in arguments.tolerance}
    row("Model", "Before", *PROGRAMS)
    row("---", *["--:"] * (len(PROGRAMS) + 1))
    row("One node", 1, *(f"({taken:.2f} s)" for taken in start_up_times(arguments.repeat).values()))
    table, unsettled = {}, []
    for name in arguments.names or sorted(path.stem for path in arguments.folder.glob("*.onnx")):
        with tempfile.TemporaryDirectory() as scratch:
            before, results, table[name], settled = measure(
                arguments.folder / f"{name}.onnx", Path(scratch), arguments.repeat, tolerances.get(name)
            )
        row(
            name,
            before,
            *("{} ({:.2f} s)".format(*results[tool]) if tool in results else "wrong" for tool in PROGRAMS),
        )
        unsettled += [name] * (not settled)
    columns = list(next(iter(table.values())))
    print()
    row("Model", *columns)
    row("---", *["--:"] * len(columns))
    for name, ratios in table.items():
        row(name, *(f"{ratios[column]:.2f}" for column in columns))
    row("Geometric mean", *(f"{geometric_mean(r[column] for r in table.values()):.2f}" for column in columns))
    print(f"\nA second -O changes: {', '.join(unsettled) or 'nothing'}")


if __name__ == "__main__":
    main()
