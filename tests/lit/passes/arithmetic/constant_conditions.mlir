// RUN: xonnx-opt %s --constprop-onnx --split-input-file | filecheck %s

// CHECK-LABEL: @constant_if
// CHECK: "onnx.Neg"
// CHECK-NOT: "onnx.Abs"
// CHECK: onnx.Return
func.func @constant_if(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = onnx.Constant dense<true> : tensor<i1>
  %y = "onnx.If"(%c) ({
    %a = "onnx.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %a : tensor<2xf32>
  }, {
    %b = "onnx.Abs"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %b : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @constant_where
// CHECK-NOT: "onnx.Where"
// CHECK: onnx.Return
func.func @constant_where(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %c = onnx.Constant dense<false> : tensor<2xi1>
  %y = "onnx.Where"(%c, %a, %b) : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @mixed_where_stays
// CHECK: "onnx.Where"
// CHECK: onnx.Return
func.func @mixed_where_stays(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %c = onnx.Constant dense<[false, true]> : tensor<2xi1>
  %y = "onnx.Where"(%c, %a, %b) : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}
