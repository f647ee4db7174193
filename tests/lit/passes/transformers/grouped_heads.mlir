// RUN: xonnx-opt %s -O --target onnxruntime --split-input-file | filecheck %s

// CHECK-LABEL: @shared_heads
// CHECK-NOT: onnx.Gather
// CHECK: "onnx.MatMul"{{.*}} -> tensor<2x2x6x4xf32>
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 13 : si64}} {
  func.func @shared_heads(%0: tensor<2x4x3x5xf32>, %1: tensor<2x2x5x4xf32>) -> (tensor<2x4x3x4xf32>) {
    %2 = onnx.Constant dense<2> : tensor<1xi64>
    %3 = onnx.Constant dense<[1, 1, 2, 1, 1]> : tensor<5xi64>
    %4 = onnx.Constant dense<[0, 4, -1, 4]> : tensor<4xi64>
    %5 = "onnx.Unsqueeze"(%1, %2) : (tensor<2x2x5x4xf32>, tensor<1xi64>) -> !u
    %6 = "onnx.Expand"(%5, %3) : (!u, tensor<5xi64>) -> !u
    %7 = "onnx.Reshape"(%6, %4) : (!u, tensor<4xi64>) -> !u
    %8 = "onnx.MatMul"(%0, %7) : (tensor<2x4x3x5xf32>, !u) -> tensor<2x4x3x4xf32>
    onnx.Return %8 : tensor<2x4x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @heads_in_another_order
// CHECK: onnx.Gather
// CHECK: "onnx.MatMul"{{.*}} -> tensor<2x4x3x4xf32>
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 13 : si64}} {
  func.func @heads_in_another_order(%0: tensor<2x4x3x5xf32>, %1: tensor<2x2x5x4xf32>) -> (tensor<2x4x3x4xf32>) {
    %2 = onnx.Constant dense<[0, 1, 0, 1]> : tensor<4xi64>
    %3 = "onnx.Gather"(%1, %2) <{axis = 1 : si64}> : (tensor<2x2x5x4xf32>, tensor<4xi64>) -> !u
    %4 = "onnx.MatMul"(%0, %3) : (tensor<2x4x3x5xf32>, !u) -> tensor<2x4x3x4xf32>
    onnx.Return %4 : tensor<2x4x3x4xf32>
  }
}
