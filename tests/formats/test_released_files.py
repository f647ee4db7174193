"""Files that release 0.1 wrote open whole. Never write them again: they stand for the files that users hold.

Each model is there as .onnx, and as text in the custom and the generic form with `external<v1>` weights.
"""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import xonnx

FOLDER = Path(__file__).parent / "written_by_0.1"
TEXTS = [".mlir", ".generic.mlir"]

_random = np.random.default_rng(0)
FEEDS = {
    "control": [
        {"x": _random.normal(size=(3, 16)).astype("f4"), "trips": np.array(2), "flag": np.array(flag)}
        for flag in (True, False)
    ],
    "detection": [
        {
            "encodings": _random.normal(size=(2, 64, 4)).astype("f4"),
            "scores": _random.random((2, 64, 2), "f4"),
        }
    ],
}


def session(path):
    options = onnxruntime.SessionOptions()
    # The fusions of onnxruntime 1.20 fail on nodes without names.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options)


def with_weights(path):
    """As onnx reads it, and without a trace of where the weights were."""
    model = onnx.load(path)
    for tensor in onnx.external_data_helper._get_all_tensors(model):
        tensor.ClearField("data_location")
    return model


@pytest.mark.parametrize("suffix", [".onnx", *TEXTS])
@pytest.mark.parametrize("name", ["control", "types"])
def test_every_field_and_weight_is_read(name, suffix, tmp_path):
    xonnx.save(xonnx.load(FOLDER / (name + suffix)), tmp_path / "again.onnx")
    assert with_weights(tmp_path / "again.onnx") == with_weights(FOLDER / f"{name}.onnx")


@pytest.mark.parametrize("suffix", TEXTS)
@pytest.mark.parametrize("name", FEEDS)
def test_the_text_computes_what_its_model_does(name, suffix, tmp_path):
    path = FOLDER / (name + suffix)
    assert "external<v1" in path.read_text(encoding="utf-8")
    xonnx.save(xonnx.optimize(xonnx.load(path)), tmp_path / "small.onnx")
    original = session(FOLDER / f"{name}.onnx")
    for runner in (xonnx.compile(path), session(tmp_path / "small.onnx")):
        for feed in FEEDS[name]:
            for found, expected in zip(runner.run(None, feed), original.run(None, feed), strict=True):
                assert expected.any() and (found.shape, found.dtype) == (expected.shape, expected.dtype)
                np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("suffix", TEXTS)
def test_detection_operations_stay_whole(suffix):
    names = [op.name for op in xonnx.load(FOLDER / f"detection{suffix}").walk()]
    fused = [name for name in names if name.startswith("detection.")]
    assert fused == ["detection.postprocess", "detection.decode_boxes", "detection.nms"]
