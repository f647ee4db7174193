"""What the writer is given: subgraphs of operators whose operands are objects, not yet indices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...values.dtypes import DType
from ...values.tensor import Bytes, Tensor
from .file import Quantization

__all__ = ["Entry", "Operand", "Plan", "PlannedGraph", "PlannedOperator", "Shape"]

Shape = tuple[int | None, ...]


@dataclass(eq=False)
class Operand:
    """A tensor. Each subgraph that uses it gets one of its own. `type_name` overrides `dtype`, as for INT4."""

    dtype: DType
    shape: Shape
    data: Tensor | None = None
    quantization: Quantization | None = None
    name: str = ""
    type_name: str = ""
    is_variable: bool = False


@dataclass(eq=False)
class PlannedOperator:
    """An option may be a `PlannedGraph`. Without a `version`, it gets the lowest that serves."""

    name: str
    inputs: Sequence[Any]  # each an `Operand`, or None
    outputs: Sequence[Any]
    options: Mapping[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None
    version: int | None = None


@dataclass(eq=False)
class PlannedGraph:
    name: str
    inputs: list[Any]
    outputs: list[Any]
    operators: list[PlannedOperator]


class Entry(NamedTuple):
    """A signature, with the name of each of its graph's inputs and outputs."""

    key: str
    graph: PlannedGraph
    inputs: Sequence[str]
    outputs: Sequence[str]


class Plan(NamedTuple):
    entries: Sequence[Entry]
    metadata: Mapping[str, Bytes]
    files: Mapping[str, Bytes]
