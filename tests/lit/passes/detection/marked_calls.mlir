// RUN: xonnx-opt %s -O --split-input-file | filecheck %s
// RUN: xonnx-opt %s --inline --onnx-hybrid-transform --split-input-file | filecheck %s --check-prefix=KEPT

// CHECK-LABEL: @options_as_attributes
// CHECK-NEXT: detection.postprocess(%e, %s, %a) [max_detections = 5, num_classes = 2, iou_threshold = 0.5, score_threshold = 0.25, convention = "tflite", max_classes_per_detection = 1, scales = [10.0, 10.0, 5.0, 5.0], precision = "float64"]
// CHECK-NOT: @dummy
// KEPT-LABEL: @options_as_attributes
// KEPT-NEXT: onnx.callee = @dummy{{.*}} -> (tensor<*xf32>,
func.func @options_as_attributes(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "TFLite_Detection_PostProcess", max_detections = 5, max_classes_per_detection = 1, num_classes = 2, nms_score_threshold = 0.25, nms_iou_threshold = 0.5, y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: @options_in_tensorflows_text
// CHECK-NEXT: detection.postprocess(%e, %s, %a) [max_detections = 5, num_classes = 2, iou_threshold = 0.5, score_threshold = 0.25, convention = "tflite", use_regular_nms = 1, max_classes_per_detection = 1, scales = [10.0, 10.0, 5.0, 5.0], precision = "float64"]
// CHECK-NOT: @dummy
// KEPT-LABEL: @options_in_tensorflows_text
// KEPT-NEXT: onnx.callee = @dummy{{.*}} -> (tensor<*xf32>,
func.func @options_in_tensorflows_text(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {experimental_implements = "name: \"TFLite_Detection_PostProcess\" attr { key: \"max_detections\" value { i: 5 } } attr { key: \"max_classes_per_detection\" value { i: 1 } } attr { key: \"num_classes\" value { i: 2 } } attr { key: \"nms_score_threshold\" value { f: 0.25 } } attr { key: \"nms_iou_threshold\" value { f: 0.5 } } attr { key: \"y_scale\" value { f: 10.0 } } attr { key: \"x_scale\" value { f: 10.0 } } attr { key: \"h_scale\" value { f: 5.0 } } attr { key: \"w_scale\" value { f: 5.0 } } attr { key: \"use_regular_nms\" value { b: true } }"} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: @options_in_a_func_attribute
// CHECK-NEXT: detection.postprocess(%e, %s, %a) [max_detections = 5, num_classes = 2, iou_threshold = 0.5, score_threshold = 0.25, convention = "tflite", use_regular_nms = 0, max_classes_per_detection = 1, scales = [10.0, 10.0, 5.0, 5.0], precision = "float64"]
// CHECK-NOT: @dummy
// KEPT-LABEL: @options_in_a_func_attribute
// KEPT-NEXT: onnx.callee = @dummy{{.*}} -> (tensor<*xf32>,
func.func @options_in_a_func_attribute(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = #tf_type.func<@TFLite_Detection_PostProcess, {max_detections = 5 : i64, max_classes_per_detection = 1, num_classes = 2, nms_score_threshold = 0.25, nms_iou_threshold = 0.5, y_scale = 1.000000e+01 : f32, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0, use_regular_nms = false}>} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: @another_mark_is_inlined
// CHECK-NEXT: onnx.Constant
func.func @another_mark_is_inlined(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "embedding_lookup"} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: @a_marked_entry_point
// CHECK-NEXT: detection.postprocess
func.func @a_marked_entry_point(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "TFLite_Detection_PostProcess", max_detections = 5, max_classes_per_detection = 1, num_classes = 2, nms_score_threshold = 0.25, nms_iou_threshold = 0.5, y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
