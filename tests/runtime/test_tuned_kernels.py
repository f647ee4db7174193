"""The runtime's tuned kernels give the results of the plain ones."""

import math

import numpy as np
import pytest
from operator_harness import Node

from xonnx.ops.convolution import conv
from xonnx.runtime import network_kernels
from xonnx.runtime.overrides import tuned_kernel

pytest.importorskip("numba")


def assert_close(found, expected, rtol, atol):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found, expected, rtol, atol)


def must_not_run(*operands, **attributes):
    raise AssertionError("the plain kernel ran")


def test_depthwise_convolution(monkeypatch):
    monkeypatch.setattr(network_kernels, "_DEPTHWISE_PRODUCTS", 1)
    rng, tuned = np.random.default_rng(0), tuned_kernel("Conv", must_not_run)
    for _ in range(300):
        rank = int(rng.integers(1, 3))
        kernel, strides, dilations = rng.integers(1, [[6], [5], [4]], (3, rank))
        pads = rng.integers(0, 5, 2 * rank)
        least = np.maximum((kernel - 1) * dilations + 1 - pads[:rank] - pads[rank:], 1)
        x = rng.standard_normal((2, 3, *least + rng.integers(0, rng.choice([3, 70]), rank)), np.float32)[
            :, ::-1
        ]
        x[0, 0].flat[0] = np.inf
        w, bias = rng.standard_normal((3, 1, *kernel), np.float32), rng.standard_normal(3, np.float32)
        attributes = {
            "group": 3,
            "strides": strides.tolist(),
            "dilations": dilations.tolist(),
            "pads": pads.tolist(),
        }
        with np.errstate(all="ignore"):
            expected = conv(x, w, bias, **attributes)
        assert_close(tuned(x, w, bias, **attributes), expected, 1e-4, 1e-5)


def test_erf():
    x = np.float32(
        [*np.linspace(-6, 6, 20001), *np.geomspace(1e-30, 1, 500), np.inf, -np.inf, np.nan, 3e38, -0.0]
    )
    result = tuned_kernel("Erf", must_not_run)(x)
    np.testing.assert_allclose(result, [math.erf(value) for value in x], rtol=5e-7)
    assert np.signbit(result[-1]) and np.nanmax(abs(result)) == 1


def test_gelu():
    x = np.linspace(-9, 9, 20000, dtype=np.float32).reshape(100, 200).T
    assert_close(tuned_kernel("Gelu", must_not_run)(x), Node("Gelu").run(x)[0], 1e-6, 1e-6)


@pytest.mark.parametrize("shape", [(256,), (0, 256), (1, 256), (2, 3, 256), (32, 256), (33, 256)])
def test_product_with_constant_weights(shape):
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal(shape, np.float32), rng.standard_normal((256, 288), np.float32)
    result = tuned_kernel("MatMul", must_not_run)(a, network_kernels.Weights.of(b))
    assert_close(result, a @ b, 1e-4, 1e-4)
