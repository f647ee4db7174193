// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @same_function
// CHECK-NEXT: "onnx.Pow"(%x,
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @same_function(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x1xf32>, tensor<?x3xf32>) {
    %c0 = onnx.Constant dense<[1, 3]> : tensor<2xi64>
    %c1 = onnx.Constant dense<2.0> : tensor<f32>
    %a, %b = "onnx.Split"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<2xi64>) -> (tensor<?x1xf32>, tensor<?x3xf32>)
    %y1 = "onnx.Pow"(%a, %c1) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
    %y2 = "onnx.Pow"(%b, %c1) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
    onnx.Return %y1, %y2 : tensor<?x1xf32>, tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @other_constants
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: "onnx.Pow"
// CHECK-NEXT: "onnx.Pow"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @other_constants(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x1xf32>, tensor<?x3xf32>) {
    %c0 = onnx.Constant dense<[1, 3]> : tensor<2xi64>
    %c1 = onnx.Constant dense<2.0> : tensor<f32>
    %c2 = onnx.Constant dense<3.0> : tensor<f32>
    %a, %b = "onnx.Split"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<2xi64>) -> (tensor<?x1xf32>, tensor<?x3xf32>)
    %y1 = "onnx.Pow"(%a, %c1) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
    %y2 = "onnx.Pow"(%b, %c2) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
    onnx.Return %y1, %y2 : tensor<?x1xf32>, tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @heads
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @heads(%x: tensor<?x?x12xf32> {onnx.dim_params = "0:N,1:M"}) -> (tensor<?x2x?x2xf32>, tensor<?x4x?x2xf32>) {
    %c0 = onnx.Constant dense<[4, 8]> : tensor<2xi64>
    %c1 = onnx.Constant dense<[0, 0, 2, 2]> : tensor<4xi64>
    %c2 = onnx.Constant dense<[0, 0, 4, 2]> : tensor<4xi64>
    %a, %b = "onnx.Split"(%x, %c0) <{axis = 2 : si64}> : (tensor<?x?x12xf32>, tensor<2xi64>) -> (tensor<?x?x4xf32>, tensor<?x?x8xf32>)
    %c = "onnx.Reshape"(%a, %c1) : (tensor<?x?x4xf32>, tensor<4xi64>) -> tensor<?x?x2x2xf32>
    %d = "onnx.Reshape"(%b, %c2) : (tensor<?x?x8xf32>, tensor<4xi64>) -> tensor<?x?x4x2xf32>
    %y1 = "onnx.Transpose"(%c) <{perm = [0, 2, 1, 3]}> : (tensor<?x?x2x2xf32>) -> tensor<?x2x?x2xf32>
    %y2 = "onnx.Transpose"(%d) <{perm = [0, 2, 1, 3]}> : (tensor<?x?x4x2xf32>) -> tensor<?x4x?x2xf32>
    onnx.Return %y1, %y2 : tensor<?x2x?x2xf32>, tensor<?x4x?x2xf32>
  }
}

// -----

// CHECK-LABEL: @heads_of_other_widths
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @heads_of_other_widths(%x: tensor<?x12xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x2x2xf32>, tensor<?x2x4xf32>) {
    %c0 = onnx.Constant dense<[4, 8]> : tensor<2xi64>
    %c1 = onnx.Constant dense<[0, 2, 2]> : tensor<3xi64>
    %c2 = onnx.Constant dense<[0, 2, 4]> : tensor<3xi64>
    %a, %b = "onnx.Split"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x12xf32>, tensor<2xi64>) -> (tensor<?x4xf32>, tensor<?x8xf32>)
    %y1 = "onnx.Reshape"(%a, %c1) : (tensor<?x4xf32>, tensor<3xi64>) -> tensor<?x2x2xf32>
    %y2 = "onnx.Reshape"(%b, %c2) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x2x4xf32>
    onnx.Return %y1, %y2 : tensor<?x2x2xf32>, tensor<?x2x4xf32>
  }
}
