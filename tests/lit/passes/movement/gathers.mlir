// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @all_indices
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @all_indices(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
    %c0 = onnx.Constant dense<[0, 1, 2]> : tensor<3xi64>
    %y = "onnx.Gather"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x3xf32>, tensor<3xi64>) -> tensor<?x3xf32>
    onnx.Return %y : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @range_over_the_axis
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @range_over_the_axis(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %c1 = onnx.Constant dense<1> : tensor<i64>
    %n = "onnx.Size"(%x) : (tensor<?xf32>) -> tensor<i64>
    %r = "onnx.Range"(%c0, %n, %c1) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    %y = "onnx.Gather"(%x, %r) : (tensor<?xf32>, tensor<?xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @first_indices_of_an_unknown_axis
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @first_indices_of_an_unknown_axis(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<1xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %y = "onnx.Gather"(%x, %c0) : (tensor<?xf32>, tensor<1xi64>) -> tensor<1xf32>
    onnx.Return %y : tensor<1xf32>
  }
}

// -----

// CHECK-LABEL: @only_element
// CHECK-NEXT: "onnx.Squeeze"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @only_element(%x: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %y = "onnx.Gather"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<i64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @of_a_gather
// CHECK-NEXT: "onnx.Gather"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @of_a_gather(%x: tensor<5x?xf32> {onnx.dim_params = "1:N"}) -> tensor<2x?xf32> {
    %c0 = onnx.Constant dense<[4, -2, 0]> : tensor<3xi64>
    %c1 = onnx.Constant dense<[-1, 1]> : tensor<2xi64>
    %a = "onnx.Gather"(%x, %c0) : (tensor<5x?xf32>, tensor<3xi64>) -> tensor<3x?xf32>
    %y = "onnx.Gather"(%a, %c1) : (tensor<3x?xf32>, tensor<2xi64>) -> tensor<2x?xf32>
    onnx.Return %y : tensor<2x?xf32>
  }
}

// -----

// CHECK-LABEL: @of_a_slice
// CHECK-NEXT: "onnx.Gather"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @of_a_slice(%x: tensor<9x?xf32> {onnx.dim_params = "1:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<8> : tensor<1xi64>
    %c2 = onnx.Constant dense<0> : tensor<1xi64>
    %c3 = onnx.Constant dense<2> : tensor<1xi64>
    %c4 = onnx.Constant dense<2> : tensor<i64>
    %a = "onnx.Slice"(%x, %c0, %c1, %c2, %c3) : (tensor<9x?xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4x?xf32>
    %y = "onnx.Gather"(%a, %c4) : (tensor<4x?xf32>, tensor<i64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @of_another_axis
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @of_another_axis(%x: tensor<5x4xf32>) -> tensor<2x2xf32> {
    %c0 = onnx.Constant dense<[4, 0]> : tensor<2xi64>
    %c1 = onnx.Constant dense<[3, 1]> : tensor<2xi64>
    %a = "onnx.Gather"(%x, %c0) : (tensor<5x4xf32>, tensor<2xi64>) -> tensor<2x4xf32>
    %y = "onnx.Gather"(%a, %c1) <{axis = 1 : si64}> : (tensor<2x4xf32>, tensor<2xi64>) -> tensor<2x2xf32>
    onnx.Return %y : tensor<2x2xf32>
  }
}

// -----

// CHECK-LABEL: @scalar_then_unsqueeze
// CHECK-NEXT: "onnx.Gather"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @scalar_then_unsqueeze(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1xf32> {
    %c0 = onnx.Constant dense<2> : tensor<i64>
    %c1 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Gather"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<i64>) -> tensor<?xf32>
    %y = "onnx.Unsqueeze"(%a, %c1) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?x1xf32>
    onnx.Return %y : tensor<?x1xf32>
  }
}

// -----

// CHECK-LABEL: @unsqueeze_elsewhere
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @unsqueeze_elsewhere(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<1x?xf32> {
    %c0 = onnx.Constant dense<2> : tensor<i64>
    %c1 = onnx.Constant dense<0> : tensor<1xi64>
    %a = "onnx.Gather"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<i64>) -> tensor<?xf32>
    %y = "onnx.Unsqueeze"(%a, %c1) : (tensor<?xf32>, tensor<1xi64>) -> tensor<1x?xf32>
    onnx.Return %y : tensor<1x?xf32>
  }
}

// -----

// CHECK-LABEL: @rows_in_their_final_shape
// CHECK-NEXT: "onnx.Mod"
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @rows_in_their_final_shape(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}, %i: tensor<?xi64> {onnx.dim_params = "0:M"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<2> : tensor<i64>
    %c1 = onnx.Constant dense<-1> : tensor<1xi64>
    %k = "onnx.Mod"(%i, %c0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %a = "onnx.Flatten"(%x) <{axis = 2 : si64}> : (tensor<?x3xf32>) -> tensor<?x1xf32>
    %b = "onnx.Gather"(%a, %k) : (tensor<?x1xf32>, tensor<?xi64>) -> tensor<?x1xf32>
    %y = "onnx.Reshape"(%b, %c1) : (tensor<?x1xf32>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @indices_of_depth_one
// CHECK-NEXT: "onnx.Mod"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @indices_of_depth_one(%x: tensor<4x?xf32> {onnx.dim_params = "1:N"}, %i: tensor<?xi64> {onnx.dim_params = "0:M"}) -> tensor<?x?xf32> {
    %c0 = onnx.Constant dense<4> : tensor<i64>
    %c1 = onnx.Constant dense<1> : tensor<1xi64>
    %k = "onnx.Mod"(%i, %c0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %a = "onnx.Unsqueeze"(%k, %c1) : (tensor<?xi64>, tensor<1xi64>) -> tensor<?x1xi64>
    %y = "onnx.GatherND"(%x, %a) : (tensor<4x?xf32>, tensor<?x1xi64>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @boolean_mask
// CHECK-NEXT: "onnx.Compress"(%x, %m)
// CHECK-NEXT: "onnx.Compress"(%z, %m)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @boolean_mask(%x: tensor<5x2xf32>, %z: tensor<5xf32>, %m: tensor<5xi1>) -> (tensor<?x2xf32>, tensor<?xf32>) {
    %a = "onnx.NonZero"(%m) : (tensor<5xi1>) -> tensor<1x?xi64>
    %b = "onnx.Transpose"(%a) : (tensor<1x?xi64>) -> tensor<?x1xi64>
    %y = "onnx.GatherND"(%x, %b) : (tensor<5x2xf32>, tensor<?x1xi64>) -> tensor<?x2xf32>
    %w = "onnx.Compress"(%z, %m) : (tensor<5xf32>, tensor<5xi1>) -> tensor<?xf32>
    onnx.Return %y, %w : tensor<?x2xf32>, tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @no_first_compress
// CHECK-NOT: onnx.Compress
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @no_first_compress(%x: tensor<5x2xf32>, %m: tensor<5xi1>) -> tensor<?x2xf32> {
    %a = "onnx.NonZero"(%m) : (tensor<5xi1>) -> tensor<1x?xi64>
    %b = "onnx.Transpose"(%a) : (tensor<1x?xi64>) -> tensor<?x1xi64>
    %y = "onnx.GatherND"(%x, %b) : (tensor<5x2xf32>, tensor<?x1xi64>) -> tensor<?x2xf32>
    onnx.Return %y : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @indices_are_needed
// CHECK-NEXT: "onnx.NonZero"
// CHECK-NEXT: "onnx.Squeeze"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @indices_are_needed(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %m: tensor<?xi1> {onnx.dim_params = "0:N"}) -> (tensor<?xi64>, tensor<?x2xf32>) {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %a = "onnx.NonZero"(%m) : (tensor<?xi1>) -> tensor<1x?xi64>
    %y1 = "onnx.Squeeze"(%a, %c0) : (tensor<1x?xi64>, tensor<1xi64>) -> tensor<?xi64>
    %y2 = "onnx.Gather"(%x, %y1) : (tensor<?x2xf32>, tensor<?xi64>) -> tensor<?x2xf32>
    onnx.Return %y1, %y2 : tensor<?xi64>, tensor<?x2xf32>
  }
}
