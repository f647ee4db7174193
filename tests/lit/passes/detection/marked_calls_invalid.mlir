// RUN: xonnx-opt %s -O --split-input-file --verify-diagnostics

func.func @missing_option(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  // expected-error @+1 {{it lacks the option num_classes}}
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "TFLite_Detection_PostProcess", max_detections = 5, max_classes_per_detection = 1, nms_score_threshold = 0.25, nms_iou_threshold = 0.5, y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

func.func @wrong_option(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  // expected-error @+1 {{nms_iou_threshold is 1.5}}
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "TFLite_Detection_PostProcess", max_detections = 5, max_classes_per_detection = 1, num_classes = 2, nms_score_threshold = 0.25, nms_iou_threshold = 1.5, y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

func.func @option_of_another_type(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  // expected-error @+1 {{the option max_detections is 'many', which is no number}}
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "TFLite_Detection_PostProcess", max_detections = "many", max_classes_per_detection = 1, num_classes = 2, nms_score_threshold = 0.25, nms_iou_threshold = 0.5, y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

func.func @wrong_number_of_classes(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  // expected-error @+1 {{7 classes need 7 or 8 columns}}
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<8x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "TFLite_Detection_PostProcess", max_detections = 5, max_classes_per_detection = 1, num_classes = 7, nms_score_threshold = 0.25, nms_iou_threshold = 0.5, y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

func.func @wrong_anchors(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<9x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  // expected-error @+1 {{numbers of boxes differ}}
  %0:4 = func.call @dummy(%e, %s, %a) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>, tensor<9x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>, %a: tensor<9x4xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "TFLite_Detection_PostProcess", max_detections = 5, max_classes_per_detection = 1, num_classes = 2, nms_score_threshold = 0.25, nms_iou_threshold = 0.5, y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

func.func @missing_argument(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  // expected-error @+1 {{it has 2 arguments}}
  %0:4 = func.call @dummy(%e, %s) : (tensor<?x8x4xf32>, tensor<?x8x3xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  func.return %0#0, %0#1, %0#2, %0#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @dummy(%e: tensor<?x8x4xf32>, %s: tensor<?x8x3xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
    attributes {tf._implements = "TFLite_Detection_PostProcess", max_detections = 5, max_classes_per_detection = 1, num_classes = 2, nms_score_threshold = 0.25, nms_iou_threshold = 0.5, y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0} {
  %0 = onnx.Constant dense<0.0> : tensor<f32>
  func.return %0, %0, %0, %0 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
