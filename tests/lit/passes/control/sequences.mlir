// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @static_sequence_dissolves
// CHECK-NEXT: "onnx.Concat"(%z, %x)
// CHECK-NEXT: onnx.Return %{{\w+}}, %x
func.func @static_sequence_dissolves(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:M"}, %w: tensor<?xf32> {onnx.dim_params = "0:K"}) -> (tensor<?xf32>, tensor<?xf32>) {
  %back = onnx.Constant dense<-1> : tensor<i64>
  %front = onnx.Constant dense<0> : tensor<i64>
  %e = "onnx.SequenceEmpty"() : () -> !onnx.Seq<tensor<*xf32>>
  %s = "onnx.SequenceInsert"(%e, %x) : (!onnx.Seq<tensor<*xf32>>, tensor<?xf32>) -> !onnx.Seq<tensor<?xf32>>
  %t = "onnx.SequenceInsert"(%s, %z, %back) : (!onnx.Seq<tensor<?xf32>>, tensor<?xf32>, tensor<i64>) -> !onnx.Seq<tensor<?xf32>>
  %u = "onnx.SequenceInsert"(%t, %w, %front) : (!onnx.Seq<tensor<?xf32>>, tensor<?xf32>, tensor<i64>) -> !onnx.Seq<tensor<?xf32>>
  %v = "onnx.SequenceErase"(%u, %front) : (!onnx.Seq<tensor<?xf32>>, tensor<i64>) -> !onnx.Seq<tensor<?xf32>>
  %y = "onnx.ConcatFromSequence"(%v) <{axis = 0 : si64}> : (!onnx.Seq<tensor<?xf32>>) -> tensor<?xf32>
  %last = "onnx.SequenceAt"(%v, %back) : (!onnx.Seq<tensor<?xf32>>, tensor<i64>) -> tensor<?xf32>
  onnx.Return %y, %last : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @unknown_positions_stay
// CHECK: onnx.SequenceInsert
// CHECK: onnx.SequenceErase
// CHECK: onnx.SequenceAt
// CHECK: onnx.ConcatFromSequence
func.func @unknown_positions_stay(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:M"}, %at: tensor<i64>) -> (tensor<?xf32>, tensor<?xf32>) {
  %s = "onnx.SequenceConstruct"(%x, %z) : (tensor<?xf32>, tensor<?xf32>) -> !onnx.Seq<tensor<?xf32>>
  %t = "onnx.SequenceInsert"(%s, %x, %at) : (!onnx.Seq<tensor<?xf32>>, tensor<?xf32>, tensor<i64>) -> !onnx.Seq<tensor<?xf32>>
  %u = "onnx.SequenceErase"(%t, %at) : (!onnx.Seq<tensor<?xf32>>, tensor<i64>) -> !onnx.Seq<tensor<?xf32>>
  %y = "onnx.SequenceAt"(%u, %at) : (!onnx.Seq<tensor<?xf32>>, tensor<i64>) -> tensor<?xf32>
  %all = "onnx.ConcatFromSequence"(%u) <{axis = 0 : si64}> : (!onnx.Seq<tensor<?xf32>>) -> tensor<?xf32>
  onnx.Return %y, %all : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @static_stack_is_concat_and_reshape
// CHECK: onnx.Concat"
// CHECK: onnx.Reshape
func.func @static_stack_is_concat_and_reshape(%x: tensor<2x3xf32>, %z: tensor<2x3xf32>) -> tensor<2x3x3xf32> {
  %s = "onnx.SequenceConstruct"(%x, %z, %x) : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> !onnx.Seq<tensor<2x3xf32>>
  %y = "onnx.ConcatFromSequence"(%s) <{axis = 1 : si64, new_axis = 1 : si64}> : (!onnx.Seq<tensor<2x3xf32>>) -> tensor<2x3x3xf32>
  onnx.Return %y : tensor<2x3x3xf32>
}

// -----

// CHECK-LABEL: @dynamic_stack_stays
// CHECK: onnx.ConcatFromSequence
func.func @dynamic_stack_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
  %s = "onnx.SequenceConstruct"(%x, %z) : (tensor<?xf32>, tensor<?xf32>) -> !onnx.Seq<tensor<?xf32>>
  %y = "onnx.ConcatFromSequence"(%s) <{axis = 1 : si64, new_axis = 1 : si64}> : (!onnx.Seq<tensor<?xf32>>) -> tensor<?x2xf32>
  onnx.Return %y : tensor<?x2xf32>
}

// -----

// CHECK-LABEL: @split_read_at_constants
// CHECK-NOT: Sequence
// CHECK: onnx.Split"
func.func @split_read_at_constants(%x: tensor<?x6xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
  %two = onnx.Constant dense<2> : tensor<i64>
  %zero = onnx.Constant dense<0> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x, %two) <{axis = 1 : si64}> : (tensor<?x6xf32>, tensor<i64>) -> !onnx.Seq<tensor<?x2xf32>>
  %a = "onnx.SequenceAt"(%s, %zero) : (!onnx.Seq<tensor<?x2xf32>>, tensor<i64>) -> tensor<?x2xf32>
  %b = "onnx.SequenceAt"(%s, %two) : (!onnx.Seq<tensor<?x2xf32>>, tensor<i64>) -> tensor<?x2xf32>
  %y = "onnx.Mul"(%a, %b) : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  onnx.Return %y : tensor<?x2xf32>
}

// -----

// CHECK-LABEL: @unbind_read_at_a_constant
// CHECK-NOT: Sequence
// CHECK: onnx.Gather
func.func @unbind_read_at_a_constant(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %two = onnx.Constant dense<2> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x) <{axis = 1 : si64, keepdims = 0 : si64}> : (tensor<?x3xf32>) -> !onnx.Seq<tensor<?xf32>>
  %y = "onnx.SequenceAt"(%s, %two) : (!onnx.Seq<tensor<?xf32>>, tensor<i64>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @split_read_anywhere_stays
// CHECK: onnx.SplitToSequence
func.func @split_read_anywhere_stays(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}, %at: tensor<i64>) -> tensor<?x1xf32> {
  %s = "onnx.SplitToSequence"(%x) <{axis = 1 : si64}> : (tensor<?x3xf32>) -> !onnx.Seq<tensor<?x1xf32>>
  %y = "onnx.SequenceAt"(%s, %at) : (!onnx.Seq<tensor<?x1xf32>>, tensor<i64>) -> tensor<?x1xf32>
  onnx.Return %y : tensor<?x1xf32>
}

// -----

// CHECK-LABEL: @map_over_two_members
// CHECK-NOT: Sequence
// CHECK-COUNT-2: onnx.Exp
func.func @map_over_two_members(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:M"}) -> tensor<?xf32> {
  %s = "onnx.SequenceConstruct"(%x, %z) : (tensor<?xf32>, tensor<?xf32>) -> !onnx.Seq<tensor<?xf32>>
  %t = "onnx.SequenceMap"(%s) ({
  ^bb0(%a: tensor<?xf32>):
    %r = "onnx.Exp"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %r : tensor<?xf32>
  }) : (!onnx.Seq<tensor<?xf32>>) -> !onnx.Seq<tensor<?xf32>>
  %y = "onnx.ConcatFromSequence"(%t) <{axis = 0 : si64}> : (!onnx.Seq<tensor<?xf32>>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @map_over_unknown_members_stays
// CHECK: onnx.SequenceMap
func.func @map_over_unknown_members_stays(%s: !onnx.Seq<tensor<?xf32>>) -> tensor<?xf32> {
  %t = "onnx.SequenceMap"(%s) ({
  ^bb0(%a: tensor<?xf32>):
    %r = "onnx.Exp"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %r : tensor<?xf32>
  }) : (!onnx.Seq<tensor<?xf32>>) -> !onnx.Seq<tensor<?xf32>>
  %y = "onnx.ConcatFromSequence"(%t) <{axis = 0 : si64}> : (!onnx.Seq<tensor<?xf32>>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @known_optional_dissolves
// CHECK-NEXT: onnx.Return %x
func.func @known_optional_dissolves(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %o = "onnx.Optional"(%x) : (tensor<?xf32>) -> !onnx.Opt<tensor<?xf32>>
  %y = "onnx.OptionalGetElement"(%o) : (!onnx.Opt<tensor<?xf32>>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @unknown_optional_stays
// CHECK: onnx.OptionalGetElement
func.func @unknown_optional_stays(%o: !onnx.Opt<tensor<?xf32>> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %y = "onnx.OptionalGetElement"(%o) : (!onnx.Opt<tensor<?xf32>>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @split_and_joined
// CHECK-NEXT: onnx.Return %x
func.func @split_and_joined(%x: tensor<4x3xf32>) -> tensor<4x3xf32> {
  %s = "onnx.SplitToSequence"(%x) <{axis = 0 : si64, keepdims = 0 : si64}> : (tensor<4x3xf32>) -> !onnx.Seq<tensor<3xf32>>
  %y = "onnx.ConcatFromSequence"(%s) <{axis = 0 : si64, new_axis = 1 : si64}> : (!onnx.Seq<tensor<3xf32>>) -> tensor<4x3xf32>
  onnx.Return %y : tensor<4x3xf32>
}

// -----

// CHECK-LABEL: @joined_on_another_axis
// CHECK: onnx.ConcatFromSequence
func.func @joined_on_another_axis(%x: tensor<4x3xf32>) -> tensor<3x4xf32> {
  %s = "onnx.SplitToSequence"(%x) <{axis = 0 : si64, keepdims = 0 : si64}> : (tensor<4x3xf32>) -> !onnx.Seq<tensor<3xf32>>
  %y = "onnx.ConcatFromSequence"(%s) <{axis = 1 : si64, new_axis = 1 : si64}> : (!onnx.Seq<tensor<3xf32>>) -> tensor<3x4xf32>
  onnx.Return %y : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @row_of_a_split
// CHECK-NOT: Sequence
// CHECK: onnx.Gather
func.func @row_of_a_split(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<3xf32> {
  %z = onnx.Constant dense<0> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x) <{axis = 0 : si64, keepdims = 0 : si64}> : (tensor<?x3xf32>) -> !onnx.Seq<tensor<3xf32>>
  %y = "onnx.SequenceAt"(%s, %z) : (!onnx.Seq<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
  onnx.Return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @row_that_keeps_its_axis
// CHECK: onnx.SequenceAt
func.func @row_that_keeps_its_axis(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<1x3xf32> {
  %z = onnx.Constant dense<0> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x) <{axis = 0 : si64}> : (tensor<?x3xf32>) -> !onnx.Seq<tensor<1x3xf32>>
  %y = "onnx.SequenceAt"(%s, %z) : (!onnx.Seq<tensor<1x3xf32>>, tensor<i64>) -> tensor<1x3xf32>
  onnx.Return %y : tensor<1x3xf32>
}

// -----

// CHECK-LABEL: @appended_member
// CHECK-NEXT: onnx.Return %w
func.func @appended_member(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}, %w: tensor<3xf32>) -> tensor<3xf32> {
  %z = onnx.Constant dense<-1> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x) <{axis = 0 : si64, keepdims = 0 : si64}> : (tensor<?x3xf32>) -> !onnx.Seq<tensor<3xf32>>
  %t = "onnx.SequenceInsert"(%s, %w) : (!onnx.Seq<tensor<3xf32>>, tensor<3xf32>) -> !onnx.Seq<tensor<3xf32>>
  %y = "onnx.SequenceAt"(%t, %z) : (!onnx.Seq<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
  onnx.Return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @member_before_the_appended
// CHECK: onnx.SequenceAt
func.func @member_before_the_appended(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}, %w: tensor<3xf32>) -> tensor<3xf32> {
  %z = onnx.Constant dense<0> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x) <{axis = 0 : si64, keepdims = 0 : si64}> : (tensor<?x3xf32>) -> !onnx.Seq<tensor<3xf32>>
  %t = "onnx.SequenceInsert"(%s, %w) : (!onnx.Seq<tensor<3xf32>>, tensor<3xf32>) -> !onnx.Seq<tensor<3xf32>>
  %y = "onnx.SequenceAt"(%t, %z) : (!onnx.Seq<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
  onnx.Return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @unbound_rows_joined_on_their_axis_are_not_the_input
// CHECK: onnx.ConcatFromSequence
func.func @unbound_rows_joined_on_their_axis_are_not_the_input(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %one = onnx.Constant dense<1> : tensor<i64>
  %s = "onnx.SplitToSequence"(%x, %one) <{keepdims = 0 : si64}> : (tensor<?x3xf32>, tensor<i64>) -> !onnx.Seq<tensor<3xf32>>
  %y = "onnx.ConcatFromSequence"(%s) <{axis = 0 : si64}> : (!onnx.Seq<tensor<3xf32>>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}
