"""The driver imports and tries only the rules that can apply, and gives the same result as if it tried all."""

import subprocess
import sys

import pytest
from models_in_text import SHAPE_CHAIN, model, saved

import xonnx
from xonnx.driver.rules import RuleSet, Topic
from xonnx.passes.framework.catalog import built_in_rules

TOPICS = [entry for entry in built_in_rules().entries if isinstance(entry, Topic)]
BRANCH = """(bool c, float[2] x) => (float[2] y) {
    not_c = Not(c)
    y = If(not_c) <then_branch = a () => (float[2] p) { p = Exp(x) }, else_branch = b () => (float[2] q) { q = Neg(x) }>
}"""


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: "+".join(topic.kinds))
def test_a_topic_names_exactly_the_operators_of_its_rules(topic):
    assert set(topic.kinds) == {kind for rule in topic.load() for kind in rule.kinds}


@pytest.mark.parametrize(("text", "is_imported"), [(SHAPE_CHAIN, False), (BRANCH, True)], ids=["flat", "If"])
def test_a_topic_is_imported_only_for_a_model_with_its_operator(tmp_path, text, is_imported):
    script = """import sys, xonnx
xonnx.optimize(xonnx.load(sys.argv[1]), target="onnx")
print("xonnx.passes.control.branches" in sys.modules, "xonnx.passes.control.loops" in sys.modules)"""
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, saved(tmp_path, text)], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (f"{is_imported} False\n", "")


def test_a_topic_keeps_its_place_among_the_rules():
    first, loaded, last = RuleSet(), RuleSet(), RuleSet()
    for rules, kind in ((first, "Relu"), (loaded, "Exp"), (loaded, "Relu"), (last, "Relu")):
        rules.rewrite(kind)(lambda op, graph: None)
    whole = first + RuleSet([Topic(("Exp", "Relu"), lambda: loaded)]) + last
    prompt, late = whole.index["Relu", frozenset(), False]
    assert (
        list(prompt.rules) == [rule for rule in whole if rule.kinds == ("Relu",)] and len(prompt.rules) == 3
    )
    assert not late.rules
    whole.rewrite("Relu", late=True)(lambda op, graph: None)
    assert len(whole.index["Relu", frozenset(), False][1].rules) == 1


@pytest.mark.parametrize(("element", "tries"), [("float", 0), ("int32", 1)])
def test_rules_for_integers_are_not_tried_on_floats(element, tries):
    report = xonnx.Report()
    text = f"({element}[n] x, {element}[n] z) => ({element}[n] y) {{ s = Add(x, z) y = Add(s, x) }}"
    xonnx.optimize(model(text), report=report)
    assert report.rules["gather_integer_constants"].tried == tries
    assert report.rules["drop_neutral_operand"].tried == 2


def test_without_statistics_rewrites_are_still_counted():
    report = xonnx.Report(keep_statistics=False)
    xonnx.optimize(model(SHAPE_CHAIN), report=report)
    stats = report.rules["make_reshape_target_constant"]
    assert (stats.applied, stats.tried) == (1, 0)


@pytest.mark.parametrize("product", ["x, inverse", "inverse, x"])
@pytest.mark.parametrize("inverse", ["Reciprocal(z)", "Div(one, z)", "Div(z, one)", "Exp(z)"])
def test_the_quick_look_at_a_pattern_turns_no_match_away(product, inverse):
    original = model(
        f"(float[n] x, float[n] z) => (float[n] y) <float one = {{1}}> {{ inverse = {inverse} y = Mul({product}) }}"
    )
    report = xonnx.Report(keep_remarks=True)  # which always runs the full match
    assert xonnx.optimize(original, report=report) == xonnx.optimize(original)
    assert report.rules["divide_instead_of_reciprocal"].applied == (
        inverse in ("Reciprocal(z)", "Div(one, z)")
    )
