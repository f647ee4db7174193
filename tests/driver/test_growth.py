"""Wide operations, long branches and many functions take work in proportion. It is counted in calls, not timed."""

import cProfile

import numpy as np
import onnx
import onnxruntime
import pytest
from fact_checking import check_model
from models_in_text import kinds, model, sizes

import xonnx


def each(count, text, between=" "):
    """`text` for each number: # is that number, + the next, and ~ the one as far from the end."""
    spelt = (
        text.replace("#", str(n)).replace("+", str(n + 1)).replace("~", str(count - 1 - n))
        for n in range(count)
    )
    return between.join(spelt)


def listed(count, text):
    return each(count, text, ", ")


def common_chain(n):
    arms = [
        f"{arm}_branch = {arm}_ () => (float[3] {arm}_y) {{ {arm}0 = Abs(x) {each(n, f'{arm}+ = Sin({arm}#)')} "
        f"{arm}_y = {last}({arm}{n}) }}"
        for arm, last in (("then", "Exp"), ("else", "Neg"))
    ]
    return f"(float[3] x, bool c) => (float[3] y) {{ y = If(c) <{', '.join(arms)}> }}"


def many_flags(n):
    arms = [
        f"{arm}_branch = {arm}_ () => ({listed(n, f'bool {arm}#')}) {{ {each(n, f'{arm}# = Identity({flag})')} }}"
        for arm, flag in (("then", "no"), ("else", "yes"))
    ]
    head = f"(bool c) => ({listed(n, 'bool y#')}) <bool yes = {{1}}, bool no = {{0}}>"
    return f"{head} {{ {listed(n, 'y#')} = If(c) <{', '.join(arms)}> }}"


def parts_of_a_concat(n, part, constant):
    head = f"({listed(n, 'float[1, 3] x#')}) => (float[1, 3] y) <{listed(n + 1, constant)}>"
    return f"{head} {{ x = Concat<axis = 0>({listed(n, 'x#')}) {each(n, part)} y = Max({listed(n, 'a#')}) }}"


def gathered_rows(n):
    return parts_of_a_concat(n, "a# = Gather(x, c#)", "int64[1] c# = {#}")


def rows_gathered_from_the_back(n):
    return parts_of_a_concat(n, "a# = Gather(x, c#)", "int64[1] c# = {-+}")


def sliced_rows(n):
    return parts_of_a_concat(n, "a# = Slice(x, c#, c+)", "int64[1] c# = {#}")


def members_of_a_sequence(n):
    n *= 5  # past the length up to which each member has a fact
    head = f"(float[{n}, 2] x) => (float[2] y) <{listed(n, 'int64 c# = {#}')}>"
    body = (
        f"s = SplitToSequence<keepdims = 0>(x) {each(n, 'a# = SequenceAt(s, c#)')} y = Max({listed(n, 'a#')})"
    )
    return f"{head} {{ {body} }}"


def after_a_split(n, outputs, rest):
    return f"(float[{n}, 4] x) => ({outputs}) {{ {listed(n, 'a#')} = Split<num_outputs = {n}>(x) {rest} }}"


def one_odd_part(n):
    rest = f"{each(n - 1, 'b+ = Relu(a+)')} b0 = Abs(a0) y = Concat<axis = 0>({listed(n, 'b#')})"
    return after_a_split(n, "float[?, 4] y", rest)


def parts_in_reverse(n):
    return after_a_split(n, "float[?, 4] y", f"y = Concat<axis = 0>({listed(n, 'a~')})")


def parts_that_die(n):
    return after_a_split(n, listed(n, "int64[2] y#"), each(n, "y# = Shape(a#)"))


def many_splits_undone(n):
    body = f"{each(n, 'a#, b# = Split<num_outputs = 2>(x#)')} y = Concat<axis = 0>({listed(n, 'a#, b#')})"
    return f"({listed(n, 'float[2] x#')}) => (float[?] y) {{ {body} }}"


def many_equalities(n):
    head = f"(float[m, k] y0, {listed(n, 'float[a#, b#] x#')}) => (float[?, ?] y{n})"
    return f"{head} {{ {each(n, 'y+ = MatMul(y#, x#)')} }}"


def equalities_from_the_youngest(n):
    body = " ".join(f"y{index} = MatMul(x{index}, x{index + 1})" for index in reversed(range(n)))
    return f"({listed(n + 1, 'float[a#] x#')}) => ({listed(n, 'float y#')}) {{ {body} }}"


def shifting(n, last, update="Identity", initial="x#", shape="[?, 2]"):
    """Each carried value takes its neighbour's, but for one that keeps to itself."""
    body = f"""step (int64 i, bool go, float[?] own, {listed(n + 1, f"float{shape} a#")})
        => (bool on, float[?] still, {listed(n + 1, f"float{shape} b#")})
        {{ on = Identity(go) still = Neg(own) {each(n, f"b# = {update}(a+)")} b{n} = {last} }}"""
    inputs = f"int64 trips, float[3] apart, {listed(n + 1, 'float[1, 2] x#')}"
    loop = f"z, {listed(n + 1, 'y#')} = Loop(trips, , apart, {listed(n + 1, initial)}) <body = {body}>"
    constants = "float[1, 2] zeros = {0, 0}, int64[1] front = {0}"
    return f"({inputs}) => (float[?] z, float{shape} y0, float{shape} y{n}) <{constants}> {{ {loop} }}"


def shifting_sizes(n):
    return shifting(n, "Concat<axis = 0>(a0, x0)", update="Abs")


def shifting_constants(n):
    return shifting(n, "Add(a0, x0)", initial="zeros")


def shifting_from_one_start(n):
    return shifting(n, "Abs(a0)", initial="x0")


def shifting_ranks(n):
    return shifting(n, "Unsqueeze(a0, front)", shape="[]")


def many_functions(n):
    header = '<domain: "f", opset_import: ["" : 18]>'
    return f"(float[3] x0) => (float[3] x{n}) {{ {each(n, 'x+ = f.F#(x#)')} }} " + each(
        n, header + " F# (a) => (b) { b = Sin(a) }"
    )


def built(case, n):
    return model(case(n), domains=', "f" : 1')


def calls(work, *arguments, **keywords):
    profile = cProfile.Profile()
    profile.runcall(work, *arguments, **keywords)
    return sum(entry.callcount for entry in profile.getstats())


def feed_for(proto, trips=50):
    random = np.random.default_rng(0)
    fixed = {"c": np.array(True), "trips": np.array(trips)}
    return {
        info.name: fixed.get(
            info.name,
            random.normal(size=[2 if isinstance(size, str) else size for size in sizes(info)]).astype("f4"),
        )
        for info in proto.graph.input
    }


SHIFTS = [shifting_sizes, shifting_constants, shifting_from_one_start, shifting_ranks]
OTHERS = [
    common_chain,
    many_flags,
    gathered_rows,
    rows_gathered_from_the_back,
    sliced_rows,
    members_of_a_sequence,
    one_odd_part,
    parts_in_reverse,
    parts_that_die,
    many_splits_undone,
    many_equalities,
    equalities_from_the_youngest,
    many_functions,
]


@pytest.mark.parametrize("case", SHIFTS + OTHERS)
def test_work_grows_in_proportion(case):
    xonnx.optimize(built(case, 3))
    assert calls(xonnx.optimize, built(case, 280)) < 4.5 * calls(xonnx.optimize, built(case, 70))


@pytest.mark.parametrize("case", SHIFTS + OTHERS)
def test_the_result_is_right_and_final(case):
    original = built(case, 40)
    result, feed = xonnx.optimize(original), feed_for(original)
    expected, found = (
        onnxruntime.InferenceSession(proto.SerializeToString()).run(None, feed)
        for proto in (original, result)
    )
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, strict=True)
    assert xonnx.optimize(result) == result


@pytest.mark.parametrize("case", SHIFTS)
def test_facts_hold_on_every_trip_of_a_shifting_loop(case, tmp_path):
    original = built(case, 30)
    assert check_model(original, [feed_for(original, trips) for trips in (0, 1, 31, 70)], tmp_path) >= 4


def test_a_shifting_loop_keeps_the_sizes_that_stay():
    graph = xonnx.optimize(built(shifting_sizes, 70)).graph
    assert sizes(graph.output[0]) == [3]
    (loop,) = graph.node
    assert {sizes(info)[1] for info in loop.attribute[0].g.input[3:]} == {2}


def test_a_common_chain_leaves_the_branches():
    assert kinds(xonnx.optimize(built(common_chain, 40))) == ["Abs", *["Sin"] * 40, "If"]


def test_functions_that_stay_take_work_in_proportion(tmp_path):
    counts = []
    for n in (3, 70, 280):
        onnx.save(built(many_functions, n), tmp_path / "m.onnx")
        xonnx.save(xonnx.load(tmp_path / "m.onnx"), tmp_path / "m.mlir")
        reading = calls(xonnx.load, tmp_path / "m.mlir")
        counts.append(
            np.array([reading, calls(xonnx.optimize, built(many_functions, n), skip=["inline_call"])])
        )
    assert (counts[2] < 4.5 * counts[1]).all()
