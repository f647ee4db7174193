"""Reads and writes MLIR text."""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Callable
from typing import IO

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import Builtin, ModuleOp, UnitAttr, UnregisteredAttr
from xdsl.ir import Attribute, TypeAttribute
from xdsl.utils.exceptions import DiagnosticException, ParseError, UnregisteredConstructException

from ...dialects.onnx.annotations import EXTERNAL_DATA, OPAQUE
from ...dialects.onnx.attributes import TensorAttr
from ...dialects.onnx.dialect import ATTRIBUTES, detection_dialect, onnx_dialect
from ...dialects.onnx.strings import quote
from ...dialects.onnx.style import PLAIN, Style
from ...dialects.onnx.verifier import verify_module
from ...values.errors import FormatError, XonnxError, placed
from ...values.tensor import Tensor
from ..io.atomic import is_stream
from ..io.model_replacement import replace_model, replace_model_and_weights
from ..io.weights_in import WeightSource
from ..io.weights_out import WeightsFile
from ..onnx.wire import LARGE, MAX_MESSAGE_BYTES
from .parser import ModelParser
from .printer import ModelPrinter

__all__ = ["new_context", "parse_module", "print_module"]

_OUR_ATTRIBUTES = {cls.name: cls for cls in ATTRIBUTES}
_SHOWN_COLUMNS = 100

# What xDSL's own parsers and constructors raise for bad text, beside ParseError.
_XDSL_REFUSALS = (
    DiagnosticException,
    UnregisteredConstructException,
    ArithmeticError,
    AssertionError,
    LookupError,
    NotImplementedError,
    RecursionError,
    ValueError,
    struct.error,
)


class _ModelContext(Context):
    """Finds our types without building the class of every operator, and keeps foreign tensor encodings."""

    def get_optional_type(self, name: str) -> type[TypeAttribute] | None:
        ours = _OUR_ATTRIBUTES.get(name)
        return ours if ours and issubclass(ours, TypeAttribute) else super().get_optional_type(name)

    def get_optional_attr(self, name: str) -> type[Attribute] | None:
        ours = _OUR_ATTRIBUTES.get(name)
        if ours and not issubclass(ours, TypeAttribute):
            return ours
        if name.partition(".")[0] not in self.registered_dialect_names:
            return UnregisteredAttr.with_name_and_type(name, False)
        return super().get_optional_attr(name)


def new_context() -> Context:
    """Our dialects and all of xDSL's, each loaded when it is first met."""
    context = _ModelContext()
    for name, factory in (
        get_all_dialects() | {"onnx": onnx_dialect, "detection": detection_dialect}
    ).items():
        context.register_dialect(name, factory)
    return context


def parse_module(
    text: str,
    name: str,
    *,
    first_line: int = 1,
    context: Context | None = None,
) -> ModuleOp:
    """A verified module, empty for text without operations.

    `name` and `first_line` are for diagnostics.
    """
    return parse_with_weights(text, name, WeightSource(), first_line, context)


def parse_with_weights(
    text: str, name: str, source: WeightSource, first_line: int = 1, context: Context | None = None
) -> ModuleOp:
    parser, text = None, text.removeprefix("\ufeff")
    try:
        parser = ModelParser(context or new_context(), text, name, first_line, source)
        module = ModuleOp([]) if parser.is_at_end else parser.parse_module()
    except ParseError as error:
        raise _located(error.msg, text, error.span.start, name, first_line) from None
    except (XonnxError, *_XDSL_REFUSALS) as error:
        message = str(error).partition("\n")[0] or "this cannot be parsed"
        raise _located(message, text, parser.pos if parser else 0, name, first_line) from None
    with placed(name):
        verify_module(module)
        if OPAQUE in text:
            from ..onnx.pins import pin_named_values

            pin_named_values(module)
    if source.is_external:
        module.attributes[EXTERNAL_DATA] = UnitAttr()
    return module


def _located(message: str, text: str, position: int, name: str, first_line: int) -> FormatError:
    message, *notes = message.split("\n")
    if message == "Could not parse entire input!":
        message = "expected an operation"
    if position >= len(text):
        message, position = f"the text ends too early: {message}", len(text.rstrip())
    start = text.rfind("\n", 0, position) + 1
    line, column = first_line + text.count("\n", 0, start), position - start
    skipped = max(column - _SHOWN_COLUMNS // 2, 0) if column > _SHOWN_COLUMNS else 0
    excerpt = text[start + skipped : position + _SHOWN_COLUMNS // 2].partition("\n")[0]
    shown = "".join(character if character.isprintable() else " " for character in excerpt)
    caret = " " * (column - skipped) + "^"
    return FormatError(message, shown, caret, *notes, place=f"{name}:{line}:{column + 1}")


def print_module(module: ModuleOp, style: Style = PLAIN) -> str:
    """The text, weights included, with a final newline."""
    stream = io.StringIO()
    _print(module, stream, style, None)
    return stream.getvalue()


def _print(
    module: ModuleOp, stream: IO[str], style: Style, spell_external: Callable[[Tensor], str | None] | None
) -> None:
    printer = ModelPrinter(stream, style, spell_external)
    printer.print_op(module)
    printer.print_metadata([Builtin])
    stream.write("\n")


def write_mlir(module: ModuleOp, path: str, style: Style, external_data: bool | None) -> None:
    if external_data is None and not is_stream(path):
        external_data = EXTERNAL_DATA in module.attributes or _weight_bytes(module) > MAX_MESSAGE_BYTES
    if not external_data:
        with replace_model(path) as file:
            stream = io.TextIOWrapper(file, "utf-8", newline="\n")
            _print(module, stream, style, None)
            stream.detach()  # flushes it, and leaves the file open to be synced
        return
    weights, stream, token = WeightsFile(), io.StringIO(), os.urandom(16).hex()
    _print(module, stream, style, lambda t: f"{token}, {weights.place(t)}" if t.nbytes >= LARGE else None)
    if weights.pieces:
        replace_model_and_weights(
            path, weights.write, lambda name: stream.getvalue().replace(token, quote(name)).encode()
        )
    else:
        with replace_model(path) as file:
            file.write(stream.getvalue().encode())


def _weight_bytes(module: ModuleOp) -> int:
    values = (value for op in module.walk() for value in op.properties.values())
    return sum(value.data.nbytes for value in values if type(value) is TensorAttr and not value.data.is_splat)
