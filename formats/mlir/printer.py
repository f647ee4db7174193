"""xDSL's printer with exact literals, readable strings and memoised types."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from io import StringIO
from typing import IO, Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute
from xdsl.printer import Printer

from ...dialects.onnx.attributes import SparseAttr, TensorAttr, decode
from ...dialects.onnx.diagnostics import origin_of
from ...dialects.onnx.elements import is_exact_in_bytes
from ...dialects.onnx.literals import ELIDED, print_sparse, print_tensor
from ...dialects.onnx.opsets import OPSETS
from ...dialects.onnx.strings import escaped_key, quote
from ...dialects.onnx.style import Style
from ...dialects.onnx.types import dtype_of
from ...values.tensor import Tensor

_MEMOISED = (builtin.TensorType, builtin.UnrankedTensorType, builtin.IntegerAttr, builtin.FloatAttr)


class ModelPrinter(Printer):
    """`spell_external` gives the file and offset of a tensor that is kept beside the text."""

    def __init__(
        self, stream: IO[str], style: Style, spell_external: Callable[[Tensor], str | None] | None = None
    ) -> None:
        super().__init__(stream, print_generic_format=style.generic, print_debuginfo=style.locations)
        self.spell_external, self.elides_above = spell_external, style.elides_above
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

    def print_attr_dict(self, attr_dict: Mapping[str, Attribute]) -> None:
        is_generic = self.print_generic_format
        entries = {escaped_key(key) if key or is_generic else key: value for key, value in attr_dict.items()}
        if isinstance(stated := entries.get(OPSETS), builtin.DictionaryAttr):
            default = "ai.onnx" if is_generic else ""
            entries[OPSETS] = builtin.DictionaryAttr(
                {default if key in ("", "ai.onnx") else key: version for key, version in stated.data.items()}
            )
        super().print_attr_dict(entries)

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
        elif isinstance(attribute, builtin.DenseIntOrFPElementsAttr):
            self._print_foreign_elements(attribute)
        elif cls is builtin.FileLineColLoc and (origin := origin_of(attribute)):
            self.stream.write(f"loc({origin})")
        else:
            super().print_attribute(attribute)

    def _print_foreign_elements(self, attribute: builtin.DenseIntOrFPElementsAttr[Any]) -> None:
        """xDSL takes 0.0 and -0.0 for a splat."""
        dtype = dtype_of(attribute.get_element_type())
        if dtype is not None and is_exact_in_bytes(dtype):
            tensor = Tensor.from_bytes(attribute.data.data, dtype, attribute.get_shape())
            print_tensor(self, tensor, attribute.type)
        elif (
            self.elides_above is not None and len(attribute) > self.elides_above and not attribute.is_splat()
        ):
            self.stream.write(f"{ELIDED} : ")
            self.print_attribute(attribute.type)
        else:
            super().print_attribute(attribute)


def _holds_plain_integers(array: Attribute) -> bool:
    """MLIR leaves out the type i64 within an array."""
    items = array.data if isinstance(array, builtin.ArrayAttr) else ()
    return all(type(item) is builtin.IntegerAttr and item.type == builtin.i64 for item in items)
