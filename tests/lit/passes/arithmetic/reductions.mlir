// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @axis_of_one
// CHECK-NEXT: "onnx.Squeeze"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @axis_of_one(%x: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %y = "onnx.ReduceMean"(%x, %c0) <{keepdims = 0 : si64}> : (tensor<?x1xf32>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @norm_of_one_is_no_copy
// CHECK-NEXT: "onnx.ReduceL2"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @norm_of_one_is_no_copy(%x: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %y = "onnx.ReduceL2"(%x, %c0) : (tensor<?x1xf32>, tensor<1xi64>) -> tensor<?x1xf32>
    onnx.Return %y : tensor<?x1xf32>
  }
}

// -----

// CHECK-LABEL: @then_unsqueeze
// CHECK-NEXT: "onnx.ArgMax"{{.*}}keepdims = 1
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @then_unsqueeze(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xi64> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.ArgMax"(%x) <{axis = 1 : si64, keepdims = 0 : si64}> : (tensor<?x4xf32>) -> tensor<?xi64>
    %y = "onnx.Unsqueeze"(%a, %c0) : (tensor<?xi64>, tensor<1xi64>) -> tensor<?x1xi64>
    onnx.Return %y : tensor<?x1xi64>
  }
}

// -----

// CHECK-LABEL: @then_squeeze
// CHECK-NEXT: "onnx.ReduceSum"{{.*}}keepdims = 0
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 11 : si64}} {
  func.func @then_squeeze(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.ReduceSum"(%x) <{axes = [-1]}> : (tensor<?x4xf32>) -> tensor<?x1xf32>
    %y = "onnx.Squeeze"(%a) <{axes = [1]}> : (tensor<?x1xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @unsqueeze_elsewhere
// CHECK-NEXT: "onnx.ReduceSum"
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @unsqueeze_elsewhere(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<1x?xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<0> : tensor<1xi64>
    %a = "onnx.ReduceSum"(%x, %c0) <{keepdims = 0 : si64}> : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<?xf32>
    %y = "onnx.Unsqueeze"(%a, %c1) : (tensor<?xf32>, tensor<1xi64>) -> tensor<1x?xf32>
    onnx.Return %y : tensor<1x?xf32>
  }
}

// -----

// CHECK-LABEL: @twice
// CHECK-NEXT: "onnx.ReduceSum"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @twice(%x: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<2> : tensor<1xi64>
    %a = "onnx.ReduceSum"(%x, %c0) <{keepdims = 0 : si64}> : (tensor<?x2x3x4xf32>, tensor<1xi64>) -> tensor<?x3x4xf32>
    %y = "onnx.ReduceSum"(%a, %c1) <{keepdims = 0 : si64}> : (tensor<?x3x4xf32>, tensor<1xi64>) -> tensor<?x3xf32>
    onnx.Return %y : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @integer_means_round_twice
// CHECK-NEXT: "onnx.ReduceMean"
// CHECK-NEXT: "onnx.ReduceMean"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @integer_means_round_twice(%x: tensor<2x3xi32>) -> tensor<1x1xi32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<0> : tensor<1xi64>
    %a = "onnx.ReduceMean"(%x, %c0) : (tensor<2x3xi32>, tensor<1xi64>) -> tensor<2x1xi32>
    %y = "onnx.ReduceMean"(%a, %c1) : (tensor<2x1xi32>, tensor<1xi64>) -> tensor<1x1xi32>
    onnx.Return %y : tensor<1x1xi32>
  }
}
