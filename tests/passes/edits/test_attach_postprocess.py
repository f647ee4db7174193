"""`--attach-postprocess`, and the warning about a converter's dummy that leads to it."""

import json
import warnings

import numpy as np
import pytest
from litert_peer import Written, in_litert
from models_in_text import saved
from tflite_models import Graph, Typed, serialized

import xonnx
from xonnx.ops.detection.kernels import NUMPY
from xonnx.tools.opt import run as opt

onnxruntime = pytest.importorskip("onnxruntime")

LIMITS = {"max_detections": 4, "num_classes": 3, "nms_score_threshold": 0.4, "nms_iou_threshold": 0.5}
OPTIONS = {**LIMITS, "use_regular_nms": True, "y_scale": 10, "x_scale": 10, "h_scale": 5, "w_scale": 5}
RANDOM = np.random.default_rng(0)
ANCHORS, CODES, LOGITS = (
    np.float32(x) for x in (RANDOM.uniform(0.2, 0.8, (12, 4)), *RANDOM.normal(size=(2, 1, 12, 4)))
)
SCORES = 1 / (1 + np.exp(-LOGITS))
SELECTING = {"iou_threshold": 0.5, "score_threshold": 0.4, "convention": "tflite"}
EXPECTED = NUMPY.postprocess(
    CODES,
    SCORES,
    ANCHORS,
    max_detections=4,
    num_classes=3,
    use_regular_nms=1,
    scales=(10, 10, 5, 5),
    **SELECTING,
)[:4]
# The scores come first, and both are four wide.
HEAD = "(float[1,12,4] a, float[1,12,4] b) => (float[1,12,4] s, float[1,12,4] e) { e = Identity(a) s = Sigmoid(b) }"


def attach(source, folder, options, suffix=".tflite", *flags):
    (folder / "options.json").write_text(options if isinstance(options, str) else json.dumps(options))
    np.save(folder / "anchors.npy", ANCHORS)
    flags = ["--attach-postprocess", str(folder / "options.json"), *flags]
    return opt([str(source), "-O", "-o", str(folder / f"out{suffix}"), *flags])


def results_in(path, *arrays):
    if path.suffix == ".tflite":
        return in_litert(path.read_bytes(), arrays, "AUTO")
    session = onnxruntime.InferenceSession(path)
    assert [x.name for x in session.get_outputs()] == ["boxes", "classes", "scores", "count"]
    return session.run(None, dict(zip((x.name for x in session.get_inputs()), arrays)))


def assert_detections(results, expected=EXPECTED):
    assert expected[3] > 1
    for got, want in zip(results, expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("suffix", [".tflite", ".onnx"])
def test_a_head_gets_its_post_process(suffix, tmp_path):
    assert attach(saved(tmp_path, HEAD), tmp_path, {**OPTIONS, "anchors": "anchors.npy"}, suffix) == 0
    assert_detections(results_in(tmp_path / f"out{suffix}", CODES, LOGITS))


def test_values_can_be_named_from_python(tmp_path):
    options = {**OPTIONS, "encodings": "a", "scores": "b", "score_function": "sigmoid"}
    module = xonnx.optimize(xonnx.load(saved(tmp_path, HEAD)), attach_postprocess=options, anchors=ANCHORS)
    xonnx.save(module, tmp_path / "m.tflite")
    assert_detections(results_in(tmp_path / "m.tflite", CODES, LOGITS))


@pytest.mark.parametrize("has_objectness", [False, True])
def test_a_yolo_head_s_one_output_is_enough(has_objectness, tmp_path):
    boxes, objectness = ANCHORS[None] * 100, SCORES[..., :1] if has_objectness else 1
    rows = np.concatenate([boxes, SCORES[..., 1 - has_objectness :]], 2)
    rows = rows if has_objectness else rows.transpose(0, 2, 1).copy()
    shape = str(list(rows.shape))
    source = saved(tmp_path, f"(float{shape} x) => (float{shape} y) {{ y = Identity(x) }}")
    assert attach(source, tmp_path, {**LIMITS, "use_regular_nms": True}, ".tflite", "--require-fusion") == 0
    centres, halves = boxes[..., 1::-1], boxes[..., :1:-1] / 2
    corners = np.concatenate([centres - halves, centres + halves], 2)
    expected = NUMPY.nms(corners, SCORES[..., 1:] * objectness, max_output=4, classes_last=1, **SELECTING)
    assert_detections(results_in(tmp_path / "out.tflite", rows), expected[:4])


def dummy(folder, keeps_operands, value=0):
    graph = Graph()
    codes, scores = (
        graph.input((1, 12, 4)),
        graph.op("LOGISTIC", graph.input((1, 12, 4)), out=Typed((1, 12, 4))),
    )
    zero, zeros = graph.operand(np.float32(value)), graph.operand(np.zeros((1, 4), np.float32))
    operands = [codes, scores, graph.operand(ANCHORS)] if keeps_operands else []
    (folder / "dummy.tflite").write_bytes(serialized(graph.returning(zero, zeros, zero, zero, *operands)))
    return folder / "dummy.tflite"


@pytest.mark.parametrize(
    ("keeps_operands", "advice"), [(True, "puts the operator"), (False, "convert again")]
)
def test_a_dummy_draws_a_warning_or_an_error(keeps_operands, advice, tmp_path):
    path, message = dummy(tmp_path, keeps_operands), f"(?s)are constant zeros.*trackable_obj.*{advice}"
    with pytest.warns(UserWarning, match=message):
        xonnx.optimize(xonnx.load(path))
    with pytest.raises(xonnx.XonnxError, match=message):
        xonnx.optimize(xonnx.load(path), require_fusion=True)


def test_other_constants_draw_none(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        xonnx.optimize(xonnx.load(dummy(tmp_path, True, value=1)))


def test_a_dummy_that_kept_its_operands_is_repaired(tmp_path, capsys):
    assert attach(dummy(tmp_path, True), tmp_path, OPTIONS) == 0
    assert "warning" not in capsys.readouterr().err
    assert Written(tmp_path / "out.tflite").kinds["TFLite_Detection_PostProcess"] == 1
    assert_detections(results_in(tmp_path / "out.tflite", CODES, LOGITS))


WITH_ANCHORS = {**OPTIONS, "anchors": "anchors.npy"}
BAD = {
    "options.json:1:21: error: the file is no JSON": '{"max_detections": 4',
    "'num_classes' is given twice": '{"num_classes": 3, "num_classes": 4}',
    "must be one object": [OPTIONS],
    "did you mean nms_iou_threshold": {**OPTIONS, "iou_threshold": 0.5},
    'max_detections must be a whole number from 1 to 2^20, not "4"': {**OPTIONS, "max_detections": "4"},
    "nms_iou_threshold must be a number above 0": {**OPTIONS, "nms_iou_threshold": 50},
    "needs the options max_detections, num_classes": {"nms_score_threshold": 0, "nms_iou_threshold": 1},
    "needs anchors": OPTIONS,
    "needs y_scale, x_scale, h_scale, w_scale": {**LIMITS, "anchors": "anchors.npy"},
    "none.npy: error: cannot read the file": {**OPTIONS, "anchors": "none.npy"},
    "which the scores of 80 classes": {**WITH_ANCHORS, "num_classes": 80},
    "no value named 'logits'": {**WITH_ANCHORS, "scores": "logits"},
}


@pytest.mark.parametrize("message", BAD)
def test_bad_options_name_their_cause(message, tmp_path, capsys):
    assert attach(saved(tmp_path, HEAD), tmp_path, BAD[message]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.tflite").exists()


def test_the_output_cannot_replace_the_anchors(tmp_path, capsys):
    assert (
        attach(saved(tmp_path, HEAD), tmp_path, WITH_ANCHORS, ".onnx", "-o", str(tmp_path / "anchors.npy"))
        == 1
    )
    assert "would replace a file of --attach-postprocess" in capsys.readouterr().err
