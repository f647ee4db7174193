"""--dynamic-batch, and --input-shape on a model whose batch is baked in."""

import numpy as np
import onnx
import onnxruntime
import pytest
from models_in_text import kinds, model, sizes

import xonnx

RANDOM = np.random.default_rng(0)


def run(proto, x):
    return onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"x": x})[0]


def graph(shape, body, constants=""):
    return model(
        f"(float[{shape}] x) => (float[] y) <{constants or 'int64 unused = {0}'}> {{ {body} }}".replace(
            "float[] y", "y"
        )
    )


CASES = {
    "flatten": ("1,2,3", "y = Reshape(x, s)", "int64[2] s = {1, -1}"),
    "heads in the batch": (
        "1,4,6",
        "h = Reshape(x, s) t = Transpose<perm = [0, 2, 1]>(h) p = MatMul(h, t) b = Add(p, bias) y = Reshape(b, u)",
        "int64[3] s = {2, 2, 6}, int64[2] u = {1, 8}, float[2,1,1] bias = {1, 2}",
    ),
    "time first": (
        "1,4,2",
        "t = Transpose<perm = [1, 0, 2]>(x) f = Reshape(t, s) g = Gemm(f, w) r = Reshape(g, u) "
        "y = Transpose<perm = [1, 0, 2]>(r)",
        "int64[2] s = {4, 2}, int64[3] u = {4, 1, 2}, float[2,2] w = {1, 2, 3, 4}",
    ),
    "class token": ("1,3,2", "y = Concat<axis = 1>(c, x)", "float[1,1,2] c = {1, 2}"),
    "batch of two": (
        "2,3,2",
        "j = Concat<axis = 1>(c, x) y = Reshape(j, s)",
        "float[2,1,2] c = {1, 2, 1, 2}, int64[2] s = {2, 8}",
    ),
    "squeezed": ("1,3,2", "q = Squeeze(x, a) m = Softmax(q) y = Unsqueeze(m, a)", "int64[1] a = {0}"),
    "squeezed with a free length": (
        "1,n,2",
        "q = Squeeze(x, a) m = Softmax(q) y = Unsqueeze(m, a)",
        "int64[1] a = {0}",
    ),
    "free length": (
        "1,n,4",
        "s = Shape<end = 2>(x) t = Concat<axis = 0>(s, h) y = Reshape(x, t)",
        "int64[2] h = {2, 2}",
    ),
    "size as a number": ("1,n", "s = Size(x) f = Cast<to = 1>(s) y = Div(x, f)", ""),
    "own flat row": (
        "1,4",
        "f = Reshape(x, s) y = Gather(f, i)",
        "int64[1] s = {-1}, int64[1,2] i = {-1, 1}",
    ),
    "own row": ("1,4", "y = GatherND(x, i)", "int64[1,2,2] i = {0, 3, 0, 1}"),
    "written in place": (
        "1,4",
        "y = ScatterND(x, i, u)",
        "int64[1,2,2] i = {0, 3, 0, 1}, float[1,2] u = {7, 8}",
    ),
    "axis left to broadcasting": ("1,2", "y = Mul(c, x)", "float[1,3,2] c = {1, 2, 3, 4, 5, 6}"),
    "merged residual": ("1,n,2", "f = Reshape(x, s) y = Add(f, x)", "int64[2] s = {-1, 2}"),
    "resize": ("1,1,2,2", "y = Resize(x, , , s)", "int64[4] s = {1, 1, 4, 4}"),
    "expand": ("1,1,2", "y = Expand(x, s)", "int64[3] s = {1, 3, 2}"),
    "whole slice": ("1,4", "y = Slice(x, a, b)", "int64[2] a = {0, 1}, int64[2] b = {1, 3}"),
    "flatten operator": ("1,2,3", "f = Flatten<axis = 2>(x) g = Flatten<axis = 0>(f) y = Softmax(g)", ""),
    "recurrent state": (
        "1,3,1",
        "t = Transpose<perm = [1, 0, 2]>(x) a, h = RNN<hidden_size = 1>(t, w, w, , , w) y = Reshape(h, s)",
        "float[1,1,1] w = {0.5}, int64[2] s = {1, 1}",
    ),
}


@pytest.mark.parametrize("passes", ["", None])
@pytest.mark.parametrize("case", CASES)
def test_a_batch_equals_its_runs(case, passes):
    original = xonnx.optimize(graph(*CASES[case]), passes="shape-inference")
    result = xonnx.optimize(original, dynamic_batch=True, passes=passes)
    onnx.checker.check_model(result, full_check=True)
    assert sizes(result.graph.input[0])[0] == sizes(result.graph.output[0])[0] == "batch"
    shape = [5 if size == "n" else size for size in sizes(original.graph.input[0])]
    parts = [RANDOM.normal(size=shape).astype("f") for _ in range(3)]
    want = np.concatenate([run(original, part) for part in parts])
    np.testing.assert_allclose(run(result, np.concatenate(parts)), want, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "body", "constants"),
    [
        ("1,3", "[culprit] y = ReduceMean(x, a)", "int64[1] a = {0}"),
        ("1,3", "[culprit] y = ReduceMax(x)", ""),
        ("1,3", "[culprit] y = Softmax<axis = 0>(x)", ""),
        ("1,3", "t = Transpose(x) [culprit] y = MatMul(x, t)", ""),
        ("1,3", "t = Transpose(x) [culprit] y = Add(x, t)", ""),
        ("1,3", "[culprit] y = Concat<axis = 0>(x, x)", ""),
        ("1,3", "[culprit] y = Gather(x, a)", "int64[1] a = {0}"),
        ("1,3", "u = Unsqueeze(x, a) [culprit] y = Sub(u, x)", "int64[1] a = {1}"),
        ("1,3", "[culprit] y = NonZero(x)", ""),
        ("2,1", "[culprit] y = Add(x, c)", "float[2,1] c = {1, 2}"),
    ],
)
def test_a_node_that_mixes_rows_is_named(shape, body, constants):
    with pytest.raises(xonnx.XonnxError, match=r"1 node cannot take another batch\n  node 'culprit'"):
        xonnx.optimize(graph(shape, body, constants), dynamic_batch=True)


def test_input_shape_frees_a_baked_batch():
    result = xonnx.optimize(graph(*CASES["flatten"]), input_shapes={"x": ["n", 2, 3]}, check=True)
    assert sizes(result.graph.output[0]) == ["n", 6]
    assert run(result, np.zeros((4, 2, 3), "f")).shape == (4, 6)


@pytest.mark.parametrize("shape", [[4, 2, 3], ["n", "h", 3]])
def test_input_shape_changes_a_baked_batch_with_other_sizes(shape):
    result = xonnx.optimize(graph(*CASES["flatten"]), input_shapes={"x": shape})
    assert sizes(result.graph.input[0]) == shape
    assert run(result, np.zeros((4, 2, 3), "f")).shape == (4, 6)


def test_input_shape_refuses_another_baked_size():
    original = graph("1,2,3", "[flat] y = Reshape(x, s)", "int64[2] s = {1, 6}")
    with pytest.raises(xonnx.XonnxError, match=r"would fail at another size\n  node 'flat'"):
        xonnx.optimize(original, input_shapes={"x": [1, "h", 3]})


def test_input_shape_leaves_a_model_without_baked_sizes():
    result = xonnx.optimize(graph("1,3", "y = ReduceMax(x)"), input_shapes={"x": ["n", 3]})
    assert kinds(result) == ["ReduceMax"]
