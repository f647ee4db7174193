// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @nms_gather_and_pad_become_one_operation
// CHECK-NOT: onnx.Loop
// CHECK: %[[BOXES:\w+]], {{.*}} = detection.nms(%boxes, %{{\w+}}) [max_output = 3, iou_threshold = 0.5, score_threshold = 0.25]
// CHECK-NEXT: onnx.Return %[[BOXES]] : tensor<?x3x4xf32>
func.func @nms_gather_and_pad_become_one_operation(%boxes: tensor<?x8x4xf32> {onnx.dim_params = "0:B"}, %scores: tensor<?x8xf32> {onnx.dim_params = "0:B"}) -> tensor<?x3x4xf32> {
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
  %shape = "onnx.Shape"(%boxes) : (tensor<?x8x4xf32>) -> tensor<3xi64>
  %batch = "onnx.Gather"(%shape, %i0) : (tensor<3xi64>, tensor<i64>) -> tensor<i64>
  %y = "onnx.Loop"(%batch, %yes) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>):
    %on = "onnx.Identity"(%go) : (tensor<i1>) -> tensor<i1>
    %b = "onnx.Gather"(%boxes, %i) : (tensor<?x8x4xf32>, tensor<i64>) -> tensor<8x4xf32>
    %s = "onnx.Gather"(%scores, %i) : (tensor<?x8xf32>, tensor<i64>) -> tensor<8xf32>
    %b3 = "onnx.Unsqueeze"(%b, %v0) : (tensor<8x4xf32>, tensor<1xi64>) -> tensor<1x8x4xf32>
    %s3 = "onnx.Unsqueeze"(%s, %v01) : (tensor<8xf32>, tensor<2xi64>) -> tensor<1x1x8xf32>
    %rows = "onnx.NonMaxSuppression"(%b3, %s3, %most, %iou, %low) : (tensor<1x8x4xf32>, tensor<1x1x8xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
    %keep = "onnx.Gather"(%rows, %i2) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
    %kept = "onnx.Gather"(%b, %keep) : (tensor<8x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
    %n = "onnx.Shape"(%keep) : (tensor<?xi64>) -> tensor<1xi64>
    %gap = "onnx.Sub"(%most, %n) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
    %pads = "onnx.Concat"(%v00, %gap, %v0) <{axis = 0 : si64}> : (tensor<2xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
    %out = "onnx.Pad"(%kept, %pads) : (tensor<?x4xf32>, tensor<4xi64>) -> tensor<3x4xf32>
    onnx.Yield %on, %out : tensor<i1>, tensor<3x4xf32>
  }) : (tensor<i64>, tensor<i1>) -> tensor<?x3x4xf32>
  onnx.Return %y : tensor<?x3x4xf32>
}

// -----

// CHECK-LABEL: @a_loop_that_stops_at_an_empty_image_stays
// CHECK: onnx.Loop
func.func @a_loop_that_stops_at_an_empty_image_stays(%boxes: tensor<?x8x4xf32> {onnx.dim_params = "0:B"}, %scores: tensor<?x8xf32> {onnx.dim_params = "0:B"}) -> tensor<?x3x4xf32> {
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
  %shape = "onnx.Shape"(%boxes) : (tensor<?x8x4xf32>) -> tensor<3xi64>
  %batch = "onnx.Gather"(%shape, %i0) : (tensor<3xi64>, tensor<i64>) -> tensor<i64>
  %y = "onnx.Loop"(%batch, %yes) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>):
    %b = "onnx.Gather"(%boxes, %i) : (tensor<?x8x4xf32>, tensor<i64>) -> tensor<8x4xf32>
    %s = "onnx.Gather"(%scores, %i) : (tensor<?x8xf32>, tensor<i64>) -> tensor<8xf32>
    %b3 = "onnx.Unsqueeze"(%b, %v0) : (tensor<8x4xf32>, tensor<1xi64>) -> tensor<1x8x4xf32>
    %s3 = "onnx.Unsqueeze"(%s, %v01) : (tensor<8xf32>, tensor<2xi64>) -> tensor<1x1x8xf32>
    %rows = "onnx.NonMaxSuppression"(%b3, %s3, %most, %iou, %low) : (tensor<1x8x4xf32>, tensor<1x1x8xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
    %keep = "onnx.Gather"(%rows, %i2) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
    %kept = "onnx.Gather"(%b, %keep) : (tensor<8x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
    %n = "onnx.Shape"(%keep) : (tensor<?xi64>) -> tensor<1xi64>
    %gap = "onnx.Sub"(%most, %n) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
    %pads = "onnx.Concat"(%v00, %gap, %v0) <{axis = 0 : si64}> : (tensor<2xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
    %out = "onnx.Pad"(%kept, %pads) : (tensor<?x4xf32>, tensor<4xi64>) -> tensor<3x4xf32>
    %m = "onnx.Squeeze"(%n, %v0) : (tensor<1xi64>, tensor<1xi64>) -> tensor<i64>
    %on = "onnx.Greater"(%m, %i0) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    onnx.Yield %on, %out : tensor<i1>, tensor<3x4xf32>
  }) : (tensor<i64>, tensor<i1>) -> tensor<?x3x4xf32>
  onnx.Return %y : tensor<?x3x4xf32>
}

// -----

// CHECK-LABEL: @a_scan_of_independent_rows_becomes_its_body
// CHECK-NEXT: "onnx.Abs"(%x)
// CHECK-NOT: onnx.Scan
// CHECK: onnx.ReduceMax
func.func @a_scan_of_independent_rows_becomes_its_body(%x: tensor<?x5xf32> {onnx.dim_params = "0:B"}) -> tensor<?xf32> {
  %y = "onnx.Scan"(%x) <{num_scan_inputs = 1 : si64}> ({
  ^bb0(%r: tensor<5xf32>):
    %a = "onnx.Abs"(%r) : (tensor<5xf32>) -> tensor<5xf32>
    %m = "onnx.ReduceMax"(%a) <{keepdims = 0 : si64}> : (tensor<5xf32>) -> tensor<f32>
    onnx.Yield %m : tensor<f32>
  }) : (tensor<?x5xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @a_scan_with_a_state_stays
// CHECK: onnx.Scan
func.func @a_scan_with_a_state_stays(%x: tensor<?x5xf32> {onnx.dim_params = "0:B"}, %h: tensor<5xf32>) -> (tensor<5xf32>, tensor<?x5xf32>) {
  %last, %y = "onnx.Scan"(%h, %x) <{num_scan_inputs = 1 : si64}> ({
  ^bb0(%p: tensor<5xf32>, %r: tensor<5xf32>):
    %q = "onnx.Mul"(%p, %r) : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xf32>
    %o = "onnx.Abs"(%q) : (tensor<5xf32>) -> tensor<5xf32>
    onnx.Yield %q, %o : tensor<5xf32>, tensor<5xf32>
  }) : (tensor<5xf32>, tensor<?x5xf32>) -> (tensor<5xf32>, tensor<?x5xf32>)
  onnx.Return %last, %y : tensor<5xf32>, tensor<?x5xf32>
}

// -----

// CHECK-LABEL: @a_plain_loop_that_would_grow_stays
// CHECK: onnx.Scan
func.func @a_plain_loop_that_would_grow_stays(%x: tensor<?x5x2xf32> {onnx.dim_params = "0:B"}, %at: tensor<?x3xi64> {onnx.dim_params = "0:B"}) -> tensor<?x3x2xf32> {
  %y = "onnx.Scan"(%x, %at) <{num_scan_inputs = 2 : si64}> ({
  ^bb0(%r: tensor<5x2xf32>, %k: tensor<3xi64>):
    %o = "onnx.Gather"(%r, %k) : (tensor<5x2xf32>, tensor<3xi64>) -> tensor<3x2xf32>
    onnx.Yield %o : tensor<3x2xf32>
  }) : (tensor<?x5x2xf32>, tensor<?x3xi64>) -> tensor<?x3x2xf32>
  onnx.Return %y : tensor<?x3x2xf32>
}
