"""A shape rule bound to one node's attributes, with the checks of its schema around it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from ....driver.semantics import ABSENT, Facts
from ....ops.registry import Definition
from ....ops.schemas import Schema
from ....values import fact as facts
from ....values.dim import LESSONS, Dim
from ....values.errors import InvalidModelError
from ....values.fact import MAX_ITEMS, UNKNOWN, Fact, RankUnknown
from .signatures import result_types

_MAX_QUOTED_INPUTS = 8
_LONGEST_AXIS = 2**63 - 1
_MAX_REMEMBERED = 256
# Their rules read no weight, so layers that differ only in those share an answer.
_BLIND_TO_FLOATS = frozenset("BatchNormalization Conv ConvTranspose Gemm LayerNormalization MatMul".split())
_KIND_AND_DTYPE = attrgetter("kind", "dtype")
_UNTYPED = ("unknown", None)


class NodeRule:
    """Layers repeat, so it remembers its answers. Their fresh symbols are provisional, and safe to share."""

    def __init__(
        self, rule: Definition, kind: str, schema: Schema | None, attributes: Mapping[str, Any], count: int
    ) -> None:
        self._rule, self._schema, self._count = rule.bind(kind, schema, attributes, count), schema, count
        self._has_weights = kind in _BLIND_TO_FLOATS
        self._by_types: dict[Hashable, list[Fact]] = {}
        self._answers: dict[Hashable, tuple[Facts, Sequence[tuple[Dim, Dim]]]] = {}

    def results(self, operands: Facts) -> Facts:
        lessons = LESSONS.get()
        if lessons is None:
            return self._computed(operands)
        if self._has_weights:
            operands = [f.bare() if f.value and f.value.dtype.is_float else f for f in operands]
        for operand in operands:
            if operand.value is not None and operand.value.size > MAX_ITEMS:  # a key would keep it in memory
                return self._computed(operands)
        key = tuple(operands)
        answer = self._answers.get(key)
        if answer is not None:
            lessons += answer[1]
            return answer[0]
        if len(self._answers) >= _MAX_REMEMBERED:
            self._answers.clear()
        earlier = len(lessons)
        results = self._computed(operands)
        self._answers[key] = results, lessons[earlier:]
        return results

    def _computed(self, operands: Facts) -> Facts:
        schema, inputs = self._schema, [None if f is ABSENT else f for f in operands]
        types = tuple(map(_KIND_AND_DTYPE, operands))
        try:
            fallback = self._by_types.get(types)
            if fallback is None:
                fallback = result_types(schema, inputs, self._count) if schema else [UNKNOWN] * self._count
                self._by_types[types] = fallback
            try:
                results = self._rule(
                    _tensors_where_required(schema, inputs) if schema and _UNTYPED in types else inputs
                )
            except RankUnknown:
                return fallback
            for result in results:
                for size in result.shape or ():
                    if type(size) is int and size > _LONGEST_AXIS:
                        raise InvalidModelError(f"its result would be {result}, and a size must fit 63 bits")
        except InvalidModelError as error:
            error.notes[:0] = _quoted(inputs)
            raise
        return results if len(results) >= self._count else [*results, *fallback[len(results) :]]


def _tensors_where_required(schema: Schema, inputs: list[Fact | None]) -> list[Fact | None]:
    def takes_only_tensors(index: int) -> bool:
        port = schema.inputs[min(index, len(schema.inputs) - 1)]
        return all(text.startswith("tensor") for text in schema.types.get(port.type, (port.type,)))

    settled = [
        facts.tensor(None) if f is not None and f.kind == "unknown" and takes_only_tensors(index) else f
        for index, f in enumerate(inputs)
    ]
    if any(f is not None and f.kind == "unknown" for f in settled):
        raise RankUnknown
    return settled


def _quoted(inputs: Sequence[Fact | None]) -> list[str]:
    lines = [
        f"input {index}: {f}" + (f" = {list(f.items)}" if f.items and len(f.items) <= 8 and f.value else "")
        for index, f in enumerate(inputs)
        if f is not None
    ]
    if len(lines) > _MAX_QUOTED_INPUTS:
        lines[_MAX_QUOTED_INPUTS:] = [f"and {len(lines) - _MAX_QUOTED_INPUTS} more"]
    return lines
