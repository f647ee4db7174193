"""Writes the table that `schemas` reads, from `onnx.defs`: python -m xonnx.ops.generate_schemas"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import Any

import onnx

from .schemas import TABLE


def _port(port: Any) -> list[str]:
    arity = port.option.name.lower()
    return [port.name, port.type_str, "mixed" if arity == "variadic" and not port.is_homogeneous else arity]


def _default(attribute: Any) -> Any:
    if not attribute.default_value.name:
        return None
    value = onnx.helper.get_attribute_value(attribute.default_value)
    if isinstance(value, list):
        return [item.decode() if isinstance(item, bytes) else item for item in value]
    if isinstance(value, bytes):
        return value.decode()
    return value if isinstance(value, int | float) else None


def _attribute(attribute: Any) -> list[Any]:
    return [attribute.type.name.lower(), attribute.required, _default(attribute)]


def _grouped(allowed: list[str]) -> dict[str, str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for text in sorted(allowed):
        element = re.findall(r"(\w+)\)", text)[-1]
        groups["%s)".join(text.rsplit(f"{element})", 1))].append(element)
    return {pattern: " ".join(elements) for pattern, elements in groups.items()}


def table_text() -> str:
    versions: dict[tuple[str, str], list[Any]] = defaultdict(list)
    newest: dict[str, int] = {}
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: (s.name, s.since_version)):
        newest[schema.domain] = max(newest.get(schema.domain, 0), schema.since_version)
        attributes = {name: _attribute(attribute) for name, attribute in sorted(schema.attributes.items())}
        types = {
            rule.type_param_str: _grouped(list(rule.allowed_type_strs)) for rule in schema.type_constraints
        }
        ports = [[_port(port) for port in side] for side in (schema.inputs, schema.outputs)]
        versions[schema.name, schema.domain].append(
            [schema.since_version, *ports, attributes, types, schema.deprecated]
        )
    rows = [["", newest], *([*key, entries] for key, entries in versions.items())]
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


if __name__ == "__main__":
    TABLE.write_text(table_text(), "utf-8")
