// RUN: not xonnx-opt %s -shape-inference -split-input-file 2> %t | filecheck %s
// RUN: filecheck %s --check-prefix=ERROR < %t
// RUN: xonnx-opt %s --shape-inference --split-input-file --verify-diagnostics
// RUN: not xonnx-opt %s --split-input-file --verify-diagnostics 2>&1 | filecheck %s --check-prefix=UNMET

// A rejected part prints empty, and the rest go on.
// CHECK-NOT: @rejected
// CHECK: // {{-----}}
// ERROR: split.mlir:14:{{[0-9]+}}: error: onnx.Add
// ERROR-NEXT: input 0: f32[2]
// UNMET: was not produced
func.func @rejected(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @below {{input 1: f32[3]}}
  %0 = "onnx.Add"(%x, %y) : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  onnx.Return %0 : tensor<3xf32>
}

// -----

// CHECK: @accepted(%x: tensor<2xf32>) -> tensor<2xf32>
func.func @accepted(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
