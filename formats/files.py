"""Reads a model from a file of any format, and writes one."""

from __future__ import annotations

import json
import os
import re
import stat
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, TypeAlias

from ..dialects.onnx.style import PLAIN, Style
from ..values.errors import FormatError, InputError, placed
from ..values.tensor import Bytes
from .io.atomic import locked_folder, reporting_faults
from .io.mapped import map_file
from .io.model_replacement import replace_model
from .io.weights_in import LFS_NOTE, LFS_POINTER, AbsentWeights, WeightSource
from .io.weights_users import refuse_to_replace_weights

if TYPE_CHECKING:
    from xdsl.context import Context
    from xdsl.dialects.builtin import ModuleOp

__all__ = [
    "decode_text",
    "detect_format",
    "read_bytes",
    "read_file",
    "read_module",
    "read_structure",
    "write_module",
]

Format: TypeAlias = Literal["onnx", "onnxtxt", "mlir", "tflite"]

SUFFIXES: dict[str, Format] = {
    ".onnx": "onnx",
    ".onnxtxt": "onnxtxt",
    ".onnxtext": "onnxtxt",
    ".mlir": "mlir",
    ".tflite": "tflite",
}

_SNIFFED = 4096
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive, such as a PyTorch or NumPy file",
    b"\x1f\x8b": "compressed with gzip",
    b"\x89HDF": "an HDF5 file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x93NUMPY": "a NumPy array",
    b"\x80\x02": "a Python pickle",
    b"\x80\x04": "a Python pickle",
    b"GGUF": "a GGUF model",
    b"%PDF": "a PDF document",
    b"ML\xefR": "MLIR bytecode, of which only the text form is read",
}


def read_module(path: str | os.PathLike[str], context: Context | None = None) -> ModuleOp:
    """`context` is for .mlir text that uses dialects beyond ours and xDSL's."""
    name = os.fspath(path)
    before, source = _version(name), WeightSource.beside(name)
    try:
        module = _read(read_file(name), name, source, context)
        if not source.is_external or _version(name) == before:
            return module
    except FormatError:
        if _version(name) == before:
            raise
    # A writer replaced the model meanwhile, so the weights that were found may be those of the new one.
    with locked_folder(os.path.realpath(name)):
        return _read(read_file(name), name, WeightSource.beside(name), context)


def read_structure(path: str, context: Context | None = None) -> ModuleOp:
    """As `read_module`, with ones in place of the weights that are in other files."""
    return _read(read_file(path), path, AbsentWeights(os.path.dirname(path) or "."), context)


def _version(path: str) -> tuple[int, int] | None:
    """It changes when the file is replaced."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return (status.st_ino, status.st_ctime_ns) if stat.S_ISREG(status.st_mode) else None


def read_bytes(data: Bytes, name: str, context: Context | None = None) -> ModuleOp:
    """A model that has no folder, such as one from standard input."""
    return _read(memoryview(data), name, WeightSource(), context)


def read_file(path: str) -> memoryview:
    """Its bytes, mapped if they are many."""
    try:
        return map_file(path)
    except IsADirectoryError:
        raise FormatError("it is a directory, not a model file", place=path) from None
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot read the file: {getattr(error, 'strerror', error)}", place=path) from None


def _read(data: memoryview, name: str, source: WeightSource, context: Context | None) -> ModuleOp:
    with placed(name):
        format = detect_format(data, name)
        if format == "tflite":
            from .tflite.reader import read_tflite

            return read_tflite(data, source)
        if format == "mlir":
            from .mlir.text import parse_with_weights

            module = parse_with_weights(decode_text(data, name), name, source, context=context)
            if module.body.block.is_empty:
                raise FormatError("the file holds no operations")
            return module
        from .onnx import files as onnx_files

        if format == "onnxtxt":
            return onnx_files.read_onnx_text(decode_text(data, name), name, source)
        return onnx_files.read_onnx(data, source)


def format_of_suffix(name: str) -> Format | None:
    return SUFFIXES.get(os.path.splitext(name)[1].lower())


def detect_format(data: Bytes, name: str) -> Format:
    """Goes by the content, and by the suffix where that leaves a doubt."""
    head, stated = bytes(data[:_SNIFFED]), format_of_suffix(name)
    if not head:
        raise FormatError("the file is empty", place=name)
    if head[4:8] == b"TFL3":
        return "tflite"
    if head[4:8] == b"ORTM":
        raise FormatError("the file is in onnxruntime's own format, not ONNX", place=name)
    for magic, what in _OTHER_FILES.items():
        if head.startswith(magic):
            raise FormatError(f"the file is no model that can be read: it is {what}", place=name)
    if head.startswith(LFS_POINTER):
        raise FormatError("the file is a Git LFS pointer, not a model", LFS_NOTE, place=name)
    text = head.decode(json.detect_encoding(head), "replace").lstrip("\ufeff")
    if re.search(r"[\x00-\x08\x0e-\x19\x1c-\x1f]", text[:256]):
        if stated in ("mlir", "onnxtxt", "tflite") and head[0] != 0x08:  # the tag of ir_version
            return stated
        return "onnx"
    return _detect_text(text, name, stated)


def _detect_text(text: str, name: str, stated: Format | None) -> Format:
    if re.match(r"\s*<(!doctype|html|head|body|\?xml|!--)", text, re.IGNORECASE):
        note = "note: a download may have saved an error page or a preview in its place"
        raise FormatError("the file is an HTML or XML page, not a model", note, place=name)
    code = re.sub(r"(?m)^\s*#(?![\w.$-]+\s*=).*", "", text)  # ONNX's comments, but not MLIR's aliases
    if re.match(r"\s*<", code) or stated == "onnxtxt":
        return "onnxtxt"
    if stated == "mlir" or re.match(r'\s*(//|[%#!]|"\w+\.|module\b|\w+\.\w+\s*[@({a-z]|\{-#|$)', text):
        return "mlir"
    raise FormatError(f"the file is no model, but text that starts with {text.strip()[:40]!r}", place=name)


def decode_text(data: Bytes, name: str) -> str:
    """UTF-8, UTF-16 or UTF-32. Every line then ends in a plain newline."""
    encoding = json.detect_encoding(bytes(data[:4]))
    try:
        text = str(data, encoding)
    except UnicodeDecodeError as error:
        before = str(data[: error.start], encoding, "replace")
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        raise FormatError(
            f"the text is not {encoding.upper()}: it has the byte 0x{data[error.start]:02X}",
            "note: save the file as UTF-8",
            place=f"{name}:{line}:{column}",
        ) from None
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    return re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text


def write_module(
    module: ModuleOp,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    style: Style = PLAIN,
    external_data: bool | None = None,
) -> None:
    """Without `format` the suffix decides, and any other suffix means .onnx.

    Without `external_data`, weights go beside the file if they came from there, or if they pass 2 GB.
    """
    name = os.fspath(path)
    format = format or format_of_suffix(name) or "onnx"
    with placed(name), reporting_faults(name):
        refuse_to_replace_weights(name)
        if format == "mlir":
            from .mlir.text import write_mlir

            write_mlir(module, name, style, external_data)
        elif format == "onnx":
            from .onnx.files import write_onnx

            write_onnx(module, name, external_data)
        elif format == "onnxtxt":
            from .onnx.files import print_onnx_text

            text = print_onnx_text(module)
            with replace_model(name) as file:
                file.write(text.encode("utf-8"))
        else:
            raise InputError(f"{format} cannot be written: the formats are onnx, onnxtxt and mlir")
