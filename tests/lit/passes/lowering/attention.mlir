// RUN: xonnx-opt %s --decompose-onnx --split-input-file | filecheck %s

// CHECK-LABEL: @plain
// CHECK: "onnx.MatMul"
// CHECK: "onnx.Softmax"
// CHECK: "onnx.MatMul"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @plain(%q: tensor<?x2x?x4xf32> {onnx.dim_params = "0:B,2:S"}, %k: tensor<?x2x?x4xf32> {onnx.dim_params = "0:B,2:T"}, %v: tensor<?x2x?x3xf32> {onnx.dim_params = "0:B,2:T"}) -> tensor<?x2x?x3xf32> {
    %y = "onnx.Attention"(%q, %k, %v) : (tensor<?x2x?x4xf32>, tensor<?x2x?x4xf32>, tensor<?x2x?x3xf32>) -> tensor<?x2x?x3xf32>
    onnx.Return %y : tensor<?x2x?x3xf32>
  }
}

// -----

// CHECK-LABEL: @packed_and_shared_heads
// CHECK: "onnx.Gather"
// CHECK: "onnx.Tanh"
// CHECK: "onnx.Softmax"
// CHECK: "onnx.Reshape"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @packed_and_shared_heads(%q: tensor<1x3x8xf32>, %k: tensor<1x5x4xf32>, %v: tensor<1x5x6xf32>, %m: tensor<3x5xf32>) -> tensor<1x3x12xf32> {
    %y = "onnx.Attention"(%q, %k, %v, %m) <{q_num_heads = 4 : si64, kv_num_heads = 2 : si64, softcap = 2.000000e+00 : f32}> : (tensor<1x3x8xf32>, tensor<1x5x4xf32>, tensor<1x5x6xf32>, tensor<3x5xf32>) -> tensor<1x3x12xf32>
    onnx.Return %y : tensor<1x3x12xf32>
  }
}

// -----

// CHECK-LABEL: @causal_with_cache
// CHECK: "onnx.Concat"
// CHECK: "onnx.Greater"
// CHECK: "onnx.Softmax"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @causal_with_cache(%q: tensor<1x2x3x4xf32>, %k: tensor<1x2x3x4xf32>, %v: tensor<1x2x3x4xf32>, %pk: tensor<1x2x?x4xf32> {onnx.dim_params = "2:P"}, %pv: tensor<1x2x?x4xf32> {onnx.dim_params = "2:P"}) -> (tensor<1x2x3x4xf32>, tensor<1x2x?x4xf32>, tensor<1x2x?x4xf32>) {
    %0 = "onnx.NoValue"() <{value}> : () -> none
    %y, %a, %b = "onnx.Attention"(%q, %k, %v, %0, %pk, %pv) <{is_causal = 1 : si64, scale = 3.000000e-01 : f32}> : (tensor<1x2x3x4xf32>, tensor<1x2x3x4xf32>, tensor<1x2x3x4xf32>, none, tensor<1x2x?x4xf32>, tensor<1x2x?x4xf32>) -> (tensor<1x2x3x4xf32>, tensor<1x2x?x4xf32>, tensor<1x2x?x4xf32>)
    onnx.Return %y, %a, %b : tensor<1x2x3x4xf32>, tensor<1x2x?x4xf32>, tensor<1x2x?x4xf32>
  }
}

// -----

// CHECK-LABEL: @query_that_sees_no_key
// CHECK: "onnx.Softmax"
// CHECK: "onnx.Where"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 23 : si64}} {
  func.func @query_that_sees_no_key(%q: tensor<1x1x2x4xf32>, %k: tensor<1x1x2x4xf32>) -> tensor<1x1x2x4xf32> {
    %m = onnx.Constant dense<[[true, false], [false, false]]> : tensor<2x2xi1>
    %y = "onnx.Attention"(%q, %k, %k, %m) : (tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<2x2xi1>) -> tensor<1x1x2x4xf32>
    onnx.Return %y : tensor<1x1x2x4xf32>
  }
}

// -----

// CHECK-LABEL: @mask_that_may_be_short
// CHECK: "onnx.Pad"
// CHECK: "onnx.Softmax"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 24 : si64}} {
  func.func @mask_that_may_be_short(%q: tensor<1x1x2x4xf32>, %k: tensor<1x1x2x4xf32>, %m: tensor<2x?xf32> {onnx.dim_params = "1:M"}) -> tensor<1x1x2x4xf32> {
    %y = "onnx.Attention"(%q, %k, %k, %m) : (tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<2x?xf32>) -> tensor<1x1x2x4xf32>
    onnx.Return %y : tensor<1x1x2x4xf32>
  }
}

// -----

// CHECK-LABEL: @key_lengths_stay
// CHECK: "onnx.Attention"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 24 : si64}} {
  func.func @key_lengths_stay(%q: tensor<2x1x2x4xf32>, %k: tensor<2x1x3x4xf32>) -> tensor<2x1x2x4xf32> {
    %0 = "onnx.NoValue"() <{value}> : () -> none
    %n = onnx.Constant dense<[2, 3]> : tensor<2xi64>
    %y = "onnx.Attention"(%q, %k, %k, %0, %0, %0, %n) : (tensor<2x1x2x4xf32>, tensor<2x1x3x4xf32>, tensor<2x1x3x4xf32>, none, none, none, tensor<2xi64>) -> tensor<2x1x2x4xf32>
    onnx.Return %y : tensor<2x1x2x4xf32>
  }
}

// -----

// CHECK-LABEL: @heads_of_unknown_size_stay
// CHECK: "onnx.Attention"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 24 : si64}} {
  func.func @heads_of_unknown_size_stay(%q: tensor<1x1x2x?xf32>) -> tensor<1x1x2x?xf32> {
    %y = "onnx.Attention"(%q, %q, %q) : (tensor<1x1x2x?xf32>, tensor<1x1x2x?xf32>, tensor<1x1x2x?xf32>) -> tensor<1x1x2x?xf32>
    onnx.Return %y : tensor<1x1x2x?xf32>
  }
}
