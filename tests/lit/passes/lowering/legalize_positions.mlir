// RUN: xonnx-opt %s --target stablehlo --emit mlir --split-input-file | filecheck %s
// RUN: xonnx-opt %s --target onnx --emit mlir --split-input-file | filecheck %s --check-prefix KEPT

// CHECK-LABEL: @lower_triangle
// CHECK: "onnx.Where"
// CHECK-NOT: "onnx.Trilu"
// KEPT: "onnx.Trilu"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @lower_triangle(%0: tensor<?x?xf32>) -> (tensor<?x?xf32>) {
    %1 = onnx.Constant dense<1> : tensor<i64>
    %2 = "onnx.Trilu"(%0, %1) <{upper = 0 : si64}> : (tensor<?x?xf32>, tensor<i64>) -> tensor<?x?xf32>
    onnx.Return %2 : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @eye
// CHECK: "onnx.Equal"
// CHECK-NOT: "onnx.EyeLike"
// KEPT: "onnx.EyeLike"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @eye(%0: tensor<?x?xf32>) -> (tensor<?x?xf32>) {
    %1 = "onnx.EyeLike"(%0) <{k = 1 : si64}> : (tensor<?x?xf32>) -> tensor<?x?xf32>
    onnx.Return %1 : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @hardmax
// CHECK: "onnx.ArgMax"
// CHECK-NOT: "onnx.Hardmax"
// KEPT: "onnx.Hardmax"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @hardmax(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.Hardmax"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @one_hot
// CHECK: "onnx.Equal"
// CHECK-NOT: "onnx.OneHot"
// KEPT: "onnx.OneHot"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @one_hot(%0: tensor<?xi64>) -> (tensor<4x?xf32>) {
    %1 = onnx.Constant dense<4> : tensor<i64>
    %2 = onnx.Constant dense<[-1.0, 2.0]> : tensor<2xf32>
    %3 = "onnx.OneHot"(%0, %1, %2) <{axis = 0 : si64}> : (tensor<?xi64>, tensor<i64>, tensor<2xf32>) -> tensor<4x?xf32>
    onnx.Return %3 : tensor<4x?xf32>
  }
}

// -----

// CHECK-LABEL: @reverse_sequence
// CHECK: "onnx.GatherElements"
// CHECK-NOT: "onnx.ReverseSequence"
// KEPT: "onnx.ReverseSequence"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @reverse_sequence(%0: tensor<3x2x?xf32>) -> (tensor<3x2x?xf32>) {
    %1 = onnx.Constant dense<[2, 3]> : tensor<2xi64>
    %2 = "onnx.ReverseSequence"(%0, %1) : (tensor<3x2x?xf32>, tensor<2xi64>) -> tensor<3x2x?xf32>
    onnx.Return %2 : tensor<3x2x?xf32>
  }
}

// -----

// CHECK-LABEL: @tensor_scatter
// CHECK: "onnx.ScatterElements"
// CHECK-NOT: "onnx.TensorScatter"
// KEPT: "onnx.TensorScatter"
builtin.module attributes {onnx.opsets = {"" = 24 : si64}} {
  func.func @tensor_scatter(%0: tensor<2x4x3xf32>, %1: tensor<2x2x3xf32>) -> (tensor<2x4x3xf32>) {
    %2 = onnx.Constant dense<[0, 3]> : tensor<2xi64>
    %3 = "onnx.TensorScatter"(%0, %1, %2) <{mode = "circular"}> : (tensor<2x4x3xf32>, tensor<2x2x3xf32>, tensor<2xi64>) -> tensor<2x4x3xf32>
    onnx.Return %3 : tensor<2x4x3xf32>
  }
}

// -----

// CHECK-LABEL: @rotary_embedding
// CHECK: "onnx.Concat"
// CHECK-NOT: "onnx.RotaryEmbedding"
// KEPT: "onnx.RotaryEmbedding"
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @rotary_embedding(%0: tensor<2x3x12xf32>, %1: tensor<2x3x2xf32>, %2: tensor<2x3x2xf32>) -> (tensor<2x3x12xf32>) {
    %3 = "onnx.RotaryEmbedding"(%0, %1, %2) <{num_heads = 2 : si64, interleaved = 1 : si64, rotary_embedding_dim = 4 : si64}> : (tensor<2x3x12xf32>, tensor<2x3x2xf32>, tensor<2x3x2xf32>) -> tensor<2x3x12xf32>
    onnx.Return %3 : tensor<2x3x12xf32>
  }
}
