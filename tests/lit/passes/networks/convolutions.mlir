// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @zeros_into_conv
// CHECK-NOT: onnx.Pad
// CHECK: pads = [1, 1, 0, 3]
func.func @zeros_into_conv(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x4x6xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %p = onnx.Constant dense<[1, 0, 0, 2]> : tensor<4xi64>
  %axes = onnx.Constant dense<[2, -1]> : tensor<2xi64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %a = "onnx.Pad"(%x, %p, %0, %axes) : (tensor<?x2x3x3xf32>, tensor<4xi64>, none, tensor<2xi64>) -> tensor<?x2x4x5xf32>
  %y = "onnx.Conv"(%a, %w) <{pads = [0, 1, 0, 1]}> : (tensor<?x2x4x5xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x4x6xf32>
  onnx.Return %y : tensor<?x2x4x6xf32>
}

// -----

// CHECK-LABEL: @reflection_stays
// CHECK: onnx.Pad
func.func @reflection_stays(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x4x2xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %p = onnx.Constant dense<[0, 0, 1, 0, 0, 0, 0, 0]> : tensor<8xi64>
  %a = "onnx.Pad"(%x, %p) <{mode = "reflect"}> : (tensor<?x2x3x3xf32>, tensor<8xi64>) -> tensor<?x2x4x3xf32>
  %y = "onnx.Conv"(%a, %w) : (tensor<?x2x4x3xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x4x2xf32>
  onnx.Return %y : tensor<?x2x4x2xf32>
}

// -----

// CHECK-LABEL: @cropping_stays
// CHECK: onnx.Pad
func.func @cropping_stays(%x: tensor<?x2x3x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x2x3xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %p = onnx.Constant dense<[0, 0, -1, 1, 0, 0, 0, 0]> : tensor<8xi64>
  %a = "onnx.Pad"(%x, %p) : (tensor<?x2x3x3xf32>, tensor<8xi64>) -> tensor<?x2x2x4xf32>
  %y = "onnx.Conv"(%a, %w) : (tensor<?x2x2x4xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x2x3xf32>
  onnx.Return %y : tensor<?x2x2x3xf32>
}

// -----

// CHECK-LABEL: @zeros_into_average_pool
// CHECK-NOT: onnx.Pad
// CHECK: count_include_pad = 1
func.func @zeros_into_average_pool(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
  %p = onnx.Constant dense<[0, 0, 1, 0, 0, 0]> : tensor<6xi64>
  %a = "onnx.Pad"(%x, %p) : (tensor<?x2x3xf32>, tensor<6xi64>) -> tensor<?x2x4xf32>
  %y = "onnx.AveragePool"(%a) <{kernel_shape = [2]}> : (tensor<?x2x4xf32>) -> tensor<?x2x3xf32>
  onnx.Return %y : tensor<?x2x3xf32>
}

// -----

// CHECK-LABEL: @pool_that_skips_its_own_padding_stays
// CHECK: onnx.Pad
func.func @pool_that_skips_its_own_padding_stays(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
  %p = onnx.Constant dense<[0, 0, 1, 0, 0, 0]> : tensor<6xi64>
  %a = "onnx.Pad"(%x, %p) : (tensor<?x2x3xf32>, tensor<6xi64>) -> tensor<?x2x4xf32>
  %y = "onnx.AveragePool"(%a) <{kernel_shape = [3], pads = [0, 1]}> : (tensor<?x2x4xf32>) -> tensor<?x2x3xf32>
  onnx.Return %y : tensor<?x2x3xf32>
}

// -----

// CHECK-LABEL: @unit_axis_goes
// CHECK: "onnx.Conv"(%x
// CHECK-NEXT: onnx.Return
func.func @unit_axis_goes(%x: tensor<?x2x5xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %axes = onnx.Constant dense<2> : tensor<1xi64>
  %u = "onnx.Unsqueeze"(%x, %axes) : (tensor<?x2x5xf32>, tensor<1xi64>) -> tensor<?x2x1x5xf32>
  %c = "onnx.Conv"(%u, %w) <{strides = [1, 2], pads = [0, 1, 0, 0]}> : (tensor<?x2x1x5xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x1x3xf32>
  %y = "onnx.Squeeze"(%c, %axes) : (tensor<?x2x1x3xf32>, tensor<1xi64>) -> tensor<?x2x3xf32>
  onnx.Return %y : tensor<?x2x3xf32>
}

// -----

// CHECK-LABEL: @padded_unit_axis_stays
// CHECK: onnx.Unsqueeze
func.func @padded_unit_axis_stays(%x: tensor<?x2x5xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x4xf32> {
  %w = onnx.Constant dense<[[[[1.0, -2.0]], [[3.0, 0.5]]], [[[-1.0, 2.0]], [[0.25, 4.0]]]]> : tensor<2x2x1x2xf32>
  %axes = onnx.Constant dense<2> : tensor<1xi64>
  %u = "onnx.Unsqueeze"(%x, %axes) : (tensor<?x2x5xf32>, tensor<1xi64>) -> tensor<?x2x1x5xf32>
  %c = "onnx.Conv"(%u, %w) <{strides = [2, 1], pads = [1, 0, 0, 0]}> : (tensor<?x2x1x5xf32>, tensor<2x2x1x2xf32>) -> tensor<?x2x1x4xf32>
  %y = "onnx.Squeeze"(%c, %axes) : (tensor<?x2x1x4xf32>, tensor<1xi64>) -> tensor<?x2x4xf32>
  onnx.Return %y : tensor<?x2x4xf32>
}
