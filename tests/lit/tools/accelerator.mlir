// RUN: xonnx-opt %s --load %S/../../../examples/accelerator.py -O --target npu --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: @two_layers
// CHECK: %h = "npu.dense"(%x, %w, %b) {{.*}} -> tensor<?x5x2xf32>
// CHECK: %r = "npu.ramp"(%h,
// CHECK: "onnx.Transpose"(%r)
// CHECK: %y = "npu.ramp"
// CHECK-NEXT: onnx.Return %y
func.func @two_layers(%x: tensor<?x5x3xf32>) -> tensor<?x2x5xf32> {
  %w = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %b = onnx.Constant dense<[0.5, -0.5]> : tensor<2xf32>
  %p = "onnx.MatMul"(%x, %w) : (tensor<?x5x3xf32>, tensor<3x2xf32>) -> tensor<?x5x2xf32>
  %h = "onnx.Add"(%b, %p) : (tensor<2xf32>, tensor<?x5x2xf32>) -> tensor<?x5x2xf32>
  %r = "onnx.Relu"(%h) : (tensor<?x5x2xf32>) -> tensor<?x5x2xf32>
  %t = "onnx.Transpose"(%r) {perm = [0, 2, 1]} : (tensor<?x5x2xf32>) -> tensor<?x2x5xf32>
  %y = "onnx.HardSigmoid"(%t) : (tensor<?x2x5xf32>) -> tensor<?x2x5xf32>
  onnx.Return %y : tensor<?x2x5xf32>
}

// -----

// expected-error @unknown {{2 nodes cannot be written for the target npu}}
// expected-note @unknown {{use_ramp_for_relu: it needs float32}}
func.func @doubles(%x: tensor<4xf64>) -> tensor<4xf64> {
  %r = "onnx.Relu"(%x) : (tensor<4xf64>) -> tensor<4xf64>
  %y = "onnx.Erf"(%r) : (tensor<4xf64>) -> tensor<4xf64>
  onnx.Return %y : tensor<4xf64>
}
