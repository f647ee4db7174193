// RUN: xonnx-opt %s --annotate-shapes --split-input-file | filecheck %s

// CHECK-LABEL: @only_the_growing_axis_is_lost
// CHECK: %a: tensor<?x?x4xf32>
// CHECK: onnx.Concat{{.*}}["B", "[[T:s[0-9]+]] + 1", "4"]
// CHECK: }) {onnx.dims = {{.*}}["B", "s{{[0-9]+}}", "4"]
func.func @only_the_growing_axis_is_lost(%x: tensor<?x1x4xf32> {onnx.dim_params = "0:B"}, %n: tensor<i64>) -> tensor<*xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<*xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<*xi1>
    %a2 = "onnx.Concat"(%a, %x) <{axis = 1 : si64}> : (tensor<*xf32>, tensor<?x1x4xf32>) -> tensor<*xf32>
    onnx.Yield %c2, %a2 : tensor<*xi1>, tensor<*xf32>
  }) : (tensor<i64>, none, tensor<?x1x4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @sizes_that_change_together_stay_equal
// CHECK: onnx.Add{{.*}}{onnx.dims = {{..}}"s{{[0-9]+}}"
func.func @sizes_that_change_together_stay_equal(%x: tensor<1xf32>, %n: tensor<i64>) -> tensor<*xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %z = "onnx.Loop"(%n, %0, %x, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %p: tensor<*xf32>, %q: tensor<*xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<*xi1>
    %s = "onnx.Add"(%p, %q) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    %p2 = "onnx.Concat"(%s, %x) <{axis = 0 : si64}> : (tensor<*xf32>, tensor<1xf32>) -> tensor<*xf32>
    %q2 = "onnx.Concat"(%x, %q) <{axis = 0 : si64}> : (tensor<1xf32>, tensor<*xf32>) -> tensor<*xf32>
    onnx.Yield %c2, %p2, %q2 : tensor<*xi1>, tensor<*xf32>, tensor<*xf32>
  }) : (tensor<i64>, none, tensor<1xf32>, tensor<1xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  onnx.Return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @a_late_change_is_found
// CHECK-SAME: -> tensor<?xf32>
func.func @a_late_change_is_found(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<*xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %z, %w = "onnx.Loop"(%n, %0, %x, %x, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %p: tensor<*xf32>, %q: tensor<*xf32>, %r: tensor<*xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<*xi1>
    %p2 = "onnx.Neg"(%q) : (tensor<*xf32>) -> tensor<*xf32>
    %q2 = "onnx.Neg"(%r) : (tensor<*xf32>) -> tensor<*xf32>
    %r2 = "onnx.Concat"(%x, %x) <{axis = 0 : si64}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
    onnx.Yield %c2, %p2, %q2, %r2 : tensor<*xi1>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
  }) : (tensor<i64>, none, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  onnx.Return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @a_certain_trip_gives_the_yielded_shape
// CHECK-SAME: -> (tensor<4xf32>, tensor<3x2xf32>)
func.func @a_certain_trip_gives_the_yielded_shape(%x: tensor<2xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %n = onnx.Constant dense<3> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %rows = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<*xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<*xi1>
    %a2 = "onnx.Concat"(%x, %x) <{axis = 0 : si64}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
    %r = "onnx.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
    onnx.Yield %c2, %a2, %r : tensor<*xi1>, tensor<*xf32>, tensor<*xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  onnx.Return %y, %rows : tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @sequence_gains_equal_members
// CHECK: }) : {{.*}} -> !onnx.Seq<tensor<1xf32>>
func.func @sequence_gains_equal_members(%x: tensor<1xf32>, %n: tensor<i64>) -> tensor<*xi64> {
  %e = "onnx.SequenceEmpty"() : () -> !onnx.Seq<tensor<*xf32>>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %s = "onnx.Loop"(%n, %0, %e) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: !onnx.Seq<tensor<1xf32>>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<*xi1>
    %a2 = "onnx.SequenceInsert"(%a, %x) : (!onnx.Seq<tensor<1xf32>>, tensor<1xf32>) -> !onnx.Seq<tensor<1xf32>>
    onnx.Yield %c2, %a2 : tensor<*xi1>, !onnx.Seq<tensor<1xf32>>
  }) : (tensor<i64>, none, !onnx.Seq<tensor<*xf32>>) -> !onnx.Seq<tensor<1xf32>>
  %y = "onnx.SequenceLength"(%s) : (!onnx.Seq<tensor<1xf32>>) -> tensor<*xi64>
  onnx.Return %y : tensor<*xi64>
}

// -----

// CHECK-LABEL: @sequence_gains_members_that_differ
// CHECK: -> (!onnx.Seq<tensor<?xf32>>, tensor<?xf32>)
func.func @sequence_gains_members_that_differ(%x: tensor<1xf32>, %n: tensor<i64>) -> tensor<*xi64> {
  %e = "onnx.SequenceEmpty"() : () -> !onnx.Seq<tensor<*xf32>>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %s, %g = "onnx.Loop"(%n, %0, %e, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: !onnx.Seq<tensor<?xf32>>, %v: tensor<*xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<*xi1>
    %a2 = "onnx.SequenceInsert"(%a, %v) : (!onnx.Seq<tensor<?xf32>>, tensor<*xf32>) -> !onnx.Seq<tensor<?xf32>>
    %v2 = "onnx.Concat"(%v, %x) <{axis = 0 : si64}> : (tensor<*xf32>, tensor<1xf32>) -> tensor<*xf32>
    onnx.Yield %c2, %a2, %v2 : tensor<*xi1>, !onnx.Seq<tensor<?xf32>>, tensor<*xf32>
  }) : (tensor<i64>, none, !onnx.Seq<tensor<*xf32>>, tensor<1xf32>) -> (!onnx.Seq<tensor<?xf32>>, tensor<*xf32>)
  %y = "onnx.SequenceLength"(%s) : (!onnx.Seq<tensor<?xf32>>) -> tensor<*xi64>
  onnx.Return %y : tensor<*xi64>
}

// -----

// CHECK-LABEL: @branches_join_by_axis
// CHECK-SAME: -> tensor<?x3xf32>
func.func @branches_join_by_axis(%x: tensor<2x3xf32>, %c: tensor<i1>) -> tensor<*xf32> {
  %y = "onnx.If"(%c) ({
    %p = "onnx.Concat"(%x, %x) <{axis = 0 : si64}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
    onnx.Yield %p : tensor<*xf32>
  }, {
    %q = "onnx.Neg"(%x) : (tensor<2x3xf32>) -> tensor<*xf32>
    onnx.Yield %q : tensor<*xf32>
  }) : (tensor<i1>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @what_a_branch_learns_stays_inside
// CHECK: "onnx.Relu"{{.*}} -> tensor<?x?xf32>
func.func @what_a_branch_learns_stays_inside(%x: tensor<?x?xf32> {onnx.dim_params = "0:N,1:K"}, %w: tensor<4x2xf32>, %c: tensor<i1>) -> (tensor<*xf32>, tensor<*xf32>) {
  %y = "onnx.If"(%c) ({
    %p = "onnx.MatMul"(%x, %w) : (tensor<?x?xf32>, tensor<4x2xf32>) -> tensor<*xf32>
    onnx.Yield %p : tensor<*xf32>
  }, {
    %q = "onnx.Neg"(%x) : (tensor<?x?xf32>) -> tensor<*xf32>
    onnx.Yield %q : tensor<*xf32>
  }) : (tensor<i1>) -> tensor<*xf32>
  %z = "onnx.Relu"(%x) : (tensor<?x?xf32>) -> tensor<*xf32>
  onnx.Return %y, %z : tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @what_the_graph_learns_is_used
// CHECK: "onnx.Relu"{{.*}} -> tensor<?x4xf32>
func.func @what_the_graph_learns_is_used(%x: tensor<?x?xf32> {onnx.dim_params = "0:N,1:K"}, %w: tensor<4x2xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %y = "onnx.MatMul"(%x, %w) : (tensor<?x?xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  %z = "onnx.Relu"(%x) : (tensor<?x?xf32>) -> tensor<*xf32>
  onnx.Return %y, %z : tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @scan_on_other_axes
// CHECK-SAME: -> (tensor<2x3xf32>, tensor<2x3x5xf32>)
func.func @scan_on_other_axes(%s: tensor<2x3xf32>, %x: tensor<2x5x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %y, %rows = "onnx.Scan"(%s, %x) <{num_scan_inputs = 1 : si64, scan_input_axes = [1], scan_output_axes = [-1]}> ({
  ^bb0(%a: tensor<*xf32>, %e: tensor<*xf32>):
    %a2 = "onnx.Add"(%a, %e) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    %r = "onnx.Neg"(%a2) : (tensor<*xf32>) -> tensor<*xf32>
    onnx.Yield %a2, %r : tensor<*xf32>, tensor<*xf32>
  }) : (tensor<2x3xf32>, tensor<2x5x3xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  onnx.Return %y, %rows : tensor<*xf32>, tensor<*xf32>
}
