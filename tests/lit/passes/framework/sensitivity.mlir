// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @smooth_readers
// CHECK-NOT: onnx.Reciprocal
// CHECK: onnx.Div
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @smooth_readers(%x: tensor<4xf32>, %d: tensor<4xf32>) -> tensor<4xf32> {
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %a = "onnx.Abs"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Tanh"(%a) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @floor_far_away
// CHECK: onnx.Reciprocal
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @floor_far_away(%x: tensor<4xf32>, %d: tensor<4xf32>) -> tensor<4xf32> {
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %a = "onnx.Abs"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    %b = "onnx.Sqrt"(%a) : (tensor<4xf32>) -> tensor<4xf32>
    %c = "onnx.Exp"(%b) : (tensor<4xf32>) -> tensor<4xf32>
    %e = "onnx.Neg"(%c) : (tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Floor"(%e) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @weighted_sum_before_the_floor
// CHECK-NOT: onnx.Reciprocal
// CHECK: onnx.Div
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @weighted_sum_before_the_floor(%x: tensor<4xf32>, %d: tensor<4xf32>, %w: tensor<4x4xf32>) -> tensor<4xf32> {
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %p = "onnx.MatMul"(%m, %w) : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %y = "onnx.Floor"(%p) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @weighted_sum_before_the_rule
// CHECK-NOT: onnx.Reciprocal
// CHECK: onnx.Div
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @weighted_sum_before_the_rule(%v: tensor<4xf32>, %d: tensor<4xf32>, %w: tensor<4x4xf32>) -> tensor<4xf32> {
    %x = "onnx.MatMul"(%v, %w) : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Floor"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @floor_defines_the_bits_again
// CHECK: onnx.Reciprocal
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @floor_defines_the_bits_again(%v: tensor<4xf32>, %d: tensor<4xf32>, %w: tensor<4x4xf32>) -> tensor<4xf32> {
    %p = "onnx.MatMul"(%v, %w) : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %x = "onnx.Floor"(%p) : (tensor<4xf32>) -> tensor<4xf32>
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Floor"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @dynamic_quantization_after_a_weighted_sum
// CHECK: onnx.Reciprocal
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @dynamic_quantization_after_a_weighted_sum(%x: tensor<4xf32>, %d: tensor<4xf32>, %w: tensor<4x4xf32>) -> tensor<4xui8> {
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %p = "onnx.MatMul"(%m, %w) : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %y, %s, %z = "onnx.DynamicQuantizeLinear"(%p) : (tensor<4xf32>) -> (tensor<4xui8>, tensor<f32>, tensor<ui8>)
    onnx.Return %y : tensor<4xui8>
  }
}

// -----

// CHECK-LABEL: @fixed_quantization
// CHECK-NOT: onnx.Reciprocal
// CHECK: onnx.Div
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @fixed_quantization(%x: tensor<4xf32>, %d: tensor<4xf32>) -> tensor<4xui8> {
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %s = onnx.Constant dense<0.37> : tensor<f32>
    %y = "onnx.QuantizeLinear"(%m, %s) : (tensor<4xf32>, tensor<f32>) -> tensor<4xui8>
    onnx.Return %y : tensor<4xui8>
  }
}

// -----

// CHECK-LABEL: @unbounded_phase
// CHECK: onnx.Reciprocal
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @unbounded_phase(%x: tensor<4xf32>, %d: tensor<4xf32>) -> tensor<4xf32> {
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Sin"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @bounded_phase
// CHECK-NOT: onnx.Reciprocal
// CHECK: onnx.Div
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @bounded_phase(%x: tensor<4xf32>, %d: tensor<4xf32>) -> tensor<4xf32> {
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %t = "onnx.Tanh"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Sin"(%t) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @floor_that_is_folded_away
// CHECK-NOT: onnx.Reciprocal
// CHECK: onnx.Div
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @floor_that_is_folded_away(%x: tensor<4xf32>, %d: tensor<4xf32>) -> tensor<4xf32> {
    %r = "onnx.Reciprocal"(%d) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %f = "onnx.Floor"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    %n = "onnx.Shape"(%f) : (tensor<4xf32>) -> tensor<1xi64>
    %y = "onnx.Reshape"(%m, %n) : (tensor<4xf32>, tensor<1xi64>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @floor_on_the_next_trip
// CHECK: onnx.Reciprocal
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @floor_on_the_next_trip(%v: tensor<4xf32>) -> tensor<4xf32> {
    %n = onnx.Constant dense<40> : tensor<i64>
    %go = onnx.Constant dense<true> : tensor<i1>
    %y = "onnx.Loop"(%n, %go, %v) ({
    ^body(%i: tensor<i64>, %c: tensor<i1>, %carried: tensor<4xf32>):
      %x = "onnx.Floor"(%carried) : (tensor<4xf32>) -> tensor<4xf32>
      %e = "onnx.Abs"(%carried) : (tensor<4xf32>) -> tensor<4xf32>
      %r = "onnx.Reciprocal"(%e) : (tensor<4xf32>) -> tensor<4xf32>
      %m = "onnx.Mul"(%x, %r) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      onnx.Yield %c, %m : tensor<i1>, tensor<4xf32>
    }) : (tensor<i64>, tensor<i1>, tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @sign_of_zero_reaches_a_divisor
// CHECK: onnx.Add
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @sign_of_zero_reaches_a_divisor(%x: tensor<4xf32>, %d: tensor<4xf32>) -> tensor<4xf32> {
    %zero = onnx.Constant dense<0.0> : tensor<f32>
    %a = "onnx.Add"(%x, %zero) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%a, %d) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %t = "onnx.Tanh"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Reciprocal"(%t) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @sign_of_zero_is_lost
// CHECK-NOT: onnx.Add
// CHECK: onnx.Reciprocal
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @sign_of_zero_is_lost(%x: tensor<4xf32>, %d: tensor<4xf32>) -> tensor<4xf32> {
    %zero = onnx.Constant dense<0.0> : tensor<f32>
    %a = "onnx.Add"(%x, %zero) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %t = "onnx.Exp"(%a) : (tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Reciprocal"(%t) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @inexact_constant_before_a_floor
// CHECK: onnx.Log
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @inexact_constant_before_a_floor(%x: tensor<4xf32>) -> tensor<4xf32> {
    %c = onnx.Constant dense<[2.0, 3.0, 8.0, 9.0]> : tensor<4xf32>
    %l = "onnx.Log"(%c) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %l) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Floor"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @exact_constant_before_a_floor
// CHECK-NOT: onnx.Sqrt
// CHECK: onnx.Floor
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @exact_constant_before_a_floor(%x: tensor<4xf32>) -> tensor<4xf32> {
    %c = onnx.Constant dense<[4.0, 9.0, 16.0, 64.0]> : tensor<4xf32>
    %l = "onnx.Sqrt"(%c) : (tensor<4xf32>) -> tensor<4xf32>
    %m = "onnx.Mul"(%x, %l) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %y = "onnx.Floor"(%m) : (tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}

// -----

// CHECK-LABEL: @a_divisor_without_a_zero_is_folded
// CHECK-NOT: onnx.Sqrt
// CHECK: onnx.Div
func.func @a_divisor_without_a_zero_is_folded(%x: tensor<3xf32>) -> tensor<3xf32> {
  %two = onnx.Constant dense<2.0> : tensor<f32>
  %root = "onnx.Sqrt"(%two) : (tensor<f32>) -> tensor<f32>
  %y = "onnx.Div"(%x, %root) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  onnx.Return %y : tensor<3xf32>
}
