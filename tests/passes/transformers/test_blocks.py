"""Each spelling of a block becomes its operator, and gives the same in onnxruntime, also where sizes broadcast."""

import itertools

import numpy as np
import onnx.parser
import onnxruntime
import pytest
from models_in_text import kinds

import xonnx

CONSTANTS = """<float half = {0.5}, float zero = {0}, float cap = {3}, float hidden = {-inf},
    float lowest = {-3.4028235e38}, float far = {-10000},
    int64[1] i0 = {0}, int64[1] i1 = {1}, int64[1] i2 = {2}, int64[1] i3 = {3}, int64[1] i4 = {4},
    int64[1] i6 = {6}, int64[1] end = {-1}, int64[4] flat = {0, 0, 0, 4}, int64[4] twice = {0, 0, 1, 1}>"""


def parsed(inputs, body, outputs="float[?,?,?,?] y", opset=23):
    header = f'<ir_version: 11, opset_import: ["" : {opset}]>'
    return onnx.parser.parse_model(f"{header} g ({inputs}) => ({outputs}) {CONSTANTS} {{ {body} }}")


def assert_same(original, result, feeds):
    sessions = [onnxruntime.InferenceSession(model.SerializeToString()) for model in (original, result)]
    for feed in feeds:
        for want, got in zip(*(session.run(None, feed) for session in sessions), strict=True):
            assert got.shape == want.shape
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5)


def normal(**shapes):
    rng = np.random.default_rng(0)
    return {name: rng.normal(size=shape).astype("f4") for name, shape in shapes.items()}


QKV = "float[?,2,?,4] q, float[?,2,?,4] k, float[?,2,?,4] v, bool[?,1,?,?] seen"
SCORES = "kt = Transpose<perm = [0, 1, 3, 2]>(k) p = MatMul(q, kt) s = Mul(p, half)"
GUARD = "raw = Softmax(a) nan = IsNaN(raw) w = Where(nan, zero, raw)"


@pytest.mark.parametrize(
    "body",
    [
        f"{SCORES} m = Where(seen, zero, lowest) a = Add(s, m) w = Softmax(a)",
        f"{SCORES} m = Where(seen, zero, hidden) a = Add(m, s) {GUARD}",
        f"{SCORES} a = Where(seen, s, lowest) w = Softmax(a)",
        f"{SCORES} unseen = Not(seen) a = Where(unseen, hidden, s) {GUARD}",
        f"{SCORES} f = Cast<to = 1>(seen) bias = Add(s, f) a = Where(seen, bias, lowest) w = Softmax(a)",
        f"{SCORES} u = Not(seen) f = Cast<to = 1>(u) m = Mul(f, lowest) a = Add(s, m) w = Softmax(a)",
        f"{SCORES} d = Div(s, cap) h = Tanh(d) c = Mul(h, cap) a = Where(seen, c, lowest) w = Softmax(a)",
        "qs = Mul(q, half) ks = Div(k, cap) kt = Transpose<perm = [0, 1, 3, 2]>(ks) s = MatMul(qs, kt)"
        " a = Where(seen, s, lowest) w = Softmax(a)",
    ],
)
def test_attention_with_any_size_of_1_and_a_row_of_padding(body):
    original = parsed(QKV, f"{body} y = MatMul(w, v)")
    result = xonnx.optimize(original)
    assert kinds(result).count("Attention") == 1 and "MatMul" not in kinds(result)
    feeds = []
    for bq, bk, bv, bm, lq, lm, tk, tm in itertools.product((1, 3), repeat=8):
        if max(tk, tm) == 3:
            seen = np.random.default_rng(0).random((bm, 1, lm, tm)) < 0.7
            seen[0, 0, 0] = False
            feeds.append(normal(q=(bq, 2, lq, 4), k=(bk, 2, tk, 4), v=(bv, 2, 3, 4)) | {"seen": seen})
    assert_same(original, result, feeds)


def test_a_fill_that_does_not_hide_the_scores_stays_and_says_so():
    report = xonnx.Report()
    original = parsed(QKV, f"{SCORES} a = Where(seen, s, far) w = Softmax(a) y = MatMul(w, v)")
    assert "Attention" not in kinds(xonnx.optimize(original, report=report))
    assert any(remark.rule == "recompose_attention" and remark.kind == "missed" for remark in report.remarks)


def test_heads_that_are_part_of_the_batch():
    body = (
        "kt = Transpose<perm = [0, 2, 1]>(k) s = MatMul(q, kt) a = Add(s, m) w = Softmax(a) y = MatMul(w, k)"
    )
    original = parsed("float[6,l,4] q, float[6,t,4] k, float[l,t] m", body, "float[?,?,?] y")
    result = xonnx.optimize(original)
    assert "Attention" in kinds(result)
    assert_same(original, result, [normal(q=(6, 2, 4), k=(6, 5, 4), m=(2, 5))])


@pytest.mark.parametrize(("target", "opset"), [("onnx", 23), ("onnxruntime", 13)])
def test_grouped_heads_on_a_cache_are_not_repeated(target, opset):
    original = parsed(
        "float[b,l,4,4] x, float[b,2,p,4] pk, float[b,2,p,4] pv",
        """q = Transpose<perm = [0, 2, 1, 3]>(x) nk = Slice(q, i0, i2, i1) nv = Slice(q, i2, i4, i1)
        keys = Concat<axis = 2>(pk, nk) values = Concat<axis = 2>(pv, nv)
        k = Gather<axis = 1>(keys, twice) v = Gather<axis = 1>(values, twice)"""
        f" {SCORES} w = Softmax(s) y = MatMul(w, v)",
        "float[?,?,?,?] y, float[?,?,?,?] keys, float[?,?,?,?] values",
        opset,
    )
    result = xonnx.optimize(original, target=target, check=True)
    assert not any(
        node.op_type == "Gather" and node.input[0] in ("keys", "values") for node in result.graph.node
    )
    assert opset < 23 or "Concat" not in kinds(result)
    assert_same(original, result, [normal(x=(2, 3, 4, 4), pk=(2, 2, n, 4), pv=(2, 2, n, 4)) for n in (0, 5)])


@pytest.mark.parametrize(("target", "opset"), [("onnx", 23), ("onnxruntime", 13)])
@pytest.mark.parametrize(("batch", "beams"), [("1", "3"), ("b", "3"), ("b", "n"), ("?", "?")])
def test_a_cache_that_is_expanded_to_another_batch(target, opset, batch, beams):
    original = parsed(
        f"float[1,4,1,4] q, float[{batch},1,p,4] past, float[{batch},1,1,4] new, float[{beams}] beams",
        """cache = Concat<axis = 2>(past, new) count = Shape(beams)
        sizes = Concat<axis = 0>(count, i4, i1, i1) k = Expand(cache, sizes)"""
        f" {SCORES} w = Softmax(s) y = MatMul(w, k)",
        opset=opset,
    )
    feed = normal(q=(1, 4, 1, 4), past=(1, 1, 5, 4), new=(1, 1, 1, 4), beams=(3,))
    assert_same(original, xonnx.optimize(original, target=target), [feed])


def test_caches_that_state_different_batches_are_broadcast():
    shapes = {"q": (1, 2, 1, 4), "pk": (1, 2, 3, 4), "pv": (3, 2, 3, 4), "nv": (3, 2, 1, 4)}
    original = parsed(
        ", ".join(f"float{list(shape)} {name}" for name, shape in shapes.items()),
        f"k = Concat<axis = 2>(pk, q) v = Concat<axis = 2>(pv, nv) {SCORES} w = Softmax(s) y = MatMul(w, v)",
    )
    assert_same(original, xonnx.optimize(original), [normal(**shapes)])


def test_scores_that_are_widened_do_not_overflow():
    original = parsed(
        "float16[1,2,3,4] q, float16[1,2,5,4] k, float16[1,2,5,4] v",
        """kt = Transpose<perm = [0, 1, 3, 2]>(k) a = Cast<to = 1>(q) b = Cast<to = 1>(kt) s = MatMul(a, b)
        wide = Softmax(s) w = Cast<to = 10>(wide) y = MatMul(w, v)""",
        "float16[?,?,?,?] y",
    )
    result = xonnx.optimize(original)
    assert "Attention" in kinds(result)
    feed = normal(q=(1, 2, 3, 4), k=(1, 2, 5, 4), v=(1, 2, 5, 4))
    assert_same(original, result, [{name: (300 * x).astype("f2") for name, x in feed.items()}])


def test_a_division_of_integers_is_no_scale():
    original = parsed(
        "int64[1,4,3,4] q, int64[1,2,4,4] k",
        "g = Gather<axis = 1>(k, twice) d = Div(g, i2) even = Mul(d, i2) y = MatMul(q, even)",
        "int64[?,?,?,?] y",
        13,
    )
    feed = {name: (9 * x).astype("i8") for name, x in normal(q=(1, 4, 3, 4), k=(1, 2, 4, 4)).items()}
    assert_same(original, xonnx.optimize(original, target="onnxruntime"), [feed])


HALVES = "a = Slice(z, i0, i2, i3) b = Slice(z, i2, i4, i3)"
NEIGHBOURS = "a = Slice(z, i0, i4, i3, i2) b = Slice(z, i1, i4, i3, i2)"
SUM = "zc = Mul(z, c) rs = Mul(s, r) turned = Add(rs, zc)"
PRODUCTS = (
    "ac = Mul(a, cos) bs = Mul(b, sin) bc = Mul(cos, b) as = Mul(a, sin) l = Sub(ac, bs) r = Add(as, bc)"
)


def alternating(first, second, name):
    return (
        f"{name}1 = Unsqueeze({first}, end) {name}2 = Unsqueeze({second}, end)"
        f" {name}3 = Concat<axis = -1>({name}1, {name}2) {name} = Reshape({name}3, flat)"
    )


@pytest.mark.parametrize("width", [4, 6])
@pytest.mark.parametrize("heads_first", [True, False])
@pytest.mark.parametrize(
    "body",
    [
        f"{HALVES} n = Neg(b) r = Concat<axis = -1>(n, a)"
        f" c = Concat<axis = 3>(cos, cos) s = Concat<axis = 3>(sin, sin) {SUM}",
        f"{NEIGHBOURS} n = Neg(b) {alternating('n', 'a', 'r')}"
        f" {alternating('cos', 'cos', 'c')} s = Gather<axis = 3>(sin, twice) {SUM}",
        f"{HALVES} {PRODUCTS} turned = Concat<axis = 3>(l, r)",
        f"{NEIGHBOURS} {PRODUCTS} {alternating('l', 'r', 'turned')}",
    ],
)
def test_rotary_embeddings(body, heads_first, width):
    x, table = ("?,2,?", "?,1,?") if heads_first else ("?,?,2", "?,?,1")
    rest = (
        "rest = Slice(x, i4, i6, i3) y = Concat<axis = 3>(turned, rest)"
        if width > 4
        else "y = Identity(turned)"
    )
    original = parsed(
        f"float[{x},{width}] x, float[{table},2] f",
        f"cos = Cos(f) sin = Sin(f) z = Slice(x, i0, i4, i3) {body} {rest}",
    )
    result = xonnx.optimize(original)
    assert kinds(result).count("RotaryEmbedding") == 1 and "Mul" not in kinds(result)
    feeds = []
    for bx, bf, lx, lf in itertools.product((1, 3), repeat=4):
        if width == 4 or (bx >= bf and lx >= lf):
            shapes = ((bx, 2, lx), (bf, 1, lf)) if heads_first else ((bx, lx, 2), (bf, lf, 1))
            feeds.append(normal(x=(*shapes[0], width), f=(*shapes[1], 2)))
    assert_same(original, result, feeds)


def test_shapes_that_a_model_concludes_from_its_names_are_passed_on():
    body = "s = Shape(other) split = Concat<axis = 0>(s, end) r = Reshape<allowzero = 1>(x, split) y = Softmax(r)"
    original = parsed("float[n,8] x, float[n,2] other", body, "float[?,?,?] y", 18)

    def last_size():
        (declared,) = (value for value in xonnx.optimize(original).graph.value_info if value.name == "r")
        return declared.type.tensor_type.shape.dim[2].dim_value

    assert last_size() == 0
    original.graph.value_info.append(onnx.helper.make_tensor_value_info("r", 1, ["n", 2, 4]))
    assert last_size() == 4
    original.graph.value_info[0].CopyFrom(onnx.helper.make_tensor_value_info("r", 1, ["n", 2, 5]))
    assert last_size() == 0
