// RUN: xonnx-opt %s --target tflite --emit mlir --split-input-file | filecheck %s

// CHECK-LABEL: @constant_scales
// CHECK: "onnx.DequantizeLinear"
// CHECK: "onnx.MatMul"
// CHECK-NEXT: "onnx.QuantizeLinear"
func.func @constant_scales(%x: tensor<?x2xi8>) -> tensor<?x2xi8> {
  %w = onnx.Constant dense<[[3, -7], [20, 1]]> : tensor<2x2xi8>
  %scale = onnx.Constant dense<0.25> : tensor<f32>
  %coarse = onnx.Constant dense<2.0> : tensor<f32>
  %zero = onnx.Constant dense<0> : tensor<i8>
  %y = "onnx.QLinearMatMul"(%x, %scale, %zero, %w, %scale, %zero, %coarse, %zero)
    : (tensor<?x2xi8>, tensor<f32>, tensor<i8>, tensor<2x2xi8>, tensor<f32>, tensor<i8>, tensor<f32>, tensor<i8>)
    -> tensor<?x2xi8>
  onnx.Return %y : tensor<?x2xi8>
}

// -----

// LiteRT's integer operators have their scales in the file, so this one is spelt as arithmetic.
// CHECK-LABEL: @scale_as_input
// CHECK-NOT: "onnx.DequantizeLinear"
// CHECK: "onnx.MatMul"
func.func @scale_as_input(%x: tensor<?x2xi8>, %scale: tensor<f32>) -> tensor<?x2xi8> {
  %w = onnx.Constant dense<[[3, -7], [20, 1]]> : tensor<2x2xi8>
  %coarse = onnx.Constant dense<2.0> : tensor<f32>
  %zero = onnx.Constant dense<0> : tensor<i8>
  %y = "onnx.QLinearMatMul"(%x, %scale, %zero, %w, %scale, %zero, %coarse, %zero)
    : (tensor<?x2xi8>, tensor<f32>, tensor<i8>, tensor<2x2xi8>, tensor<f32>, tensor<i8>, tensor<f32>, tensor<i8>)
    -> tensor<?x2xi8>
  onnx.Return %y : tensor<?x2xi8>
}
