"""Graphs in which every stage reads one shared value. The work is counted in calls, not timed."""

import cProfile

import numpy as np
import onnxruntime
import pytest
from graph_building import FLOAT, Builder, typed
from onnx import TensorProto

import xonnx

INT64, BOOL = TensorProto.INT64, TensorProto.BOOL


def branch(b, x, step):
    arms = {}
    for name, kind in (("then_branch", "Sin"), ("else_branch", "Cos")):
        arm = b.inner()
        arms[name] = arm.graph([], [typed(arm.op(kind, x))])
    return b.op("If", "flag", **arms)


def loop(b, x, step):
    body, (index, going, state) = b.inner(), (b.name() for _ in range(3))
    inputs = [typed(index, INT64, []), typed(going, BOOL, []), typed(state)]
    outputs = [typed(body.op("Identity", going), BOOL, []), typed(body.op("Sin", state))]
    return b.op("Loop", "trips", "", x, body=body.graph(inputs, outputs))


def each_row(b, x, step):
    return b.op("Sin", b.op("Add", x, b.op("Slice", "rows", [step], [step + 1])))


def few_rows(b, x, step):
    return b.op("Sin", b.op("Add", x, b.op("Slice", "rows", [step % 5], [step % 5 + 1], [0], [step + 1])))


def sliding_window(b, x, step):
    return b.op("Sin", b.op("Add", x, b.op("Slice", "rows", [step], [step + 2])))


def shared_size(b, x, step):
    size = b.op("Add", b.op("Gather", b.op("Shape", "open"), 0), step)
    return b.op("Sin", b.op("Add", x, b.op("Cast", size, to=FLOAT)))


def shared_indices(b, x, step):
    return b.op("Sin", b.op("GatherND", x, b.op("Reshape", "order", [2, 1])))


def chain(stage, length):
    b, x = Builder(), "x"
    for step in range(length):
        x = stage(b, x, step)
    inputs = [
        typed("x", FLOAT, [2, 3]),
        typed("rows", FLOAT, [length + 1, 3]),
        typed("open", FLOAT, ["n"]),
        typed("order", INT64, [2]),
        typed("trips", INT64, []),
        typed("flag", BOOL, []),
    ]
    return b.model(inputs, [typed(x, FLOAT, [2, 3])])


def calls(model):
    profile = cProfile.Profile()
    profile.runcall(xonnx.optimize, model)
    return sum(entry.callcount for entry in profile.getstats())


def run(model, length):
    random = np.random.default_rng(0)
    feeds = {
        "x": random.normal(size=(2, 3)).astype("f4"),
        "rows": random.normal(size=(length + 1, 3)).astype("f4"),
        "open": np.zeros(5, "f4"),
        "order": np.array([1, 0]),
        "trips": np.array(2),
        "flag": np.array(True),
    }
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]


STAGES = [branch, loop, each_row, few_rows, sliding_window, shared_size, shared_indices]


@pytest.mark.parametrize("stage", STAGES)
def test_work_grows_in_proportion_to_the_readers(stage):
    xonnx.optimize(chain(stage, 2))
    assert calls(chain(stage, 280)) < 4.4 * calls(chain(stage, 70))


@pytest.mark.parametrize("stage", STAGES)
def test_the_result_is_right_and_final(stage):
    original = chain(stage, 70)
    result = xonnx.optimize(original)
    np.testing.assert_allclose(run(result, 70), run(original, 70), atol=1e-5)
    assert len(xonnx.optimize(result).graph.node) == len(result.graph.node)


def test_many_slices_become_one_split_that_keeps_their_names():
    original = chain(each_row, 70)
    (split,) = (node for node in xonnx.optimize(original).graph.node if node.op_type in ("Split", "Slice"))
    assert split.output[:70] == [node.output[0] for node in original.graph.node if node.op_type == "Slice"]
