"""The expansion of each detection operation, run by onnxruntime, against the operation's own kernel."""

import numpy as np
import onnx
import onnxruntime
import pytest
from models_in_text import for_onnx

from xonnx.formats.mlir.text import parse_module
from xonnx.formats.onnx.writer import write_model
from xonnx.ops.detection.kernels import NUMPY
from xonnx.values.errors import UnsupportedError

ELEMENTS = {"float32": "f32", "uint8": "ui8", "int8": "i8"}
RESULTS = {
    "nms": ["?x?x4xf32", "?x?xi64", "?x?xf32", "?xi64", "?x?xi64"],
    "postprocess": ["?x?x4xf32", "?x?xf32", "?x?xf32", "?xf32", "?x?xi64"],
    "decode_boxes": ["?x?x4xf32"],
}
SHAPES = [(3, 40, 3), (1, 40, 1), (0, 40, 3), (2, 0, 3), (2, 2, 4)]


def literal(value):
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return (
        f'"{value}"'
        if isinstance(value, str)
        else f"{value} : {'f32' if isinstance(value, float) else 'si64'}"
    )


def session(name, arrays, options, opset, static):
    sizes = ["".join(f"{size if static else '?'}x" for size in array.shape) for array in arrays]
    types = [f"tensor<{text}{ELEMENTS[array.dtype.name]}>" for text, array in zip(sizes, arrays)]
    results = ", ".join(f"tensor<{text}>" for text in RESULTS[name])
    values = ", ".join(f"%r{index}" for index in range(len(RESULTS[name])))
    text = f"""builtin.module attributes {{onnx.opsets = {{"" = {opset} : si64}}}} {{
      func.func @main_graph({", ".join(f"%a{i}: {t}" for i, t in enumerate(types))}) -> ({results}) {{
        {values} = "detection.{name}"({", ".join(f"%a{i}" for i in range(len(types)))})
          {{{", ".join(f"{key} = {literal(value)}" for key, value in options.items())}}}
          : ({", ".join(types)}) -> ({results})
        onnx.Return {values} : {results}
    }} }}"""
    model = write_model(for_onnx(parse_module(text, "case.mlir")))
    onnx.checker.check_model(model, full_check=True)
    assert not [node for node in model.graph.node if node.domain or node.op_type == "Loop"]
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), settings)


def compare(name, cases, options, opset=17):
    for static, group in ((False, cases), (True, cases[:1]), (True, cases[1:2])):
        runner = session(name, group[0], options, opset, static)
        for arrays in group:
            got = runner.run(None, {f"input_{index}": array for index, array in enumerate(arrays)})
            wanted = getattr(NUMPY, name)(*arrays, **options)
            for ours, theirs in zip(got, wanted if isinstance(wanted, tuple) else [wanted], strict=True):
                np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, strict=True)


def scene(batch, count, classes, seed=0):
    """On a grid, so that scores tie and IoUs hit the threshold. Some boxes are flipped."""
    random = np.random.default_rng(seed)
    low = random.integers(0, 3, (batch, count, 2))
    boxes = np.concatenate([low, low + random.integers(-1, 4, (batch, count, 2))], 2).astype(np.float32)
    scores = random.integers(0, 9, (batch, classes, count)).astype(np.float32) / 8
    scores[2:] = 0
    return boxes, scores


@pytest.mark.parametrize("convention", ["onnx", "tensorflow", "tflite", "tflite_nms"])
@pytest.mark.parametrize(
    "options",
    [
        {"max_output": 6},
        {"max_output": 50, "max_per_class": 4, "order": "class"},
        {"max_output": 7, "max_per_class": 4, "order": "class", "center_point_box": 1},
        {"max_output": 30, "class_blind": 1},
        {"max_output": 9, "class_blind": 1, "order": "class"},
        {"max_output": 9, "iou_threshold": 0.0},
        {"max_output": 0},
    ],
    ids=str,
)
def test_nms(options, convention):
    options = {"iou_threshold": 0.5, "score_threshold": 0.5, "convention": convention, **options}
    compare("nms", [scene(*shape) for shape in SHAPES], options)


@pytest.mark.parametrize("opset", [9, 11, 13, 21])
def test_any_opset(opset):
    compare("nms", [scene(*shape) for shape in SHAPES], {"max_output": 6, "iou_threshold": 0.5}, opset)


@pytest.mark.parametrize("convention", ["tensorflow", "tflite", "tflite_nms"])
def test_thresholds_at_run_time_and_scores_that_are_not_finite(convention):
    boxes, scores = scene(2, 30, 2)
    scores[:, 0, ::5], scores[:, :, 1::7] = np.nan, -np.inf
    limits = [(0.5, 0.5), (0.0, 0.25), (0.25, -np.inf), (1.0, np.nan)]
    cases = [(boxes, scores, np.array(iou, np.float32), np.array(low, np.float32)) for iou, low in limits]
    compare("nms", cases, {"max_output": 40, "convention": convention})
    compare("nms", [(boxes, scores)] * 2, {"max_output": 40, "convention": convention, "class_blind": 1})


def encoded(batch, count, columns):
    random = np.random.default_rng(1)
    anchors = np.concatenate([random.random((count, 2)), 1 + random.random((count, 2))], 1)
    arrays = random.normal(size=(batch, count, 6)), random.random((batch, count, columns)), anchors
    return [array.astype(np.float32) for array in arrays]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_classes": 3, "use_regular_nms": 1, "detections_per_class": 2},
        {"num_classes": 4, "use_regular_nms": 1, "max_classes_per_detection": 2},
        {"num_classes": 3, "max_classes_per_detection": 2, "precision": "float64"},
        {"num_classes": 3, "max_classes_per_detection": 5},
    ],
    ids=str,
)
def test_postprocess(options):
    fixed = {"max_detections": 8, "iou_threshold": 0.6, "score_threshold": 0.7, "convention": "tflite"}
    cases = [encoded(batch, count, 4) for batch, count, _ in SHAPES]
    compare("postprocess", cases, {**fixed, "scales": [10.0, 10.0, 5.0, 5.0], **options})


@pytest.mark.parametrize("columns", [1, 2, 3, 7])
def test_two_classes_that_tie_come_in_the_order_of_litert(columns):
    cases = [encoded(batch, 200, columns) for batch in (2, 1)]
    cases = [(codes, np.round(scores**2 * 3), anchors) for codes, scores, anchors in cases]
    options = {"max_detections": 200, "iou_threshold": 1.0, "max_classes_per_detection": 2}
    compare("postprocess", cases, {**options, "convention": "tflite"})


def test_quantized_postprocess():
    options = {"max_detections": 8, "iou_threshold": 0.5, "score_threshold": 0.75, "convention": "tflite"}
    options |= {"encodings_scale": 0.02, "encodings_zero_point": 50, "scores_scale": 0.0125}
    cases = [[(abs(a) * 62).astype(np.uint8) for a in encoded(batch, 40, 3)] for batch in (2, 1)]
    compare("postprocess", cases, {**options, "anchors_scale": 0.01})


def test_decode_boxes():
    options = {"anchor_format": "corners", "max_log_size": 0.5, "clip": [0.0, 0.125, 1.0, 1.5]}
    compare("decode_boxes", [encoded(batch, count, 1)[::2] for batch, count, _ in SHAPES], options)


def test_soft_nms_is_refused():
    with pytest.raises(UnsupportedError, match="no soft-NMS"):
        session("nms", scene(1, 5, 1), {"max_output": 3, "soft_nms_sigma": 0.5}, 17, True)


@pytest.mark.parametrize("convention", ["onnx", "tflite"])
def test_class_blind_without_classes(convention):
    cases = [scene(2, 5, 0), scene(2, 5, 3)]
    compare("nms", cases, {"max_output": 4, "class_blind": 1, "convention": convention})


@pytest.mark.parametrize(
    "options", [{}, {"class_blind": 1}, {"max_per_class": 20, "order": "class"}], ids=str
)
def test_without_a_threshold_nan_comes_last(options):
    cases = [scene(*shape) for shape in SHAPES]
    for _, scores in cases:
        scores[..., ::3], scores[..., 1::5], scores[..., 2::7] = np.nan, -np.inf, np.finfo(np.float32).min
    compare("nms", cases, {"max_output": 90, "iou_threshold": 0.5, **options})


@pytest.mark.parametrize(("columns", "rows"), [(2, 3), (3, 3), (7, 2), (7, 3), (9, 4), (8, 6)])
def test_classes_that_tie_or_are_nan(columns, rows):
    cases = [encoded(batch, 200, columns) for batch in (2, 1)]
    cases = [
        (codes, np.where(scores < 0.1, np.nan, np.round(scores**2 * 3)), anchors)
        for codes, scores, anchors in cases
    ]
    options = {"max_detections": 200, "iou_threshold": 1.0, "max_classes_per_detection": rows}
    compare("postprocess", cases, {**options, "convention": "tflite", "num_classes": columns})


def test_ties_among_an_unknown_number_of_classes_are_refused():
    options = {"max_detections": 8, "max_classes_per_detection": 3, "convention": "tflite"}
    with pytest.raises(UnsupportedError, match="fixed number of classes"):
        session("postprocess", encoded(1, 5, 4), options, 17, False)
