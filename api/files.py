"""Loading and saving models."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..formats import files
from ..values.errors import InputError
from .arguments import as_path

if TYPE_CHECKING:
    from onnx import ModelProto

Path: TypeAlias = "str | os.PathLike[str]"
Source: TypeAlias = "Path | ModelProto | ModuleOp"


def load(path: Path) -> ModuleOp:
    """Reads an .onnx, .onnxtxt, .mlir or .tflite file. The format goes by suffix and content."""
    return files.read_module(as_path(path))


def save(module: ModuleOp, path: Path, *, external_data: bool | None = None) -> None:
    """Writes `module` in the format that the suffix names, and leaves the module as it is.

    By default weights go into a file of their own if they came from one, or if they pass 2 GB.
    """
    from ..targets.onnx.export import exportable

    if not isinstance(module, ModuleOp):
        raise InputError(f"save takes a module from xonnx.load, not a {type(module).__name__}")
    path = as_path(path)
    is_mlir = files.format_of_suffix(path) == "mlir"
    files.write_module(module if is_mlir else exportable(module), path, external_data=external_data)


def is_model_proto(source: object) -> bool:
    return getattr(getattr(source, "DESCRIPTOR", None), "full_name", None) == "onnx.ModelProto"


def module_from(source: Source) -> ModuleOp:
    """A module that the caller may change."""
    if isinstance(source, ModuleOp):
        return source.clone()
    if isinstance(source, str | os.PathLike):
        return load(source)
    if not is_model_proto(source):
        raise InputError(f"expected a path, a ModelProto or a module, not a {type(source).__name__}")
    from ..formats.onnx.reader import read_model

    return read_model(source)
