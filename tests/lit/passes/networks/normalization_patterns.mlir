// RUN: xonnx-opt %s -O --recompose-onnx -O --split-input-file | filecheck %s

// CHECK-LABEL: @layer_normalization_keeps_its_epsilon
// CHECK: onnx.LayerNormalization{{.*}}epsilon = {{1\.0*e-12|9\.9+[0-9]*e-13}}
// CHECK-NEXT: onnx.Return
func.func @layer_normalization_keeps_its_epsilon(%x: tensor<?x?x3xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x?x3xf32> {
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %e = onnx.Constant dense<1.0e-12> : tensor<f32>
  %a = onnx.Constant dense<-1> : tensor<1xi64>
  %g = onnx.Constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %b = onnx.Constant dense<[4.0, 5.0, 6.0]> : tensor<3xf32>
  %m = "onnx.ReduceMean"(%x, %a) : (tensor<?x?x3xf32>, tensor<1xi64>) -> tensor<?x?x1xf32>
  %d = "onnx.Sub"(%x, %m) : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
  %q = "onnx.Pow"(%d, %two) : (tensor<?x?x3xf32>, tensor<f32>) -> tensor<?x?x3xf32>
  %v = "onnx.ReduceMean"(%q, %a) : (tensor<?x?x3xf32>, tensor<1xi64>) -> tensor<?x?x1xf32>
  %w = "onnx.Add"(%v, %e) : (tensor<?x?x1xf32>, tensor<f32>) -> tensor<?x?x1xf32>
  %r = "onnx.Sqrt"(%w) : (tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
  %n = "onnx.Div"(%d, %r) : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
  %s = "onnx.Mul"(%n, %g) : (tensor<?x?x3xf32>, tensor<3xf32>) -> tensor<?x?x3xf32>
  %y = "onnx.Add"(%s, %b) : (tensor<?x?x3xf32>, tensor<3xf32>) -> tensor<?x?x3xf32>
  onnx.Return %y : tensor<?x?x3xf32>
}

// -----

// CHECK-LABEL: @parameters_that_are_inputs
// CHECK: "onnx.LayerNormalization"(%x, %g, %b)
// CHECK-NEXT: onnx.Return
func.func @parameters_that_are_inputs(%x: tensor<?x?x3xf32> {onnx.dim_params = "0:B,1:T"}, %g: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<?x?x3xf32> {
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %e = onnx.Constant dense<1.0e-12> : tensor<f32>
  %a = onnx.Constant dense<2> : tensor<1xi64>
  %m = "onnx.ReduceMean"(%x, %a) : (tensor<?x?x3xf32>, tensor<1xi64>) -> tensor<?x?x1xf32>
  %d = "onnx.Sub"(%x, %m) : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
  %q = "onnx.Pow"(%d, %two) : (tensor<?x?x3xf32>, tensor<f32>) -> tensor<?x?x3xf32>
  %v = "onnx.ReduceMean"(%q, %a) : (tensor<?x?x3xf32>, tensor<1xi64>) -> tensor<?x?x1xf32>
  %w = "onnx.Add"(%v, %e) : (tensor<?x?x1xf32>, tensor<f32>) -> tensor<?x?x1xf32>
  %r = "onnx.Sqrt"(%w) : (tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
  %n = "onnx.Div"(%d, %r) : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
  %s = "onnx.Mul"(%n, %g) : (tensor<?x?x3xf32>, tensor<3xf32>) -> tensor<?x?x3xf32>
  %y = "onnx.Add"(%s, %b) : (tensor<?x?x3xf32>, tensor<3xf32>) -> tensor<?x?x3xf32>
  onnx.Return %y : tensor<?x?x3xf32>
}

// -----

// CHECK-LABEL: @residual_is_no_bias
// CHECK: onnx.LayerNormalization
// CHECK-NEXT: onnx.Add
func.func @residual_is_no_bias(%x: tensor<?x?x3xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x?x3xf32> {
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %e = onnx.Constant dense<1.0e-12> : tensor<f32>
  %a = onnx.Constant dense<2> : tensor<1xi64>
  %m = "onnx.ReduceMean"(%x, %a) : (tensor<?x?x3xf32>, tensor<1xi64>) -> tensor<?x?x1xf32>
  %d = "onnx.Sub"(%x, %m) : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
  %q = "onnx.Pow"(%d, %two) : (tensor<?x?x3xf32>, tensor<f32>) -> tensor<?x?x3xf32>
  %v = "onnx.ReduceMean"(%q, %a) : (tensor<?x?x3xf32>, tensor<1xi64>) -> tensor<?x?x1xf32>
  %w = "onnx.Add"(%v, %e) : (tensor<?x?x1xf32>, tensor<f32>) -> tensor<?x?x1xf32>
  %r = "onnx.Sqrt"(%w) : (tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
  %n = "onnx.Div"(%d, %r) : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
  %y = "onnx.Add"(%n, %x) : (tensor<?x?x3xf32>, tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
  onnx.Return %y : tensor<?x?x3xf32>
}

// -----

// CHECK-LABEL: @channels_first
// CHECK: onnx.Transpose
// CHECK: onnx.LayerNormalization
// CHECK: onnx.Transpose
func.func @channels_first(%x: tensor<?x3x?xf32> {onnx.dim_params = "0:B,2:T"}) -> tensor<?x3x?xf32> {
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %e = onnx.Constant dense<1.0e-12> : tensor<f32>
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %m = "onnx.ReduceMean"(%x, %a) : (tensor<?x3x?xf32>, tensor<1xi64>) -> tensor<?x1x?xf32>
  %d = "onnx.Sub"(%x, %m) : (tensor<?x3x?xf32>, tensor<?x1x?xf32>) -> tensor<?x3x?xf32>
  %q = "onnx.Pow"(%d, %two) : (tensor<?x3x?xf32>, tensor<f32>) -> tensor<?x3x?xf32>
  %v = "onnx.ReduceMean"(%q, %a) : (tensor<?x3x?xf32>, tensor<1xi64>) -> tensor<?x1x?xf32>
  %w = "onnx.Add"(%v, %e) : (tensor<?x1x?xf32>, tensor<f32>) -> tensor<?x1x?xf32>
  %r = "onnx.Sqrt"(%w) : (tensor<?x1x?xf32>) -> tensor<?x1x?xf32>
  %n = "onnx.Div"(%d, %r) : (tensor<?x3x?xf32>, tensor<?x1x?xf32>) -> tensor<?x3x?xf32>
  onnx.Return %n : tensor<?x3x?xf32>
}

// -----

// CHECK-LABEL: @instance_normalization
// CHECK: onnx.InstanceNormalization
// CHECK-NEXT: onnx.Return
func.func @instance_normalization(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:B"}) -> tensor<?x2x3x3xf32> {
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %e = onnx.Constant dense<1.0e-12> : tensor<f32>
  %a = onnx.Constant dense<[2, 3]> : tensor<2xi64>
  %g = onnx.Constant dense<[[[2.0]], [[3.0]]]> : tensor<2x1x1xf32>
  %m = "onnx.ReduceMean"(%x, %a) : (tensor<?x2x3x3xf32>, tensor<2xi64>) -> tensor<?x2x1x1xf32>
  %d = "onnx.Sub"(%x, %m) : (tensor<?x2x3x3xf32>, tensor<?x2x1x1xf32>) -> tensor<?x2x3x3xf32>
  %q = "onnx.Pow"(%d, %two) : (tensor<?x2x3x3xf32>, tensor<f32>) -> tensor<?x2x3x3xf32>
  %v = "onnx.ReduceMean"(%q, %a) : (tensor<?x2x3x3xf32>, tensor<2xi64>) -> tensor<?x2x1x1xf32>
  %w = "onnx.Add"(%v, %e) : (tensor<?x2x1x1xf32>, tensor<f32>) -> tensor<?x2x1x1xf32>
  %r = "onnx.Sqrt"(%w) : (tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
  %n = "onnx.Div"(%d, %r) : (tensor<?x2x3x3xf32>, tensor<?x2x1x1xf32>) -> tensor<?x2x3x3xf32>
  %y = "onnx.Mul"(%n, %g) : (tensor<?x2x3x3xf32>, tensor<2x1x1xf32>) -> tensor<?x2x3x3xf32>
  onnx.Return %y : tensor<?x2x3x3xf32>
}

// -----

// CHECK-LABEL: @mean_over_other_axes_stays
// CHECK-NOT: onnx.LayerNormalization
// CHECK: onnx.Return
func.func @mean_over_other_axes_stays(%x: tensor<?x4x3xf32> {onnx.dim_params = "0:B"}) -> tensor<?x4x3xf32> {
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %e = onnx.Constant dense<1.0e-12> : tensor<f32>
  %a = onnx.Constant dense<2> : tensor<1xi64>
  %b = onnx.Constant dense<1> : tensor<1xi64>
  %m = "onnx.ReduceMean"(%x, %b) : (tensor<?x4x3xf32>, tensor<1xi64>) -> tensor<?x1x3xf32>
  %d = "onnx.Sub"(%x, %m) : (tensor<?x4x3xf32>, tensor<?x1x3xf32>) -> tensor<?x4x3xf32>
  %q = "onnx.Pow"(%d, %two) : (tensor<?x4x3xf32>, tensor<f32>) -> tensor<?x4x3xf32>
  %v = "onnx.ReduceMean"(%q, %a) : (tensor<?x4x3xf32>, tensor<1xi64>) -> tensor<?x4x1xf32>
  %w = "onnx.Add"(%v, %e) : (tensor<?x4x1xf32>, tensor<f32>) -> tensor<?x4x1xf32>
  %r = "onnx.Sqrt"(%w) : (tensor<?x4x1xf32>) -> tensor<?x4x1xf32>
  %n = "onnx.Div"(%d, %r) : (tensor<?x4x3xf32>, tensor<?x4x1xf32>) -> tensor<?x4x3xf32>
  onnx.Return %n : tensor<?x4x3xf32>
}

// -----

// CHECK-LABEL: @rms_normalization
// CHECK: onnx.RMSNormalization
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @rms_normalization(%x: tensor<?x?x3xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x?x3xf32> {
    %two = onnx.Constant dense<2.0> : tensor<f32>
    %e = onnx.Constant dense<1.0e-12> : tensor<f32>
    %a = onnx.Constant dense<-1> : tensor<1xi64>
    %g = onnx.Constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
    %q = "onnx.Mul"(%x, %x) : (tensor<?x?x3xf32>, tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
    %v = "onnx.ReduceMean"(%q, %a) : (tensor<?x?x3xf32>, tensor<1xi64>) -> tensor<?x?x1xf32>
    %w = "onnx.Add"(%v, %e) : (tensor<?x?x1xf32>, tensor<f32>) -> tensor<?x?x1xf32>
    %r = "onnx.Sqrt"(%w) : (tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
    %i = "onnx.Reciprocal"(%r) : (tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
    %n = "onnx.Mul"(%x, %i) : (tensor<?x?x3xf32>, tensor<?x?x1xf32>) -> tensor<?x?x3xf32>
    %y = "onnx.Mul"(%g, %n) : (tensor<3xf32>, tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
    onnx.Return %y : tensor<?x?x3xf32>
  }
}

// -----

// CHECK-LABEL: @group_normalization
// CHECK: onnx.GroupNormalization
// CHECK-NEXT: onnx.Return
func.func @group_normalization(%x: tensor<?x4x3x2xf32> {onnx.dim_params = "0:B"}) -> tensor<?x4x3x2xf32> {
  %t = onnx.Constant dense<[0, 2, -1]> : tensor<3xi64>
  %one = onnx.Constant dense<1.0> : tensor<2xf32>
  %zero = onnx.Constant dense<0.0> : tensor<2xf32>
  %g = onnx.Constant dense<[[[1.0]], [[2.0]], [[3.0]], [[4.0]]]> : tensor<4x1x1xf32>
  %r = "onnx.Reshape"(%x, %t) : (tensor<?x4x3x2xf32>, tensor<3xi64>) -> tensor<?x2x12xf32>
  %n = "onnx.InstanceNormalization"(%r, %one, %zero) : (tensor<?x2x12xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<?x2x12xf32>
  %s = "onnx.Shape"(%x) : (tensor<?x4x3x2xf32>) -> tensor<4xi64>
  %u = "onnx.Reshape"(%n, %s) : (tensor<?x2x12xf32>, tensor<4xi64>) -> tensor<?x4x3x2xf32>
  %y = "onnx.Mul"(%u, %g) : (tensor<?x4x3x2xf32>, tensor<4x1x1xf32>) -> tensor<?x4x3x2xf32>
  onnx.Return %y : tensor<?x4x3x2xf32>
}

// -----

// CHECK-LABEL: @groups_that_cut_a_channel_stay
// CHECK: onnx.InstanceNormalization
func.func @groups_that_cut_a_channel_stay(%x: tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32> {
  %t = onnx.Constant dense<[1, 2, 6]> : tensor<3xi64>
  %one = onnx.Constant dense<1.0> : tensor<2xf32>
  %zero = onnx.Constant dense<0.0> : tensor<2xf32>
  %r = "onnx.Reshape"(%x, %t) : (tensor<1x3x2x2xf32>, tensor<3xi64>) -> tensor<1x2x6xf32>
  %n = "onnx.InstanceNormalization"(%r, %one, %zero) : (tensor<1x2x6xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x6xf32>
  %s = "onnx.Shape"(%x) : (tensor<1x3x2x2xf32>) -> tensor<4xi64>
  %y = "onnx.Reshape"(%n, %s) : (tensor<1x2x6xf32>, tensor<4xi64>) -> tensor<1x3x2x2xf32>
  onnx.Return %y : tensor<1x3x2x2xf32>
}
