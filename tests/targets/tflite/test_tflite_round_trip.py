"""The reader's cases, read and written again, against the file that they came from in LiteRT."""

import numpy as np
import pytest
from litert_peer import SIZES, Written, array_for, in_litert
from tflite_cases import ANCHORS, CASES, POSTPROCESS, In, single
from tflite_models import serialized, weights

import xonnx

# Most cases of one operator share their path, so the last of each stands for them.
NAMES = list({name.partition("-")[0] if name[0].isupper() else name: name for name in CASES}.values())


def agree(name, path, steps):
    graphs, random = CASES[name](), np.random.default_rng(0)
    main = graphs[0]
    for sizes in SIZES:
        arrays = [array_for(given, sizes, random) for given in main.feeds]
        expected, results = (in_litert(data, arrays) for data in (serialized(*graphs), path.read_bytes()))
        for index, got, want in zip(main.outputs, results, expected, strict=True):
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            allowed = steps if main.tensors[index][1].quantization else 2e-5
            np.testing.assert_allclose(got.astype(float), want.astype(float), rtol=1e-4, atol=allowed)


@pytest.mark.parametrize("name", NAMES)
def test_results_are_the_same_after_a_round_trip(name, tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(serialized(*CASES[name]()))
    before = Written(path).kinds
    xonnx.save(xonnx.optimize(xonnx.load(path), target="tflite"), path)
    agree(name, path, steps=0)
    assert Written(path).kinds["DEQUANTIZE"] <= before["DEQUANTIZE"]


def test_a_quantized_network_that_went_through_onnx_has_integer_operators_again(tmp_path):
    (tmp_path / "a.tflite").write_bytes(serialized(*CASES["network-int8"]()))
    xonnx.save(xonnx.optimize(xonnx.load(tmp_path / "a.tflite")), tmp_path / "b.onnx")
    xonnx.save(xonnx.optimize(xonnx.load(tmp_path / "b.onnx"), target="tflite"), tmp_path / "c.tflite")
    written = Written(tmp_path / "c.tflite")
    assert (written.kinds["QUANTIZE"], written.kinds["DEQUANTIZE"], written.kinds["TRANSPOSE"]) == (1, 0, 0)
    assert written.types_read_by("CONV_2D") == [["INT8", "INT8", "INT32"]] * 2
    agree("network-int8", tmp_path / "c.tflite", steps=3)


def test_a_module_that_was_changed_is_not_replaced_by_its_file(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(serialized(*CASES["FLOOR_MOD-0"]()))
    module = xonnx.load(path)
    *_, last = module.body.ops.first.body.ops
    last.operands = [last.parent.args[0]]
    xonnx.save(module, path)
    assert list(Written(path).kinds) == ["CAST"]


def test_litert_s_own_operators_are_not_written_into_an_onnx_file(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(serialized(*CASES["svdf"]()))
    module = xonnx.optimize(xonnx.load(path), target="tflite")
    with pytest.raises(xonnx.XonnxError, match="made for the target tflite"):
        xonnx.save(module, tmp_path / "model.onnx")


def test_the_post_process_stays_where_the_batch_is_declared_unknown(tmp_path):
    operands = In((None, 20, 4)), In((None, 20, 3)), ANCHORS
    graphs = single("TFLite_Detection_PostProcess", *operands, out=["float32"] * 4, custom=POSTPROCESS)
    (path := tmp_path / "model.tflite").write_bytes(serialized(*graphs))
    arrays = [weights(1, 20, 4), weights(1, 20, 3)]
    expected = in_litert(path.read_bytes(), arrays)
    xonnx.save(xonnx.optimize(xonnx.load(path), target="tflite", require_fusion=True), path)
    for got, want in zip(in_litert(path.read_bytes(), arrays), expected, strict=True):
        np.testing.assert_array_equal(got, want)
