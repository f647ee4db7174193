// RUN: xonnx-opt %s --target tflite --emit mlir --split-input-file | filecheck %s
// RUN: xonnx-opt %s --target onnx --emit mlir --split-input-file | filecheck %s --check-prefix KEPT

// CHECK-LABEL: @erf
// CHECK: "onnx.Exp"
// CHECK-NOT: "onnx.Erf"
// KEPT: "onnx.Erf"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @erf(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = "onnx.Erf"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @circular
// CHECK: "onnx.Atan"
// CHECK-NOT: "onnx.Tan"
// CHECK-NOT: "onnx.Asin"
// CHECK-NOT: "onnx.Acos"
// KEPT: "onnx.Tan"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @circular(%0: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
    %1 = "onnx.Tan"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    %2 = "onnx.Asin"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    %3 = "onnx.Acos"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1, %2, %3 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @hyperbolic
// CHECK: "onnx.Exp"
// CHECK-NOT: "onnx.Sinh"
// CHECK-NOT: "onnx.Cosh"
// KEPT: "onnx.Sinh"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @hyperbolic(%0: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
    %1 = "onnx.Sinh"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    %2 = "onnx.Cosh"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1, %2 : tensor<?xf32>, tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @inverse_hyperbolic
// CHECK: "onnx.Log"
// CHECK-NOT: "onnx.Asinh"
// CHECK-NOT: "onnx.Acosh"
// CHECK-NOT: "onnx.Atanh"
// KEPT: "onnx.Asinh"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @inverse_hyperbolic(%0: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
    %1 = "onnx.Asinh"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    %2 = "onnx.Acosh"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    %3 = "onnx.Atanh"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1, %2, %3 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @log1p
// CHECK: "onnx.Log"
// CHECK-NOT: "onnx.Log1p"
// KEPT: "onnx.Log1p"
builtin.module attributes {onnx.opsets = {"" = 29 : si64}} {
  func.func @log1p(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = "onnx.Log1p"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @expm1
// CHECK: "onnx.Exp"
// CHECK-NOT: "onnx.Expm1"
// KEPT: "onnx.Expm1"
builtin.module attributes {onnx.opsets = {"" = 29 : si64}} {
  func.func @expm1(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = "onnx.Expm1"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1 : tensor<?xf32>
  }
}
