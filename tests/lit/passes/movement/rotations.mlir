// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @shared_sine
// CHECK-NEXT: "onnx.Mul"(%s,
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: "onnx.Sin"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @shared_sine(%p: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %q: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %s: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x3xf32>, tensor<?x3xf32>) {
    %a = "onnx.Neg"(%p) : (tensor<?x1xf32>) -> tensor<?x1xf32>
    %b = "onnx.Concat"(%a, %q) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<?x2xf32>) -> tensor<?x3xf32>
    %y1 = "onnx.Mul"(%b, %s) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    %c = "onnx.Sin"(%p) : (tensor<?x1xf32>) -> tensor<?x1xf32>
    %d = "onnx.Neg"(%c) : (tensor<?x1xf32>) -> tensor<?x1xf32>
    %e = "onnx.Concat"(%d, %q) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<?x2xf32>) -> tensor<?x3xf32>
    %y2 = "onnx.Mul"(%s, %e) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %y1, %y2 : tensor<?x3xf32>, tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @constant_sine
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @constant_sine(%p: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %q: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
    %c0 = onnx.Constant dense<[2.0, 3.0, 4.0]> : tensor<3xf32>
    %a = "onnx.Neg"(%p) : (tensor<?x1xf32>) -> tensor<?x1xf32>
    %b = "onnx.Concat"(%a, %q) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<?x2xf32>) -> tensor<?x3xf32>
    %y = "onnx.Mul"(%b, %c0) : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
    onnx.Return %y : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @one_product_gains_nothing
// CHECK-NEXT: "onnx.Neg"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @one_product_gains_nothing(%p: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %q: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %s: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
    %a = "onnx.Neg"(%p) : (tensor<?x1xf32>) -> tensor<?x1xf32>
    %b = "onnx.Concat"(%a, %q) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<?x2xf32>) -> tensor<?x3xf32>
    %y = "onnx.Mul"(%b, %s) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Return %y : tensor<?x3xf32>
  }
}
