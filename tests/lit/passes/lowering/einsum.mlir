// RUN: xonnx-opt %s --decompose-onnx --split-input-file | filecheck %s

// CHECK-LABEL: @batched_product
// CHECK: "onnx.MatMul"
// CHECK-NOT: "onnx.Reshape"
// CHECK: onnx.Return
func.func @batched_product(%a: tensor<?x3x4xf32> {onnx.dim_params = "0:B"}, %b: tensor<?x4x?xf32> {onnx.dim_params = "0:B,2:N"}) -> tensor<?x3x?xf32> {
  %y = "onnx.Einsum"(%a, %b) <{equation = "...ij,...jk"}> : (tensor<?x3x4xf32>, tensor<?x4x?xf32>) -> tensor<?x3x?xf32>
  onnx.Return %y : tensor<?x3x?xf32>
}

// -----

// CHECK-LABEL: @attention_scores
// CHECK: "onnx.MatMul"
// CHECK: onnx.Return
func.func @attention_scores(%a: tensor<?x?x2x4xf32> {onnx.dim_params = "0:B,1:S"}, %b: tensor<?x?x2x4xf32> {onnx.dim_params = "0:B,1:T"}) -> tensor<?x2x?x?xf32> {
  %y = "onnx.Einsum"(%a, %b) <{equation = "bshd,bthd->bhst"}> : (tensor<?x?x2x4xf32>, tensor<?x?x2x4xf32>) -> tensor<?x2x?x?xf32>
  onnx.Return %y : tensor<?x2x?x?xf32>
}

// -----

// CHECK-LABEL: @projection_into_heads
// CHECK: "onnx.MatMul"
// CHECK: "onnx.Reshape"
// CHECK: onnx.Return
func.func @projection_into_heads(%a: tensor<?x2x4xf32> {onnx.dim_params = "0:S"}, %b: tensor<4x?x3xf32> {onnx.dim_params = "1:N"}) -> tensor<?x2x?x3xf32> {
  %y = "onnx.Einsum"(%a, %b) <{equation = "ibh,hnd->ibnd"}> : (tensor<?x2x4xf32>, tensor<4x?x3xf32>) -> tensor<?x2x?x3xf32>
  onnx.Return %y : tensor<?x2x?x3xf32>
}

// -----

// CHECK-LABEL: @inner_size_of_one_broadcasts
// CHECK: "onnx.ReduceSum"
// CHECK: "onnx.Mul"
// CHECK-NOT: "onnx.MatMul"
// CHECK: onnx.Return
func.func @inner_size_of_one_broadcasts(%a: tensor<3x1xf32>, %b: tensor<4x5xf32>) -> tensor<3x5xf32> {
  %y = "onnx.Einsum"(%a, %b) <{equation = "ij,jk"}> : (tensor<3x1xf32>, tensor<4x5xf32>) -> tensor<3x5xf32>
  onnx.Return %y : tensor<3x5xf32>
}

// -----

// CHECK-LABEL: @trace
// CHECK: "onnx.Gather"
// CHECK: "onnx.ReduceSum"
// CHECK: onnx.Return
func.func @trace(%a: tensor<3x2x3xf32>) -> tensor<2xf32> {
  %y = "onnx.Einsum"(%a) <{equation = "iji->j"}> : (tensor<3x2x3xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @three_operands
// CHECK: "onnx.MatMul"
// CHECK: "onnx.MatMul"
// CHECK: onnx.Return
func.func @three_operands(%a: tensor<2xf32>, %b: tensor<2x3xf32>, %c: tensor<3xf32>) -> tensor<f32> {
  %y = "onnx.Einsum"(%a, %b, %c) <{equation = "i,ij,j"}> : (tensor<2xf32>, tensor<2x3xf32>, tensor<3xf32>) -> tensor<f32>
  onnx.Return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @sizes_that_may_broadcast_are_stretched
// CHECK: "onnx.Expand"
// CHECK: "onnx.MatMul"
// CHECK: onnx.Return
func.func @sizes_that_may_broadcast_are_stretched(%a: tensor<2x?xf32> {onnx.dim_params = "1:J"}, %b: tensor<3x2xf32>) -> tensor<2x2xf32> {
  %y = "onnx.Einsum"(%a, %b) <{equation = "ij,jk"}> : (tensor<2x?xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
  onnx.Return %y : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @empty_sum_times_infinity
// CHECK: "onnx.Mul"
// CHECK: "onnx.Where"
func.func @empty_sum_times_infinity(%a: tensor<?xf32>) -> tensor<2xf32> {
  %b = onnx.Constant dense<[0x7F800000, 1.0]> : tensor<2xf32>
  %y = "onnx.Einsum"(%a, %b) <{equation = "i,j->j"}> : (tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}
