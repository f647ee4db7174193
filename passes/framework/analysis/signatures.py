"""Checks element types against an operator's schema, and reads the results' types off it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from ....ops.schemas import Schema, port_at
from ....values import dtypes, fact
from ....values.errors import InvalidModelError
from ....values.fact import UNKNOWN, Fact

_BY_ONNX_NAME = {dtype.onnx_name: dtype for dtype in dtypes.ALL}
_CONTAINERS = {"sequence": "seq", "optional": "optional"}


def type_string(known: Fact | None) -> str | None:
    """Such as `seq(tensor(float))`, if that much is known."""
    if known is None or known.dtype is None:
        return None
    if known.kind == "tensor":
        return f"tensor({known.dtype.onnx_name})"
    inside = type_string(known.element or fact.tensor(known.dtype))
    return f"{_CONTAINERS[known.kind]}({inside})"


def result_types(schema: Schema, operands: Sequence[Fact | None], count: int) -> list[Fact]:
    """All that the schema says of `count` results. Raises if it forbids the operands' types."""
    bound: dict[str, tuple[str, int]] = {}
    for index, operand in enumerate(operands):
        port, text = port_at(schema.inputs, index), type_string(operand)
        if port is None or text is None or operand is None:
            continue
        if text not in schema.types.get(port.type, (port.type,)):
            raise InvalidModelError(
                f"input {index} ({port.name}) cannot be {operand} in version {schema.version} of {schema.name}"
            )
        first_text, first = bound.setdefault(port.type, (text, index))
        if first_text != text and port.arity != "mixed":
            raise InvalidModelError(f"inputs {first} and {index} must have the same element type")
    results = []
    for index in range(count):
        port = port_at(schema.outputs, index)
        if port is None or port.arity == "mixed":
            results.append(UNKNOWN)
        elif port.type in bound:
            results.append(_common_fact(frozenset((bound[port.type][0],))))
        else:
            results.append(_common_fact(frozenset(schema.types.get(port.type, (port.type,)))))
    return results


@cache
def _common_fact(allowed: frozenset[str]) -> Fact:
    if not all(text.startswith("tensor(") for text in allowed):
        return UNKNOWN
    only = re.fullmatch(r"tensor\((\w+)\)", min(allowed)) if len(allowed) == 1 else None
    return fact.tensor(only and _BY_ONNX_NAME.get(only[1]))
