// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @residual_with_channel_constants
// CHECK-NEXT: "onnx.Add"(%x, %z)
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: "onnx.Relu"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @residual_with_channel_constants(%x: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x4xf32> {
    %c0 = onnx.Constant dense<[2.0, 3.0]> : tensor<2xf32>
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 3, 1]}> : (tensor<?x2x3x4xf32>) -> tensor<?x3x4x2xf32>
    %b = "onnx.Transpose"(%z) <{perm = [0, 2, 3, 1]}> : (tensor<?x2x3x4xf32>) -> tensor<?x3x4x2xf32>
    %c = "onnx.Add"(%a, %b) : (tensor<?x3x4x2xf32>, tensor<?x3x4x2xf32>) -> tensor<?x3x4x2xf32>
    %d = "onnx.Mul"(%c, %c0) : (tensor<?x3x4x2xf32>, tensor<2xf32>) -> tensor<?x3x4x2xf32>
    %e = "onnx.Relu"(%d) : (tensor<?x3x4x2xf32>) -> tensor<?x3x4x2xf32>
    %y = "onnx.Transpose"(%e) <{perm = [0, 3, 1, 2]}> : (tensor<?x3x4x2xf32>) -> tensor<?x2x3x4xf32>
    onnx.Return %y : tensor<?x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @pad_concat_resize_slice
// CHECK-NEXT: "onnx.Pad"(%x,
// CHECK-NEXT: "onnx.Sin"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Resize"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @pad_concat_resize_slice(%x: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4x3x18xf32> {
    %c0 = onnx.Constant dense<[0, 1, 0, 0, 0, 0, 2, 0]> : tensor<8xi64>
    %c1 = onnx.Constant dense<[1.0, 2.0, 3.0, 1.0]> : tensor<4xf32>
    %c2 = onnx.Constant dense<1> : tensor<1xi64>
    %c3 = onnx.Constant dense<4> : tensor<1xi64>
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 3, 1]}> : (tensor<?x2x3x4xf32>) -> tensor<?x3x4x2xf32>
    %b = "onnx.Pad"(%a, %c0) : (tensor<?x3x4x2xf32>, tensor<8xi64>) -> tensor<?x4x6x2xf32>
    %s = "onnx.Sin"(%b) : (tensor<?x4x6x2xf32>) -> tensor<?x4x6x2xf32>
    %c = "onnx.Concat"(%b, %s) <{axis = 3 : si64}> : (tensor<?x4x6x2xf32>, tensor<?x4x6x2xf32>) -> tensor<?x4x6x4xf32>
    %0 = "onnx.NoValue"() <{value}> : () -> none
    %d = "onnx.Resize"(%c, %0, %c1) : (tensor<?x4x6x4xf32>, none, tensor<4xf32>) -> tensor<?x8x18x4xf32>
    %e = "onnx.Slice"(%d, %c2, %c3, %c2) : (tensor<?x8x18x4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x3x18x4xf32>
    %y = "onnx.Transpose"(%e) <{perm = [0, 3, 1, 2]}> : (tensor<?x3x18x4xf32>) -> tensor<?x4x3x18xf32>
    onnx.Return %y : tensor<?x4x3x18xf32>
  }
}

// -----

// CHECK-LABEL: @quantized
// CHECK-NEXT: "onnx.QuantizeLinear"{{.*}}axis = 1
// CHECK-NEXT: "onnx.DequantizeLinear"
// CHECK-NEXT: "onnx.DequantizeLinear"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @quantized(%x: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x4xf32> {
    %c0 = onnx.Constant dense<[0.5, 0.25]> : tensor<2xf32>
    %c1 = onnx.Constant dense<[3, 4]> : tensor<2xui8>
    %c2 = onnx.Constant dense<0.5> : tensor<f32>
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 3, 1]}> : (tensor<?x2x3x4xf32>) -> tensor<?x3x4x2xf32>
    %q = "onnx.QuantizeLinear"(%a, %c0) <{axis = 3 : si64}> : (tensor<?x3x4x2xf32>, tensor<2xf32>) -> tensor<?x3x4x2xui8>
    %d = "onnx.DequantizeLinear"(%q, %c0) <{axis = 3 : si64}> : (tensor<?x3x4x2xui8>, tensor<2xf32>) -> tensor<?x3x4x2xf32>
    %w = "onnx.DequantizeLinear"(%c1, %c2) : (tensor<2xui8>, tensor<f32>) -> tensor<2xf32>
    %e = "onnx.Add"(%d, %w) : (tensor<?x3x4x2xf32>, tensor<2xf32>) -> tensor<?x3x4x2xf32>
    %y = "onnx.Transpose"(%e) <{perm = [0, 3, 1, 2]}> : (tensor<?x3x4x2xf32>) -> tensor<?x2x3x4xf32>
    onnx.Return %y : tensor<?x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @mean_over_the_image
// CHECK-NEXT: "onnx.ReduceMean"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @mean_over_the_image(%x: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
    %c0 = onnx.Constant dense<[1, 2]> : tensor<2xi64>
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 3, 1]}> : (tensor<?x2x3x4xf32>) -> tensor<?x3x4x2xf32>
    %y = "onnx.ReduceMean"(%a, %c0) <{keepdims = 0 : si64}> : (tensor<?x3x4x2xf32>, tensor<2xi64>) -> tensor<?x2xf32>
    onnx.Return %y : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @gate_of_ones
// CHECK-NEXT: "onnx.Sigmoid"(%g)
// CHECK-NEXT: "onnx.Mul"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @gate_of_ones(%x: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}, %g: tensor<?x2x1x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3x4xf32> {
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 3, 1]}> : (tensor<?x2x3x4xf32>) -> tensor<?x3x4x2xf32>
    %b = "onnx.Transpose"(%g) <{perm = [0, 2, 3, 1]}> : (tensor<?x2x1x1xf32>) -> tensor<?x1x1x2xf32>
    %s = "onnx.Sigmoid"(%b) : (tensor<?x1x1x2xf32>) -> tensor<?x1x1x2xf32>
    %c = "onnx.Mul"(%a, %s) : (tensor<?x3x4x2xf32>, tensor<?x1x1x2xf32>) -> tensor<?x3x4x2xf32>
    %y = "onnx.Transpose"(%c) <{perm = [0, 3, 1, 2]}> : (tensor<?x3x4x2xf32>) -> tensor<?x2x3x4xf32>
    onnx.Return %y : tensor<?x2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @one_transpose_serves_two
// CHECK-NEXT: "onnx.Sub"(%x, %z)
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @one_transpose_serves_two(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<2x?xf32> {
    %a = "onnx.Transpose"(%x) : (tensor<?x2xf32>) -> tensor<2x?xf32>
    %b = "onnx.Transpose"(%z) : (tensor<?x2xf32>) -> tensor<2x?xf32>
    %y = "onnx.Sub"(%a, %b) : (tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
    onnx.Return %y : tensor<2x?xf32>
  }
}

// -----

// CHECK-LABEL: @shared_result
// CHECK-NEXT: "onnx.Sin"(%x)
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @shared_result(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> (tensor<2x?xf32>, tensor<?x2xf32>) {
    %a = "onnx.Transpose"(%x) : (tensor<?x2xf32>) -> tensor<2x?xf32>
    %y1 = "onnx.Sin"(%a) : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %y2 = "onnx.Transpose"(%y1) : (tensor<2x?xf32>) -> tensor<?x2xf32>
    onnx.Return %y1, %y2 : tensor<2x?xf32>, tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @no_gain
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @no_gain(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %z: tensor<2x?xf32> {onnx.dim_params = "1:N"}) -> tensor<2x?xf32> {
    %a = "onnx.Transpose"(%x) : (tensor<?x2xf32>) -> tensor<2x?xf32>
    %y = "onnx.Sub"(%a, %z) : (tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
    onnx.Return %y : tensor<2x?xf32>
  }
}

// -----

// CHECK-LABEL: @not_onto_a_larger_tensor
// CHECK-NEXT: "onnx.{{Transpose|Reshape}}"
// CHECK-NEXT: "onnx.{{Transpose|Reshape}}"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @not_onto_a_larger_tensor(%x: tensor<2x3x1xf32>, %z: tensor<1x3x50xf32>) -> tensor<3x2x50xf32> {
    %a = "onnx.Transpose"(%x) <{perm = [1, 0, 2]}> : (tensor<2x3x1xf32>) -> tensor<3x2x1xf32>
    %b = "onnx.Transpose"(%z) <{perm = [1, 0, 2]}> : (tensor<1x3x50xf32>) -> tensor<3x1x50xf32>
    %y = "onnx.Sub"(%a, %b) : (tensor<3x2x1xf32>, tensor<3x1x50xf32>) -> tensor<3x2x50xf32>
    onnx.Return %y : tensor<3x2x50xf32>
  }
}

// -----

// CHECK-LABEL: @softmax_stays_on_the_last_axis
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.Softmax"
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @softmax_stays_on_the_last_axis(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 1]}> : (tensor<?x2x3xf32>) -> tensor<?x3x2xf32>
    %b = "onnx.Softmax"(%a) : (tensor<?x3x2xf32>) -> tensor<?x3x2xf32>
    %y = "onnx.Transpose"(%b) <{perm = [0, 2, 1]}> : (tensor<?x3x2xf32>) -> tensor<?x2x3xf32>
    onnx.Return %y : tensor<?x2x3xf32>
  }
}

// -----

// CHECK-LABEL: @rows_in_any_order
// CHECK-NEXT: "onnx.LayerNormalization"(%x,
// CHECK-NEXT: "onnx.MatMul"
// CHECK-NEXT: "onnx.CumSum"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @rows_in_any_order(%x: tensor<?x?x2xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<?x?x2xf32> {
    %c0 = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
    %c1 = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
    %c2 = onnx.Constant dense<0> : tensor<i64>
    %a = "onnx.Transpose"(%x) <{perm = [1, 0, 2]}> : (tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
    %b = "onnx.LayerNormalization"(%a, %c0) : (tensor<?x?x2xf32>, tensor<2xf32>) -> tensor<?x?x2xf32>
    %c = "onnx.MatMul"(%b, %c1) : (tensor<?x?x2xf32>, tensor<2x2xf32>) -> tensor<?x?x2xf32>
    %d = "onnx.CumSum"(%c, %c2) : (tensor<?x?x2xf32>, tensor<i64>) -> tensor<?x?x2xf32>
    %y = "onnx.Transpose"(%d) <{perm = [1, 0, 2]}> : (tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
    onnx.Return %y : tensor<?x?x2xf32>
  }
}

// -----

// CHECK-LABEL: @product_needs_the_last_axis
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.MatMul"
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @product_needs_the_last_axis(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
    %c0 = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 1]}> : (tensor<?x2x3xf32>) -> tensor<?x3x2xf32>
    %c = "onnx.MatMul"(%a, %c0) : (tensor<?x3x2xf32>, tensor<2x2xf32>) -> tensor<?x3x2xf32>
    %y = "onnx.Transpose"(%c) <{perm = [0, 2, 1]}> : (tensor<?x3x2xf32>) -> tensor<?x2x3xf32>
    onnx.Return %y : tensor<?x2x3xf32>
  }
}

// -----

// CHECK-LABEL: @softmax_moves_to_it
// CHECK-NEXT: "onnx.Softmax"(%x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @softmax_moves_to_it(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 1]}> : (tensor<?x2x3xf32>) -> tensor<?x3x2xf32>
    %b = "onnx.Softmax"(%a) <{axis = 1 : si64}> : (tensor<?x3x2xf32>) -> tensor<?x3x2xf32>
    %y = "onnx.Transpose"(%b) <{perm = [0, 2, 1]}> : (tensor<?x3x2xf32>) -> tensor<?x2x3xf32>
    onnx.Return %y : tensor<?x2x3xf32>
  }
}

// -----

// CHECK-LABEL: @old_softmax_spans_axes
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.Softmax"
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 11 : si64}} {
  func.func @old_softmax_spans_axes(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
    %a = "onnx.Transpose"(%x) <{perm = [0, 2, 1]}> : (tensor<?x2x3xf32>) -> tensor<?x3x2xf32>
    %b = "onnx.Softmax"(%a) <{axis = 1 : si64}> : (tensor<?x3x2xf32>) -> tensor<?x3x2xf32>
    %y = "onnx.Transpose"(%b) <{perm = [0, 2, 1]}> : (tensor<?x3x2xf32>) -> tensor<?x2x3xf32>
    onnx.Return %y : tensor<?x2x3xf32>
  }
}

// -----

// CHECK-LABEL: @columns_keep_their_axis
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @columns_keep_their_axis(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xf32> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %c1 = onnx.Constant dense<1> : tensor<i64>
    %c2 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Gather"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x2xf32>, tensor<i64>) -> tensor<?xf32>
    %b = "onnx.Gather"(%x, %c1) <{axis = 1 : si64}> : (tensor<?x2xf32>, tensor<i64>) -> tensor<?xf32>
    %c = "onnx.Sub"(%a, %b) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Unsqueeze"(%c, %c2) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?x1xf32>
    onnx.Return %y : tensor<?x1xf32>
  }
}

// -----

// CHECK-LABEL: @reductions_keep_their_axis
// CHECK-NEXT: "onnx.ReduceMax"{{.*}}keepdims = 1
// CHECK-NEXT: "onnx.Sin"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @reductions_keep_their_axis(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x1xf32>, tensor<?x1xf32>) {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.ReduceMax"(%x, %c0) <{keepdims = 0 : si64}> : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?xf32>
    %b = "onnx.Sin"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    %y1 = "onnx.Unsqueeze"(%b, %c0) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?x1xf32>
    %y2 = "onnx.Unsqueeze"(%a, %c0) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?x1xf32>
    onnx.Return %y1, %y2 : tensor<?x1xf32>, tensor<?x1xf32>
  }
}
