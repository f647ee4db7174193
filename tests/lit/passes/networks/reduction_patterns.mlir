// RUN: xonnx-opt %s -O --recompose-onnx --split-input-file | filecheck %s

// CHECK-LABEL: @softmax
// CHECK-NEXT: "onnx.Softmax"(%x) <{axis = 1 : si64}>
// CHECK-NEXT: onnx.Return
func.func @softmax(%x: tensor<?x3x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3x2xf32> {
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %m = "onnx.ReduceMax"(%x, %a) : (tensor<?x3x2xf32>, tensor<1xi64>) -> tensor<?x1x2xf32>
  %d = "onnx.Sub"(%x, %m) : (tensor<?x3x2xf32>, tensor<?x1x2xf32>) -> tensor<?x3x2xf32>
  %e = "onnx.Exp"(%d) : (tensor<?x3x2xf32>) -> tensor<?x3x2xf32>
  %s = "onnx.ReduceSum"(%e, %a) : (tensor<?x3x2xf32>, tensor<1xi64>) -> tensor<?x1x2xf32>
  %y = "onnx.Div"(%e, %s) : (tensor<?x3x2xf32>, tensor<?x1x2xf32>) -> tensor<?x3x2xf32>
  onnx.Return %y : tensor<?x3x2xf32>
}

// -----

// CHECK-LABEL: @old_softmax_would_flatten
// CHECK: onnx.Exp
builtin.module attributes {onnx.opsets = {"" = 11 : si64}} {
  func.func @old_softmax_would_flatten(%x: tensor<?x3x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3x2xf32> {
    %m = "onnx.ReduceMax"(%x) <{axes = [1]}> : (tensor<?x3x2xf32>) -> tensor<?x1x2xf32>
    %d = "onnx.Sub"(%x, %m) : (tensor<?x3x2xf32>, tensor<?x1x2xf32>) -> tensor<?x3x2xf32>
    %e = "onnx.Exp"(%d) : (tensor<?x3x2xf32>) -> tensor<?x3x2xf32>
    %s = "onnx.ReduceSum"(%e) <{axes = [1]}> : (tensor<?x3x2xf32>) -> tensor<?x1x2xf32>
    %y = "onnx.Div"(%e, %s) : (tensor<?x3x2xf32>, tensor<?x1x2xf32>) -> tensor<?x3x2xf32>
    onnx.Return %y : tensor<?x3x2xf32>
  }
}

// -----

// CHECK-LABEL: @without_the_maximum_it_stays
// CHECK: onnx.Exp
func.func @without_the_maximum_it_stays(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %e = "onnx.Exp"(%x) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %s = "onnx.ReduceSum"(%e, %a) : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?x1xf32>
  %y = "onnx.Div"(%e, %s) : (tensor<?x3xf32>, tensor<?x1xf32>) -> tensor<?x3xf32>
  onnx.Return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @mean
// CHECK-NEXT: "onnx.ReduceMean"(%x) <{axes = [1], keepdims = 0 : si64}>
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 13 : si64}} {
  func.func @mean(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = onnx.Constant dense<-1> : tensor<1xi64>
    %third = onnx.Constant dense<0.33333334> : tensor<f32>
    %s = "onnx.ReduceSum"(%x, %a) <{keepdims = 0 : si64}> : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?xf32>
    %y = "onnx.Mul"(%s, %third) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @other_count_stays
// CHECK: onnx.ReduceSum
func.func @other_count_stays(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xf32> {
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %s = "onnx.ReduceSum"(%x, %a) : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?x1xf32>
  %y = "onnx.Div"(%s, %two) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  onnx.Return %y : tensor<?x1xf32>
}

// -----

// CHECK-LABEL: @norms
// CHECK-DAG: onnx.ReduceL2
// CHECK-DAG: onnx.ReduceL1
func.func @norms(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x1xf32>, tensor<?x1xf32>) {
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %q = "onnx.Mul"(%x, %x) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %s = "onnx.ReduceSum"(%q, %a) : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?x1xf32>
  %y = "onnx.Sqrt"(%s) : (tensor<?x1xf32>) -> tensor<?x1xf32>
  %b = "onnx.Abs"(%x) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %z = "onnx.ReduceSum"(%b, %a) : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?x1xf32>
  onnx.Return %y, %z : tensor<?x1xf32>, tensor<?x1xf32>
}

// -----

// CHECK-LABEL: @sum_of_other_products_stays
// CHECK: "onnx.ReduceSum"
func.func @sum_of_other_products_stays(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xf32> {
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %q = "onnx.Mul"(%x, %z) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %y = "onnx.ReduceSum"(%q, %a) : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?x1xf32>
  onnx.Return %y : tensor<?x1xf32>
}
