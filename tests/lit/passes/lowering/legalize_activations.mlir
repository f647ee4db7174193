// RUN: xonnx-opt %s --target stablehlo --emit mlir --split-input-file | filecheck %s
// RUN: xonnx-opt %s --target onnx --emit mlir --split-input-file | filecheck %s --check-prefix KEPT

// CHECK-LABEL: @leaky_relu
// CHECK: "onnx.Where"
// CHECK-NOT: "onnx.LeakyRelu"
// KEPT: "onnx.LeakyRelu"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @leaky_relu(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.LeakyRelu"(%0) <{alpha = 2.500000e-01 : f32}> : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @prelu
// CHECK: "onnx.Where"
// CHECK-NOT: "onnx.PRelu"
// KEPT: "onnx.PRelu"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @prelu(%0: tensor<?x3xf32>, %1: tensor<3xf32>) -> (tensor<?x3xf32>) {
    %2 = "onnx.PRelu"(%0, %1) : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
    onnx.Return %2 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @elu
// CHECK: "onnx.Expm1"
// CHECK-NOT: "onnx.Elu"
// KEPT: "onnx.Elu"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @elu(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.Elu"(%0) <{alpha = 2.000000e+00 : f32}> : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @selu
// CHECK: "onnx.Expm1"
// CHECK-NOT: "onnx.Selu"
// KEPT: "onnx.Selu"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @selu(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.Selu"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @celu
// CHECK: "onnx.Expm1"
// CHECK-NOT: "onnx.Celu"
// KEPT: "onnx.Celu"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @celu(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.Celu"(%0) <{alpha = 2.000000e+00 : f32}> : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @hard_sigmoid
// CHECK: "onnx.Clip"
// CHECK-NOT: "onnx.HardSigmoid"
// KEPT: "onnx.HardSigmoid"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @hard_sigmoid(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.HardSigmoid"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @softplus
// CHECK: "onnx.Log1p"
// CHECK-NOT: "onnx.Softplus"
// KEPT: "onnx.Softplus"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @softplus(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.Softplus"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @softsign
// CHECK: "onnx.Div"
// CHECK-NOT: "onnx.Softsign"
// KEPT: "onnx.Softsign"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @softsign(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.Softsign"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @thresholded_relu
// CHECK: "onnx.Greater"
// CHECK-NOT: "onnx.ThresholdedRelu"
// KEPT: "onnx.ThresholdedRelu"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @thresholded_relu(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.ThresholdedRelu"(%0) <{alpha = 5.000000e-01 : f32}> : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @shrink
// CHECK: "onnx.Where"
// CHECK-NOT: "onnx.Shrink"
// KEPT: "onnx.Shrink"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @shrink(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.Shrink"(%0) <{bias = 1.500000e+00 : f32}> : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @swiglu
// CHECK: "onnx.Sigmoid"
// CHECK-NOT: "onnx.SwiGLU"
// KEPT: "onnx.SwiGLU"
builtin.module attributes {onnx.opsets = {"" = 28 : si64}} {
  func.func @swiglu(%0: tensor<2x3xf32>, %1: tensor<2x3xf32>) -> (tensor<2x3xf32>) {
    %2 = "onnx.SwiGLU"(%0, %1) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    onnx.Return %2 : tensor<2x3xf32>
  }
}

// -----

// CHECK-LABEL: @softmax
// CHECK: "onnx.ReduceSum"
// CHECK-NOT: "onnx.Softmax"
// KEPT: "onnx.Softmax"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @softmax(%0: tensor<?x4x?xf32>) -> (tensor<?x4x?xf32>) {
    %1 = "onnx.Softmax"(%0) <{axis = 1 : si64}> : (tensor<?x4x?xf32>) -> tensor<?x4x?xf32>
    onnx.Return %1 : tensor<?x4x?xf32>
  }
}

// -----

// CHECK-LABEL: @log_softmax
// CHECK: "onnx.Log1p"
// CHECK-NOT: "onnx.LogSoftmax"
// KEPT: "onnx.LogSoftmax"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @log_softmax(%0: tensor<?x3xf32>) -> (tensor<?x3xf32>) {
    %1 = "onnx.LogSoftmax"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %1 : tensor<?x3xf32>
  }
}
