// RUN: xonnx-opt %s -O --split-input-file | filecheck %s

// CHECK-LABEL: @zero_states_go
// CHECK-NEXT: "onnx.LSTM"(%x, %w, %r) <
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
  func.func @zero_states_go(%x: tensor<3x?x2xf32> {onnx.dim_params = "1:N"}, %w: tensor<1x8x2xf32>, %r: tensor<1x8x2xf32>) -> tensor<3x1x?x2xf32> {
    %two = onnx.Constant dense<2> : tensor<1xi64>
    %halves = onnx.Constant dense<1> : tensor<2xi64>
    %three = onnx.Constant dense<3> : tensor<1xi32>
    %n = "onnx.Shape"(%x) <{start = 1 : si64, end = 2 : si64}> : (tensor<3x?x2xf32>) -> tensor<1xi64>
    %s = "onnx.Concat"(%two, %n, %two) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<3xi64>
    %z = "onnx.ConstantOfShape"(%s) : (tensor<3xi64>) -> tensor<2x?x2xf32>
    %h, %c = "onnx.Split"(%z, %halves) : (tensor<2x?x2xf32>, tensor<2xi64>) -> (tensor<1x?x2xf32>, tensor<1x?x2xf32>)
    %lengths = "onnx.Expand"(%three, %n) : (tensor<1xi32>, tensor<1xi64>) -> tensor<?xi32>
    %0 = "onnx.NoValue"() <{value}> : () -> none
    %y = "onnx.LSTM"(%x, %w, %r, %0, %lengths, %h, %c) <{hidden_size = 2 : si64}> : (tensor<3x?x2xf32>, tensor<1x8x2xf32>, tensor<1x8x2xf32>, none, tensor<?xi32>, tensor<1x?x2xf32>, tensor<1x?x2xf32>) -> tensor<3x1x?x2xf32>
    onnx.Return %y : tensor<3x1x?x2xf32>
  }
}

// -----

// CHECK-LABEL: @other_states_and_shorter_lengths_stay
// CHECK: "onnx.GRU"(%x, %w, %r, %{{\w+}}, %lengths, %h)
builtin.module attributes {onnx.opsets = {"" = 17 : si64}} {
  func.func @other_states_and_shorter_lengths_stay(%x: tensor<3x1x2xf32>, %w: tensor<1x6x2xf32>, %r: tensor<1x6x2xf32>) -> tensor<3x1x1x2xf32> {
    %h = onnx.Constant dense<[[[0.0, 1.0]]]> : tensor<1x1x2xf32>
    %lengths = onnx.Constant dense<2> : tensor<1xi32>
    %0 = "onnx.NoValue"() <{value}> : () -> none
    %y = "onnx.GRU"(%x, %w, %r, %0, %lengths, %h) <{hidden_size = 2 : si64}> : (tensor<3x1x2xf32>, tensor<1x6x2xf32>, tensor<1x6x2xf32>, none, tensor<1xi32>, tensor<1x1x2xf32>) -> tensor<3x1x1x2xf32>
    onnx.Return %y : tensor<3x1x1x2xf32>
  }
}
