builtin.module {
  func.func @main_graph(%e: tensor<?x64x4xf32> {onnx.name = "encodings"}, %s: tensor<?x64x2xf32> {onnx.name = "scores"}) -> (tensor<?x5x4xf32>, tensor<?x5xf32>, tensor<?x3x4xf32>, tensor<?xi64>) {
    %a = onnx.Constant external<v1, "detection.mlir.data", 0> : tensor<64x4xf32>
    %p, %p_1, %p_2, %p_3 = detection.postprocess(%e, %s, %a) [max_detections = 5] : (tensor<?x64x4xf32>, tensor<?x64x2xf32>, tensor<64x4xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?xf32>)
    %b = detection.decode_boxes(%e, %a) [scales = [10.0, 10.0, 5.0, 5.0]] : (tensor<?x64x4xf32>, tensor<64x4xf32>) -> tensor<?x64x4xf32>
    %t = "onnx.Transpose"(%s) <{perm = [0, 2, 1]}> : (tensor<?x64x2xf32>) -> tensor<?x2x64xf32>
    %n, %n_1, %n_2, %n_3 = detection.nms(%b, %t) [max_output = 3, iou_threshold = 0.45, score_threshold = -inf] : (tensor<?x64x4xf32>, tensor<?x2x64xf32>) -> (tensor<?x3x4xf32>, tensor<?x3xi64>, tensor<?x3xf32>, tensor<?xi64>)
    onnx.Return %p, %p_2, %n, %n_3 : tensor<?x5x4xf32>, tensor<?x5xf32>, tensor<?x3x4xf32>, tensor<?xi64>
  }
}
