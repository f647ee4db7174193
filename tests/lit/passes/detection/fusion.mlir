// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @decode_nms_gather_and_pad_become_a_postprocess
// CHECK-NOT: onnx.Exp
// CHECK: detection.postprocess({{.*}}, %anchors) [max_detections = 3, {{.*}} scales = [10.0, 10.0, 1.0, 1.0], anchor_format = "center"]
// CHECK-NOT: onnx.Cast
// CHECK: onnx.Return
func.func @decode_nms_gather_and_pad_become_a_postprocess(%codes: tensor<8x4xf32>, %anchors: tensor<8x4xf32>, %s: tensor<8xf32>) -> (tensor<3x4xf32>, tensor<1xf32>) {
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
  %v2 = onnx.Constant dense<2> : tensor<1xi64>
  %v4 = onnx.Constant dense<4> : tensor<1xi64>
  %half = onnx.Constant dense<0.5> : tensor<f32>
  %ten = onnx.Constant dense<10.0> : tensor<f32>
  %shift = "onnx.Slice"(%codes, %v0, %v2, %v1) : (tensor<8x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<8x2xf32>
  %log = "onnx.Slice"(%codes, %v2, %v4, %v1) : (tensor<8x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<8x2xf32>
  %center = "onnx.Slice"(%anchors, %v0, %v2, %v1) : (tensor<8x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<8x2xf32>
  %size = "onnx.Slice"(%anchors, %v2, %v4, %v1) : (tensor<8x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<8x2xf32>
  %small = "onnx.Div"(%shift, %ten) : (tensor<8x2xf32>, tensor<f32>) -> tensor<8x2xf32>
  %step = "onnx.Mul"(%small, %size) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %middle = "onnx.Add"(%step, %center) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %growth = "onnx.Exp"(%log) : (tensor<8x2xf32>) -> tensor<8x2xf32>
  %extent = "onnx.Mul"(%growth, %size) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %radius = "onnx.Mul"(%extent, %half) : (tensor<8x2xf32>, tensor<f32>) -> tensor<8x2xf32>
  %from = "onnx.Sub"(%middle, %radius) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %to = "onnx.Add"(%middle, %radius) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %b = "onnx.Concat"(%from, %to) <{axis = 1 : si64}> : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x4xf32>
  %b3 = "onnx.Unsqueeze"(%b, %v0) : (tensor<8x4xf32>, tensor<1xi64>) -> tensor<1x8x4xf32>
  %s3 = "onnx.Unsqueeze"(%s, %v01) : (tensor<8xf32>, tensor<2xi64>) -> tensor<1x1x8xf32>
  %rows = "onnx.NonMaxSuppression"(%b3, %s3, %most, %iou, %low) : (tensor<1x8x4xf32>, tensor<1x1x8xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  %keep = "onnx.Gather"(%rows, %i2) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
  %kept = "onnx.Gather"(%b, %keep) : (tensor<8x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
  %n = "onnx.Shape"(%keep) : (tensor<?xi64>) -> tensor<1xi64>
  %gap = "onnx.Sub"(%most, %n) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %pads = "onnx.Concat"(%v00, %gap, %v0) <{axis = 0 : si64}> : (tensor<2xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
  %out = "onnx.Pad"(%kept, %pads) : (tensor<?x4xf32>, tensor<4xi64>) -> tensor<3x4xf32>
  %count = "onnx.Cast"(%n) <{to = 1 : si64}> : (tensor<1xi64>) -> tensor<1xf32>
  onnx.Return %out, %count : tensor<3x4xf32>, tensor<1xf32>
}

// -----

// CHECK-LABEL: @boxes_that_are_returned_are_decoded_apart
// CHECK: onnx.Exp
// CHECK: detection.nms
func.func @boxes_that_are_returned_are_decoded_apart(%codes: tensor<8x4xf32>, %anchors: tensor<8x4xf32>, %s: tensor<8xf32>) -> (tensor<3x4xf32>, tensor<1x8x4xf32>) {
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
  %v2 = onnx.Constant dense<2> : tensor<1xi64>
  %v4 = onnx.Constant dense<4> : tensor<1xi64>
  %half = onnx.Constant dense<0.5> : tensor<f32>
  %ten = onnx.Constant dense<10.0> : tensor<f32>
  %shift = "onnx.Slice"(%codes, %v0, %v2, %v1) : (tensor<8x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<8x2xf32>
  %log = "onnx.Slice"(%codes, %v2, %v4, %v1) : (tensor<8x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<8x2xf32>
  %center = "onnx.Slice"(%anchors, %v0, %v2, %v1) : (tensor<8x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<8x2xf32>
  %size = "onnx.Slice"(%anchors, %v2, %v4, %v1) : (tensor<8x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<8x2xf32>
  %small = "onnx.Div"(%shift, %ten) : (tensor<8x2xf32>, tensor<f32>) -> tensor<8x2xf32>
  %step = "onnx.Mul"(%small, %size) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %middle = "onnx.Add"(%step, %center) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %growth = "onnx.Exp"(%log) : (tensor<8x2xf32>) -> tensor<8x2xf32>
  %extent = "onnx.Mul"(%growth, %size) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %radius = "onnx.Mul"(%extent, %half) : (tensor<8x2xf32>, tensor<f32>) -> tensor<8x2xf32>
  %from = "onnx.Sub"(%middle, %radius) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %to = "onnx.Add"(%middle, %radius) : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %b = "onnx.Concat"(%from, %to) <{axis = 1 : si64}> : (tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x4xf32>
  %b3 = "onnx.Unsqueeze"(%b, %v0) : (tensor<8x4xf32>, tensor<1xi64>) -> tensor<1x8x4xf32>
  %s3 = "onnx.Unsqueeze"(%s, %v01) : (tensor<8xf32>, tensor<2xi64>) -> tensor<1x1x8xf32>
  %rows = "onnx.NonMaxSuppression"(%b3, %s3, %most, %iou, %low) : (tensor<1x8x4xf32>, tensor<1x1x8xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  %keep = "onnx.Gather"(%rows, %i2) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
  %kept = "onnx.Gather"(%b, %keep) : (tensor<8x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
  %n = "onnx.Shape"(%keep) : (tensor<?xi64>) -> tensor<1xi64>
  %gap = "onnx.Sub"(%most, %n) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %pads = "onnx.Concat"(%v00, %gap, %v0) <{axis = 0 : si64}> : (tensor<2xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
  %out = "onnx.Pad"(%kept, %pads) : (tensor<?x4xf32>, tensor<4xi64>) -> tensor<3x4xf32>
  onnx.Return %out, %b3 : tensor<3x4xf32>, tensor<1x8x4xf32>
}

// -----

// CHECK-LABEL: @other_casts_to_integers_and_back_stay
// CHECK-NEXT: onnx.Cast
// CHECK-NEXT: onnx.Cast
func.func @other_casts_to_integers_and_back_stay(%x: tensor<8xf32>) -> tensor<8xf32> {
  %k = "onnx.Cast"(%x) <{to = 7 : si64}> : (tensor<8xf32>) -> tensor<8xi64>
  %y = "onnx.Cast"(%k) <{to = 1 : si64}> : (tensor<8xi64>) -> tensor<8xf32>
  onnx.Return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: @rows_that_are_returned_lose_their_padding
// CHECK: detection.nms
// CHECK: onnx.Slice
// CHECK-NOT: onnx.NonMaxSuppression
func.func @rows_that_are_returned_lose_their_padding(%b: tensor<8x4xf32>, %s: tensor<8xf32>) -> tensor<?xi64> {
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

// -----

// CHECK-LABEL: @the_guard_goes_and_the_slice_limits_the_nms
// CHECK-NOT: onnx.If
// CHECK: detection.nms{{.*}}max_output = 3,
// CHECK-NOT: onnx.If
func.func @the_guard_goes_and_the_slice_limits_the_nms(%b: tensor<?x4xf32> {onnx.dim_params = "0:N"}, %s: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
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
  %endless = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
  %total = "onnx.Size"(%b) : (tensor<?x4xf32>) -> tensor<i64>
  %none = "onnx.Equal"(%total, %i0) : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %all = "onnx.If"(%none) ({
    %a = onnx.Constant dense<> : tensor<0xi64>
    onnx.Yield %a : tensor<0xi64>
  }, {
    %b3 = "onnx.Unsqueeze"(%b, %v0) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<1x?x4xf32>
    %s3 = "onnx.Unsqueeze"(%s, %v01) : (tensor<?xf32>, tensor<2xi64>) -> tensor<1x1x?xf32>
    %rows = "onnx.NonMaxSuppression"(%b3, %s3, %endless, %iou) : (tensor<1x?x4xf32>, tensor<1x1x?xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
    %keep = "onnx.Gather"(%rows, %i2) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
    onnx.Yield %keep : tensor<?xi64>
  }) : (tensor<i1>) -> tensor<?xi64>
  %y = "onnx.Slice"(%all, %v0, %most, %v0) : (tensor<?xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi64>
  onnx.Return %y : tensor<?xi64>
}

// -----

// CHECK-LABEL: @another_guard_stays_and_the_last_rows_are_no_limit
// CHECK: dense<9223372036854775807>
// CHECK: onnx.If
// CHECK: onnx.NonMaxSuppression
func.func @another_guard_stays_and_the_last_rows_are_no_limit(%b: tensor<?x4xf32> {onnx.dim_params = "0:N"}, %s: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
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
  %four = onnx.Constant dense<4> : tensor<i64>
  %endless = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
  %total = "onnx.Size"(%b) : (tensor<?x4xf32>) -> tensor<i64>
  %none = "onnx.Equal"(%total, %four) : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %all = "onnx.If"(%none) ({
    %a = onnx.Constant dense<> : tensor<0xi64>
    onnx.Yield %a : tensor<0xi64>
  }, {
    %b3 = "onnx.Unsqueeze"(%b, %v0) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<1x?x4xf32>
    %s3 = "onnx.Unsqueeze"(%s, %v01) : (tensor<?xf32>, tensor<2xi64>) -> tensor<1x1x?xf32>
    %rows = "onnx.NonMaxSuppression"(%b3, %s3, %endless, %iou) : (tensor<1x?x4xf32>, tensor<1x1x?xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
    %keep = "onnx.Gather"(%rows, %i2) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
    onnx.Yield %keep : tensor<?xi64>
  }) : (tensor<i1>) -> tensor<?xi64>
  %y = "onnx.Slice"(%all, %v1, %most, %v0) : (tensor<?xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi64>
  onnx.Return %y : tensor<?xi64>
}
