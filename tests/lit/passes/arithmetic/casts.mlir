// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @same_type
// CHECK-NEXT: "onnx.Sin"(%x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @same_type(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Cast"(%x) <{to = 1 : si64}> : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Sin"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @like_a_known_type
// CHECK-NEXT: "onnx.Cast"{{.*}}to = 11
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @like_a_known_type(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<2xf64>) -> tensor<?xf64> {
    %y = "onnx.CastLike"(%x, %z) : (tensor<?xf32>, tensor<2xf64>) -> tensor<?xf64>
    onnx.Return %y : tensor<?xf64>
  }
}

// -----

// CHECK-LABEL: @widening_round_trip
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @widening_round_trip(%x: tensor<?xf16> {onnx.dim_params = "0:N"}) -> tensor<?xf16> {
    %a = "onnx.Cast"(%x) <{to = 1 : si64}> : (tensor<?xf16>) -> tensor<?xf32>
    %y = "onnx.Cast"(%a) <{to = 10 : si64}> : (tensor<?xf32>) -> tensor<?xf16>
    onnx.Return %y : tensor<?xf16>
  }
}

// -----

// CHECK-LABEL: @narrowing_round_trip_stays
// CHECK-NEXT: "onnx.Cast"
// CHECK-NEXT: "onnx.Cast"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @narrowing_round_trip_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Cast"(%x) <{to = 10 : si64}> : (tensor<?xf32>) -> tensor<?xf16>
    %y = "onnx.Cast"(%a) <{to = 1 : si64}> : (tensor<?xf16>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @truncation_stays
// CHECK-NEXT: "onnx.Cast"
// CHECK-NEXT: "onnx.Cast"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @truncation_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Cast"(%x) <{to = 7 : si64}> : (tensor<?xf32>) -> tensor<?xi64>
    %y = "onnx.Cast"(%a) <{to = 1 : si64}> : (tensor<?xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @bool_through_integer
// CHECK-NEXT: "onnx.Cast"(%x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @bool_through_integer(%x: tensor<?xi1> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Cast"(%x) <{to = 7 : si64}> : (tensor<?xi1>) -> tensor<?xi64>
    %y = "onnx.Cast"(%a) <{to = 1 : si64}> : (tensor<?xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @large_integers_round_in_floats
// CHECK-NEXT: "onnx.Cast"
// CHECK-NEXT: "onnx.Cast"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @large_integers_round_in_floats(%x: tensor<?xi64> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %a = "onnx.Cast"(%x) <{to = 1 : si64}> : (tensor<?xi64>) -> tensor<?xf32>
    %y = "onnx.Cast"(%a) <{to = 7 : si64}> : (tensor<?xf32>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @small_integers_do_not
// CHECK-NEXT: "onnx.Cast"(%x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @small_integers_do_not(%x: tensor<?xui8> {onnx.dim_params = "0:N"}) -> tensor<?xi64> {
    %a = "onnx.Cast"(%x) <{to = 1 : si64}> : (tensor<?xui8>) -> tensor<?xf32>
    %y = "onnx.Cast"(%a) <{to = 7 : si64}> : (tensor<?xf32>) -> tensor<?xi64>
    onnx.Return %y : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @rounded_integers_are_whole
// CHECK-NEXT: "onnx.Cast"(%x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @rounded_integers_are_whole(%x: tensor<?xi32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Cast"(%x) <{to = 1 : si64}> : (tensor<?xi32>) -> tensor<?xf32>
    %b = "onnx.Cast"(%a) <{to = 7 : si64}> : (tensor<?xf32>) -> tensor<?xi64>
    %y = "onnx.Cast"(%b) <{to = 1 : si64}> : (tensor<?xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}
