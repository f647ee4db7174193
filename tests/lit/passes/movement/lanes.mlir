// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @corners_of_boxes
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @corners_of_boxes(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<1> : tensor<4xi64>
    %c1 = onnx.Constant dense<2.0> : tensor<f32>
    %c2 = onnx.Constant dense<3.0> : tensor<f32>
    %a, %b, %c, %d = "onnx.Split"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<4xi64>) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>)
    %w = "onnx.Mul"(%c, %c1) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
    %h = "onnx.Mul"(%d, %c2) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
    %p = "onnx.Sub"(%a, %w) : (tensor<?x1xf32>, tensor<?x1xf32>) -> tensor<?x1xf32>
    %q = "onnx.Sub"(%b, %h) : (tensor<?x1xf32>, tensor<?x1xf32>) -> tensor<?x1xf32>
    %r = "onnx.Add"(%a, %w) : (tensor<?x1xf32>, tensor<?x1xf32>) -> tensor<?x1xf32>
    %s = "onnx.Add"(%b, %h) : (tensor<?x1xf32>, tensor<?x1xf32>) -> tensor<?x1xf32>
    %y = "onnx.Concat"(%p, %q, %r, %s) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @scaled_by_scalars
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Mul"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @scaled_by_scalars(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}, %w: tensor<f32>, %h: tensor<f32>) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<1> : tensor<4xi64>
    %a, %b, %c, %d = "onnx.Split"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<4xi64>) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>)
    %p = "onnx.Mul"(%a, %w) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
    %q = "onnx.Mul"(%b, %h) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
    %r = "onnx.Mul"(%c, %w) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
    %s = "onnx.Mul"(%d, %h) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
    %y = "onnx.Concat"(%p, %q, %r, %s) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @wide_operands_stay_apart
// CHECK-NEXT: "onnx.Relu"
// CHECK-NEXT: "onnx.Relu"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @wide_operands_stay_apart(%x: tensor<?x1x8xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x1x8xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x8xf32> {
    %a = "onnx.Relu"(%x) : (tensor<?x1x8xf32>) -> tensor<?x1x8xf32>
    %b = "onnx.Relu"(%z) : (tensor<?x1x8xf32>) -> tensor<?x1x8xf32>
    %y = "onnx.Concat"(%a, %b) <{axis = 1 : si64}> : (tensor<?x1x8xf32>, tensor<?x1x8xf32>) -> tensor<?x2x8xf32>
    onnx.Return %y : tensor<?x2x8xf32>
  }
}

// -----

// CHECK-LABEL: @columns_are_needed
// CHECK-NEXT: "onnx.Sin"
// CHECK-NEXT: "onnx.Sin"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @columns_are_needed(%x: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>) {
    %y1 = "onnx.Sin"(%x) : (tensor<?x1xf32>) -> tensor<?x1xf32>
    %y2 = "onnx.Sin"(%z) : (tensor<?x1xf32>) -> tensor<?x1xf32>
    %y3 = "onnx.Concat"(%y1, %y2) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<?x1xf32>) -> tensor<?x2xf32>
    onnx.Return %y1, %y2, %y3 : tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @interleaved_again
// CHECK-NEXT: "onnx.Reshape"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @interleaved_again(%x: tensor<?x4x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x2xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %c1 = onnx.Constant dense<4> : tensor<1xi64>
    %c2 = onnx.Constant dense<1> : tensor<1xi64>
    %c3 = onnx.Constant dense<2> : tensor<1xi64>
    %a = "onnx.Slice"(%x, %c0, %c1, %c2, %c3) : (tensor<?x4x1xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x2x1xf32>
    %b = "onnx.Slice"(%x, %c2, %c1, %c2, %c3) : (tensor<?x4x1xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x2x1xf32>
    %y = "onnx.Concat"(%a, %b) <{axis = 2 : si64}> : (tensor<?x2x1xf32>, tensor<?x2x1xf32>) -> tensor<?x2x2xf32>
    onnx.Return %y : tensor<?x2x2xf32>
  }
}

// -----

// CHECK-LABEL: @interleaved_the_other_way
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @interleaved_the_other_way(%x: tensor<?x4x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x2xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %c1 = onnx.Constant dense<4> : tensor<1xi64>
    %c2 = onnx.Constant dense<1> : tensor<1xi64>
    %c3 = onnx.Constant dense<2> : tensor<1xi64>
    %a = "onnx.Slice"(%x, %c0, %c1, %c2, %c3) : (tensor<?x4x1xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x2x1xf32>
    %b = "onnx.Slice"(%x, %c2, %c1, %c2, %c3) : (tensor<?x4x1xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x2x1xf32>
    %y = "onnx.Concat"(%b, %a) <{axis = 2 : si64}> : (tensor<?x2x1xf32>, tensor<?x2x1xf32>) -> tensor<?x2x2xf32>
    onnx.Return %y : tensor<?x2x2xf32>
  }
}
