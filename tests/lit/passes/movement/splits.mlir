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

// CHECK-LABEL: @fused_projection
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @fused_projection(%x: tensor<?x?x12xf32> {onnx.dim_params = "0:N,1:M"}) -> (tensor<?x2x?x2xf32>, tensor<?x2x?x2xf32>, tensor<?x2x?x2xf32>) {
    %c0 = onnx.Constant dense<[0, 0, 3, 2, 2]> : tensor<5xi64>
    %c1 = onnx.Constant dense<0> : tensor<i64>
    %c2 = onnx.Constant dense<-1> : tensor<i64>
    %c3 = onnx.Constant dense<1> : tensor<i64>
    %a = "onnx.Reshape"(%x, %c0) : (tensor<?x?x12xf32>, tensor<5xi64>) -> tensor<?x?x3x2x2xf32>
    %b = "onnx.Transpose"(%a) <{perm = [2, 0, 3, 1, 4]}> : (tensor<?x?x3x2x2xf32>) -> tensor<3x?x2x?x2xf32>
    %y1 = "onnx.Gather"(%b, %c1) : (tensor<3x?x2x?x2xf32>, tensor<i64>) -> tensor<?x2x?x2xf32>
    %y2 = "onnx.Gather"(%b, %c2) : (tensor<3x?x2x?x2xf32>, tensor<i64>) -> tensor<?x2x?x2xf32>
    %y3 = "onnx.Gather"(%b, %c3) : (tensor<3x?x2x?x2xf32>, tensor<i64>) -> tensor<?x2x?x2xf32>
    onnx.Return %y1, %y2, %y3 : tensor<?x2x?x2xf32>, tensor<?x2x?x2xf32>, tensor<?x2x?x2xf32>
  }
}

// -----

// CHECK-LABEL: @unbound_projection
// CHECK-NEXT: "onnx.Split"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @unbound_projection(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x4xf32>, tensor<?x4xf32>) {
    %c0 = onnx.Constant dense<[0, 2, 4]> : tensor<3xi64>
    %c1 = onnx.Constant dense<1> : tensor<2xi64>
    %c2 = onnx.Constant dense<0> : tensor<1xi64>
    %a = "onnx.Reshape"(%x, %c0) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x2x4xf32>
    %b = "onnx.Transpose"(%a) <{perm = [1, 0, 2]}> : (tensor<?x2x4xf32>) -> tensor<2x?x4xf32>
    %c, %d = "onnx.Split"(%b, %c1) : (tensor<2x?x4xf32>, tensor<2xi64>) -> (tensor<1x?x4xf32>, tensor<1x?x4xf32>)
    %y1 = "onnx.Squeeze"(%c, %c2) : (tensor<1x?x4xf32>, tensor<1xi64>) -> tensor<?x4xf32>
    %y2 = "onnx.Squeeze"(%d, %c2) : (tensor<1x?x4xf32>, tensor<1xi64>) -> tensor<?x4xf32>
    onnx.Return %y1, %y2 : tensor<?x4xf32>, tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @interleaved_projection
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @interleaved_projection(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x4xf32>, tensor<?x4xf32>) {
    %c0 = onnx.Constant dense<[0, 4, 2]> : tensor<3xi64>
    %c1 = onnx.Constant dense<0> : tensor<i64>
    %c2 = onnx.Constant dense<1> : tensor<i64>
    %a = "onnx.Reshape"(%x, %c0) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x4x2xf32>
    %y1 = "onnx.Gather"(%a, %c1) <{axis = 2 : si64}> : (tensor<?x4x2xf32>, tensor<i64>) -> tensor<?x4xf32>
    %y2 = "onnx.Gather"(%a, %c2) <{axis = 2 : si64}> : (tensor<?x4x2xf32>, tensor<i64>) -> tensor<?x4xf32>
    onnx.Return %y1, %y2 : tensor<?x4xf32>, tensor<?x4xf32>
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
