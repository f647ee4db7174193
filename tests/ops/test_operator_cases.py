"""Kernels and shape rules on the single-node operator tests of the onnx package."""

import warnings
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from onnx.backend.test.case import node as onnx_cases
from operator_harness import Node, as_value, assert_same, assert_sound, attribute_value, static_fact

from xonnx.ops import schemas
from xonnx.ops.catalog import OPERATORS

SIZED_BY_DATA = {
    "Compress",
    "ImageDecoder",
    "NonMaxSuppression",
    "NonZero",
    "StringNormalizer",
    "StringSplit",
    "Unique",
}

# onnxruntime gives another size or mean for these, so the rule leaves it unknown or the kernel declines.
DISPUTED = (
    "test_averagepool_1d_dilations_same",
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
)


@cache
def cases_by_kind():
    found = defaultdict(list)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for case in onnx_cases.collect_testcases(None):
            if len(case.model.graph.node) == 1 and "_expanded" not in case.name:
                (node,) = case.model.graph.node
                if not case.name.startswith(DISPUTED) and not any(a.HasField("g") for a in node.attribute):
                    found[node.op_type].append(case)
    return found


def check(case):
    graph = case.model.graph
    (proto,) = graph.node
    opset = next(entry.version for entry in case.model.opset_import if entry.domain == proto.domain)
    node = Node(
        proto.op_type, opset, len(proto.output), **{a.name: attribute_value(a) for a in proto.attribute}
    )
    given, expected = ([as_value(value) for value in values] for values in case.data_sets[0])
    feeds = dict(zip((info.name for info in graph.input), given, strict=True))
    inputs = [feeds.get(name) for name in proto.input]
    wanted = dict(zip((info.name for info in graph.output), expected, strict=True))
    for value in inputs:
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
    results = node.run(*inputs)
    is_random = OPERATORS.is_random(node.kind, 0) or "training_dropout" in case.name
    for name, result in zip(proto.output, results, strict=True):
        if name and is_random:
            assert (result.dtype, result.shape) == (
                wanted[name].dtype,
                wanted[name].shape,
            ) or node.kind == "Bernoulli"
        elif name:
            assert_same(result, wanted[name], case.rtol, case.atol)
    if any(name and feeds[name] is None for name in proto.input):
        return  # an empty optional has no fact of its own
    assert_sound(node, inputs, results, np.random.default_rng(0))
    if node.kind not in SIZED_BY_DATA:
        for claim, result in zip(node.infer(*map(static_fact, inputs)), results):
            if isinstance(result, np.ndarray) and claim.kind != "optional":
                assert claim.shape == result.shape


@pytest.mark.parametrize("kind", [kind for kind in OPERATORS.kinds() if schemas.history(kind)])
def test_operator(kind):
    if not cases_by_kind()[kind]:
        pytest.skip("onnx has no single-node case")
    for case in cases_by_kind()[kind]:
        try:
            check(case)
        except Exception as error:
            error.add_note(case.name)
            raise
