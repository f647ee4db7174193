// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @repeated_heads
// CHECK-NEXT: "onnx.Gather"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @repeated_heads(%x: tensor<?x2x16xf32> {onnx.dim_params = "0:N"}) -> tensor<?x6x16xf32> {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %c1 = onnx.Constant dense<[3, 1]> : tensor<2xi64>
    %c2 = onnx.Constant dense<[0, 6, 16]> : tensor<3xi64>
    %a = "onnx.Unsqueeze"(%x, %c0) : (tensor<?x2x16xf32>, tensor<1xi64>) -> tensor<?x2x1x16xf32>
    %b = "onnx.Expand"(%a, %c1) : (tensor<?x2x1x16xf32>, tensor<2xi64>) -> tensor<?x2x3x16xf32>
    %y = "onnx.Reshape"(%b, %c2) : (tensor<?x2x3x16xf32>, tensor<3xi64>) -> tensor<?x6x16xf32>
    onnx.Return %y : tensor<?x6x16xf32>
  }
}

// -----

// CHECK-LABEL: @tiled_heads
// CHECK-NEXT: "onnx.Gather"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @tiled_heads(%x: tensor<?x2x16xf32> {onnx.dim_params = "0:N"}) -> tensor<?x6x16xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<[3, 1, 1]> : tensor<3xi64>
    %c2 = onnx.Constant dense<[0, 6, 16]> : tensor<3xi64>
    %a = "onnx.Unsqueeze"(%x, %c0) : (tensor<?x2x16xf32>, tensor<1xi64>) -> tensor<?x1x2x16xf32>
    %b = "onnx.Expand"(%a, %c1) : (tensor<?x1x2x16xf32>, tensor<3xi64>) -> tensor<?x3x2x16xf32>
    %y = "onnx.Reshape"(%b, %c2) : (tensor<?x3x2x16xf32>, tensor<3xi64>) -> tensor<?x6x16xf32>
    onnx.Return %y : tensor<?x6x16xf32>
  }
}

// -----

// CHECK-LABEL: @short_rows_stay
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @short_rows_stay(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x6xf32> {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %c1 = onnx.Constant dense<3> : tensor<1xi64>
    %c2 = onnx.Constant dense<[0, 6]> : tensor<2xi64>
    %a = "onnx.Unsqueeze"(%x, %c0) : (tensor<?x2xf32>, tensor<1xi64>) -> tensor<?x2x1xf32>
    %b = "onnx.Expand"(%a, %c1) : (tensor<?x2x1xf32>, tensor<1xi64>) -> tensor<?x2x3xf32>
    %y = "onnx.Reshape"(%b, %c2) : (tensor<?x2x3xf32>, tensor<2xi64>) -> tensor<?x6xf32>
    onnx.Return %y : tensor<?x6xf32>
  }
}

// -----

// CHECK-LABEL: @gathered_rows
// CHECK-NEXT: "onnx.Mod"
// CHECK-NEXT: "onnx.Squeeze"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @gathered_rows(%x: tensor<4x3xf32>, %i: tensor<?x1xi64> {onnx.dim_params = "0:M"}) -> tensor<?x3xf32> {
    %c0 = onnx.Constant dense<4> : tensor<i64>
    %c1 = onnx.Constant dense<3> : tensor<1xi64>
    %k = "onnx.Mod"(%i, %c0) : (tensor<?x1xi64>, tensor<i64>) -> tensor<?x1xi64>
    %a = "onnx.Expand"(%k, %c1) : (tensor<?x1xi64>, tensor<1xi64>) -> tensor<?x3xi64>
    %y = "onnx.GatherElements"(%x, %a) : (tensor<4x3xf32>, tensor<?x3xi64>) -> tensor<?x3xf32>
    onnx.Return %y : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @parts_of_rows
// CHECK-NEXT: "onnx.Mod"
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: "onnx.GatherElements"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @parts_of_rows(%x: tensor<4x3xf32>, %i: tensor<?x1xi64> {onnx.dim_params = "0:M"}) -> tensor<?x2xf32> {
    %c0 = onnx.Constant dense<4> : tensor<i64>
    %c1 = onnx.Constant dense<2> : tensor<1xi64>
    %k = "onnx.Mod"(%i, %c0) : (tensor<?x1xi64>, tensor<i64>) -> tensor<?x1xi64>
    %a = "onnx.Expand"(%k, %c1) : (tensor<?x1xi64>, tensor<1xi64>) -> tensor<?x2xi64>
    %y = "onnx.GatherElements"(%x, %a) : (tensor<4x3xf32>, tensor<?x2xi64>) -> tensor<?x2xf32>
    onnx.Return %y : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @scattered_rows
// CHECK-NEXT: "onnx.Mod"
// CHECK-NEXT: "onnx.ScatterND"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @scattered_rows(%x: tensor<4x3xf32>, %i: tensor<1x1xi64>, %u: tensor<1x3xf32>) -> tensor<4x3xf32> {
    %c0 = onnx.Constant dense<4> : tensor<i64>
    %c1 = onnx.Constant dense<3> : tensor<1xi64>
    %k = "onnx.Mod"(%i, %c0) : (tensor<1x1xi64>, tensor<i64>) -> tensor<1x1xi64>
    %a = "onnx.Expand"(%k, %c1) : (tensor<1x1xi64>, tensor<1xi64>) -> tensor<1x3xi64>
    %y = "onnx.ScatterElements"(%x, %a, %u) : (tensor<4x3xf32>, tensor<1x3xi64>, tensor<1x3xf32>) -> tensor<4x3xf32>
    onnx.Return %y : tensor<4x3xf32>
  }
}

// -----

// CHECK-LABEL: @scattered_parts_of_rows
// CHECK-NEXT: "onnx.Mod"
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: "onnx.ScatterElements"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @scattered_parts_of_rows(%x: tensor<4x3xf32>, %i: tensor<1x1xi64>, %u: tensor<1x2xf32>) -> tensor<4x3xf32> {
    %c0 = onnx.Constant dense<4> : tensor<i64>
    %c1 = onnx.Constant dense<2> : tensor<1xi64>
    %k = "onnx.Mod"(%i, %c0) : (tensor<1x1xi64>, tensor<i64>) -> tensor<1x1xi64>
    %a = "onnx.Expand"(%k, %c1) : (tensor<1x1xi64>, tensor<1xi64>) -> tensor<1x2xi64>
    %y = "onnx.ScatterElements"(%x, %a, %u) : (tensor<4x3xf32>, tensor<1x2xi64>, tensor<1x2xf32>) -> tensor<4x3xf32>
    onnx.Return %y : tensor<4x3xf32>
  }
}
