// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @floor_division_of_indices
// CHECK-NEXT: "onnx.NonZero"
// CHECK-NEXT: "onnx.Div"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @floor_division_of_indices(%m: tensor<?xi1> {onnx.dim_params = "0:N"}) -> tensor<1x?xi64> {
    %c0 = onnx.Constant dense<3> : tensor<i64>
    %c1 = onnx.Constant dense<0> : tensor<i64>
    %c2 = onnx.Constant dense<1> : tensor<i64>
    %i = "onnx.NonZero"(%m) : (tensor<?xi1>) -> tensor<1x?xi64>
    %q = "onnx.Div"(%i, %c0) : (tensor<1x?xi64>, tensor<i64>) -> tensor<1x?xi64>
    %a = "onnx.Less"(%i, %c1) : (tensor<1x?xi64>, tensor<i64>) -> tensor<1x?xi1>
    %r = "onnx.Mod"(%i, %c0) : (tensor<1x?xi64>, tensor<i64>) -> tensor<1x?xi64>
    %e = "onnx.Equal"(%r, %c1) : (tensor<1x?xi64>, tensor<i64>) -> tensor<1x?xi1>
    %n = "onnx.Not"(%e) : (tensor<1x?xi1>) -> tensor<1x?xi1>
    %c = "onnx.And"(%a, %n) : (tensor<1x?xi1>, tensor<1x?xi1>) -> tensor<1x?xi1>
    %p = "onnx.Sub"(%q, %c2) : (tensor<1x?xi64>, tensor<i64>) -> tensor<1x?xi64>
    %y = "onnx.Where"(%c, %p, %q) : (tensor<1x?xi1>, tensor<1x?xi64>, tensor<1x?xi64>) -> tensor<1x?xi64>
    onnx.Return %y : tensor<1x?xi64>
  }
}

// -----

// CHECK-LABEL: @floor_division_of_anything
// CHECK-NEXT: "onnx.Div"
// CHECK-NEXT: "onnx.Less"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: "onnx.Where"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @floor_division_of_anything(%i: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %c0 = onnx.Constant dense<3> : tensor<i64>
    %c1 = onnx.Constant dense<0> : tensor<i64>
    %c2 = onnx.Constant dense<1> : tensor<i64>
    %q = "onnx.Div"(%i, %c0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %a = "onnx.Less"(%i, %c1) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi1>
    %p = "onnx.Sub"(%q, %c2) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %y = "onnx.Where"(%a, %p, %q) : (tensor<?xi1>, tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @integer_times_zero
// CHECK-NEXT: onnx.Return %
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @integer_times_zero(%i: tensor<100xi64>) -> tensor<100xi64> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %y = "onnx.Mul"(%i, %c0) : (tensor<100xi64>, tensor<i64>) -> tensor<100xi64>
    onnx.Return %y : tensor<100xi64>
  }
}

// -----

// CHECK-LABEL: @known_side_must_broadcast
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @known_side_must_broadcast(%x: tensor<1xf32>, %z: tensor<3xf32>) -> tensor<3xf32> {
    %c0 = onnx.Constant dense<true> : tensor<i1>
    %y = "onnx.Where"(%c0, %x, %z) : (tensor<i1>, tensor<1xf32>, tensor<3xf32>) -> tensor<3xf32>
    onnx.Return %y : tensor<3xf32>
  }
}

// -----

// CHECK-LABEL: @negated_condition
// CHECK-NEXT: "onnx.Where"(%c, %z, %x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @negated_condition(%c: tensor<?xi1> {onnx.dim_params = "0:N"}, %x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %n = "onnx.Not"(%c) : (tensor<?xi1>) -> tensor<?xi1>
    %y = "onnx.Where"(%n, %x, %z) : (tensor<?xi1>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @ones_and_zeros
// CHECK-NEXT: "onnx.Cast"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @ones_and_zeros(%c: tensor<?xi1> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %c0 = onnx.Constant dense<1> : tensor<i64>
    %c1 = onnx.Constant dense<0> : tensor<i64>
    %y = "onnx.Where"(%c, %c0, %c1) : (tensor<?xi1>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @zeros_and_ones
// CHECK-NEXT: "onnx.Where"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @zeros_and_ones(%c: tensor<?xi1> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %c1 = onnx.Constant dense<1> : tensor<i64>
    %y = "onnx.Where"(%c, %c0, %c1) : (tensor<?xi1>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @with_itself
// CHECK-NEXT: onnx.Return %c
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @with_itself(%c: tensor<?xi1> {onnx.dim_params = "0:N"}) -> tensor<?xi1> {
    %y = "onnx.Or"(%c, %c) : (tensor<?xi1>, tensor<?xi1>) -> tensor<?xi1>
    onnx.Return %y : tensor<?xi1>
  }
}

// -----

// CHECK-LABEL: @not_less
// CHECK-NEXT: "onnx.GreaterOrEqual"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @not_less(%a: tensor<?xi64> {onnx.dim_params = "0:N"}, %b: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi1> {
    %c = "onnx.Less"(%a, %b) : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi1>
    %y = "onnx.Not"(%c) : (tensor<?xi1>) -> tensor<?xi1>
    onnx.Return %y : tensor<?xi1>
  }
}

// -----

// CHECK-LABEL: @floats_may_be_nan
// CHECK-NEXT: "onnx.Less"
// CHECK-NEXT: "onnx.Not"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @floats_may_be_nan(%a: tensor<?xf32> {onnx.dim_params = "0:N"}, %b: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xi1> {
    %c = "onnx.Less"(%a, %b) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
    %y = "onnx.Not"(%c) : (tensor<?xi1>) -> tensor<?xi1>
    onnx.Return %y : tensor<?xi1>
  }
}

// -----

// CHECK-LABEL: @old_opset_has_no_opposite
// CHECK-NEXT: "onnx.Less"
// CHECK-NEXT: "onnx.Not"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 11 : si64}} {
  func.func @old_opset_has_no_opposite(%a: tensor<?xi64> {onnx.dim_params = "0:N"}, %b: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi1> {
    %c = "onnx.Less"(%a, %b) : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi1>
    %y = "onnx.Not"(%c) : (tensor<?xi1>) -> tensor<?xi1>
    onnx.Return %y : tensor<?xi1>
  }
}

// -----

// CHECK-LABEL: @mask_is_zero
// CHECK-NEXT: "onnx.Not"(%c)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @mask_is_zero(%c: tensor<?xi1> {onnx.dim_params = "0:N"}) -> tensor<?xi1> {
    %c0 = onnx.Constant dense<0.0> : tensor<f32>
    %a = "onnx.Cast"(%c) <{to = 1 : si64}> : (tensor<?xi1>) -> tensor<?xf32>
    %y = "onnx.Equal"(%a, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xi1>
    onnx.Return %y : tensor<?xi1>
  }
}
