// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @shapes_decide_the_branch
// CHECK-NEXT: "onnx.Exp"(%x)
// CHECK-NEXT: onnx.Return
func.func @shapes_decide_the_branch(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
  %four = onnx.Constant dense<4> : tensor<1xi64>
  %w = "onnx.Shape"(%x) <{start = 1 : si64}> : (tensor<?x4xf32>) -> tensor<1xi64>
  %wide = "onnx.Equal"(%w, %four) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
  %y = "onnx.If"(%wide) ({
    %p = "onnx.Exp"(%x) : (tensor<?x4xf32>) -> tensor<?x4xf32>
    onnx.Yield %p : tensor<?x4xf32>
  }, {
    %q = "onnx.Neg"(%x) : (tensor<?x4xf32>) -> tensor<?x4xf32>
    onnx.Yield %q : tensor<?x4xf32>
  }) : (tensor<1xi1>) -> tensor<?x4xf32>
  onnx.Return %y : tensor<?x4xf32>
}

// -----

// CHECK-LABEL: @unknown_size_does_not_decide
// CHECK: onnx.If
func.func @unknown_size_does_not_decide(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %one = onnx.Constant dense<1> : tensor<1xi64>
  %n = "onnx.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
  %single = "onnx.Equal"(%n, %one) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
  %y = "onnx.If"(%single) ({
    %p = "onnx.Exp"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %p : tensor<?xf32>
  }, {
    %q = "onnx.Neg"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %q : tensor<?xf32>
  }) : (tensor<1xi1>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @negation_swaps_branches
// CHECK-NEXT: "onnx.If"(%c)
// CHECK-NEXT: onnx.Neg
func.func @negation_swaps_branches(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %c: tensor<i1>) -> tensor<?xf32> {
  %d = "onnx.Not"(%c) : (tensor<i1>) -> tensor<i1>
  %y = "onnx.If"(%d) ({
    %p = "onnx.Exp"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %p : tensor<?xf32>
  }, {
    %q = "onnx.Neg"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %q : tensor<?xf32>
  }) : (tensor<i1>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @unused_and_common_results_go
// CHECK-NOT: onnx.Sin
// CHECK: onnx.Yield %{{\w+}} : tensor<?xf32>
// CHECK: onnx.Return %{{\w+}}, %x
func.func @unused_and_common_results_go(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %c: tensor<i1>) -> (tensor<?xf32>, tensor<?xf32>) {
  %y, %unused, %same = "onnx.If"(%c) ({
    %p = "onnx.Exp"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %p2 = "onnx.Sin"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %p3 = "onnx.Identity"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %p, %p2, %p3 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
  }, {
    %q = "onnx.Neg"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %q2 = "onnx.Cos"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %q3 = "onnx.Identity"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %q, %q2, %q3 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
  }) : (tensor<i1>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>)
  onnx.Return %y, %same : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @common_work_is_hoisted
// CHECK: onnx.Gather
// CHECK-NEXT: onnx.Tanh
// CHECK-NEXT: onnx.If
// CHECK-NOT: onnx.Gather
func.func @common_work_is_hoisted(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}, %c: tensor<i1>) -> tensor<?xf32> {
  %y = "onnx.If"(%c) ({
    %i = onnx.Constant dense<1> : tensor<i64>
    %g = "onnx.Gather"(%x, %i) <{axis = 1 : si64}> : (tensor<?x3xf32>, tensor<i64>) -> tensor<?xf32>
    %t = "onnx.Tanh"(%g) : (tensor<?xf32>) -> tensor<?xf32>
    %p = "onnx.Exp"(%t) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %p : tensor<?xf32>
  }, {
    %j = onnx.Constant dense<1> : tensor<i64>
    %h = "onnx.Gather"(%x, %j) <{axis = 1 : si64}> : (tensor<?x3xf32>, tensor<i64>) -> tensor<?xf32>
    %u = "onnx.Tanh"(%h) : (tensor<?xf32>) -> tensor<?xf32>
    %q = "onnx.Neg"(%u) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %q : tensor<?xf32>
  }) : (tensor<i1>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @different_work_stays_inside
// CHECK-NEXT: onnx.If
// CHECK-COUNT-2: onnx.Gather
func.func @different_work_stays_inside(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %c: tensor<i1>) -> tensor<f32> {
  %y = "onnx.If"(%c) ({
    %i = onnx.Constant dense<0> : tensor<i64>
    %p = "onnx.Gather"(%x, %i) : (tensor<?xf32>, tensor<i64>) -> tensor<f32>
    onnx.Yield %p : tensor<f32>
  }, {
    %j = onnx.Constant dense<2> : tensor<i64>
    %q = "onnx.Gather"(%x, %j) : (tensor<?xf32>, tensor<i64>) -> tensor<f32>
    onnx.Yield %q : tensor<f32>
  }) : (tensor<i1>) -> tensor<f32>
  onnx.Return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @value_of_both_paths_flows_out
// CHECK-NOT: onnx.If
// CHECK: onnx.Constant dense<3>
func.func @value_of_both_paths_flows_out(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}, %c: tensor<i1>) -> tensor<1xi64> {
  %y = "onnx.If"(%c) ({
    %p = "onnx.Concat"(%x, %x) <{axis = 0 : si64}> : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Yield %p : tensor<?x3xf32>
  }, {
    %q = "onnx.Neg"(%x) : (tensor<?x3xf32>) -> tensor<?x3xf32>
    onnx.Yield %q : tensor<?x3xf32>
  }) : (tensor<i1>) -> tensor<?x3xf32>
  %w = "onnx.Shape"(%y) <{start = 1 : si64}> : (tensor<?x3xf32>) -> tensor<1xi64>
  onnx.Return %w : tensor<1xi64>
}

// -----

// CHECK-LABEL: @condition_is_known_inside
// CHECK: onnx.If
// CHECK-NOT: onnx.If
// CHECK-NOT: onnx.Exp
// CHECK: onnx.Return
func.func @condition_is_known_inside(%x: tensor<2xf32>, %c: tensor<i1>) -> tensor<2xf32> {
  %y = "onnx.If"(%c) ({
    %a = "onnx.If"(%c) ({
      %p = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      onnx.Yield %p : tensor<2xf32>
    }, {
      %q = "onnx.Exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      onnx.Yield %q : tensor<2xf32>
    }) : (tensor<i1>) -> tensor<2xf32>
    onnx.Yield %a : tensor<2xf32>
  }, {
    %b = "onnx.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %b : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @other_condition_is_not
// CHECK-COUNT-2: onnx.If
func.func @other_condition_is_not(%x: tensor<2xf32>, %c: tensor<i1>, %d: tensor<i1>) -> tensor<2xf32> {
  %y = "onnx.If"(%c) ({
    %a = "onnx.If"(%d) ({
      %p = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      onnx.Yield %p : tensor<2xf32>
    }, {
      %q = "onnx.Exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      onnx.Yield %q : tensor<2xf32>
    }) : (tensor<i1>) -> tensor<2xf32>
    onnx.Yield %a : tensor<2xf32>
  }, {
    %b = "onnx.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    onnx.Yield %b : tensor<2xf32>
  }) : (tensor<i1>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @flag_is_the_negated_condition
// CHECK-NOT: onnx.If
// CHECK: onnx.Not
func.func @flag_is_the_negated_condition(%c: tensor<i1>) -> tensor<i1> {
  %y = "onnx.If"(%c) ({
    %a = onnx.Constant dense<false> : tensor<i1>
    onnx.Yield %a : tensor<i1>
  }, {
    %b = onnx.Constant dense<true> : tensor<i1>
    onnx.Yield %b : tensor<i1>
  }) : (tensor<i1>) -> tensor<i1>
  onnx.Return %y : tensor<i1>
}

// -----

// CHECK-LABEL: @flag_of_another_shape_stays
// CHECK: onnx.If
func.func @flag_of_another_shape_stays(%c: tensor<1xi1>) -> tensor<i1> {
  %y = "onnx.If"(%c) ({
    %a = onnx.Constant dense<true> : tensor<i1>
    onnx.Yield %a : tensor<i1>
  }, {
    %b = onnx.Constant dense<false> : tensor<i1>
    onnx.Yield %b : tensor<i1>
  }) : (tensor<1xi1>) -> tensor<i1>
  onnx.Return %y : tensor<i1>
}

// -----

// CHECK-LABEL: @choice_of_outer_values_is_where
// CHECK-NEXT: "onnx.Where"(%c, %x, %z)
func.func @choice_of_outer_values_is_where(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:N"}, %c: tensor<i1>) -> tensor<?xf32> {
  %y = "onnx.If"(%c) ({
    %p = "onnx.Identity"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %p : tensor<?xf32>
  }, {
    %q = "onnx.Identity"(%z) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %q : tensor<?xf32>
  }) : (tensor<i1>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @choice_of_other_shapes_stays
// CHECK-NEXT: onnx.If
func.func @choice_of_other_shapes_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<1xf32>, %c: tensor<i1>) -> tensor<?xf32> {
  %y = "onnx.If"(%c) ({
    %p = "onnx.Identity"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Yield %p : tensor<?xf32>
  }, {
    %q = "onnx.Identity"(%z) : (tensor<1xf32>) -> tensor<1xf32>
    onnx.Yield %q : tensor<1xf32>
  }) : (tensor<i1>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}
