"""--int32 and --float16."""

import numpy as np
import onnx
import pytest
from models_in_text import kinds, model
from onnx import TensorProto, numpy_helper

import xonnx

HUGE = 2**63 - 1


def converted(original, **keywords):
    result = xonnx.optimize(original, passes="", check=True, **keywords)
    onnx.checker.check_model(result, full_check=True)
    return result


def types(proto):
    graph = onnx.shape_inference.infer_shapes(proto).graph
    found = {
        info.name: info.type.tensor_type.elem_type
        for info in (*graph.input, *graph.value_info, *graph.output)
    }
    return found | {tensor.name: tensor.data_type for tensor in graph.initializer}


def test_int64_stays_only_where_onnx_demands_it():
    text = f"""(int64[n,4] x) => (int64[?] y, int64[n,1] best) <int64[1] one = {{1}}, int64[1] end = {{{HUGE}}},
        int64[1] flat = {{-1}}> {{ a = Add(x, one) b = Slice(a, one, end, one) y = Reshape(b, flat)
        best = ArgMax<axis = 1>(x) }}"""
    result = converted(model(text), int32=True)
    wide = [name for name, type_ in types(result).items() if type_ == TensorProto.INT64]
    assert len(wide) == 2 and "flat" in wide and kinds(result).count("Cast") == 1


def test_a_computed_end_is_not_wrapped_around():
    text = f"""(float[n,m] x) => (float[?,?] y) <int64[2] from = {{0, 1}}, int64[1] end = {{{HUGE}}}> {{
        rows = Shape<end = 1>(x) ends = Concat<axis = 0>(rows, end) y = Slice(x, from, ends) }}"""
    assert "Cast" not in kinds(converted(model(text), int32=True))


def test_a_branch_may_give_what_does_not_fit():
    text = f"""(int64[1] x, bool c) => (int64[1] y) <int64[1] huge = {{{HUGE}}}> {{
        t = If(c) <then_branch = t () => (int64[1] p) {{ p = Identity(huge) }},
                   else_branch = e () => (int64[1] q) {{ q = Neg(x) }}>
        [step] y = Sub(t, x) }}"""
    with pytest.raises(xonnx.XonnxError, match=r"node 'step' \(Sub\): its input 0 can be"):
        xonnx.optimize(model(text), passes="", int32=True)


def test_int32_within_a_loop():
    text = """(int64[3] x, int64 n) => (int64[3] y) { y = Loop(n, , x) <body = b (int64 i, bool c, int64[3] s) =>
        (bool d, int64[3] t) { d = Identity(c) t = Add(s, i) }> }"""
    feed = {"x": np.arange(3), "n": np.array(4)}
    assert types(converted(model(text), int32=True, check_inputs=feed))["y"] == TensorProto.INT32


@pytest.mark.parametrize(
    ("node", "constant", "is_refused"),
    [
        ("Min(x, c)", 2**40, False),
        ("Max(x, c)", -(2**40), False),
        ("Max(x, c)", 2**40, True),
        ("Add(x, c)", 2**40, True),
        ("Mul(x, c)", 1000003, True),
        ("Mul(x, c)", 3, False),
    ],
)
def test_constants_beyond_int32(node, constant, is_refused):
    original = model(f"(int64[n] x) => (int64[n] y) <int64 c = {{{constant}}}> {{ [step] y = {node} }}")
    if is_refused:
        with pytest.raises(xonnx.XonnxError, match=f"node 'step' .*{constant}"):
            xonnx.optimize(original, int32=True)
    else:
        assert TensorProto.INT64 not in types(converted(original, int32=True)).values()


def with_weights(body, inputs="", outputs="float[n,32] y", constants="float unused = {0}"):
    proto = model(f"(float[n,32] x{inputs}) => ({outputs}) <{constants}> {{ h = MatMul(x, w) {body} }}")
    weights = np.random.default_rng(0).normal(size=(32, 32)).astype("f") / 6
    proto.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    return proto


def test_a_plain_network_takes_two_casts():
    result = converted(with_weights("r = Relu(h) y = MatMul(r, w)"), float16=True)
    assert kinds(result) == ["Cast", "MatMul", "Relu", "MatMul", "Cast"]
    assert [types(result)[name] for name in "xwy"] == [
        TensorProto.FLOAT,
        TensorProto.FLOAT16,
        TensorProto.FLOAT,
    ]


@pytest.mark.parametrize(
    ("body", "constants", "kept"),
    [
        (
            "s = Mul(h, h) m = ReduceMean(s, a) e = Add(m, c) q = Sqrt(e) i = Reciprocal(q) r = Mul(h, i)",
            "int64[1] a = {1}, float c = {1e-6}",
            "smeqi",
        ),
        (
            "k = Greater(x, zero) m = Where(k, zero, c) s = Add(h, m) r = Softmax(s)",
            "float zero = {0}, float c = {-3e38}",
            "ms",
        ),
        ("a = Abs(h) d = Max(a, c) r = Div(h, d)", "float c = {1e-12}", "d"),
        ("s = Size(x) f = Cast<to = 1>(s) q = Sqrt(f) r = Div(h, q)", "float c = {0}", "fq"),
        ("p = Mul(x, c) s = Sin(p) r = Add(h, s)", "float c = {100}", "p"),
    ],
    ids=["square", "mask", "epsilon", "size", "phase"],
)
def test_what_float16_cannot_hold_stays(body, constants, kept):
    found = types(converted(with_weights(f"{body} y = MatMul(r, w)", constants=constants), float16=True))
    assert {found[name] for name in kept} == {TensorProto.FLOAT}
    assert found["h"] == found["w"] == TensorProto.FLOAT16


def test_boxes_are_decoded_in_float32():
    body = """r = Reshape(h, shape) b = Add(r, offset) s = Reshape(x, row) t = Slice(s, zero, eight, two)
        y = NonMaxSuppression(b, t, eight)"""
    constants = """int64[3] shape = {1, 8, 4}, int64[3] row = {1, 1, 32}, float offset = {3000},
        int64[1] zero = {0}, int64[1] eight = {8}, int64[1] two = {2}"""
    found = types(xonnx.optimize(with_weights(body, "", "int64[?,3] y", constants), passes="", float16=True))
    assert (found["h"], found["b"]) == (TensorProto.FLOAT16, TensorProto.FLOAT)


def test_the_check_finds_an_overflow():
    with pytest.raises(xonnx.XonnxError, match="the results differ"):
        converted(with_weights("y = Neg(h)"), float16=True, check_inputs={"x": np.full((1, 32), 1e6, "f")})
