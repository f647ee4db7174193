"""The driver imports and tries only the rules that can apply, and gives the same result as if it tried all."""

import functools
import itertools
import subprocess
import sys

import pytest
from models_in_text import SHAPE_CHAIN, model, saved

import xonnx
from xonnx.driver.rules import RuleSet, Topic
from xonnx.passes.framework.catalog import built_in_rules
from xonnx.patterns import Term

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


def steps(work):
    """The lines of Python that `work` runs."""
    count, before = itertools.count(), sys.gettrace()
    sys.settrace(trace := lambda *_: (next(count), trace)[1])
    try:
        work()
    finally:
        sys.settrace(before)
    return next(count)


def test_a_pattern_that_shares_a_term_takes_time_in_proportion_to_its_depth():
    squares = " ".join(f"x{n + 1} = Mul(x{n}, x{n})" for n in range(16))
    original = model(f"(float[n] x0) => (float[n] x16) {{ {squares} }}")

    def effort(depth):
        extension = xonnx.Extension()

        @extension.rule()
        def power(x: Term):
            yield functools.reduce(lambda y, _: y * y, range(depth), x)

        return steps(lambda: xonnx.optimize(original, extensions=[extension]))

    effort(1)  # for its imports
    assert effort(12) < 3 * effort(6)


def test_a_wide_value_that_is_read_many_times_is_searched_for_weighted_sums_once():
    def effort(width):
        parts = ", ".join(f"s{n}" for n in range(width))
        original = model(f"""(float[{width}] x) => (float[1] y) <float k = {{3}}> {{
            {parts} = Split<num_outputs = {width}>(x)
            most = Max({parts}) total = Sum({", ".join(["most"] * width)})
            a = Mul(total, k) b = Mul(a, k) y = Floor(b)
        }}""")
        return steps(lambda: xonnx.optimize(original))

    effort(2)
    assert effort(800) < 5 * effort(200)


def test_an_index_does_not_grow_with_the_names_that_models_use():
    index = built_in_rules().index
    prompt, _ = index["Add", frozenset(), False]
    for number in range(2000):
        assert not index[f"my.Op{number}", frozenset(), False][1].rules
        assert prompt[frozenset({f"my.Op{number}"})] == prompt[frozenset()]
    assert len(index) < 1000 and len(prompt) < 1000
