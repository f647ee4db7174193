"""xDSL's parser with exact literals, memoised types, limits, and each operation's place in the text."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xdsl.context import Context
from xdsl.dialects import builtin
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, LocationAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation, Region, TypeAttribute
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ...dialects.onnx.attributes import TensorAttr, literal_attribute, text_attribute
from ...dialects.onnx.elements import is_exact_in_bytes
from ...dialects.onnx.limits import MAX_RANK, MAX_TEXT_DEPTH
from ...dialects.onnx.literals import parse_optional_literal, read_dense, skip_elements
from ...dialects.onnx.operations import operation_class
from ...dialects.onnx.strings import unescaped_key, unquote
from ...dialects.onnx.types import dtype_of
from ...values import dtypes
from ..io.weights_in import WeightSource
from .lexer import Lexer
from .locations import GivenLocations, closing_bracket

Parsed = TypeVar("Parsed")

OUR_DIALECTS = ("onnx", "detection")

_MAX_INTEGER_BITS = 4096
_MAX_FOREIGN_ELEMENTS = 1 << 24  # xDSL expands a splat

# Spellings that are common, and whose end can be found without parsing them.
_TYPE = r"(?:tensor<[\w?*!.]*>|!onnx\.Unknown(?![\w.$<-])|none(?![\w.$]))"
_TYPES = rf"\((?:{_TYPE}(?:, {_TYPE})*)?\)"
_PLAIN_TYPE = re.compile(_TYPE)
_PLAIN_FUNCTION_TYPE = re.compile(rf"{_TYPES} -> (?:{_TYPES}|{_TYPE})")
_PLAIN_ATTRIBUTE = re.compile(r"\[[-\d, ]*\]|-?[\d.e+-]+ : (?:si64|f32)(?![\w.$])")
_TOO_MANY_SIZES = re.compile(rf"(?:(?:\d+|\?)\s*x\s*){{{MAX_RANK + 1}}}")
_NEXT_SIZE = re.compile(r"x\s*[\d?]")
_STRING_TYPE = re.compile(r":\s*!onnx\.String(?![\w.$])")


class ModelParser(Parser):
    def __init__(self, context: Context, text: str, name: str, first_line: int, source: WeightSource) -> None:
        super().__init__(context, "", name)
        self._parser_state = ParserState(Lexer(Input(text, name)))
        self.load_external = source.external
        self._text, self._name = text, StringAttr(name)
        self._line, self._line_start, self._counted = first_line, 0, 0
        self._depth = 0
        self._known: dict[str, Any] = {}
        self._given = GivenLocations()

    def _memoised(self, pattern: re.Pattern[str], parse: Callable[[], Parsed]) -> Parsed:
        match = pattern.match(self._text, self.pos)
        if match is None:
            return self._nested(parse)
        if match[0] in self._known:
            self._resume_from(match.end())
            return self._known[match[0]]
        parsed = self._known[match[0]] = parse()
        return parsed

    def _nested(self, parse: Callable[..., Parsed], *arguments: Any) -> Parsed:
        self._depth += 1
        if self._depth > MAX_TEXT_DEPTH:
            self.raise_error(
                f"regions, types and attributes are nested deeper than the limit of {MAX_TEXT_DEPTH}"
            )
        parsed = parse(*arguments)
        self._depth -= 1
        return parsed

    @property
    def is_at_end(self) -> bool:
        return self._current_token.kind is MLIRTokenKind.EOF

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        module = super().parse_module(allow_implicit_module)
        self._given.resolve(self.attribute_aliases)
        return module

    def _place(self) -> FileLineColLoc:
        start = self.pos
        if (last_break := self._text.rfind("\n", self._counted, start)) >= 0:
            self._line += self._text.count("\n", self._counted, start)
            self._line_start = last_break + 1
        self._counted = start
        return FileLineColLoc(self._name, IntAttr(self._line), IntAttr(start - self._line_start + 1))

    def parse_operation(self) -> Operation:
        place, op = self._place(), super().parse_operation()
        self._given.move(op.location, place)
        op.location = place
        return op

    def _get_op_by_name(self, name: str) -> type[Operation]:
        dialect, _, short = name.partition(".")
        if dialect not in OUR_DIALECTS or not short:
            found = self.ctx.get_optional_op(name, dialect_stack=self._parser_state.dialect_stack)
            return found or self.raise_error(
                f"Operation {name} is not registered\nnote: --allow-unregistered-dialect reads its generic form"
            )
        cls = operation_class(name)
        if cls is None:
            self.raise_error(f"there is no operation {name}")
        return cls

    def parse_optional_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region | None:
        return self._nested(super().parse_optional_region, arguments)

    def parse_optional_location(self) -> LocationAttr | None:
        if not self._text.startswith("loc", self.pos) or self.parse_optional_keyword("loc") is None:
            return None
        start, place = self.pos, self._place()
        end = closing_bracket(self._text, start) if self._text.startswith("(", start) else None
        if end is None:
            self.raise_error("expected a location in parentheses")
        self._given.add(place, self._text[start + 1 : end].strip())
        self._resume_from(end + 1)
        return place

    def parse_optional_type(self) -> TypeAttribute | None:
        return self._memoised(_PLAIN_TYPE, super().parse_optional_type)

    def parse_function_type(self) -> builtin.FunctionType:
        return self._memoised(_PLAIN_FUNCTION_TYPE, super().parse_function_type)

    def parse_dimension_list(self) -> list[int]:
        """xDSL's goes back by one character to the last `x`, and so fails where a space follows it."""
        start, sizes = self.pos, list[int]()
        while self._current_token.kind in (MLIRTokenKind.INTEGER_LIT, MLIRTokenKind.QUESTION):
            sizes.append(self.parse_shape_dimension())
            if _NEXT_SIZE.match(self._text, self.pos) is None:
                break
            self.parse_shape_delimiter()
        if any(size >= 2**63 for size in sizes):
            self.raise_error("a size does not fit in 64 bits", start)
        return sizes

    def parse_shape_dimension(self, allow_dynamic: bool = True) -> int:
        # xDSL lexes the rest of a shape again after each size, so a long one must be refused early.
        if _TOO_MANY_SIZES.match(self._text, self.pos):
            self.raise_error(f"a tensor's rank is past the limit of {MAX_RANK}")
        return super().parse_shape_dimension(allow_dynamic)

    def _parse_optional_integer_or_float_type(self) -> TypeAttribute | None:
        start, type_ = self.pos, super()._parse_optional_integer_or_float_type()
        if isinstance(type_, builtin.IntegerType) and not 0 < type_.bitwidth <= _MAX_INTEGER_BITS:
            self.raise_error(f"an integer type has 1 to {_MAX_INTEGER_BITS} bits", start)
        return type_

    def parse_optional_str_literal(self) -> str | None:
        token = self._parse_optional_token(MLIRTokenKind.STRING_LIT)
        return None if token is None else unquote(token.text)

    def parse_optional_attribute(self) -> Attribute | None:
        kind = self._current_token.kind
        if kind is MLIRTokenKind.STRING_LIT:
            text = text_attribute(unquote(self._consume_token().text))
            if typed := _STRING_TYPE.match(self._text, self.pos):
                self._resume_from(typed.end())
            return text
        if kind is MLIRTokenKind.BARE_IDENT and (
            self._parser_state.dialect_stack[-1] in OUR_DIALECTS or self._current_token.text == "sparse"
        ):
            literal = self._nested(parse_optional_literal, self)
            if literal is not None:
                return literal_attribute(literal.value)
        is_array = kind is MLIRTokenKind.L_SQUARE
        parse = self._parse_optional_array_attr if is_array else super().parse_optional_attribute
        return self._memoised(_PLAIN_ATTRIBUTE, parse)

    def _parse_attribute_entry(self) -> tuple[str, Attribute]:
        if not self._text.startswith(("onnx.", '"onnx.'), self.pos):
            key, value = super()._parse_attribute_entry()
            return unescaped_key(key), value
        # Our annotations have our literals, on whichever operation they are.
        self._parser_state.dialect_stack.append("onnx")
        entry = super()._parse_attribute_entry()
        self._parser_state.dialect_stack.pop()
        return entry

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> Any:
        """For another dialect or an alias. xDSL takes the bits of a float for its value, and has no strings."""
        start, body, written = self.pos, skip_elements(self), type
        if body is not None and written is None and self.parse_optional_punctuation(":"):
            written = self.parse_type()
        if body is not None and isinstance(
            written, builtin.TensorType | builtin.VectorType | builtin.MemRefType
        ):
            dtype, shape = dtype_of(written.element_type), written.get_shape()
            if math.prod(shape) > _MAX_FOREIGN_ELEMENTS:
                self.raise_error("outside the onnx dialect, a literal has at most 2^24 elements", start)
            if dtype and min(shape, default=0) >= 0 and (dtype is dtypes.STRING or is_exact_in_bytes(dtype)):
                tensor = read_dense(self, start, body, dtype, shape)
                if dtype is dtypes.STRING:
                    return TensorAttr(tensor)
                return builtin.DenseIntOrFPElementsAttr(written, builtin.BytesAttr(bytes(tensor.raw)))
        self._resume_from(start)
        return super().parse_dense_int_or_fp_elements_attr(type)

    def _parse_file_metadata_dictionary(self) -> None:
        """Our literals have taken their resources already. xDSL would keep them for ever."""
        if self.dialect_resources:
            return super()._parse_file_metadata_dictionary()
        while (kind := self._consume_token().kind) is not MLIRTokenKind.FILE_METADATA_END:
            if kind is MLIRTokenKind.EOF:
                self.raise_error("expected '#-}'")
        return None
