// RUN: xonnx-opt %s --canonicalize --split-input-file | filecheck %s
// NO-DIFFERENTIAL

// CHECK-LABEL: @constants_fold
// CHECK-NEXT: arith.constant 5 : i32
// CHECK-NEXT: return
func.func @constants_fold(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %unused = arith.muli %x, %x : i32
  %five = arith.addi %two, %three : i32
  return %five : i32
}

// -----

// CHECK-LABEL: @variables_and_effects_stay
// CHECK-NEXT: arith.addi
// CHECK-NEXT: memref.store
func.func @variables_and_effects_stay(%x: i32, %m: memref<i32>) {
  %twice = arith.addi %x, %x : i32
  memref.store %twice, %m[] : memref<i32>
  return
}
