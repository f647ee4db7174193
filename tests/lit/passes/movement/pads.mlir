// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @nothing_added
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @nothing_added(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0> : tensor<2xi64>
    %y = "onnx.Pad"(%x, %c0) : (tensor<?xf32>, tensor<2xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @shift_stays
// CHECK-NEXT: "onnx.Pad"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @shift_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
    %c0 = onnx.Constant dense<[1, -1]> : tensor<2xi64>
    %y = "onnx.Pad"(%x, %c0) : (tensor<3xf32>, tensor<2xi64>) -> tensor<3xf32>
    onnx.Return %y : tensor<3xf32>
  }
}

// -----

// CHECK-LABEL: @twice
// CHECK-NEXT: "onnx.Pad"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @twice(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x6xf32> {
    %c0 = onnx.Constant dense<[1, 0, 0, 2]> : tensor<4xi64>
    %c1 = onnx.Constant dense<1> : tensor<2xi64>
    %c2 = onnx.Constant dense<0.0> : tensor<f32>
    %c3 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Pad"(%x, %c0) : (tensor<?x2xf32>, tensor<4xi64>) -> tensor<?x4xf32>
    %y = "onnx.Pad"(%a, %c1, %c2, %c3) : (tensor<?x4xf32>, tensor<2xi64>, tensor<f32>, tensor<1xi64>) -> tensor<?x6xf32>
    onnx.Return %y : tensor<?x6xf32>
  }
}

// -----

// CHECK-LABEL: @attributes
// CHECK-NEXT: "onnx.Pad"{{.*}}pads = [2, 3]
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 10 : si64}} {
  func.func @attributes(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %a = "onnx.Pad"(%x) <{pads = [1, 0], value = 2.000000e+00 : f32}> : (tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Pad"(%a) <{pads = [1, 3], value = 2.000000e+00 : f32}> : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @other_fill
// CHECK-NEXT: "onnx.Pad"
// CHECK-NEXT: "onnx.Pad"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @other_fill(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<[1, 0]> : tensor<2xi64>
    %c1 = onnx.Constant dense<1> : tensor<2xi64>
    %c2 = onnx.Constant dense<2.0> : tensor<f32>
    %a = "onnx.Pad"(%x, %c0) : (tensor<?xf32>, tensor<2xi64>) -> tensor<?xf32>
    %y = "onnx.Pad"(%a, %c1, %c2) : (tensor<?xf32>, tensor<2xi64>, tensor<f32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @crop_then_pad
// CHECK-NEXT: "onnx.Pad"
// CHECK-NEXT: "onnx.Pad"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @crop_then_pad(%x: tensor<3xf32>) -> tensor<3xf32> {
    %c0 = onnx.Constant dense<[-1, 0]> : tensor<2xi64>
    %c1 = onnx.Constant dense<[1, 0]> : tensor<2xi64>
    %a = "onnx.Pad"(%x, %c0) : (tensor<3xf32>, tensor<2xi64>) -> tensor<2xf32>
    %y = "onnx.Pad"(%a, %c1) : (tensor<2xf32>, tensor<2xi64>) -> tensor<3xf32>
    onnx.Return %y : tensor<3xf32>
  }
}

// -----

// CHECK-LABEL: @slice_within
// CHECK-NEXT: "onnx.Slice"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @slice_within(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
    %c0 = onnx.Constant dense<[0, 1, 0, 2]> : tensor<4xi64>
    %c1 = onnx.Constant dense<2> : tensor<1xi64>
    %c2 = onnx.Constant dense<5> : tensor<1xi64>
    %c3 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Pad"(%x, %c0) : (tensor<?x4xf32>, tensor<4xi64>) -> tensor<?x7xf32>
    %y = "onnx.Slice"(%a, %c1, %c2, %c3) : (tensor<?x7xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x3xf32>
    onnx.Return %y : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @slice_of_the_border
// CHECK-NEXT: "onnx.Pad"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @slice_of_the_border(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<[0, 1, 0, 2]> : tensor<4xi64>
    %c1 = onnx.Constant dense<2> : tensor<1xi64>
    %c2 = onnx.Constant dense<6> : tensor<1xi64>
    %c3 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Pad"(%x, %c0) : (tensor<?x4xf32>, tensor<4xi64>) -> tensor<?x7xf32>
    %y = "onnx.Slice"(%a, %c1, %c2, %c3) : (tensor<?x7xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}
