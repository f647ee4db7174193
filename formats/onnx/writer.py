"""Turns a module into a ModelProto."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block

from ...dialects.onnx import annotations as keys
from ...dialects.onnx.annotations import notes_at, text_at
from ...dialects.onnx.attributes import ReferenceAttr, decode
from ...dialects.onnx.diagnostics import blame
from ...dialects.onnx.functions import (
    ATTRIBUTE_DEFAULTS,
    NAME,
    argument_notes,
    functions_of,
    input_names,
    main_function,
    output_names,
    result_notes,
)
from ...dialects.onnx.operations import EntryPointOp
from ...dialects.onnx.opsets import OPSETS, UNVERSIONED_OPSETS, least_ir_version, stated_opsets
from ...dialects.onnx.types import tensor_type
from ...values import dtypes
from ...values.errors import InvalidModelError, UnsupportedError
from ..io.weights_out import WeightSink
from .attributes import write_attribute
from .graph_writer import FunctionName, FunctionWriter, ModelContext, returned_by
from .notes import set_string, writable, write_notes
from .protos import pb
from .reader import MODEL_STRINGS
from .types import is_complete, write_interface

__all__ = ["write_model"]

LOCAL_DOMAIN = "local"  # of a function that states none


def write_model(module: ModuleOp) -> pb.ModelProto:
    """The module is left as it is. It must state its opsets, and hold only what they can say."""
    return write_model_to(module, None)


def write_model_to(module: ModuleOp, sink: WeightSink | None) -> pb.ModelProto:
    versions = stated_opsets(module)
    if versions is None:
        raise UnsupportedError(f"the module states no {OPSETS}, so it must be upgraded to one opset first")
    for op in module.body.ops:
        if not isinstance(op, FuncOp | EntryPointOp):
            raise blame(op, UnsupportedError("an ONNX model has no place for it outside a function"))
    main = main_function(module)
    functions = [f for f in functions_of(module).values() if f is not main and not f.is_declaration]
    names = _function_names(functions)
    notes = module.attributes
    ir_version = decode(notes[keys.IR_VERSION]) if keys.IR_VERSION in notes else _ir_version(versions, names)
    context = ModelContext(ir_version, sink, names)
    model = pb.ModelProto(ir_version=ir_version)
    known = {domain: v for f in functions for domain, v in (stated_opsets(f) or {}).items()} | versions
    used = _write_main(model.graph, main, FunctionWriter(context, versions), ir_version)
    for function in functions:
        proto, own = model.functions.add(), stated_opsets(function)
        writer = FunctionWriter(context, own or versions)
        _write_function(proto, function, names[function.sym_name.data], writer)
        _import_opsets(proto, own or {}, writer.domains, known)
    _import_opsets(model, versions, used, known)
    for field, key in MODEL_STRINGS.items():
        if key in notes:
            set_string(model, field, text_at(notes, key))
    if keys.MODEL_VERSION in notes:
        model.model_version = decode(notes[keys.MODEL_VERSION])
    write_notes(model, notes)
    return model


def _function_names(functions: Iterable[FuncOp]) -> dict[str, FunctionName]:
    """A function that a pass has cloned goes by its symbol."""
    names: dict[str, FunctionName] = {}
    taken: set[FunctionName] = set()
    for function in functions:
        notes, symbol = function.attributes, function.sym_name.data
        parts = (
            text_at(notes, keys.DOMAIN, LOCAL_DOMAIN),
            text_at(notes, NAME, symbol),
            text_at(notes, keys.OVERLOAD),
        )
        name = FunctionName(*map(writable, parts))
        while name in taken:
            name = name._replace(name=f"{name.name}_{len(taken)}")
        taken.add(name)
        names[symbol] = name
    return names


def _ir_version(versions: Mapping[str, int], functions: Mapping[str, FunctionName]) -> int:
    return max([least_ir_version(versions), *(10 if name.overload else 8 for name in functions.values())])


def _import_opsets(
    proto: Any, stated: Mapping[str, int], used: Iterable[str], known: Mapping[str, int]
) -> None:
    versions = dict(stated)
    for domain in used:
        if domain not in versions:
            versions[domain] = known.get(domain, UNVERSIONED_OPSETS.get(domain, 1) if domain else 13)
    for domain, version in versions.items():
        proto.opset_import.add(domain=writable(domain), version=version)


def _body(function: FuncOp) -> Block:
    if len(function.body.blocks) != 1:
        raise blame(function, UnsupportedError("an ONNX graph is one block"))
    block = function.body.block
    if len(returned_by(block)) != len(function.function_type.outputs):
        raise blame(function, InvalidModelError("it does not return as many values as its type says"))
    return block


def _write_main(
    graph: pb.GraphProto, function: FuncOp, writer: FunctionWriter, ir_version: int
) -> Iterable[str]:
    """Returns the domains that it uses."""
    block, outputs = _body(function), output_names(function)
    graph.name = writable(text_at(function.attributes, NAME) or function.sym_name.data)
    writer.name_interface(block, input_names(function), outputs)
    writer.write_inputs(graph, block, argument_notes(function))
    writer.write_body(graph, block, outputs)
    for name, type_, notes in zip(outputs, function.function_type.outputs, result_notes(function)):
        write_interface(graph.output.add(name=name), type_, notes)
    if ir_version < 4:
        _list_initializers_as_inputs(graph, function.attributes.get(keys.INPUT_ORDER))
    write_notes(graph, function.attributes)
    return writer.domains


def _list_initializers_as_inputs(graph: pb.GraphProto, order: Attribute | None) -> None:
    listed = {info.name for info in graph.input}
    for tensor in graph.initializer:
        if tensor.name not in listed:
            type_ = tensor_type(dtypes.from_code(tensor.data_type), tuple(tensor.dims))
            write_interface(graph.input.add(name=tensor.name), type_, {})
    places: dict[str, int] = {
        name: place for place, name in enumerate(decode(order) if order is not None else ())
    }
    if listed <= places.keys():  # else a pass has changed the inputs, and the record is stale
        graph.input.sort(key=lambda info: places.get(info.name, len(places)))


def _write_function(
    proto: pb.FunctionProto, function: FuncOp, name: FunctionName, writer: FunctionWriter
) -> None:
    block, notes = _body(function), function.attributes
    proto.name, proto.domain = name.name, name.domain
    defaults = notes_at(notes, ATTRIBUTE_DEFAULTS)
    if (name.overload and not hasattr(proto, "overload")) or (
        defaults and not hasattr(proto, "attribute_proto")
    ):
        raise blame(function, UnsupportedError("writing its overload or defaults needs a newer onnx package"))
    if name.overload:
        proto.overload = name.overload
    inputs, outputs = input_names(function), output_names(function)
    proto.input.extend(map(writable, inputs))
    proto.output.extend(map(writable, outputs))
    parameters = decode(notes[keys.PARAMETERS]) if keys.PARAMETERS in notes else _references(function)
    proto.attribute.extend(writable(parameter) for parameter in parameters if parameter not in defaults)
    for key, value in defaults.items():
        noted = notes_at(notes_at(notes, keys.ATTRIBUTE_NOTES), key)
        write_attribute(proto.attribute_proto.add(), key, value, "", noted, None)
    writer.name_interface(block, inputs, outputs)
    if writer.declares_values_of(proto):
        for argument, input_name, recorded in zip(block.args, inputs, argument_notes(function)):
            if is_complete(argument.type):
                write_interface(proto.value_info.add(name=input_name), argument.type, recorded)
    writer.write_body(proto, block, outputs)
    write_notes(proto, notes)


def _references(function: FuncOp) -> Iterable[str]:
    values = (value for op in function.walk() for value in op.properties.values())
    return dict.fromkeys(value.parameter.data for value in values if isinstance(value, ReferenceAttr))
