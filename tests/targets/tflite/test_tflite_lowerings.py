"""Each lowering in LiteRT, with and without its default delegate, from one file for several sizes."""

import re

import numpy as np
import onnx
import pytest
from litert_peer import PLAIN, Written, invoked, loaded
from models_in_text import ROOT, model

import xonnx
from xonnx.formats.mlir.text import parse_module

onnxruntime = pytest.importorskip("onnxruntime")

IMAGE, ROWS = "float[n,4,h,w] x", "float[n,w] x"
SIZES = [{"n": 1, "h": 5, "w": 8, "m": 1}, {"n": 3, "h": 6, "w": 3, "m": 3}, {"n": 2, "h": 9, "w": 4, "m": 1}]


def numbers(name, *shape):
    values = np.random.default_rng(shape).normal(size=shape).round(2)
    return f"float{list(shape)} {name} = {{{', '.join(map(str, values.ravel()))}}}"


def resize(attributes, scale, image=IMAGE):
    return image, f"<float[4] s = {{1, 1, {scale}, {scale}}}> {{ y = Resize<{attributes}>(x, , s) }}"


def loop(body, limit="", going="t"):
    return (
        ROWS,
        f"""<bool t = {{1}}, int64 zero = {{0}}, int64 one = {{1}}> {{
        s = Shape(x) n = Gather(s, zero) first = Gather(x, zero) some = Less(one, n)
        count, last, y = Loop({limit}, {going}, zero, first) <body = b (int64 trip, bool c, int64 i, float[w] a)
            => (bool more, int64 j, float[w] b, float[w] out) {{
            j = Add(i, one) row = Gather(x, i) b = Mul(a, row) out = Neg(b) {body} }}> }}""",
    )


CONV = f"{numbers('k', 4, 4, 3, 3)}, {numbers('b', 4)}"
CASES = {
    "broadcast": ("float[n,1,w] x, float[h,w] b, float[m,1,1] c", "{ s = Add(x, b) y = Div(s, c) }"),
    "six_axes": ("float[n,1,2,1,2,w] x, float[h,1,1] b", "{ c = Less(x, b) y = Where(c, x, b) }"),
    "functions": (ROWS, "{ a = Erf(x) b = Sign(x) c = Gelu(x) d = Mod<fmod = 1>(x, a) y = Sum(a, b, c, d) }"),
    "activations": (
        IMAGE,
        f"<{numbers('s', 4, 1, 1)}> {{ a = HardSigmoid(x) b = PRelu(x, s) "
        "c = Elu(x) d = LeakyRelu(x) y = Max(a, b, c, d) }",
    ),
    "int64_division": (
        ROWS,
        """<float big = {1e17}, float some = {1e3}, int64 odd = {12345}, int64 one = {1}> { p = Mul(x, big)
            i = Cast<to = 7>(p) a = Add(i, odd) e = Exp(x) q = Mul(e, some)
            j = Cast<to = 7>(q) k = Add(j, one) y = Div(a, k) }""",
    ),
    "bytes_wrap": (
        ROWS,
        "<float k = {20}> { p = Mul(x, k) i = Cast<to = 3>(p) j = Mul(i, i) y = Transpose(j) }",
    ),
    "reshape_by_sizes": (
        f"{IMAGE}, float[w,h] like",
        "<int64[1] rest = {-1}> { s = Shape(like) t = Concat<axis = 0>(s, rest) y = Reshape(x, t) }",
    ),
    "reshape_with_zeros": (
        IMAGE,
        "<int64[5] s = {0, 0, 0, 1, -1}> { r = Reshape(x, s) y = Flatten<axis = 3>(r) }",
    ),
    "expand": ("float[n,1,w] x, float[h,1] b", "{ s = Shape(b) y = Expand(x, s) }"),
    "slice": (
        IMAGE,
        """<int64[2] a = {1, -2}, int64[2] b = {100, -100}, int64[2] axes = {2, 3}, int64[2] s = {2, -3}> {
            y = Slice(x, a, b, axes, s) }""",
    ),
    "slice_backwards_to_the_largest_end": (
        ROWS,
        "<int64[1] back = {-1}, int64[1] end = {2147483647}> { y = Slice(x, back, end, back, back) }",
    ),
    "slice_by_sizes": (
        IMAGE,
        "<int64[1] a = {-3}, int64[1] axes = {2}> { s = Shape<start = 3>(x) r = Relu(x) y = Slice(r, a, s, axes) }",
    ),
    "split_and_tile": (
        "float[n,h] x",
        "<int64[2] r = {2, 3}> { a, b = Split<axis = 1, num_outputs = 2>(x) t = Tile(b, r) y = Flatten<axis = 0>(t) }",
    ),
    **{
        f"pad_{mode}": (ROWS, f'<int64[4] p = {{0, 2, 0, 1}}> {{ y = Pad<mode = "{mode}">(x, p) }}')
        for mode in ("constant", "reflect", "edge", "wrap")
    },
    "pad_or_crop": (
        ROWS,
        """<int64[2] size = {2, 5}, int64[2] front = {1, -1}, float v = {7}> {
            s = Shape(x) d = Sub(size, s) p = Concat<axis = 0>(front, d) y = Pad(x, p, v) }""",
    ),
    "gathers": (
        IMAGE,
        "<int64[2] k = {-1, 0}> { i = ArgMax<axis = 2>(x) g = GatherElements<axis = 2>(x, i) "
        "y = Gather<axis = 3>(g, k) }",
    ),
    "scatters": (
        ROWS,
        """<int64[2,1] k = {0, -1}> { i = ArgMin<axis = 1>(x) m = ReduceMax(x) s = Shape(i) u = Expand(m, s)
            e = ScatterElements<axis = 1>(x, i, u) r = GatherND(e, k) y = ScatterND<reduction = "add">(e, k, r) }""",
    ),
    "scatter_twice": ("float[n,h] x, float[3,h] u", "<int64[3,1] k = {0, -1, 0}> { y = ScatterND(x, k, u) }"),
    "mask": (
        ROWS,
        "<float z = {1}> { c = Greater(x, z) i = NonZero(c) t = Transpose(i) y = GatherND(x, t) }",
    ),
    "top_k": (IMAGE, "<int64[1] k = {2}> { r = Round(x) v, y = TopK<axis = 2, largest = 0>(r, k) }"),
    "running_sum": (ROWS, "<int64 a = {1}> { y = CumSum<exclusive = 1, reverse = 1>(x, a) }"),
    "empty_range": (
        ROWS,
        "<int64 a = {4}, int64 d = {1}> { s = Shape(x) e = Gather(s, d) y = Range(a, e, d) }",
    ),
    "matmul": (
        "float[n,2,w,h] x, float[m,1,w,3] b",
        "{ t = Transpose<perm = [0, 1, 3, 2]>(x) y = MatMul(t, b) }",
    ),
    "network": (
        IMAGE,
        f"""<{CONV}, float low = {{0}}, float high = {{6}}> {{ c = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, k, b)
            r = Clip(c, low, high) g = GlobalAveragePool(r) s = Mul(r, g) j = Concat<axis = 1>(s, r)
            y = Softmax<axis = 1>(j) }}""",
    ),
    "conv": (
        IMAGE,
        f'<{numbers("k", 6, 2, 3, 2)}> {{ y = Conv<group = 2, strides = [2, 3], auto_pad = "SAME_LOWER">(x, k) }}',
    ),
    "conv_1d": (
        "float[n,4,w] x",
        f"<{numbers('k', 2, 4, 3)}> {{ c = Conv<pads = [1, 1]>(x, k) y = Relu(c) }}",
    ),
    "conv_3d": (
        "float[n,2,h,w,3] x",
        f"<{numbers('k', 3, 2, 2, 2, 2)}> {{ y = Conv<strides = [2, 1, 1]>(x, k) }}",
    ),
    "depthwise": (
        f"{IMAGE}, float[8,1,3,2] k, float[8] b",
        "{ y = Conv<group = 4, strides = [2, 1], dilations = [1, 2], pads = [1, 0, 0, 2]>(x, k, b) }",
    ),
    "conv_transpose": (
        IMAGE,
        f"<{CONV}> {{ y = ConvTranspose<strides = [2, 3], pads = [1, 0, 2, 1], output_padding = [1, 0]>(x, k, b) }}",
    ),
    "max_pool": (IMAGE, "{ y = MaxPool<kernel_shape = [3, 2], strides = [2, 2], ceil_mode = 1>(x) }"),
    "dilated_pool": (
        IMAGE,
        "{ y = MaxPool<kernel_shape = [2, 2], dilations = [2, 1], pads = [1, 0, 0, 1]>(x) }",
    ),
    "average_pool": (
        IMAGE,
        "{ y = AveragePool<kernel_shape = [3, 2], strides = [2, 2], pads = [1, 1, 1, 0]>(x) }",
    ),
    "resize_nearest": resize('coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"', 3),
    "resize_nearest_down": resize('nearest_mode = "round_prefer_ceil"', 0.75),
    "resize_linear": resize('mode = "linear"', 2),
    "resize_cubic": resize(
        'mode = "cubic", coordinate_transformation_mode = "align_corners"', 3, "float[n,2,4,5] x"
    ),
    "resize_to_sizes": (
        f"{IMAGE}, float[m,w] like",
        """{ a = Shape<end = 2>(x) b = Shape(like) s = Concat<axis = 0>(a, b)
            y = Resize<mode = "linear", coordinate_transformation_mode = "pytorch_half_pixel">(x, , , s) }""",
    ),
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
        """<float z = {0}> { s = ReduceSum<keepdims = 0>(x) c = Less(s, z) y = If(c) <
            then_branch = t () => (float[n,w] a) { a = Identity(x) },
            else_branch = e () => (float[n,w] b) { b = Concat<axis = 0>(x, x) }> }""",
    ),
    "counted_loop": loop("more = Identity(c)", limit="n"),
    "while_loop": loop("more = Less(j, n)", going="some"),
    "scan": (
        "float[n,w] x, float[n] start",
        """{ last, y = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
            scan_output_axes = [1], body = b (float[n] a, float[n] r) => (float[n] b, float[n] o) {
            b = Add(a, r) o = Abs(b) }> }""",
    ),
}


def written(proto, folder):
    onnx.save(proto, folder / "model.onnx")
    xonnx.save(xonnx.optimize(xonnx.load(folder / "model.onnx"), target="tflite"), folder / "model.tflite")
    return folder / "model.tflite"


def case_model(name):
    inputs, body = CASES[name]
    proto = model(f"({inputs}) => (y) {body}", opset=21)
    proto.ir_version = 10
    return proto


@pytest.mark.parametrize("name", CASES)
def test_one_file_serves_each_size(name, tmp_path):
    proto, random = case_model(name), np.random.default_rng(0)
    data, original = (
        written(proto, tmp_path).read_bytes(),
        onnxruntime.InferenceSession(proto.SerializeToString()),
    )
    interpreters = [loaded(data, resolver) for resolver in (PLAIN, "AUTO")]
    for sizes in SIZES:
        shapes = {
            x.name: [sizes.get(d.dim_param, d.dim_value) for d in x.type.tensor_type.shape.dim]
            for x in proto.graph.input
        }
        feed = {name: np.float32(random.normal(size=shape)) for name, shape in shapes.items()}
        (expected,) = original.run(None, feed)
        for interpreter in interpreters:
            (result,) = invoked(interpreter, list(feed.values()))
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-5, strict=True)
            else:
                np.testing.assert_array_equal(result, expected, strict=True)


def test_layers_are_channels_last_with_their_activations(tmp_path):
    kinds = Written(written(case_model("network"), tmp_path)).kinds
    assert kinds == {
        "TRANSPOSE": 2,
        "PAD": 1,
        "CONV_2D": 1,
        "MEAN": 1,
        "MUL": 1,
        "CONCATENATION": 1,
        "SOFTMAX": 1,
    }


def lit_cases():
    for part in re.split(
        r"(?m)^// -----$", (ROOT / "tests/lit/passes/lowering/transcendentals.mlir").read_text("utf-8")
    ):
        if "expected-error" not in part:
            yield pytest.param(part, id=re.search(r"func\.func @(\w+)", part)[1])


@pytest.mark.parametrize("text", list(lit_cases()))
def test_functions_keep_their_digits_from_tiny_to_huge(text, tmp_path):
    xonnx.save(xonnx.optimize(parse_module(text, "case.mlir"), target="tflite"), tmp_path / "m.tflite")
    sizes = np.concatenate([np.geomspace(1e-20, 1e20, 400), np.linspace(0, 1.5, 151)])
    x = np.float32([*sizes, *-sizes, np.nan, np.inf])
    with np.errstate(all="ignore"):
        expected = xonnx.compile(parse_module(text, "case.mlir"), optimize=False)(x)
    for got, want in zip(
        invoked(loaded((tmp_path / "m.tflite").read_bytes(), "AUTO"), [x]), expected, strict=True
    ):
        is_tame = (np.abs(x) < 1.5) | ("onnx.Tan" not in text)
        np.testing.assert_allclose(got[is_tame], want[is_tame], rtol=2e-5)
