"builtin.module"() ({
  "func.func"() <{sym_name = "main_graph", function_type = (!onnx.Seq<tensor<?xf32>>, !onnx.Opt<tensor<?xf32>>, !onnx.Map<!onnx.String, tensor<?xf32>>, tensor<4x4xi8>) -> tensor<?x?xf32>, arg_attrs = [{onnx.name = "list", onnx.dim_params = "0:n"}, {onnx.name = "maybe", onnx.dim_params = "0:n"}, {onnx.name = "table", onnx.dim_params = "0:n"}, {onnx.name = "splat", onnx.default = dense<7> : tensor<4x4xi8>}], res_attrs = [{onnx.name = "y", onnx.dim_params = "0:n + 1"}]}> ({
  ^bb0(%0: !onnx.Seq<tensor<?xf32>>, %1: !onnx.Opt<tensor<?xf32>>, %2: !onnx.Map<!onnx.String, tensor<?xf32>>, %3: tensor<4x4xi8>):
    %4 = "onnx.Constant"() <{value = external<v1, "types.generic.mlir.data", 0> : tensor<512xbf16>}> {onnx.names = ["bf16"]} : () -> tensor<512xbf16>
    %5 = "onnx.Constant"() <{value = dense<[0x7C00, -0.0, 0x7E00, 6.0e-08]> : tensor<4xf16>}> {onnx.names = ["f16"]} : () -> tensor<4xf16>
    %6 = "onnx.Constant"() <{value = external<v1, "types.generic.mlir.data", 1024> : tensor<1024xf8E4M3FN>}> {onnx.names = ["f8"]} : () -> tensor<1024xf8E4M3FN>
    %7 = "onnx.Constant"() <{value = external<v1, "types.generic.mlir.data", 2048> : tensor<2049xi4>}> {onnx.names = ["i4"]} : () -> tensor<2049xi4>
    %8 = "onnx.Constant"() <{value = dense<[1, 15, 7]> : tensor<3xui4>}> {onnx.names = ["u4"]} : () -> tensor<3xui4>
    %9 = "onnx.Constant"() <{value = external<v1, "types.generic.mlir.data", 3136> : tensor<1024xi1>}> {onnx.names = ["flags"]} : () -> tensor<1024xi1>
    %10 = "onnx.Constant"() <{value = dense<[(1.0,2.0), (-0.0,-0.5)]> : tensor<2xcomplex<f32>>}> {onnx.names = ["complex"]} : () -> tensor<2xcomplex<f32>>
    %11 = "onnx.Constant"() <{value = dense<[0, 18446744073709551615]> : tensor<2xui64>}> {onnx.names = ["u64"]} : () -> tensor<2xui64>
    %12 = "onnx.Constant"() <{value = dense<[0xFFF0000000000000, 0.3333333333333333]> : tensor<2xf64>}> {onnx.names = ["f64"]} : () -> tensor<2xf64>
    %13 = "onnx.Constant"() <{value = dense<["a", "\22b\22\0A", "ü"]> : tensor<3x!onnx.String>}> {onnx.names = ["words"]} : () -> tensor<3x!onnx.String>
    %14 = "onnx.Constant"() <{value = dense<> : tensor<0x3xi16>}> {onnx.names = ["empty"]} : () -> tensor<0x3xi16>
    %15 = "onnx.Constant"() <{sparse_value = sparse<[1, 4], [3.0, 4.0]> : tensor<2x3xf32>}> {onnx.names = ["sparse"]} : () -> tensor<2x3xf32>
    %16 = "onnx.NoValue"() <{value}> : () -> none
    %17 = "onnx.Custom"(%0, %1, %2, %16, %15, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %3) <{like = dense<[1, 2]> : tensor<2xi32>, mode = "fast", weights = [5.000000e-01 : f32, -0.000000e+00 : f32]}> {onnx_node_name = "mix", onnx.names = ["y"], onnx.dims = [["n + 1", ""]], function_name = "Mix", domain_name = "acme"} : (!onnx.Seq<tensor<?xf32>>, !onnx.Opt<tensor<?xf32>>, !onnx.Map<!onnx.String, tensor<?xf32>>, none, tensor<2x3xf32>, tensor<512xbf16>, tensor<4xf16>, tensor<1024xf8E4M3FN>, tensor<2049xi4>, tensor<3xui4>, tensor<1024xi1>, tensor<2xcomplex<f32>>, tensor<2xui64>, tensor<2xf64>, tensor<3x!onnx.String>, tensor<0x3xi16>, tensor<4x4xi8>) -> tensor<?x?xf32>
    "onnx.Return"(%17) : (tensor<?x?xf32>) -> ()
  }) {onnx.name = "types"} : () -> ()
}) {onnx.ir_version = 10 : si64, onnx.opsets = {"" = 21 : si64, acme = 2 : si64}, onnx.external_data} : () -> ()
