"""The detection operations under XLA select what their kernels select, bit for bit."""

import numpy as np
import pytest
from models_in_text import ROOT, saved
from xla_models import crowded_boxes, exported, in_xla, nms_module

import xonnx
from xonnx.formats.mlir.text import parse_module
from xonnx.ops.detection.kernels import NUMPY
from xonnx.tools import opt

pytest.importorskip("jax")

PLAIN = {"max_output": 9, "iou_threshold": 0.5}
OPTIONS = [
    PLAIN,
    PLAIN | {"convention": "tensorflow", "score_threshold": 0.25, "max_per_class": 2, "order": "class"},
    PLAIN | {"convention": "tflite", "score_threshold": 0.25, "class_blind": 1},
    PLAIN | {"convention": "tflite_nms", "center_point_box": 1, "max_output": 70},
    PLAIN | {"convention": "tflite_nms", "iou_threshold": 0.0},
    PLAIN | {"convention": "tensorflow", "soft_nms_sigma": 0.5, "score_threshold": 0.25},
    PLAIN | {"convention": "tflite_nms", "soft_nms_sigma": 0.3, "max_per_class": 4, "order": "class"},
    PLAIN | {"soft_nms_sigma": 0.1, "class_blind": 1, "max_output": 30},
]


def spelled(options):
    return ", ".join(f"{name} = {value!r}".replace("'", '"') for name, value in options.items())


def assert_same(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


def with_odd_numbers(random, x):
    odd = random.choice(np.float32([np.nan, np.inf, -np.inf, -0.0]), x.shape)
    return np.where(random.random(x.shape) < 0.05, odd, x)


@pytest.mark.parametrize("options", OPTIONS, ids=spelled)
def test_nms_selects_as_its_kernel(options, tmp_path):
    run, random = (
        in_xla(exported(nms_module(spelled(options), classes=3, boxes=20), tmp_path)),
        np.random.default_rng(0),
    )
    boxes, scores = crowded_boxes(random, 40, 3, 20)
    noisy = boxes + random.random(boxes.shape, np.float32), random.random(scores.shape, np.float32)
    for inputs in ((boxes, scores), noisy, [with_odd_numbers(random, x) for x in (boxes, scores)]):
        assert_same(run(*inputs), NUMPY.nms(*inputs, **options))


@pytest.mark.parametrize("options", [OPTIONS[0], OPTIONS[-1]], ids=["hard", "soft"])
@pytest.mark.parametrize("sizes", [(0, 2, 3), (2, 0, 3), (2, 2, 0)], ids=str)
def test_nms_takes_empty_inputs(options, sizes, tmp_path):
    inputs = crowded_boxes(np.random.default_rng(0), *sizes)
    run = in_xla(exported(nms_module(spelled(options)), tmp_path))
    assert_same(run(*inputs), NUMPY.nms(*inputs, **options))


@pytest.mark.parametrize("options", [PLAIN | {"max_output": 40}, OPTIONS[1] | {"max_output": 6}], ids=spelled)
def test_longer_lists_take_over_where_the_best_boxes_run_out(options, tmp_path):
    run, random = in_xla(exported(nms_module(spelled(options)), tmp_path)), np.random.default_rng(0)
    low = random.random((2, 1500, 2), np.float32) * 9
    for alike in (0, 400, 1400):  # so many of the best boxes suppress each other
        boxes, scores = np.concatenate([low, low + 1], 2), random.random((2, 3, 1500), np.float32)
        boxes[1, :alike], scores[1, :, :alike] = boxes[1, 0], scores[1, :, :alike] + 1
        scores[1, 2] /= 4
        assert_same(run(boxes, scores), NUMPY.nms(boxes, scores, **options))
    scores[:, :, 3:] = random.choice(np.float32([np.nan, -np.inf]), (2, 3, 1497))
    assert_same(run(boxes, scores), NUMPY.nms(boxes, scores, **options))


def test_thresholds_may_be_inputs(tmp_path):
    options = {"max_output": 9, "convention": "tensorflow"}
    run = in_xla(exported(nms_module(spelled(options), thresholds=3, classes=2, boxes=20), tmp_path))
    inputs = crowded_boxes(np.random.default_rng(0), 20, 2, 20)
    for thresholds in np.float32([[0.5, 0.25, 0], [0, -1, 0], [0.25, 0.125, 0.5]]):
        assert_same(run(*inputs, *thresholds), NUMPY.nms(*inputs, *thresholds, **options))


def test_iou_is_exact_to_the_last_bit(tmp_path):
    run, random = (
        in_xla(exported(nms_module("max_output = 2", thresholds=1, classes=1, boxes=2), tmp_path)),
        np.random.default_rng(0),
    )
    for _ in range(100):
        a, b = pair = np.float32(random.random((2, 4)) + np.array([0, 0, 1, 1]))
        shared = np.prod(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]))
        iou = shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)
        counts = [run(pair[None], np.float32([[[2, 1]]]), at)[3][0] for at in (iou, np.nextafter(iou, -iou))]
        assert counts == [2, 1]


@pytest.mark.parametrize("mode", [{"use_regular_nms": 1}, {"max_classes_per_detection": 2}], ids=spelled)
def test_postprocess_selects_as_its_kernel(mode, tmp_path):
    options = {"max_detections": 6, "num_classes": 3, "iou_threshold": 0.5, "convention": "tflite"} | mode
    types = "tensor<?x30x4xf32>, tensor<?x30x4xf32>, tensor<30x4xf32>"
    results = "tensor<?x?x4xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>"
    text = f"""func.func @main_graph(%e: tensor<?x30x4xf32>, %s: tensor<?x30x4xf32>, %a: tensor<30x4xf32>)
        -> ({results}) {{
      %r:4 = detection.postprocess(%e, %s, %a) [{spelled(options)}] : ({types}) -> ({results})
      onnx.Return %r#0, %r#1, %r#2, %r#3 : {results}
    }}"""
    random = np.random.default_rng(0)
    inputs = [random.random(shape, np.float32) for shape in ((5, 30, 4), (5, 30, 4), (30, 4))]
    boxes, *rest = in_xla(exported(parse_module(text, "postprocess.mlir"), tmp_path))(*inputs)
    expected = NUMPY.postprocess(*inputs, **options)
    np.testing.assert_allclose(boxes, expected[0], atol=1e-6)
    assert_same(rest, expected[1:4])


@pytest.mark.parametrize("optimize", [False, True])
def test_the_per_image_loop_serves_any_batch(optimize, tmp_path):
    source = ROOT / "examples/per_image_loop.onnxtxt"
    run, original = in_xla(exported(xonnx.load(source), tmp_path, optimize)), xonnx.compile(source)
    for batch, count in ((1, 3), (7, 50)):
        boxes, scores = crowded_boxes(np.random.default_rng(0), batch, 1, count)
        assert_same(run(boxes, scores[:, 0]), original(boxes, scores[:, 0]))


def test_each_image_of_a_batched_loop_draws_its_own_scores(tmp_path):
    text = (ROOT / "examples/per_image_loop.onnxtxt").read_text()
    text = text.replace("Gather(scores, image)", "RandomUniform<shape = [50]>()").replace(", boxes", ", 50")
    (tmp_path / "random.onnxtxt").write_text(text)
    run = in_xla(exported(xonnx.load(tmp_path / "random.onnxtxt"), tmp_path, optimize=True))
    boxes, scores = crowded_boxes(np.random.default_rng(0), 4, 1, 50)
    best = run(boxes, scores[:, 0])[1][:, 0]
    assert len(set(best)) == 4 and (best > 0.4463).all()


def test_rows_are_padded_through_a_dequantizer(tmp_path):
    text = """(float[1,8,4] boxes, float[1,1,8] scores, uint8[8] codes) => (float total)
        <int64 most = {5}, float iou = {0.5}, int64 column = {2}, float scale = {0.5}, uint8 zero = {3}> {
        rows = NonMaxSuppression(boxes, scores, most, iou) kept = Gather<axis = 1>(rows, column)
        own = Gather(codes, kept) real = DequantizeLinear(own, scale, zero) total = ReduceSum<keepdims = 0>(real) }"""
    source = saved(tmp_path, text)
    inputs = *crowded_boxes(np.random.default_rng(0), 1, 1, 8), np.arange(8, dtype="u1") * 9
    assert_same(in_xla(exported(xonnx.load(source), tmp_path))(*inputs), xonnx.compile(source)(*inputs))


def test_an_output_sized_by_data_needs_the_flag(tmp_path, capfd):
    text = """(float[1,8,4] boxes, float[1,1,8] scores) => (int64[?,3] rows) <int64 most = {5}, float iou = {0.5}> {
        [keep] rows = NonMaxSuppression(boxes, scores, most, iou) }"""
    source = saved(tmp_path, text)
    words = [source, "-O", "--target", "stablehlo", "-o", str(out := tmp_path / "out.mlir")]
    assert opt.run(words) == 1 and not out.exists()
    message = capfd.readouterr().err
    assert "node 'keep'" in message and '--pad-detections="outputs=true"' in message
    assert opt.run([*words, "--pad-detections=outputs=true"]) == 0
    inputs = crowded_boxes(np.random.default_rng(0), 1, 1, 8)
    (rows, (count,)), (expected,) = in_xla(out)(*inputs), xonnx.compile(source)(*inputs)
    assert rows.shape == (5, 3) and np.array_equal(rows[:count], expected)
