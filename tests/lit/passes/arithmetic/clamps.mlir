// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @indices_are_not_negative
// CHECK-NEXT: "onnx.NonZero"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @indices_are_not_negative(%m: tensor<?xi1> {onnx.dim_params = "0:N"}) -> tensor<1x?xi64> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %i = "onnx.NonZero"(%m) : (tensor<?xi1>) -> tensor<1x?xi64>
    %y = "onnx.Max"(%i, %c0) : (tensor<1x?xi64>, tensor<i64>) -> tensor<1x?xi64>
    onnx.Return %y : tensor<1x?xi64>
  }
}

// -----

// CHECK-LABEL: @clip_without_bounds_acts_on_infinity
// CHECK-NEXT: "onnx.Clip"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @clip_without_bounds_acts_on_infinity(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %y = "onnx.Clip"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @max_then_min
// CHECK-NEXT: "onnx.Clip"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @max_then_min(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<-0.5> : tensor<f32>
    %c1 = onnx.Constant dense<0.5> : tensor<f32>
    %a = "onnx.Max"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %y = "onnx.Min"(%c1, %a) : (tensor<f32>, tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @bounds_as_attributes
// CHECK-NEXT: "onnx.Clip"(%x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 10 : si64}} {
  func.func @bounds_as_attributes(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0.5> : tensor<f32>
    %a = "onnx.Relu"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Min"(%a, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @relu_before_a_higher_bound
// CHECK-NEXT: "onnx.Clip"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @relu_before_a_higher_bound(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0.25> : tensor<f32>
    %c1 = onnx.Constant dense<0.5> : tensor<f32>
    %a = "onnx.Relu"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Clip"(%a, %c0, %c1) : (tensor<?xf32>, tensor<f32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @relu_after_clip
// CHECK-NEXT: "onnx.Clip"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @relu_after_clip(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0.0> : tensor<f32>
    %c1 = onnx.Constant dense<0.5> : tensor<f32>
    %a = "onnx.Clip"(%x, %c0, %c1) : (tensor<?xf32>, tensor<f32>, tensor<f32>) -> tensor<?xf32>
    %y = "onnx.Relu"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @disjoint_intervals
// CHECK-NEXT: "onnx.Max"
// CHECK-NEXT: "onnx.Min"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @disjoint_intervals(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<2.0> : tensor<f32>
    %c1 = onnx.Constant dense<1.0> : tensor<f32>
    %a = "onnx.Max"(%x, %c0) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    %y = "onnx.Min"(%a, %c1) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}
