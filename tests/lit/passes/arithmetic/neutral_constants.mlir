// RUN: xonnx-opt %s --constprop-onnx --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @integer_zero
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @integer_zero(%x: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %y = "onnx.Add"(%x, %c0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @float_zero_may_change_a_sign
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @float_zero_may_change_a_sign(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0.0> : tensor<f32>
    %y = "onnx.Add"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}
