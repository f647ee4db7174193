// RUN: xonnx-opt %s --split-input-file --verify-diagnostics

func.func @unknown_option(%b: tensor<?x8x4xf32>, %s: tensor<?x2x8xf32>) -> tensor<?x5x4xf32> {
  // expected-error @+1 {{detection.nms has no option iou}}
  %0:4 = detection.nms(%b, %s) [max_output = 5, iou = 0.5] : (tensor<?x8x4xf32>, tensor<?x2x8xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xi64>, tensor<?x5xf32>, tensor<?xi64>)
  onnx.Return %0#0 : tensor<?x5x4xf32>
}

// -----

func.func @missing_option(%b: tensor<?x8x4xf32>, %s: tensor<?x2x8xf32>) -> tensor<?x5x4xf32> {
  // expected-error @+1 {{max_output}}
  %0:4 = detection.nms(%b, %s) [iou_threshold = 0.5] : (tensor<?x8x4xf32>, tensor<?x2x8xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xi64>, tensor<?x5xf32>, tensor<?xi64>)
  onnx.Return %0#0 : tensor<?x5x4xf32>
}

// -----

func.func @threshold_out_of_range(%b: tensor<?x8x4xf32>, %s: tensor<?x2x8xf32>) -> tensor<?x5x4xf32> {
  // expected-error @+1 {{iou_threshold}}
  %0:4 = detection.nms(%b, %s) [max_output = 5, iou_threshold = 2.0] : (tensor<?x8x4xf32>, tensor<?x2x8xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xi64>, tensor<?x5xf32>, tensor<?xi64>)
  onnx.Return %0#0 : tensor<?x5x4xf32>
}

// -----

func.func @unknown_convention(%b: tensor<?x8x4xf32>, %s: tensor<?x2x8xf32>) -> tensor<?x5x4xf32> {
  // expected-error @+1 {{convention}}
  %0:4 = detection.nms(%b, %s) [max_output = 5, convention = "caffe"] : (tensor<?x8x4xf32>, tensor<?x2x8xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xi64>, tensor<?x5xf32>, tensor<?xi64>)
  onnx.Return %0#0 : tensor<?x5x4xf32>
}

// -----

func.func @limit_per_class_when_blind(%b: tensor<?x8x4xf32>, %s: tensor<?x2x8xf32>) -> tensor<?x5x4xf32> {
  // expected-error @+1 {{no limit per class}}
  %0:4 = detection.nms(%b, %s) [max_output = 5, class_blind = 1, max_per_class = 2] : (tensor<?x8x4xf32>, tensor<?x2x8xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xi64>, tensor<?x5xf32>, tensor<?xi64>)
  onnx.Return %0#0 : tensor<?x5x4xf32>
}

// -----

func.func @wrong_boxes(%b: tensor<?x8x5xf32>, %s: tensor<?x2x8xf32>) -> tensor<?x5x4xf32> {
  // expected-error @+1 {{boxes}}
  %0:4 = detection.nms(%b, %s) [max_output = 5] : (tensor<?x8x5xf32>, tensor<?x2x8xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xi64>, tensor<?x5xf32>, tensor<?xi64>)
  onnx.Return %0#0 : tensor<?x5x4xf32>
}

// -----

func.func @wrong_result(%b: tensor<?x8x4xf32>, %s: tensor<?x2x8xf32>) -> tensor<?x5x4xf32> {
  // expected-error @+1 {{result 0 is declared}}
  %0:4 = detection.nms(%b, %s) [max_output = 6] : (tensor<?x8x4xf32>, tensor<?x2x8xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xi64>, tensor<?x5xf32>, tensor<?xi64>)
  onnx.Return %0#0 : tensor<?x5x4xf32>
}
