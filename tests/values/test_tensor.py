"""A tensor's bytes are those of an .onnx file, and equality is by bits."""

from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from xonnx.values import dtypes
from xonnx.values.errors import FormatError
from xonnx.values.tensor import Tensor, byte_size

NUMERIC = [dtype for dtype in dtypes.ALL if dtype not in (dtypes.STRING, dtypes.BOOL)]


@pytest.mark.skipif(not find_spec("ml_dtypes"), reason="it needs ml_dtypes")
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(NUMERIC), st.integers(0, 9), st.binary(min_size=144, max_size=144))
def test_bytes_agree_with_onnx(dtype, count, noise):
    bits = int.from_bytes(noise, "little") % (1 << count * dtype.bits)
    raw = bits.to_bytes(byte_size(dtype, count), "little")
    stored = Tensor.from_bytes(raw, dtype, (count,))
    theirs = numpy_helper.to_array(helper.make_tensor("x", dtype.code, [count], raw, raw=True))
    assert stored.array.tobytes() == theirs.tobytes()
    rebuilt = Tensor.of(stored.array.copy())
    assert bytes(rebuilt.raw) == raw
    assert (rebuilt, hash(rebuilt), rebuilt.digest()) == (stored, hash(stored), stored.digest())


def test_equality_is_by_bits():
    assert Tensor.of([0.0]) != Tensor.of([-0.0])
    assert Tensor.of([np.nan]) == Tensor.of([np.nan])
    assert Tensor.splat(np.float32(2), (40,)) == Tensor.of(np.full(40, 2, np.float32))
    assert Tensor.of(np.array([1, 2], ">i4")) == Tensor.of(np.array([1, 2], "<i4"))


def test_missing_bytes_are_refused():
    with pytest.raises(FormatError, match="takes 8 bytes, but 7"):
        Tensor.from_bytes(bytes(7), dtypes.F32, (2,))
