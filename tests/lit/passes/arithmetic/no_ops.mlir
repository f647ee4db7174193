// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @identity_goes
// CHECK-NEXT: onnx.Return %x
func.func @identity_goes(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "onnx.Identity"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @inference_dropout_goes
// CHECK-NOT: onnx.Dropout
// CHECK: onnx.ConstantOfShape
// CHECK: onnx.Return %x
func.func @inference_dropout_goes(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xi1>) {
  %y, %mask = "onnx.Dropout"(%x) : (tensor<?xf32>) -> (tensor<?xf32>, tensor<?xi1>)
  onnx.Return %y, %mask : tensor<?xf32>, tensor<?xi1>
}

// -----

// NO-DIFFERENTIAL
// CHECK-LABEL: @training_dropouts_stay_apart
// CHECK-COUNT-2: onnx.Dropout
func.func @training_dropouts_stay_apart(%x: tensor<?xf32>, %training: tensor<i1>) -> (tensor<?xf32>, tensor<?xf32>) {
  %ratio = onnx.Constant dense<0.5> : tensor<f32>
  %0 = "onnx.Dropout"(%x, %ratio, %training) : (tensor<?xf32>, tensor<f32>, tensor<i1>) -> tensor<?xf32>
  %1 = "onnx.Dropout"(%x, %ratio, %training) : (tensor<?xf32>, tensor<f32>, tensor<i1>) -> tensor<?xf32>
  onnx.Return %0, %1 : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @returned_dequantization_folds
// CHECK-NEXT: onnx.Constant dense<[{{.*}}]> : tensor<2xf32>
// CHECK-NEXT: onnx.Return
func.func @returned_dequantization_folds() -> tensor<2xf32> {
  %q = onnx.Constant dense<[2, -4]> : tensor<2xi8>
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %0 = "onnx.DequantizeLinear"(%q, %scale) : (tensor<2xi8>, tensor<f32>) -> tensor<2xf32>
  onnx.Return %0 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @dequantized_weight_stays
// CHECK: onnx.DequantizeLinear
func.func @dequantized_weight_stays(%x: tensor<2xf32>) -> tensor<2xf32> {
  %q = onnx.Constant dense<[2, -4]> : tensor<2xi8>
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %0 = "onnx.DequantizeLinear"(%q, %scale) : (tensor<2xi8>, tensor<f32>) -> tensor<2xf32>
  %1 = "onnx.Mul"(%x, %0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @an_omitted_mask_stays_omitted
// CHECK-NOT: onnx.Dropout
// CHECK: onnx.Return %x, {{.*}} : tensor<3xf32>, none
// NO-DIFFERENTIAL
func.func @an_omitted_mask_stays_omitted(%x: tensor<3xf32>) -> (tensor<3xf32>, none) {
  %y, %mask = "onnx.Dropout"(%x) : (tensor<3xf32>) -> (tensor<3xf32>, none)
  onnx.Return %y, %mask : tensor<3xf32>, none
}
