"""xonnx.optimize and its options."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from graph_building import FLOAT, Builder, typed
from models_in_text import SHAPE_CHAIN, kinds, model, saved, sizes

import xonnx
from xonnx.driver.greedy import RuleError
from xonnx.targets.runners import CheckError


def test_a_proto_gives_a_new_valid_proto():
    original = model(SHAPE_CHAIN)
    before = original.SerializeToString()
    result = xonnx.optimize(original)
    onnx.checker.check_model(result, full_check=True)
    assert kinds(result) == ["Relu", "Reshape", "Exp"]
    assert original.SerializeToString() == before
    assert xonnx.optimize(result) == result


def test_a_module_is_changed_in_place(tmp_path):
    module = xonnx.load(saved(tmp_path, SHAPE_CHAIN))
    assert xonnx.optimize(module) is module
    assert "onnx.Shape" not in [op.name for op in module.walk()]


def test_symbolic_sizes_are_written_as_value_info():
    result = xonnx.optimize(
        model("(float[n, 2] a, float[m, 2] b) => (float[?, ?] y) { c = Concat<axis=0>(a, b) y = Exp(c) }")
    )
    assert sizes(result.graph.value_info[0]) == sizes(result.graph.output[0]) == ["n + m", 2]


@pytest.mark.parametrize(("first", "expected"), [("1", [1, 8, 3, 1]), ("?", ["", 8, 3, 1])])
def test_concat_assumes_an_unknown_size_valid(first, expected):
    text = f"(float[{first},4,3,1] a, float[{first},4,?,1] b) => (float[?,?,?,?] y) {{ y = Concat<axis=1>(a, b) }}"
    assert sizes(xonnx.optimize(model(text)).graph.output[0]) == expected


def test_stale_declared_shapes_prove_nothing():
    text = "(float[n] x) => (int64[1] y, float[7] z) <float[5] t> { t = Exp(x) y = Shape(t) z = Concat<axis=0>(t, t) }"
    assert xonnx.compile(xonnx.optimize(model(text)))(np.zeros(3, "f4"))[0].tolist() == [3]


def test_a_contradiction_names_the_node_and_both_shapes():
    text = "(float[2,3] a, float[2,5] b) => (float[4,3] y) { [join] y = Concat<axis=0>(a, b) }"
    with pytest.raises(xonnx.XonnxError, match=r"(?s)node 'join' \(Concat\).*f32\[2, 3\].*f32\[2, 5\]"):
        xonnx.optimize(model(text))


def test_input_shapes_and_dims_fix_and_name_sizes():
    fixed = xonnx.optimize(model(SHAPE_CHAIN), input_shapes={"x": [1, "t", 6]})
    assert (sizes(fixed.graph.input[0]), sizes(fixed.graph.output[0])) == ([1, "t", 6], [1, "t", 3, 2])
    bound = xonnx.optimize(model(SHAPE_CHAIN), dims={"batch": 4, "length": "t"})
    assert sizes(bound.graph.output[0]) == [4, "t", 3, 2]


def test_overriding_a_static_size_updates_the_outputs():
    result = xonnx.optimize(
        model("(float[1, 3] x) => (float[1, 3] y) { y = Exp(x) }"), input_shapes={"x": ["n", 3]}
    )
    assert sizes(result.graph.output[0]) == ["n", 3]


def test_cutting_keeps_the_part_between():
    part = xonnx.optimize(model(SHAPE_CHAIN), inputs=["active"], outputs=["split"])
    onnx.checker.check_model(part, full_check=True)
    assert kinds(part) == ["Reshape"]
    assert [(info.name, sizes(info)) for info in (*part.graph.input, *part.graph.output)] == [
        ("active", ["batch", "length", 6]),
        ("split", ["batch", "length", 3, 2]),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"input_shapes": {"z": [1]}}, "no input named 'z'"),
        ({"input_shapes": {"x": [1, 2]}}, "has 3 axes"),
        ({"dims": {"btach": 1}}, "no input size named 'btach'"),
        ({"outputs": ["nope"]}, "no value named 'nope'"),
        ({"skip": ["drop_identiti"]}, "did you mean drop_identity"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(xonnx.XonnxError, match=message):
        xonnx.optimize(model(SHAPE_CHAIN), **options)


def test_an_overridable_initializer_is_constant_only_on_request():
    text = "(float[n] x, float k) => (float[n] y) <float k = {2}> { s = Mul(k, k) y = Mul(x, s) }"
    assert kinds(xonnx.optimize(model(text))) == ["Mul", "Mul"]
    frozen = xonnx.optimize(model(text), constant_initializers=True)
    assert (kinds(frozen), len(frozen.graph.input)) == (["Mul"], 1)


def test_exact_keeps_rounding_where_it_is():
    text = """(float[n, 1] x) => (float[n, 1] y) <float[1,1] w = {3}, float k = {7}> {
        e = Exp(k) p = MatMul(x, w) y = Mul(p, e) }"""
    assert kinds(xonnx.optimize(model(text))) == ["MatMul"]
    assert kinds(xonnx.optimize(model(text), exact=True, check=True)) == ["Exp", "MatMul", "Mul"]


def test_the_fold_limit_bounds_growth():
    text = "() => (int64[4096] y) <int64 a = {0}, int64 b = {4096}, int64 c = {1}> { y = Range(a, b, c) }"
    assert kinds(xonnx.optimize(model(text))) == ["Range"]
    assert kinds(xonnx.optimize(model(text), fold_limit=1 << 16)) == []


def test_local_functions_bind_their_attributes_and_go():
    text = """(float[n] x) => (float[n] y) { t = local.Leak<slope = 0.5>(x) y = local.Leak(t) }
    <domain: "local", opset_import: ["" : 18]>
    Leak <slope: float = 0.25> (v) => (r) { r = Elu<alpha: float = @slope>(v) }"""
    result = xonnx.optimize(model(text, domains=', "local" : 1'), check=True)
    assert ([node.attribute[0].f for node in result.graph.node], len(result.functions)) == ([0.5, 0.25], 0)


def wrong_rule():
    extension = xonnx.Extension()

    @extension.rewrite("Exp")
    def drop_exp(op, graph):
        return op.operands[0]

    return extension


def test_check_bisects_to_the_wrong_rule():
    with pytest.raises(CheckError, match=r"(?s)output 'y'.*drop_exp on the node that makes 'y'"):
        xonnx.optimize(model(SHAPE_CHAIN), extensions=[wrong_rule()], check=True)
    assert "Exp" in kinds(xonnx.optimize(model(SHAPE_CHAIN), check=True))


def test_a_cycle_of_rules_is_named():
    extension = xonnx.Extension()

    @extension.rewrite("Sin")
    def there(op, graph):
        return graph.emit("Cos", *op.operands)

    @extension.rewrite("Cos")
    def back(op, graph):
        return graph.emit("Sin", *op.operands)

    with pytest.raises(RuleError, match=r"a cycle among (there, back|back, there)"):
        xonnx.optimize(model("(float[2] x) => (float[2] y) { y = Sin(x) }"), extensions=[extension])


def test_a_crash_in_a_rule_is_reported_with_its_name():
    extension = xonnx.Extension()

    @extension.rewrite("Relu")
    def broken(op, graph):
        return op.operands[3]

    with pytest.raises(RuleError, match=r"node 'first' \(Relu\): the rule broken crashed: IndexError"):
        xonnx.optimize(model(SHAPE_CHAIN), extensions=[extension])


def test_a_chain_takes_at_most_two_visits_per_operation():
    b, x = Builder(), "x"
    for _ in range(50):
        sizes_ = [b.op("Gather", b.op("Shape", x), [axis]) for axis in (0, 2, 1)]
        x = b.op("Softmax", b.op("Reshape", x, b.op("Concat", *sizes_, axis=0)))
    report = xonnx.Report()
    result = xonnx.optimize(
        b.model([typed("x", FLOAT, ["n", 2, 3])], [typed(x, FLOAT, [None] * 3)]), report=report
    )
    assert len(result.graph.node) == 100
    assert report.operations <= report.visits <= 2 * report.operations


def test_deep_loops_are_solved_in_few_rounds():
    text = "next = Concat<axis = 0>(v0, x)"
    for depth in range(12):
        body = f"""b (int64 i{depth}, bool c{depth}, v{depth}) => (d{depth}, next{depth}) {{
            d{depth} = Identity(c{depth}) {text.replace("next =", f"next{depth} =", 1)} }}"""
        text = f'next = Loop(n, "", {f"v{depth + 1}" if depth < 11 else "x"}) <body = {body}>'
    rounds = []
    xonnx.optimize(
        model(f"(float[1] x, int64 n) => (float[?] next) {{ {text} }}"),
        report=xonnx.Report(on_round=rounds.append),
    )
    assert 12 < len(rounds) < 2048  # starting every loop afresh takes over 2 ** 12


def test_threads_do_not_disturb_each_other():
    expected = xonnx.optimize(model(SHAPE_CHAIN))
    with ThreadPoolExecutor(4) as pool:
        results = list(
            pool.map(
                lambda n: xonnx.optimize(model(SHAPE_CHAIN), extensions=[wrong_rule()] * (n % 2)), range(32)
            )
        )
    assert all(result == expected for result in results[::2])
    assert all("Exp" not in kinds(result) for result in results[1::2])


def test_a_file_passes_through_without_the_slow_imports(tmp_path):
    script = """import sys, xonnx
xonnx.save(xonnx.optimize(xonnx.load(sys.argv[1])), sys.argv[1])
print(*sorted({"onnx", "ml_dtypes", "networkx", "numba", "onnxruntime"} & set(sys.modules)))"""
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, saved(tmp_path, SHAPE_CHAIN)], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("\n", "")


def test_a_residual_sum_is_not_newly_declared_fusable():
    text = """(float[b, t, 4] x, float[4] g) => (float[b, t, 4] y) %s {
        skip = Exp(x) branch = Sin(skip) total = Add(skip, branch) y = LayerNormalization(total, g) }"""
    for declared, label in (("", "(t)"), ("<float[b, t, 4] skip, float[b, t, 4] branch>", "t")):
        result = xonnx.optimize(model(text % declared))
        assert [sizes(info)[1] for info in result.graph.value_info] == ["t", label, "t"]
        assert xonnx.optimize(result) == result


def test_an_integer_folded_in_an_old_subgraph_can_be_written():
    old = model(
        """(float[2, 3] x, bool c) => (float[?, ?] y) { y = If(c) <
            then_branch = a () => (float[?, ?] p) { t = Transpose(x) s = Shape(x) p = Reshape(t, s) },
            else_branch = b () => (float[?, ?] q) { q = Neg(x) }> }""",
        opset=8,
    )
    old.ir_version = 3
    onnx.checker.check_model(xonnx.optimize(old, check=True), full_check=True)


def test_a_rule_must_return_values():
    extension = xonnx.Extension()
    extension.rewrite("Relu")(lambda op, graph: 3)
    with pytest.raises(RuleError, match="returned int"):
        xonnx.optimize(model(SHAPE_CHAIN), extensions=[extension])
