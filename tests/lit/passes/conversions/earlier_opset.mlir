// RUN: xonnx-opt %s --convert-opset=version=11 --split-input-file | filecheck %s

// CHECK-LABEL: @shape_window
// CHECK: "onnx.Slice"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @shape_window(%0: tensor<?x?x?xf32>) -> (tensor<2xi64>) {
    %1 = "onnx.Shape"(%0) <{start = 1 : si64}> : (tensor<?x?x?xf32>) -> tensor<2xi64>
    onnx.Return %1 : tensor<2xi64>
  }
}

// -----

// CHECK-LABEL: @whole_shape
// CHECK-NOT: "onnx.Slice"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @whole_shape(%0: tensor<?x?xf32>) -> (tensor<2xi64>) {
    %1 = "onnx.Shape"(%0) <{start = 0 : si64}> : (tensor<?x?xf32>) -> tensor<2xi64>
    onnx.Return %1 : tensor<2xi64>
  }
}

// -----

// CHECK-LABEL: @zero_may_move
// CHECK: "onnx.Expand"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @zero_may_move(%0: tensor<?x?xf32>) -> (tensor<?x?xf32>) {
    %1 = onnx.Constant dense<[1, 0]> : tensor<2xi64>
    %2 = "onnx.Shape"(%0) : (tensor<?x?xf32>) -> !onnx.Unknown
    %3 = "onnx.Gather"(%2, %1) : (!onnx.Unknown, tensor<2xi64>) -> !onnx.Unknown
    %4 = "onnx.Reshape"(%0, %3) <{allowzero = 1 : si64}> : (tensor<?x?xf32>, !onnx.Unknown) -> tensor<?x?xf32>
    onnx.Return %4 : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @one_size_may_be_zero
// CHECK-NOT: "onnx.Expand"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @one_size_may_be_zero(%0: tensor<2x?xf32>) -> (tensor<?x2xf32>) {
    %1 = onnx.Constant dense<[1, 0]> : tensor<2xi64>
    %2 = "onnx.Shape"(%0) : (tensor<2x?xf32>) -> !onnx.Unknown
    %3 = "onnx.Gather"(%2, %1) : (!onnx.Unknown, tensor<2xi64>) -> !onnx.Unknown
    %4 = "onnx.Reshape"(%0, %3) <{allowzero = 1 : si64}> : (tensor<2x?xf32>, !onnx.Unknown) -> tensor<?x2xf32>
    onnx.Return %4 : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @zero_stays
// CHECK-NOT: "onnx.Expand"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @zero_stays(%0: tensor<?x?xf32>) -> (tensor<?x?xf32>) {
    %1 = "onnx.Shape"(%0) : (tensor<?x?xf32>) -> !onnx.Unknown
    %2 = "onnx.Reshape"(%0, %1) <{allowzero = 1 : si64}> : (tensor<?x?xf32>, !onnx.Unknown) -> tensor<?x?xf32>
    onnx.Return %2 : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @inner_softmax
// CHECK: "onnx.Transpose"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @inner_softmax(%0: tensor<?x3x4xf32>) -> (tensor<?x3x4xf32>) {
    %1 = "onnx.Hardmax"(%0) <{axis = 1 : si64}> : (tensor<?x3x4xf32>) -> tensor<?x3x4xf32>
    onnx.Return %1 : tensor<?x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @last_softmax
// CHECK-NOT: "onnx.Transpose"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @last_softmax(%0: tensor<?x3x1xf32>) -> (tensor<?x3x1xf32>) {
    %1 = "onnx.Softmax"(%0) <{axis = 1 : si64}> : (tensor<?x3x1xf32>) -> tensor<?x3x1xf32>
    onnx.Return %1 : tensor<?x3x1xf32>
  }
}

// -----

// CHECK-LABEL: @uneven_split
// CHECK: "onnx.Slice"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @uneven_split(%0: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
    %1, %2 = "onnx.Split"(%0) <{num_outputs = 2 : si64}> : (tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
    onnx.Return %1, %2 : tensor<?xf32>, tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @even_split
// CHECK-NOT: "onnx.Slice"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @even_split(%0: tensor<6xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
    %1, %2 = "onnx.Split"(%0) <{num_outputs = 2 : si64}> : (tensor<6xf32>) -> (tensor<3xf32>, tensor<3xf32>)
    onnx.Return %1, %2 : tensor<3xf32>, tensor<3xf32>
  }
}

// -----

// CHECK-LABEL: @no_axes
// CHECK-NOT: "onnx.ReduceSum"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @no_axes(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = "onnx.ReduceSum"(%0) <{noop_with_empty_axes = 1 : si64}> : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @all_axes
// CHECK: "onnx.ReduceSum"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @all_axes(%0: tensor<?xf32>) -> (tensor<1xf32>) {
    %1 = "onnx.ReduceSum"(%0) : (tensor<?xf32>) -> tensor<1xf32>
    onnx.Return %1 : tensor<1xf32>
  }
}

// -----

// CHECK-LABEL: @last_index
// CHECK: "onnx.Slice"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @last_index(%0: tensor<?x3xi32>) -> (tensor<?x1xi64>) {
    %1 = "onnx.ArgMax"(%0) <{axis = 1 : si64, select_last_index = 1 : si64}> : (tensor<?x3xi32>) -> tensor<?x1xi64>
    onnx.Return %1 : tensor<?x1xi64>
  }
}

// -----

// CHECK-LABEL: @first_index
// CHECK-NOT: "onnx.Slice"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @first_index(%0: tensor<?x3xi32>) -> (tensor<?x1xi64>) {
    %1 = "onnx.ArgMax"(%0) <{axis = 1 : si64, select_last_index = 0 : si64}> : (tensor<?x3xi32>) -> tensor<?x1xi64>
    onnx.Return %1 : tensor<?x1xi64>
  }
}

// -----

// CHECK-LABEL: @wrap_one_axis
// CHECK-NOT: "onnx.Pad"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @wrap_one_axis(%0: tensor<?x3xf32>) -> (tensor<?x6xf32>) {
    %1 = onnx.Constant dense<[1, 2]> : tensor<2xi64>
    %2 = onnx.Constant dense<-1> : tensor<1xi64>
    %3 = "onnx.NoValue"() <{value}> : () -> none
    %4 = "onnx.Pad"(%0, %1, %3, %2) <{mode = "wrap"}> : (tensor<?x3xf32>, tensor<2xi64>, none, tensor<1xi64>) -> tensor<?x6xf32>
    onnx.Return %4 : tensor<?x6xf32>
  }
}

// -----

// CHECK-LABEL: @plain_pad
// CHECK: "onnx.Pad"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @plain_pad(%0: tensor<3xf32>) -> (tensor<6xf32>) {
    %1 = onnx.Constant dense<[1, 2]> : tensor<2xi64>
    %2 = "onnx.Pad"(%0, %1) : (tensor<3xf32>, tensor<2xi64>) -> tensor<6xf32>
    onnx.Return %2 : tensor<6xf32>
  }
}

// -----

// CHECK-LABEL: @resize_one_axis
// CHECK: dense<[1.0, 2.0]>
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @resize_one_axis(%0: tensor<?x3xf32>) -> (tensor<?x6xf32>) {
    %1 = onnx.Constant dense<2.0> : tensor<1xf32>
    %2 = "onnx.NoValue"() <{value}> : () -> none
    %3 = "onnx.Resize"(%0, %2, %1) <{axes = [1]}> : (tensor<?x3xf32>, none, tensor<1xf32>) -> tensor<?x6xf32>
    onnx.Return %3 : tensor<?x6xf32>
  }
}

// -----

// CHECK-LABEL: @resize_all_axes
// CHECK: tensor<0xf32>
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @resize_all_axes(%0: tensor<?x3xf32>) -> (tensor<?x6xf32>) {
    %1 = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
    %2 = "onnx.NoValue"() <{value}> : () -> none
    %3 = "onnx.Resize"(%0, %2, %1) : (tensor<?x3xf32>, none, tensor<2xf32>) -> tensor<?x6xf32>
    onnx.Return %3 : tensor<?x6xf32>
  }
}

// -----

// CHECK-LABEL: @batch_first
// CHECK: "onnx.Transpose"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @batch_first(%0: tensor<?x2x3xf32>, %1: tensor<1x2x3xf32>, %2: tensor<1x2x2xf32>) -> (tensor<?x2x1x2xf32>) {
    %3 = "onnx.RNN"(%0, %1, %2) <{hidden_size = 2 : si64, layout = 1 : si64}> : (tensor<?x2x3xf32>, tensor<1x2x3xf32>, tensor<1x2x2xf32>) -> tensor<?x2x1x2xf32>
    onnx.Return %3 : tensor<?x2x1x2xf32>
  }
}

// -----

// CHECK-LABEL: @time_first
// CHECK-NOT: "onnx.Transpose"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @time_first(%0: tensor<2x1x3xf32>, %1: tensor<1x2x3xf32>, %2: tensor<1x2x2xf32>) -> (tensor<2x1x1x2xf32>) {
    %3 = "onnx.RNN"(%0, %1, %2) <{hidden_size = 2 : si64, layout = 0 : si64}> : (tensor<2x1x3xf32>, tensor<1x2x3xf32>, tensor<1x2x2xf32>) -> tensor<2x1x1x2xf32>
    onnx.Return %3 : tensor<2x1x1x2xf32>
  }
}

// -----

// CHECK-LABEL: @empty_window
// CHECK-NOT: ceil_mode
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 22 : si64}} {
  func.func @empty_window(%0: tensor<1x1x2xf32>) -> (tensor<1x1x1xf32>) {
    %1 = "onnx.MaxPool"(%0) <{kernel_shape = [1], strides = [2], ceil_mode = 1 : si64}> : (tensor<1x1x2xf32>) -> tensor<1x1x1xf32>
    onnx.Return %1 : tensor<1x1x1xf32>
  }
}

// -----

// CHECK-LABEL: @partial_window
// CHECK: ceil_mode = 1
builtin.module attributes {onnx.opsets = {"" = 22 : si64}} {
  func.func @partial_window(%0: tensor<1x1x3xf32>) -> (tensor<1x1x2xf32>) {
    %1 = "onnx.MaxPool"(%0) <{kernel_shape = [2], strides = [2], ceil_mode = 1 : si64}> : (tensor<1x1x3xf32>) -> tensor<1x1x2xf32>
    onnx.Return %1 : tensor<1x1x2xf32>
  }
}

// -----

// CHECK-LABEL: @batched_gather
// CHECK: "onnx.Concat"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @batched_gather(%0: tensor<2x3xf32>) -> (tensor<2xf32>) {
    %1 = onnx.Constant dense<[[2], [0]]> : tensor<2x1xi64>
    %2 = "onnx.GatherND"(%0, %1) <{batch_dims = 1 : si64}> : (tensor<2x3xf32>, tensor<2x1xi64>) -> tensor<2xf32>
    onnx.Return %2 : tensor<2xf32>
  }
}

// -----

// CHECK-LABEL: @plain_gather
// CHECK-NOT: "onnx.Concat"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @plain_gather(%0: tensor<3x3xf32>) -> (tensor<2x3xf32>) {
    %1 = onnx.Constant dense<[[2], [0]]> : tensor<2x1xi64>
    %2 = "onnx.GatherND"(%0, %1) <{batch_dims = 0 : si64}> : (tensor<3x3xf32>, tensor<2x1xi64>) -> tensor<2x3xf32>
    onnx.Return %2 : tensor<2x3xf32>
  }
}

// -----

// CHECK-LABEL: @integer_max
// CHECK: "onnx.Where"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @integer_max(%0: tensor<?xi64>, %1: tensor<?xi64>) -> (tensor<?xi64>) {
    %2 = "onnx.Max"(%0, %1) : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
    onnx.Return %2 : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @float_max
// CHECK: "onnx.Max"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @float_max(%0: tensor<?xf32>, %1: tensor<?xf32>) -> (tensor<?xf32>) {
    %2 = "onnx.Max"(%0, %1) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %2 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @integer_exponent
// CHECK: "onnx.Cast"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @integer_exponent(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = onnx.Constant dense<2> : tensor<i64>
    %2 = "onnx.Pow"(%0, %1) : (tensor<?xf32>, tensor<i64>) -> tensor<?xf32>
    onnx.Return %2 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @float_exponent
// CHECK-NOT: "onnx.Cast"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @float_exponent(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = onnx.Constant dense<2.0> : tensor<f32>
    %2 = "onnx.Pow"(%0, %1) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %2 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @floored_remainder
// CHECK: "onnx.Where"
builtin.module attributes {onnx.opsets = {"" = 28 : si64}} {
  func.func @floored_remainder(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = onnx.Constant dense<-3.0> : tensor<f32>
    %2 = "onnx.Mod"(%0, %1) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %2 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @truncated_remainder
// CHECK-NOT: "onnx.Where"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 28 : si64}} {
  func.func @truncated_remainder(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = onnx.Constant dense<-3.0> : tensor<f32>
    %2 = "onnx.Mod"(%0, %1) <{fmod = 1 : si64}> : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %2 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @any_shift
// CHECK: "onnx.Mod"
builtin.module attributes {onnx.opsets = {"" = 28 : si64}} {
  func.func @any_shift(%0: tensor<?xui32>, %1: tensor<?xui32>) -> (tensor<?xui32>) {
    %2 = "onnx.BitShift"(%0, %1) <{direction = "LEFT"}> : (tensor<?xui32>, tensor<?xui32>) -> tensor<?xui32>
    onnx.Return %2 : tensor<?xui32>
  }
}

// -----

// CHECK-LABEL: @short_shift
// CHECK-NOT: "onnx.Mod"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 28 : si64}} {
  func.func @short_shift(%0: tensor<?xui32>) -> (tensor<?xui32>) {
    %1 = onnx.Constant dense<3> : tensor<ui32>
    %2 = "onnx.BitShift"(%0, %1) <{direction = "LEFT"}> : (tensor<?xui32>, tensor<ui32>) -> tensor<?xui32>
    onnx.Return %2 : tensor<?xui32>
  }
}

// -----

// CHECK-LABEL: @small_integers
// CHECK: "onnx.Cast"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @small_integers(%0: tensor<?xui8>, %1: tensor<?xui8>) -> (tensor<?xui8>) {
    %2 = "onnx.Add"(%0, %1) : (tensor<?xui8>, tensor<?xui8>) -> tensor<?xui8>
    onnx.Return %2 : tensor<?xui8>
  }
}

// -----

// CHECK-LABEL: @usual_integers
// CHECK-NOT: "onnx.Cast"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @usual_integers(%0: tensor<?xi32>, %1: tensor<?xi32>) -> (tensor<?xi32>) {
    %2 = "onnx.Add"(%0, %1) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    onnx.Return %2 : tensor<?xi32>
  }
}

// -----

// CHECK-LABEL: @floats_or_equal
// CHECK: "onnx.Equal"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @floats_or_equal(%0: tensor<?xf32>, %1: tensor<?xf32>) -> (tensor<?xi1>) {
    %2 = "onnx.LessOrEqual"(%0, %1) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
    onnx.Return %2 : tensor<?xi1>
  }
}

// -----

// CHECK-LABEL: @integers_or_equal
// CHECK-NOT: "onnx.Equal"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @integers_or_equal(%0: tensor<?xi32>, %1: tensor<?xi32>) -> (tensor<?xi1>) {
    %2 = "onnx.GreaterOrEqual"(%0, %1) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi1>
    onnx.Return %2 : tensor<?xi1>
  }
}

// -----

// CHECK-LABEL: @log1p
// CHECK: "onnx.Log"
builtin.module attributes {onnx.opsets = {"" = 29 : si64}} {
  func.func @log1p(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = "onnx.Log1p"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @expm1
// CHECK: "onnx.Exp"
builtin.module attributes {onnx.opsets = {"" = 29 : si64}} {
  func.func @expm1(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = "onnx.Expm1"(%0) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %1 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @center
// CHECK: "onnx.Pad"
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @center(%0: tensor<5x2xf32>) -> (tensor<2x5xf32>) {
    %1 = onnx.Constant dense<[2, 5]> : tensor<2xi64>
    %2 = "onnx.CenterCropPad"(%0, %1) : (tensor<5x2xf32>, tensor<2xi64>) -> tensor<2x5xf32>
    onnx.Return %2 : tensor<2x5xf32>
  }
}

// -----

// CHECK-LABEL: @no_optional
// CHECK-NOT: "onnx.OptionalGetElement"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @no_optional(%0: tensor<?xf32>) -> (tensor<?xf32>) {
    %1 = "onnx.OptionalGetElement"(%0) : (tensor<?xf32>) -> !onnx.Unknown
    %2 = "onnx.Neg"(%1) : (!onnx.Unknown) -> tensor<?xf32>
    onnx.Return %2 : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @known_result
// CHECK: dense<[-4, -7]>
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @known_result(%0: tensor<2xi32>) -> (tensor<2xi32>) {
    %1 = onnx.Constant dense<[3, 6]> : tensor<2xi32>
    %2 = "onnx.BitwiseNot"(%1) : (tensor<2xi32>) -> !onnx.Unknown
    %3 = "onnx.Add"(%0, %2) : (tensor<2xi32>, !onnx.Unknown) -> tensor<2xi32>
    onnx.Return %3 : tensor<2xi32>
  }
}
