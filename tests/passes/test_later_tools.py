"""-O keeps what the tools after it look for: names, metadata, quantised pairs and named initializers."""

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from models_in_text import kinds, model, opt_process, saved

import xonnx


def weights(proto):
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in proto.graph.initializer}


def test_weights_keep_their_names_when_they_absorb_a_normalization():
    result = xonnx.optimize(
        model("""(float[n, 2, 3] x) => (float[n, 2, 3] y)
        <float[2, 2, 1] w = {1, 2, 3, 4}, float[2] b = {5, 6}, float[2] g = {2, 3}, float[2] s = {7, 8},
         float[2] m = {0, 0}, float[2] v = {1, 1}> {
        c = Conv(x, w, b) y = BatchNormalization<epsilon = 0.0>(c, g, s, m, v) }""")
    )
    assert {name: array.ravel().tolist() for name, array in weights(result).items()} == {
        "w": [2, 4, 9, 12],
        "b": [17, 26],
    }


def test_a_folded_weight_keeps_its_name():
    text = """(float[n, k, 3] x) => (float[n, k, 2] y) <float[2, 3] w = {1, 2, 3, 4, 5, 6}> {
        t = Transpose(w) y = MatMul(x, t) }"""
    assert weights(xonnx.optimize(model(text)))["w"].shape == (3, 2)


def test_new_nodes_get_names_and_metadata():
    proto = model("""(float[n] x) => (float[n] y, float[n] same) <float a = {2}, float b = {0.5}, float c = {3}> {
        [scale] p = Mul(x, a) [shift] q = Add(p, b) [gain] y = Mul(q, c) [copy] same = Identity(x) }""")
    for node in proto.graph.node:
        node.metadata_props.add(key="scope", value=node.name)
        node.metadata_props.add(key=node.name, value="")
    multiply, add, copy = xonnx.optimize(proto).graph.node
    assert (multiply.name, add.name, copy.name) == ("gain/+Mul", "gain", "same/+Identity")
    assert {entry.key: entry.value for entry in add.metadata_props} == dict(
        scope="gain", gain="", shift="", scale=""
    )


@pytest.mark.parametrize("prepare", ["Identity", "Transpose"])
def test_quantised_pairs_and_their_weights_stay_apart(prepare):
    branch = """t{0} = {1}(w{0}) q{0} = QuantizeLinear(t{0}, s) d{0} = DequantizeLinear(q{0}, s)
        p{0} = QuantizeLinear(x, s) e{0} = DequantizeLinear(p{0}, s) y{0} = MatMul(e{0}, d{0}) """
    result = xonnx.optimize(
        model(f"""(float[n, k, 2] x) => (float[n, k, 2] y1, float[n, k, 2] y2)
        <float[2, 2] w1 = {{1, 2, 3, 4}}, float[2, 2] w2 = {{1, 2, 3, 4}}, float s = {{0.1}}> {{
        {branch.format(1, prepare)} {branch.format(2, prepare)} }}""")
    )
    assert (kinds(result).count("QuantizeLinear"), kinds(result).count("DequantizeLinear")) == (4, 4)
    assert sorted(weights(result)) == ["s", "w1", "w2"]


TRAINED = """(float[n, 2] x) => (float[n, 2] y) <float[2] w = {1, 1}, float rate = {0.9}, float unused = {3}> {
    same = Identity(x) y = Mul(same, w) }"""


def test_what_training_reads_or_updates_stays(tmp_path):
    proto = model(TRAINED)
    text_format.Merge(
        """training_info { update_binding { key: "w" value: "next" } algorithm { name: "step"
        node { op_type: "Sum" input: ["w", "rate", "same"] output: "next" } output { name: "next" } } }""",
        proto,
    )
    onnx.save(proto, tmp_path / "m.onnx")
    xonnx.save(xonnx.load(tmp_path / "m.onnx"), tmp_path / "m.mlir")
    xonnx.save(xonnx.optimize(xonnx.load(tmp_path / "m.mlir")), tmp_path / "back.onnx")
    for result in (xonnx.optimize(proto), onnx.load(tmp_path / "back.onnx")):
        assert (kinds(result), sorted(weights(result))) == (["Identity", "Mul"], ["rate", "w"])
        assert result.training_info == proto.training_info
    np.testing.assert_array_equal(xonnx.compile(proto)(np.ones((1, 2), np.float32))[0], [[1, 1]])


def test_what_a_quantization_annotation_names_stays():
    proto = model(TRAINED)
    note = proto.graph.quantization_annotation.add(tensor_name="same")
    note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="rate")
    result = xonnx.optimize(proto)
    assert (result.graph.node[0].output, sorted(weights(result))) == (["same"], ["rate"])


def test_one_line_names_the_limit_that_folds_what_was_left(tmp_path):
    path = saved(
        tmp_path,
        """(float[5000] x) => (float[5000] y) <float a = {0}, float b = {5000}, float c = {1}> {
        r = Range(a, b, c) t = Neg(r) y = Max(x, t) }""",
    )
    (line,) = opt_process(path, "-O", "-o", tmp_path / "out.onnx").stderr.decode().splitlines()
    assert line.endswith("2 constant nodes stayed unfolded; --fold-limit 20k folds them")
    assert opt_process(path, "-O", "--fold-limit", "20k", "-o", tmp_path / "out.onnx").stderr == b""
    assert kinds(onnx.load(tmp_path / "out.onnx")) == ["Max"]
