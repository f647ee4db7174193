"""A dialect that has nothing to do with ONNX, with a loop of its own, in the same driver.

xonnx-opt examples/foreign_dialect.mlir --load examples/foreign_dialect.py -O
"""

from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, TensorType, i64
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsTerminator
from xdsl.transforms.canonicalization_patterns.arith import SignlessIntegerBinaryOperationZeroOrUnitRight

import xonnx
from xonnx.values import dtypes, fact


@irdl_op_definition
class Number(IRDLOperation):
    name = "tape.number"
    value = prop_def(IntegerAttr)
    result = result_def(i64)


@irdl_op_definition
class Length(IRDLOperation):
    name = "tape.length"
    tape = operand_def()
    result = result_def(i64)


@irdl_op_definition
class Splice(IRDLOperation):
    name = "tape.splice"
    first = operand_def()
    second = operand_def()
    result = result_def()


@irdl_op_definition
class Repeat(IRDLOperation):
    """Runs its body `times` times, which may be never, on the values that it carries."""

    name = "tape.repeat"
    times = operand_def(i64)
    initial = var_operand_def()
    final = var_result_def()
    body = region_def()


@irdl_op_definition
class Next(IRDLOperation):
    name = "tape.next"
    values = var_operand_def()
    traits = traits_def(IsTerminator())


def infer_number(op, operands):
    return [fact.from_items(dtypes.I64, (), [op.value.value.data])]


def infer_length(op, operands):
    shape = operands[0].shape
    return [fact.tensor(dtypes.I64, ()) if shape is None else fact.from_items(dtypes.I64, (), shape)]


def infer_splice(op, operands):
    first, second = operands
    known = first.shape is not None and second.shape is not None
    return [fact.tensor(first.dtype, [first.shape[0] + second.shape[0]] if known else None)]


def solve_repeat(op, operands, regions):
    initial = operands[1:]
    return regions.join(initial, regions.iterate(op.body.block, initial))


MEANINGS = {
    Number: xonnx.Meaning("tape.number", infer=infer_number, pure=True, is_constant=True),
    Length: xonnx.Meaning("tape.length", infer=infer_length, pure=True, identity=Length),
    Splice: xonnx.Meaning("tape.splice", infer=infer_splice, pure=True, identity=Splice),
    Repeat: xonnx.Meaning("tape.repeat", solve=solve_repeat, pure=True),
    Next: xonnx.Meaning("tape.next", is_terminator=True),
}


class TapeSemantics(xonnx.Semantics):
    def meaning(self, op):
        return MEANINGS.get(type(op))

    def type_of(self, known, old):
        if old == i64 or known.shape is None:
            return old
        return TensorType(old.element_type, [n if isinstance(n, int) else DYNAMIC_INDEX for n in known.shape])

    def constant(self, value):
        return Number(properties={"value": IntegerAttr(value.array.item(), i64)}, result_types=[i64])


extension = xonnx.Extension()
extension.add_dialect(Dialect("tape", [Number, Length, Splice, Repeat, Next]), TapeSemantics)
extension.add_pattern(SignlessIntegerBinaryOperationZeroOrUnitRight(), "arith.addi", "arith.muli")
