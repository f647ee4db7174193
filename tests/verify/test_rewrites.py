"""`--verify-rewrites` and `check_rule` find a wrong rule's counterexample, and raise no false alarm."""

import numpy as np
import pytest
from models_in_text import SHAPE_CHAIN, kinds, model, saved

import xonnx
from xonnx.tools import opt
from xonnx.values import dtypes
from xonnx.verify import samples


def rule_for(kind, body, exact=True, extension=None):
    @(extension or xonnx.Extension()).rewrite(kind, exact=exact)
    def suspect(op, graph):
        return body(op, graph)

    return suspect


def first_operand(op, graph):
    return op.operands[0]


def source_of_operand(op, graph):
    return graph.producer(op.operands[0]).operands[0]


PLUS_ZERO = "(float[n] x) => (float[n] y) <float zero = {0}> { y = Add(x, zero) }"
LOOP = """(int64 n, float[2] x) => (float[2] y) <bool yes = {1}> {
    y = Loop(n, yes, x) <body = b (int64 i, bool c, float[2] s) => (bool d, float[2] t) {
        d = Identity(c) t = Abs(s) }> }"""

# By edge: an operator, its wrong rule, a graph, and words of the counterexample.
WRONG = {
    "negative zero": ("Add", first_operand, PLUS_ZERO, r"is -0\.0 at \[0\], not 0\.0"),
    "infinity": (
        "Sub",
        lambda op, g: g.constant(0.0),
        "(float x) => (float y) { y = Sub(x, x) }",
        r"is 0\.0 at \[\], not nan",
    ),
    "nan": (
        "Not",
        lambda op, g: g.emit("GreaterOrEqual", *g.producer(op.operands[0]).operands),
        "(float a, float b) => (bool y) { l = Less(a, b) y = Not(l) }",
        r"\{nan\}",
    ),
    "largest float": (
        "Div",
        source_of_operand,
        "(float x) => (float y) <float two = {2}> { d = Mul(x, two) y = Div(d, two) }",
        "not -?inf",
    ),
    "subnormal": (
        "Mul",
        source_of_operand,
        "(float x) => (float y) <float two = {2}> { d = Div(x, two) y = Mul(d, two) }",
        r"1e-45",
    ),
    "integer limit": (
        "Greater",
        lambda op, g: g.constant(np.array(True)),
        "(int32 x) => (bool y) <int32 one = {1}> { s = Add(x, one) y = Greater(s, x) }",
        "2147483647",
    ),
    "negative index": (
        "Gather",
        lambda op, g: op.operands[1],
        "(int64[n] i) => (int64[n] y) <int64[3] ramp = {0, 1, 2}> { y = Gather(ramp, i) }",
        r"is -\d at",
    ),
    "empty": (
        "ReduceSum",
        lambda op, g: g.emit("Gather", op.operands[0], 0),
        "(float[n] x) => (float y) { y = ReduceSum<keepdims = 0>(x) }",
        r"(?s)fails now.*f32\[0\]",
    ),
    "broadcast": (
        "Expand",
        first_operand,
        "(float[n] x, float[m] z) => (float[?] y) { s = Shape(z) y = Expand(x, s) }",
        r"is float32\[1\], not float32\[\d\]",
    ),
    "no trip": ("Loop", lambda op, g: g.emit("Abs", op.operands[2]), LOOP, "before: Loop"),
    "in a region": ("Abs", first_operand, LOOP, r"input 2 of .*\(Loop\)"),
}


@pytest.mark.parametrize("edge", WRONG)
def test_a_counterexample_is_found(edge):
    kind, body, text, words = WRONG[edge]
    with pytest.raises(xonnx.XonnxError, match=rf"\({kind}\): the rule suspect changed a result") as caught:
        xonnx.check_rule(rule_for(kind, body), model(text))
    assert caught.match(words)


def test_a_rule_that_rounds_may_change_last_bits_and_zeros_but_no_more():
    def by_product(factor, exact):
        return rule_for("Div", lambda op, graph: graph.emit("Mul", op.operands[0], factor), exact)

    thirds = model("(float[n] x) => (float[n] y) <float three = {3}> { y = Div(x, three) }")
    assert xonnx.check_rule(rule_for("Add", first_operand, exact=False), [model(PLUS_ZERO)] * 2) == 2
    assert xonnx.check_rule(by_product(1 / 3, exact=False), thirds) == 1
    for rule in (by_product(1 / 3, exact=True), by_product(0.33, exact=False)):
        with pytest.raises(xonnx.XonnxError, match="changed a result"):
            xonnx.check_rule(rule, thirds)


def test_a_rule_that_rounds_keeps_infinities():
    rule = rule_for("Max", lambda op, graph: graph.emit("Relu", op.operands[0]), exact=False)
    text = "(float[n] x) => (float[n] y) <float zero = {0}> { p = Mul(x, zero) y = Max(x, p) }"
    with pytest.raises(xonnx.XonnxError, match="not nan"):
        xonnx.check_rule(rule, model(text))


@pytest.mark.parametrize("producer", [lambda x, graph: graph.producer(x), lambda x, graph: x.owner])
def test_what_a_rule_knows_of_a_producer_counts(producer):
    def after_exp(op, graph):
        return op.operands[0] if producer(op.operands[0], graph).kind == "Exp" else None

    text = "(float[n] x) => (float[n] y, float[n] e) { e = Exp(x) y = Abs(e) }"
    assert xonnx.check_rule(rule_for("Abs", after_exp), model(text)) == 1


def test_twins_are_verified_where_their_producers_cannot_run():
    text = """(float[n] x) => (float[?] y, float[?] z) <int64[1] far = {1000}> {
        g = Gather(x, far) a = Abs(g) y = Sin(a) z = Sin(a) }"""
    assert kinds(xonnx.optimize(model(text), verify_rewrites=True)).count("Sin") == 1


def test_inputs_keep_to_the_facts():
    text = "(float[n] x) => (int64[1,?] y, int64[1,?] i) { i = NonZero(x) y = Abs(i) }"
    assert xonnx.check_rule(rule_for("Abs", first_operand), model(text)) == 1


def test_a_rule_that_was_not_tested_does_not_pass():
    declining = rule_for("Add", lambda op, graph: graph.decline("it is shy"))
    with pytest.raises(xonnx.XonnxError, match=r"(?s)applies to none of the 1 examples.*it is shy"):
        xonnx.check_rule(declining, model(PLUS_ZERO))
    unknown = rule_for("Add", lambda op, graph: graph.emit("com.example.Same", op.operands[0]))
    with pytest.raises(
        xonnx.XonnxError, match=r"(?s)could not be verified.*no kernel for com\.example\.Same"
    ):
        xonnx.check_rule(unknown, model(PLUS_ZERO))
    for wrong in (len, "no_such_rule"):
        with pytest.raises(xonnx.XonnxError, match="rule"):
            xonnx.check_rule(wrong, model(PLUS_ZERO))


def test_the_kernels_of_an_extension_run():
    extension = xonnx.Extension()
    rule_for("Add", lambda op, graph: graph.emit("com.example.Plus", *op.operands), extension=extension)
    with pytest.warns(UserWarning, match="1 rewrite by suspect could not be verified"):
        xonnx.optimize(model(PLUS_ZERO.replace("{0}", "{1}")), verify_rewrites=True, extensions=[extension])
    extension.shape_rule("com.example.Plus")(lambda a, b: a.bare())
    extension.kernel("com.example.Plus")(lambda a, b: a + b)
    assert xonnx.check_rule("suspect", model(PLUS_ZERO), extensions=[extension]) == 1


def test_verifying_changes_no_byte():
    plain, verified = (xonnx.optimize(model(SHAPE_CHAIN), verify_rewrites=flag) for flag in (False, True))
    assert plain.SerializeToString() == verified.SerializeToString() and "Shape" not in kinds(plain)


def test_the_flag_counts_rewrites_or_writes_nothing(tmp_path, capfd):
    plug_in, output = tmp_path / "plug_in.py", tmp_path / "out.onnx"
    plug_in.write_text(
        "import xonnx\nextension = xonnx.Extension()\n@extension.rewrite('Relu')\n"
        "def drop_relu(op, graph):\n    return op.operands[0]\n"
    )
    words = [saved(tmp_path, SHAPE_CHAIN), "-O", "--verify-rewrites", "-o", str(output)]
    assert opt.run([*words, "--load", str(plug_in)]) == 1
    message = capfd.readouterr().err
    assert "node 'first' (Relu): the rule drop_relu changed a result" in message and not output.exists()
    assert opt.run(words) == 0
    assert "verified" in capfd.readouterr().err and output.exists()


@pytest.mark.parametrize("dtype", dtypes.ALL, ids=str)
def test_edge_values_have_their_type_and_reach_its_limits(dtype):
    values = samples.edge_values(dtype)
    assert values.dtype == dtype.numpy and 1 < len(values) <= samples.MOST_EDGE_VALUES
    if dtype.is_integer:
        assert (int(values.min()), int(values.max())) == dtype.limits
