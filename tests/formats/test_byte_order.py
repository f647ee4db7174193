"""Files are little-endian on every host. The expected bytes are spelt out, so no swap can cancel another."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import xonnx
from xonnx.dialects.onnx.operations import ConstantOp
from xonnx.formats.mlir.text import parse_module
from xonnx.values import dtypes
from xonnx.values.tensor import Tensor

CASES = [
    (dtypes.F32, [1.0, -2.5], "0000803f000020c0"),
    (dtypes.F16, [1.0, -2.5], "003c00c1"),
    (dtypes.F64, [1.0], "000000000000f03f"),
    (dtypes.I16, [258, -2], "0201feff"),
    (dtypes.I64, [258], "0201000000000000"),
    (dtypes.U32, [0x01020304], "04030201"),
    (dtypes.C64, [1 - 2.5j], "0000803f000020c0"),
    (dtypes.BOOL, [True, False], "0100"),
]
each_type = pytest.mark.parametrize(
    ("dtype", "values", "octets"), CASES, ids=[case[0].name for case in CASES]
)


def model_of(nodes, weights, inputs=(), output=TensorProto.FLOAT, opset=17):
    graph = helper.make_graph(
        nodes, "g", list(inputs), [helper.make_tensor_value_info("y", output, None)], weights
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def stored(code, count, octets):
    return TensorProto(name="w", data_type=code, dims=[count], raw_data=bytes.fromhex(octets))


def constants(module):
    return [op.tensor for op in module.walk() if isinstance(op, ConstantOp)]


@each_type
def test_arrays_become_the_same_bytes(dtype, values, octets):
    for order in "<>":
        tensor = Tensor.of(np.array(values, dtype.numpy.newbyteorder(order)))
        assert bytes(tensor.raw).hex() == octets
        assert tensor == Tensor.from_bytes(bytes.fromhex(octets), dtype, [len(values)])


@each_type
def test_a_model_and_its_external_data_are_read_and_folded(dtype, values, octets, tmp_path):
    twice = helper.make_node("Concat", ["w", "w"], ["y"], axis=0)
    inline, external = stored(dtype.code, len(values), octets), stored(dtype.code, len(values), "")
    (tmp_path / "w.bin").write_bytes(bytes.fromhex(octets))
    external.ClearField("raw_data")
    external.data_location = TensorProto.EXTERNAL
    external.external_data.add(key="location", value="w.bin")
    for weight in (inline, external):
        (tmp_path / "m.onnx").write_bytes(model_of([twice], [weight], output=dtype.code).SerializeToString())
        module = xonnx.load(tmp_path / "m.onnx")
        assert constants(module)[0].array.tolist() == values
        xonnx.save(xonnx.optimize(module), tmp_path / "out.onnx", external_data=False)
        assert onnx.load(str(tmp_path / "out.onnx")).graph.initializer[0].raw_data.hex() == octets * 2


def test_typed_fields_are_values_not_bytes():
    half = TensorProto(name="w", data_type=TensorProto.FLOAT16, dims=[2], int32_data=[0x3C00, 0xC100])
    widen = helper.make_node("Cast", ["w"], ["y"], to=TensorProto.FLOAT)
    assert xonnx.optimize(model_of([widen], [half])).graph.initializer[0].raw_data.hex() == "0000803f000020c0"


def test_hex_literals_and_resources():
    text = """func.func @f() -> (tensor<2xf32>, tensor<2xf32>, tensor<2xi16>) {
      %0 = onnx.Constant dense<"0x0000803F000020C0"> : tensor<2xf32>
      %1 = onnx.Constant dense<[0x3F800000, 0xC0200000]> : tensor<2xf32>
      %2 = onnx.Constant dense_resource<blob> : tensor<2xi16>
      onnx.Return %0, %1, %2 : tensor<2xf32>, tensor<2xf32>, tensor<2xi16>
    }
    {-# dialect_resources: { builtin: { blob: "0x020000000201FEFF" } } #-}"""
    assert [t.array.tolist() for t in constants(parse_module(text, "f"))] == [[1, -2.5], [1, -2.5], [258, -2]]


@pytest.mark.parametrize(("code", "count", "octets"), [(22, 3, "2103"), (25, 5, "e401"), (16, 2, "803f20c0")])
def test_packed_and_narrow_types_keep_their_bytes(code, count, octets, tmp_path):
    model = model_of(
        [helper.make_node("Identity", ["w"], ["y"])], [stored(code, count, octets)], output=code, opset=25
    )
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    xonnx.save(xonnx.optimize(xonnx.load(tmp_path / "m.onnx")), tmp_path / "m.mlir")
    assert [bytes(t.raw).hex() for t in constants(xonnx.load(tmp_path / "m.mlir"))] == [octets]


@pytest.mark.parametrize(
    ("source", "target"),
    [(dtypes.F32, dtypes.U32), (dtypes.F64, dtypes.C64), (dtypes.C64, dtypes.I64)],
    ids=str,
)
def test_a_bit_cast_keeps_the_bytes_of_the_file(source, target):
    octets = "0000803f000020c0"
    cast = helper.make_node("BitCast", ["w"], ["y"], to=target.code)
    model = model_of([cast], [stored(source.code, 64 // source.bits, octets)], output=target.code, opset=26)
    assert xonnx.optimize(model).graph.initializer[0].raw_data.hex() == octets


def test_digests_are_the_same_everywhere():
    import hashlib

    expected = hashlib.sha256(b"f32[2]" + bytes.fromhex("0000803f000020c0")).hexdigest()
    assert Tensor.of([1, -2.5], dtypes.F32).digest() == expected


@pytest.mark.parametrize("order", "<>")
def test_inputs_may_be_swapped_and_strided(order):
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [2])
    program = xonnx.compile(
        model_of([helper.make_node("Mul", ["x", "w"], ["y"])], [stored(1, 2, "0000803f000020c0")], [x])
    )
    (y,) = program(np.array([3, 0, 4, 0], f"{order}f4")[::2])
    assert y.tolist() == [3, -10] and y.dtype.isnative
    boxes = np.array([[[0, 0, 2, 2], [0, 0, 2, 1.9], [5, 5, 6, 6]]], f"{order}f4")
    assert xonnx.nms(boxes, np.array([[[0.5, 0.9, 0.7]]], f"{order}f4"), 3, 0.5, 0.0)[:, 2].tolist() == [1, 2]
