// RUN: xonnx-opt %s --pad-detections --split-input-file | filecheck %s
// RUN: xonnx-opt %s --pad-detections --split-input-file 2>&1 >/dev/null | filecheck %s --check-prefix=REMARK

// CHECK-LABEL: @a_filter_and_a_maximum_of_the_kept_get_fixed_sizes
// CHECK-NOT: onnx.Compress
// CHECK: detection.nms
// CHECK-NOT: ?
// CHECK: onnx.Return
func.func @a_filter_and_a_maximum_of_the_kept_get_fixed_sizes(%boxes: tensor<8x4xf32>, %scores: tensor<8xf32>) -> tensor<f32> {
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
  %good = "onnx.Greater"(%scores, %low) : (tensor<8xf32>, tensor<f32>) -> tensor<8xi1>
  %b = "onnx.Compress"(%boxes, %good) <{axis = 0 : si64}> : (tensor<8x4xf32>, tensor<8xi1>) -> tensor<?x4xf32>
  %s = "onnx.Compress"(%scores, %good) <{axis = 0 : si64}> : (tensor<8xf32>, tensor<8xi1>) -> tensor<?xf32>
  %b3 = "onnx.Unsqueeze"(%b, %v0) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<1x?x4xf32>
  %s3 = "onnx.Unsqueeze"(%s, %v01) : (tensor<?xf32>, tensor<2xi64>) -> tensor<1x1x?xf32>
  %rows = "onnx.NonMaxSuppression"(%b3, %s3, %most, %iou, %low) : (tensor<1x?x4xf32>, tensor<1x1x?xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  %keep = "onnx.Gather"(%rows, %i2) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
  %kept = "onnx.Gather"(%b, %keep) : (tensor<?x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
  %y = "onnx.ReduceMax"(%kept) <{keepdims = 0 : si64}> : (tensor<?x4xf32>) -> tensor<f32>
  onnx.Return %y : tensor<f32>
}

// -----

// REMARK: missed pad_nms: {{.*}} is not padded to a fixed size; --pad-detections="outputs=true" pads the outputs
// CHECK-LABEL: @outputs_keep_their_sizes
// CHECK: onnx.NonMaxSuppression
// CHECK: onnx.Return %{{\w+}} : tensor<?xi64>
func.func @outputs_keep_their_sizes(%b: tensor<8x4xf32>, %s: tensor<8xf32>) -> tensor<?xi64> {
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
  onnx.Return %keep : tensor<?xi64>
}
