// RUN: xonnx-opt %s --shape-inference | filecheck %s
// RUN: xonnx-opt %s --print-op-generic | xonnx-opt | filecheck %s
// RUN: xdsl-opt %s | xdsl-opt --print-op-generic | xdsl-opt | filecheck %s
// RUN: xonnx-opt %s --print-op-generic | filecheck %s --check-prefix=GENERIC

// CHECK: detection.nms(%b, %s) [max_output = 5, iou_threshold = 0.45, score_threshold = -inf, convention = "tflite", class_blind = 1] {onnx_node_name = "nms"} :
// GENERIC: "detection.nms"(%b, %s) <{class_blind = 1 : si64, max_output = 5 : si64,
func.func @options_in_any_order(%b: tensor<?x8x4xf32>, %s: tensor<?x2x8xf32>) -> tensor<?x5x4xf32> {
  %0:4 = detection.nms(%b, %s) [class_blind = true, max_output = 5, convention = "tflite", iou_threshold = 0.45, score_threshold = -inf] {onnx_node_name = "nms"} : (tensor<?x8x4xf32>, tensor<?x2x8xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xi64>, tensor<?x5xf32>, tensor<?xi64>)
  onnx.Return %0#0 : tensor<?x5x4xf32>
}

// CHECK: detection.decode_boxes(%e, %a) [scales = [10.0, 10.0, 5.0, 5.0], clip = [-1.0, 0.0, inf, 1.5]] :
// CHECK-NEXT: detection.postprocess(%e, %s, %a) [max_detections = 5, scores_scale = 0.00390625, scores_zero_point = -3] :
func.func @lists_and_the_generic_form(%e: tensor<?x8x4xf32>, %s: tensor<?x8x2xi8>, %a: tensor<8x4xf32>) -> (tensor<?x8x4xf32>, tensor<?x5x4xf32>) {
  %0 = detection.decode_boxes(%e, %a) [scales = [10, 10, 5.0, 5.0], clip = [-1, 0, inf, 1.5]] : (tensor<?x8x4xf32>, tensor<8x4xf32>) -> tensor<?x8x4xf32>
  %1:4 = "detection.postprocess"(%e, %s, %a) {max_detections = 5 : si64, scores_scale = 0.00390625 : f32, scores_zero_point = -3 : si64} : (tensor<?x8x4xf32>, tensor<?x8x2xi8>, tensor<8x4xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?xf32>)
  onnx.Return %0, %1#0 : tensor<?x8x4xf32>, tensor<?x5x4xf32>
}
