// RUN: xonnx-opt %s --inline --split-input-file | filecheck %s
// RUN: xonnx-opt %s --shape-inference --split-input-file | filecheck %s --check-prefix=INFER

// CHECK-LABEL: @calls_are_inlined
// CHECK-COUNT-2: onnx.Relu
// CHECK-NOT: @shared
// INFER-LABEL: @calls_are_inlined
// INFER-SAME: -> (tensor<2x4xf32>, tensor<3x4xf32>)
// INFER: func.func private @shared(%v: tensor<?x4xf32>) -> tensor<?x4xf32>
func.func @calls_are_inlined(%x: tensor<2x4xf32>, %y: tensor<3x4xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = "onnx.Call"(%x) {onnx.callee = @shared} : (tensor<2x4xf32>) -> tensor<*xf32>
  %1 = "onnx.Call"(%y) {onnx.callee = @shared} : (tensor<3x4xf32>) -> tensor<*xf32>
  onnx.Return %0, %1 : tensor<*xf32>, tensor<*xf32>
}
func.func private @shared(%v: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "onnx.Relu"(%v) : (tensor<*xf32>) -> tensor<*xf32>
  onnx.Return %0 : tensor<*xf32>
}

// -----

// A public function has callers that are not in sight, so its arguments stay as they are.
// CHECK-LABEL: @main_graph
// CHECK-NEXT: onnx.Neg
// CHECK: func.func @exported
// INFER-LABEL: @main_graph
// INFER: func.func @exported(%v: tensor<?xf32>)
func.func @main_graph(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = func.call @exported(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func @exported(%v: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "onnx.Neg"(%v) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// NO-DIFFERENTIAL
// CHECK-LABEL: @recursion_stays
// CHECK: func.call @again
// INFER-LABEL: @recursion_stays
func.func @recursion_stays(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = func.call @again(%x) : (tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %0 : tensor<?xf32>
}
func.func private @again(%v: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "onnx.Concat"(%v, %v) {axis = 0 : si64} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %1 = func.call @again(%0) : (tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %1 : tensor<?xf32>
}
