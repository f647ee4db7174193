// RUN: xonnx-opt %s --target stablehlo --emit mlir --split-input-file | filecheck %s
// RUN: xonnx-opt %s --target onnx --emit mlir --split-input-file | filecheck %s --check-prefix KEPT

// CHECK-LABEL: @gemm
// CHECK: "onnx.MatMul"
// CHECK-NOT: "onnx.Gemm"
// KEPT: "onnx.Gemm"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @gemm(%0: tensor<?x3xf32>, %1: tensor<2x3xf32>, %2: tensor<2xf32>) -> (tensor<?x2xf32>) {
    %3 = "onnx.Gemm"(%0, %1, %2) <{transB = 1 : si64, alpha = 2.000000e+00 : f32, beta = 5.000000e-01 : f32}> : (tensor<?x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<?x2xf32>
    onnx.Return %3 : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @grouped_matmul
// CHECK: "onnx.MatMul"
// CHECK-NOT: "onnx.GroupedMatMul"
// KEPT: "onnx.GroupedMatMul"
builtin.module attributes {onnx.opsets = {"" = 29 : si64}} {
  func.func @grouped_matmul(%0: tensor<2x3xf32>, %1: tensor<2x3x4xf32>) -> (tensor<2x2x4xf32>) {
    %2 = onnx.Constant dense<[[0, 1], [1, 1]]> : tensor<2x2xi64>
    %3 = "onnx.GroupedMatMul"(%0, %1, %2) : (tensor<2x3xf32>, tensor<2x3x4xf32>, tensor<2x2xi64>) -> tensor<2x2x4xf32>
    onnx.Return %3 : tensor<2x2x4xf32>
  }
}

// -----

// CHECK-LABEL: @causal_conv
// CHECK: "onnx.Conv"
// CHECK-NOT: "onnx.CausalConvWithState"
// KEPT: "onnx.CausalConvWithState"
builtin.module attributes {onnx.opsets = {"" = 29 : si64}} {
  func.func @causal_conv(%0: tensor<?x4x?xf32>, %1: tensor<4x1x3xf32>) -> (tensor<?x4x?xf32>, tensor<?x4x2xf32>) {
    %2, %3 = "onnx.CausalConvWithState"(%0, %1) <{activation = "silu"}> : (tensor<?x4x?xf32>, tensor<4x1x3xf32>) -> (tensor<?x4x?xf32>, tensor<?x4x2xf32>)
    onnx.Return %2, %3 : tensor<?x4x?xf32>, tensor<?x4x2xf32>
  }
}

// -----

// CHECK-LABEL: @integer_matmul
// CHECK: "onnx.MatMul"
// CHECK-NOT: "onnx.MatMulInteger"
// KEPT: "onnx.MatMulInteger"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @integer_matmul(%0: tensor<?x3xui8>, %1: tensor<3x2xui8>) -> (tensor<?x2xi32>) {
    %2 = onnx.Constant dense<7> : tensor<ui8>
    %3 = "onnx.MatMulInteger"(%0, %1, %2, %2) : (tensor<?x3xui8>, tensor<3x2xui8>, tensor<ui8>, tensor<ui8>) -> tensor<?x2xi32>
    onnx.Return %3 : tensor<?x2xi32>
  }
}

// -----

// CHECK-LABEL: @quantized_matmul
// CHECK: "onnx.QuantizeLinear"
// CHECK-NOT: "onnx.QLinearMatMul"
// KEPT: "onnx.QLinearMatMul"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @quantized_matmul(%0: tensor<?x3xui8>, %1: tensor<3x2xui8>) -> (tensor<?x2xui8>) {
    %2 = onnx.Constant dense<7> : tensor<ui8>
    %3 = onnx.Constant dense<0.125> : tensor<f32>
    %4 = onnx.Constant dense<4.0> : tensor<f32>
    %5 = "onnx.QLinearMatMul"(%0, %3, %2, %1, %3, %2, %4, %2) : (tensor<?x3xui8>, tensor<f32>, tensor<ui8>, tensor<3x2xui8>, tensor<f32>, tensor<ui8>, tensor<f32>, tensor<ui8>) -> tensor<?x2xui8>
    onnx.Return %5 : tensor<?x2xui8>
  }
}

// -----

// CHECK-LABEL: @dynamic_quantization
// CHECK: "onnx.QuantizeLinear"
// CHECK-NOT: "onnx.DynamicQuantizeLinear"
// KEPT: "onnx.DynamicQuantizeLinear"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @dynamic_quantization(%0: tensor<?x3xf32>) -> (tensor<?x3xui8>, tensor<f32>, tensor<ui8>) {
    %1, %2, %3 = "onnx.DynamicQuantizeLinear"(%0) : (tensor<?x3xf32>) -> (tensor<?x3xui8>, tensor<f32>, tensor<ui8>)
    onnx.Return %1, %2, %3 : tensor<?x3xui8>, tensor<f32>, tensor<ui8>
  }
}
