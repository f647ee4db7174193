"""Loading and saving models."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..dialects.onnx.style import Style
from ..formats import files
from ..values.errors import InputError
from .arguments import as_extensions, as_name, as_path

if TYPE_CHECKING:
    from onnx import ModelProto

    from ..passes.framework.extension import Extension

Path: TypeAlias = "str | os.PathLike[str]"
Source: TypeAlias = "Path | ModelProto | ModuleOp"


def load(path: Path, *, extensions: Iterable[Extension] = ()) -> ModuleOp:
    """Reads an .onnx, .onnxtxt, .mlir or .tflite file. The format goes by suffix and content."""
    if not extensions:
        return files.read_module(as_path(path))
    from .extensions import reading_context

    return files.read_module(as_path(path), reading_context(as_extensions(extensions)))


def save(
    module: ModuleOp,
    path: Path,
    *,
    target: str | None = None,
    external_data: bool | None = None,
    extensions: Iterable[Extension] = (),
) -> None:
    """Writes `module` for `target`, or for the one that the suffix implies, and leaves the module as it is.

    By default weights go into a file of their own if they came from one, or if they pass 2 GB.
    """
    from ..passes.framework.options import Options
    from ..passes.framework.target import Output
    from ..targets.catalog import destination
    from .job import Job, legalized, write

    if not isinstance(module, ModuleOp):
        raise InputError(f"save takes a module from xonnx.load, not a {type(module).__name__}")
    path, extensions = as_path(path), as_extensions(extensions)
    chosen, format = destination(
        path, target=as_name("target", target), format=None, otherwise="onnx", extensions=extensions
    )
    job = Job(Options(target=chosen, extensions=extensions), format=format, output=Output(external_data))
    write(job, legalized(module, job.options), path)


def parse(text: str, *, extensions: Iterable[Extension] = ()) -> ModuleOp:
    """Reads MLIR text, or ONNX's textual syntax."""
    from .extensions import reading_context

    data = (as_name("text", text) or "").encode("utf-8", "surrogateescape")
    return files.read_bytes(data, "<text>", reading_context(as_extensions(extensions)))


def to_text(module: ModuleOp, *, generic: bool = False, locations: bool = False) -> str:
    """The MLIR text that xonnx-opt prints. `str(module)` goes through xDSL's printer, which changes some floats."""
    from ..formats.mlir.text import print_module

    if not isinstance(module, ModuleOp):
        raise InputError(f"to_text takes a module, not a {type(module).__name__}")
    return print_module(module, Style(generic, locations))


def is_model_proto(source: object) -> bool:
    return getattr(getattr(source, "DESCRIPTOR", None), "full_name", None) == "onnx.ModelProto"


def module_from(
    source: Source, extensions: Iterable[Extension] = (), *, may_borrow: bool = False
) -> ModuleOp:
    """A module that the caller may change. `WeightSource` explains `may_borrow`."""
    if isinstance(source, ModuleOp):
        return source.clone()
    if isinstance(source, str | os.PathLike):
        return load(source, extensions=extensions)
    if not is_model_proto(source):
        raise InputError(f"expected a path, a ModelProto or a module, not a {type(source).__name__}")
    from ..formats.onnx.reader import read_model

    return read_model(source, may_borrow=may_borrow)
