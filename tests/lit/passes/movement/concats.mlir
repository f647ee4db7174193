// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @one_operand
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @one_operand(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %y = "onnx.Concat"(%x) <{axis = 0 : si64}> : (tensor<?xf32>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @empty_operand
// CHECK-NEXT: "onnx.Concat"(%x, %z)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @empty_operand(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %e: tensor<?x0xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x5xf32> {
    %y = "onnx.Concat"(%x, %e, %z) <{axis = 1 : si64}> : (tensor<?x2xf32>, tensor<?x0xf32>, tensor<?x3xf32>) -> tensor<?x5xf32>
    onnx.Return %y : tensor<?x5xf32>
  }
}

// -----

// CHECK-LABEL: @nested
// CHECK-NEXT: "onnx.Concat"(%z, %x, %z)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @nested(%x: tensor<?x2xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> tensor<?x8xf32> {
    %a = "onnx.Concat"(%x, %z) <{axis = -1 : si64}> : (tensor<?x2xf32>, tensor<?x3xf32>) -> tensor<?x5xf32>
    %y = "onnx.Concat"(%z, %a) <{axis = 1 : si64}> : (tensor<?x3xf32>, tensor<?x5xf32>) -> tensor<?x8xf32>
    onnx.Return %y : tensor<?x8xf32>
  }
}

// -----

// CHECK-LABEL: @nested_on_another_axis
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @nested_on_another_axis(%x: tensor<2x2xf32>, %z: tensor<1x4xf32>) -> tensor<3x4xf32> {
    %a = "onnx.Concat"(%x, %x) <{axis = 1 : si64}> : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
    %y = "onnx.Concat"(%z, %a) <{axis = 0 : si64}> : (tensor<1x4xf32>, tensor<2x4xf32>) -> tensor<3x4xf32>
    onnx.Return %y : tensor<3x4xf32>
  }
}

// -----

// CHECK-LABEL: @of_a_split
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @of_a_split(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<[1, 3]> : tensor<2xi64>
    %a, %b = "onnx.Split"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<2xi64>) -> (tensor<?x1xf32>, tensor<?x3xf32>)
    %y = "onnx.Concat"(%a, %b) <{axis = 1 : si64}> : (tensor<?x1xf32>, tensor<?x3xf32>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @adjacent_slices
// CHECK-NEXT: "onnx.Slice"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @adjacent_slices(%x: tensor<?x6xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<3> : tensor<1xi64>
    %c2 = onnx.Constant dense<5> : tensor<1xi64>
    %a = "onnx.Slice"(%x, %c0, %c1, %c0) : (tensor<?x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x2xf32>
    %b = "onnx.Slice"(%x, %c1, %c2, %c0) : (tensor<?x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x2xf32>
    %y = "onnx.Concat"(%a, %b) <{axis = 1 : si64}> : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @swapped_rows
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @swapped_rows(%x: tensor<4x?xf32> {onnx.dim_params = "1:N"}) -> tensor<4x?xf32> {
    %c0 = onnx.Constant dense<[1, 3]> : tensor<2xi64>
    %a, %b = "onnx.Split"(%x, %c0) : (tensor<4x?xf32>, tensor<2xi64>) -> (tensor<1x?xf32>, tensor<3x?xf32>)
    %y = "onnx.Concat"(%b, %a) <{axis = 0 : si64}> : (tensor<3x?xf32>, tensor<1x?xf32>) -> tensor<4x?xf32>
    onnx.Return %y : tensor<4x?xf32>
  }
}

// -----

// CHECK-LABEL: @swapped_columns_are_slow_to_gather
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @swapped_columns_are_slow_to_gather(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<[1, 3]> : tensor<2xi64>
    %a, %b = "onnx.Split"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<2xi64>) -> (tensor<?x1xf32>, tensor<?x3xf32>)
    %y = "onnx.Concat"(%b, %a) <{axis = 1 : si64}> : (tensor<?x3xf32>, tensor<?x1xf32>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @slice_of_one_operand
// CHECK-NEXT: "onnx.Slice"(%z,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @slice_of_one_operand(%x: tensor<2x3xf32>, %z: tensor<2x4xf32>) -> tensor<2x2xf32> {
    %c0 = onnx.Constant dense<4> : tensor<1xi64>
    %c1 = onnx.Constant dense<6> : tensor<1xi64>
    %c2 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Concat"(%x, %z) <{axis = 1 : si64}> : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
    %y = "onnx.Slice"(%a, %c0, %c1, %c2) : (tensor<2x7xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<2x2xf32>
    onnx.Return %y : tensor<2x2xf32>
  }
}

// -----

// CHECK-LABEL: @slice_at_a_symbolic_edge
// CHECK-NEXT: onnx.Return %z
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @slice_at_a_symbolic_edge(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<?xf32> {onnx.dim_params = "0:M"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
    %a = "onnx.Concat"(%x, %z) <{axis = 0 : si64}> : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %n = "onnx.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
    %y = "onnx.Slice"(%a, %n, %c0) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @slice_into_a_sliced_operand
// CHECK-NEXT: "onnx.Slice"(%z,
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @slice_into_a_sliced_operand(%x: tensor<3xf32>, %z: tensor<9xf32>) -> tensor<5xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<5> : tensor<1xi64>
    %c2 = onnx.Constant dense<0> : tensor<1xi64>
    %b = "onnx.Slice"(%z, %c0, %c1) : (tensor<9xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xf32>
    %a = "onnx.Concat"(%x, %b) <{axis = 0 : si64}> : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
    %y = "onnx.Slice"(%a, %c2, %c1) : (tensor<7xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<5xf32>
    onnx.Return %y : tensor<5xf32>
  }
}

// -----

// CHECK-LABEL: @slice_across_operands
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @slice_across_operands(%x: tensor<3xf32>, %z: tensor<4xf32>) -> tensor<3xf32> {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %c1 = onnx.Constant dense<5> : tensor<1xi64>
    %a = "onnx.Concat"(%x, %z) <{axis = 0 : si64}> : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
    %y = "onnx.Slice"(%a, %c0, %c1) : (tensor<7xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<3xf32>
    onnx.Return %y : tensor<3xf32>
  }
}

// -----

// CHECK-LABEL: @gather_from_one_operand
// CHECK-NEXT: "onnx.Gather"(%z,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @gather_from_one_operand(%x: tensor<3xf32>, %z: tensor<4xf32>) -> tensor<2xf32> {
    %c0 = onnx.Constant dense<[6, 4]> : tensor<2xi64>
    %a = "onnx.Concat"(%x, %z) <{axis = 0 : si64}> : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
    %y = "onnx.Gather"(%a, %c0) : (tensor<7xf32>, tensor<2xi64>) -> tensor<2xf32>
    onnx.Return %y : tensor<2xf32>
  }
}

// -----

// CHECK-LABEL: @gather_from_the_end
// CHECK-NEXT: "onnx.Gather"(%z,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @gather_from_the_end(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<4xf32>) -> tensor<f32> {
    %c0 = onnx.Constant dense<-2> : tensor<i64>
    %a = "onnx.Concat"(%x, %z) <{axis = 0 : si64}> : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
    %y = "onnx.Gather"(%a, %c0) : (tensor<?xf32>, tensor<i64>) -> tensor<f32>
    onnx.Return %y : tensor<f32>
  }
}

// -----

// CHECK-LABEL: @gather_past_an_unknown_size
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @gather_past_an_unknown_size(%x: tensor<?xf32> {onnx.dim_params = "0:N"}, %z: tensor<4xf32>) -> tensor<f32> {
    %c0 = onnx.Constant dense<2> : tensor<i64>
    %a = "onnx.Concat"(%x, %z) <{axis = 0 : si64}> : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
    %y = "onnx.Gather"(%a, %c0) : (tensor<?xf32>, tensor<i64>) -> tensor<f32>
    onnx.Return %y : tensor<f32>
  }
}

// -----

// CHECK-LABEL: @split_again
// CHECK-NEXT: onnx.Return %x,
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @split_again(%x: tensor<2x3xf32>, %z: tensor<2x4xf32>) -> (tensor<2x3xf32>, tensor<2x4xf32>) {
    %c0 = onnx.Constant dense<[3, 4]> : tensor<2xi64>
    %a = "onnx.Concat"(%x, %z) <{axis = 1 : si64}> : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
    %y1, %y2 = "onnx.Split"(%a, %c0) <{axis = 1 : si64}> : (tensor<2x7xf32>, tensor<2xi64>) -> (tensor<2x3xf32>, tensor<2x4xf32>)
    onnx.Return %y1, %y2 : tensor<2x3xf32>, tensor<2x4xf32>
  }
}

// -----

// CHECK-LABEL: @split_elsewhere
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @split_elsewhere(%x: tensor<2x3xf32>, %z: tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<2x3xf32>) {
    %c0 = onnx.Constant dense<[4, 3]> : tensor<2xi64>
    %a = "onnx.Concat"(%x, %z) <{axis = 1 : si64}> : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
    %y1, %y2 = "onnx.Split"(%a, %c0) <{axis = 1 : si64}> : (tensor<2x7xf32>, tensor<2xi64>) -> (tensor<2x4xf32>, tensor<2x3xf32>)
    onnx.Return %y1, %y2 : tensor<2x4xf32>, tensor<2x3xf32>
  }
}

// -----

// CHECK-LABEL: @stack
// CHECK-NEXT: "onnx.Exp"
// CHECK-NEXT: "onnx.Concat"(%x, %z)
// CHECK-NEXT: "onnx.Reshape"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @stack(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2x4xf32> {
    %z = "onnx.Exp"(%x) : (tensor<?x4xf32>) -> tensor<?x4xf32>
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %a = "onnx.Unsqueeze"(%x, %c0) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<?x1x4xf32>
    %b = "onnx.Unsqueeze"(%z, %c0) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<?x1x4xf32>
    %y = "onnx.Concat"(%a, %b) <{axis = 1 : si64}> : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x2x4xf32>
    onnx.Return %y : tensor<?x2x4xf32>
  }
}

// -----

// CHECK-LABEL: @interleaving_stack_stays
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: "onnx.Unsqueeze"
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @interleaving_stack_stays(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}, %z: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4x2xf32> {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %a = "onnx.Unsqueeze"(%x, %c0) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<?x4x1xf32>
    %b = "onnx.Unsqueeze"(%z, %c0) : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<?x4x1xf32>
    %y = "onnx.Concat"(%a, %b) <{axis = 2 : si64}> : (tensor<?x4x1xf32>, tensor<?x4x1xf32>) -> tensor<?x4x2xf32>
    onnx.Return %y : tensor<?x4x2xf32>
  }
}

// -----

// CHECK-LABEL: @rows_of_strings_are_not_gathered
// CHECK-NOT: onnx.Gather
// CHECK: onnx.Concat
func.func @rows_of_strings_are_not_gathered(%x: tensor<4x2x!onnx.String>) -> tensor<4x2x!onnx.String> {
  %a = onnx.Constant dense<0> : tensor<1xi64>
  %b = onnx.Constant dense<2> : tensor<1xi64>
  %c = onnx.Constant dense<4> : tensor<1xi64>
  %p = "onnx.Slice"(%x, %a, %b) : (tensor<4x2x!onnx.String>, tensor<1xi64>, tensor<1xi64>) -> tensor<2x2x!onnx.String>
  %q = "onnx.Slice"(%x, %b, %c) : (tensor<4x2x!onnx.String>, tensor<1xi64>, tensor<1xi64>) -> tensor<2x2x!onnx.String>
  %y = "onnx.Concat"(%q, %p) <{axis = 0 : si64}> : (tensor<2x2x!onnx.String>, tensor<2x2x!onnx.String>) -> tensor<4x2x!onnx.String>
  onnx.Return %y : tensor<4x2x!onnx.String>
}

// -----

// CHECK-LABEL: @two_splits_undone
// CHECK-NEXT: "onnx.Concat"(%x, %z)
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 13 : si64}} {
  func.func @two_splits_undone(%x: tensor<2xf32>, %z: tensor<4xf32>) -> tensor<6xf32> {
    %a, %b = "onnx.Split"(%x) : (tensor<2xf32>) -> (tensor<1xf32>, tensor<1xf32>)
    %c, %d = "onnx.Split"(%z) : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xf32>)
    %y = "onnx.Concat"(%a, %b, %c, %d) <{axis = 0 : si64}> : (tensor<1xf32>, tensor<1xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<6xf32>
    onnx.Return %y : tensor<6xf32>
  }
}

// -----

// CHECK-LABEL: @gather_from_both_ends
// CHECK-NEXT: "onnx.Concat"
// CHECK-NEXT: "onnx.Gather"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @gather_from_both_ends(%x: tensor<3xf32>, %z: tensor<4xf32>) -> tensor<2xf32> {
    %c0 = onnx.Constant dense<[-1, 0]> : tensor<2xi64>
    %a = "onnx.Concat"(%x, %z) <{axis = 0 : si64}> : (tensor<3xf32>, tensor<4xf32>) -> tensor<7xf32>
    %y = "onnx.Gather"(%a, %c0) : (tensor<7xf32>, tensor<2xi64>) -> tensor<2xf32>
    onnx.Return %y : tensor<2xf32>
  }
}
