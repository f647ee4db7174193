"builtin.module"() ({
  "func.func"() <{sym_name = "main_graph", function_type = (tensor<?x64x4xf32>, tensor<?x64x2xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xf32>, tensor<?x3x4xf32>, tensor<?xi64>), arg_attrs = [{onnx.name = "encodings"}, {onnx.name = "scores"}]}> ({
  ^bb0(%e: tensor<?x64x4xf32>, %s: tensor<?x64x2xf32>):
    %a = "onnx.Constant"() <{value = external<v1, "detection.generic.mlir.data", 0> : tensor<64x4xf32>}> : () -> tensor<64x4xf32>
    %p, %p_1, %p_2, %p_3 = "detection.postprocess"(%e, %s, %a) <{max_detections = 5 : si64}> : (tensor<?x64x4xf32>, tensor<?x64x2xf32>, tensor<64x4xf32>) -> (tensor<?x5x4xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?xf32>)
    %b = "detection.decode_boxes"(%e, %a) <{scales = [1.000000e+01 : f32, 1.000000e+01 : f32, 5.000000e+00 : f32, 5.000000e+00 : f32]}> : (tensor<?x64x4xf32>, tensor<64x4xf32>) -> tensor<?x64x4xf32>
    %t = "onnx.Transpose"(%s) <{perm = [0, 2, 1]}> : (tensor<?x64x2xf32>) -> tensor<?x2x64xf32>
    %n, %n_1, %n_2, %n_3 = "detection.nms"(%b, %t) <{max_output = 3 : si64, iou_threshold = 4.500000e-01 : f32, score_threshold = 0xff800000 : f32}> : (tensor<?x64x4xf32>, tensor<?x2x64xf32>) -> (tensor<?x3x4xf32>, tensor<?x3xi64>, tensor<?x3xf32>, tensor<?xi64>)
    "onnx.Return"(%p, %p_2, %n, %n_3) : (tensor<?x5x4xf32>, tensor<?x5xf32>, tensor<?x3x4xf32>, tensor<?xi64>) -> ()
  }) : () -> ()
}) : () -> ()
