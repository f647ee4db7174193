// RUN: xonnx-opt %s -O --split-input-file | grep -v -e 'onnx.Constant ' -e onnx.NoValue | filecheck %s

// CHECK-LABEL: @everything
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @everything(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<0> : tensor<2xi64>
    %c1 = onnx.Constant dense<[9223372036854775807, 9]> : tensor<2xi64>
    %y = "onnx.Slice"(%x, %c0, %c1) : (tensor<?x4xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @reversal_stays
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @reversal_stays(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<-1> : tensor<1xi64>
    %c1 = onnx.Constant dense<-9223372036854775807> : tensor<1xi64>
    %c2 = onnx.Constant dense<0> : tensor<1xi64>
    %y = "onnx.Slice"(%x, %c0, %c1, %c2, %c0) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @a_long_window_may_end_early
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @a_long_window_may_end_early(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %c1 = onnx.Constant dense<1000000000> : tensor<1xi64>
    %y = "onnx.Slice"(%x, %c0, %c1) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @not_on_long_rows
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @not_on_long_rows(%x: tensor<?x8192xf32> {onnx.dim_params = "0:N"}) -> tensor<?x8192xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %c1 = onnx.Constant dense<1000000000> : tensor<1xi64>
    %y = "onnx.Slice"(%x, %c0, %c1) : (tensor<?x8192xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x8192xf32>
    onnx.Return %y : tensor<?x8192xf32>
  }
}

// -----

// CHECK-LABEL: @end_is_the_size
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @end_is_the_size(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %n = "onnx.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
    %y = "onnx.Slice"(%x, %c0, %n) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @start_may_be_negative
// CHECK-NEXT: "onnx.Shape"
// CHECK-NEXT: "onnx.{{Sub|Add}}"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @start_may_be_negative(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %c1 = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
    %n = "onnx.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
    %s = "onnx.Sub"(%n, %c0) : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
    %y = "onnx.Slice"(%x, %s, %c1) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @last_element_broadcasts
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @last_element_broadcasts(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<-1> : tensor<1xi64>
    %c1 = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
    %a = "onnx.Slice"(%x, %c0, %c1) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    %b = "onnx.Div"(%x, %a) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %s = "onnx.Shape"(%b) : (tensor<?xf32>) -> tensor<1xi64>
    %y = "onnx.Reshape"(%x, %s) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @two_axes
// CHECK-NEXT: "onnx.Slice"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @two_axes(%x: tensor<?x?xf32> {onnx.dim_params = "0:N,1:M"}) -> tensor<?x?xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<-1> : tensor<1xi64>
    %c2 = onnx.Constant dense<0> : tensor<1xi64>
    %c3 = onnx.Constant dense<2> : tensor<1xi64>
    %a = "onnx.Slice"(%x, %c0, %c1, %c2) : (tensor<?x?xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x?xf32>
    %y = "onnx.Slice"(%a, %c2, %c3, %c0) : (tensor<?x?xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x?xf32>
    onnx.Return %y : tensor<?x?xf32>
  }
}

// -----

// CHECK-LABEL: @one_axis
// CHECK-NEXT: "onnx.Slice"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @one_axis(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<9> : tensor<1xi64>
    %c2 = onnx.Constant dense<0> : tensor<1xi64>
    %c3 = onnx.Constant dense<2> : tensor<1xi64>
    %c4 = onnx.Constant dense<3> : tensor<1xi64>
    %a = "onnx.Slice"(%x, %c0, %c1, %c2, %c3) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    %y = "onnx.Slice"(%a, %c0, %c4) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @backwards
// CHECK-NEXT: "onnx.Slice"(%x,
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @backwards(%x: tensor<9xf32>) -> tensor<3xf32> {
    %c0 = onnx.Constant dense<7> : tensor<1xi64>
    %c1 = onnx.Constant dense<-9223372036854775807> : tensor<1xi64>
    %c2 = onnx.Constant dense<0> : tensor<1xi64>
    %c3 = onnx.Constant dense<-2> : tensor<1xi64>
    %c4 = onnx.Constant dense<1> : tensor<1xi64>
    %c5 = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
    %a = "onnx.Slice"(%x, %c0, %c1, %c2, %c3) : (tensor<9xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xf32>
    %y = "onnx.Slice"(%a, %c4, %c5) : (tensor<4xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<3xf32>
    onnx.Return %y : tensor<3xf32>
  }
}

// -----

// CHECK-LABEL: @attributes
// CHECK-NEXT: "onnx.Slice"{{.*}}starts = [2]
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 9 : si64}} {
  func.func @attributes(%x: tensor<?x6xf32> {onnx.dim_params = "0:N"}) -> tensor<?x2xf32> {
    %a = "onnx.Slice"(%x) <{starts = [1], ends = [5], axes = [1]}> : (tensor<?x6xf32>) -> tensor<?x4xf32>
    %y = "onnx.Slice"(%a) <{starts = [1], ends = [-1], axes = [1]}> : (tensor<?x4xf32>) -> tensor<?x2xf32>
    onnx.Return %y : tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @from_the_end_of_an_unknown_axis
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @from_the_end_of_an_unknown_axis(%x: tensor<?xf32> {onnx.dim_params = "0:N"}) -> tensor<?xf32> {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %c1 = onnx.Constant dense<4> : tensor<1xi64>
    %c2 = onnx.Constant dense<-2> : tensor<1xi64>
    %c3 = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
    %a = "onnx.Slice"(%x, %c0, %c1) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    %y = "onnx.Slice"(%a, %c2, %c3) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
    onnx.Return %y : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @one_way_split
// CHECK-NEXT: onnx.Return %x
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @one_way_split(%x: tensor<?x4xf32> {onnx.dim_params = "0:N"}) -> tensor<?x4xf32> {
    %c0 = onnx.Constant dense<4> : tensor<1xi64>
    %y = "onnx.Split"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x4xf32>, tensor<1xi64>) -> tensor<?x4xf32>
    onnx.Return %y : tensor<?x4xf32>
  }
}

// -----

// CHECK-LABEL: @siblings
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @siblings(%x: tensor<?x6xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x4xf32>, tensor<?x1xf32>) {
    %c0 = onnx.Constant dense<2> : tensor<1xi64>
    %c1 = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
    %c2 = onnx.Constant dense<1> : tensor<1xi64>
    %c3 = onnx.Constant dense<0> : tensor<1xi64>
    %y1 = "onnx.Slice"(%x, %c0, %c1, %c2) : (tensor<?x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x4xf32>
    %y2 = "onnx.Gather"(%x, %c3) <{axis = 1 : si64}> : (tensor<?x6xf32>, tensor<1xi64>) -> tensor<?x1xf32>
    onnx.Return %y1, %y2 : tensor<?x4xf32>, tensor<?x1xf32>
  }
}

// -----

// CHECK-LABEL: @part_of_a_split
// CHECK-NEXT: "onnx.Split"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @part_of_a_split(%x: tensor<?x3xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>) {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %c1 = onnx.Constant dense<[1, 2]> : tensor<2xi64>
    %y1 = "onnx.Gather"(%x, %c0) <{axis = 1 : si64}> : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?x1xf32>
    %y2, %y3 = "onnx.Split"(%x, %c1) <{axis = 1 : si64}> : (tensor<?x3xf32>, tensor<2xi64>) -> (tensor<?x1xf32>, tensor<?x2xf32>)
    onnx.Return %y1, %y2, %y3 : tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>
  }
}

// -----

// CHECK-LABEL: @overlapping_siblings_stay
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @overlapping_siblings_stay(%x: tensor<?x6xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x5xf32>, tensor<?x5xf32>) {
    %c0 = onnx.Constant dense<1> : tensor<1xi64>
    %c1 = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
    %c2 = onnx.Constant dense<0> : tensor<1xi64>
    %c3 = onnx.Constant dense<-1> : tensor<1xi64>
    %y1 = "onnx.Slice"(%x, %c0, %c1, %c0) : (tensor<?x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x5xf32>
    %y2 = "onnx.Slice"(%x, %c2, %c3, %c0) : (tensor<?x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x5xf32>
    onnx.Return %y1, %y2 : tensor<?x5xf32>, tensor<?x5xf32>
  }
}

// -----

// CHECK-LABEL: @small_siblings_stay
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: "onnx.Slice"
// CHECK-NEXT: onnx.Return
builtin.module attributes {onnx.opsets = {"" = 18 : si64}} {
  func.func @small_siblings_stay(%x: tensor<?x9xf32> {onnx.dim_params = "0:N"}) -> (tensor<?x1xf32>, tensor<?x1xf32>) {
    %c0 = onnx.Constant dense<0> : tensor<1xi64>
    %c1 = onnx.Constant dense<1> : tensor<1xi64>
    %c2 = onnx.Constant dense<2> : tensor<1xi64>
    %y1 = "onnx.Slice"(%x, %c0, %c1, %c1) : (tensor<?x9xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x1xf32>
    %y2 = "onnx.Slice"(%x, %c1, %c2, %c1) : (tensor<?x9xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x1xf32>
    onnx.Return %y1, %y2 : tensor<?x1xf32>, tensor<?x1xf32>
  }
}

// -----

// CHECK-LABEL: @largest_end_going_backwards
// CHECK: onnx.Slice{{.*}} -> tensor<4xf32>
func.func @largest_end_going_backwards(%a: tensor<4xf32>) -> (tensor<4xf32>, tensor<1xi64>) {
  %s = onnx.Constant dense<-1> : tensor<1xi64>
  %e = onnx.Constant dense<2147483647> : tensor<1xi64>
  %ax = onnx.Constant dense<0> : tensor<1xi64>
  %y = "onnx.Slice"(%a, %s, %e, %ax, %s) : (tensor<4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xf32>
  %q = "onnx.Shape"(%y) : (tensor<4xf32>) -> tensor<1xi64>
  onnx.Return %y, %q : tensor<4xf32>, tensor<1xi64>
}
