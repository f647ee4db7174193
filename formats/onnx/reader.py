"""Turns a ModelProto into a module."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Region

from ...dialects.onnx import annotations as keys
from ...dialects.onnx.attributes import encode
from ...dialects.onnx.functions import ATTRIBUTE_DEFAULTS, MAIN, NAME, functions_of, set_notes
from ...dialects.onnx.operations import ReturnOp
from ...dialects.onnx.opsets import Opsets, state_opsets
from ...dialects.onnx.verifier import check_recursion
from ...values.errors import FormatError, InvalidModelError, UnsupportedError, XonnxError
from ..io.weights_in import WeightSource
from .attributes import graphs_of
from .graph_reader import Callee, GraphReader, ModelContext, normal_domain, prefixed
from .notes import read_notes, string_attribute, text
from .pins import pin_named_values
from .protos import pb
from .types import interface_notes

__all__ = ["read_model"]

MODEL_STRINGS = {
    "producer_name": keys.PRODUCER_NAME,
    "producer_version": keys.PRODUCER_VERSION,
    "domain": keys.DOMAIN,
}
_MODEL_FIELDS = frozenset(
    ("ir_version", "model_version", "opset_import", "graph", "functions", *MODEL_STRINGS)
)
_FUNCTION_FIELDS = frozenset(
    (
        "name",
        "domain",
        "overload",
        "input",
        "output",
        "attribute",
        "attribute_proto",
        "node",
        "opset_import",
        "value_info",
    )
)


def read_model(
    proto: pb.ModelProto, folder: str | os.PathLike[str] | None = None, *, may_borrow: bool = False
) -> ModuleOp:
    """A module whose structure is verified. External data is looked for in `folder`."""
    return read_model_from(proto, WeightSource(folder, may_borrow=may_borrow))


def read_model_from(proto: pb.ModelProto, source: WeightSource) -> ModuleOp:
    if not proto.HasField("graph"):
        raise FormatError("it is no ONNX model, or is truncated: it has no graph")
    versions = _versions(proto.opset_import)
    if not versions:
        if proto.ir_version >= 3:
            raise FormatError("the model imports no opset", "note: the file may be truncated")
        versions = {"": 1}
    callees = _callees(proto.functions)
    # Without a stated IR version, no initializer is taken for a constant that may not be one.
    model = ModelContext(proto.ir_version or 4, source, callees)
    functions = [_read_main(proto.graph, model, Opsets(versions))]
    for function, callee in zip(proto.functions, callees.values()):
        try:
            functions.append(_read_function(function, callee.symbol.string_value(), model, versions))
        except XonnxError as error:
            raise prefixed(error, f"function {function.name!r}") from None
    module = ModuleOp(functions)
    if proto.ir_version:
        module.attributes[keys.IR_VERSION] = encode(proto.ir_version)
    state_opsets(module, versions)
    for field, key in MODEL_STRINGS.items():
        if value := getattr(proto, field):
            module.attributes[key] = string_attribute(value)
    if proto.model_version:
        module.attributes[keys.MODEL_VERSION] = encode(proto.model_version)
    if source.is_external:
        module.attributes[keys.EXTERNAL_DATA] = UnitAttr()
    module.attributes.update(read_notes(proto, _MODEL_FIELDS))
    check_recursion(functions_of(module))
    pin_named_values(module)
    return module


def _versions(imports: Iterable[pb.OperatorSetIdProto]) -> dict[str, int]:
    return {normal_domain(entry.domain): entry.version for entry in imports}


def _callees(functions: Iterable[pb.FunctionProto]) -> dict[tuple[str, ...], Callee]:
    callees: dict[tuple[str, ...], Callee] = {}
    symbols = {MAIN, "main", ""}
    for function in functions:
        key = (normal_domain(function.domain), text(function.name), text(getattr(function, "overload", "")))
        if key in callees:
            raise InvalidModelError(f"the function {key[1]!r} of the domain {key[0]!r} is defined twice")
        symbol, number = key[1], len(symbols)
        while symbol in symbols:
            symbol, number = f"{key[1]}_{number}", number + 1
        symbols.add(symbol)
        callees[key] = Callee(SymbolRefAttr(symbol), len(function.input), len(function.output))
    return callees


def _read_main(graph: pb.GraphProto, model: ModelContext, opsets: Opsets) -> FuncOp:
    block, notes, inputs = GraphReader(model, opsets).read_graph(graph, ReturnOp)
    outputs = [model.types.value(info) for info in graph.output]
    function = FuncOp(MAIN, (block.arg_types, [output.type for output in outputs]), Region(block))
    function.attributes.update(notes)
    set_notes(function, "arg_attrs", inputs)
    set_notes(function, "res_attrs", [interface_notes(i.name, o) for i, o in zip(graph.output, outputs)])
    return function


def _read_function(
    proto: pb.FunctionProto, symbol: str, model: ModelContext, outer: Mapping[str, int]
) -> FuncOp:
    own = _versions(proto.opset_import)
    reader = GraphReader(model, Opsets(own or outer))
    reader.declare(getattr(proto, "value_info", ()))
    inputs = [reader.add_argument(name, reader.declared(name)) for name in proto.input]
    reader.add_nodes(proto.node)
    reader.finish(proto.output, ReturnOp)
    result_types = [reader.declared(name).type for name in proto.output]
    function = FuncOp(symbol, (reader.block.arg_types, result_types), Region(reader.block), "private")
    set_notes(function, "arg_attrs", inputs)
    set_notes(function, "res_attrs", [{NAME: StringAttr(name)} for name in proto.output])
    notes = function.attributes
    notes[keys.DOMAIN] = StringAttr(normal_domain(proto.domain))
    if symbol != proto.name:
        notes[NAME] = StringAttr(proto.name)
    if overload := getattr(proto, "overload", ""):
        notes[keys.OVERLOAD] = StringAttr(overload)
    if own:
        state_opsets(function, own)
    if proto.attribute:
        notes[keys.PARAMETERS] = ArrayAttr([StringAttr(text(name)) for name in proto.attribute])
    notes.update(_read_defaults(getattr(proto, "attribute_proto", ()), model))
    notes.update(read_notes(proto, _FUNCTION_FIELDS))
    return function


def _read_defaults(defaults: Iterable[pb.AttributeProto], model: ModelContext) -> dict[str, Attribute]:
    values: dict[str, Attribute] = {}
    noted: dict[str, Attribute] = {}
    for default in defaults:
        if graphs_of(default):
            raise UnsupportedError(f"the attribute {default.name!r} has a graph as its default")
        name, values[name], notes = model.attributes.read(default)
        if notes:
            noted[name] = DictionaryAttr(notes)
    found = {ATTRIBUTE_DEFAULTS: values, keys.ATTRIBUTE_NOTES: noted}
    return {key: DictionaryAttr(entries) for key, entries in found.items() if entries}
