// RUN: xonnx-opt %s -O --exact --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @elementwise_moves
// CHECK-NEXT: "onnx.Relu"(%x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @elementwise_moves(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
    %a = "onnx.Transpose"(%x) : (tensor<?x2xf32>) -> tensor<2x?xf32>
    %b = "onnx.Relu"(%a) : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %y = "onnx.Transpose"(%b) : (tensor<2x?xf32>) -> tensor<?x2xf32>
    onnx.Return %y : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @sums_keep_their_order
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.ReduceSum"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @sums_keep_their_order(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 1]}> : (tensor<?x2x3xf32>) -> tensor<?x3x2xf32>
    %y = "onnx.ReduceSum"(%a, %c0) <{keepdims = 0 : si64}> : (tensor<?x3x2xf32>, tensor<1xi64>) -> tensor<?x2xf32>
    onnx.Return %y : tensor<?x2xf32>
  }
}
