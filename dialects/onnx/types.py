"""The onnx dialect's types, and the translation between types and facts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, NoneType, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition

from ...values import dtypes, fact
from ...values.dim import Dim, fresh
from ...values.dtypes import DType
from ...values.fact import UNKNOWN, VARYING, Fact


@irdl_attr_definition
class StringType(ParametrizedAttribute, TypeAttribute):
    name = "onnx.String"


@irdl_attr_definition
class UnknownType(ParametrizedAttribute, TypeAttribute):
    """The type of a value that a model leaves undeclared; in a tensor, of its elements."""

    name = "onnx.Unknown"


@irdl_attr_definition
class SequenceType(ParametrizedAttribute, TypeAttribute):
    name = "onnx.Seq"
    element: Attribute


@irdl_attr_definition
class OptionalType(ParametrizedAttribute, TypeAttribute):
    name = "onnx.Opt"
    element: Attribute


@irdl_attr_definition
class MapType(ParametrizedAttribute, TypeAttribute):
    name = "onnx.Map"
    key: Attribute
    element: Attribute


@irdl_attr_definition
class SparseType(ParametrizedAttribute, TypeAttribute):
    name = "onnx.Sparse"
    element: Attribute  # the tensor that it stands for


@irdl_attr_definition
class OpaqueType(ParametrizedAttribute, TypeAttribute):
    name = "onnx.Opaque"
    domain: builtin.StringAttr
    type_name: builtin.StringAttr


NONE = NoneType()
UNKNOWN_TYPE = UnknownType()

_FLOAT_TYPES = {
    dtypes.F16: builtin.Float16Type,
    dtypes.F32: builtin.Float32Type,
    dtypes.F64: builtin.Float64Type,
    dtypes.BF16: builtin.BFloat16Type,
    dtypes.F8E4M3FN: builtin.Float8E4M3FNType,
    dtypes.F8E4M3FNUZ: builtin.Float8E4M3FNUZType,
    dtypes.F8E5M2: builtin.Float8E5M2Type,
    dtypes.F8E5M2FNUZ: builtin.Float8E5M2FNUZType,
    dtypes.F8E8M0: builtin.Float8E8M0FNUType,
    dtypes.F6E2M3: builtin.Float6E2M3FNType,
    dtypes.F6E3M2: builtin.Float6E3M2FNType,
    dtypes.F4E2M1: builtin.Float4E2M1FNType,
}


@cache
def element_type(dtype: DType | None) -> Attribute:
    if dtype is None:
        return UNKNOWN_TYPE
    if dtype is dtypes.STRING:
        return StringType()
    if dtype.kind == "c":
        return builtin.ComplexType(builtin.f32 if dtype is dtypes.C64 else builtin.f64)
    if dtype.is_float:
        return _FLOAT_TYPES[dtype]()
    signedness = builtin.Signedness.UNSIGNED if dtype.kind == "u" else builtin.Signedness.SIGNLESS
    return builtin.IntegerType(1 if dtype is dtypes.BOOL else dtype.bits, signedness)


@cache
def _dtypes_by_type() -> dict[Attribute, DType]:
    signed = {builtin.IntegerType(d.bits, builtin.Signedness.SIGNED): d for d in dtypes.ALL if d.kind == "i"}
    return {element_type(dtype): dtype for dtype in dtypes.ALL} | signed


def dtype_of(element: Attribute) -> DType | None:
    return _dtypes_by_type().get(element)


@lru_cache(maxsize=4096)
def tensor_type(dtype: DType | None, shape: tuple[int | None, ...] | None) -> Attribute:
    """None stands for an unknown element type, rank or size."""
    if shape is None:
        made = UnrankedTensorType(element_type(dtype))
    else:
        made = TensorType(element_type(dtype), [DYNAMIC_INDEX if size is None else size for size in shape])
    notes: Any = made.__dict__
    notes["_onnx_parts"] = dtype, _sizes_of(made)  # which spares `tensor_parts` a table of all types
    return made


def _sizes_of(type_: Attribute) -> tuple[int | None, ...] | None:
    if not isinstance(type_, TensorType):
        return None
    return tuple(size if size >= 0 else None for size in type_.get_shape())


def tensor_parts(type_: Attribute) -> tuple[DType | None, tuple[int | None, ...] | None] | None:
    """The arguments of `tensor_type`, or None for a type that is no tensor."""
    notes: Any = type_.__dict__  # types are immutable and shared, and hashing one is slow
    if "_onnx_parts" not in notes:
        is_tensor = isinstance(type_, TensorType | UnrankedTensorType)
        notes["_onnx_parts"] = (dtype_of(type_.element_type), _sizes_of(type_)) if is_tensor else None
    return notes["_onnx_parts"]


def type_of(known: Fact) -> Attribute:
    if known.kind == "tensor":
        shape = known.shape and tuple([size if isinstance(size, int) else None for size in known.shape])
        return tensor_type(known.dtype, shape)
    if known.kind == "unknown":
        return UNKNOWN_TYPE
    element = type_of(known.element or fact.tensor(known.dtype))
    return SequenceType(element) if known.kind == "sequence" else OptionalType(element)


def fact_of(type_: Attribute, named: Sequence[Dim | None] = (), *, shared: bool = False) -> Fact:
    """What a type states. An unknown size is the one in `named` on that axis, or a fresh one.

    `shared` is for a type that describes several tensors, whose unknown sizes may differ.
    """
    if parts := tensor_parts(type_):
        dtype, shape = parts
        if shape is None:
            return fact.tensor(dtype)
        sizes = [
            named[axis] if size is None and axis < len(named) else size for axis, size in enumerate(shape)
        ]
        return fact.tensor(dtype, [(VARYING if shared else fresh()) if s is None else s for s in sizes])
    if isinstance(type_, SequenceType):
        element = fact_of(type_.element, shared=True)
        return fact.sequence(element.dtype, element, VARYING if shared else fresh())
    if isinstance(type_, OptionalType):
        return fact.optional(fact_of(type_.element, shared=True), None)
    return UNKNOWN
