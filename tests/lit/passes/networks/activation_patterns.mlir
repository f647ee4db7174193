// RUN: xonnx-opt %s -O --recompose-onnx --split-input-file | filecheck %s

// CHECK-LABEL: @hard_swish
// CHECK-NEXT: "onnx.HardSwish"(%x)
// CHECK-NEXT: onnx.Return
func.func @hard_swish(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}) -> tensor<?x8xf32> {
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  %three = onnx.Constant dense<3.0> : tensor<f32>
  %six = onnx.Constant dense<6.0> : tensor<f32>
  %a = "onnx.Add"(%x, %three) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %c = "onnx.Clip"(%a, %zero, %six) : (tensor<?x8xf32>, tensor<f32>, tensor<f32>) -> tensor<?x8xf32>
  %p = "onnx.Mul"(%x, %c) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  %y = "onnx.Div"(%p, %six) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  onnx.Return %y : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @before_opset_14_it_is_a_hard_sigmoid
// CHECK-NEXT: "onnx.HardSigmoid"(%x)
// CHECK-NEXT: onnx.Mul
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 12 : si64}} {
  func.func @before_opset_14_it_is_a_hard_sigmoid(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}) -> tensor<?x8xf32> {
    %zero = onnx.Constant dense<0.0> : tensor<f32>
    %three = onnx.Constant dense<3.0> : tensor<f32>
    %six = onnx.Constant dense<6.0> : tensor<f32>
    %a = "onnx.Add"(%x, %three) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
    %c = "onnx.Clip"(%a, %zero, %six) : (tensor<?x8xf32>, tensor<f32>, tensor<f32>) -> tensor<?x8xf32>
    %p = "onnx.Mul"(%x, %c) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
    %y = "onnx.Div"(%p, %six) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
    onnx.Return %y : tensor<?x8xf32>
  }
}

// -----

// CHECK-LABEL: @other_divisor_stays
// CHECK: onnx.Clip
func.func @other_divisor_stays(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}) -> tensor<?x8xf32> {
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  %three = onnx.Constant dense<3.0> : tensor<f32>
  %six = onnx.Constant dense<6.0> : tensor<f32>
  %a = "onnx.Add"(%x, %three) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %c = "onnx.Clip"(%a, %zero, %six) : (tensor<?x8xf32>, tensor<f32>, tensor<f32>) -> tensor<?x8xf32>
  %y = "onnx.Div"(%c, %three) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  onnx.Return %y : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @gate_of_another_value_stays
// CHECK: onnx.HardSigmoid
func.func @gate_of_another_value_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %g = "onnx.HardSigmoid"(%z) <{alpha = 0.166666672 : f32}> : (tensor<?xf32>) -> tensor<?xf32>
  %y = "onnx.Mul"(%x, %g) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @swish
// CHECK-NEXT: "onnx.Swish"(%x)
builtin.module attributes {onnx.opsets = {"" = 24 : si64}} {
  func.func @swish(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %g = "onnx.Sigmoid"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Mul"(%g, %x) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @mish
// CHECK-NEXT: "onnx.Mish"(%x)
func.func @mish(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %s = "onnx.Softplus"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %g = "onnx.Tanh"(%s) : (tensor<?xf32>) -> tensor<?xf32>
  %y = "onnx.Mul"(%x, %g) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @exact_gelu
// CHECK-NEXT: "onnx.Gelu"(%x) :
// CHECK-NEXT: onnx.Return
func.func @exact_gelu(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}) -> tensor<?x8xf32> {
  %root = onnx.Constant dense<1.4142135> : tensor<f32>
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %half = onnx.Constant dense<0.5> : tensor<f32>
  %d = "onnx.Div"(%x, %root) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %e = "onnx.Erf"(%d) : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %g = "onnx.Add"(%e, %one) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %p = "onnx.Mul"(%x, %g) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  %y = "onnx.Mul"(%p, %half) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  onnx.Return %y : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @approximate_gelu
// CHECK-NEXT: "onnx.Gelu"(%x) <{approximate = "tanh"}>
// CHECK-NEXT: onnx.Return
func.func @approximate_gelu(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}) -> tensor<?x8xf32> {
  %root = onnx.Constant dense<1.4142135> : tensor<f32>
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %half = onnx.Constant dense<0.5> : tensor<f32>
  %three = onnx.Constant dense<3.0> : tensor<f32>
  %k = onnx.Constant dense<0.044715> : tensor<f32>
  %r = onnx.Constant dense<0.7978846> : tensor<f32>
  %h = "onnx.Mul"(%x, %half) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %c = "onnx.Pow"(%x, %three) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %d = "onnx.Mul"(%c, %k) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %s = "onnx.Add"(%x, %d) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  %u = "onnx.Mul"(%s, %r) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %t = "onnx.Tanh"(%u) : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %g = "onnx.Add"(%t, %one) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %y = "onnx.Mul"(%h, %g) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  onnx.Return %y : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @almost_gelu_stays
// CHECK: onnx.Erf
func.func @almost_gelu_stays(%x: tensor<?x8xf32> {onnx.dim_params = "0:N"}) -> tensor<?x8xf32> {
  %root = onnx.Constant dense<1.41> : tensor<f32>
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %half = onnx.Constant dense<0.5> : tensor<f32>
  %d = "onnx.Div"(%x, %root) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %e = "onnx.Erf"(%d) : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %g = "onnx.Add"(%e, %one) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %p = "onnx.Mul"(%x, %g) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  %y = "onnx.Mul"(%p, %half) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  onnx.Return %y : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @leaky_relu
// CHECK-NEXT: "onnx.LeakyRelu"(%x)
func.func @leaky_relu(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %a = onnx.Constant dense<0.25> : tensor<f32>
  %p = "onnx.Mul"(%a, %x) : (tensor<f32>, tensor<?xf32>) -> tensor<?xf32>
  %y = "onnx.Max"(%x, %p) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @steep_slope_stays
// CHECK: onnx.Max
func.func @steep_slope_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
  %a = onnx.Constant dense<2.0> : tensor<f32>
  %p = "onnx.Mul"(%a, %x) : (tensor<f32>, tensor<?xf32>) -> tensor<?xf32>
  %y = "onnx.Max"(%x, %p) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  onnx.Return %y : tensor<?xf32>
}
