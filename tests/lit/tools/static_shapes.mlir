// RUN: xonnx-opt %s --pad-detections="outputs=true" --verify-static-shapes | filecheck %s
// RUN: not xonnx-opt %s --verify-static-shapes 2>&1 | filecheck %s --check-prefix=DYNAMIC

// DYNAMIC: error: sizes depend on data at 1 operation
// DYNAMIC-NEXT: static_shapes.mlir:{{.*}} onnx.NonMaxSuppression: axis 0 of result 0
// DYNAMIC-NEXT: note: --pad-detections
// CHECK: -> (tensor<3x4xf32>, tensor<1xi64> {onnx.name = "output_0_count"})
func.func @kept_boxes(%b: tensor<8x4xf32>, %s: tensor<8xf32>) -> tensor<?x4xf32> {
  %i0 = onnx.Constant dense<0> : tensor<i64>
  %i2 = onnx.Constant dense<2> : tensor<i64>
  %v0 = onnx.Constant dense<0> : tensor<1xi64>
  %v1 = onnx.Constant dense<1> : tensor<1xi64>
  %v01 = onnx.Constant dense<[0, 1]> : tensor<2xi64>
  %v00 = onnx.Constant dense<0> : tensor<2xi64>
  %most = onnx.Constant dense<3> : tensor<1xi64>
  %iou = onnx.Constant dense<0.5> : tensor<f32>
  %low = onnx.Constant dense<0.25> : tensor<f32>
  %yes = onnx.Constant dense<true> : tensor<i1>
  %b3 = "onnx.Unsqueeze"(%b, %v0) : (tensor<8x4xf32>, tensor<1xi64>) -> tensor<1x8x4xf32>
  %s3 = "onnx.Unsqueeze"(%s, %v01) : (tensor<8xf32>, tensor<2xi64>) -> tensor<1x1x8xf32>
  %rows = "onnx.NonMaxSuppression"(%b3, %s3, %most, %iou, %low) : (tensor<1x8x4xf32>, tensor<1x1x8xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  %keep = "onnx.Gather"(%rows, %i2) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
  %y = "onnx.Gather"(%b, %keep) : (tensor<8x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
  onnx.Return %y : tensor<?x4xf32>
}
