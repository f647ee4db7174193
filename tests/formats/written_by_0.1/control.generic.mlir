"builtin.module"() ({
  "func.func"() <{sym_name = "main_graph", function_type = (tensor<?x16xf32>, tensor<i64>, tensor<i1>) -> (tensor<?x16xf32>, tensor<?x?x16xf32>, tensor<16xf32>), arg_attrs = [{onnx.name = "x", onnx.dim_params = "0:batch"}, {onnx.name = "trips"}, {onnx.name = "flag"}], res_attrs = [{onnx.name = "y", onnx.dim_params = "0:batch"}, {onnx.name = "history", onnx.dim_params = "1:batch"}, {onnx.name = "total"}]}> ({
  ^bb0(%0: tensor<?x16xf32>, %1: tensor<i64>, %2: tensor<i1>):
    %3 = "onnx.Constant"() <{value = external<v1, "control.generic.mlir.data", 0> : tensor<16x16xf32>}> {onnx.names = ["w"]} : () -> tensor<16x16xf32>
    %4 = "onnx.Constant"() <{value = dense<1.5> : tensor<f32>}> {onnx.names = ["top"]} : () -> tensor<f32>
    %5 = "onnx.Constant"() <{value = dense<0.0> : tensor<16xf32>}> {onnx.names = ["start"]} : () -> tensor<16xf32>
    %6 = "onnx.Call"(%0, %3) <{slope = 2.500000e-01 : f32}> {onnx_node_name = "first", onnx.names = ["h"], onnx.callee = @Layer} : (tensor<?x16xf32>, tensor<16x16xf32>) -> !onnx.Unknown
    %7 = "onnx.NoValue"() <{value}> : () -> none
    %8, %9 = "onnx.Loop"(%1, %7, %6) ({
    ^bb0(%10: tensor<i64>, %11: tensor<i1>, %12: tensor<?x16xf32>):
      %13 = "onnx.Constant"() <{value = external<v1, "control.generic.mlir.data", 1024> : tensor<16x16xf32>}> {onnx.names = ["inner"]} : () -> tensor<16x16xf32>
      %14 = "onnx.Identity"(%11) {onnx.names = ["on"]} : (tensor<i1>) -> tensor<i1>
      %15 = "onnx.If"(%2) ({
        %16 = "onnx.MatMul"(%12, %13) {onnx.names = ["a"], onnx.dims = [["batch", ""]]} : (tensor<?x16xf32>, tensor<16x16xf32>) -> tensor<?x16xf32>
        "onnx.Yield"(%16) : (tensor<?x16xf32>) -> ()
      }, {
        %17 = "onnx.Call"(%12, %3) <{slope = 5.000000e-01 : f32}> {onnx.names = ["b"], onnx.dims = [["batch", ""]], onnx.callee = @Layer} : (tensor<?x16xf32>, tensor<16x16xf32>) -> tensor<?x16xf32>
        "onnx.Yield"(%17) : (tensor<?x16xf32>) -> ()
      }) {onnx.names = ["next"], onnx.graphs = [{onnx.name = "yes"}, {onnx.name = "no"}], onnx.dims = [["batch", ""]]} : (tensor<i1>) -> tensor<?x16xf32>
      %18 = "onnx.Neg"(%15) {onnx.names = ["row"], onnx.dims = [["batch", ""]]} : (tensor<?x16xf32>) -> tensor<?x16xf32>
      "onnx.Yield"(%14, %15, %18) : (tensor<i1>, tensor<?x16xf32>, tensor<?x16xf32>) -> ()
    }) {onnx.names = ["z", "history"], onnx.graphs = [{onnx.name = "step", onnx.inputs = [{onnx.name = "i"}, {onnx.name = "go"}, {onnx.name = "state", onnx.dim_params = "0:batch"}]}], onnx.dims = [[], ["", "batch", ""]]} : (tensor<i64>, none, !onnx.Unknown) -> (!onnx.Unknown, tensor<?x?x16xf32>)
    %19 = "onnx.Clip"(%8, %7, %4) {onnx.names = ["y"], onnx.dims = [["batch", ""]]} : (!onnx.Unknown, none, tensor<f32>) -> tensor<?x16xf32>
    %20 = "onnx.Scan"(%5, %19) <{num_scan_inputs = 1 : si64}> ({
    ^bb0(%21: tensor<16xf32>, %22: tensor<16xf32>):
      %23 = "onnx.Add"(%21, %22) {onnx.names = ["more"]} : (tensor<16xf32>, tensor<16xf32>) -> tensor<16xf32>
      "onnx.Yield"(%23) : (tensor<16xf32>) -> ()
    }) {onnx.names = ["total"], onnx.graphs = [{onnx.name = "sum", onnx.inputs = [{onnx.name = "so_far"}, {onnx.name = "one"}]}]} : (tensor<16xf32>, tensor<?x16xf32>) -> tensor<16xf32>
    "onnx.Return"(%19, %9, %20) : (tensor<?x16xf32>, tensor<?x?x16xf32>, tensor<16xf32>) -> ()
  }) {onnx.name = "control"} : () -> ()
  "func.func"() <{sym_name = "Layer", function_type = (!onnx.Unknown, !onnx.Unknown) -> !onnx.Unknown, sym_visibility = "private", arg_attrs = [{onnx.name = "a"}, {onnx.name = "m"}], res_attrs = [{onnx.name = "b"}]}> ({
  ^bb0(%0: !onnx.Unknown, %1: !onnx.Unknown):
    %2 = "onnx.MatMul"(%0, %1) {onnx.names = ["p"]} : (!onnx.Unknown, !onnx.Unknown) -> !onnx.Unknown
    %3 = "onnx.LeakyRelu"(%2) <{alpha = #onnx.ref<"slope", "float">}> {onnx.names = ["b"]} : (!onnx.Unknown) -> !onnx.Unknown
    "onnx.Return"(%3) : (!onnx.Unknown) -> ()
  }) {onnx.domain = "local", onnx.opsets = {"" = 18 : si64}, onnx.parameters = ["slope"]} : () -> ()
}) {onnx.ir_version = 9 : si64, onnx.opsets = {"" = 18 : si64, local = 1 : si64}, onnx.external_data, onnx.doc_string = "Regions and a function.", onnx.metadata = {note = "na\C3\AFve \22quoted\22\0A"}} : () -> ()
