"""The conversions together on the command line, layouts, fixed inputs and --info."""

import json

import numpy as np
import onnx
import pytest
from models_in_text import kinds, model, opt_process, saved, sizes
from onnx import TensorProto, numpy_helper

import xonnx

NETWORK = """(float[1,2,4,6] image, int64 rate) => (float[1,3,4,6] map, int64[1,1] best)
    <float[3,2,1,1] w = {1, 2, 3, 4, 5, 6}, int64[2] flat = {1, 72}, int64 usual = {16000}> {
    c = Conv(image, w) is_usual = Equal(rate, usual)
    map = If(is_usual) <then_branch = t () => (float[1,3,4,6] p) { p = HardSwish(c) },
                        else_branch = e () => (float[1,3,4,6] q) { q = Softmax<axis = 0>(c) }>
    f = Reshape(map, flat) best = ArgMax<axis = 1>(f) }"""


def test_all_conversions_at_once(tmp_path):
    flags = """-O --check --opset 11 --ir-version 7 --dynamic-batch --channels-last image --channels-last map
        --int32 --float16 --input-value rate=16000 --decompose HardSigmoid"""
    done = opt_process(saved(tmp_path, NETWORK), *flags.split(), "-o", tmp_path / "out.onnx")
    assert done.returncode == 0 and b"the results match the input in" in done.stderr, done.stderr
    result = onnx.load(tmp_path / "out.onnx")
    onnx.checker.check_model(result, full_check=True)
    assert [sizes(info) for info in (*result.graph.input, *result.graph.output)] == [
        ["batch", 4, 6, 2],
        ["batch", 4, 6, 3],
        ["batch", 1],
    ]
    assert (result.ir_version, result.graph.output[1].type.tensor_type.elem_type) == (7, TensorProto.INT32)
    assert {"If", "HardSwish", "HardSigmoid"}.isdisjoint(kinds(result))


def test_a_refusal_writes_nothing(tmp_path):
    done = opt_process(saved(tmp_path, NETWORK), "--dynamic-batch", "-o", tmp_path / "out.onnx")
    assert done.returncode == 1 and b"(Softmax): it works along axis 0" in done.stderr
    assert not (tmp_path / "out.onnx").exists()


def test_channels_first_cancels_the_models_own_transpose():
    text = "(float[n,4,6,2] x) => (float[n,2,4,6] y) { t = Transpose<perm = [0, 3, 1, 2]>(x) y = Relu(t) }"
    result = xonnx.optimize(model(text), channels_first="x", passes="", check=True)
    assert kinds(result) == ["Relu"] and sizes(result.graph.input[0]) == ["n", 2, 4, 6]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"channels_last": "best"}, "'best' has 2 axes"),
        ({"channels_last": "imag"}, "no input or output named 'imag'"),
        ({"channels_last": "image", "channels_first": "image"}, "both first and last"),
        ({"input_values": {"rate": 0.5}}, "holds int64, so it cannot be 0.5"),
        ({"input_values": {"rate": "fast"}}, "cannot be 'fast'"),
        ({"input_values": {"rate": [1, 2]}}, r"has the shape \[\], but its value has \[2\]"),
        ({"input_values": {"sr": 1}}, "no input named 'sr'"),
        ({"float16": True, "exact": True}, "cannot go with --exact"),
    ],
)
def test_bad_requests(keywords, message):
    with pytest.raises(xonnx.XonnxError, match=message):
        xonnx.optimize(model(NETWORK), **keywords)


def test_info_needs_no_weights(tmp_path):
    proto = model("(float[batch,32] x) => (int64[2,?] y) { h = MatMul(x, w) [found] y = NonZero(h) }")
    proto.graph.initializer.append(numpy_helper.from_array(np.ones((32, 16), "f"), "w"))
    onnx.save(proto, tmp_path / "m.onnx", save_as_external_data=True, location="weights")
    (tmp_path / "weights").unlink()
    found = json.loads(opt_process(tmp_path / "m.onnx", "--info=json").stdout)
    assert found == xonnx.info(tmp_path / "m.onnx")
    assert found["inputs"] == [{"name": "x", "type": "float32", "shape": ["batch", 32], "optional": False}]
    assert (found["parameters"], found["bytes"], found["multiply_adds"]) == (512, 2048, "512*batch")
    assert [size["node"] for size in found["data_dependent_sizes"]] == ["node 'found' (NonZero)"]
    assert found["targets"]["onnx"]["takes_it"] and not found["targets"]["stablehlo"]["takes_it"]
    assert b"x: float32[batch, 32]" in opt_process("--info", tmp_path / "m.onnx").stdout


def test_info_hints_at_a_newer_opset():
    text = "(float[n,4] x) => (float[n,4] y) <float[4] s = {1, 2, 3, 4}> { y = LayerNormalization(x, s) }"
    assert xonnx.info(model(text))["hints"] == []
    (hint,) = xonnx.info(xonnx.optimize(model(text), opset=13))["hints"]
    assert "--opset 17" in hint and "LayerNormalization" in hint
