"""Models on which a rewrite that the standard allows would change what onnx or onnxruntime make of them."""

import numpy as np
import onnx
import pytest
from fact_checking import run_in_onnxruntime
from models_in_text import model

import xonnx
from xonnx.targets.runners import Refused

X = np.arange(6, dtype=np.float32).reshape(2, 3)

GUARDED = """(float[2, 3] x, bool c) => (float[?, ?] y) <int64[2] a = {1, 1}, int64[2] b = {2, 1}> {
    target = Add(a, b)
    other = Reshape(x, target)
    y = If(c) <
        then_branch = yes() => (float[?, ?] p) { %s },
        else_branch = no() => (float[?, ?] q) { q = Neg(other) }
    >
}"""


def outputs_before_and_after(original, feeds, folder):
    onnx.checker.check_model(original, full_check=True)
    optimized = xonnx.optimize(original)
    onnx.checker.check_model(optimized, full_check=True)
    return run_in_onnxruntime(original, feeds, folder), run_in_onnxruntime(optimized, feeds, folder)


@pytest.mark.parametrize(
    "failure",
    [
        "p = Add(other, x)",
        "m = MatMul(other, other) p = Relu(m)",
        "p = Concat<axis = 0>(other, x)",
        "z = Sub(a, a) d = Div(b, z) f = Cast<to = 1>(d) p = Add(other, f)",
    ],
)
def test_a_failure_in_a_branch_waits_until_it_is_taken(failure, tmp_path):
    feeds = [{"x": X, "c": np.array(taken)} for taken in (False, True)]
    before, after = outputs_before_and_after(model(GUARDED % failure), feeds, tmp_path)
    np.testing.assert_array_equal(after[0], before[0], strict=True)
    assert isinstance(before[1], Refused) and isinstance(after[1], Refused)


@pytest.mark.parametrize(
    "node",
    [
        "MaxPool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(x)",
        "AveragePool<kernel_shape = [1], strides = [3], ceil_mode = 1>(x)",
        'ConvTranspose<strides = [2], output_padding = [1], auto_pad = "SAME_UPPER">(x, w)',
        "Slice(x, back, largest, back, back)",
    ],
)
def test_sizes_on_which_onnx_and_onnxruntime_disagree(node, tmp_path):
    text = f"""(float[1, 1, 5] x) => (float[?, ?, ?] y, int64[3] sizes)
        <float[1, 1, 3] w = {{1, 2, 3}}, int64[1] back = {{-1}}, int64[1] largest = {{2147483647}}> {{
        inner = {node}
        y = Exp(inner)
        sizes = Shape(inner)
    }}"""
    feed = {"x": X.ravel()[:5].reshape(1, 1, 5)}
    (before,), (after,) = outputs_before_and_after(model(text), [feed], tmp_path)
    for old, new in zip(before, after, strict=True):
        np.testing.assert_array_equal(new, old, strict=True)


def test_the_order_of_a_constant_nan_is_left_to_the_runtime(tmp_path):
    text = """() => (float[1] most, int64[1] place) <float[4] k = {0.5, -2.5, nan, 1.5}> {
        most = ReduceMax(k)
        place = ArgMax(k)
    }"""
    (before,), (after,) = outputs_before_and_after(model(text), [{}], tmp_path)
    np.testing.assert_array_equal(after, before)


def test_exact_keeps_the_bits_of_a_power_with_an_expanded_exponent(tmp_path):
    original = model(
        "(float[n] x) => (float[n] y) <float k = {3}> { s = Shape(x) e = Expand(k, s) y = Pow(x, e) }"
    )
    feeds = [{"x": np.linspace(1, 9, 99, dtype=np.float32)}]
    before, after = (
        run_in_onnxruntime(m, feeds, tmp_path) for m in (original, xonnx.optimize(original, exact=True))
    )
    np.testing.assert_array_equal(after, before)


def test_twin_optionals_before_identity_takes_them(tmp_path):
    text = """(float[2, 3] x) => (optional(float[2, 3]) y, optional(float[2, 3]) z) {
        y = Optional(x)
        z = Optional(x)
    }"""
    _, (after,) = outputs_before_and_after(model(text, opset=15), [{"x": X}], tmp_path)
    np.testing.assert_array_equal(after, [X, X])


def test_concat_of_empty_tensors_of_other_sizes(tmp_path):
    joined = model(
        "(float[a, b, 0] x, float[c, d, 0] z) => (float[?, ?, 0] y) { y = Concat<axis = 0>(x, z) }"
    )
    feed = {"x": np.zeros((1, 2, 0), np.float32), "z": np.zeros((2, 4, 0), np.float32)}
    (expected,) = run_in_onnxruntime(joined, [feed], tmp_path)
    np.testing.assert_array_equal(xonnx.compile(joined).run(None, feed)[0], expected[0], strict=True)
