// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @no_trips
// CHECK-NEXT: onnx.Constant dense<> : tensor<0x2xf32>
// CHECK-NEXT: onnx.Return %x
func.func @no_trips(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<0x2xf32>) {
  %n = onnx.Constant dense<0> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %rows = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<2xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %a2 = "onnx.Exp"(%a) : (tensor<2xf32>) -> tensor<2xf32>
    %r = "onnx.Neg"(%a) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %c2, %a2, %r : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> (tensor<2xf32>, tensor<0x2xf32>)
  onnx.Return %y, %rows : tensor<2xf32>, tensor<0x2xf32>
}

// -----

// CHECK-LABEL: @no_trips_with_rows_of_unknown_shape
// CHECK: onnx.Loop
func.func @no_trips_with_rows_of_unknown_shape(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<0x?xf32> {
  %n = onnx.Constant dense<0> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %rows = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %a2 = "onnx.Exp"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    %r = "onnx.Neg"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2, %r : tensor<i1>, tensor<?xf32>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>) -> (tensor<?xf32>, tensor<0x?xf32>)
  onnx.Return %rows : tensor<0x?xf32>
}

// -----

// CHECK-LABEL: @constant_loop_is_evaluated
// CHECK-NOT: onnx.Loop
// CHECK-DAG: dense<64> : tensor<i64>
// CHECK-DAG: dense<[1, 4, 16]>
func.func @constant_loop_is_evaluated() -> (tensor<i64>, tensor<?xi64>) {
  %one = onnx.Constant dense<1> : tensor<i64>
  %four = onnx.Constant dense<4> : tensor<i64>
  %limit = onnx.Constant dense<50> : tensor<i64>
  %go = onnx.Constant dense<true> : tensor<i1>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %rows = "onnx.Loop"(%0, %go, %one) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<i64>):
    %a2 = "onnx.Mul"(%a, %four) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %c2 = "onnx.Less"(%a2, %limit) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %r = "onnx.Identity"(%a) : (tensor<i64>) -> tensor<i64>
    onnx.Yield %c2, %a2, %r : tensor<i1>, tensor<i64>, tensor<i64>
  }) : (none, tensor<i1>, tensor<i64>) -> (tensor<i64>, tensor<?xi64>)
  onnx.Return %y, %rows : tensor<i64>, tensor<?xi64>
}

// -----

// CHECK-LABEL: @constant_scan_is_evaluated
// CHECK-NOT: onnx.Scan
// CHECK: dense<[6, 5, 3]>
func.func @constant_scan_is_evaluated() -> tensor<3xi64> {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %xs = onnx.Constant dense<[1, 2, 3]> : tensor<3xi64>
  %y, %rows = "onnx.Scan"(%zero, %xs) <{num_scan_inputs = 1 : si64, scan_input_directions = [1], scan_output_directions = [1]}> ({
  ^bb0(%a: tensor<i64>, %e: tensor<i64>):
    %a2 = "onnx.Add"(%a, %e) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %r = "onnx.Identity"(%a2) : (tensor<i64>) -> tensor<i64>
    onnx.Yield %a2, %r : tensor<i64>, tensor<i64>
  }) : (tensor<i64>, tensor<3xi64>) -> (tensor<i64>, tensor<3xi64>)
  onnx.Return %rows : tensor<3xi64>
}

// -----

// CHECK-LABEL: @long_constant_loop_stays
// CHECK: onnx.Loop
func.func @long_constant_loop_stays() -> tensor<f32> {
  %n = onnx.Constant dense<100000> : tensor<i64>
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %one) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<f32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %a2 = "onnx.Sin"(%a) : (tensor<f32>) -> tensor<f32>
    onnx.Yield %c2, %a2 : tensor<i1>, tensor<f32>
  }) : (tensor<i64>, none, tensor<f32>) -> tensor<f32>
  onnx.Return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @one_trip_is_inlined
// CHECK-NOT: onnx.Loop
// CHECK: onnx.Unsqueeze
func.func @one_trip_is_inlined(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> (tensor<?xf32>, tensor<1x?xf32>) {
  %n = onnx.Constant dense<1> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y, %rows = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %a2 = "onnx.Exp"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    %r = "onnx.Tanh"(%a2) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2, %r : tensor<i1>, tensor<?xf32>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>) -> (tensor<?xf32>, tensor<1x?xf32>)
  onnx.Return %y, %rows : tensor<?xf32>, tensor<1x?xf32>
}

// -----

// CHECK-LABEL: @one_trip_at_most_stays
// CHECK: onnx.Loop
func.func @one_trip_at_most_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %go: tensor<i1>) -> tensor<?xf32> {
  %n = onnx.Constant dense<1> : tensor<i64>
  %y = "onnx.Loop"(%n, %go, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %a2 = "onnx.Exp"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2 : tensor<i1>, tensor<?xf32>
  }) : (tensor<i64>, tensor<i1>, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @counter_arithmetic_folds_in_the_copies
// CHECK-NOT: onnx.Loop
// CHECK-COUNT-3: onnx.Pow
func.func @counter_arithmetic_folds_in_the_copies(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %n = onnx.Constant dense<3> : tensor<i64>
  %three = onnx.Constant dense<3> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %j = "onnx.Add"(%i, %three) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %f = "onnx.Cast"(%j) <{to = 1 : si64}> : (tensor<i64>) -> tensor<f32>
    %a2 = "onnx.Pow"(%a, %f) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2 : tensor<i1>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @scan_of_one_row_is_inlined
// CHECK-NOT: onnx.Scan
func.func @scan_of_one_row_is_inlined(%s: tensor<?xf32> {onnx.dim_params = "0:N"}, %x: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> (tensor<?xf32>, tensor<?x1xf32>) {
  %y, %rows = "onnx.Scan"(%s, %x) <{num_scan_inputs = 1 : si64, scan_input_axes = [1], scan_output_axes = [-1]}> ({
  ^bb0(%a: tensor<?xf32>, %e: tensor<?xf32>):
    %a2 = "onnx.Add"(%a, %e) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %r = "onnx.Tanh"(%a2) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %a2, %r : tensor<?xf32>, tensor<?xf32>
  }) : (tensor<?xf32>, tensor<?x1xf32>) -> (tensor<?xf32>, tensor<?x1xf32>)
  onnx.Return %y, %rows : tensor<?xf32>, tensor<?x1xf32>
}

// -----

// CHECK-LABEL: @copies_that_would_be_larger_are_not_made
// CHECK: onnx.Loop
func.func @copies_that_would_be_larger_are_not_made(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %n = onnx.Constant dense<5> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %a: tensor<?xf32>):
    %c2 = "onnx.Identity"(%c) : (tensor<i1>) -> tensor<i1>
    %t = "onnx.Sin"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    %a2 = "onnx.Exp"(%t) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %c2, %a2 : tensor<i1>, tensor<?xf32>
  }) : (tensor<i64>, none, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @seeded_draws_are_not_copied
// CHECK: onnx.Loop
func.func @seeded_draws_are_not_copied(%x: tensor<2xf32>) -> tensor<2xf32> {
  %n = onnx.Constant dense<2> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %y = "onnx.Loop"(%n, %0, %x) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %m = "onnx.RandomUniform"() <{shape = [2], seed = 1.000000e+00 : f32}> : () -> tensor<2xf32>
    %a = "onnx.Add"(%m, %v) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a : tensor<i1>, tensor<2xf32>
  }) : (tensor<i64>, none, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}
