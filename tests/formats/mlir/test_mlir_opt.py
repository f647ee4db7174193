"""Our text and MLIR's own tool understand each other."""

import shutil
import subprocess

import numpy as np
import onnx
import pytest
from format_models import annotated

import xonnx
from xonnx.formats.onnx.reader import read_model
from xonnx.formats.onnx.writer import write_model

needs_tool = pytest.mark.skipif(shutil.which("mlir-opt") is None, reason="mlir-opt is not installed")

FOREIGN = [
    "%0 = arith.constant dense<[0xFF800000, 1.0]> : tensor<2xf32>",
    "%0 = arith.constant dense<[0.0, -0.0]> : tensor<2xf16>",
    "%0 = arith.constant dense<0x7FF8000000000001> : vector<4xf64>",
    "%0 = arith.constant dense<[(0x7F800000,-0.0)]> : tensor<1xcomplex<f32>>",
    "func.func private @f(tensor<? x 3 x f32>) -> tensor<* x i64>",
    "func.func private @f() attributes {a.b = dense<[0x7F80, 1.0]> : tensor<2xbf16>}",
]


def mlir_opt(text, *flags):
    done = subprocess.run(
        ["mlir-opt", "--allow-unregistered-dialect", *flags], input=text.encode(), capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def in_order(message):
    """MLIR sorts its dictionaries."""
    for field, value in message.ListFields():
        for inner in ([value] if hasattr(value, "ListFields") else value) if field.message_type else ():
            in_order(inner)
        if field.name in ("attribute", "opset_import", "metadata_props"):
            value.sort(key=lambda entry: entry.SerializeToString())
    return message


def written(module):
    return in_order(write_model(module)).SerializeToString()


def of_every_type():
    rng, tensors = np.random.default_rng(0), []
    for size in (0, 1, 7, 203):
        for name in "f2 f4 f8 i1 i8 u2 u8 c8 ?".split():
            bits = rng.bytes(size * np.dtype(name).itemsize)
            array = np.frombuffer(bits, np.uint8) > 99 if name == "?" else np.frombuffer(bits, name)
            tensors.append(onnx.numpy_helper.from_array(array, f"{name}_{size}"))
    outputs = [onnx.helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors]
    model = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], outputs, tensors))
    onnx.helper.set_model_props(model, {"": "no key", "\0": "an odd key"})
    return model


@pytest.mark.parametrize("make", [annotated, of_every_type])
@pytest.mark.parametrize("through", [str, pytest.param(mlir_opt, marks=needs_tool)])
def test_a_model_comes_back_bit_for_bit(make, through):
    module = read_model(make())
    assert written(xonnx.parse(through(xonnx.to_text(module, generic=True)))) == written(module)


@needs_tool
@pytest.mark.parametrize("text", FOREIGN)
def test_other_dialects_mean_the_same_afterwards(text):
    assert mlir_opt(xonnx.to_text(xonnx.parse(text))) == mlir_opt(text)


@needs_tool
def test_locations_come_back():
    text = """#file = loc("a.py":1:2)
    func.func @f(%x: f32 loc("x")) { return loc(#both) } loc("f"(#file))
    #both = loc(fused<"why">[#file, "b"])"""
    flags = "--mlir-print-debuginfo", "--mlir-print-local-scope"
    ours = mlir_opt(xonnx.to_text(xonnx.parse(text), generic=True, locations=True), *flags)
    assert ours.splitlines()[1:4] == mlir_opt(text, *flags).splitlines()[1:4]


def test_aliases_of_locations_cannot_grow_without_end():
    aliases = "".join(f"#a{n + 1} = loc(fused[#a{n}, #a{n}])\n" for n in range(80))
    module = xonnx.parse(f'#a0 = loc("x")\n{aliases}func.func private @f() loc(#a80)')
    assert len(xonnx.to_text(module, locations=True)) < 10_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#v = dense<0xFF800000> : tensor<f32>\n%0 = onnx.Constant {value = #v} : tensor<f32>", -np.inf),
        ('#v = dense<"a"> : tensor<!onnx.String>\n%0 = onnx.Constant #v', "a"),
        ('%0 = onnx.Constant {value_string = "a" : !onnx.String} : tensor<!onnx.String>', "a"),
        (
            '%0 = onnx.Constant dense<-2> : tensor<si64> %1 = "onnx.Neg"(%0) : (tensor<si64>) -> tensor<si64>',
            -2,
        ),
    ],
)
def test_other_spellings_of_a_constant(text, expected):
    assert xonnx.parse(text).body.block.first_op.tensor.array.item() == expected


def test_a_comment_is_no_part_of_a_location():
    module = xonnx.parse('func.func private @f() loc(fused["a//b", // why (\n"c"] // so)\n)')
    assert 'loc(fused["a//b",  "c"])' in xonnx.to_text(module, locations=True)
