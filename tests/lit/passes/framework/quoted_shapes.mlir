// RUN: not xonnx-opt %s --shape-inference 2>&1 | filecheck %s
// NO-DIFFERENTIAL

// A static result type does not excuse inputs that contradict each other.
// CHECK: quoted_shapes.mlir:9:3: error: onnx.Concat: the sizes on axis 2 differ: 5 and 3
// CHECK: input 0: f32[batch, 4, 3]
// CHECK-NEXT: input 1: f32[1, 4, 5]
func.func @main(%a: tensor<?x4x3xf32> {onnx.dim_params = "0:batch"}, %b: tensor<1x4x5xf32>) -> tensor<1x8x3xf32> {
  %y = "onnx.Concat"(%a, %b) {axis = 1 : si64} : (tensor<?x4x3xf32>, tensor<1x4x5xf32>) -> tensor<1x8x3xf32>
  onnx.Return %y : tensor<1x8x3xf32>
}
