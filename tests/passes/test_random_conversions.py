"""Random graphs give the same results in opset 11, in int32, and as rows of a larger batch."""

import os

import numpy as np
import onnx
import onnxruntime
import pytest
from test_random_graphs import Graphs

import xonnx

SEEDS = int(os.environ.get("XONNX_SEEDS", "60"))


def session(proto):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def outputs_or_none(proto, feed):
    try:
        return session(proto).run(None, feed)
    except Exception:  # onnxruntime's errors share no narrower base class
        return None


def compare(want, got, seed):
    for a, b in zip(want, got, strict=True):
        np.testing.assert_allclose(b, a, 1e-4, 1e-5, err_msg=f"seed {seed}", strict=True)


@pytest.mark.parametrize("keywords", [{"opset": 11}, {"int32": True}], ids=["opset", "int32"])
def test_results_stay(keywords):
    compared = 0
    for seed in range(SEEDS):
        graphs = Graphs(seed)
        original = graphs.model()
        cases = [(feed, want) for feed in graphs.feeds()[:3] if (want := outputs_or_none(original, feed))]
        if cases:
            result = xonnx.optimize(original, passes="", **keywords)
            onnx.checker.check_model(result)
            for feed, want in cases:
                compare(want, session(result).run(None, feed), seed)
                compared += 1
    assert compared > SEEDS


@pytest.mark.parametrize("batch", [1, 2])
def test_a_batch_equals_its_runs(batch):
    compared = 0
    for seed in range(SEEDS):
        graphs = Graphs(seed)
        original, (feed, *_) = graphs.model(), graphs.feeds()
        shapes = {name: [batch, *x.shape[1:]] for name, x in feed.items()}
        draw = np.random.default_rng(seed)
        feeds = [
            {name: draw.normal(size=shape).astype("f") for name, shape in shapes.items()} for _ in range(3)
        ]
        for info in original.graph.input:
            for size in info.type.tensor_type.shape.dim[:1]:
                size.dim_value = batch
        runs = [outputs_or_none(original, each) for each in feeds]
        if not all(runs):
            continue
        try:
            result = xonnx.optimize(original, passes="", dynamic_batch=True)
        except xonnx.XonnxError as error:
            assert "batch" in error.message, f"seed {seed}"
            continue
        got = session(result).run(
            None, {name: np.concatenate([each[name] for each in feeds]) for name in feed}
        )
        for parts, whole in zip(zip(*runs), got):
            axes = [axis for axis, size in enumerate(whole.shape) if size != parts[0].shape[axis]]
            compare([np.concatenate(parts, axes[0])] if axes else parts, [whole] * (1 if axes else 3), seed)
        compared += 1
    assert compared > SEEDS / 10
