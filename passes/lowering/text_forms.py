"""Removes the liberties that text without an opset takes, before an opset is stated for it."""

from __future__ import annotations

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp
from xdsl.rewriter import Rewriter

from ...dialects.onnx.functions import functions_of, is_private, result_notes, set_notes
from ...dialects.onnx.node import CALLEE, is_absent
from ...dialects.onnx.operations import CallOp, ConstantOp, OnnxOp, ReturnOp
from ...dialects.onnx.opsets import Opsets
from ...dialects.onnx.types import fact_of, type_of
from ...ops import schemas
from ...values.dtypes import BF16
from ..framework.analysis.declared import meet

TEXT_OPSET = 21
"""Text is written in this opset where it can be: onnxruntime lacks several operators in the next one."""


def schema_for_export(op: OnnxOp, opsets: Opsets) -> schemas.Schema | None:
    """Opset 22 only allowed bfloat16, and settled the sizes that ceil_mode gives."""
    schema = opsets.schema_of(op)
    if schema is None or schema.version != TEXT_OPSET + 1 or op.attrs.get("ceil_mode"):
        return schema
    dtypes = {fact_of(value.type).dtype for value in (*op.operands, *op.results) if not is_absent(value)}
    is_needed = BF16 in dtypes or None in dtypes or op.attrs.get("dtype") == BF16.code
    return schema if is_needed else schemas.standard_schema(op.kind, TEXT_OPSET)


def settle_text(module: ModuleOp) -> None:
    for function in functions_of(module).values():
        opsets = Opsets.around(function)
        if not is_private(function) and not function.is_declaration:
            _drop_omitted_results(function)
        for op in list(function.walk()):
            # func's own operations demand equal types, and so would hold back refined ones.
            if isinstance(op, func.ReturnOp):
                Rewriter.replace_op(op, ReturnOp.make(op.operands, (), location=op.location))
            elif isinstance(op, func.CallOp):
                call = CallOp.make(op.operands, op.result_types, {}, {CALLEE: op.callee}, (), op.location)
                Rewriter.replace_op(op, call)
            elif isinstance(op, OnnxOp) and schemas.history(op.kind) and (schema := opsets.schema_of(op)):
                _trim(op, schemas.history("Constant")[-1] if type(op) is ConstantOp else schema)
        _declare_results(function)


def _drop_omitted_results(function: func.FuncOp) -> None:
    last, declared = function.body.blocks[-1].last_op, function.function_type
    if isinstance(last, ReturnOp | func.ReturnOp) and any(map(is_absent, last.operands)):
        kept, notes = (
            [i for i, value in enumerate(last.operands) if not is_absent(value)],
            result_notes(function),
        )
        last.operands = [last.operands[index] for index in kept]
        set_notes(function, "res_attrs", [notes[index] for index in kept])
        outputs = [declared.outputs.data[index] for index in kept]
        function.properties["function_type"] = FunctionType.from_lists(declared.inputs.data, outputs)


def _trim(op: OnnxOp, schema: schemas.Schema) -> None:
    """Drops attributes that the schema lacks, and omitted values at the end."""
    op.properties = {name: value for name, value in op.properties.items() if name in schema.attributes}
    operands, results = list(op.operands), list(op.results)
    while operands and is_absent(operands[-1]) and op.kind != "Loop":
        operands.pop()
    while len(results) > 1 and is_absent(results[-1]) and not results[-1].first_use:
        results.pop()
    op.operands, op.results = operands, type(op.results)(results)


def _declare_results(function: func.FuncOp) -> None:
    """With an opset, types inside a function prove nothing, so its signature takes over what they say."""
    last = function.body.blocks.last and function.body.blocks.last.last_op
    if isinstance(last, ReturnOp):
        outputs = [
            type_of(both)
            if (both := meet(fact_of(value.type), fact_of(old))) and both.kind == "tensor"
            else old
            for value, old in zip(last.operands, function.function_type.outputs)
        ]
        function.properties["function_type"] = FunctionType.from_lists(
            function.function_type.inputs.data, outputs
        )
