// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @identity
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @identity(%x: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<?x?xf32> {
    %y = "onnx.Transpose"(%x) <{perm = [0, 1]}> : (tensor<?x?xf32>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @inverses_cancel
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @inverses_cancel(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x3xf32> {
    %a = "onnx.Transpose"(%x) <{perm = [1, 2, 0]}> : (tensor<?x2x3xf32>) -> tensor<2x3x?xf32>
    %y = "onnx.Transpose"(%a) <{perm = [2, 0, 1]}> : (tensor<2x3x?xf32>) -> tensor<?x2x3xf32>
    onnx.Return %y : tensor<?x2x3xf32>
  }
}

// -----

// CHECK-LABEL: @others_merge
// CHECK-NEXT: "onnx.Transpose"{{.*}}[1, 0, 2]
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @others_merge(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<2x?x3xf32> {
    %a = "onnx.Transpose"(%x) <{perm = [1, 2, 0]}> : (tensor<?x2x3xf32>) -> tensor<2x3x?xf32>
    %y = "onnx.Transpose"(%a) <{perm = [0, 2, 1]}> : (tensor<2x3x?xf32>) -> tensor<2x?x3xf32>
    onnx.Return %y : tensor<2x?x3xf32>
  }
}

// -----

// CHECK-LABEL: @only_ones_move
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @only_ones_move(%x: tensor<?x4x1x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x1x1x4xf32> {
    %y = "onnx.Transpose"(%x) <{perm = [0, 2, 3, 1]}> : (tensor<?x4x1x1xf32>) -> tensor<?x1x1x4xf32>
    onnx.Return %y : tensor<?x1x1x4xf32>
  }
}

// -----

// CHECK-LABEL: @a_size_that_may_be_one_moves
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @a_size_that_may_be_one_moves(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<4x?xf32> {
    %y = "onnx.Transpose"(%x) : (tensor<?x4xf32>) -> tensor<4x?xf32>
    onnx.Return %y : tensor<4x?xf32>
  }
}

// -----

// CHECK-LABEL: @split_axes_move_together
// CHECK-NEXT: "onnx.Transpose"(%x)
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @split_axes_move_together(%x: tensor<1x6x?x?xf32> {onnx.dim_params = "2:H,3:W"}) -> tensor<1x?x2xf32> {
    %c0 = onnx.Constant dense<[1, -1, 2]> : tensor<3xi64>
    %s = "onnx.Shape"(%x) <{start = 2 : si64}> : (tensor<1x6x?x?xf32>) -> tensor<2xi64>
    %t = "onnx.Concat"(%c0, %s) <{axis = 0 : si64}> : (tensor<3xi64>, tensor<2xi64>) -> tensor<5xi64>
    %a = "onnx.Reshape"(%x, %t) : (tensor<1x6x?x?xf32>, tensor<5xi64>) -> tensor<1x?x2x?x?xf32>
    %b = "onnx.Transpose"(%a) <{perm = [0, 3, 4, 1, 2]}> : (tensor<1x?x2x?x?xf32>) -> tensor<1x?x?x?x2xf32>
    %y = "onnx.Reshape"(%b, %c0) : (tensor<1x?x?x?x2xf32>, tensor<3xi64>) -> tensor<1x?x2xf32>
    onnx.Return %y : tensor<1x?x2xf32>
  }
}

// -----

// CHECK-LABEL: @heads_leave_the_batch
// CHECK-NEXT: "onnx.Reshape"(%x,
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @heads_leave_the_batch(%x: tensor<?x3x8xf32> {onnx.dim_params = "0:S"}) -> tensor<3x2x?x4xf32> {
    %c0 = onnx.Constant dense<[0, 6, 4]> : tensor<3xi64>
    %c1 = onnx.Constant dense<[3, 2, -1, 4]> : tensor<4xi64>
    %a = "onnx.Reshape"(%x, %c0) : (tensor<?x3x8xf32>, tensor<3xi64>) -> tensor<?x6x4xf32>
    %b = "onnx.Transpose"(%a) <{perm = [1, 0, 2]}> : (tensor<?x6x4xf32>) -> tensor<6x?x4xf32>
    %y = "onnx.Reshape"(%b, %c1) : (tensor<6x?x4xf32>, tensor<4xi64>) -> tensor<3x2x?x4xf32>
    onnx.Return %y : tensor<3x2x?x4xf32>
  }
}

// -----

// CHECK-LABEL: @minus_one_proves_the_batch_positive
// CHECK-NEXT: "onnx.Reshape"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @minus_one_proves_the_batch_positive(%x: tensor<?x?x?x4xf32> {onnx.dim_params = "0:N,1:H,2:W"}) -> tensor<?x?x4xf32> {
    %c0 = onnx.Constant dense<[0, 4, -1]> : tensor<3xi64>
    %a = "onnx.Transpose"(%x) <{perm = [0, 3, 1, 2]}> : (tensor<?x?x?x4xf32>) -> tensor<?x4x?x?xf32>
    %b = "onnx.Reshape"(%a, %c0) : (tensor<?x4x?x?xf32>, tensor<3xi64>) -> tensor<?x4x?xf32>
    %y = "onnx.Transpose"(%b) <{perm = [0, 2, 1]}> : (tensor<?x4x?xf32>) -> tensor<?x?x4xf32>
    onnx.Return %y : tensor<?x?x4xf32>
  }
}

// -----

// CHECK-LABEL: @channel_shuffle_stays
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @channel_shuffle_stays(%x: tensor<?x6x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x6x4xf32> {
    %c0 = onnx.Constant dense<[0, 2, 3, 4]> : tensor<4xi64>
    %c1 = onnx.Constant dense<[0, 6, 4]> : tensor<3xi64>
    %a = "onnx.Reshape"(%x, %c0) : (tensor<?x6x4xf32>, tensor<4xi64>) -> tensor<?x2x3x4xf32>
    %b = "onnx.Transpose"(%a) <{perm = [0, 2, 1, 3]}> : (tensor<?x2x3x4xf32>) -> tensor<?x3x2x4xf32>
    %y = "onnx.Reshape"(%b, %c1) : (tensor<?x3x2x4xf32>, tensor<3xi64>) -> tensor<?x6x4xf32>
    onnx.Return %y : tensor<?x6x4xf32>
  }
}

// -----

// CHECK-LABEL: @around_a_reshape
// CHECK-NEXT: "onnx.Reshape"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @around_a_reshape(%x: tensor<?x2x3x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x6x4xf32> {
    %c0 = onnx.Constant dense<[0, 4, 6]> : tensor<3xi64>
    %a = "onnx.Transpose"(%x) <{perm = [0, 3, 1, 2]}> : (tensor<?x2x3x4xf32>) -> tensor<?x4x2x3xf32>
    %b = "onnx.Reshape"(%a, %c0) : (tensor<?x4x2x3xf32>, tensor<3xi64>) -> tensor<?x4x6xf32>
    %y = "onnx.Transpose"(%b) <{perm = [0, 2, 1]}> : (tensor<?x4x6xf32>) -> tensor<?x6x4xf32>
    onnx.Return %y : tensor<?x6x4xf32>
  }
}

// -----

// CHECK-LABEL: @around_a_reshape_that_mixes_axes
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: "onnx.Transpose"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @around_a_reshape_that_mixes_axes(%x: tensor<2x3x4xf32>) -> tensor<8x3xf32> {
    %c0 = onnx.Constant dense<[3, 8]> : tensor<2xi64>
    %a = "onnx.Transpose"(%x) <{perm = [2, 0, 1]}> : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
    %b = "onnx.Reshape"(%a, %c0) : (tensor<4x2x3xf32>, tensor<2xi64>) -> tensor<3x8xf32>
    %y = "onnx.Transpose"(%b) : (tensor<3x8xf32>) -> tensor<8x3xf32>
    onnx.Return %y : tensor<8x3xf32>
  }
}
