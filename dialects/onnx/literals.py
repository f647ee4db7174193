"""Tensor literals: `dense<>`, `sparse<>`, `dense_resource<>` and `external<>`.

They are cut from the text directly, so they read the same under any xDSL parser.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from xdsl.dialects.builtin import DenseResourceAttr, TensorType
from xdsl.ir import Attribute

from ...ir.internals import resume_from
from ...values import dtypes
from ...values.dtypes import DType
from ...values.errors import FormatError, XonnxError
from ...values.tensor import Tensor, byte_size
from .elements import from_unpacked, read_elements, spell_elements, unpacked
from .limits import check_shape
from .sparse import SparseTensor
from .strings import STRING, unquote
from .types import tensor_parts, tensor_type

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

MAX_LISTED = 100  # elements; more are written in hexadecimal, as MLIR does
EXTERNAL_VERSION = "v1"
ELIDED = "dense_resource<__elided__>"

_KEYWORD = re.compile(r"(dense|sparse|dense_resource|external)\s*<")
_BODY = re.compile(rf'([^">/]*(?:(?:{STRING}|//[^\n]*\n)[^">/]*)*)>')
_TOKEN = re.compile(rf'{STRING}|//[^\n]*|[\[\](),]|[^\s\[\](),"/]+')
_BLOB = re.compile(r'\s*"0x([^"]*)"\s*')
_EXTERNAL = re.compile(rf"\s*{EXTERNAL_VERSION}\s*,\s*({STRING})\s*,\s*([0-9]{{1,19}})\s*")
_RESOURCE = re.compile(rf'({STRING}|[\w.$-]+)\s*:\s*"0x([^"]*)"')
_PUNCTUATION = frozenset("[](),")
_PRINTED_BYTES = 1 << 22


class Literal(NamedTuple):
    """`value` is a `DenseResourceAttr` for a resource that the file lacks. `type` is as it was written."""

    value: Tensor | SparseTensor | DenseResourceAttr
    type: Attribute


def parse_optional_literal(parser: AttrParser) -> Literal | None:
    text, start = parser.lexer.input.content, parser.pos
    keyword = _KEYWORD.match(text, start)
    if keyword is None:
        return None
    body = _BODY.match(text, keyword.end())
    if body is None:
        parser.raise_error(f"{keyword[1]}<...> is not closed", start)
    resume_from(parser, body.end())
    parser.parse_punctuation(":", " and a type after a tensor literal")
    type_ = parser.parse_type()
    with _reported_at(parser, start):
        dtype, shape = _static_parts(type_)
        if keyword[1] == "dense":
            return Literal(_read_dense(body[1], dtype, shape), type_)
        if keyword[1] == "sparse":
            return Literal(_read_sparse(body[1], dtype, shape), type_)
        if keyword[1] == "external":
            return Literal(_read_external(parser, body[1], dtype, shape), type_)
        name = body[1].strip()
        if (blob := _resources(parser).get(name)) is None:
            assert isinstance(type_, TensorType)
            return Literal(DenseResourceAttr.from_params(name, type_), type_)
        return Literal(_read_blob(text[blob][8:], dtype, shape), type_)  # after four bytes of alignment


def parse_tensor(parser: AttrParser) -> Tensor:
    start, literal = parser.pos, parse_optional_literal(parser)
    if literal is None or not isinstance(literal.value, Tensor):
        parser.raise_error("expected a tensor such as dense<[1, 2]> : tensor<2xi64>", start)
    return literal.value


def parse_sparse(parser: AttrParser) -> SparseTensor:
    start, literal = parser.pos, parse_optional_literal(parser)
    if literal is None or not isinstance(literal.value, SparseTensor):
        parser.raise_error("expected a tensor such as sparse<[[0]], [7]> : tensor<2xi64>", start)
    return literal.value


def skip_elements(parser: AttrParser) -> str | None:
    """Goes past `<...>` after the word `dense`, and returns what is inside."""
    text = parser.lexer.input.content
    body = _BODY.match(text, parser.pos + 1) if text.startswith("<", parser.pos) else None
    if body is not None:
        resume_from(parser, body.end())
    return body and body[1]


def read_dense(parser: AttrParser, start: int, body: str, dtype: DType, shape: Sequence[int]) -> Tensor:
    with _reported_at(parser, start):
        return _read_dense(body, dtype, tuple(shape))


@contextmanager
def _reported_at(parser: AttrParser, position: int) -> Iterator[None]:
    try:
        yield
    except XonnxError as error:
        parser.raise_error("\n".join([error.message, *error.notes]), position)


def _static_parts(type_: Attribute) -> tuple[DType, tuple[int, ...]]:
    dtype, shape = tensor_parts(type_) or (None, None)
    if dtype is None or shape is None or None in shape:
        raise FormatError(f"a literal needs a tensor type with ONNX elements and a static shape, not {type_}")
    sizes = tuple(size or 0 for size in shape)
    check_shape(sizes)
    return dtype, sizes


def _tokens(body: str) -> list[str]:
    return [token for token in _TOKEN.findall(body) if not token.startswith("//")]


def _read_dense(body: str, dtype: DType, shape: tuple[int, ...]) -> Tensor:
    if dtype is not dtypes.STRING and (blob := _BLOB.fullmatch(body)):
        return _read_blob(blob[1], dtype, shape)
    return _read_tokens(_tokens(body), dtype, shape)


def _read_tokens(tokens: Sequence[str], dtype: DType, shape: tuple[int, ...]) -> Tensor:
    words = [token for token in tokens if token not in _PUNCTUATION]
    outline = "".join([token if token in _PUNCTUATION else "x" for token in tokens])
    element, size = "(x,x)" if dtype.kind == "c" else "x", math.prod(shape)
    if outline == element:
        return _repeated(read_elements(words, dtype, ()), shape)
    count = outline.count(element)
    if count != size or (words and outline != _nest([element] * size, shape, ",")):
        problem = f"has {count} elements" if count != size else "is not nested as that shape"
        raise FormatError(f"the literal of {dtype}{list(shape)} {problem}")
    return read_elements(words, dtype, shape)


def _repeated(element: Tensor, shape: tuple[int, ...]) -> Tensor:
    return element.reshaped(shape) if math.prod(shape) == 1 else Tensor.splat(element.array, shape)


def _nest(items: list[str], shape: Sequence[int], separator: str) -> str:
    for size in reversed(shape):
        items = [f"[{separator.join(items[start : start + size])}]" for start in range(0, len(items), size)]
    return items[0]


def _read_blob(digits: str, dtype: DType, shape: tuple[int, ...]) -> Tensor:
    try:
        raw = bytes.fromhex(digits)
    except ValueError:
        raise FormatError("the data is not an even number of hexadecimal digits") from None
    size, width = math.prod(shape), byte_size(dtype, 1)
    if dtype is dtypes.BOOL and size > 1 and len(raw) == (size + 7) // 8:  # MLIR may pack them
        raw = np.unpackbits(np.frombuffer(raw, np.uint8), count=size, bitorder="little").tobytes()
    if len(raw) == size * width:
        return from_unpacked(raw, dtype, shape)
    if len(raw) == width:
        return _repeated(from_unpacked(raw, dtype, ()), shape)
    raise FormatError(f"{dtype}{list(shape)} takes {size * width} bytes, but {len(raw)} are given")


def _read_sparse(body: str, dtype: DType, shape: tuple[int, ...]) -> SparseTensor:
    tokens, depth = _tokens(body), 0
    indices, values = tokens, []
    for place, token in enumerate(tokens):
        depth += (token == "[") - (token == "]")
        if token == "," and depth == 0:
            indices, values = tokens[:place], tokens[place + 1 :]
            break
    words = sum(token not in _PUNCTUATION for token in indices)
    if indices[:2] == ["[", "["]:
        layout = (indices.count("[") - 1, len(shape))
    else:  # positions in row-major order, or one number that every coordinate of one element equals
        layout = (words,) if indices[:1] == ["["] else (words, len(shape))
    if len(values) == 1:
        stored = _read_dense(values[0], dtype, layout[:1])
    else:
        stored = _read_tokens(values, dtype, layout[:1])
    return SparseTensor(stored, _read_tokens(indices, dtypes.I64, layout), shape)


def _read_external(parser: AttrParser, body: str, dtype: DType, shape: tuple[int, ...]) -> Tensor:
    place = _EXTERNAL.fullmatch(body)
    if place is None:
        raise FormatError(
            f'expected external<{EXTERNAL_VERSION}, "file", offset>',
            "note: a later version of this form needs a later xonnx",
        )
    load: Callable[..., Tensor] | None = getattr(parser, "load_external", None)
    if load is None:
        raise FormatError(
            "this tool cannot read weights from another file", "note: xonnx-opt prints them in place"
        )
    return load(unquote(place[1]), int(place[2]), None, dtype, shape)


def _resources(parser: AttrParser) -> dict[str, slice]:
    """Where the digits of each resource are. They follow their uses, at the end of the file."""
    found: dict[str, slice] | None = vars(parser).get("_onnx_resources")
    if found is None:
        text = parser.lexer.input.content
        section = re.search(r"\{-#\s*\w+_resources\s*:", text)
        entries = _RESOURCE.finditer(text, section.end()) if section else ()
        found = vars(parser)["_onnx_resources"] = {entry[1]: slice(*entry.span(2)) for entry in entries}
    return found


def print_tensor(printer: Printer, tensor: Tensor, type_: Attribute | None = None) -> None:
    """A printer may have `elides_above`, a count, `spell_external`, which keeps data elsewhere, or both.

    With `type_`, the tensor belongs to another dialect, and so stays in the text.
    """
    spell_external: Callable[[Tensor], str | None] | None = getattr(printer, "spell_external", None)
    elides_above: int | None = getattr(printer, "elides_above", None)
    # Versions of MLIR disagree on whether booleans in hexadecimal are packed.
    is_listed = tensor.dtype is dtypes.STRING or (
        tensor.dtype is dtypes.BOOL and printer.print_generic_format
    )
    if element := _only_element(tensor):
        printer.print_string(f"dense<{spell_elements(element)[0]}>")
    elif elides_above is not None and tensor.size > elides_above:
        printer.print_string(ELIDED)
    elif tensor.size <= MAX_LISTED or is_listed:
        printer.print_string(f"dense<{_listed(tensor) if tensor.size else ''}>")
    elif type_ is None and spell_external and (place := spell_external(tensor)):
        printer.print_string(f"external<{EXTERNAL_VERSION}, {place}>")
    else:
        raw = memoryview(unpacked(tensor))
        printer.print_string('dense<"0x')
        for start in range(0, len(raw), _PRINTED_BYTES):
            printer.print_string(raw[start : start + _PRINTED_BYTES].hex().upper())
        printer.print_string('">')
    printer.print_string(" : ")
    printer.print_attribute(type_ or tensor_type(tensor.dtype, tensor.shape))


def _only_element(tensor: Tensor) -> Tensor | None:
    if tensor.size == 1:
        return tensor
    # Looking at the elements of another type would import ml_dtypes.
    return tensor.uniform() if tensor.dtype.is_native or tensor.is_splat else None


def _listed(tensor: Tensor) -> str:
    if not tensor.size:
        return f"[{', '.join(['[]'] * tensor.shape[0])}]"
    return _nest(spell_elements(tensor), tensor.shape, ", ")


def print_sparse(printer: Printer, sparse: SparseTensor) -> None:
    printer.print_string(f"sparse<{_listed(sparse.indices)}, {_listed(sparse.values)}> : ")
    printer.print_attribute(tensor_type(sparse.values.dtype, sparse.shape))


def survives_stock_xdsl(tensor: Tensor) -> bool:
    """Whether xDSL's own `dense<>` reads it, and prints it again, without a change."""
    dtype = tensor.dtype
    if not dtype.is_native or dtype.kind not in "iubf" or tensor.size > MAX_LISTED:
        return False
    if not dtype.is_float:
        return True
    numbers = tensor.array.reshape(-1)
    if not np.isfinite(numbers).all() or np.signbit(numbers[numbers == 0]).any():
        return False
    with np.errstate(all="ignore"):  # past six digits it may print hexadecimal, which it then misreads
        return all(type(number)(float(f"{float(number):.5e}")) == number for number in numbers)
