// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @heads_stay_apart
// CHECK-NEXT: "onnx.Transpose"(%k)
// CHECK-NEXT: "onnx.MatMul"(%q,
// CHECK-NEXT: "onnx.Softmax"
// CHECK-NEXT: "onnx.MatMul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @heads_stay_apart(%q: tensor<?x2x?x4xf32> {onnx.dim_params = "0:N,2:S"}, %k: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}, %v: tensor<?x2x3x5xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x?x5xf32> {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %c1 = onnx.Constant dense<[-1, 3, 4]> : tensor<3xi64>
    %c2 = onnx.Constant dense<[-1, 3, 5]> : tensor<3xi64>
    %c3 = onnx.Constant dense<5> : tensor<1xi64>
    %n = "onnx.Shape"(%q) <{end = 1 : si64}> : (tensor<?x2x?x4xf32>) -> tensor<1xi64>
    %m = "onnx.Mul"(%n, %c0) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
    %s = "onnx.Shape"(%q) <{start = 2 : si64}> : (tensor<?x2x?x4xf32>) -> tensor<2xi64>
    %t = "onnx.Concat"(%m, %s) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<2xi64>) -> tensor<3xi64>
    %a = "onnx.Reshape"(%q, %t) <{allowzero = 1 : si64}> : (tensor<?x2x?x4xf32>, tensor<3xi64>) -> tensor<?x?x4xf32>
    %b = "onnx.Reshape"(%k, %c1) : (tensor<?x2x3x4xf32>, tensor<3xi64>) -> tensor<?x3x4xf32>
    %c = "onnx.Transpose"(%b) <{perm = [0, 2, 1]}> : (tensor<?x3x4xf32>) -> tensor<?x4x3xf32>
    %d = "onnx.MatMul"(%a, %c) : (tensor<?x?x4xf32>, tensor<?x4x3xf32>) -> tensor<?x?x3xf32>
    %e = "onnx.Softmax"(%d) : (tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
    %f = "onnx.Reshape"(%v, %c2) : (tensor<?x2x3x5xf32>, tensor<3xi64>) -> tensor<?x3x5xf32>
    %g = "onnx.MatMul"(%e, %f) : (tensor<?x?x3xf32>, tensor<?x3x5xf32>) -> tensor<?x?x5xf32>
    %h = "onnx.Shape"(%q) <{end = 3 : si64}> : (tensor<?x2x?x4xf32>) -> tensor<3xi64>
    %u = "onnx.Concat"(%h, %c3) <{axis = 0 : si64}> : (tensor<3xi64>, tensor<1xi64>) -> tensor<4xi64>
    %y = "onnx.Reshape"(%g, %u) <{allowzero = 1 : si64}> : (tensor<?x?x5xf32>, tensor<4xi64>) -> tensor<?x2x?x5xf32>
    onnx.Return %y : tensor<?x2x?x5xf32>
  }
}

// -----

// CHECK-LABEL: @value_read_twice
// CHECK-NEXT: "onnx.Mul"(%x,
// CHECK-NEXT: "onnx.Sin"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @value_read_twice(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
    %c0 = onnx.Constant dense<2.0> : tensor<f32>
    %c1 = onnx.Constant dense<[0, 2, 3]> : tensor<3xi64>
    %a = "onnx.Flatten"(%x) : (tensor<?x2x3xf32>) -> tensor<?x6xf32>
    %b = "onnx.Mul"(%a, %c0) : (tensor<?x6xf32>, tensor<f32>) -> tensor<?x6xf32>
    %c = "onnx.Sin"(%b) : (tensor<?x6xf32>) -> tensor<?x6xf32>
    %d = "onnx.Add"(%c, %b) : (tensor<?x6xf32>, tensor<?x6xf32>) -> tensor<?x6xf32>
    %y = "onnx.Reshape"(%d, %c1) : (tensor<?x6xf32>, tensor<3xi64>) -> tensor<?x2x3xf32>
    onnx.Return %y : tensor<?x2x3xf32>
  }
}

// -----

// CHECK-LABEL: @vector_on_a_kept_axis
// CHECK-NEXT: "onnx.Mul"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @vector_on_a_kept_axis(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
    %c0 = onnx.Constant dense<[-1, 3]> : tensor<2xi64>
    %c1 = onnx.Constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
    %c2 = onnx.Constant dense<[-1, 2, 3]> : tensor<3xi64>
    %a = "onnx.Reshape"(%x, %c0) : (tensor<?x2x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %b = "onnx.Mul"(%a, %c1) : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
    %y = "onnx.Reshape"(%b, %c2) : (tensor<?x3xf32>, tensor<3xi64>) -> tensor<?x2x3xf32>
    onnx.Return %y : tensor<?x2x3xf32>
  }
}

// -----

// CHECK-LABEL: @vector_on_a_regrouped_axis
// CHECK-NEXT: "onnx.Flatten"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @vector_on_a_regrouped_axis(%x: tensor<?x2x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x2xf32> {
    %c0 = onnx.Constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
    %c1 = onnx.Constant dense<[0, 2, 2]> : tensor<3xi64>
    %a = "onnx.Flatten"(%x) : (tensor<?x2x2xf32>) -> tensor<?x4xf32>
    %b = "onnx.Mul"(%a, %c0) : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32>
    %y = "onnx.Reshape"(%b, %c1) : (tensor<?x4xf32>, tensor<3xi64>) -> tensor<?x2x2xf32>
    onnx.Return %y : tensor<?x2x2xf32>
  }
}

// -----

// CHECK-LABEL: @softmax_of_a_regrouped_axis
// CHECK-NEXT: "onnx.Flatten"
// CHECK-NEXT: "onnx.Softmax"
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @softmax_of_a_regrouped_axis(%x: tensor<?x2x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x2xf32> {
    %c0 = onnx.Constant dense<[0, 2, 2]> : tensor<3xi64>
    %a = "onnx.Flatten"(%x) : (tensor<?x2x2xf32>) -> tensor<?x4xf32>
    %b = "onnx.Softmax"(%a) : (tensor<?x4xf32>) -> tensor<?x4xf32>
    %y = "onnx.Reshape"(%b, %c0) : (tensor<?x4xf32>, tensor<3xi64>) -> tensor<?x2x2xf32>
    onnx.Return %y : tensor<?x2x2xf32>
  }
}
