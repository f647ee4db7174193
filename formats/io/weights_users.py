"""Finds out which models need a weights file, so that none loses it to an output."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ...dialects.onnx.strings import STRING, unquote
from ...values.errors import FormatError, InputError
from ..onnx import wire
from .mapped import map_file

_PROTOBUF_LOCATION = re.compile(rb"\x0a\x08location\x12([\x00-\x7f]|[\x80-\xff][\x00-\x7f])")
_TEXT_LOCATION = re.compile(rf'(?:external\s*<\s*v\d+\s*,|"location"\s*:)\s*({STRING})'.encode())
_MODEL_NAME = re.compile(r"(?is).*\.(onnx|mlir)(?!.*\.(data|tmp)$)")  # backups too, such as m.onnx.bak

# It is not kept in the module, as a module's copies and its ModelProto must not harm the input either.
_READ_BY: dict[str, frozenset[str]] = {}


def record_use(model: str, weights: str) -> None:
    """Notes that this process read the file `weights` for `model`."""
    key = os.path.realpath(weights)
    _READ_BY[key] = _READ_BY.get(key, frozenset()) | {
        os.path.join(os.path.realpath(os.path.dirname(model)), os.path.basename(model))
    }


def weights_path(folder: str, location: str) -> str:
    """A model written on Windows may separate folders with backslashes. Elsewhere one is part of a name."""
    path = os.path.join(folder, location)
    return path if os.path.lexists(path) else os.path.join(folder, location.replace("\\", "/"))


def weights_of(model: str) -> set[str]:
    """The real paths of the files that `model` names as it is on disk now; none if it cannot be read."""
    folder = os.path.dirname(model)
    with suppress(OSError, FormatError):
        locations = set(_locations(map_file(model))) if os.path.isfile(model) else ()
        return {os.path.realpath(weights_path(folder, name)) for name in locations if "\0" not in name}
    return set()


def _locations(data: memoryview) -> Iterator[str]:
    """Searches for them, which is far quicker than reading the model."""
    try:
        graph = b"".join(wire.swap_tensor_data(data, lambda weights: b""))
    except FormatError:
        from ..files import decode_text

        is_wide = b"\0" in bytes(data[:8])
        text = decode_text(data, "").encode() if is_wide else data
        for match in _TEXT_LOCATION.finditer(text):
            yield unquote(match[1].decode("utf-8", "surrogateescape"))
        return
    for match in _PROTOBUF_LOCATION.finditer(graph):
        length = sum((octet & 0x7F) << 7 * place for place, octet in enumerate(match[1]))
        yield graph[match.end() : match.end() + length].decode("utf-8", "surrogateescape")


def needed_by_others(output: str) -> set[str]:
    """The weights of the other models in the folder of `output`, a real path, and of those that were read."""
    folder = os.path.dirname(output)
    models = {os.path.join(folder, name) for name in os.listdir(folder) if _MODEL_NAME.match(name)}
    for weights, readers in _READ_BY.copy().items():
        if weights.startswith(os.path.join(folder, "")):
            models |= readers
    return {path for model in models if os.path.realpath(model) != output for path in weights_of(model)}


def refuse_to_replace_weights(path: str, writer: str = "the output") -> None:
    """Raises if `path` holds weights of a model that was read, unless it is that model's own file."""
    if not os.path.isfile(path):
        return
    for weights, readers in _READ_BY.copy().items():
        if os.path.exists(weights) and os.path.samefile(weights, path):
            for model in readers:
                if os.path.realpath(model) != weights and weights in weights_of(model):
                    raise InputError(
                        f"{writer} would replace the weights of {os.path.basename(model)}",
                        "note: give it another name",
                        place=path,
                    )
