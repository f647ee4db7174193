"""One TFLite operator as its translation sees it: options, and operands that stand for real numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ...ops.checks import normalize_axis
from ...values.dtypes import F16, F32, I8, I16, I32, I64, U8, U16, U32, DType
from ...values.errors import InvalidModelError, UnsupportedError
from ...values.tensor import Array, Tensor
from .builder import Builder, Value
from .file import Operator, Quantization, Slot

if TYPE_CHECKING:
    from .graphs import Scope

__all__ = ["TRANSLATIONS", "Held", "Step", "quantized", "stored", "translates"]

# onnxruntime lacks most kernels for the narrow types.
_WIDER = {F16: F32, I8: I32, U8: I32, I16: I32, U16: I32, U32: I64}


class Held(NamedTuple):
    """A tensor as it is stored. Weights are emitted only when read, so that they can be transposed first."""

    data: Value | Tensor
    quantization: Quantization | None = None


Result: TypeAlias = Value | Held
Translation: TypeAlias = Callable[["Step"], Result | Sequence[Result]]

TRANSLATIONS: dict[str, Translation] = {}
"""A value that one returns is quantised or cast to the output's type. A `Held` is taken as it is."""


def translates(*names: str) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        TRANSLATIONS.update(dict.fromkeys(names, translation))
        return translation

    return register


class Step:
    def __init__(self, scope: Scope, operator: Operator) -> None:
        self.scope, self.operator, self.name = scope, operator, operator.name
        self.builder = scope.builder
        self.emit = scope.builder.emit

    def option(self, name: str, default: Any = 0) -> Any:
        return self.operator.options.get(name, default)

    def has(self, index: int) -> bool:
        return index < len(self.operator.inputs) and self.operator.inputs[index] != -1

    def _tensor_index(self, index: int) -> int:
        if not self.has(index):
            raise InvalidModelError(f"input {index} is required, but omitted")
        return self.operator.inputs[index]

    def held(self, index: int) -> Held:
        return self.scope.held(self._tensor_index(index))

    def stored(self, index: int) -> Value:
        return self.scope.stored(self._tensor_index(index))

    def input(self, index: int, rank: int | None = None, perm: Sequence[int] | None = None) -> Value:
        """Dequantised, and widened to a type that every operator takes. With `perm`, transposed."""
        builder, (data, quantization) = self.builder, self.held(index)
        rank = rank if perm is None else len(perm)
        if rank is not None:
            actual = len(data.shape) if isinstance(data, Tensor) else builder.rank(data)
            if actual != rank:
                raise InvalidModelError(f"input {index} has rank {actual}, not {rank}")
        if perm is None or not isinstance(data, Tensor):
            x = self.stored(index)
            x = _real(builder, x, None if builder.dtype(x).is_float else quantization)
            return x if perm is None else builder.transposed(x, perm)
        if quantization is not None and quantization.scale.size > 1:
            quantization = quantization._replace(
                axis=perm.index(normalize_axis(quantization.axis, len(perm)))
            )
        return _real(builder, builder.constant(self.scope.translator.permuted(data, perm)), quantization)

    def inputs(self) -> list[Value]:
        return [self.input(index) for index in range(len(self.operator.inputs))]

    def optional(self, index: int) -> Value | None:
        return self.input(index) if self.has(index) else None

    def vector(self, index: int) -> Value:
        return self.builder.vector(self.stored(index))

    def constants(self, index: int, count: int | None = None) -> tuple[int, ...]:
        known = self.builder.known(self.stored(index))
        if known is None:
            raise UnsupportedError(f"input {index} must be a short constant of integers")
        if count is not None and len(known) != count:
            raise InvalidModelError(f"input {index} has {len(known)} elements, not {count}")
        return known

    def output(self) -> Slot:
        return self.scope.graph.slots[self.operator.outputs[0]]


def _parameters(
    builder: Builder, x: Value, dtype: DType, how: Quantization
) -> tuple[Array, Array, dict[str, int]]:
    scale, zero_point, axis = how
    if zero_point.min() < dtype.limits[0] or zero_point.max() > dtype.limits[1]:
        raise InvalidModelError(f"a zero point is outside the range of {dtype}")
    if scale.size == 1:
        return scale.reshape(()), zero_point.astype(dtype.numpy).reshape(()), {}
    dims = builder.dims(x)
    # Old converters give a bias the axis of its weights.
    axis = 0 if len(dims) == 1 else normalize_axis(axis, len(dims))
    if dims[axis] not in (None, scale.size):
        raise InvalidModelError(f"a tensor has {scale.size} scales for an axis of size {dims[axis]}")
    return scale, zero_point.astype(dtype.numpy), {"axis": axis}


def _real(builder: Builder, x: Value, quantization: Quantization | None) -> Value:
    dtype = builder.dtype(x)
    if quantization is None:
        return builder.cast(x, _WIDER.get(dtype, dtype))
    scale, zero_point, axis = _parameters(builder, x, dtype, quantization)
    if dtype in (I8, U8) or (dtype is I32 and not zero_point.any()):
        return builder.emit("DequantizeLinear", x, scale, zero_point, **axis)
    shape = [-1] + [1] * (builder.rank(x) - 1 - axis["axis"]) if axis else []
    x = builder.emit("Sub", builder.cast(x, F32), zero_point.astype(np.float32).reshape(shape))
    return builder.emit("Mul", x, scale.reshape(shape))


def quantized(builder: Builder, x: Value, slot: Slot) -> Held:
    """The real numbers `x` as the tensor `slot` stores them."""
    assert slot.dtype is not None
    if slot.quantization is None or not builder.dtype(x).is_float:
        return Held(builder.cast(x, slot.dtype), slot.quantization)
    scale, zero_point, axis = _parameters(builder, x, slot.dtype, slot.quantization)
    if slot.dtype in (I8, U8):
        return Held(builder.emit("QuantizeLinear", x, scale, zero_point, **axis), slot.quantization)
    if axis:
        raise UnsupportedError(f"a result of type {slot.dtype} must have one scale")
    emit = builder.emit
    steps = emit("Add", emit("Round", emit("Div", x, scale)), zero_point.astype(np.float32))
    return Held(builder.cast(emit("Clip", steps, *slot.dtype.limits), slot.dtype), slot.quantization)


def stored(builder: Builder, held: Held, slot: Slot) -> Value:
    """`held` as a value of the type of `slot`, which differs for weights that are yet to be dequantised."""
    assert slot.dtype is not None
    x = builder.constant(held.data) if isinstance(held.data, Tensor) else held.data
    return (
        x
        if builder.dtype(x) is slot.dtype
        else builder.cast(_real(builder, x, held.quantization), slot.dtype)
    )
