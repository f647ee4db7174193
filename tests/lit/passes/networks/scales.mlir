// RUN: xonnx-opt %s -O --target onnxruntime --split-input-file | filecheck %s

// CHECK-LABEL: @batch_normalization_into_conv
// CHECK: onnx.Conv
// CHECK-NEXT: onnx.Return
func.func @batch_normalization_into_conv(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x2xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %g = onnx.Constant dense<[2.0, 3.0]> : tensor<2xf32>
  %b = onnx.Constant dense<[0.5, -1.0]> : tensor<2xf32>
  %m = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %v = onnx.Constant dense<[0.75, 3.75]> : tensor<2xf32>
  %c = "onnx.Conv"(%x, %w) : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x2xf32>
  %y = "onnx.BatchNormalization"(%c, %g, %b, %m, %v) <{epsilon = 2.500000e-01 : f32}> : (tensor<?x2x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<?x2x3x2xf32>
  onnx.Return %y : tensor<?x2x3x2xf32>
}

// -----

// CHECK-LABEL: @scale_and_bias_into_grouped_conv_transpose
// CHECK: onnx.ConvTranspose
// CHECK-NEXT: onnx.Return
func.func @scale_and_bias_into_grouped_conv_transpose(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4x3x4xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %s = onnx.Constant dense<[[[2.0]], [[-3.0]], [[5.0]], [[7.0]]]> : tensor<4x1x1xf32>
  %t = onnx.Constant dense<1.5> : tensor<f32>
  %c = "onnx.ConvTranspose"(%x, %w) <{group = 2 : si64}> : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x4x3x4xf32>
  %d = "onnx.Div"(%c, %s) : (tensor<?x4x3x4xf32>, tensor<4x1x1xf32>) -> tensor<?x4x3x4xf32>
  %y = "onnx.Sub"(%t, %d) : (tensor<f32>, tensor<?x4x3x4xf32>) -> tensor<?x4x3x4xf32>
  onnx.Return %y : tensor<?x4x3x4xf32>
}

// -----

// CHECK-LABEL: @shared_weight_is_not_duplicated
// CHECK: onnx.BatchNormalization
func.func @shared_weight_is_not_duplicated(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x2x3x2xf32>, tensor<?x2x3x2xf32>) {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %g = onnx.Constant dense<[2.0, 3.0]> : tensor<2xf32>
  %b = onnx.Constant dense<[0.5, -1.0]> : tensor<2xf32>
  %m = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %v = onnx.Constant dense<[0.75, 3.75]> : tensor<2xf32>
  %c = "onnx.Conv"(%x, %w) : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x2xf32>
  %other = "onnx.Conv"(%z, %w) : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x2xf32>
  %y = "onnx.BatchNormalization"(%c, %g, %b, %m, %v) : (tensor<?x2x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<?x2x3x2xf32>
  onnx.Return %y, %other : tensor<?x2x3x2xf32>, tensor<?x2x3x2xf32>
}

// -----

// CHECK-LABEL: @scale_along_the_width_stays
// CHECK: onnx.Mul
func.func @scale_along_the_width_stays(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x2xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %s = onnx.Constant dense<[2.0, -3.0]> : tensor<2xf32>
  %c = "onnx.Conv"(%x, %w) : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x2xf32>
  %y = "onnx.Mul"(%c, %s) : (tensor<?x2x3x2xf32>, tensor<2xf32>) -> tensor<?x2x3x2xf32>
  onnx.Return %y : tensor<?x2x3x2xf32>
}

// -----

// CHECK-LABEL: @conv_with_another_reader_stays
// CHECK: onnx.Mul
func.func @conv_with_another_reader_stays(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x2x3x2xf32>, tensor<?x2x3x2xf32>) {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %s = onnx.Constant dense<[[[2.0]], [[-3.0]]]> : tensor<2x1x1xf32>
  %c = "onnx.Conv"(%x, %w) : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x2xf32>
  %y = "onnx.Mul"(%c, %s) : (tensor<?x2x3x2xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x2xf32>
  onnx.Return %y, %c : tensor<?x2x3x2xf32>, tensor<?x2x3x2xf32>
}

// -----

// CHECK-LABEL: @overflowing_weight_stays
// CHECK: onnx.Mul
func.func @overflowing_weight_stays(%x: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xf32> {
  %w = onnx.Constant dense<1.0e+30> : tensor<1x1xf32>
  %s = onnx.Constant dense<1.0e+30> : tensor<f32>
  %c = "onnx.MatMul"(%x, %w) : (tensor<?x1xf32>, tensor<1x1xf32>) -> tensor<?x1xf32>
  %y = "onnx.Mul"(%c, %s) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  onnx.Return %y : tensor<?x1xf32>
}

// -----

// CHECK-LABEL: @positive_scale_passes_relu
// CHECK: onnx.Relu
// CHECK-NEXT: onnx.Return
func.func @positive_scale_passes_relu(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x2xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %s = onnx.Constant dense<3.0> : tensor<f32>
  %c = "onnx.Conv"(%x, %w) : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x2xf32>
  %r = "onnx.Relu"(%c) : (tensor<?x2x3x2xf32>) -> tensor<?x2x3x2xf32>
  %y = "onnx.Mul"(%r, %s) : (tensor<?x2x3x2xf32>, tensor<f32>) -> tensor<?x2x3x2xf32>
  onnx.Return %y : tensor<?x2x3x2xf32>
}

// -----

// CHECK-LABEL: @negative_scale_does_not
// CHECK: onnx.Mul
func.func @negative_scale_does_not(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x2xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %s = onnx.Constant dense<[[[2.0]], [[-3.0]]]> : tensor<2x1x1xf32>
  %c = "onnx.Conv"(%x, %w) : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x2xf32>
  %r = "onnx.Relu"(%c) : (tensor<?x2x3x2xf32>) -> tensor<?x2x3x2xf32>
  %y = "onnx.Mul"(%r, %s) : (tensor<?x2x3x2xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x2xf32>
  onnx.Return %y : tensor<?x2x3x2xf32>
}

// -----

// CHECK-LABEL: @query_scale_into_a_joint_projection
// CHECK-NOT: onnx.Mul
// CHECK: onnx.Return
func.func @query_scale_into_a_joint_projection(%x: tensor<?x?x2xf32> {onnx.dim_params = "0:B,1:T"}) -> (tensor<?x1x?xf32>, tensor<?x?x2xf32>) {
  %w = onnx.Constant dense<[[1.0, -2.0, 3.0], [0.5, -1.0, 2.0]]> : tensor<2x3xf32>
  %b = onnx.Constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %parts = onnx.Constant dense<[1, 2]> : tensor<2xi64>
  %s = onnx.Constant dense<0.25> : tensor<f32>
  %p = "onnx.MatMul"(%x, %w) : (tensor<?x?x2xf32>, tensor<2x3xf32>) -> tensor<?x?x3xf32>
  %a = "onnx.Add"(%p, %b) : (tensor<?x?x3xf32>, tensor<3xf32>) -> tensor<?x?x3xf32>
  %head, %rest = "onnx.Split"(%a, %parts) <{axis = 2 : si64}> : (tensor<?x?x3xf32>, tensor<2xi64>) -> (tensor<?x?x1xf32>, tensor<?x?x2xf32>)
  %t = "onnx.Transpose"(%head) <{perm = [0, 2, 1]}> : (tensor<?x?x1xf32>) -> tensor<?x1x?xf32>
  %q = "onnx.Mul"(%t, %s) : (tensor<?x1x?xf32>, tensor<f32>) -> tensor<?x1x?xf32>
  onnx.Return %q, %rest : tensor<?x1x?xf32>, tensor<?x?x2xf32>
}

// -----

// CHECK-LABEL: @batch_normalization_into_gemm
// CHECK: onnx.Gemm
// CHECK-NEXT: onnx.Return
func.func @batch_normalization_into_gemm(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
  %w = onnx.Constant dense<[[1.0, -2.0, 3.0], [0.5, -1.0, 2.0]]> : tensor<2x3xf32>
  %c = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %g = onnx.Constant dense<[2.0, 3.0]> : tensor<2xf32>
  %b = onnx.Constant dense<[0.5, -1.0]> : tensor<2xf32>
  %m = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %v = onnx.Constant dense<[0.75, 3.75]> : tensor<2xf32>
  %p = "onnx.Gemm"(%x, %w, %c) <{transB = 1 : si64, alpha = 2.000000e+00 : f32, beta = 5.000000e-01 : f32}> : (tensor<?x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %y = "onnx.BatchNormalization"(%p, %g, %b, %m, %v) : (tensor<?x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  onnx.Return %y : tensor<?x2xf32>
}

// -----

// CHECK-LABEL: @scalar_into_alpha
// CHECK-NEXT: onnx.Gemm{{.*}}alpha = 3.0
// CHECK-NEXT: onnx.Return
func.func @scalar_into_alpha(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %w: tensor<2x3xf32>, %c: tensor<3xf32>) -> tensor<?x3xf32> {
  %s = onnx.Constant dense<3.0> : tensor<f32>
  %p = "onnx.Gemm"(%x, %w, %c) : (tensor<?x2xf32>, tensor<2x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %y = "onnx.Mul"(%p, %s) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  onnx.Return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @scale_and_bias_into_batch_normalization
// CHECK: onnx.BatchNormalization
// CHECK-NEXT: onnx.Return
func.func @scale_and_bias_into_batch_normalization(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x3xf32> {
  %g = onnx.Constant dense<[2.0, 3.0]> : tensor<2xf32>
  %b = onnx.Constant dense<[0.5, -1.0]> : tensor<2xf32>
  %m = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %v = onnx.Constant dense<[0.75, 3.75]> : tensor<2xf32>
  %s = onnx.Constant dense<[[[2.0]], [[-3.0]]]> : tensor<2x1x1xf32>
  %n = "onnx.BatchNormalization"(%x, %g, %b, %m, %v) : (tensor<?x2x3x3xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<?x2x3x3xf32>
  %p = "onnx.Mul"(%n, %s) : (tensor<?x2x3x3xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x3xf32>
  %y = "onnx.Add"(%p, %s) : (tensor<?x2x3x3xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x3xf32>
  onnx.Return %y : tensor<?x2x3x3xf32>
}

// -----

// CHECK-LABEL: @operand_scales_join
// CHECK: onnx.Mul
// CHECK-NEXT: onnx.MatMul
// CHECK-NOT: onnx.Mul
func.func @operand_scales_join(%q: tensor<?x3x2xf32> {onnx.dim_params = "0:B"}, %k: tensor<?x2x3xf32> {onnx.dim_params = "0:B"}) -> tensor<?x3x3xf32> {
  %s = onnx.Constant dense<0.5> : tensor<f32>
  %a = "onnx.Mul"(%q, %s) : (tensor<?x3x2xf32>, tensor<f32>) -> tensor<?x3x2xf32>
  %b = "onnx.Mul"(%k, %s) : (tensor<?x2x3xf32>, tensor<f32>) -> tensor<?x2x3xf32>
  %y = "onnx.MatMul"(%a, %b) : (tensor<?x3x2xf32>, tensor<?x2x3xf32>) -> tensor<?x3x3xf32>
  onnx.Return %y : tensor<?x3x3xf32>
}

// -----

// CHECK-LABEL: @scales_that_guard_against_overflow_stay
// CHECK-COUNT-2: onnx.Mul
func.func @scales_that_guard_against_overflow_stay(%q: tensor<?x3x2xf32> {onnx.dim_params = "0:B"}, %k: tensor<?x2x3xf32> {onnx.dim_params = "0:B"}) -> tensor<?x3x3xf32> {
  %s = onnx.Constant dense<1.0e+20> : tensor<f32>
  %t = onnx.Constant dense<1.0e-20> : tensor<f32>
  %a = "onnx.Mul"(%q, %s) : (tensor<?x3x2xf32>, tensor<f32>) -> tensor<?x3x2xf32>
  %b = "onnx.Mul"(%k, %t) : (tensor<?x2x3xf32>, tensor<f32>) -> tensor<?x2x3xf32>
  %y = "onnx.MatMul"(%a, %b) : (tensor<?x3x2xf32>, tensor<?x2x3xf32>) -> tensor<?x3x3xf32>
  onnx.Return %y : tensor<?x3x3xf32>
}

// -----

// CHECK-LABEL: @input_normalization_into_unpadded_conv
// CHECK: "onnx.Conv"(%x
// CHECK-NEXT: onnx.Return
func.func @input_normalization_into_unpadded_conv(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x2xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %s = onnx.Constant dense<[[[2.0]], [[-3.0]]]> : tensor<2x1x1xf32>
  %d = "onnx.Sub"(%x, %s) : (tensor<?x2x3x3xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x3xf32>
  %e = "onnx.Div"(%d, %s) : (tensor<?x2x3x3xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x3xf32>
  %y = "onnx.Conv"(%e, %w) : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x2xf32>
  onnx.Return %y : tensor<?x2x3x2xf32>
}

// -----

// CHECK-LABEL: @shift_stays_before_padded_conv
// CHECK-NOT: onnx.Mul
// CHECK: onnx.Add
// CHECK: onnx.Conv
func.func @shift_stays_before_padded_conv(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x4xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %s = onnx.Constant dense<[[[2.0]], [[-3.0]]]> : tensor<2x1x1xf32>
  %d = "onnx.Mul"(%x, %s) : (tensor<?x2x3x3xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x3xf32>
  %e = "onnx.Add"(%d, %s) : (tensor<?x2x3x3xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x3xf32>
  %y = "onnx.Conv"(%e, %w) <{pads = [0, 1, 0, 1]}> : (tensor<?x2x3x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x3x4xf32>
  onnx.Return %y : tensor<?x2x3x4xf32>
}

// -----

// CHECK-LABEL: @scale_into_every_reader
// CHECK-NOT: onnx.Mul
// CHECK: onnx.Return
func.func @scale_into_every_reader(%x: tensor<?x?x2xf32> {onnx.dim_params = "0:B,1:T"}) -> (tensor<?x?x3xf32>, tensor<?x?x1xf32>) {
  %w = onnx.Constant dense<[[1.0, -2.0, 3.0], [0.5, -1.0, 2.0]]> : tensor<2x3xf32>
  %u = onnx.Constant dense<[[5.0], [7.0]]> : tensor<2x1xf32>
  %s = onnx.Constant dense<[2.0, -3.0]> : tensor<2xf32>
  %d = "onnx.Mul"(%x, %s) : (tensor<?x?x2xf32>, tensor<2xf32>) -> tensor<?x?x2xf32>
  %y = "onnx.MatMul"(%d, %w) : (tensor<?x?x2xf32>, tensor<2x3xf32>) -> tensor<?x?x3xf32>
  %z = "onnx.MatMul"(%d, %u) : (tensor<?x?x2xf32>, tensor<2x1xf32>) -> tensor<?x?x1xf32>
  onnx.Return %y, %z : tensor<?x?x3xf32>, tensor<?x?x1xf32>
}

// -----

// CHECK-LABEL: @gelu_keeps_its_half
// CHECK-COUNT-2: onnx.Mul
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
  func.func @gelu_keeps_its_half(%x: tensor<?x?x2xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x?x3xf32> {
    %w = onnx.Constant dense<[[1.0, -2.0, 3.0], [0.5, -1.0, 2.0]]> : tensor<2x3xf32>
    %root = onnx.Constant dense<1.4142135> : tensor<f32>
    %one = onnx.Constant dense<1.0> : tensor<f32>
    %half = onnx.Constant dense<0.5> : tensor<f32>
    %d = "onnx.Div"(%x, %root) : (tensor<?x?x2xf32>, tensor<f32>) -> tensor<?x?x2xf32>
    %e = "onnx.Erf"(%d) : (tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
    %g = "onnx.Add"(%e, %one) : (tensor<?x?x2xf32>, tensor<f32>) -> tensor<?x?x2xf32>
    %p = "onnx.Mul"(%x, %g) : (tensor<?x?x2xf32>, tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
    %h = "onnx.Mul"(%p, %half) : (tensor<?x?x2xf32>, tensor<f32>) -> tensor<?x?x2xf32>
    %y = "onnx.MatMul"(%h, %w) : (tensor<?x?x2xf32>, tensor<2x3xf32>) -> tensor<?x?x3xf32>
    onnx.Return %y : tensor<?x?x3xf32>
  }
}

// -----

// CHECK-LABEL: @large_shift_stays
// CHECK: onnx.Sub
func.func @large_shift_stays(%x: tensor<1x1x3xf32>) -> tensor<1x1x2xf32> {
  %m = onnx.Constant dense<1000000.0> : tensor<f32>
  %w = onnx.Constant dense<[[[0.37, 1.21]]]> : tensor<1x1x2xf32>
  %d = "onnx.Sub"(%x, %m) : (tensor<1x1x3xf32>, tensor<f32>) -> tensor<1x1x3xf32>
  %y = "onnx.Conv"(%d, %w) : (tensor<1x1x3xf32>, tensor<1x1x2xf32>) -> tensor<1x1x2xf32>
  onnx.Return %y : tensor<1x1x2xf32>
}
