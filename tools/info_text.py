"""Lays out what `--info` found, for people or as JSON."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Mapping
from typing import Any

from .census import readable_bytes

_MOST_LINES, _MOST_OBSTACLES = 20, 4


def info_text(found: Mapping[str, Any], as_json: bool) -> str:
    if as_json:
        return json.dumps(found, indent=2) + "\n"
    versions = [f"{domain} {version}" for domain, version in found["opsets"].items()]
    operators = ", ".join(f"{kind}\xa0{count}" for kind, count in found["operators"].items())
    cost, uncounted = found["multiply_adds"], len(found["uncounted_products"])
    targets = found["targets"]
    sections = {
        "opsets": [", ".join(versions) or "none stated"],
        "IR version": [str(found["ir_version"])] * (found["ir_version"] is not None),
        "inputs": _few(list(map(_port, found["inputs"])), _MOST_LINES),
        "outputs": _few(list(map(_port, found["outputs"])), _MOST_LINES),
        "nodes": [str(found["nodes"]), *(line.replace("\xa0", " ") for line in textwrap.wrap(operators, 90))],
        "parameters": [
            f"{found['parameters']:,} ({readable_bytes(found['bytes'])} with the other constants)"
        ],
        "multiply-adds": [
            f"{cost:,}" if isinstance(cost, int) else cost,
            *[f"without {uncounted} of the products: in a loop or branch, or of unknown shape"]
            * bool(uncounted),
        ],
        "sized by data": _few(
            [f"{s['node']}, {s['size']}: {s['cause']}" for s in found["data_dependent_sizes"]], _MOST_LINES
        ),
        "targets": [", ".join(name for name, verdict in targets.items() if verdict["takes_it"])],
        **{f"not {name}": _few(verdict["obstacles"], _MOST_OBSTACLES) for name, verdict in targets.items()},
        "hint": found["hints"],
    }
    width = max(len(title) for title, lines in sections.items() if lines)
    return "".join(
        f"{'' if number else title:{width}}  {_printable(line)}\n"
        for title, lines in sections.items()
        for number, line in enumerate(lines)
    )


def _port(port: Mapping[str, Any]) -> str:
    shape = port["shape"]
    sizes = "" if shape is None else f"[{', '.join('?' if size is None else str(size) for size in shape)}]"
    return f"{port['name']}: {port['type'] or '?'}{sizes}{' (optional)' * port['optional']}"


def _few(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most} more"]


def _printable(line: str) -> str:
    """A name from a model must not steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
