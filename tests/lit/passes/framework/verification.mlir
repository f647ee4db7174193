// RUN: xonnx-opt %s --shape-inference --split-input-file --verify-diagnostics

func.func @main(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{it has 2 inputs, but takes 1}}
  %y = "onnx.Relu"(%a, %b) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{it has 1 input, but takes 2}}
  %y = "onnx.Add"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  onnx.Return %y : tensor<2xf32>
}

// -----

func.func @main(%a: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  // expected-error @+1 {{it has 2 outputs, but takes 1}}
  %y, %z = "onnx.Relu"(%a) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  onnx.Return %y, %z : tensor<2xf32>, tensor<2xf32>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the attribute axis is required, but missing}}
  %y = "onnx.Concat"(%a) : (tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the attribute axis must be of type int, but is string}}
  %y = "onnx.Concat"(%a) {axis = "a"} : (tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xi32>) -> tensor<2xi32> {
  // expected-error @+1 {{input 0 (X) cannot be i32[2] in version 13 of Sqrt}}
  %y = "onnx.Sqrt"(%a) : (tensor<2xi32>) -> tensor<2xi32>
  onnx.Return %y : tensor<2xi32>
}

// -----

func.func @main(%a: tensor<2xf32>, %b: tensor<2xi32>) -> tensor<*xf32> {
  // expected-error @+1 {{inputs 0 and 1 must have the same element type}}
  %y = "onnx.Add"(%a, %b) : (tensor<2xf32>, tensor<2xi32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x!onnx.String>, %b: tensor<2xf32>) -> tensor<*xi1> {
  // expected-error @+1 {{inputs 0 and 1 must have the same element type}}
  %y = "onnx.Equal"(%a, %b) : (tensor<2x!onnx.String>, tensor<2xf32>) -> tensor<*xi1>
  onnx.Return %y : tensor<*xi1>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{sizes 3 and 4 do not broadcast on axis 1}}
  %y = "onnx.Add"(%a, %b) : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) -> tensor<2x3xf32> {
  // expected-error @+1 {{sizes 3 and 4 do not broadcast on axis 1}}
  %y = "onnx.Add"(%a, %b) : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x3xf32>
  onnx.Return %y : tensor<2x3xf32>
}

// -----

func.func @main(%a: tensor<1x2x3x4xf32>, %b: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{sizes 3 and 2 do not broadcast on axis 2}}
  %y = "onnx.Pow"(%a, %b) : (tensor<1x2x3x4xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<2x4xf32> {
  // expected-error @+1 {{result 0 is declared as tensor<2x4xf32>, but it is f32[2, 3]}}
  %y = "onnx.Relu"(%a) : (tensor<2x3xf32>) -> tensor<2x4xf32>
  onnx.Return %y : tensor<2x4xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<2x3xf64> {
  // expected-error @+1 {{result 0 is declared as tensor<2x3xf64>, but it is f32[2, 3]}}
  %y = "onnx.Relu"(%a) : (tensor<2x3xf32>) -> tensor<2x3xf64>
  onnx.Return %y : tensor<2x3xf64>
}

// -----

func.func @main(%a: tensor<2xi1>, %b: tensor<3xf32>, %c: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{sizes 2 and 3 do not broadcast on axis 0}}
  %y = "onnx.Where"(%a, %b, %c) : (tensor<2xi1>, tensor<3xf32>, tensor<3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{before opset 28, fmod must be 1 for floats}}
  %y = "onnx.Mod"(%a, %b) {fmod = 0 : si64} : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<*xi32> {
  // expected-error @+1 {{fmod must be one of 0, 1, not 2}}
  %y = "onnx.Mod"(%a, %b) {fmod = 2 : si64} : (tensor<2xi32>, tensor<2xi32>) -> tensor<*xi32>
  onnx.Return %y : tensor<*xi32>
}

// -----

func.func @main(%a: tensor<2xui8>, %b: tensor<2xui8>) -> tensor<*xui8> {
  // expected-error @+1 {{direction must be one of 'LEFT', 'RIGHT', not 'UP'}}
  %y = "onnx.BitShift"(%a, %b) {direction = "UP"} : (tensor<2xui8>, tensor<2xui8>) -> tensor<*xui8>
  onnx.Return %y : tensor<*xui8>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{approximate must be one of 'none', 'tanh', not 'fast'}}
  %y = "onnx.Gelu"(%a) {approximate = "fast"} : (tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<3x4x5xf32>, %b: tensor<1x2x3x4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the slope does not broadcast to [3, 4, 5]}}
  %y = "onnx.PRelu"(%a, %b) : (tensor<3x4x5xf32>, tensor<1x2x3x4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<4xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{min must hold one element}}
  %y = "onnx.Clip"(%a, %b, %c) : (tensor<4xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) -> tensor<2x5xf32> {
  // expected-error @+1 {{the inner sizes differ: 3 and 4}}
  %y = "onnx.MatMul"(%a, %b) : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  onnx.Return %y : tensor<2x5xf32>
}

// -----

func.func @main(%a: tensor<f32>, %b: tensor<4x5xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{a matrix product needs operands of rank 1 or more}}
  %y = "onnx.MatMul"(%a, %b) : (tensor<f32>, tensor<4x5xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<5xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{C does not broadcast to [2, 4]}}
  %y = "onnx.Gemm"(%a, %b, %c) : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<5xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{A must have rank 1 or 2, not 3}}
  %y = "onnx.Gemm"(%a, %b, %c) : (tensor<2x2x3xf32>, tensor<3x4xf32>, tensor<4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the equation 'ij,jk' has 2 terms for 1 inputs}}
  %y = "onnx.Einsum"(%a) {equation = "ij,jk"} : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the equation 'ij->k' is malformed}}
  %y = "onnx.Einsum"(%a) {equation = "ij->k"} : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the equation 'ij->ii' is malformed}}
  %y = "onnx.Einsum"(%a) {equation = "ij->ii"} : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the term 'ijk' does not fit rank 2}}
  %y = "onnx.Einsum"(%a) {equation = "ijk"} : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{sizes 3 and 2 do not broadcast on axis 0}}
  %y = "onnx.Einsum"(%a) {equation = "ii"} : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{sizes 4 and 3 do not broadcast on axis 0}}
  %y = "onnx.Einsum"(%a, %b) {equation = "ij,jk"} : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the numbers of rows and columns differ: 2 and 3}}
  %y = "onnx.Det"(%a) : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5x5xf32>, %b: tensor<5x5xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 3 is out of range for rank 2}}
  %y = "onnx.Concat"(%a, %b) {axis = 3 : si64} : (tensor<5x5xf32>, tensor<5x5xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5x5xf32>, %b: tensor<5xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the inputs differ in rank}}
  %y = "onnx.Concat"(%a, %b) {axis = 0 : si64} : (tensor<5x5xf32>, tensor<5xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x4x3xf32>, %b: tensor<1x4x5xf32>) -> tensor<1x8x3xf32> {
  // expected-error @+1 {{the sizes on axis 2 differ: 3 and 5}}
  %y = "onnx.Concat"(%a, %b) {axis = 1 : si64} : (tensor<1x4x3xf32>, tensor<1x4x5xf32>) -> tensor<1x8x3xf32>
  onnx.Return %y : tensor<1x8x3xf32>
}

// -----

func.func @main(%a: tensor<2x4xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y, %z = "onnx.Split"(%a) {axis = 2 : si64, num_outputs = 2 : si64} : (tensor<2x4xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  onnx.Return %y, %z : tensor<*xf32>, tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x4xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %b = onnx.Constant dense<[1, 2]> : tensor<2xi64>
  // expected-error @+1 {{the sum of split and the size of the axis differ: 3 and 4}}
  %y, %z = "onnx.Split"(%a, %b) {axis = 1 : si64} : (tensor<2x4xf32>, tensor<2xi64>) -> (tensor<*xf32>, tensor<*xf32>)
  onnx.Return %y, %z : tensor<*xf32>, tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5x5x1x32xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 5 is out of range for rank 4}}
  %y = "onnx.Flatten"(%a) {axis = 5 : si64} : (tensor<5x5x1x32xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<1x2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{the target must have rank 1, not 2}}
  %y = "onnx.Reshape"(%a, %b) : (tensor<2x3xf32>, tensor<1x2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<4x2xf32> {
  %b = onnx.Constant dense<[4, 2]> : tensor<2xi64>
  // expected-error @+1 {{6 elements do not fit the target [4, 2]}}
  %y = "onnx.Reshape"(%a, %b) : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<4x2xf32>
  onnx.Return %y : tensor<4x2xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[-1, -1]> : tensor<2xi64>
  // expected-error @+1 {{the target [-1, -1] may have one -1, and no other negative entry}}
  %y = "onnx.Reshape"(%a, %b) : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[0, -1]> : tensor<2xi64>
  // expected-error @+1 {{6 elements do not fit the target [0, -1]}}
  %y = "onnx.Reshape"(%a, %b) {allowzero = 1 : si64} : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[1]> : tensor<1xi64>
  // expected-error @+1 {{axis 1 has size 3, so it cannot be squeezed}}
  %y = "onnx.Squeeze"(%a, %b) : (tensor<2x3xf32>, tensor<1xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[1, 1]> : tensor<2xi64>
  // expected-error @+1 {{axes [1, 1] name an axis twice}}
  %y = "onnx.Unsqueeze"(%a, %b) : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[5]> : tensor<1xi64>
  // expected-error @+1 {{axis 5 is out of range for rank 3}}
  %y = "onnx.Unsqueeze"(%a, %b) : (tensor<2x3xf32>, tensor<1xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{perm [0, 0] is not a permutation of 2 axes}}
  %y = "onnx.Transpose"(%a) {perm = [0, 0]} : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{perm [0, 2, 1] is not a permutation of 2 axes}}
  %y = "onnx.Transpose"(%a) {perm = [0, 2, 1]} : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[2, 4]> : tensor<2xi64>
  // expected-error @+1 {{sizes 3 and 4 do not broadcast on axis 1}}
  %y = "onnx.Expand"(%a, %b) : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2x2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{the shape must have rank 0 or 1, not 2}}
  %y = "onnx.Expand"(%a, %b) : (tensor<2x3xf32>, tensor<2x2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<3xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{repeats has 3 entries for rank 2}}
  %y = "onnx.Tile"(%a, %b) : (tensor<2x3xf32>, tensor<3xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<3xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{pads has 3 entries for 2 axes}}
  %y = "onnx.Pad"(%a, %b) : (tensor<2x3xf32>, tensor<3xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<4xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{mode must be one of 'constant', 'reflect', 'edge', 'wrap', not 'mirror'}}
  %y = "onnx.Pad"(%a, %b) {mode = "mirror"} : (tensor<2x3xf32>, tensor<4xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[0]> : tensor<1xi64>
  %c = onnx.Constant dense<[1]> : tensor<1xi64>
  %d = onnx.Constant dense<[4]> : tensor<1xi64>
  // expected-error @+1 {{axis 4 is out of range for rank 2}}
  %y = "onnx.Slice"(%a, %b, %c, %d) : (tensor<2x3xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[0]> : tensor<1xi64>
  %c = onnx.Constant dense<[1]> : tensor<1xi64>
  %d = onnx.Constant dense<[0]> : tensor<1xi64>
  %e = onnx.Constant dense<[0]> : tensor<1xi64>
  // expected-error @+1 {{a step is 0}}
  %y = "onnx.Slice"(%a, %b, %c, %d, %e) : (tensor<2x3xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<1xi64> {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y = "onnx.Dim"(%a) {axis = 2 : si64} : (tensor<2x3xf32>) -> tensor<1xi64>
  onnx.Return %y : tensor<1xi64>
}

// -----

func.func @main(%a: tensor<2x2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{the shape must have rank 0 or 1, not 2}}
  %y = "onnx.ConstantOfShape"(%a) : (tensor<2x2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{value must hold one element, not 2}}
  %y = "onnx.ConstantOfShape"(%a) {value = dense<[1.0, 2.0]> : tensor<2xf32>} : (tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main() -> tensor<*xf32> {
  %a = onnx.Constant dense<[-1, 2]> : tensor<2xi64>
  // expected-error @+1 {{a size must not be negative, but is -1}}
  %y = "onnx.ConstantOfShape"(%a) : (tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xi64>, %b: tensor<i64>, %c: tensor<i64>) -> tensor<*xi64> {
  // expected-error @+1 {{start must hold one element}}
  %y = "onnx.Range"(%a, %b, %c) : (tensor<2xi64>, tensor<i64>, tensor<i64>) -> tensor<*xi64>
  onnx.Return %y : tensor<*xi64>
}

// -----

func.func @main(%a: tensor<2x2x2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the input must have rank 2, not 3}}
  %y = "onnx.EyeLike"(%a) : (tensor<2x2x2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xi64>, %b: tensor<i64>, %c: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 4 is out of range for rank 2}}
  %y = "onnx.OneHot"(%a, %b, %c) {axis = 4 : si64} : (tensor<2xi64>, tensor<i64>, tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xi64>, %b: tensor<i64>, %c: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the number of values and the number needed differ: 3 and 2}}
  %y = "onnx.OneHot"(%a, %b, %c) : (tensor<2xi64>, tensor<i64>, tensor<3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the input must have rank 2 or more}}
  %y = "onnx.Trilu"(%a) : (tensor<3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<3xf32>, %b: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{axis must hold one element}}
  %y = "onnx.CumSum"(%a, %b) : (tensor<3xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x256x8x16xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{a size of 256 is not a multiple of 49}}
  %y = "onnx.DepthToSpace"(%a) {blocksize = 7 : si64} : (tensor<1x256x8x16xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x4x2x2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{mode must be one of 'DCR', 'CRD', not 'RCD'}}
  %y = "onnx.DepthToSpace"(%a) {blocksize = 2 : si64, mode = "RCD"} : (tensor<1x4x2x2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x1x3x4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{a size of 3 is not a multiple of 2}}
  %y = "onnx.SpaceToDepth"(%a) {blocksize = 2 : si64} : (tensor<1x1x3x4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x4x4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the input must have rank 4, not 3}}
  %y = "onnx.SpaceToDepth"(%a) {blocksize = 2 : si64} : (tensor<1x4x4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{of batch_axis and time_axis, one must be 0 and the other 1}}
  %y = "onnx.ReverseSequence"(%a, %b) {batch_axis = 0 : si64, time_axis = 0 : si64} : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5x5x1x32xf32>, %b: tensor<5xi1>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 4 is out of range for rank 4}}
  %y = "onnx.Compress"(%a, %b) {axis = 4 : si64} : (tensor<5x5x1x32xf32>, tensor<5xi1>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5xf32>, %b: tensor<5x1xi1>) -> tensor<*xf32> {
  // expected-error @+1 {{the condition must have rank 1, not 2}}
  %y = "onnx.Compress"(%a, %b) : (tensor<5xf32>, tensor<5x1xi1>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x2xf32>, %b: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y = "onnx.Gather"(%a, %b) {axis = 2 : si64} : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x2xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[2]> : tensor<1xi64>
  // expected-error @+1 {{index 2 is out of range for a size of 2}}
  %y = "onnx.Gather"(%a, %b) : (tensor<2x2xf32>, tensor<1xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x2xf32>, %b: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{the data has rank 2, but the indices have rank 1}}
  %y = "onnx.GatherElements"(%a, %b) : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<f32>, %b: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{the data and the indices must have rank 1 or more}}
  %y = "onnx.GatherND"(%a, %b) : (tensor<f32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xf32>, %b: tensor<i64>) -> tensor<*xf32> {
  // expected-error @+1 {{the data and the indices must have rank 1 or more}}
  %y = "onnx.GatherND"(%a, %b) : (tensor<2xf32>, tensor<i64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x3xf32>, %b: tensor<1x2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{batch_dims is 2, but must be less than both ranks}}
  %y = "onnx.GatherND"(%a, %b) {batch_dims = 2 : si64} : (tensor<1x2x3xf32>, tensor<1x2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x2x3xf32>, %b: tensor<3x1xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{the batch sizes differ: 2 and 3}}
  %y = "onnx.GatherND"(%a, %b) {batch_dims = 1 : si64} : (tensor<2x2x3xf32>, tensor<3x1xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x2xf32>, %b: tensor<1x3xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{each index has 3 entries, for 2 axes}}
  %y = "onnx.GatherND"(%a, %b) : (tensor<2x2xf32>, tensor<1x3xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<3x4xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[1, 4]> : tensor<2xi64>
  // expected-error @+1 {{index 4 is out of range for a size of 4}}
  %y = "onnx.GatherND"(%a, %b) : (tensor<3x4xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x2xf32>, %b: tensor<2xi64>, %c: tensor<2x2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the data has rank 2, but the indices have rank 1}}
  %y = "onnx.ScatterElements"(%a, %b, %c) : (tensor<2x2xf32>, tensor<2xi64>, tensor<2x2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xf32>, %b: tensor<2xi64>, %c: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{reduction must be one of 'none', 'add', 'mul', 'max', 'min', 'mean', not 'last'}}
  %y = "onnx.ScatterElements"(%a, %b, %c) {reduction = "last"} : (tensor<2xf32>, tensor<2xi64>, tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<4x4xf32>, %b: tensor<2x1xi64>, %c: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the sizes of the indexed part and the updates differ: 4 and 3}}
  %y = "onnx.ScatterND"(%a, %b, %c) : (tensor<4x4xf32>, tensor<2x1xi64>, tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5x5x1x32xf32>) -> tensor<*xi64> {
  // expected-error @+1 {{axis 4 is out of range for rank 4}}
  %y = "onnx.ArgMin"(%a) {axis = 4 : si64} : (tensor<5x5x1x32xf32>) -> tensor<*xi64>
  onnx.Return %y : tensor<*xi64>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  %b = onnx.Constant dense<[2]> : tensor<1xi64>
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y = "onnx.ReduceSum"(%a, %b) : (tensor<2x3xf32>, tensor<1xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y = "onnx.Softmax"(%a) {axis = 2 : si64} : (tensor<2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 3 is out of range for rank 2}}
  %y = "onnx.Hardmax"(%a) {axis = 3 : si64} : (tensor<2x2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<3x4xf32>, %b: tensor<1xi64>) -> (tensor<*xf32>, tensor<*xi64>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y, %z = "onnx.TopK"(%a, %b) {axis = 2 : si64} : (tensor<3x4xf32>, tensor<1xi64>) -> (tensor<*xf32>, tensor<*xi64>)
  onnx.Return %y, %z : tensor<*xf32>, tensor<*xi64>
}

// -----

func.func @main(%a: tensor<3x4xf32>, %b: tensor<2x1xi64>) -> (tensor<*xf32>, tensor<*xi64>) {
  // expected-error @+1 {{k must hold one element}}
  %y, %z = "onnx.TopK"(%a, %b) : (tensor<3x4xf32>, tensor<2x1xi64>) -> (tensor<*xf32>, tensor<*xi64>)
  onnx.Return %y, %z : tensor<*xf32>, tensor<*xi64>
}

// -----

func.func @main(%a: tensor<3x4xf32>, %b: tensor<2xi64>) -> (tensor<*xf32>, tensor<*xi64>) {
  // expected-error @+1 {{k must hold one element}}
  %y, %z = "onnx.TopK"(%a, %b) : (tensor<3x4xf32>, tensor<2xi64>) -> (tensor<*xf32>, tensor<*xi64>)
  onnx.Return %y, %z : tensor<*xf32>, tensor<*xi64>
}

// -----

func.func @main(%a: tensor<3x4xf32>) -> (tensor<*xf32>, tensor<*xi64>) {
  %b = onnx.Constant dense<[5]> : tensor<1xi64>
  // expected-error @+1 {{k is 5, but the axis has size 4}}
  %y, %z = "onnx.TopK"(%a, %b) : (tensor<3x4xf32>, tensor<1xi64>) -> (tensor<*xf32>, tensor<*xi64>)
  onnx.Return %y, %z : tensor<*xf32>, tensor<*xi64>
}

// -----

func.func @main(%a: tensor<3x4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{sorted must be one of 0, 1, not 2}}
  %y = "onnx.Unique"(%a) {sorted = 2 : si64} : (tensor<3x4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the weights must have rank 4, not 3}}
  %y = "onnx.Conv"(%a, %b) : (tensor<1x2x8x8xf32>, tensor<5x2x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2xf32>, %b: tensor<5x2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the input must have rank 3 or more, not 2}}
  %y = "onnx.Conv"(%a, %b) : (tensor<1x2xf32>, tensor<5x2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x3x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<1x5x6x6xf32> {
  // expected-error @+1 {{the channels of the input and the weights differ: 3 and 2}}
  %y = "onnx.Conv"(%a, %b) : (tensor<1x3x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<1x5x6x6xf32>
  onnx.Return %y : tensor<1x5x6x6xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3x3xf32>, %c: tensor<4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the numbers of filters and biases differ: 5 and 4}}
  %y = "onnx.Conv"(%a, %b, %c) : (tensor<1x2x8x8xf32>, tensor<5x2x3x3xf32>, tensor<4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x4x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{5 filters do not divide into 2 groups}}
  %y = "onnx.Conv"(%a, %b) {group = 2 : si64} : (tensor<1x4x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{strides must have 2 entries, not 1}}
  %y = "onnx.Conv"(%a, %b) {strides = [1]} : (tensor<1x2x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{strides must be at least 1, but is [0, 1]}}
  %y = "onnx.Conv"(%a, %b) {strides = [0, 1]} : (tensor<1x2x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{dilations must be at least 1, but is [-1, 1]}}
  %y = "onnx.Conv"(%a, %b) {dilations = [-1, 1]} : (tensor<1x2x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{dilations must have 2 entries, not 1}}
  %y = "onnx.Conv"(%a, %b) {dilations = [1]} : (tensor<1x2x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{pads must have 4 entries, not 2}}
  %y = "onnx.Conv"(%a, %b) {pads = [1, 1]} : (tensor<1x2x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{pads must be at least 0, but is [-2, 0, 0, 0]}}
  %y = "onnx.Conv"(%a, %b) {pads = [-2, 0, 0, 0]} : (tensor<1x2x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>, %b: tensor<5x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{auto_pad must be one of 'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER', not 'SAME'}}
  %y = "onnx.Conv"(%a, %b) {auto_pad = "SAME"} : (tensor<1x2x8x8xf32>, tensor<5x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x3x8x8xf32>, %b: tensor<2x2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the channels of the input and the weights differ: 3 and 2}}
  %y = "onnx.ConvTranspose"(%a, %b) : (tensor<1x3x8x8xf32>, tensor<2x2x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{kernel_shape has 1 entries for 2 spatial axes}}
  %y = "onnx.MaxPoolSingleOut"(%a) {kernel_shape = [2]} : (tensor<1x2x8x8xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the kernel's shape must be at least 1, but is [0, 2]}}
  %y = "onnx.MaxPoolSingleOut"(%a) {kernel_shape = [0, 2]} : (tensor<1x2x8x8xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x8x8xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{strides must have 2 entries, not 1}}
  %y = "onnx.AveragePool"(%a) {kernel_shape = [2, 2], strides = [1]} : (tensor<1x2x8x8xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3x4xf32>, %b: tensor<4xf32>, %c: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the channels of the input and of scale differ: 3 and 4}}
  %y = "onnx.InstanceNormalization"(%a, %b, %c) : (tensor<2x3x4xf32>, tensor<4xf32>, tensor<3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3x4xf32>, %b: tensor<3x1xf32>, %c: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{scale must have rank 1, not 2}}
  %y = "onnx.InstanceNormalization"(%a, %b, %c) : (tensor<2x3x4xf32>, tensor<3x1xf32>, tensor<3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3x4xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>, %d: tensor<3xf32>, %e: tensor<4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the channels of the input and of var differ: 3 and 4}}
  %y = "onnx.BatchNormalizationInferenceMode"(%a, %b, %c, %d, %e) : (tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x3x4xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{3 channels do not divide into 2 groups}}
  %y = "onnx.GroupNormalization"(%a, %b, %c) {num_groups = 2 : si64} : (tensor<1x3x4xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the scale does not broadcast to [2, 3]}}
  %y = "onnx.LayerNormalization"(%a, %b) : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y = "onnx.LayerNormalization"(%a, %b) {axis = 2 : si64} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x4xf32>, %c: tensor<2xf32>, %d: tensor<2xi64>) -> tensor<*xf32> {
  %b = "onnx.NoValue"() {value} : () -> none
  // expected-error @+1 {{exactly one of scales and sizes must be given}}
  %y = "onnx.Resize"(%a, %b, %c, %d) : (tensor<1x4xf32>, none, tensor<2xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x4xf32>) -> tensor<*xf32> {
  %b = "onnx.NoValue"() {value} : () -> none
  %c = "onnx.NoValue"() {value} : () -> none
  %d = "onnx.NoValue"() {value} : () -> none
  // expected-error @+1 {{exactly one of scales and sizes must be given}}
  %y = "onnx.Resize"(%a, %b, %c, %d) : (tensor<1x4xf32>, none, none, none) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x4xf32>, %c: tensor<3xf32>) -> tensor<*xf32> {
  %b = "onnx.NoValue"() {value} : () -> none
  // expected-error @+1 {{the length of scales and the number of axes differ: 3 and 2}}
  %y = "onnx.Resize"(%a, %b, %c) : (tensor<1x4xf32>, none, tensor<3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x1x2x2xf32>, %b: tensor<4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{mode must be one of 'nearest', 'linear', 'cubic', not 'area'}}
  %y = "onnx.Upsample"(%a, %b) {mode = "area"} : (tensor<1x1x2x2xf32>, tensor<4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x3x4x4xf32>, %b: tensor<2x4x4x2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the batch sizes differ: 1 and 2}}
  %y = "onnx.GridSample"(%a, %b) : (tensor<1x3x4x4xf32>, tensor<2x4x4x2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x1x4x4xf32>, %b: tensor<2x3xf32>, %c: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{the columns of rois and those required differ: 3 and 4}}
  %y = "onnx.RoiAlign"(%a, %b, %c) : (tensor<1x1x4x4xf32>, tensor<2x3xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x6xf32>, %b: tensor<1x1x6xf32>) -> tensor<*xi64> {
  // expected-error @+1 {{boxes must have rank 3, but is f32[1, 6]}}
  %y = "onnx.NonMaxSuppression"(%a, %b) : (tensor<1x6xf32>, tensor<1x1x6xf32>) -> tensor<*xi64>
  onnx.Return %y : tensor<*xi64>
}

// -----

func.func @main(%a: tensor<1x6x4xf32>, %b: tensor<1x1x5xf32>) -> tensor<*xi64> {
  // expected-error @+1 {{numbers of boxes differ: 6 is not 5}}
  %y = "onnx.NonMaxSuppression"(%a, %b) : (tensor<1x6x4xf32>, tensor<1x1x5xf32>) -> tensor<*xi64>
  onnx.Return %y : tensor<*xi64>
}

// -----

func.func @main(%a: tensor<4x3x2xf32>, %b: tensor<1x12x2xf32>, %c: tensor<12x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{R must have rank 3, not 2}}
  %y = "onnx.LSTM"(%a, %b, %c) {hidden_size = 3 : si64} : (tensor<4x3x2xf32>, tensor<1x12x2xf32>, tensor<12x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<4x3xf32>, %b: tensor<1x9x2xf32>, %c: tensor<1x9x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{X must have rank 3, not 2}}
  %y = "onnx.GRU"(%a, %b, %c) {hidden_size = 3 : si64} : (tensor<4x3xf32>, tensor<1x9x2xf32>, tensor<1x9x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<4x3x2xf32>, %b: tensor<1x3x2xf32>, %c: tensor<1x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{direction must be one of 'forward', 'reverse', 'bidirectional', not 'up'}}
  %y = "onnx.RNN"(%a, %b, %c) {hidden_size = 3 : si64, direction = "up"} : (tensor<4x3x2xf32>, tensor<1x3x2xf32>, tensor<1x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<4xf32>, %c: tensor<4xui8>) -> tensor<*xui8> {
  // expected-error @+1 {{the sizes of the axis and the scale differ: 3 and 4}}
  %y = "onnx.QuantizeLinear"(%a, %b, %c) : (tensor<2x3xf32>, tensor<4xf32>, tensor<4xui8>) -> tensor<*xui8>
  onnx.Return %y : tensor<*xui8>
}

// -----

func.func @main(%a: tensor<5x5x1xi32>, %b: tensor<5xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{axis 4 is out of range for rank 3}}
  %y = "onnx.DequantizeLinear"(%a, %b) {axis = 4 : si64} : (tensor<5x5x1xi32>, tensor<5xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5x5x1xi32>, %b: tensor<1x2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the scale must have rank 1, not 2}}
  %y = "onnx.DequantizeLinear"(%a, %b) : (tensor<5x5x1xi32>, tensor<1x2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5x5xi8>, %b: tensor<5xf32>, %c: tensor<3xi8>) -> tensor<*xf32> {
  // expected-error @+1 {{the sizes of the scale and the zero point differ: 5 and 3}}
  %y = "onnx.DequantizeLinear"(%a, %b, %c) : (tensor<5x5xi8>, tensor<5xf32>, tensor<3xi8>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<5x5xi8>, %b: tensor<f32>, %c: tensor<5xi8>) -> tensor<*xf32> {
  // expected-error @+1 {{the ranks of the scale and the zero point differ: 0 and 1}}
  %y = "onnx.DequantizeLinear"(%a, %b, %c) : (tensor<5x5xi8>, tensor<f32>, tensor<5xi8>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xui8>, %b: tensor<4x2xui8>) -> tensor<*xi32> {
  // expected-error @+1 {{the inner sizes differ: 3 and 4}}
  %y = "onnx.MatMulInteger"(%a, %b) : (tensor<2x3xui8>, tensor<4x2xui8>) -> tensor<*xi32>
  onnx.Return %y : tensor<*xi32>
}

// -----

func.func @main(%a: tensor<2xi32>) -> tensor<2xf64> {
  // expected-error @+1 {{result 0 is declared as tensor<2xf64>, but it is f32[2]}}
  %y = "onnx.Cast"(%a) {to = 1 : si64} : (tensor<2xi32>) -> tensor<2xf64>
  onnx.Return %y : tensor<2xf64>
}

// -----

func.func @main() -> tensor<*xf32> {
  // expected-error @+1 {{result 0 is declared as tensor<*xf32>, but it is f64[2]}}
  %y = "onnx.RandomNormal"() {shape = [2], dtype = 11 : si64} : () -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main() -> tensor<*xf32> {
  // expected-error @+1 {{result 0 is declared as tensor<*xf32>, but it is i64[2]}}
  %y = "onnx.RandomUniform"() {shape = [2], dtype = 7 : si64} : () -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<*xf64> {
  // expected-error @+1 {{result 0 is declared as tensor<*xf64>, but it is f32[2]}}
  %y = "onnx.RandomUniformLike"(%a) {dtype = 1 : si64} : (tensor<2xf32>) -> tensor<*xf64>
  onnx.Return %y : tensor<*xf64>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<*xf64> {
  // expected-error @+1 {{result 0 is declared as tensor<*xf64>, but it is f32[2]}}
  %y = "onnx.RandomNormalLike"(%a) : (tensor<2xf32>) -> tensor<*xf64>
  onnx.Return %y : tensor<*xf64>
}

// -----

func.func @main(%a: tensor<2x3x4xf32>) -> tensor<*xi32> {
  // expected-error @+1 {{the input must have rank 2, not 3}}
  %y = "onnx.Multinomial"(%a) : (tensor<2x3x4xf32>) -> tensor<*xi32>
  onnx.Return %y : tensor<*xi32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{reduction must be one of 'none', 'sum', 'mean', not 'max'}}
  %y = "onnx.SoftmaxCrossEntropyLoss"(%a, %b) {reduction = "max"} : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> !onnx.Seq<tensor<*xf32>> {
  // expected-error @+1 {{keepdims must be one of 0, 1, not 2}}
  %y = "onnx.SplitToSequence"(%a) {keepdims = 2 : si64} : (tensor<2x3xf32>) -> !onnx.Seq<tensor<*xf32>>
  onnx.Return %y : !onnx.Seq<tensor<*xf32>>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2x2xi64>) -> !onnx.Seq<tensor<*xf32>> {
  // expected-error @+1 {{split must have rank 0 or 1, not 2}}
  %y = "onnx.SplitToSequence"(%a, %b) : (tensor<2x3xf32>, tensor<2x2xi64>) -> !onnx.Seq<tensor<*xf32>>
  onnx.Return %y : !onnx.Seq<tensor<*xf32>>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> !onnx.Seq<tensor<*xf32>> {
  %b = onnx.Constant dense<[-1, 3]> : tensor<2xi64>
  // expected-error @+1 {{an entry of split must not be negative, but is -1}}
  %y = "onnx.SplitToSequence"(%a, %b) : (tensor<2x3xf32>, tensor<2xi64>) -> !onnx.Seq<tensor<*xf32>>
  onnx.Return %y : !onnx.Seq<tensor<*xf32>>
}

// -----

func.func @main(%a: tensor<2xi64>) -> tensor<*xf32> {
  // expected-error @+1 {{give cats_strings for strings, or cats_int64s for numbers}}
  %y = "onnx.OneHotEncoder"(%a) : (tensor<2xi64>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x!onnx.String>) -> tensor<*xf32> {
  // expected-error @+1 {{give cats_strings for strings, or cats_int64s for numbers}}
  %y = "onnx.OneHotEncoder"(%a) {cats_int64s = [1, 2]} : (tensor<2x!onnx.String>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{give cats_strings for strings, or cats_int64s for numbers}}
  %y = "onnx.OneHotEncoder"(%a) {cats_strings = ["a"]} : (tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2xi64>) -> tensor<*x!onnx.String> {
  // expected-error @+1 {{there are 0 keys for 1 values}}
  %y = "onnx.CategoryMapper"(%a) {cats_strings = ["a"]} : (tensor<2xi64>) -> tensor<*x!onnx.String>
  onnx.Return %y : tensor<*x!onnx.String>
}

// -----

func.func @main(%a: tensor<2xi64>) -> tensor<*x!onnx.String> {
  // expected-error @+1 {{there are 1 keys for 0 values}}
  %y = "onnx.CategoryMapper"(%a) {cats_int64s = [1]} : (tensor<2xi64>) -> tensor<*x!onnx.String>
  onnx.Return %y : tensor<*x!onnx.String>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<*x!onnx.String> {
  // expected-error @+1 {{input 0 (X) cannot be f32[2] in version 1 of CategoryMapper}}
  %y = "onnx.CategoryMapper"(%a) {cats_int64s = [1], cats_strings = ["a"]} : (tensor<2xf32>) -> tensor<*x!onnx.String>
  onnx.Return %y : tensor<*x!onnx.String>
}

// -----

func.func @main(%a: tensor<1x2x3x8xf32>, %b: tensor<1x3x3xf32>, %c: tensor<1x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{cos_cache has fewer angles than half the 8 rotated}}
  %y = "onnx.RotaryEmbedding"(%a, %b, %c) : (tensor<1x2x3x8xf32>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x3x8xf32>, %b: tensor<1x3x2xf32>, %c: tensor<1x3x2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{an input of rank 3 needs a positive number of heads}}
  %y = "onnx.RotaryEmbedding"(%a, %b, %c) : (tensor<1x3x8xf32>, tensor<1x3x2xf32>, tensor<1x3x2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<1x2x3x4xf32>, %b: tensor<1x2x5x6xf32>, %c: tensor<1x2x5x4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the head sizes of Q and K differ: 4 and 6}}
  %y = "onnx.Attention"(%a, %b, %c) : (tensor<1x2x3x4xf32>, tensor<1x2x5x6xf32>, tensor<1x2x5x4xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

func.func @main(%a: tensor<2x4x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the size of the last axis must be one of 1, 2, not 3}}
  %y = "onnx.DFT"(%a) : (tensor<2x4x3xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}
