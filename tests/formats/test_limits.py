"""Small models whose analysis could take the machine end at once, with a result or a refusal."""

import numpy as np
import pytest
from models_in_text import kinds, model

import xonnx
from xonnx.formats.onnx.reader import read_model
from xonnx.runtime.program import Program
from xonnx.tools import opt


def chain(head, step, count):
    return model(f"{head} {{ {' '.join(step.format(n=n, next=n + 1) for n in range(count))} }}")


def calls(count, body):
    header = '<domain: "l", opset_import: ["" : 18, "l" : 1]>'
    functions = "".join(f"{header} F{n} (a) => (b) {{ {body.format(next=n + 1)} }}" for n in range(count))
    text = f"(float[2] x) => (float[2] y) {{ y = l.F0(x) }} {functions} {header} F{count} (a) => (b) {{ b = Sin(a) }}"
    return model(text, domains=', "l" : 1')


DOUBLING = "v{next} = Concat<axis = 0>(v{n}, v{n})"


def test_a_constant_that_doubles_stops_being_folded():
    result = xonnx.optimize(chain("() => (float[?] v40) <float[2] v0 = {1, 2}>", DOUBLING, 40))
    assert result.ByteSize() < 1 << 15


def test_a_size_that_cannot_be_written_is_refused():
    with pytest.raises(xonnx.XonnxError, match="must fit 63 bits"):
        xonnx.optimize(chain("(float[2] v0) => (float[?] v80)", DOUBLING, 80))


def test_an_expression_that_squares_becomes_a_symbol():
    step = "s{n} = Shape(v{n}) w{n} = Gather(s{n}, swap) a{n} = Add(w{n}, s{n}) v{next} = Tile(v{n}, a{n})"
    result = xonnx.optimize(chain("(float[n, m] v0) => (float[?, ?] v12) <int64[2] swap = {1, 0}>", step, 12))
    assert kinds(result).count("Tile") == 12
    assert result.ByteSize() < 1 << 14


@pytest.mark.parametrize(
    ("count", "body", "message"),
    [(40, "t = l.F{next}(a) b = l.F{next}(t)", "would add"), (150, "b = l.F{next}(a)", "nested deeper")],
)
def test_runaway_inlining_is_refused(count, body, message):
    with pytest.raises(xonnx.XonnxError, match=message):
        xonnx.optimize(calls(count, body))


@pytest.mark.parametrize(
    ("flags", "can_skip"),
    [("-O -o m.onnx", True), ("-O -o m.tflite", False), ("-o m.py", False), ("-o m.tflite", False)],
)
def test_skipping_is_advised_only_where_it_keeps_the_calls(flags, can_skip, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deep.onnx").write_bytes(calls(150, "b = l.F{next}(a)").SerializeToString())
    assert opt.run(["deep.onnx", *flags.split()]) == 1
    assert ("--skip inline_call" in capsys.readouterr().err) == can_skip
    assert (opt.run(["deep.onnx", *flags.split(), "--skip", "inline_call"]) == 0) == can_skip


def test_a_newer_opset_is_left_alone_with_a_warning():
    with pytest.warns(UserWarning, match="opset 99 of ai.onnx is newer"):
        assert kinds(xonnx.optimize(model("(float[2] x) => (float[2] y) { y = Identity(x) }", 99))) == [
            "Identity"
        ]


def test_calls_too_deep_for_python_are_refused():
    def program(depth):
        return Program(read_model(calls(depth, "b = l.F{next}(a)")))

    assert program(250)(np.float32([0, 1]))[0] == pytest.approx(np.sin([0, 1]))
    with pytest.raises(xonnx.XonnxError, match="601 deep, and the limit for Python is 256"):
        program(600)


def test_calls_that_double_are_not_followed_for_ever():
    result = xonnx.optimize(calls(40, "t = l.F{next}(a) b = l.F{next}(t)"), skip=["inline_call"])
    assert len(result.functions) == 41


def nested_ifs(depth, source, innermost, name="r"):
    """Statements that give `name`0, with `innermost` under so many Ifs that no rule can decide."""
    text = f"{name}{depth} = {innermost}"
    for level in range(depth, 0, -1):
        test = (
            f"limit{level} = Constant<value_float = {level}.0>() flag{level} = Less({source}, limit{level})"
        )
        yes = f"yes () => (float {name}{level}) {{ {text} }}"
        no = f"no () => (float other{level}) {{ other{level} = Neg({source}) }}"
        text = f"{test} {name}{level - 1} = If(flag{level}) <then_branch = {yes}, else_branch = {no}>"
    return text


@pytest.mark.parametrize("depth", [31, 32, 50])
def test_text_with_too_deep_subgraphs_names_the_limit(depth, tmp_path):
    text = f"m (float x) => (float r0) {{ {nested_ifs(depth, 'x', 'Sin(x)')} }}"
    (tmp_path / "m.onnxtxt").write_text('<ir_version: 9, opset_import: ["" : 18]>' + text)
    with pytest.raises(xonnx.XonnxError, match="deeper than the limit of 30"):
        xonnx.load(tmp_path / "m.onnxtxt")


def test_a_call_stays_where_its_subgraphs_would_nest_too_deeply():
    header = '<domain: "l", opset_import: ["" : 18, "l" : 1]>'
    functions = "".join(
        f"{header} F{n} (a) => (r0) {{ {nested_ifs(20, 'a', f'l.F{n + 1}(a)' if n < 9 else 'Sin(a)')} }}"
        for n in range(10)
    )
    result = xonnx.optimize(
        model(f"(float x) => (float y) {{ y = l.F0(x) }} {functions}", domains=', "l" : 1')
    )
    assert [function.name for function in result.functions] == [f"F{n}" for n in range(1, 10)]
    assert xonnx.compile(result)(np.float32(0.5))[0] == pytest.approx(np.sin(0.5))


def test_a_rank_that_doubles_becomes_unknown():
    result = xonnx.optimize(chain("(int64[1, 1] v0) => (int64[] v40)", "v{next} = Gather(v{n}, v{n})", 40))
    assert max(len(info.type.tensor_type.shape.dim) for info in result.graph.value_info) <= 64
    assert xonnx.optimize(result) == result


def test_a_size_formula_that_nests_becomes_a_symbol():
    head = "(float[n] v0) => (float[?] v260) <int64[2] ends = {1, 1}, int64[1] from = {3}, int64[1] to = {1000000}>"
    result = xonnx.optimize(chain(head, "p{n} = Pad(v{n}, ends) v{next} = Slice(p{n}, from, to)", 260))
    assert kinds(result).count("Pad") == 260


def test_a_long_chain_of_expands_is_not_followed_to_its_end():
    steps = " ".join(f"v{n + 1} = Expand(v{n}, shape)" for n in range(1200))
    text = f"(float[n] v0, int64[1] shape) => (float[?] y) {{ {steps} y = Mul(v1200, v0) }}"
    assert kinds(xonnx.optimize(model(text)))[-1] == "Mul"
