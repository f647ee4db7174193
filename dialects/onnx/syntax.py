"""The custom syntax of operations, as onnx-mlir has it.

    %0 = onnx.Constant dense<1.0> : tensor<f32>
    %1 = onnx.Constant {value_ints = [1, 2]} : tensor<2xi64>
    %2 = onnx.ConstantOfShape(%1) {value = dense<1> : tensor<1xi32>} : (tensor<2xi64>) -> tensor<1x2xi32>
    onnx.Return %0, %2 : tensor<f32>, tensor<1x2xi32>

Any operation may be read in the third form.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from xdsl.dialects.builtin import DenseResourceAttr, UnitAttr
from xdsl.ir import Attribute

from .attributes import SparseAttr, literal_attribute, tensor_of
from .literals import parse_optional_literal, print_sparse, print_tensor
from .node import Node
from .types import tensor_type

if TYPE_CHECKING:
    from xdsl.parser import Parser
    from xdsl.printer import Printer

Op = TypeVar("Op", bound=Node)


def parse_operation(cls: type[Op], parser: Parser) -> Op:
    if not parser.lexer.input.content.startswith("(", parser.pos):
        if cls.name == "onnx.Constant":
            return _parse_constant(cls, parser)
        if cls.name in ("onnx.Return", "onnx.Yield"):
            return _parse_terminator(cls, parser)
    names = parser.parse_op_args_list()
    properties = parser.parse_optional_properties_dict()
    if cls.dialect_name() == "detection":
        from ..detection.syntax import parse_options

        properties |= parse_options(cls.kind, parser)
    regions = parser.parse_region_list()
    attributes = _parse_attributes(parser)
    parser.parse_punctuation(":", " and a function type")
    start, signature = parser.pos, parser.parse_function_type()
    return cls.create(
        operands=parser.resolve_operands(names, signature.inputs.data, start),
        result_types=signature.outputs.data,
        properties=properties,
        attributes=attributes,
        regions=regions,
    )


def _parse_attributes(parser: Parser) -> dict[str, Attribute]:
    """An optional dictionary, in which the literals are ours."""
    attributes: dict[str, Attribute] = {}

    def parse_entry() -> None:
        start, name = parser.pos, parser.parse_identifier_or_str_literal(" as an attribute's name")
        if name in attributes:
            parser.raise_error(f"the attribute {name} is given twice", start)
        if parser.parse_optional_punctuation("=") is None:
            attributes[name] = UnitAttr()
        else:
            literal = parse_optional_literal(parser)
            attributes[name] = (
                parser.parse_attribute() if literal is None else literal_attribute(literal.value)
            )

    parser.parse_optional_comma_separated_list(parser.Delimiter.BRACES, parse_entry)
    return attributes


def _parse_constant(cls: type[Op], parser: Parser) -> Op:
    attributes = _parse_attributes(parser)
    if parser.parse_optional_punctuation(":"):
        return cls.create(result_types=[parser.parse_type()], attributes=attributes)
    start, literal = parser.pos, parse_optional_literal(parser)
    value = literal_attribute(literal.value) if literal else parser.parse_optional_attribute()
    type_ = literal.type if literal else value and _type_of_literal(value)
    if value is None or type_ is None:
        parser.raise_error("expected a tensor such as dense<[1, 2]> : tensor<2xi64>", start)
    key = "sparse_value" if isinstance(value, SparseAttr) else "value"
    attributes |= _parse_attributes(parser)
    return cls.create(result_types=[type_], properties={key: value}, attributes=attributes)


def _type_of_literal(value: Attribute) -> Attribute | None:
    if isinstance(value, SparseAttr):
        return tensor_type(value.data.values.dtype, value.data.shape)
    if isinstance(value, DenseResourceAttr):
        return value.get_type()
    tensor = tensor_of(value)
    return tensor and tensor_type(tensor.dtype, tensor.shape)


def _parse_terminator(cls: type[Op], parser: Parser) -> Op:
    attributes = _parse_attributes(parser)
    names = parser.parse_optional_undelimited_comma_separated_list(
        parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    )
    if names is None:
        return cls.create(attributes=attributes)
    parser.parse_punctuation(":", " and the types of the operands")
    start, types = parser.pos, parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    return cls.create(operands=parser.resolve_operands(names, types, start), attributes=attributes)


def print_operation(op: Node, printer: Printer) -> None:
    is_constant = op.name == "onnx.Constant"
    has_own_form = not op.operands and len(op.results) == 1 if is_constant else not op.results
    if not has_own_form or op.regions or any("." in key or key in op.attributes for key in op.properties):
        printer.print_op_with_default_format(op)
    elif is_constant:
        _print_constant(op, printer)
    else:
        printer.print_op_attributes(op.properties | op.attributes)
        if op.operands:
            printer.print_string(" ")
            printer.print_list(op.operands, printer.print_operand)
            printer.print_string(" : ")
            printer.print_list(op.operand_types, printer.print_attribute)


def _print_constant(op: Node, printer: Printer) -> None:
    type_ = op.results[0].type
    value = op.properties.get("value") or op.properties.get("sparse_value")
    literal_type = None if value is None or len(op.properties) > 1 else _type_of_literal(value)
    if value is None or not (literal_type is type_ or literal_type == type_):
        printer.print_op_attributes(op.properties | op.attributes)
        printer.print_string(" : ")
        printer.print_attribute(type_)
        return
    printer.print_string(" ")
    if isinstance(value, SparseAttr):
        print_sparse(printer, value.data)
    elif tensor := tensor_of(value):
        print_tensor(printer, tensor)
    else:
        printer.print_attribute(value)
    printer.print_op_attributes(op.attributes)
