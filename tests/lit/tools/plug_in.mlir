// RUN: xdsl-opt %s -p 'canonicalize,onnx-hybrid-transform{recomposition=false},dce' | filecheck %s
// RUN: xonnx-opt %s -p canonicalize --onnx-hybrid-transform="recomposition=false decomposition=0" -p dce | filecheck %s
// RUN: xdsl-opt %s -p onnx-optimize | filecheck %s --check-prefix=ALONE

// Our passes run between stock ones, and special floats survive the stock tool.
// CHECK-LABEL: @mixed
// CHECK-DAG: onnx.Constant dense<[0xFF800000, -0.0{{.*}}]> : tensor<2xf32>
// CHECK-DAG: arith.constant 3 : i32
// CHECK-DAG: scf.if
// CHECK-NOT: onnx.Neg

// Another dialect's operations fold and die as their traits allow, and keep the types that they were given.
// ALONE-LABEL: @mixed
// ALONE: arith.constant 3 : i32
// ALONE-NOT: arith.muli
// ALONE: scf.yield %{{\w+}} : tensor<?xf32>
// ALONE: func.func private @not_ours
func.func @mixed(%x: tensor<2xf32>, %flag: i1) -> (tensor<?xf32>, i32) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.addi %one, %two : i32
  %dead = arith.muli %one, %two : i32
  %special = onnx.Constant dense<[0x7F800000, 0.0]> : tensor<2xf32>
  %0 = scf.if %flag -> (tensor<?xf32>) {
    %1 = "onnx.Neg"(%special) : (tensor<2xf32>) -> tensor<?xf32>
    scf.yield %1 : tensor<?xf32>
  } else {
    %2 = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<?xf32>
    scf.yield %2 : tensor<?xf32>
  }
  return %0, %three : tensor<?xf32>, i32
}

func.func private @not_ours(%x: i32) -> i32 {
  return %x : i32
}
