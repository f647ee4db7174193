"""The post-process and NMS in LiteRT, beside xonnx's kernels."""

import numpy as np
import onnx
import pytest
from litert_peer import Written, in_litert
from models_in_text import ROOT, model

import xonnx

POSTPROCESS = "TFLite_Detection_PostProcess"
BOXES, CLASSES = 30, 3
RANDOM = np.random.default_rng(0)
ANCHORS = RANDOM.uniform(0.2, 0.6, (BOXES, 4)).astype(np.float32)


def module_of(operation, options, batch, anchors=ANCHORS):
    count = "f32" if operation == "postprocess" else "i64"
    rows = 8 * (2 if "max_classes_per_detection = 2" in options else 1)
    inputs = [f"tensor<{batch}x{BOXES}x4xf32>", f"tensor<{batch}x{BOXES}x{CLASSES}xf32>"]
    results = ", ".join(
        f"tensor<{batch}x{rest}>" for rest in (f"{rows}x4xf32", f"{rows}x{count}", f"{rows}xf32", count)
    )
    table, more = f"tensor<{BOXES}x4xf32>", operation == "postprocess"
    return xonnx.parse(f"""func.func @main_graph(%boxes: {inputs[0]}, %scores: {inputs[1]}) -> ({results}) {{
      %anchors = onnx.Constant dense<{anchors.astype(float).tolist()}> : {table}
      %found:4 = detection.{operation}(%boxes, %scores{", %anchors" * more}) [{options}]
        : ({", ".join(inputs + [table] * more)}) -> ({results})
      onnx.Return %found#0, %found#1, %found#2, %found#3 : {results}
    }}""")


def scenes(batch):
    """Scores are coarse, so that they tie with each other and with the threshold. Some boxes are empty or flipped."""
    random = np.random.default_rng(batch)
    for brightness in (4, 1, 0):
        boxes = np.float32(random.integers(0, 4, (batch, BOXES, 4)) / 2)
        yield [boxes, np.float32(random.integers(0, brightness + 1, (batch, BOXES, CLASSES)) / 4)]


def agreeing(module, batches, folder, **options):
    program = xonnx.compile(module, optimize=False)
    xonnx.save(xonnx.optimize(module, target="tflite", **options), path := folder / "m.tflite")
    for arrays in (arrays for batch in batches for arrays in scenes(batch)):
        for got, want in zip(in_litert(path.read_bytes(), arrays, "AUTO"), program(*arrays), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-5, strict=True)
    return Written(path).kinds


LIMITS = "max_detections = 8, iou_threshold = 0.5, scales = [10.0, 10.0, 5.0, 5.0]"


@pytest.mark.parametrize(
    "options",
    [
        "score_threshold = 0.25",
        "score_threshold = 0.0, use_regular_nms = 1, detections_per_class = 3",
        "score_threshold = 0.25, num_classes = 2, max_log_size = 0.1",
    ],
)
def test_the_operator_gives_what_onnx_s_convention_does(options, tmp_path):
    kinds = agreeing(module_of("postprocess", f"{LIMITS}, {options}", 1), [1], tmp_path, require_fusion=True)
    assert kinds[POSTPROCESS] == 1


@pytest.mark.parametrize(
    ("batch", "options", "anchors", "reason"),
    [
        ("?", "use_regular_nms = 1", ANCHORS, "a batch of 1"),
        (1, "clip = [0.0, 0.0, 0.5, 0.5]", ANCHORS, "does not clip"),
        (1, "use_regular_nms = 0", ANCHORS * np.float32([1, 1, -1, 1]), "flipped box"),
    ],
)
def test_otherwise_builtin_operators_do_it(batch, options, anchors, reason, tmp_path):
    module = module_of("postprocess", f"{LIMITS}, score_threshold = 0.25, {options}", batch, anchors)
    with pytest.raises(xonnx.XonnxError, match=f"cannot become {POSTPROCESS}: .*{reason}"):
        xonnx.optimize(module.clone(), target="tflite", require_fusion=True)
    assert POSTPROCESS not in agreeing(module, [1, 3] if batch == "?" else [1], tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        'max_per_class = 3, score_threshold = 0.25, order = "class"',
        'class_blind = 1, score_threshold = 0.25, convention = "tflite"',
        'center_point_box = 1, convention = "tflite_nms"',
    ],
)
def test_nms_keeps_its_convention_at_ties_and_empty_boxes(options, tmp_path):
    module = module_of("nms", f"max_output = 8, iou_threshold = 0.5, classes_last = 1, {options}", "?")
    assert set(agreeing(module, [1, 2], tmp_path)) >= {"WHILE"}


def test_an_unfused_nms_gives_onnxruntime_s_rows(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    proto = model("""(float[n,k,4] boxes, float[n,k,c] scores) => (int64[m,3] rows)
        <int64[1] most = {4}, float[1] iou = {0.5}, float[1] least = {0.25}> {
        by_class = Transpose<perm = [0, 2, 1]>(scores) rows = NonMaxSuppression(boxes, by_class, most, iou, least) }""")
    onnx.save(proto, tmp_path / "m.onnx")
    xonnx.save(xonnx.load(tmp_path / "m.onnx"), path := tmp_path / "m.tflite")
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    for boxes, scores in scenes(2):
        (expected,) = session.run(None, {"boxes": boxes, "scores": scores})
        np.testing.assert_array_equal(
            in_litert(path.read_bytes(), [boxes, scores], "AUTO")[0], expected, strict=True
        )


def test_a_marked_function_becomes_the_operator(tmp_path):
    module = xonnx.load(ROOT / "examples/retinanet_postprocess.mlir")
    xonnx.save(
        xonnx.optimize(module, target="tflite", dims={"batch": 1}, require_fusion=True), tmp_path / "m.tflite"
    )
    assert Written(tmp_path / "m.tflite").kinds == {"LOGISTIC": 1, POSTPROCESS: 1}
