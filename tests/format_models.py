"""Models that hold everything the formats must keep. The fuzzer starts from them too."""

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
info, node = helper.make_tensor_value_info, helper.make_node


def array(name, values, dtype=np.float32):
    return numpy_helper.from_array(np.array(values, dtype), name)


def model_of(nodes, inputs, outputs, initializers=(), *, opset=17, ir_version=8, domains=(), **graph):
    opsets = [helper.make_opsetid("", opset), *(helper.make_opsetid(domain, 1) for domain in domains)]
    graph = helper.make_graph(nodes, "g", inputs, outputs, list(initializers), **graph)
    return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)


def weighted(size=1024, start=0):
    weights = [array("w", np.arange(start, start + size)), array("b", np.arange(size) / 7)]
    nodes = [node("Mul", ["x", "w"], ["p"]), node("Add", ["p", "b"], ["y"])]
    return model_of(nodes, [info("x", FLOAT, [size])], [info("y", FLOAT, [size])], weights)


def control_flow():
    def branch(name, operator):
        return helper.make_graph([node(operator, ["v", "x"], ["r"])], name, [], [info("r", FLOAT, ["n"])])

    body = helper.make_graph(
        [
            node("Less", ["i", "two"], ["early"]),
            node(
                "If",
                ["early"],
                ["next"],
                then_branch=branch("then", "Add"),
                else_branch=branch("else", "Mul"),
            ),
            node("Neg", ["next"], ["trace"]),
        ],
        "body",
        [info("i", INT64, []), info("go", BOOL, []), info("v", FLOAT, ["n"])],
        [info("go", BOOL, []), info("next", FLOAT, ["n"]), info("trace", FLOAT, ["n"])],
        [array("two", 2, np.int64)],
    )
    body.node[1].attribute.sort(key=lambda attribute: attribute.name != "then_branch")
    return model_of(
        [node("Loop", ["count", "", "x"], ["y", "all"], name="loop", body=body)],
        [info("count", INT64, []), info("x", FLOAT, ["n"])],
        [info("y", FLOAT, ["n"]), info("all", FLOAT, [None, "n"])],
    )


def annotated():
    """Every place that takes a doc string or a denotation has one, and the names are awkward."""
    x = info(
        'entrée/"0"\n',
        FLOAT,
        ["批, size", None, 3],
        "an input",
        ["DATA_BATCH", "DATA_FEATURE", "DATA_CHANNEL"],
    )
    x.type.denotation = "IMAGE"
    scale, low = array("scale", [2, -0.0, np.inf]), array("low", -np.inf)
    low.doc_string = "a bound"
    constant = node("Constant", [], ["one"], name="c", value=array("inner", [1.5]))
    clip = node("Clip", ["scaled", "low", ""], ["clipped"], name="clip\\1", doc_string="a node")
    leaky = node("LeakyRelu", ["sum"], ["y"], alpha=0.1)
    leaky.attribute[0].doc_string = "an attribute"
    model = model_of(
        [
            constant,
            node("Mul", [x.name, "scale"], ["scaled"]),
            clip,
            node("Add", ["clipped", "one"], ["sum"]),
            leaky,
        ],
        [x, info("scale", FLOAT, [3]), info("unused", INT64, [0])],
        [info("y", FLOAT, ["批, size", "rows", 3], "an output")],
        [scale, low],
        doc_string="a graph",
        value_info=[info("scaled", FLOAT, ["批, size", None, 3], "a value")],
    )
    model.producer_name, model.producer_version, model.domain, model.model_version = "p", "1.2", "org.x", 7
    model.doc_string = "two\nlines"
    helper.set_model_props(model, {"author": "é", "": "<b>"})
    model.training_info.add().algorithm.name = "step"
    model.graph.quantization_annotation.add(tensor_name="sum")
    return model


def foreign():
    """Operators, attributes and types that only pass through."""
    tensor = helper.make_tensor_type_proto(FLOAT, ["k", 2])
    sparse = helper.make_sparse_tensor(array("s", [5, -0.0]), array("", [1, 4], np.int64), [2, 3])
    sparse.indices.ClearField("name")
    graph = helper.make_graph([node("Neg", ["x"], ["z"])], "inner", [], [info("z", FLOAT, [2, 3])])
    custom = node(
        "Strange", ["x", "s", "table"], ["y", "", "w"], domain="org.x", function_name="mine", data=b"\xff\0",
        floats=[np.nan, -0.0], names=["a", "é"], one=graph, several=[graph, graph], sparse=sparse, tp=tensor,
        tensors=[array("t", [np.nan]), array("u", [True], bool)], **{"dotted.name": 1},
    )  # fmt: skip
    custom.attribute.add(name="nothing", type=AttributeProto.FLOATS)
    custom.attribute.sort(key=lambda attribute: attribute.name in ("one", "several"))
    table, opaque = helper.make_empty_tensor_value_info("table"), helper.make_empty_tensor_value_info("w")
    table.type.map_type.key_type = TensorProto.STRING
    table.type.map_type.value_type.CopyFrom(tensor)
    opaque.type.opaque_type.domain, opaque.type.opaque_type.name = "org.x", "Thing"
    optional = helper.make_optional_type_proto(helper.make_sequence_type_proto(tensor))
    return model_of(
        [custom, node("Gelu", ["x"], ["later"])],
        [info("x", FLOAT, [2, 3]), table, helper.make_sparse_tensor_value_info("thin", FLOAT, [4])],
        [helper.make_value_info("y", optional), opaque, info("later", FLOAT, None)],
        domains=["org.x"],
        sparse_initializer=[sparse],
    )


def with_functions():
    leaky = node("LeakyRelu", ["a"], ["b"])
    leaky.attribute.add(name="alpha", ref_attr_name="slope", type=AttributeProto.FLOAT)
    call = node("Leaky", ["shifted"], ["b"], domain="local", slope=0.5)
    shift = [node("Constant", [], ["k"], value_floats=[1.0]), node("Add", ["a", "k"], ["shifted"]), call]
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]
    model = model_of(
        [node("main_graph", ["x"], ["y"], domain="local")],
        [info("x", FLOAT, [2])],
        [info("y", FLOAT, [2])],
        domains=["local"],
    )
    model.functions.append(
        helper.make_function("local", "Leaky", ["a"], ["b"], [leaky], opsets[:1], ["slope"])
    )
    model.functions.append(helper.make_function("local", "main_graph", ["a"], ["b"], shift, opsets))
    model.functions[0].doc_string = "a function"
    return model


MODELS = (weighted, control_flow, annotated, foreign, with_functions)

TEXT = r"""#here = loc("a.py":1:2)
!row = tensor<2xf32>
module attributes {onnx.opsets = {"" = 21}} {
  func.func @main_graph(%x: !row {onnx.name = "x", onnx.dim_params = "0:n"} loc(#later), %c: tensor<i1>)
      -> (tensor<*xf32> {onnx.name = "y"}, !onnx.Seq<tensor<2xf32>>) {
    %a = onnx.Constant dense<[0xFF800000, -0.0]> : !row loc(fused<"why">[#here, "b"])
    %b = onnx.Constant dense<"0x0000803F00000040"> : tensor<2xf32>
    %s = onnx.Constant sparse<[[0, 1], [1, 0]], [1.5, 2.5]> : tensor<2x2xf32>
    %r = onnx.Constant dense_resource<blob> : tensor<2xi32>
    %t = onnx.Constant dense<["a", "\C3\A9\22"]> : tensor<2x!onnx.String>
    %z = "onnx.Constant"() {value = dense<(1.0,2.0)> : tensor<1xcomplex<f32>>} : () -> tensor<1xcomplex<f32>>
    %q = onnx.Constant dense<[[-8, 7, 1]]> : tensor<1x3xi4>
    %n = onnx.Constant {value_ints = [2]} : tensor<1xi64>
    %f = onnx.ConstantOfShape(%n) {value = dense<0x7FC00000> : tensor<1xf32>} : (tensor<1xi64>) -> !row
    %none = "onnx.NoValue"() {value} : () -> none
    %k = "onnx.Clip"(%x, %none, %none) : (!row, none, none) -> tensor<2xf32, #onnx.layout<{dataLayout = "N"}>>
    %h = "onnx.Cast"(%x) {to = bf16, saturate = 1 : si64} : (!row) -> tensor<?xbf16>
    %y = "onnx.If"(%c) ({
      %sum = "onnx.Add"(%x, %a) {onnx_node_name = "add"} : (!row, !row) -> !row
      onnx.Yield %sum : !row
    }, {
      "onnx.Yield"(%b) : (!row) -> ()
    }) : (tensor<i1>) -> !row
    %all = "onnx.SequenceConstruct"(%y, %f) : (!row, !row) -> !onnx.Seq<tensor<2xf32>>
    %w = func.call @twice(%y) : (!row) -> !row
    onnx.Return %w, %all : !row, !onnx.Seq<tensor<2xf32>>
  }
  func.func private @twice(%v: !row) -> !row {
    %0 = "onnx.LeakyRelu"(%v) <{alpha = 0xFF800000 : f32}> : (!row) -> !row
    return %0 : !row
  }
  "onnx.EntryPoint"() {func = @main_graph} : () -> ()
}
#later = loc(unknown)
{-# dialect_resources: {builtin: {blob: "0x040000000700000008000000"}} #-}
"""
