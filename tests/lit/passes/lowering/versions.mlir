// RUN: xonnx-opt %s --decompose-onnx --split-input-file | filecheck %s

// CHECK-LABEL: @attribute_becomes_input
// CHECK: %[[AXES:.*]] = onnx.Constant dense<1> : tensor<1xi64>
// CHECK: "onnx.Squeeze"(%x, %[[AXES]])
func.func @attribute_becomes_input(%x: tensor<2x1xf32>) -> tensor<2xf32> {
  %y = "onnx.SqueezeV11"(%x) {axes = [1]} : (tensor<2x1xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @deprecated_operator
// CHECK: "onnx.Resize"{{.*}}"asymmetric"{{.*}}"floor"
func.func @deprecated_operator(%x: tensor<1x1x2x2xf32>) -> tensor<1x1x3x4xf32> {
  %y = "onnx.UpsampleV7"(%x) {scales = [1.0 : f32, 1.0 : f32, 1.5 : f32, 2.0 : f32]} : (tensor<1x1x2x2xf32>) -> tensor<1x1x3x4xf32>
  onnx.Return %y : tensor<1x1x3x4xf32>
}

// -----

// NO-DIFFERENTIAL
// CHECK-LABEL: @mode_without_a_later_form_stays
// CHECK: "onnx.ResizeV11"
func.func @mode_without_a_later_form_stays(%x: tensor<2xf32>, %e: tensor<0xf32>, %s: tensor<1xf32>) -> tensor<?xf32> {
  %y = "onnx.ResizeV11"(%x, %e, %s) {mode = "linear", coordinate_transformation_mode = "tf_half_pixel_for_nn"} : (tensor<2xf32>, tensor<0xf32>, tensor<1xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}
