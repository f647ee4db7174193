// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @same_shape
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @same_shape(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<[1, 4]> : tensor<2xi64>
    %y = "onnx.Expand"(%x, %c0) : (tensor<?x4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @size_may_be_one
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @size_may_be_one(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<3xf32> {
    %c0 = onnx.Constant dense<3> : tensor<1xi64>
    %y = "onnx.Expand"(%x, %c0) : (tensor<?xf32>, tensor<1xi64>) -> tensor<3xf32>
    onnx.Return %y : tensor<3xf32>
  }
}

// -----

// CHECK-LABEL: @only_new_ones
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @only_new_ones(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<1x?x4xf32> {
    %c0 = onnx.Constant dense<[1, 1, 4]> : tensor<3xi64>
    %y = "onnx.Expand"(%x, %c0) : (tensor<?x4xf32>, tensor<3xi64>) -> tensor<1x?x4xf32>
    onnx.Return %y : tensor<1x?x4xf32>
  }
}

// -----

// CHECK-LABEL: @constant_shape
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @constant_shape(%x: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3xf32> {
    %c0 = onnx.Constant dense<3> : tensor<1xi64>
    %n = "onnx.Shape"(%x) <{end = 1 : si64}> : (tensor<?x1xf32>) -> tensor<1xi64>
    %s = "onnx.Concat"(%n, %c0) <{axis = 0 : si64}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    %y = "onnx.Expand"(%x, %s) : (tensor<?x1xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    onnx.Return %y : tensor<?x3xf32>
  }
}

// -----

// CHECK-LABEL: @twice
// CHECK-NEXT: "onnx.Expand"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @twice(%x: tensor<1x?x1xf32> {onnx.dim_params = "1:N"}) -> tensor<2x?x3xf32> {
    %c0 = onnx.Constant dense<[2, 1, 1]> : tensor<3xi64>
    %c1 = onnx.Constant dense<3> : tensor<1xi64>
    %a = "onnx.Expand"(%x, %c0) : (tensor<1x?x1xf32>, tensor<3xi64>) -> tensor<2x?x1xf32>
    %y = "onnx.Expand"(%a, %c1) : (tensor<2x?x1xf32>, tensor<1xi64>) -> tensor<2x?x3xf32>
    onnx.Return %y : tensor<2x?x3xf32>
  }
}

// -----

// CHECK-LABEL: @twice_by_unknown_sizes
// CHECK-NEXT: "onnx.Shape"
// CHECK-NEXT: "onnx.Shape"
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @twice_by_unknown_sizes(%x: tensor<1x1xf32>, %p: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %q: tensor<?xf32> {onnx.dim_params = "0:M"}) -> tensor<?x?xf32> {
    %s = "onnx.Shape"(%p) : (tensor<?x1xf32>) -> tensor<2xi64>
    %t = "onnx.Shape"(%q) : (tensor<?xf32>) -> tensor<1xi64>
    %a = "onnx.Expand"(%x, %s) : (tensor<1x1xf32>, tensor<2xi64>) -> tensor<?x1xf32>
    %y = "onnx.Expand"(%a, %t) : (tensor<?x1xf32>, tensor<1xi64>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @tiles
// CHECK-NEXT: "onnx.Tile"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @tiles(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}) -> tensor<?x6xf32> {
    %c0 = onnx.Constant dense<[2, 1]> : tensor<2xi64>
    %c1 = onnx.Constant dense<[2, 3]> : tensor<2xi64>
    %a = "onnx.Tile"(%x, %c0) : (tensor<?x2xf32>, tensor<2xi64>) -> tensor<?x2xf32>
    %y = "onnx.Tile"(%a, %c1) : (tensor<?x2xf32>, tensor<2xi64>) -> tensor<?x6xf32>
    onnx.Return %y : tensor<?x6xf32>
  }
}

// -----

// CHECK-LABEL: @reader_broadcasts
// CHECK-NEXT: "onnx.Sub"(%x, %z)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @reader_broadcasts(%x: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<?x?xf32> {
    %s = "onnx.Shape"(%z) : (tensor<?x?xf32>) -> tensor<2xi64>
    %a = "onnx.Expand"(%x, %s) : (tensor<?x1xf32>, tensor<2xi64>) -> tensor<?x?xf32>
    %y = "onnx.Sub"(%a, %z) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @filled_operand
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @filled_operand(%x: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<?x?xf32> {
    %s = "onnx.Shape"(%x) : (tensor<?x?xf32>) -> tensor<2xi64>
    %a = "onnx.ConstantOfShape"(%s) <{value = dense<3.0> : tensor<1xf32>}> : (tensor<2xi64>) -> tensor<?x?xf32>
    %y = "onnx.Sub"(%a, %x) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @attention_mask
// CHECK-NEXT: "onnx.Sub"{{.*}}%m)
// CHECK-NEXT: "onnx.Greater"
// CHECK-NEXT: "onnx.Where"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @attention_mask(%m: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<?x?xf32> {
    %c0 = onnx.Constant dense<1.0> : tensor<f32>
    %c1 = onnx.Constant dense<0.0> : tensor<f32>
    %c2 = onnx.Constant dense<-9.0> : tensor<f32>
    %s = "onnx.Shape"(%z) : (tensor<?x?xf32>) -> tensor<2xi64>
    %a = "onnx.Expand"(%m, %s) : (tensor<?x1xf32>, tensor<2xi64>) -> tensor<?x?xf32>
    %b = "onnx.Sub"(%c0, %a) : (tensor<f32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    %c = "onnx.Greater"(%b, %c1) : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xi1>
    %d = "onnx.Where"(%c, %c2, %b) : (tensor<?x?xi1>, tensor<f32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    %y = "onnx.Add"(%z, %d) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @always_true_mask
// CHECK-NEXT: "onnx.Where"(%m,
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @always_true_mask(%m: tensor<?x1xi1> {onnx.dim_params = "0:N"}, %z: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<?x?xf32> {
    %c0 = onnx.Constant dense<0> : tensor<i64>
    %c1 = onnx.Constant dense<1> : tensor<i64>
    %c2 = onnx.Constant dense<0.0> : tensor<f32>
    %c3 = onnx.Constant dense<-9.0> : tensor<f32>
    %n = "onnx.Shape"(%z) <{start = 1 : si64}> : (tensor<?x?xf32>) -> tensor<1xi64>
    %k = "onnx.Squeeze"(%n) : (tensor<1xi64>) -> tensor<i64>
    %r = "onnx.Range"(%c0, %k, %c1) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    %t = "onnx.GreaterOrEqual"(%r, %c0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi1>
    %a = "onnx.And"(%t, %m) : (tensor<?xi1>, tensor<?x1xi1>) -> tensor<?x?xi1>
    %b = "onnx.Where"(%a, %c2, %c3) : (tensor<?x?xi1>, tensor<f32>, tensor<f32>) -> tensor<?x?xf32>
    %y = "onnx.Add"(%z, %b) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @mask_is_returned_whole
// CHECK-NEXT: "onnx.Shape"
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @mask_is_returned_whole(%m: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
    %c0 = onnx.Constant dense<1.0> : tensor<f32>
    %s = "onnx.Shape"(%z) : (tensor<?x?xf32>) -> tensor<2xi64>
    %a = "onnx.Expand"(%m, %s) : (tensor<?x1xf32>, tensor<2xi64>) -> tensor<?x?xf32>
    %y1 = "onnx.Sub"(%c0, %a) : (tensor<f32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    %y2 = "onnx.Add"(%z, %y1) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    onnx.Return %y1, %y2 : tensor<?x?xf32>, tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @reader_lacks_the_size
// CHECK-NEXT: "onnx.Expand"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @reader_lacks_the_size(%x: tensor<?x1xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x1xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<4> : tensor<1xi64>
    %a = "onnx.Expand"(%x, %c0) : (tensor<?x1xf32>, tensor<1xi64>) -> tensor<?x4xf32>
    %y = "onnx.Sub"(%a, %z) : (tensor<?x4xf32>, tensor<?x1xf32>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @tile_of_a_longer_axis_stays
// CHECK-NEXT: "onnx.Tile"
// CHECK-NEXT: "onnx.Sub"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @tile_of_a_longer_axis_stays(%x: tensor<2xf32>, %z: tensor<4xf32>) -> tensor<4xf32> {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %a = "onnx.Tile"(%x, %c0) : (tensor<2xf32>, tensor<1xi64>) -> tensor<4xf32>
    %y = "onnx.Sub"(%a, %z) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    onnx.Return %y : tensor<4xf32>
  }
}
