// The end of a RetinaNet for 640 x 640 images and 4 classes. As in TensorFlow's object detection models,
// the post-process is a dummy, and a mark says which operator it stands for.
func.func @main_graph(
    %encodings: tensor<?x76725x4xf32> {onnx.name = "encodings", onnx.dim_params = "0:batch"},
    %logits: tensor<?x76725x4xf32> {onnx.name = "logits", onnx.dim_params = "0:batch"},
    %anchors: tensor<76725x4xf32> {onnx.name = "anchors"}
) -> (
    tensor<f32> {onnx.name = "boxes"}, tensor<f32> {onnx.name = "classes"},
    tensor<f32> {onnx.name = "scores"}, tensor<f32> {onnx.name = "count"}
) {
  %scores = "onnx.Sigmoid"(%logits) : (tensor<?x76725x4xf32>) -> tensor<?x76725x4xf32>
  %found:4 = func.call @postprocess(%encodings, %scores, %anchors)
      : (tensor<?x76725x4xf32>, tensor<?x76725x4xf32>, tensor<76725x4xf32>)
      -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  onnx.Return %found#0, %found#1, %found#2, %found#3 : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

func.func private @postprocess(
    %encodings: tensor<?x76725x4xf32>, %scores: tensor<?x76725x4xf32>, %anchors: tensor<76725x4xf32>
) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) attributes {
  tf._implements = "TFLite_Detection_PostProcess",
  max_detections = 100, max_classes_per_detection = 1, num_classes = 4, use_regular_nms = true,
  nms_score_threshold = 0.05, nms_iou_threshold = 0.5,
  y_scale = 10.0, x_scale = 10.0, h_scale = 5.0, w_scale = 5.0
} {
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  onnx.Return %zero, %zero, %zero, %zero : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
