builtin.module attributes {onnx.ir_version = 10 : si64, onnx.opsets = {"" = 21 : si64, acme = 2 : si64}, onnx.external_data} {
  func.func @main_graph(%0: !onnx.Seq<tensor<?xf32>> {onnx.name = "list", onnx.dim_params = "0:n"}, %1: !onnx.Opt<tensor<?xf32>> {onnx.name = "maybe", onnx.dim_params = "0:n"}, %2: !onnx.Map<!onnx.String, tensor<?xf32>> {onnx.name = "table", onnx.dim_params = "0:n"}, %3: tensor<4x4xi8> {onnx.name = "splat", onnx.default = dense<7> : tensor<4x4xi8>}) -> (tensor<?x?xf32> {onnx.name = "y", onnx.dim_params = "0:n + 1"}) attributes {onnx.name = "types"} {
    %4 = onnx.Constant external<v1, "types.mlir.data", 0> : tensor<512xbf16> {onnx.names = ["bf16"]}
    %5 = onnx.Constant dense<[0x7C00, -0.0, 0x7E00, 6.0e-08]> : tensor<4xf16> {onnx.names = ["f16"]}
    %6 = onnx.Constant external<v1, "types.mlir.data", 1024> : tensor<1024xf8E4M3FN> {onnx.names = ["f8"]}
    %7 = onnx.Constant external<v1, "types.mlir.data", 2048> : tensor<2049xi4> {onnx.names = ["i4"]}
    %8 = onnx.Constant dense<[1, 15, 7]> : tensor<3xui4> {onnx.names = ["u4"]}
    %9 = onnx.Constant external<v1, "types.mlir.data", 3136> : tensor<1024xi1> {onnx.names = ["flags"]}
    %10 = onnx.Constant dense<[(1.0,2.0), (-0.0,-0.5)]> : tensor<2xcomplex<f32>> {onnx.names = ["complex"]}
    %11 = onnx.Constant dense<[0, 18446744073709551615]> : tensor<2xui64> {onnx.names = ["u64"]}
    %12 = onnx.Constant dense<[0xFFF0000000000000, 0.3333333333333333]> : tensor<2xf64> {onnx.names = ["f64"]}
    %13 = onnx.Constant dense<["a", "\22b\22\0A", "ü"]> : tensor<3x!onnx.String> {onnx.names = ["words"]}
    %14 = onnx.Constant dense<> : tensor<0x3xi16> {onnx.names = ["empty"]}
    %15 = onnx.Constant sparse<[1, 4], [3.0, 4.0]> : tensor<2x3xf32> {onnx.names = ["sparse"]}
    %16 = "onnx.NoValue"() <{value}> : () -> none
    %17 = "onnx.Custom"(%0, %1, %2, %16, %15, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %3) <{like = dense<[1, 2]> : tensor<2xi32>, mode = "fast", weights = [5.000000e-01 : f32, -0.000000e+00 : f32]}> {onnx_node_name = "mix", onnx.names = ["y"], onnx.dims = [["n + 1", ""]], function_name = "Mix", domain_name = "acme"} : (!onnx.Seq<tensor<?xf32>>, !onnx.Opt<tensor<?xf32>>, !onnx.Map<!onnx.String, tensor<?xf32>>, none, tensor<2x3xf32>, tensor<512xbf16>, tensor<4xf16>, tensor<1024xf8E4M3FN>, tensor<2049xi4>, tensor<3xui4>, tensor<1024xi1>, tensor<2xcomplex<f32>>, tensor<2xui64>, tensor<2xf64>, tensor<3x!onnx.String>, tensor<0x3xi16>, tensor<4x4xi8>) -> tensor<?x?xf32>
    onnx.Return %17 : tensor<?x?xf32>
  }
}
