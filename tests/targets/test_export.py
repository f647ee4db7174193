"""Text without an opset becomes a valid model that onnxruntime runs, with the results that the text has."""

import numpy as np
import onnx
import onnxruntime
import pytest
from models_in_text import for_onnx

import xonnx
from xonnx.driver.report import Report
from xonnx.formats.mlir.text import parse_module, print_module
from xonnx.formats.onnx.writer import write_model
from xonnx.passes.framework.options import INLINING, SHAPE_INFERENCE, Options
from xonnx.passes.framework.transform import transform
from xonnx.passes.lowering.upgrade import upgrade_opset
from xonnx.runtime.program import Program

CASES = {
    "mixed_versions": """(%x: tensor<2x1x4xf32>) -> tensor<*xf32> {
      %0 = "onnx.ClipV6"(%x) {min = -0.5 : f32} : (tensor<2x1x4xf32>) -> tensor<*xf32>
      %1 = "onnx.PadV2"(%0) {pads = [0, 1, 0, 0, 0, 1], value = 2.0 : f32} : (tensor<*xf32>) -> tensor<*xf32>
      %2 = "onnx.SoftmaxV11"(%1) : (tensor<*xf32>) -> tensor<*xf32>
      %3 = "onnx.ReduceMeanV13"(%2) {axes = [1]} : (tensor<*xf32>) -> tensor<*xf32>
      %4 = "onnx.SqueezeV11"(%3) {axes = [1]} : (tensor<*xf32>) -> tensor<*xf32>
      return %4 : tensor<*xf32>""",
    "deprecated_and_single_result_names": """(%x: tensor<1x1x4x4xf32>, %p: tensor<1xf32>) -> tensor<*xf32> {
      %v = onnx.Constant dense<2.0> : tensor<1xf32>
      %s = onnx.Constant dense<[1.0, 1.0, 2.0, 1.5]> : tensor<4xf32>
      %0 = "onnx.Upsample"(%x, %s) : (tensor<1x1x4x4xf32>, tensor<4xf32>) -> tensor<*xf32>
      %1 = "onnx.MaxPoolSingleOut"(%0) {kernel_shape = [3, 3], note = "x"} : (tensor<*xf32>) -> tensor<*xf32>
      %2 = "onnx.BatchNormalizationInferenceMode"(%1, %p, %p, %p, %v)
        : (tensor<*xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
      onnx.Return %2 : tensor<*xf32>""",
    "sizes": """(%x: tensor<?x3x?xf32>) -> (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) {
      %0 = "onnx.Dim"(%x) {axis = 0 : si64} : (tensor<?x3x?xf32>) -> tensor<1xi64>
      %1 = "onnx.Dim"(%x) {axis = 1 : si64} : (tensor<?x3x?xf32>) -> tensor<1xi64>
      %2 = "onnx.Dim"(%x) {axis = -1 : si64} : (tensor<?x3x?xf32>) -> tensor<1xi64>
      onnx.Return %0, %1, %2 : tensor<1xi64>, tensor<1xi64>, tensor<1xi64>""",
    "batch_first_without_hidden_size": """(%x: tensor<2x5x3xf32>, %w: tensor<1x12x3xf32>,
        %r: tensor<1x12x4xf32>, %h: tensor<2x1x4xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
      %n = "onnx.NoValue"() {value} : () -> none
      %y, %z = "onnx.GRU"(%x, %w, %r, %n, %n, %h) {layout = 1 : si64}
        : (tensor<2x5x3xf32>, tensor<1x12x3xf32>, tensor<1x12x4xf32>, none, none, tensor<2x1x4xf32>)
        -> (tensor<*xf32>, tensor<*xf32>)
      onnx.Return %y, %z : tensor<*xf32>, tensor<*xf32>""",
    "scaler_without_offset": """(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = "onnx.Scaler"(%x) {scale = [2.0 : f32, 3.0 : f32]} : (tensor<2xf32>) -> tensor<2xf32>
      onnx.Return %0 : tensor<2xf32>""",
    "operator_of_a_later_opset": """(%x: tensor<2x4xf32>, %s: tensor<4xf32>) -> tensor<*xf32> {
      %0 = "onnx.RMSNormalization"(%x, %s) : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<*xf32>
      %1 = "onnx.UnsqueezeV11"(%0) {axes = [0]} : (tensor<*xf32>) -> tensor<*xf32>
      onnx.Return %1 : tensor<*xf32>""",
    "last_window_in_the_padding": """(%x: tensor<1x1x2xf32>) -> tensor<*xf32> {
      %0 = "onnx.MaxPoolSingleOut"(%x) {kernel_shape = [1], strides = [2], ceil_mode = 1 : si64}
        : (tensor<1x1x2xf32>) -> tensor<*xf32>
      onnx.Return %0 : tensor<*xf32>""",
    "calls": """(%x: tensor<2x1xf32>) -> tensor<*xf32> {
      %0 = func.call @inner(%x) : (tensor<2x1xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>
    }
    func.func private @inner(%x: tensor<2x1xf32>) -> tensor<*xf32> {
      %0 = "onnx.SqueezeV11"(%x) {axes = [1]} : (tensor<2x1xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>""",
}


def module_of(text):
    return parse_module(f"func.func @main_graph{text}\n}}", "test.mlir")


def exported(module):
    before = print_module(module)
    model = write_model(for_onnx(module))
    assert print_module(module) == before
    onnx.checker.check_model(model, full_check=True)
    return model


def run(model):
    session, random = onnxruntime.InferenceSession(model.SerializeToString()), np.random.default_rng(0)
    shapes = [
        [size if isinstance(size, int) else 4 + axis for axis, size in enumerate(i.shape)]
        for i in session.get_inputs()
    ]
    inputs = [random.standard_normal(shape).astype(np.float32) for shape in shapes]
    return inputs, session.run(None, {info.name: x for info, x in zip(session.get_inputs(), inputs)})


@pytest.mark.parametrize("name", CASES)
def test_the_model_computes_what_the_text_does(name):
    module = module_of(CASES[name])
    inputs, outputs = run(exported(module))
    results = [xonnx.compile(module)(*inputs)]
    if name != "calls":  # the kernels of each node's own version, which no upgrade has touched
        transform(module, Options(frozenset({SHAPE_INFERENCE, INLINING}), report=Report()))
        results.append(Program(module, ())(*inputs))
    for result in results:
        for want, got in zip(outputs, result, strict=True):
            np.testing.assert_allclose(got, want, atol=1e-5, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_a_chosen_opset_gives_the_same_results(name):
    module = module_of(CASES[name])
    _, outputs = run(exported(module))
    upgrade_opset(module, 23)
    for want, got in zip(outputs, run(exported(module))[1], strict=True):
        np.testing.assert_allclose(got, want, atol=1e-6, strict=True)


def test_broadcasting_from_an_axis():
    module = module_of("""(%x: tensor<2x3x4xf32>, %s: tensor<3xf32>) -> tensor<2x3x4xf32> {
      %0 = "onnx.Mul"(%x, %s) {axis = 1 : si64, broadcast = 1 : si64}
        : (tensor<2x3x4xf32>, tensor<3xf32>) -> tensor<2x3x4xf32>
      onnx.Return %0 : tensor<2x3x4xf32>""")
    (x, scale), (y,) = run(exported(module))
    np.testing.assert_array_equal(y, x * scale[:, None])
    np.testing.assert_array_equal(xonnx.compile(module)(x, scale)[0], y)


def test_omitted_results_and_stale_types_are_left_out():
    model = exported(
        module_of("""(%x: tensor<3xf32>) -> (tensor<7xf32>, none) {
      %n = "onnx.NoValue"() {value} : () -> none
      %y, %mask = "onnx.Dropout"(%x, %n, %n) : (tensor<3xf32>, none, none) -> (tensor<7xf32>, none)
      onnx.Return %y, %mask : tensor<7xf32>, none""")
    )
    (output,), (node,) = model.graph.output, model.graph.node
    assert output.type.tensor_type.shape.dim[0].dim_value == 3
    assert (len(node.input), len(node.output)) == (1, 1)


@pytest.mark.parametrize(("element", "opset"), [("f32", 21), ("bf16", 22)])
def test_the_opset_is_raised_only_where_needed(element, opset):
    type_ = f"tensor<2x{element}>"
    text = (
        f'(%x: {type_}) -> {type_} {{\n%0 = "onnx.Sin"(%x) : ({type_}) -> {type_}\nonnx.Return %0 : {type_}'
    )
    assert [entry.version for entry in exported(module_of(text)).opset_import] == [opset]
