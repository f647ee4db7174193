// RUN: xonnx-opt %s --canonicalize --split-input-file | filecheck %s

// CHECK-LABEL: @product_with_zeros
// CHECK-NOT: "onnx.MatMul"
// CHECK: onnx.Return
func.func @product_with_zeros(%x: tensor<2x3xi32>) -> tensor<2x1xi32> {
  %z = onnx.Constant dense<0> : tensor<3x1xi32>
  %y = "onnx.MatMul"(%x, %z) : (tensor<2x3xi32>, tensor<3x1xi32>) -> tensor<2x1xi32>
  onnx.Return %y : tensor<2x1xi32>
}

// -----

// CHECK-LABEL: @product_with_float_zeros_stays
// CHECK: "onnx.MatMul"
// CHECK: onnx.Return
func.func @product_with_float_zeros_stays(%x: tensor<2x3xf32>) -> tensor<2x1xf32> {
  %z = onnx.Constant dense<0.0> : tensor<3x1xf32>
  %y = "onnx.MatMul"(%x, %z) : (tensor<2x3xf32>, tensor<3x1xf32>) -> tensor<2x1xf32>
  onnx.Return %y : tensor<2x1xf32>
}

// -----

// CHECK-LABEL: @columns_at_their_zero_points
// CHECK-NOT: "onnx.MatMulInteger"
// CHECK: onnx.Return
func.func @columns_at_their_zero_points(%x: tensor<3x2xui8>) -> tensor<3x2xi32> {
  %w = onnx.Constant dense<[[7, 9], [7, 9]]> : tensor<2x2xui8>
  %z = onnx.Constant dense<[7, 9]> : tensor<2xui8>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.MatMulInteger"(%x, %w, %0, %z) : (tensor<3x2xui8>, tensor<2x2xui8>, none, tensor<2xui8>) -> tensor<3x2xi32>
  onnx.Return %y : tensor<3x2xi32>
}

// -----

// CHECK-LABEL: @zeros_off_their_zero_point_stay
// CHECK: "onnx.MatMulInteger"
// CHECK: onnx.Return
func.func @zeros_off_their_zero_point_stay(%x: tensor<2x2xui8>) -> tensor<2x2xi32> {
  %w = onnx.Constant dense<0> : tensor<2x2xui8>
  %z = onnx.Constant dense<3> : tensor<ui8>
  %y = "onnx.MatMulInteger"(%w, %x, %z) : (tensor<2x2xui8>, tensor<2x2xui8>, tensor<ui8>) -> tensor<2x2xi32>
  onnx.Return %y : tensor<2x2xi32>
}

// -----

// CHECK-LABEL: @widened_comparison
// CHECK-NOT: "onnx.Cast"
// CHECK: onnx.Return
func.func @widened_comparison(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi1> {
  %c = "onnx.Cast"(%a) <{to = 7 : si64}> : (tensor<4xi32>) -> tensor<4xi64>
  %d = "onnx.Cast"(%b) <{to = 7 : si64}> : (tensor<4xi32>) -> tensor<4xi64>
  %y = "onnx.Less"(%c, %d) : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
  onnx.Return %y : tensor<4xi1>
}

// -----

// CHECK-LABEL: @rounded_comparison_stays
// CHECK: "onnx.Cast"
// CHECK: "onnx.Cast"
// CHECK: "onnx.Less"
// CHECK: onnx.Return
func.func @rounded_comparison_stays(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi1> {
  %c = "onnx.Cast"(%a) <{to = 1 : si64}> : (tensor<4xi32>) -> tensor<4xf32>
  %d = "onnx.Cast"(%b) <{to = 1 : si64}> : (tensor<4xi32>) -> tensor<4xf32>
  %y = "onnx.Less"(%c, %d) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  onnx.Return %y : tensor<4xi1>
}

// -----

// CHECK-LABEL: @block_shuffles_cancel
// CHECK-NOT: "onnx.DepthToSpace"
// CHECK: onnx.Return
func.func @block_shuffles_cancel(%x: tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32> {
  %d = "onnx.SpaceToDepth"(%x) <{blocksize = 2 : si64}> : (tensor<1x2x4x4xf32>) -> tensor<1x8x2x2xf32>
  %y = "onnx.DepthToSpace"(%d) <{blocksize = 2 : si64}> : (tensor<1x8x2x2xf32>) -> tensor<1x2x4x4xf32>
  onnx.Return %y : tensor<1x2x4x4xf32>
}

// -----

// CHECK-LABEL: @block_shuffles_of_two_modes_stay
// CHECK: "onnx.SpaceToDepth"
// CHECK: "onnx.DepthToSpace"
// CHECK: onnx.Return
func.func @block_shuffles_of_two_modes_stay(%x: tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32> {
  %d = "onnx.SpaceToDepth"(%x) <{blocksize = 2 : si64}> : (tensor<1x2x4x4xf32>) -> tensor<1x8x2x2xf32>
  %y = "onnx.DepthToSpace"(%d) <{blocksize = 2 : si64, mode = "CRD"}> : (tensor<1x8x2x2xf32>) -> tensor<1x2x4x4xf32>
  onnx.Return %y : tensor<1x2x4x4xf32>
}
