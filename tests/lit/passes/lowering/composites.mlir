// RUN: xonnx-opt %s --decompose-onnx --split-input-file | filecheck %s

// CHECK-LABEL: @l1
// CHECK: "onnx.Abs"
// CHECK: "onnx.ReduceSum"
// CHECK: onnx.Return
func.func @l1(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %y = "onnx.ReduceL1"(%x, %a) <{keepdims = 0 : si64}> : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @l2_with_axes_as_attribute
// CHECK: "onnx.Mul"
// CHECK: "onnx.ReduceSum"
// CHECK: "onnx.Sqrt"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 13 : si64}} {
  func.func @l2_with_axes_as_attribute(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xf32> {
    %y = "onnx.ReduceL2"(%x) <{axes = [1]}> : (tensor<?x3xf32>) -> tensor<?x1xf32>
    onnx.Return %y : tensor<?x1xf32>
  }
}

// -----

// CHECK-LABEL: @sum_square_of_no_axes
// CHECK: "onnx.Mul"
// CHECK: "onnx.ReduceSum"
// CHECK: onnx.Return
func.func @sum_square_of_no_axes(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
  %y = "onnx.ReduceSumSquare"(%x) <{noop_with_empty_axes = 1 : si64}> : (tensor<?x3xf32>) -> tensor<?x3xf32>
  onnx.Return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @l2_of_integers_stays
// CHECK: "onnx.ReduceL2"
// CHECK: onnx.Return
func.func @l2_of_integers_stays(%x: tensor<2x3xi32>) -> tensor<1x1xi32> {
  %y = "onnx.ReduceL2"(%x) : (tensor<2x3xi32>) -> tensor<1x1xi32>
  onnx.Return %y : tensor<1x1xi32>
}

// -----

// CHECK-LABEL: @log_sum
// CHECK: "onnx.ReduceSum"
// CHECK: "onnx.Log"
// CHECK: onnx.Return
func.func @log_sum(%x: tensor<2x3xf32>) -> tensor<1x1xf32> {
  %a = "onnx.Abs"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %y = "onnx.ReduceLogSum"(%a) : (tensor<2x3xf32>) -> tensor<1x1xf32>
  onnx.Return %y : tensor<1x1xf32>
}

// -----

// CHECK-LABEL: @log_sum_of_integers_stays
// CHECK: "onnx.ReduceLogSum"
// CHECK: onnx.Return
func.func @log_sum_of_integers_stays(%x: tensor<2xi32>) -> tensor<1xi32> {
  %k = onnx.Constant dense<[5, 9]> : tensor<2xi32>
  %a = "onnx.Max"(%x, %k) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %y = "onnx.ReduceLogSum"(%a) : (tensor<2xi32>) -> tensor<1xi32>
  onnx.Return %y : tensor<1xi32>
}

// -----

// CHECK-LABEL: @log_sum_exp_of_large_numbers
// CHECK: "onnx.ReduceMax"
// CHECK: "onnx.Sub"
// CHECK: "onnx.Exp"
// CHECK: "onnx.ReduceSum"
// CHECK: "onnx.Log"
// CHECK: "onnx.Add"
// CHECK: onnx.Return
func.func @log_sum_exp_of_large_numbers(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %k = onnx.Constant dense<900.0> : tensor<f32>
  %b = "onnx.Mul"(%x, %k) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  %y = "onnx.ReduceLogSumExp"(%b, %a) <{keepdims = 0 : si64}> : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @log_sum_exp_of_integers_stays
// CHECK: "onnx.ReduceLogSumExp"
// CHECK: onnx.Return
func.func @log_sum_exp_of_integers_stays(%x: tensor<2xi32>) -> tensor<1xi32> {
  %y = "onnx.ReduceLogSumExp"(%x) : (tensor<2xi32>) -> tensor<1xi32>
  onnx.Return %y : tensor<1xi32>
}

// -----

// The logarithm of Softmax is -inf where a probability underflows.
// CHECK-LABEL: @log_softmax_stays
// CHECK: "onnx.LogSoftmax"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 11 : si64}} {
  func.func @log_softmax_stays(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
    %y = "onnx.LogSoftmax"(%x) : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    onnx.Return %y : tensor<2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @softmax_stays
// CHECK: "onnx.Softmax"
// CHECK-NOT: "onnx.Div"
// CHECK: onnx.Return
func.func @softmax_stays(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = "onnx.Softmax"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  onnx.Return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @hard_swish
// CHECK: "onnx.HardSigmoid"
// CHECK: "onnx.Mul"
// CHECK: onnx.Return
func.func @hard_swish(%x: tensor<9xf32>) -> tensor<9xf32> {
  %y = "onnx.HardSwish"(%x) : (tensor<9xf32>) -> tensor<9xf32>
  onnx.Return %y : tensor<9xf32>
}

// -----

// CHECK-LABEL: @mish
// CHECK: "onnx.Softplus"
// CHECK: "onnx.Tanh"
// CHECK: "onnx.Mul"
// CHECK: onnx.Return
func.func @mish(%x: tensor<9xf32>) -> tensor<9xf32> {
  %y = "onnx.Mish"(%x) : (tensor<9xf32>) -> tensor<9xf32>
  onnx.Return %y : tensor<9xf32>
}

// -----

// CHECK-LABEL: @swish
// CHECK: "onnx.Mul"
// CHECK: "onnx.Sigmoid"
// CHECK: "onnx.Mul"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 24 : si64}} {
  func.func @swish(%x: tensor<9xf32>) -> tensor<9xf32> {
    %y = "onnx.Swish"(%x) <{alpha = 1.500000e+00 : f32}> : (tensor<9xf32>) -> tensor<9xf32>
    onnx.Return %y : tensor<9xf32>
  }
}

// -----

// CHECK-LABEL: @gelu
// CHECK: "onnx.Erf"
// CHECK: "onnx.Pow"
// CHECK: "onnx.Tanh"
// CHECK-NOT: "onnx.Gelu"
// CHECK: onnx.Return
func.func @gelu(%x: tensor<9xf32>) -> (tensor<9xf32>, tensor<9xf32>) {
  %y = "onnx.Gelu"(%x) : (tensor<9xf32>) -> tensor<9xf32>
  %z = "onnx.Gelu"(%x) <{approximate = "tanh"}> : (tensor<9xf32>) -> tensor<9xf32>
  onnx.Return %y, %z : tensor<9xf32>, tensor<9xf32>
}

// -----

// CHECK-LABEL: @mean
// CHECK: "onnx.Add"
// CHECK: "onnx.Add"
// CHECK: "onnx.Div"
// CHECK: onnx.Return
func.func @mean(%a: tensor<?x3xf32> {onnx.dim_params = "0:N"}, %b: tensor<3xf32>, %c: tensor<f32>) -> tensor<?x3xf32> {
  %y = "onnx.Mean"(%a, %b, %c) : (tensor<?x3xf32>, tensor<3xf32>, tensor<f32>) -> tensor<?x3xf32>
  onnx.Return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @max_of_three
// CHECK: "onnx.Max"
// CHECK: "onnx.Max"
// CHECK: onnx.Return
func.func @max_of_three(%a: tensor<3xf32>, %b: tensor<3xf32>, %c: tensor<f32>) -> tensor<3xf32> {
  %y = "onnx.Max"(%a, %b, %c) : (tensor<3xf32>, tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  onnx.Return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @min_of_two_stays
// CHECK: "onnx.Min"
// CHECK-NOT: "onnx.Min"
// CHECK: onnx.Return
func.func @min_of_two_stays(%a: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %y = "onnx.Min"(%a, %b) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  onnx.Return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cast_like
// CHECK: "onnx.Cast"
// CHECK: onnx.Return
func.func @cast_like(%a: tensor<3xf32>, %b: tensor<1xf64>) -> tensor<3xf64> {
  %y = "onnx.CastLike"(%a, %b) : (tensor<3xf32>, tensor<1xf64>) -> tensor<3xf64>
  onnx.Return %y : tensor<3xf64>
}

// -----

// CHECK-LABEL: @constant_of_shape
// CHECK: "onnx.Expand"
// CHECK: "onnx.Expand"
// CHECK: onnx.Return
func.func @constant_of_shape(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x2xf32>, tensor<?x2xi32>) {
  %s = "onnx.Shape"(%x) : (tensor<?x2xf32>) -> tensor<2xi64>
  %y = "onnx.ConstantOfShape"(%s) : (tensor<2xi64>) -> tensor<?x2xf32>
  %z = "onnx.ConstantOfShape"(%s) <{value = dense<7> : tensor<1xi32>}> : (tensor<2xi64>) -> tensor<?x2xi32>
  onnx.Return %y, %z : tensor<?x2xf32>, tensor<?x2xi32>
}

// -----

// CHECK-LABEL: @sequence_construct
// CHECK: "onnx.SequenceEmpty"
// CHECK: "onnx.SequenceInsert"
// CHECK: "onnx.SequenceInsert"
// CHECK: onnx.Return
func.func @sequence_construct(%a: tensor<2xf32>, %b: tensor<3xf32>) -> !onnx.Seq<tensor<?xf32>> {
  %y = "onnx.SequenceConstruct"(%a, %b) : (tensor<2xf32>, tensor<3xf32>) -> !onnx.Seq<tensor<?xf32>>
  onnx.Return %y : !onnx.Seq<tensor<?xf32>>
}

// -----

// CHECK-LABEL: @part_of_a_split
// CHECK: "onnx.Slice"
// CHECK-NOT: "onnx.SequenceAt"
// CHECK: onnx.Return
func.func @part_of_a_split(%x: tensor<?x5xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xf32> {
  %n = onnx.Constant dense<2> : tensor<i64>
  %i = onnx.Constant dense<-1> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x, %n) <{axis = 1 : si64}> : (tensor<?x5xf32>, tensor<i64>) -> !onnx.Seq<tensor<?x?xf32>>
  %y = "onnx.SequenceAt"(%s, %i) : (!onnx.Seq<tensor<?x?xf32>>, tensor<i64>) -> tensor<?x1xf32>
  onnx.Return %y : tensor<?x1xf32>
}

// -----

// CHECK-LABEL: @row_of_a_split
// CHECK: "onnx.Gather"
// CHECK-NOT: "onnx.SequenceAt"
// CHECK: onnx.Return
func.func @row_of_a_split(%x: tensor<3x5xf32>) -> tensor<5xf32> {
  %i = onnx.Constant dense<1> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x) <{keepdims = 0 : si64}> : (tensor<3x5xf32>) -> !onnx.Seq<tensor<5xf32>>
  %y = "onnx.SequenceAt"(%s, %i) : (!onnx.Seq<tensor<5xf32>>, tensor<i64>) -> tensor<5xf32>
  onnx.Return %y : tensor<5xf32>
}

// -----

// CHECK-LABEL: @unknown_part_stays
// CHECK: "onnx.SequenceAt"
// CHECK: onnx.Return
func.func @unknown_part_stays(%x: tensor<3x5xf32>, %i: tensor<i64>) -> tensor<1x5xf32> {
  %s = "onnx.SplitToSequence"(%x) : (tensor<3x5xf32>) -> !onnx.Seq<tensor<1x5xf32>>
  %y = "onnx.SequenceAt"(%s, %i) : (!onnx.Seq<tensor<1x5xf32>>, tensor<i64>) -> tensor<1x5xf32>
  onnx.Return %y : tensor<1x5xf32>
}

// -----

// CHECK-LABEL: @cross_entropy
// CHECK: "onnx.LogSoftmax"
// CHECK: "onnx.GatherElements"
// CHECK: "onnx.ReduceMean"
// CHECK: onnx.Return
func.func @cross_entropy(%x: tensor<3x4xf32>) -> (tensor<f32>, tensor<3x4xf32>) {
  %l = onnx.Constant dense<[0, 3, 1]> : tensor<3xi64>
  %y, %p = "onnx.SoftmaxCrossEntropyLoss"(%x, %l) : (tensor<3x4xf32>, tensor<3xi64>) -> (tensor<f32>, tensor<3x4xf32>)
  onnx.Return %y, %p : tensor<f32>, tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @weighted_cross_entropy
// CHECK: "onnx.LogSoftmax"
// CHECK: "onnx.GatherElements"
// CHECK: "onnx.Gather"
// CHECK: "onnx.Div"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 12 : si64}} {
  func.func @weighted_cross_entropy(%x: tensor<2x4x2xf32>) -> tensor<f32> {
    %l = onnx.Constant dense<[[0, 3], [1, 1]]> : tensor<2x2xi64>
    %w = onnx.Constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
    %y = "onnx.SoftmaxCrossEntropyLoss"(%x, %l, %w) : (tensor<2x4x2xf32>, tensor<2x2xi64>, tensor<4xf32>) -> tensor<f32>
    onnx.Return %y : tensor<f32>
  }
}

// -----

// CHECK-LABEL: @ignored_labels
// CHECK: "onnx.Equal"
// CHECK: "onnx.GatherElements"
// CHECK: "onnx.Div"
// CHECK: onnx.Return
func.func @ignored_labels(%x: tensor<3x4xf32>) -> tensor<f32> {
  %l = onnx.Constant dense<[0, -100, 1]> : tensor<3xi64>
  %y = "onnx.NegativeLogLikelihoodLoss"(%x, %l) <{ignore_index = -100 : si64}> : (tensor<3x4xf32>, tensor<3xi64>) -> tensor<f32>
  onnx.Return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @loss_of_each_sample
// CHECK: "onnx.GatherElements"
// CHECK-NOT: "onnx.ReduceSum"
// CHECK: onnx.Return
func.func @loss_of_each_sample(%x: tensor<3x4xf32>, %w: tensor<4xf32>) -> tensor<3xf32> {
  %l = onnx.Constant dense<[0, 2, 1]> : tensor<3xi64>
  %y = "onnx.NegativeLogLikelihoodLoss"(%x, %l, %w) <{ignore_index = 2 : si64, reduction = "none"}> : (tensor<3x4xf32>, tensor<3xi64>, tensor<4xf32>) -> tensor<3xf32>
  onnx.Return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @scaler
// CHECK: "onnx.Cast"
// CHECK: "onnx.Sub"
// CHECK: "onnx.Mul"
func.func @scaler(%x: tensor<4x2xi64>) -> tensor<4x2xf32> {
  %y = "onnx.Scaler"(%x) {offset = [1.0 : f32, 2.0 : f32], scale = [0.5 : f32]} : (tensor<4x2xi64>) -> tensor<4x2xf32>
  onnx.Return %y : tensor<4x2xf32>
}

// -----

// CHECK-LABEL: @scaler_of_inner_features_stays
// CHECK: "onnx.Scaler"
func.func @scaler_of_inner_features_stays(%x: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %y = "onnx.Scaler"(%x) {scale = [0.5 : f32, 2.0 : f32]} : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  onnx.Return %y : tensor<1x2x2xf32>
}
