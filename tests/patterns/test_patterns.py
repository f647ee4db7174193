"""Pattern rules, and the passes, traits and targets that an extension adds."""

import subprocess
import sys

import numpy as np
import pytest
from models_in_text import ROOT, kinds, model, opt_process, saved

import xonnx
from xonnx.passes.framework.patterns import generate_stub
from xonnx.patterns import Const, Ints, Rewrite, Term, loose, operator, require, sole
from xonnx.patterns.operators import Abs, Clip, Conv, Exp, Log, Neg, ReduceMax, Softmax, Sqrt
from xonnx.values import dtypes, fact


def applied(generator, body, opset=18, inputs="float[2, 3] x", constants="", **settings):
    """The operators left, and the missed remarks, when `generator` is the only rule."""
    extension, report = xonnx.Extension(), xonnx.Report()
    extension.add_pass("mine").rule(**settings)(generator)
    proto = model(f"({inputs}) => (float[] y) {constants and f'<{constants}>'} {{ {body} }}", opset)
    result = xonnx.optimize(proto, passes="mine", extensions=[extension], report=report)
    return kinds(result), [remark.message for remark in report.remarks if remark.kind == "missed"]


def root_of_square(x: Term) -> Rewrite:
    yield Sqrt(sole(x * x | x**2))
    return Abs(x)


@pytest.mark.parametrize(
    ("body", "left", "why"),
    [
        ("s = Mul(x, x) y = Sqrt(s)", ["Abs"], None),
        ("s = Pow(x, two) y = Sqrt(s)", ["Abs"], None),
        ("s = Pow(x, three) y = Sqrt(s)", ["Pow", "Sqrt"], "Y of the node that makes 's' (Pow) is 3, not 2"),
        ("s = Pow(x, wide) y = Sqrt(s)", ["Pow", "Sqrt"], "is not the constant that the pattern needs"),
        ("n = Neg(x) s = Mul(x, n) y = Sqrt(s)", ["Neg", "Mul", "Sqrt"], "should again"),
        ("s = Mul(x, x) r = Sqrt(s) y = Add(r, s)", ["Mul", "Sqrt", "Add"], "has another reader"),
        ("y = Sqrt(x)", ["Sqrt"], None),
    ],
)
def test_alternatives_repeated_variables_and_remarks(body, left, why):
    constants = "float two = {2}, float three = {3}, float[1, 1, 1] wide = {2}"
    found, remarks = applied(root_of_square, body, constants=constants)
    assert found == left
    assert [why in remark for remark in remarks] == [True] * bool(why)


def test_a_failed_requirement_tries_the_other_order():
    def keep_the_matrix(a: Term, b: Term) -> Rewrite:
        yield a + b
        require(a.rank == 2, "it needs a matrix")
        return Neg(a)

    inputs = "float[3] v, float[2, 3] x"
    assert applied(keep_the_matrix, "y = Add(v, x)", inputs=inputs) == (["Neg"], [])
    assert applied(keep_the_matrix, "y = Add(v, v)", inputs=inputs) == (["Add"], ["it needs a matrix"])


@pytest.mark.parametrize(
    ("opset", "node", "axes"),
    [(13, "ReduceMax<axes = [-1]>(x)", (1,)), (18, "ReduceMax(x, last)", (1,)), (18, "ReduceMax(x)", (0, 1))],
)
def test_ints_come_from_an_attribute_or_an_input(opset, node, axes):
    seen = []

    def look(x: Term, found: Ints) -> Rewrite:
        yield ReduceMax(x, axes=found)
        seen.append(found)

    applied(look, f"y = {node}", opset, constants="int64[1] last = {-1}")
    assert set(seen) == {axes}


def test_what_a_pattern_leaves_out_must_be_absent_unless_it_is_loose():
    seen = []

    def strict(x: Term, w: Const) -> Rewrite:
        yield Conv(x, w)
        seen.append("strict")

    def any_attributes(x: Term, w: Const, b: Term | None) -> Rewrite:
        graph = yield (conv := loose(Conv(x, w, b)))
        seen.append((graph.attr(conv.op, "strides"), w.array.shape, b))

    for generator in (strict, any_attributes):
        text = {"inputs": "float[1, 1, 4] x", "constants": "float[1, 1, 1] w = {2}"}
        applied(generator, "y = Conv<strides = [2], group = 1>(x, w)", **text)
    assert set(seen) == {((2,), (1, 1, 1), None)}


def test_an_old_operator_with_another_meaning_is_not_matched():
    def drop(x: Term) -> Rewrite:
        yield Softmax(x, axis=0)
        return x

    assert applied(drop, "y = Softmax<axis = 0>(x)", 13)[0] == ["Identity"]
    assert applied(drop, "y = Softmax<axis = 0>(x)", 11)[0] == ["Softmax"]


def test_check_rule_builds_its_examples_from_the_pattern():
    extension = xonnx.Extension()

    @extension.rule()
    def drop_negation(x: Term) -> Rewrite:
        yield Abs(Neg(x))
        return Abs(x)

    @extension.rule(exact=False)
    def cancel(x: Term) -> Rewrite:
        yield Exp(Log(x))
        return x

    @extension.rule()
    def widen(x: Term, low: float, high: float) -> Rewrite:
        yield Clip(x, low, high)
        return Clip(x, low)

    assert xonnx.check_rule(drop_negation, dtypes=[dtypes.F32, dtypes.I64], opsets=[13]) == 24
    for wrong in (cancel, widen):
        with pytest.raises(xonnx.XonnxError, match=f"the rule {wrong.__name__} changed a result"):
            xonnx.check_rule(wrong)


def test_mistakes_in_a_pattern_are_errors_with_the_nearest_name():
    with pytest.raises(AttributeError, match="did you mean Transpose"):
        xonnx.patterns.operators.Transpse  # noqa: B018
    with pytest.raises(xonnx.XonnxError, match="did you mean axis"):
        Softmax(Term(), axsi=0)
    with pytest.raises(xonnx.XonnxError, match="at most 1 inputs"):
        Neg(Term(), Term())

    def unused(x: Term, y: Term) -> Rewrite:
        yield Neg(x)

    with pytest.raises(xonnx.XonnxError, match="y of the rule unused is not in its pattern"):
        xonnx.Extension().rule()(unused)


@pytest.mark.parametrize(
    ("settings", "body", "nearest"),
    [
        ({"kinds": ["Rellu"]}, None, "Relu"),
        ({"after": ["Epx"]}, None, "Exp"),
        ({"family": "recompostion"}, None, "recomposition"),
        ({}, lambda op, graph: graph.attr(op, "alhpa"), "alpha"),
        ({}, lambda op, graph: graph.producer(op.operands[0], "Sqrtt"), "Sqrt"),
        ({}, lambda op, graph: graph.emit("Abss", op.operands[0]), "Abs"),
        ({}, lambda op, graph: graph.emit("Softmax", op.operands[0], axsi=0), "axis"),
    ],
)
def test_a_misspelt_name_in_a_plain_rule_is_an_error(settings, body, nearest):
    extension, settings = xonnx.Extension(), dict(settings)
    extension.rewrite(*settings.pop("kinds", ["Elu"]), **settings)(body or (lambda op, graph: None))
    with pytest.raises(xonnx.XonnxError, match=f"did you mean {nearest}"):
        xonnx.optimize(model("(float[2] x) => (float[2] y) { y = Elu(x) }"), extensions=[extension])


SCALING = """
import xonnx

extension = xonnx.Extension()
scaling = extension.add_pass("scale-sines", "Multiply in place of Sin.", options={"by": 1.0, "times": 1})

@scaling.rewrite("Sin")
def scale(op, graph):
    return graph.emit("Mul", op.operands[0], graph.option("by") * graph.option("times"))
"""


def test_a_pass_of_an_extension_has_a_flag_and_options(tmp_path):
    (tmp_path / "mine.py").write_text(SCALING)
    words = saved(tmp_path, "(float[2] x) => (float[2] y) { y = Sin(x) }"), "--load", tmp_path / "mine.py"
    assert b"dense<7.5>" in opt_process(*words, "--scale-sines=by=2.5 times=3").stdout
    assert b"dense<2.0>" in opt_process(*words, "-p", "canonicalize,scale-sines{by=2}").stdout
    assert b"onnx.Sin" in opt_process(*words, "-O").stdout
    assert (
        b"times of scale-sines must be a whole number" in opt_process(*words, "--scale-sines=times=x").stderr
    )


def test_an_operator_with_a_trait_takes_part_in_the_built_in_rules():
    extension = xonnx.Extension()
    extension.shape_rule("my.Twice")(lambda x: fact.tensor(x.dtype, x.shape))
    text = "(float[2, 3] x) => (float[2, 3] y) { a = Transpose(x) b = my.Twice(a) y = Transpose(b) }"
    proto = model(text, domains=', "my" : 1')
    assert kinds(xonnx.optimize(proto, extensions=[extension])) == ["Transpose", "Twice", "Transpose"]
    extension.add_trait(xonnx.Trait.ELEMENTWISE, "my.Twice")
    assert kinds(xonnx.optimize(proto, extensions=[extension])) == ["Twice"]


def test_a_target_decomposes_only_what_is_illegal_and_lists_the_rest(tmp_path):
    extension = xonnx.Extension()
    count = xonnx.Format(
        "count", (".count",), text=lambda module, *_: str(xonnx.to_text(module).count("onnx.Add"))
    )
    lacks = {"Sum", "Cos", "Sin"}
    extension.add_target(
        xonnx.Target(
            "plain", legal=lambda op, graph: graph.kind(op) not in lacks or "no unit", formats=(count,)
        )
    )
    text = '<ir_version: 9, opset_import: ["" : 18]> g (float[2] x) => (float[2] y) {{ s = Sum(x, x, x) {} }}'
    module = xonnx.parse(text.format("y = Softplus(s)"))
    xonnx.save(module, tmp_path / "m.count", extensions=[extension])
    assert (tmp_path / "m.count").read_text() == "2" and "onnx.Sum" in xonnx.to_text(module)
    with pytest.raises(xonnx.XonnxError, match="2 nodes cannot be written for the target plain") as caught:
        xonnx.save(
            xonnx.parse(text.format("e = Cos(s) y = Sin(e)")), tmp_path / "no.count", extensions=[extension]
        )
    assert [note.split("'")[1] for note in caught.value.notes] == ["e", "y"]
    assert not (tmp_path / "no.count").exists()


def test_a_pattern_may_name_an_operator_of_another_domain():
    extension, twice = xonnx.Extension(), operator("my.Twice")
    extension.shape_rule("my.Twice")(lambda x: fact.tensor(x.dtype, x.shape))

    @extension.rule()
    def spell_out(x: Term) -> Rewrite:
        yield twice(x)
        return x + x

    proto = model("(float[2] x) => (float[2] y) { y = my.Twice(x) }", domains=', "my" : 1')
    assert xonnx.compile(proto, extensions=[extension])(np.float32([1, 2]))[0].tolist() == [2, 4]


def test_facts_are_found_by_name_and_by_value_and_change_nothing():
    module = xonnx.parse(
        """<ir_version: 9, opset_import: ["" : 18]>
        g (float[n] x) => (int64[1] y) { c = Concat<axis = 0>(x, x) y = Shape(c) }"""
    )
    before, facts = xonnx.to_text(module), xonnx.facts(module)
    concat = next(op for op in module.walk() if op.name == "onnx.Concat")
    assert facts["c"] is facts[concat.results[0]]
    assert facts["y"].items == facts["c"].dims == (2 * facts["x"].dims[0],)
    assert xonnx.to_text(module) == before


def test_the_stub_is_current():
    assert generate_stub.STUB.read_text("utf-8") == generate_stub.stub_text(), "run: make docs"


def test_the_accelerator_checks_its_rules():
    lines = subprocess.check_output(
        [sys.executable, "-P", ROOT / "examples/accelerator.py"], text=True
    ).splitlines()
    assert len(lines) == 3 and all(int(line.split()[1]) > 0 for line in lines)
