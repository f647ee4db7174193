"""The StableHLO file as users meet it: its form, its refusals, `--check`, and calling it from jax."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from models_in_text import SHAPE_CHAIN, model, saved
from xla_models import exported, in_xla

import xonnx
from xonnx.targets.stablehlo import table
from xonnx.targets.stablehlo.signature import signature_of
from xonnx.tools import opt

SUM = "(float[n] a, float[n] b) => (float[n] y) { [plus] y = Add(a, b) }"


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def refusal(text, tmp_path, **options):
    with pytest.raises(xonnx.XonnxError) as caught:
        exported(model(text, **options), tmp_path)
    assert not (tmp_path / "model.mlir").exists()
    return str(caught.value)


def test_the_interface_keeps_names_and_unknown_sizes(tmp_path):
    text = exported(model(SHAPE_CHAIN), tmp_path, optimize=True).read_text()
    assert (
        'func.func public @main(%0: tensor<?x?x6xf32> {onnx.name = "x"}) -> (tensor<?x?x3x2xf32> {onnx.name = "y"})'
        in text
    )


def test_names_stay_text(jax, tmp_path):
    proto, name = model(SUM), 'a"}) {0} \\ é\n'
    proto.graph.input[0].name = proto.graph.node[0].input[0] = proto.graph.node[0].name = name
    path = exported(proto, tmp_path)
    assert signature_of(path.read_text()).inputs[0].name == name
    assert xonnx.jax_function(path)(**{name: [1.0], "b": [2.0]})[0].tolist() == [3]


def test_sizes_of_one_name_broadcast_or_fail_by_name(jax, tmp_path):
    run = in_xla(exported(model(SUM), tmp_path))
    assert run(np.float32([1]), np.float32([1, 2]))[0].tolist() == [2, 3]
    with pytest.raises(xonnx.XonnxError, match=r"node 'plus' \(Add\): a size of 2 does not broadcast to 3"):
        run(np.ones(3, "f4"), np.ones(2, "f4"))


def test_sizes_that_an_operator_forces_are_asserted(jax, tmp_path):
    run = in_xla(exported(model("(float[2,k] a, float[j,2] b) => (y) { y = MatMul(a, b) }"), tmp_path))
    with pytest.raises(xonnx.XonnxError, match="input 'b': a size is 4, but must be 3"):
        run(np.ones((2, 3), "f4"), np.ones((4, 2), "f4"))


def test_a_long_chain_of_broadcasts_keeps_its_size(jax, tmp_path):
    inputs = ", ".join(f"float[?] x{index}" for index in range(70))
    nodes = " ".join(f"s{index} = Add(s{index - 1}, x{index})" for index in range(1, 70))
    path = exported(model(f"({inputs}) => (s69) {{ s0 = Neg(x0) {nodes} }}"), tmp_path)
    assert in_xla(path)(*[np.ones(1, "f4")] * 69, np.float32([1, 2]))[0].tolist() == [68, 69]


@pytest.mark.parametrize(
    "dtype", [bool, np.uint64, np.float16, np.float64, ml_dtypes.bfloat16, ml_dtypes.int4]
)
@pytest.mark.parametrize("size", [0, 1, 3, 20])
def test_constants_keep_their_bits(jax, dtype, size, tmp_path):
    from jax.interpreters.mlir import ir, make_ir_context

    values = (np.arange(size) * 0.7 % 7 + 0.1 * (dtype is not bool)).astype(dtype)
    proto = model("() => (y) { y = Identity(w) }", opset=21)
    proto.graph.initializer.append(onnx.numpy_helper.from_array(values, "w"))
    path = exported(proto, tmp_path)
    with make_ir_context():
        ir.Module.parse(path.read_text())
    if size == 20:
        assert in_xla(path)()[0].tobytes() == values.tobytes()


def test_an_input_with_a_default_becomes_a_constant(tmp_path):
    path = exported(
        model("(float[2] x, float[2] w) => (y) <float[2] w = {1, 2}> { y = Add(x, w) }"), tmp_path
    )
    assert [port.name for port in signature_of(path.read_text()).inputs] == ["x"]


def test_check_leaves_such_an_input_alone(jax, tmp_path):
    source = saved(
        tmp_path, "(float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"
    )
    assert opt.run([source, "--target", "stablehlo", "--check", "-o", str(tmp_path / "out.mlir")]) == 0


def test_one_error_lists_each_cause_and_no_consequence(tmp_path):
    text = """(float[n] x, int64[1] shape, string[2] words) => (a, b, c) {
        [keep] i = NonZero(x) [after] a = Neg(i) [grow] b = Expand(x, shape) [odd] c = com.example.Odd(x) }"""
    assert refusal(text, tmp_path, domains=', "com.example" : 1').splitlines() == [
        "4 nodes cannot be written for the target stablehlo",
        "  node 'keep' (NonZero): its size depends on data",
        "  node 'odd' (com.example.Odd): there is no lowering for this operator",
        "  input 'words': the target has no tensors of type string",
        "  node 'grow' (Expand): its size depends on data",
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (
            "y = If(c) <then_branch = t () => (a) { a = Neg(x) },"
            "else_branch = e () => (b) { b = Concat<axis = 0>(x, x) }>",
            "its branches give different sizes",
        ),
        (
            "y = Loop(k, , x) <body = b (int64 i, bool g, float[?] a) => (h, b)"
            "{ h = Identity(g) b = Concat<axis = 0>(a, x) }>",
            "changes from trip to trip",
        ),
        (
            'y = Loop(k, "") <body = b (int64 i, bool g) => (h, b) { h = Identity(g) b = Neg(x) }>',
            "its trip count depends on data",
        ),
        ("y = CumSum(x, k)", "its input axis is not constant"),
        ("y = SequenceConstruct(x)", "XLA has no sequences"),
    ],
)
def test_refusals_give_the_reason(body, reason, tmp_path):
    assert reason in refusal(f"(float[n] x, bool c, int64 k) => (y) {{ {body} }}", tmp_path)


def test_check_passes_and_catches_a_wrong_lowering(jax, tmp_path, capfd, monkeypatch):
    words = [
        saved(tmp_path, SHAPE_CHAIN),
        "-O",
        "--target",
        "stablehlo",
        "--check",
        "-o",
        str(tmp_path / "out.mlir"),
    ]
    assert opt.run(words) == 0
    assert "XLA" in capfd.readouterr().err
    monkeypatch.setitem(table.LOWERINGS, "Relu", lambda node, x: x)
    assert opt.run(words) == 1


def test_the_function_works_under_jit(jax, tmp_path):
    text = "(float[n,3] x, int64[n] i) => (y, best) { y = Gather(x, i) best = ArgMax<axis = 1, keepdims = 0>(y) }"
    function = xonnx.jax_function(exported(model(text), tmp_path))
    twice = jax.jit(lambda x, i: function(function(x, i=i)[0] * 2, i))
    for batch in (1, 4):
        x, i = np.random.default_rng(0).random((batch, 3), "f4"), np.arange(batch)[::-1]
        y, best = twice(x, i)
        assert np.array_equal(y, 2 * x) and np.array_equal(best, x.argmax(1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1.0],), "the model's inputs are 'a', 'b', but it was given 1 by position"),
        (([[1.0]], [1.0]), r"input 'a' has the shape \[1, 1\], but must have \[None\]"),
        (([1j], [1.0]), "input 'a' is complex64, but must be float32"),
    ],
)
def test_the_function_names_a_wrong_argument(jax, arguments, message, tmp_path):
    with pytest.raises(xonnx.XonnxError, match=message):
        xonnx.jax_function(exported(model(SUM), tmp_path))(*arguments)


@pytest.mark.parametrize("name", ["model.onnx", "own.mlir"])
def test_another_file_is_named_as_such(jax, name, tmp_path):
    xonnx.save(xonnx.load(saved(tmp_path, SUM)), tmp_path / "own.mlir")
    with pytest.raises(xonnx.XonnxError, match=f"{name}: the file is not xonnx's StableHLO"):
        xonnx.jax_function(tmp_path / name)
