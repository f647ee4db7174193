"""Small models in ONNX's textual syntax, and the tools as functions."""

import subprocess
import sys
from pathlib import Path

import onnx
import onnx.parser

from xonnx.api.check import check_for
from xonnx.api.job import CheckRequest, Job, legalized, run
from xonnx.passes.framework.options import Options
from xonnx.targets.catalog import target_named

ROOT = Path(__file__).parent.parent
OPT = [sys.executable, "-P", "-m", "xonnx.tools.opt"]


def model(text, opset=18, domains=""):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}{domains}]>\nm {text}')


def saved(folder, text, name="model.onnx", **options):
    onnx.save(model(text, **options), folder / name)
    return str(folder / name)


def kinds(proto):
    return [node.op_type for node in proto.graph.node]


def sizes(info):
    return [d.dim_value if d.HasField("dim_value") else d.dim_param for d in info.type.tensor_type.shape.dim]


def opt_process(*words, **options):
    return subprocess.run([*OPT, *map(str, words)], capture_output=True, timeout=120, **options)


SHAPE_CHAIN = """(float[batch, length, 6] x) => (float[batch, length, 3, 2] y) <int64[2] heads = {3, 2}> {
    [first] active = Relu(x)
    front = Shape<end = 2>(active)
    target = Concat<axis = 0>(front, heads)
    split = Reshape(active, target)
    y = Exp(split)
}"""


def for_onnx(module, **options):
    """`module`, or a copy of it, as an .onnx file can hold it."""
    return legalized(module, Options(target=target_named("onnx"), **options))


def onnx_check(source=None, extensions=(), **request):
    """The settings of `--check` for the target onnx."""
    options = Options(target=target_named("onnx"), extensions=extensions)
    return check_for(Job(options, check=CheckRequest(**request)), source)


def run_command(module, arguments, **options):
    """Runs the passes of a lit test. A target that writes ONNX brings its rules; any other is left to the caller."""
    target = arguments.target if arguments.target in ("onnx", "onnxruntime") else "mlir"
    run_passes(module, arguments.passes, target, skip=arguments.skip, exact=arguments.exact, **options)


def run_passes(module, passes, target="mlir", **options):
    run(Job(Options(target=target_named(target), **options), passes), module)
