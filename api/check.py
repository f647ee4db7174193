"""Sets up `--check`: which file stands for the original, and how the result is saved."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ..driver.report import Report
from ..formats import files
from ..formats.onnx import wire
from ..passes.edits.interface import InterfaceEdits
from ..passes.edits.signatures import has_litert_operators, state_count
from ..targets.mlir import MLIR
from ..targets.onnx.runner import OnnxRuntime
from ..targets.onnx.target import TARGET as ONNX
from ..targets.runners import Route, Run, Runner, Writer
from ..values.errors import FormatError
from ..values.tensor import Bytes
from ..verify.result.conversions import across_conversions, adding
from ..verify.result.reference import Check
from .extensions import reading_context
from .job import CheckRequest, Job, legalized, write

if TYPE_CHECKING:
    from onnx import ModelProto


def check_for(
    job: Job, source: str | bytes | ModelProto | None = None, module: ModuleOp | None = None
) -> Check:
    """The original runs in onnxruntime, and the result in its target's runtime."""
    request = job.check or CheckRequest()
    options = replace(job.options, report=Report(keep_remarks=False))
    as_onnx = Job(replace(options, target=ONNX))
    runner = OnnxRuntime(request.op_libraries)
    fixed = {name: tensor.array for name, tensor in job.input_values.items()}
    originals = [Route(_writer(as_onnx), runner, "the input, as xonnx writes it,")]
    is_edited = _takes_other_inputs(job.edits) or job.attachment is not None or job.signature is not None
    if source is not None and not is_edited and (untouched := _untouched(source)):
        originals.insert(0, Route(untouched, runner, "the input", adding(fixed)))
    own_runner = options.target.runner and options.target.runner(options, request.op_libraries)
    result = Route(_writer(replace(job, options=options)), own_runner or runner)
    if module is not None and options.target.reread is not None and _stays_in_litert(module, source):
        result = result._replace(runner=_WithoutState(result.runner, state_count(module)))
        originals = [result._replace(description="the input, as xonnx writes it,")]
        if isinstance(source, str) and files.format_of_suffix(source) == "tflite" and not is_edited:
            originals.insert(
                0, Route(lambda module, folder: source, result.runner, "the input", adding(fixed))
            )
    tolerance = 0 if options.exact and request.tolerance is None else request.tolerance
    feeds = [{name: value for name, value in feed.items() if name not in fixed} for feed in request.feeds]
    check = Check(originals, result, feeds, tolerance, options.extensions)
    return check if module is None else across_conversions(check, module, job.conversions, job.passes)


def _stays_in_litert(module: ModuleOp, source: object) -> bool:
    """Whether the original is a .tflite file, or has what only such a file can hold."""
    is_file = isinstance(source, str) and files.detect_format(files.read_file(source), source) == "tflite"
    return is_file or has_litert_operators(module) or state_count(module) > 0


class _WithoutState:
    """A `Runner` for files that keep their state inside. The outputs that stand for it are left empty."""

    def __init__(self, runner: Runner, count: int) -> None:
        self.name, self.careless_kinds = runner.name, runner.careless_kinds
        self._runner, self._count = runner, count

    def load(self, path: str) -> Run:
        run = self._runner.load(path)
        return lambda feed, seconds: [*run(feed, seconds), *[np.zeros(0)] * self._count]


def _takes_other_inputs(edits: InterfaceEdits) -> bool:
    """Whether the user's file cannot stand for the edited model: it is cut, or a size may have been freed."""
    return bool(edits.inputs or edits.outputs) or edits.frees_sizes


def _writer(job: Job) -> Writer:
    """Saves as the output will be saved. Text that the runner cannot read is then converted."""
    options = job.options if job.options.target.runner else replace(job.options, target=ONNX)
    format = job.format or (*job.options.target.formats, MLIR)[0]
    runnable = options.target.runner_format or options.target.formats[0]

    def save(module: ModuleOp, folder: str) -> str:
        text = os.path.join(folder, "text" + format.suffixes[0])
        if format.name == "onnxtxt":
            write(job, legalized(module, options), text)
            return _saved(_parsed(files.read_file(text)), folder)
        if format is MLIR and runnable is not MLIR:
            write(replace(job, format=MLIR), module, text)
            module = files.read_module(text, reading_context(options.extensions))
        path = os.path.join(folder, "model" + runnable.suffixes[0])
        write(replace(job, options=options, format=runnable), legalized(module, options), path)
        return path

    return save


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
