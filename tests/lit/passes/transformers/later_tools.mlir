// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @scale_that_widens_weights
// CHECK: onnx.MatMul
// CHECK: onnx.Mul
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @scale_that_widens_weights(%0: tensor<3x2x2xf32>) -> (tensor<3x2x2xf32>) {
    %1 = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
    %2 = onnx.Constant dense<[40.0, 1.0]> : tensor<2xf32>
    %3 = "onnx.MatMul"(%0, %1) : (tensor<3x2x2xf32>, tensor<2x2xf32>) -> !u
    %4 = "onnx.Mul"(%3, %2) : (!u, tensor<2xf32>) -> tensor<3x2x2xf32>
    onnx.Return %4 : tensor<3x2x2xf32>
  }
}

// -----

// CHECK-LABEL: @scale_that_does_not
// CHECK: onnx.MatMul
// CHECK-NOT: onnx.Mul
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @scale_that_does_not(%0: tensor<3x2x2xf32>) -> (tensor<3x2x2xf32>) {
    %1 = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
    %2 = onnx.Constant dense<[2.125, 2.0]> : tensor<2xf32>
    %3 = "onnx.MatMul"(%0, %1) : (tensor<3x2x2xf32>, tensor<2x2xf32>) -> !u
    %4 = "onnx.Mul"(%3, %2) : (!u, tensor<2xf32>) -> tensor<3x2x2xf32>
    onnx.Return %4 : tensor<3x2x2xf32>
  }
}

// -----

// CHECK-LABEL: @rms_norm
// CHECK: onnx.Reciprocal
// CHECK: onnx.Mul
// CHECK: onnx.Mul
// CHECK: onnx.MatMul
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
  func.func @rms_norm(%0: tensor<3x2xf32>) -> (tensor<3x2xf32>) {
    %1 = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
    %2 = onnx.Constant dense<[2.125, 2.0]> : tensor<2xf32>
    %3 = onnx.Constant dense<0.001> : tensor<f32>
    %4 = "onnx.Mul"(%0, %0) : (tensor<3x2xf32>, tensor<3x2xf32>) -> !u
    %5 = "onnx.ReduceMean"(%4) <{axes = [-1]}> : (!u) -> !u
    %6 = "onnx.Add"(%5, %3) : (!u, tensor<f32>) -> !u
    %7 = "onnx.Sqrt"(%6) : (!u) -> !u
    %8 = "onnx.Reciprocal"(%7) : (!u) -> !u
    %9 = "onnx.Mul"(%0, %8) : (tensor<3x2xf32>, !u) -> !u
    %10 = "onnx.Mul"(%2, %9) : (tensor<2xf32>, !u) -> !u
    %11 = "onnx.MatMul"(%10, %1) : (!u, tensor<2x2xf32>) -> tensor<3x2xf32>
    onnx.Return %11 : tensor<3x2xf32>
  }
}

// -----

// CHECK-LABEL: @slower_in_onnxruntime
// CHECK: onnx.Sigmoid
// CHECK-NOT: onnx.Swish
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 24 : si64}} {
  func.func @slower_in_onnxruntime(%0: tensor<3xf32>) -> (tensor<3xf32>) {
    %1 = "onnx.Sigmoid"(%0) : (tensor<3xf32>) -> !u
    %2 = "onnx.Mul"(%0, %1) : (tensor<3xf32>, !u) -> tensor<3xf32>
    onnx.Return %2 : tensor<3xf32>
  }
}
