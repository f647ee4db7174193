"""How two results are told apart."""

import ml_dtypes
import numpy as np
import pytest

from xonnx.verify.comparison import difference


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    ("want", "got", "tolerance", "said"),
    [
        (floats(1, np.nan, np.inf), floats(1.0001, np.nan, np.inf), None, None),
        (floats(1, 2), floats(1, 2.01), None, "is 2.01 at [1], not 2.0"),
        (floats(1, 2), floats(1, 2.01), 0.1, None),
        (floats(np.inf), floats(-np.inf), None, "is -inf at [0], not inf"),
        (floats(np.nan), floats(0), None, "is 0.0 at [0], not nan"),
        (floats(0), floats(-0.0), None, None),
        (floats(0), floats(-0.0), 0, "is -0.0 at [0], not 0.0"),
        (floats(900, 700, 0.5), floats(900, 700, 0.51), None, "is 0.51 at [2], not 0.5"),
        (floats(1, 2), floats(1), None, "is float32[1], not float32[2]"),
        (np.array([10**6]), np.array([10**6 + 1]), 0.1, "is 1000001 at [0], not 1000000"),
        ([floats(1), floats(2)], [floats(1), floats(3)], None, "is 3.0 at [0], not 2.0 in member 1"),
        (None, floats(1), None, "differs"),
        (floats(1).astype(ml_dtypes.bfloat16), floats(1.01).astype(ml_dtypes.bfloat16), None, None),
    ],
)
def test_difference(want, got, tolerance, said):
    assert difference(want, got, tolerance) == said


def test_a_sum_that_cancels_has_the_error_of_its_neighbours():
    want = np.random.default_rng(0).standard_normal(1000).astype(np.float32)
    want[0] = 1e-7
    assert difference(want, want + np.float32(1e-5)) is None
    assert difference(want, want + np.float32(1e-2)) is not None
