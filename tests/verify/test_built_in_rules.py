"""Every built-in rule is verified alone on the lit cases, and a fault planted in each folder of rules is caught."""

import functools
import inspect
import re
import shlex
import sys
import types

import pytest
from models_in_text import ROOT, for_onnx, model, run_command

import xonnx
from xonnx.api.job import legalized
from xonnx.formats.mlir.text import parse_module
from xonnx.passes.framework.options import Options
from xonnx.targets.catalog import all_rules, target_named
from xonnx.tools.opt_arguments import parse_arguments
from xonnx.verify.rewrites import RewriteVerifier

FILES = sorted((ROOT / "tests/lit/passes").rglob("*.mlir"))

# What only export rewrites.
EXPORTED = """func.func @main_graph(%x: tensor<?x5x3xf32>, %w: tensor<1x12x3xf32>, %r: tensor<1x12x4xf32>,
    %codes: tensor<?x?x4xf32>, %anchors: tensor<?x4xf32>)
    -> (!onnx.Unknown, !onnx.Unknown, !onnx.Unknown, !onnx.Unknown, tensor<?x?x4xf32>) {
  %0 = "onnx.Dim"(%x) {axis = 0 : si64} : (tensor<?x5x3xf32>) -> !onnx.Unknown
  %1 = "onnx.GRU"(%x, %w, %r) {layout = 1 : si64}
    : (tensor<?x5x3xf32>, tensor<1x12x3xf32>, tensor<1x12x4xf32>) -> !onnx.Unknown
  %2 = "onnx.Scaler"(%anchors) {scale = [2.0 : f32]} : (tensor<?x4xf32>) -> !onnx.Unknown
  %3 = "onnx.SoftmaxV11"(%x) : (tensor<?x5x3xf32>) -> !onnx.Unknown
  %4 = "detection.decode_boxes"(%codes, %anchors) : (tensor<?x?x4xf32>, tensor<?x4xf32>) -> tensor<?x?x4xf32>
  onnx.Return %0, %1, %2, %3, %4 : !onnx.Unknown, !onnx.Unknown, !onnx.Unknown, !onnx.Unknown, tensor<?x?x4xf32>
}"""

# There is nothing to run: a marked function's body is a dummy, and other dialects have no kernels.
WITHOUT_MEANING = {"replace_marked_call", "fold_other_dialect"}

pytestmark = pytest.mark.xdist_group("rewrites")


@functools.cache
def verified_in(path):
    text, verifier = path.read_text("utf-8"), RewriteVerifier()
    for part in re.split(r"(?m)^// -----$", text):
        commands = [] if "expected-error" in part else re.findall(r"RUN: xonnx-opt %s ([^|>\n]*)", text)
        for arguments in (parse_arguments(shlex.split(command.removesuffix("2"))) for command in commands):
            module = parse_module(part, path.name)
            run_command(module, arguments, verifier=verifier)
            if arguments.target:
                legalized(module, Options(target=target_named(arguments.target), verifier=verifier))
            elif any(op.dialect_name() == "detection" for op in module.walk()):
                for_onnx(module, verifier=verifier)
    return set(verifier.verified)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_no_rewrite_has_a_counterexample(path):
    assert verified_in(path) <= {rule.name for rule in all_rules()} | {"fold", "merge_twins"}


def test_every_rule_is_verified():
    verifier = RewriteVerifier()
    for_onnx(parse_module(EXPORTED, "exported.mlir"), verifier=verifier)
    verified = set(verifier.verified).union(*map(verified_in, FILES))
    assert {rule.name for rule in all_rules()} - verified == WITHOUT_MEANING


def branches(yes, no):
    return f"<then_branch = t () => (int64[2] p) {{ p = {yes} }}, else_branch = e () => (int64[2] q) {{ q = {no} }}>"


# By folder: a rule, words in its module, a wrong form of them, and a graph that shows the fault.
FAULTS = {
    "onnx": (
        "defer_failure_to_run_time",
        "not divisor.all()",
        "divisor.min() < 2",
        "(bool c, int64[2] x) => (int64[2] y, int64[2] z) <int64[2] one = {1, 3}, int64[2] zero = {0, 3}> {"
        f"y = If(c) {branches('Div(x, one)', 'Neg(x)')} z = If(c) {branches('Div(x, zero)', 'Abs(x)')} }}",
    ),
    "arithmetic": (
        "merge_clamps",
        "max(inner.lo, outer.lo)",
        "outer.lo",
        "(float[n] x) => (float[n] y) <float lo = {-1}, float hi = {6}> { r = Relu(x) y = Clip(r, lo, hi) }",
    ),
    "control": (
        "swap_negated_if",
        "[no, yes]",
        "[yes, no]",
        f"(bool c, int64[2] x) => (int64[2] y) {{ n = Not(c) y = If(n) {branches('Abs(x)', 'Neg(x)')} }}",
    ),
    "detection": (
        "limit_nms",
        "[needed]",
        "[needed - 1]",
        """(float[1,n,4] boxes, float[1,1,n] scores) => (int64[?,3] y)
        <int64[1] most = {99}, float[1] iou = {0.5}, int64[1] from = {0}, int64[1] to = {2}> {
            rows = NonMaxSuppression(boxes, scores, most, iou) y = Slice(rows, from, to) }""",
    ),
    "lowering": (
        "decompose_fused_matmul",
        "[columns, rows] if transposes",
        "[rows, columns] if transposes",
        "(float[n,3] a, float[3,3] b) => (float[n,3] y) { y = com.microsoft.FusedMatMul<transB = 1>(a, b) }",
    ),
    "movement": (
        "merge_transposes",
        "[p[axis] for axis in q]",
        "[q[axis] for axis in p]",
        """(float[a,b,c] x) => (float[?,?,?] y) {
            t = Transpose<perm = [1, 0, 2]>(x) y = Transpose<perm = [0, 2, 1]>(t) }""",
    ),
    "transformers": (
        "recompose_attention",
        "scale=scores.scale * scale",
        "scale=None",
        """(float[1,2,n,4] q, float[1,2,4,3] k, float[1,2,3,4] v) => (float[1,2,n,4] y) {
            s = MatMul(q, k) w = Softmax(s) y = MatMul(w, v) }""",
    ),
    "onnxruntime": (
        "stack_heads_that_share",
        "left if scale == 1 else",
        "left if scale else",
        """(float[1,4,n,3] q, float[1,2,3,2] k) => (float[1,4,n,2] y) <int64[4] i = {0, 0, 1, 1}, float s = {3}> {
            r = Gather<axis = 1>(k, i) m = Mul(r, s) y = MatMul(q, m) }""",
    ),
    "tflite": (
        "split_quantized_product",
        "a, a_scale, a_zero), op.kind",
        "a, b_scale, a_zero), op.kind",
        """(uint8[n,2] a) => (uint8[n,2] y) <uint8[2,2] b = {1, 2, 3, 4}, float s = {0.5}, float t = {0.125},
        uint8 z = {0}> { y = QLinearMatMul(a, s, z, b, t, z, s, z) }""",
    ),
    "networks": (
        "recompose_softmax",
        "Softmax(x, axis=axes[0])",
        "Softmax(x)",
        """(float[n,3] x) => (float[n,3] y) <int64[1] axes = {0}> {
            m = ReduceMax(x, axes) d = Sub(x, m) e = Exp(d) s = ReduceSum(e, axes) y = Div(e, s) }""",
    ),
}


def home_of(rule):
    return inspect.getmodule(getattr(rule.function, "generator", rule.function))


def folder_of(rule):
    return home_of(rule).__name__.split(".")[2]


def test_each_folder_of_rules_has_a_planted_fault():
    assert {folder_of(rule) for rule in all_rules()} == set(FAULTS)


@pytest.mark.parametrize("folder", FAULTS)
def test_a_planted_fault_is_caught(folder, monkeypatch):
    name, right, wrong, text = FAULTS[folder]
    example = model(text, 23 if folder == "transformers" else 18, domains=', "com.microsoft" : 1')
    rule = next(rule for rule in all_rules() if rule.name == name)
    assert folder_of(rule) == folder and xonnx.check_rule(rule, example) > 0
    home = home_of(rule)
    source = inspect.getsource(home)
    assert right in source
    mutant = types.ModuleType(f"{home.__name__}_mutant")
    mutant.__package__ = home.__package__
    monkeypatch.setitem(sys.modules, mutant.__name__, mutant)
    exec(source.replace(right, wrong), vars(mutant))
    with pytest.raises(xonnx.XonnxError, match=f"the rule {name} changed a result"):
        xonnx.check_rule(getattr(mutant, name), example)
