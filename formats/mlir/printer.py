"""xDSL's printer with exact literals, readable strings and memoised types."""

from __future__ import annotations

from collections.abc import Callable
from io import StringIO
from typing import IO

from xdsl.dialects import builtin
from xdsl.ir import Attribute
from xdsl.printer import Printer

from ...dialects.onnx.attributes import SparseAttr, TensorAttr, decode
from ...dialects.onnx.literals import print_sparse, print_tensor
from ...dialects.onnx.strings import quote
from ...values.tensor import Tensor

_MEMOISED = (builtin.TensorType, builtin.UnrankedTensorType, builtin.IntegerAttr, builtin.FloatAttr)


class ModelPrinter(Printer):
    """`spell_external` gives the file and offset of a tensor that is kept beside the text."""

    def __init__(
        self, stream: IO[str], generic: bool, spell_external: Callable[[Tensor], str | None] | None = None
    ) -> None:
        super().__init__(stream, print_generic_format=generic)
        self.spell_external = spell_external
        self._spelt: dict[int, tuple[Attribute, str]] = {}

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        if "\n" in text:
            super().print_string(text, indent=indent)
        else:
            self.stream.write(text)

    def print_string_literal(self, string: str) -> None:
        self.stream.write(quote(string))

    def print_bytes_literal(self, bytestring: bytes) -> None:
        self.stream.write(quote(bytestring.decode("utf-8", "surrogateescape")))

    def print_attribute(self, attribute: Attribute) -> None:
        cls = type(attribute)
        if cls in _MEMOISED:
            if id(attribute) not in self._spelt:
                stream, self.stream = self.stream, StringIO()
                super().print_attribute(attribute)
                self._spelt[id(attribute)] = attribute, self.stream.getvalue()
                self.stream = stream
            self.stream.write(self._spelt[id(attribute)][1])
        elif cls is builtin.ArrayAttr and _holds_plain_integers(attribute):
            self.stream.write(str(list(decode(attribute))))
        # The generic form is for any MLIR tool, and those know no #onnx.tensor.
        elif self.print_generic_format and cls is TensorAttr:
            print_tensor(self, attribute.data)  # pyright: ignore[reportAttributeAccessIssue]
        elif self.print_generic_format and cls is SparseAttr:
            print_sparse(self, attribute.data)  # pyright: ignore[reportAttributeAccessIssue]
        else:
            super().print_attribute(attribute)


def _holds_plain_integers(array: Attribute) -> bool:
    """MLIR leaves out the type i64 within an array."""
    items = array.data if isinstance(array, builtin.ArrayAttr) else ()
    return all(type(item) is builtin.IntegerAttr and item.type == builtin.i64 for item in items)
