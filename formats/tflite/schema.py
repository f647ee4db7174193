"""Looks up tables and enumerations in the `tflite` package's bindings of the schema."""

from __future__ import annotations

from functools import cache
from types import SimpleNamespace
from typing import Any

import tflite

from ...values import dtypes

__all__ = ["DTYPES", "binding", "defaults", "enum_names", "field_count", "field_names", "options_table"]

DTYPES = {dtype.numpy_name.upper(): dtype for dtype in dtypes.ALL}
"""By the name of a `TensorType`."""

# The operators whose table of options is not named after them.
_SHARED_OPTIONS = {
    **dict.fromkeys(("AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"), "Pool2D"),
    **dict.fromkeys("MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD".split(), "Reducer"),
    **dict.fromkeys(("RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM"), "Random"),
    "L2_NORMALIZATION": "L2Norm",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
}
_EMPTY_TABLE = bytes([8, 0, 0, 0, 4, 0, 4, 0, 4, 0, 0, 0])


def binding(name: str) -> Any:
    """The class of a table or an enumeration, or a function that builds a table."""
    return getattr(tflite, name)


@cache
def enum_names(name: str) -> dict[int, str]:
    return {code: member for member, code in vars(binding(name)).items() if type(code) is int}


@cache
def field_names(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A table's single fields, and its vectors of numbers."""
    members = vars(binding(name))
    vectors = tuple(member.removesuffix("AsNumpy") for member in members if member.endswith("AsNumpy"))
    others = ("_", "GetRootAs", name, *vectors)
    return tuple(member for member in members if member != "Init" and not member.startswith(others)), vectors


@cache
def field_count(name: str) -> int:
    counts: list[int] = []
    binding(f"{name}Start")(SimpleNamespace(StartObject=counts.append))
    return counts[0]


@cache
def defaults(name: str) -> dict[str, Any]:
    """What each field of a table is where a file omits it."""
    table, (singles, vectors) = binding(name).GetRootAs(_EMPTY_TABLE), field_names(name)
    return {field: getattr(table, field)() for field in singles} | dict.fromkeys(vectors, ())


@cache
def options_table(operator: str) -> str | None:
    """The table that LiteRT takes an operator's options from."""
    wanted = f"{_SHARED_OPTIONS.get(operator, operator)}Options".replace("_", "").lower()
    tables = (*enum_names("BuiltinOptions").values(), *enum_names("BuiltinOptions2").values())
    return next((table for table in tables if table.lower() == wanted), None)
