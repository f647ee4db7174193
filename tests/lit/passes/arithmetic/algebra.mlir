// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @neutral_operands
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @neutral_operands(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<1.0> : tensor<f32>
    %c1 = onnx.Constant dense<0.0> : tensor<f32>
    %a = "onnx.Mul"(%c0, %x) : (tensor<f32>, tensor<?xf32>) -> tensor<?xf32>
    %b = "onnx.Div"(%a, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %c = "onnx.Pow"(%b, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %y = "onnx.Sub"(%c, %c1) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @neutral_on_the_wrong_side
// CHECK-NEXT: "onnx.Div"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @neutral_on_the_wrong_side(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<1.0> : tensor<f32>
    %c1 = onnx.Constant dense<0.0> : tensor<f32>
    %a = "onnx.Div"(%c0, %x) : (tensor<f32>, tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Sub"(%c1, %a) : (tensor<f32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @ones_that_broadcast
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @ones_that_broadcast(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<2x?xf32> {
    %c0 = onnx.Constant dense<1.0> : tensor<2x1xf32>
    %y = "onnx.Mul"(%x, %c0) : (tensor<?xf32>, tensor<2x1xf32>) -> tensor<2x?xf32>
    onnx.Return %y : tensor<2x?xf32>
  }
}

// -----

// CHECK-LABEL: @added_zeros
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @added_zeros(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
    %s = "onnx.Shape"(%x) : (tensor<?x2xf32>) -> tensor<2xi64>
    %z = "onnx.ConstantOfShape"(%s) : (tensor<2xi64>) -> tensor<?x2xf32>
    %y = "onnx.Add"(%z, %x) : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
    onnx.Return %y : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @float_times_zero_may_be_nan
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @float_times_zero_may_be_nan(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0.0> : tensor<f32>
    %y = "onnx.Mul"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @zeroth_power
// CHECK-NEXT: onnx.Return %
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @zeroth_power(%x: tensor<3xf32>) -> tensor<3xf32> {
    %c0 = onnx.Constant dense<0.0> : tensor<f32>
    %y = "onnx.Pow"(%x, %c0) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
    onnx.Return %y : tensor<3xf32>
  }
}

// -----

// CHECK-LABEL: @zeroth_power_of_unknown_size
// CHECK-NEXT: "onnx.Pow"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @zeroth_power_of_unknown_size(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0.0> : tensor<f32>
    %y = "onnx.Pow"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @and_true
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @and_true(%x: tensor<?xi1> {onnx.dim_params = "0:N"}) -> tensor<?xi1> {
    %c0 = onnx.Constant dense<true> : tensor<i1>
    %y = "onnx.And"(%c0, %x) : (tensor<i1>, tensor<?xi1>) -> tensor<?xi1>
    onnx.Return %y : tensor<?xi1>
  }
}

// -----

// CHECK-LABEL: @sum_of_one
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @sum_of_one(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %y = "onnx.Sum"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @negations
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @negations(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Neg"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Neg"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @already_whole
// CHECK-NEXT: "onnx.Ceil"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @already_whole(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Ceil"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Floor"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @sign_of_whole_stays
// CHECK-NEXT: "onnx.Ceil"
// CHECK-NEXT: "onnx.Sign"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @sign_of_whole_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Ceil"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Sign"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @added_negation
// CHECK-NEXT: "onnx.Sub"(%x, %z)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @added_negation(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Neg"(%z) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Add"(%a, %x) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @negated_minuend_stays
// CHECK-NEXT: "onnx.Neg"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @negated_minuend_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Neg"(%z) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Sub"(%a, %x) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @reciprocal
// CHECK-NEXT: "onnx.Div"(%x, %z)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @reciprocal(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Reciprocal"(%z) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Mul"(%a, %x) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @integer_reciprocal_stays
// CHECK-NEXT: "onnx.Max"
// CHECK-NEXT: "onnx.Div"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @integer_reciprocal_stays(%x: tensor<?xi64> {onnx.dim_params = "0:N"}, %z: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %c0 = onnx.Constant dense<1> : tensor<i64>
    %p = "onnx.Max"(%z, %c0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %a = "onnx.Div"(%c0, %p) : (tensor<i64>, tensor<?xi64>) -> tensor<?xi64>
    %y = "onnx.Mul"(%a, %x) : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @zero_before_a_division_stays
// CHECK: onnx.Add
func.func @zero_before_a_division_stays(%x: tensor<20xf32>) -> tensor<20xf32> {
  %z = onnx.Constant dense<0.0> : tensor<f32>
  %a = "onnx.Add"(%x, %z) : (tensor<20xf32>, tensor<f32>) -> tensor<20xf32>
  %y = "onnx.Reciprocal"(%a) : (tensor<20xf32>) -> tensor<20xf32>
  onnx.Return %y : tensor<20xf32>
}

// -----

// CHECK-LABEL: @reciprocal_before_rounding_stays
// CHECK: onnx.Reciprocal
func.func @reciprocal_before_rounding_stays(%x: tensor<200xf32>) -> tensor<200xf32> {
  %r = "onnx.Reciprocal"(%x) : (tensor<200xf32>) -> tensor<200xf32>
  %d = "onnx.Mul"(%x, %r) : (tensor<200xf32>, tensor<200xf32>) -> tensor<200xf32>
  %y = "onnx.Floor"(%d) : (tensor<200xf32>) -> tensor<200xf32>
  onnx.Return %y : tensor<200xf32>
}
