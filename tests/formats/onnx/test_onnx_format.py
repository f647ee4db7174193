"""The .onnx reader and writer. These tests need no more than onnx 1.12."""

import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from format_models import (
    BOOL,
    FLOAT,
    INT64,
    MODELS,
    array,
    control_flow,
    info,
    model_of,
    node,
    weighted,
    with_functions,
)
from onnx import TensorProto, helper, numpy_helper

from xonnx import XonnxError
from xonnx.dialects.onnx.functions import main_function
from xonnx.dialects.onnx.operations import ConstantOp
from xonnx.dialects.onnx.style import Style
from xonnx.dialects.onnx.verifier import verify_module
from xonnx.formats.files import read_bytes, read_module, write_module
from xonnx.formats.mlir.text import parse_module, print_module
from xonnx.formats.onnx.reader import read_model
from xonnx.formats.onnx.writer import write_model

X, Y = [info("x", FLOAT, [2])], [info("y", FLOAT, [2])]


def constants(module):
    return [op.tensor for op in module.walk() if isinstance(op, ConstantOp)]


def written(body, signature="(%x: !t) -> !t", attributes='onnx.opsets = {"" = 17}'):
    text = (
        f"!t = tensor<2xf32>\nmodule attributes {{{attributes}}} {{ func.func @main{signature} {{{body}}} }}"
    )
    model = write_model(parse_module(text, "test"))
    onnx.checker.check_model(model, full_check=True)
    return model


def outline(graph):
    return [(entry.op_type, list(entry.input), list(entry.output)) for entry in graph.node]


@pytest.mark.parametrize("make", MODELS)
@pytest.mark.parametrize("through", ["memory", "file", "text", "generic text"])
def test_nothing_is_lost(make, through, tmp_path):
    module = read_model(make())
    verify_module(module)
    if through != "memory":
        path = tmp_path / ("m.onnx" if through == "file" else "m.mlir")
        write_module(module, path, style=Style(generic=through == "generic text"))
        module = read_module(path)
    assert str(write_model(module)) == str(tidied(make()))


def tidied(model):
    """Without the fields that are set but empty, which mean the same as none."""
    for field, value in model.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                tidied(inner)
        elif value == "" and field.name in ("name", "doc_string"):
            model.ClearField(field.name)
    return model


def test_writing_leaves_the_module_alone():
    module = read_model(control_flow())
    before = print_module(module)
    write_model(module)
    assert print_module(module) == before


def test_unknown_fields_are_kept():
    model, newer = weighted(), b"\xfa\x07\x03new"  # field 127
    for message in (
        model,
        model.graph,
        model.graph.node[0],
        model.graph.input[0],
        model.graph.initializer[0],
    ):
        message.MergeFromString(newer)
    again = write_model(parse_module(print_module(read_bytes(model.SerializeToString(), "m")), "m"))
    assert again.SerializeToString().count(newer) == 5


@pytest.mark.parametrize("size", [3, 600])
@pytest.mark.parametrize("dtype", "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 ? c8 c16".split())
def test_typed_fields(dtype, size):
    values = (np.arange(size) - 1).astype(dtype)
    tensor = numpy_helper.from_array(values, "y")
    tensor.ClearField("raw_data")
    if values.dtype.kind in "fc" and dtype != "f2":
        field = tensor.float_data if dtype in ("f4", "c8") else tensor.double_data
        field.extend(values.view(values.real.dtype).tolist())
    else:
        field = {"i8": tensor.int64_data, "u4": tensor.uint64_data, "u8": tensor.uint64_data}.get(
            dtype, tensor.int32_data
        )
        field.extend(map(int, values.view("u2") if dtype == "f2" else values))
    model = model_of([], [], [info("y", tensor.data_type, [size])], [tensor])
    (constant,) = constants(read_bytes(model.SerializeToString(), "m"))
    assert constant.array.dtype == values.dtype
    assert constant.array.tolist() == values.tolist()


def test_unsorted_nodes_are_sorted_with_their_captures():
    branch = helper.make_graph([node("Neg", ["a"], ["r"])], "b", [], [info("r", FLOAT, [2])])
    nodes = [node("Abs", ["b"], ["y"]), node("If", ["c"], ["b"], then_branch=branch, else_branch=branch)]
    model = model_of([*nodes, node("Relu", ["x"], ["a"])], [*X, info("c", BOOL, [])], Y)
    assert [entry.op_type for entry in write_model(read_model(model)).graph.node] == ["Relu", "If", "Abs"]


def test_other_spellings_give_the_clean_model():
    clean = model_of([node("Relu", ["x"], ["y"])], [info("x", FLOAT, [None, None, None])], Y)
    odd = model_of([node("Relu", ["x"], ["y"], domain="ai.onnx")], [info("x", FLOAT, [-1, "?", ""])], Y)
    odd.opset_import[0].domain = "ai.onnx"
    odd.graph.value_info.append(info("gone", FLOAT, [1]))
    assert write_model(read_model(odd)) == clean


def test_a_newer_opset_passes_through():
    model = control_flow()
    model.ir_version, model.opset_import[0].version = 99, 999
    module = read_model(model)
    assert "onnx.Loop" not in print_module(module)
    assert write_model(parse_module(print_module(module), "m")) == tidied(model)


def test_an_initializer_needs_no_opset():
    model = model_of([node("Own", ["w"], ["y"], domain="d")], [], Y, [array("w", [1, 2])], domains=["d"])
    del model.opset_import[0]
    assert write_model(parse_module(print_module(read_model(model)), "m")) == model


def test_no_opset_is_made_up_for_a_standard_operator():
    model = model_of([node("Binarizer", ["x"], ["y"], domain="ai.onnx.ml")], X, Y)
    assert write_model(read_model(model)) == model
    model = model_of([node("Neg", ["x"], ["y"])], X, Y, domains=["d"])
    del model.opset_import[0]
    with pytest.raises(XonnxError, match="no opset is imported"):
        read_model(model)


def test_before_ir_version_4_an_initializer_is_a_constant_and_stays_an_input():
    inputs = [info("w", FLOAT, [2]), *X]
    model = model_of([node("Add", ["x", "w"], ["y"])], inputs, Y, [array("w", [1, 2])], opset=8, ir_version=3)
    module = read_model(model)
    assert len(main_function(module).args) == 1
    assert write_model(module) == model
    model.ir_version = 4
    assert len(main_function(read_model(model)).args) == 2


def test_names_are_made_unique_and_the_interface_keeps_its_own():
    model = written(
        """%a = "onnx.Neg"(%x) {onnx.names = ["out"], onnx_node_name = "n"} : (!t) -> !t
           %b = "onnx.Abs"(%a) {onnx.names = ["in"], onnx_node_name = "n"} : (!t) -> !t
           %c = "onnx.Exp"(%b) {onnx.names = ["c"]} : (!t) -> !t
           onnx.Return %c, %c, %x : !t, !t, !t""",
        '(%x: !t {onnx.name = "in"}) -> (!t {onnx.name = "out"}, !t {onnx.name = "again"}, !t)',
    )
    assert outline(model.graph) == [
        ("Neg", ["in"], ["out_1"]),
        ("Abs", ["out_1"], ["in_1"]),
        ("Exp", ["in_1"], ["out"]),
        ("Identity", ["out"], ["again"]),
        ("Identity", ["in"], ["output_2"]),
    ]
    assert [entry.name for entry in model.graph.node[:2]] == ["n", "n_1"]
    assert model.ir_version == 8


def test_stale_dimension_names_are_dropped():
    model = written(
        """%a = "onnx.Neg"(%x) {onnx.dims = [["n", "7"]]} : (!t) -> tensor<?xf32>
           %b = "onnx.Neg"(%a) {onnx.dims = [["7"]]} : (tensor<?xf32>) -> tensor<?xf32>
           %c = "onnx.Neg"(%b) {onnx.dims = [["n"]]} : (tensor<?xf32>) -> tensor<?xf32>
           %d = "onnx.Cast"(%c) {to = f32} : (tensor<?xf32>) -> !t
           return %d : !t"""
    )
    assert [entry.type.tensor_type.shape.dim[0].dim_param for entry in model.graph.value_info] == [
        "",
        "",
        "n",
    ]
    assert model.graph.node[-1].attribute[0].i == FLOAT


def test_onnxruntime_runs_what_subgraphs_return():
    onnxruntime = pytest.importorskip("onnxruntime")
    model = written(
        """%n = onnx.Constant dense<3> : tensor<i64>
           %go = onnx.Constant dense<true> : tensor<i1>
           %l:4 = "onnx.Loop"(%n, %go, %x) ({
           ^body(%i: tensor<i64>, %c: tensor<i1>, %v: !t):
             %k = onnx.Constant dense<5.0> : !t
             onnx.Yield %go, %k, %i, %v, %k : tensor<i1>, !t, tensor<i64>, !t, !t
           }) : (tensor<i64>, tensor<i1>, !t) -> (!t, tensor<3xi64>, tensor<3x2xf32>, tensor<3x2xf32>)
           %s = "onnx.Scan"(%l#2) ({
           ^body(%row: !t):
             onnx.Yield %row : !t
           }) {num_scan_inputs = 1 : si64} : (tensor<3x2xf32>) -> tensor<3x2xf32>
           %q = "onnx.SequenceConstruct"(%x) : (!t) -> !onnx.Seq<!t>
           onnx.Return %l#1, %s, %q, %q : tensor<3xi64>, tensor<3x2xf32>, !onnx.Seq<!t>, !onnx.Seq<!t>""",
        "(%x: !t) -> (tensor<3xi64>, tensor<3x2xf32>, !onnx.Seq<!t>, !onnx.Seq<!t>)",
        'onnx.opsets = {"" = 12}',
    )
    counts, rows, _, again = onnxruntime.InferenceSession(model.SerializeToString()).run(
        None, {"input_0": np.float32([1, 2])}
    )
    assert counts.tolist() == [0, 1, 2]
    assert rows.tolist() == [[1, 2], [5, 5], [5, 5]]
    assert [item.tolist() for item in again] == [[1, 2]]


def test_a_function_from_text_gets_a_domain_and_constant_nodes():
    model = written(
        """%y = func.call @f(%x) : (!t) -> !t
           return %y : !t }
           func.func private @f(%a: !t) -> !t {
           %k = onnx.Constant dense<1.0> : !t
           return %k : !t"""
    )
    assert [entry.op_type for entry in model.functions[0].node] == ["Constant"]
    assert [(entry.domain, entry.version) for entry in model.opset_import] == [("", 17), ("local", 1)]


@pytest.mark.parametrize(
    ("operation", "attributes", "message"),
    [
        ('"onnx.Neg"(%x)', "", "states no onnx.opsets"),
        ('"onnx.SqueezeV11"(%x)', 'onnx.opsets = {"" = 17}', "must be upgraded"),
        ('"onnx.Dim"(%x) {axis = 0 : si64}', 'onnx.opsets = {"" = 17}', "must be expanded"),
        ('"onnx.Neg"(%x) {flag}', 'onnx.opsets = {"" = 17}', "ONNX cannot hold"),
    ],
)
def test_what_onnx_cannot_say_is_refused(operation, attributes, message):
    with pytest.raises(XonnxError, match=message):
        written(f"%y = {operation} : (!t) -> !t return %y : !t", attributes=attributes)


def recursive():
    model = with_functions()
    model.functions[0].node.append(node("main_graph", ["a"], ["again"], domain="local"))
    return model


def holding(**fields):
    return model_of([], [], Y, [TensorProto(name="y", **fields)])


def nested(depth):
    model = model_of([], [info("c", BOOL, [])], Y)
    graph, leaf = model.graph, helper.make_graph([], "leaf", [], [info("c", BOOL, [])])
    for level in range(depth):
        graph.node.append(node("If", ["c"], [f"y{level or ''}"], else_branch=leaf, then_branch=leaf))
        graph = graph.node[0].attribute[1].g
        graph.output[0].name = f"y{level + 1}" if level + 1 < depth else "c"
    return model


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            model_of([node("Neg", ["y"], ["a"], "p"), node("Neg", ["a"], ["y"], "q")], X, Y),
            r"(?s)cycle.*'p'.*'q'",
        ),
        (model_of([node("Neg", ["lost"], ["y"], "p")], X, Y), r"node 'p' \(Neg\): it reads 'lost'"),
        (model_of([], X, Y), "the output 'y' is no input"),
        (model_of([node("Neg", ["x"], ["y"])] * 2, X, Y), "'y' is defined twice"),
        (model_of([node("Add", ["x"], ["y"])], X, Y), "has 1 input, but takes 2"),
        (model_of([node("Add", ["x", ""], ["y"])], X, Y), r"input 1 \(B\) is required"),
        (model_of([node("Concat", ["x"], ["y"])], X, Y), "axis is required"),
        (model_of([node("Concat", ["x"], ["y"], axis=1.0)], X, Y), "must be of type int, but is float"),
        (model_of([node("If", ["x"], ["y"])], X, Y), "0 regions, but takes 2"),
        (model_of([], [info("y", INT64, [1] * 65)], Y), "rank 65"),
        (recursive(), "recursive"),
        (holding(data_type=FLOAT, dims=[1 << 40], raw_data=bytes(4)), "but 4 are stored"),
        (holding(data_type=FLOAT, dims=[1 << 40]), "but 0 are stored"),
        (holding(data_type=FLOAT, dims=[0, 1 << 62, 4]), "past the limit"),
        (holding(data_type=FLOAT, dims=[-1]), "negative size"),
        (holding(data_type=55), "initializer 'y': 55 is not a known element type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_models_get_a_clear_error(model, message):
    with pytest.raises(XonnxError, match=message) as raised:
        read_bytes(model.SerializeToString(), "m.onnx")
    assert raised.value.place == "m.onnx"


def test_the_limit_on_nesting():
    module = parse_module(print_module(read_bytes(nested(30).SerializeToString(), "m")), "m")
    verify_module(read_bytes(write_model(module).SerializeToString(), "m"))
    for depth in (31, 40):
        with pytest.raises(XonnxError, match="nested deeper"):
            read_bytes(nested(depth).SerializeToString(), "m")


def test_a_name_that_is_not_utf8_is_refused():
    data = model_of([node("Neg", ["x"], ["y"], "name")], X, Y).SerializeToString()
    with pytest.raises(XonnxError, match=r"not UTF-8|corrupt"):
        read_bytes(data.replace(b"name", b"na\xffe"), "m")


def test_every_truncation_is_refused():
    data = control_flow().SerializeToString()
    for length in range(len(data)):
        with pytest.raises(XonnxError):
            read_bytes(data[:length], "m.onnx")


def test_output_is_the_same_in_each_process_and_imports_stay_light(tmp_path):
    script = """
import sys
from xonnx.formats.files import read_module, write_module
write_module(read_module(sys.argv[1]), sys.argv[2] + ".mlir")
write_module(read_module(sys.argv[2] + ".mlir"), sys.argv[2] + ".onnx")
assert not {"onnx", "ml_dtypes", "networkx", "numba"} & set(sys.modules)
"""
    model = with_functions()
    model.graph.initializer.add(name="half", data_type=TensorProto.BFLOAT16, dims=[2], int32_data=[1, 2])
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    for seed in "12":
        command = [sys.executable, "-c", script, tmp_path / "m.onnx", tmp_path / seed]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    for suffix in (".mlir", ".onnx"):
        assert (tmp_path / f"1{suffix}").read_bytes() == (tmp_path / f"2{suffix}").read_bytes()
