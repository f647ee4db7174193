// RUN: xonnx-opt %s --split-input-file --verify-diagnostics

func.func @too_few_inputs(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{node 'sum' (Add): it has 1 input, but takes 2}}
  %0 = "onnx.Add"(%x) {onnx_node_name = "sum"} : (tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %0 : tensor<2xf32>
}

// -----

func.func @missing_attribute(%x: tensor<2xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{the attribute axis is required, but missing}}
  %0 = "onnx.Concat"(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  onnx.Return %0 : tensor<4xf32>
}

// -----

func.func @cycle() -> tensor<2xf32> {
  // expected-error @+1 {{input 0 is not defined before this use}}
  %0 = "onnx.Neg"(%1) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "onnx.Abs"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %1 : tensor<2xf32>
}

// -----

func.func @loop_yields_no_condition(%n: tensor<i64>, %go: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{body has 1 outputs, but needs 2}}
  %0 = "onnx.Loop"(%n, %go, %x) ({
  ^body(%i: tensor<i64>, %c: tensor<i1>, %v: tensor<f32>):
    onnx.Yield %v : tensor<f32>
  }) : (tensor<i64>, tensor<i1>, tensor<f32>) -> tensor<f32>
  onnx.Return %0 : tensor<f32>
}

// -----

func.func @literal_of_another_shape() {
  // expected-error @+1 {{the literal of i64[2] has 3 elements}}
  %0 = onnx.Constant dense<[1, 2, 3]> : tensor<2xi64>
  onnx.Return
}
