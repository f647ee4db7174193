// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @masked
// CHECK: "onnx.Attention"(%{{.*}} <{scale = 5.000000e-01 : f32}>
// CHECK-NOT: onnx.Softmax
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @masked(%0: tensor<2x2x3x4xf32>, %1: tensor<2x2x5x4xf32>, %2: tensor<2x2x5x4xf32>, %3: tensor<2x1x1x5xf32>) -> (tensor<2x2x3x4xf32>) {
    %4 = onnx.Constant dense<0.5> : tensor<f32>
    %5 = "onnx.Transpose"(%1) <{perm = [0, 1, 3, 2]}> : (tensor<2x2x5x4xf32>) -> !u
    %6 = "onnx.MatMul"(%0, %5) : (tensor<2x2x3x4xf32>, !u) -> !u
    %7 = "onnx.Mul"(%6, %4) : (!u, tensor<f32>) -> !u
    %8 = "onnx.Add"(%7, %3) : (!u, tensor<2x1x1x5xf32>) -> !u
    %9 = "onnx.Softmax"(%8) : (!u) -> !u
    %10 = "onnx.MatMul"(%9, %2) : (!u, tensor<2x2x5x4xf32>) -> tensor<2x2x3x4xf32>
    onnx.Return %10 : tensor<2x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @weights_are_returned
// CHECK-NOT: onnx.Attention
// CHECK: onnx.Softmax
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @weights_are_returned(%0: tensor<2x2x3x4xf32>, %1: tensor<2x2x5x4xf32>, %2: tensor<2x2x5x4xf32>) -> (tensor<2x2x3x4xf32>, tensor<2x2x3x5xf32>) {
    %3 = onnx.Constant dense<0.5> : tensor<f32>
    %4 = "onnx.Transpose"(%1) <{perm = [0, 1, 3, 2]}> : (tensor<2x2x5x4xf32>) -> !u
    %5 = "onnx.MatMul"(%0, %4) : (tensor<2x2x3x4xf32>, !u) -> !u
    %6 = "onnx.Mul"(%5, %3) : (!u, tensor<f32>) -> !u
    %7 = "onnx.Softmax"(%6) : (!u) -> tensor<2x2x3x5xf32>
    %8 = "onnx.MatMul"(%7, %2) : (tensor<2x2x3x5xf32>, tensor<2x2x5x4xf32>) -> tensor<2x2x3x4xf32>
    onnx.Return %8, %7 : tensor<2x2x3x4xf32>, tensor<2x2x3x5xf32>
  }
}

// -----

// CHECK-LABEL: @softmax_over_queries
// CHECK-NOT: onnx.Attention
// CHECK: onnx.Softmax
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @softmax_over_queries(%0: tensor<2x2x3x4xf32>, %1: tensor<2x2x5x4xf32>, %2: tensor<2x2x5x4xf32>) -> (tensor<2x2x3x4xf32>) {
    %3 = onnx.Constant dense<0.5> : tensor<f32>
    %4 = "onnx.Transpose"(%1) <{perm = [0, 1, 3, 2]}> : (tensor<2x2x5x4xf32>) -> !u
    %5 = "onnx.MatMul"(%0, %4) : (tensor<2x2x3x4xf32>, !u) -> !u
    %6 = "onnx.Mul"(%5, %3) : (!u, tensor<f32>) -> !u
    %7 = "onnx.Softmax"(%6) <{axis = 2 : si64}> : (!u) -> !u
    %8 = "onnx.MatMul"(%7, %2) : (!u, tensor<2x2x5x4xf32>) -> tensor<2x2x3x4xf32>
    onnx.Return %8 : tensor<2x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @opset_22
// CHECK-NOT: onnx.Attention
// CHECK: onnx.Softmax
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 22 : si64}} {
  func.func @opset_22(%0: tensor<2x2x3x4xf32>, %1: tensor<2x2x5x4xf32>, %2: tensor<2x2x5x4xf32>) -> (tensor<2x2x3x4xf32>) {
    %3 = onnx.Constant dense<0.5> : tensor<f32>
    %4 = "onnx.Transpose"(%1) <{perm = [0, 1, 3, 2]}> : (tensor<2x2x5x4xf32>) -> !u
    %5 = "onnx.MatMul"(%0, %4) : (tensor<2x2x3x4xf32>, !u) -> !u
    %6 = "onnx.Mul"(%5, %3) : (!u, tensor<f32>) -> !u
    %7 = "onnx.Softmax"(%6) : (!u) -> !u
    %8 = "onnx.MatMul"(%7, %2) : (!u, tensor<2x2x5x4xf32>) -> tensor<2x2x3x4xf32>
    onnx.Return %8 : tensor<2x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @shared_heads
// CHECK-NOT: onnx.Expand
// CHECK: "onnx.Attention"
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @shared_heads(%0: tensor<2x4x3x4xf32>, %1: tensor<2x2x5x4xf32>, %2: tensor<2x2x5x4xf32>) -> (tensor<2x4x3x4xf32>) {
    %3 = onnx.Constant dense<2> : tensor<1xi64>
    %4 = onnx.Constant dense<[1, 1, 2, 1, 1]> : tensor<5xi64>
    %5 = onnx.Constant dense<[0, 4, -1, 4]> : tensor<4xi64>
    %6 = "onnx.Unsqueeze"(%1, %3) : (tensor<2x2x5x4xf32>, tensor<1xi64>) -> !u
    %7 = "onnx.Expand"(%6, %4) : (!u, tensor<5xi64>) -> !u
    %8 = "onnx.Reshape"(%7, %5) : (!u, tensor<4xi64>) -> !u
    %9 = "onnx.Unsqueeze"(%2, %3) : (tensor<2x2x5x4xf32>, tensor<1xi64>) -> !u
    %10 = "onnx.Expand"(%9, %4) : (!u, tensor<5xi64>) -> !u
    %11 = "onnx.Reshape"(%10, %5) : (!u, tensor<4xi64>) -> !u
    %12 = "onnx.Attention"(%0, %8, %11) : (tensor<2x4x3x4xf32>, !u, !u) -> tensor<2x4x3x4xf32>
    onnx.Return %12 : tensor<2x4x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @heads_in_another_order
// CHECK: onnx.Gather
// CHECK: onnx.Attention
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @heads_in_another_order(%0: tensor<2x4x3x4xf32>, %1: tensor<2x2x5x4xf32>, %2: tensor<2x2x5x4xf32>) -> (tensor<2x4x3x4xf32>) {
    %3 = onnx.Constant dense<[0, 1, 0, 1]> : tensor<4xi64>
    %4 = "onnx.Gather"(%1, %3) <{axis = 1 : si64}> : (tensor<2x2x5x4xf32>, tensor<4xi64>) -> !u
    %5 = "onnx.Gather"(%2, %3) <{axis = 1 : si64}> : (tensor<2x2x5x4xf32>, tensor<4xi64>) -> !u
    %6 = "onnx.Attention"(%0, %4, %5) : (tensor<2x4x3x4xf32>, !u, !u) -> tensor<2x4x3x4xf32>
    onnx.Return %6 : tensor<2x4x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @cache
// CHECK-NOT: onnx.Concat
// CHECK: "onnx.Attention"
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @cache(%0: tensor<2x2x3x4xf32>, %1: tensor<2x2x3x4xf32>, %2: tensor<2x2x3x4xf32>, %3: tensor<2x2x5x4xf32>, %4: tensor<2x2x5x4xf32>) -> (tensor<2x2x3x4xf32>, tensor<2x2x8x4xf32>, tensor<2x2x8x4xf32>) {
    %5 = "onnx.Concat"(%3, %1) <{axis = 2 : si64}> : (tensor<2x2x5x4xf32>, tensor<2x2x3x4xf32>) -> tensor<2x2x8x4xf32>
    %6 = "onnx.Concat"(%4, %2) <{axis = 2 : si64}> : (tensor<2x2x5x4xf32>, tensor<2x2x3x4xf32>) -> tensor<2x2x8x4xf32>
    %7 = "onnx.Attention"(%0, %5, %6) : (tensor<2x2x3x4xf32>, tensor<2x2x8x4xf32>, tensor<2x2x8x4xf32>) -> tensor<2x2x3x4xf32>
    onnx.Return %7, %5, %6 : tensor<2x2x3x4xf32>, tensor<2x2x8x4xf32>, tensor<2x2x8x4xf32>
  }
}

// -----

// With a past, is_causal would let each query see five more keys.
// CHECK-LABEL: @causal_over_a_cache
// CHECK: onnx.Concat
// CHECK: onnx.Attention
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @causal_over_a_cache(%0: tensor<2x2x3x4xf32>, %1: tensor<2x2x3x4xf32>, %2: tensor<2x2x3x4xf32>, %3: tensor<2x2x5x4xf32>, %4: tensor<2x2x5x4xf32>) -> (tensor<2x2x3x4xf32>) {
    %5 = "onnx.Concat"(%3, %1) <{axis = 2 : si64}> : (tensor<2x2x5x4xf32>, tensor<2x2x3x4xf32>) -> !u
    %6 = "onnx.Concat"(%4, %2) <{axis = 2 : si64}> : (tensor<2x2x5x4xf32>, tensor<2x2x3x4xf32>) -> !u
    %7 = "onnx.Attention"(%0, %5, %6) <{is_causal = 1 : si64}> : (tensor<2x2x3x4xf32>, !u, !u) -> tensor<2x2x3x4xf32>
    onnx.Return %7 : tensor<2x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @split_heads
// CHECK-NOT: onnx.Transpose
// CHECK: q_num_heads = 2
// CHECK-NOT: onnx.Transpose
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @split_heads(%0: tensor<2x3x8xf32>) -> (tensor<2x3x8xf32>) {
    %1 = onnx.Constant dense<[0, 0, 2, 4]> : tensor<4xi64>
    %2 = onnx.Constant dense<[0, 0, 8]> : tensor<3xi64>
    %3 = "onnx.Reshape"(%0, %1) : (tensor<2x3x8xf32>, tensor<4xi64>) -> !u
    %4 = "onnx.Transpose"(%3) <{perm = [0, 2, 1, 3]}> : (!u) -> !u
    %5 = "onnx.Attention"(%4, %4, %4) : (!u, !u, !u) -> !u
    %6 = "onnx.Transpose"(%5) <{perm = [0, 2, 1, 3]}> : (!u) -> !u
    %7 = "onnx.Reshape"(%6, %2) : (!u, tensor<3xi64>) -> tensor<2x3x8xf32>
    onnx.Return %7 : tensor<2x3x8xf32>
  }
}

// -----

// CHECK-LABEL: @heads_are_returned
// CHECK-NOT: q_num_heads
// CHECK: onnx.Return
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @heads_are_returned(%0: tensor<2x3x8xf32>) -> (tensor<2x2x3x4xf32>) {
    %1 = onnx.Constant dense<[0, 0, 2, 4]> : tensor<4xi64>
    %2 = "onnx.Reshape"(%0, %1) : (tensor<2x3x8xf32>, tensor<4xi64>) -> !u
    %3 = "onnx.Transpose"(%2) <{perm = [0, 2, 1, 3]}> : (!u) -> !u
    %4 = "onnx.Attention"(%3, %3, %3) : (!u, !u, !u) -> tensor<2x2x3x4xf32>
    onnx.Return %4 : tensor<2x2x3x4xf32>
  }
}
