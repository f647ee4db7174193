// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @twin_ifs
// CHECK: onnx.If
// CHECK-NOT: onnx.If
// CHECK: onnx.Return
func.func @twin_ifs(%x: tensor<2xf32>, %c: tensor<i1>) -> tensor<2xf32> {
  %u = "onnx.If"(%c) ({
    %a = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %a : tensor<2xf32>
  }, {
    %b = "onnx.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %b : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<2xf32>
  %v = "onnx.If"(%c) ({
    %a_1 = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %a_1 : tensor<2xf32>
  }, {
    %b_1 = "onnx.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %b_1 : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<2xf32>
  %y = "onnx.Add"(%u, %v) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @twin_loops
// CHECK: onnx.Loop
// CHECK-NOT: onnx.Loop
// CHECK: onnx.Return
func.func @twin_loops(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<2xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %u = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %a = "onnx.Sin"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a : tensor<i1>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> tensor<2xf32>
  %w = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i_1: tensor<i64>, %g_1: tensor<i1>, %v_1: tensor<2xf32>):
    %h_1 = "onnx.Identity"(%g_1) : (tensor<i1>) -> tensor<i1>
    %a_1 = "onnx.Sin"(%v_1) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h_1, %a_1 : tensor<i1>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> tensor<2xf32>
  %y = "onnx.Add"(%u, %w) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @different_bodies_stay
// CHECK-COUNT-2: onnx.Loop
func.func @different_bodies_stay(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<2xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %u = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %a = "onnx.Cos"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a : tensor<i1>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> tensor<2xf32>
  %w = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i_1: tensor<i64>, %g_1: tensor<i1>, %v_1: tensor<2xf32>):
    %h_1 = "onnx.Identity"(%g_1) : (tensor<i1>) -> tensor<i1>
    %a_1 = "onnx.Sin"(%v_1) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h_1, %a_1 : tensor<i1>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> tensor<2xf32>
  %y = "onnx.Add"(%u, %w) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @carried_in_step
// CHECK: onnx.Sin
// CHECK-NOT: onnx.Sin
// CHECK: onnx.Return
func.func @carried_in_step(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<2xf32> {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %p, %q = "onnx.Loop"(%n, %0, %x, %x) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>, %w: tensor<2xf32>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %a = "onnx.Sin"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    %d = "onnx.Sin"(%w) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a, %d : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %y = "onnx.Add"(%p, %q) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @carried_that_part_on_the_second_trip
// CHECK-COUNT-2: onnx.Sin
func.func @carried_that_part_on_the_second_trip(%x: tensor<2xf32>, %n: tensor<i64>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %p, %q, %r = "onnx.Loop"(%n, %0, %x, %x, %x) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %u: tensor<2xf32>, %v: tensor<2xf32>, %w: tensor<2xf32>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %a = "onnx.Sin"(%u) : (tensor<2xf32>) -> tensor<2xf32>
    %d = "onnx.Sin"(%w) : (tensor<2xf32>) -> tensor<2xf32>
    %e = "onnx.Cos"(%w) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a, %d, %e : tensor<i1>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  onnx.Return %p, %q : tensor<2xf32>, tensor<2xf32>
}
