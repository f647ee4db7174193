"""The detection operators: compiled against NumPy, and both against onnxruntime and LiteRT."""

import numpy as np
import pytest
from detection_peers import litert_nms, litert_postprocess, onnxruntime_nms, onnxruntime_postprocess
from operator_harness import pick

import xonnx
from xonnx.ops.catalog import OPERATORS
from xonnx.ops.detection.kernels import NUMPY, kernels_on
from xonnx.ops.detection.selection import CONVENTIONS
from xonnx.runtime import tuning
from xonnx.runtime.detection_kernels import TUNED, tuned_engine
from xonnx.values.dim import symbol
from xonnx.values.dtypes import F32, I64, U8
from xonnx.values.errors import InputError, InvalidModelError
from xonnx.values.fact import tensor

xonnx.warm_up(wait=False)
FAST = kernels_on(tuned_engine(1))
SCALES = (10.0, 10.0, 5.0, 5.0)
both = pytest.mark.parametrize("kernels", [FAST, NUMPY], ids=["tuned", "numpy"])


def head(rng, images, count, columns, levels=None, width=4):
    """Encodings, scores and anchors. With `levels`, many scores tie."""
    scores = rng.random((images, count, columns), np.float32)
    anchors = np.hstack([rng.random((count, 2)), 0.1 + 0.3 * rng.random((count, 2))])
    encodings = rng.standard_normal((images, count, width), np.float32)
    return encodings, np.floor(scores * levels) / levels if levels else scores, anchors.astype(np.float32)


def spoil(rng, array, values):
    chosen = rng.random(array.shape) < 0.03
    array[chosen] = rng.choice(values, chosen.sum())


def assert_same(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        assert result.dtype == wanted.dtype
        np.testing.assert_array_equal(result, wanted)


@pytest.mark.parametrize("seed", range(120))
def test_compiled_nms_equals_numpy(seed):
    rng = np.random.default_rng(seed)
    encodings, scores, anchors = head(
        rng, pick(rng, 1, 3), pick(rng, 1, 30, 500), pick(rng, 1, 2, 5), pick(rng, 4, 0)
    )
    boxes, scores = NUMPY.decode_boxes(encodings, anchors, scales=SCALES), scores - np.float32(0.25)
    spoil(rng, boxes, [np.nan, np.inf, -1, 2])
    spoil(rng, scores, [np.nan, np.inf, -np.inf, -0.0])
    blind, classes_last = pick(rng, 0, 1), pick(rng, 0, 1)
    options = {
        "max_output": pick(rng, 0, 1, 10, 40, 900),
        "max_per_class": None if blind else pick(rng, None, 2, 50),
        "iou_threshold": pick(rng, 0, 0.1, 0.6, 1),
        "score_threshold": pick(rng, None, 0.0, 0.25, -np.inf),
        "soft_nms_sigma": pick(rng, 0, 0, 0.5) if boxes.shape[1] < 500 else 0,
        "class_blind": blind,
        "classes_last": classes_last,
        "center_point_box": pick(rng, 0, 0, 1),
        "order": pick(rng, "score", "class"),
        "convention": pick(rng, *CONVENTIONS),
    }
    scores = scores if classes_last else scores.swapaxes(1, 2)
    assert_same(FAST.nms(boxes, scores, **options), NUMPY.nms(boxes, scores, **options))


@pytest.mark.parametrize("seed", range(80))
def test_compiled_postprocess_equals_numpy(seed):
    rng = np.random.default_rng(seed)
    images, classes = pick(rng, 1, 2), pick(rng, 1, 3, 63, 70)
    count, columns = pick(rng, 5, 90, 900 if classes < 9 else 40), classes + pick(rng, 0, 1)
    encodings, scores, anchors = head(rng, images, count, columns, pick(rng, 8, 0), pick(rng, 4, 6))
    spoil(rng, encodings, [np.nan, 1e4, -1e4])
    spoil(rng, scores, [np.nan, -np.inf])
    anchors = pick(rng, anchors, np.stack([anchors, anchors[::-1]])[:images])
    decoding = {
        "scales": SCALES,
        "precision": pick(rng, "float32", "float64"),
        "anchor_format": pick(rng, "center", "center", "corners"),
        "max_log_size": pick(rng, None, 0.1),
        "clip": pick(rng, None, (0, 0.1, 1, 0.9)),
    }
    assert_same(*([kernels.decode_boxes(encodings, anchors, **decoding)] for kernels in (FAST, NUMPY)))
    options = {
        "max_detections": pick(rng, 3, 20, 700),
        "num_classes": classes,
        "iou_threshold": pick(rng, 0.02, 0.5),
        "score_threshold": pick(rng, None, 0.5),
        "use_regular_nms": pick(rng, 0, 1),
        "detections_per_class": pick(rng, 2, 500),
        "max_classes_per_detection": pick(rng, 1, 1, 2),
        "convention": pick(rng, "onnx", "tflite"),
    }
    assert_same(
        *(kernels.postprocess(encodings, scores, anchors, **options, **decoding) for kernels in (FAST, NUMPY))
    )


@both
def test_class_order_is_that_of_onnx(kernels):
    encodings, scores, anchors = head(np.random.default_rng(0), 3, 80, 4, levels=16)
    boxes, scores = kernels.decode_boxes(encodings, anchors), scores.swapaxes(1, 2).copy()
    found = kernels.nms(
        boxes,
        scores,
        max_output=48,
        max_per_class=12,
        iou_threshold=0.3,
        score_threshold=0.875,
        order="class",
    )
    gathered, classes, best, count, indices = found
    used = np.arange(48) < count[:, None]
    rows = np.stack([np.nonzero(used)[0], classes[used], indices[used]], 1)
    np.testing.assert_array_equal(rows, onnxruntime_nms(12, 0.3, 0.875)(boxes, scores))
    assert_same([best[used], gathered[used]], [scores[tuple(rows.T)], boxes[rows[:, 0], rows[:, 2]]])
    assert not used.all()
    assert not any(array[~used].any() for array in (gathered, classes, best, indices))


@both
@pytest.mark.parametrize("seed", range(4))
def test_postprocess_means_the_unfused_onnx_graph(kernels, seed):
    encodings, scores, anchors = head(np.random.default_rng(seed), 1, 150, 5, levels=20)
    expected = onnxruntime_postprocess(anchors, SCALES, 25, 7, 0.4, 0.5, background=True)(encodings, scores)
    options = {"max_detections": 25, "detections_per_class": 7, "iou_threshold": 0.4, "score_threshold": 0.5}
    found = kernels.postprocess(
        encodings, scores, anchors, num_classes=4, use_regular_nms=1, scales=SCALES, **options
    )
    np.testing.assert_allclose(found[0][0], expected[0], atol=1e-6)
    assert_same([found[1][0], found[2][0]], [expected[1].astype(np.float32), expected[2]])


@pytest.mark.parametrize("seed", range(80))
def test_postprocess_is_bit_equal_to_litert(seed):
    pytest.importorskip("ai_edge_litert")
    rng = np.random.default_rng(seed)
    classes, rows, regular = pick(rng, 1, 4, 9), pick(rng, 1, 1, 2, 3, 4, 6), seed % 2 == 0
    arrays = head(rng, 1, 120, classes + pick(rng, 0, 1), pick(rng, 4, 16, 0), pick(rng, 4, 8))
    quantization = [None] * 3
    if seed % 3 == 0:
        quantization = [(0.03, 128), (1 / 256, 0), (1 / 255, 3)]
        arrays = [
            np.clip(a / scale + zero, 0, 255).astype(np.uint8)
            for a, (scale, zero) in zip(arrays, quantization)
        ]
    elif regular:  # in fast mode, what LiteRT makes of NaN depends on its vector width
        spoil(rng, arrays[1], [np.nan])
    total, iou, score = pick(rng, 5, 60), pick(rng, 0.1, 0.6), pick(rng, 0.0, 0.75)
    options = {
        "num_classes": classes,
        "use_regular_nms": regular,
        "detections_per_class": pick(rng, 3, 100),
        "max_classes_per_detection": rows,
    }
    expected = litert_postprocess(*arrays, total, iou, score, SCALES, quantization, **options)()
    for name, pair in zip(("encodings", "scores", "anchors"), quantization):
        options[f"{name}_quantization"] = pair
    found = xonnx.postprocess(*arrays, total, iou, score, scales=SCALES, **options)

    count, row = int(expected[3][0]), np.arange(total * rows)
    written = row < count if regular else (row < count * rows) & (row % rows < classes)
    assert found.count.tolist() == [count]
    assert_same([array[:, written] for array in found[:3]], [array[:, written] for array in expected[:3]])
    assert not any(array[:, ~written].any() for array in found[:3])


@both
@pytest.mark.parametrize(("iou", "sigma"), [(0.3, 0), (0, 0), (0.5, 0.3), (1, 0.1)])
def test_nms_against_the_builtin_of_litert(kernels, iou, sigma):
    pytest.importorskip("ai_edge_litert")
    encodings, scores, anchors = head(np.random.default_rng(5), 1, 200, 1)
    boxes = kernels.decode_boxes(encodings, anchors, scales=SCALES)
    boxes[0, ::5] = boxes[0, ::5][:, [2, 1, 0, 3]]
    indices, decayed, count = litert_nms(boxes[0], scores.ravel(), 60, iou, 0.3, sigma)
    thresholds = np.float32(iou), np.float32(0.3), np.float32(sigma)
    found = kernels.nms(boxes, scores, *thresholds, max_output=60, classes_last=1, convention="tflite_nms")
    assert found[3].tolist() == [count]
    np.testing.assert_array_equal(found[4][0], indices)
    np.testing.assert_allclose(found[2][0], decayed, rtol=1e-6)


@both
@pytest.mark.parametrize(
    ("convention", "counts"),
    [
        ("onnx", [1, 2, 1, 2, 1]),
        ("tensorflow", [1, 2, 1, 1, 2]),
        ("tflite", [2, 2, 2, 2, 1]),
        ("tflite_nms", [1, 1, 1, 1, 1]),
    ],
)
def test_conventions(kernels, convention, counts):
    def count(second_box, second_score, **options):
        boxes, scores = [[[0, 0, 2, 1], second_box]], [[[1, second_score]]]
        return kernels.nms(boxes, scores, max_output=2, convention=convention, **options)[3][0]

    assert counts == [
        count([5, 5, 6, 6], 0.5, iou_threshold=0.5, score_threshold=0.5),
        count([0, 0, 1, 1], 0.5, iou_threshold=0.5),
        count([2, 1, 0, 0], 0.5, iou_threshold=0.5),
        count([5, 5, 6, 6], -np.inf, iou_threshold=0.5),
        count([0, 0, 1, 1], 0.5, iou_threshold=0.1, soft_nms_sigma=1),
    ]


def test_soft_nms_decays_and_reorders():
    boxes, scores = [[[0, 0, 2, 1], [0, 0, 1, 1], [5, 5, 6, 6]]], [[[1, 0.9, 0.8]]]
    found = xonnx.padded_nms(boxes, scores, 4, 1.0, soft_nms_sigma=0.5)
    assert (found.indices.tolist(), found.count.tolist()) == ([[0, 2, 1, 0]], [3])
    np.testing.assert_allclose(found.scores, [[1, 0.8, 0.9 * np.exp(-0.25), 0]], rtol=1e-6)


@both
def test_corner_anchors_with_a_size_limit_and_a_window(kernels):
    options = {
        "anchor_format": "corners",
        "max_log_size": np.log(2),
        "clip": (0, 0, 100, 45),
        "scales": SCALES,
    }
    boxes = kernels.decode_boxes([[[5, 0, 0, 50]]], [[10, 20, 30, 40]], **options)
    np.testing.assert_allclose(boxes, [[[20, 10, 40, 45]]], rtol=1e-6)


@both
@pytest.mark.parametrize("shape", [(0, 5, 2), (2, 0, 2), (2, 5, 0)])
def test_empty_inputs_give_padding(kernels, shape):
    arrays = head(np.random.default_rng(0), *shape)
    found = kernels.postprocess(*arrays, max_detections=3, max_classes_per_detection=2)
    assert (found[0].shape, found[3].shape) == ((shape[0], 6, 4), (shape[0],))
    assert not any(array.any() for array in found)


def test_threads_share_a_batch(monkeypatch):
    monkeypatch.setattr(tuning, "_SCORES_PER_THREAD", 1)
    encodings, scores, anchors = head(np.random.default_rng(0), 7, 200, 3)
    assert_same(*(xonnx.postprocess(encodings, scores, anchors, 20, 0.5, threads=n) for n in (1, 3)))
    assert_same(*([xonnx.decode_boxes(encodings, anchors, threads=n)] for n in (1, 3)))


BAD_OPTIONS = [
    ({"num_classes": 1}, "1 classes need 1 or 2"),
    ({"max_detections": -1}, "max_detections must be at least 0"),
    ({"max_classes_per_detection": 0}, "at least 1"),
    ({"iou_threshold": -0.1}, "between 0 and 1"),
    ({"scales": (1.0, 0.0, 1.0, 1.0)}, "not 0"),
    ({"scales": (1.0, 1.0)}, "four numbers"),
    ({"clip": (1.0, 0.0, 0.0, 1.0)}, "low corner"),
    ({"convention": "caffe"}, "'onnx', 'tensorflow'"),
    ({"scores_scale": 0.5}, "has a scale"),
]


def infer(name, *facts, **attributes):
    kind = f"detection.{name}"
    return OPERATORS.find_shape_rule(kind, 1).bind(kind, OPERATORS.schema(kind, 1), attributes, 5)(facts)


@pytest.mark.parametrize(("options", "message"), BAD_OPTIONS)
def test_kernel_and_shape_rule_refuse_the_same_options(options, message):
    arrays, options = head(np.random.default_rng(0), 1, 6, 3), {"max_detections": 2} | options
    with pytest.raises(InputError, match=message):
        FAST.postprocess(*arrays, **options)
    with pytest.raises(InvalidModelError, match=message):
        infer("postprocess", *(tensor(F32, array.shape) for array in arrays), **options)


@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 6, 3), (2, 6, 2), (6, 4)],
        [(2, 6, 4), (2, 5, 2), (6, 4)],
        [(2, 6, 4), (1, 6, 2), (6, 4)],
        [(2, 6, 4), (2, 6, 2), (5, 4)],
        [(2, 6, 4), (2, 6, 2), (3, 6, 4)],
        [(2, 6, 4), (6, 2), (6, 4)],
    ],
)
def test_kernel_and_shape_rule_refuse_the_same_shapes(shapes):
    with pytest.raises(InputError, match="must be"):
        FAST.postprocess(*map(np.zeros, shapes), max_detections=2)
    with pytest.raises(InvalidModelError):
        infer("postprocess", *(tensor(F32, shape) for shape in shapes), max_detections=2)


def test_shapes_are_static_but_for_the_batch():
    batch = symbol("batch")
    boxes, anchors = tensor(F32, (batch, 9, 4)), tensor(F32, (9, 4))
    found = infer("nms", boxes, tensor(F32, (batch, 3, 9)), max_output=15)
    assert [fact.shape for fact in found] == [(batch, 15, 4), (batch, 15), (batch, 15), (batch,), (batch, 15)]
    assert [found[i].value_range for i in (1, 3, 4)] == [(0, 2), (0, 15), (0, 8)]
    options = {"max_detections": 5, "max_classes_per_detection": 2, "scores_scale": 0.5}
    found = infer("postprocess", boxes, tensor(U8), anchors, **options)
    assert (found[0].shape, [fact.dtype for fact in found]) == ((batch, 10, 4), [F32, F32, F32, F32, I64])
    assert infer("decode_boxes", tensor(F32, (batch, 9, 6)), anchors)[0].shape == (batch, 9, 4)


@pytest.mark.parametrize(("domain", "name"), TUNED)
def test_tuned_and_registered_kernels_follow_the_schema(domain, name):
    kind = f"{domain}.{name}" if domain else name
    defaults = {
        key: spec.default for key, spec in OPERATORS.schema(kind, 11).attributes.items() if not spec.required
    }
    assert (
        TUNED[domain, name].__kwdefaults__
        == OPERATORS.find_kernel(kind, 11).function.__kwdefaults__
        == defaults
    )
