// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @while_loop_of_known_trips
// CHECK-NOT: onnx.Less
// CHECK-NOT: onnx.Add
// CHECK-NOT: onnx.Shape
// CHECK: onnx.Return
func.func @while_loop_of_known_trips(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<i64>, tensor<2xi64>) {
  %f = onnx.Constant dense<true> : tensor<i1>
  %z = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %n = onnx.Constant dense<50> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %u, %k, %s = "onnx.Loop"(%0, %f, %x, %z) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>, %j: tensor<i64>):
    %jj = "onnx.Add"(%j, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %h = "onnx.Less"(%jj, %n) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %a = "onnx.Sin"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    %o = "onnx.Cos"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a, %jj, %o : tensor<i1>, tensor<2xf32>, tensor<i64>, tensor<2xf32>
  }) : (none, tensor<i1>, tensor<2xf32>, tensor<i64>) -> (tensor<2xf32>, tensor<i64>, tensor<?x2xf32>)
  %y = "onnx.Shape"(%s) : (tensor<?x2xf32>) -> tensor<2xi64>
  onnx.Return %u, %k, %y : tensor<2xf32>, tensor<i64>, tensor<2xi64>
}

// -----

// CHECK-LABEL: @counting_down_in_steps
// CHECK-NOT: onnx.GreaterOrEqual
// CHECK: onnx.Return
func.func @counting_down_in_steps(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<i64>, tensor<2xi64>) {
  %f = onnx.Constant dense<true> : tensor<i1>
  %z = onnx.Constant dense<100> : tensor<i64>
  %one = onnx.Constant dense<7> : tensor<i64>
  %n = onnx.Constant dense<51> : tensor<i64>
  %0 = "onnx.NoValue"() <{value}> : () -> none
  %u, %k, %s = "onnx.Loop"(%0, %f, %x, %z) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>, %j: tensor<i64>):
    %jj = "onnx.Sub"(%j, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %h = "onnx.GreaterOrEqual"(%j, %n) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %a = "onnx.Sin"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    %o = "onnx.Cos"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a, %jj, %o : tensor<i1>, tensor<2xf32>, tensor<i64>, tensor<2xf32>
  }) : (none, tensor<i1>, tensor<2xf32>, tensor<i64>) -> (tensor<2xf32>, tensor<i64>, tensor<?x2xf32>)
  %y = "onnx.Shape"(%s) : (tensor<?x2xf32>) -> tensor<2xi64>
  onnx.Return %u, %k, %y : tensor<2xf32>, tensor<i64>, tensor<2xi64>
}

// -----

// CHECK-LABEL: @trip_count_ends_it_first
// CHECK: dense<[20, 2]>
func.func @trip_count_ends_it_first(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<i64>, tensor<2xi64>) {
  %f = onnx.Constant dense<true> : tensor<i1>
  %z = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %n = onnx.Constant dense<50> : tensor<i64>
  %m = onnx.Constant dense<20> : tensor<i64>
  %u, %k, %s = "onnx.Loop"(%m, %f, %x, %z) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>, %j: tensor<i64>):
    %jj = "onnx.Add"(%j, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %h = "onnx.Less"(%jj, %n) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %a = "onnx.Sin"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    %o = "onnx.Cos"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a, %jj, %o : tensor<i1>, tensor<2xf32>, tensor<i64>, tensor<2xf32>
  }) : (tensor<i64>, tensor<i1>, tensor<2xf32>, tensor<i64>) -> (tensor<2xf32>, tensor<i64>, tensor<?x2xf32>)
  %y = "onnx.Shape"(%s) : (tensor<?x2xf32>) -> tensor<2xi64>
  onnx.Return %u, %k, %y : tensor<2xf32>, tensor<i64>, tensor<2xi64>
}

// -----

// CHECK-LABEL: @counter_that_moves_away_stays
// CHECK: onnx.Less
func.func @counter_that_moves_away_stays(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<i64>, tensor<2xi64>) {
  %f = onnx.Constant dense<true> : tensor<i1>
  %z = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<-1> : tensor<i64>
  %n = onnx.Constant dense<50> : tensor<i64>
  %m = onnx.Constant dense<20> : tensor<i64>
  %u, %k, %s = "onnx.Loop"(%m, %f, %x, %z) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>, %j: tensor<i64>):
    %jj = "onnx.Add"(%j, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %h = "onnx.Less"(%jj, %n) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %a = "onnx.Sin"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    %o = "onnx.Cos"(%v) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %h, %a, %jj, %o : tensor<i1>, tensor<2xf32>, tensor<i64>, tensor<2xf32>
  }) : (tensor<i64>, tensor<i1>, tensor<2xf32>, tensor<i64>) -> (tensor<2xf32>, tensor<i64>, tensor<?x2xf32>)
  %y = "onnx.Shape"(%s) : (tensor<?x2xf32>) -> tensor<2xi64>
  onnx.Return %u, %k, %y : tensor<2xf32>, tensor<i64>, tensor<2xi64>
}

// -----

// CHECK-LABEL: @own_counter_is_the_loops
// CHECK: onnx.Loop
// CHECK-NOT: onnx.Add
// CHECK: onnx.Cast
// CHECK: onnx.Add
// CHECK-NOT: onnx.Add
// CHECK: onnx.Return
func.func @own_counter_is_the_loops(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<2xf32> {
  %f = onnx.Constant dense<true> : tensor<i1>
  %z = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %u, %k = "onnx.Loop"(%n, %f, %x, %z) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>, %j: tensor<i64>):
    %jj = "onnx.Add"(%j, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %c = "onnx.Cast"(%j) <{to = 1 : si64}> : (tensor<i64>) -> tensor<f32>
    %a = "onnx.Add"(%v, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    onnx.Yield %h, %a, %jj : tensor<i1>, tensor<2xf32>, tensor<i64>
  }) : (tensor<i64>, tensor<i1>, tensor<2xf32>, tensor<i64>) -> (tensor<2xf32>, tensor<i64>)
  onnx.Return %u : tensor<2xf32>
}

// -----

// CHECK-LABEL: @counter_from_one_stays
// CHECK-COUNT-2: onnx.Add
func.func @counter_from_one_stays(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<2xf32> {
  %f = onnx.Constant dense<true> : tensor<i1>
  %z = onnx.Constant dense<1> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %u, %k = "onnx.Loop"(%n, %f, %x, %z) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: tensor<2xf32>, %j: tensor<i64>):
    %jj = "onnx.Add"(%j, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %c = "onnx.Cast"(%j) <{to = 1 : si64}> : (tensor<i64>) -> tensor<f32>
    %a = "onnx.Add"(%v, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    onnx.Yield %h, %a, %jj : tensor<i1>, tensor<2xf32>, tensor<i64>
  }) : (tensor<i64>, tensor<i1>, tensor<2xf32>, tensor<i64>) -> (tensor<2xf32>, tensor<i64>)
  onnx.Return %u : tensor<2xf32>
}

// -----

// CHECK-LABEL: @stacked_sequence
// CHECK-NOT: Sequence
// CHECK: onnx.Return
func.func @stacked_sequence(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<?x2xf32> {
  %f = onnx.Constant dense<true> : tensor<i1>
  %e = "onnx.SequenceEmpty"() : () -> !onnx.Seq<tensor<*xf32>>
  %s = "onnx.Loop"(%n, %f, %e) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: !onnx.Seq<tensor<2xf32>>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %c = "onnx.Cast"(%i) <{to = 1 : si64}> : (tensor<i64>) -> tensor<f32>
    %r = "onnx.Add"(%x, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    %a = "onnx.SequenceInsert"(%v, %r) : (!onnx.Seq<tensor<2xf32>>, tensor<2xf32>) -> !onnx.Seq<tensor<2xf32>>
    onnx.Yield %h, %a : tensor<i1>, !onnx.Seq<tensor<2xf32>>
  }) : (tensor<i64>, tensor<i1>, !onnx.Seq<tensor<*xf32>>) -> !onnx.Seq<tensor<2xf32>>
  %y = "onnx.ConcatFromSequence"(%s) <{axis = 0 : si64, new_axis = 1 : si64}> : (!onnx.Seq<tensor<2xf32>>) -> tensor<?x2xf32>
  onnx.Return %y : tensor<?x2xf32>
}

// -----

// CHECK-LABEL: @joined_sequence_stays
// CHECK: onnx.ConcatFromSequence
func.func @joined_sequence_stays(%x: tensor<2xf32>, %n: tensor<i64>) -> tensor<?xf32> {
  %f = onnx.Constant dense<true> : tensor<i1>
  %e = "onnx.SequenceEmpty"() : () -> !onnx.Seq<tensor<*xf32>>
  %s = "onnx.Loop"(%n, %f, %e) ({
  ^bb0(%i: tensor<i64>, %g: tensor<i1>, %v: !onnx.Seq<tensor<2xf32>>):
    %h = "onnx.Identity"(%g) : (tensor<i1>) -> tensor<i1>
    %c = "onnx.Cast"(%i) <{to = 1 : si64}> : (tensor<i64>) -> tensor<f32>
    %r = "onnx.Add"(%x, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    %a = "onnx.SequenceInsert"(%v, %r) : (!onnx.Seq<tensor<2xf32>>, tensor<2xf32>) -> !onnx.Seq<tensor<2xf32>>
    onnx.Yield %h, %a : tensor<i1>, !onnx.Seq<tensor<2xf32>>
  }) : (tensor<i64>, tensor<i1>, !onnx.Seq<tensor<*xf32>>) -> !onnx.Seq<tensor<2xf32>>
  %y = "onnx.ConcatFromSequence"(%s) <{axis = 0 : si64}> : (!onnx.Seq<tensor<2xf32>>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}
