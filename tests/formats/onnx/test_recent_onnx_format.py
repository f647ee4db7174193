"""The parts of the formats that need a recent onnx package, or ml_dtypes."""

import numpy as np
import onnx
import pytest
from format_models import FLOAT, annotated, control_flow, info, model_of, node, with_functions
from onnx import helper, numpy_helper

from xonnx import XonnxError
from xonnx.dialects.onnx.operations import ConstantOp
from xonnx.formats.files import read_bytes, read_module, write_module
from xonnx.formats.mlir.text import parse_module, print_module
from xonnx.formats.onnx.reader import read_model
from xonnx.formats.onnx.writer import write_model
from xonnx.values import dtypes

pytest.importorskip("ml_dtypes")


def through_text(model):
    return write_model(parse_module(print_module(read_bytes(model.SerializeToString(), "m")), "m"))


@pytest.mark.parametrize("size", [1, 7, 5001])
@pytest.mark.parametrize("dtype", [dtype for dtype in dtypes.ALL if not dtype.is_native], ids=str)
def test_every_bit_of_the_small_types_survives(dtype, size):
    bits = (
        np.random.default_rng(size)
        .integers(2**dtype.bits, size=size)
        .astype("u2" if dtype.bits > 8 else "u1")
    )
    tensor = numpy_helper.from_array(bits.view(dtype.numpy), "y")
    model = model_of([], [], [info("y", dtype.code, [size])], [tensor])
    assert through_text(model) == model


@pytest.mark.parametrize("dtype", [dtype for dtype in dtypes.ALL if not dtype.is_native], ids=str)
def test_small_types_in_int32_data(dtype):
    values = np.array([1, 1, 1] if dtype.bits == 2 else [1, 2, 4]).astype(dtype.numpy)
    model = model_of([], [], [info("y", dtype.code, [3])], [helper.make_tensor("y", dtype.code, [3], values)])
    (constant,) = [op.tensor for op in read_model(model).walk() if isinstance(op, ConstantOp)]
    assert constant.array.tolist() == values.tolist()


def test_decimals_of_small_floats():
    module = parse_module("%0 = onnx.Constant dense<[1.0, -2.5]> : tensor<2xbf16>", "m")
    assert "dense<[0x3F80, 0xC020]>" in print_module(module)


def test_metadata_everywhere():
    model = annotated()
    graph = model.graph
    for message in (graph, graph.node[1], graph.input[0], graph.value_info[0], *graph.initializer):
        message.metadata_props.add(key="source", value="line 1")
    graph.node[2].metadata_props.extend([onnx.StringStringEntryProto(key="twice", value="")] * 2)
    graph.node[3].device_configurations.add(configuration_id="gpus")
    assert through_text(model) == model


def test_overloads_defaults_and_value_info_of_functions():
    model = with_functions()
    model.ir_version = 10
    model.functions.append(model.functions[0])
    other = model.functions[-1]
    other.overload = model.functions[1].node[-1].overload = "gentle"
    other.ClearField("attribute")
    other.attribute_proto.append(helper.make_attribute("slope", 0.25))
    other.value_info.extend([info("a", FLOAT, ["n"]), info("b", FLOAT, ["n"])])
    other.metadata_props.add(key="k", value="v")
    assert through_text(model) == model


def test_optional_graphs_pass_through():
    change = helper.make_graph(
        [node("Neg", ["s"], ["t"])], "f", [info("s", FLOAT, [1])], [info("t", FLOAT, [1])]
    )
    attention = node("FlexAttention", ["x"] * 3, ["y"], domain="ai.onnx.preview", score_mod=change)
    model = model_of(
        [attention], [info("x", FLOAT, [1])], [info("y", FLOAT, [1])], domains=["ai.onnx.preview"]
    )
    assert through_text(model) == model


def test_onnxtxt(tmp_path):
    write_module(read_model(control_flow()), tmp_path / "m.onnxtxt")
    text = (tmp_path / "m.onnxtxt").read_text()
    assert onnx.printer.to_text(write_model(read_module(tmp_path / "m.onnxtxt"))) + "\n" == text
    windows = ("# a comment\n" + text).replace("\n", "\r\n").encode("utf-16")
    assert print_module(read_bytes(windows, "no suffix")) == print_module(read_bytes(text.encode(), "m"))
    with pytest.raises(XonnxError) as raised:
        read_bytes(text.replace("=>", "=", 1).encode(), "m.onnxtxt")
    assert raised.value.place.startswith("m.onnxtxt:5:")
    with pytest.raises(XonnxError, match="'é', which this syntax allows only within double quotes"):
        read_bytes(text.replace("early", "tété", 1).encode(), "m.onnxtxt")
    with pytest.raises(XonnxError, match="nested deeper"):
        read_bytes(b"<ir_version: 8> g (" + b"seq(" * 100_000, "m.onnxtxt")
