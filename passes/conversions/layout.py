"""Gives an input or an output its axes in another order."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ...dialects.onnx import functions
from ...dialects.onnx.annotations import DIM_DENOTATIONS
from ...dialects.onnx.attributes import decode, encode
from ...dialects.onnx.operations import class_of_kind
from ...dialects.onnx.types import tensor_parts, tensor_type
from ...ir.internals import set_type
from ...values.errors import InputError
from ...values.tensor import Tensor
from ..edits.declarations import sign, unknown_name
from ..framework.inspection import graphs_of, run_rules
from ..framework.options import Options

_CANCELLING = ("merge_transposes", "drop_noop_transpose", "move_exact_operators_to_neighbouring_layout")


def permute_axes(module: ModuleOp, name: str, order: Sequence[int], options: Options) -> None:
    """The tensor `name` becomes its transpose by `order`. A Transpose that it meets in the model cancels."""
    main = functions.main_function(module)
    inputs, outputs, block = functions.input_names(main), functions.output_names(main), main.body.block
    if name not in (*inputs, *outputs):
        raise unknown_name("input or output", name, (*inputs, *outputs))
    if name not in inputs:
        graphs_of(module, options)  # its rank may not be declared
    notes, labels = functions.argument_notes(main), functions.result_notes(main)
    types, transpose, last = list(main.function_type.outputs), class_of_kind("Transpose"), block.last_op
    assert block.first_op is not None and last is not None
    if name in inputs:
        argument, back = main.args[inputs.index(name)], [order.index(axis) for axis in range(len(order))]
        restored = transpose.make([argument], [argument.type], {"perm": encode(back)})
        set_type(argument, _permuted(name, argument.type, notes[argument.index], order))
        block.insert_op_before(restored, block.first_op)
        argument.replace_uses_with_if(restored.results[0], lambda use: use.operation is not restored)
    for index in (index for index, output in enumerate(outputs) if output == name):
        types[index] = _permuted(name, types[index], labels[index], order)
        moved = transpose.make([last.operands[index]], [types[index]], {"perm": encode(list(order))})
        block.insert_op_before(moved, last)
        last.operands[index] = moved.results[0]
    functions.set_notes(main, "res_attrs", labels)
    sign(main, notes, types)
    run_rules(module, options, _CANCELLING)


def _permuted(name: str, type_: Attribute, notes: dict[str, Attribute], order: Sequence[int]) -> Attribute:
    dtype, shape = tensor_parts(type_) or (None, None)
    if shape is None or len(shape) != len(order):
        has = "no known rank" if shape is None else f"{len(shape)} axes"
        raise InputError(f"{name!r} has {has}, but channels are moved only among {len(order)} axes")
    functions.set_dim_names(notes, {order.index(axis): n for axis, n in functions.dim_names(notes).items()})
    notes.pop(DIM_DENOTATIONS, None)
    if functions.DEFAULT in notes:
        notes[functions.DEFAULT] = encode(Tensor.of(decode(notes[functions.DEFAULT]).array.transpose(order)))
    return tensor_type(dtype, tuple(shape[axis] for axis in order))
