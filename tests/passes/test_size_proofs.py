"""Sizes are equal, positive or small only where that is proved."""

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest
from models_in_text import kinds, model, sizes

import xonnx
from xonnx.ops.reshape import reshape, reshaped_sizes
from xonnx.values import dim


def run(proto, **feed):
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(proto.SerializeToString(), settings).run(None, feed)


TWO_LENGTHS = """(float[n] a, float[n] b) => (int64[2] y) {
    p = Shape(a) q = Shape(b) y = Concat<axis = 0>(q, p) }"""


def test_inputs_of_one_size_name_may_differ():
    feed = {"a": np.zeros(2, np.float32), "b": np.zeros(5, np.float32)}
    assert run(xonnx.optimize(model(TWO_LENGTHS)), **feed)[0].tolist() == [5, 2]
    assert xonnx.compile(model(TWO_LENGTHS)).run(None, feed)[0].tolist() == [5, 2]


def test_sizes_share_a_label_only_if_they_are_equal():
    result = xonnx.optimize(
        model("""(float[n] a, float[n] b) => (float[?] y) {
        p = Exp(a) q = Tanh(p) r = Sin(b) y = Concat<axis = 0>(q, r) }""")
    )
    assert {info.name: sizes(info) for info in result.graph.value_info} == {
        "p": ["n"],
        "q": ["n"],
        "r": ["n_2"],
    }
    assert xonnx.optimize(result) == result


def test_a_product_of_sizes_may_not_fit_32_bits():
    text = """(float[n] a) => (int64[1] y) {{
        s = Shape(a) t = {} narrow = Cast<to = 6>(t) y = Cast<to = 7>(narrow) }}"""
    assert kinds(xonnx.optimize(model(text.format("Identity(s)")))) == ["Shape"]
    (y,) = run(xonnx.optimize(model(text.format("Mul(s, s)"))), a=np.zeros(50_000, np.float32))
    assert y.tolist() == [50_000**2 - 2**32]


def test_reshape_sizes_hold_in_every_case_of_zeros():
    a, b, c = symbols = [dim.symbol(name) for name in "abc"]
    sources = [(a * b, 4), (a, b, 4), (a, b * c), (a + b, c), (a, b, c), (4, a * b)]
    targets = [
        (a, b, 4),
        (a * b, 4),
        (b, a, 4),
        (a, b, c),
        (c, a + b),
        (-1, b, 4),
        (b, -1),
        (a * b, c),
        (c, b, a),
    ]
    compared = 0
    for source, target in itertools.product(sources, targets):
        found = reshaped_sizes(source, target, False)
        for numbers in itertools.product(range(3), repeat=3):
            values = {symbol.atom: number for symbol, number in zip(symbols, numbers)}
            have, want = ([dim.substitute(size, values) for size in side] for side in (source, target))
            try:
                shape = reshape(np.zeros(have), np.array(want)).shape
            except (ValueError, IndexError):
                continue
            for size, actual in zip(found, shape):
                if isinstance(size, dim.Expr) and not size.provisional:
                    compared += 1
                    assert dim.substitute(size, values) == actual, (source, target, numbers)
    assert compared > 200


def test_a_rest_in_one_target_proves_sizes_positive_for_another():
    text = """(float[b, s, 4] x) => (float[?, ?, 4] y, float[?, ?, ?] z) <int64[3] heads = {{{}}}> {{
        size = Shape(x) flat = Flatten<axis = 2>(x) r = Relu(flat) y = Reshape(r, size) z = Reshape(x, heads) }}"""
    assert "Shape" not in kinds(xonnx.optimize(model(text.format("0, 0, -1"))))
    result = xonnx.optimize(model(text.format("0, 0, 4")))
    assert run(result, x=np.zeros((0, 0, 4), np.float32))[0].shape == (0, 4, 4)


def test_declared_shapes_of_an_unknown_operator_are_passed_on_and_not_used():
    text = """(float[n, 2] x) => (int64[2] size, float[?, 3] y) <float[1, 3] d, float[1, 3] e> {
        d = my.Thing(x) e = Neg(d) size = Shape(e) y = Exp(e) }"""
    result = xonnx.optimize(model(text, domains=', "my" : 1'))
    assert "Shape" in kinds(result)
    assert {info.name: sizes(info) for info in result.graph.value_info} == {"d": [1, 3], "e": [1, 3]}


@pytest.mark.parametrize(
    "stop", ["Constant<value = bool {0}>()", "Less(i, one)"], ids=["never goes on", "counts to one"]
)
@pytest.mark.parametrize("start", ["Identity(x)", "Constant<value = float[2] {1, 2}>()"])
def test_a_loop_without_a_condition_keeps_both_its_count_and_its_stop(stop, start):
    text = f"""(float[2] x) => (float[2] y) <int64 trips = {{5}}, int64 one = {{1}}> {{
        first = {start}
        y = Loop(trips, "", first) <body = b (int64 i, bool c, float[2] v) => (bool stop, float[2] w) {{
            stop = {stop} w = Add(v, v) }}> }}"""
    result = xonnx.optimize(model(text))
    (loop,) = result.graph.node
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in result.graph.initializer}
    assert (loop.op_type, constants[loop.input[0]], loop.input[1]) == ("Loop", 5, "")
    x = np.ones(2, np.float32)
    np.testing.assert_array_equal(run(result, x=x), run(model(text), x=x))


def test_an_old_loop_keeps_one_carried_value():
    text = """(float[2] x, int64 n, bool go) => (float[?, 2] rows) {
        last, rows = Loop(n, go, x) <body = b (int64 i, bool c, float[2] a) => (bool d, float[2] e, float[2] row) {
            d = Identity(c) e = Exp(a) f = Cast<to = 1>(i) row = Mul(x, f) }> }"""
    for opset, inputs in ((10, 3), (11, 2)):
        result = xonnx.optimize(model(text, opset))
        onnx.checker.check_model(result, full_check=True)
        assert len(result.graph.node[0].input) == inputs
