"""Small models whose analysis could take the machine end at once, with a result or a refusal."""

import pytest
from models_in_text import kinds, model

import xonnx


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


def test_a_newer_opset_is_left_alone_with_a_warning():
    with pytest.warns(UserWarning, match="opset 99 of ai.onnx is newer"):
        assert kinds(xonnx.optimize(model("(float[2] x) => (float[2] y) { y = Identity(x) }", 99))) == [
            "Identity"
        ]
