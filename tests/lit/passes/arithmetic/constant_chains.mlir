// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @integer_terms
// CHECK-NEXT: "onnx.Add"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @integer_terms(%x: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %c0 = onnx.Constant dense<3> : tensor<i64>
    %c1 = onnx.Constant dense<5> : tensor<i64>
    %a = "onnx.Add"(%c0, %x) : (tensor<i64>, tensor<?xi64>) -> tensor<?xi64>
    %y = "onnx.Sub"(%a, %c1) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @scattered_terms
// CHECK-NEXT: "onnx.Abs"
// CHECK-NEXT: "onnx.Add"(%x, %z)
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @scattered_terms(%x: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %z = "onnx.Abs"(%x) : (tensor<?xi64>) -> tensor<?xi64>
    %c0 = onnx.Constant dense<3> : tensor<i64>
    %c1 = onnx.Constant dense<5> : tensor<i64>
    %a = "onnx.Add"(%c0, %x) : (tensor<i64>, tensor<?xi64>) -> tensor<?xi64>
    %b = "onnx.Add"(%z, %c1) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %y = "onnx.Add"(%a, %b) : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @shared_term_stays
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @shared_term_stays(%x: tensor<?xi64> {onnx.dim_params = "0:N"}, %z: tensor<?xi64> {onnx.dim_params = "0:N"}) -> (tensor<?xi64>, tensor<?xi64>) {
    %c0 = onnx.Constant dense<3> : tensor<i64>
    %c1 = onnx.Constant dense<5> : tensor<i64>
    %y1 = "onnx.Add"(%c0, %x) : (tensor<i64>, tensor<?xi64>) -> tensor<?xi64>
    %b = "onnx.Add"(%z, %c1) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %y2 = "onnx.Add"(%y1, %b) : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
    onnx.Return %y1, %y2 : tensor<?xi64>, tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @integer_quotient_stays
// CHECK-NEXT: "onnx.Div"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @integer_quotient_stays(%x: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %c0 = onnx.Constant dense<3> : tensor<i64>
    %c1 = onnx.Constant dense<6> : tensor<i64>
    %a = "onnx.Div"(%x, %c0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %y = "onnx.Mul"(%a, %c1) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @terms
// CHECK-NEXT: "onnx.Add"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @terms(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
    %c0 = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
    %c1 = onnx.Constant dense<0.25> : tensor<f32>
    %a = "onnx.Add"(%x, %c0) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
    %y = "onnx.Sub"(%a, %c1) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
    onnx.Return %y : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @epsilon_stays
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @epsilon_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<1.0> : tensor<f32>
    %c1 = onnx.Constant dense<1.0e-12> : tensor<f32>
    %a = "onnx.Add"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %y = "onnx.Add"(%a, %c1) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @rounding_by_a_large_term_stays
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @rounding_by_a_large_term_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<12582912.0> : tensor<f32>
    %a = "onnx.Add"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %y = "onnx.Sub"(%a, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @factors
// CHECK-NEXT: "onnx.Mul"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @factors(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<3.0> : tensor<f32>
    %c1 = onnx.Constant dense<5.0> : tensor<f32>
    %a = "onnx.Mul"(%c0, %x) : (tensor<f32>, tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Div"(%a, %c1) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @factors_that_overflow
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @factors_that_overflow(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<1.0e+30> : tensor<f32>
    %a = "onnx.Mul"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %y = "onnx.Mul"(%a, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @constants_would_grow
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: "onnx.Mul"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @constants_would_grow(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %c0 = onnx.Constant dense<[2.0, 3.0]> : tensor<2xf32>
    %c1 = onnx.Constant dense<[[4.0], [5.0]]> : tensor<2x1xf32>
    %a = "onnx.Mul"(%x, %c0) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
    %y = "onnx.Mul"(%a, %c1) : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
    onnx.Return %y : tensor<2x2xf32>
  }
}

// -----

// CHECK-LABEL: @around_a_term
// CHECK-NEXT: "onnx.Mul"(%x,
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @around_a_term(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<3.0> : tensor<f32>
    %c1 = onnx.Constant dense<2.0> : tensor<f32>
    %c2 = onnx.Constant dense<5.0> : tensor<f32>
    %a = "onnx.Mul"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %b = "onnx.Sub"(%a, %c1) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %y = "onnx.Div"(%b, %c2) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @factors_before_rounding_stay
// CHECK: onnx.Mul
// CHECK: onnx.Div
func.func @factors_before_rounding_stay(%x: tensor<200xf32>) -> tensor<200xi64> {
  %a = onnx.Constant dense<10.0> : tensor<f32>
  %b = onnx.Constant dense<41.0> : tensor<f32>
  %m = "onnx.Mul"(%x, %a) : (tensor<200xf32>, tensor<f32>) -> tensor<200xf32>
  %d = "onnx.Div"(%m, %b) : (tensor<200xf32>, tensor<f32>) -> tensor<200xf32>
  %y = "onnx.Cast"(%d) <{to = 7 : si64}> : (tensor<200xf32>) -> tensor<200xi64>
  onnx.Return %y : tensor<200xi64>
}
