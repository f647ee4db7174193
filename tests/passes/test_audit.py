"""A user's rule, pattern or kernel that breaks the IR is an error that names it."""

import subprocess
import sys

import numpy as np
import pytest
from models_in_text import kinds, model, saved
from xdsl.dialects import arith
from xdsl.pattern_rewriter import RewritePattern
from xdsl.rewriter import InsertPoint

import xonnx
from xonnx.dialects.onnx.operations import class_of_kind
from xonnx.formats.mlir.text import parse_module
from xonnx.passes.framework.audit import invariants
from xonnx.tools import opt, run
from xonnx.values import fact

CHAIN = "(float[2,3] x) => (float[2,3] y, float[2,3] z) { a = Tanh(x) y = Neg(a) b = Cos(x) z = Abs(b) }"
BRANCHES = """(bool c, float[2] x) => (float[2] y) { y = If(c) <
    then_branch = t () => (float[2] p) { p = Cos(x) }, else_branch = e () => (float[2] q) { q = Abs(x) }> }"""
ARITHMETIC = """func.func @f(%a: i16, %b: i16) -> i16 {
  %0 = arith.xori %a, %b : i16
  %1 = arith.andi %0, %b : i16
  return %1 : i16
}"""


def with_rule(kind, body):
    extension = xonnx.Extension()

    @extension.rewrite(kind)
    def culprit(op, graph):
        return body(op, graph)

    return [extension]


def with_pattern(kind, body):
    class Culprit(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            body(op, rewriter)

    extension = xonnx.Extension()
    extension.add_pattern(Culprit(), kind)
    return [extension]


def node(kind, *operands, **attributes):
    return class_of_kind(kind).create(operands=operands, result_types=[operands[0].type], **attributes)


def replace_and_decline(op, graph):
    graph.replace(op.results[0], graph.emit("Sin", op.operands[0]))


BROKEN_RULES = {
    "of type f32.2, 3. by one of type f16": lambda op, g: g.emit("Cast", op.operands[0], to=10),
    "by one of type f32.3, 2.": lambda op, g: g.emit("Transpose", op.operands[0]),
    "by one of type f32.1, 2, 3.": lambda op, g: g.emit("Unsqueeze", op.operands[0], axes=[0]),
    "by one of type sequence": lambda op, g: g.emit("SequenceConstruct", op.operands[0]),
    "by one of type i1": lambda op, g: g.insert_unvisited(node("IsNaN", op.operands[0])).results,
    "is its own result": lambda op, g: g.emit("Abs", op.results[0]),
    "which stands after it": lambda op, g: g.users(op.operands[0])[-1].results,
    "never inserted": lambda op, g: node("Sin", op.operands[0]).results,
    "was erased": replace_and_decline,
    "it has 1 input, but takes 2": lambda op, g: g.insert_unvisited(node("Add", op.operands[0])).results,
}


@pytest.mark.parametrize("entry", [xonnx.optimize, xonnx.compile])
@pytest.mark.parametrize("message", BROKEN_RULES)
def test_a_broken_rule_is_named(entry, message):
    with pytest.raises(xonnx.XonnxError, match=rf"\(Tanh\): the rule culprit broke the IR: .*{message}"):
        entry(model(CHAIN), extensions=with_rule("Tanh", BROKEN_RULES[message]))


def test_a_value_cannot_leave_its_region():
    extensions = with_rule("If", lambda op, graph: op.regions[1].block.last_op.operands)
    with pytest.raises(xonnx.XonnxError, match="culprit broke the IR"):
        xonnx.optimize(model(BRANCHES), extensions=extensions)


def test_a_better_known_shape_is_allowed_and_its_reader_names_the_rule():
    extensions = with_rule("Reshape", lambda op, graph: op.operands[0])
    text = (
        "(float[2,3] x, int64[2] s, float[{},4] w) => (float[?,4] y) {{ r = Reshape(x, s) y = MatMul(r, w) }}"
    )
    assert kinds(xonnx.optimize(model(text.format(3)), extensions=extensions)) == ["MatMul"]
    with pytest.raises(xonnx.XonnxError, match="the rule culprit made this node, or one of its inputs"):
        xonnx.optimize(model(text.format(2)), extensions=extensions)


def insert_too_late(op, rewriter):
    late = rewriter.insert(arith.AddiOp(*op.operands), InsertPoint.after(op.next_op))
    rewriter.replace(op, [], late.results)


BROKEN_PATTERNS = {
    "was erased": lambda op, rewriter: rewriter.erase(op, safe_erase=False),
    "has no terminator": lambda op, rewriter: rewriter.erase(op.parent.last_op),
    "arith.mulf is malformed": lambda op, rewriter: rewriter.replace(op, arith.MulfOp(*op.operands)),
    "arith.andi is malformed": lambda op, rw: rw.replace(op, arith.ConstantOp.from_int_and_width(1, 8)),
    "which stands after it": insert_too_late,
}


@pytest.mark.parametrize("message", BROKEN_PATTERNS)
def test_a_broken_pattern_is_named(message):
    extensions = with_pattern("arith.xori", BROKEN_PATTERNS[message])
    with pytest.raises(xonnx.XonnxError, match=f"the rule Culprit broke the IR: .*{message}"):
        xonnx.optimize(parse_module(ARITHMETIC, "f.mlir"), extensions=extensions)


def test_a_pattern_on_nodes_is_held_to_their_facts():
    def use(kind):
        return with_pattern("Tanh", lambda op, rewriter: rewriter.replace(op, node(kind, op.operands[0])))

    assert kinds(xonnx.optimize(model(CHAIN), extensions=use("Sin")))[0] == "Sin"
    with pytest.raises(xonnx.XonnxError, match="Culprit broke the IR: it replaced a value of type"):
        xonnx.optimize(model(CHAIN), extensions=use("Transpose"))


@pytest.mark.parametrize("kernel", [lambda x: x[1:], lambda x: x.astype(np.float64)])
def test_a_kernel_that_contradicts_its_shape_rule_is_not_folded(kernel):
    extension = xonnx.Extension()
    extension.shape_rule("com.example.Same")(lambda x: fact.tensor(x.dtype, x.dims))
    extension.kernel("com.example.Same")(kernel)
    text = "() => (float[3] y) <float[3] k = {1, 2, 3}> { y = com.example.Same(k) }"
    with pytest.raises(
        xonnx.XonnxError, match=r"kernel of com\.example\.Same gives .* shape rule gives f32\[3\]"
    ):
        xonnx.optimize(model(text, domains=', "com.example" : 1'), extensions=[extension])


def test_the_tools_name_the_rule_and_write_nothing(tmp_path, capfd):
    plug_in, output = tmp_path / "plug_in.py", tmp_path / "out.npz"
    plug_in.write_text(
        "import xonnx\nextension = xonnx.Extension()\n@extension.rewrite('Tanh')\n"
        "def culprit(op, graph):\n    return graph.emit('IsNaN', op.operands[0])\n"
    )
    np.savez(tmp_path / "in.npz", x=np.ones((2, 3), "f4"))
    common = [saved(tmp_path, CHAIN), "--load", str(plug_in), "-o", str(output)]
    for tool, words in ((opt, [*common, "-O"]), (run, [*common, "-i", str(tmp_path / "in.npz")])):
        assert tool.run(words) == 1
        assert "the rule culprit broke the IR" in capfd.readouterr().err and not output.exists()


def test_the_cost_follows_the_change_even_beside_a_wide_reader(monkeypatch):
    looked_at, original = [], invariants._why_unavailable
    monkeypatch.setattr(
        invariants, "_why_unavailable", lambda *given: looked_at.append(0) or original(*given)
    )
    names = [f"v{index}" for index in range(200)]
    nodes = " ".join(f"{name} = Tanh({source})" for name, source in zip(names, ["x", *names]))
    text = f"(float[2] x) => (float[400] y) {{ {nodes} y = Concat<axis = 0>({', '.join(names)}) }}"
    xonnx.optimize(model(text), extensions=with_rule("Tanh", lambda op, g: g.emit("Sin", op.operands[0])))
    assert 200 <= len(looked_at) <= 4 * 200


def test_a_run_without_extensions_imports_no_check(tmp_path):
    script = (
        "import sys, xonnx; xonnx.optimize(xonnx.load(sys.argv[1]));"
        "sys.exit(any(name.startswith(('xonnx.passes.framework.audit', 'xonnx.verify')) for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-P", "-c", script, saved(tmp_path, CHAIN)]).returncode == 0
