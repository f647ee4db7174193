"""xDSL's parser with exact literals, memoised types, limits, and each operation's place in the text."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xdsl.context import Context
from xdsl.dialects import builtin
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, LocationAttr, StringAttr, UnknownLoc
from xdsl.ir import Attribute, Operation, Region, TypeAttribute
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ...dialects.onnx.attributes import text_attribute
from ...dialects.onnx.limits import MAX_RANK, MAX_TEXT_DEPTH
from ...dialects.onnx.literals import parse_optional_literal
from ...dialects.onnx.operations import operation_class
from ...dialects.onnx.strings import STRING, unquote
from ..io.weights_in import WeightSource
from .lexer import Lexer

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
_BRACKETS = re.compile(rf"{STRING}|[()]")


class ModelParser(Parser):
    def __init__(self, context: Context, text: str, name: str, first_line: int, source: WeightSource) -> None:
        super().__init__(context, "", name)
        self._parser_state = ParserState(Lexer(Input(text, name)))
        self.load_external = source.external
        self._text, self._name = text, StringAttr(name)
        self._line, self._line_start, self._counted = first_line, 0, 0
        self._depth = 0
        self._known: dict[str, Any] = {}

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

    def parse_operation(self) -> Operation:
        start = self.pos
        if (last_break := self._text.rfind("\n", self._counted, start)) >= 0:
            self._line += self._text.count("\n", self._counted, start)
            self._line_start = last_break + 1
        self._counted = start
        location = FileLineColLoc(self._name, IntAttr(self._line), IntAttr(start - self._line_start + 1))
        op = super().parse_operation()
        op.location = location
        return op

    def _get_op_by_name(self, name: str) -> type[Operation]:
        dialect, _, short = name.partition(".")
        if dialect not in OUR_DIALECTS or not short:
            return super()._get_op_by_name(name)
        cls = operation_class(name)
        if cls is None:
            self.raise_error(f"there is no operation {name}")
        return cls

    def parse_optional_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region | None:
        return self._nested(super().parse_optional_region, arguments)

    def parse_optional_location(self) -> LocationAttr | None:
        """Skipped, as diagnostics show the place in this text. An alias in it may be defined later."""
        if not self._text.startswith("loc", self.pos) or self.parse_optional_keyword("loc") is None:
            return None
        if self._current_token.kind is MLIRTokenKind.L_PAREN:
            depth = 0
            for match in _BRACKETS.finditer(self._text, self.pos):
                depth += (match[0] == "(") - (match[0] == ")")
                if depth == 0:
                    self._resume_from(match.end())
                    return UnknownLoc()
        self.raise_error("expected a location in parentheses")

    def parse_optional_type(self) -> TypeAttribute | None:
        return self._memoised(_PLAIN_TYPE, super().parse_optional_type)

    def parse_function_type(self) -> builtin.FunctionType:
        return self._memoised(_PLAIN_FUNCTION_TYPE, super().parse_function_type)

    def parse_dimension_list(self) -> list[int]:
        start, sizes = self.pos, super().parse_dimension_list()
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
            return text_attribute(unquote(self._consume_token().text))
        if kind is MLIRTokenKind.BARE_IDENT and self._parser_state.dialect_stack[-1] in OUR_DIALECTS:
            literal = self._nested(parse_optional_literal, self)
            if literal is not None:
                return literal
        is_array = kind is MLIRTokenKind.L_SQUARE
        parse = self._parse_optional_array_attr if is_array else super().parse_optional_attribute
        return self._memoised(_PLAIN_ATTRIBUTE, parse)

    def _parse_attribute_entry(self) -> tuple[str, Attribute]:
        if not self._text.startswith(("onnx.", '"onnx.'), self.pos):
            return super()._parse_attribute_entry()
        # Our annotations have our literals, on whichever operation they are.
        self._parser_state.dialect_stack.append("onnx")
        entry = super()._parse_attribute_entry()
        self._parser_state.dialect_stack.pop()
        return entry

    def _parse_dense_literal_type(self) -> Any:
        start, type_ = self.pos, super()._parse_dense_literal_type()
        if math.prod(type_.get_shape()) > _MAX_FOREIGN_ELEMENTS:
            self.raise_error("outside the onnx dialect, a literal has at most 2^24 elements", start)
        return type_

    def _parse_file_metadata_dictionary(self) -> None:
        """Our literals have taken their resources already. xDSL would keep them for ever."""
        if self.dialect_resources:
            return super()._parse_file_metadata_dictionary()
        while (kind := self._consume_token().kind) is not MLIRTokenKind.FILE_METADATA_END:
            if kind is MLIRTokenKind.EOF:
                self.raise_error("expected '#-}'")
        return None
