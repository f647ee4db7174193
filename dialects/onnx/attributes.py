"""The attributes of ONNX nodes in the IR, and their translation to and from plain Python values."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from xdsl.dialects import builtin
from xdsl.dialects.builtin import ArrayAttr, BytesAttr, FloatAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute, BuiltinAttribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition

from ...values.errors import InvalidModelError
from ...values.tensor import Tensor
from .sparse import SparseTensor
from .types import dtype_of, fact_of, tensor_parts

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

Held = TypeVar("Held", bound=Data[Any])

_new, _set = object.__new__, object.__setattr__

_ONLY_INTS = frozenset({int})
SI64 = builtin.IntegerType(64, builtin.Signedness.SIGNED)


class TensorAttr(Data[Tensor], BuiltinAttribute):
    """A `Tensor`, spelt as MLIR's `dense<...> : type` but read and written exactly."""

    name = "onnx.tensor"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Tensor:
        from .literals import parse_tensor

        with parser.in_angle_brackets():
            return parse_tensor(parser)

    def print_parameter(self, printer: Printer) -> None:
        from .literals import print_tensor

        with printer.in_angle_brackets():
            print_tensor(printer, self.data)

    def print_builtin(self, printer: Printer) -> None:
        from .literals import print_tensor, survives_stock_xdsl

        if survives_stock_xdsl(self.data):
            print_tensor(printer, self.data)
        else:
            printer.print_string(f"#{self.name}")
            self.print_parameter(printer)


class SparseAttr(Data[SparseTensor]):
    """MLIR's `sparse<indices, values> : type`. It decodes to the dense tensor."""

    name = "onnx.sparse"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> SparseTensor:
        from .literals import parse_sparse

        with parser.in_angle_brackets():
            return parse_sparse(parser)

    def print_parameter(self, printer: Printer) -> None:
        from .literals import print_sparse

        with printer.in_angle_brackets():
            print_sparse(printer, self.data)


def literal_attribute(value: Tensor | SparseTensor | Attribute) -> Attribute:
    if isinstance(value, Attribute):
        return value
    return TensorAttr(value) if isinstance(value, Tensor) else SparseAttr(value)


@irdl_attr_definition
class LayoutAttr(ParametrizedAttribute):
    """onnx-mlir's tensor encoding. It is kept, and means nothing here."""

    name = "onnx.layout"
    entries: Attribute


@irdl_attr_definition
class ReferenceAttr(ParametrizedAttribute):
    """Inside a local function, the attribute `parameter` of its call. `type` is such as "float"."""

    name = "onnx.ref"
    parameter: StringAttr
    type: StringAttr


def decode(attribute: Attribute) -> Any:
    """An int, float, str, tuple, `Tensor`, or a `Fact` for a type. Anything else is returned as it is."""
    if type(attribute) is StringAttr:
        return attribute.data
    notes: Any = attribute.__dict__  # attributes are immutable and shared
    if "_onnx_value" not in notes:
        notes["_onnx_value"] = _decode(attribute)
    return notes["_onnx_value"]


def _decode(attribute: Attribute) -> Any:
    if isinstance(attribute, StringAttr | TensorAttr):
        return attribute.data
    if isinstance(attribute, SparseAttr):
        return attribute.data.dense() or attribute
    if isinstance(attribute, IntegerAttr):
        return int(bool(attribute.value.data)) if attribute.type == builtin.i1 else attribute.value.data
    if isinstance(attribute, FloatAttr):
        return attribute.value.data
    if isinstance(attribute, BytesAttr):
        return attribute.data.decode("utf-8", "surrogateescape")
    if isinstance(attribute, ArrayAttr):
        return tuple(map(decode, attribute.data))
    if isinstance(attribute, builtin.DenseArrayBase):
        return tuple(attribute.get_values())
    if isinstance(attribute, builtin.DenseIntOrFPElementsAttr):
        return _decode_dense(attribute)
    if isinstance(attribute, TypeAttribute):
        # onnx-mlir writes Cast's target as a type: `to = f32`.
        dtype = dtype_of(attribute)
        return dtype.code if dtype else fact_of(attribute, shared=True)
    return attribute


def tensor_of(attribute: Attribute) -> Tensor | None:
    """The value of a dense attribute, ours or xDSL's."""
    if type(attribute) is TensorAttr:
        return attribute.data
    return decode(attribute) if isinstance(attribute, builtin.DenseIntOrFPElementsAttr) else None


def type_name_of(attribute: Attribute) -> str | None:
    """AttributeProto's name for its type, as in a schema; "" for an empty list, None if it has none."""
    if type(attribute) is TensorAttr:
        return "tensor"
    notes: Any = attribute.__dict__
    if "_onnx_type" not in notes:
        notes["_onnx_type"] = _type_name_of(attribute)
    return notes["_onnx_type"]


def _type_name_of(attribute: Attribute) -> str | None:
    if isinstance(attribute, builtin.DenseIntOrFPElementsAttr | builtin.DenseResourceAttr):
        return "tensor"
    if isinstance(attribute, IntegerAttr):
        return "int" if -(2**63) <= attribute.value.data < 2**63 else None
    if isinstance(attribute, FloatAttr):
        return "float"
    if isinstance(attribute, StringAttr | BytesAttr):
        return "string"
    if isinstance(attribute, ArrayAttr):
        names = {type_name_of(item) for item in attribute.data}
        if len(names) != 1:
            return None if names else ""
        name = names.pop()
        return f"{name}s" if name and not name.endswith("s") else None
    if isinstance(attribute, builtin.DenseArrayBase):
        return "ints" if isinstance(attribute.elt_type, builtin.IntegerType) else "floats"
    if isinstance(attribute, SparseAttr):
        return "sparse_tensor"
    if isinstance(attribute, TypeAttribute):
        return "int" if dtype_of(attribute) else "type_proto"
    return None


def _decode_dense(attribute: builtin.DenseIntOrFPElementsAttr[Any]) -> Tensor:
    dtype, _ = tensor_parts(attribute.type) or (None, None)
    if dtype is None:
        raise InvalidModelError(f"{attribute.type} is not an ONNX tensor type")
    shape = attribute.get_shape()
    if dtype.bits >= 8:
        return Tensor.of(Tensor.from_bytes(attribute.data.data, dtype, shape).array)
    return Tensor.of(np.array(attribute.get_values()).astype(dtype.numpy).reshape(shape))


def encode(value: Any, type_name: str = "") -> Attribute:
    """The inverse of `decode`. `type_name`, the schema's, tells whether a number is a float."""
    if type_name == "ints" and isinstance(value, list | tuple) and _ONLY_INTS.issuperset(map(type, value)):
        return _ints(tuple(value))
    if type_name == "int" and type(value) is int:
        return _int(value, True)
    if isinstance(value, Attribute):
        return value
    if isinstance(value, Tensor):
        return TensorAttr(value)
    if isinstance(value, np.ndarray) and (type_name == "tensor" or not type_name):
        return TensorAttr(Tensor.of(value))
    if isinstance(value, str):
        return text_attribute(value)
    if isinstance(value, np.ndarray) and type_name in ("int", "float"):
        value = value.item()
    if isinstance(value, list | tuple | range | np.ndarray):
        if not type_name.startswith("float") and all(isinstance(item, int | np.integer) for item in value):
            return _ints(tuple(map(int, value)))
        return ArrayAttr([encode(item, type_name.removesuffix("s")) for item in value])
    if type_name == "float" or isinstance(value, float | np.floating):
        return _float(struct.pack("<d", value))  # by bits, as 0.0 == -0.0
    return _int(int(value), True)


def unchecked(cls: type[Held], data: Any) -> Held:
    """`cls(data)` without xDSL's checks, which cost too much for the many names in a model."""
    attribute = _new(cls)
    _set(attribute, "data", data)
    return attribute


def dictionary(entries: Mapping[str, Attribute]) -> builtin.DictionaryAttr:
    """`DictionaryAttr(entries)`, unchecked. Exporters give every Constant node several."""
    return unchecked(builtin.DictionaryAttr, _FrozenEntries(entries))


_FrozenEntries: Any = type(builtin.DictionaryAttr({}).data)


def text_attribute(text: str) -> StringAttr | BytesAttr:
    """Bytes that were no UTF-8, held in a str as surrogates, become bytes again."""
    if not text.isascii():
        try:
            text.encode("utf-8")
        except UnicodeEncodeError:
            return BytesAttr(text.encode("utf-8", "surrogateescape"))
    return unchecked(StringAttr, text)


@lru_cache(maxsize=4096)
def _int(value: int, signed: bool) -> Attribute:
    return IntegerAttr(value, SI64 if signed else builtin.i64)


@lru_cache(maxsize=4096)
def _ints(values: tuple[int, ...]) -> Attribute:
    return ArrayAttr([_int(value, False) for value in values])


@lru_cache(maxsize=4096)
def _float(bits: bytes) -> Attribute:
    return FloatAttr(struct.unpack("<d", bits)[0], builtin.f32)
