// RUN: xonnx-opt %s --canonicalize --split-input-file | filecheck %s

// CHECK-LABEL: @bias_of_layer_norm
// CHECK: "onnx.LayerNormalization"
// CHECK-NOT: "onnx.Add"
// CHECK: onnx.Return
func.func @bias_of_layer_norm(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}, %s: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<?x8xf32> {
  %n = "onnx.LayerNormalization"(%x, %s) : (tensor<?x8xf32>, tensor<8xf32>) -> tensor<?x8xf32>
  %y = "onnx.Add"(%b, %n) : (tensor<8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  onnx.Return %y : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @residual_stays
// CHECK: "onnx.LayerNormalization"
// CHECK: "onnx.Add"
// CHECK: onnx.Return
func.func @residual_stays(%x: tensor<2x8xf32>, %s: tensor<8xf32>) -> tensor<2x8xf32> {
  %n = "onnx.LayerNormalization"(%x, %s) : (tensor<2x8xf32>, tensor<8xf32>) -> tensor<2x8xf32>
  %y = "onnx.Add"(%x, %n) : (tensor<2x8xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
  onnx.Return %y : tensor<2x8xf32>
}

// -----

// CHECK-LABEL: @requantization
// CHECK-NOT: "onnx.DequantizeLinear"
// CHECK: onnx.Return
func.func @requantization(%x: tensor<9xui8>) -> tensor<9xui8> {
  %s = onnx.Constant dense<0.3> : tensor<f32>
  %z = onnx.Constant dense<3> : tensor<ui8>
  %d = "onnx.DequantizeLinear"(%x, %s, %z) : (tensor<9xui8>, tensor<f32>, tensor<ui8>) -> tensor<9xf32>
  %y = "onnx.QuantizeLinear"(%d, %s, %z) : (tensor<9xf32>, tensor<f32>, tensor<ui8>) -> tensor<9xui8>
  onnx.Return %y : tensor<9xui8>
}

// -----

// CHECK-LABEL: @another_zero_point_stays
// CHECK: "onnx.DequantizeLinear"
// CHECK: "onnx.QuantizeLinear"
// CHECK: onnx.Return
func.func @another_zero_point_stays(%x: tensor<9xui8>) -> tensor<9xui8> {
  %s = onnx.Constant dense<0.3> : tensor<f32>
  %z = onnx.Constant dense<3> : tensor<ui8>
  %d = "onnx.DequantizeLinear"(%x, %s, %z) : (tensor<9xui8>, tensor<f32>, tensor<ui8>) -> tensor<9xf32>
  %y = "onnx.QuantizeLinear"(%d, %s) : (tensor<9xf32>, tensor<f32>) -> tensor<9xui8>
  onnx.Return %y : tensor<9xui8>
}

// -----

// CHECK-LABEL: @padded_pools
// CHECK: "onnx.MaxPool"
// CHECK-NOT: "onnx.MaxPool"
// CHECK: onnx.Return
func.func @padded_pools(%x: tensor<1x2x9x8xf32>) -> tensor<1x2x5x4xf32> {
  %p = "onnx.MaxPool"(%x) <{kernel_shape = [3, 3], pads = [1, 1, 1, 1]}> : (tensor<1x2x9x8xf32>) -> tensor<1x2x9x8xf32>
  %y = "onnx.MaxPool"(%p) <{kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]}> : (tensor<1x2x9x8xf32>) -> tensor<1x2x5x4xf32>
  onnx.Return %y : tensor<1x2x5x4xf32>
}

// -----

// CHECK-LABEL: @strided_pools
// CHECK: "onnx.MaxPool"
// CHECK-NOT: "onnx.MaxPool"
// CHECK: onnx.Return
func.func @strided_pools(%x: tensor<1x2x15xf32>) -> tensor<1x2x3xf32> {
  %p = "onnx.MaxPool"(%x) <{kernel_shape = [2], strides = [2]}> : (tensor<1x2x15xf32>) -> tensor<1x2x7xf32>
  %y = "onnx.MaxPool"(%p) <{kernel_shape = [2], strides = [2]}> : (tensor<1x2x7xf32>) -> tensor<1x2x3xf32>
  onnx.Return %y : tensor<1x2x3xf32>
}

// -----

// CHECK-LABEL: @pool_with_gaps_stays
// CHECK: "onnx.MaxPool"
// CHECK: "onnx.MaxPool"
// CHECK: onnx.Return
func.func @pool_with_gaps_stays(%x: tensor<1x2x14xf32>) -> tensor<1x2x4xf32> {
  %p = "onnx.MaxPool"(%x) <{kernel_shape = [2], strides = [3]}> : (tensor<1x2x14xf32>) -> tensor<1x2x5xf32>
  %y = "onnx.MaxPool"(%p) <{kernel_shape = [2]}> : (tensor<1x2x5xf32>) -> tensor<1x2x4xf32>
  onnx.Return %y : tensor<1x2x4xf32>
}

// -----

// CHECK-LABEL: @pool_with_a_leftover_stays
// CHECK: "onnx.MaxPool"
// CHECK: "onnx.MaxPool"
// CHECK: onnx.Return
func.func @pool_with_a_leftover_stays(%x: tensor<1x2x5xf32>) -> tensor<1x2x2xf32> {
  %p = "onnx.MaxPool"(%x) <{kernel_shape = [2], strides = [2]}> : (tensor<1x2x5xf32>) -> tensor<1x2x2xf32>
  %y = "onnx.MaxPool"(%p) <{kernel_shape = [2], pads = [0, 1]}> : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  onnx.Return %y : tensor<1x2x2xf32>
}
