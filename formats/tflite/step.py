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

# LiteRT applies these to the stored integers, whatever the scales of their inputs are.
_ON_STORED = frozenset(
    """AVERAGE_POOL_2D BATCH_TO_SPACE_ND BROADCAST_TO DEPTH_TO_SPACE DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP
    EXPAND_DIMS FILL GATHER GATHER_ND MAXIMUM MAX_POOL_2D MINIMUM MIRROR_PAD ONE_HOT
    PACK PAD PADV2 RESHAPE RESIZE_BILINEAR
    RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SELECT SELECT_V2 SLICE SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SPLIT_V SQUEEZE
    STRIDED_SLICE TILE TOPK_V2 TRANSPOSE UNPACK""".split()
)
# Their results, too, are integers as they are stored.
_UNSCALED_RESULTS = frozenset({"SCATTER_ND", "ZEROS_LIKE"})
# The places of the input, the filter and the bias.
_LAYERS = dict.fromkeys(("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"), (0, 1, 2)) | {
    "TRANSPOSE_CONV": (2, 1, 3)
}
# With a float result, these read their weights as int8 without a zero point.
_HYBRID = ("CONV_2D", "FULLY_CONNECTED", "BATCH_MATMUL", "EMBEDDING_LOOKUP", "LSTM", "RNN", "SVDF")
# Options that repeat what the tensors say, or say only how LiteRT's integer kernels round.
_REDUNDANT = frozenset(
    """AsymmetricQuantizeInputs CompositeAttributes CompositeAttributesFormat DepthMultiplier InDataType Name Num
    NumSplits OutDataType OutType OutputType PotScaleInt16 QuantizedBiasType ValuesCount Version""".split()
)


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
        self._unread = set(operator.stated - _REDUNDANT)

    def refuse_unread_options(self) -> None:
        for name in sorted(self._unread):
            raise UnsupportedError(f"its option {name} = {self.operator.options[name]} is not supported")

    def accept(self, *names: str) -> None:
        """Marks options as understood that are read elsewhere, or not on every path."""
        self._unread.difference_update(names)

    def option(self, name: str, default: Any = 0) -> Any:
        self._unread.discard(name)
        return self.operator.options.get(name, default)

    def has(self, index: int) -> bool:
        return index < len(self.operator.inputs) and self.operator.inputs[index] != -1

    def _tensor_index(self, index: int) -> int:
        if not self.has(index):
            raise InvalidModelError(f"input {index} is required, but omitted")
        return self.operator.inputs[index]

    def slot(self, index: int) -> Slot:
        return self.scope.graph.slots[self._tensor_index(index)]

    def held(self, index: int) -> Held:
        """With the scale that LiteRT's kernel takes it to have, which may not be the one in the file."""
        held, result = self.scope.held(self._tensor_index(index)), self.output()
        data, how = held
        dtype = data.dtype if isinstance(data, Tensor) else self.builder.dtype(data)
        if not dtype.is_integer or self.name in ("DEQUANTIZE", "QUANTIZE", "DENSIFY"):
            return held
        places = _LAYERS.get(self.name)
        if places and index == places[2]:
            x, weights = (self.slot(place).quantization for place in places[:2])
            if x and weights and x.scale.size == 1:
                scale = x.scale * weights.scale
                return Held(data, Quantization(scale, np.zeros(scale.size, np.int64), 0))
        if self.slot(index).dtype is not dtype:  # weights that are yet to be dequantised
            return held
        if dtype.bits > 16 or self.name in _UNSCALED_RESULTS:
            return Held(data)
        if how and result.dtype is F32 and self.name.endswith(_HYBRID):
            if dtype is U8:
                data = (
                    Tensor.from_bytes(data.raw, I8, data.shape)
                    if isinstance(data, Tensor)
                    else self.builder.cast(data, I8)
                )
            return Held(data, how._replace(zero_point=np.zeros_like(how.zero_point)))
        if self.name in _ON_STORED and dtype is result.dtype:
            return Held(
                data,
                result.quantization if result.quantization and result.quantization.scale.size == 1 else None,
            )
        return held

    def update(self, index: int, x: Value) -> None:
        """Gives an input that is a variable its new value."""
        self.scope.update(self._tensor_index(index), x)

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
        if perm is None or not isinstance(data, Tensor) or (quantization and quantization.block):
            x = self.stored(index)
            if data is not self.scope.held(self._tensor_index(index)).data:
                x = builder.constant(data) if isinstance(data, Tensor) else data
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
        if not self.operator.outputs:
            raise InvalidModelError("it has no outputs")
        return self.scope.graph.slots[self.operator.outputs[0]]


def _parameters(
    builder: Builder, x: Value, dtype: DType, how: Quantization
) -> tuple[Array, Array, dict[str, int]]:
    scale, zero_point, axis, _ = how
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
    if quantization.block:  # the opset has no blocks, so each becomes a row
        rows = builder.emit("Reshape", x, [-1, quantization.block])
        return builder.emit("Reshape", _real(builder, rows, quantization._replace(block=0)), builder.dims(x))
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
