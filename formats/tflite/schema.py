"""The `tflite` package's schema bindings, one at a time: importing the package loads all of its hundreds."""

from __future__ import annotations

import builtins
import importlib.util
import os
from functools import cache
from types import ModuleType
from typing import Any

from ...values.errors import UnsupportedError

__all__ = ["binding", "enum_names", "field_names"]


def _import(name: str, *arguments: Any) -> ModuleType:
    package, _, short = name.partition(".")
    return _module(short) if package == "tflite" and short else builtins.__import__(name, *arguments)


@cache
def _module(name: str) -> ModuleType:
    package = importlib.util.find_spec("tflite")
    if package is None or package.origin is None or importlib.util.find_spec("flatbuffers") is None:
        raise UnsupportedError("reading a TFLite model needs the tflite and flatbuffers packages")
    path = os.path.join(os.path.dirname(package.origin), f"{name}.py")
    spec = importlib.util.spec_from_file_location(f"tflite.{name}", path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    # The bindings import one another through the package.
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(module)
    return module


def binding(name: str) -> Any:
    """The class of a table or an enumeration."""
    return getattr(_module(name), name)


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
