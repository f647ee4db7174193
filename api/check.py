"""Sets up `--check`: which file stands for the original, and how the result is saved."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from ..driver.report import Report
from ..formats import files
from ..formats.onnx import wire
from ..passes.edits.interface import InterfaceEdits
from ..passes.framework.options import Options
from ..targets.onnx.export import exportable
from ..values.errors import FormatError
from ..values.tensor import Bytes
from ..targets.onnx.runner import OnnxRuntime
from ..verify.result.reference import Check
from ..targets.runners import Feed, Route, Writer

if TYPE_CHECKING:
    from onnx import ModelProto


def onnx_check(
    options: Options,
    source: str | bytes | ModelProto | None = None,
    edits: InterfaceEdits | None = None,
    *,
    format: str = "onnx",
    external_data: bool | None = None,
    feeds: Sequence[Feed] = (),
    tolerance: float | None = None,
    op_libraries: Sequence[str] = (),
) -> Check:
    """A check in onnxruntime. `source` is the model as the user gave it, and `format` that of the output."""
    runner, options = OnnxRuntime(op_libraries), replace(options, report=Report(keep_remarks=False))
    originals = [Route(_writer(options, "onnx", None), runner, "the input, as xonnx writes it,")]
    if (
        source is not None
        and not (edits and _takes_other_inputs(edits))
        and (untouched := _untouched(source))
    ):
        originals.insert(0, Route(untouched, runner, "the input"))
    result = Route(_writer(options, format, external_data), runner)
    return Check(
        originals, result, feeds, 0 if options.exact and tolerance is None else tolerance, options.extensions
    )


def _takes_other_inputs(edits: InterfaceEdits) -> bool:
    """Whether the user's file cannot stand for the edited model: it is cut, or a size may have been freed."""
    sizes = (size for shape in edits.input_shapes.values() for size in shape)
    return bool(edits.inputs or edits.outputs) or not all(isinstance(s, int) and s >= 0 for s in sizes)


def _writer(options: Options, format: str, external_data: bool | None) -> Writer:
    """Saves as the output will be saved. Text is then converted, as onnxruntime cannot read it."""

    def write(module: ModuleOp, folder: str) -> str:
        path, text = os.path.join(folder, "model.onnx"), os.path.join(folder, f"text.{format}")
        if format == "onnxtxt":
            files.write_module(exportable(module, options), text)
            return _saved(_parsed(files.read_file(text)), folder)
        if format == "mlir":
            files.write_module(module, text, external_data=external_data)
            files.write_module(exportable(files.read_module(text), options), path)
        else:
            files.write_module(exportable(module, options), path, external_data=external_data)
        return path

    return write


def _untouched(source: str | bytes | ModelProto) -> Writer | None:
    """Gives the user's model without xonnx's reader and writer, if it is one that onnxruntime can take."""
    if not isinstance(source, str | bytes):
        return lambda module, folder: _saved(source, folder)
    data = files.read_file(source) if isinstance(source, str) else source
    format = files.detect_format(data, source if isinstance(source, str) else "")
    if format == "onnxtxt":
        return lambda module, folder: _saved(_parsed(data), folder)
    if format == "onnx":
        return lambda module, folder: source if isinstance(source, str) else _saved(source, folder)
    return None


def _parsed(text: Bytes) -> ModelProto:
    import onnx.parser

    try:
        return onnx.parser.parse_model(files.decode_text(text, ""))
    except onnx.parser.ParseError:
        raise FormatError("onnx cannot parse the model's text") from None


def _saved(model: bytes | ModelProto, folder: str) -> str:
    from google.protobuf.message import EncodeError

    path = Path(folder, "model.onnx")
    try:
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    except (EncodeError, ValueError):
        raise FormatError(f"the model takes more than {wire.MAX_MESSAGE_BYTES} bytes") from None
    return str(path)
