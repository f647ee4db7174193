// RUN: xonnx-opt %s | xonnx-opt | filecheck %s
// RUN: xonnx-opt %s --print-op-generic | xonnx-opt | filecheck %s
// RUN: xonnx-opt %s | xdsl-opt | xonnx-opt | filecheck %s

// CHECK-LABEL: @literals_keep_every_bit
// CHECK-NEXT: %special = onnx.Constant dense<[0xFF800000, -0.0, 0.0, 0x7FC00001]> : tensor<4xf32>
// CHECK-NEXT: %blob = onnx.Constant dense<[1, 256]> : tensor<2xi16>
// CHECK-NEXT: %splat = onnx.Constant dense<0.1> : tensor<1000000x1000000xf32>
// CHECK-NEXT: %text = onnx.Constant dense<["é", "\22"]> : tensor<2x!onnx.String>
// CHECK-NEXT: %thin = onnx.Constant sparse<{{.}}[0, 1]], [true]> : tensor<2x2xi1>
// CHECK-NEXT: %plain = onnx.Constant {value_ints = [1, 2]} : tensor<2xi64>
func.func @literals_keep_every_bit() {
  %special = onnx.Constant dense<[0xFF800000, -0.0, 0.0, 0x7FC00001]> : tensor<4xf32>
  %blob = "onnx.Constant"() {value = dense<"0x01000001"> : tensor<2xi16>} : () -> tensor<2xi16>
  %splat = onnx.Constant dense<1.0e-1> : tensor<1000000x1000000xf32> loc(#later)
  %text = onnx.Constant dense<["\C3\A9", "\""]> : tensor<2x!onnx.String>
  %thin = onnx.Constant sparse<[[0, 1]], true> : tensor<2x2xi1>
  %plain = onnx.Constant {value_ints = [1, 2]} : tensor<2xi64>
  onnx.Return
}

// CHECK-LABEL: @attributes_keep_every_bit
// CHECK-NEXT: "onnx.ConstantOfShape"(%shape) <{value = #onnx.tensor<dense<0xFF800000> : tensor<1xf32>>}>
// CHECK-NEXT: "onnx.ConstantOfShape"(%shape) <{value = dense<1> : tensor<1xi32>}>
// CHECK-NEXT: "onnx.HardSigmoid"(%low) <{alpha = 0xff800000 : f32, beta = -0.000000e+00 : f32}>
// CHECK-NEXT: "onnx.SqueezeV11"(%y) <{axes = [0]}> {onnx_node_name = "squeeze"}
func.func @attributes_keep_every_bit(%shape: tensor<2xi64>) -> tensor<*xf32> {
  %low = onnx.ConstantOfShape(%shape) {value = dense<0xFF800000> : tensor<1xf32>} : (tensor<2xi64>) -> tensor<*xf32>
  %one = onnx.ConstantOfShape(%shape) {value = dense<1> : tensor<1xi32>} : (tensor<2xi64>) -> tensor<*xi32>
  %y = "onnx.HardSigmoid"(%low) {alpha = 0xFF800000 : f32, beta = -0.0 : f32} : (tensor<*xf32>) -> tensor<*xf32>
  %z = "onnx.SqueezeV11"(%y) {axes = [0], onnx_node_name = "squeeze"} : (tensor<*xf32>) -> tensor<*xf32>
  return %z : tensor<*xf32>
}

// CHECK: "onnx.EntryPoint"() <{func = @attributes_keep_every_bit}>
"onnx.EntryPoint"() {func = @attributes_keep_every_bit} : () -> ()

#later = loc("model.py":3:1)
