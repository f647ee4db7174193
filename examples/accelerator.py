"""A small accelerator as a dialect and a target: xonnx-opt model.onnx --load examples/accelerator.py -O --target npu"""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.ir import Dialect, Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, result_def, var_operand_def

import xonnx
from xonnx.patterns import Const, Rewrite, Term, operator, require, sole
from xonnx.patterns.operators import HardSigmoid, Relu
from xonnx.values import dim, fact
from xonnx.values.dtypes import F32


class Unit(IRDLOperation):
    inputs = var_operand_def()
    result = result_def()


@irdl_op_definition
class Dense(Unit):
    name = "npu.dense"  # x @ weight + bias


@irdl_op_definition
class Ramp(Unit):
    name = "npu.ramp"  # clip(x * slope + offset, 0, top)


KERNELS: dict[type, Callable[..., np.ndarray]] = {
    Dense: lambda x, weight, bias: x @ weight + bias,
    Ramp: lambda x, slope, offset, top: np.clip(x * slope + offset, 0, top),
}


def infer(op: Operation, inputs: Sequence[fact.Fact]) -> list[fact.Fact]:
    shape: Sequence[dim.Dim] | None = inputs[0].shape
    return [fact.tensor(F32, [*shape[:-1], inputs[1].dims[1]] if shape and type(op) is Dense else shape)]


def evaluate(op: Operation, inputs: Sequence[xonnx.Tensor | None]) -> list[xonnx.Tensor]:
    return [xonnx.Tensor.of(KERNELS[type(op)](*(x.array for x in inputs if x)))]


class Semantics(xonnx.Semantics):
    def meaning(self, op: Operation) -> xonnx.Meaning | None:
        return xonnx.Meaning(op.name, infer, evaluate=evaluate, pure=True) if type(op) in KERNELS else None


def legal(op: Operation, graph: xonnx.Graph) -> bool | str:
    is_free = graph.kind(op) in ("Constant", "Return") or op.dialect_name() == "npu"
    return is_free or graph.has(op, xonnx.Trait.MOVES_DATA) or "the accelerator has no unit for it"


extension = xonnx.Extension()
extension.add_dialect(Dialect("npu", [Dense, Ramp]), Semantics)
npu = extension.add_pass("npu", "Lower layers to the accelerator.", legal=legal)
dense, ramp = operator(Dense), operator(Ramp)


@npu.rule(exact=False)
def use_dense_unit(x: Term, weight: Const, bias: Const) -> Rewrite:
    """x @ w + b -> npu.dense"""
    yield sole(x @ weight) + bias
    require(x.dtype is F32 and weight.rank == 2 and bias.dims == weight.dims[1:], "it needs a float32 layer")
    return dense(x, weight, bias)


@npu.rule(exact=False)
def use_ramp_for_hard_sigmoid(x: Term, alpha: float, beta: float) -> Rewrite:
    """hard_sigmoid(x) -> npu.ramp"""
    yield HardSigmoid(x, alpha=alpha, beta=beta)
    require(x.dtype is F32, "it needs float32")
    return ramp(x, alpha, beta, 1.0)


@npu.rule(exact=False)
def use_ramp_for_relu(x: Term) -> Rewrite:
    """relu(x) -> npu.ramp"""
    yield Relu(x)
    require(x.dtype is F32, "it needs float32")
    return ramp(x, 1.0, 0.0, np.inf)


if __name__ == "__main__":
    for rule in (use_dense_unit, use_ramp_for_hard_sigmoid, use_ramp_for_relu):
        print(f"{rule.__name__}: {xonnx.check_rule(rule, extensions=[extension])} rewrites verified")
