"""The StableHLO text under TensorFlow. `make test-tensorflow` runs these, and other runs skip them."""

import runpy

import numpy as np
import pytest
from models_in_text import ROOT
from xla_models import crowded_boxes, exported, nms_module

import xonnx

tf = pytest.importorskip("tensorflow")
BATCHES = (1, 5, 64)


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(ROOT / "examples/xla_from_tensorflow.py"))


def test_the_per_image_loop_compiles_for_any_batch(example, tmp_path):
    detect, signature = example["detect"], [example["CORNERS"], example["SCORES"]]
    with pytest.raises(tf.errors.OpError):
        tf.function(detect, input_signature=signature, jit_compile=True)(*example["scene"](2))
    ours = example["compiled"](detect, signature, tmp_path)
    for inputs in map(example["scene"], BATCHES):
        np.testing.assert_array_equal(ours(*inputs)[0], detect(*inputs))
    assert ours.experimental_get_tracing_count() == 1


def test_scores_may_be_drawn_inside_the_loop(example, tmp_path):
    def detect(corners):
        found = tf.TensorArray(tf.float32, size=0, dynamic_size=True)
        for image in tf.range(tf.shape(corners)[0]):
            kept = tf.image.non_max_suppression(corners[image], tf.random.uniform([100]), 15, 0.5, 0.45)
            found = found.write(
                image, tf.pad(tf.gather(corners[image], kept), [[0, 15 - tf.size(kept)], [0, 0]])
            )
        return found.stack()

    ours = example["compiled"](detect, [example["CORNERS"]], tmp_path)
    for batch in BATCHES:
        corners = np.repeat(example["scene"](1)[0], batch, 0)
        first, second = (ours(corners)[0].numpy() for _ in range(2))
        assert first.shape == (batch, 15, 4) and not np.array_equal(first, second)
        assert len({image.tobytes() for image in first}) == batch
        assert {box.tobytes() for box in first.reshape(-1, 4) if box.any()} <= {
            b.tobytes() for b in corners[0]
        }


def test_a_while_loop_stacks_its_states(example, tmp_path):
    def smooth(x):
        state, states = tf.zeros([3]), tf.TensorArray(tf.float32, size=0, dynamic_size=True)
        for time in tf.range(tf.shape(x)[0]):
            state = tf.tanh(state + x[time])
            states = states.write(time, state)
        return states.stack()

    ours = example["compiled"](smooth, [tf.TensorSpec([None, 3], name="x")], tmp_path)
    for x in (tf.random.normal([length, 3], seed=0) for length in (1, 7)):
        np.testing.assert_allclose(ours(x)[0], smooth(x), atol=1e-6)


@pytest.mark.parametrize("sigma", [0.0, 0.5])
def test_our_convention_selects_as_tensorflow_does(sigma, tmp_path):
    options = 'max_output = 20, iou_threshold = 0.5, score_threshold = 0.25, convention = "tensorflow"'
    options += f", soft_nms_sigma = {sigma}"
    ours = tf.function(xonnx.tensorflow_function(exported(nms_module(options), tmp_path)), jit_compile=True)
    boxes, scores = crowded_boxes(np.random.default_rng(0), 100, 1, 40)
    _, _, best, count, indices = (x.numpy() for x in ours(boxes, scores))
    for image, found in enumerate(count):
        expected = tf.image.non_max_suppression_with_scores(
            boxes[image], scores[image, 0], 20, 0.5, 0.25, sigma
        )
        np.testing.assert_array_equal(indices[image, :found], expected[0])
        np.testing.assert_allclose(best[image, :found], expected[1], rtol=1e-6)
