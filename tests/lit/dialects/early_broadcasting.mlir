// RUN: xonnx-opt %s --shape-inference --canonicalize --split-input-file --verify-diagnostics | filecheck %s

// The constant stays second, as only that input broadcasts.
// CHECK-LABEL: @from_an_axis
// CHECK: "onnx.Add"(%a, %b) {{.*}} -> tensor<2x3x4xf32>
// CHECK: "onnx.Less"(%s, %b) {{.*}} -> tensor<2x3x4xi1>
func.func @from_an_axis(%a: tensor<2x3x4xf32>) -> tensor<*xi1> {
  %b = onnx.Constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %s = "onnx.Add"(%a, %b) {broadcast = 1 : si64, axis = 1 : si64} : (tensor<2x3x4xf32>, tensor<3xf32>) -> tensor<*xf32>
  %y = "onnx.Less"(%s, %b) {broadcast = 1 : si64, axis = 1 : si64} : (tensor<*xf32>, tensor<3xf32>) -> tensor<*xi1>
  onnx.Return %y : tensor<*xi1>
}

// -----

func.func @misplaced(%a: tensor<2x3x4xf32>, %b: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{at loc("net.py":4:2): the second input does not broadcast to [4]}}
  %y = "onnx.Mul"(%a, %b) {broadcast = 1 : si64} : (tensor<2x3x4xf32>, tensor<3xf32>) -> tensor<*xf32> loc("net.py":4:2)
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @zero_points_of_a_vector(%a: tensor<32xui8>, %b: tensor<32x64xui8>, %z: tensor<7xui8>) -> tensor<*xi32> {
  // expected-error @+1 {{a_zero_point}}
  %y = "onnx.MatMulInteger"(%a, %b, %z) : (tensor<32xui8>, tensor<32x64xui8>, tensor<7xui8>) -> tensor<*xi32>
  onnx.Return %y : tensor<*xi32>
}
