// One tape grows on every trip, and the other is only handed on. So one length folds, and one must not.
func.func @lengths(%tape: tensor<3xf32>, %times: i64) -> (i64, i64) {
  %double = "tape.splice"(%tape, %tape) : (tensor<3xf32>, tensor<3xf32>) -> tensor<?xf32>
  %grown, %kept = "tape.repeat"(%times, %double, %double) ({
  ^body(%growing: tensor<?xf32>, %steady: tensor<?xf32>):
    %longer = "tape.splice"(%growing, %steady) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    "tape.next"(%longer, %steady) : (tensor<?xf32>, tensor<?xf32>) -> ()
  }) : (i64, tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  %unknown = "tape.length"(%grown) : (tensor<?xf32>) -> i64
  %six = "tape.length"(%kept) : (tensor<?xf32>) -> i64
  %zero = arith.constant 0 : i64
  %sum = arith.addi %six, %zero : i64
  return %unknown, %sum : i64, i64
}
