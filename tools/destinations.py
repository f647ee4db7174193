"""Refuses, before any work starts, a file to write that has no folder or would replace another."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from ..formats.io.atomic import is_stream
from ..formats.io.weights_users import refuse_to_replace_weights
from ..values.errors import InputError


def check_destinations(written: Mapping[str, str | None], kept: Mapping[str, Iterable[str | None]]) -> None:
    """Each key says what its paths are for. A path may be None or `-`, which is no file.

    Which files hold a model's weights is known once it is read, so call this again then.
    """
    taken = [(role, path) for role, paths in kept.items() for path in paths if path and path != "-"]
    for flag, path in written.items():
        if not path or path == "-":
            continue
        if os.path.isdir(path):
            raise InputError("cannot write the file: it is a directory", place=path)
        if is_stream(path):
            continue
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise InputError("cannot write the file: its folder does not exist", place=path)
        for role, other in taken:
            if is_same_file(path, other):
                raise InputError(f"{flag} would replace {role}", "note: give it another name", place=path)
        refuse_to_replace_weights(path, flag)
        taken.append((f"the file of {flag}", path))


def is_same_file(first: str, second: str) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)
