// RUN: xonnx-opt %s --constprop-onnx | filecheck %s

// A blob is little-endian on every host, and a hex number is a value.
// CHECK: onnx.Constant dense<[259, -1]> : tensor<2xi16>
func.func @blob_plus_numbers() -> tensor<2xi16> {
  %0 = onnx.Constant dense<"0x0201FEFF"> : tensor<2xi16>
  %1 = onnx.Constant dense<0x0001> : tensor<2xi16>
  %2 = "onnx.Add"(%0, %1) : (tensor<2xi16>, tensor<2xi16>) -> tensor<2xi16>
  onnx.Return %2 : tensor<2xi16>
}
