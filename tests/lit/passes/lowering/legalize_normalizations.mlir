// RUN: xonnx-opt %s --target stablehlo --emit mlir --split-input-file | filecheck %s
// RUN: xonnx-opt %s --target onnx --emit mlir --split-input-file | filecheck %s --check-prefix KEPT

// CHECK-LABEL: @layer_norm
// CHECK: "onnx.Reciprocal"
// CHECK-NOT: "onnx.LayerNormalization"
// KEPT: "onnx.LayerNormalization"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @layer_norm(%0: tensor<?x3xf32>, %1: tensor<3xf32>, %2: tensor<3xf32>) -> (tensor<?x3xf32>) {
    %3 = "onnx.LayerNormalization"(%0, %1, %2) : (tensor<?x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
    onnx.Return %3 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @rms_norm
// CHECK: "onnx.Sqrt"
// CHECK-NOT: "onnx.RMSNormalization"
// KEPT: "onnx.RMSNormalization"
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @rms_norm(%0: tensor<?x3xf32>, %1: tensor<3xf32>) -> (tensor<?x3xf32>) {
    %2 = "onnx.RMSNormalization"(%0, %1) : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
    onnx.Return %2 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @batch_norm
// CHECK: "onnx.Mul"
// CHECK-NOT: "onnx.BatchNormalization"
// KEPT: "onnx.BatchNormalization"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @batch_norm(%0: tensor<?x4x?xf32>) -> (tensor<?x4x?xf32>) {
    %1 = onnx.Constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
    %2 = "onnx.BatchNormalization"(%0, %1, %1, %1, %1) : (tensor<?x4x?xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<?x4x?xf32>
    onnx.Return %2 : tensor<?x4x?xf32>
  }
}

// -----

// CHECK-LABEL: @mean_variance
// CHECK: "onnx.Sqrt"
// CHECK-NOT: "onnx.MeanVarianceNormalization"
// KEPT: "onnx.MeanVarianceNormalization"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @mean_variance(%0: tensor<?x4x?xf32>) -> (tensor<?x4x?xf32>) {
    %1 = "onnx.MeanVarianceNormalization"(%0) <{axes = [0, 2]}> : (tensor<?x4x?xf32>) -> tensor<?x4x?xf32>
    onnx.Return %1 : tensor<?x4x?xf32>
  }
}

// -----

// CHECK-LABEL: @lp_norm
// CHECK: "onnx.Where"
// CHECK-NOT: "onnx.LpNormalization"
// KEPT: "onnx.LpNormalization"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @lp_norm(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.LpNormalization"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @lrn
// CHECK: "onnx.Pow"
// CHECK-NOT: "onnx.LRN"
// KEPT: "onnx.LRN"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @lrn(%0: tensor<?x4x2x2xf32>) -> (tensor<?x4x2x2xf32>) {
    %1 = "onnx.LRN"(%0) <{size = 3 : si64}> : (tensor<?x4x2x2xf32>) -> tensor<?x4x2x2xf32>
    onnx.Return %1 : tensor<?x4x2x2xf32>
  }
}

// -----

// CHECK-LABEL: @global_average
// CHECK: "onnx.ReduceSum"
// CHECK-NOT: "onnx.GlobalAveragePool"
// KEPT: "onnx.GlobalAveragePool"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @global_average(%0: tensor<?x4x?xf32>) -> (tensor<?x4x1xf32>) {
    %1 = "onnx.GlobalAveragePool"(%0) : (tensor<?x4x?xf32>) -> tensor<?x4x1xf32>
    onnx.Return %1 : tensor<?x4x1xf32>
  }
}

// -----

// CHECK-LABEL: @global_lp
// CHECK: "onnx.Pow"
// CHECK-NOT: "onnx.GlobalLpPool"
// KEPT: "onnx.GlobalLpPool"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @global_lp(%0: tensor<?x4x?xf32>) -> (tensor<?x4x1xf32>) {
    %1 = "onnx.GlobalLpPool"(%0) <{p = 3 : si64}> : (tensor<?x4x?xf32>) -> tensor<?x4x1xf32>
    onnx.Return %1 : tensor<?x4x1xf32>
  }
}
