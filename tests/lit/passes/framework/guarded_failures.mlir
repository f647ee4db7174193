// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @sizes_that_folding_reveals
// CHECK: onnx.If
// CHECK: onnx.Gather
// CHECK: onnx.Tile
// CHECK: onnx.Reshape
// CHECK: onnx.Neg
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @sizes_that_folding_reveals(%x: tensor<2x3xf32>, %c: tensor<i1>) -> tensor<*xf32> {
    %k = onnx.Constant {value_ints = [1, 1]} : !onnx.Unknown
    %q = onnx.Constant {value_ints = [2, 1]} : !onnx.Unknown
    %s = "onnx.Add"(%k, %q) : (!onnx.Unknown, !onnx.Unknown) -> tensor<2xi64>
    %r = "onnx.Reshape"(%x, %s) : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<3x2xf32>
    %y = "onnx.If"(%c) ({
      %a = "onnx.Add"(%r, %x) : (tensor<3x2xf32>, tensor<2x3xf32>) -> tensor<*xf32>
      onnx.Yield %a : tensor<*xf32>
    }, {
      %b = "onnx.Neg"(%r) : (tensor<3x2xf32>) -> tensor<3x2xf32>
      onnx.Yield %b : tensor<3x2xf32>
    }) : (tensor<i1>) -> tensor<*xf32>
    onnx.Return %y : tensor<*xf32>
  }
}

// -----

// CHECK-LABEL: @division_by_a_folded_zero
// CHECK-NOT: onnx.Div
// CHECK: onnx.Tile
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @division_by_a_folded_zero(%x: tensor<2xi64>, %c: tensor<i1>) -> tensor<2xi64> {
    %y = "onnx.If"(%c) ({
      %k = onnx.Constant {value_ints = [2, 2]} : !onnx.Unknown
      %z = "onnx.Sub"(%k, %k) : (!onnx.Unknown, !onnx.Unknown) -> tensor<2xi64>
      %a = "onnx.Div"(%x, %z) : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
      onnx.Yield %a : tensor<2xi64>
    }, {
      %b = "onnx.Neg"(%x) : (tensor<2xi64>) -> tensor<2xi64>
      onnx.Yield %b : tensor<2xi64>
    }) : (tensor<i1>) -> tensor<2xi64>
    onnx.Return %y : tensor<2xi64>
  }
}

// -----

// CHECK-LABEL: @bad_index_loads_as_it_is
// CHECK-NOT: onnx.Tile
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @bad_index_loads_as_it_is(%x: tensor<5xf32>, %c: tensor<i1>) -> tensor<*xf32> {
    %y = "onnx.If"(%c) ({
      %k = onnx.Constant {value_ints = [0, 2]} : !onnx.Unknown
      %z = onnx.Constant {value_ints = [4]} : !onnx.Unknown
      %p = "onnx.Gather"(%x, %k) : (tensor<5xf32>, !onnx.Unknown) -> tensor<2xf32>
      %a = "onnx.Gather"(%p, %z) : (tensor<2xf32>, !onnx.Unknown) -> tensor<*xf32>
      onnx.Yield %a : tensor<*xf32>
    }, {
      %b = "onnx.ReduceSum"(%x) : (tensor<5xf32>) -> tensor<1xf32>
      onnx.Yield %b : tensor<1xf32>
    }) : (tensor<i1>) -> tensor<*xf32>
    onnx.Return %y : tensor<*xf32>
  }
}
