// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @product_and_bias_are_gemm
// CHECK-NEXT: "onnx.Gemm"(%x, %w, %c) <{transB = 1 : si64}>
// CHECK-NEXT: onnx.Return
func.func @product_and_bias_are_gemm(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %w: tensor<3x2xf32>, %c: tensor<3xf32>) -> tensor<?x3xf32> {
  %t = "onnx.Transpose"(%w) : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %p = "onnx.MatMul"(%x, %t) : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %y = "onnx.Add"(%c, %p) : (tensor<3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  onnx.Return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @bias_that_enlarges_the_product_stays
// CHECK: onnx.Add
func.func @bias_that_enlarges_the_product_stays(%x: tensor<1x2xf32>, %w: tensor<2x3xf32>, %c: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
  %p = "onnx.MatMul"(%x, %w) : (tensor<1x2xf32>, tensor<2x3xf32>) -> tensor<1x3xf32>
  %y = "onnx.Add"(%p, %c) : (tensor<1x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  onnx.Return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @batched_product_stays
// CHECK: onnx.Transpose
// CHECK: onnx.MatMul
func.func @batched_product_stays(%x: tensor<?x4x2xf32> {onnx.dim_params = "0:B"}, %w: tensor<3x2xf32>) -> tensor<?x4x3xf32> {
  %t = "onnx.Transpose"(%w) : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %y = "onnx.MatMul"(%x, %t) : (tensor<?x4x2xf32>, tensor<2x3xf32>) -> tensor<?x4x3xf32>
  onnx.Return %y : tensor<?x4x3xf32>
}

// -----

// CHECK-LABEL: @zero_bias_gives_way
// CHECK-NEXT: "onnx.Gemm"(%x, %w, %c)
// CHECK-NEXT: onnx.Return
func.func @zero_bias_gives_way(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %w: tensor<2x3xf32>, %c: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  %p = "onnx.Gemm"(%x, %w, %zero) <{beta = 2.000000e+00 : f32}> : (tensor<?x2xf32>, tensor<2x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  %y = "onnx.Add"(%p, %c) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  onnx.Return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @other_bias_does_not
// CHECK: onnx.Add
func.func @other_bias_does_not(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %w: tensor<2x3xf32>, %c: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %p = "onnx.Gemm"(%x, %w, %one) : (tensor<?x2xf32>, tensor<2x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  %y = "onnx.Add"(%p, %c) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  onnx.Return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @flattened_linear_layer
// CHECK-NOT: onnx.Reshape
// CHECK: onnx.MatMul
// CHECK-NOT: onnx.Reshape
func.func @flattened_linear_layer(%x: tensor<?x5x3xf32> {onnx.dim_params = "0:B"}) -> tensor<?x5x2xf32> {
  %w = onnx.Constant dense<[[1.0, -2.0, 3.0], [0.5, -1.0, 2.0]]> : tensor<2x3xf32>
  %c = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %flat = onnx.Constant dense<[-1, 3]> : tensor<2xi64>
  %two = onnx.Constant dense<2> : tensor<1xi64>
  %f = "onnx.Reshape"(%x, %flat) : (tensor<?x5x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
  %p = "onnx.Gemm"(%f, %w, %c) <{transB = 1 : si64}> : (tensor<?x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %s = "onnx.Shape"(%x) <{end = 2 : si64}> : (tensor<?x5x3xf32>) -> tensor<2xi64>
  %t = "onnx.Concat"(%s, %two) <{axis = 0 : si64}> : (tensor<2xi64>, tensor<1xi64>) -> tensor<3xi64>
  %y = "onnx.Reshape"(%p, %t) : (tensor<?x2xf32>, tensor<3xi64>) -> tensor<?x5x2xf32>
  onnx.Return %y : tensor<?x5x2xf32>
}

// -----

// With B and T both 0, the second 0 of the target copies the width: the result is [0, 2, 2].
// CHECK-LABEL: @two_sizes_that_may_be_zero_stay
// CHECK: onnx.Gemm
// CHECK: onnx.Reshape
func.func @two_sizes_that_may_be_zero_stay(%x: tensor<?x?x3xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x?x2xf32> {
  %w = onnx.Constant dense<[[1.0, -2.0, 3.0], [0.5, -1.0, 2.0]]> : tensor<2x3xf32>
  %c = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %flat = onnx.Constant dense<[-1, 3]> : tensor<2xi64>
  %two = onnx.Constant dense<2> : tensor<1xi64>
  %f = "onnx.Reshape"(%x, %flat) : (tensor<?x?x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
  %p = "onnx.Gemm"(%f, %w, %c) <{transB = 1 : si64}> : (tensor<?x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %s = "onnx.Shape"(%x) <{end = 2 : si64}> : (tensor<?x?x3xf32>) -> tensor<2xi64>
  %t = "onnx.Concat"(%s, %two) <{axis = 0 : si64}> : (tensor<2xi64>, tensor<1xi64>) -> tensor<3xi64>
  %y = "onnx.Reshape"(%p, %t) : (tensor<?x2xf32>, tensor<3xi64>) -> tensor<?x?x2xf32>
  onnx.Return %y : tensor<?x?x2xf32>
}

// -----

// CHECK-LABEL: @reshape_that_regroups_the_columns_stays
// CHECK: onnx.Gemm
func.func @reshape_that_regroups_the_columns_stays(%x: tensor<2x2x2xf32>) -> tensor<2x3x2xf32> {
  %w = onnx.Constant dense<[[1.0, -2.0, 3.0], [0.5, -1.0, 2.0]]> : tensor<2x3xf32>
  %c = onnx.Constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %flat = onnx.Constant dense<[-1, 2]> : tensor<2xi64>
  %t = onnx.Constant dense<[2, 3, 2]> : tensor<3xi64>
  %f = "onnx.Reshape"(%x, %flat) : (tensor<2x2x2xf32>, tensor<2xi64>) -> tensor<4x2xf32>
  %p = "onnx.Gemm"(%f, %w, %c) : (tensor<4x2xf32>, tensor<2x3xf32>, tensor<3xf32>) -> tensor<4x3xf32>
  %y = "onnx.Reshape"(%p, %t) : (tensor<4x3xf32>, tensor<3xi64>) -> tensor<2x3x2xf32>
  onnx.Return %y : tensor<2x3x2xf32>
}
