// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @norm
// CHECK-NOT: onnx.Cast
// CHECK: onnx.RMSNormalization
// CHECK-NOT: onnx.Cast
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @norm(%0: tensor<2x4xf16>) -> (tensor<2x4xf16>) {
    %1 = onnx.Constant dense<[1.0, 2.0, 0.5, 1.0]> : tensor<4xf32>
    %2 = "onnx.Cast"(%0) <{to = 1 : si64}> : (tensor<2x4xf16>) -> !u
    %3 = "onnx.RMSNormalization"(%2, %1) : (!u, tensor<4xf32>) -> !u
    %4 = "onnx.Cast"(%3) <{to = 10 : si64}> : (!u) -> tensor<2x4xf16>
    onnx.Return %4 : tensor<2x4xf16>
  }
}

// -----

// CHECK-LABEL: @scale_past_float16
// CHECK: onnx.Cast
// CHECK: onnx.RMSNormalization
// CHECK: onnx.Cast
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @scale_past_float16(%0: tensor<2x4xf16>) -> (tensor<2x4xf16>) {
    %1 = onnx.Constant dense<[1.0, 2.0, 0.1, 1.0]> : tensor<4xf32>
    %2 = "onnx.Cast"(%0) <{to = 1 : si64}> : (tensor<2x4xf16>) -> !u
    %3 = "onnx.RMSNormalization"(%2, %1) : (!u, tensor<4xf32>) -> !u
    %4 = "onnx.Cast"(%3) <{to = 10 : si64}> : (!u) -> tensor<2x4xf16>
    onnx.Return %4 : tensor<2x4xf16>
  }
}
