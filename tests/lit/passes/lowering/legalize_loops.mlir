// RUN: xonnx-opt %s --target stablehlo --emit mlir --split-input-file | filecheck %s

// CHECK-LABEL: @while_loop_that_stacks
// CHECK: "onnx.Loop"
// CHECK-NOT: "onnx.Less"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @while_loop_that_stacks(%x: tensor<?xf32>) -> tensor<?x2xf32> {
    %none = "onnx.NoValue"() <{value}> : () -> none
    %zero = onnx.Constant dense<0> : tensor<i64>
    %one = onnx.Constant dense<1> : tensor<i64>
    %start = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
    %n = "onnx.Size"(%x) : (tensor<?xf32>) -> tensor<i64>
    %any = "onnx.Less"(%zero, %n) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %y:3 = "onnx.Loop"(%none, %any, %zero, %start) ({
    ^bb0(%trip: tensor<i64>, %going: tensor<i1>, %i: tensor<i64>, %state: tensor<2xf32>):
      %next = "onnx.Add"(%i, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %more = "onnx.Less"(%next, %n) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %item = "onnx.Gather"(%x, %i) : (tensor<?xf32>, tensor<i64>) -> tensor<f32>
      %new = "onnx.Mul"(%state, %item) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
      %row = "onnx.Neg"(%new) : (tensor<2xf32>) -> tensor<2xf32>
      onnx.Yield %more, %next, %new, %row : tensor<i1>, tensor<i64>, tensor<2xf32>, tensor<2xf32>
    }) : (none, tensor<i1>, tensor<i64>, tensor<2xf32>) -> (tensor<i64>, tensor<2xf32>, tensor<?x2xf32>)
    onnx.Return %y#2 : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @while_loop_that_only_carries
// CHECK: "onnx.Loop"
// CHECK: "onnx.Less"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 21 : si64}} {
  func.func @while_loop_that_only_carries(%x: tensor<f32>) -> tensor<f32> {
    %true = onnx.Constant dense<true> : tensor<i1>
    %most = onnx.Constant dense<9> : tensor<i64>
    %end = onnx.Constant dense<5.0> : tensor<f32>
    %y = "onnx.Loop"(%most, %true, %x) ({
    ^bb0(%trip: tensor<i64>, %going: tensor<i1>, %state: tensor<f32>):
      %new = "onnx.Add"(%state, %state) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %more = "onnx.Less"(%new, %end) : (tensor<f32>, tensor<f32>) -> tensor<i1>
      onnx.Yield %more, %new : tensor<i1>, tensor<f32>
    }) : (tensor<i64>, tensor<i1>, tensor<f32>) -> tensor<f32>
    onnx.Return %y : tensor<f32>
  }
}
