// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @the_best_of_each_image
// CHECK-NOT: onnx.Transpose
// CHECK: detection.nms{{.*}}max_output = 7,{{.*}}classes_last = 1
// CHECK-NOT: onnx.ScatterND
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @the_best_of_each_image(%0: tensor<?x1200x4xf32>, %1: tensor<?x1200x5xf32>) -> (tensor<?x7x4xf32>, tensor<?x7xf32>, tensor<?x7xi1>) {
  %2 = onnx.Constant dense<0> : tensor<i64>
  %3 = onnx.Constant dense<1> : tensor<i64>
  %4 = onnx.Constant dense<-1> : tensor<i64>
  %5 = onnx.Constant dense<1> : tensor<1xi64>
  %6 = onnx.Constant dense<20> : tensor<1xi64>
  %7 = onnx.Constant dense<7> : tensor<1xi64>
  %8 = onnx.Constant dense<100> : tensor<1xi64>
  %9 = onnx.Constant dense<[1, 0, 0, 0]> : tensor<4xi64>
  %10 = onnx.Constant dense<0.3> : tensor<f32>
  %11 = onnx.Constant dense<0.5> : tensor<f32>
  %12 = onnx.Constant dense<0.0> : tensor<f32>
  %13 = "onnx.Sigmoid"(%1) : (tensor<?x1200x5xf32>) -> tensor<?x1200x5xf32>
  %14 = "onnx.Transpose"(%13) <{perm = [0, 2, 1]}> : (tensor<?x1200x5xf32>) -> tensor<?x5x1200xf32>
  %15 = "onnx.NonMaxSuppression"(%0, %14, %6, %11, %10) : (tensor<?x1200x4xf32>, tensor<?x5x1200xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  %16 = "onnx.GatherND"(%14, %15) : (tensor<?x5x1200xf32>, tensor<?x3xi64>) -> tensor<?xf32>
  %17, %18, %19 = "onnx.Split"(%15) <{axis = 1 : si64}> : (tensor<?x3xi64>) -> (tensor<?x1xi64>, tensor<?x1xi64>, tensor<?x1xi64>)
  %20 = "onnx.Squeeze"(%17, %5) : (tensor<?x1xi64>, tensor<1xi64>) -> tensor<?xi64>
  %21 = "onnx.Shape"(%0) <{end = 1 : si64}> : (tensor<?x1200x4xf32>) -> tensor<1xi64>
  %22 = "onnx.Concat"(%21, %21) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %23 = "onnx.ConstantOfShape"(%22) <{value = dense<0> : tensor<1xi64>}> : (tensor<2xi64>) -> tensor<?x?xi64>
  %24 = "onnx.EyeLike"(%23) : (tensor<?x?xi64>) -> tensor<?x?xi64>
  %25 = "onnx.Gather"(%24, %20) : (tensor<?x?xi64>, tensor<?xi64>) -> tensor<?x?xi64>
  %26 = "onnx.CumSum"(%25, %2) <{exclusive = 1 : si64}> : (tensor<?x?xi64>, tensor<i64>) -> tensor<?x?xi64>
  %27 = "onnx.GatherND"(%26, %17) <{batch_dims = 1 : si64}> : (tensor<?x?xi64>, tensor<?x1xi64>) -> tensor<?xi64>
  %28 = "onnx.Unsqueeze"(%27, %5) : (tensor<?xi64>, tensor<1xi64>) -> tensor<?x1xi64>
  %29 = "onnx.Concat"(%17, %28) <{axis = 1 : si64}> : (tensor<?x1xi64>, tensor<?x1xi64>) -> tensor<?x2xi64>
  %30 = "onnx.Concat"(%21, %8) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %31 = "onnx.Expand"(%12, %30) : (tensor<f32>, tensor<2xi64>) -> tensor<?x100xf32>
  %32 = "onnx.ScatterND"(%31, %29, %16) : (tensor<?x100xf32>, tensor<?x2xi64>, tensor<?xf32>) -> tensor<?x100xf32>
  %33, %34 = "onnx.TopK"(%32, %7) : (tensor<?x100xf32>, tensor<1xi64>) -> (tensor<?x7xf32>, tensor<?x7xi64>)
  %35 = "onnx.Size"(%16) : (tensor<?xf32>) -> tensor<i64>
  %36 = "onnx.Range"(%2, %35, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  %37 = "onnx.Expand"(%4, %30) : (tensor<i64>, tensor<2xi64>) -> tensor<?x100xi64>
  %38 = "onnx.ScatterND"(%37, %29, %36) : (tensor<?x100xi64>, tensor<?x2xi64>, tensor<?xi64>) -> tensor<?x100xi64>
  %39 = "onnx.GatherElements"(%38, %34) <{axis = 1 : si64}> : (tensor<?x100xi64>, tensor<?x7xi64>) -> tensor<?x7xi64>
  %40 = "onnx.Greater"(%39, %4) : (tensor<?x7xi64>, tensor<i64>) -> tensor<?x7xi1>
  %41 = "onnx.Add"(%39, %3) : (tensor<?x7xi64>, tensor<i64>) -> tensor<?x7xi64>
  %42 = "onnx.Concat"(%17, %19) <{axis = 1 : si64}> : (tensor<?x1xi64>, tensor<?x1xi64>) -> tensor<?x2xi64>
  %43 = "onnx.GatherND"(%0, %42) : (tensor<?x1200x4xf32>, tensor<?x2xi64>) -> tensor<?x4xf32>
  %44 = "onnx.Pad"(%43, %9) : (tensor<?x4xf32>, tensor<4xi64>) -> tensor<?x4xf32>
  %45 = "onnx.Gather"(%44, %41) : (tensor<?x4xf32>, tensor<?x7xi64>) -> tensor<?x7x4xf32>
  onnx.Return %45, %33, %40 : tensor<?x7x4xf32>, tensor<?x7xf32>, tensor<?x7xi1>
}
}

// -----

// CHECK-LABEL: @a_score_may_rank_behind_the_filler
// CHECK: onnx.ScatterND
// CHECK: onnx.TopK
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
func.func @a_score_may_rank_behind_the_filler(%0: tensor<?x1200x4xf32>, %1: tensor<?x1200x5xf32>) -> (tensor<?x7x4xf32>, tensor<?x7xf32>, tensor<?x7xi1>) {
  %2 = onnx.Constant dense<0> : tensor<i64>
  %3 = onnx.Constant dense<1> : tensor<i64>
  %4 = onnx.Constant dense<-1> : tensor<i64>
  %5 = onnx.Constant dense<1> : tensor<1xi64>
  %6 = onnx.Constant dense<20> : tensor<1xi64>
  %7 = onnx.Constant dense<7> : tensor<1xi64>
  %8 = onnx.Constant dense<100> : tensor<1xi64>
  %9 = onnx.Constant dense<[1, 0, 0, 0]> : tensor<4xi64>
  %10 = onnx.Constant dense<0.5> : tensor<f32>
  %11 = onnx.Constant dense<0.0> : tensor<f32>
  %12 = "onnx.Sigmoid"(%1) : (tensor<?x1200x5xf32>) -> tensor<?x1200x5xf32>
  %13 = "onnx.Transpose"(%12) <{perm = [0, 2, 1]}> : (tensor<?x1200x5xf32>) -> tensor<?x5x1200xf32>
  %14 = "onnx.NonMaxSuppression"(%0, %13, %6, %10) : (tensor<?x1200x4xf32>, tensor<?x5x1200xf32>, tensor<1xi64>, tensor<f32>) -> tensor<?x3xi64>
  %15 = "onnx.GatherND"(%13, %14) : (tensor<?x5x1200xf32>, tensor<?x3xi64>) -> tensor<?xf32>
  %16, %17, %18 = "onnx.Split"(%14) <{axis = 1 : si64}> : (tensor<?x3xi64>) -> (tensor<?x1xi64>, tensor<?x1xi64>, tensor<?x1xi64>)
  %19 = "onnx.Squeeze"(%16, %5) : (tensor<?x1xi64>, tensor<1xi64>) -> tensor<?xi64>
  %20 = "onnx.Shape"(%0) <{end = 1 : si64}> : (tensor<?x1200x4xf32>) -> tensor<1xi64>
  %21 = "onnx.Concat"(%20, %20) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %22 = "onnx.ConstantOfShape"(%21) <{value = dense<0> : tensor<1xi64>}> : (tensor<2xi64>) -> tensor<?x?xi64>
  %23 = "onnx.EyeLike"(%22) : (tensor<?x?xi64>) -> tensor<?x?xi64>
  %24 = "onnx.Gather"(%23, %19) : (tensor<?x?xi64>, tensor<?xi64>) -> tensor<?x?xi64>
  %25 = "onnx.CumSum"(%24, %2) <{exclusive = 1 : si64}> : (tensor<?x?xi64>, tensor<i64>) -> tensor<?x?xi64>
  %26 = "onnx.GatherND"(%25, %16) <{batch_dims = 1 : si64}> : (tensor<?x?xi64>, tensor<?x1xi64>) -> tensor<?xi64>
  %27 = "onnx.Unsqueeze"(%26, %5) : (tensor<?xi64>, tensor<1xi64>) -> tensor<?x1xi64>
  %28 = "onnx.Concat"(%16, %27) <{axis = 1 : si64}> : (tensor<?x1xi64>, tensor<?x1xi64>) -> tensor<?x2xi64>
  %29 = "onnx.Concat"(%20, %8) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %30 = "onnx.Expand"(%11, %29) : (tensor<f32>, tensor<2xi64>) -> tensor<?x100xf32>
  %31 = "onnx.ScatterND"(%30, %28, %15) : (tensor<?x100xf32>, tensor<?x2xi64>, tensor<?xf32>) -> tensor<?x100xf32>
  %32, %33 = "onnx.TopK"(%31, %7) : (tensor<?x100xf32>, tensor<1xi64>) -> (tensor<?x7xf32>, tensor<?x7xi64>)
  %34 = "onnx.Size"(%15) : (tensor<?xf32>) -> tensor<i64>
  %35 = "onnx.Range"(%2, %34, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  %36 = "onnx.Expand"(%4, %29) : (tensor<i64>, tensor<2xi64>) -> tensor<?x100xi64>
  %37 = "onnx.ScatterND"(%36, %28, %35) : (tensor<?x100xi64>, tensor<?x2xi64>, tensor<?xi64>) -> tensor<?x100xi64>
  %38 = "onnx.GatherElements"(%37, %33) <{axis = 1 : si64}> : (tensor<?x100xi64>, tensor<?x7xi64>) -> tensor<?x7xi64>
  %39 = "onnx.Greater"(%38, %4) : (tensor<?x7xi64>, tensor<i64>) -> tensor<?x7xi1>
  %40 = "onnx.Add"(%38, %3) : (tensor<?x7xi64>, tensor<i64>) -> tensor<?x7xi64>
  %41 = "onnx.Concat"(%16, %18) <{axis = 1 : si64}> : (tensor<?x1xi64>, tensor<?x1xi64>) -> tensor<?x2xi64>
  %42 = "onnx.GatherND"(%0, %41) : (tensor<?x1200x4xf32>, tensor<?x2xi64>) -> tensor<?x4xf32>
  %43 = "onnx.Pad"(%42, %9) : (tensor<?x4xf32>, tensor<4xi64>) -> tensor<?x4xf32>
  %44 = "onnx.Gather"(%43, %40) : (tensor<?x4xf32>, tensor<?x7xi64>) -> tensor<?x7x4xf32>
  onnx.Return %44, %32, %39 : tensor<?x7x4xf32>, tensor<?x7xf32>, tensor<?x7xi1>
}
}
