"""--opset downwards and from 6, --ir-version and --decompose."""

import numpy as np
import onnx
import onnx.parser
import pytest
from models_in_text import kinds, model

import xonnx


def converted(original, **keywords):
    result = xonnx.optimize(original, check=True, **keywords)
    onnx.checker.check_model(result, full_check=True)
    return result


LAYERS = """(float[n,3,4] x) => (float[n,3,4] y) <float[4] s = {1, 2, 3, 4}> {
    a = LayerNormalization(x, s) b = Gelu(a) y = Softmax<axis = 1>(b) }"""


@pytest.mark.parametrize("opset", [11, 12, 13, 17, 19])
def test_newer_operators_are_spelt_out(opset):
    result = converted(model(LAYERS, 20), opset=opset)
    assert [entry.version for entry in result.opset_import] == [opset]
    assert "Gelu" not in kinds(result) and ("LayerNormalization" in kinds(result)) == (opset >= 17)
    assert result.ir_version == onnx.helper.find_min_ir_version_for(result.opset_import)


def test_attention_with_unknown_head_counts():
    text = """(float[1,h,3,4] q, float[1,g,3,4] k, float[1,g,3,4] v) => (float[1,h,3,4] y) {
        y = Attention<is_causal = 1>(q, k, v) }"""
    random = np.random.default_rng(0)
    feed = {name: random.normal(size=(1, n, 3, 4)).astype("f") for name, n in zip("qkv", (6, 2, 2))}
    assert "Softmax" in kinds(converted(model(text, 23), opset=11, check_inputs=feed))


def test_an_empty_batch_beside_an_inferred_size_is_not_demanded():
    text = """(float[n,6] x) => (float[n,?,2] y) <int64[2] rest = {-1, 2}> {
        rows = Shape<end = 1>(x) target = Concat<axis = 0>(rows, rest) y = Reshape<allowzero = 1>(x, target) }"""
    assert kinds(converted(model(text), opset=13))[-1] == "Reshape"


def test_branches_and_functions_are_lowered():
    text = """(float[n,4] x, bool c) => (float[n,1] y) {
        y = If(c) <then_branch = t () => (float[n,1] p) { p = local.mean(x) },
                   else_branch = e () => (float[n,1] q) { h = HardSwish(x) q = local.mean(h) }> }
    <domain: "local", opset_import: ["" : 18]>
    mean (a) => (b) { axes = Constant<value_ints = [1]>() b = ReduceMean(a, axes) }"""
    result = converted(model(text, domains=', "local" : 1'), opset=11, passes="")
    assert not result.functions and result.ir_version == 6


def test_one_error_names_every_node_that_is_too_new():
    text = """(int32[n] x, float[n,2] f, int64[1] axes) => (int32[n] y, float[?,?] z) {
        [bits] y = BitwiseNot(x) [mean] z = ReduceMean(f, axes) }"""
    with pytest.raises(xonnx.XonnxError, match="2 nodes cannot be written") as error:
        xonnx.optimize(model(text), opset=13)
    assert "'bits' (BitwiseNot): the operator came with opset 18" in str(error.value)
    assert "'mean' (ReduceMean): computing axes at run time came with opset 18" in str(error.value)


def test_ir_version_must_fit_the_opset():
    assert converted(model(LAYERS, 20), opset=13, ir_version=8).ir_version == 8
    with pytest.raises(xonnx.XonnxError, match=r"needs IR version 9(.|\n)*add --opset 14"):
        xonnx.optimize(model(LAYERS, 20), ir_version=7)
    with pytest.raises(xonnx.XonnxError, match="IR version 99 cannot be written"):
        xonnx.optimize(model(LAYERS, 20), ir_version=99)


def test_optimising_does_not_undo_a_decomposition():
    result = converted(model(LAYERS, 20), decompose=["LayerNormalization", "Gelu"])
    assert {"Erf", "Softmax"} <= set(kinds(result)) and {"LayerNormalization", "Gelu"}.isdisjoint(
        kinds(result)
    )
    assert "Gelu" in kinds(xonnx.optimize(result))
    assert "Gelu" not in kinds(xonnx.optimize(result, decompose="Gelu"))


@pytest.mark.parametrize(
    ("kind", "message"), [("Gleu", "did you mean Gelu"), ("Exp", "no rule spells it out")]
)
def test_what_cannot_be_decomposed(kind, message):
    with pytest.raises(xonnx.XonnxError, match=message):
        xonnx.optimize(model("(float[2] x) => (float[2] y) { y = Exp(x) }"), decompose=kind)


def test_upgrade_from_opset_6():
    text = """(float[1,2,2] x) => (float[1,2] y) <float[2] slope = {0.5, 2}, float[4,2] w = {1, 0, 1, 0, 0, 1, 0, 1}> {
        p = PRelu(x, slope) d = Dropout<is_test = 1>(p) f = Flatten(d) y = Gemm<broadcast = 1>(f, w, slope) }"""
    result = xonnx.optimize(model(text, 6), opset=13, passes="")
    onnx.checker.check_model(result, full_check=True)
    assert xonnx.compile(result)(np.full((1, 2, 2), -1, "f"))[0].tolist() == [[-0.5, -2]]
    with pytest.raises(xonnx.XonnxError, match="is_test = 0"):
        xonnx.optimize(model(text.replace("is_test = 1", "is_test = 0"), 6), opset=13)
