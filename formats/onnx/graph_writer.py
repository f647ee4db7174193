"""Turns a block of operations into the nodes of a graph or a local function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects.onnx import annotations as keys
from ...dialects.onnx.annotations import Notes, notes_at, notes_for_each, text_at
from ...dialects.onnx.attributes import SparseAttr, TensorAttr, decode, tensor_of, type_name_of
from ...dialects.onnx.diagnostics import blame
from ...dialects.onnx.functions import DEFAULT, NAME
from ...dialects.onnx.limits import MAX_SUBGRAPH_DEPTH
from ...dialects.onnx.node import NODE_NAME, REGION_NAMES, RESULT_DIMS, RESULT_NAMES, is_absent
from ...dialects.onnx.operations import CallOp, ConstantOp, CustomOp, NoValueOp, OnnxOp, ReturnOp, YieldOp
from ...dialects.onnx.opsets import Opsets
from ...dialects.onnx.types import UNKNOWN_TYPE, SequenceType, tensor_parts
from ...ir.internals import is_result, operands_of, ops_of
from ...ops import schemas
from ...ops.schemas import Schema
from ...values.errors import InvalidModelError, UnsupportedError, XonnxError
from ..io.weights_out import WeightSink
from .attributes import GRAPH, GRAPHS, write_attribute, write_constant
from .names import Names
from .notes import writable, write_notes
from .protos import pb
from .types import is_complete, write_interface, write_type

_NODE_NOTES = frozenset((keys.DOC_STRING, keys.METADATA, keys.OPAQUE))
_SMALL_TYPES = frozenset(("int", "float", "string", "ints", "floats", "strings"))


_MAX_COPIED_BYTES = 256


class FunctionName(NamedTuple):
    domain: str
    name: str
    overload: str


class ModelContext:
    """What all graphs of a model share. `functions` is keyed by symbol."""

    def __init__(
        self, ir_version: int, sink: WeightSink | None, functions: Mapping[str, FunctionName]
    ) -> None:
        self.ir_version, self.sink, self.functions = ir_version, sink, functions
        # Messages by the identity of what they were made from, which the module keeps alive.
        self.attributes: dict[tuple[str, int], pb.AttributeProto] = {}
        self.types: dict[tuple[int, tuple[str, ...]], pb.TypeProto | None] = {}


class _Operator(NamedTuple):
    fields: dict[str, str]  # of the NodeProto
    schema: Schema | None


class FunctionWriter:
    """Writes the main graph or one local function, with its subgraphs."""

    def __init__(self, model: ModelContext, versions: Mapping[str, int]) -> None:
        self._model, self._opsets = model, Opsets(versions)
        self._default_opset = versions.get("", 0)
        self._operators: dict[Any, _Operator] = {}
        self._node_names = Names()
        self._has_node_names = False
        self._depth = 0
        self.names = Names()
        self.domains: dict[str, None] = {}  # those that its nodes use, in order

    def name_interface(self, block: Block, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        """Gives the values of the main graph's or a function's interface exactly these names."""
        names = self.names
        names.enter()
        for argument, name in zip(block.args, inputs):
            if not names.claim(name):
                raise InvalidModelError(f"two inputs are named {name!r}" if name else "an input has no name")
            names.of[id(argument)] = name
        owners: dict[str, SSAValue] = dict(zip(inputs, block.args))
        for value, name in zip(returned_by(block), outputs):
            if owners.setdefault(name, value) is not value or not name:
                raise InvalidModelError(f"two different inputs or outputs are named {name!r}")
            if names.claim(name) and not _is_pinned_as_other(value, name):
                names.of.setdefault(id(value), name)
        names.name_block(block, inputs)

    def write_body(self, holder: Any, block: Block, outputs: Sequence[str]) -> None:
        """Fills a GraphProto or a FunctionProto with nodes and value_info, once `block` is named."""
        is_graph = hasattr(holder, "initializer")
        takes_initializers = is_graph and (self._model.ir_version >= 4 or not self._depth)
        takes_infos = is_graph or self.declares_values_of(holder)
        declared_apart = set(outputs) if is_graph else ()
        outer_names, self._node_names = self._node_names, Names()
        self._node_names.enter()
        for op in ops_of(block)[:-1]:
            if type(op) is NoValueOp:
                continue
            try:
                if type(op) is ConstantOp:
                    if not (takes_initializers and self._write_initializer(holder, op)):
                        self._write_node(holder, op)
                    if keys.RESULT_NOTES not in op.attributes:
                        continue
                else:
                    self._write_node(holder, op)
                if takes_infos:
                    for result in op.results:
                        is_typed = result.type is not UNKNOWN_TYPE
                        if is_typed and (name := self.names.of[id(result)]) and name not in declared_apart:
                            self._declare(holder.value_info, name, result, always=False)
            except XonnxError as error:
                raise blame(op, error) from None
        for name, value in dict(zip(outputs, returned_by(block))).items():
            if name == self.names.of[id(value)]:
                continue
            tensor = value.owner.tensor if isinstance(value.owner, ConstantOp) else None
            if takes_initializers and self._depth and tensor and tensor.nbytes <= _MAX_COPIED_BYTES:
                self._add_initializer(holder, name, TensorAttr(tensor), {})  # a node less than an Identity
            else:
                first = len(holder.node)
                self._write_copy(holder, value, name)
                for node in holder.node[first:] if self._has_node_names else ():
                    node.name = node.name or self._node_names.fresh(f"{name}/+{node.op_type}")
        self._node_names = outer_names

    def declares_values_of(self, function: pb.FunctionProto) -> bool:
        return self._model.ir_version >= 10 and hasattr(function, "value_info")

    def write_inputs(self, graph: pb.GraphProto, block: Block, notes: Sequence[Notes]) -> None:
        for argument, recorded in zip(block.args, notes):
            info = graph.input.add(name=self.names.of[id(argument)])
            if not self._depth or is_complete(argument.type):
                write_interface(info, argument.type, recorded)
            if DEFAULT in recorded:
                self._add_initializer(graph, info.name, recorded[DEFAULT], recorded)

    def _write_initializer(self, graph: pb.GraphProto, op: ConstantOp) -> bool:
        if keys.CONSTANT_NODE in op.attributes:
            return False
        for key in ("value", "sparse_value"):
            value = op.properties.get(key)
            if value is not None and type_name_of(value) in ("tensor", "sparse_tensor"):
                notes = notes_at(notes_at(op.attributes, keys.ATTRIBUTE_NOTES), key)
                self._add_initializer(graph, self.names.of[id(op.results[0])], value, notes)
                return True
        return False

    def _add_initializer(self, graph: pb.GraphProto, name: str, value: Attribute, notes: Notes) -> None:
        holder = graph.sparse_initializer if type(value) is SparseAttr else graph.initializer
        named = write_constant(holder.add(), value, self._model.sink)
        named.name = name
        if keys.CONTENTS in notes:
            write_notes(named, notes_for_each(notes, keys.CONTENTS, 1)[0])

    def _write_node(self, holder: Any, op: Operation) -> None:
        names, notes = self.names.of, op.attributes
        fields, schema = self._operators.get(type(op)) or self._operator(op)
        try:
            inputs = [names[id(value)] for value in operands_of(op)]
        except KeyError:
            raise InvalidModelError("one of its inputs is not defined in its scope") from None
        node = holder.node.add(input=inputs, output=[names[id(value)] for value in op.results], **fields)
        if type(name := notes.get(NODE_NAME)) is StringAttr and name.data:
            node.name = self._node_names.fresh(name.data)
            self._has_node_names = True
        if op.properties and type(op) is not func.CallOp:
            self._write_attributes(node, op, schema)
        if op.regions:
            self._write_regions(node, op)
        if not _NODE_NOTES.isdisjoint(notes):
            write_notes(node, notes)

    def _operator(self, op: Operation) -> _Operator:
        if isinstance(op, CallOp | func.CallOp):
            symbol = op.callee if isinstance(op, CallOp) else op.callee.string_value()
            if symbol not in self._model.functions:
                raise InvalidModelError(f"@{symbol} is no local function with a body")
            return self._operator_named(*self._model.functions[symbol], None)
        if isinstance(op, CustomOp):
            return self._operator_named(writable(op.domain), writable(op.op_type), "", None)
        if not isinstance(op, OnnxOp) or not (history := schemas.history(op.kind)):
            raise UnsupportedError("ONNX has no such operator, so it must be expanded before it is written")
        schema = self._opsets.schema(op.kind)
        if op.pinned_version is not None and schema is not self._opsets.schema_of(op):
            raise UnsupportedError(f"{op.name} is not the version of the model's opset, and must be upgraded")
        operator = self._operators[type(op)] = self._operator_named(history[0].domain, op.kind, "", schema)
        return operator

    def _operator_named(self, domain: str, name: str, overload: str, schema: Schema | None) -> _Operator:
        if schema or domain not in schemas.STANDARD_DOMAINS:
            self.domains[domain] = None  # to import an opset for any other would give it a meaning
        if overload and not hasattr(pb.NodeProto(), "overload"):
            raise UnsupportedError("writing an overloaded function needs a newer onnx package")
        fields = {"op_type": name, "domain": domain, "overload": overload}
        return _Operator({field: value for field, value in fields.items() if value}, schema)

    def _write_attributes(self, node: pb.NodeProto, op: Operation, schema: Schema | None) -> None:
        known, noted = self._model.attributes, notes_at(op.attributes, keys.ATTRIBUTE_NOTES)
        for name, value in op.properties.items():
            key = name, id(value)
            if key in known and name not in noted:
                node.attribute.append(known[key])
                continue
            wanted = schema.attributes[name].type if schema and name in schema.attributes else ""
            proto = node.attribute.add()
            write_attribute(proto, name, value, wanted, notes_at(noted, name), self._model.sink)
            is_small = type_name_of(value) in _SMALL_TYPES or (
                (tensor := tensor_of(value)) and tensor.size < 32
            )
            if is_small and name not in noted:
                known[key] = proto

    def _write_regions(self, node: pb.NodeProto, op: Operation) -> None:
        if self._depth >= MAX_SUBGRAPH_DEPTH:
            raise UnsupportedError(f"subgraphs are nested deeper than the limit of {MAX_SUBGRAPH_DEPTH}")
        standard = REGION_NAMES.get(op.kind, ()) if isinstance(op, OnnxOp) else ()
        attributes: dict[str, pb.AttributeProto] = {}
        for index, notes in enumerate(notes_for_each(op.attributes, keys.GRAPHS, len(op.regions))):
            name = standard[index] if standard else writable(text_at(notes, keys.ATTRIBUTE))
            is_listed = not standard and text_at(notes, keys.ATTRIBUTE_TYPE) == "graphs"
            if not name or (name in attributes and not is_listed):
                raise InvalidModelError(f"{keys.GRAPHS} gives region {index} no {keys.ATTRIBUTE} of its own")
            if name not in attributes:
                attributes[name] = node.attribute.add(name=name, type=GRAPHS if is_listed else GRAPH)  # pyright: ignore
                write_notes(attributes[name], notes_at(notes_at(op.attributes, keys.ATTRIBUTE_NOTES), name))
            graph = attributes[name].graphs.add() if is_listed else attributes[name].g
            graph.name = writable(text_at(notes, NAME)) or name
            block = op.regions[index].block
            self._write_subgraph(graph, block, notes, _passed_inputs(node, block))

    def _write_subgraph(
        self, graph: pb.GraphProto, block: Block, notes: Notes, passed: Sequence[SSAValue]
    ) -> None:
        names, returned = self.names, returned_by(block)
        inputs = notes_for_each(notes, keys.INPUTS, len(block.args))
        self._depth += 1
        names.enter()
        names.name_block(block, [text_at(entry, NAME) for entry in inputs])
        outputs: dict[str, SSAValue] = {}
        for value in returned:
            is_own = value.op.parent is block if is_result(value) else value in passed
            if id(value) not in names.of:
                raise InvalidModelError("it yields a value that is not defined in its scope")
            name = names.of[id(value)]
            outputs[name if is_own and name not in outputs else names.fresh(name)] = value
        self.write_inputs(graph, block, inputs)
        self.write_body(graph, block, list(outputs))
        for name, value in outputs.items():
            self._declare(graph.output, name, value, always=True)
        write_notes(graph, notes)
        names.leave()
        self._depth -= 1

    def _declare(self, infos: Any, name: str, value: SSAValue, *, always: bool) -> None:
        """Adds a ValueInfoProto; one without a type only if `always`."""
        dims: tuple[str, ...] = ()
        notes: Notes = {}
        if is_result(value):
            op = value.op
            recorded = op.attributes.get(RESULT_DIMS)
            if type(recorded) is ArrayAttr and len(recorded.data) == len(op.results):
                dims = decode(recorded.data[value.index])
            if keys.RESULT_NOTES in op.attributes:
                notes = notes_for_each(op.attributes, keys.RESULT_NOTES, len(op.results))[value.index]
        if notes:
            proto = _type_proto(value.type, dims, notes)
        else:
            known, key = self._model.types, (id(value.type), dims)
            if key not in known:
                known[key] = _type_proto(value.type, dims, notes)
            proto = known[key]
        if proto is not None or always:
            info = infos.add(name=name, type=proto)
            if notes:
                write_notes(info, notes)

    def _write_copy(self, holder: Any, value: SSAValue, name: str) -> None:
        """A value under a second name."""
        self.domains[""] = None
        source, type_ = self.names.of[id(value)], value.type
        if self._default_opset < 16 and getattr(value.owner, "kind", None) == "Optional":
            assert is_result(value)
            self._write_node(holder, value.op)  # Identity takes an optional only from opset 16
            holder.node[-1].output[0] = name
            return
        parts = tensor_parts(type_.element) if isinstance(type_, SequenceType) else None
        if not (parts and parts[0] and self._default_opset < 14):
            holder.node.add(op_type="Identity", input=[source], output=[name])
            return
        # Identity takes a sequence only from opset 14.
        filler, longer = self.names.fresh(), self.names.fresh()
        empty = pb.TensorProto(dims=[0], data_type=parts[0].code)
        constant = holder.node.add(op_type="Constant", output=[filler])
        constant.attribute.add(name="value", type=pb.AttributeProto.TENSOR, t=empty)
        holder.node.add(op_type="SequenceInsert", input=[source, filler], output=[longer])
        holder.node.add(op_type="SequenceErase", input=[longer], output=[name])


def _is_pinned_as_other(value: SSAValue, name: str) -> bool:
    notes = value.op.attributes if is_result(value) else {}
    return keys.PINNED in notes and RESULT_NAMES in notes and name not in decode(notes[RESULT_NAMES])


def _passed_inputs(node: pb.NodeProto, body: Block) -> Sequence[SSAValue]:
    """The inputs of a subgraph that may be its outputs without an Identity.

    onnxruntime silently gives wrong values for a Loop's counter and for any input of a Scan.
    """
    if node.domain or node.op_type not in REGION_NAMES:
        return body.args
    return body.args[1:] if node.op_type == "Loop" else ()


def returned_by(block: Block) -> Sequence[SSAValue]:
    last = block.last_op
    if not isinstance(last, ReturnOp | YieldOp | func.ReturnOp):
        raise InvalidModelError("a graph must end in onnx.Return or onnx.Yield")
    if any(map(is_absent, last.operands)):
        raise blame(last, UnsupportedError("an omitted value cannot be the output of an ONNX graph"))
    return last.operands


def _type_proto(type_: Attribute, dims: Sequence[str], notes: Notes) -> pb.TypeProto | None:
    if not is_complete(type_):
        return None
    innermost = type_
    while (parts := tensor_parts(innermost)) is None and hasattr(innermost, "element"):
        innermost = innermost.element  # pyright: ignore[reportAttributeAccessIssue]
    fits = parts is not None and parts[1] is not None and len(parts[1]) == len(dims)
    names = {axis: name for axis, name in enumerate(dims) if fits and name and not name.isdecimal()}
    proto = pb.TypeProto()
    write_type(proto, type_, names, notes)
    return proto
