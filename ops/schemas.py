"""Operator signatures, read from a table so that nothing has to import the `onnx` package."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

TABLE = Path(__file__).with_name("schemas.jsonl")

STANDARD_DOMAINS = ("", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training")


class Port(NamedTuple):
    """An input or an output. `type` is a key of `Schema.types`, or a type such as `tensor(int64)`."""

    name: str
    type: str
    arity: Literal["single", "optional", "variadic", "mixed"] = "single"  # mixed: variadic, of any types


class AttributeSpec(NamedTuple):
    type: str  # AttributeProto's name for it, in lower case: int, floats, graph...
    required: bool = False
    default: Any = None


class Schema(NamedTuple):
    domain: str
    name: str
    version: int
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attributes: Mapping[str, AttributeSpec]
    types: Mapping[str, frozenset[str]]
    deprecated: bool = False

    @property
    def kind(self) -> str:
        return kind_of(self.domain, self.name)


def kind_of(domain: str, name: str) -> str:
    """An operator's key everywhere: `Relu` in the standard domains, else `com.microsoft.Gelu`."""
    return name if domain in STANDARD_DOMAINS else f"{domain}.{name}"


def port_at(ports: tuple[Port, ...], index: int) -> Port | None:
    if index < len(ports):
        return ports[index]
    return ports[-1] if ports and ports[-1].arity in ("variadic", "mixed") else None


@cache
def _lines() -> dict[str, str]:
    """Each line is `["Name", ...]`, and is parsed only when that operator is met."""
    return {line[2 : line.index('"', 2)]: line for line in TABLE.read_text("utf-8").splitlines()}


def standard_names() -> list[str]:
    return [name for name in _lines() if name]


@cache
def newest_opsets() -> dict[str, int]:
    """By domain, the last version that the table describes."""
    return json.loads(_lines()[""])[1]


@cache
def history(name: str) -> tuple[Schema, ...]:
    """Every version of a standard operator, oldest first."""
    if not name or name not in _lines():
        return ()
    _, domain, versions = json.loads(_lines()[name])
    return tuple(
        Schema(
            domain,
            name,
            version,
            tuple(Port(*port) for port in inputs),
            tuple(Port(*port) for port in outputs),
            {key: AttributeSpec(*spec) for key, spec in attributes.items()},
            {variable: frozenset(_expand(allowed)) for variable, allowed in types.items()},
            deprecated,
        )
        for version, inputs, outputs, attributes, types, deprecated in versions
    )


def _expand(allowed: Mapping[str, str]) -> list[str]:
    """{"tensor(%s)": "float int8"} -> ["tensor(float)", "tensor(int8)"]"""
    return [pattern % element for pattern, elements in allowed.items() for element in elements.split()]


@lru_cache(maxsize=4096)
def standard_schema(name: str, opset: int) -> Schema | None:
    """The version of an operator that an opset of its domain selects."""
    return next((schema for schema in reversed(history(name)) if schema.version <= opset), None)
