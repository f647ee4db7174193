// RUN: xonnx-opt %s --threshold-first --split-input-file | filecheck %s

// CHECK-LABEL: @sigmoid_runs_on_candidates
// CHECK: onnx.NonZero
// CHECK: onnx.Sigmoid{{.*}}-> tensor<?xf32>
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @sigmoid_runs_on_candidates(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<2x?xi64>, tensor<?x3xi64>) {
  %2 = onnx.Constant dense<0> : tensor<1xi64>
  %3 = onnx.Constant dense<20> : tensor<1xi64>
  %4 = onnx.Constant dense<0.3> : tensor<f32>
  %5 = onnx.Constant dense<0.5> : tensor<f32>
  %6 = "onnx.Sigmoid"(%1) : (tensor<1200x5xf32>) -> tensor<1200x5xf32>
  %7 = "onnx.Greater"(%6, %4) : (tensor<1200x5xf32>, tensor<f32>) -> tensor<1200x5xi1>
  %8 = "onnx.NonZero"(%7) : (tensor<1200x5xi1>) -> tensor<2x?xi64>
  %9 = "onnx.Unsqueeze"(%0, %2) : (tensor<1200x4xf32>, tensor<1xi64>) -> tensor<1x1200x4xf32>
  %10 = "onnx.Transpose"(%1) : (tensor<1200x5xf32>) -> tensor<5x1200xf32>
  %11 = "onnx.Unsqueeze"(%10, %2) : (tensor<5x1200xf32>, tensor<1xi64>) -> tensor<1x5x1200xf32>
  %12 = "onnx.NonMaxSuppression"(%9, %11, %3, %5, %4) : (tensor<1x1200x4xf32>, tensor<1x5x1200xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  onnx.Return %8, %12 : tensor<2x?xi64>, tensor<?x3xi64>
}
}

// -----

// CHECK-LABEL: @sine_does_not_rise
// CHECK: onnx.Sin{{.*}}-> tensor<1200x5xf32>
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @sine_does_not_rise(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<2x?xi64>, tensor<?x3xi64>) {
  %2 = onnx.Constant dense<0> : tensor<1xi64>
  %3 = onnx.Constant dense<20> : tensor<1xi64>
  %4 = onnx.Constant dense<0.3> : tensor<f32>
  %5 = onnx.Constant dense<0.5> : tensor<f32>
  %6 = "onnx.Sin"(%1) : (tensor<1200x5xf32>) -> tensor<1200x5xf32>
  %7 = "onnx.Greater"(%6, %4) : (tensor<1200x5xf32>, tensor<f32>) -> tensor<1200x5xi1>
  %8 = "onnx.NonZero"(%7) : (tensor<1200x5xi1>) -> tensor<2x?xi64>
  %9 = "onnx.Unsqueeze"(%0, %2) : (tensor<1200x4xf32>, tensor<1xi64>) -> tensor<1x1200x4xf32>
  %10 = "onnx.Transpose"(%1) : (tensor<1200x5xf32>) -> tensor<5x1200xf32>
  %11 = "onnx.Unsqueeze"(%10, %2) : (tensor<5x1200xf32>, tensor<1xi64>) -> tensor<1x5x1200xf32>
  %12 = "onnx.NonMaxSuppression"(%9, %11, %3, %5, %4) : (tensor<1x1200x4xf32>, tensor<1x5x1200xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  onnx.Return %8, %12 : tensor<2x?xi64>, tensor<?x3xi64>
}
}

// -----

// CHECK-LABEL: @scores_are_computed_for_candidates
// CHECK: onnx.Sigmoid{{.*}}-> tensor<?xf32>
// CHECK: onnx.ScatterND
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @scores_are_computed_for_candidates(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<?x3xi64>) {
  %2 = onnx.Constant dense<0> : tensor<1xi64>
  %3 = onnx.Constant dense<20> : tensor<1xi64>
  %4 = onnx.Constant dense<0.3> : tensor<f32>
  %5 = onnx.Constant dense<0.5> : tensor<f32>
  %6 = "onnx.Sigmoid"(%1) : (tensor<1200x5xf32>) -> tensor<1200x5xf32>
  %7 = "onnx.Unsqueeze"(%0, %2) : (tensor<1200x4xf32>, tensor<1xi64>) -> tensor<1x1200x4xf32>
  %8 = "onnx.Unsqueeze"(%6, %2) : (tensor<1200x5xf32>, tensor<1xi64>) -> tensor<1x1200x5xf32>
  %9 = "onnx.Transpose"(%8) <{perm = [0, 2, 1]}> : (tensor<1x1200x5xf32>) -> tensor<1x5x1200xf32>
  %10 = "onnx.NonMaxSuppression"(%7, %9, %3, %5, %4) : (tensor<1x1200x4xf32>, tensor<1x5x1200xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  onnx.Return %10 : tensor<?x3xi64>
}
}

// -----

// CHECK-LABEL: @without_a_threshold_all_scores_count
// CHECK: onnx.Sigmoid{{.*}}-> tensor<1200x5xf32>
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @without_a_threshold_all_scores_count(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<?x3xi64>) {
  %2 = onnx.Constant dense<0> : tensor<1xi64>
  %3 = onnx.Constant dense<20> : tensor<1xi64>
  %4 = onnx.Constant dense<0.5> : tensor<f32>
  %5 = "onnx.Sigmoid"(%1) : (tensor<1200x5xf32>) -> tensor<1200x5xf32>
  %6 = "onnx.Unsqueeze"(%0, %2) : (tensor<1200x4xf32>, tensor<1xi64>) -> tensor<1x1200x4xf32>
  %7 = "onnx.Unsqueeze"(%5, %2) : (tensor<1200x5xf32>, tensor<1xi64>) -> tensor<1x1200x5xf32>
  %8 = "onnx.Transpose"(%7) <{perm = [0, 2, 1]}> : (tensor<1x1200x5xf32>) -> tensor<1x5x1200xf32>
  %9 = "onnx.NonMaxSuppression"(%6, %8, %3, %4) : (tensor<1x1200x4xf32>, tensor<1x5x1200xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
  onnx.Return %9 : tensor<?x3xi64>
}
}

// -----

// CHECK-LABEL: @boxes_are_decoded_for_candidates
// CHECK: onnx.Exp{{.*}}-> tensor<?x4xf32>
// CHECK: onnx.ScatterND
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @boxes_are_decoded_for_candidates(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<?xi64>) {
  %2 = onnx.Constant dense<0> : tensor<i64>
  %3 = onnx.Constant dense<2> : tensor<i64>
  %4 = onnx.Constant dense<0> : tensor<1xi64>
  %5 = onnx.Constant dense<20> : tensor<1xi64>
  %6 = onnx.Constant dense<[0, 1]> : tensor<2xi64>
  %7 = onnx.Constant dense<0.3> : tensor<f32>
  %8 = onnx.Constant dense<0.5> : tensor<f32>
  %9 = "onnx.Gather"(%1, %2) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %10 = "onnx.Exp"(%0) : (tensor<1200x4xf32>) -> tensor<1200x4xf32>
  %11 = "onnx.Unsqueeze"(%10, %4) : (tensor<1200x4xf32>, tensor<1xi64>) -> tensor<1x1200x4xf32>
  %12 = "onnx.Unsqueeze"(%9, %6) : (tensor<1200xf32>, tensor<2xi64>) -> tensor<1x1x1200xf32>
  %13 = "onnx.NonMaxSuppression"(%11, %12, %5, %8, %7) : (tensor<1x1200x4xf32>, tensor<1x1x1200xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  %14 = "onnx.Gather"(%13, %3) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
  onnx.Return %14 : tensor<?xi64>
}
}

// -----

// CHECK-LABEL: @without_a_threshold_all_boxes_count
// CHECK: onnx.Exp{{.*}}-> tensor<1200x4xf32>
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @without_a_threshold_all_boxes_count(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<?xi64>) {
  %2 = onnx.Constant dense<0> : tensor<i64>
  %3 = onnx.Constant dense<2> : tensor<i64>
  %4 = onnx.Constant dense<0> : tensor<1xi64>
  %5 = onnx.Constant dense<20> : tensor<1xi64>
  %6 = onnx.Constant dense<[0, 1]> : tensor<2xi64>
  %7 = onnx.Constant dense<0.5> : tensor<f32>
  %8 = "onnx.Gather"(%1, %2) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %9 = "onnx.Exp"(%0) : (tensor<1200x4xf32>) -> tensor<1200x4xf32>
  %10 = "onnx.Unsqueeze"(%9, %4) : (tensor<1200x4xf32>, tensor<1xi64>) -> tensor<1x1200x4xf32>
  %11 = "onnx.Unsqueeze"(%8, %6) : (tensor<1200xf32>, tensor<2xi64>) -> tensor<1x1x1200xf32>
  %12 = "onnx.NonMaxSuppression"(%10, %11, %5, %7) : (tensor<1x1200x4xf32>, tensor<1x1x1200xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
  %13 = "onnx.Gather"(%12, %3) <{axis = 1 : si64}> : (tensor<?x3xi64>, tensor<i64>) -> tensor<?xi64>
  onnx.Return %13 : tensor<?xi64>
}
}

// -----

// CHECK-LABEL: @a_filter_moves_before_the_decoding
// CHECK-NOT: onnx.Compress
// CHECK: onnx.Exp{{.*}}-> tensor<?x4xf32>
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @a_filter_moves_before_the_decoding(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<?x3xi64>) {
  %2 = onnx.Constant dense<0> : tensor<i64>
  %3 = onnx.Constant dense<0> : tensor<1xi64>
  %4 = onnx.Constant dense<20> : tensor<1xi64>
  %5 = onnx.Constant dense<[0, 1]> : tensor<2xi64>
  %6 = onnx.Constant dense<0.3> : tensor<f32>
  %7 = onnx.Constant dense<0.5> : tensor<f32>
  %8 = "onnx.Gather"(%1, %2) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %9 = "onnx.Greater"(%8, %6) : (tensor<1200xf32>, tensor<f32>) -> tensor<1200xi1>
  %10 = "onnx.Exp"(%0) : (tensor<1200x4xf32>) -> tensor<1200x4xf32>
  %11 = "onnx.Compress"(%10, %9) <{axis = 0 : si64}> : (tensor<1200x4xf32>, tensor<1200xi1>) -> tensor<?x4xf32>
  %12 = "onnx.Compress"(%8, %9) : (tensor<1200xf32>, tensor<1200xi1>) -> tensor<?xf32>
  %13 = "onnx.Unsqueeze"(%11, %3) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<1x?x4xf32>
  %14 = "onnx.Unsqueeze"(%12, %5) : (tensor<?xf32>, tensor<2xi64>) -> tensor<1x1x?xf32>
  %15 = "onnx.NonMaxSuppression"(%13, %14, %4, %7) : (tensor<1x?x4xf32>, tensor<1x1x?xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
  onnx.Return %15 : tensor<?x3xi64>
}
}

// -----

// CHECK-LABEL: @boxes_that_are_returned_are_decoded_once
// CHECK: onnx.Exp{{.*}}-> tensor<1200x4xf32>
// CHECK-NOT: onnx.Exp
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @boxes_that_are_returned_are_decoded_once(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<?x3xi64>, tensor<1200x4xf32>) {
  %2 = onnx.Constant dense<0> : tensor<i64>
  %3 = onnx.Constant dense<0> : tensor<1xi64>
  %4 = onnx.Constant dense<20> : tensor<1xi64>
  %5 = onnx.Constant dense<[0, 1]> : tensor<2xi64>
  %6 = onnx.Constant dense<0.3> : tensor<f32>
  %7 = onnx.Constant dense<0.5> : tensor<f32>
  %8 = "onnx.Gather"(%1, %2) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %9 = "onnx.Greater"(%8, %6) : (tensor<1200xf32>, tensor<f32>) -> tensor<1200xi1>
  %10 = "onnx.Exp"(%0) : (tensor<1200x4xf32>) -> tensor<1200x4xf32>
  %11 = "onnx.Compress"(%10, %9) <{axis = 0 : si64}> : (tensor<1200x4xf32>, tensor<1200xi1>) -> tensor<?x4xf32>
  %12 = "onnx.Compress"(%8, %9) : (tensor<1200xf32>, tensor<1200xi1>) -> tensor<?xf32>
  %13 = "onnx.Unsqueeze"(%11, %3) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<1x?x4xf32>
  %14 = "onnx.Unsqueeze"(%12, %5) : (tensor<?xf32>, tensor<2xi64>) -> tensor<1x1x?xf32>
  %15 = "onnx.NonMaxSuppression"(%13, %14, %4, %7) : (tensor<1x?x4xf32>, tensor<1x1x?xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
  onnx.Return %15, %10 : tensor<?x3xi64>, tensor<1200x4xf32>
}
}

// -----

// CHECK-LABEL: @neighbouring_classes_are_sorted_at_once
// CHECK-COUNT-2: onnx.TopK
// CHECK-NOT: onnx.TopK
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @neighbouring_classes_are_sorted_at_once(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<?xf32>, tensor<?x3xi64>) {
  %2 = onnx.Constant dense<1> : tensor<i64>
  %3 = onnx.Constant dense<2> : tensor<i64>
  %4 = onnx.Constant dense<3> : tensor<i64>
  %5 = onnx.Constant dense<0> : tensor<1xi64>
  %6 = onnx.Constant dense<20> : tensor<1xi64>
  %7 = onnx.Constant dense<7> : tensor<1xi64>
  %8 = onnx.Constant dense<[0, 1]> : tensor<2xi64>
  %9 = onnx.Constant dense<0.3> : tensor<f32>
  %10 = onnx.Constant dense<0.5> : tensor<f32>
  %11 = "onnx.Gather"(%1, %2) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %12 = "onnx.Greater"(%11, %9) : (tensor<1200xf32>, tensor<f32>) -> tensor<1200xi1>
  %13 = "onnx.NonZero"(%12) : (tensor<1200xi1>) -> tensor<1x?xi64>
  %14 = "onnx.Squeeze"(%13, %5) : (tensor<1x?xi64>, tensor<1xi64>) -> tensor<?xi64>
  %15 = "onnx.Gather"(%11, %14) : (tensor<1200xf32>, tensor<?xi64>) -> tensor<?xf32>
  %16 = "onnx.Shape"(%14) : (tensor<?xi64>) -> tensor<1xi64>
  %17 = "onnx.Min"(%16, %7) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %18, %19 = "onnx.TopK"(%15, %17) : (tensor<?xf32>, tensor<1xi64>) -> (tensor<?xf32>, tensor<?xi64>)
  %20 = "onnx.Gather"(%1, %3) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %21 = "onnx.Greater"(%20, %9) : (tensor<1200xf32>, tensor<f32>) -> tensor<1200xi1>
  %22 = "onnx.NonZero"(%21) : (tensor<1200xi1>) -> tensor<1x?xi64>
  %23 = "onnx.Squeeze"(%22, %5) : (tensor<1x?xi64>, tensor<1xi64>) -> tensor<?xi64>
  %24 = "onnx.Gather"(%20, %23) : (tensor<1200xf32>, tensor<?xi64>) -> tensor<?xf32>
  %25 = "onnx.Shape"(%23) : (tensor<?xi64>) -> tensor<1xi64>
  %26 = "onnx.Min"(%25, %7) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %27, %28 = "onnx.TopK"(%24, %26) : (tensor<?xf32>, tensor<1xi64>) -> (tensor<?xf32>, tensor<?xi64>)
  %29 = "onnx.Gather"(%1, %4) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %30 = "onnx.Greater"(%29, %9) : (tensor<1200xf32>, tensor<f32>) -> tensor<1200xi1>
  %31 = "onnx.NonZero"(%30) : (tensor<1200xi1>) -> tensor<1x?xi64>
  %32 = "onnx.Squeeze"(%31, %5) : (tensor<1x?xi64>, tensor<1xi64>) -> tensor<?xi64>
  %33 = "onnx.Gather"(%29, %32) : (tensor<1200xf32>, tensor<?xi64>) -> tensor<?xf32>
  %34 = "onnx.Shape"(%32) : (tensor<?xi64>) -> tensor<1xi64>
  %35 = "onnx.Min"(%34, %7) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %36, %37 = "onnx.TopK"(%33, %35) : (tensor<?xf32>, tensor<1xi64>) -> (tensor<?xf32>, tensor<?xi64>)
  %38 = "onnx.Concat"(%18, %27, %36) <{axis = 0 : si64}> : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %39 = "onnx.Unsqueeze"(%0, %5) : (tensor<1200x4xf32>, tensor<1xi64>) -> tensor<1x1200x4xf32>
  %40 = "onnx.Unsqueeze"(%11, %8) : (tensor<1200xf32>, tensor<2xi64>) -> tensor<1x1x1200xf32>
  %41 = "onnx.NonMaxSuppression"(%39, %40, %6, %10) : (tensor<1x1200x4xf32>, tensor<1x1x1200xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
  onnx.Return %38, %41 : tensor<?xf32>, tensor<?x3xi64>
}
}

// -----

// CHECK-LABEL: @classes_in_another_order_stay
// CHECK-COUNT-3: onnx.TopK
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @classes_in_another_order_stay(%0: tensor<1200x4xf32>, %1: tensor<1200x5xf32>) -> (tensor<?xf32>, tensor<?x3xi64>) {
  %2 = onnx.Constant dense<1> : tensor<i64>
  %3 = onnx.Constant dense<2> : tensor<i64>
  %4 = onnx.Constant dense<3> : tensor<i64>
  %5 = onnx.Constant dense<0> : tensor<1xi64>
  %6 = onnx.Constant dense<20> : tensor<1xi64>
  %7 = onnx.Constant dense<7> : tensor<1xi64>
  %8 = onnx.Constant dense<[0, 1]> : tensor<2xi64>
  %9 = onnx.Constant dense<0.3> : tensor<f32>
  %10 = onnx.Constant dense<0.5> : tensor<f32>
  %11 = "onnx.Gather"(%1, %2) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %12 = "onnx.Greater"(%11, %9) : (tensor<1200xf32>, tensor<f32>) -> tensor<1200xi1>
  %13 = "onnx.NonZero"(%12) : (tensor<1200xi1>) -> tensor<1x?xi64>
  %14 = "onnx.Squeeze"(%13, %5) : (tensor<1x?xi64>, tensor<1xi64>) -> tensor<?xi64>
  %15 = "onnx.Gather"(%11, %14) : (tensor<1200xf32>, tensor<?xi64>) -> tensor<?xf32>
  %16 = "onnx.Shape"(%14) : (tensor<?xi64>) -> tensor<1xi64>
  %17 = "onnx.Min"(%16, %7) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %18, %19 = "onnx.TopK"(%15, %17) : (tensor<?xf32>, tensor<1xi64>) -> (tensor<?xf32>, tensor<?xi64>)
  %20 = "onnx.Gather"(%1, %4) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %21 = "onnx.Greater"(%20, %9) : (tensor<1200xf32>, tensor<f32>) -> tensor<1200xi1>
  %22 = "onnx.NonZero"(%21) : (tensor<1200xi1>) -> tensor<1x?xi64>
  %23 = "onnx.Squeeze"(%22, %5) : (tensor<1x?xi64>, tensor<1xi64>) -> tensor<?xi64>
  %24 = "onnx.Gather"(%20, %23) : (tensor<1200xf32>, tensor<?xi64>) -> tensor<?xf32>
  %25 = "onnx.Shape"(%23) : (tensor<?xi64>) -> tensor<1xi64>
  %26 = "onnx.Min"(%25, %7) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %27, %28 = "onnx.TopK"(%24, %26) : (tensor<?xf32>, tensor<1xi64>) -> (tensor<?xf32>, tensor<?xi64>)
  %29 = "onnx.Gather"(%1, %3) <{axis = 1 : si64}> : (tensor<1200x5xf32>, tensor<i64>) -> tensor<1200xf32>
  %30 = "onnx.Greater"(%29, %9) : (tensor<1200xf32>, tensor<f32>) -> tensor<1200xi1>
  %31 = "onnx.NonZero"(%30) : (tensor<1200xi1>) -> tensor<1x?xi64>
  %32 = "onnx.Squeeze"(%31, %5) : (tensor<1x?xi64>, tensor<1xi64>) -> tensor<?xi64>
  %33 = "onnx.Gather"(%29, %32) : (tensor<1200xf32>, tensor<?xi64>) -> tensor<?xf32>
  %34 = "onnx.Shape"(%32) : (tensor<?xi64>) -> tensor<1xi64>
  %35 = "onnx.Min"(%34, %7) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  %36, %37 = "onnx.TopK"(%33, %35) : (tensor<?xf32>, tensor<1xi64>) -> (tensor<?xf32>, tensor<?xi64>)
  %38 = "onnx.Concat"(%18, %27, %36) <{axis = 0 : si64}> : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %39 = "onnx.Unsqueeze"(%0, %5) : (tensor<1200x4xf32>, tensor<1xi64>) -> tensor<1x1200x4xf32>
  %40 = "onnx.Unsqueeze"(%11, %8) : (tensor<1200xf32>, tensor<2xi64>) -> tensor<1x1x1200xf32>
  %41 = "onnx.NonMaxSuppression"(%39, %40, %6, %10) : (tensor<1x1200x4xf32>, tensor<1x1x1200xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
  onnx.Return %38, %41 : tensor<?xf32>, tensor<?x3xi64>
}
}
