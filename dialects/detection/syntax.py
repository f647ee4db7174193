"""The custom syntax of the detection dialect: options go in brackets, as plain literals in a fixed order.

    %boxes = detection.decode_boxes(%encodings, %anchors) [scales = [10.0, 10.0, 5.0, 5.0]] : (...) -> ...

The operation's schema gives each option its type.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from xdsl.ir import Attribute

from ...ops.catalog import OPERATORS
from ..onnx.attributes import decode, encode
from ..onnx.node import Node

if TYPE_CHECKING:
    from xdsl.parser import Parser
    from xdsl.printer import Printer


def _option_types(kind: str) -> dict[str, str]:
    schema = OPERATORS.schema(kind, 1)
    return {name: spec.type for name, spec in schema.attributes.items()} if schema else {}


def parse_options(kind: str, parser: Parser) -> dict[str, Attribute]:
    types, options = _option_types(kind), {}

    def parse_float() -> float:
        sign = -1.0 if parser.parse_optional_punctuation("-") else 1.0
        return sign * (math.inf if parser.parse_optional_keyword("inf") else parser.parse_number())

    parsers = {
        "int": lambda: parser.parse_integer(allow_boolean=True),
        "float": parse_float,
        "floats": lambda: parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_float),
        "string": parser.parse_str_literal,
    }

    def parse_option() -> None:
        start, name = parser.pos, parser.parse_identifier()
        if name not in types:
            parser.raise_error(f"{kind} has no option {name}; it has: {', '.join(types)}", start)
        if name in options:
            parser.raise_error(f"the option {name} is given twice", start)
        parser.parse_punctuation("=")
        start = parser.pos
        value = parsers[types[name]]()
        if isinstance(value, int) and abs(value) >= 1 << 63:
            parser.raise_error(f"{name} does not fit in 64 bits", start)
        options[name] = encode(value, types[name])

    parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parse_option)
    return options


def _literal(value: Any, type_name: str) -> str | None:
    """None for what this syntax cannot say."""
    if type_name == "floats" and isinstance(value, tuple):
        items = [_literal(item, "float") for item in value]
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if type_name == "float" and isinstance(value, float) and not math.isnan(value):
        with np.errstate(over="ignore"):
            return np.format_float_positional(np.float32(value), trim="0")
    if type_name == "string" and isinstance(value, str) and value.isascii() and value.isidentifier():
        return f'"{value}"'
    return str(value) if type_name == "int" and type(value) is int else None


def print_detection(op: Node, printer: Printer) -> None:
    types = _option_types(op.kind)
    texts = {
        name: _literal(decode(op.properties[name]), types[name]) for name in types if name in op.properties
    }
    if len(texts) < len(op.properties) or None in texts.values() or op.regions:
        return printer.print_op_with_default_format(op)
    printer.print_operands(op.operands)
    if texts:
        printer.print_string(f" [{', '.join(f'{name} = {text}' for name, text in texts.items())}]")
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_function_type(op.operand_types, op.result_types)
