"""Turns the nodes of a graph or a local function into a block of operations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, Block, Region, SSAValue

from ...dialects.onnx import annotations as keys
from ...dialects.onnx.annotations import Notes, pack_notes
from ...dialects.onnx.attributes import ReferenceAttr, SparseAttr, TensorAttr, dictionary, unchecked
from ...dialects.onnx.functions import DEFAULT, NAME
from ...dialects.onnx.node import CALLEE, NODE_NAME, REGION_NAMES, RESULT_DIMS, RESULT_NAMES
from ...dialects.onnx.operations import (
    CallOp,
    ConstantOp,
    CustomOp,
    NoValueOp,
    OnnxOp,
    YieldOp,
    class_of_kind,
)
from ...dialects.onnx.opsets import Opsets
from ...dialects.onnx.types import NONE, tensor_type
from ...dialects.onnx.verifier import check_call, check_signature
from ...ir.internals import QuickBlock, append_new
from ...ops.schemas import STANDARD_DOMAINS, Schema, history
from ...values.errors import FormatError, InvalidModelError, XonnxError
from ..io.weights_in import WeightSource
from .attributes import GRAPH, GRAPHS, AttributeReader, graphs_of, read_attribute_notes
from .notes import has_unknown_fields, name_attribute, read_notes, text
from .order import captured_names, describe_node, sort_nodes
from .protos import pb
from .tensors import TENSOR_FIELDS, read_noted_tensor, read_sparse
from .types import UNDECLARED, Declared, TypeReader, interface_notes

_NODE_FIELDS = ("input", "output", "name", "op_type", "domain", "attribute")
_INPUT, _OUTPUT, _NAME, _OP_TYPE, _DOMAIN, _ATTRIBUTE = (
    pb.NodeProto.DESCRIPTOR.fields_by_name[field] for field in _NODE_FIELDS
)
_CALL_FIELDS = (*_NODE_FIELDS, "overload")
_GRAPH_FIELDS = frozenset(
    ("node", "name", "initializer", "sparse_initializer", "input", "output", "value_info")
)
_MAY_BE_GRAPHS = (GRAPH, GRAPHS, 0)
_UNIT = UnitAttr()
_NO_DIMS = ArrayAttr[StringAttr](())


class Callee(NamedTuple):
    symbol: SymbolRefAttr
    inputs: int
    outputs: int


class ModelContext:
    """What all graphs of a model share. `functions` is keyed by domain, name and overload."""

    def __init__(
        self, ir_version: int, source: WeightSource, functions: Mapping[tuple[str, ...], Callee]
    ) -> None:
        self.ir_version, self.source, self.functions = ir_version, source, functions
        self.types = TypeReader()
        self.attributes = AttributeReader(source, self.types)


class _Operator(NamedTuple):
    cls: type[OnnxOp]
    schema: Schema | None
    annotations: Notes


class Graph(NamedTuple):
    block: Block
    notes: dict[str, Attribute]
    inputs: list[Notes]


class _NotYetDefined(Exception):
    """A node reads a name that no earlier node makes."""


def normal_domain(domain: str) -> str:
    return "" if domain == "ai.onnx" else text(domain)


class GraphReader:
    """Reads one graph. `outer` has the values that it captures."""

    def __init__(self, model: ModelContext, opsets: Opsets, outer: Mapping[str, SSAValue] = {}) -> None:
        self._model, self._opsets = model, opsets
        self._values = dict(outer)
        self._declared: dict[str, Declared] = {}
        self._operators: dict[tuple[str, str], _Operator] = {}
        self.block: Block = QuickBlock()

    def read_graph(self, graph: pb.GraphProto, terminator: type[OnnxOp]) -> Graph:
        self.declare(graph.value_info)
        for info in graph.output:
            if (declared := self._declaration("output", info)) != UNDECLARED:
                self._declared[info.name] = declared
        notes = read_notes(graph, _GRAPH_FIELDS)
        if graph.name:
            notes[NAME] = StringAttr(text(graph.name))
        constants = self._initializers(graph)
        inputs: list[Notes] = []
        for info in graph.input:
            if info.name in constants and self._model.ir_version < 4:
                notes[keys.INPUT_ORDER] = _UNIT
                continue
            declared = self._declaration("input", info)
            argument = self.add_argument(info.name, declared)
            if info.name in constants:
                argument[DEFAULT], contents = constants.pop(info.name)
                if contents:
                    argument[keys.CONTENTS] = pack_notes([contents])
            inputs.append(argument)
        if keys.INPUT_ORDER in notes:
            notes[keys.INPUT_ORDER] = ArrayAttr([StringAttr(text(info.name)) for info in graph.input])
        for name, (value, contents) in constants.items():
            self._add_initializer(name, value, contents)
        self.add_nodes(graph.node)
        self.finish([info.name for info in graph.output], terminator)
        return Graph(self.block, notes, inputs)

    def declare(self, infos: Iterable[pb.ValueInfoProto]) -> None:
        for info in infos:
            self._declared[info.name] = self._declaration("value", info)

    def declared(self, name: str) -> Declared:
        return self._declared.get(name, UNDECLARED)

    def _declaration(self, role: str, info: pb.ValueInfoProto) -> Declared:
        try:
            return self._model.types.value(info)
        except XonnxError as error:
            raise prefixed(error, f"{role} {info.name!r}") from None

    def add_argument(self, name: str, declared: Declared) -> dict[str, Attribute]:
        if not name:
            raise InvalidModelError(f"input {len(self.block.args)} has no name")
        self._define(name, self.block.insert_arg(declared.type, len(self.block.args)))
        return interface_notes(name, declared)

    def finish(self, names: Sequence[str], terminator: type[OnnxOp]) -> None:
        for name in names:
            if not name or name not in self._values:
                raise InvalidModelError(f"the output {name!r} is no input, initializer or output of a node")
        self.block.add_op(terminator.make([self._values[name] for name in names], ()))

    def _define(self, name: str, value: SSAValue) -> None:
        if self._values.setdefault(name, value) is not value:
            raise _defined_twice(name)

    def _initializers(self, graph: pb.GraphProto) -> dict[str, tuple[Attribute, Notes]]:
        found: dict[str, tuple[Attribute, Notes]] = {}
        source = self._model.source
        for proto in (*graph.initializer, *graph.sparse_initializer):
            named: Any = proto.values if isinstance(proto, pb.SparseTensorProto) else proto
            name = text(named.name)
            try:
                if named is proto:
                    tensor, notes = read_noted_tensor(named, source)
                    value = unchecked(TensorAttr, tensor)
                else:
                    value = SparseAttr(read_sparse(proto, source))  # pyright: ignore[reportArgumentType]
                    notes = read_notes(named, TENSOR_FIELDS)
                # Some exporters repeat a shared weight, which runtimes accept.
                if not name or (name in found and found[name][0] != value):
                    raise InvalidModelError("that name is defined twice" if name else "it has no name")
            except XonnxError as error:
                raise prefixed(error, f"initializer {name!r}") from None
            found[name] = value, notes
        return found

    def _add_initializer(self, name: str, value: Attribute, contents: Notes) -> None:
        notes: dict[str, Attribute] = {RESULT_NAMES: unchecked(ArrayAttr, (name_attribute(name),))}
        key = "value" if type(value) is TensorAttr else "sparse_value"
        if contents:
            notes[keys.ATTRIBUTE_NOTES] = DictionaryAttr(
                {key: DictionaryAttr({keys.CONTENTS: pack_notes([contents])})}
            )
        if declared := self.declared(name).notes:
            notes[keys.RESULT_NOTES] = pack_notes([declared])
        op = ConstantOp.make((), (_constant_type(value),), {key: value}, notes)
        append_new(self.block, op)
        self._define(name, op.results[0])

    def add_nodes(self, nodes: Sequence[pb.NodeProto]) -> None:
        for index, node in enumerate(nodes):
            try:
                self._add_node(node)
            except _NotYetDefined:
                return self.add_nodes(sort_nodes(nodes[index:], self._values))
            except XonnxError as error:
                raise prefixed(error, describe_node(node)) from None
        return None

    def _add_node(self, node: pb.NodeProto) -> None:
        # One call gives every field, and what is left of them at the end needs a note.
        fields: dict[Any, Any] = dict(node.ListFields())
        values, inputs = self._values, fields.pop(_INPUT, ())[:]
        try:
            operands = list(map(values.__getitem__, inputs))
        except KeyError:
            operands = [self._operand(name) for name in inputs]
        key = fields.pop(_DOMAIN, ""), fields.pop(_OP_TYPE, "")
        cls, schema, fixed = self._operators.get(key) or self._operator(*key)
        callee = None if schema or not self._model.functions else self._callee(node)
        notes: dict[str, Attribute] = {}
        if name := fields.pop(_NAME, ""):
            notes[NODE_NAME] = name_attribute(name)
        outputs = fields.pop(_OUTPUT, ())[:]
        notes[RESULT_NAMES] = unchecked(ArrayAttr, tuple(map(name_attribute, outputs)))
        properties: dict[str, Attribute] = {}
        regions: Sequence[Region] = ()
        if attributes := fields.pop(_ATTRIBUTE, ()):
            graphs = self._read_attributes(attributes[:], schema, properties, notes)
            has_graphs = schema and (graphs or schema.name in REGION_NAMES)
            if schema and has_graphs and not _are_regions(graphs, schema, properties):
                cls, schema, fixed = _custom(*key)
            if graphs:
                regions = self._read_regions(graphs, schema, notes)
        if callee:
            cls, fixed = CallOp, {CALLEE: callee.symbol}
        result_types, is_plain_constant = self._result_types(outputs, notes), False
        if cls is ConstantOp:
            notes[keys.CONSTANT_NODE] = _UNIT
            value = properties.get("value") or properties.get("sparse_value")
            if type(value) in (TensorAttr, SparseAttr) and len(outputs) == 1:
                result_types = [_constant_type(value)]
                notes.pop(RESULT_DIMS, None)
                is_plain_constant = (
                    not operands
                    and len(properties) == 1
                    and "value" in properties
                    and type(value) is TensorAttr
                )
        if fixed:
            notes.update(fixed)
        if fields or has_unknown_fields(node):
            notes.update(read_notes(node, _CALL_FIELDS if callee else _NODE_FIELDS))
        op = cls.make(operands, result_types, properties, notes, regions)
        if schema and not is_plain_constant:
            check_signature(op, schema)
        elif callee:
            check_call(op, callee.inputs, callee.outputs)
        append_new(self.block, op)
        for name, result in zip(outputs, op.results):
            if name and values.setdefault(name, result) is not result:
                raise _defined_twice(name)

    def _operand(self, name: str) -> SSAValue:
        if name not in self._values:
            if name:
                raise _NotYetDefined
            self.block.add_op(nothing := NoValueOp.new())
            self._values[""] = nothing.results[0]
        return self._values[name]

    def _operator(self, domain: str, op_type: str) -> _Operator:
        if not text(op_type):
            raise FormatError("it names no operator")
        if not normal_domain(domain) and "" not in (self._opsets.versions or ()):
            raise InvalidModelError("no opset is imported for the default domain")
        is_standard = normal_domain(domain) in STANDARD_DOMAINS and history(op_type)
        schema = self._opsets.schema(op_type) if is_standard else None
        if schema and schema.domain == normal_domain(domain):
            operator = _Operator(class_of_kind(op_type), schema, {})
        else:
            operator = _custom(domain, op_type)
        self._operators[domain, op_type] = operator
        return operator

    def _callee(self, node: pb.NodeProto) -> Callee | None:
        return self._model.functions.get(
            (normal_domain(node.domain), node.op_type, getattr(node, "overload", ""))
        )

    def _read_attributes(
        self,
        attributes: Sequence[pb.AttributeProto],
        schema: Schema | None,
        properties: dict[str, Attribute],
        notes: dict[str, Attribute],
    ) -> list[pb.AttributeProto]:
        """Fills `properties` and `notes`, and returns the attributes that hold graphs."""
        graphs: list[pb.AttributeProto] = []
        noted: dict[str, Attribute] = {}
        for attribute in attributes:
            if attribute.type in _MAY_BE_GRAPHS and graphs_of(attribute):
                graphs.append(attribute)
                name, extra = text(attribute.name), read_attribute_notes(attribute)
            else:
                name, value, extra = self._model.attributes.read(attribute)
                if properties.setdefault(name, value) is not value:
                    raise InvalidModelError(f"the attribute {name} is given twice")
                if extra and schema and name in schema.attributes and keys.ATTRIBUTE_TYPE in extra:
                    extra = {key: note for key, note in extra.items() if key != keys.ATTRIBUTE_TYPE}
            if extra:
                noted[name] = dictionary(extra)
        if noted:
            notes[keys.ATTRIBUTE_NOTES] = dictionary(noted)
        return graphs

    def _read_regions(
        self, attributes: list[pb.AttributeProto], schema: Schema | None, notes: dict[str, Attribute]
    ) -> list[Region]:
        if schema:
            attributes.sort(key=lambda attribute: REGION_NAMES[schema.name].index(attribute.name))
        graphs = [(attribute, graph) for attribute in attributes for graph in graphs_of(attribute)]
        # Every capture is looked up first, so that a node is never left half built.
        captures = [{name: self._operand(name) for name in captured_names(graph)} for _, graph in graphs]
        regions: list[Region] = []
        records: list[Notes] = []
        for (attribute, graph), outer in zip(graphs, captures):
            block, record, inputs = GraphReader(self._model, self._opsets, outer).read_graph(graph, YieldOp)
            if inputs:
                record[keys.INPUTS] = pack_notes(inputs)
            if schema is None:
                record[keys.ATTRIBUTE] = StringAttr(attribute.name)
                if attribute.graphs:
                    record[keys.ATTRIBUTE_TYPE] = StringAttr("graphs")
            regions.append(Region(block))
            records.append(record)
        notes[keys.GRAPHS] = pack_notes(records)
        return regions

    def _result_types(self, names: Sequence[str], notes: dict[str, Attribute]) -> list[Attribute]:
        if len(names) == 1 and names[0] and not (only := self._declared.get(names[0], UNDECLARED)).notes:
            if only.dims is not None:
                notes[RESULT_DIMS] = unchecked(ArrayAttr, (only.dims,))
            return [only.type]
        declared = [self._declared.get(name, UNDECLARED) for name in names]
        for entry in declared:
            if entry.dims is not None and RESULT_DIMS not in notes:
                notes[RESULT_DIMS] = ArrayAttr([each.dims or _NO_DIMS for each in declared])
            if entry.notes and keys.RESULT_NOTES not in notes:
                notes[keys.RESULT_NOTES] = pack_notes([each.notes for each in declared])
        return [entry.type if name else NONE for name, entry in zip(names, declared)]


def _are_regions(graphs: Sequence[pb.AttributeProto], schema: Schema, properties: Notes) -> bool:
    """False for optional graphs, as FlexAttention has, and for one that is a function's attribute."""
    wanted = REGION_NAMES.get(schema.name, ())
    if not wanted and any(spec.type == "graph" for spec in schema.attributes.values()):
        return False
    if any(isinstance(properties.get(name), ReferenceAttr) for name in wanted):
        return False
    given = sorted(text(attribute.name) for attribute in graphs for _ in graphs_of(attribute))
    if given != sorted(wanted):
        raise InvalidModelError(f"its graph attributes are {given}, but must be {sorted(wanted)}")
    return True


def _defined_twice(name: str) -> InvalidModelError:
    return InvalidModelError(f"the name {name!r} is defined twice")


def _custom(domain: str, op_type: str) -> _Operator:
    names = {"function_name": StringAttr(op_type), "domain_name": StringAttr(normal_domain(domain))}
    return _Operator(CustomOp, None, names)


def _constant_type(value: Any) -> Attribute:
    if type(value) is TensorAttr:
        return tensor_type(value.data.dtype, value.data.shape)
    assert isinstance(value, SparseAttr)
    return tensor_type(value.data.values.dtype, value.data.shape)


def prefixed(error: XonnxError, subject: str) -> XonnxError:
    error.message = f"{subject}: {error.message}"
    return error
