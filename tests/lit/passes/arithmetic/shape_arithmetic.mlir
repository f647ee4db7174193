// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @kept_sizes_become_zeros
// CHECK-NEXT: onnx.Constant dense<[0, 0, 3, 2]>
// CHECK-NEXT: onnx.Reshape
builtin.module attributes {onnx.opsets = {"" = 13 : si64}} {
  func.func @kept_sizes_become_zeros(%x: tensor<?x?x6xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x?x3x2xf32> {
    %front = onnx.Constant dense<[0, 1]> : tensor<2xi64>
    %rest = onnx.Constant dense<[3, 2]> : tensor<2xi64>
    %s = "onnx.Shape"(%x) : (tensor<?x?x6xf32>) -> tensor<3xi64>
    %f = "onnx.Gather"(%s, %front) : (tensor<3xi64>, tensor<2xi64>) -> tensor<2xi64>
    %t = "onnx.Concat"(%f, %rest) <{axis = 0 : si64}> : (tensor<2xi64>, tensor<2xi64>) -> tensor<4xi64>
    %y = "onnx.Reshape"(%x, %t) : (tensor<?x?x6xf32>, tensor<4xi64>) -> tensor<?x?x3x2xf32>
    onnx.Return %y : tensor<?x?x3x2xf32>
  }
}

// -----

// CHECK-LABEL: @one_product_becomes_minus_one
// CHECK-NEXT: onnx.Constant dense<[-1, 6]>
// CHECK-NEXT: onnx.Reshape
func.func @one_product_becomes_minus_one(%x: tensor<?x?x6xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x6xf32> {
  %six = onnx.Constant dense<6> : tensor<1xi64>
  %b = "onnx.Shape"(%x) <{end = 1 : si64}> : (tensor<?x?x6xf32>) -> tensor<1xi64>
  %t = "onnx.Shape"(%x) <{start = 1 : si64, end = 2 : si64}> : (tensor<?x?x6xf32>) -> tensor<1xi64>
  %n = "onnx.Mul"(%b, %t) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %target = "onnx.Concat"(%n, %six) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %y = "onnx.Reshape"(%x, %target) : (tensor<?x?x6xf32>, tensor<2xi64>) -> tensor<?x6xf32>
  onnx.Return %y : tensor<?x6xf32>
}

// -----

// CHECK-LABEL: @minus_one_beside_a_size_that_may_be_zero_is_unsafe
// CHECK: onnx.Shape
func.func @minus_one_beside_a_size_that_may_be_zero_is_unsafe(%x: tensor<?x?x6xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x?xf32> {
  %six = onnx.Constant dense<6> : tensor<1xi64>
  %b = "onnx.Shape"(%x) <{end = 1 : si64}> : (tensor<?x?x6xf32>) -> tensor<1xi64>
  %t = "onnx.Shape"(%x) <{start = 1 : si64, end = 2 : si64}> : (tensor<?x?x6xf32>) -> tensor<1xi64>
  %n = "onnx.Mul"(%t, %six) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %target = "onnx.Concat"(%b, %n) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %y = "onnx.Reshape"(%x, %target) : (tensor<?x?x6xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  onnx.Return %y : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @scalars_become_one_slice_of_the_shape
// CHECK-NEXT: "onnx.Shape"(%x) <{end = 2 : si64}>
// CHECK-NEXT: onnx.Return
func.func @scalars_become_one_slice_of_the_shape(%x: tensor<?x?x6xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<2xi64> {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %axes = onnx.Constant dense<0> : tensor<1xi64>
  %e = "onnx.Exp"(%x) : (tensor<?x?x6xf32>) -> tensor<?x?x6xf32>
  %s = "onnx.Shape"(%e) : (tensor<?x?x6xf32>) -> tensor<3xi64>
  %b = "onnx.Gather"(%s, %zero) : (tensor<3xi64>, tensor<i64>) -> tensor<i64>
  %t = "onnx.Gather"(%s, %one) : (tensor<3xi64>, tensor<i64>) -> tensor<i64>
  %b1 = "onnx.Unsqueeze"(%b, %axes) : (tensor<i64>, tensor<1xi64>) -> tensor<1xi64>
  %t1 = "onnx.Unsqueeze"(%t, %axes) : (tensor<i64>, tensor<1xi64>) -> tensor<1xi64>
  %y = "onnx.Concat"(%b1, %t1) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  onnx.Return %y : tensor<2xi64>
}

// -----

// CHECK-LABEL: @before_opset_15_they_become_one_gather
// CHECK: onnx.Shape
// CHECK: onnx.Gather
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 13 : si64}} {
  func.func @before_opset_15_they_become_one_gather(%x: tensor<?x?x6xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<2xi64> {
    %zero = onnx.Constant dense<0> : tensor<i64>
    %one = onnx.Constant dense<1> : tensor<i64>
    %axes = onnx.Constant dense<0> : tensor<1xi64>
    %s = "onnx.Shape"(%x) : (tensor<?x?x6xf32>) -> tensor<3xi64>
    %b = "onnx.Gather"(%s, %zero) : (tensor<3xi64>, tensor<i64>) -> tensor<i64>
    %t = "onnx.Gather"(%s, %one) : (tensor<3xi64>, tensor<i64>) -> tensor<i64>
    %b1 = "onnx.Unsqueeze"(%b, %axes) : (tensor<i64>, tensor<1xi64>) -> tensor<1xi64>
    %t1 = "onnx.Unsqueeze"(%t, %axes) : (tensor<i64>, tensor<1xi64>) -> tensor<1xi64>
    %y = "onnx.Concat"(%t1, %b1) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    onnx.Return %y : tensor<2xi64>
  }
}

// -----

// CHECK-LABEL: @smallest_of_a_vector_is_min
// CHECK: onnx.Shape
// CHECK: onnx.Min
// CHECK-NEXT: onnx.Return
func.func @smallest_of_a_vector_is_min(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<1xi64> {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %axes = onnx.Constant dense<0> : tensor<1xi64>
  %most = onnx.Constant dense<2> : tensor<1xi64>
  %s = "onnx.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
  %n = "onnx.Gather"(%s, %zero) : (tensor<1xi64>, tensor<i64>) -> tensor<i64>
  %n1 = "onnx.Unsqueeze"(%n, %axes) : (tensor<i64>, tensor<1xi64>) -> tensor<1xi64>
  %both = "onnx.Concat"(%n1, %most) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %least = "onnx.ReduceMin"(%both) <{keepdims = 0 : si64}> : (tensor<2xi64>) -> tensor<i64>
  %k = "onnx.Unsqueeze"(%least, %axes) : (tensor<i64>, tensor<1xi64>) -> tensor<1xi64>
  onnx.Return %k : tensor<1xi64>
}

// -----

// CHECK-LABEL: @division_of_a_difference_that_may_be_negative_stays
// CHECK: onnx.Sub
// CHECK: onnx.Div
func.func @division_of_a_difference_that_may_be_negative_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<1xi64> {
  %four = onnx.Constant dense<4> : tensor<1xi64>
  %three = onnx.Constant dense<3> : tensor<1xi64>
  %n = "onnx.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
  %d = "onnx.Sub"(%n, %four) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %y = "onnx.Div"(%d, %three) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  onnx.Return %y : tensor<1xi64>
}

// -----

// CHECK-LABEL: @arithmetic_on_data_may_overflow
// CHECK: onnx.Mul
// CHECK: onnx.Div
func.func @arithmetic_on_data_may_overflow(%n: tensor<1xi64>) -> tensor<1xi64> {
  %big = onnx.Constant dense<4611686018427387904> : tensor<1xi64>
  %m = "onnx.Mul"(%n, %big) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %y = "onnx.Div"(%m, %big) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  onnx.Return %y : tensor<1xi64>
}

// -----

// CHECK-LABEL: @size_of_a_transpose
// CHECK-NEXT: "onnx.Dim"(%x) <{axis = 1 : si64}>
// CHECK-NEXT: onnx.Return
func.func @size_of_a_transpose(%x: tensor<?x?x5xf32>) -> tensor<1xi64> {
  %t = "onnx.Transpose"(%x) {perm = [1, 0, 2]} : (tensor<?x?x5xf32>) -> tensor<?x?x5xf32>
  %d = "onnx.Dim"(%t) {axis = 0 : si64} : (tensor<?x?x5xf32>) -> tensor<1xi64>
  onnx.Return %d : tensor<1xi64>
}

// -----

// CHECK-LABEL: @size_that_no_earlier_tensor_has
// CHECK-NEXT: %t = "onnx.Concat"
// CHECK-NEXT: "onnx.Dim"(%t)
func.func @size_that_no_earlier_tensor_has(%x: tensor<?x5xf32>, %y: tensor<?x5xf32>) -> tensor<1xi64> {
  %t = "onnx.Concat"(%x, %y) {axis = 0 : si64} : (tensor<?x5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
  %d = "onnx.Dim"(%t) {axis = 0 : si64} : (tensor<?x5xf32>) -> tensor<1xi64>
  onnx.Return %d : tensor<1xi64>
}
