"""Loads the extensions that the tools use: those of `--load` and of the `xonnx.extensions` entry points."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..api.extensions import installed_extensions
from ..passes.framework.extension import Extension
from ..values.errors import InputError, XonnxError


def load_extensions(paths: Sequence[str]) -> tuple[Extension, ...]:
    from_files = [extension for path in paths for extension in _from_file(path)]
    return tuple(dict.fromkeys([*from_files, *installed_extensions()]))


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
