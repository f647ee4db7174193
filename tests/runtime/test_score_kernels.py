"""The kernels that read a detector's scores give the bits that NumPy gives."""

import numpy as np
import pytest

import xonnx
from xonnx.runtime.score_kernels import best_product

xonnx.warm_up(wait=False)


@pytest.mark.parametrize("columns", [16, 17, 80, 91])
@pytest.mark.parametrize("shape", [(4200,), (2, 2100)])
def test_best_product(shape, columns):
    random = np.random.default_rng(columns)
    whole = random.standard_normal((*shape, columns + 5), np.float32)
    spoilt = random.random(whole.shape) < 0.004
    whole[spoilt] = random.choice([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0], spoilt.sum())
    x, factors = whole[..., 5:], whole[..., 4:5]
    with np.errstate(all="ignore"):
        ours, wanted = best_product(x, factors, 1), (x * factors).max(-1, keepdims=True)
    np.testing.assert_array_equal(ours, wanted, strict=True)
    np.testing.assert_array_equal(np.signbit(ours[wanted == 0]), np.signbit(wanted[wanted == 0]))
