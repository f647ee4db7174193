"""Loads the extensions that the tools use: those of `--load` and of the `xonnx.extensions` entry points."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..passes.framework.extension import Extension
from ..values.errors import InputError, XonnxError

GROUP = "xonnx.extensions"


def load_extensions(paths: Sequence[str]) -> tuple[Extension, ...]:
    from_files = [extension for path in paths for extension in _from_file(path)]
    return tuple(dict.fromkeys([*from_files, *_installed()]))


@contextmanager
def blaming_loaded_files(paths: Sequence[str]) -> Iterator[None]:
    """A crash in the code of `--load`, such as a shape rule or a kernel, is an error at its line."""
    try:
        yield
    except (XonnxError, MemoryError):
        raise
    except Exception as error:
        for path in paths:
            if (place := _last_place(error, path)) != path:
                raise InputError(f"{type(error).__name__}: {error}", place=place) from error
        raise


def _from_file(path: str) -> list[Extension]:
    import runpy

    if not os.path.isfile(path):
        raise InputError("there is no such file", place=path)
    try:
        names = runpy.run_path(path, run_name="xonnx_extension")
    except SystemExit:
        raise InputError("the file exits while it is loaded", place=path) from None
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"{type(error).__name__}: {error}", place=_last_place(error, path)) from error
    found = [value for value in names.values() if isinstance(value, Extension)]
    if not found:
        raise InputError("the file defines no xonnx.Extension at its top level", place=path)
    return found


def _last_place(error: Exception, path: str) -> str:
    from traceback import extract_tb

    if isinstance(error, SyntaxError) and error.filename == path and error.lineno:
        return f"{path}:{error.lineno}"
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == path]
    return f"{path}:{lines[-1]}" if lines else path


def _installed() -> Iterator[Extension]:
    if not _any_declared():
        return
    from importlib.metadata import entry_points

    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            extension = entry.load()
        except Exception as error:  # as above
            raise InputError(
                f"cannot load the extension {entry.name!r}: {type(error).__name__}: {error}"
            ) from error
        if not isinstance(extension, Extension):
            raise InputError(f"the entry point {entry.name!r} is no xonnx.Extension")
        yield extension


def _any_declared() -> bool:
    """Importing importlib.metadata takes a tenth of a small model's whole run; this look takes 2 ms."""
    for folder in filter(os.path.isdir, sys.path):
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in names:
            path = os.path.join(folder, name, "entry_points.txt")
            if name.endswith((".dist-info", ".egg-info")) and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    if f"[{GROUP}]".encode() in file.read():
                        return True
    return False
