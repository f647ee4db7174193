"""Reads the files of `--attach-postprocess` and `--anchors`."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..formats.files import decode_text, read_file
from ..passes.edits.postprocess_options import Attachment, checked_anchors, checked_options
from ..values.errors import FormatError, InputError, placed
from ..values.tensor import Array


def attachment_from(options: Any, anchors: Any) -> tuple[Attachment, list[str]]:
    """Each is a path, or what its file would hold. It gives the files that it read too."""
    if options is None:
        raise InputError("anchors are for a post-process", "note: give --attach-postprocess OPTIONS.json too")
    read = [os.fspath(options)] if isinstance(options, str | os.PathLike) else []
    with placed(read[0] if read else "attach_postprocess"):
        checked = checked_options(_json(read[0]) if read else options)
    if checked.get("anchors", "").lower().endswith(".npy"):
        beside = os.path.join(os.path.dirname(read[0]) if read else "", checked.pop("anchors"))
        anchors = beside if anchors is None else anchors
    if isinstance(anchors, str | os.PathLike):
        read.append(path := os.fspath(anchors))
        with placed(path):
            return Attachment(checked, checked_anchors(_array(path))), read
    return Attachment(checked, None if anchors is None else checked_anchors(anchors)), read


def _without_repeats(pairs: list[tuple[str, Any]]) -> Mapping[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:
            raise InputError(f"the option {key!r} is given twice")
    return found


def _json(path: str) -> Any:
    try:
        return json.loads(decode_text(read_file(path), path), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :].partition("\n")[0][:30]
        raise FormatError(
            f"the file is no JSON: {error.msg}, but found {repr(rest) if rest else 'its end'}",
            "note: JSON has no comments, and no comma before a closing brace",
            place=f"{path}:{error.lineno}:{error.colno}",
        ) from None
    except RecursionError:
        raise FormatError("the file is nested too deeply to be options") from None


def _array(path: str) -> Array:
    try:
        with open(path, "rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise FormatError(f"cannot read the file: {error.strerror or error}") from None
    except (ValueError, EOFError, MemoryError) as error:
        note = "note: write it with numpy.save(path, anchors)"
        raise FormatError(f"the file is no .npy array: {error}", note) from None
