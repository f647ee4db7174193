// RUN: xonnx-opt %s --decompose-onnx --split-input-file | filecheck %s

// CHECK-LABEL: @instance_norm
// CHECK: "onnx.LayerNormalization"
// CHECK: onnx.Return
func.func @instance_norm(%x: tensor<?x3x4x2xf32> {onnx.dim_params = "0:N"}, %b: tensor<3xf32>) -> tensor<?x3x4x2xf32> {
  %s = onnx.Constant dense<[7.0, 3.0, 0.0]> : tensor<3xf32>
  %y = "onnx.InstanceNormalization"(%x, %s, %b) <{epsilon = 1.000000e-02 : f32}> : (tensor<?x3x4x2xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<?x3x4x2xf32>
  onnx.Return %y : tensor<?x3x4x2xf32>
}

// -----

// CHECK-LABEL: @instance_norm_before_opset_17
// CHECK: "onnx.ReduceMean"
// CHECK: "onnx.Sqrt"
// CHECK: "onnx.Div"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 11 : si64}} {
  func.func @instance_norm_before_opset_17(%x: tensor<2x3x4xf32>, %b: tensor<3xf32>) -> tensor<2x3x4xf32> {
    %s = onnx.Constant dense<[-1.0, 0.0, 5.0]> : tensor<3xf32>
    %y = "onnx.InstanceNormalization"(%x, %s, %b) : (tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3x4xf32>
    onnx.Return %y : tensor<2x3x4xf32>
  }
}

// -----

// CHECK-LABEL: @group_norm
// CHECK: "onnx.Reshape"
// CHECK: "onnx.LayerNormalization"
// CHECK: "onnx.Reshape"
// CHECK: onnx.Return
func.func @group_norm(%x: tensor<?x6x?x2xf32> {onnx.dim_params = "0:N,2:H"}, %s: tensor<6xf32>, %b: tensor<6xf32>) -> tensor<?x6x?x2xf32> {
  %y = "onnx.GroupNormalization"(%x, %s, %b) <{num_groups = 2 : si64}> : (tensor<?x6x?x2xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<?x6x?x2xf32>
  onnx.Return %y : tensor<?x6x?x2xf32>
}

// -----

// CHECK-LABEL: @depth_to_space
// CHECK: "onnx.Reshape"
// CHECK: "onnx.Transpose"
// CHECK: "onnx.Reshape"
// CHECK: onnx.Return
func.func @depth_to_space(%x: tensor<?x8x?x3xf32> {onnx.dim_params = "0:N,2:H"}) -> tensor<?x2x?x6xf32> {
  %y = "onnx.DepthToSpace"(%x) <{blocksize = 2 : si64}> : (tensor<?x8x?x3xf32>) -> tensor<?x2x?x6xf32>
  onnx.Return %y : tensor<?x2x?x6xf32>
}

// -----

// CHECK-LABEL: @depth_to_space_by_channel
// CHECK: "onnx.Reshape"
// CHECK: "onnx.Transpose"
// CHECK: "onnx.Reshape"
// CHECK: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 13 : si64}} {
  func.func @depth_to_space_by_channel(%x: tensor<1x8x2x3xf32>) -> tensor<1x2x4x6xf32> {
    %y = "onnx.DepthToSpace"(%x) <{blocksize = 2 : si64, mode = "CRD"}> : (tensor<1x8x2x3xf32>) -> tensor<1x2x4x6xf32>
    onnx.Return %y : tensor<1x2x4x6xf32>
  }
}

// -----

// CHECK-LABEL: @space_to_depth
// CHECK: "onnx.Reshape"
// CHECK: "onnx.Transpose"
// CHECK: "onnx.Reshape"
// CHECK: onnx.Return
func.func @space_to_depth(%x: tensor<?x?x4x6xf32> {onnx.dim_params = "0:N,1:C"}) -> tensor<?x?x2x3xf32> {
  %y = "onnx.SpaceToDepth"(%x) <{blocksize = 2 : si64}> : (tensor<?x?x4x6xf32>) -> tensor<?x?x2x3xf32>
  onnx.Return %y : tensor<?x?x2x3xf32>
}

// -----

// CHECK-LABEL: @strided_transposed_convolution
// CHECK: "onnx.Pad"
// CHECK: "onnx.Conv"
// CHECK: onnx.Return
func.func @strided_transposed_convolution(%x: tensor<?x4x?x4xf32> {onnx.dim_params = "0:N,2:H"}, %b: tensor<6xf32>) -> tensor<?x6x?x11xf32> {
  %w = onnx.Constant dense<[[[[-1.0, 1.0], [0.0, -3.0], [8.0, -2.0]], [[3.0, -2.0], [-1.0, 9.0], [-6.0, 3.0]], [[-1.0, 3.0], [5.0, -3.0], [3.0, 3.0]]], [[[-1.0, -7.0], [2.0, -9.0], [7.0, 7.0]], [[7.0, -9.0], [9.0, 9.0], [2.0, 6.0]], [[5.0, 5.0], [-7.0, -9.0], [-4.0, -6.0]]], [[[1.0, 7.0], [5.0, -1.0], [1.0, 2.0]], [[5.0, -7.0], [5.0, -6.0], [1.0, 0.0]], [[7.0, 5.0], [-6.0, 1.0], [-9.0, -7.0]]], [[[-1.0, 7.0], [-5.0, -7.0], [9.0, -1.0]], [[-7.0, 2.0], [-3.0, -3.0], [-1.0, -2.0]], [[6.0, 7.0], [-5.0, -1.0], [3.0, 1.0]]]]> : tensor<4x3x3x2xf32>
  %y = "onnx.ConvTranspose"(%x, %w, %b) <{strides = [2, 3], group = 2 : si64, pads = [1, 0, 1, 1], output_padding = [1, 0], dilations = [1, 2]}> : (tensor<?x4x?x4xf32>, tensor<4x3x3x2xf32>, tensor<6xf32>) -> tensor<?x6x?x11xf32>
  onnx.Return %y : tensor<?x6x?x11xf32>
}

// -----

// CHECK-LABEL: @transposed_convolution_of_unit_strides
// CHECK: "onnx.Conv"
// CHECK: onnx.Return
func.func @transposed_convolution_of_unit_strides(%x: tensor<1x2x5xf32>) -> tensor<1x3x7xf32> {
  %w = onnx.Constant dense<[[[8.0, 2.0, 3.0], [8.0, 1.0, 5.0], [6.0, -5.0, -8.0]], [[-4.0, -4.0, 7.0], [8.0, -9.0, 0.0], [6.0, -7.0, 6.0]]]> : tensor<2x3x3xf32>
  %y = "onnx.ConvTranspose"(%x, %w) : (tensor<1x2x5xf32>, tensor<2x3x3xf32>) -> tensor<1x3x7xf32>
  onnx.Return %y : tensor<1x3x7xf32>
}

// -----

// CHECK-LABEL: @pads_wider_than_the_kernel
// CHECK: "onnx.Slice"
// CHECK: "onnx.Conv"
// CHECK: onnx.Return
func.func @pads_wider_than_the_kernel(%x: tensor<1x1x6xf32>) -> tensor<1x2x7xf32> {
  %w = onnx.Constant dense<[[[4.0, -3.0], [-5.0, 9.0]]]> : tensor<1x2x2xf32>
  %y = "onnx.ConvTranspose"(%x, %w) <{strides = [2], pads = [3, 2]}> : (tensor<1x1x6xf32>, tensor<1x2x2xf32>) -> tensor<1x2x7xf32>
  onnx.Return %y : tensor<1x2x7xf32>
}

// -----

// CHECK-LABEL: @automatic_pads
// CHECK: "onnx.Conv"
// CHECK: "onnx.Conv"
// CHECK: onnx.Return
func.func @automatic_pads(%x: tensor<1x1x4xf32>) -> (tensor<1x1x8xf32>, tensor<1x1x8xf32>) {
  %w = onnx.Constant dense<[[[-1.0, 7.0, 9.0]]]> : tensor<1x1x3xf32>
  %y = "onnx.ConvTranspose"(%x, %w) <{strides = [2], auto_pad = "SAME_UPPER"}> : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> tensor<1x1x8xf32>
  %z = "onnx.ConvTranspose"(%x, %w) <{strides = [2], output_shape = [8]}> : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> tensor<1x1x8xf32>
  onnx.Return %y, %z : tensor<1x1x8xf32>, tensor<1x1x8xf32>
}

// -----

// CHECK-LABEL: @unknown_kernel_stays
// CHECK: "onnx.ConvTranspose"
// CHECK: onnx.Return
func.func @unknown_kernel_stays(%x: tensor<1x1x4xf32>, %w: tensor<1x1x?xf32> {onnx.dim_params = "2:K"}) -> tensor<1x1x?xf32> {
  %y = "onnx.ConvTranspose"(%x, %w) : (tensor<1x1x4xf32>, tensor<1x1x?xf32>) -> tensor<1x1x?xf32>
  onnx.Return %y : tensor<1x1x?xf32>
}

// -----

// CHECK-LABEL: @group_norm_with_parameters_per_group
// CHECK: "onnx.LayerNormalization"
func.func @group_norm_with_parameters_per_group(%x: tensor<2x4x3xf32>, %s: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2x4x3xf32> {
  %y = "onnx.GroupNormalizationV18"(%x, %s, %b) {num_groups = 2 : si64} : (tensor<2x4x3xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x4x3xf32>
  onnx.Return %y : tensor<2x4x3xf32>
}

// -----

// CHECK-LABEL: @unranked_instance_norm_stays
// CHECK: "onnx.InstanceNormalization"
func.func @unranked_instance_norm_stays(%x: tensor<*xf32>, %s: tensor<2xf32>) -> tensor<*xf32> {
  %y = "onnx.InstanceNormalization"(%x, %s, %s) : (tensor<*xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  onnx.Return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @fused_matmul
// CHECK: "onnx.Transpose"(%b) {{.*}}perm = [0, 2, 1]
// CHECK: "onnx.MatMul"
// CHECK: "onnx.Mul"
func.func @fused_matmul(%a: tensor<2x3x4xf32>, %b: tensor<2x5x4xf32>) -> tensor<2x3x5xf32> {
  %y = "onnx.Custom"(%a, %b) {domain_name = "com.microsoft", function_name = "FusedMatMul", alpha = 0.5 : f32, transB = 1 : si64} : (tensor<2x3x4xf32>, tensor<2x5x4xf32>) -> tensor<2x3x5xf32>
  onnx.Return %y : tensor<2x3x5xf32>
}

// -----

// CHECK-LABEL: @transposed_matrix_times_vector_stays
// CHECK: "onnx.Custom"
func.func @transposed_matrix_times_vector_stays(%a: tensor<3x3xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %y = "onnx.Custom"(%a, %b) {domain_name = "com.microsoft", function_name = "FusedMatMul", transA = 1 : si64} : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3xf32>
  onnx.Return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @weights_that_may_be_infinite_stay
// CHECK: "onnx.ConvTranspose"
// CHECK: "onnx.InstanceNormalization"
// CHECK: onnx.Return
func.func @weights_that_may_be_infinite_stay(%x: tensor<1x1x4xf32>, %w: tensor<1x1x3xf32>, %s: tensor<1xf32>) -> tensor<1x1x9xf32> {
  %c = "onnx.ConvTranspose"(%x, %w) <{strides = [2]}> : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> tensor<1x1x9xf32>
  %y = "onnx.InstanceNormalization"(%c, %s, %s) : (tensor<1x1x9xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x9xf32>
  onnx.Return %y : tensor<1x1x9xf32>
}
