// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @halves
// CHECK: onnx.RotaryEmbedding
// CHECK-NOT: onnx.Neg
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @halves(%0: tensor<2x2x3x4xf32>, %1: tensor<3x2xf32>, %2: tensor<3x2xf32>) -> (tensor<2x2x3x4xf32>) {
    %3 = onnx.Constant dense<0> : tensor<1xi64>
    %4 = onnx.Constant dense<2> : tensor<1xi64>
    %5 = onnx.Constant dense<4> : tensor<1xi64>
    %6 = onnx.Constant dense<6> : tensor<1xi64>
    %7 = onnx.Constant dense<3> : tensor<1xi64>
    %8 = "onnx.Concat"(%1, %1) <{axis = -1 : si64}> : (tensor<3x2xf32>, tensor<3x2xf32>) -> !u
    %9 = "onnx.Concat"(%2, %2) <{axis = -1 : si64}> : (tensor<3x2xf32>, tensor<3x2xf32>) -> !u
    %10 = "onnx.Slice"(%0, %3, %4, %7) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %11 = "onnx.Slice"(%0, %4, %5, %7) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %12 = "onnx.Neg"(%11) : (!u) -> !u
    %13 = "onnx.Concat"(%12, %10) <{axis = 3 : si64}> : (!u, !u) -> !u
    %14 = "onnx.Mul"(%0, %8) : (tensor<2x2x3x4xf32>, !u) -> !u
    %15 = "onnx.Mul"(%13, %9) : (!u, !u) -> !u
    %16 = "onnx.Add"(%14, %15) : (!u, !u) -> tensor<2x2x3x4xf32>
    onnx.Return %16 : tensor<2x2x3x4xf32>
  }
}

// -----

// The halves of these tables may differ.
// CHECK-LABEL: @any_tables
// CHECK-NOT: onnx.RotaryEmbedding
// CHECK: onnx.Neg
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @any_tables(%0: tensor<2x2x3x4xf32>, %1: tensor<3x4xf32>, %2: tensor<3x4xf32>) -> (tensor<2x2x3x4xf32>) {
    %3 = onnx.Constant dense<0> : tensor<1xi64>
    %4 = onnx.Constant dense<2> : tensor<1xi64>
    %5 = onnx.Constant dense<4> : tensor<1xi64>
    %6 = onnx.Constant dense<6> : tensor<1xi64>
    %7 = onnx.Constant dense<3> : tensor<1xi64>
    %8 = "onnx.Slice"(%0, %3, %4, %7) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %9 = "onnx.Slice"(%0, %4, %5, %7) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %10 = "onnx.Neg"(%9) : (!u) -> !u
    %11 = "onnx.Concat"(%10, %8) <{axis = 3 : si64}> : (!u, !u) -> !u
    %12 = "onnx.Mul"(%0, %1) : (tensor<2x2x3x4xf32>, tensor<3x4xf32>) -> !u
    %13 = "onnx.Mul"(%11, %2) : (!u, tensor<3x4xf32>) -> !u
    %14 = "onnx.Add"(%12, %13) : (!u, !u) -> tensor<2x2x3x4xf32>
    onnx.Return %14 : tensor<2x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @pairs
// CHECK: onnx.RotaryEmbedding
// CHECK-NOT: onnx.Sub
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @pairs(%0: tensor<2x2x3x4xf32>, %1: tensor<3x2xf32>, %2: tensor<3x2xf32>) -> (tensor<2x2x3x4xf32>) {
    %3 = onnx.Constant dense<0> : tensor<1xi64>
    %4 = onnx.Constant dense<2> : tensor<1xi64>
    %5 = onnx.Constant dense<4> : tensor<1xi64>
    %6 = onnx.Constant dense<6> : tensor<1xi64>
    %7 = onnx.Constant dense<3> : tensor<1xi64>
    %8 = "onnx.Slice"(%0, %3, %4, %7) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %9 = "onnx.Slice"(%0, %4, %5, %7) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %10 = "onnx.Mul"(%8, %1) : (!u, tensor<3x2xf32>) -> !u
    %11 = "onnx.Mul"(%9, %2) : (!u, tensor<3x2xf32>) -> !u
    %12 = "onnx.Mul"(%9, %1) : (!u, tensor<3x2xf32>) -> !u
    %13 = "onnx.Mul"(%8, %2) : (!u, tensor<3x2xf32>) -> !u
    %14 = "onnx.Sub"(%10, %11) : (!u, !u) -> !u
    %15 = "onnx.Add"(%12, %13) : (!u, !u) -> !u
    %16 = "onnx.Concat"(%14, %15) <{axis = 3 : si64}> : (!u, !u) -> tensor<2x2x3x4xf32>
    onnx.Return %16 : tensor<2x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @no_rotation
// CHECK-NOT: onnx.RotaryEmbedding
// CHECK: onnx.Sub
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @no_rotation(%0: tensor<2x2x3x4xf32>, %1: tensor<3x2xf32>, %2: tensor<3x2xf32>) -> (tensor<2x2x3x4xf32>) {
    %3 = onnx.Constant dense<0> : tensor<1xi64>
    %4 = onnx.Constant dense<2> : tensor<1xi64>
    %5 = onnx.Constant dense<4> : tensor<1xi64>
    %6 = onnx.Constant dense<6> : tensor<1xi64>
    %7 = onnx.Constant dense<3> : tensor<1xi64>
    %8 = "onnx.Slice"(%0, %3, %4, %7) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %9 = "onnx.Slice"(%0, %4, %5, %7) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %10 = "onnx.Mul"(%8, %1) : (!u, tensor<3x2xf32>) -> !u
    %11 = "onnx.Mul"(%9, %2) : (!u, tensor<3x2xf32>) -> !u
    %12 = "onnx.Mul"(%9, %2) : (!u, tensor<3x2xf32>) -> !u
    %13 = "onnx.Mul"(%8, %1) : (!u, tensor<3x2xf32>) -> !u
    %14 = "onnx.Sub"(%10, %11) : (!u, !u) -> !u
    %15 = "onnx.Add"(%12, %13) : (!u, !u) -> !u
    %16 = "onnx.Concat"(%14, %15) <{axis = 3 : si64}> : (!u, !u) -> tensor<2x2x3x4xf32>
    onnx.Return %16 : tensor<2x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @partial
// CHECK: rotary_embedding_dim = 4
// CHECK-NOT: onnx.Concat
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @partial(%0: tensor<2x2x3x6xf32>, %1: tensor<2x3x2xf32>, %2: tensor<2x3x2xf32>) -> (tensor<2x2x3x6xf32>) {
    %3 = onnx.Constant dense<0> : tensor<1xi64>
    %4 = onnx.Constant dense<2> : tensor<1xi64>
    %5 = onnx.Constant dense<4> : tensor<1xi64>
    %6 = onnx.Constant dense<6> : tensor<1xi64>
    %7 = onnx.Constant dense<3> : tensor<1xi64>
    %8 = "onnx.Slice"(%0, %3, %5, %7) : (tensor<2x2x3x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %9 = "onnx.Slice"(%0, %5, %6, %7) : (tensor<2x2x3x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %10 = "onnx.RotaryEmbedding"(%8, %1, %2) : (!u, tensor<2x3x2xf32>, tensor<2x3x2xf32>) -> !u
    %11 = "onnx.Concat"(%10, %9) <{axis = 3 : si64}> : (!u, !u) -> tensor<2x2x3x6xf32>
    onnx.Return %11 : tensor<2x2x3x6xf32>
  }
}

// -----

// CHECK-LABEL: @partial_at_the_back
// CHECK-NOT: rotary_embedding_dim
// CHECK: onnx.Concat
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @partial_at_the_back(%0: tensor<2x2x3x6xf32>, %1: tensor<2x3x2xf32>, %2: tensor<2x3x2xf32>) -> (tensor<2x2x3x6xf32>) {
    %3 = onnx.Constant dense<0> : tensor<1xi64>
    %4 = onnx.Constant dense<2> : tensor<1xi64>
    %5 = onnx.Constant dense<4> : tensor<1xi64>
    %6 = onnx.Constant dense<6> : tensor<1xi64>
    %7 = onnx.Constant dense<3> : tensor<1xi64>
    %8 = "onnx.Slice"(%0, %4, %6, %7) : (tensor<2x2x3x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %9 = "onnx.Slice"(%0, %3, %4, %7) : (tensor<2x2x3x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %10 = "onnx.RotaryEmbedding"(%8, %1, %2) : (!u, tensor<2x3x2xf32>, tensor<2x3x2xf32>) -> !u
    %11 = "onnx.Concat"(%10, %9) <{axis = 3 : si64}> : (!u, !u) -> tensor<2x2x3x6xf32>
    onnx.Return %11 : tensor<2x2x3x6xf32>
  }
}

// -----

// CHECK-LABEL: @kept_for_later_tools
// CHECK: onnx.Slice
// CHECK: onnx.Slice
// CHECK: onnx.Neg
!u = !onnx.Unknown
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @kept_for_later_tools(%0: tensor<2x2x3x4xf32>) -> (tensor<2x2x3x4xf32>) {
    %1 = onnx.Constant dense<0> : tensor<1xi64>
    %2 = onnx.Constant dense<2> : tensor<1xi64>
    %3 = onnx.Constant dense<4> : tensor<1xi64>
    %4 = onnx.Constant dense<6> : tensor<1xi64>
    %5 = onnx.Constant dense<3> : tensor<1xi64>
    %6 = onnx.Constant dense<[1.0, 2.0, 1.0, 2.0]> : tensor<4xf32>
    %7 = onnx.Constant dense<[3.0, 4.0, 3.0, 4.0]> : tensor<4xf32>
    %8 = "onnx.Slice"(%0, %1, %2, %5) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %9 = "onnx.Slice"(%0, %2, %3, %5) : (tensor<2x2x3x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !u
    %10 = "onnx.Neg"(%9) : (!u) -> !u
    %11 = "onnx.Concat"(%10, %8) <{axis = 3 : si64}> : (!u, !u) -> !u
    %12 = "onnx.Mul"(%0, %6) : (tensor<2x2x3x4xf32>, tensor<4xf32>) -> !u
    %13 = "onnx.Mul"(%11, %7) : (!u, tensor<4xf32>) -> !u
    %14 = "onnx.Add"(%12, %13) : (!u, !u) -> tensor<2x2x3x4xf32>
    onnx.Return %14 : tensor<2x2x3x4xf32>
  }
}
