"""The tuned kernels for quantised networks give the bits of the plain ones."""

from itertools import product

import numpy as np
import pytest

from xonnx.ops.quantization import dynamic_quantize, matmul_integer
from xonnx.runtime import quantized_kernels
from xonnx.runtime.overrides import tuned_kernel
from xonnx.runtime.quantized_kernels import QuantizedWeights

TYPES = (np.int8, np.uint8)


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def must_not_run(*operands):
    raise AssertionError("the plain kernel ran")


def drawn(rng, dtype, shape):
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.fixture(params=["compiled", "floats"])
def tuned(request, monkeypatch):
    if request.param == "compiled":
        pytest.importorskip("numba")
    monkeypatch.setattr(quantized_kernels, "_COMPILED_ELEMENTS", 0 if request.param == "compiled" else np.inf)
    return tuned_kernel("MatMulInteger", must_not_run)


def test_products(tuned):
    rng = np.random.default_rng(0)
    sizes, rows = [(64, 96), (1, 4099), (4099, 1), (1301, 50)], [(), (0,), (1,), (2, 5), (40,)]
    for left, right, (depth, columns), lead in product(TYPES, TYPES, sizes, rows):
        a, b = drawn(rng, left, (*lead, depth)), drawn(rng, right, (depth, columns))
        weights = QuantizedWeights.of(b)
        for zeros in ([], *([drawn(rng, left, ()), drawn(rng, right, shape)] for shape in ((), columns))):
            assert_same(tuned(a, weights, *zeros), matmul_integer(a, b, *zeros))


@pytest.mark.parametrize("depth", [514, 515, 1537, 70_001])
def test_the_largest_sums_are_exact_and_wrap_around(tuned, depth):
    a, b = np.full((2, depth), 255, np.uint8), np.full((depth, 8), -128, np.int8)
    b[::3, 1], b[:, 2] = -127, 127
    assert_same(tuned(a, QuantizedWeights.of(b)), matmul_integer(a, b))


def test_a_zero_point_for_each_row_is_left_to_the_plain_kernel():
    rng = np.random.default_rng(0)
    a, b, zero = drawn(rng, np.uint8, (5, 64)), drawn(rng, np.int8, (64, 64)), drawn(rng, np.uint8, 5)
    found = tuned_kernel("MatMulInteger", matmul_integer)(a, QuantizedWeights.of(b), zero)
    assert_same(found, matmul_integer(a, b, zero))


@np.errstate(all="ignore")
def test_dynamic_quantization():
    rng, tuned = np.random.default_rng(0), tuned_kernel("DynamicQuantizeLinear", dynamic_quantize)
    cases = [[], [0], 2.5, [np.nan, 1], [np.inf, -1], [3e38, -3e38], [-1e-45], [-127.5, 127.5, 0.5], [-2, -1]]
    cases += [(rng.standard_normal(50) + rng.normal(0, 2)) * 10.0**power for power in range(-45, 38)]
    for case in cases:
        x = np.array(case, np.float32)
        for found, expected in zip(tuned(x), dynamic_quantize(x), strict=True):
            assert_same(found, expected)
