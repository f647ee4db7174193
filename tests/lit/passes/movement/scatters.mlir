// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @one_column
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @one_column(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}, %u: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %c1 = onnx.Constant dense<1> : tensor<i64>
    %c2 = onnx.Constant dense<[1, 2]> : tensor<2xi64>
    %c3 = onnx.Constant dense<-1> : tensor<1xi64>
    %n = "onnx.Shape"(%x) <{end = 1 : si64}> : (tensor<?x4xf32>) -> tensor<1xi64>
    %m = "onnx.Squeeze"(%n) : (tensor<1xi64>) -> tensor<i64>
    %r = "onnx.Range"(%c0, %m, %c1) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    %a = "onnx.Unsqueeze"(%r, %c2) : (tensor<?xi64>, tensor<2xi64>) -> tensor<?x1x1xi64>
    %s = "onnx.Shape"(%a) : (tensor<?x1x1xi64>) -> tensor<3xi64>
    %b = "onnx.Expand"(%c3, %s) : (tensor<1xi64>, tensor<3xi64>) -> tensor<?x1x1xi64>
    %i = "onnx.Concat"(%a, %b) <{axis = 2 : si64}> : (tensor<?x1x1xi64>, tensor<?x1x1xi64>) -> tensor<?x1x2xi64>
    %y = "onnx.ScatterND"(%x, %i, %u) : (tensor<?x4xf32>, tensor<?x1x2xi64>, tensor<?x1xf32>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @rows_in_reverse
// CHECK-NEXT: "onnx.Shape"
// CHECK-NEXT: "onnx.Squeeze"
// CHECK-NEXT: "onnx.Range"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: "onnx.Shape"
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.ScatterND"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @rows_in_reverse(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}, %u: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %c1 = onnx.Constant dense<1> : tensor<i64>
    %c2 = onnx.Constant dense<-1> : tensor<1xi64>
    %c3 = onnx.Constant dense<-9223372036854775807> : tensor<1xi64>
    %c4 = onnx.Constant dense<0> : tensor<1xi64>
    %c5 = onnx.Constant dense<[1, 2]> : tensor<2xi64>
    %c6 = onnx.Constant dense<1> : tensor<1xi64>
    %n = "onnx.Shape"(%x) <{end = 1 : si64}> : (tensor<?x4xf32>) -> tensor<1xi64>
    %m = "onnx.Squeeze"(%n) : (tensor<1xi64>) -> tensor<i64>
    %r = "onnx.Range"(%c0, %m, %c1) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    %q = "onnx.Slice"(%r, %c2, %c3, %c4, %c2) : (tensor<?xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi64>
    %a = "onnx.Unsqueeze"(%q, %c5) : (tensor<?xi64>, tensor<2xi64>) -> tensor<?x1x1xi64>
    %s = "onnx.Shape"(%a) : (tensor<?x1x1xi64>) -> tensor<3xi64>
    %b = "onnx.Expand"(%c6, %s) : (tensor<1xi64>, tensor<3xi64>) -> tensor<?x1x1xi64>
    %i = "onnx.Concat"(%a, %b) <{axis = 2 : si64}> : (tensor<?x1x1xi64>, tensor<?x1x1xi64>) -> tensor<?x1x2xi64>
    %y = "onnx.ScatterND"(%x, %i, %u) : (tensor<?x4xf32>, tensor<?x1x2xi64>, tensor<?x1xf32>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}
