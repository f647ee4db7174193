"""Each lowering under XLA, from one file for several sizes, beside onnxruntime on the original."""

import re

import numpy as np
import pytest
from models_in_text import ROOT, model
from xla_models import exported, in_xla

import xonnx
from xonnx.formats.mlir.text import parse_module
from xonnx.targets.stablehlo.signature import signature_of

pytest.importorskip("jax")
onnxruntime = pytest.importorskip("onnxruntime")

IMAGE, ROWS = "float[n,4,h,w] x", "float[n,w] x"
SIZES = [{"n": 1, "h": 5, "w": 8, "m": 1}, {"n": 3, "h": 6, "w": 3, "m": 3}]


def resize(attributes, scale):
    return IMAGE, f"<float[4] s = {{1, 1, {scale}, {scale}}}> {{ y = Resize<{attributes}>(x, , s) }}"


def loop(body, limit="", going="t"):
    return (
        ROWS,
        f"""<bool t = {{1}}, int64 zero = {{0}}, int64 one = {{1}}> {{
        s = Shape(x) n = Gather(s, zero) first = Gather(x, zero) some = Less(zero, n)
        count, last, y = Loop({limit}, {going}, zero, first) <body = b (int64 trip, bool c, int64 i, float[w] a)
            => (bool more, int64 j, float[w] b, float[w] out) {{
            j = Add(i, one) row = Gather(x, i) b = Mul(a, row) out = Neg(b) {body} }}> }}""",
    )


CASES = {
    "broadcast": ("float[n,1,w] x, float[h,w] b, float[m,1,1] c", "{ s = Add(x, b) y = Div(s, c) }"),
    "functions": (ROWS, "{ a = Erf(x) b = Tanh(x) c = Gelu(x) d = Mod<fmod = 1>(x, a) y = Sum(a, b, c, d) }"),
    "reshape_by_sizes": (
        f"{IMAGE}, float[w,h] like",
        "<int64[1] rest = {-1}> { s = Shape(like) t = Concat<axis = 0>(s, rest) y = Reshape(x, t) }",
    ),
    "sizes_in_int32": (
        IMAGE,
        """{ s = Shape(x) t = Cast<to = 6>(s) p = ReduceProd(t) q = Cast<to = 7>(p) r = Reshape(x, q)
            y = Softmax(r) }""",
    ),
    "slice": (
        IMAGE,
        """<int64[2] a = {1, -2}, int64[2] b = {100, -100}, int64[2] axes = {2, 3}, int64[2] s = {2, -3}> {
            y = Slice(x, a, b, axes, s) }""",
    ),
    "split_and_tile": (
        "float[n,h] x",
        "<int64[2] r = {2, 3}> { a, b = Split<axis = 1, num_outputs = 2>(x) t = Tile(b, r) y = Flatten<axis = 0>(t) }",
    ),
    **{
        f"pad_{mode}": (ROWS, f'<int64[4] p = {{0, 2, 0, 1}}> {{ y = Pad<mode = "{mode}">(x, p) }}')
        for mode in ("constant", "reflect", "edge", "wrap")
    },
    "gathers": (
        IMAGE,
        "<int64[2] k = {-1, 0}> { i = ArgMax<axis = 2>(x)"
        " g = GatherElements<axis = 2>(x, i) y = Gather<axis = 3>(g, k) }",
    ),
    "scatters": (
        ROWS,
        """<int64[2,1] k = {0, -1}> { i = ArgMin<axis = 1>(x) m = ReduceMax(x) s = Shape(i) u = Expand(m, s)
            e = ScatterElements<axis = 1>(x, i, u) r = GatherND(e, k) y = ScatterND<reduction = "add">(e, k, r) }""",
    ),
    "top_k": (IMAGE, "<int64[1] k = {2}> { r = Round(x) v, y = TopK<axis = 2, largest = 0>(r, k) }"),
    "top_k_of_a_mask": (
        IMAGE,
        "<float z = {0}, int64[1] k = {3}> { m = Less(x, z) f = Cast<to = 1>(m) v, y = TopK<axis = 1>(f, k) }",
    ),
    "top_k_of_a_size": (ROWS, "{ k = Shape<start = 1>(x) y, i = TopK(x, k) }"),
    "running_sum": (ROWS, "<int64 a = {1}> { y = CumSum<exclusive = 1, reverse = 1>(x, a) }"),
    "running_sum_of_a_fixed_axis": (IMAGE, "<int64 a = {1}> { y = CumSum<exclusive = 1>(x, a) }"),
    "matmul": ("float[n,2,h,w] x, float[m,1,w,3] b", "{ y = MatMul(x, b) }"),
    "conv": (
        f"{IMAGE}, float[6,2,3,2] k",
        '{ y = Conv<group = 2, strides = [2, 3], auto_pad = "SAME_LOWER">(x, k) }',
    ),
    "depthwise": (
        f"{IMAGE}, float[4,1,3,2] k, float[4] b",
        "{ y = Conv<group = 4, strides = [2, 1], dilations = [1, 2], pads = [1, 0, 0, 2]>(x, k, b) }",
    ),
    "conv_transpose": (
        f"{IMAGE}, float[4,3,3,2] k",
        "{ y = ConvTranspose<group = 2, strides = [2, 3], pads = [1, 0, 2, 1], output_padding = [1, 0]>(x, k) }",
    ),
    "max_pool": (IMAGE, "{ v, y = MaxPool<kernel_shape = [3, 2], strides = [2, 2], ceil_mode = 1>(x) }"),
    "average_pool": (
        IMAGE,
        '{ y = AveragePool<kernel_shape = [3, 2], strides = [2, 2], auto_pad = "SAME_UPPER">(x) }',
    ),
    "resize_nearest": resize('coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"', 2),
    "resize_linear": resize('mode = "linear"', 1.5),
    "resize_cubic": resize('mode = "cubic", coordinate_transformation_mode = "align_corners"', 3),
    "resize_to_sizes": (f"{IMAGE}, float[n,4,w,h] like", "{ s = Shape(like) y = Resize(x, , , s) }"),
    "quantization": (ROWS, "{ q, s, z = DynamicQuantizeLinear(x) y = DequantizeLinear(q, s, z) }"),
    "lstm": (
        "float[h,n,3] x, float[2,8,3] a, float[2,8,2] r, float[2,16] b, float[2,6] p",
        '{ y = LSTM<hidden_size = 2, direction = "bidirectional">(x, a, r, b, , , , p) }',
    ),
    "gru_with_lengths": (
        "float[h,2,3] x, float[1,6,3] a, float[1,6,2] r",
        '<int32[2] l = {2, 4}> { y = GRU<hidden_size = 2, direction = "reverse">(x, a, r, , l) }',
    ),
    "if": (
        ROWS,
        """<float z = {0}> { s = ReduceSum<keepdims = 0>(x) c = Less(s, z)
            y = If(c) <then_branch = t () => (float[n,w] a) { a = Exp(x) },
            else_branch = e () => (float[n,w] b) { b = Neg(x) }> }""",
    ),
    "counted_loop": loop("more = Identity(c)", limit="n"),
    "while_loop": loop("more = Less(j, n)", going="some"),
    "scan": (
        "float[n,w] x, float[n] start",
        """{ last, y = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
            scan_output_axes = [1],
            body = b (float[n] a, float[n] r) => (float[n] b, float[n] o) { b = Add(a, r) o = Abs(b) }> }""",
    ),
}


def assert_close(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_one_file_serves_each_size(name, tmp_path):
    inputs, body = CASES[name]
    proto, random = model(f"({inputs}) => (y) {body}", opset=21), np.random.default_rng(0)
    proto.ir_version = 10
    run, original = in_xla(exported(proto, tmp_path)), onnxruntime.InferenceSession(proto.SerializeToString())
    for sizes in SIZES:
        feed = {
            x.name: np.float32(
                random.normal(
                    size=[sizes.get(d.dim_param, d.dim_value) for d in x.type.tensor_type.shape.dim]
                )
            )
            for x in proto.graph.input
        }
        assert_close(run(*feed.values()), original.run(None, feed))


def lit_cases():
    for path in sorted((ROOT / "tests/lit/passes/lowering").glob("legalize_*.mlir")):
        for part in re.split(r"(?m)^// -----$", path.read_text("utf-8")):
            if "expected-error" not in part:
                yield pytest.param(part, id=re.search(r"func\.func @(\w+)", part)[1])


@pytest.mark.parametrize("text", lit_cases())
def test_legalization_rules_keep_results(text, tmp_path):
    """Beside xonnx's kernels, as onnxruntime lacks the newest operators."""
    path, random = exported(parse_module(text, "case.mlir"), tmp_path), np.random.default_rng(0)
    inputs = []
    for port in signature_of(path.read_text()).inputs:
        shape = [3 if size is None else size for size in port.shape]
        inputs.append(
            (random.normal(size=shape) if port.dtype.is_float else random.integers(0, 4, shape)).astype(
                port.dtype.numpy
            )
        )
    assert_close(in_xla(path)(*inputs), xonnx.compile(parse_module(text, "case.mlir"))(*inputs))


@pytest.mark.parametrize(
    "body",
    [
        "<float d = {0.3}> { q = Div(x, d) y = Floor(q) }",
        "<float k = {3.3333333}, float b = {-100}> { p = Mul(x, k) s = Add(p, b) y = Floor(s) }",
        "<float big = {1e5}, float back = {-1e5}> { s = Add(x, big) t = Add(s, back) y = Floor(t) }",
        "<float s = {0.6}, int16 z = {0}> { y = QuantizeLinear(x, s, z) }",
        "{ h = Cast<to = 16>(x) y = Cast<to = 1>(h) }",
        "{ i = Cast<to = 6>(x) y = Cast<to = 3>(i) }",
    ],
)
def test_xla_keeps_the_bits_that_decide_a_step(body, tmp_path):
    proto, x = model(f"(float[n] x) => (y) {body}", opset=21), np.arange(2000, dtype="f4") * np.float32(0.3)
    expected = onnxruntime.InferenceSession(proto.SerializeToString(), _unoptimized()).run(None, {"x": x})
    np.testing.assert_array_equal(in_xla(exported(proto, tmp_path))(x)[0], expected[0], strict=True)


def _unoptimized():
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return settings


def test_random_operators_draw_anew(tmp_path):
    text = """(float[n] x) => (u, v, g, b, m) <float[1,2] logits = {0, 1.0986123}> {
        u = RandomUniformLike<low = 2.0, high = 4.0>(x) v = RandomUniformLike<low = 2.0, high = 4.0>(x)
        g = RandomNormalLike<mean = 5.0, scale = 2.0>(x) b = Bernoulli(x)
        m = Multinomial<sample_size = 9000>(logits) }"""
    run, x = in_xla(exported(model(text), tmp_path)), np.full(9000, 0.25, "f4")
    u, v, g, b, m = run(x)
    assert 2 <= u.min() < 2.1 and 3.9 < u.max() <= 4 and abs(np.corrcoef(u, v)[0, 1]) < 0.1
    np.testing.assert_allclose([g.mean(), g.std(), b.mean(), m.mean()], [5, 2, 0.25, 0.75], rtol=0.15)
    assert not np.array_equal(run(x)[0], u)
