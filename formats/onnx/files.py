"""Reads and writes .onnx and .onnxtxt files."""

from __future__ import annotations

import re

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import ModuleOp

from ...dialects.onnx.annotations import EXTERNAL_DATA
from ...dialects.onnx.limits import MAX_SUBGRAPH_DEPTH, MAX_TEXT_DEPTH
from ...values.errors import FormatError
from ..io.atomic import is_stream
from ..io.model_replacement import replace_model, replace_model_and_weights
from ..io.weights_in import WeightSource
from ..io.weights_out import WeightsFile, WeightSink, write_pieces
from . import wire
from .protos import pb
from .reader import read_model_from
from .writer import write_model, write_model_to


def read_onnx(data: memoryview, source: WeightSource) -> ModuleOp:
    pieces = wire.swap_tensor_data(data, source.cut)
    try:
        proto = pb.ModelProto.FromString(b"".join(pieces))
    except (DecodeError, UnicodeDecodeError):
        raise FormatError(
            "the file is corrupt or no ONNX model: protobuf cannot read it",
            f"note: subgraphs nested deeper than {MAX_SUBGRAPH_DEPTH} give this too",
        ) from None
    return read_model_from(proto, source)


def write_onnx(module: ModuleOp, path: str, external_data: bool | None) -> None:
    sink = WeightSink()
    model = write_model_to(module, sink)
    if external_data is None and EXTERNAL_DATA in module.attributes and not is_stream(path):
        external_data = True
    if not (external_data and sink.tensors):
        pieces = wire.swap_tensor_data(memoryview(model.SerializeToString()), sink.payload)
        if (size := sum(map(len, pieces))) <= wire.MAX_MESSAGE_BYTES or path == "/dev/null":
            with replace_model(path) as file:
                write_pieces(file, pieces)
            return
        if external_data is False:
            raise FormatError(f"the model takes {size} bytes, and without external data the limit is 2 GB")
    _write_external(model, sink, path)


def _write_external(model: pb.ModelProto, sink: WeightSink, path: str) -> None:
    weights, locations = WeightsFile(), []
    for proto, tensor in zip(sink.protos, sink.tensors):
        proto.ClearField("raw_data")
        proto.data_location = pb.TensorProto.EXTERNAL
        locations.append(proto.external_data.add(key="location"))
        proto.external_data.add(key="offset", value=str(weights.place(tensor)))
        proto.external_data.add(key="length", value=str(tensor.nbytes))

    def serialise(location: str) -> bytes:
        for entry in locations:
            entry.value = location
        return model.SerializeToString()

    replace_model_and_weights(path, weights.write, serialise)


def read_onnx_text(text: str, name: str, source: WeightSource) -> ModuleOp:
    """ONNX's own textual syntax."""
    import onnx.parser

    _check_depth(text, name)
    try:
        proto = onnx.parser.parse_model(text)
    except DecodeError:  # the text was parsed, but protobuf does not take the result from the parser
        raise FormatError(
            f"subgraphs or types are nested deeper than the limit of {MAX_SUBGRAPH_DEPTH}", place=name
        ) from None
    except (onnx.parser.ParseError, ValueError, IndexError, RuntimeError) as error:
        report = error.args[0] if error.args else ""
        report = report.decode("utf-8", "replace") if isinstance(report, bytes) else str(report)
        place = re.search(r"line: (\d+) column: (\d+)", report)
        cause = (report.strip().splitlines() or ["it cannot be parsed"])[-1]
        if place is None:
            raise FormatError(cause, place=name) from None
        notes = _odd_character(text, int(place[1]), int(place[2]))
        raise FormatError(cause, *notes, place=f"{name}:{place[1]}:{place[2]}") from None
    return read_model_from(proto, source)


def _odd_character(text: str, line: int, column: int) -> list[str]:
    """A note on a character that the syntax allows only within quotes. onnx counts columns in bytes."""
    rest = "".join(text.split("\n")[line - 1 : line]).encode()[max(column - 1, 0) :]
    found = rest.decode("utf-8", "ignore")[:1]
    if found.isascii() and found.isprintable():
        return []
    return [f"note: found {found!r}, which this syntax allows only within double quotes"]


def _check_depth(text: str, name: str) -> None:
    """onnx's parser recurses without a limit of its own."""
    depth = 0
    for match in re.finditer(r'"[^"\\]*(?:\\.[^"\\]*)*"|#.*|[(){}]', text):
        depth = max(depth + (match[0] in "({") - (match[0] in ")}"), 0)
        if depth > MAX_TEXT_DEPTH:
            line = text.count("\n", 0, match.start()) + 1
            raise FormatError(
                f"brackets are nested deeper than the limit of {MAX_TEXT_DEPTH}", place=f"{name}:{line}"
            )


def print_onnx_text(module: ModuleOp) -> str:
    import onnx.printer

    return onnx.printer.to_text(write_model(module)) + "\n"
