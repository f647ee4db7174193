"""The table of lowerings, and the view of a node that each of them gets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ...dialects.onnx.operations import OnnxOp
from ...values.dim import Dim
from ...values.dtypes import DType
from ...values.fact import all_ints
from .builder import DEPENDS_ON_DATA, Builder, Refusal, Value

if TYPE_CHECKING:
    from .tracer import Tracer

Lowering: TypeAlias = Callable[..., Value | Sequence[Value]]
"""Takes a `Node` and its inputs by position, an omitted one as None. It may raise `Refusal`."""

Function = TypeVar("Function", bound=Lowering)

LOWERINGS: dict[str, Lowering] = {}
"""By operator, for its newest version."""


def lowering(*kinds: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        LOWERINGS.update(dict.fromkeys(kinds, function))
        return function

    return register


@dataclass(frozen=True)
class Node:
    op: OnnxOp
    tracer: Tracer

    @property
    def kind(self) -> str:
        return self.op.kind

    @property
    def builder(self) -> Builder:
        return self.tracer.builder

    def attr(self, name: str) -> Any:
        return self.tracer.graph.attr(self.op, name)

    def is_used(self, result: int) -> bool:
        return result < len(self.op.results) and self.tracer.graph.is_used(self.op.results[result])

    @property
    def dtype(self) -> DType:
        """Of the first result."""
        dtype = self.tracer.fact(self.op.results[0]).dtype
        assert dtype is not None
        return dtype

    def inferred(self, result: int = 0) -> tuple[Dim, ...]:
        """The shape that inference found, which may depend on data."""
        return self.tracer.fact(self.op.results[result]).dims

    @property
    def has_shape(self) -> bool:
        return all(map(self.builder.knows, self.inferred()))

    @property
    def shape(self) -> tuple[Dim, ...]:
        """Of the first result."""
        if not self.has_shape:
            raise Refusal(DEPENDS_ON_DATA)
        return self.inferred()

    @property
    def may_round(self) -> bool:
        """False where the last bit of the result can reach a step, such as Floor or a comparison."""
        return self.tracer.graph.may_round(self.op)

    def sizes(self, x: Value) -> tuple[Dim, ...]:
        """The contents of an input that decides sizes."""
        if x.items is None or not all(map(self.builder.knows, x.items)):
            raise Refusal(DEPENDS_ON_DATA)
        return x.items

    def ints(self, x: Value, name: str) -> tuple[int, ...]:
        found = None if x.items is None else all_ints(x.items)
        if found is None:
            raise Refusal(f"its input {name} is not constant")
        return found
