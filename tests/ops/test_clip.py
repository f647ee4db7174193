"""A bound that Clip omits is the largest finite number."""

import numpy as np
import pytest
from models_in_text import kinds, model
from onnx import numpy_helper
from operator_harness import Node

import xonnx


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "bounds", [(), (0,), (None, 0), (np.inf,), (None, -np.inf), (np.nan, np.nan)], ids=str
)
def test_the_kernel_agrees_with_onnxruntime(dtype, bounds):
    x = np.array([np.inf, -np.inf, np.nan, 1, -1], dtype)
    operands = [x, *(None if bound is None else np.array(bound, dtype) for bound in bounds)]
    node = Node("Clip", 13)
    np.testing.assert_array_equal(node.run(*operands)[0], node.run_in_onnxruntime(*operands)[0], strict=True)


def test_folding_makes_an_infinity_finite():
    folded = xonnx.optimize(model("() => (float[2] y) <float[2] k = {-inf, inf}> { y = Clip(k) }"))
    assert kinds(folded) == []
    assert numpy_helper.to_array(folded.graph.initializer[0]).tolist() == [
        -np.finfo("f").max,
        np.finfo("f").max,
    ]


def test_an_upgrade_keeps_the_bounds_of_float32_on_halves():
    old = model("(float16[1] x) => (float16[1] y) { y = Clip<min = 0.0>(x) }", opset=9)
    for each in (old, xonnx.optimize(old, opset=13)):
        assert xonnx.compile(each)(np.array([np.inf], np.float16))[0] == np.inf
