"""--check: which wrong results it catches, which right ones it lets through, and what it says."""

import os
from dataclasses import replace

import numpy as np
import pytest
from models_in_text import SHAPE_CHAIN, kinds, model, onnx_check, opt_process, saved

import xonnx
from xonnx.formats.onnx import files as onnx_files
from xonnx.formats.onnx.reader import read_model
from xonnx.targets.runners import CannotCheck, CheckError, Route
from xonnx.tools import opt
from xonnx.verify.result import baseline
from xonnx.verify.result.reference import Check, Reference


def compared(original, result, **settings):
    """The difference between two models in text, or else the summary."""
    proto = model(original)
    reference = Reference(read_model(proto), onnx_check(proto, **settings))
    difference = reference.difference(read_model(model(result)))
    return difference.text if difference else reference.summary


def branching(condition):
    return f"""{condition} y = If(c) <then_branch = t () => (float[n] a) {{ a = @(x) }},
        else_branch = e () => (float[n] b) {{ b = Neg(x) }}>"""


UNARY = "(float[n] x) => (float[n] y)"
QUANTISER = """(float[512, 512] x) => (float[512, 512] y)
    <float s = {0.002}, int8 z = {0}, float k = {7}, float inverse = {0.14285715}, float near = {0.145}>
    { p = @ q = QuantizeLinear(p, s, z) y = DequantizeLinear(q, s, z) }"""

# A model with `@` in it, the right and the wrong text for that place, and words of the difference.
FAULTS = {
    "nan": (
        "(float[n] x) => (bool[n] y) <float k = {0.3}> { @ }",
        "g = Greater(x, k) y = Not(g)",
        "y = LessOrEqual(x, k)",
        "(NaN)",
    ),
    "infinity": (
        "(float[n] x) => (bool[n] y) { @ y = IsNaN(d) }",
        "d = Sub(x, x)",
        "d = Neg(x)",
        "(infinities)",
    ),
    "negative zero": (
        UNARY + "<float k = {0}> { a = @(x, k) y = Reciprocal(a) }",
        "Add",
        "Sub",
        "(zeros of both signs)",
    ),
    "a tie": (
        UNARY + "<float k = {0.5}> { @ }",
        "y = Round(x)",
        "a = Add(x, k) y = Floor(a)",
        "(whole numbers and halves)",
    ),
    "a threshold": (
        "(float[n] x) => (bool[n] y) <float k = {0.37}> { y = @(x, k) }",
        "Less",
        "LessOrEqual",
        "(values that the model compares with)",
    ),
    "a far bound": (UNARY + "<float k = {9}> { y = @ }", 'Clip(x, "", k)', 'Clip(x, "", "")', "output 'y'"),
    "a negative index beside a count": (
        "(float[3] x, int64[4] i, int64[1] n) => (float[m] y) { j = @(i) g = Gather(x, j) y = Tile(g, n) }",
        "Identity",
        "Abs",
        "(negative integers)",
    ),
    "a branch on two inputs": (
        "(float[n] x, int64 mode, bool on) => (float[n] y) <int64 k = {4242}> {"
        + branching("e = Equal(mode, k) c = And(e, on)")
        + "}",
        "Sin",
        "Cos",
        "choose branches",
    ),
    "a branch on a size": (
        UNARY + "<int64 k = {1000}> {" + branching("s = Size(x) c = Greater(s, k)") + "}",
        "Sin",
        "Cos",
        "'x' [1001]",
    ),
    "sizes that are a product": (
        """(float[a, b] x, float[c] z) => (float[a, b] y) { s = Shape(x) r = Reshape(z, s) m = Mul(x, r) y = @(m) }""",
        "Sin",
        "Cos",
        "'x' [3, 5], 'z' [15]",
    ),
    "a mask that has the name of the tokens": (
        """(float[past] cache, float[n] x, float[n] mask) => (float[m] y)
        { all = Concat<axis = 0>(cache, x) p = MatMul(all, mask) q = Mul(all, p) y = @(q) }""",
        "Sin",
        "Cos",
        "output 'y'",
    ),
    "unequal sizes of one name": (
        "(float[n] x, float[n] z) => (int64[1] y) { y = Shape(@) }",
        "x",
        "z",
        "(unequal sizes of one name)",
    ),
    "an empty input": (
        "(float[n] x) => (int64 y) <int64 k = {1}> { s = Size(x) y = @ }",
        "Min(s, k)",
        "Identity(k)",
        "(empty inputs)",
    ),
    "an initializer that is an input": (
        "(float[n] x, float w) => (float[n] y) <float w = {2}, float k = {2}> { y = Mul(x, @) }",
        "w",
        "k",
        "(optional inputs)",
    ),
    "small beside large": (
        "(float[n] x) => (float[m] y) <float k = {1e4}> { a = Mul(x, k) b = @(x) y = Concat<axis = 0>(a, a, b) }",
        "Sigmoid",
        "HardSigmoid",
        "output 'y'",
    ),
    "a small factor before a quantiser": (QUANTISER, "Div(x, k)", "Mul(x, near)", "output 'y'"),
    "beside a random output": (
        "(float[n] x) => (float[n] r, float[n] y) { r = RandomUniformLike(x) y = @(x) }",
        "Sin",
        "Cos",
        "output 'y'",
    ),
    "behind noise that one of two settings scales": (
        """(float[n] x, float[2] k) => (float[n] y) { noise, gain = Split<num_outputs = 2>(k)
        r = RandomNormalLike(x) a = Mul(r, noise) b = @(x) c = Mul(b, gain) y = Add(a, c) }""",
        "Sin",
        "Cos",
        "output 'y'",
    ),
    "behind noise that an input scales": (
        "(float[n] x, float k) => (float[n] y) { r = RandomNormalLike(x) a = Mul(r, k) b = @(x) y = Add(a, b) }",
        "Sin",
        "Cos",
        "output 'y'",
    ),
}


@pytest.mark.parametrize(("text", "right", "wrong", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_caught(text, right, wrong, words):
    original = text.replace("@", right)
    assert words in compared(original, text.replace("@", wrong))
    assert compared(original, original).startswith("the results match the input in onnxruntime")


def test_rounding_may_move_a_quantiser_by_a_step_unless_the_check_is_exact():
    original, result = (QUANTISER.replace("@", text) for text in ("Div(x, k)", "Mul(x, inverse)"))
    assert "by no more than rounding moves the original: 'y'" in compared(original, result)
    assert compared(original, result, tolerance=0).startswith("output 'y'")


def test_a_zero_that_onnxruntime_loses_in_where_is_no_fault():
    text = "(bool[n] c, float[n] a, float[n] b) => (float[n] y) { @ }"
    original, result = (text.replace("@", t) for t in ("d = Not(c) y = Where(d, a, b)", "y = Where(c, b, a)"))
    assert compared(original, result, tolerance=0).startswith("the results match")


@pytest.mark.parametrize("has_own_operator", [False, True])
def test_a_loop_that_never_ends_on_nan_is_left(has_own_operator, monkeypatch):
    monkeypatch.setattr(baseline, "_LEAST_SECONDS", 0.3)
    monkeypatch.setattr("xonnx.verify.result.feeds.SPECIALS", {"NaN": (np.nan,)})
    text = """(float x) => (float y) <bool go = {1}, float half = {0.5}> {
        z = Loop("", go, x) <body = b (int64 i, bool c, float v) => (bool d, float w) {
            w = Mul(v, half) small = Less(w, half) d = Not(small) }> y = @(z) }"""
    proto = model(text.replace("@", "my.Twice" if has_own_operator else "Neg"), domains=', "my" : 1')
    reference = Reference(read_model(proto), onnx_check(proto, extensions=(twice(2),)))
    assert reference.difference(read_model(proto)) is None
    assert "NaN" not in reference.summary and "large values" in reference.summary


def twice(factor):
    extension = xonnx.Extension()
    extension.shape_rule("my.Twice")(lambda x: x.bare())
    extension.kernel("my.Twice")(lambda x: x * np.float32(factor))

    @extension.rewrite("Sum")
    def fuse_twice(op, graph):
        return graph.emit("my.Twice", op.operands[0])

    return extension


def test_the_kernel_of_an_extension_is_run():
    proto = model(UNARY + "{ y = Sum(x, x) }")
    assert kinds(xonnx.optimize(proto, extensions=[twice(2)], check=True)) == ["Twice"]
    with pytest.raises(CheckError, match=r"(?s)differ.*fuse_twice"):
        xonnx.optimize(proto, extensions=[twice(2.02)], check=True)
    assert kinds(xonnx.optimize(proto, extensions=[twice(2.02)], check_tolerance=0.05)) == ["Twice"]


@pytest.mark.parametrize("name", ["in.onnx", "in.onnxtxt"])
def test_a_fault_of_the_writer_shows_against_the_users_own_file(name, tmp_path, capsys, monkeypatch):
    source, write = saved(tmp_path, UNARY + "{ y = Sin(x) }", name), onnx_files.write_model_to

    def faulty(module, sink):
        proto = write(module, sink)
        proto.graph.node[0].op_type = "Cos"
        return proto

    monkeypatch.setattr(onnx_files, "write_model_to", faulty)
    assert opt.run([source, "--check", "-o", str(tmp_path / "out.onnx")]) == 1
    assert "they differ before any rule applies" in capsys.readouterr().err
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize(
    ("words", "original"),
    [
        ("-o out.mlir", "the input in"),
        ("-o out.onnxtxt --dim batch=2", "the input in"),
        ("-o out.onnx --external-data --input-shape 2,3,6", "the input in"),
        ("-o out.onnx --outputs split", "the input, as xonnx writes it,"),
    ],
)
def test_it_says_what_it_tried(words, original, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert opt.run([saved(tmp_path, SHAPE_CHAIN), "-O", "--check", *words.split()]) == 0
    said = capsys.readouterr().err
    assert f"check: the results match {original}" in said and "NaN (1), infinities (2)" in said


def test_a_piped_model_is_checked():
    done = opt_process("-O", "--check", input=model(SHAPE_CHAIN).SerializeToString())
    assert b"the results match the input in onnxruntime" in done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (UNARY + "{ y = my.Op(x) }", "does not load in onnxruntime"),
        (UNARY + "{ a = Identity(x) y = RandomUniformLike(a) }", "every output is random"),
        (UNARY + "<int64 i = {9999}> { g = Gather(x, i) y = Add(x, g) }", "fails on every made-up input"),
        (
            UNARY + "<int64[1] a = {9999}, int64[1] b = {99999}> { y = Slice(x, a, b) }",
            "every output is empty",
        ),
    ],
)
def test_it_says_when_it_cannot(text, cause):
    with pytest.raises(CannotCheck, match=cause):
        xonnx.optimize(model(text, domains=', "my" : 1'), check=True)


def test_given_inputs_with_empty_outputs_show_nothing():
    with pytest.raises(CannotCheck, match="every output is empty"):
        xonnx.optimize(model(UNARY + "{ y = Neg(x) }"), check_inputs={"x": np.zeros(0, np.float32)})


def test_a_library_of_operators_goes_to_onnxruntime(tmp_path):
    proto, library = model(UNARY + "{ y = Neg(x) }"), tmp_path / "ops.so"
    with pytest.raises(xonnx.XonnxError, match="no such library"):
        xonnx.optimize(proto, check_op_library=library)
    library.write_text("text")
    with pytest.raises(CannotCheck, match=r"Failed to load library.*ops\.so"):
        xonnx.optimize(proto, check_op_library=[library])


@pytest.mark.parametrize("tolerance", ["-1", "nan", "1%"])
def test_a_tolerance_is_a_number_of_0_or_more(tolerance, capsys):
    assert opt.run(["in.onnx", f"--check-tolerance={tolerance}"]) == 2
    assert "--check-tolerance" in capsys.readouterr().err
    with pytest.raises(xonnx.XonnxError, match="check_tolerance must be"):
        xonnx.optimize(model(SHAPE_CHAIN), check_tolerance=tolerance)


def test_the_result_may_have_a_writer_and_a_runner_of_its_own():
    class Table:
        name, careless_kinds = "a table", frozenset()

        def load(self, path):
            return lambda feed, seconds: [getattr(np, os.path.basename(path))(feed["x"])]

    proto = model(UNARY + "{ y = Neg(x) }")
    module, originals = read_model(proto), onnx_check(proto).originals
    for function, is_right in (("negative", True), ("abs", False)):
        route = Route(lambda module, folder, function=function: os.path.join(folder, function), Table())
        assert (Reference(module, Check(originals, route)).difference(module) is None) == is_right


@pytest.mark.parametrize(
    ("drift", "factor", "passes"), [(1.003, 1, True), (1.05, 1, False), (1, 1.003, False)]
)
def test_another_runtime_may_drift_on_sums_but_the_file_may_not(drift, factor, passes):
    def summing(k):
        body = "f = Cast<to = 1>(x) s = ReduceSum(f) y = Mul(s, k)"
        return model(f"(int32[64] x) => (float[1] y) <float k = {{{k}}}> {{ {body} }}")

    check = onnx_check(summing(1))

    class Drifting:
        name, careless_kinds = "another runtime", frozenset()

        def load(self, path):
            run = check.result.runner.load(path)
            return lambda feed, seconds: [y * np.float32(drift) for y in run(feed, seconds)]

    elsewhere = replace(check, result=check.result._replace(runner=Drifting()))
    difference = Reference(read_model(summing(1)), elsewhere).difference(read_model(summing(factor)))
    assert (difference is None) == passes
