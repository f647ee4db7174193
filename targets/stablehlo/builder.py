"""Records StableHLO operations on values whose sizes are symbolic, with NumPy's broadcasting.

A size is a `Dim` over the sizes of the inputs. Where an operation needs one as an operand, it is computed with
integer operations that StableHLO's shape refinement folds once the inputs' sizes are known.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count, zip_longest
from typing import Any, NamedTuple

from ...values import dim
from ...values.dim import Atom, Dim, Expr
from ...values.dtypes import BOOL, I32, I64, DType
from ...values.fact import all_ints
from ...values.tensor import Tensor
from .text import Attribute, Operation, Region, Register, quoted, tensor_type

DEPENDS_ON_DATA = "its size depends on data"


class Refusal(Exception):
    """Why a node cannot be written."""


class Type(NamedTuple):
    dtype: DType
    shape: tuple[Dim, ...]


def _operator(name: str, is_reflected: bool = False) -> Callable[[Value, Any], Value]:
    def apply(x: Value, other: Any) -> Value:
        return x.builder.map(name, other, x) if is_reflected else x.builder.map(name, x, other)

    return apply


def _comparison(direction: str) -> Callable[[Value, Any], Value]:
    spelled = f"#stablehlo<comparison_direction {direction}>"
    return lambda x, other: x.builder.map("compare", x, other, dtype=BOOL, comparison_direction=spelled)


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor. Its operators take values, numbers and sizes. `items` are its contents, if those are sizes."""

    builder: Builder
    register: Register
    dtype: DType
    shape: tuple[Dim, ...]
    items: tuple[Dim, ...] | None = None
    constant: Tensor | None = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def type(self) -> Type:
        return Type(self.dtype, self.shape)

    def to(self, dtype: DType) -> Value:
        if dtype is self.dtype:
            return self
        return self.differs(0) if dtype is BOOL else self.builder.map("convert", self, dtype=dtype)

    def map(self, name: str, *others: Any) -> Value:
        """The elementwise operation of that name."""
        return self.builder.map(name, self, *others)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __and__, __or__ = _operator("and"), _operator("or")
    maximum, minimum = _operator("maximum"), _operator("minimum")
    __lt__, __le__, __gt__, __ge__ = (
        _comparison("LT"),
        _comparison("LE"),
        _comparison("GT"),
        _comparison("GE"),
    )
    equals, differs = _comparison("EQ"), _comparison("NE")

    def __neg__(self) -> Value:
        return self.map("negate")

    def __invert__(self) -> Value:
        return self.map("not")


def where(condition: Value, yes: Any, no: Any) -> Value:
    builder = condition.builder
    operands = builder.aligned(condition, *builder.alike(yes, no))
    return builder.emit("select", operands, operands[1].type)


class Builder:
    """Constants, sizes and assertions go to `prologue`, which stands first in the function."""

    def __init__(self) -> None:
        self.prologue: list[Operation] = []
        self.operations: list[Operation] = []
        self.subject = ""  # what assertions blame
        self._numbers = count()
        self._made: dict[Hashable, Value] = {}
        self._sources: dict[Atom, Value | Dim] = {}
        self._asserted: set[Hashable] = set()

    # Operations

    def argument(self, type_: Type) -> Value:
        shape = tuple(type_.shape)
        return Value(self, Register(next(self._numbers), tensor_type(type_.dtype, shape)), type_.dtype, shape)

    def emit(self, name: str, operands: Sequence[Value], result: Type, **attributes: Attribute) -> Value:
        return self.emit_all(name, operands, [result], (), **attributes)[0]

    def emit_all(
        self,
        name: str,
        operands: Sequence[Value],
        types: Iterable[Type],
        regions: Sequence[Region] = (),
        **attributes: Attribute,
    ) -> list[Value]:
        """A name without a dialect is StableHLO's."""
        results = [self.argument(type_) for type_ in types]
        registers = [x.register for x in operands], [x.register for x in results]
        self.operations.append(
            Operation(name if "." in name else f"stablehlo.{name}", *registers, attributes, regions)
        )
        return results

    @contextmanager
    def inside(self, operations: list[Operation]) -> Iterator[None]:
        outer, self.operations = self.operations, operations
        try:
            yield
        finally:
            self.operations = outer

    def region(self, types: Iterable[Type], body: Callable[..., Sequence[Value]]) -> Region:
        arguments = [self.argument(type_) for type_ in types]
        region = Region([argument.register for argument in arguments], [])
        with self.inside(region.operations):
            self.emit_all("return", body(*arguments), ())
        return region

    def _once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self._made:
            with self.inside(self.prologue):
                self._made[key] = make()
        return self._made[key]

    def constant(self, values: Any, dtype: DType | None = None) -> Value:
        """A tensor, an array, a number or a symbolic size."""
        if isinstance(values, Expr):
            return self.size(values).to(dtype or I64)
        tensor = values if isinstance(values, Tensor) else Tensor.of(values, dtype)
        type_ = Type(tensor.dtype, tensor.shape)
        return self._once(
            tensor, lambda: replace(self.emit("constant", (), type_, value=tensor), constant=tensor)
        )

    # Broadcasting

    def map(self, name: str, *operands: Any, dtype: DType | None = None, **attributes: Attribute) -> Value:
        """An elementwise operation."""
        values = self.aligned(*self.alike(*operands))
        return self.emit(name, values, Type(dtype or values[0].dtype, values[0].shape), **attributes)

    def alike(self, *operands: Any) -> list[Value]:
        """Numbers and sizes take the element type of the first value."""
        dtype = next(x.dtype for x in operands if isinstance(x, Value))
        return [x if isinstance(x, Value) else self.constant(x, dtype) for x in operands]

    def aligned(self, *operands: Value) -> list[Value]:
        shape = reduce(self.common_shape, (x.shape for x in operands))
        return [self.broadcast(x, shape) for x in operands]

    def common_shape(self, a: Sequence[Dim], b: Sequence[Dim]) -> tuple[Dim, ...]:
        pairs = zip_longest(reversed(a), reversed(b), fillvalue=1)
        return tuple(self._common_size(*pair) for pair in pairs)[::-1]

    def _common_size(self, a: Dim, b: Dim) -> Dim:
        size = dim.broadcast(a, b)
        if size is None:
            raise Refusal(f"the sizes {a} and {b} do not broadcast")
        is_too_long = isinstance(size, Expr) and size.provisional
        return self._common_size(self.named(a), self.named(b)) if is_too_long else size

    def broadcast(self, x: Value, shape: Sequence[Dim], axes: Sequence[int] | None = None) -> Value:
        """`axes` are where those of `x` go; by default, last. An unknown size that turns out to be 1 stretches."""
        shape = tuple(shape)
        if x.shape == shape:
            return x
        axes = range(len(shape) - x.rank, len(shape)) if axes is None else axes
        for size, axis in zip(x.shape, axes):
            if size not in (1, shape[axis]):
                self._require(_stretches, size, shape[axis], "a size of {0} does not broadcast to {1}")
        result = Type(x.dtype, shape)
        if all_ints((*x.shape, *shape)) is not None:
            return self.emit("broadcast_in_dim", [x], result, broadcast_dimensions=axes)
        return self.emit(
            "dynamic_broadcast_in_dim", [x, self.sizes(shape)], result, broadcast_dimensions=axes
        )

    # Sizes

    def define(self, symbol: Atom, source: Value | Dim) -> None:
        self._sources[symbol] = source

    def measure(self, x: Value, axis: int) -> Value:
        with self.inside(self.prologue):
            return self.emit("get_dimension_size", [x], Type(I32, ()), dimension=axis).to(I64)

    def knows(self, size: Dim) -> bool:
        """Whether it follows from the sizes of the inputs."""
        symbols = size.symbols if isinstance(size, Expr) else ()
        return all(atom in self._sources or atom.twin_of in self._sources for atom in symbols)

    def named(self, size: Dim) -> Dim:
        """A new symbol for `size`, which keeps the expressions built on it short."""
        if not self.knows(size):
            raise Refusal(DEPENDS_ON_DATA)
        if not isinstance(size, Expr):
            return size
        name = dim.symbol(None, size.lo, size.hi)
        self.define(name.symbols[0], size)
        return name

    def size(self, size: Dim) -> Value:
        """As an int64 scalar."""
        if not isinstance(size, Expr):
            return self.constant(size, I64)
        return self._once(size, lambda: self._atom(size.atom) if size.atom else self._polynomial(size))

    def sizes(self, sizes: Iterable[Dim]) -> Value:
        """As an int64 vector."""
        sizes = tuple(sizes)
        if all_ints(sizes) is not None:
            return self.constant(sizes, I64)

        def make() -> Value:
            if len(sizes) == 1:
                return self.emit("reshape", [self.size(sizes[0])], Type(I64, (1,)))
            parts = [self.sizes([size]) for size in sizes]
            return self.emit("concatenate", parts, Type(I64, (len(sizes),)), dimension=0)

        return self._once(sizes, make)

    def _polynomial(self, size: Expr) -> Value:
        terms = []
        for monomial, coefficient in size.terms:
            term = reduce(operator.mul, (self.size(atom.expr) for atom in monomial))
            terms.append(term if coefficient == 1 else term * coefficient)
        total = reduce(operator.add, terms)
        return total + size.constant if size.constant else total

    def _atom(self, atom: Atom) -> Value:
        if atom.twin_of is not None and atom not in self._sources:
            self.require_at_most(1, atom.twin_of.expr)
            return self.size(atom.twin_of.expr)
        if not atom.args:
            if atom not in self._sources:
                raise Refusal(DEPENDS_ON_DATA)
            source = self._sources[atom]
            return source if isinstance(source, Value) else self.size(source)
        a, b = map(self.size, atom.args)
        if atom.kind in ("min", "max"):
            return a.minimum(b) if atom.kind == "min" else a.maximum(b)
        if atom.kind == "broadcast":
            return where(a.equals(1), b, a)
        if dim.equal(atom.args[1], 0) is not False:
            b = where(b.equals(0), 1, b)  # folding a division by zero would stop the compiler's process
        quotient = a / b
        if min(dim.bounds(argument)[0] for argument in atom.args) < 0:
            quotient = where(a.map("remainder", b) * b.map("sign") < 0, quotient - 1, quotient)
        return quotient if atom.kind == "div" else a - quotient * b

    # Assertions

    def require_equal(self, a: Dim, b: Dim) -> None:
        if a != b:
            self._require(Value.equals, a, b, "a size is {0}, but must be {1}")

    def require_at_most(self, a: Dim, b: Dim) -> None:
        if not dim.at_most(a, b):
            self._require(Value.__le__, a, b, "a size is {1}, but must be at least {0}")

    def _require(self, test: Callable[[Value, Value], Value], a: Dim, b: Dim, message: str) -> None:
        if (test, a, b) in self._asserted:
            return
        if isinstance(a, int) and isinstance(b, int):
            raise Refusal(message.format(a, b))
        self._asserted.add((test, a, b))
        subject = self.subject.replace("{", "(").replace("}", ")")
        with self.inside(self.prologue):
            sizes = self.size(a), self.size(b)
            self.emit_all(
                "custom_call",
                [test(*sizes), *sizes],
                (),
                call_target_name=quoted("shape_assertion"),
                error_message=quoted(f"{subject}: {message}"),
                has_side_effect=True,
            )


def _stretches(size: Value, wanted: Value) -> Value:
    return size.equals(wanted) | size.equals(1)
