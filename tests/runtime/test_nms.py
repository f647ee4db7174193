"""NonMaxSuppression, compiled and in NumPy, against onnxruntime."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from detection_peers import onnxruntime_nms

import xonnx
from xonnx.ops.detection.onnx_nms import non_max_suppression, non_max_suppression_shape
from xonnx.runtime import tuning
from xonnx.values.dim import at_most, bounds, symbol
from xonnx.values.dtypes import F32
from xonnx.values.errors import InputError, InvalidModelError
from xonnx.values.fact import constant, tensor
from xonnx.values.tensor import Tensor

xonnx.warm_up(wait=False)
both = pytest.mark.parametrize("nms", [xonnx.nms, non_max_suppression], ids=["tuned", "numpy"])
APART = np.float32([[[0, 0, 1, 1], [2, 2, 3, 3], [4, 4, 5, 5], [6, 6, 7, 7]]])


def scattered(rng, images, classes, count, size=0.2):
    low = rng.random((images, count, 2))
    boxes = np.concatenate([low, low + size * rng.random((images, count, 2))], 2)
    return boxes.astype(np.float32), rng.random((images, classes, count), np.float32)


def check(boxes, scores, limit, iou, score=None, centered=False):
    expected = onnxruntime_nms(limit, iou, score, centered)(boxes, scores)
    for nms in (xonnx.nms, non_max_suppression):
        rows = nms(boxes, scores, limit, iou, score, center_point_box=centered)
        assert rows.dtype == np.int64
        np.testing.assert_array_equal(rows, expected)


@pytest.mark.parametrize("seed", range(60))
def test_ties_flipped_corners_and_values_that_are_not_finite(seed):
    rng = np.random.default_rng(seed)
    images, classes, count = rng.integers(1, 4), rng.integers(1, 4), rng.choice([1, 7, 63, 64, 65, 200, 700])
    boxes = rng.integers(-3, 6, (images, count, 4)).astype(np.float32)
    odd = rng.random(boxes.shape) < 0.02
    boxes[odd] = rng.choice([np.nan, np.inf, -np.inf, 3e38, 1e-30], odd.sum())
    score = [None, 0.0, 0.5, -np.inf, -1.0][seed % 5]
    values = [-np.inf, -1, -0.0, 0, 1e-45, 0.5, 0.75, np.inf] + [np.nan] * (score is not None)
    scores = rng.choice(values, (images, classes, count)).astype(np.float32)
    check(
        boxes, scores, rng.choice([1, 5, 40, 2**63 - 1]), rng.choice([0, 0.25, 0.5, 1]), score, seed % 2 == 0
    )


@pytest.mark.parametrize("iou", [0, 0.01, 0.3, 0.7])
@pytest.mark.parametrize("scale", [1, 1e-19, 1e19])
def test_crowds(iou, scale):
    rng = np.random.default_rng(1)
    boxes, scores = scattered(rng, 1, 1, 2500, size=0.06)
    boxes[0, :20] += rng.normal(0, 3, (20, 4)) * (iou > 0)
    boxes[0, 1500:] = boxes[0, 500:1500] + rng.normal(0, 0.005, (1000, 4))
    check(boxes * np.float32(scale), scores, 2500, iou)


@pytest.mark.parametrize("arrange", [np.sort, lambda s: np.sort(s)[..., ::-1], np.ones_like, lambda s: s**40])
def test_many_candidates_for_few_results(arrange):
    rng = np.random.default_rng(2)
    boxes, scores = scattered(rng, 1, 2, 20_000, size=0.001)
    boxes[0, :, 2:] = boxes[0, :, :2] + 3
    check(boxes, np.ascontiguousarray(arrange(scores)), 12, 0.6)


def test_more_rows_than_the_first_buffer_holds():
    check(*scattered(np.random.default_rng(3), 3, 9, 300, size=0.01), 300, 0.5)


@pytest.mark.parametrize("offset", range(16))
def test_scores_anywhere_in_a_cache_line(offset):
    boxes, scores = scattered(np.random.default_rng(offset), 1, 1, 150, size=0.01)
    memory = np.full(200, 9, np.float32)
    placed = memory[offset : offset + 150].reshape(scores.shape)
    placed[:] = scores
    np.testing.assert_array_equal(
        xonnx.nms(boxes, placed, 150, 1), non_max_suppression(boxes, scores, 150, 1)
    )


@both
def test_thresholds_are_strict(nms):
    boxes, scores = np.float32([[[0, 0, 2, 1], [0, 0, 1, 1]]]), np.float32([[[0.9, 0.3]]])
    assert len(nms(boxes, scores, 2, 0.5)) == 2
    assert len(nms(boxes, scores, 2, np.nextafter(np.float32(0.5), np.float32(0)))) == 1
    assert len(nms(boxes, scores, 2, 0.5, 0.3)) == 1
    assert len(nms(boxes, scores, 2, 0.5, np.nan)) == len(nms(boxes, scores * np.inf, 2, 0.5, np.inf)) == 0


@both
def test_nan_scores_come_last_without_a_threshold(nms):
    assert nms(APART, np.float32([[[np.nan, -np.inf, 1, -np.nan]]]), 4, 0.5)[:, 2].tolist() == [2, 1, 0, 3]


@both
@pytest.mark.parametrize(
    ("shape", "limit"), [((0, 2, 3), 1), ((2, 0, 3), 1), ((2, 2, 0), 1), ((1, 1, 3), -1)]
)
def test_nothing_to_select(nms, shape, limit):
    assert nms(*scattered(np.random.default_rng(0), *shape), limit, 0.5).shape == (0, 3)


@both
def test_any_byte_order_stride_and_precision(nms):
    boxes, scores = scattered(np.random.default_rng(4), 2, 3, 100)
    expected = nms(boxes, scores, 20, 0.3)
    for convert in (
        lambda a: a.astype(a.dtype.newbyteorder()),
        np.asfortranarray,
        lambda a: a.repeat(2, 1)[:, ::2],
        lambda a: a.astype(np.float64).tolist(),
        lambda a: np.frombuffer(b"." + a.tobytes(), np.float32, offset=1).reshape(a.shape),
    ):
        np.testing.assert_array_equal(nms(convert(boxes), convert(scores), np.int32([20]), 0.3), expected)


@both
@pytest.mark.parametrize(
    ("position", "value", "message"),
    [
        (0, APART[0], r"boxes: \[4, 4\]"),
        (0, APART[:, :3], r"scores: \[1, 1, 4\]"),
        (0, APART.astype(complex), "real numbers"),
        (1, [[[1], [1, 2]]], "scores"),
        (1, None, "real numbers"),
        (2, 1.5, "max_output must be an integer"),
        (2, [1, 2], "one number"),
        (3, 1.5, "between 0 and 1"),
        (3, np.nan, "between 0 and 1"),
        (4, "high", "score_threshold"),
    ],
)
def test_bad_arguments(nms, position, value, message):
    arguments = [APART, np.ones((1, 1, 4), np.float32), 2, 0.5, 0.0]
    arguments[position] = value
    with pytest.raises(InputError, match=message):
        nms(*arguments)


def test_threads(monkeypatch):
    monkeypatch.setattr(tuning, "_SCORES_PER_THREAD", 1)
    cases = [scattered(np.random.default_rng(seed), 2, 5, 300) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda case: xonnx.nms(*case, 30, 0.3, threads=3), cases))
    for case, rows in zip(cases, results):
        np.testing.assert_array_equal(rows, non_max_suppression(*case, 30, 0.3))


def run_python(code, folder, **environment):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done


def test_without_numba(tmp_path):
    code = (
        "import sys, xonnx; sys.modules['numba'] = None; xonnx.warm_up(); "
        "print(xonnx.nms([[[0, 0, 1, 1]]], [[[1]]], 1, 0.5))"
    )
    assert run_python(code, tmp_path).stdout == "[[0 0 0]]\n"


DECODE = "print(xonnx.decode_boxes([[[0, 0, 0, 0]]], [[1, 1, 2, 2]]).tolist())"
COMPILED_DECODE = f"import xonnx; xonnx.warm_up(wait=False); {DECODE}"


def test_numba_is_imported_only_once_a_kernel_is_used_much(tmp_path):
    pytest.importorskip("numba")
    code = f"import sys, xonnx\nfor _ in range(20):\n    {DECODE}; print('numba' in sys.modules)"
    lines = run_python(code, tmp_path).stdout.splitlines()
    assert set(lines[::2]) == {"[[[0.0, 0.0, 2.0, 2.0]]]"}
    assert lines[1::2] == ["False"] * 15 + ["True"] * 5


def test_a_compile_is_announced_cached_and_redone_if_the_cache_is_damaged(tmp_path):
    pytest.importorskip("numba")

    def compiles():
        done = run_python(COMPILED_DECODE, tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
        assert done.stdout == "[[[0.0, 0.0, 2.0, 2.0]]]\n"
        return "xonnx: compiling" in done.stderr

    assert compiles()
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"damaged")
    assert compiles()
    assert not compiles()


def test_with_nowhere_to_cache(tmp_path):
    pytest.importorskip("numba")
    refuse = (
        "import numba, tempfile\n"
        "def refuse(*args, **options): raise PermissionError\n"
        "tempfile.TemporaryFile = refuse\n"
    )
    done = run_python(refuse + COMPILED_DECODE, tmp_path)
    assert done.stdout == "[[[0.0, 0.0, 2.0, 2.0]]]\n"
    assert "NUMBA_CACHE_DIR" in done.stderr


def number(value):
    return constant(Tensor.of(np.array([value])))


def test_shape_rule_bounds_rows_and_values():
    rows = non_max_suppression_shape(tensor(F32, (2, 50, 4)), tensor(F32, (2, 3, 50)), number(10))
    assert (bounds(rows.dims[0]), rows.dims[1], rows.value_range) == ((0, 60), 3, (0, 49))
    assert non_max_suppression_shape(tensor(F32), tensor(F32)).dims == (0, 3)
    batch = symbol("batch")
    rows = non_max_suppression_shape(
        tensor(F32, (batch, 9, 4)), tensor(F32, (batch, 1, 9)), number(2**63 - 1)
    )
    assert at_most(rows.dims[0], 9 * batch)


@pytest.mark.parametrize(
    ("boxes", "iou", "message"),
    [
        ((1, 8, 4), 0.5, "8 is not 9"),
        ((1, 9, 5), 0.5, "four"),
        ((9, 4), 0.5, "rank"),
        ((1, 9, 4), 2.0, "between"),
    ],
)
def test_shape_rule_verifies(boxes, iou, message):
    with pytest.raises(InvalidModelError, match=message):
        non_max_suppression_shape(tensor(F32, boxes), tensor(F32, (1, 1, 9)), number(1), number(iou))
