"""The .mlir reader and writer, and the verifier."""

import io

import numpy as np
import pytest
from format_models import TEXT, annotated
from xdsl.context import Context
from xdsl.dialects.builtin import Builtin
from xdsl.dialects.func import Func
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xonnx import XonnxError
from xonnx.dialects.onnx.dialect import detection_dialect, onnx_dialect
from xonnx.dialects.onnx.operations import ConstantOp
from xonnx.dialects.onnx.style import Style
from xonnx.formats.files import read_bytes
from xonnx.formats.mlir.text import parse_module, print_module
from xonnx.formats.onnx.reader import read_model
from xonnx.formats.onnx.writer import write_model
from xonnx.values.tensor import Tensor


def literal(text):
    return parse_module(f"%0 = onnx.Constant {text}", "t").body.block.first_op.tensor


def function(body, signature="(%x: !t) -> !t"):
    return f"!t = tensor<2xf32>\nfunc.func @f{signature} {{\n{body}\n}}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dense<[0xFF800000, -0.0, 1.5e3]> : tensor<3xf32>", np.float32([-np.inf, -0.0, 1500])),
        ('dense<"0x01000200"> : tensor<2xi16>', np.int16([1, 2])),
        ('dense<"0x0000803F"> : tensor<2xf32>', np.float32([1, 1])),
        ('dense<"0x0501"> : tensor<9xi1>', np.array([1, 0, 1, 0, 0, 0, 0, 0, 1], bool)),
        ("dense<[[true], [false]]> : tensor<2x1xi1>", np.array([[True], [False]])),
        ("dense<[255, -128, 0x7F]> : tensor<3xi8>", np.int8([-1, -128, 127])),
        ("dense<18446744073709551615> : tensor<ui64>", np.uint64(2**64 - 1)),
        ("dense<(1.0, -0.0)> : tensor<1xcomplex<f64>>", np.array([complex(1, -0.0)])),
        ('dense<["0x00", "a>\\22\\n", "é"]> : tensor<3x!onnx.String>', np.array(["0x00", 'a>"\n', "é"])),
        ("dense<[1, // one > none\n 2]> : tensor<2xsi64>", np.int64([1, 2])),
        ("dense<> : tensor<2x0xi32>", np.zeros((2, 0), np.int32)),
        ("sparse<[[0, 1], [1, 0]], [3, 4]> : tensor<2x2xi32>", np.int32([[0, 3], [4, 0]])),
        ("sparse<[[0], [2]], 7> : tensor<3xi32>", np.int32([7, 0, 7])),
        ("sparse<1, 7> : tensor<2x2xi32>", np.int32([[0, 0], [0, 7]])),
        ("sparse<> : tensor<2xi32>", np.int32([0, 0])),
        (
            'dense_resource<k> : tensor<1xi8> {-# dialect_resources: {builtin: {k: "0x0100000009"}} #-}',
            np.int8([9]),
        ),
    ],
)
def test_literals(text, expected):
    assert literal(text) == Tensor.of(expected)
    module = parse_module(f"%0 = onnx.Constant {text}", "t")
    for generic in (False, True):
        assert parse_module(print_module(module, Style(generic)), "t").body.block.first_op.tensor == literal(
            text
        )


@pytest.mark.parametrize("size", [100, 101])
@pytest.mark.parametrize("dtype", "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 c8 c16".split())
def test_random_bits_survive(dtype, size):
    tensor = Tensor.of(np.frombuffer(np.random.default_rng(0).bytes(size * np.dtype(dtype).itemsize), dtype))
    module = parse_module("", "t")
    module.body.block.add_op(ConstantOp.of(tensor))
    assert parse_module(print_module(module), "t").body.block.first_op.tensor == tensor


def test_a_float_whose_shortest_digits_round_twice():
    module = parse_module("%0 = onnx.Constant dense<0x15AE43FD> : tensor<f32>", "t")
    assert bytes(parse_module(print_module(module), "t").body.block.first_op.tensor.raw).hex() == "fd43ae15"


def test_a_splat_is_never_expanded():
    text = "dense<1.0> : tensor<1000000x1000000xf32>"
    body = f"%0 = onnx.Constant {text} return %0 : tensor<1000000x1000000xf32>"
    module = parse_module(
        f'module attributes {{onnx.opsets = {{"" = 17}}}} {{func.func @f() -> {text[13:]} {{{body}}}}}', "t"
    )
    assert text in print_module(module)
    with pytest.raises(XonnxError, match="would take 4000000000000 bytes"):
        write_model(module)


def test_both_forms_hold_the_same():
    module = parse_module(TEXT, "t")
    custom = print_module(module)
    assert "%sum = " in custom
    assert print_module(parse_module(print_module(module, Style(generic=True)), "t")) == custom


def through_stock_xdsl(text, generic):
    context = Context()
    for dialect in (Builtin, Func, onnx_dialect(), detection_dialect()):
        context.load_dialect(dialect)
    module, stream = Parser(context, text).parse_module(), io.StringIO()
    module.verify()
    Printer(stream, print_generic_format=generic).print_op(module)
    return stream.getvalue()


@pytest.mark.parametrize("generic", [False, True])
def test_custom_syntax_survives_stock_xdsl(generic):
    text = TEXT.replace("loc(#later)", "").replace('loc(fused<"why">[#here, "b"])', "")
    for module in (parse_module(text, "t"), read_model(annotated())):
        ours = print_module(module)
        twice = through_stock_xdsl(through_stock_xdsl(ours, generic), generic)
        assert write_model(parse_module(twice, "t")) == write_model(module)


def test_stock_xdsl_verifies_operations():
    with pytest.raises(VerifyException, match="has 1 input, but takes 2"):
        through_stock_xdsl(function('%0 = "onnx.Add"(%x) : (!t) -> !t return %0 : !t'), False)


def test_other_dialects_keep_their_own_literals():
    module = parse_module("%0 = arith.constant dense<[1, 2]> : tensor<2xi32>", "t")
    assert module.body.block.first_op.value.get_values() == (1, 2)


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("  ", "\t").rstrip().encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("utf-32"),
    ],
)
@pytest.mark.parametrize("name", ["m.mlir", "M.MLIR", "m", "m.onnx"])
def test_text_as_editors_save_it(encode, name):
    text = "// modèle\n" + TEXT
    assert print_module(read_bytes(encode(text), name)) == print_module(parse_module(text, "t"))


YIELD = "({ onnx.Yield %x : !t }, { onnx.Yield %x, %x : !t, !t })"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%0 = onnx.Constant dense<[1, 2, 3]> : !t", "has 3 elements"),
        ("%0 = onnx.Constant dense<[[1, 2]]> : !t", "not nested as that shape"),
        ("%0 = onnx.Constant dense<256> : tensor<i8>", "256 is not a value of type i8"),
        ("%0 = onnx.Constant dense<1.5> : tensor<i8>", "1.5 is not a value"),
        ("%0 = onnx.Constant dense<0x1FFFF> : tensor<f16>", "is not a value of type f16"),
        ('%0 = onnx.Constant dense<"0x00"> : tensor<9999999999xf32>', "but 1 are given"),
        ("%0 = onnx.Constant dense<0> : tensor<?xi8>", "static shape"),
        ("%0 = onnx.Constant dense<0> : tensor<99999999999x99999999999xi8>", "past the limit"),
        ("%0 = onnx.Constant sparse<[[2]], [1.0]> : !t", "index outside"),
        ('%0 = onnx.Constant external<v2, "w", 0> : !t', "later version"),
        ("%0 = onnx.Constant {value = dense<0> : tensor<3xi8>} : !t", r"its value is i8\[3\]"),
        ("%0 = onnx.Constant {} : !t", "exactly one value"),
        ("%0 = arith.constant dense<0> : tensor<99999999999xi8>", "at most 2"),
        ("%0 = arith.constant 1 : i99999999999", "integer type has"),
        ('%0 = "onnx.Relu"(%x) {name = "' + "a" * 80, "not closed"),
        ('%0 = "onnx.Relu"(%x) {a = ' + "[" * 5000, "nested deeper"),
        ('"onnx.If"(%x) ({' * 500, "nested deeper"),
        ('%0 = "onnx.Relu"(%x) : (!t) -> tensor<' + "1x" * 50_000 + "f32>", "rank is past the limit"),
        ('%0 = "onnx.Rellu"(%x) : (!t) -> !t', "there is no operation onnx.Rellu"),
        ('%0 = "onnx.Relu"(%0) : (!t) -> !t', "not defined before this use"),
        ('%0 = "onnx.Relu"(%x) {onnx.names = 3} : (!t) -> !t', "onnx.names must be of the form"),
        ('%0 = "onnx.Transpose"(%x) {perm = "a"} : (!t) -> !t', "must be of type ints, but is string"),
        (f'%0 = "onnx.If"(%x) {YIELD} : (!t) -> !t', "else_branch has 2 outputs, but needs 1"),
        (
            '%0 = "onnx.Loop"(%x, %x) ({ onnx.Yield %x : !t }) : (!t, !t) -> !t',
            "body has 0 inputs, but needs 2",
        ),
        ('%0 = "onnx.Call"(%x) {onnx.callee = @g} : (!t) -> !t', "there is no function @g"),
        ("onnx.Return %x : !t", "must be the last"),
    ],
    ids=lambda value: value[:40],
)
def test_errors_name_their_line(line, message):
    with pytest.raises(XonnxError, match=message) as raised:
        parse_module(function(f"  {line}\n  return %x : !t"), "m.mlir", first_line=11)
    assert raised.value.place.startswith("m.mlir:13:")


def test_a_call_of_a_malformed_function():
    text = function("%0 = func.call @g(%x) : (!t) -> !t return %0 : !t")
    with pytest.raises(XonnxError, match="function_type"):
        parse_module(text + '"func.func"() <{sym_name = "g"}> ({}) : () -> ()', "t")


def test_an_unknown_visibility():
    properties = 'sym_name = "g", function_type = () -> (), sym_visibility = "secret"'
    with pytest.raises(XonnxError, match=r"func\.func @g: its sym_visibility must be"):
        parse_module(f'"func.func"() <{{{properties}}}> ({{}}) : () -> ()', "t")


def test_an_operator_that_the_opset_lacks():
    body = 'func.func @f(%x: f32) { %0 = "onnx.Gelu"(%x) : (f32) -> f32 return }'
    with pytest.raises(XonnxError, match=r"needs opset 20 of ai\.onnx, but the model imports 17"):
        parse_module(f'module attributes {{onnx.opsets = {{"" = 17}}}} {{{body}}}', "t")
