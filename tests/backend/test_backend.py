"""onnx's own test runner drives `xonnx.backend` through the node tests, which need no download."""

import re
import unittest
import warnings
from importlib.util import find_spec

import numpy as np
import onnx.backend.test
import pytest
from onnx import helper

from xonnx import backend

KNOWN_FAILURES = {
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "declined, as onnxruntime gives another result"
    ),
}
SKIPPED = {
    "bernoulli|training_dropout(_default)?(_mask)?_cpu": "the expected values come from one random generator",
    "loop16_seq_none": "the runner cannot compare the expected value",
    "small_log_probability.*_expanded": "the expansion cannot reach its own tolerance",
    **({} if find_spec("PIL") else {"image_decoder": "Pillow is not installed"}),
}

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    NODE_TESTS = onnx.backend.test.BackendTest(backend, __name__).test_cases["OnnxBackendNodeModelTest"]
NODE_TESTS.__test__ = False  # its methods run below, without their twins for other devices


def marked(name):
    marks = [pytest.mark.skip(why) for pattern, why in SKIPPED.items() if re.search(pattern, name)]
    marks += [
        pytest.mark.xfail(reason=why, raises=NotImplementedError, strict=True)
        for pattern, why in KNOWN_FAILURES.items()
        if re.search(pattern, name)
    ]
    return pytest.param(name, marks=marks)


NAMES = unittest.defaultTestLoader.getTestCaseNames(NODE_TESTS)


@pytest.mark.parametrize("name", [marked(name) for name in NAMES if name.endswith("_cpu")])
def test_node(name):
    getattr(NODE_TESTS(name), name)()


def test_run_node():
    results = backend.run_node(helper.make_node("Add", ["a", "b"], ["c"]), [np.float32([1]), np.float32([2])])
    assert results["c"].tolist() == [3]


def test_only_the_cpu_is_supported():
    assert backend.supports_device("CPU") and not backend.supports_device("CUDA:0")
    with pytest.raises(NotImplementedError, match="not on CUDA"):
        backend.prepare(onnx.ModelProto(), "CUDA")
