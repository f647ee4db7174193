"""Looks up tables and enumerations in the `tflite` package's bindings of the schema."""

from __future__ import annotations

from functools import cache
from typing import Any

import tflite

__all__ = ["binding", "enum_names", "field_names"]


def binding(name: str) -> Any:
    """The class of a table or an enumeration."""
    return getattr(tflite, name)


@cache
def enum_names(name: str) -> dict[int, str]:
    return {code: member for member, code in vars(binding(name)).items() if type(code) is int}


@cache
def field_names(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A table's single fields, and its vectors of numbers."""
    members = vars(binding(name))
    vectors = tuple(member.removesuffix("AsNumpy") for member in members if member.endswith("AsNumpy"))
    others = ("_", "Init", "GetRootAs", name, *vectors)
    return tuple(member for member in members if not member.startswith(others)), vectors
