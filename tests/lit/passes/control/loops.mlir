// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @rotating_equal_values_are_forwarded
// CHECK: "onnx.Loop"(%n, %{{\w+}}, %x) (
// CHECK: "onnx.Add"(%{{\w+}}, %k)
func.func @rotating_equal_values_are_forwarded(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %k: tensor<?xf32> {onnx.dim_params = "0:N"}, %n: tensor<i64>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %last, %other = "onnx.Loop"(%n, %0, %x, %k, %k) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>, %p: tensor<?xf32>, %q: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %a2 = "onnx.Add"(%a, %p) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %p2 = "onnx.Identity"(%q) : (tensor<?xf32>) -> tensor<?xf32>
    %q2 = "onnx.Identity"(%p) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2, %p2, %q2 : tensor<i1>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>)
  onnx.Return %y, %last : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @rotating_different_values_stay
// CHECK: "onnx.Loop"(%n, %{{\w+}}, %x, %k)
func.func @rotating_different_values_stay(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %k: tensor<?xf32> {onnx.dim_params = "0:N"}, %n: tensor<i64>) -> tensor<?xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %other = "onnx.Loop"(%n, %0, %x, %k) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %p: tensor<?xf32>, %q: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %p2 = "onnx.Identity"(%q) : (tensor<?xf32>) -> tensor<?xf32>
    %q2 = "onnx.Identity"(%p) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %p2, %q2 : tensor<i1>, tensor<?xf32>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @twin_carried_values_merge
// CHECK: %[[Y:\w+]] = "onnx.Loop"(%n, %{{\w+}}, %x) (
// CHECK: onnx.Return %[[Y]], %[[Y]]
func.func @twin_carried_values_merge(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %n: tensor<i64>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %z = "onnx.Loop"(%n, %0, %x, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %p: tensor<?xf32>, %q: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %p2 = "onnx.Add"(%p, %q) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %q2 = "onnx.Identity"(%p2) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %p2, %q2 : tensor<i1>, tensor<?xf32>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  onnx.Return %y, %z : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @equal_updates_from_different_starts_stay
// CHECK: "onnx.Loop"(%n, %{{\w+}}, %x, %k)
func.func @equal_updates_from_different_starts_stay(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %k: tensor<?xf32> {onnx.dim_params = "0:N"}, %n: tensor<i64>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %z = "onnx.Loop"(%n, %0, %x, %k) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %p: tensor<?xf32>, %q: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %p2 = "onnx.Add"(%p, %q) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %q2 = "onnx.Identity"(%p2) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %p2, %q2 : tensor<i1>, tensor<?xf32>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  onnx.Return %y, %z : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @dead_cycle_and_dead_rows_go
// CHECK: "onnx.Loop"(%n, %{{\w+}}, %x) (
// CHECK-NOT: onnx.Cos
// CHECK-NOT: onnx.Exp
func.func @dead_cycle_and_dead_rows_go(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %n: tensor<i64>) -> tensor<?xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %u, %y, %w, %rows = "onnx.Loop"(%n, %0, %x, %x, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %p: tensor<?xf32>, %a: tensor<?xf32>, %q: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %p2 = "onnx.Cos"(%q) : (tensor<?xf32>) -> tensor<?xf32>
    %a2 = "onnx.Sin"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    %q2 = "onnx.Mul"(%p, %a) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %row = "onnx.Exp"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %p2, %a2, %q2, %row : tensor<i1>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?x?xf32>)
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @value_that_ends_the_loop_stays
// CHECK: onnx.Less
func.func @value_that_ends_the_loop_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %n: tensor<i64>) -> tensor<?xf32> {
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %go = onnx.Constant dense<true> : tensor<i1>
  %k, %y = "onnx.Loop"(%n, %go, %zero, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %t: tensor<f32>, %a: tensor<?xf32>):
    %t2 = "onnx.Add"(%t, %one) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %c2 = "onnx.Less"(%t2, %two) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %a2 = "onnx.Sin"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %t2, %a2 : tensor<i1>, tensor<f32>, tensor<?xf32>
  }) : (tensor<i64>, tensor<i1>, tensor<f32>, tensor<?xf32>) -> (tensor<f32>, tensor<?xf32>)
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @unread_scan_input_goes
// CHECK: "onnx.Scan"(%s, %z) <{num_scan_inputs = 1 : si64, scan_input_axes = [1], scan_input_directions = [1]}>
func.func @unread_scan_input_goes(%s: tensor<2xf32>, %x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %z: tensor<2x?xf32> {onnx.dim_params = "1:N"}) -> tensor<2xf32> {
  %y, %rows = "onnx.Scan"(%s, %x, %z) <{num_scan_inputs = 2 : si64, scan_input_axes = [0, 1], scan_input_directions = [0, 1]}> ({
  ^bb0(%a: tensor<2xf32>, %p: tensor<2xf32>, %q: tensor<2xf32>):
    %t = "onnx.Tanh"(%a) : (tensor<2xf32>) -> tensor<2xf32>
    %a2 = "onnx.Sub"(%q, %t) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %row = "onnx.Neg"(%p) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %a2, %row : tensor<2xf32>, tensor<2xf32>
  }) : (tensor<2xf32>, tensor<?x2xf32>, tensor<2x?xf32>) -> (tensor<2xf32>, tensor<?x2xf32>)
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @safe_invariant_work_is_hoisted
// CHECK: onnx.Exp
// CHECK: onnx.Loop
func.func @safe_invariant_work_is_hoisted(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %k: tensor<?xf32> {onnx.dim_params = "0:N"}, %n: tensor<i64>) -> tensor<?xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %e = "onnx.Exp"(%k) : (tensor<?xf32>) -> tensor<?xf32>
    %t = "onnx.Sin"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    %a2 = "onnx.Add"(%t, %e) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2 : tensor<i1>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @work_that_may_fail_stays_in_a_loop_that_may_not_run
// CHECK: onnx.Loop
// CHECK: onnx.Gather
func.func @work_that_may_fail_stays_in_a_loop_that_may_not_run(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %n: tensor<i64>) -> tensor<?xf32> {
  %two = onnx.Constant dense<2> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %e = "onnx.Gather"(%x, %two) : (tensor<?xf32>, tensor<i64>) -> tensor<f32>
    %t = "onnx.Sin"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    %a2 = "onnx.Add"(%t, %e) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2 : tensor<i1>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @work_that_may_fail_leaves_a_loop_that_runs
// CHECK: onnx.Gather
// CHECK: onnx.Loop
func.func @work_that_may_fail_leaves_a_loop_that_runs(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %two = onnx.Constant dense<2> : tensor<i64>
  %n = onnx.Constant dense<40> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %e = "onnx.Gather"(%x, %two) : (tensor<?xf32>, tensor<i64>) -> tensor<f32>
    %t = "onnx.Sin"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    %a2 = "onnx.Add"(%t, %e) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2 : tensor<i1>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @shape_of_a_growing_value_is_not_folded
// CHECK: onnx.Loop
// CHECK: onnx.Shape
// CHECK: -> (tensor<?xf32>, tensor<?x1xi64>)
func.func @shape_of_a_growing_value_is_not_folded(%x: tensor<2xf32>, %n: tensor<i64>) -> (tensor<?xf32>, tensor<?x1xi64>) {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %sizes = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %s = "onnx.Shape"(%a) : (tensor<?xf32>) -> tensor<1xi64>
    %a2 = "onnx.Concat"(%a, %x) <{axis = 0 : si64}> : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2, %s : tensor<i1>, tensor<?xf32>, tensor<1xi64>
  }) : (tensor<i64>, none, tensor<2xf32>) -> (tensor<?xf32>, tensor<?x1xi64>)
  onnx.Return %y, %sizes : tensor<?xf32>, tensor<?x1xi64>
}

// -----

// CHECK-LABEL: @invariant_result
// CHECK-NOT: onnx.Loop
// CHECK: onnx.Return
func.func @invariant_result(%x: tensor<2xf32>) -> tensor<2xf32> {
  %n = onnx.Constant dense<30> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %a = "onnx.Sin"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a : tensor<i1>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @invariant_result_of_a_loop_that_may_not_run
// CHECK: onnx.Loop
func.func @invariant_result_of_a_loop_that_may_not_run(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<2xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %a = "onnx.Sin"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a : tensor<i1>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}
