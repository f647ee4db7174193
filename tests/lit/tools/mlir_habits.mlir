// RUN: xonnx-opt %s --allow-unregistered-dialect --cse --mlir-elide-elementsattrs-if-larger=2 | filecheck %s --check-prefix=CSE
// RUN: xonnx-opt %s --allow-unregistered-dialect -p 'builtin.module(func.func(canonicalize), any(xdsl-cse))' --mlir-print-debuginfo | filecheck %s --check-prefix=LOC
// RUN: xonnx-opt %s --allow-unregistered-dialect --decompose-onnx --mlir-print-debuginfo | filecheck %s --check-prefix=PARTS
// RUN: xonnx-opt %s --allow-unregistered-dialect --canonicalize --mlir-print-ir-before-all 2>&1 | filecheck %s --check-prefix=BEFORE
// RUN: not xonnx-opt %s 2>&1 | filecheck %s --check-prefix=UNKNOWN
// RUN: not xonnx-opt %s -p 'builtin.module(cse' 2>&1 | filecheck %s --check-prefix=OPEN

// CSE: dense_resource<__elided__> : tensor<3xf32>
// CSE: "onnx.Exp"
// CSE-NEXT: "onnx.Identity"(%a)
// CSE: "acme.log"

// LOC: onnx.Constant dense<[-1.0, -2.0, -3.0]> : tensor<3xf32> loc("net.py":2:1)
// LOC: "onnx.Exp"{{.*}} loc(callsite("exp" at "net.py":3:1))
// LOC: "acme.log"{{.*}} loc("{{.*}}mlir_habits.mlir":{{[0-9]+}}:3)

// PARTS: "onnx.HardSigmoid"{{.*}} loc("net.py":9:1)

// BEFORE: IR before onnx-canonicalize
// BEFORE: "onnx.Identity"
// UNKNOWN: acme.log is not registered
// UNKNOWN: --allow-unregistered-dialect
// OPEN: its parentheses do not match
#caller = loc("net.py":3:1)
func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> {
  %c = onnx.Constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32> loc("net.py":1:1)
  %n = "onnx.Neg"(%c) : (tensor<3xf32>) -> tensor<3xf32> loc("net.py":2:1)
  %a = "onnx.Exp"(%x) {onnx_node_name = "first"} : (tensor<3xf32>) -> tensor<3xf32> loc(#later)
  %b = "onnx.Exp"(%x) {onnx_node_name = "second"} : (tensor<3xf32>) -> tensor<3xf32>
  %i = "onnx.Identity"(%b) : (tensor<3xf32>) -> tensor<3xf32>
  %t = "acme.log"(%a, %n) {level = #acme.level<3>} : (tensor<3xf32>, tensor<3xf32>) -> !acme.token
  %y = "onnx.HardSwish"(%i) : (tensor<3xf32>) -> tensor<3xf32> loc("net.py":9:1)
  onnx.Return %y : tensor<3xf32>
}
#later = loc(callsite("exp" at #caller))
