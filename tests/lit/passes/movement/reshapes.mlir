// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @same_shape
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @same_shape(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<[-1, 4]> : tensor<2xi64>
    %y = "onnx.Reshape"(%x, %c0) : (tensor<?x4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @unsqueezes_merge
// CHECK-NEXT: "onnx.Unsqueeze"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @unsqueezes_merge(%x: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<1x?x?x1xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %c1 = onnx.Constant dense<3> : tensor<1xi64>
    %a = "onnx.Unsqueeze"(%x, %c0) : (tensor<?x?xf32>, tensor<1xi64>) -> tensor<1x?x?xf32>
    %y = "onnx.Unsqueeze"(%a, %c1) : (tensor<1x?x?xf32>, tensor<1xi64>) -> tensor<1x?x?x1xf32>
    onnx.Return %y : tensor<1x?x?x1xf32>
  }
}

// -----

// CHECK-LABEL: @size_from_data
// CHECK-NEXT: "onnx.ConstantOfShape"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @size_from_data(%x: tensor<1xi64>) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %f = "onnx.ConstantOfShape"(%x) : (tensor<1xi64>) -> tensor<?xf32>
    %s = "onnx.Shape"(%f) : (tensor<?xf32>) -> tensor<1xi64>
    %d = "onnx.Mul"(%s, %c0) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
    %c = "onnx.Concat"(%f, %f) <{axis = 0 : si64}> : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %y = "onnx.Reshape"(%c, %d) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @axes_as_attributes
// CHECK-NEXT: "onnx.Unsqueeze"(%x)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 11 : si64}} {
  func.func @axes_as_attributes(%x: tensor<?x1x?xf32> {onnx.dim_params = "0:N,2:M"}) -> tensor<?x1x1x?xf32> {
    %a = "onnx.Squeeze"(%x) <{axes = [1]}> : (tensor<?x1x?xf32>) -> tensor<?x?xf32>
    %y = "onnx.Unsqueeze"(%a) <{axes = [1, 2]}> : (tensor<?x?xf32>) -> tensor<?x1x1x?xf32>
    onnx.Return %y : tensor<?x1x1x?xf32>
  }
}

// -----

// CHECK-LABEL: @product_of_a_shape_is_the_size
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Size"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @product_of_a_shape_is_the_size(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x4xf32> {onnx.dim_params = "0:M"}) -> tensor<i64> {
    %c = "onnx.Concat"(%x, %z) <{axis = 0 : si64}> : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
    %s = "onnx.Shape"(%c) : (tensor<?x4xf32>) -> tensor<2xi64>
    %y = "onnx.ReduceProd"(%s) <{keepdims = 0 : si64}> : (tensor<2xi64>) -> tensor<i64>
    onnx.Return %y : tensor<i64>
  }
}

// -----

// CHECK-LABEL: @chain_becomes_one_reshape
// CHECK-NEXT: "onnx.Reshape"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @chain_becomes_one_reshape(%x: tensor<?x2x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x3x2xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<[0, 3, 2]> : tensor<3xi64>
    %a = "onnx.Flatten"(%x) : (tensor<?x2x3xf32>) -> tensor<?x6xf32>
    %b = "onnx.Unsqueeze"(%a, %c0) : (tensor<?x6xf32>, tensor<1xi64>) -> tensor<?x1x6xf32>
    %y = "onnx.Reshape"(%b, %c1) : (tensor<?x1x6xf32>, tensor<3xi64>) -> tensor<?x3x2xf32>
    onnx.Return %y : tensor<?x3x2xf32>
  }
}

// -----

// CHECK-LABEL: @zero_copies_from_the_tensor_between
// CHECK-NEXT: "onnx.Flatten"
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @zero_copies_from_the_tensor_between(%x: tensor<?x?x?xf32> {onnx.dim_params = "0:N,1:M,2:K"}) -> tensor<?x1x?xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Flatten"(%x) <{axis = 2 : si64}> : (tensor<?x?x?xf32>) -> tensor<?x?xf32>
    %y = "onnx.Unsqueeze"(%a, %c0) : (tensor<?x?xf32>, tensor<1xi64>) -> tensor<?x1x?xf32>
    onnx.Return %y : tensor<?x1x?xf32>
  }
}

// -----

// CHECK-LABEL: @leading_axes_broadcast
// CHECK-NEXT: "onnx.Add"(%x, %z)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @leading_axes_broadcast(%x: tensor<?xf32> {onnx.dim_params = "0:M"}, %z: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<?x?xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %a = "onnx.Unsqueeze"(%x, %c0) : (tensor<?xf32>, tensor<1xi64>) -> tensor<1x?xf32>
    %y = "onnx.Add"(%a, %z) : (tensor<1x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @leading_axes_give_the_rank
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: "onnx.Add"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @leading_axes_give_the_rank(%x: tensor<?xf32> {onnx.dim_params = "0:M"}, %z: tensor<?xf32> {onnx.dim_params = "0:M"}) -> tensor<1x?xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %a = "onnx.Unsqueeze"(%x, %c0) : (tensor<?xf32>, tensor<1xi64>) -> tensor<1x?xf32>
    %y = "onnx.Add"(%a, %z) : (tensor<1x?xf32>, tensor<?xf32>) -> tensor<1x?xf32>
    onnx.Return %y : tensor<1x?xf32>
  }
}
