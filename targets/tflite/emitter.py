"""Collects a file's operators, and gives arithmetic on its tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partialmethod
from typing import Any

import numpy as np

from ...formats.tflite.file import Quantization
from ...formats.tflite.plan import Operand, PlannedGraph, PlannedOperator, Shape
from ...formats.tflite.schema import binding
from ...values.dtypes import BOOL, F16, F32, I32, DType
from ...values.tensor import Tensor
from .kernels import DATA_INPUT, KERNELS, TYPES, Illegal

_PREDICATES = frozenset("EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL".split())
_MAX_SHARED = 64  # elements of a constant that is looked up by its contents


@dataclass(eq=False)
class Array(Operand):
    """`source` made it. `is_shared`: it has several readers, so none of them should absorb that operator."""

    emitter: Emitter = field(kw_only=True)
    source: PlannedOperator | None = None
    is_shared: bool = False
    is_read: bool = False

    __array_ufunc__ = None  # so that NumPy's scalars leave the arithmetic to it

    @property
    def rank(self) -> int:
        return len(self.shape)

    def made_by(self, *names: str) -> PlannedOperator | None:
        return self.source if self.source is not None and self.source.name in names else None

    def absorbable(self, *names: str) -> PlannedOperator | None:
        is_local = self.source in self.emitter.operators
        return self.made_by(*names) if is_local and not self.is_shared else None

    def apply(self, name: str, **options: Any) -> Array:
        return self.emitter.emit(name, [self], self.dtype, self.shape, **options)

    def to(self, dtype: DType) -> Array:
        if dtype is self.dtype:
            return self
        if self.data is not None and self.dtype is F16 and dtype is F32:  # the weights stay small
            return self.emitter.emit("DEQUANTIZE", [self], F32, self.shape)
        if self.data is not None and not self.dtype.is_float:
            return self.emitter.constant(self.data.array.astype(dtype.numpy))
        return self.copy(dtype)

    def copy(self, dtype: DType | None = None, quantization: Quantization | None = None) -> Array:
        """A new tensor, even of the same type."""
        result = self.emitter.array(dtype or self.dtype, self.shape, quantization)
        codes = {"InDataType": type_code(self.dtype), "OutDataType": type_code(result.dtype)}
        self.emitter.add(PlannedOperator("CAST", [self], [result], codes))
        return result

    def combined(self, name: str, other: Any) -> Array:
        return self.emitter.broadcasting(name, self, other)

    def _reflected(self, name: str, other: Any) -> Array:
        return self.emitter.broadcasting(name, other, self)

    __add__ = __radd__ = partialmethod(combined, "ADD")
    __mul__ = __rmul__ = partialmethod(combined, "MUL")
    __sub__, __rsub__ = partialmethod(combined, "SUB"), partialmethod(_reflected, "SUB")
    __truediv__, __rtruediv__ = partialmethod(combined, "DIV"), partialmethod(_reflected, "DIV")
    __mod__ = partialmethod(combined, "FLOOR_MOD")
    __lt__, __le__ = partialmethod(combined, "LESS"), partialmethod(combined, "LESS_EQUAL")
    __gt__, __ge__ = partialmethod(combined, "GREATER"), partialmethod(combined, "GREATER_EQUAL")
    __and__, __or__ = partialmethod(combined, "LOGICAL_AND"), partialmethod(combined, "LOGICAL_OR")
    equals, differs = partialmethod(combined, "EQUAL"), partialmethod(combined, "NOT_EQUAL")
    at_least, at_most = partialmethod(combined, "MAXIMUM"), partialmethod(combined, "MINIMUM")
    __neg__, __invert__ = partialmethod(apply, "NEG"), partialmethod(apply, "LOGICAL_NOT")

    def select(self, chosen: Any, otherwise: Any) -> Array:
        return self.emitter.broadcasting("SELECT_V2", self, chosen, otherwise)


def type_code(dtype: DType) -> int:
    return getattr(binding("TensorType"), dtype.numpy_name.upper())


def broadcast_shape(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes))
    return tuple(
        next((size for size in column if size not in (1, None)), None if None in column else 1)
        for column in columns
    )


class Emitter:
    """`operators` are those of the subgraph that is being filled. Equal ones are emitted once."""

    def __init__(self) -> None:
        self.operators: dict[PlannedOperator, None] = {}
        self.memo: dict[Any, Any] = {}
        self._constants: dict[Tensor, Array] = {}

    def array(
        self, dtype: DType, shape: Sequence[int | None], quantization: Quantization | None = None
    ) -> Array:
        if dtype not in TYPES:
            raise Illegal(f"LiteRT has no kernels for the type {dtype}")
        return Array(dtype, tuple(shape), None, quantization, emitter=self)

    def constant(
        self, values: Any, dtype: DType | None = None, quantization: Quantization | None = None
    ) -> Array:
        """Without `dtype`, an array keeps its type and Python's numbers are int32."""
        if not isinstance(values, Tensor):
            values = Tensor.of(
                values, dtype or (None if isinstance(values, np.ndarray | np.generic) else I32)
            )
        is_shared = values.size <= _MAX_SHARED and quantization is None
        if not (made := self._constants.get(values) if is_shared else None):
            made = self.array(values.dtype, values.shape, quantization)
            made.data = values
        if is_shared:
            self._constants[values] = made
        return made

    def add(self, op: PlannedOperator) -> Sequence[Array]:
        kernel, place = KERNELS.get(op.name), DATA_INPUT.get(op.name, 0)
        if kernel and op.version is None:
            data = op.inputs[place]
            if data.dtype not in kernel.types and data.quantization is None:
                raise Illegal(f"LiteRT's {op.name} does not take {data.dtype}")
            if max(x.rank for x in (data, *op.outputs)) > kernel.rank:
                raise Illegal(f"LiteRT's {op.name} takes at most {kernel.rank} axes")
        self.operators[op] = None
        for x in filter(None, op.inputs):
            x.is_read = True
        for x in op.outputs:
            x.source = x.source or op
        return op.outputs

    def emit(
        self,
        name: str,
        inputs: Sequence[Any],
        dtype: DType,
        shape: Sequence[int | None],
        quantization: Quantization | None = None,
        /,
        **options: Any,
    ) -> Array:
        """An input may be an array of NumPy's, numbers that become int32, or None."""
        operands = [x if x is None or isinstance(x, Array) else self.constant(x) for x in inputs]
        key = name, *operands, dtype, id(quantization), *options.items()
        if (made := self.memo.get(key)) is None:
            made = self.memo[key] = self.array(dtype, shape, quantization)
            self.add(PlannedOperator(name, operands, [made], options))
        return made

    def sizes(self, x: Array, dtype: DType = I32) -> Array:
        if None not in x.shape:
            return self.constant(x.shape, dtype)
        if source := x.made_by("CAST", "DEQUANTIZE"):  # which may then be needed no more
            x = source.inputs[0] if source.inputs[0].rank == x.rank else x
        return self.emit("SHAPE", [x], dtype, (x.rank,), OutType=type_code(dtype))

    def broadcasting(self, name: str, *operands: Any) -> Array:
        """Numbers take on the type of the last tensor."""
        dtype = next(x.dtype for x in reversed(operands) if isinstance(x, Array))
        given = [x if isinstance(x, Array) else self.constant(x, dtype) for x in operands]
        shape, dtype = broadcast_shape(*(x.shape for x in given)), BOOL if name in _PREDICATES else dtype
        if len(shape) <= KERNELS[name].rank:
            return self.emit(name, given, dtype, shape)
        sizes = self.constant(shape) if None not in shape else self.broadcast_sizes(*map(self.sizes, given))
        whole = (self.emit("BROADCAST_TO", [x, sizes], x.dtype, shape) for x in given)
        length = None if None in shape else int(np.prod(shape))  # pyright: ignore
        flat = [self.emit("RESHAPE", [x, [-1]], x.dtype, [length]) for x in whole]
        return self.emit("RESHAPE", [self.emit(name, flat, dtype, [length]), sizes], dtype, shape)

    def broadcast_sizes(self, first: Array, *others: Array) -> Array:
        for other in others:
            first = self.emit(
                "BROADCAST_ARGS", [first, other], I32, [max(first.shape[0] or 0, other.shape[0] or 0)]
            )
        return first

    def subgraph(
        self, name: str, inputs: Sequence[Array], fill: Callable[[], Sequence[Array]]
    ) -> PlannedGraph:
        """Of the operators that `fill` emits, those that its results need, and those that change state."""
        outer = self.operators, self.memo
        self.operators, self.memo = {}, {}
        try:
            outputs = list(fill())
            needed, kept = set(outputs), []
            for op in reversed(self.operators):
                changes_state = not op.outputs or any(x and x.is_variable for x in op.inputs)
                if changes_state or not needed.isdisjoint(op.outputs):
                    needed.update(op.inputs)
                    kept.append(op)
        finally:
            self.operators, self.memo = outer
        return PlannedGraph(name, list(inputs), outputs, kept[::-1])

    def own_results(self, results: Sequence[Array]) -> list[Array]:
        """Copies of those that are constants, inputs or repeated: a subgraph's outputs need tensors of their own."""
        found: dict[Array, None] = {}
        for x in results:
            is_weight = (source := x.made_by("DEQUANTIZE")) and source.inputs[0].data is not None
            is_own = x.source in self.operators and x not in found and not is_weight
            found[x if is_own else x.copy(quantization=x.quantization)] = None
        return list(found)
